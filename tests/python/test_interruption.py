"""The cases here would run for a long time, so the tests are quick only if they are interrupted."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from cases import cell, plates, sheet, species

import tecido

pytestmark = pytest.mark.filterwarnings("ignore:.*steps have reached only")

ENDLESS = {
    "tissue": sheet(time={"end": "1e7 ms", "step": "0.02 ms"}, output={"trace_every": "100 ms"}),
    "species": species(time={"end": "5e4 day"}),
    "cells": cell(
        pacing={"beats": 1_000_000}, population={"size": 2000, "scale": {"tau_in": {"uniform": [1, 2]}}}
    ),
    "potential": plates(
        geometry={"size": ["4 mm", "2 mm"], "spacing": "0.004 mm"},
        solver={"preconditioner": "jacobi", "max_iterations": 1_000_000},
        electrodes={f"e{index}": [f"{0.5 + index / 10} mm", "0 mm"] for index in range(30)},
    ),
}


@contextmanager
def ctrl_c_when(is_due):
    """The watcher is a Python thread, so this also needs the GIL to be free."""
    is_over = threading.Event()

    def watch():
        while not is_over.wait(0.2):
            if is_due():
                return os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        is_over.set()
        watcher.join()
        signal.signal(signal.SIGINT, earlier)


def has_started():
    return any(Path().glob("*/case.toml"))


@pytest.mark.parametrize("physics", ENDLESS)
def test_run_stops_and_leaves_nothing(physics, device):
    with ctrl_c_when(has_started):
        tecido.run(ENDLESS[physics], device=device)
    assert not list(Path().iterdir())
    assert tecido.run(sheet(), device=device).summary["activation"]["fraction"] == 1


def test_prepacing_stops():
    with ctrl_c_when(lambda: True):
        tecido.Simulation(sheet(prepace={"beats": 100_000}))


@pytest.mark.parametrize(("physics", "parts"), [("tissue", 1), ("tissue", 2), ("species", 1)])
def test_run_with_a_folder_leaves_a_checkpoint(physics, parts, device):
    with ctrl_c_when(has_started):
        tecido.run(ENDLESS[physics], "out", device=device, parts=parts)
    assert Path("out/checkpoint.tecido").exists()
    stopped = tecido.load("out")
    assert stopped.summary == {}
    assert all(values.shape == stopped.shape for values in stopped.maps.values()) and stopped.maps


def test_advance_stops_after_a_whole_step(device):
    simulation = tecido.Simulation(ENDLESS["tissue"], device=device)
    with ctrl_c_when(lambda: True):
        simulation.advance(1e7)
    simulation.advance(1)
    unbroken = tecido.Simulation(ENDLESS["tissue"], device=device)
    unbroken.advance(simulation.time_ms)
    assert np.array_equal(simulation.get("h"), unbroken.get("h"))


def test_the_interpreters_handlers_serve_during_a_run():
    handled = []
    earlier = signal.signal(signal.SIGUSR1, lambda *_: handled.append(True))
    try:
        with ctrl_c_when(lambda: handled or (has_started() and os.kill(os.getpid(), signal.SIGUSR1))):
            tecido.run(ENDLESS["tissue"], "out")
        assert handled
    finally:
        signal.signal(signal.SIGUSR1, earlier)


def test_interpreter_ends_while_a_simulation_runs():
    script = (
        f"import tecido, threading, time; simulation = tecido.Simulation({ENDLESS['tissue']})\n"
        "threading.Thread(target=simulation.advance, args=[1e7], daemon=True).start(); time.sleep(0.1)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=300).returncode == 0
