"""Potential problems on segmented images, whose staircases stand for smooth surfaces."""

import math

import numpy as np
import pytest
from program import Program
from shapes import write_image
from test_potential_shapes import between, elliptic_ratio
from test_potentials import four_spheres

CASE = """
physics = "potential"
geometry.file = "labels.nrrd"
define = { X = "x / 1 [mm]", Y = "y / 1 [mm]", Z = "z / 1 [mm]", R = "sqrt(X^2 + Y^2 + Z^2)" }
material.conductivity = "1 S/m"
output.pictures = false
"""
ALIGNED = (0, 0, 0)


def radius(x, y, z):
    return np.sqrt(x * x + y * y + z * z)


def conductivities(*by_label):
    return {
        f"region.label{label}": {"tags": [label], "material": {"conductivity": f"{value} S/m"}}
        for label, value in enumerate(by_label, 1)
    }


def test_a_head_is_right_on_the_scalp_and_in_the_brain(tecido):
    radii, values = [24, 26, 30, 34], [0.33, 1.79, 0.01, 0.43]
    write_image(tecido.folder / "labels.nrrd", lambda *at: (np.digitize(radius(*at), radii) + 1) % 5, 70)
    head = conductivities(*values) | {
        "boundary.top": {"where": "Z > 0", "flux": "Z / R * 1 [A/m^2]"},
        "boundary.bottom": {"where": "Z <= 0", "flux": "Z / R * 1 [A/m^2]"},
        "probes.brain": ["5.63 mm", "3.81 mm", "17.77 mm"],
    }
    scalp, brain = four_spheres(radii, values, 1)
    summary = tecido.run_case(CASE, head).summary
    top, bottom = summary["boundaries"]["top"], summary["boundaries"]["bottom"]
    assert top["area_m2"] + bottom["area_m2"] == pytest.approx(4 * math.pi * 0.034**2, rel=5e-3)
    assert top["mean_potential_V"] - bottom["mean_potential_V"] == pytest.approx(scalp, rel=0.01)
    assert summary["probes"]["brain"]["potential_V"] == pytest.approx(brain * 17.77 / 24, rel=0.01)
    assert summary["probes"]["brain"]["gradient_V_per_m"][2] == pytest.approx(brain / 0.024, rel=0.01)


@pytest.mark.parametrize(
    ("width", "degrees", "error"), [(3, 30, 0.01), (3, 45, 1e-3), (6, 10, 0.01), (1.5, 30, 0.02)]
)
def test_a_slanting_strip_of_few_voxels_conducts_as_its_section(tmp_path, width, degrees, error):
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    strip = write_image(
        tmp_path / "labels.nrrd",
        lambda x, y, _: abs(y * cosine - x * sine) < width / 2,
        (80, 90, 1),
        offset=(0, 0.31, 0),
    )
    along = f"(X * {cosine} + Y * {sine}) * 1 [V]"
    ends = between("X > 39.9", "X < -39.9") | {"boundary.a.potential": along, "boundary.b.potential": along}
    current = Program(tmp_path).run_case(CASE, ends).summary["boundaries"]["a"]["current_A"]
    assert current == pytest.approx(1e-3 * strip.sum() / 80 * cosine, rel=error)


@pytest.mark.parametrize(("thickness", "error"), [(1, 0.08), (1.5, 0.05), (3, 0.015)])
def test_a_shell_whose_voxels_touch_only_at_edges_does_not_leak(tmp_path, thickness, error):
    labels = np.array([0, 1, 2, 1, 0])
    write_image(
        tmp_path / "labels.nrrd",
        lambda *at: labels[np.digitize(radius(*at), [5, 12, 12 + thickness, 20])],
        44,
    )
    summary = Program(tmp_path).run_case(CASE, conductivities(1, 0.01) | between("R < 15", "R > 15")).summary
    exact = 1e3 / (4 * math.pi) * (1 / 5 - 1 / 20 + 99 * (1 / 12 - 1 / (12 + thickness)))
    assert summary["resistance_ohm"] == pytest.approx(exact, rel=error)


def test_blocks_that_touch_along_an_edge_are_not_joined(tmp_path):
    write_image(tmp_path / "labels.nrrd", lambda x, y, _: x * y > 0, 6, offset=ALIGNED)
    assert Program(tmp_path).run_case(CASE, between("X < -2.9", "X > 2.9")).summary["boundaries"]["a"][
        "current_A"
    ] == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("section", [(1, 1), (2, 1), (5, 4)])
def test_flat_faces_and_sharp_edges_stay(tmp_path, section):
    write_image(tmp_path / "labels.nrrd", lambda x, *_: 1 + (x > 0) + (x > 1), (10, *section), offset=ALIGNED)
    summary = (
        Program(tmp_path).run_case(CASE, conductivities(1, 0.01, 2) | between("X < -4.9", "X > 4.9")).summary
    )
    assert summary["resistance_ohm"] == pytest.approx(1e3 * (5 + 100 + 2) / math.prod(section), rel=1e-8)


def test_the_rims_of_electrodes_that_are_few_voxels_wide_take_their_current(tmp_path):
    write_image(tmp_path / "labels.nrrd", lambda *_: 1, (300, 150, 1), offset=ALIGNED)
    strips = between("Y > 74.9 and X > 2 and X < 6", "Y > 74.9 and X < -2 and X > -6")
    resistance = Program(tmp_path).run_case(CASE, strips).summary["resistance_ohm"]
    assert resistance == pytest.approx(2e3 * elliptic_ratio(2 / 6), rel=0.015)


