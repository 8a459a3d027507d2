// The list of memories: a card for each, drawn a page at a time.

const PAGE_SIZE = 40;

class MemoryList {
  #cards = byId("memories");
  #openIds = new Set();
  #memories = [];
  #query;

  constructor(filters) {
    this.filters = filters;
    byId("more").addEventListener("click", () => {
      const [first] = this.#addCards(PAGE_SIZE);
      first.querySelector("summary").focus({ preventScroll: true });
    });
  }

  /** The number of cards that are drawn. */
  get length() {
    return this.#cards.querySelectorAll("article").length;
  }

  draw(memories, query, { emptyText, length = PAGE_SIZE }) {
    this.#memories = memories;
    this.#query = query;
    this.#cards.replaceChildren(memories.length ? "" : element("p", "empty", emptyText));
    this.#addCards(length);
  }

  #addCards(count) {
    const cards = this.#memories.slice(this.length, this.length + count).map((m) => this.#card(m));
    this.#cards.append(...cards);
    byId("more").hidden = this.length >= this.#memories.length;
    return cards;
  }

  #card(memory) {
    const card = new Card(memory, this.#query, this.filters).draw();
    const details = card.querySelector("details");
    details.open = this.#openIds.has(memory.id);
    details.addEventListener("toggle", () => {
      if (details.open) this.#openIds.add(memory.id);
      else this.#openIds.delete(memory.id);
    });
    card.addEventListener("click", ({ target }) => {
      const isSelecting = !getSelection().isCollapsed;
      if (!isSelecting && !target.closest("details, button")) details.open = !details.open;
    });
    return card;
  }
}
