// The call tree, and the advice on it.

function treeNotes({tree, options}) {
  return [
    tree.node_count > tree.nodes.length &&
      `The longest ${count(tree.nodes.length)} of ${count(tree.node_count)} call paths are drawn; ` +
      "'nanolap tree' has them all.",
    tree.run_count > 1 && `Values are the means of ${count(tree.run_count)} recordings.`,
    options.length > 0 && `The tree is of the whole recording, without ${options.join(" ")}.`,
    ...tree.notes,
  ].filter(Boolean).map(text => note(prose(text)));
}

function treeSection(data) {
  if (data.statistics_only) return onlyStatistics("a flame graph");
  return [
    data.tree ? flameCard(data.tree, treeNotes(data))
              : empty("No region ran. For a flame graph, put this at the top of each block " +
                      "that matters, and record again:", "NANOLAP_SCOPE(name);"),
    data.advice && adviceCard(data.advice, data.report.transactions),
  ];
}
