// The histogram and the percentile curve, with any baseline laid over them.

function curveSides({current, baseline}) {
  return [
    {curve: baseline, label: "baseline", colour: "baseline", dash: [5, 3]},
    {curve: current, label: baseline ? "new" : "", colour: "accent", dash: []},
  ].filter(side => side.curve);
}

function curveLine({label, colour, dash}, data) {
  return {
    label,
    data,
    showLine: true,
    borderColor: themed(colour),
    borderDash: dash,
    borderWidth: 1.75,
    pointRadius: 0,
    pointHoverRadius: 3,
  };
}

function tooltipLine(item, text) {
  return item.dataset.label ? `${item.dataset.label}: ${text}` : text;
}

// Both axes are logarithmic, or the tail could not be seen. Two sides are drawn as shares, since
// their counts differ.
function histogramChart(curves) {
  const edges = curves.edges_ns, sides = curveSides(curves), shared = sides.length > 1;
  const heights = side => shared ? side.curve.shares : side.curve.counts;
  const all = sides.flatMap(heights).filter(height => height > 0), floor = Math.min(...all) / 2;
  const bars = side => heights(side).map((height, bin) =>
    ({x: Math.sqrt(edges[bin] * edges[bin + 1]), y: height || floor / 2, bin, curve: side.curve}));
  const outline = side => [{x: edges[0] ** 2 / edges[1], y: floor / 2}, ...bars(side),
                           {x: edges.at(-1) ** 2 / edges.at(-2), y: floor / 2}];
  return chartFigure("Histogram of latency", {
    datasets: sides.map(side => ({
      ...curveLine(side, outline(side)),
      stepped: "middle",
      clip: 0,
      fill: side.curve === curves.current && "start",
      backgroundColor: () => `${themeValue(side.colour)}38`,
    })),
    x: latencyAxis(edges[0], edges.at(-1)),
    y: axis(`${shared ? "share of " : ""}transactions (log scale)`, {
      type: "logarithmic",
      min: floor,
      max: largest(all) * 1.5,
      ticks: (...range) => logTicks(...range).filter(tick => shared || Number.isInteger(tick)),
      format: shared ? share => `${+(100 * share).toPrecision(3)}%` : count,
    }),
    describe: {
      title: ([{raw}]) => `${duration(edges[raw.bin])} to ${duration(edges[raw.bin + 1])}`,
      label(item) {
        const {curve, bin} = item.raw;
        return curve ? tooltipLine(item, `${counted(curve.counts[bin], "transaction")} ` +
                                         `(${percent(curve.shares[bin])})`) : "";
      },
    },
  });
}

function percentileName(value) {
  if (value === 0 || value === 100) return value ? "max" : "min";
  return `p${+value.toFixed(Math.max(0, 1 - Math.floor(Math.log10(100 - value))))}`;
}

function percentileChart(curves) {
  const sides = curveSides(curves), points = sides.flatMap(side => side.curve.percentiles);
  const end = largest(points.map(point => point.nines));
  const isLast = ({raw}) => raw?.percent === 100;
  const ticks = () => [Math.log10(2), ...Array.from({length: end}, (_, i) => i + 1)]
    .filter(nines => nines < end * 0.9).concat(end);
  return chartFigure("Latency by percentile", {
    datasets: sides.map(side => ({
      ...curveLine(side, side.curve.percentiles.map(point =>
        ({x: point.nines, y: Math.max(point.ns, 1), ...point}))),
      pointRadius: context => isLast(context) ? 3 : 0,
      backgroundColor: themed(side.colour),
      clip: 4,
    })),
    x: axis("percentile", {
      min: 0,
      max: end,
      ticks,
      format: nines => percentileName(nines === end ? 100 : 100 - 100 / 10 ** nines),
    }),
    y: latencyAxis(curves.edges_ns[0], curves.edges_ns.at(-1)),
    describe: {
      title: ([{raw}]) => percentileName(raw.percent),
      label: item => tooltipLine(item, duration(item.raw.ns)),
    },
  });
}

function distributionSection({curves}) {
  if (!curves) return noTransactions("a histogram and a percentile curve");
  const key = () => curves.baseline && legend(curveSides(curves).map(side =>
    [el(side.dash.length ? "span.stroke.dashed" : "span.stroke",
        {style: {color: `var(--${side.colour})`}}), side.label]));
  return el(".pair",
            card("Histogram", key(), histogramChart(curves)),
            card("Percentiles, out to the maximum", key(), percentileChart(curves)));
}
