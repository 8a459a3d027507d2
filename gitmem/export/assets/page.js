// The filters, the rooms and the list. The filters live in the address, so a view can be shared.

const PAGE_SIZE = 40;
const ROOMS_SHOWN = 10;
const ROOM_HEADINGS = new Map([["concept", "Topics"], ["workflow", "Work"], ["file", "Places"]]);

const { memories, paths } = JSON.parse(byId("data").textContent);
const roomTypes = new Map(memories.flatMap((memory) => memory.rooms));
for (const memory of memories) {
  memory.rooms = memory.rooms.map(([key]) => key);
  memory.places = new Set(memory.files_touched.flatMap(withFolders));
  const { id, exchange_core, specific_context, author, branch, type } = memory;
  const lists = [memory.files_touched, memory.symbols, memory.commits, memory.rooms, memory.tags];
  const words = [id, exchange_core, specific_context, author, branch, type, ...lists.flat()];
  memory.words = words.join("\n").toLowerCase();
}

const drawTimeline = makeTimeline(memories);
const drawMap = makeMap(paths, memories);
const unfolded = new Set();
let filters, found, pattern;

const TESTS = {
  type: (memory, type) => memory.type === type,
  room: (memory, key) => memory.rooms.includes(key),
  path: (memory, path) => memory.places.has(path),
  when: (memory, period) => memory.created_at.startsWith(period),
};

function setFilter(name, value) {
  if (value) filters.set(name, value);
  else filters.delete(name);
  // Browsers limit how often the history may change, and typing would soon reach that.
  clearTimeout(setFilter.timer);
  setFilter.timer = setTimeout(() => history.replaceState(null, "", `#${filters}`), 300);
  scrollTo(0, 0);
  draw();
}

const toggle = (name, value) => setFilter(name, filters.get(name) === value ? "" : value);

function draw() {
  const query = (filters.get("q") ?? "").toLowerCase();
  const terms = (query.match(/"[^"]+"|[^\s"]+/g) ?? []).map((term) => term.replaceAll('"', ""));
  const escaped = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  pattern = terms.length ? new RegExp(`(${escaped.join("|")})`, "i") : null;
  const worded = memories.filter((memory) => terms.every((term) => memory.words.includes(term)));
  const active = Object.keys(TESTS).filter((name) => filters.get(name));
  // Each panel leaves its own filter out, so that it still shows where else one could go.
  const without = (own) =>
    worded.filter((m) => active.every((name) => name === own || TESTS[name](m, filters.get(name))));

  const inCore = (memory) => terms.every((t) => memory.exchange_core.toLowerCase().includes(t));
  const rank = (m) =>
    8 * (m.status === "active") + 4 * inCore(m) + 2 * m.pinned + (m.type !== "exchange");
  const ranked = without("").map((memory) => [rank(memory), memory]);
  found = ranked.sort((a, b) => b[0] - a[0]).map(([, memory]) => memory);

  drawTimeline(without("when"), filters.get("when"), (period) => toggle("when", period));
  drawMap(without("path"), filters.get("path"), (path) => setFilter("path", path));
  drawRooms(without("type"), without("room"));
  const share = found.length < memories.length ? `${figure(found.length)} of ` : "";
  byId("count").textContent = share + counted(memories.length);
  const removers = active.map((name) => chip(name, filters.get(name), "✕"));
  byId("filters").replaceChildren(...removers);
  const nothing = memories.length ? "No memory matches." : "There are no memories yet.";
  byId("memories").replaceChildren(found.length ? "" : element("p", "empty", nothing));
  drawMore();
}

function chip(name, value, remark) {
  const node = button("chip", () => toggle(name, value), value, element("small", "", remark));
  return pressed(node, filters.get(name) === value);
}

function drawRooms(ofAnyType, inAnyRoom) {
  const types = tally(ofAnyType, (memory) => [memory.type]);
  const groups = new Map([...ROOM_HEADINGS.values(), "Others"].map((heading) => [heading, []]));
  for (const [key, count] of tally(inAnyRoom, (memory) => memory.rooms)) {
    groups.get(ROOM_HEADINGS.get(roomTypes.get(key)) ?? "Others").push([key, count]);
  }
  byId("rooms").replaceChildren(
    ...chipGroup("Types", "type", types.size > 1 ? [...types] : []),
    ...[...groups].flatMap(([heading, counts]) => chipGroup(heading, "room", counts)),
  );
}

