// Counters, metrics and the topdown split, for rows that are SERIES.
// These colours are not the segments', with which they would be confused. Neighbours differ in
// lightness as well as hue.
const TOPDOWN_COLOURS = {
  frontend_bound: "#a696e6", bad_speculation: "#dd8270", backend_bound: "#f3e0a4", retiring: "#7fc4bd",
  smt_contention: "#c4c9d2",
};

function isTopdownPart(name) {
  return page.topdown.some(part => part.name === name);
}

function countersCard(rows, totals) {
  const counters = Object.keys(totals[0].counters);
  if (!counters.length) {
    return card("Counters", null, empty(
      prose("No counters were recorded. 'nanolap events' lists those that this machine has."),
      "nanolap record -c cycles,instructions,page-faults -- ./app"));
  }
  const metrics = Object.keys(totals[0].metrics).filter(name => !isTopdownPart(name));
  const view = el("div"), statistics = ["mean", "p50", "p99", "max"];
  const show = statistic => fill(view, table("Counters", [
    seriesColumn(),
    ...metrics.map(name => ({title: name, value: row => row.metrics[name]?.overall, format: quantity})),
    ...counters.map(name =>
      ({title: breakable(name), value: row => row.counters[name]?.[statistic], format: quantity})),
  ], rows, {totals}));
  show("mean");
  const choice = menu("Statistic", statistics, index => show(statistics[index]));
  return card("Counters", ["The ", choice, " for one transaction. Metrics are of the summed counts. " +
                           "Hand-offs have no counts, and a dash is not available."], view);
}

// A part's two children are a lighter and a darker shade of it.
function topdownColour({name, parent}) {
  if (!parent) return TOPDOWN_COLOURS[name];
  const isFirst = page.topdown.find(part => part.parent === parent).name === name;
  return `color-mix(in srgb, ${TOPDOWN_COLOURS[parent]} ${isFirst ? "84%, black" : "55%, white"})`;
}

function topdownBar({metrics}, parts) {
  const unknown = parts.find(({name}) => metrics[name].overall == null);
  if (unknown) return el("span.muted.wrap", metrics[unknown.name].reason ?? "not available");
  return stackedBar(parts.map(part => ({
    value: metrics[part.name].overall,
    colour: topdownColour(part),
    name: words(part.name),
    text: (metrics[part.name].estimated ? "≈" : "") + percent(metrics[part.name].overall / 100),
  })), 100);
}

function bottleneck({metrics}) {
  const parts = page.topdown.filter(({name}) => metrics[name]?.bottleneck);
  return el("span", {title: parts.at(-1)?.about}, parts.map(({name}) => words(name)).join(" › "));
}

function topdownCard(rows, totals) {
  const known = page.topdown.filter(({name}) => name in totals[0].metrics);
  if (!known.length) {
    return card("Topdown", null, empty(
      "This splits each segment’s cycles by what held the CPU back. It needs hardware counters.",
      "nanolap record -c topdown -- ./app"));
  }
  const leaves = known.filter(({name}) => !known.some(({parent}) => parent === name));
  const levels = [known.filter(({parent}) => !parent), leaves], view = el(".stack");
  const show = level => fill(view,
    legend(levels[level].map(part =>
      el("span", {title: part.about}, swatch(topdownColour(part)), words(part.name)))),
    table("Topdown", [
      seriesColumn(),
      {title: "share of slots", kind: "text.widest", cell: row => topdownBar(row, levels[level])},
      {title: "bottleneck", kind: "text", cell: bottleneck},
    ], rows, {totals}));
  show(0);
  const choice = leaves.length < known.length && menu("Level", ["level 1", "level 2"], show);
  return card("Topdown", ["What the CPU’s pipeline slots were spent on. ", choice], view);
}
