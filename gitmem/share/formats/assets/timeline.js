// The timeline: one bar for each day, month or year. A period is the start of an ISO date.

const MAX_BARS = 150;
const MIN_BAR_WIDTH = 6; // In pixels. On a narrow screen a longer unit is chosen.
const MS_PER_DAY = 86400e3;
const UNITS = [
  { name: "day", length: 10, days: 1, step: (date) => date.setUTCDate(date.getUTCDate() + 1) },
  { name: "month", length: 7, days: 30, step: (date) => date.setUTCMonth(date.getUTCMonth() + 1) },
  { name: "year", length: 4, days: 365, step: (date) => date.setUTCMonth(12) },
];

class Timeline {
  #bars = byId("timeline");
  #note = element("span");

  constructor(memories, filters) {
    this.filters = filters;
    const dates = memories.map((memory) => memory.date).filter(Boolean).sort();
    const [first, last] = [new Date(dates[0]), new Date(dates.at(-1))];
    const maxBars = Math.min(MAX_BARS, innerWidth / MIN_BAR_WIDTH);
    const days = (last - first) / MS_PER_DAY;
    this.unit = UNITS.find((unit) => days / unit.days < maxBars) ?? UNITS.at(-1);
    this.periods = [];
    const date = new Date(this.#periodOf(dates[0] ?? ""));
    for (; date <= last; this.unit.step(date)) {
      this.periods.push(this.#periodOf(date.toISOString()));
    }

    const tick = (period) => element("span", "", period);
    byId("axis").append(tick(this.periods[0]), this.#note, tick(this.periods.at(-1)));
    byId("when").hidden = !dates.length;
    this.#bars.addEventListener("keydown", (event) => this.#moveFocus(event));
  }

  draw(memories) {
    const chosen = this.filters.get("when");
    const counts = countBy(memories, ({ date }) => (date ? [this.#periodOf(date)] : []));
    const tallest = Math.max(0, ...counts.values());
    this.#note.textContent = `up to ${countMemories(tallest)} a ${this.unit.name} (UTC)`;
    const bars = this.periods.map((period) => {
      const count = counts.get(period) ?? 0;
      const fill = element("i");
      fill.style.height = count ? `max(2px, ${(100 * count) / tallest}%)` : 0;
      const bar = button(
        {
          key: period,
          label: `${period}: ${countMemories(count)}`,
          isPressed: period === chosen,
          onClick: () => this.filters.toggle("when", period),
        },
        fill,
      );
      bar.disabled = !count && period !== chosen;
      bar.tabIndex = -1;
      return bar;
    });
    // The timeline is one Tab stop, and the arrow keys move within it.
    const tabStop = bars[this.periods.indexOf(chosen)] ?? bars.findLast((bar) => !bar.disabled);
    if (tabStop) tabStop.tabIndex = 0;
    this.#bars.replaceChildren(...bars);
  }

  #periodOf(date) {
    return date.slice(0, this.unit.length);
  }

  #moveFocus(event) {
    const bars = [...this.#bars.querySelectorAll("button:enabled")];
    const index = bars.indexOf(event.target);
    const moves = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: bars.length - 1 };
    const next = bars[moves[event.key]];
    // Alt and an arrow is the browser's Back or Forward.
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    for (const bar of bars) bar.tabIndex = bar === next ? 0 : -1;
    next.focus();
  }
}
