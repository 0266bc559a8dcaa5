// Figures as people read them. What is not known is a dash, never 0.
const UNKNOWN = "–";
const TIME_UNITS = [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9]];
const grouped = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

function timeUnit(ns) {
  return TIME_UNITS.find(([, scale]) => Math.abs(ns) < 999.5 * scale) ?? TIME_UNITS.at(-1);
}

// An exact half goes to the even digit, as it does in the text reports.
function fixed(value, decimals) {
  const half = value.toFixed(decimals + 20).match(/^(.*[02468])\.?50{19}$/);
  return half ? half[1] : value.toFixed(decimals);
}

function threeDigits(value) {
  const size = Math.abs(value);
  return fixed(value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

// As the text reports do.
function duration(ns) {
  if (ns == null) return UNKNOWN;
  const [unit, scale] = timeUnit(ns);
  return `${scale === 1 && Number.isInteger(ns) ? ns : threeDigits(ns / scale)} ${unit}`;
}

// With all the digits that it needs and no more, for an axis.
function roundDuration(ns) {
  if (!ns) return "0";
  const [unit, scale] = timeUnit(ns);
  return `${+(ns / scale).toPrecision(9)} ${unit}`;
}

function count(value) {
  return value == null ? UNKNOWN : grouped.format(value);
}

function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

// A counter or a metric.
function quantity(value) {
  if (value == null) return UNKNOWN;
  if (Number.isInteger(value) || Math.abs(value) >= 999.5) return count(value);
  return Math.abs(value) < 0.1 ? String(+value.toPrecision(2)) : threeDigits(value);
}

function percent(fraction) {
  if (fraction == null || !Number.isFinite(fraction)) return UNKNOWN;
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : `${fixed(100 * fraction, 1)}%`;
}

function wholePercent(fraction) {
  return fraction < 0.005 ? percent(fraction) : `${fixed(100 * fraction, 0)}%`;
}

function signed(value, format) {
  if (value == null) return UNKNOWN;
  return (value > 0 ? "+" : value < 0 ? "−" : "") + format(Math.abs(value));
}

// "page_fault" as "page fault".
function words(key) {
  return key.replaceAll("_", " ");
}

// A sentence from the text reports, with the signs that a terminal may lack.
function typeset(text) {
  return text.replaceAll(" -> ", " → ").replace(/(\d) us\b/g, "$1\u00a0µs")
    .replace(/(\d)x the /g, "$1× the ");
}

// Round values from `low` to `high`, about `wanted` of them.
function linearTicks(low, high, wanted) {
  const rough = (high - low) / wanted || 1, decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find(factor => factor * decade >= rough);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, i) => (first + i) * step);
}

function logTicks(low, high, wanted) {
  if (high / low < 4) return linearTicks(low, high, wanted);
  const decades = Math.log10(high / low), ticks = [];
  const factors = decades * 3 <= wanted ? [1, 2, 5] : decades * 2 <= wanted ? [1, 3] : [1];
  const stride = Math.ceil(decades / wanted);
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += stride)
    ticks.push(...factors.map(factor => factor * 10 ** power));
  return ticks.filter(tick => tick >= low && tick <= high);
}
