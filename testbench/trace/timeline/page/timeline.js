// The timeline's view: which rows and cycles it shows, and how the pointer and keys change that.

const LEAST_CYCLES = 16;
const JUMP_CYCLES = 3000;
/** With more units at work than this, each starts folded into one row. */
const MOST_UNFOLDED = 2;

function showTip(lines, { clientX, clientY }) {
  const tip = byId("tip");
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.hidden = !tip.textContent;
  tip.style.left = "0";
  tip.style.left = `${Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}

class Timeline {
  constructor(run, onMove) {
    Object.assign(this, { run, onMove, begin: run.begin, end: run.end, cursor: null });
    this.canvas = byId("timeline");
    this.scroller = byId("scroller");
    const working = run.groups.filter(({ tracks }) => tracks.some((t) => t.name === "sequencer"));
    for (const group of run.groups) {
      group.unfolded =
        group.name.endsWith("machine") || (working.length <= MOST_UNFOLDED && working.includes(group));
    }
    this.listen();
    this.layOut();
  }

  /** A group's head shows its markers and, while it is folded, the track that says most. */
  layOut() {
    this.rows = this.run.groups.flatMap((group) => {
      const markers = group.tracks.filter(({ name }) => name === "markers");
      const others = group.tracks.filter(({ name }) => name !== "markers");
      const head = { group, name: group.name, isHead: true, tracks: markers };
      if (group.unfolded) {
        return [head, ...others.map((track) => ({ group, name: track.name, tracks: [track] }))];
      }
      const gist = others.find(({ name }) => ["rounds", "state", "input queues"].includes(name)) ??
        others.find(({ unit }) => unit === "%") ?? others[0];
      return [{ ...head, tracks: gist ? [gist, ...markers] : markers }];
    });
    const whole = AXIS_HEIGHT + this.rows.length * ROW_HEIGHT;
    this.height = Math.min(whole, Math.floor(0.72 * innerHeight));
    this.canvas.style.height = `${this.height}px`;
    byId("below").style.height = `${whole - this.height}px`;
    byId("unfold").textContent = this.allUnfolded() ? "Fold all" : "Unfold all";
    this.show(this.begin, this.end);
  }

  allUnfolded() { return this.run.groups.every(({ unfolded }) => unfolded); }

  paint() {
    const view = { begin: this.begin, end: this.end, width: this.canvas.clientWidth,
                   height: this.height, scroll: this.scroller.scrollTop };
    new Painter(this.canvas, this.run, view).paint(this.rows, this.cursor);
  }

  /** Many events between two frames cost one painting. */
  repaint() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.paint();
      this.onMove(this.begin, this.end);
      this.sharpen();
    });
  }

  async sharpen() {
    if (!await this.run.focus(this.begin, this.end)) return;
    if (this.finding) this.cursor.blamed = this.run.locate(this.finding).blamed;
    this.repaint();
  }

  reveal(begin, end) {
    this.show(begin, end);
    this.scroller.scrollTop = 0;
    this.scroller.scrollIntoView({ block: "nearest" });
  }

  show(begin, end) {
    // A hazard that the filter leaves out lies beyond the records.
    const first = Math.min(this.run.begin, this.cursor?.cycle ?? Infinity);
    const last = Math.max(this.run.end, (this.cursor?.cycle ?? -Infinity) + 1);
    const cycles = clamp(end - begin, Math.min(LEAST_CYCLES, last - first), last - first);
    this.begin = clamp((begin + end - cycles) / 2, first, last - cycles);
    this.end = this.begin + cycles;
    byId("view").textContent =
      `${this.run.cycleText(this.begin)} to ${this.run.cycleText(this.end - 1)}`;
    this.repaint();
  }

  zoom(factor, about = (this.begin + this.end) / 2) {
    const bounded = Math.max(factor, LEAST_CYCLES / (this.end - this.begin));
    this.show(about - (about - this.begin) * bounded, about + (this.end - about) * bounded);
  }

  pan(cycles) { this.show(this.begin + cycles, this.end + cycles); }

  jumpTo(finding) {
    this.finding = finding;
    this.cursor = this.run.locate(finding);
    const group = this.run.groupOf(finding);
    if (group) group.unfolded = true;
    const round = this.run.report.rounds[finding.round]?.cycles ?? Infinity;
    const half = Math.min(JUMP_CYCLES, round / 2, (this.run.end - this.run.begin) / 2) / 2;
    [this.begin, this.end] = [this.cursor.cycle - half, this.cursor.cycle + half];
    this.layOut();
    const index = this.rows.findIndex((row) => row.group === group);
    this.scroller.scrollTop = index * ROW_HEIGHT - this.height / 3;
    this.scroller.scrollIntoView({ block: "nearest" });
  }

  cyclesAPixel() { return (this.end - this.begin) / (this.canvas.clientWidth - LABEL_WIDTH); }

  under({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const [x, y] = [clientX - left - LABEL_WIDTH, clientY - top - AXIS_HEIGHT];
    const row = y < 0 ? null : this.rows[Math.floor((y + this.scroller.scrollTop) / ROW_HEIGHT)];
    return { row, onLabel: x < 0, cycle: this.begin + x * this.cyclesAPixel() };
  }

  sliceAt(row, cycle) {
    const slices = row?.tracks[0]?.slices ?? [];
    const slice = slices[firstWhere(slices, ({ end }) => end > cycle)];
    return slice && slice.begin <= cycle + 2 * this.cyclesAPixel() ? slice : null;
  }

  describe(row, cycle) {
    const reach = 5 * this.cyclesAPixel();
    const near = (row.tracks.at(-1)?.markers ?? [])
      .filter((marker) => Math.abs(marker.cycle + 0.5 - cycle) <= reach);
    const marker = near.find(({ text }) => text) ?? near[0];
    if (marker) return [marker.name, this.run.cycleText(marker.cycle), marker.text];

    const [track] = row.tracks;
    if (track?.flits) {
      const step = loadStep(this.begin, this.end);
      const first = Math.floor(cycle / step) * step;
      return [`${track.name}: ${percent(loadOf(track.flits, first, first + step))}`,
              `from ${this.run.cycleText(first)}, for ${commas(step)}`];
    }
    if (track?.unit) {
      const step = track.samples[firstWhere(track.samples, (each) => each.cycle > cycle) - 1];
      return [`${track.name}: ${step?.value ?? 0} ${track.unit} (peak ${track.peak})`,
              `a mean over up to 2,048 cycles around ${this.run.cycleText(cycle)}`];
    }
    const slice = this.sliceAt(row, cycle);
    if (!slice) return [];
    return [
      slice.category === "stall" ? `stall: ${slice.name}` : slice.name,
      slice.text !== slice.name && slice.text,
      `from ${this.run.cycleText(slice.begin - slice.before)}, ` +
        `for ${commas(slice.end + slice.after - slice.begin + slice.before)}`,
      slice.before + slice.after > 0 && "the filter leaves a part of it out",
      slice.flit >= 0 && `flit ${slice.flit}`,
      slice.counted && `${slice.counted}: ${commas(slice.count)}`,
    ];
  }

  showTip(event) {
    const { row, onLabel, cycle } = this.under(event);
    this.canvas.style.cursor = !onLabel ? "grab" : row?.isHead ? "pointer" : "default";
    showTip(row && !onLabel ? this.describe(row, cycle) : [], event);
  }

  listen() {
    const on = (type, handler) => this.canvas.addEventListener(type, handler, { passive: false });
    let held = null;
    on("pointerdown", (event) => {
      if (event.button !== 0 || this.under(event).onLabel) return;
      held = event;
      this.canvas.setPointerCapture(event.pointerId);
    });
    on("lostpointercapture", () => { held = null; });
    on("pointermove", (event) => {
      if (held) {
        this.scroller.scrollTop += held.clientY - event.clientY;
        this.pan((held.clientX - event.clientX) * this.cyclesAPixel());
        held = event;
      }
      this.showTip(event);
    });
    on("pointerleave", () => { byId("tip").hidden = true; });
    on("wheel", (event) => {
      const { onLabel, cycle } = this.under(event);
      if (onLabel) return;
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      this.zoom(Math.exp(event.deltaY * pixels / 300), cycle);
      this.pan(event.deltaX * pixels * this.cyclesAPixel());
    });
    on("click", (event) => {
      const { row, onLabel } = this.under(event);
      if (!onLabel || !row?.isHead) return;
      row.group.unfolded = !row.group.unfolded;
      this.layOut();
    });
    on("dblclick", (event) => {
      const { row, onLabel, cycle } = this.under(event);
      const slice = onLabel ? null : this.sliceAt(row, cycle);
      if (!slice) return;
      const margin = (slice.end - slice.begin) / 20;
      this.show(slice.begin - margin, slice.end + margin);
    });

    const actions = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(this.run.begin, this.run.end),
      ArrowLeft: () => this.pan((this.begin - this.end) / 5),
      ArrowRight: () => this.pan((this.end - this.begin) / 5),
    };
    addEventListener("keydown", (event) => {
      if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof HTMLSelectElement) return;
      event.preventDefault();
      actions[event.key]();
    });
    byId("zoom-in").onclick = actions["+"];
    byId("zoom-out").onclick = actions["-"];
    byId("zoom-all").onclick = actions[0];
    byId("unfold").onclick = () => {
      const unfolded = !this.allUnfolded();
      for (const group of this.run.groups) group.unfolded = unfolded;
      this.layOut();
    };
    this.scroller.onscroll = () => this.repaint();
    addEventListener("resize", () => this.layOut());
  }
}
