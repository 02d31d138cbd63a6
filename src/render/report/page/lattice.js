// The shapes of a lattice of voxels.

const QUAD = [[0, 0], [1, 0], [1, 1], [0, 1]];
const QUAD_TRIANGLES = [0, 1, 2, 0, 2, 3];

/** The sides of a cell. A cable is given a breadth, to be seen. */
function cellSides({ lattice, low, high }) {
  const sides = AXES.map((axis) => (high[axis] - low[axis]) / lattice.size[axis]);
  if (lattice.dimension === 1) sides[1] = (high[0] - low[0]) / 14;
  return sides;
}

function cellIndices(cell, [columns, rows]) {
  return [cell % columns, Math.floor(cell / columns) % rows, Math.floor(cell / (columns * rows))];
}

/** A cable or a sheet, as squares of one value each. */
function tileShapes(geometry, hidden) {
  const { size, cells } = geometry.lattice;
  const sides = cellSides(geometry);
  const vertices = new Float32Array(QUAD_TRIANGLES.length * VERTEX_FLOATS * cells.length);
  let next = 0;
  cells.forEach((cell, node) => {
    if (hidden?.[node]) return;
    const [x, y] = cellIndices(cell, size);
    for (const corner of QUAD_TRIANGLES) {
      vertices[next] = (x + QUAD[corner][0] - size[0] / 2) * sides[0];
      vertices[next + 1] = (y + QUAD[corner][1] - size[1] / 2) * sides[1];
      vertices[next + 5] = 1;
      vertices[next + 6] = node;
      next += VERTEX_FLOATS;
    }
  });
  return { shapes: [{ kind: KINDS.faces, vertices: vertices.subarray(0, next) }] };
}

/** The nodes of a lattice by their cells, inside a rim of empty ones. */
class CellGrid {
  constructor({ size, cells }, hidden) {
    this.strides = [1, size[0] + 2, (size[0] + 2) * (size[1] + 2)];
    this.nodes = new Int32Array(this.strides[2] * (size[2] + 2)).fill(-1);
    cells.forEach((cell, node) => (this.nodes[this.placeOf(cellIndices(cell, size))] = hidden?.[node] ? -1 : node));
  }

  /** Of a cell, and of its lowest corner. */
  placeOf([x, y, z]) {
    return x + 1 + (y + 1) * this.strides[1] + (z + 1) * this.strides[2];
  }

  nodesAround(corner) {
    const [, row, plane] = this.strides;
    const below = [0, 1, row, row + 1, plane, plane + 1, plane + row, plane + row + 1];
    return below.map((offset) => this.nodes[corner - offset]).filter((node) => node >= 0);
  }
}

/** The open faces of the cells from `begin` to before `end`; of a sheet, their undersides. */
function openFaces(lattice, grid, begin, end) {
  const faces = { corners: [], around: [], quads: [], isOnSide: [] };
  const cornerAt = new Int32Array(grid.nodes.length).fill(-1);
  const addQuad = (indices, axis, side) => {
    faces.isOnSide.push(indices[axis] + side === (side ? end : begin)[axis]);
    for (const [u, v] of QUAD) {
      const corner = [...indices];
      corner[axis] += side;
      corner[(axis + 1) % 3] += u;
      corner[(axis + 2) % 3] += v;
      const place = grid.placeOf(corner);
      if (cornerAt[place] < 0) {
        cornerAt[place] = faces.around.push(grid.nodesAround(place)) - 1;
        faces.corners.push(...corner);
      }
      faces.quads.push(cornerAt[place]);
    }
  };
  for (const cell of lattice.cells) {
    const indices = cellIndices(cell, lattice.size);
    const place = grid.placeOf(indices);
    if (grid.nodes[place] < 0 || indices.some((index, axis) => index < begin[axis] || index >= end[axis])) continue;
    if (lattice.dimension < 3) addQuad(indices, 2, 0);
    for (let axis = 0; axis < 3 && lattice.dimension === 3; ++axis) {
      if (indices[axis] === begin[axis] || grid.nodes[place - grid.strides[axis]] < 0) addQuad(indices, axis, 0);
      if (indices[axis] === end[axis] - 1 || grid.nodes[place + grid.strides[axis]] < 0) addQuad(indices, axis, 1);
    }
  }
  return faces;
}

/** Rounds the stairs off. A corner moves by less than half a cell, and never off a side of the box or the cut. */
function relaxed({ corners, quads }, begin, end) {
  const points = Float32Array.from(corners);
  for (let round = 0; round < 8; ++round) {
    const sums = new Float32Array(points.length);
    const counts = new Float32Array(points.length / 3);
    quads.forEach((corner, at) => {
      const next = quads[at % 4 === 3 ? at - 3 : at + 1];
      for (let axis = 0; axis < 3; ++axis) {
        sums[3 * corner + axis] += points[3 * next + axis];
        sums[3 * next + axis] += points[3 * corner + axis];
      }
      ++counts[corner];
      ++counts[next];
    });
    corners.forEach((start, at) => {
      if (start === begin[at % 3] || start === end[at % 3]) return;
      const mean = sums[at] / counts[Math.floor(at / 3)];
      points[at] = clamp(0.25 * points[at] + 0.75 * mean, start - 0.48, start + 0.48);
    });
  }
  return points;
}

/** A solid less what is cut away, or a sheet. Its values are means over the nodes `around` each corner. */
function skinShapes(geometry, hidden, cut) {
  const { lattice } = geometry;
  const [begin, end] = [[0, 0, 0], [...lattice.size]];
  if (cut) {
    const level = Math.round(cut.share * lattice.size[cut.axis]);
    if (cut.sense > 0) end[cut.axis] = Math.max(level, 1);
    else begin[cut.axis] = Math.min(level, lattice.size[cut.axis] - 1);
  }
  const faces = openFaces(lattice, new CellGrid(lattice, hidden), begin, end);
  const sides = cellSides(geometry);
  const inCells = lattice.dimension === 3 ? relaxed(faces, begin, end) : Float32Array.from(faces.corners);
  const points = inCells.map((index, at) => (index - lattice.size[at % 3] / 2) * sides[at % 3]);
  const [plane, curved] = [[], []];
  faces.isOnSide.forEach((isOnSide, quad) => {
    (isOnSide ? plane : curved).push(...QUAD_TRIANGLES.map((corner) => faces.quads[4 * quad + corner]));
  });
  return { shapes: [facesShape(points, plane), facesShape(points, curved, 6)], around: faces.around };
}

/** NaN where most have no value, and infinite where most are scar. */
function meansAround(values, around) {
  const means = new Float64Array(around.length);
  around.forEach((nodes, corner) => {
    let [sum, count, scar] = [0, 0, 0];
    for (const node of nodes) {
      if (values[node] === SCAR) ++scar;
      if (!Number.isFinite(values[node])) continue;
      sum += values[node];
      ++count;
    }
    means[corner] = 2 * scar > nodes.length ? SCAR : 2 * count >= nodes.length - scar ? sum / count : NaN;
  });
  return means;
}
