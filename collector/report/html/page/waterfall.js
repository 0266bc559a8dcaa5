// One transaction as lanes and a waterfall, and two side by side.

function threadName(txn, tid) {
  return txn.threads[tid] ? `${txn.threads[tid]} (${tid})` : `thread ${tid}`;
}

// The hatched end of a bar is the part of it that the thread spent off the CPU.
function stepBar(step, scale_ns) {
  const off_ns = (step.preempted_ns ?? 0) + (step.blocked_ns ?? 0);
  return el(step.waited ? ".bar.waiting" : ".bar", {
    title: `${segmentName(step)}: ${duration(step.ns)}`,
    style: {left: part(step.at_ns, scale_ns), width: part(step.ns, scale_ns),
            color: step.merged ? "var(--neutral)" : segmentColour(step)},
  }, off_ns > 0 && el(".hatch", {style: {width: part(Math.min(off_ns, step.ns), step.ns)}}),
     step.faults > 0 && el(".fault"));
}

function timeRuler(scale_ns) {
  // The last label needs room to its right.
  const [wanted, last] = innerWidth < 600 ? [4, 0.8] : [8, 0.94];
  return el(".ruler", linearTicks(0, scale_ns, wanted).filter(ns => ns <= scale_ns * last).map(ns =>
    el("span", {style: {left: part(ns, scale_ns)}}, roundDuration(ns))));
}

function lanes(txn, scale_ns) {
  const byName = new Map();
  for (const step of txn.steps) {
    const name = step.waited ? "waiting" : threadName(txn, step.tid);
    if (!byName.has(name)) byName.set(name, []);
    byName.get(name).push(stepBar(step, scale_ns));
  }
  return [...byName].map(([name, bars]) =>
    [el("span.name.muted.small", {title: name}, name), el(".track.lane", bars)]);
}

function laneKey(txns) {
  const any = test => txns.some(txn => txn.steps.some(test));
  return legend([
    any(step => step.waited) && [el("span.swatch.waiting"), "waiting at a hand-off"],
    any(step => step.preempted_ns || step.blocked_ns) &&
      [el("span.swatch.hatch"), "the share of a segment spent preempted or blocked"],
    any(step => step.faults) && [el("span.fault"), "has page faults"],
  ].filter(Boolean));
}

function pointValues(point) {
  return point.tag != null ? `“${point.tag}”` : point.data.join(", ");
}

function stepLabel(step) {
  return step.merged
    ? el("span.name.muted", {title: segmentName(step)}, `${count(step.merged)} segments`)
    : segmentLabel(step);
}

// Columns that no step has a figure for are left out.
function stepColumns(txn) {
  const has = key => txn.steps.some(step => step[key] != null);
  const figure = (title, key, format) => has(key) && {
    title,
    value: step => step[key],
    cell: step => el(step[key] ? "span" : "span.muted", step[key] === 0 ? "0" : format(step[key])),
  };
  return [
    textColumn("segment", segmentName, stepLabel),
    {title: "when", kind: "text.wide.timeline", value: step => step.at_ns,
     cell: step => el(".track", stepBar(step, txn.total_ns))},
    figure("time", "ns", duration),
    figure("route’s p50", "median_ns", duration),
    txn.steps.some(step => pointValues(step)) && textColumn("value at end", pointValues),
    figure("preempted", "preempted_ns", duration),
    figure("blocked", "blocked_ns", duration),
    figure("switches", "switches", count),
    figure("migrations", "migrations", count),
    figure("faults", "faults", count),
    ...Object.keys(txn.steps[0].counters).map(name =>
      ({title: breakable(name), value: step => step.counters[name], format: count})),
  ].filter(Boolean);
}

function transactionTitle(txn) {
  return `#${txn.id}: ${duration(txn.total_ns)}`;
}

function waterfall(txn) {
  const watched = txn.steps.some(step => step.switches != null);
  const opening = pointValues(txn.first);
  return card(
    `Transaction ${transactionTitle(txn)}`,
    `Began at ${duration(txn.start_ns)}, in process ${txn.pid}` +
      (opening ? `, with ${txn.steps[0].from} = ${opening}.` : "."),
    el(".lanes", lanes(txn, txn.total_ns), el("span"), timeRuler(txn.total_ns)),
    laneKey([txn]),
    table("Waterfall", stepColumns(txn), txn.steps),
    txn.steps.some(step => step.merged) &&
      note(prose("Its shorter segments are merged here. 'nanolap txns' shows them all.")),
    !watched && note("Preemptions and faults were not recorded for this transaction."));
}

// Each segment's time in the two, matched by name. One that repeats is added up.
function pairedSteps(txns) {
  const rows = new Map();
  txns.forEach((txn, side) => txn.steps.forEach(step => {
    const key = step.merged ? "" : segmentName(step);
    if (!rows.has(key)) rows.set(key, {step: step.merged ? null : step, ns: [null, null]});
    rows.get(key).ns[side] += step.ns;
  }));
  return [...rows.values()];
}

function transactionPair(txns) {
  const scale_ns = largest(txns.map(txn => txn.total_ns)), rows = pairedSteps(txns);
  const excess = ({ns}) => ns[0] - ns[1], most = largest(rows.map(row => Math.abs(excess(row))));
  const total = {label: "total", ns: txns.map(txn => txn.total_ns)};
  const columns = [
    textColumn("segment", row => row.step && segmentName(row.step),
               row => row.step ? segmentLabel(row.step) : row.label ?? "merged segments"),
    ...txns.map((txn, side) => ({title: `#${txn.id}`, value: row => row.ns[side], format: duration})),
    {title: "difference", value: excess, format: ns => signed(ns, duration)},
    barColumn(row => row.step && shareBar(Math.abs(excess(row)) / most, segmentColour(row.step))),
  ];
  return card(
    `Transaction #${txns[0].id} against #${txns[1].id}`, "On one scale.",
    el(".lanes", txns.map(txn => [el("h3", transactionTitle(txn)), lanes(txn, scale_ns)]),
       el("span"), timeRuler(scale_ns)),
    laneKey(txns),
    table("Difference", columns, rows, {totals: [total]}));
}
