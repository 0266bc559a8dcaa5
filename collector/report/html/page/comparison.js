// The top of a comparison: the verdict, and each change with its interval.
const VERDICT_STYLES = {worse: "bad", better: "good", same: "same", not_judged: "muted"};

// As the text reports do.
function changeText(change) {
  if (change == null) return UNKNOWN;
  if (change >= 9.995) return `${+(change + 1).toPrecision(3)}×`;
  const size = Math.abs(change);
  return `${change <= -0.0005 ? "−" : "+"}${fixed(100 * size, size < 0.9995 ? 1 : 0)}%`;
}

function changeLabel({change, verdict, adjusted}) {
  const moved = verdict === "worse" || verdict === "better";
  return el(`span.${VERDICT_STYLES[verdict]}`, changeText(change), adjusted && "*",
            moved && `\u00a0${verdict}`);
}

function intervalText({low, high}) {
  return low == null ? UNKNOWN : `${changeText(low)} to ${changeText(high)}`;
}

// A dot for the change and a whisker for its interval, from -reach to +reach about no change.
function intervalPlot(figure, reach) {
  if (figure.change == null) return null;
  const place = change => 1 + Math.min(Math.max(change / reach, -1), 1);
  const low = place(figure.low ?? figure.change), high = place(figure.high ?? figure.change);
  return el(`.interval.${VERDICT_STYLES[figure.verdict]}`,
    el(".whisker", {style: {left: part(low, 2), width: part(high - low, 2)}}),
    el(".dot", {style: {left: part(place(figure.change), 2)}}));
}

// What can be compared, as {title, of(row), format}.
function comparedFigures(rows) {
  const times = timeColumns(row => row.ns, ["p50", "p99", "p999", "mean"]);
  const others = ["metrics", "counters"].flatMap(group => Object.keys(rows.at(-1)[group])
    .filter(name => rows.some(row => row[group][name]?.change != null))
    .map(name => ({title: name, value: row => row[group][name], format: quantity})));
  return [...times, ...others].map(({title, value, format}) =>
    ({title, format, of: row => value(row) ?? {verdict: "not_judged"}}));
}

function changesTable({title, of, format}, segments, total) {
  const ends = [...segments, total].flatMap(row => [of(row).change, of(row).low, of(row).high]);
  const reach = [0.1, 0.2, 0.5].find(round => round >= largest(ends.map(Math.abs))) ?? 1;
  return table(`Changes in ${title}`, [
    textColumn("segment", segmentName, row => row.from == null ? "total" :
      el(".controls.tight", segmentLabel(row), row.estimated && el("span.badge", "estimated"))),
    {title: "base", value: row => of(row).base, format, minor: true},
    {title: "new", value: row => of(row).new, format},
    {title: "change", value: row => of(row).change, cell: row => changeLabel(of(row))},
    {title: `−${wholePercent(reach)} to +${wholePercent(reach)}`, kind: "plot.spare", cell: row => intervalPlot(of(row), reach)},
    [...segments, total].some(row => of(row).low != null) &&
      {title: "interval", kind: "muted", cell: row => intervalText(of(row))},
  ].filter(Boolean), segments, {totals: [total]});
}

// The figure that got worse, or else p50.
function firstFigure(figures, rows) {
  return Math.max(figures.findIndex(({of}) => rows.some(row => of(row).verdict === "worse")), 0);
}

function changesCard(title, {segments, total, point_count}) {
  segments.sort((a, b) => a.place - b.place);
  const rows = [...segments, total], figures = comparedFigures(rows), view = el("div");
  const show = index => fill(view, changesTable(figures[index], segments, total));
  const choice = menu("Figure", figures.map(figure => figure.title), show);
  show(choice.selectedIndex = firstFigure(figures, rows));
  const adjusted = rows.some(row => Object.values(row.ns).some(figure => figure.adjusted));
  return card(title, ["The ", choice, " of a typical run. Intervals are from run-to-run noise; " +
                      "a grey change was not judged."], view,
    adjusted && note("* With the machine’s changes of speed, which the other segments show, taken out."),
    segments.length < point_count - 1 &&
      note(omitted(segments.length, point_count - 1, "segments")));
}

