"""Replaces the arrays in a case by settings that name files."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecido._array_files import as_numbers, as_points, write_mesh, write_table, write_values
from tecido._errors import InputError
from tecido._mesh_objects import is_mesh_object, mesh_writer
from tecido._settings import TABLE_KEYS, Key, Settings, dotted

# An array at or just under one of these keys is a short list, and no field.
LIST_KEYS = {"size", "origin", "offset", "tags", "voltage_range", "cell_length", "cell_width", "velocity"}
LIST_KEYS |= {"uniform", "log_uniform", "normal", "log_normal", "record", "formats", "skip_passes"}
POSITION_TABLES = {"probes", "electrodes"}
DIRECTION_KEYS = {"fibre", "sheet"}
# At these it is a list if it has up to three values.
AXIS_KEYS = DIRECTION_KEYS | {"conductivity", "intracellular", "extracellular"}

LABELS = "voxel_labels"


class ArrayFiles:
    """The files for the arrays of one case. Their folder is made when the first is written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writers: dict[Path, Callable[[Path, tuple[int, ...]], None]] = {}
        self._fields: list[str] = []
        #: How messages speak of a file or a name that was made up here, and how the user would.
        self.user_terms: dict[str, str] = {}

    def replace_in(self, settings: Settings) -> Settings:
        settings = dict(settings)
        for key in [key for key, value in settings.items() if is_mesh_object(value)]:
            self._use_mesh_object(key, settings)
        if ("geometry", "labels") in settings:
            _use_labels(settings)
        if ("geometry", "points") in settings:
            self._use_points(settings)
        replaced: Settings = {}
        for key, value in settings.items():
            if key[:1] == ("sweep",):
                replaced[key] = value
            elif key in TABLE_KEYS and isinstance(value, np.ndarray | Mapping | list):
                replaced[key] = self._add_table(key, value)
            elif len(key) == 2 and key[0] == "data" and _is_field(value):
                self._add_data(key[1], key, value, replaced)
            else:
                replaced[key] = self._replace_fields(key, value, replaced)
        if settings.get(("physics",)) == "cell" and self._fields:
            raise InputError(f"{self._fields[0]}: a cell has no fields. Give values in population.table.")
        return replaced

    def write(self, box_shape: tuple[int, ...]) -> None:
        """`box_shape` is empty unless the geometry is a box."""
        try:
            for path, write in self._writers.items():
                self._folder.mkdir(parents=True, exist_ok=True)
                write(path, box_shape)
        except OSError as error:
            raise InputError(f"cannot write in {self._folder}: {error.strerror}. Give another.") from None

    def _add(self, name: str, key: Key, write: Callable[[Path, tuple[int, ...]], None]) -> Path:
        path = self._folder / name
        self._writers[path] = write
        self.user_terms[str(path)] = f"the array {dotted(key)}"
        return path

    def _use_mesh_object(self, key: Key, settings: Settings) -> None:
        if key not in (("geometry", "mesh"), ("geometry", "file")) and (key[0] != "data" or len(key) == 1):
            raise InputError(
                f"{dotted(key)}: a mesh cannot stand here. Give it as geometry.mesh, or under data."
            )
        ending, write = mesh_writer(settings.pop(key), dotted(key))
        file_key = ("geometry", "file") if key[0] == "geometry" else (*key[:2], "file")
        if file_key in settings:
            raise InputError(f"{dotted(key)}: it takes the place of {dotted(file_key)}. Remove one.")
        name = f"mesh_{len(self._writers)}{ending}"
        settings[file_key] = self._add(name, key, lambda path, _: write(path))

    def _use_points(self, settings: Settings) -> None:
        key = ("geometry", "points")
        given = settings.pop(key)
        if ("geometry", "file") in settings:
            raise InputError("geometry.points: they take the place of geometry.file. Remove one.")
        if ("geometry", "unit") not in settings:
            raise InputError('geometry.unit: the points need one. Add it, as in "unit": "mm".')
        if settings.get(("geometry", "type")) == "cloud":
            settings["geometry", "file"] = self._add_table(key, given)
            return
        points = as_points(given, dotted(key))
        shapes = [each for each in settings if each[:2] == ("geometry", "elements") and len(each) == 3]
        if not shapes:
            raise InputError('geometry.elements: a mesh needs them by shape, as in {"triangle": corners}.')
        elements = {each[2]: settings.pop(each) for each in shapes}
        tags = settings.pop(("geometry", "element_tags"), None)
        settings["geometry", "file"] = self._add(
            "mesh.vtk", key, lambda path, _: write_mesh(path, points, elements, tags)
        )

    def _add_table(self, key: Key, table: Any) -> Path:
        place = dotted(key)
        if isinstance(table, Mapping):
            columns = table
        elif key[1] in ("nodes", "points"):
            columns = dict(zip("xyz", as_points(table, place).T, strict=False))
        elif key[1] == "edges" and (ends := as_numbers(table, place, whole=True)).shape[1:] == (2,):
            columns = {"from": ends[:, 0], "to": ends[:, 1]}
        else:
            other = ", or an array of (edges, 2)" if key[1] == "edges" else ""
            raise InputError(f"{place}: this is no table. Give a dict of columns{other}.")
        return self._add(f"{key[1]}.csv", key, lambda path, _: write_table(path, columns, place))

    def _replace_fields(self, key: Key, value: Any, into: Settings) -> Any:
        numbers, unit = _split_unit(value)
        if not isinstance(numbers, np.ndarray) or numbers.ndim == 0:
            if unit is not None:
                return f"{float(numbers)!r} {unit}"
            if isinstance(value, list | tuple):
                return [self._replace_fields(key, item, into) for item in value]
            return value
        is_list = key[-1] in LIST_KEYS or not POSITION_TABLES.isdisjoint(key[-2:-1])
        if is_list or (key[-1] in AXIS_KEYS and numbers.ndim == 1 and len(numbers) <= 3):
            return numbers if unit is None else [f"{each!r} {unit}" for each in numbers.ravel().tolist()]
        name = f"{re.sub('[^0-9A-Za-z]', '_', dotted(key))}_{len(self._writers)}"
        self._add_data(name, key, value, into)
        return f"{name} > 0.5" if key[-1] == "where" and numbers.dtype == bool else name

    def _add_data(self, name: str, key: Key, value: Any, into: Settings) -> None:
        numbers, unit = _split_unit(value)
        key = ("geometry", "labels") if name == LABELS else key
        array = as_numbers(numbers, dotted(key))
        if not (name.isascii() and name.isidentifier()):
            raise InputError(f"data.{name}: this cannot stand in an expression. Use letters, digits and _.")
        self._fields.append(dotted(key))
        into["data", name] = {}
        into["data", name, "file"] = self._add(
            f"{name}.dat", key, lambda path, box_shape: write_values(path, _as_rows(array, key, box_shape))
        )
        if unit is not None:
            into["data", name, "unit"] = unit
        self.user_terms[f"data.{name}.file: "] = ""
        self.user_terms[f"data.{name}.unit"] = dotted(key)


