const FRAMES_PER_S = 15;

function rangeOf(frames) {
  const known = frames.filter((frame) => frame.low !== null);
  if (known.length === 0) return null;
  return [Math.min(...known.map((frame) => frame.low)), Math.max(...known.map((frame) => frame.high))];
}

/** What is rounding beside the whole range is shown as 0. */
function shownLimit(value, [low, high]) {
  return Math.abs(value) < 1e-6 * (high - low) ? 0 : formatNumber(value, 4).replaceAll(",", "");
}

function probesOf(data) {
  const probes = Object.entries(data.summary.probes ?? {}).filter(([, probe]) => probe?.node_mm);
  return probes.slice(0, CURVE_COLOURS.length).map(([name, probe], at) => ({
    name,
    place: probe.node_mm,
    colour: CURVE_COLOURS[(data.probes.includes(name) ? data.probes.indexOf(name) : at) % CURVE_COLOURS.length],
  }));
}

function checkbox(text, checked, onchange) {
  const input = element("input", { type: "checkbox", checked, onchange: () => onchange(input.checked) });
  return element("label", {}, input, text);
}

/** A stage with its controls: the field, the time, the colours and the cut. */
class Viewer {
  constructor(data, geometry, clock, title = "") {
    const { films, maps } = data.scene;
    const fieldOf = (source) => ({
      ...source,
      quantity: quantityOf(source.name, data.units),
      times: source.times_ms?.map((time) => time / data.time_unit_ms),
      range: rangeOf(source.frames),
    });
    Object.assign(this, { data, geometry, clock, title, frame: 0, scalesEachFrame: false });
    this.fields = [...films, ...maps].map(fieldOf);
    this.reading = element("span", { className: "reading" });
    this.stage = new Stage(geometry, (value) => this.showReading(value));
    this.stage.probes = probesOf(data);
    this.element = this.layOut();
    clock.seek = (time) => this.seek(time);
  }

  layOut() {
    const { camera } = this.stage;
    const isCable = this.geometry.lattice?.dimension === 1;
    this.profile = isCable && box("plots");
    const view = box(isCable ? "view cable" : "view", this.stage.element, this.colourBar());
    if (!isCable) view.style.setProperty("--shape", clamp(camera.seen[1] / camera.seen[0], 0.4, 0.8) || 0.4);
    this.perFrame = checkbox("Scale each frame", false, (isOn) => {
      this.scalesEachFrame = isOn;
      this.field.limits = null;
      this.show();
    });
    const probes = this.stage.probes;
    const showProbes = (isOn) => {
      this.stage.probes = isOn ? probes : [];
      this.stage.refresh();
    };
    const hideProbes = (isOn) => {
      this.stage.hidesProbes = isOn;
      this.stage.refresh();
    };
    const onclick = () => this.stage.save(`${this.field.name}.png`, this.bar, this.field.quantity.unit);
    const tools = [
      !camera.isFlat && this.cutControls(),
      this.perFrame,
      probes.length > 0 && checkbox("Probes", true, showProbes),
      probes.length > 0 && !camera.isFlat && checkbox("Only those in view", true, hideProbes),
      this.stage.renderer && element("button", { className: "save", title: "Save this view", onclick }, "PNG"),
    ];
    const { nodes, is_thinned } = this.data.scene;
    const hint =
      (camera.isFlat ? "Drag to move" : "Drag to turn, with Shift to move") +
      "; scroll to zoom; double-click to reset. Grey has no value." +
      (this.data.scene.lattice?.scar_cells ? " Brown is scar." : "") +
      (is_thinned ? ` A sample of ${nodes.toLocaleString("en")} nodes is shown.` : "");
    const parts = [box("bar", this.fieldMenu(), this.reading, box("tools", tools)), view, this.profile, this.timeControls()];
    return card(this.title, ...parts, element("p", { className: "note" }, hint));
  }

  fieldMenu() {
    const group = (label, isFilm) => {
      const options = this.fields.map((field, value) => {
        const isLastFrame = !isFilm && this.fields.some((other) => other.times && other.name === field.name);
        const text = labelOf(field.quantity) + (isLastFrame ? " at the end" : "") + (field.range ? "" : ": none");
        return Boolean(field.times) === isFilm && element("option", { value }, text);
      });
      return options.some(Boolean) && element("optgroup", { label }, options);
    };
    this.menu = element("select", { ariaLabel: "Field" }, group("Over time", true), group("Final maps", false));
    this.menu.onchange = () => this.choose(Number(this.menu.value));
    return this.menu;
  }

  colourBar() {
    const setLimits = () => {
      const limits = this.limits.map((input) => input.valueAsNumber);
      this.field.limits = limits[1] > limits[0] ? limits : null;
      this.show();
    };
    this.limits = ["Lowest", "Highest"].map((end) =>
      element("input", { type: "number", step: "any", title: `${end} value of the colours`, onchange: setLimits }),
    );
    this.bar = element("canvas");
    this.barUnit = element("b");
    new ResizeObserver(() => this.range && drawColourBar(this.bar, this.range)).observe(this.bar);
    return box("colour-bar", this.barUnit, this.limits[1], box("layers", this.bar), this.limits[0]);
  }

