"""A case that its caller takes through time."""

import math
import operator
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy, deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecido import _core
from tecido._array_files import as_numbers
from tecido._case import CaseBuilder, CaseSource
from tecido._errors import InputError, RunError
from tecido._geometry import Nodes
from tecido._log import Columns, Log
from tecido._options import Device, check_device
from tecido._worker import Worker

T = TypeVar("T")


class Simulation(Nodes):
    """Cardiac tissue, or species that react and diffuse, on one device. It writes no files.

    It takes the same steps as `run`, however they are grouped. The arguments are those of `run`.
    """

    def __init__(
        self,
        case: CaseSource,
        *,
        device: Device = "auto",
        set: Mapping[str, Any] | None = None,
        threads: int | None = None,
    ) -> None:
        options = check_device(device, threads)
        self._case = deepcopy(case) if isinstance(case, Mapping) else case
        self._changes = deepcopy(dict(set or {}))
        self._earlier = Log()
        with self._built(self._changes) as (builder, built):
            self._worker = Worker(builder.reword)
            self._hold(lambda job: _core.Simulation(job, built, *options))
        super().__init__(self._call(lambda core, _: core.geometry()))

    @property
    def time_ms(self) -> float:
        return self._call(lambda core, _: core.time_ms())

    @property
    def end_ms(self) -> float:
        """The case's `time.end`, beyond which it does not advance."""
        return self._call(lambda core, _: core.end_ms())

    @property
    def step_ms(self) -> float | None:
        """None for species with automatic steps, which differ."""
        return self._call(lambda core, _: core.step_ms())

    @property
    def state_names(self) -> list[str]:
        """V and the other states of all cell models, or the species."""
        return self._call(lambda core, _: core.state_names())

    @property
    def maps(self) -> dict[str, NDArray[np.float64]]:
        """Copies of the maps so far, with the names that they have in a `Result`."""
        maps = self._call(lambda core, job: core.maps(job))
        return {name: values.reshape(self.shape) for name, values in maps.items()}

    def advance(self, duration_ms: float | None = None, *, steps: int | None = None) -> None:
        """Goes on by a time, or by a number of steps.

        A time takes the fewest whole steps that reach it, and what they overshoot counts towards the next
        call. After Ctrl-C the state is that of `time_ms`, and it can go on.
        """
        if duration_ms is not None and steps is None:
            span_ms = float(duration_ms)
            self._call(lambda core, job: core.advance_by(job, span_ms))
        elif steps is not None and duration_ms is None:
            count = min(operator.index(steps), 2**62)
            self._call(lambda core, job: core.advance_steps(job, count))
        else:
            raise TypeError("advance() takes either duration_ms or steps.")

    def get(self, name: str) -> NDArray[np.float64]:
        """A copy of a state: V in mV, and others in the model's units. It is NaN where a node lacks it."""
        return self._call(lambda core, job: core.get(job, name)).reshape(self.shape)

    def set(self, name: str, values: ArrayLike) -> None:
        """Changes a state to an array of `shape`, or to one number. Nodes that lack it are passed over."""
        array = self._of_nodes(values, name)
        self._call(lambda core, job: core.set(job, name, array))

    @property
    def probes(self) -> Columns:
        """The columns of probes.csv so far."""
        return self._log().probes

    @property
    def ecg(self) -> Columns:
        """The columns of ecg.csv so far."""
        return self._log().ecg

    @property
    def beats(self) -> dict[str, Columns]:
        """For each probe, the columns of its rows of beats.csv so far."""
        return self._log().beats

    def stimulate(
        self,
        where: str | ArrayLike,
        current: str,
        duration_ms: float = 2,
        *,
        start_ms: float | None = None,
        period_ms: float | None = None,
        count: int = 1,
    ) -> None:
        """Adds pulses into the cells, from now or from a later time.

        Args:
            where: A condition of x, y and z, or a boolean array of `shape`.
            current: Such as "60 A/F".
        """
        now_ms = self.time_ms
        first_ms = now_ms if start_ms is None else float(start_ms)
        if not now_ms * (1 - 1e-9) <= first_ms < math.inf:
            raise InputError(f"start_ms: {first_ms} ms is not to come. Give {now_ms} ms or later.")
        if not 0 < duration_ms < math.inf or not 1 <= operator.index(count) < 2**40:
            raise InputError("stimulate: there is no pulse. Give a positive duration_ms and count.")
        if count > 1 and not duration_ms < (period_ms or 0) < math.inf:
            raise InputError("period_ms: several pulses need one that is longer than they are. Give it.")
        if count == 1 and period_ms is not None:
            raise InputError("count: a period_ms needs the number of pulses. Give it.")
        if not isinstance(current, str):
            raise InputError('current: it has no unit. Give a text such as "60 A/F".')
        text = where if isinstance(where, str) else ""
        mask = np.empty(0) if text else self._of_nodes(where, "where")
        self._call(
            lambda core, job: core.stimulate(
                job, text, mask, current, first_ms, duration_ms, period_ms or 0, count
            )
        )

    def ablate(self, where: str | ArrayLike) -> None:
        """Turns tissue into scar from now on. `where` is any condition of the case, or a boolean array."""
        name = f"region.ablation_{1 + sum(key.startswith('region.ablation_') for key in self._changes)}"
        self.change({name: {"where": where, "scar": True}})

    def change(self, set: Mapping[str, Any]) -> None:
        """Changes keys of the case from now on, as a branch does. It prepares the case anew."""
        changes = {key: value for key, value in self._changes.items() if key not in set} | deepcopy(dict(set))
        log = self._log() if self._call(lambda core, _: core.is_tissue()) else Log()
        with self._built(changes) as (_, built):
            self._call(lambda core, job: core.change(job, built))
        self._changes, self._earlier = changes, log

    def copy(self) -> Self:
        """Another simulation on the same device, which goes on just as this one would."""
        self._call(lambda *_: None)
        other, held, key = copy(self), self._worker.held, self._key
        other._hold(lambda job: held[key].copy(job))
        return other

    def close(self) -> None:
        """Frees the device's memory at once."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, task: Callable[[_core.Simulation, _core.Job], T]) -> T:
        if not self._release.alive:
            raise RunError("the simulation is closed. Make a new one.")
        held, key = self._worker.held, self._key
        return self._worker.call(lambda job: task(held[key], job), keeps_state=True)

    def _hold(self, make: Callable[[_core.Job], _core.Simulation]) -> None:
        self._key = self._worker.hold(make)
        self._release = weakref.finalize(self, self._worker.release, self._key)

    @contextmanager
    def _built(self, changes: Mapping[str, Any]) -> Iterator[tuple[CaseBuilder, _core.Case]]:
        with TemporaryDirectory(prefix="tecido-") as scratch:
            builder = CaseBuilder(Path(scratch))
            yield builder, builder.build(self._case, changes)

    def _log(self) -> Log:
        return self._earlier.then(self._call(lambda core, _: Log(core.probes(), core.ecg(), core.beats())))

    def _of_nodes(self, values: ArrayLike, name: str) -> NDArray[np.float64]:
        given = as_numbers(values, name)
        if given.shape not in ((), self.shape):
            raise InputError(
                f"{name}: the array has the shape {given.shape}. Give {self.shape}, or a number."
            )
        return np.ascontiguousarray(np.broadcast_to(given, self.shape), np.float64)
