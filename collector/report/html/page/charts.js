// What the Chart.js charts share. Colours are looked up at each drawing, so they follow the theme.

function themed(name) {
  return () => themeValue(name);
}

// `ticks(low, high, wanted)` places the labels, and `format` writes them.
function axis(title, {ticks, format, ...options}) {
  return {
    title: {display: true, text: title, color: themed("muted")},
    grid: {color: themed("grid"), drawBorder: false, tickLength: 6},
    ticks: {color: themed("muted"), callback: format, maxRotation: 0, autoSkipPadding: 10},
    afterBuildTicks(scale) {
      const room = scale.isHorizontal() ? scale.chart.width / 80 : scale.chart.height / 36;
      scale.ticks = ticks(scale.min, scale.max, room).map(value => ({value}));
    },
    ...options,
  };
}

function latencyAxis(min, max) {
  return axis("latency (log scale)",
              {type: "logarithmic", min, max, ticks: logTicks, format: roundDuration});
}

// A figure that holds the chart as its `chart`. `describe` gives a tooltip's {title, label}.
function chartFigure(label, {datasets, x, y, describe, plugins, ...options}) {
  Chart.defaults.font.family = themeValue("text");
  const canvas = el("canvas", {role: "img", "aria-label": label});
  const figure = el(".chart", canvas);
  const tooltip = {enabled: Boolean(describe), callbacks: describe ?? {}, displayColors: false};
  const draw = () => {
    figure.chart = new Chart(canvas, {
      type: "scatter",
      data: {datasets},
      plugins,
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: {mode: "nearest", axis: "x", intersect: false},
        scales: {x, y},
        plugins: {legend: {display: false}, tooltip},
        ...options,
      },
    });
    themeListeners.push(() => figure.chart.update());
  };
  // By then it is in the page, and has a size.
  queueMicrotask(draw);
  return figure;
}
