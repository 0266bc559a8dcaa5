// Draws each section from the data that nanolap put in the page.
const page = JSON.parse(document.getElementById("data").textContent);
const SECTIONS = {
  answer: answerSection,
  distribution: distributionSection,
  time: timeSection,
  routes: routesSection,
  transactions: transactionsSection,
  tree: treeSection,
  machine: machineSection,
};

document.title = `${page.comparison ? "Comparison" : page.report.recordings[0].path} · nanolap`;
startTheme();
// Colours are given out before anything is drawn, so that the findings and the commonest routes
// get the first.
colourRoute(page.why?.findings ?? []);
[...page.routes].sort((a, b) => a.rank - b.rank).forEach(route => colourRoute(route.segments));
for (const [id, draw] of Object.entries(SECTIONS)) {
  const section = document.getElementById(id);
  fill(section, ...section.children, draw(page));
}
// With only regions, the call tree is the report.
if (page.tree && !page.curves) document.getElementById("answer").after(document.getElementById("tree"));
