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

function showFigures({ source, problems, stopped, report }) {
  document.title = `${source} - ktsim`;
  byId("source").textContent = source;
  const wrong = report.outcome !== "ok" || report.hazards.some(({ fails }) => fails);
  const verdict = wrong && report.outcome === "ok" ? "hazard" : report.outcome;
  byId("outcome").textContent = stopped ? "interrupted" : verdict;
  byId("outcome").classList.add(stopped ? "warning" : wrong ? "bad" : "good");

  const { profile, seconds } = report;
  const time = seconds < 1e-3 ? `${(seconds * 1e6).toPrecision(4)} \u00b5s`
                              : `${(seconds * 1e3).toPrecision(4)} ms`;
  const figures = [
    ["cycles", commas(report.cycles)],
    [`at ${report.machine.clock_mhz} MHz`, time],
    ["rounds", commas(report.rounds.length)],
    ["of peak MACs", percent(profile.share_of_peak_macs)],
    ["of read bandwidth", percent(profile.share_of_read_bandwidth)],
    ["of write bandwidth", percent(profile.share_of_write_bandwidth)],
    ["saturated", commas(report.saturated)],
  ];
  // An unfinished round has no cycles to take shares of.
  byId("figures").append(...figures.slice(0, stopped ? 3 : undefined).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
  byId("bottleneck").textContent =
    stopped ? "The run was interrupted, so its figures are incomplete." : profile.bottleneck;
  byId("problems").textContent = problems;
  byId("problems").hidden = !problems;
}

function showUnits({ report }) {
  for (const unit of report.profile.units) {
    const cycles = { busy: unit.busy, idle: unit.idle, ...unit.stalled };
    const total = Math.max(Object.values(cycles).reduce((sum, each) => sum + each), 1);
    const parts = Object.entries(USE_COLOURS).map(([use, colour]) => {
      const part = element("span");
      part.title = `${use}: ${commas(cycles[use])} cycles, ${percent(cycles[use] / total)}`;
      Object.assign(part.style, { background: colour, width: `${100 * cycles[use] / total}%` });
      return part;
    });
    byId("units").append(element("span", "", `${unit.kind} ${nodeText(unit.node)}`),
                         element("div", "shares", ...parts),
                         element("small", "", `${percent(unit.busy / total)} busy`));
  }
  byId("uses").append(...Object.entries(USE_COLOURS).map(([use, colour]) => swatch(colour, use)));
}

function showHazards({ report: { hazards } }, timeline) {
  byId("hazard-count").textContent = hazards.length ? "click one to go to its cycle" : "none";
  for (const finding of hazards) {
    const where = [
      nodeText(finding.node), `round ${finding.round}`,
      finding.cycle !== null && `cycle ${commas(finding.cycle)}`,
      finding.count > 1 && `${commas(finding.count)} times`, finding.allowed && "allowed",
    ];
    const button = element("button", "hazard",
      element("span", `badge ${finding.class}`, finding.class), element("b", "", finding.id),
      element("small", "", where.filter(Boolean).join(", ")), element("pre", "", finding.message));
    button.onclick = () => {
      document.querySelector(".hazard.chosen")?.classList.remove("chosen");
      button.classList.add("chosen");
      timeline.jumpTo(finding);
    };
    byId("hazards").append(button);
  }
}

function showNotice(run) {
  const notices = [
    run.filtered && "The timeline and the bank map are filtered. The rest covers the whole run.",
    run.tracks.size === 0 && "Nothing happens in the part of the run that is shown.",
    run.detailEnd !== null &&
      `A page holds about ${commas(run.mostRecords)} records, so the detail stops at ` +
      `${run.cycleText(run.detailEnd)}. Use --trace-rounds or --trace-unit to see what follows.`,
  ];
  byId("notice").textContent = notices.filter(Boolean).join(" ");
  byId("notice").hidden = !byId("notice").textContent;
}

const run = new Run();
showFigures(run);
showUnits(run);
showNotice(run);
const mesh = new Mesh(run);
const timeline = new Timeline(run, (begin, end) => mesh.draw(begin, end));
showHazards(run, timeline);
mesh.draw(run.begin, run.end);
timeline.paint();
