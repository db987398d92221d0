// Paints one frame of the timeline. What is narrower than a pixel is summed column by column.

const LABEL_WIDTH = 170;
const AXIS_HEIGHT = 22;
const ROW_HEIGHT = 17;
const MOST_ARROWS = 150;
const FONT = "11px system-ui, sans-serif";

class Painter {
  /** `view` has the cycles `begin` and `end`, and the `width`, `height` and `scroll` in pixels. */
  constructor(canvas, run, view) {
    Object.assign(this, { run, view, pen: canvas.getContext("2d") });
    this.scale = (view.width - LABEL_WIDTH) / (view.end - view.begin);
    canvas.width = Math.round(view.width * devicePixelRatio);
    canvas.height = Math.round(view.height * devicePixelRatio);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = FONT;
    this.pen.textBaseline = "middle";
  }

  x(cycle) { return LABEL_WIDTH + (cycle - this.view.begin) * this.scale; }
  top(index) { return AXIS_HEIGHT + index * ROW_HEIGHT - this.view.scroll; }

  box(colour, x, y, width, height, alpha = 1) {
    this.pen.globalAlpha = alpha;
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  text(colour, text, x, y) {
    this.pen.fillStyle = colour;
    this.pen.fillText(text, x, y);
  }

  paint(rows, cursor) {
    const { width, height } = this.view;
    const shown = rows.map((row, index) => ({ row, y: this.top(index) }))
      .filter(({ y }) => y + ROW_HEIGHT > AXIS_HEIGHT && y < height);
    const ticks = this.ticks();
    for (const { row, y } of shown) {
      if (row.isHead) this.box("#f3f4f6", 0, y + 1, width, ROW_HEIGHT - 1);
    }
    for (const { x } of ticks) this.box("#e4e7eb", Math.round(x), 0, 1, height);
    for (const { row, y } of shown) {
      for (const track of row.tracks) {
        if (track.unit) this.counter(track, y);
        else this.slices(track.slices, y, cursor?.blamed);
      }
      for (const track of row.tracks) this.markers(track.markers, y);
    }
    this.arrows(rows);
    if (this.run.detailEnd !== null) {
      const x = clamp(this.x(this.run.detailEnd), LABEL_WIDTH, width);
      this.box("#fff6dd", x, 0, width - x, height, 0.6);
    }
    if (cursor) this.box("#c81e1e", Math.round(this.x(cursor.cycle + 0.5)) - 1, 0, 2, height);
    for (const { row, y } of shown) this.label(row, y);
    this.axis(ticks);
  }

  /** Cycles within rounds, as hazards and filters count them; or, from afar, rounds. */
  ticks() {
    const { begin, end } = this.view;
    const starts = this.run.roundStarts;
    const decade = 10 ** Math.max(Math.floor(Math.log10(80 / this.scale)), 0);
    const step = [1, 2, 5, 10].map((m) => m * decade).find((each) => each * this.scale >= 80);
    const ticks = [];
    const add = (cycle, text) => {
      const x = this.x(cycle);
      if (x >= (ticks.at(-1)?.x ?? LABEL_WIDTH - 64) + 64) ticks.push({ x, text });
    };
    for (let round = this.run.inRound(begin).round; starts[round] < end; ++round) {
      const start = starts[round];
      const last = Math.min(end, (starts[round + 1] ?? Infinity) - 0.8 * step);
      add(start, `round ${round}`);
      for (let at = step * Math.max(Math.ceil((begin - start) / step), 1); start + at < last;
        at += step) {
        add(start + at, commas(at));
      }
    }
    return ticks;
  }

  axis(ticks) {
    this.box("white", 0, 0, this.view.width, AXIS_HEIGHT);
    this.box("#9aa5b1", 0, AXIS_HEIGHT - 1, this.view.width, 1);
    this.text("#616e7c", "cycle within the round", 4, 11);
    for (const { x, text } of ticks) {
      this.box("#9aa5b1", Math.round(x), 4, 1, AXIS_HEIGHT - 4);
      const fits = x + 4 + this.pen.measureText(text).width <= this.view.width;
      if (fits) this.text("#323f4b", text, x + 4, 11);
    }
  }

  label(row, y) {
    const middle = y + ROW_HEIGHT / 2 + 0.5;
    this.box("white", 0, y, LABEL_WIDTH, ROW_HEIGHT);
    if (row.isHead) {
      this.box("#f3f4f6", 0, y + 1, LABEL_WIDTH, ROW_HEIGHT - 1);
      this.pen.font = `bold ${FONT}`;
      this.text("#1f2933", `${row.group.unfolded ? "\u25be" : "\u25b8"} ${row.name}`, 4, middle);
      this.pen.font = FONT;
    } else {
      this.pen.fillStyle = "#52606d";
      this.pen.fillText(row.name, 16, middle, LABEL_WIDTH - 20);
    }
  }

  slices(slices, y, blamed) {
    const { begin, end, width } = this.view;
    const height = ROW_HEIGHT - 3;
    let column = -1;
    const cover = new Map();
    const paintColumn = () => {
      let [total, most, colour] = [0, 0, ""];
      for (const [each, part] of cover) {
        total += part;
        if (part > most) [most, colour] = [part, each];
      }
      if (total > 0) this.box(colour, column, y + 2, 1, height, clamp(total, 0.35, 1));
      cover.clear();
    };
    for (let at = firstWhere(slices, (slice) => slice.end > begin);
      at < slices.length && slices[at].begin < end; ++at) {
      const slice = slices[at];
      const left = Math.max(this.x(slice.begin), LABEL_WIDTH);
      const size = Math.min(this.x(slice.end), width) - left;
      if (size < 1) {
        if (Math.floor(left) !== column) paintColumn();
        column = Math.floor(left);
        cover.set(slice.colour, (cover.get(slice.colour) ?? 0) + size);
        continue;
      }
      const filled = slice.category === "outline" ? slice.count / (slice.end - slice.begin) : 1;
      this.box(slice.colour, left, y + 2, size > 4 ? size - 1 : size, height, clamp(filled, 0.35, 1));
      if (size > 24) this.caption(slice, left, y, size);
      if (slice === blamed) {
        this.pen.strokeStyle = "#c81e1e";
        this.pen.strokeRect(left, y + 1.5, size, height + 1);
      }
    }
    paintColumn();
  }

  caption(slice, left, y, size) {
    const whole = slice.category === "instruction" || slice.category === "kernel";
    const text = [whole ? slice.text : slice.name, slice.name]
      .find((each) => this.pen.measureText(each).width < size - 7);
    const dark = ["busy", "link", "bank", "credit", "no credit"].includes(slice.name);
    if (text) this.text(dark ? "white" : "#1f2933", text, left + 3, y + ROW_HEIGHT / 2 + 1);
  }

  /** Each counter is scaled to its own peak, and a column shows its highest step. */
  counter(track, y) {
    const columns = new Float32Array(Math.ceil(this.view.width) + 1);
    forEachStep(track, this.view.begin, this.view.end, (begin, end, value) => {
      const right = this.x(end);
      for (let x = Math.floor(this.x(begin)); x < right; ++x) {
        columns[x] = Math.max(columns[x], value);
      }
    });
    for (let left = LABEL_WIDTH, right = left; left < columns.length; left = right) {
      while (columns[right] === columns[left]) ++right;
      const height = Math.max((ROW_HEIGHT - 3) * columns[left] / track.peak, 1);
      if (columns[left] > 0) {
        this.box("#8da2b8", left, y + ROW_HEIGHT - 1 - height, right - left, height);
      }
    }
  }

  markers(markers, y) {
    let free = -Infinity;
    for (let at = firstWhere(markers, ({ cycle }) => cycle + 1 > this.view.begin);
      at < markers.length && markers[at].cycle < this.view.end; ++at) {
      const { cycle, category, name } = markers[at];
      const x = this.x(cycle + 0.5);
      if (x < free) continue;
      free = x + 2;
      const mild = category === "saturation" || name.startsWith("performance");
      this.pen.fillStyle = mild ? "#323f4b" : "#c81e1e";
      this.pen.fill(new Path2D(`M${x - 5} ${y + 1}h10l-5 10z`));
    }
  }

  /** None are drawn while there are too many to tell apart. */
  arrows(rows) {
    const middles = new Map();
    rows.forEach((row, index) => {
      if (!row.isHead) middles.set(row.tracks[0], this.top(index) + ROW_HEIGHT / 2);
    });
    const shown = this.run.arrows.filter(({ from, begin, to, end }) =>
      end >= this.view.begin && begin < this.view.end && middles.has(from) && middles.has(to));
    if (shown.length > MOST_ARROWS) return;
    this.pen.strokeStyle = this.pen.fillStyle = "#323f4b";
    for (const { from, begin, to, end } of shown) {
      const [x0, y0] = [this.x(begin + 0.5), middles.get(from)];
      const [x1, y1] = [this.x(end + 0.5), middles.get(to)];
      const angle = Math.atan2(y1 - y0, x1 - x0);
      const barb = (turn) =>
        `L${x1 - 6 * Math.cos(angle + turn)} ${y1 - 6 * Math.sin(angle + turn)}`;
      this.pen.stroke(new Path2D(`M${x0} ${y0}L${x1} ${y1}`));
      this.pen.fill(new Path2D(`M${x1} ${y1}${barb(0.45)}${barb(-0.45)}z`));
    }
  }
}
