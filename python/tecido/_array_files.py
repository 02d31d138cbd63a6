"""Writes a user's arrays in formats that a case can name."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from tecido._errors import InputError
from tecido._geometry import CORNERS

VTK_TYPES = dict(zip(CORNERS, (3, 5, 9, 10, 14, 13, 12), strict=True))
ROWS_AT_A_TIME = 1 << 16


def as_numbers(value: Any, place: str, *, whole: bool = False) -> NDArray[Any]:
    """Masked items become NaN, and conditions 1 or 0."""
    try:
        array = np.asanyarray(value)
    except ValueError:
        raise InputError(f"{place}: the rows differ in length. Give a rectangular array.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{place}: the array holds {array.dtype}. Give real numbers.")
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(float), np.nan)
    if whole and not np.all((array == np.round(array)) & (np.abs(array.astype(float)) < 2e9)):
        raise InputError(f"{place}: the array holds other values than whole numbers. Give integers.")
    return np.asarray(array, np.int32 if whole or array.dtype.kind == "b" else np.float64)


def as_points(value: Any, place: str) -> NDArray[np.float64]:
    points = as_numbers(value, place)
    if points.ndim != 2 or not 1 <= points.shape[1] <= 3 or len(points) == 0:
        raise InputError(f"{place}: the array has the shape {points.shape}. Give (nodes, 1 to 3).")
    if not np.isfinite(points).all():
        raise InputError(f"{place}: row {np.argwhere(~np.isfinite(points))[0, 0]} is not finite. Correct it.")
    return points


def write_values(path: Path, rows: NDArray[Any]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=" ", lineterminator="\n")
        for first in range(0, len(rows), ROWS_AT_A_TIME):
            writer.writerows(rows[first : first + ROWS_AT_A_TIME].tolist())


def write_table(path: Path, columns: Mapping[str, Any], place: str) -> None:
    arrays = [np.asarray(column) for column in columns.values()]
    if len({array.shape for array in arrays}) != 1 or arrays[0].ndim != 1:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise InputError(f"{place}: the columns have the shapes [{shapes}]. Give flat ones of one length.")
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        cells = ((array.astype(int) if array.dtype == bool else array).tolist() for array in arrays)
        writer.writerows(zip(*cells, strict=True))


def write_mesh(path: Path, points: NDArray[np.float64], elements: dict[str, Any], tags: Any) -> None:
    """`tags` may be None."""
    by_cell = {}
    if tags is not None:
        by_cell["tag"] = as_numbers(tags, "geometry.element_tags", whole=True)
        count = sum(len(_as_corners(shape, corners, len(points))) for shape, corners in elements.items())
        if by_cell["tag"].shape != (count,):
            raise InputError(
                f"geometry.element_tags: the array has the shape {by_cell['tag'].shape}. Give ({count},): "
                "a tag for each element."
            )
    write_grid(path, points, list(elements.items()), {}, by_cell)


def write_grid(
    path: Path,
    points: NDArray[np.float64],
    elements: list[tuple[str, Any]],
    by_node: Mapping[str, Any],
    by_cell: Mapping[str, Any],
) -> None:
    """In VTK's binary legacy format. Arrays of anything but numbers are left out."""
    blocks = [_as_corners(shape, corners, len(points)) for shape, corners in elements]
    counts = [len(block) for block in blocks]
    cells = np.concatenate([[], *(np.insert(block, 0, block.shape[1], axis=1).ravel() for block in blocks)])
    types = np.repeat([VTK_TYPES[shape] for shape, _ in elements], counts)
    with path.open("wb") as file:

        def put(heading: str, array: NDArray[Any], stored: str) -> None:
            file.writelines([heading.encode(), b"\n", array.astype(stored).tobytes(), b"\n"])

        file.write(b"# vtk DataFile Version 3.0\ntecido\nBINARY\nDATASET UNSTRUCTURED_GRID\n")
        put(f"POINTS {len(points)} double", np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), ">f8")
        put(f"CELLS {sum(counts)} {len(cells)}", cells, ">i4")
        put(f"CELL_TYPES {sum(counts)}", types, ">i4")
        for section, items, arrays in (("POINT", len(points), by_node), ("CELL", sum(counts), by_cell)):
            for name, values in arrays.items():
                if (array := np.asarray(values)).dtype.kind not in "biuf" or array.size == 0:
                    continue
                sizes = f"{array.size // len(array)} {len(array)}"
                put(f"{section}_DATA {items}\nFIELD data 1\n{quote(name)} {sizes} double", array, ">f8")


def _as_corners(shape: str, value: Any, nodes: int) -> NDArray[np.int32]:
    place = f"geometry.elements.{shape}"
    if shape not in CORNERS:
        raise InputError(f"{place}: there is no such shape. Choose from {', '.join(CORNERS)}.")
    corners = as_numbers(value, place, whole=True)
    if corners.ndim != 2 or corners.shape[1] != CORNERS[shape]:
        raise InputError(f"{place}: the array has the shape {corners.shape}. Give (n, {CORNERS[shape]}).")
    if len(wrong := np.argwhere((corners < 0) | (corners >= nodes))) > 0:
        row, column = wrong[0]
        raise InputError(
            f"{place}: row {row} has the node {corners[row, column]}. Count the nodes from 0 to {nodes - 1}."
        )
    return corners
