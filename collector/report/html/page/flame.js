// The call tree as a flame graph, roots at the top. Choosing a region zooms in on it.
const FLAME_ROWS_MAX = 40;
const FLAME_NARROWEST = 0.002;

// Gives each node its `children` and its parent, `up`, under one root that stands for them all.
function linkTree({nodes, total}) {
  const root = {name: "all regions", inclusive: total, exclusive: {}, children: []};
  const byId = new Map([[null, root]]);
  for (const node of nodes.sort((a, b) => a.id - b.id)) {
    byId.set(node.id, Object.assign(node, {children: [], up: byId.get(node.parent)}));
    node.up?.children.push(node);
  }
  return root;
}

// A region that is a segment too has that segment's colour. The rest keep one by their name.
function regionColour({name, up}) {
  if (!up) return "var(--colour-7)";
  const own = segmentColours.get(segmentName({from: `${name}.begin`, to: `${name}.end`}));
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0);
  return own === undefined ? `color-mix(in srgb, ${palette(hash)} 45%, #dfe3e9)` : palette(own);
}

function metricText(metric, value) {
  return page.tree.units[metric] === "ns" ? duration(value) : `${quantity(value)} ${metric}`;
}

function describeRegion(node, root, metric) {
  const own = node.exclusive[metric], all = node.inclusive[metric];
  return `${node.name}: ${metricText(metric, all)} (${percent(all / root.inclusive[metric])})` +
         (own == null ? "" : `, of which ${metricText(metric, own)} is its own`) +
         (node.up ? `; ${counted(node.exclusive.calls, "call")}.` : ".");
}

// Where each box goes: {node, row, left, width}, with the last two from 0 to 1.
function flameLayout(focus, metric) {
  const above = [], boxes = [];
  for (let node = focus.up; node; node = node.up) above.unshift(node);
  // The way back to the root is kept, however deep the zoom.
  above.splice(1, Math.max(above.length - 6, 0));
  above.forEach((node, row) => boxes.push({node, row, left: 0, width: 1, above: true}));
  const place = (node, row, left, width) => {
    boxes.push({node, row, left, width});
    for (const child of row < FLAME_ROWS_MAX ? node.children : []) {
      const share = child.inclusive[metric] / focus.inclusive[metric];
      if (share >= FLAME_NARROWEST) place(child, row + 1, left, share);
      left += share || 0;
    }
  };
  place(focus, above.length, 0, 1);
  return boxes;
}

function flameCard(tree, notes) {
  const root = linkTree(tree), metrics = Object.keys(tree.total)
    .filter(name => name === "ns" || (name !== "calls" && tree.total[name] > 0));
  const graph = el(".flame"), readout = note({"aria-live": "polite"});
  let focus = root, metric = metrics[0];

  const box = ({node, row, left, width, above}) => {
    const text = describeRegion(node, root, metric), tell = () => readout.textContent = text;
    const style = {left: part(left, 1), width: part(width, 1), top: `${row * 24}px`,
                   background: regionColour(node)};
    return el(above ? "button.above" : "button", {
      style, "aria-label": text, "aria-current": node === focus,
      onfocus: tell, onmouseenter: tell, onclick: () => zoom(node),
    }, el("span", node.name));
  };
  const draw = () => {
    const boxes = flameLayout(focus, metric);
    fill(graph, boxes.map(box)).style.height = `${24 * (largest(boxes.map(({row}) => row)) + 1)}px`;
    readout.textContent = describeRegion(focus, root, metric);
  };
  const zoom = node => {
    focus = node;
    draw();
    graph.querySelector('[aria-current="true"]').focus({preventScroll: true});
  };
  graph.onkeydown = event => {
    if (event.key === "Escape") zoom(focus.up ?? root);
  };
  draw();
  const widths = metrics.length > 1 && el("label.controls", "Width is",
    menu("Width", metrics.map(name => name === "ns" ? "time" : name), index => {
      metric = metrics[index];
      draw();
    }));
  return card("Flame graph", "Choose a region to zoom in; one above it, or Escape, zooms out.",
              widths, graph, readout, notes);
}
