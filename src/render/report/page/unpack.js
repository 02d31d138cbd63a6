// Reads the arrays that packing.hpp describes.

async function unpackCodes({ width, data }) {
  const text = atob(data);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) deflated[at] = text.charCodeAt(at);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = planes.length / width;
  // Storing a sum wraps it at the width of the codes.
  const codes = new { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[width](count);
  for (let at = 0, last = 0; at < count; last = codes[at++]) {
    let folded = 0;
    for (let byte = 0; byte < width; ++byte) folded |= planes[byte * count + at] << (8 * byte);
    codes[at] = last + ((folded >>> 1) ^ -(folded & 1));
  }
  return codes;
}

async function unpackFloats(packed) {
  return new Float32Array((await unpackCodes(packed)).buffer);
}

function valuesOfCodes(codes, { width, low, high }) {
  const step = (high - low) / (256 ** width - 2);
  const values = new Float64Array(codes.length);
  for (let at = 0; at < codes.length; ++at) values[at] = codes[at] === 0 ? NaN : low + (codes[at] - 1) * step;
  return values;
}

async function unpackRounded(packed) {
  return valuesOfCodes(await unpackCodes(packed), packed);
}

/** The geometry of a scene: a lattice, or else points as x, y and z of each in turn. */
async function unpackGeometry(scene) {
  const integers = (packed) => (packed ? unpackCodes(packed) : new Uint32Array());
  const geometry = {
    nodes: scene.nodes,
    triangles: await integers(scene.triangles),
    lines: await integers(scene.lines),
    bath: scene.bath && (await unpackCodes(scene.bath)),
    radii: scene.radii_mm && (await unpackRounded(scene.radii_mm)),
  };
  if (scene.lattice) {
    // The cells of scar follow those of the nodes.
    const cells = Uint32Array.from([...(await unpackCodes(scene.lattice.cells)), ...(await integers(scene.lattice.scar_cells))]);
    const lattice = { ...scene.lattice, cells };
    return { ...geometry, lattice, low: lattice.bounds_mm[0], high: lattice.bounds_mm[1] };
  }
  const { origin_mm: origin, offsets_mm: offsets } = scene.points;
  const points = new Float64Array(3 * scene.nodes);
  for (const axis of AXES) {
    (await unpackRounded(offsets[axis])).forEach((offset, node) => (points[3 * node + axis] = origin[axis] + offset));
  }
  const corner = (end) => AXES.map((axis) => origin[axis] + offsets[axis][end]);
  return { ...geometry, points, low: corner("low"), high: corner("high") };
}