  cutControls() {
    const names = ["No cut", "Cut x", "Cut y", "Cut z"];
    const axis = element("select", { ariaLabel: "Cut" }, names.map((name) => element("option", {}, name)));
    const depth = element("input", { type: "range", min: 0, max: 1, step: 0.01, value: 0.5, ariaLabel: "Depth of the cut" });
    depth.hidden = true;
    axis.onchange = depth.oninput = () => {
      depth.hidden = axis.selectedIndex === 0;
      this.stage.setCut(axis.selectedIndex - 1, depth.valueAsNumber);
    };
    return box("cut", axis, depth);
  }

  timeControls() {
    this.playButton = element("button", { className: "play", onclick: () => this.play(!this.timer) }, "Play");
    this.slider = element("input", { type: "range", min: 0, ariaLabel: "Time" });
    this.slider.oninput = () => this.seek(this.field?.times[this.slider.valueAsNumber]);
    this.time = element("output");
    this.timeBar = box("bar time", this.playButton, this.slider, this.time);
    return this.timeBar;
  }

  /** Opens the first field, at the frame in which its values are spread the most. */
  async start() {
    await this.choose(0);
    const spreads = this.field.codes.map((codes, at) => {
      const frame = this.field.frames[at];
      let [sum, squares, count] = [0, 0, 0];
      for (let node = 0; node < codes.length; node += 7) {
        if (codes[node] > 0) [sum, squares, count] = [sum + codes[node], squares + codes[node] ** 2, count + 1];
      }
      return (squares / count - (sum / count) ** 2) * (frame.high - frame.low) ** 2 || 0;
    });
    this.frame = spreads.indexOf(Math.max(...spreads));
    this.show();
  }

  async choose(index) {
    const field = this.fields[index];
    this.menu.value = index;
    field.codes ??= await Promise.all(field.frames.map(unpackCodes));
    if (Number(this.menu.value) !== index) return;
    this.field = field;
    this.frame = field.times ? nearestIndex(field.times, this.lastTime ?? 0) : 0;
    this.timeBar.hidden = this.perFrame.hidden = !field.times;
    this.slider.max = field.frames.length - 1;
    this.barUnit.textContent = field.quantity.unit;
    if (!field.times) this.play(false);
    if (this.profile) this.startProfile();
    this.show();
  }

  /** Along a cable, the field is also a curve. */
  startProfile() {
    const { low, lattice } = this.geometry;
    const side = cellSides(this.geometry)[0];
    const xs = Float64Array.from({ length: lattice.size[0] }, (_, cell) => low[0] + (cell + 0.5) * side);
    const curves = [{ values: xs.map(() => NaN) }];
    this.plot = new Plot({ x: { name: "x", unit: "mm" }, y: this.field.quantity, xs, curves });
    this.profile.replaceChildren(this.plot.element);
  }

  play(isOn) {
    clearInterval(this.timer);
    const advance = () => {
      this.frame = (this.frame + 1) % this.field.frames.length;
      this.show();
    };
    this.timer = isOn ? setInterval(advance, 1000 / FRAMES_PER_S) : null;
    this.playButton.textContent = isOn ? "Pause" : "Play";
  }

  seek(time) {
    if (!this.field?.times) return;
    this.play(false);
    this.frame = nearestIndex(this.field.times, time);
    this.show();
  }

  showReading(value) {
    const unit = Number.isNaN(value) ? "" : this.field.quantity.unit;
    this.reading.textContent = value === null ? "" : `${formatNumber(value, this.field.times ? 3 : 4)} ${unit}`;
  }

  show() {
    const { field } = this;
    const bounds = field.frames[this.frame];
    const values = valuesOfCodes(field.codes[this.frame], bounds);
    this.range = field.limits ?? (this.scalesEachFrame ? rangeOf([bounds]) : field.range) ?? [0, 1];
    this.limits.forEach((input, end) => {
      if (document.activeElement !== input) input.value = shownLimit(this.range[end], this.range);
    });
    drawColourBar(this.bar, this.range);
    const hasIsolines = !field.times && /^(activation|potential|phi_e)_/.test(field.name);
    this.stage.show({ values, bounds, range: this.range, hasIsolines });
    if (this.plot) {
      values.forEach((value, node) => (this.plot.curves[0].values[this.geometry.lattice.cells[node]] = value));
      this.plot.range = this.range;
      this.plot.draw();
    }
    const time = field.times?.[this.frame] ?? null;
    for (const plot of this.clock.followers) plot.setCursor(time);
    if (time === null) return;
    this.lastTime = time;
    this.slider.value = this.frame;
    this.time.textContent = `${formatNumber(time)} ${this.data.time_unit}`;
  }
}
