// Reads the run out of the page into groups of tracks. All cycles count from reset.
"use strict";

const byId = (id) => document.getElementById(id);
const commas = (number) => Math.round(number).toLocaleString("en-US");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const nodeText = ([x, y]) => `(${x},${y})`;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

// Okabe and Ito's colours, for colour-blind readers.
const USE_COLOURS = {
  busy: "#009e73", memory: "#e69f00", dependency: "#56b4e9", link: "#0072b2", bank: "#d55e00",
  dispatch: "#cc79a7", credit: "#7a4fa3", idle: "#e8ebee",
};
const NAME_COLOURS = {
  ...USE_COLOURS, "no credit": USE_COLOURS.credit, FILL: "#f2c879", GEMM: "#7fcfb6",
  DRAIN: "#9cc8ec", RUN: "#c3b1e1", VFILL: "#f2c879", VDRAIN: "#9cc8ec", VBAR: "#cfd4da",
  sweep: "#7fcfb6", request: "#c9b28a", reply: "#f2c879", write: "#9cc8ec", burst: "#e3a9c9",
};
const OTHER_COLOURS = ["#a9d8c9", "#c3b1e1", "#e8b4a0", "#b5d18f", "#a5bde0", "#e3a9c9"];

function colourOf(category, name) {
  if (category === "round") return "#c4cad1";
  if (category === "dispatch") return "#e3a9c9";
  NAME_COLOURS[name] ??=
    OTHER_COLOURS[[...name].reduce((sum, c) => sum + c.charCodeAt(0), 0) % OTHER_COLOURS.length];
  return NAME_COLOURS[name];
}

/** The first index at which `test`, which turns true only once, is true; or the length. */
function firstWhere(items, test) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

const MOST_NEAR_CHUNKS = 6;

async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const plain = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return JSON.parse(`[${await new Response(plain).text()}["end"]]`);
}

class Run {
  constructor() {
    Object.assign(this, JSON.parse(byId("run").textContent));
    this.tracks = new Map();
    this.chunks = [];
    this.near = [];
    this.begin = Infinity;
    this.end = -Infinity;
    this.records = [];
    for (const record of JSON.parse(byId("records").textContent)) {
      const [kind, id, ...fields] = record;
      if (kind === "track") {
        const [group, name, unit] = fields;
        this.tracks.set(id, { id, group, name, unit, peak: 0 });
      } else if (kind === "chunk") {
        const [begin, end, packed, outline] = fields;
        this.chunks.push({ begin, end, packed, outline });
      } else {
        this.records.push(record);
      }
    }
    this.fillTracks();
    if (this.begin > this.end) [this.begin, this.end] = [0, 1];

    const groups = new Map();
    for (const track of [...this.tracks.values()].sort((a, b) => a.id - b.id)) {
      if (!groups.has(track.group)) groups.set(track.group, { name: track.group, tracks: [] });
      groups.get(track.group).tracks.push(track);
    }
    this.groups = [...groups.values()];

    this.meshes.forEach((mesh, number) => {
      const { linkFlits } = mesh;
      mesh.profile = (number ? this.report.other_meshes[number - 1] : this.report).profile;
      mesh.links = mesh.profile.links.map((link, index) => {
        let cycle = 0;
        const cycles = Float64Array.from(linkFlits?.[index] ?? [], (gap) => cycle += gap);
        const track = this.trackOf(this.prefix(number) + link.from, `link to ${link.to}`);
        if (track && linkFlits) Object.assign(track, { flits: cycles, peak: 100 });
        return { ...link, cycles, track };
      });
    });
    this.choose(0);
  }

  /** The timeline holds all meshes. The profile, the links and the banks are the chosen one's. */
  choose(mesh) { Object.assign(this, { mesh }, this.meshes[mesh]); }

  /** What the names of a mesh's groups start with. */
  prefix(mesh) { return this.meshes.length > 1 ? `mesh ${mesh}: ` : ""; }

  /** A long run comes in chunks. Those that are not `near` are shown by their outlines. */
  fillTracks() {
    this.arrows = [];
    for (const track of this.tracks.values()) {
      Object.assign(track, { slices: [], markers: [], samples: [] });
    }
    for (const { records, outline } of [this, ...this.chunks]) {
      for (const record of records ?? outline) this.take(record);
    }
    for (const { slices, markers } of this.tracks.values()) {
      slices.sort((a, b) => a.begin - b.begin);
      markers.sort((a, b) => a.cycle - b.cycle);
    }
  }

