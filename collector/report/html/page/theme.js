// Light and dark, and the colour that each segment keeps everywhere.
const COLOURS = 8;
const segmentColours = new Map();
const themeListeners = [];

function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// Follows the system, until the button is pressed.
function startTheme() {
  const button = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = dark => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    button.textContent = dark ? "Light" : "Dark";
    button.onclick = () => apply(!dark);
    themeListeners.forEach(listener => listener());
  };
  system.onchange = () => apply(system.matches);
  apply(system.matches);
}

function palette(index) {
  return `var(--colour-${index % COLOURS})`;
}

function segmentName({from, to}) {
  return `${from} → ${to}`;
}

// Gives each new segment of a route a colour that its neighbours lack, and that the route, and then
// the page, uses least. The largest choose first, so that any repeat falls on slivers.
function colourRoute(segments) {
  const names = segments.map(segmentName), uses = Array(COLOURS).fill(0);
  for (const name of new Set(names)) if (segmentColours.has(name)) uses[segmentColours.get(name)]++;
  for (const at of [...names.keys()].sort((a, b) => segments[b].share - segments[a].share)) {
    if (segmentColours.has(names[at])) continue;
    const beside = [at - 1, at + 1].map(i => segmentColours.get(names[i]));
    const choices = uses.map((_, i) => (segmentColours.size + i) % COLOURS)
      .filter(colour => !beside.includes(colour));
    const colour = choices.reduce((best, each) => uses[each] < uses[best] ? each : best);
    segmentColours.set(names[at], colour);
    uses[colour]++;
  }
}

function segmentColour(segment) {
  if (!segmentColours.has(segmentName(segment))) colourRoute([segment]);
  return palette(segmentColours.get(segmentName(segment)));
}

function segmentLabel(segment) {
  const name = segmentName(segment);
  return el("span.name", {title: name}, swatch(segmentColour(segment)), name);
}

// "a → b → c". The page has only the first points of a long route.
function routeName({probes, point_count = probes.length}) {
  const hidden = point_count - probes.length;
  return [...probes, hidden > 0 && `${count(hidden)} more`].filter(Boolean).join(" → ") || "(other)";
}
