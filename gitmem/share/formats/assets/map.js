// The map of files: named tiles within their folders, shaded by how many memories they have.

const SMALL_FOLDER = 30; // With no more files than this, all of them are shown.
const OPEN_SHARE = 0.2; // Otherwise a subfolder is open if it has this share of the memories,
const BUSIEST_SHOWN = 6; // and shows so many of its entries.
const HEAT_STEPS = [1, 2, 5, 20]; // As in the legend.

/** Return the path of each folder that holds a file, outermost first, and then the file's. */
function withFolders(path) {
  const parts = path.split("/");
  return parts.map((_, last) => parts.slice(0, last + 1).join("/"));
}

/** Return every file and folder by its path. The top folder's path is "". */
function fileTree(paths) {
  const nodes = new Map([["", { path: "", files: paths, children: [] }]]);
  for (const file of paths) {
    let parent = nodes.get("");
    for (const path of withFolders(file)) {
      if (!nodes.has(path)) {
        nodes.set(path, { path, parent, files: [], children: [] });
        parent.children.push(nodes.get(path));
      }
      parent = nodes.get(path);
      parent.files.push(file);
    }
  }
  return nodes;
}

const isFolder = (node) => node.children.length > 0;

/** Return a folder's entries, largest first. A chain of single folders counts as one entry. */
function entriesOf(folder) {
  const endOfChain = (node) =>
    node.children.length === 1 && isFolder(node.children[0]) ? endOfChain(node.children[0]) : node;
  const size = (node) => (isFolder(node) ? node.files.length : 0);
  return folder.children.map(endOfChain).sort((a, b) => size(b) - size(a));
}

class FileMap {
  constructor(paths, memories, filters) {
    this.filters = filters;
    this.nodes = fileTree(paths);
    this.totals = countBy(memories, (memory) => memory.places);
    this.memoryCount = memories.length;
  }

  isFolder(path) {
    return this.nodes.has(path) && isFolder(this.nodes.get(path));
  }

  draw(memories) {
    const counts = countBy(memories, (memory) => memory.places);
    const chosen = this.nodes.get(this.filters.get("path")) ?? this.nodes.get("");
    const top = isFolder(chosen) ? chosen : (chosen.parent ?? chosen);
    const view = { counts, chosen, top };
    byId("map").replaceChildren(...entriesOf(top).map((node) => this.#entry(node, top, view)));

    const covered = formatNumber(top.files.filter((path) => counts.has(path)).length);
    const what = memories.length < this.memoryCount ? "matches" : "memories";
    byId("coverage").textContent = `${covered} of ${formatNumber(top.files.length)} have ${what}`;
    this.#drawBreadcrumbs(top);
  }

  /** Return the tile of a file or a closed folder, or an open folder with its tiles. */
  #entry(node, parent, view) {
    const name = node.path.slice(parent.path ? parent.path.length + 1 : 0);
    if (!isFolder(node)) return this.#tile(node, view, name);
    // The layout goes by the totals, so that tiles stay in place while other filters change.
    const total = ({ path }) => (path ? (this.totals.get(path) ?? 0) : this.memoryCount);
    const isSmall = view.top.files.length <= SMALL_FOLDER;
    if (!isSmall && total(node) <= OPEN_SHARE * total(view.top)) {
      const size = element("small", "", counted(node.files.length, "file", "files"));
      return this.#tile(node, view, `${name}/`, size);
    }
    const entries = entriesOf(node).sort((a, b) => total(b) - total(a));
    const shown = isSmall ? entries : entries.slice(0, BUSIEST_SHOWN);
    const rest = entries.length - shown.length;
    const more = rest && element("small", "", `${rest} more`);
    const heading = this.#tile(node, view, `${name}/`, more);
    heading.className = "heading";
    const tiles = shown.map((child) => this.#entry(child, node, view));
    return element("div", "folder", heading, ...tiles);
  }

  #tile(node, { counts, chosen }, ...content) {
    const count = counts.get(node.path) ?? 0;
    return button(
      {
        key: node.path,
        className: `tile heat${HEAT_STEPS.filter((step) => count >= step).length}`,
        label: `${node.path}: ${countMemories(count)}`,
        isPressed: node === chosen,
        onClick: () => this.filters.toggle("path", node.path),
      },
      ...content,
    );
  }

  #drawBreadcrumbs(folder) {
    const crumb = (path, name) =>
      button({ key: path, className: "link", onClick: () => this.filters.set("path", path) }, name);
    const folders = folder.path ? withFolders(folder.path) : [];
    const crumbs = folders.flatMap((path) => [" / ", crumb(path, fileName(path))]);
    byId("crumbs").replaceChildren(crumb("", "all files"), ...crumbs);
  }
}
