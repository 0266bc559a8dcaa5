// Counters, metrics and the topdown split, for rows that are SERIES.
const TOPDOWN_PARTS = [
  ["retiring", 2], ["frontend_bound", 4], ["bad_speculation", 5], ["backend_bound", 3],
  ["smt_contention", 7],
];

function isTopdownPart(name) {
  return TOPDOWN_PARTS.some(([key]) => key === name);
}

function countersCard(rows) {
  const counters = Object.keys(rows[0].counters);
  if (!counters.length) {
    return card("Counters", null, empty(
      "No counters were recorded. nanolap events lists those that this machine has.",
      "nanolap record -c cycles,instructions,page-faults -- ./app"));
  }
  const metrics = Object.keys(rows.at(-1).metrics).filter(name => !isTopdownPart(name));
  const view = el("div"), statistics = ["mean", "p50", "p99", "max"];
  const show = statistic => fill(view, table("Counters", [
    seriesColumn(),
    ...metrics.map(name => ({title: name, value: row => row.metrics[name]?.overall, format: quantity})),
    ...counters.map(name =>
      ({title: name, value: row => row.counters[name]?.[statistic], format: quantity})),
  ], rows));
  show("mean");
  const choice = menu("Statistic", statistics, index => show(statistics[index]));
  return card("Counters", ["The ", choice, " for one transaction. Metrics are of the summed counts. " +
                           `${UNKNOWN} is not available, as across a hand-off.`], view);
}

function topdownBar({metrics}) {
  const parts = TOPDOWN_PARTS.filter(([key]) => key in metrics).map(([key, colour]) => ({
    value: metrics[key].overall,
    colour: palette(colour),
    name: words(key),
    text: percent(metrics[key].overall / 100),
  }));
  if (parts.length && parts.every(({value}) => value != null)) return stackedBar(parts, 100);
  return el("span.muted", metrics.retiring?.reason ?? "not available");
}

function topdownCard(rows) {
  const parts = TOPDOWN_PARTS.filter(([key]) => rows.some(row => key in row.metrics));
  if (!parts.length) {
    return card("Topdown", null, empty(
      "This splits each segment’s cycles by what held the CPU back. It needs hardware counters.",
      "nanolap record -c topdown -- ./app"));
  }
  const key = legend(parts.map(([name, colour]) => [swatch(palette(colour)), words(name)]));
  return card("Topdown", "What the CPU’s pipeline slots were spent on.", key, table("Topdown", [
    seriesColumn(),
    {title: "share of slots", kind: "text.widest", cell: topdownBar},
  ], rows));
}
