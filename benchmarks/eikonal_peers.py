#!/usr/bin/env python3
"""The eikonal solvers of fim-python and TorchCor beside tecido's, on the Niederer slab as tetrahedra.

Both are on PyPI; fim-python needs CuPy for a GPU. They run in single precision, with their own tolerances.
Each solver runs twice, and the first run goes to stderr. The set-up of tecido includes reading the mesh,
and that of the others starts from arrays.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from slab_as_tetrahedra import write_mesh
from tecido_runs import ROOT

SOLVERS = ("tecido", "fim-python", "torchcor")
ALONG, ACROSS = 0.6, 0.2  # m/s, which is mm/ms
VELOCITIES = np.array([ALONG, ACROSS, ACROSS])
CORNER_MM = 1.501  # takes in the nodes at 1.5 mm, however they are rounded

CASE = f"""
physics = "eikonal"
geometry.file = "slab.pts"
tissue = {{velocity = ["{ALONG} m/s", "{ACROSS} m/s"], fibre = [1, 0, 0]}}
stimulus.s1.where = "max(x, y, z) < {CORNER_MM} [mm]"
output = {{formats = ["opencarp"], pictures = false}}
"""

# Each run gives the seconds of the solve, the seconds of the set-up, and the nodes' times in ms.
Runs = Iterator[tuple[float, float, np.ndarray]]


def run_tecido(tecido: Path, folder: Path, device: str) -> Runs:
    case = folder / "eikonal.toml"
    case.write_text(CASE)
    while True:
        with tempfile.TemporaryDirectory() as name:
            command = [str(tecido), "run", str(case), "--out", name, "--device", device]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            timing = json.loads(Path(name, "summary.json").read_text())["timing"]
            times_ms = np.loadtxt(Path(name, "activation.dat"))
        yield timing["solve_s"], timing["setup_s"], times_ms


def run_fim_python(points_mm: np.ndarray, elements: np.ndarray, seeds: np.ndarray, device: str) -> Runs:
    from fimpy import create_fim_solver

    def clock() -> float:
        if device == "gpu":
            import cupy

            cupy.cuda.Device().synchronize()
        return time.perf_counter()

    tensors = np.tile(np.diag(VELOCITIES**2), (len(elements), 1, 1))
    start = clock()
    solver = create_fim_solver(points_mm, elements, tensors, precision=np.float32, device=device)
    setup_s = clock() - start
    while True:
        start = clock()
        times_ms = solver.comp_fim(seeds, 0.0)
        yield clock() - start, setup_s, times_ms.get() if device == "gpu" else times_ms


def run_torchcor(points_mm: np.ndarray, elements: np.ndarray, seeds: np.ndarray, device: str) -> Runs:
    import torch
    from torchcor.core.mesh import Element, Elems
    from torchcor.simulator.reaction_eikonal import _INF, build_ops, fim_eikonal

    def clock() -> float:
        if device == "gpu":
            torch.cuda.synchronize()
        return time.perf_counter()

    # These are the two halves of `Eikonal.solve`, which builds its operators anew for each call.
    place, count = torch.device("cuda:0" if device == "gpu" else "cpu"), len(elements)
    start = clock()
    mesh = Elems()
    mesh.Tt = Element(elements, np.arange(count), np.ones(count, int))
    nodes = torch.tensor(points_mm, dtype=torch.float32, device=place)
    fibres = torch.tensor([1.0, 0.0, 0.0], device=place).repeat(count, 1)
    operators = build_ops(nodes, mesh.to_torch(place), {1: (ALONG, ACROSS)}, fibres, place, torch.float32)
    seed_ms = torch.full((len(nodes),), _INF, device=place)
    seed_ms[torch.tensor(seeds, device=place)] = 0
    setup_s = clock() - start
    while True:
        start = clock()
        times_ms = fim_eikonal(*operators, seed_ms, verbose=False)
        yield clock() - start, setup_s, times_ms.cpu().numpy()


def compare(solvers: list[str], tecido: Path, folder: Path, device: str) -> None:
    points_mm = np.loadtxt(folder / "slab.pts", skiprows=1) / 1000
    elements = np.loadtxt(folder / "slab.elem", int, skiprows=1, usecols=(1, 2, 3, 4))
    seeds = np.flatnonzero(points_mm.max(axis=1) < CORNER_MM)
    exact_ms = np.linalg.norm(np.maximum(points_mm - points_mm[seeds].max(), 0) / VELOCITIES, axis=1)
    runs = {
        "tecido": run_tecido(tecido, folder, device),
        "fim-python": run_fim_python(points_mm, elements, seeds, device),
        "torchcor": run_torchcor(points_mm, elements, seeds, device),
    }
    print(f"{len(points_mm):,} nodes, {len(elements):,} tetrahedra, {device}")
    print(f"{'':<22} {'solve, s':>9} {'set-up, s':>9} {'RMS, ms':>9} {'most, ms':>9}", flush=True)
    for solver in solvers:
        for label, stream in ((f"{solver}, first run", sys.stderr), (solver, sys.stdout)):
            solve_s, setup_s, times_ms = next(runs[solver])
            errors_ms = np.abs(times_ms - exact_ms)
            row = (solve_s, setup_s, np.sqrt(np.mean(errors_ms**2)), errors_ms.max())
            print(f"{label:<22}", *(f"{value:9.4f}" for value in row), file=stream, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solvers", nargs="*", choices=SOLVERS, default=SOLVERS)
    parser.add_argument("--per-mm", type=int, default=10, help="10 gives a spacing of 0.1 mm")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="gpu")
    parser.add_argument("--tecido", type=Path, default=ROOT / "build/tecido")
    parser.add_argument("--meshes", type=Path, metavar="FOLDER", help="keep the mesh here for later calls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(options.meshes or name) / str(options.per_mm)
        if not (folder / "slab.lon").exists():  # the last file written
            folder.mkdir(parents=True, exist_ok=True)
            write_mesh(folder / "slab", options.per_mm, shuffles=False)
        if options.solvers:
            compare(options.solvers, options.tecido, folder, options.device)


if __name__ == "__main__":
    main()
