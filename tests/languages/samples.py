"""A sample of each language, and the outline that it must have."""

from textwrap import dedent
from typing import NamedTuple


class Sample(NamedTuple):
    """`frame` holds `function` at its `@@`. That is named `total`, under one comment line."""

    frame: str
    function: str
    outline: str

    def text(self, function=None):
        function = dedent(self.function).strip("\n") if function is None else function
        frame = dedent(self.frame).lstrip("\n")
        indent = frame.partition("@@")[0].rpartition("\n")[2]
        return frame.replace("@@", function.replace("\n", "\n" + indent))


_JAVASCRIPT = Sample(
    """
    const LIMIT = 3;
    export const twice = (n) => n * 2;
    export class Cart {
      clear = () => { const local = 1; };
      @@
    }
    Cart.prototype.size = function () {};
    """,
    """
    // Sums.
    @traced
    total(items, rate) {
      let sum = 0;
      for (const item of items) sum += item.price * item.count;
      return sum * rate;
    }
    """,
    "LIMIT:variable twice:function Cart:class Cart.clear:method Cart.total:method"
    " Cart.size:function",
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    frame=_JAVASCRIPT.frame + "interface Item {}\n    type Id = string;\n    enum Size {}\n",
    outline=_JAVASCRIPT.outline + " Item:type Id:type Size:type",
)
_C_BODY = """{
        int sum = 0;
        for (int i = 0; i < count; i++) sum += prices[i];
        return sum * rate;
    }
    """

