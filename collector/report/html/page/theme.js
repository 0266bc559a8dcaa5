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

// Gives each new segment of a route a colour that its neighbours lack, and that covers least of the
// route. The largest choose first, so that only slivers ever share one.
function colourRoute(segments) {
  const names = segments.map(segmentName), covered = Array(COLOURS).fill(0);
  const weight = at => (segments[at].share ?? 0) + 0.001;
  const largestFirst = [...names.keys()].sort((a, b) => weight(b) - weight(a));
  const fresh = largestFirst.filter(at => !segmentColours.has(names[at]));
  for (const at of largestFirst)
    if (!fresh.includes(at)) covered[segmentColours.get(names[at])] += weight(at);
  for (const at of fresh) {
    const beside = [at - 1, at + 1].map(i => segmentColours.get(names[i]));
    const colour = segmentColours.get(names[at]) ?? covered
      .map((_, i) => (segmentColours.size + i) % COLOURS)
      .filter(each => !beside.includes(each))
      .reduce((best, each) => covered[each] < covered[best] ? each : best);
    segmentColours.set(names[at], colour);
    covered[colour] += weight(at);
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
