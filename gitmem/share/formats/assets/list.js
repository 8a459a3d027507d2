// The list of memories: a card for each, drawn a page at a time.

const PAGE_SIZE = 40;
const REASONS_ON_CARD = 2; // The others are in its details.
const PLACES_NAMED = 3;
const WARNING_LABELS = {
  declined: "Declined",
  deferred: "Put off",
  failed: "Tried, and failed",
  removed: "Removed later",
  rule: "Standing rule",
};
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
    const reasons = this.#ranked(memory.reasons);
    const card = element(
      "article",
      "",
      element("p", "core", ...this.#query.highlight(memory.exchange_core)),
      ...memory.warnings.map((item) => this.#remark("warning", WARNING_LABELS[item.how], item)),
      ...reasons.slice(0, REASONS_ON_CARD).map((reason) => this.#reason(reason)),
      this.#details(memory, reasons.slice(REASONS_ON_CARD)),
    );
    card.classList.toggle("curated", memory.type !== "exchange");
    card.classList.toggle("retired", !memory.holds);
    return card;
  }

  /** Return the reasons with those first that are about the chosen path, or match the search. */
  #ranked(reasons) {
    const rank = ({ text, places }) =>
      2 * places.some((place) => this.#isChosen(place)) + this.#query.touches(text);
    return reasons.toSorted((a, b) => rank(b) - rank(a));
  }

  #isChosen([path]) {
    return withFolders(path).includes(this.filters.get("path"));
  }

  #reason(item) {
    const { places } = item;
    const chosenFirst = places.toSorted((a, b) => this.#isChosen(b) - this.#isChosen(a));
    const names = [...new Set(chosenFirst.map(([path, symbol]) => symbol || fileName(path)))];
    const more = names.length > PLACES_NAMED ? ` +${names.length - PLACES_NAMED}` : "";
    const where = element("code", "", names.slice(0, PLACES_NAMED).join(", "), more);
    where.title = places.map((place) => place.filter(Boolean).join(":")).join("\n");
    return this.#remark("reason", "Why", item, where);
  }

  #remark(className, label, { text, remarks }, where) {
    const marks = remarks.length > 0 && element("span", "", remarks.join(", "));
    const heading = element("div", "label", element("b", "", label), where, marks);
    return element("div", className, heading, element("p", "", ...this.#query.highlight(text)));
  }

  #details(memory, otherReasons) {
    const details = element(
      "details",
      "",
      this.#byline(memory, otherReasons.length),
      ...otherReasons.map((reason) => this.#reason(reason)),
      this.#fields(memory),
    );
    details.open = this.#openIds.has(memory.id);
    details.addEventListener("toggle", () => {
      if (details.open) this.#openIds.add(memory.id);
      else this.#openIds.delete(memory.id);
    });
    return details;
  }

  #byline(memory, otherReasons) {
    const flags = [...(memory.type === "exchange" ? [] : [memory.type]), ...memory.states];
    const [file, ...others] = memory.files_touched.map(fileName);
    const byline = element(
      "summary",
      "byline",
      ...flags.map((flag) => element("b", "", flag)),
      element("span", "", memory.date || "undated"),
      memory.author && element("span", "", ...this.#query.highlight(memory.author)),
      memory.commits[0] && element("code", "", memory.commits[0].slice(0, SHORT_COMMIT)),
      file && element("code", "", file, others.length && ` +${others.length}`),
      otherReasons && element("span", "", `+${counted(otherReasons, "reason", "reasons")}`),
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
