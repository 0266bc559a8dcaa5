// A sortable table, whose rows may be chosen by mouse or keyboard.
//
// A column is {title, value(row), format(value), cell(row), kind, minor}. It sorts by `value`, and
// shows `cell` or else the formatted value. Its kind is its CSS classes, such as "text.wide";
// figures have none. A phone's window does without the minor ones.
const MINOR_STATS = ["min", "mean", "p90", "p999"];

function textColumn(title, value, cell) {
  return {title, value, cell, kind: "text"};
}

// A picture of another column, which a narrow window does without.
function barColumn(cell) {
  return {title: "", kind: "text.wide.spare", cell};
}

// A title such as UOPS_RETIRED.RETIRE_SLOTS, which may take several lines.
function breakable(name) {
  return name.split(/(?<=[_.:])/).flatMap(piece => [piece, el("wbr")]);
}

// A column for each of `keys` in the STATS that `stats` finds in a row.
function timeColumns(stats, keys) {
  return keys.map(key => ({
    title: key === "p999" ? "p99.9" : key,
    value: row => stats(row)?.[key],
    format: duration,
    minor: MINOR_STATS.includes(key),
  }));
}

function cellSelector(tag, {kind, minor}) {
  return [tag, kind, minor && "minor"].filter(Boolean).join(".");
}

function tableCells(columns, row) {
  return columns.map(({value, format = String, cell, ...style}) =>
    el(cellSelector("td", style), cell ? cell(row) : format(value(row))));
}

// Unknown values come last in both directions.
function sortedRows(rows, column, sign) {
  return [...rows].sort((left, right) => {
    const a = column.value(left), b = column.value(right);
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? a.localeCompare(b, "en", {numeric: true}) : a - b);
  });
}

// Each press of a title moves on: the order that suits its kind, the reverse, and as given.
function sortingTitle(column, reorder) {
  const orders = column.kind ? ["ascending", "descending"] : ["descending", "ascending"];
  const title = el(cellSelector("th", column), {scope: "col"});
  const onclick = () => {
    const order = orders[orders.indexOf(title.getAttribute("aria-sort")) + 1];
    for (const other of title.parentNode.children) other.removeAttribute("aria-sort");
    if (order) title.setAttribute("aria-sort", order);
    reorder(column, {ascending: 1, descending: -1}[order]);
  };
  return fill(title, column.value ? el("button.plain", {onclick}, column.title) : column.title);
}

// The table is one stop for the Tab key. The arrow keys move in it, and choose as they go.
function makeChoices(lines, choose) {
  const mark = chosen => {
    const stop = lines.has(chosen) ? chosen : lines.keys().next().value;
    for (const [row, line] of lines) {
      line.setAttribute("aria-current", row === chosen);
      line.tabIndex = row === stop ? 0 : -1;
    }
  };
  for (const [row, line] of lines) {
    line.classList.add("choice");
    line.onclick = () => {
      mark(row);
      choose(row);
    };
    line.onkeydown = event => {
      const moves = {ArrowUp: line.previousSibling, ArrowDown: line.nextSibling, Enter: line};
      if (event.target !== line || !moves[event.key]) return;
      event.preventDefault();
      moves[event.key].focus();
      moves[event.key].click();
    };
  }
  mark();
  return mark;
}

// `totals` are rows that stay at the foot. With `choose`, the result has mark(row).
function table(label, columns, rows, {totals, choose} = {}) {
  const lines = new Map(rows.map(row => [row, el("tr", tableCells(columns, row))]));
  const body = el("tbody", [...lines.values()]);
  const reorder = (column, sign) =>
    fill(body, (sign ? sortedRows(rows, column, sign) : rows).map(row => lines.get(row)));
  const head = el("thead", el("tr", columns.map(column => sortingTitle(column, reorder))));
  const foot = totals && el("tfoot", totals.map(row => el("tr", tableCells(columns, row))));
  const node = el(".scroll", el("table", {"aria-label": label}, head, body, foot));
  if (choose) node.mark = makeChoices(lines, choose);
  return node;
}
