// What the hot regions and segments spend their time on, and what to try.

// A segment has the colour that it has everywhere.
function hotspotColour(name, kind) {
  const own = segmentColours.get(typeset(name));
  return kind === "segment" && own !== undefined ? palette(own) : "var(--neutral)";
}

// Each cause comes once, with its remedies and every place where it was found.
function adviceItem(findings) {
  const [{title, remedies}] = findings;
  const place = ({share, hotspot, kind, evidence}) => el(".finding",
    el("span.share", wholePercent(share)),
    el(".controls",
       el("strong", kind === "segment" && swatch(hotspotColour(hotspot, kind)), typeset(hotspot)),
       el("span.badge", kind)),
    note(prose(evidence)));
  return el(".advice",
    el(".stack", el("h4", title[0].toUpperCase() + title.slice(1)), findings.map(place)),
    sentences(remedies));
}

function hotspotsTable(hotspots) {
  const costs = Object.keys(hotspots[0].lcpi).filter(name =>
    !name.includes(".") && hotspots.some(({lcpi}) => lcpi[name] != null));
  return table("Hotspots", [
    textColumn("hotspot", row => row.name, row => el("span.name", {title: row.name}, typeset(row.name))),
    textColumn("kind", row => row.kind),
    {title: "share", value: row => row.share, format: percent},
    barColumn(row => shareBar(row.share, hotspotColour(row.name, row.kind))),
    ...costs.map(name => ({title: `CPI: ${name}`, value: row => row.lcpi[name], format: quantity})),
    costs.length > 0 && textColumn("rating", row => row.rating ?? UNKNOWN),
  ].filter(Boolean), hotspots);
}

function adviceCard({advice: findings, hotspots, notes, sampled}, transactions) {
  const causes = [...new Set(findings.map(({cause}) => cause))];
  const sample = sampled != null && sampled < transactions &&
    `Segments are judged on ${count(sampled)} of the transactions; 'nanolap advise' reads them all.`;
  return card("Advice", "Each share is an estimate, of all the regions’ time or of all the segments’.",
    causes.map(key => adviceItem(findings.filter(({cause}) => cause === key))),
    hotspotsTable(hotspots),
    [sample, ...notes].filter(Boolean).map(text => note(prose(text))));
}
