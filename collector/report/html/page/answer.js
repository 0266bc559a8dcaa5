// The top of the page: the main figures, what makes the tail slow, and what is missing from them.
const RECORD_COMMAND = "nanolap record -- ./app";
const TRANSACTION_CODE = "NANOLAP_BEGIN(received);\n...\nNANOLAP_END(sent);";

function onlyStatistics(what) {
  return empty(`A baseline file keeps only statistics. For ${what}, give the traces instead:`,
               page.comparison ? "nanolap compare -b main.base new.*.lap --html compare.html"
                               : "nanolap report nanolap.lap --html report.html");
}

// For a section that needs transactions. The answer says why there are none.
function noTransactions(what) {
  if (page.statistics_only && page.report.transactions) return onlyStatistics(what);
  if (page.report.filtered_out) return empty(`No transaction passed the filter. For ${what}, loosen it.`);
  return empty(`For ${what}, put NANOLAP_BEGIN and NANOLAP_END around the work, and record it:`,
               RECORD_COMMAND);
}

function tile(label, figure, detail) {
  return el(".tile", el("dt", label), el("dd.figure", figure), detail && el("dd.small", detail));
}

function reportTiles({report: {total: {ns}, transactions}}) {
  return el("dl.tiles", tile("transactions", count(transactions)),
    timeColumns(stats => stats, ["p50", "p99", "p999", "max"]).map(({title, value}) =>
      tile(title, duration(value(ns)))));
}

function sources({report: {recordings: [first, ...others]}, trace_count, options}) {
  const parts = [
    first.path + (others.length ? ` and ${counted(trace_count - 1, "more run")}` : ""),
    first.info.command,
    first.info.host && `on ${first.info.host}`,
    !others.length && first.duration_ns && duration(first.duration_ns),
    ...options,
  ];
  return parts.filter(Boolean).join(" · ");
}

function transactionLink(id) {
  const inPage = [...page.slowest, ...page.examples].some(txn => txn.id === id);
  return inPage ? el("button.link", {onclick: () => openTransaction(id)}, `#${id}`) : `#${id}`;
}

function finding(segment) {
  const examples = segment.examples.map((id, i) => [i ? ", " : " For example ", transactionLink(id)]);
  const cause = segment.cause === "unknown" ? "cause unknown" : words(segment.cause);
  return el(".finding",
    el("span.share", wholePercent(segment.share)),
    el(".controls", el("strong", segmentLabel(segment)), el("span.badge", cause)),
    note(typeset([segment.evidence, segment.meanwhile].filter(Boolean).join(" ")), examples));
}

function sentences(texts) {
  return texts.length > 0 && el("ul.list", texts.map(text => el("li", typeof text === "string" ? prose(text) : text)));
}

function findingsCard({why}) {
  if (!why?.findings.length) return null;
  return card("Where the tail’s extra time goes",
              `The slowest ${count(why.slow_count)}${page.comparison ? " of the new side" : ""}, against typical ones.`,
              why.findings.map(finding), sentences(why.remarks.filter(Boolean)));
}

function leftOutLine({count: total, outcome, phrase, probe}) {
  return [el(outcome === "incomplete" ? "span.bad" : "span",
             `${count(total)} ${outcome === "incomplete" ? "incomplete: " : ""}`),
          phrase, probe != null && [", at ", el("code", probe)], "."];
}

function coverageCard({report, why, left_out}) {
  const whole = !page.losses.some(loss => loss.lost);
  const hidden = report.cancelled + report.abandoned + report.incomplete -
                 left_out.reduce((sum, reason) => sum + reason.count, 0);
  return card("What the figures leave out", null, sentences([
    whole && `None of the ${count(report.events)} events was lost.`,
    !whole && el("span.bad", "Part of the recording was lost, as said above."),
    !report.incomplete && "No transaction was incomplete.",
    ...left_out.map(leftOutLine),
    hidden > 0 && `${count(hidden)} more, at other probes.`,
    report.filtered_out > 0 && `${counted(report.filtered_out, "transaction")} did not pass the filter.`,
    ...why?.unmeasured ?? [],
  ].filter(Boolean)));
}

// The first sentence is the heading, and the rest follows it.
function headline(text) {
  const [, first, rest] = typeset(text).match(/^(.*?(?:\.(?= )|$)) ?(.*)$/s);
  return el("div", el("h1", first), rest && el("p.lead", prose(rest)));
}

function reportDetails(data) {
  const findings = findingsCard(data);
  return findings ? el(".pair.uneven", findings, coverageCard(data)) : coverageCard(data);
}

function reportHeadline({absence, why, report: {total: {ns}}}) {
  if (absence) return `There are no transactions to show. ${absence}`;
  return why?.headline ?? `p99 is ${duration(ns.p99)}, and the median ${duration(ns.p50)}. ` +
                          "A baseline file keeps only statistics, which cannot say why.";
}

function answerSection(data) {
  if (data.comparison) return comparisonAnswer(data);
  return [
    note(sources(data)),
    headline(reportHeadline(data)),
    !data.absence && reportTiles(data),
    data.losses.map(({text}) => el("p.notice", text)),
    data.report.events > 0 && reportDetails(data),
  ];
}
