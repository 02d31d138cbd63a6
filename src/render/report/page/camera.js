/** A parallel projection of a box. The rows of `turn` point right, up and at the eye. */
class Camera {
  constructor(geometry) {
    const { low, high } = geometry;
    this.centre = AXES.map((axis) => (low[axis] + high[axis]) / 2);
    this.extent = AXES.map((axis) => high[axis] - low[axis]);
    this.diagonal = Math.hypot(...this.extent) || 1;
    /** The axis along which the box has no depth, or -1. */
    this.flatAxis = this.extent.findLastIndex((side) => side < 1e-6 * this.diagonal);
    this.isFlat = this.flatAxis >= 0;
    this.reset();
    this.seen = this.measure(geometry);
  }

  /** The width and the height that the body fills at first. Turning it then keeps the scale. */
  measure({ nodes, points, lattice, low }) {
    const sides = lattice ? AXES.map((axis) => this.extent[axis] / lattice.size[axis]) : [0, 0, 0];
    const reach = [0, 0];
    for (let node = 0; node < nodes; ++node) {
      const point = lattice
        ? cellIndices(lattice.cells[node], lattice.size).map((index, axis) => low[axis] + (index + 0.5) * sides[axis])
        : points.subarray(3 * node, 3 * node + 3);
      const seen = this.turned(AXES.map((axis) => point[axis] - this.centre[axis]));
      for (const side of [0, 1]) reach[side] = Math.max(reach[side], Math.abs(seen[side]));
    }
    return reach.map((half) => 2 * half + Math.max(...sides));
  }

  reset() {
    const [right, up] = [[1, 2], [0, 2], [0, 1]].at(this.isFlat ? this.flatAxis : 1);
    const along = (wanted) => AXES.map((axis) => Number(axis === wanted));
    const eye = along(3 - right - up).map((value) => (up - right === 1 ? value : -value));
    this.turn = [along(right), along(up), eye];
    if (!this.isFlat) {
      this.rotate(0.55, 0);
      this.rotate(0, 0.5);
    }
    this.zoom = 1;
    this.shift = [0, 0];
  }

  /** By angles about the screen's upright and level axes. */
  rotate(sideways, downwards) {
    for (const [row, angle] of [[0, sideways], [1, -downwards]]) {
      const [moved, eye, cos, sin] = [this.turn[row], this.turn[2], Math.cos(angle), Math.sin(angle)];
      this.turn[row] = AXES.map((axis) => cos * moved[axis] + sin * eye[axis]);
      this.turn[2] = AXES.map((axis) => cos * eye[axis] - sin * moved[axis]);
    }
  }

  /** Keeps a place still, given in pixels right and up from the middle. */
  zoomAt(factor, place) {
    const applied = clamp(this.zoom * factor, 0.3, 200) / this.zoom;
    this.zoom *= applied;
    this.shift = this.shift.map((shift, axis) => place[axis] + (shift - place[axis]) * applied);
  }

  pixelsPerMm(width, height) {
    const fitted = Math.min((0.9 * width) / this.seen[0], (0.86 * height) / this.seen[1]);
    return this.zoom * (Number.isFinite(fitted) ? fitted : 1);
  }

  turned(vector) {
    return this.turn.map((row) => row[0] * vector[0] + row[1] * vector[1] + row[2] * vector[2]);
  }

  seenAt(point) {
    return this.turned(AXES.map((axis) => (point[axis] ?? this.centre[axis]) - this.centre[axis]));
  }

  pixelOf(point, width, height) {
    const [right, up] = this.seenAt(point);
    const scale = this.pixelsPerMm(width, height);
    return [width / 2 + this.shift[0] + scale * right, height / 2 - this.shift[1] - scale * up];
  }

  /** Dragging turns the view, or moves it if it is flat or Shift is held; the wheel zooms. */
  steerWith(surface, onChange) {
    let last = null;
    surface.onpointerdown = (event) => {
      last = event;
      surface.setPointerCapture(event.pointerId);
    };
    surface.onpointerup = surface.onpointercancel = () => (last = null);
    surface.onpointermove = (event) => {
      if (!last) return;
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      last = event;
      if (this.isFlat || event.shiftKey) this.shift = [this.shift[0] + right, this.shift[1] - down];
      else this.rotate(right / 130, down / 130);
      onChange();
    };
    surface.onwheel = (event) => {
      event.preventDefault();
      const place = [event.offsetX - surface.clientWidth / 2, surface.clientHeight / 2 - event.offsetY];
      this.zoomAt(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 600), place);
      onChange();
    };
    surface.ondblclick = () => {
      this.reset();
      onChange();
    };
  }
}
