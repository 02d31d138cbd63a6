#!/usr/bin/env python3
"""Times tecido and Finitewave against their errors, with the same sheet, cell model and threads.

Needs `pip install finitewave`. The sheet is a corner of the Niederer slab, and the error is that of its mean
activation time, against each program's own limit. Only the time loops count; compilation is done beforehand.
"""

import argparse
import time
from importlib.metadata import version
from pathlib import Path

import finitewave
import numpy
from tecido_runs import ROOT, run_case

SIZE_MM = (10, 4)
STIMULATED_MM = 1.6
END_MS = 25
ALONG_MM2_PER_MS = 0.1334 / 1.4
ACROSS_MM2_PER_MS = 0.0176 / 1.4
# Each spacing with about the longest step that is stable.
FINITEWAVE_STEPS_MS = {0.1: 0.02, 0.05: 0.005, 0.04: 0.003}


def run_finitewave(spacing_mm: float, step_ms: float, threads: int) -> tuple[float, float]:
    """Gives the seconds and the mean activation time."""
    # Finitewave keeps a layer of empty voxels around the tissue.
    shape = [round(length_mm / spacing_mm) + 2 for length_mm in SIZE_MM]
    model = finitewave.TenTusscherPanfilov2006()
    model.cardiac_tissue = finitewave.CardiacTissue(shape)
    model.cardiac_tissue.fibers = numpy.zeros([*shape, 2])
    model.cardiac_tissue.fibers[..., 0] = 1
    model.stencil = model.select_stencil(model.cardiac_tissue)
    model.stencil.D_ac = ACROSS_MM2_PER_MS / ALONG_MM2_PER_MS
    model.D_model, model.dt, model.dr, model.prog_bar = ALONG_MM2_PER_MS, step_ms, spacing_mm, False
    stimulated = [1, 1 + round(STIMULATED_MM / spacing_mm)]
    model.stim_sequence = finitewave.StimSequence()
    model.stim_sequence.add_stim(finitewave.StimCurrentCoord(0, 50 / 1.4, 2, *stimulated * 2))
    tracker = finitewave.ActivationTimeTracker()
    tracker.threshold = -30
    model.tracker_sequence = finitewave.TrackerSequence()
    model.tracker_sequence.add_tracker(tracker)

    model.t_max = 2 * step_ms
    model.run(num_of_threads=threads)
    model.t_max, start_s = END_MS, time.perf_counter()
    model.run(initialize=False, num_of_threads=threads)
    times_ms = tracker.output[1:-1, 1:-1]
    return time.perf_counter() - start_s, float(numpy.where(times_ms < 0, numpy.nan, times_ms).mean())


def run_tecido(program: Path, threads: int, spacing_mm: float, *changes: str) -> tuple[float, float]:
    settings = [
        f'geometry={{size=["{SIZE_MM[0]} mm", "{SIZE_MM[1]} mm"], spacing="{spacing_mm} mm"}}',
        f"stimulus.corner.where=max(x, y) < {STIMULATED_MM} [mm]",
        "probes={}",
        "output.activation_threshold=-30 mV",
        f"time.end={END_MS} ms",
        "time.step=auto",
        *changes,
    ]
    summary = run_case(
        program, ROOT / "examples/slab.toml", settings, ["--device=cpu", f"--threads={threads}"]
    )
    return summary["timing"]["solve_s"], summary["activation"]["mean_ms"]


def limit_ms(runs: dict[float, tuple[float, float]]) -> float:
    """Extrapolated from the two finest grids, with second order."""
    (fine_mm, (_, fine_ms)), (coarse_mm, (_, coarse_ms)) = sorted(runs.items())[:2]
    return fine_ms + (fine_ms - coarse_ms) / ((coarse_mm / fine_mm) ** 2 - 1)


def show(name: str, runs: dict[float, tuple[float, float]], converged_ms: float) -> None:
    print(f"{name} converges to {converged_ms:.3f} ms")
    for spacing_mm, (seconds, mean_ms) in runs.items():
        print(f"  {spacing_mm:4} mm {seconds:9.3f} s {100 * (mean_ms / converged_ms - 1):+6.1f}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tecido", type=Path, default=ROOT / "build/tecido")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()

    plain = ("method.resolution=grid", "time.step=0.001 ms")
    finest = {mm: run_tecido(options.tecido, options.threads, mm, *plain) for mm in (0.025, 0.0125)}
    ours = {mm: run_tecido(options.tecido, options.threads, mm) for mm in (0.2, 0.1, 0.05)}
    theirs = {mm: run_finitewave(mm, step_ms, options.threads) for mm, step_ms in FINITEWAVE_STEPS_MS.items()}
    show("tecido", ours, limit_ms(finest))
    show(f"Finitewave {version('finitewave')}", theirs, limit_ms(theirs))


if __name__ == "__main__":
    main()
