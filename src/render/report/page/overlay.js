// What is drawn flat over the view, and beside it.

/** On a pale plate, to be read over any colour. */
function plateText(pen, text, x, y) {
  const { width } = pen.measureText(text);
  pen.fillStyle = "#f7f8fad9";
  pen.beginPath();
  pen.roundRect(x - width * { left: 0, center: 0.5, right: 1 }[pen.textAlign] - 3, y - 8, width + 6, 15, 3);
  pen.fill();
  pen.fillStyle = INK;
  pen.fillText(text, x, y);
}

function drawAxesSign(pen, camera, height) {
  const [x, y] = camera.isFlat ? [12, height - 12] : [38, height - 38];
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  for (const axis of AXES.filter((each) => camera.extent[each] > 1e-6 * camera.diagonal)) {
    const [right, up] = [camera.turn[0][axis], camera.turn[1][axis]];
    pen.lineWidth = 1.5;
    strokeLine(pen, FAINT_INK, x, y, x + 20 * right, y - 20 * up);
    plateText(pen, "xyz"[axis], x + 28 * right, y - 28 * up);
  }
}

function drawScaleBar(pen, pixelsPerMm, width, height) {
  const lengthMm = roundStep(45 / pixelsPerMm);
  const left = width - 12 - lengthMm * pixelsPerMm;
  pen.lineWidth = 2;
  strokeLine(pen, FAINT_INK, left, height - 10, width - 12, height - 10);
  pen.textAlign = "right";
  plateText(pen, lengthMm < 0.1 ? `${formatNumber(1000 * lengthMm)} µm` : `${formatNumber(lengthMm)} mm`, left - 6, height - 10);
}

/** Each probe has a `name`, a `place` in mm and a `colour`. */
function drawOverlay(canvas, camera, probes) {
  const pen = freshPen(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  drawAxesSign(pen, camera, height);
  drawScaleBar(pen, camera.pixelsPerMm(width, height), width, height);
  pen.textAlign = "left";
  for (const { name, place, colour } of probes) {
    const [x, y] = camera.pixelOf(place, width, height);
    Object.assign(pen, { fillStyle: colour, strokeStyle: "white", lineWidth: 1.5 });
    pen.beginPath();
    pen.arc(x, y, 4, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    plateText(pen, name, x + 9, y - 10);
  }
}

const COLOUR_BAR_TICKS = 10;

function drawColourBar(canvas, [low, high]) {
  const pen = freshPen(canvas);
  const [top, bottom] = [7, canvas.clientHeight - 7];
  const gradient = pen.createLinearGradient(0, bottom, 0, top);
  VIRIDIS.forEach((colour, at) => gradient.addColorStop(at / (VIRIDIS.length - 1), colour));
  pen.fillStyle = gradient;
  pen.fillRect(0, top, 14, bottom - top);
  Object.assign(pen, { fillStyle: FAINT_INK, textBaseline: "middle" });
  for (const { value, label } of ticksOf(low, high, Math.min(COLOUR_BAR_TICKS, bottom / 18))) {
    const y = bottom - ((value - low) / (high - low || 1)) * (bottom - top);
    strokeLine(pen, FAINT_INK, 14, y, 18, y);
    pen.fillText(label, 21, y, canvas.clientWidth - 21);
  }
}