def _split_unit(value: Any) -> tuple[Any, str | None]:
    if (
        isinstance(value, tuple)
        and len(value) == 2
        and isinstance(value[0], np.ndarray | np.number | int | float)
        and isinstance(value[1], str)
    ):
        return value[0], value[1]
    return value, None


def _is_field(value: Any) -> bool:
    return isinstance(_split_unit(value)[0], np.ndarray)


def _as_rows(array: NDArray[Any], key: Key, box_shape: tuple[int, ...]) -> NDArray[Any]:
    """A row for each node, element or voxel."""
    endings: list[tuple[int, ...]]
    endings = [(3,)] if key[-1] in DIRECTION_KEYS else [(), (3,)] if key[0] == "data" else [()]
    starts = [box_shape, (int(np.prod(box_shape)),)] if box_shape else [array.shape[:1]]
    for start in starts:
        for ending in endings:
            if array.shape == start + ending and array.size > 0:
                return array.reshape(-1, *ending or (1,))
    wanted = (
        f"{box_shape + endings[0]}, with x as the last axis of the box"
        if box_shape
        else f"one {'vector' if endings[0] else 'value'} for each node or each element"
    )
    raise InputError(f"{dotted(key)}: the array has the shape {array.shape}. Give {wanted}.")


def _use_labels(settings: Settings) -> None:
    """An image becomes a whole box, so that results have its shape. A box has no tags of its own."""
    labels = as_numbers(settings.pop(("geometry", "labels")), "geometry.labels", whole=True)
    if not 1 <= labels.ndim <= 3 or not labels.any():
        raise InputError("geometry.labels: give an array of 1 to 3 axes, which is not 0 in the tissue.")
    for taken in (("geometry", "size"), ("geometry", "level_set"), ("geometry", "file"), ("define", "tag")):
        if taken in settings:
            raise InputError(f"{dotted(taken)}: geometry.labels takes its place. Remove one.")
    spacing, unit = _split_unit(settings.get(("geometry", "spacing")))
    length = re.fullmatch(r"\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*([^\d\s.].*)", f"{spacing} {unit or ''}")
    if length is None:
        raise InputError('geometry.spacing: the labels need a length, as in "spacing": "0.1 mm".')
    settings["geometry", "size"] = [
        f"{count * float(length[1])!r} {length[2]}" for count in labels.shape[::-1]
    ]
    settings["data", LABELS] = labels
    settings["define", "tag"] = LABELS

    present = [int(label) for label in np.unique(labels) if label != 0]
    tissue = f"{LABELS} != 0"
    for key in [
        key for key in settings if key[-1] == "tags" and len(key) == (2 if key[0] == "geometry" else 3)
    ]:
        tags = np.ravel(settings.pop(key)).tolist()
        if not tags or any(tag not in present for tag in tags):
            raise InputError(f"{dotted(key)}: {tags} are not all labels. Choose from {present}.")
        condition = " or ".join(f"{LABELS} == {int(tag)}" for tag in tags)
        where = (*key[:-1], "where")
        if key[0] == "geometry":
            tissue = condition
        elif not isinstance(given := settings.get(where, ""), str):
            raise InputError(f"{dotted(where)}: beside tags it must be a text. Put them into the array.")
        else:
            settings[where] = f"({given}) and ({condition})" if given else condition
    settings["geometry", "level_set"] = f"if({tissue}, -1, 1)"
