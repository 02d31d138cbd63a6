#!/usr/bin/env python3
"""Times tecido and linear finite elements against their errors, on an eighth of a four-sphere head.

Needs `pip install gmsh scikit-fem pyamg threadpoolctl`. A current of 1 mA is spread evenly over two opposite
caps, and the exact solution is a series in Legendre polynomials. The errors are that of the anode's mean
potential, and the relative RMS errors of the potential and the field at points throughout the brain.
Times are CPU seconds on one thread. That of tecido is the whole command, meshing included, with its kernels
cached. Those of the finite elements leave out Python's start and imports.
"""

import argparse
import os
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import gmsh
import numpy as np
import pyamg
import skfem
from scipy.spatial import KDTree
from scipy.special import eval_legendre, legendre_p_all
from skfem.helpers import dot, grad
from tecido_runs import ROOT, run_case
from threadpoolctl import threadpool_limits

RADII_MM = (78, 80, 86, 92)
CONDUCTIVITIES_S_PER_M = (0.33, 1.79, 0.01, 0.43)
CAP_ANGLE = np.pi / 9
CURRENT_MA = 1  # with mm and S/m, potentials are then in V

BOX = f'geometry = {{size = ["96 mm", "96 mm", "96 mm"], level_set = "r - {RADII_MM[-1]} [mm]"}}'
IMAGE = 'geometry = {file = "labels.nrrd", unit = "mm"}'
CASE = f"""
physics = "potential"
define.r = "sqrt(x^2 + y^2 + z^2)"
material.conductivity = "{CONDUCTIVITIES_S_PER_M[0]} S/m"
boundary.equator = {{where = "z < 1 [um]", potential = "0 V"}}
boundary.anode.where = "z > r * cos({CAP_ANGLE}) and min(x, y) > 1 [um]"
boundary.anode.total = "{CURRENT_MA / 4} mA"
output = {{maps = false, pictures = false}}
""" + "".join(
    f'region.layer{layer} = {{where = "r > {RADII_MM[layer - 1]} [mm]", priority = {layer}, '
    f'material.conductivity = "{CONDUCTIVITIES_S_PER_M[layer]} S/m"}}\n'
    for layer in (1, 2, 3)
)


class Solution(NamedTuple):
    anode_V: float
    potentials_V: np.ndarray
    gradients_V_per_mm: np.ndarray


