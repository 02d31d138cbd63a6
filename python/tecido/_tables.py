"""Reads the CSV files of an output folder."""

import csv
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecido._errors import InputError

Table = dict[str, NDArray[Any]]

# The apostrophe that keeps a spreadsheet from taking a text for a formula.
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@\t\r])")


def read_table(path: Path) -> Table:
    try:
        with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            columns = list(zip_longest(*filter(None, csv.reader(file)), fillvalue=""))
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: it cannot be read ({error}). Repair it, or move it away.") from None
    return {FORMULA_GUARD.sub("", column[0]): _as_array(column[0], column[1:]) for column in columns}


def _as_array(heading: str, cells: Sequence[str]) -> NDArray[Any]:
    # Names are text even where they look like numbers.
    if heading != "name":
        try:
            return np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            pass
    return np.array([FORMULA_GUARD.sub("", cell) for cell in cells], dtype=str)
