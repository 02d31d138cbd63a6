const KINDS = { faces: 0, lines: 1, balls: 2 };
const VALUES_IN_ROW = 2048;
/** Stands for scar among values. */
const SCAR = Infinity;
const READINGS = { colour: 0, value: 1, depth: 2 };

const VERTEX_SHADER = `
uniform mat3 turn;
uniform vec2 halfSize, shift;
uniform float pixelsPerMm, depthPerMm, linePixels;
uniform vec4 cut;
uniform highp sampler2D values;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 vector;
layout(location = 2) in float source;
out vec3 weighted;
out vec3 normal;
out float beyondCut, ballDepth;
void main() {
  vec3 seen = turn * position;
  vec2 pixel = seen.xy * pixelsPerMm + shift;
  normal = turn * vector;
#if KIND == ${KINDS.lines}
  pixel += 0.5 * linePixels * normalize(vec2(-normal.y, normal.x) + 1e-20);
#elif KIND == ${KINDS.balls}
  gl_PointSize = max(2.0 * vector.x * pixelsPerMm, 2.0);
#endif
  ballDepth = 0.5 * vector.x * depthPerMm;
  beyondCut = dot(cut.xyz, position) - cut.w;
  weighted = texelFetch(values, ivec2(int(source) % ${VALUES_IN_ROW}, int(source) / ${VALUES_IN_ROW}), 0).xyz;
  gl_Position = vec4(pixel / halfSize, -seen.z * depthPerMm, 1);
}`;

const FRAGMENT_SHADER = `
uniform sampler2D colours;
uniform vec2 scale, isolines;
uniform float shading;
uniform int reading;
in vec3 weighted;
in vec3 normal;
in float beyondCut, ballDepth;
out vec4 colour;
void main() {
  float value = weighted.x / max(weighted.y, 1e-6);
  float level = value * isolines.x + isolines.y;
  float fromIsoline = abs(fract(level + 0.5) - 0.5) / max(fwidth(level), 1e-9);
  bool hasIsolines = KIND == ${KINDS.faces} && isolines.x > 0.0 && fwidth(level) > 1e-5;
  if (beyondCut > 0.0) discard;
  vec3 facing = KIND == ${KINDS.faces} ? normalize(normal) : vec3(0, 0, 1);
#if KIND == ${KINDS.balls}
  vec2 across = vec2(2, -2) * (gl_PointCoord - 0.5);
  if (dot(across, across) > 1.0) discard;
  float bulge = sqrt(1.0 - dot(across, across));
  facing = normalize(vec3(across, bulge + 0.4));
  gl_FragDepth = gl_FragCoord.z - bulge * ballDepth;
#endif
  bool isKnown = weighted.y > 0.5;
  if (reading != ${READINGS.colour}) {
    float code = floor(clamp(reading == ${READINGS.depth} ? gl_FragCoord.z : value, 0.0, 1.0) * 65535.0 + 0.5);
    colour = vec4(floor(code / 256.0) / 255.0, mod(code, 256.0) / 255.0, isKnown ? 1 : 0, 1);
    return;
  }
  float share = clamp(value * scale.x + scale.y, 0.0, 1.0);
  vec3 paint = texture(colours, vec2((0.5 + share * ${VIRIDIS.length - 1}.0) / ${VIRIDIS.length}.0, 0.5)).rgb;
  if (hasIsolines) paint = mix(paint, vec3(1), 0.6 * clamp(1.1 - fromIsoline, 0.0, 1.0));
  if (!isKnown) paint = weighted.z > 0.25 ? vec3(0.42, 0.33, 0.28) : vec3(0.78, 0.8, 0.82);
  float lit = abs(dot(facing, normalize(vec3(-0.3, 0.45, 1))));
  colour = vec4(mix(paint, paint * (0.45 + 0.6 * lit) + 0.1 * pow(lit, 14.0), shading), 1);
}`;

/** Draws shapes with WebGL 2. Values reach it as shares of their own range, which floats hold well. */
class Renderer {
  /** Null if the browser has none. */
  static open(canvas) {
    const gl = canvas.getContext("webgl2");
    return gl && new Renderer(gl);
  }