@pytest.mark.parametrize("parts", ["1", "3"])
def test_sources_and_fibres_in_a_ball(tecido, parts):
    """With fibres, the exact solution is that of a ball in stretched coordinates."""
    stretch = np.eye(3) + 0.5 * np.outer([0.6, 0, 0.8], [0.6, 0, 0.8])
    inverse = np.linalg.inv(stretch)
    write_image(tecido.folder / "labels.nrrd", lambda *at: radius(*np.tensordot(inverse, at, 1)) < 14, 44)
    place = np.array([7.63, 0.81, 9.77])
    settings = {
        "material": {"conductivity": ["2.25 S/m", "1 S/m"], "fibre": [0.6, 0, 0.8], "source": "1 A/mm^3"},
        "source.s": {"position": ["0 mm"] * 3, "dipole": [0, 0, "1000 A*mm"]},
        "boundary.all": {"where": "R > 0", "potential": "0 V"},
        "probes.p": [f"{part} mm" for part in place],
    }
    summary = tecido.run_case(CASE, settings, "--parts", parts).summary
    within = inverse @ place
    distance = np.linalg.norm(within)
    dipole = 1000 * inverse[2] @ within / (4 * math.pi * 1.5) * (distance**-3 - 14**-3)
    assert summary["probes"]["p"]["potential_V"] == pytest.approx(
        1e3 * ((14**2 - distance**2) / 6 + dipole), rel=0.015
    )
    assert summary["boundaries"]["all"]["current_A"] == pytest.approx(
        -summary["sources"]["current_A"], rel=1e-8
    )


def test_a_plane_box_with_data_is_smoothed_too(tmp_path):
    rows = [str(int(math.hypot(x + 0.5, y + 0.5) < 20)) for y in range(40) for x in range(40)]
    (tmp_path / "core.dat").write_text("\n".join(rows))
    quarter = between("R < 15", "R > 35") | {
        "boundary.a.where": "R < 15 and min(X, Y) > 0.01",
        "boundary.b.where": "R > 35 and min(X, Y) > 0.01",
        "geometry": {"size": ["40 mm"] * 2, "spacing": "1 mm", "level_set": "abs(R - 25) - 14"},
        "data.core": "core.dat",
        "material.conductivity": "if(core > 0.5, 0.1, 1) * 1 [S/m]",
    }
    resistance = Program(tmp_path).run_case(CASE, quarter).summary["resistance_ohm_m"]
    assert resistance == pytest.approx(2 / math.pi * (10 * math.log(20 / 11) + math.log(39 / 20)), rel=0.01)


@pytest.mark.parametrize(
    ("flux", "current"),
    [("if(abs(X - 0.5) < 0.5 and abs(Y - 0.5) < 0.5, 1, 0)", 1e-6), ("sqrt(25 - X^2 - Y^2)", 2.618e-4)],
)
def test_a_flux_is_taken_on_the_faces_that_its_boundary_selects(tmp_path, flux, current):
    write_image(tmp_path / "labels.nrrd", lambda *_: 1, (12, 12, 4), offset=ALIGNED)
    settings = {
        "boundary.a": {"where": "Z > 1.9 and X^2 + Y^2 < 25", "flux": f"{flux} * 1 [A/m^2]"},
        "boundary.b": {"where": "Z < -1.9", "potential": "0 V"},
    }
    summary = Program(tmp_path).run_case(CASE, settings).summary
    assert summary["boundaries"]["a"]["current_A"] == pytest.approx(current, rel=0.01)


@pytest.mark.parametrize(("conductivity", "error"), [(0.6, 0.02), (0.2, 0.06), (0.12, 0.06)])
def test_a_thin_ring_is_a_barrier_at_any_contrast(tmp_path, conductivity, error):
    labels = np.array([0, 1, 2, 1, 0])
    write_image(
        tmp_path / "labels.nrrd",
        lambda x, y, _: labels[np.digitize(np.hypot(x, y), [5, 12, 13, 20])],
        (44, 44, 1),
        offset=(0.13, 0.31, 0),
    )
    ends = between("R < 6 and abs(Z) < 0.1", "R > 19 and abs(Z) < 0.1")
    summary = Program(tmp_path).run_case(CASE, conductivities(1, conductivity) | ends).summary
    exact = 1e3 / math.tau * (math.log(4) + (1 / conductivity - 1) * math.log(13 / 12))
    assert summary["resistance_ohm"] == pytest.approx(exact, rel=error)


def test_oblique_fibres_conduct_as_in_the_same_box_of_formulas(tmp_path):
    write_image(tmp_path / "labels.nrrd", lambda *_: 1, (16, 16, 1), offset=ALIGNED)
    sheet = between("Y > 7.99 and abs(X) < 2", "Y < -7.99") | {
        "material": {"conductivity": ["25 S/m", "1 S/m"], "fibre": [1, 1, 0]}
    }
    box = {"geometry": {"origin": ["-8 mm"] * 2, "size": ["16 mm"] * 2, "spacing": "1 mm"}}
    exact = 1e3 * Program(tmp_path).run_case(CASE, sheet | box).summary["resistance_ohm_m"]
    assert Program(tmp_path).run_case(CASE, sheet).summary["resistance_ohm"] == pytest.approx(exact, rel=0.03)
