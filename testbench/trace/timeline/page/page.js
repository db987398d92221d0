// Fills in the summary and the hazards, and starts the page.

/** Strings among the children become text nodes, so nothing from a capture is ever markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function swatch(colour, text) {
  const square = element("i");
  square.style.background = colour;
  return element("span", "", square, text);
}

/** A bar that is full at `full` cycles, with a part for each key of `colours`. */
function shares(cycles, colours, full, total) {
  return element("div", "shares", ...Object.keys(colours).filter((key) => cycles[key]).map((key) => {
    const part = element("span");
    part.title = `${key}: ${commas(cycles[key])} cycles, ${percent(cycles[key] / total)}`;
    Object.assign(part.style, { background: colours[key], width: `${100 * cycles[key] / full}%` });
    return part;
  }));
}

const VERDICT_CLASSES = { sound: "good", wrong: "bad", unchecked: "warning" };

function showVerdict({ source, cause, problems, report: { verdict } }) {
  document.title = `${verdict}: ${source} - ktsim`;
  byId("source").textContent = source;
  byId("outcome").textContent = verdict;
  byId("cause").textContent = cause;
  byId("cause").hidden = !cause;
  for (const id of ["outcome", "cause"]) byId(id).classList.add(VERDICT_CLASSES[verdict]);
  byId("problems").textContent = problems;
  byId("problems").hidden = !problems;
}

function showFigures({ stopped, report, profile }) {
  const { seconds } = report;
  const time = seconds < 1e-3 ? `${(seconds * 1e6).toPrecision(4)} \u00b5s`
                              : `${(seconds * 1e3).toPrecision(4)} ms`;
  const rates = new Set(report.rounds.map((round) => round.clock_mhz));
  const figures = [
    ["cycles", commas(report.cycles)],
    [`at ${[...rates].join(" and ") || report.machine.clock_mhz} MHz`, time],
    ["rounds", commas(report.rounds.length)],
    ["of peak MACs", percent(profile.share_of_peak_macs)],
    ["of read bandwidth", percent(profile.share_of_read_bandwidth)],
    ["of write bandwidth", percent(profile.share_of_write_bandwidth)],
    ["saturated", commas(report.saturated)],
  ];
  // An unfinished round has no cycles to take shares of.
  byId("figures").replaceChildren(...figures.slice(0, stopped ? 3 : undefined).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
  byId("bottleneck").textContent = stopped || report.outcome === "hang"
    ? "The run did not come to its end, so its figures are incomplete." : profile.bottleneck;
}

function showUnits({ profile }) {
  byId("units").replaceChildren();
  for (const unit of profile.units) {
    const cycles = { busy: unit.busy, idle: unit.idle, ...unit.stalled };
    const total = Math.max(Object.values(cycles).reduce((sum, each) => sum + each), 1);
    byId("units").append(element("span", "", `${unit.kind} ${nodeText(unit.node)}`),
                         shares(cycles, USE_COLOURS, total, total),
                         element("small", "", `${percent(unit.busy / total)} busy`));
  }
  byId("uses").replaceChildren(
    ...Object.entries(USE_COLOURS).map(([use, colour]) => swatch(colour, use)));
}

/** A finding's first sighting, and a list from which to choose any other. */
function hazardButton(run, finding, timeline) {
  const moment = ({ round, cycle, pc, count }) => [
    `round ${round}`, cycle !== null && `cycle ${commas(cycle)}`, pc !== null && `pc ${pc}`,
    count > 1 && `${commas(count)} times`,
  ].filter(Boolean).join(", ");
  const where = [
    `${finding.router ? "router " : ""}${nodeText(finding.node)}`,
    run.meshes.length > 1 && `mesh ${finding.mesh}`, moment(finding),
    finding.allowed && "allowed",
  ];
  const mild = finding.allowed || finding.class === "performance" ? "" : "warning";
  const button = element("button", "hazard",
    element("span", `badge ${finding.fails ? "bad" : mild}`, finding.class),
    element("b", "", finding.id), element("small", "", where.filter(Boolean).join(", ")),
    element("small", "", [finding.kernel, finding.caller, finding.region.join(" / "),
                          ...finding.tensors].filter(Boolean).join(", ")),
    element("pre", "", finding.message));
  const go = (instance) => {
    document.querySelector(".hazard.chosen")?.classList.remove("chosen");
    button.classList.add("chosen");
    showMesh(finding.mesh);
    timeline.jumpTo({ ...finding, ...instance });
    markInBankMap(run, { ...finding, ...instance }, timeline.cursor.cycle);
  };
  button.onclick = () => go(finding);
  if (finding.instances.length < 2) return [button];
  const choice = element("select", "instances");
  choice.ariaLabel = `Each time that ${finding.id} was seen`;
  for (const instance of finding.instances) choice.append(element("option", "", moment(instance)));
  choice.onchange = () => go(finding.instances[choice.selectedIndex]);
  return [button, choice];
}

function showHazards(run, timeline) {
  const { hazards } = run.report;
  const nothing = !run.checked ? "not checked" : run.stopped ? "none before the interruption" : "none";
  byId("hazard-count").textContent = hazards.length ? "click one to go to its cycle" : nothing;
  for (const finding of hazards) byId("hazards").append(...hazardButton(run, finding, timeline));
}

function showNotice(run) {
  const notices = [
    run.filter && `The timeline and the bank map are filtered by ${run.filter}. ` +
      "The rest covers the whole run.",
    run.tracks.size === 0 && "Nothing happens in the part of the run that is shown.",
    run.detailEnd !== null &&
      `A page holds about ${commas(run.mostRecords)} records, so the detail stops at ` +
      `${run.cycleText(run.detailEnd)}. Use --trace-rounds or --trace-unit to see what follows.`,
  ];
  byId("notice").textContent = notices.filter(Boolean).join(" ");
  byId("notice").hidden = !byId("notice").textContent;
}

function showMesh(number) {
  run.choose(number);
  byId("mesh-choice").selectedIndex = number;
  [...byId("banks").children].forEach((map, index) => { map.hidden = index !== number; });
  showFigures(run);
  showUnits(run);
  mesh = new Mesh(run);
  mesh.draw(...view);
}

const run = new Run();
let mesh;
let view = [run.begin, run.end];
showVerdict(run);
showNotice(run);
byId("mesh-choice").append(...run.meshes.map((_, number) => element("option", "", `mesh ${number}`)));
byId("mesh-choice").hidden = run.meshes.length === 1;
byId("mesh-choice").onchange = ({ target }) => showMesh(target.selectedIndex);
showMesh(0);
const timeline = new Timeline(run, (...span) => mesh.draw(...(view = span)));
showRegions(run, timeline);
showAdvice(run);
enlivenBanks(run);
showHazards(run, timeline);
timeline.paint();
