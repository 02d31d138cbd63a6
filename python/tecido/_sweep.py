"""A case that is run once for each of several values."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from tecido import _core
from tecido._case import CaseSource
from tecido._errors import InputError, RunError, TecidoWarning
from tecido._options import Device, check_device
from tecido._result import Result
from tecido._study import run_study
from tecido._tables import Table, read_table


class Sweep:
    """What a sweep found. `sweep[i]` reads the whole result of the run in row i of the table."""

    #: The output folder, or None if the sweep had none.
    folder: Path | None
    #: The columns of sweep.csv, with a row for each run: its values, its "status" and its results.
    table: Table
    #: summary.json, which counts the runs and lists the warnings.
    summary: dict[str, Any]

    def __init__(self, folder: Path, is_kept: bool) -> None:
        self.folder = folder if is_kept else None
        self.table = read_table(folder / "sweep.csv")
        self.summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
        self._folder = folder

    def __len__(self) -> int:
        return len(self.table["status"])

    def __getitem__(self, row: int) -> Result:
        if (status := self.table["status"][row]) != "ok":
            raise RunError(f"the run in row {row} has no result: {status}")
        return Result(self._folder / self.table["folder"][row], is_kept=self.folder is not None)

    def __iter__(self) -> Iterator[Result]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<tecido.Sweep of {len(self)} runs, of which {self.summary['runs']['ok']} are ok>"


def sweep(
    case: CaseSource,
    vary: Mapping[str, Iterable[Any] | Mapping[str, Any]] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    combine: Literal["grid", "together"] | None = None,
    overwrite: bool = False,
    device: Device = "auto",
    set: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> Sweep:
    """Runs a case for each of several values, as the command `tecido sweep` does.

    A run that fails gives a warning, and does not stop the others.

    Args:
        case: A TOML file, or a dict with the same keys, which may hold NumPy arrays and a `sweep` of its own.
        vary: The values of each key, as in {"model.scale.gKr": np.linspace(0.2, 1.5, 100)}, or a range.
        out: The output folder. The same call goes on with the runs that it lacks. Without one, the files last
            only as long as the result.
        combine: "grid" runs every combination, and "together" takes one value of each key at a time.
        overwrite: Removes the runs in that folder first.
        device: "auto" takes a GPU if one can be used.
        set: Changes keys of the case for all runs.
        threads: Of the CPU, for all runs together.

    Raises:
        InputError: The case, a value or an argument is wrong.
        RunError: The sweep as a whole could not go on.
    """
    on_device, thread_count = check_device(device, threads)
    changes: dict[str, Any] = {"output.pictures": False} if out is None else {}
    changes |= dict(set or {})
    changes |= {f"sweep.vary.{key}": _as_values(key, values) for key, values in (vary or {}).items()}
    if combine is not None:
        changes["sweep.combine"] = combine

    result, reword = run_study(
        case,
        changes,
        out,
        lambda job, built, folder: _core.sweep(job, built, folder, bool(overwrite), on_device, thread_count),
        Sweep,
    )
    for message in result.summary["warnings"]:
        warnings.warn(reword(message), TecidoWarning, stacklevel=2)
    if failures := [status for status in result.table["status"] if status != "ok"]:
        message = f"{len(failures)} of {len(result)} runs have no result. The first {failures[0]}"
        warnings.warn(reword(message), TecidoWarning, stacklevel=2)
    return result


def _as_values(key: str, values: Any) -> Any:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"vary: {key} has a single value. Give a list of them, or move it to set.")
    if isinstance(values, Mapping):
        return values
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]
