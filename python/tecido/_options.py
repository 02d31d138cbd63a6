"""Checks of the arguments that `run` and `Simulation` share."""

from numbers import Integral
from typing import Literal

from tecido._errors import InputError

Device = Literal["auto", "cpu", "gpu"]

MOST_THREADS = 4096


def check_device(device: Device, threads: int | None) -> tuple[str, int]:
    """Gives both as the library takes them."""
    if device not in ("auto", "cpu", "gpu"):
        raise InputError(f'device: {device!r} is no device. Give "auto", "cpu" or "gpu".')
    if threads is not None and not (isinstance(threads, Integral) and 1 <= threads <= MOST_THREADS):
        raise InputError(f"threads: {threads!r} is no count. Give 1 to {MOST_THREADS}, or None for all.")
    return device, int(threads or 0)
