"""Small geometries for cases."""

import itertools

import numpy as np

# The elements that fill a square or a cube, by its corners with x fastest, and their types in VTK.
FILLINGS = {
    "triangle": (5, [(0, 1, 3), (0, 3, 2)]),
    "quadrilateral": (9, [(0, 1, 3, 2)]),
    "tetrahedron": (10, [(0, a, a + b, 7) for a, b, _ in itertools.permutations((1, 2, 4))]),
    "hexahedron": (12, [(0, 1, 3, 2, 4, 5, 7, 6)]),
    "prism": (13, [(0, 1, 3, 4, 5, 7), (0, 3, 2, 4, 7, 6)]),
}


def write_vtk(path, points, cells, kind, data=""):
    lines = [
        "# vtk DataFile Version 3.0",
        "test",
        "ASCII",
        "DATASET UNSTRUCTURED_GRID",
        f"POINTS {len(points)} double",
    ]
    lines += [" ".join(map(str, point)) for point in points]
    lines += [f"CELLS {len(cells)} {sum(len(cell) + 1 for cell in cells)}"]
    lines += [" ".join(map(str, (len(cell), *cell))) for cell in cells]
    lines += [f"CELL_TYPES {len(cells)}", *[str(kind)] * len(cells), data]
    path.write_text("\n".join(lines) + "\n")


def lattice(counts, spacing):
    """Points from the origin on, with x fastest."""
    counts = [*counts, 1, 1][:3]
    return spacing * np.indices(counts[::-1]).reshape(3, -1).T[:, ::-1].astype(float)


def write_block(path, shape, counts, spacing, shake=0.0, data="", points=None):
    """Gives the points. Those inside are moved by up to `shake` spacings."""
    points = lattice(counts, spacing) if points is None else points
    is_inner = (points > 0) & (points < points.max(axis=0))
    points += is_inner * spacing * np.random.default_rng(1).uniform(-shake, shake, points.shape)
    strides = np.cumprod([1, *counts[:-1]])
    corners = lattice([2] * len(counts), 1)[:, : len(counts)].astype(int) @ strides
    firsts = lattice([count - 1 for count in counts], 1)[:, : len(counts)].astype(int) @ strides
    kind, elements = FILLINGS[shape]
    write_vtk(path, points, [first + corners[list(own)] for first in firsts for own in elements], kind, data)
    return points


def voxels_on(counts, spacing):
    """A [geometry] whose nodes are `lattice(counts, spacing)`."""
    return {
        "origin": [f"{-spacing / 2} mm"] * len(counts),
        "size": [f"{count * spacing} mm" for count in counts],
        "spacing": f"{spacing} mm",
    }


def write_image(path, labels_at, voxels, spacing_mm=1.0, offset=(0.13, 0.31, 0.27)):
    """A NRRD file of the labels at the voxels' centres, about an origin that is off the lattice."""
    sizes = np.broadcast_to(voxels, 3)
    axes = [
        (np.arange(size) - (size - 1) / 2 + shift) * spacing_mm
        for size, shift in zip(sizes, offset, strict=True)
    ]
    labels = np.broadcast_to(labels_at(*np.meshgrid(*axes, indexing="ij")), sizes).astype("uint8")
    header = [
        "NRRD0004",
        "type: uint8",
        "dimension: 3",
        "sizes: {} {} {}".format(*sizes),
        "space dimension: 3",
        f"space directions: ({spacing_mm},0,0) (0,{spacing_mm},0) (0,0,{spacing_mm})",
        "space origin: ({},{},{})".format(*(axis[0] for axis in axes)),
        'space units: "mm" "mm" "mm"',
        "encoding: raw\n\n",
    ]
    path.write_bytes("\n".join(header).encode() + labels.tobytes("F"))
    return labels
