// The slowest transactions and some typical ones, and the one or two that are open.

// Shows a transaction that is in the page. Set by transactionsSection().
let openTransaction;

function longestStep(txn) {
  return txn.steps.reduce((longest, step) => step.ns > longest.ns ? step : longest);
}

function transactionList(label, txns, choose) {
  const profile = txn => stackedBar(txn.steps.map(step => ({
    value: step.ns,
    colour: step.merged ? "var(--neutral)" : segmentColour(step),
    name: segmentName(step),
    text: duration(step.ns),
  })), txn.total_ns);
  return table(label, [
    {title: "id", kind: "text", value: txn => txn.id, format: id => `#${id}`},
    {title: "total", value: txn => txn.total_ns, format: duration},
    {title: "began at", value: txn => txn.start_ns, format: duration, minor: true},
    txns.some(txn => txn.category) &&
      textColumn("category", txn => txn.category, txn => el("span.name", txn.category)),
    {title: "segments", kind: "text.slim", cell: profile},
    {...textColumn("the longest", txn => segmentName(longestStep(txn)),
                   txn => stepLabel(longestStep(txn))), kind: "text.rest"},
  ].filter(Boolean), txns, {choose});
}

function transactionsSection({slowest, examples, typical}) {
  if (!slowest.length) return noTransactions("waterfalls of the slowest transactions");
  const all = [...slowest, ...examples, ...typical], view = el("div", {id: "transaction"});
  const rivals = [...typical, ...slowest.filter(txn => !typical.some(({id}) => id === txn.id))];
  let open = slowest[0], rival = null;

  const draw = () => {
    const paired = rival && rival.id !== open.id;
    fill(view, el(".stack", paired && transactionPair([open, rival]), waterfall(open),
                  paired && waterfall(rival)));
    lists.forEach(list => list.mark(open));
  };
  const choose = txn => {
    open = txn;
    draw();
  };
  const lists = [transactionList("Slowest", slowest, choose),
                 transactionList("Typical", typical, choose)];
  const rivalName = txn => `${typical.includes(txn) ? "typical" : "slow"} ${transactionTitle(txn)}`;
  const rivalMenu = menu("Compare with", ["nothing", ...rivals.map(rivalName)], index => {
    rival = rivals[index - 1];
    draw();
  });
  openTransaction = id => {
    choose(all.find(txn => txn.id === id));
    reveal(view);
  };
  draw();
  return [
    el(".pair.short",
       card(`The slowest ${count(slowest.length)}`, "Choose one to open it below.", lists[0]),
       card("Typical ones", "From the middle of their routes.", lists[1])),
    all.length > 1 && el("label.controls", "Compare the open one with", rivalMenu),
    view,
  ];
}
