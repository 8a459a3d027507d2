// Loads the data, applies the filters, and redraws the parts of the page when they change.

const NARROW_SCREEN = matchMedia("(max-width: 1000px)"); // As in page.css.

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
  const { files, reasons } = followMoves(memory);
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
    [files, memory.files_touched, memory.symbols, memory.tags, rooms, states],
    [...memory.reasons, ...memory.warnings].map(({ text }) => text),
  ];
  const explained = reasons.flatMap(({ places }) => places.map(([path]) => path));
  return {
    ...memory,
    rooms,
    states,
    files,
    reasons,
    explained: new Set(explained.flatMap(withFolders)),
    places: new Set([...files, ...explained].flatMap(withFolders)),
    searchText: texts.flat(2).join("\0").normalize(),
    keys: [memory.id, ...memory.commits, memory.date],
  };
}

/** Return a memory's files and reasons under the paths that their code has now. */
function followMoves({ moves, files_touched, reasons }) {
  const byPath = Map.groupBy(moves, ([path]) => path);
  const pathsNow = (path, symbol) => {
    const inFile = byPath.get(path) ?? [];
    const own = symbol === undefined ? inFile : inFile.filter((move) => move[1] === symbol);
    return own.length ? own.map((move) => move[2]) : [path];
  };
  const placesNow = ([path, symbol]) => pathsNow(path, symbol).map((now) => [now, symbol]);
  return {
    files: [...new Set(files_touched.flatMap((path) => pathsNow(path)))],
    reasons: reasons.map((reason) => ({ ...reason, places: reason.places.flatMap(placesNow) })),
  };
}

/** Return the memories in the chosen order. They come newest first, and stay so within a rank. */
function ordered(found, query) {
  const order = filters.get("order");
  if (order === "newest" || order === "oldest") {
    return bestFirst(order === "oldest" ? found.toReversed() : found, ({ date }) => Boolean(date));
  }
  const path = filters.get("path");
  const tells = (memory) =>
    path ? memory.explained.has(path) : memory.reasons.length + memory.warnings.length > 0;
  const rank = (memory) =>
    16 * (memory.status === "active") +
    8 * query.matches(memory.exchange_core) +
    4 * memory.pinned +
    (memory.type === "exchange" ? tells(memory) : 2);
  const ranks = new Map(found.map((memory) => [memory, rank(memory)]));
  // Several turns of a session often give the same reason for one commit.
  const told = new Set();
  const isNew = ({ text }) => !told.has(text) && told.add(text);
  const ranked = bestFirst(found, (memory) => ranks.get(memory));
  for (const memory of ranked) {
    const items = [...memory.reasons, ...memory.warnings];
    if (items.length && !items.filter(isNew).length) ranks.set(memory, ranks.get(memory) - 1);
  }
  return bestFirst(ranked, (memory) => ranks.get(memory));
}

function draw(listLength) {
  const query = new Query(filters.get("q"));
  const searched = memories.filter((memory) => query.matches(memory.searchText, memory.keys));
  const active = Object.keys(FILTER_TESTS).filter((name) => filters.get(name));
  // Each panel ignores its own filter, so that it still shows what else could be chosen.
  const matchingWithout = (ignored) =>
    searched.filter((memory) =>
      active.every((name) => name === ignored || FILTER_TESTS[name](memory, filters.get(name))),
    );
  const found = ordered(matchingWithout(null), query);

  if (byId("search").value !== filters.get("q")) byId("search").value = filters.get("q");
  byId("order").value = filters.get("order");
  byId("digest").hidden = !data.digest.length || active.length > 0 || Boolean(filters.get("q"));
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
  const before = new URLSearchParams(drawnAddress.slice(1));
  positions.set(drawnAddress, { length: list.length, top: scrollY });
  const position = isFromHistory ? positions.get(location.hash) : undefined;
  keepingFocus(() => draw(position?.length || undefined));
  if (position) scrollTo(0, position.top);
  else showResults(before);
}

/** Bring the list's start into view. On a phone, close the panel in which the choice was made. */
function showResults(before) {
  if (NARROW_SCREEN.matches) {
    const path = filters.get("path");
    // A folder may be only a step on the way to a file.
    if (path !== (before.get("path") ?? "") && fileMap.isFolder(path)) return;
    if (document.activeElement.closest("aside")) byId("results").focus({ preventScroll: true });
    foldPanels();
  }
  if (byId("summary").getBoundingClientRect().top < 0) byId("summary").scrollIntoView();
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
byId("order").addEventListener("change", (event) => filters.set("order", event.target.value));
addEventListener("keydown", focusSearchOnSlash);
NARROW_SCREEN.addEventListener("change", foldPanels);
drawDigest(data.digest, memories, filters);
foldPanels();
draw();
