// The timeline: one bar a day, month or year. A period is the start of an ISO date.

const MOST_BARS = 150;
const UNITS = [
  { name: "day", length: 10, days: 1, step: (date) => date.setUTCDate(date.getUTCDate() + 1) },
  { name: "month", length: 7, days: 30, step: (date) => date.setUTCMonth(date.getUTCMonth() + 1) },
  { name: "year", length: 4, days: 365, step: (date) => date.setUTCMonth(12) },
];

function makeTimeline(memories) {
  const times = memories.map((memory) => memory.created_at).sort();
  const days = (Date.parse(times.at(-1)) - Date.parse(times[0])) / 86400e3;
  const unit = UNITS.find((unit) => days / unit.days < MOST_BARS) ?? UNITS.at(-1);
  const periodOf = (time) => time.slice(0, unit.length);
  const periods = [];
  if (times.length) {
    const date = new Date(periodOf(times[0]));
    for (; date <= new Date(times.at(-1)); unit.step(date)) {
      periods.push(periodOf(date.toISOString()));
    }
  }

  const marks = [periods[0], periods[(periods.length - 1) >> 1], periods.at(-1)];
  byId("axis").append(...[...new Set(marks)].map((period) => element("span", "", period)));

  return function draw(matching, chosen, choose) {
    const counts = tally(matching, (memory) => [periodOf(memory.created_at)]);
    const tallest = Math.max(0, ...counts.values());
    byId("timeline-note").textContent = `up to ${counted(tallest)} a ${unit.name} (UTC)`;
    const columns = periods.map((period) => {
      const count = counts.get(period) ?? 0;
      const bar = element("i");
      bar.style.height = count ? `max(2px, ${(100 * count) / tallest}%)` : 0;
      const column = button("", () => choose(period), bar);
      column.disabled = !count && period !== chosen;
      return labelled(pressed(column, period === chosen), `${period}: ${counted(count)}`);
    });
    byId("timeline").replaceChildren(...columns);
  };
}
