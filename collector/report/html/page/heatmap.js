// Latency over time. Chart.js draws the axes and the slowest transactions; the cells are ours.

// The colour at `position`, from 0 to 1, along a list of "#rrggbb".
function blend(stops, position) {
  const place = position * (stops.length - 1), at = Math.min(Math.floor(place), stops.length - 2);
  const channel = (stop, i) => parseInt(stop.substr(1 + 2 * i, 2), 16);
  const mix = i => channel(stops[at], i) * (at + 1 - place) + channel(stops[at + 1], i) * (place - at);
  return `rgb(${[0, 1, 2].map(i => Math.round(mix(i)))})`;
}

function columnStart(heat, column) {
  return heat.start_ns + column * heat.column_ns;
}

// `cursor.column` is drawn as a band, unless it is null.
function heatCells(heat, most, cursor) {
  return {
    id: "cells",
    beforeDatasetsDraw({ctx, chartArea, scales: {x, y}}) {
      const stops = themeValue("heat").split(/\s+/);
      const left = column => Math.round(x.getPixelForValue(columnStart(heat, column)));
      const rows = heat.edges_ns.map(edge => Math.round(y.getPixelForValue(edge)));
      heat.columns.forEach(({cells}, column) => {
        // A stall is often one cell, which must be seen however narrow the window.
        const from = left(column), width = Math.max(left(column + 1) - from, 3);
        if (column === cursor.column) {
          ctx.fillStyle = themeValue("line");
          ctx.fillRect(from, chartArea.top, width, chartArea.height);
        }
        cells.forEach((cell, row) => {
          if (!cell) return;
          ctx.fillStyle = blend(stops, Math.log(cell) / Math.log(most));
          ctx.fillRect(from, rows[row + 1], width, rows[row] - rows[row + 1]);
        });
      });
    },
  };
}

function describeColumn(heat, column) {
  const {count: total, max_ns} = heat.columns[column];
  const [unit, scale] = timeUnit(columnStart(heat, heat.columns.length));
  const decimals = Math.max(0, Math.ceil(Math.log10(scale / heat.column_ns)));
  return `At ${(columnStart(heat, column) / scale).toFixed(decimals)} ${unit}: ` +
         counted(total, "transaction") + (total ? `, the slowest ${duration(max_ns)}.` : ".");
}

function slowestRings(slowest) {
  return {
    data: slowest.map(txn => ({x: txn.start_ns, y: txn.total_ns, txn})),
    pointRadius: 6,
    pointHoverRadius: 8,
    borderWidth: 1.25,
    clip: 9,
    borderColor: themed("ink"),
    backgroundColor: "transparent",
  };
}

function heatFigure(heat, most, slowest, readout) {
  const cursor = {column: null}, last = heat.columns.length - 1;
  const point = column => {
    column = Math.min(Math.max(column, 0), last);
    if (column === cursor.column) return;
    cursor.column = column;
    readout.textContent = describeColumn(heat, column);
    figure.chart.draw();
  };
  const figure = chartFigure("Heat map of latency over time", {
    datasets: [slowestRings(slowest)],
    plugins: [heatCells(heat, most, cursor)],
    x: axis("time since the recording started", {
      min: heat.start_ns,
      max: columnStart(heat, last + 1),
      ticks: linearTicks,
      format: roundDuration,
    }),
    y: latencyAxis(heat.edges_ns[0], heat.edges_ns.at(-1)),
    interaction: {mode: "nearest", intersect: true},
    onHover({x}, rings, chart) {
      chart.canvas.style.cursor = rings.length ? "pointer" : "";
      point(Math.floor((chart.scales.x.getValueForPixel(x) - heat.start_ns) / heat.column_ns));
    },
    onClick: (_, [ring]) => ring && openTransaction(slowest[ring.index].id),
  });
  figure.classList.add("tall");
  figure.tabIndex = 0;
  figure.onkeydown = event => {
    const at = cursor.column ?? -1;
    const column = {ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last}[event.key];
    if (column === undefined) return;
    event.preventDefault();
    point(column);
  };
  return figure;
}

function heatLegend(most) {
  const ramp = el("span.ramp");
  const paint = () =>
    ramp.style.background = `linear-gradient(to right, ${themeValue("heat").split(/\s+/)})`;
  themeListeners.push(paint);
  paint();
  return legend([["1", ramp, `${count(most)} transactions in a cell`],
                 [el("span.ring"), "one of the slowest: click to open it"]]);
}

function timeSection({heatmap: heat, slowest, traces}) {
  if (!heat) return noTransactions("a heat map of warm-up and stalls");
  const most = Math.max(largest(heat.columns.map(column => largest(column.cells))), 2);
  const readout = note({"aria-live": "polite"},
                       `Each column is ${duration(heat.column_ns)}. ` +
                       "Point at one, or use the arrow keys, for its figures.");
  const overlaid = traces.length > 1 &&
    note(`${count(traces.length)} recordings are laid over one another, each from its own start.`);
  const together = heat.columns[0].count > 1 && heat.columns.slice(1).every(column => !column.count) &&
    note("These transactions all began together, so they make one column.");
  return el(".card", heatLegend(most), heatFigure(heat, most, slowest, readout), readout,
            overlaid, together);
}
