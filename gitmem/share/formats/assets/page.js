// Loads the data, applies the filters, and redraws the parts of the page when they change.

const NARROW_SCREEN = matchMedia("(max-width: 860px)"); // As in page.css.

const FILTER_TESTS = {
  type: (memory, type) => memory.type === type,
  state: (memory, state) => memory.states.includes(state),
  room: (memory, key) => memory.rooms.includes(key),
  path: (memory, path) => memory.places.has(path),
  when: (memory, period) => memory.date.startsWith(period),
};

const data = JSON.parse(byId("data").textContent);
const memories = data.memories.map(prepare);
const filters = new Filters(onFiltersChanged);
const timeline = new Timeline(memories, filters);
const fileMap = new FileMap(data.paths, memories, filters);
const facets = new Facets(new Map(data.memories.flatMap((memory) => memory.rooms)), filters);
const list = new MemoryList(filters);

/** How far the reader had got in each view, by its address, for Back and Forward. */
const positions = new Map();
let drawnAddress;

/** Return a memory with what the filters need. Only words that the page shows can be found. */
function prepare(memory) {
  const rooms = memory.rooms.map(([key]) => key);
  const states = [
    ...memory.caveats,
    memory.pinned && "pinned",
    memory.conflict.length && "conflict",
    memory.local && "local",
    memory.warnings.length && "warning",
  ].filter(Boolean);
  const texts = [
    [memory.exchange_core, memory.specific_context, memory.author, memory.branch],
    [memory.type === "exchange" ? "" : memory.type],
    [memory.files_touched, memory.symbols, memory.tags, rooms, states],
    [...memory.reasons, ...memory.warnings].map(({ text }) => text),
  ];
  const paths = memory.reasons.flatMap(({ places }) => places.map(([path]) => path));
  return {
    ...memory,
    rooms,
    states,
    places: new Set([...memory.files_touched, ...paths].flatMap(withFolders)),
    searchText: texts.flat(2).join("\0").normalize(),
    ids: [memory.id, ...memory.commits],
  };
}

/** Return the memories in the list's order. Within a rank they stay newest first. */
function ranked(found, query) {
  const rank = (memory) =>
    8 * (memory.status === "active") +
    4 * query.matches(memory.exchange_core) +
    2 * memory.pinned +
    (memory.type !== "exchange");
  const ranks = new Map(found.map((memory) => [memory, rank(memory)]));
  return found.toSorted((a, b) => ranks.get(b) - ranks.get(a));
}

function draw(listLength) {
  const query = new Query(filters.get("q"));
  const searched = memories.filter((memory) => query.matches(memory.searchText, memory.ids));
  const active = Object.keys(FILTER_TESTS).filter((name) => filters.get(name));
  // Each panel ignores its own filter, so that it still shows what else could be chosen.
  const matchingWithout = (ignored) =>
    searched.filter((memory) =>
      active.every((name) => name === ignored || FILTER_TESTS[name](memory, filters.get(name))),
    );
  const found = ranked(matchingWithout(null), query);

  if (byId("search").value !== filters.get("q")) byId("search").value = filters.get("q");
  timeline.draw(matchingWithout("when"));
  fileMap.draw(matchingWithout("path"));
  facets.draw(matchingWithout);
  drawSummary(found, active);
  const emptyText = memories.length ? "No memory matches." : "There are no memories yet.";
  list.draw(found, query, { emptyText, length: listLength });
  drawnAddress = location.hash;
}

/** Draw the number of matches, and a chip that removes each filter. */
function drawSummary(found, active) {
  const share = found.length < memories.length ? `${formatNumber(found.length)} of ` : "";
  byId("count").textContent = share + countMemories(memories.length);
  const chips = active.map((name) => {
    const shown = displayName(name, filters.get(name));
    const label = `Remove the filter ${shown}`;
    const onClick = () => filters.set(name, "");
    return button({ className: "chip chosen", label, onClick }, shown, element("small", "", "✕"));
  });
  if (active.length || filters.get("q")) {
    chips.push(button({ className: "link", onClick: () => filters.reset() }, "Clear all"));
  }
  byId("filters").replaceChildren(...chips);
}

function onFiltersChanged(isFromHistory) {
  positions.set(drawnAddress, { length: list.length, top: scrollY });
  const position = isFromHistory ? positions.get(location.hash) : undefined;
  keepingFocus(() => draw(position?.length || undefined));
  if (position) scrollTo(0, position.top);
  else if (byId("results").getBoundingClientRect().top < 0) byId("results").scrollIntoView();
}

/** On a phone the panels come before the list, so they start closed. */
function foldPanels() {
  for (const panel of document.querySelectorAll("aside details")) {
    panel.open = !NARROW_SCREEN.matches;
  }
}

function switchTheme() {
  const style = document.documentElement.style;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
}

function focusSearchOnSlash(event) {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.key === "/" && !hasModifier && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
}

history.scrollRestoration = "manual";
byId("search").addEventListener("input", (event) => filters.type(event.target.value));
byId("search").addEventListener("change", () => filters.finishTyping());
byId("skip").addEventListener("click", () => byId("results").focus());
byId("theme").addEventListener("click", switchTheme);
addEventListener("keydown", focusSearchOnSlash);
foldPanels();
draw();