function comparedRoutes({routes, route_count, one_route, total}) {
  if (!routes.length) return changesCard("Changes", {segments: [], total});
  if (one_route) return changesCard("Changes", routes[0]);
  const view = el("div", {id: "changes"});
  const choose = route => fill(view, changesCard(`Changes on route ${route.rank}`, route));
  const list = table("Compared routes", [
    {title: "#", kind: "text", value: route => route.rank},
    routes[0].category != null && categoryColumn(),
    routeColumn(routes),
    {title: "base count", value: route => route.base_count, format: count, minor: true},
    {title: "new count", value: route => route.new_count, format: count, minor: true},
    ...["p50", "p99"].map(key => ({title: key, value: route => route.total.ns[key].change,
                                   cell: route => changeLabel(route.total.ns[key])})),
    routes[0].worse && {title: "", minor: true,
                        cell: route => route.worse && el("span.badge.bad", "regressed")},
  ].filter(Boolean), routes, {choose});
  list.mark(routes[0]);
  choose(routes[0]);
  const hint = omitted(routes.length, route_count, "routes") + "Choose one to see its changes.";
  return [el(".short", card("Routes on both sides", hint, list)), view];
}

function comparisonTiles({base, new: current, total}) {
  return el("dl.tiles",
    tile("transactions", count(current.transactions), el("span.muted", `was ${count(base.transactions)}`)),
    comparedFigures([total]).slice(0, 4).map(({title, of}) =>
      tile(title, duration(of(total).new),
           [el("span.muted", `was ${duration(of(total).base)}, `), changeLabel(of(total))])));
}

function listCard(title, texts, all) {
  return texts.length > 0 && card(title, null,
    sentences([...texts, all > texts.length && `and ${count(all - texts.length)} more`].filter(Boolean)));
}

function loneCard(title, {probes, routes, probe_count, route_count}) {
  const route = each => ["route ", each.category != null && `${categoryName(each.category)}: `,
                         `${routeName(each)} (${counted(each.count, "transaction")})`];
  const names = probes.length > 0 && [
    probe_count > 1 ? "probes " : "probe ", probes.map((name, i) => [i > 0 && ", ", el("code", name)]),
    probe_count > probes.length && ` and ${count(probe_count - probes.length)} more`];
  return listCard(title, [names, ...routes.map(route)].filter(Boolean), route_count + Boolean(names));
}

// A sentence spells its route out. The page has a list of them, so the number will do.
function withRouteNumbers(text, {routes}) {
  const named = routes.filter(({title}) => text.includes(` on route ${title} `))
    .sort((a, b) => b.title.length - a.title.length)[0];
  return named ? text.replace(` on route ${named.title} `, ` on route\u00a0${named.rank} `) : text;
}

// The headline has given the first failure, or else the first doubt.
function remarkCards(comparison) {
  const failed = Number(comparison.verdict === "failed"), {base, new: current} = comparison;
  const failures = comparison.failures.map(text => withRouteNumbers(text, comparison));
  const gaps = (name, side) => (side.incomplete > 0 || side.lost_events > 0) &&
    `The ${name} side has ${counted(side.incomplete, "incomplete transaction")} and ` +
    `${counted(side.lost_events, "lost event")}.`;
  const cards = [
    listCard(failed ? "Also worse" : "Seems worse", failures.slice(failed), comparison.failure_count - failed),
    listCard("In doubt", comparison.doubts.slice(1 - failed), comparison.doubt_count - 1 + failed),
    listCard("Warnings", comparison.warnings, comparison.warning_count),
    listCard("Lost or incomplete", [gaps("base", base), gaps("new", current)].filter(Boolean)),
    loneCard("Appeared", comparison.appeared),
    loneCard("Vanished", comparison.vanished),
  ].filter(Boolean);
  return [cards.length % 2 > 0 && cards.shift(), cards.length > 0 && el(".pair", cards)];
}

function comparisonAnswer(data) {
  const {comparison} = data, {runs} = comparison.base;
  const base = comparison.base_path + (comparison.base_file_count > 1
    ? ` and ${counted(runs - 1, "more run")}` : runs > 1 ? ` (${counted(runs, "run")})` : "");
  const style = {passed: "good", failed: "bad", inconclusive: "muted"}[comparison.verdict];
  return [
    el(".controls", el(`span.badge.verdict.${style}`, comparison.verdict),
       note(`Base: ${base}. New: ${sources(data)}`)),
    headline(withRouteNumbers(comparison.headline, comparison)),
    comparisonTiles(comparison),
    data.losses.map(({text}) => el("p.notice", text)),
    comparedRoutes(comparison),
    remarkCards(comparison),
    findingsCard(data),
  ];
}