function chipGroup(heading, name, counts) {
  if (!counts.length) return [];
  counts.sort((a, b) => b[1] - a[1]);
  const shown = unfolded.has(heading) ? counts : counts.slice(0, ROOMS_SHOWN);
  const chips = shown.map(([value, count]) => chip(name, value, figure(count)));
  if (shown.length < counts.length) {
    const unfold = () => (unfolded.add(heading), draw());
    chips.push(button("chip link", unfold, `${counts.length - shown.length} more`));
  }
  return [element("h3", "", heading), element("div", "chips", ...chips)];
}

function drawMore() {
  const drawn = byId("memories").querySelectorAll("article").length;
  byId("memories").append(...found.slice(drawn, drawn + PAGE_SIZE).map(card));
  byId("more").hidden = drawn + PAGE_SIZE >= found.length;
}

function card(memory) {
  const isCurated = memory.type !== "exchange";
  const isRetired = memory.status !== "active";
  const flags = [isCurated && memory.type, isRetired && memory.status, memory.pinned && "pinned"];
  flags.push(memory.conflict.length && "conflict", memory.local && "local");
  const [file, ...others] = memory.files_touched.map((path) => path.split("/").at(-1));
  const byline = element(
    "summary",
    "byline",
    ...flags.filter(Boolean).map((flag) => element("b", "", flag)),
    element("span", "", memory.created_at.slice(0, 10)),
    memory.author && element("span", "", memory.author),
    memory.commits[0] && element("code", "", memory.commits[0].slice(0, 7)),
    file && element("code", "", file, others.length && ` +${others.length}`),
  );
  const details = element("details", "", byline);
  byline.addEventListener("click", () => details.append(fields(memory)), { once: true });
  const core = element("p", "core", ...highlighted(memory.exchange_core, pattern));
  const looks = [isCurated && "curated", isRetired && "retired"].filter(Boolean);
  return element("article", looks.join(" "), core, details);
}

function fields(memory) {
  const text = (tag) => (value) => element(tag, "", ...highlighted(value, pattern));
  const link = (label, onClick) => button("link", onClick, text("code")(label));
  const filter = (name) => (value) => link(value, () => toggle(name, value));
  const other = (id) => link(id.slice(0, 8), () => (location.hash = `q=${id}`));
  const rows = [
    ["Specifics", [memory.specific_context], text("span")],
    ["Files", memory.files_touched, filter("path")],
    ["Symbols", memory.symbols, text("code")],
    ["Rooms", memory.rooms, filter("room")],
    ["Tags", memory.tags, text("code")],
    ["Supersedes", memory.supersedes, other],
    ["Superseded by", memory.superseded_by, other],
    ["Conflicts with", memory.conflict, other],
    ["See also", memory.links, other],
    ["Commits", memory.commits.map((commit) => commit.slice(0, 7)), text("code")],
    ["Branch", [memory.branch], text("code")],
    ["Id", [memory.id], text("code")],
  ];
  const row = ([label, values, render]) =>
    values[0] ? [element("dt", "", label), element("dd", "", ...values.map(render))] : [];
  return element("dl", "", ...rows.flatMap(row));
}

function readAddress() {
  clearTimeout(setFilter.timer);
  filters = new URLSearchParams(location.hash.slice(1));
  byId("search").value = filters.get("q") ?? "";
  draw();
}

function switchTheme() {
  const style = document.documentElement.style;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
}

byId("search").addEventListener("input", (event) => setFilter("q", event.target.value));
byId("more").addEventListener("click", drawMore);
byId("theme").addEventListener("click", switchTheme);
addEventListener("hashchange", readAddress);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});
readAddress();
// A phone's address bar changes the height while one scrolls, which must not reset the list.
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) draw();
  drawnWidth = innerWidth;
});
