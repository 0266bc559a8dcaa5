// Building the page. Strings only ever become text nodes, so no name can become markup.

// el("td.text", {title: name}, child, ...). Properties are optional; absent children are skipped.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (key === "style") Object.assign(node.style, value);
      else if (key.startsWith("on")) node[key] = value;
      else if (value != null) node.setAttribute(key, value);
    }
  }
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(child => child || child === 0));
  return node;
}

function note(...children) {
  return el("p.muted.small", ...children);
}

// A sentence from the text reports, with the commands that it quotes set as code.
function prose(text) {
  return typeset(text).split(/'((?:nanolap |record |--)[^']*)'/)
    .map((piece, i) => i % 2 ? el("code", piece) : piece);
}

function card(title, subtitle, ...children) {
  return el(".card", el(".card-head", el("h3", title), subtitle && note(subtitle)), ...children);
}

// What stands in for a part that has no data: why, and the command or code that would get some.
function empty(reason, remedy) {
  return el(".empty", el("p", reason), remedy && el("code", remedy));
}

// Pairs of a term and its value. Those with no value are left out.
function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null);
  return el("dl.facts", known.map(([term, value]) => [el("dt", term), el("dd", value)]));
}

function swatch(colour) {
  return el("span.swatch", {style: {background: colour}});
}

// Pairs of a swatch and its label.
function legend(entries) {
  return el(".legend", entries.map(entry => el("span", entry)));
}

function menu(label, names, choose) {
  const onchange = event => choose(event.target.selectedIndex);
  return el("select", {"aria-label": label, onchange}, names.map(name => el("option", name)));
}

function reveal(node) {
  node.scrollIntoView({block: "start"});
}

// A CSS length.
function part(value, whole) {
  return `${whole > 0 ? 100 * value / whole : 0}%`;
}

function largest(values) {
  return values.reduce((most, value) => Math.max(most, value ?? 0), 0);
}
