// The chips that filter by kind, state and room.

const CHIPS_SHOWN = 6;
const ROOM_HEADINGS = new Map([["concept", "Topics"], ["workflow", "Work"], ["file", "Places"]]);
const OTHER_ROOMS = "Other rooms";

/** Return the name under which a filter's value is shown. */
const displayName = (name, value) =>
  name === "type" && value === "exchange" ? "from a session" : value;

class Facets {
  #expanded = new Set();

  constructor(roomTypes, filters) {
    this.roomTypes = roomTypes;
    this.filters = filters;
  }

  /** `matchingWithout(name)` gives the memories that pass every filter but the named one. */
  draw(matchingWithout) {
    const count = (name, keysOf) => [...countBy(matchingWithout(name), keysOf)];
    const rooms = Map.groupBy(
      count("room", (memory) => memory.rooms),
      ([key]) => ROOM_HEADINGS.get(this.roomTypes.get(key)) ?? OTHER_ROOMS,
    );
    byId("facets").replaceChildren(
      ...this.#group("Kinds", "type", count("type", (memory) => [memory.type])),
      ...this.#group("States", "state", count("state", (memory) => memory.states)),
      ...[...ROOM_HEADINGS.values(), OTHER_ROOMS].flatMap((heading) =>
        this.#group(heading, "room", rooms.get(heading) ?? []),
      ),
    );
  }

  #group(heading, name, counts) {
    if (!counts.length) return [];
    counts.sort((a, b) => b[1] - a[1]);
    const isShown = ([value], index) =>
      index < CHIPS_SHOWN || this.#expanded.has(heading) || value === this.filters.get(name);
    const chipsOf = (entries) => entries.map(([value, count]) => this.#chip(name, value, count));
    const hidden = counts.filter((entry, index) => !isShown(entry, index));
    const chips = chipsOf(counts.filter(isShown));
    if (hidden.length) {
      const expand = ({ currentTarget }) => {
        this.#expanded.add(heading);
        const rest = chipsOf(hidden);
        currentTarget.replaceWith(...rest);
        rest[0].focus();
      };
      chips.push(button({ className: "chip link", onClick: expand }, `${hidden.length} more`));
    }
    return [element("h3", "", heading), element("div", "chips", ...chips)];
  }

  #chip(name, value, count) {
    return button(
      {
        key: `${name}=${value}`,
        className: "chip",
        isPressed: this.filters.get(name) === value,
        onClick: () => this.filters.toggle(name, value),
      },
      displayName(name, value),
      element("small", "", formatNumber(count)),
    );
  }
}
