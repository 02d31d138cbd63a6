"""Writes the meshes of meshio and PyVista as files that a case can name. Neither package is imported."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tecido._array_files import as_points, write_grid
from tecido._errors import InputError

# By meshio's names, less their counts of nodes: the shape, whose corners come first.
MESHIO_SHAPES = {
    "line": ("line", 2),
    "triangle": ("triangle", 3),
    "quad": ("quadrilateral", 4),
    "tetra": ("tetrahedron", 4),
    "pyramid": ("pyramid", 5),
    "wedge": ("prism", 6),
    "hexahedron": ("hexahedron", 8),
}


def is_mesh_object(value: Any) -> bool:
    return hasattr(value, "points") and hasattr(value, "point_data") and hasattr(value, "cell_data")


def mesh_writer(mesh: Any, place: str) -> tuple[str, Callable[[Path], None]]:
    """The ending of the file's name, and what writes it."""
    if not hasattr(mesh, "cast_to_unstructured_grid"):
        return ".vtk", lambda path: _write_meshio(path, mesh, place)
    if mesh.IsA("vtkImageData"):
        return ".vti", mesh.save
    return ".vtu", lambda path: mesh.cast_to_unstructured_grid().save(path)


def _write_meshio(path: Path, mesh: Any, place: str) -> None:
    # meshio's own writers change the mesh, and fail on the sets of some that it has read.
    blocks = []
    kept = [index for index, block in enumerate(mesh.cells) if block.type != "vertex"]
    for block in (mesh.cells[index] for index in kept):
        if (name := block.type.rstrip("0123456789")) not in MESHIO_SHAPES:
            raise InputError(
                f"{place}: cells of the type {block.type} cannot be simulated. Split them first."
            )
        shape, corners = MESHIO_SHAPES[name]
        blocks.append((shape, np.asarray(block.data)[:, :corners]))
    by_cell = {
        name: np.concatenate([parts[index] for index in kept])
        for name, parts in mesh.cell_data.items()
        if kept
    }
    if (groups := by_cell.get("gmsh:physical")) is not None:
        dimensions = np.concatenate(
            [np.full(len(mesh.cells[index]), mesh.cells[index].dim) for index in kept]
        )
        by_cell["gmsh:physical"] = _distinct_tags(groups, dimensions)
    write_grid(path, as_points(mesh.points, place), blocks, mesh.point_data, by_cell)


def _distinct_tags(groups: Any, dimensions: Any) -> Any:
    """As the reader of Gmsh files does: beside volume 3, surface 3 becomes 13 and curve 3 becomes 23."""
    step = 10 ** len(str(int(groups.max())))
    tags = groups.copy()
    for dimension in (2, 1):
        clashes = (dimensions == dimension) & (groups != 0) & np.isin(groups, groups[dimensions > dimension])
        tags[clashes] += (3 - dimension) * step
    return tags
