// The list of memories: a card for each, drawn a page at a time.

const PAGE_SIZE = 40;
const SHORT_COMMIT = 7;
const SHORT_ID = 8;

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
    const card = element(
      "article",
      "",
      element("p", "core", ...this.#query.highlight(memory.exchange_core)),
      this.#details(memory),
    );
    card.classList.toggle("curated", memory.type !== "exchange");
    card.classList.toggle("retired", memory.status !== "active");
    return card;
  }

  #details(memory) {
    const details = element("details", "", this.#byline(memory), this.#fields(memory));
    details.open = this.#openIds.has(memory.id);
    details.addEventListener("toggle", () => {
      if (details.open) this.#openIds.add(memory.id);
      else this.#openIds.delete(memory.id);
    });
    return details;
  }

  #byline(memory) {
    const flags = [...(memory.type === "exchange" ? [] : [memory.type]), ...memory.states];
    const [file, ...others] = memory.files_touched.map((path) => path.split("/").at(-1));
    const byline = element(
      "summary",
      "byline",
      ...flags.map((flag) => element("b", "", flag)),
      element("span", "", memory.date || "undated"),
      memory.author && element("span", "", ...this.#query.highlight(memory.author)),
      memory.commits[0] && element("code", "", memory.commits[0].slice(0, SHORT_COMMIT)),
      file && element("code", "", file, others.length && ` +${others.length}`),
    );
    byline.dataset.key = memory.id;
    return byline;
  }

  #fields(memory) {
    const text = (value) => element("span", "", ...this.#query.highlight(value));
    const code = (value) => element("code", "", ...this.#query.highlight(value));
    const link = (label, onClick) =>
      button({ key: `${memory.id} ${label}`, className: "link", onClick }, code(label));
    const filterLink = (name) => (value) => link(value, () => this.filters.set(name, value));
    const memoryLink = (id) => link(id.slice(0, SHORT_ID), () => this.filters.reset({ q: id }));
    const rows = [
      ["Specifics", [memory.specific_context], text],
      ["Files", memory.files_touched, filterLink("path")],
      ["Symbols", memory.symbols, code],
      ["Rooms", memory.rooms, filterLink("room")],
      ["Tags", memory.tags, code],
      ["Supersedes", memory.supersedes, memoryLink],
      ["Superseded by", memory.superseded_by, memoryLink],
      ["Conflicts with", memory.conflict, memoryLink],
      ["See also", memory.links, memoryLink],
      ["Commits", memory.commits.map((commit) => commit.slice(0, SHORT_COMMIT)), code],
      ["Branch", [memory.branch], code],
      ["Id", [memory.id], code],
    ];
    const row = ([label, values, render]) =>
      values[0] ? [element("dt", "", label), element("dd", "", ...values.map(render))] : [];
    return element("dl", "", ...rows.flatMap(row));
  }
}
