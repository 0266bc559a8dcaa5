// What each recording says of its machine, its clock and its probes.
const INFO_LABELS = new Map([
  ["command", "Command"], ["host", "Host"], ["cpu_name", "CPU"], ["cpu", "CPU id"],
  ["cpus", "CPUs"], ["kernel", "Kernel"], ["os_events", "OS events"], ["version", "Recorded by"],
]);

function machineCard({info}) {
  const known = [...INFO_LABELS].map(([key, label]) => [label, info[key]]);
  const others = Object.entries(info).filter(([key]) => !INFO_LABELS.has(key) && key !== "clock");
  const pairs = [...known, ...others].filter(([, value]) => value != null);
  return card("Machine", null, pairs.length ? facts(pairs) : empty(
    "This trace does not describe its machine. One that nanolap records does:", RECORD_COMMAND));
}

function clockCard(trace) {
  const measured = ns => ns == null ? "not measured" : duration(ns);
  const started = trace.started_ms && new Date(trace.started_ms).toISOString();
  return card("Clock and recording", null, facts([
    ["Clock", trace.info.clock],
    ["Tick rate", trace.mhz == null ? null : `${trace.mhz.toFixed(3)} MHz`],
    ["Resolution", measured(trace.resolution_ns)],
    ["Cost of a probe", measured(trace.probe_cost_ns)],
    ["Counters", trace.counters.join(", ") || "none"],
    ["Cost of reading them", trace.counters.length ? measured(trace.counter_cost_ns) : null],
    ["Started", started ? `${started.slice(0, 19).replace("T", " ")} UTC` : null],
    ["Lasted", duration(trace.duration_ns)],
    ["Events", `${count(trace.events)} stored, ${count(trace.lost_events)} lost`],
    ["Threads", count(trace.threads)],
  ]));
}

function probesCard({probes, probe_count}) {
  if (!probes.length) {
    return card("Probes", null, empty("The program had no probes. Add some, and rebuild it:",
                                      TRANSACTION_CODE));
  }
  const place = probe => probe.file ? `${probe.file}:${probe.line}` : "";
  const shortened = (title, value) =>
    textColumn(title, value, probe => el("span.name", {title: value(probe)}, value(probe)));
  return card("Probes", null, table("Probes", [
    shortened("name", probe => probe.name),
    textColumn("kind", probe => probe.kind),
    textColumn("state", probe => probe.state,
               probe => el(probe.state === "on" ? "span" : "span.badge", probe.state)),
    {title: "hits", value: probe => probe.hits, format: count},
    shortened("source", place),
    shortened("function", probe => probe.function),
    shortened("module", probe => probe.module),
  ], probes), probe_count > probes.length &&
    note(prose(`${count(probes.length)} of ${count(probe_count)} are shown. 'nanolap probes' lists all.`)));
}

function machineSection({report, traces: details, trace_count}) {
  const traces = report.recordings.slice(0, details.length)
    .map((recording, i) => ({...recording, ...details[i]}));
  const view = el(".stack");
  const show = index => fill(view, el(".pair", machineCard(traces[index]), clockCard(traces[index])),
                             probesCard(traces[index]));
  show(0);
  return [
    traces.length > 1 && el("label.controls", "Recording",
                            menu("Recording", traces.map(trace => trace.path), show)),
    view,
    trace_count > traces.length &&
      note(`${count(traces.length)} of ${count(trace_count)} recordings are described.`),
  ];
}
