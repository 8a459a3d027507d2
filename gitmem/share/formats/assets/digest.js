// The digest that the page opens on: what `git loci context .` prints.

const DIGEST_HEADINGS = { rule: "Rules", warning: "Dropped approaches" };

/** Fill the digest. Each item leads to the card of its memory. */
function drawDigest(items, filters) {
  const entry = ({ text, remarks, memory, commit }) => {
    const onClick = () => filters.reset({ q: memory });
    const source = memory
      ? button({ className: "link", onClick }, element("code", "", memory.slice(0, SHORT_ID)))
      : commit && element("code", "", commit.slice(0, SHORT_COMMIT));
    return element("li", "", text, " ", element("small", "", remarks.join(", "), " ", source));
  };
  for (const [heading, group] of Map.groupBy(items, (i) => DIGEST_HEADINGS[i.kind] ?? "Decisions")) {
    const list = element("ul", group[0].kind in DIGEST_HEADINGS ? "warm" : "", ...group.map(entry));
    byId("digest").append(element("h2", "", heading), list);
  }
}
