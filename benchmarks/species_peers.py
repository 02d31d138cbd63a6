#!/usr/bin/env python3
"""Times tecido, py-pde and FiPy against their errors, on three problems of reaction and diffusion.

Needs `pip install py-pde fipy threadpoolctl`. The error is the largest along the diagonal at the end, over
all species, each relative to its peak there. The references come from Chebyshev collocation.
Times are CPU seconds on one thread, and the lesser of two runs. They leave out all compilation, and for the
peers also Python's start and imports. tecido has its default method and tolerance, and writes only the final
values. The peers have a method and a step to suit each problem. Most of the run is py-pde's compilation.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import fipy
import numpy as np
import pde
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.interpolate import BarycentricInterpolator
from tecido_runs import ROOT, run_case
from threadpoolctl import threadpool_limits

PROGRAMS = ("tecido", "py-pde", "FiPy")
DAY_S = 86400

# Each run gives the seconds of the solve and of the whole command, and each species along the diagonal.
Runs = Iterator[tuple[float, float | None, np.ndarray]]


@dataclass(frozen=True)
class Problem:
    """A line or a square. Nothing crosses its sides, except where a value is given. Units are mm and s."""

    size_mm: float
    dimension: int
    end_s: float
    counts: tuple[int, ...]  # of voxels along a side
    reference_degree: int
    initial: Callable[..., list[np.ndarray]]  # of the coordinates
    tecido_rates: dict[str, str]
    tecido_case: str
    py_pde_rates: dict[str, str]
    py_pde_walls: dict[str, Any]


def vessel_oxygen(y_mm: np.ndarray) -> np.ndarray:
    return np.asarray(1 + np.cos(np.pi * y_mm / 0.4) / 2)


# A front spreads from a corner.
FISHER = Problem(
    size_mm=32,
    dimension=2,
    end_s=10,
    counts=(64, 128, 256),
    reference_degree=56,
    initial=lambda x, y: [np.exp(-(x**2 + y**2) / 4)],
    tecido_rates={"u": "u * (1 - u)"},
    tecido_case='species.u = {diffusion = "1 mm^2/s", initial = "exp(-(x^2 + y^2) / 4 [mm^2])"}',
    py_pde_rates={"u": "laplace(u) + u * (1 - u)"},
    py_pde_walls={},
)
# Cells u climb the gradient of their own signal v, and gather in a spike at one end.
KELLER_SEGEL = Problem(
    size_mm=1,
    dimension=1,
    end_s=5,
    counts=(100, 200, 400, 800),
    reference_degree=96,
    initial=lambda x: [np.ones_like(x), 1 + 0.1 * np.exp(-10 * x**2)],
    tecido_rates={"u": "0", "v": "u - v"},
    tecido_case="""
        species.u = {diffusion = "0.1 mm^2/s", chemotaxis.v = "5 mm^2/s", initial = 1}
        species.v = {diffusion = "1 mm^2/s", initial = "1 + 0.1 * exp(-10 * x^2 / 1 [mm^2])"}""",
    # This form of div(u grad v) conserves u, and has a stencil of three points.
    py_pde_rates={
        "u": "0.1 * laplace(u) - 2.5 * (laplace(u * v) + u * laplace(v) - v * laplace(u))",
        "v": "laplace(v) + u - v",
    },
    py_pde_walls={},
)
# Oxygen u enters from a vessel at x = 0 within seconds. Cells v consume it, and grow on it over days.
OXYGEN = Problem(
    size_mm=0.4,
    dimension=2,
    end_s=5 * DAY_S,
    counts=(20, 40, 80),
    reference_degree=24,
    initial=lambda x, y: [vessel_oxygen(y), np.full_like(x, 0.1)],
    tecido_rates={"u": "-0.2 * u * v", "v": f"u * v * (1 - v) / {DAY_S}"},
    tecido_case="""
        define.vessel = "1 + cos(pi * y / 0.4 [mm]) / 2"
        species = {u = {diffusion = "0.002 mm^2/s", initial = "vessel"}, v.initial = 0.1}
        boundary.vessel = {where = "x < 0.1 [um]", species.u.value = "vessel"}""",
    py_pde_rates={"u": "0.002 * laplace(u) - 0.2 * u * v", "v": f"u * v * (1 - v) / {DAY_S}"},
    py_pde_walls={"x-": {"value": "1 + cos(pi * y / 0.4) / 2"}},
)
PROBLEMS = {"fisher": FISHER, "keller-segel": KELLER_SEGEL, "oxygen": OXYGEN}


def centres_mm(problem: Problem, count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) * problem.size_mm / count


def on_diagonal(problem: Problem, values: np.ndarray, count: int) -> np.ndarray:
    return values.reshape(-1, count**problem.dimension)[:, :: count + 1 if problem.dimension == 2 else 1]


def solve_reference(problem: Problem) -> Callable[[np.ndarray], np.ndarray]:
    """Gives the species as a function of x along the diagonal. The unknowns are at the inner nodes."""
    degree = problem.reference_degree
    nodes_mm = problem.size_mm * (1 - np.cos(np.linspace(0, np.pi, degree + 1))) / 2
    identity, inner_mm = np.eye(degree + 1), nodes_mm[1:-1]
    slope = BarycentricInterpolator(nodes_mm, identity).derivative(nodes_mm)
    closed, opened = (
        np.linalg.inv(np.vstack([left, identity[1:-1], slope[-1]])) for left in (slope[0], identity[0])
    )
    first, second = ((matrix @ closed)[1:-1, 1:-1] for matrix in (slope, slope @ slope))
    second_from_vessel = (slope @ slope @ opened)[1:-1, :-1]
    start = np.array(problem.initial(*np.meshgrid(*[inner_mm] * problem.dimension, indexing="ij")))

    def rates(_: float, state: np.ndarray) -> np.ndarray:
        u, v = state.reshape(start.shape)[[0, -1]]
        if problem is FISHER:
            return np.ravel(second @ u + u @ second.T + u * (1 - u))
        if problem is KELLER_SEGEL:
            taxis = (first @ u) * (first @ v) + u * (second @ v)
            return np.ravel([0.1 * second @ u - 5 * taxis, second @ v + u - v])
        laplacian = second_from_vessel @ np.vstack([vessel_oxygen(inner_mm), u]) + u @ second.T
        return np.ravel([0.002 * laplacian - 0.2 * u * v, u * v * (1 - v) / DAY_S])

    method, end_s = "RK23" if problem is FISHER else "BDF", problem.end_s
    final = solve_ivp(rates, (0, end_s), start.ravel(), method, [end_s], rtol=1e-8, atol=1e-12).y

    def along_diagonal(x_mm: np.ndarray) -> np.ndarray:
        weights = BarycentricInterpolator(inner_mm, np.eye(degree - 1))(x_mm)
        values = weights @ final.reshape(len(start), degree - 1, -1)
        return np.asarray(np.sum(values * weights if problem.dimension == 2 else values, axis=-1))

    return along_diagonal


def run_tecido(problem: Problem, count: int, program: Path) -> Runs:
    def children_s() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    names = problem.tecido_rates
    model = ["[[model]]", *(f"c.{name} = 0" for name in names), "[c]", "t = 0 in [s] bind time"]
    model += [f"dot({name}) = {rate}" for name, rate in names.items()]
    case = [
        'physics = "reaction-diffusion"',
        'model.source = "model.mmt"',
        f"geometry.size = {[f'{problem.size_mm} mm'] * problem.dimension}",
        f'geometry.spacing = "{problem.size_mm / count} mm"',
        f'time.end = "{problem.end_s} s"',
        f'output = {{maps = false, pictures = false, trace_every = "{problem.end_s} s"}}',
        problem.tecido_case,
        *(
            f"probes.p{at} = {[f'{x} mm'] * problem.dimension}"
            for at, x in enumerate(centres_mm(problem, count))
        ),
    ]
    while True:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.mmt").write_text("\n".join(model))
            Path(folder, "case.toml").write_text("\n".join(case))
            start_s = children_s()
            summary = run_case(program, Path(folder, "case.toml"), [], ["--device=cpu", "--threads=1"])
            command_s = children_s() - start_s
        values = np.array([[summary["probes"][f"p{at}"][name] for at in range(count)] for name in names])
        # tecido's own clock runs on while other programs have the core.
        timing = summary["timing"]
        yield timing["solve_s"] * min(1, command_s / timing["total_s"]), command_s, values


def run_py_pde(problem: Problem, count: int) -> Runs:
    grid = pde.CartesianGrid([[0, problem.size_mm]] * problem.dimension, count)
    fields = [
        pde.ScalarField(grid, values) for values in problem.initial(*np.moveaxis(grid.cell_coords, -1, 0))
    ]
    start = pde.FieldCollection(fields) if len(fields) > 1 else fields[0]
    equation = pde.PDE(problem.py_pde_rates, bc={"*": {"derivative": 0}} | problem.py_pde_walls)
    if problem is FISHER:
        solver = pde.AdamsBashforthSolver(equation, backend="numba")
        step_s = (problem.size_mm / count) ** 2 / 9  # about the longest that is stable
    else:
        line = sparse.diags([1.0] * 3, [-1, 0, 1], (count, count))
        stencil = line if problem.dimension == 1 else sparse.kronsum(line, line)
        local = sparse.eye(count**problem.dimension)
        of_v = stencil if problem is KELLER_SEGEL else local
        pattern = sparse.bmat([[stencil, of_v], [local, of_v]])
        solver = pde.ScipySolver(equation, backend="numba", method="BDF", jac_sparsity=pattern, rtol=3e-5)
        step_s = 1e-3
    advance = solver.make_stepper(start.copy(), step_s)
    while True:
        advance(start.copy(), 0.0, step_s)  # compiles, and makes Adams-Bashforth forget the last run
        state, start_s = start.copy(), time.process_time()
        advance(state, 0.0, float(problem.end_s))
        yield time.process_time() - start_s, None, on_diagonal(problem, state.data, count)


def solve_with_fipy(problem: Problem, count: int) -> np.ndarray:
    spacing_mm = problem.size_mm / count
    mesh = (
        fipy.Grid2D(spacing_mm, spacing_mm, count, count)
        if problem.dimension == 2
        else fipy.Grid1D(spacing_mm, count)
    )
    species = [fipy.CellVariable(mesh, value=values) for values in problem.initial(*mesh.cellCenters.value)]
    u, v = species[0], species[-1]
    if problem is FISHER:
        # Strang splitting, of exact growth and Crank-Nicolson diffusion.
        steps = count // 4
        equation = fipy.TransientTerm() == fipy.DiffusionTerm(0.5) + u.faceGrad.divergence / 2
        solver, factor = fipy.LinearPCGSolver(tolerance=1e-7, precon=None), np.exp(problem.end_s / steps / 2)
        for _ in range(steps):
            u.value = factor * u.value / (1 + (factor - 1) * u.value)
            equation.solve(u, dt=problem.end_s / steps, solver=solver)
            u.value = factor * u.value / (1 + (factor - 1) * u.value)
    elif problem is KELLER_SEGEL:
        # The spike has nearly settled by the end, so implicit Euler steps may be long.
        steps = 6 + count // 20
        cells = fipy.TransientTerm() + fipy.ExponentialConvectionTerm(5 * v.faceGrad) == fipy.DiffusionTerm(
            0.1
        )
        signal = fipy.TransientTerm() + fipy.ImplicitSourceTerm(1.0) == fipy.DiffusionTerm(1.0) + u
        solver = fipy.LinearLUSolver(tolerance=1e-12)
        for _ in range(steps):
            cells.solve(u, dt=problem.end_s / steps, solver=solver)
            signal.solve(v, dt=problem.end_s / steps, solver=solver)
    else:
        # Oxygen is taken as settled at each moment, which leaves the cells to an explicit method.
        u.constrain(vessel_oxygen(mesh.faceCenters.value[1]), mesh.facesLeft)
        equation = fipy.DiffusionTerm(0.002) == fipy.ImplicitSourceTerm(0.2 * v)
        solver = fipy.LinearLUSolver(tolerance=1e-12)

        def growth(_: float, density: np.ndarray) -> np.ndarray:
            v.value = density
            equation.solve(u, solver=solver)
            return np.asarray(u.value * density * (1 - density) / DAY_S)

        # The method's last stage leaves both variables at the end.
        solve_ivp(growth, (0, problem.end_s), v.value.copy(), first_step=DAY_S, rtol=4 / count**2)
    return np.array([each.value for each in species])


def run_fipy(problem: Problem, count: int) -> Runs:
    while True:
        start_s = time.process_time()
        values = solve_with_fipy(problem, count)
        yield time.process_time() - start_s, None, on_diagonal(problem, values, count)


def compare(problem: Problem, programs: list[str], tecido: Path) -> None:
    reference = solve_reference(problem)
    print("| Program | Spacing, mm | Solve, s | Command, s | Error |\n|---|--:|--:|--:|--:|")
    for program in programs:
        for count in problem.counts:
            runs = {
                "tecido": run_tecido(problem, count, tecido),
                "py-pde": run_py_pde(problem, count),
                "FiPy": run_fipy(problem, count),
            }[program]
            solve_s, command_s, values = min(islice(runs, 2), key=lambda run: run[1] or run[0])
            exact = reference(centres_mm(problem, count))
            error = np.max(np.abs(values - exact) / exact.max(axis=1, keepdims=True))
            command = "" if command_s is None else f"{command_s:.3f}"
            print(
                f"| {program} | {problem.size_mm / count:g} | {solve_s:.3f} | {command} | {error:.1e} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tecido", type=Path, default=ROOT / "build/tecido")
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    options = parser.parse_args()
    threadpool_limits(1)
    pde.config["backend.numba.multithreading"] = "never"

    print(", ".join(f"{name} {version(name)}" for name in PROGRAMS[1:]))
    for name in options.problems:
        print(f"\n{name}\n")
        compare(PROBLEMS[name], options.programs, options.tecido.resolve())


if __name__ == "__main__":
    main()
