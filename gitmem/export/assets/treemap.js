// The map of files: a tile for each, shaded by how many memories explain it.

const LABEL_HEIGHT = 17;
const SMALLEST_TILE = 30; // In square pixels. A folder with smaller tiles is drawn as one.
const FLATNESS = 1.8; // Names fit better in tiles that are wider than high.
const HEAT_STEPS = [1, 2, 5, 20];

const isUnder = (path, folder) => path === folder || path.startsWith(`${folder}/`);

function withFolders(path) {
  const parts = path.split("/");
  return parts.map((_, last) => parts.slice(0, last + 1).join("/"));
}

/** Every file and folder by its path. The top is "". */
function fileTree(paths) {
  const nodes = new Map([["", { path: "", files: paths.length, children: [] }]]);
  for (const file of paths) {
    let parent = nodes.get("");
    for (const path of withFolders(file)) {
      if (!nodes.has(path)) {
        nodes.set(path, { path, parent, files: 0, children: [] });
        parent.children.push(nodes.get(path));
      }
      parent = nodes.get(path);
      parent.files += 1;
    }
  }
  for (const node of nodes.values()) node.children.sort((a, b) => b.files - a.files);
  return nodes;
}

/** Share a box among nodes, by halving it again and again. */
function* divide(nodes, [x, y, width, height]) {
  if (nodes.length === 1) yield [nodes[0], [x, y, width, height]];
  if (nodes.length < 2) return;
  const total = nodes.reduce((sum, node) => sum + node.files, 0);
  let [cut, taken] = [1, nodes[0].files];
  while (cut < nodes.length - 1 && 2 * taken + nodes[cut].files <= total) {
    taken += nodes[cut++].files;
  }
  const share = taken / total;
  const [dx, dy] = width > FLATNESS * height ? [width * share, 0] : [0, height * share];
  yield* divide(nodes.slice(0, cut), [x, y, dx || width, dy || height]);
  yield* divide(nodes.slice(cut), [x + dx, y + dy, width - dx, height - dy]);
}

function makeMap(paths, memories) {
  const nodes = fileTree(paths);
  const map = byId("map");

  return function draw(matching, chosen, choose) {
    const counts = tally(matching, (memory) => memory.places);
    const picked = nodes.get(chosen) ?? nodes.get("");
    const top = picked.children.length ? picked : (picked.parent ?? picked);
    const mapWidth = map.clientWidth;
    const tiles = document.createDocumentFragment();

    function place(node, [x, y, width, height], parent) {
      while (node.children.length === 1 && node.children[0].children.length) {
        node = node.children[0];
      }
      const count = counts.get(node.path) ?? 0;
      const fits = width * height > node.files * SMALLEST_TILE && Math.min(width, height) > 10;
      const isOpen = node.children.length > 0 && fits;
      const hasLabel = width > 44 && height > (isOpen ? 36 : LABEL_HEIGHT);
      const name = node.path.slice(parent.path ? parent.path.length + 1 : 0);
      const look = isOpen ? "folder" : `heat${HEAT_STEPS.filter((step) => count >= step).length}`;
      const tile = button(look, () => choose(node.path), hasLabel && element("span", "", name));
      // In shares, since a scroll bar may yet narrow the map.
      Object.assign(tile.style, {
        left: `${(100 * x) / mapWidth}%`,
        top: `${y}px`,
        width: `${(100 * width) / mapWidth}%`,
        height: `${height}px`,
      });
      tile.tabIndex = hasLabel ? 0 : -1;
      tiles.append(labelled(pressed(tile, node === picked), `${node.path}: ${counted(count)}`));
      if (isOpen) {
        const head = hasLabel ? LABEL_HEIGHT : 2;
        fill(node, [x + 2, y + head, width - 4, height - head - 2]);
      }
    }

    function fill(folder, box) {
      for (const [child, share] of divide(folder.children, box)) place(child, share, folder);
    }

    fill(top, [0, 0, mapWidth, map.clientHeight]);
    map.replaceChildren(tiles);

    const inside = top.path ? paths.filter((path) => isUnder(path, top.path)) : paths;
    const explained = figure(inside.filter((path) => counts.has(path)).length);
    const reasons = matching.length < memories.length ? "matching reasons" : "reasons";
    byId("coverage").textContent = `${explained} of ${figure(inside.length)} have ${reasons}`;
    const crumbs = (top.path ? withFolders(top.path) : []).flatMap((path) => [
      " / ",
      button("link", () => choose(path), path.split("/").at(-1)),
    ]);
    byId("crumbs").replaceChildren(button("link", () => choose(""), "all files"), ...crumbs);
  };
}
