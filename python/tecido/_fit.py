"""A case that is fitted to measurements, or to a cost of the user's own."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecido import _core
from tecido._case import CaseSource
from tecido._errors import InputError
from tecido._options import Device, check_device
from tecido._result import Result
from tecido._study import run_study


@dataclass(frozen=True)
class Trial:
    """One beat that a fit tries. Its nodes are those of the search's grid."""

    time_ms: NDArray[np.float64]
    #: Each independent lead at those times, without any gain.
    ecg_mV: dict[str, NDArray[np.float64]]
    #: Of (nodes, 3). They are the same in every trial.
    positions_mm: NDArray[np.float64]
    #: It is infinite where the wave does not come.
    activation_ms: NDArray[np.float32]
    #: It is empty if the case has no cells.
    apd90_ms: NDArray[np.float32]


class Fit(Result):
    """What a fit found. Its maps are on the search's grid, and have the ensemble's spread."""

    #: The fitted case, for `tecido.run`.
    case: dict[str, Any]
    #: The cases of all members, with that one first.
    ensemble: list[dict[str, Any]]
    #: The run of the fitted case.
    beat: Result

    def __init__(self, folder: Path, is_kept: bool) -> None:
        super().__init__(folder, is_kept=is_kept)
        names = ["fitted", *(f"member-{n + 1}" for n in range(1, self.summary["ensemble"]["members"]))]
        self.ensemble = [tomllib.loads((folder / f"{name}.toml").read_text("utf-8")) for name in names]
        self.case = self.ensemble[0]
        self.beat = Result(folder / "beat", is_kept=is_kept)

    def __repr__(self) -> str:
        return f"<tecido.Fit at a cost of {self.summary['cost']:.4g}, with {len(self.ensemble)} members>"


def fit(
    case: CaseSource,
    out: str | os.PathLike[str] | None = None,
    *,
    cost: Callable[[Trial], ArrayLike] | None = None,
    overwrite: bool = False,
    device: Device = "auto",
    set: Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Fit:
    """Finds the values of a case's `fit` table, as the command `tecido fit` does.

    Args:
        case: A TOML file, or a dict with the same keys, which may hold NumPy arrays.
        out: The output folder. The same call goes on from where it stopped, unless it has a `cost`. Without
            a folder, the files last only as long as the result.
        cost: Takes a trial, and gives either an array of errors, whose squares are summed, or one such
            sum. That is added to the cost of any measurements. It is called from several threads.
        overwrite: Replaces the results in that folder.
        device: "auto" takes a GPU if one can be used.
        set: Changes keys of the case.
        threads: Of the CPU.
        progress: Prints each stage on standard error.

    Raises:
        InputError: The case, a recording or an argument is wrong.
        RunError: Anything else went wrong. An exception of `cost` is passed on as it is.
    """
    on_device, thread_count = check_device(device, threads)
    errors_of = None if cost is None else _as_errors(cost)
    return run_study(
        case,
        dict(set or {}),
        out,
        lambda job, built, folder: _core.fit(
            job, built, folder, bool(overwrite), on_device, thread_count, bool(progress), errors_of
        ),
        Fit,
    )[0]


def _as_errors(cost: Callable[[Trial], ArrayLike]) -> Callable[["_core._Trial"], NDArray[np.float64]]:
    def errors_of(parts: "_core._Trial") -> NDArray[np.float64]:
        time_ms, ecg_mV, positions_mm, activation_ms, apd90_ms = parts
        given = cost(Trial(time_ms, ecg_mV, positions_mm.reshape(-1, 3), activation_ms, apd90_ms))
        values = np.asarray(given, dtype=np.float64)
        if not np.isfinite(values).all() or (values.ndim == 0 and values < 0):
            raise InputError(f"cost: it gave {given!r:.80}. Give finite errors, or one number of 0 or more.")
        return (np.sqrt(values) if values.ndim == 0 else values).ravel()

    return errors_of
