// The digest that the page opens on: what `git loci context .` prints.

/** Fill the digest from its titled parts. Each item leads to the card of its memory. */
function drawDigest(parts, memories, filters) {
  const entry = ({ text, how, places, remarks, memory }) => {
    const { moves = [] } = memories.find(({ id }) => id === memory) ?? {};
    const [path, symbol] = places[0] ?? [];
    const pathNow = moves.find((move) => move[0] === path && move[1] === symbol)?.[2] ?? path;
    const where = pathNow && element("code", "", fileName(pathNow));
    const fate = how && how !== "rule" && element("b", "", WARNING_LABELS[how]);
    const link = button(
      { className: "link", onClick: () => filters.reset({ q: memory }) },
      element("code", "", memory.slice(0, SHORT_ID)),
    );
    const marks = remarks.length > 0 && element("span", "", remarks.join(", "));
    const source = element("div", "label", fate, where, marks, link);
    return element("li", how ? "warm" : "", element("p", "", text), source);
  };
  const onClick = () => byId("summary").scrollIntoView();
  const all = `${countMemories(memories.length)} ↓`;
  byId("digest").append(button({ className: "link down", onClick }, all));
  for (const [title, items] of parts) {
    byId("digest").append(element("h2", "", title), element("ul", "", ...items.map(entry)));
  }
}
