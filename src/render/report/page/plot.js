/** Curves over one axis, with a cursor. The legend gives their values under the pointer, or else the cursor. */
class Plot {
  static MARGIN = { left: 58, right: 12, top: 8, bottom: 24 };

  /** `x` and `y` are quantities; each curve has a `name` and `values`. `onPick` is told a clicked x. */
  constructor({ x, y, xs, curves, range, onPick }) {
    Object.assign(this, { x, xs, curves, range, cursor: null, hover: null, window: null, dragFrom: null });
    this.lines = element("canvas");
    this.marks = element("canvas", { title: "Drag to zoom; double-click to see all" });
    this.place = element("span", { className: "place" });
    this.readings = curves.map(() => element("b"));
    const legend = curves.length > 1 || curves[0].name ? box("legend", curves.map((_, at) => this.entry(at))) : null;
    const onclick = () => this.saveAsSvg(y);
    const save = element("button", { className: "save", title: "Save this plot", onclick }, "SVG");
    const head = box("plot-head", element("h3", {}, labelOf(y)), !legend && this.readings[0], this.place, save);
    this.element = box("plot", head, box("layers", this.lines, this.marks), legend);
    this.listen(onPick);
    new ResizeObserver(() => this.draw()).observe(this.lines);
  }

  entry(at) {
    const curve = this.curves[at];
    const swatch = element("i");
    swatch.style.background = CURVE_COLOURS[at % CURVE_COLOURS.length];
    const button = element("button", { title: "Show or hide" }, swatch, curve.name, this.readings[at]);
    button.onclick = () => {
      curve.isHidden = button.classList.toggle("off");
      this.draw();
    };
    return button;
  }

  listen(onPick) {
    const { marks } = this;
    marks.onpointerdown = (event) => {
      this.dragFrom = this.xAt(event.offsetX);
      marks.setPointerCapture(event.pointerId);
    };
    marks.onpointermove = (event) => {
      this.hover = this.xAt(event.offsetX);
      this.drawMarks();
    };
    marks.onpointerup = (event) => {
      const [from, to] = [this.dragFrom, this.xAt(event.offsetX)];
      this.dragFrom = null;
      if (from === null) return;
      if (Math.abs(this.left(to) - this.left(from)) > 6) this.window = [Math.min(from, to), Math.max(from, to)];
      else onPick?.(to);
      this.draw();
    };
    marks.onpointerleave = () => {
      this.hover = this.dragFrom = null;
      this.drawMarks();
    };
    marks.ondblclick = () => {
      this.window = null;
      this.draw();
    };
  }

  setCursor(x) {
    this.cursor = x;
    this.drawMarks();
  }

  left(x) {
    const { left, right } = Plot.MARGIN;
    return left + ((x - this.from) / (this.to - this.from || 1)) * (this.width - left - right);
  }

  top(y) {
    const { top, bottom } = Plot.MARGIN;
    return top + ((this.high - y) / (this.high - this.low)) * (this.height - top - bottom);
  }

  xAt(pixel) {
    const { left, right } = Plot.MARGIN;
    return this.from + clamp((pixel - left) / (this.width - left - right), 0, 1) * (this.to - this.from);
  }

  fit(first, last) {
    let [low, high] = this.range ?? [Infinity, -Infinity];
    for (const { values } of this.range ? [] : this.curves.filter((curve) => !curve.isHidden)) {
      for (let row = first; row <= last; ++row) {
        if (values[row] < low) low = values[row];
        if (values[row] > high) high = values[row];
      }
    }
    if (low > high) [low, high] = [0, 1];
    const room = 0.05 * (high - low || Math.abs(high) || 1);
    [this.low, this.high] = [low - room, high + room];
  }

