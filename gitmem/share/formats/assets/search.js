// The search field's language: words, dates, and phrases in quotes. All of them must occur.

// Phones and word processors curl quotes, and agents write dashes that few keyboards have.
const DOUBLE_QUOTES = /[“”„‟«»＂]/g;
const LOOKALIKES = [`"“”„‟«»＂`, "'‘’‚‛", "-‐‑‒–—"];
// Shorter words, such as "add" or "502", would match ids by chance.
const ID_PREFIX = /^[0-9a-f]{6,}$/i;
const DATE = /^(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?$/;
const QUESTION_WORD = /^(why|what|how|when|who|is|are|was|do|does|did|we|the|an?)$/i;
const ENDING = /(?<=^\p{L}{4,})(ing|ed|(?<!s)s)$/iu;

class Query {
  constructor(typed) {
    const text = typed.normalize().replace(DOUBLE_QUOTES, '"');
    const parts = text.match(/"[^"]*"?|[^\s"]+/g) ?? [];
    const telling = parts.filter((part) => !QUESTION_WORD.test(part));
    const terms = (telling.length ? telling : parts).map(termOf).filter(Boolean);
    this.terms = terms.map((term) => ({
      pattern: new RegExp(termPattern(term), "iu"),
      keyPrefix: ID_PREFIX.test(term) ? term.toLowerCase() : isoDate(term),
    }));
    const patterns = terms.sort((a, b) => b.length - a.length).map(termPattern);
    this.anyTerm = terms.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null;
  }

  /** Return whether each term is in the text, or begins one of the keys: ids and dates. */
  matches(text, keys = []) {
    return this.terms.every(
      ({ pattern, keyPrefix }) =>
        pattern.test(text) || (keyPrefix && keys.some((key) => key.startsWith(keyPrefix))),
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

/** Return a phrase as it is, and a word without the punctuation after it or its English ending. */
function termOf(typed) {
  if (typed.startsWith('"')) return typed.replaceAll('"', "").trim();
  const word = typed.replace(/(?<=[^?!.,;:])[?!.,;:]+$/, "").replace(/^['‘](.+)['’]$/, "$1");
  return ID_PREFIX.test(word) ? word : word.replace(ENDING, "");
}

/** Return a day or a month in ISO form, or "" if the term is neither. */
function isoDate(term) {
  const parts = term.match(DATE)?.slice(1).filter(Boolean) ?? [];
  return parts.map((part) => part.padStart(2, "0")).join("-");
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
