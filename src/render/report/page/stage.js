/** The picture of one frame of a field on a geometry, which the reader can turn, cut and point at. */
class Stage {
  /** `onPoint` is told the value under the pointer, or null. */
  constructor(geometry, onPoint) {
    Object.assign(this, { geometry, onPoint, probes: [], hidesProbes: true, cut: null, pointer: null, shown: null });
    this.camera = new Camera(geometry);
    this.picture = element("canvas");
    this.overlay = element("canvas");
    this.element = box("layers stage", this.picture, this.overlay);
    this.renderer = Renderer.open(this.picture);
    if (!this.renderer) {
      const text = "This view needs WebGL 2, which the browser lacks or has turned off. The rest of the report does not.";
      this.element.replaceChildren(element("p", { className: "absent" }, text));
      return;
    }
    this.picture.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.picture.addEventListener("webglcontextrestored", () => {
      this.renderer = Renderer.open(this.picture);
      this.shapesKey = this.sent = null;
      this.refresh();
    });
    this.camera.steerWith(this.overlay, () => this.refresh());
    for (const type of ["pointermove", "pointerleave"]) {
      this.overlay.addEventListener(type, (event) => {
        this.pointer = type === "pointermove" && event.buttons === 0 ? [event.offsetX, event.offsetY] : null;
        this.refresh();
      });
    }
    new ResizeObserver(() => this.refresh()).observe(this.element);
  }

  /** `values` are by node, and lie within `bounds`. `range` is that of the colours. */
  show({ values: ofNodes, bounds, range, hasIsolines }) {
    const { bath, lattice } = this.geometry;
    const values = new Float64Array(lattice?.cells.length ?? ofNodes.length).fill(SCAR);
    values.set(ofNodes);
    const hidesBath = Boolean(bath?.every((isBath, node) => !isBath || Number.isNaN(values[node])));
    this.shown = { values, bounds, range, hasIsolines, hidesBath };
    this.refresh();
  }

  /** Takes away a share of the body along an axis, from the side that now faces the reader. */
  setCut(axis, depth) {
    const sense = this.cut?.axis === axis ? this.cut.sense : Math.sign(this.camera.turn[2][axis]) || 1;
    this.cut = axis < 0 ? null : { axis, sense, share: sense > 0 ? 1 - depth : depth };
    this.refresh();
  }

  refresh() {
    if (this.isQueued || !this.renderer || !this.shown) return;
    this.isQueued = true;
    requestAnimationFrame(() => {
      this.isQueued = false;
      this.draw();
    });
  }

  updateShapes() {
    const { geometry, cut } = this;
    const { lattice } = geometry;
    const hidden = this.shown.hidesBath ? geometry.bath : null;
    const isTiled = lattice?.dimension < 3 && !this.shown.hasIsolines;
    const key = JSON.stringify([this.shown.hidesBath, isTiled, lattice && cut]);
    if (key === this.shapesKey) return;
    const { shapes, around } = !lattice
      ? pointShapes(geometry, this.camera.centre, hidden)
      : isTiled
        ? tileShapes(geometry, hidden)
        : skinShapes(geometry, hidden, cut);
    this.renderer.setShapes(shapes);
    Object.assign(this, { around, shapesKey: key, sent: null });
  }

  /** A lattice is cut by leaving cells out, and so stays closed. */
  cutPlane() {
    if (!this.cut || this.geometry.lattice) return null;
    const { axis, sense, share } = this.cut;
    return [...AXES.map((each) => (each === axis ? sense : 0)), sense * (share - 0.5) * 1.001 * this.camera.extent[axis]];
  }

  draw() {
    const { values, bounds, range, hasIsolines } = this.shown;
    this.updateShapes();
    if (this.sent !== values) this.renderer.setValues(this.around ? meansAround(values, this.around) : values, bounds);
    this.sent = values;
    const view = {
      camera: this.camera,
      range,
      cut: this.cutPlane(),
      isolineStep: hasIsolines && range[1] > range[0] ? roundStep((range[1] - range[0]) / COLOUR_BAR_TICKS) : 0,
      linePixels: clamp((200 * this.camera.zoom) / Math.sqrt(this.geometry.lines.length + 1), 2, 7),
    };
    this.onPoint(this.pointer && this.renderer.valueAt(view, this.pointer));
    // A probe in the middle of the near wall still shows.
    const isInView = ({ place }) => this.renderer.depthOf(view, place) < 0.1 * this.camera.diagonal;
    const probes = this.hidesProbes && !this.camera.isFlat ? this.probes.filter(isInView) : this.probes;
    this.renderer.draw(view);
    drawOverlay(this.overlay, this.camera, probes);
    this.overlay.ariaLabel = `Probes in view: ${probes.map(({ name }) => name).join(", ") || "none"}`;
  }

  /** Downloads what is seen, with a colour bar and its unit. */
  save(file, bar, unit) {
    // The browser keeps a drawing only until it has shown it.
    this.draw();
    const { width, height } = this.picture;
    const gap = 20 * devicePixelRatio;
    const sheet = element("canvas", { width: width + gap + bar.width, height });
    const pen = Object.assign(sheet.getContext("2d"), { fillStyle: "white", font: `${12 * devicePixelRatio}px sans-serif` });
    pen.fillRect(0, 0, sheet.width, height);
    for (const layer of [this.picture, this.overlay]) pen.drawImage(layer, 0, 0);
    pen.drawImage(bar, width + gap, (height - bar.height) / 2);
    pen.fillStyle = INK;
    pen.fillText(unit, width + gap, gap);
    element("a", { download: file, href: sheet.toDataURL() }).click();
  }
}