  drawAxes(pen) {
    const [left, right, bottom] = [Plot.MARGIN.left, this.width - Plot.MARGIN.right, this.top(this.low)];
    Object.assign(pen, { fillStyle: FAINT_INK, textAlign: "right", textBaseline: "middle" });
    for (const { value, label } of ticksOf(this.low, this.high, this.height / 34)) {
      strokeLine(pen, RULE, left, this.top(value), right, this.top(value));
      pen.fillText(label, left - 7, this.top(value), left - 8);
    }
    strokeLine(pen, "#aab2bd", left, bottom, right, bottom);
    pen.fillText(this.x.unit, right, bottom + 14);
    pen.textAlign = "center";
    const unitStart = right - pen.measureText(this.x.unit).width - 4;
    for (const { value, label } of ticksOf(this.from, this.to, this.width / 70)) {
      const at = this.left(value);
      strokeLine(pen, "#aab2bd", at, bottom, at, bottom + 4);
      if (at + pen.measureText(label).width / 2 < unitStart) pen.fillText(label, at, bottom + 14);
    }
  }

  draw() {
    [this.width, this.height] = [this.lines.clientWidth, this.lines.clientHeight];
    if (this.width === 0) return;
    this.paint(freshPen(this.lines));
    this.drawMarks();
  }

  /** What is in view, under its title and legend. */
  saveAsSvg(y) {
    const [row, shown] = [18, this.curves.filter(({ name, isHidden }) => name && !isHidden)];
    const pen = new SvgPen(this.width, this.height + row * (shown.length + 1), this.lines.getContext("2d"));
    Object.assign(pen, { fillStyle: INK, textAlign: "left", lineWidth: 2 });
    pen.fillText(labelOf(y), 4, row / 2);
    shown.forEach((curve, at) => {
      const [left, middle] = [Plot.MARGIN.left, row * (at + 1.5)];
      strokeLine(pen, CURVE_COLOURS[this.curves.indexOf(curve) % CURVE_COLOURS.length], left, middle, left + 14, middle);
      pen.fillText(curve.name, left + 20, middle);
    });
    pen.lineWidth = 1;
    pen.translate(0, row * (shown.length + 1));
    this.paint(pen);
    pen.save(`${y.name}.svg`);
  }

  paint(pen) {
    const { xs } = this;
    [this.from, this.to] = this.window ?? [xs[0], xs.at(-1)];
    const first = Math.max(nearestIndex(xs, this.from) - 1, 0);
    const last = Math.min(nearestIndex(xs, this.to) + 1, xs.length - 1);
    this.fit(first, last);
    this.drawAxes(pen);
    pen.beginPath();
    pen.rect(Plot.MARGIN.left, 0, this.left(this.to) - Plot.MARGIN.left + 1, this.top(this.low));
    pen.clip();
    Object.assign(pen, { lineWidth: 1.6, lineJoin: "round" });
    this.curves.forEach(({ values, isHidden }, at) => {
      pen.strokeStyle = CURVE_COLOURS[at % CURVE_COLOURS.length];
      pen.beginPath();
      for (let row = first; row <= last && !isHidden; ++row) {
        pen[Number.isNaN(values[row - 1]) ? "moveTo" : "lineTo"](this.left(xs[row]), this.top(values[row]));
      }
      pen.stroke();
    });
  }

  drawMarks() {
    if (!this.width) return;
    const pen = freshPen(this.marks);
    const bottom = this.top(this.low);
    if (this.dragFrom !== null && this.hover !== null) {
      pen.fillStyle = "#0072b222";
      pen.fillRect(this.left(this.dragFrom), 0, this.left(this.hover) - this.left(this.dragFrom), bottom);
    }
    const isInView = (x) => x !== null && x >= this.from && this.left(x) <= this.left(this.to) + 1;
    for (const [x, colour] of [[this.cursor, INK], [this.hover, "#aab2bd"]]) {
      if (isInView(x)) strokeLine(pen, colour, this.left(x), 0, this.left(x), bottom);
    }
    const x = this.hover ?? this.cursor;
    const row = x === null ? -1 : nearestIndex(this.xs, x);
    this.place.textContent = row < 0 ? "" : `at ${formatNumber(this.xs[row], 6)} ${this.x.unit}`;
    this.curves.forEach(({ values, isHidden }, at) => {
      this.readings[at].textContent = row < 0 ? "" : formatNumber(values[row], 4);
      if (isHidden || !isInView(x)) return;
      pen.fillStyle = CURVE_COLOURS[at % CURVE_COLOURS.length];
      pen.beginPath();
      pen.arc(this.left(this.xs[row]), this.top(values[row]), 3, 0, 2 * Math.PI);
      pen.fill();
    });
  }
}