  /** Unpacks the chunks of a view, if they are few. Resolves to true if the tracks have changed. */
  async focus(begin, end) {
    const seen = this.chunks.filter((chunk) => chunk.begin < end && chunk.end > begin);
    // A long instruction stretches its chunk over many others, so a narrow view always has detail.
    const isNarrow = (end - begin) * this.chunks.length < this.end - this.begin;
    const near = seen.length <= MOST_NEAR_CHUNKS || isNarrow ? seen : [];
    if (near.length === this.near.length && near.every((chunk) => this.near.includes(chunk))) {
      return false;
    }
    this.near = near;
    const unpacked = await Promise.all(near.map((chunk) => chunk.records ?? unpack(chunk.packed)));
    if (this.near !== near) return false;
    for (const chunk of this.chunks) chunk.records = unpacked[near.indexOf(chunk)];
    this.fillTracks();
    return true;
  }

  take([kind, id, ...fields]) {
    const track = this.tracks.get(id);
    if (kind === "slice") {
      const [begin, cycles, category, name, text, flit, counted, count, before = 0, after = 0] = fields;
      const end = begin + cycles;
      const colour = colourOf(category, name);
      track.slices.push(
        { begin, end, before, after, category, name, text, flit, counted, count, colour });
      this.begin = Math.min(this.begin, begin);
      this.end = Math.max(this.end, end);
    } else if (kind === "arrow") {
      const [begin, to, end] = fields;
      this.arrows.push({ from: track, begin, to: this.tracks.get(to), end });
    } else if (kind === "marker") {
      const [cycle, category, name, text] = fields;
      track.markers.push({ cycle, category, name, text });
    } else if (kind === "value") {
      const [cycle, value] = fields;
      track.samples.push({ cycle, value });
      track.peak = Math.max(track.peak, value);
    }
  }

  /** A cycle's round, and its number within that round. */
  inRound(cycle) {
    const round = Math.max(firstWhere(this.roundStarts, (start) => start > cycle) - 1, 0);
    return { round, cycle: Math.floor(cycle - (this.roundStarts[round] ?? 0)) };
  }

  cycleText(absolute) {
    const { round, cycle } = this.inRound(absolute);
    return `round ${round}, cycle ${commas(cycle)}`;
  }

  /** A router shares its coordinates with a unit. */
  groupOf({ mesh, node, router }) {
    const prefix = this.prefix(mesh);
    return this.groups.find(({ name }) => name.startsWith(prefix) &&
      name.endsWith(nodeText(node)) && name.startsWith(`${prefix}router`) === router);
  }

  trackOf(groupName, name) {
    return this.groups.find((group) => group.name === groupName)?.tracks
      .find((track) => track.name === name);
  }

  /** When a finding happened, and the instruction to blame if the timeline has it. */
  locate(finding) {
    const start = this.roundStarts[finding.round] ?? this.begin;
    const blamed = this.groupOf(finding)?.tracks.find(({ name }) => name === "sequencer")
      ?.slices.find((slice) =>
        slice.flit === finding.flit && this.inRound(slice.begin - slice.before).round === finding.round);
    if (finding.cycle !== null) return { cycle: start + finding.cycle, blamed };
    const last = start + (this.report.rounds[finding.round]?.cycles || 1) - 1;
    return { cycle: blamed?.begin ?? (finding.flit === null ? last : start), blamed };
  }
}

/** The share of the whole cycles from `begin` up to `end` in which a link moves a flit. */
function loadOf(flits, begin, end) {
  const [first, last] = [Math.floor(begin), Math.max(Math.ceil(end), Math.floor(begin) + 1)];
  const before = (limit) => firstWhere(flits, (cycle) => cycle >= limit);
  return (before(last) - before(first)) / (last - first);
}

/** A link's load is shown over this many cycles at a time, so that a view has some 300 steps. */
const loadStep = (begin, end) => Math.ceil((end - begin) / 300);

/** Calls `visit(begin, end, value)` for each step of a counter that reaches into the cycles. */
function forEachStep({ samples, flits }, begin, end, visit) {
  if (flits) {
    const step = loadStep(begin, end);
    for (let at = Math.floor(begin / step) * step; at < end; at += step) {
      visit(Math.max(at, begin), Math.min(at + step, end), 100 * loadOf(flits, at, at + step));
    }
    return;
  }
  const first = Math.max(firstWhere(samples, ({ cycle }) => cycle > begin) - 1, 0);
  for (let at = first; at + 1 < samples.length && samples[at].cycle < end; ++at) {
    visit(Math.max(samples[at].cycle, begin), Math.min(samples[at + 1].cycle, end),
          samples[at].value);
  }
}
