// The categories and the routes, and the chosen route in detail.
const STATS_SHOWN = ["p50", "p90", "p99", "p999", "max"];
const ROUTE_LETTERS = 90;

function categoryName(category) {
  return category === "" ? "(empty)" : category;
}

function totalColumns() {
  return [{title: "count", value: row => row.count, format: count},
          ...timeColumns(row => row.total.ns, STATS_SHOWN)];
}

// Where routes are too long to show whole, stretches of the points that they all have are elided,
// which leaves what sets each apart.
function routeColumn(routes) {
  const whole = routes.filter(route => route.probes.length === route.point_count);
  const crowded = whole.length > 1 && whole.some(route => routeName(route).length > ROUTE_LETTERS);
  const isShared = probe => whole.every(({probes}) => probes.includes(probe));
  const shared = new Set(crowded ? whole[0].probes.filter(isShared) : []);
  const shortened = ({probes}) => {
    const kept = i => i === 0 || i === probes.length - 1 || !shared.has(probes[i]);
    return probes.flatMap((probe, i) => kept(i) ? [probe] : kept(i - 1) ? ["…"] : []);
  };
  const cell = route => el("span.name", {title: routeName(route)},
                           whole.includes(route) ? shortened(route).join(" → ") : routeName(route));
  return {...textColumn("route", routeName, cell), kind: "text.rest.long"};
}

function categoryColumn() {
  return textColumn("category", row => row.category,
                    row => el("span.name", {title: row.category}, categoryName(row.category)));
}

function routesTable(routes, choose) {
  return table("Routes", [
    {title: "#", kind: "text", value: route => route.rank},
    routes[0].category != null && categoryColumn(),
    routeColumn(routes),
    ...totalColumns(),
    {title: "of the tail", value: route => route.tail?.share, format: percent},
  ].filter(Boolean), routes, {choose});
}

function seriesLabel(row) {
  return row.label ? el("span.name", row.label)
                   : el(".controls.tight", segmentLabel(row), row.handoff && el("span.badge.minor", "hand-off"));
}

function seriesColumn() {
  return textColumn("segment", row => row.label ?? segmentName(row), seriesLabel);
}

function segmentsTable(route) {
  return table("Segments", [
    seriesColumn(),
    {title: "share", value: row => row.share, cell: row => row.label ? "" : percent(row.share),
     minor: true},
    barColumn(row => !row.label && shareBar(row.share, segmentColour(row))),
    ...timeColumns(row => row.ns, ["min", "mean", ...STATS_SHOWN]),
  ], route.segments, {totals: [{label: "total", ...route.total}]});
}

// The segments that are too many for the page make one grey part.
function tailParts(route, side) {
  const place = new Map(route.segments.map((segment, i) => [segmentName(segment), i]).reverse());
  const order = segment => place.get(segmentName(segment)) ?? place.size;
  const parts = [...route.tail.segments].sort((a, b) => order(a) - order(b)).map(segment =>
    ({value: segment[side], colour: segmentColour(segment), name: segmentName(segment)}));
  parts.push({value: route.tail.others[side], colour: palette(7), name: "other segments"});
  return parts.map(each => ({...each, text: duration(each.value)}));
}

function tailCard(route) {
  const {tail} = route, title = "Typical against tail";
  if (page.statistics_only) return card(title, null, onlyStatistics("these bars"));
  if (!tail?.segments.length) {
    return card(title, null, empty(tail?.headline ?? "This route has no segments to compare.",
                                   tail?.too_few && "nanolap record -d 10s -- ./app"));
  }
  const bar = (label, side, whole) => [
    el("span.small", label, el("span.muted", ` ${duration(tail[side])}`)),
    stackedBar(tailParts(route, side), whole),
  ];
  const longest = Math.max(tail.typical_ns, tail.slow_ns), dwarfed = tail.typical_ns < longest / 4;
  const keyed = [...new Map(route.segments.map(segment => [segmentName(segment), segment])).values()];
  return card(title, `Mean times, of the middle of the route and of its slowest ${count(tail.slow_count)}.`,
    el(".lanes", bar("typical", "typical_ns", longest), bar("tail", "slow_ns", longest),
       el("span"), timeRuler(longest),
       dwarfed && [el("span.small", "typical, enlarged"),
                   stackedBar(tailParts(route, "typical_ns"), tail.typical_ns)]),
    legend(keyed.slice(0, 16).map(segment => [swatch(segmentColour(segment)), segmentName(segment)])),
    note(typeset(tail.headline)));
}

function routeDetail(route, category) {
  const hidden = route.point_count - 1 - route.segments.length;
  const totals = [{label: "total", ...route.total},
                  category && {label: `all of ${categoryName(category.category)}`, ...category.total}]
    .filter(Boolean);
  const rows = route.segments.filter(row => !row.handoff || Object.values(row.counters).some(Boolean));
  const counters = countersCard(rows, totals), topdown = topdownCard(rows, totals);
  return [
    card(`Segments of route ${route.rank}`, counted(route.count, "transaction"), segmentsTable(route),
         hidden > 0 && note(`${counted(hidden, "shorter segment")} are not shown. ` +
                            "--fold merges the rounds of a loop, and --route keeps a few points.")),
    tailCard(route),
    counters.querySelector("table") ? [counters, topdown] : el(".pair", counters, topdown),
  ];
}

function omitted(shown, all, noun) {
  return all > shown ? `${count(shown)} of ${count(all)} ${noun}; --all lists the rest as text. ` : "";
}

function categoriesCard({report: {categories}, category_count}, choose) {
  const all = {category: "all categories", count: page.report.transactions, total: page.report.total};
  const list = table("Categories", [categoryColumn(), ...totalColumns()], [all, ...categories],
                     {choose: row => choose(row === all ? null : row)});
  list.mark(all);
  return card("Categories", omitted(categories.length, category_count, "categories") +
                            "Choose one to see only its routes.", list);
}

function routesSection(data) {
  if (!data.route_count) return noTransactions("each route’s segments, counters and topdown split");
  const routes = data.routes.sort((a, b) => a.rank - b.rank), view = el(".stack");
  const show = category => {
    const shown = routes.filter(route => !category || route.category === category.category);
    if (!shown.length) {
      return fill(view, empty("These routes did not fit in the page. Narrow the report to see them:",
                              "nanolap report TRACE --where EXPR --html FILE"));
    }
    const detail = el(".stack", {id: "route"});
    const choose = route => fill(detail, routeDetail(route, category));
    const list = routesTable(shown, choose);
    list.mark(shown[0]);
    choose(shown[0]);
    const hint = omitted(routes.length, data.route_count, "routes") + "Choose one to see its segments.";
    return fill(view, el(".short", card(data.comparison ? "Routes of the new side" : "Routes", hint, list)),
                detail);
  };
  show(null);
  return [data.category_count > 0 && el(".short", categoriesCard(data, show)), view];
}
