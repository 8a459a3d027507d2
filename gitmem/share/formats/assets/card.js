// One memory's card. It leads with what is about the chosen file, and says no sentence twice.

const REASONS_ON_CARD = 2; // The others are in its details, and so with warnings.
const WARNINGS_ON_CARD = 2;
const PLACES_NAMED = 2;
const SYMBOLS_NAMED = 8;
const WARNING_LABELS = {
  declined: "Declined",
  deferred: "Put off",
  failed: "Tried, and failed",
  removed: "Removed later",
  rule: "Standing rule",
};
const BY_A_MODEL = "a model's words"; // Most cards may have it, so it does not stand out.
const SHORT_COMMIT = 7;
const SHORT_ID = 8;
const TEST_NAME = /(^|[/_.])(tests?|specs?)([/_.]|$)|(^|\.)Test|Tests?\./;
const SENTENCES = new Intl.Segmenter("en", { granularity: "sentence" });

/** Return the items with those first that score highest. Equals keep their order. */
const bestFirst = (items, score) => items.toSorted((a, b) => score(b) - score(a));

class Card {
  #said = new Set();

  constructor(memory, query, filters) {
    Object.assign(this, { memory, query, filters, path: filters.get("path") });
  }

  draw() {
    const { memory } = this;
    const isHere = ({ places }) => places.some(([path]) => this.#isChosen(path));
    const isMatch = ({ text }) => this.query.touches(text);
    const isOnTests = ({ places }) => places.every(([path]) => TEST_NAME.test(path));
    const ranked = bestFirst(memory.reasons, (item) => 2 * isMatch(item) + !isOnTests(item));
    const isLinkedTo = this.filters.get("q") === memory.id;
    const first = (items, count) => (isLinkedTo ? items : items.slice(0, count));
    const reasons = first(this.path ? ranked.filter(isHere) : ranked, REASONS_ON_CARD);
    const leadsWithReasons = Boolean(this.path) && reasons.length > 0;
    // A warning names no file, so in a change to many it may well be about another.
    const isWide = this.path && !memory.files.every((path) => this.#isChosen(path));
    const areWanted = this.filters.get("state") === "warning" || !isWide || !memory.reasons.length;
    const wanted = bestFirst(memory.warnings, isMatch).filter((item) => areWanted || isMatch(item));
    const warnings = first(wanted, WARNINGS_ON_CARD);

    // Whichever is made first keeps a sentence, and a label tells more than a heading does.
    const warned = warnings.map((item) => this.#warning(item));
    const reasoned = reasons.map((item) => this.#reason(item));
    const core = this.#paragraph(leadsWithReasons ? "core aside" : "core", memory.exchange_core);
    const card = element(
      "article",
      "",
      ...(leadsWithReasons ? [...reasoned, ...warned, core] : [core, ...reasoned, ...warned]),
      this.#details(
        ranked.filter((item) => !reasons.includes(item)).map((item) => this.#reason(item)),
        memory.warnings.filter((item) => !warnings.includes(item)).map((w) => this.#warning(w)),
      ),
    );
    card.classList.toggle("curated", memory.type !== "exchange");
    card.classList.toggle("retired", !memory.holds);
    return card;
  }

  #isChosen(path) {
    return withFolders(path).includes(this.path);
  }

  /** Return a text without the sentences that the card has already. */
  #unsaid(text) {
    const sentences = Array.from(SENTENCES.segment(text), ({ segment }) => segment);
    const key = (sentence) => sentence.toLowerCase().replace(/[\s.`*]+/g, " ").trim();
    const unsaid = sentences.filter((sentence) => !key(sentence) || !this.#said.has(key(sentence)));
    for (const sentence of unsaid) this.#said.add(key(sentence));
    return unsaid.join("").trim();
  }

  #paragraph(className, text) {
    const unsaid = this.#unsaid(text);
    return unsaid && element("p", className, ...this.query.highlight(unsaid));
  }

  #warning(item) {
    return this.#remark("warning", WARNING_LABELS[item.how], item);
  }

  #reason(item) {
    const chosen = item.places.filter(([path]) => this.#isChosen(path));
    const places = chosen.length ? chosen : item.places;
    const code = places.filter(([path]) => !TEST_NAME.test(path));
    const named = code.length ? code : places.map(([path]) => [path]);
    const names = [...new Set(named.map(([path, symbol]) => symbol || fileName(path)))];
    const more = names.length > PLACES_NAMED ? ` +${names.length - PLACES_NAMED}` : "";
    const where = element("code", "", names.slice(0, PLACES_NAMED).join(", "), more);
    where.title = item.places.map((place) => place.filter(Boolean).join(":")).join("\n");
    return this.#remark("reason", "Why", item, where);
  }

  #remark(className, label, { text, remarks }, where) {
    const paragraph = this.#paragraph("", text);
    const own = remarks.filter((remark) => !this.#goesForAll(remark));
    const marks = own.length > 0 && element("span", "", own.join(", "));
    const heading = element("div", "label", element("b", "", label), where, marks);
    return paragraph && element("div", className, heading, paragraph);
  }

  /** Return whether the byline has a remark, and every reason and warning too. */
  #goesForAll(remark) {
    const { states, reasons, warnings } = this.memory;
    const items = [...reasons, ...warnings];
    return states.includes(remark) && items.every(({ remarks }) => remarks.includes(remark));
  }

  #details(reasons, warnings) {
    const more = (items, noun) => {
      const count = items.filter(Boolean).length;
      return count && element("span", "", `+${counted(count, noun, `${noun}s`)}`);
    };
    const byline = this.#byline(more(reasons, "reason"), more(warnings, "warning"));
    return element("details", "", byline, ...reasons, ...warnings, this.#fields());
  }

  #byline(...hidden) {
    const { memory } = this;
    const flags = [...(memory.type === "exchange" ? [] : [memory.type]), ...memory.states];
    const score = (path) => 2 * this.#isChosen(path) + !TEST_NAME.test(path);
    const [file, ...others] = bestFirst(memory.files, score).map(fileName);
    const byline = element(
      "summary",
      "byline",
      ...flags
        .filter((flag) => flag !== "warning")
        .map((flag) => element(flag === BY_A_MODEL ? "i" : "b", "", flag)),
      element("span", "", memory.date || "undated"),
      memory.author && element("span", "", ...this.query.highlight(memory.author)),
      memory.commits[0] && element("code", "", memory.commits[0].slice(0, SHORT_COMMIT)),
      file && element("code", "", file, others.length && ` +${others.length}`),
      ...hidden,
    );
    byline.dataset.key = memory.id;
    return byline;
  }

  #fields() {
    const { memory, query, filters } = this;
    const text = (value) => element("span", "", ...query.highlight(value));
    const code = (value) => element("code", "", ...query.highlight(value));
    const link = (label, onClick) =>
      button({ key: `${memory.id} ${label}`, className: "link", onClick }, code(label));
    const filterLink = (name) => (value) => link(value, () => filters.set(name, value));
    const memoryLink = (id) => link(id.slice(0, SHORT_ID), () => filters.reset({ q: id }));
    const symbols = bestFirst(memory.symbols, (s) => 2 * query.touches(s) + !TEST_NAME.test(s));
    const unnamed = symbols.splice(SYMBOLS_NAMED).length;
    const rows = [
      ["Specifics", [this.#unsaid(memory.specific_context)], text],
      ["Files", memory.files, filterLink("path")],
      ["Then in", memory.files_touched.filter((path) => !memory.files.includes(path)), code],
      ["Symbols", unnamed ? [...symbols, `+${unnamed}`] : symbols, code],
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
