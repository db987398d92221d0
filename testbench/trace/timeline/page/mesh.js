// The mesh, with each direction of each link as an arrow whose colour and width are its load.

const CELL = { width: 190, height: 88 };
const NODE_COLOURS = {
  router: "#cfd4da", cluster: "#c4e8dc", "vector core": "#dfd5f0", "memory port": "#f8e3b8",
};

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(byId("mesh").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** From pale yellow to dark red, as `share` goes from 0 to 1. */
const heat = (share) => `hsl(${45 - 45 * share} 85% ${68 - 32 * share}%)`;

class Mesh {
  constructor(run) {
    this.run = run;
    const { links } = run;
    const names = new Set(links.flatMap(({ from, to }) => [from, to]));
    this.nodes = new Map([...names].map((name) => [name, Mesh.place(name, names)]));
    this.links = links;
    const xs = [...this.nodes.values()].map(({ x }) => x);
    const ys = [...this.nodes.values()].map(({ y }) => y);
    const [left, top] = [Math.min(...xs) - 46, Math.min(...ys) - 18];
    // A small mesh is not blown up to fill the panel.
    const width = Math.max(...xs) + 46 - left;
    const spare = Math.max(420 - width, 0);
    byId("mesh").setAttribute("viewBox",
      `${left - spare / 2} ${top} ${width + spare} ${Math.max(...ys) + 18 - top}`);
  }

  /** A router's own node sits beside it. */
  static place(name, names) {
    const [, kind, column, row] = name.match(/^(.*) \((\d+),(\d+)\)$/);
    const isRouter = kind === "router";
    const isLocal = !isRouter && names.has(`router (${column},${row})`);
    return {
      kind, isRouter, label: `${kind === "cluster" ? "mat" : kind.slice(0, 3)} ${column},${row}`,
      x: column * CELL.width + (isLocal ? 95 : 0), y: row * CELL.height + (isLocal ? 44 : 0),
    };
  }

  /**
   * The load is the report's for the whole run. For a part of it the flits are counted, or in a
   * long run, once the view has detail, the counters are averaged.
   */
  draw(begin, end) {
    const { run } = this;
    const counted = !run.filter && (run.linkFlits || run.near.length > 0);
    const whole = !counted || (begin <= run.begin && end >= run.end && !run.stopped);
    const meanOf = (track) => {
      let sum = 0;
      if (track) forEachStep(track, begin, end, (from, to, value) => { sum += (to - from) * value; });
      return sum / 100 / (end - begin);
    };
    const loads = this.links.map(({ load, cycles, track }) =>
      whole ? load : run.linkFlits ? loadOf(cycles, begin, end) : meanOf(track));
    const peak = Math.max(...loads, 0.001);
    byId("mesh-span").textContent = whole ? "over the whole run" : "over the timeline's view";
    byId("mesh").replaceChildren(
      ...this.links.map((link, index) => this.arrow(link, loads[index], peak)),
      ...[...this.nodes].map(([name, node]) => Mesh.node(name, node)));
    byId("mesh-scale").replaceChildren(swatch("#dde1e6", "unused"),
      ...[0.25, 0.5, 0.75, 1].map((share) => swatch(heat(share), percent(share * peak))));
    const busiest = [...loads.keys()].filter((index) => loads[index] > 0)
      .sort((one, other) => loads[other] - loads[one]).slice(0, 3);
    byId("busiest").replaceChildren(...busiest.map((index) => element("li", "",
      `${this.links[index].from} to ${this.links[index].to}: ${percent(loads[index])}`)));
  }

  arrow(link, load, peak) {
    const [from, to] = [this.nodes.get(link.from), this.nodes.get(link.to)];
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const length = Math.hypot(dx, dy);
    const edge = ({ isRouter }) =>
      isRouter ? 14 : Math.min(46 * length / Math.abs(dx), 17 * length / Math.abs(dy));
    const [start, stop] = [edge(from), length - edge(to)];
    const width = 2 + 7 * load / peak;
    // Half an arrow, so that the two directions lie side by side.
    return shape("path", {
      d: `M${start} 1H${stop}l-14 ${width + 5}v-5H${start}z`,
      transform: `translate(${from.x} ${from.y}) rotate(${Math.atan2(dy, dx) * 180 / Math.PI})`,
      fill: load > 0 ? heat(load / peak) : "#dde1e6",
    }, shape("title", {}, `${link.from} to ${link.to}: ${percent(load)} of cycles\n` +
                          `${commas(link.flits)} flits in the whole run`));
  }

  static node(name, { kind, isRouter, label, x, y }) {
    const fill = NODE_COLOURS[kind] ?? "#f3d1d1";
    const title = shape("title", {}, name);
    if (isRouter) return shape("circle", { cx: x, cy: y, r: 12, fill }, title);
    return shape("g", {}, title,
      shape("rect", { x: x - 44, y: y - 15, width: 88, height: 30, rx: 5, fill }),
      shape("text", { x, y: y + 6 }, label));
  }
}