  constructor(gl) {
    this.gl = gl;
    this.programs = [];
    this.shapes = [];
    gl.enable(gl.DEPTH_TEST);
    this.addTexture(1, gl.LINEAR);
    const bytes = VIRIDIS.flatMap((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB8, VIRIDIS.length, 1, 0, gl.RGB, gl.UNSIGNED_BYTE, new Uint8Array(bytes));
    this.addTexture(0, gl.NEAREST);
  }

  addTexture(unit, filter) {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
  }

  link(kind) {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [type, body] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, `#version 300 es\n#define KIND ${kind}\nprecision highp float;${body}`);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) console.error(gl.getProgramInfoLog(program));
    return program;
  }

  setShapes(shapes) {
    const { gl } = this;
    for (const { buffer } of this.shapes) gl.deleteBuffer(buffer);
    this.shapes = shapes
      .filter(({ vertices }) => vertices.length > 0)
      .map(({ kind, vertices }) => {
        const buffer = gl.createBuffer();
        gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
        gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
        this.programs[kind] ??= this.link(kind);
        return { kind, buffer, count: vertices.length / VERTEX_FLOATS };
      });
  }

  /** They lie from `low` to `high`. Each has a weight, which is 0 for NaN and for scar. */
  setValues(values, { low, high }) {
    const { gl } = this;
    [this.low, this.span] = [low ?? 0, high - low || 1];
    const rows = Math.max(Math.ceil(values.length / VALUES_IN_ROW), 1);
    const texels = new Float32Array(3 * VALUES_IN_ROW * rows);
    for (let at = 0; at < values.length; ++at) {
      texels[3 * at + 2] = Number(values[at] === SCAR);
      if (!Number.isFinite(values[at])) continue;
      texels[3 * at] = (values[at] - this.low) / this.span;
      texels[3 * at + 1] = 1;
    }
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB32F, VALUES_IN_ROW, rows, 0, gl.RGB, gl.FLOAT, texels);
  }

  /** `range` is that of the colours; `cut` a plane as a normal and a distance; `isolineStep` may be 0. */
  draw({ camera, range, cut, isolineStep, linePixels }, reading = READINGS.colour) {
    const { gl } = this;
    const { canvas } = gl;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const rangeSpan = range[1] - range[0] || 1;
    for (const { kind, buffer, count } of this.shapes) {
      const uniform = (name) => gl.getUniformLocation(this.programs[kind], name);
      gl.useProgram(this.programs[kind]);
      gl.uniformMatrix3fv(uniform("turn"), true, camera.turn.flat());
      gl.uniform2f(uniform("halfSize"), width / 2, height / 2);
      gl.uniform2fv(uniform("shift"), camera.shift.map((shift) => shift * devicePixelRatio));
      gl.uniform1f(uniform("pixelsPerMm"), camera.pixelsPerMm(width, height));
      gl.uniform1f(uniform("depthPerMm"), 1 / camera.diagonal);
      gl.uniform1f(uniform("linePixels"), linePixels * devicePixelRatio);
      gl.uniform4fv(uniform("cut"), cut ?? [0, 0, 0, 1]);
      gl.uniform1i(uniform("colours"), 1);
      gl.uniform2f(uniform("scale"), this.span / rangeSpan, (this.low - range[0]) / rangeSpan);
      gl.uniform2fv(uniform("isolines"), isolineStep ? [this.span / isolineStep, (this.low / isolineStep) % 1] : [0, 0]);
      gl.uniform1f(uniform("shading"), camera.isFlat ? 0 : kind === KINDS.balls ? 0.6 : 1);
      gl.uniform1i(uniform("reading"), reading);
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      [3, 3, 1].forEach((floats, attribute) => {
        gl.enableVertexAttribArray(attribute);
        gl.vertexAttribPointer(attribute, floats, gl.FLOAT, false, 4 * VERTEX_FLOATS, 12 * attribute);
      });
      gl.drawArrays(kind === KINDS.balls ? gl.POINTS : gl.TRIANGLES, 0, count);
    }
  }

  /** A share of 1 at a CSS pixel, or null off the body. The view must then be drawn again. */
  read(view, [left, top], reading) {
    const { gl } = this;
    const pixel = new Uint8Array(4);
    const [x, y] = [left, gl.canvas.clientHeight - top].map((at) => Math.floor(at * devicePixelRatio));
    gl.enable(gl.SCISSOR_TEST);
    gl.scissor(x, y, 1, 1);
    this.draw(view, reading);
    gl.readPixels(x, y, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    gl.disable(gl.SCISSOR_TEST);
    return pixel[3] < 255 ? null : { share: (256 * pixel[0] + pixel[1]) / 65535, isKnown: pixel[2] === 255 };
  }

  valueAt(view, pixel) {
    const found = this.read(view, pixel, READINGS.value);
    return found && (found.isKnown ? this.low + this.span * found.share : NaN);
  }

  /** How far a point lies behind the surface that is seen, in mm. */
  depthOf(view, point) {
    const { camera } = view;
    const { clientWidth, clientHeight } = this.gl.canvas;
    const found = this.read(view, camera.pixelOf(point, clientWidth, clientHeight), READINGS.depth);
    return found ? (1 - 2 * found.share) * camera.diagonal - camera.seenAt(point)[2] : 0;
  }
}
