"""Simulates living tissue on GPUs and CPUs. A case is a TOML file, or a dict with the same keys."""

from tecido._core import version as _version
from tecido._errors import InputError, RunError, TecidoWarning
from tecido._fit import Fit, Trial, fit
from tecido._result import Result, load
from tecido._run import run
from tecido._simulation import Simulation
from tecido._sweep import Sweep, sweep

__version__: str = _version

__all__ = [
    "Fit",
    "InputError",
    "Result",
    "RunError",
    "Simulation",
    "Sweep",
    "TecidoWarning",
    "Trial",
    "fit",
    "load",
    "run",
    "sweep",
]
