// The table of regions by cost, and the advice.

const CAUSE_COLOURS = {
  compute: USE_COLOURS.busy, dependency: USE_COLOURS.dependency, bank: USE_COLOURS.bank,
  memory: USE_COLOURS.memory, port: "#8a5a00", link: USE_COLOURS.link, mover: "#f0e442",
  dispatch: USE_COLOURS.dispatch, credit: USE_COLOURS.credit, host: "#616e7c",
};

function sizeText(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 3);
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${" KMG"[power]}iB` : `${bytes} B`;
}

/** The cycles of each run of consecutive rounds that lie in a region, or are of a kernel in one. */
function visitsOf({ report, roundStarts }, path) {
  const visits = [];
  let wasInside = false;
  report.rounds.forEach(({ region, kernel, cycles }, round) => {
    const names = [...region, kernel].map((name) => name || "(unnamed)");
    const isInside = path.every((name, depth) => name === names[depth]);
    if (isInside && !wasInside) visits.push([roundStarts[round]]);
    if (isInside) visits.at(-1)[1] = roundStarts[round] + cycles;
    wasInside = isInside;
  });
  return visits;
}

/** A region's row. Those of its parts are made when it is unfolded. */
function regionRow(run, region, outer, timeline) {
  const path = [...outer, region.name];
  const whole = Math.max(run.report.cycles, 1);
  const fold = element("button", "fold", region.regions ? "\u25b8" : "");
  fold.style.marginLeft = `${14 * outer.length}px`;
  fold.disabled = !region.regions;
  const widest = Math.max(run.report.regions[0].cycles, 1);
  const row = element("tr", "", ...[
    element("span", "", fold, element("button", "", region.name)), commas(region.cycles),
    percent(region.cycles / whole), region.units.toFixed(1), percent(region.share_of_peak),
    sizeText(region.bytes_read + region.bytes_written),
    shares(region.critical_path, CAUSE_COLOURS, widest, region.cycles),
  ].map((cell) => element("td", "", cell)));
  row.title = "Click to see its cycles, and again for the next time that it runs";
  let clicks = 0;
  row.onclick = () => {
    const visits = visitsOf(run, path);
    if (visits.length) timeline.reveal(...visits[clicks++ % visits.length]);
  };
  let parts = [];
  row.fold = () => {
    for (const part of parts) {
      part.fold();
      part.remove();
    }
    parts = [];
    if (region.regions) fold.textContent = "\u25b8";
  };
  row.unfold = () => {
    if (!region.regions) return;
    parts = region.regions.map((part) => regionRow(run, part, path, timeline));
    row.after(...parts);
    fold.textContent = "\u25be";
    if (parts.length === 1) parts[0].unfold();
  };
  fold.onclick = (event) => {
    event.stopPropagation();
    if (parts.length) row.fold();
    else row.unfold();
  };
  return row;
}

function showRegions(run, timeline) {
  const { regions, critical_path: path } = run.report;
  const heads = ["region", "cycles", "share", "units", "of peak", "moved", "critical path"];
  const rows = regions.map((region) => regionRow(run, region, [], timeline));
  byId("regions").append(element("tr", "", ...heads.map((head) => element("th", "", head))));
  for (const row of rows) byId("regions").append(row);
  if (rows.length === 1) rows[0].unfold();
  byId("causes").append(...Object.entries(CAUSE_COLOURS).filter(([cause]) => path[cause])
    .map(([cause, colour]) => swatch(colour, `${cause} ${percent(path[cause] / run.report.cycles)}`)));
}

function showAdvice({ report }) {
  byId("advice").append(...report.advice.map(({ id, cycles_saved: saved, message }) =>
    element("p", "", element("b", "", `${id}: ${commas(saved)} cycles `), message)));
  if (!report.advice.length) byId("advice").textContent = "There is none for this run.";
}
