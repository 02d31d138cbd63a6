/** Takes those calls of a canvas's pen that a plot makes, and draws in SVG. `measurer` is a real pen. */
class SvgPen {
  constructor(width, height, measurer) {
    Object.assign(this, { measurer, path: "", lineWidth: 1 });
    this.root = this.into = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    const attributes = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif", "font-size": 12 };
    for (const [name, value] of Object.entries(attributes)) this.root.setAttribute(name, value);
    this.add("rect", { width, height, fill: "white" });
  }

  add(tag, attributes, parent = this.into) {
    const made = parent.appendChild(document.createElementNS(this.root.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  }

  translate(x, y) {
    this.into = this.add("g", { transform: `translate(${x} ${y})` });
  }

  beginPath() {
    this.path = "";
  }

  moveTo(x, y) {
    this.step("M", x, y);
  }

  lineTo(x, y) {
    this.step(this.path ? "L" : "M", x, y);
  }

  step(kind, x, y) {
    if (Number.isFinite(x + y)) this.path += `${kind}${x.toFixed(2)} ${y.toFixed(2)}`;
  }

  rect(x, y, width, height) {
    this.path += `M${x} ${y}h${width}v${height}h${-width}z`;
  }

  clip() {
    this.add("path", { d: this.path }, this.add("clipPath", { id: "inside" }));
    this.into = this.add("g", { "clip-path": "url(#inside)" });
  }

  stroke() {
    const look = { fill: "none", stroke: this.strokeStyle, "stroke-width": this.lineWidth, "stroke-linejoin": "round" };
    if (this.path) this.add("path", { d: this.path, ...look });
  }

  measureText(text) {
    return this.measurer.measureText(text);
  }

  /** `y` is the text's middle. */
  fillText(text, x, y) {
    const anchor = { left: "start", center: "middle", right: "end" }[this.textAlign];
    this.add("text", { x, y: y + 4, fill: this.fillStyle, "text-anchor": anchor }).textContent = text;
  }

  save(file) {
    const text = new XMLSerializer().serializeToString(this.root);
    element("a", { download: file, href: `data:image/svg+xml,${encodeURIComponent(text)}` }).click();
  }
}
