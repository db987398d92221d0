// The bank map's tooltips, its zoom, and its mark for a finding.

const MOST_BANK_ZOOM = 16;

/** Draws a line across the panels of the finding's unit, if the bank map has that cycle. */
function markInBankMap(run, finding, absolute) {
  byId("bank-cursor")?.remove();
  const panels = document.querySelector(`#banks > :not([hidden]) .unit[data-node="${finding.node}"]`);
  const index = run.bankRounds.findIndex(([number]) => number === finding.round);
  if (!panels || finding.router || index < 0) return;
  const [, start, skipped] = run.bankRounds[index];
  const time = start + absolute - run.roundStarts[finding.round] - skipped;
  if (time < start || time >= (run.bankRounds[index + 1]?.[1] ?? run.bankLength)) return;
  const [left, top, width, height] =
    ["x", "y", "width", "height"].map((name) => Number(panels.getAttribute(name)));
  const x = left + width * (time + 0.5) / run.bankLength;
  panels.after(shape("line", {
    id: "bank-cursor", x1: x, x2: x, y1: top - 6, y2: top + height + 6, stroke: "#c81e1e",
    "stroke-width": 2,
  }));
}

/** What the map shows at a point of the window, as lines. */
function describeBanks(run, { clientX, clientY }) {
  const map = document.querySelector("#banks > :not([hidden]) svg");
  const within = (frame) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (clientY - top) / height];
    return x >= 0 && x < 1 && y >= 0 && y < 1 && { x, y };
  };
  const frame = [...map?.querySelectorAll(".panel, .ram") ?? []].find(within);
  if (!frame) return [];
  const { x, y } = within(frame);
  const bin = Math.floor(x * run.bankLength / run.bankBin);
  const time = bin * run.bankBin;
  const [round, start, skipped] =
    run.bankRounds[Math.max(firstWhere(run.bankRounds, ([, begin]) => begin > time) - 1, 0)];
  const { name, entries, rows, loads } = frame.dataset;
  const row = Math.floor(y * rows);
  const cell = new DOMPoint(bin + 0.5, loads ? 85 : row + 0.5);
  const uses = [];
  for (let layer = frame.nextElementSibling; layer?.tagName === "path";
    layer = layer.nextElementSibling) {
    const use = layer.getAttribute("class");
    if (use && use !== "ram-load" && layer.isPointInFill(cell)) uses.push(use);
  }
  const [first, last] = [row * entries / rows, (row + 1) * entries / rows - 1];
  return [
    loads ? `${name}: ${loads.split(",")[bin] ?? 0}% of one port`
          : `${name}, ${first === last ? `entry ${first}` : `entries ${first} to ${last}`}`,
    `round ${round}, from cycle ${commas(time - start + skipped)}, for ${commas(run.bankBin)}`,
    uses.join(", "),
  ];
}

function enlivenBanks(run) {
  const scroller = byId("banks");
  byId("bank-panel").hidden = !scroller.children.length;
  let zoom = 1;
  const zoomBy = (factor, x = scroller.clientWidth / 2, y = scroller.clientHeight / 2) => {
    const change = clamp(zoom * factor, 1, MOST_BANK_ZOOM) / zoom;
    const [left, top] = [(scroller.scrollLeft + x) * change - x, (scroller.scrollTop + y) * change - y];
    zoom *= change;
    for (const map of scroller.children) map.style.width = `${100 * zoom}%`;
    scroller.scrollTo(left, top);
  };
  const zoomAt = (factor, { clientX, clientY }) => {
    const { left, top } = scroller.getBoundingClientRect();
    zoomBy(factor, clientX - left, clientY - top);
  };
  byId("banks-in").onclick = () => zoomBy(2);
  byId("banks-out").onclick = () => zoomBy(0.5);
  scroller.ondblclick = (event) => zoomAt(2, event);
  scroller.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomAt(Math.exp(-event.deltaY / 300), event);
  }, { passive: false });
  scroller.onpointermove = (event) => showTip(describeBanks(run, event), event);
  scroller.onpointerleave = () => { byId("tip").hidden = true; };
}