SAMPLES = {
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT._replace(
        frame=_TYPESCRIPT.frame + "function View() { return <b>hi</b>; }\n",
        outline=_TYPESCRIPT.outline + " View:function",
    ),
    "python": Sample(
        """
        LIMIT = 3

        class Cart:
            @@

            async def clear(self):
                local = 1
        """,
        """
        # Sums.
        @traced
        def total(self, items, rate):
            amount = sum(item.price * item.count for item in items)
            return amount * rate
        """,
        "LIMIT:variable Cart:class Cart.total:method Cart.clear:method",
    ),
    "go": Sample(
        """
        package shop

        const Limit = 3

        var (
            low, high = 1, 2
        )

        type Cart[T any] struct{}

        @@

        func New() { var local = 1 }
        """,
        """
        // Sums.
        func (c *Cart[T]) total(rate int) int {
            sum := 0
            for _, item := range c.items {
                sum += item.price * item.count
            }
            return sum * rate
        }
        """,
        "Limit:constant low:variable high:variable Cart:type Cart.total:method New:function",
    ),
    "rust": Sample(
        """
        const LIMIT: u32 = 3;
        struct Cart<T>(T);
        impl<T> Priced for Cart<T> {
            @@
        }
        mod tests {
            fn sums() {}
        }
        """,
        """
        /// Sums.
        #[inline]
        fn total(&self, rate: u32) -> u32 {
            let sum: u32 = self.items.iter().map(|item| item.price).sum();
            sum * rate
        }
        """,
        "LIMIT:constant Cart:type Cart.total:method tests:module tests.sums:function",
    ),
    "java": Sample(
        """
        class Cart {
            static final int LIMIT = 3;
            Cart() {}
            @@
            interface Item { int price(); }
        }
        """,
        "\n    /** Sums. */\n    @Override\n    int total(int[] prices, int rate) " + _C_BODY,
        "Cart:class Cart.LIMIT:variable Cart.Cart:method Cart.total:method Cart.Item:type"
        " Cart.Item.price:method",
    ),
    "kotlin": Sample(
        """
        val LIMIT = 3

        class Cart {
            @@
        }

        object Shop {
            fun open() = 1
        }
        """,
        """
        /** Sums. */
        @Traced
        fun total(items: List<Item>, rate: Int): Int {
            val sum = items.sumOf { item -> item.price * item.count }
            return sum * rate
        }
        """,
        "LIMIT:variable Cart:class Cart.total:method Shop:class Shop.open:method",
    ),
    "c": Sample(
        """
        #define LIMIT 3
        static int count = 0;
        typedef struct { int price; } Item;
        int declared(void);

        @@

        char *name(void) { return 0; }
        """,
        "\n    /* Sums. */\n    int total(int *prices, int rate) " + _C_BODY,
        "LIMIT:constant count:variable Item:type total:function name:function",
    ),
    "cpp": Sample(
        """
        namespace shop {
        class Cart {
            @@
        };
        void Cart::clear() {}
        }
        """,
        "\n    // Sums.\n    template <class T>\n    int total(T prices, int rate) " + _C_BODY,
        "Cart:class Cart.total:method Cart.clear:function",
    ),
    "csharp": Sample(
        """
        namespace Shop;
        class Cart {
            const int Limit = 3;
            int Size { get; }
            @@
        }
        """,
        "\n    /// Sums.\n    [Traced]\n    int total(int[] prices, int rate) " + _C_BODY,
        "Cart:class Cart.Limit:variable Cart.Size:method Cart.total:method",
    ),
    "ruby": Sample(
        """
        LIMIT = 3
        module Shop
          class Cart
            @@

            def self.build; end
          end
        end
        """,
        """
        # Sums.
        def total(items, rate)
          sum = items.sum { |item| item.price * item.count }
          sum * rate
        end
        """,
        "LIMIT:constant Shop:module Shop.Cart:class Shop.Cart.total:method Shop.Cart.build:method",
    ),
    "php": Sample(
        """
        <?php
        const LIMIT = 3;
        class Cart {
            @@
        }
        function open() {}
        """,
        """
        /** Sums. */
        #[Traced]
        public function total($items, $rate) {
            foreach ($items as $item) { $sum += $item->price * $item->count; }
            return $sum * $rate;
        }
        """,
        "LIMIT:constant Cart:class Cart.total:method open:function",
    ),
    "swift": Sample(
        """
        let limit = 3
        struct Cart {
            init() {}
        }
        extension Cart {
            @@
        }
        """,
        """
        /// Sums.
        @inlinable
        func total(items: [Item], rate: Int) -> Int {
            let sum = items.reduce(0) { sum, item in sum + item.price }
            return sum * rate
        }
        """,
        "limit:variable Cart:class Cart.init:method Cart.total:method",
    ),
    "shell": Sample(
        """
        LIMIT=3

        @@

        function clear { local=1; }
        """,
        """
        # Sums.
        total() {
            for price in "$@"; do sum=$((sum + price)); done
            echo $((sum * rate))
        }
        """,
        "LIMIT:variable total:function clear:function",
    ),
    "css": Sample(
        """
        :root { --gap: 4px; }

        @@

        @media (width < 600px) { a[href]::after { content: ""; } }
        @keyframes fade { to { opacity: 0; } }
        """,
        """
        /* Sums. */
        .total {
          font-weight: bold;
          margin: var(--gap) 0 2px auto;
        }
        """,
        ":root:rule :root.--gap:variable .total:rule a[href]::after:rule fade:rule",
    ),
    "html": Sample(
        """
        <!doctype html>
        <main ID=cart>
          <p class="note">No id.</p>
          @@
          <input id='coupon' />
        </main>
        <script id="setup">let limit = 3;</script>
        """,
        """
        <!-- Sums. -->
        <section id="total">
          <p>The price of every item, times its count,</p>
          <p>and then the sum times the rate.</p>
        </section>
        """,
        "cart:element cart.total:element cart.coupon:element setup:element",
    ),
    "markdown": Sample(
        """
        Shop
        ====

        @@

        ## Returns

            # not a heading
        """,
        """
        ## total

        The price of every item, times its count,
        and then the sum times the rate.
        """,
        "Shop:section Shop.total:section Shop.Returns:section",
    ),
}