def brain_points_mm(spacing_mm: float) -> np.ndarray:
    """They are moved to the centres of voxels, so that no method has to interpolate between those."""
    points_mm = np.random.default_rng(1).uniform(0, RADII_MM[0], (500, 3))
    points_mm = points_mm[np.linalg.norm(points_mm, axis=1) < RADII_MM[0] - 4]
    return np.asarray((points_mm // spacing_mm + 0.5) * spacing_mm)


def solve_exactly(points_mm: np.ndarray) -> Solution:
    degrees = np.arange(1, 2000, 2)
    # Each degree starts at 1 on the brain's surface. Its current is the radial current density times r.
    potential, current = np.ones(len(degrees)), CONDUCTIVITIES_S_PER_M[0] * degrees
    for inner, outer, conductivity in zip(RADII_MM, RADII_MM[1:], CONDUCTIVITIES_S_PER_M[1:], strict=False):
        growing = ((degrees + 1) * potential + current / conductivity) / (2 * degrees + 1)
        decaying = (potential - growing) * (inner / outer) ** (degrees + 1)
        growing *= (outer / inner) ** degrees
        potential, current = growing + decaying, conductivity * (degrees * growing - (degrees + 1) * decaying)
    rim = np.cos(CAP_ANGLE)
    cap_means = (eval_legendre(degrees - 1, rim) - eval_legendre(degrees + 1, rim)) / (1 - rim)
    cap_means /= 2 * degrees + 1
    brain_V = CURRENT_MA * (2 * degrees + 1) * cap_means / (2 * np.pi * RADII_MM[-1] * current)

    def potentials_V(places_mm: np.ndarray) -> np.ndarray:
        radii_mm = np.linalg.norm(places_mm, axis=1)
        polynomials = legendre_p_all(degrees[-1], places_mm[:, 2] / radii_mm)[0, degrees]
        return np.asarray(brain_V @ (polynomials * (radii_mm / RADII_MM[0]) ** degrees[:, None]))

    slopes = [
        (potentials_V(points_mm + step) - potentials_V(points_mm - step)) / 2e-3 for step in 1e-3 * np.eye(3)
    ]
    return Solution(
        float(np.sum(brain_V * potential * cap_means)), potentials_V(points_mm), np.transpose(slopes)
    )


def write_labels(path: Path, spacing_mm: float) -> None:
    """The layers as a segmentation, in which each voxel has the label at its centre."""
    centres_mm = np.arange(spacing_mm / 2, 96, spacing_mm)
    radii_mm = np.linalg.norm(np.meshgrid(centres_mm, centres_mm, centres_mm), axis=0)
    header = (
        f"NRRD0004\ntype: uint8\ndimension: 3\nsizes:{f' {len(centres_mm)}' * 3}\nspace dimension: 3\n"
        f"space directions: ({spacing_mm},0,0) (0,{spacing_mm},0) (0,0,{spacing_mm})\n"
        f"space origin: ({','.join([str(spacing_mm / 2)] * 3)})\nencoding: raw\n\n"
    )
    path.write_bytes(header.encode() + ((np.digitize(radii_mm, RADII_MM) + 1) % 5).astype("uint8").tobytes())


def run_tecido(program: Path, spacing_mm: float, geometry: str, *changes: str) -> tuple[int, float, Solution]:
    """Gives the nodes, the seconds and the solution."""
    points_mm = brain_points_mm(spacing_mm)
    probes = [f'probes.p{at} = ["{x} mm", "{y} mm", "{z} mm"]' for at, (x, y, z) in enumerate(points_mm)]
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "head.toml")
        case.write_text(geometry + CASE + "\n".join(probes))
        write_labels(Path(folder, "labels.nrrd"), spacing_mm)
        start_s = sum(os.times()[2:4])
        summary = run_case(
            program, case, [*changes, f"geometry.spacing={spacing_mm} mm"], ["--device=cpu", "--threads=1"]
        )
        seconds = sum(os.times()[2:4]) - start_s
    found = [summary["probes"][f"p{at}"] for at in range(len(probes))]
    solution = Solution(
        summary["boundaries"]["anode"]["mean_potential_V"],
        np.array([each["potential_V"] for each in found]),
        np.array([each["gradient_V_per_m"] for each in found]) / 1000,
    )
    return summary["solver"]["levels"][0], seconds, solution


def mesh_head(size_mm: float) -> tuple[skfem.MeshTet, np.ndarray]:
    """Gives tetrahedra that follow the layers and the anode's rim, and the layer of each."""
    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    gmsh.option.setNumber("Mesh.MeshSizeMax", size_mm)
    gmsh.option.setNumber("Mesh.Algorithm3D", 10)  # HXT, the quickest
    shapes = gmsh.model.occ
    balls = [(3, shapes.addSphere(0, 0, 0, radius, angle1=0, angle3=np.pi / 2)) for radius in RADII_MM]
    radius_mm, height_mm = RADII_MM[-1] * np.sin(CAP_ANGLE), RADII_MM[-1] * np.cos(CAP_ANGLE)
    rim = shapes.addCircle(0, 0, height_mm, radius_mm, angle1=0, angle2=np.pi / 2)
    shapes.fragment(balls, [(1, rim)])
    shapes.synchronize()
    gmsh.model.mesh.generate(3)
    gmsh.model.mesh.renumberNodes()
    tags, coordinates, _ = gmsh.model.mesh.getNodes()
    volumes = sorted(gmsh.model.getEntities(3), key=lambda volume: gmsh.model.getBoundingBox(*volume)[-1])
    layers = [gmsh.model.mesh.getElementsByType(4, tag)[1].reshape(-1, 4) - 1 for _, tag in volumes]
    gmsh.finalize()
    mesh = skfem.MeshTet(coordinates.reshape(-1, 3)[np.argsort(tags)].T.copy(), np.vstack(layers).T.copy())
    return mesh, np.repeat(range(len(layers)), [len(layer) for layer in layers])


def solve_elements(mesh: skfem.MeshTet, layers: np.ndarray, points_mm: np.ndarray) -> Solution:
    centroid = (np.full((3, 1), 1 / 4), np.array([1 / 6]))
    matrix = skfem.BilinearForm(lambda u, v, w: w.conductivity * dot(grad(u), grad(v))).assemble(
        skfem.Basis(mesh, skfem.ElementTetP1(), quadrature=centroid),
        conductivity=np.take(CONDUCTIVITIES_S_PER_M, layers)[:, None],
    )
    # The anode's triangles are found directly, since listing all facets would take longer than the solve.
    radii_mm = np.linalg.norm(mesh.p, axis=0)
    on_anode = (radii_mm > RADII_MM[-1] - 1e-4) & (mesh.p[2] > radii_mm * np.cos(CAP_ANGLE) - 1e-4)
    corners = mesh.t.T[on_anode[mesh.t].sum(axis=0) == 3]
    triangles = corners[on_anode[corners]].reshape(-1, 3)
    a, b, c = mesh.p.T[triangles.T]
    shares = np.bincount(
        triangles.ravel(), np.linalg.norm(np.cross(b - a, c - a), axis=1).repeat(3), len(radii_mm)
    )
    shares = shares / shares.sum()

    matrix, load, nodes_V, free = skfem.condense(
        matrix, shares * CURRENT_MA / 4, D=np.flatnonzero(mesh.p[2] < 1e-6)
    )
    nodes_V[free] = pyamg.smoothed_aggregation_solver(matrix).solve(load, tol=1e-7, accel="cg")

    # A quadratic through the nearest nodes of the brain gives a far better field than an element's gradient.
    brain = np.flatnonzero(radii_mm < RADII_MM[0] + 1e-4)
    fits = []
    for point_mm, near in zip(points_mm, KDTree(mesh.p.T[brain]).query(points_mm, 30)[1], strict=True):
        x, y, z = mesh.p[:, brain[near]] - point_mm[:, None]
        terms = np.column_stack([x**0, x, y, z, x * x, y * y, z * z, x * y, y * z, z * x])
        fits.append(np.linalg.lstsq(terms, nodes_V[brain[near]])[0])
    return Solution(shares @ nodes_V, np.array(fits)[:, 0], np.array(fits)[:, 1:4])


def show(name: str, size_mm: float, unknowns: int, meshing: str, seconds: float, found: Solution) -> None:
    exact = solve_exactly(brain_points_mm(size_mm))
    potential, field = (
        np.linalg.norm(found[at] - np.asarray(exact[at])) / np.linalg.norm(exact[at]) for at in (1, 2)
    )
    print(
        f"| {name} | {size_mm:g} | {unknowns:,} | {meshing} | {seconds:.2f} "
        f"| {found.anode_V / exact.anode_V - 1:+.3%} | {potential:.3%} | {field:.3%} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tecido", type=Path, default=ROOT / "build/tecido")
    parser.add_argument("--sizes", type=float, nargs="+", default=[4, 2, 1], metavar="MM")
    options = parser.parse_args()
    threadpool_limits(1)

    print(", ".join(f"{name} {version(name)}" for name in ("gmsh", "scikit-fem", "pyamg")))
    print(f"The anode's exact mean potential is {1000 * solve_exactly(brain_points_mm(1)).anode_V:.3f} mV.\n")
    print("| Program | Size, mm | Unknowns | Meshing, s | Total, s | Anode | Brain potential | Brain field |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, changes in (
        ("tecido", [BOX]),
        ("tecido, image", [IMAGE]),
        ("tecido, grid", [BOX, "method.resolution=grid"]),
    ):
        run_tecido(options.tecido.resolve(), 4, *changes)  # fills the kernel cache
        for size_mm in options.sizes:
            unknowns, seconds, found = run_tecido(options.tecido.resolve(), size_mm, *changes)
            show(name, size_mm, unknowns, "", seconds, found)
    for size_mm in options.sizes:
        start_s = time.process_time()
        mesh, layers = mesh_head(size_mm)
        meshing_s = time.process_time() - start_s
        found = solve_elements(mesh, layers, brain_points_mm(size_mm))
        unknowns = int(np.sum(mesh.p[2] >= 1e-6))
        show("scikit-fem", size_mm, unknowns, f"{meshing_s:.2f}", time.process_time() - start_s, found)


if __name__ == "__main__":
    main()
