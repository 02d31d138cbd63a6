"""A case that its caller takes through time."""

import operator
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecido import _core
from tecido._array_files import as_numbers
from tecido._case import CaseBuilder, CaseSource
from tecido._errors import InputError
from tecido._geometry import Nodes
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
        with TemporaryDirectory(prefix="tecido-") as scratch:
            builder = CaseBuilder(Path(scratch))
            built = builder.build(case, set or {})
            self._worker = Worker(builder.reword)
            held = self._worker.held
            try:
                self._worker.call(lambda job: held.append(_core.Simulation(job, built, *options)))
            except BaseException:
                self.close()
                raise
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
        given = as_numbers(values, name)
        if given.shape not in ((), self.shape):
            raise InputError(
                f"{name}: the array has the shape {given.shape}. Give {self.shape}, or a number."
            )
        array = np.ascontiguousarray(np.broadcast_to(given, self.shape), np.float64)
        self._call(lambda core, job: core.set(job, name, array))

    def close(self) -> None:
        """Frees the device's memory at once."""
        self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, task: Callable[[_core.Simulation, _core.Job], T]) -> T:
        held = self._worker.held
        return self._worker.call(lambda job: task(held[0], job), keeps_state=True)
