// The search field's language: words, and phrases in quotes. All of them must occur.

// Phones and word processors curl quotes, and agents write dashes that few keyboards have.
const DOUBLE_QUOTES = /[“”„‟«»＂]/g;
const LOOKALIKES = [`"“”„‟«»＂`, "'‘’‚‛", "-‐‑‒–—"];
// Shorter words, such as "add" or "502", would match ids by chance.
const ID_PREFIX = /^[0-9a-f]{6,}$/i;

class Query {
  constructor(typed) {
    const text = typed.normalize().replace(DOUBLE_QUOTES, '"');
    const terms = (text.match(/"[^"]*"?|[^\s"]+/g) ?? [])
      .map((term) => term.replaceAll('"', "").trim())
      .map((term) => term.replace(/^['‘](.+)['’]$/, "$1"))
      .filter(Boolean);
    this.terms = terms.map((term) => ({
      pattern: new RegExp(termPattern(term), "iu"),
      idPrefix: ID_PREFIX.test(term) && term.toLowerCase(),
    }));
    const patterns = terms.sort((a, b) => b.length - a.length).map(termPattern);
    this.anyTerm = terms.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null;
  }

  /** Return whether each term is in the text, or begins one of the ids. */
  matches(text, ids = []) {
    return this.terms.every(
      ({ pattern, idPrefix }) =>
        pattern.test(text) || (idPrefix && ids.some((id) => id.startsWith(idPrefix))),
    );
  }

  /** Return whether any term is in the text. */
  touches(text) {
    return Boolean(this.anyTerm?.test(text));
  }

  /** Return the text as strings and <mark> elements. */
  highlight(text) {
    const parts = this.anyTerm ? text.split(this.anyTerm) : [text];
    return parts.map((part, index) => (index % 2 ? element("mark", "", part) : part));
  }
}

/** Return the source of a regular expression that finds the term, however it is typeset. */
function termPattern(term) {
  const characterPattern = (character) => {
    const lookalikes = LOOKALIKES.find((group) => group.includes(character));
    return lookalikes ? `[${lookalikes}]` : character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  };
  const wordPattern = (word) => [...word].map(characterPattern).join("");
  return term.split(/\s+/).map(wordPattern).join("\\s+");
}
