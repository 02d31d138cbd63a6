"""Potential problems with default settings, against exact solutions."""

import math

import numpy as np
import pytest
from program import Program

CASE = """
physics = "potential"
geometry = { type = "cloud", size = ["20 mm", "10 mm"], spacing = "1 mm" }
define = { X = "x / 1 [mm]", Y = "y / 1 [mm]", Z = "z / 1 [mm]", R = "sqrt(X^2 + Y^2 + Z^2)" }
material.conductivity = "1 S/m"
output.pictures = false
"""
LEFT, RIGHT = {"where": "X < 0.01"}, {"where": "X > 19.99"}
ENDS = {"boundary.a": LEFT | {"potential": "1 V"}, "boundary.b": RIGHT | {"potential": "0 V"}}
VOXELS = {"geometry.type": "box", "method.resolution": "grid"}
GEOMETRIES = {"cloud": {}, "box": {"geometry.type": "box"}, "voxels": VOXELS, "mesh": None}
BALL = {
    "geometry": {"type": "cloud", "origin": ["-10 mm"] * 3, "size": ["20 mm"] * 3, "spacing": "1 mm"},
    "geometry.level_set": "R - 10",
}


def solve(tecido, *settings):
    return tecido.run_case(CASE, {key: value for each in settings for key, value in each.items()}).summary


@pytest.fixture
def on_cpu(tmp_path):
    return Program(tmp_path)


@pytest.fixture(params=GEOMETRIES)
def plate(request, tmp_path):
    """The same plate as each kind of geometry."""
    if request.param != "mesh":
        return GEOMETRIES[request.param]
    corners = [1 + x + 21 * y for y in range(10) for x in range(20)]
    lines = [f"v {x} {y} 0" for y in range(11) for x in range(21)]
    lines += [f"f {n} {n + 1} {n + 22}\nf {n} {n + 22} {n + 21}" for n in corners]
    (tmp_path / "plate.obj").write_text("\n".join(lines))
    return {"geometry": {"file": "plate.obj", "unit": "mm"}}


@pytest.mark.parametrize("kind", ["cloud", "box"])
def test_an_inner_corner_has_the_resistance_of_its_conformal_map(tecido, kind):
    bend = {
        "geometry.type": kind,
        "geometry.size": ["20 mm", "20 mm"],
        "geometry.level_set": "min(X - 10, Y - 10)",
        "boundary.a": {"where": "X > 19.99", "potential": "1 V"},
        "boundary.b": {"where": "Y > 19.99", "potential": "0 V"},
    }
    summary = solve(tecido, bend)
    assert summary["resistance_ohm_m"] == pytest.approx(2.5585, rel=2e-3)
    assert sum(each["current_A_per_m"] for each in summary["boundaries"].values()) == pytest.approx(
        0, abs=1e-8
    )
    assert summary["warnings"] == []


def own_points(folder, points, normals=None):
    columns = np.column_stack([points] if normals is None else [points, normals])
    axes = "xyz"[: points.shape[1]]
    heading = [*axes, *([] if normals is None else [f"n{axis}" for axis in axes])]
    np.savetxt(folder / "points.csv", columns, "%.9g", ",", header=",".join(heading), comments="")
    return {"geometry": {"type": "cloud", "file": "points.csv", "unit": "mm"}}


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize(("jitter", "has_normals"), [(0, True), (0.15, True), (0, False)])
def test_own_points_conserve_the_current_round_an_inner_corner(
    on_cpu, tmp_path, dimension, jitter, has_normals
):
    points = np.mgrid[0:20.1:0.5, 0:20.1:0.5, 0:4.1:0.5].reshape(3, -1).T
    points = np.unique(points[:, :dimension], axis=0)
    points = points[points[:, :2].min(axis=1) <= 10]
    is_free = (points % 10 != 0) & (points != 4)
    points += is_free * np.random.default_rng(1).uniform(-jitter, jitter, points.shape)
    ends = {
        "boundary.a": {"where": "X > 19.99", "potential": "1 V"},
        "boundary.b": {"where": "Y > 19.99", "potential": "0 V"},
    }
    normals = 1.0 * (points == [20, 20, 4][:dimension]) - (points == 0)
    normals[:, :2] += (points[:, :2] == 10) & (points[:, :2].min(axis=1, keepdims=True) == 10)
    summary = solve(on_cpu, own_points(tmp_path, points, normals if has_normals else None), ends)
    assert summary["nodes"] == len(points)
    resistance = summary["resistance_ohm_m"] if dimension == 2 else summary["resistance_ohm"] * 4e-3
    assert resistance == pytest.approx(2.5585, rel=0.003 if has_normals else 0.012)
    first, second = (
        each["current_A_per_m" if dimension == 2 else "current_A"] for each in summary["boundaries"].values()
    )
    assert first == pytest.approx(-second, rel=1e-7)


def test_own_points_round_a_hole_have_sharp_layers_and_driven_electrodes(on_cpu, tmp_path):
    radii, turns = np.meshgrid(np.geomspace(2, 10, 25), np.arange(90) * math.tau / 90)
    ways = np.column_stack([np.cos(turns.ravel()), np.sin(turns.ravel())])
    radii = radii.reshape(-1, 1)
    coax = own_points(tmp_path, radii * ways, (1.0 * (radii == 10) - (radii == 2)) * ways) | {
        "region.film": {"where": "abs(R - 5) < 0.01", "material": {"conductivity": "0.01 S/m"}},
        "boundary.core": {"where": "R < 2.001", "current": "1 A/m"},
        "boundary.shield": {"where": "R > 9.999", "potential": "0 V"},
        "probes.p": ["5 mm", "5 mm"],
    }
    summary = solve(on_cpu, coax)
    exact = (math.log(5) + 99 * math.log(5.01 / 4.99)) / math.tau
    assert summary["resistance_ohm_m"] == pytest.approx(exact, rel=2e-3)
    assert summary["probes"]["p"]["potential_V"] == pytest.approx(math.log(2) / 2 / math.tau, rel=5e-3)


def test_a_large_box_takes_larger_elements_and_keeps_its_small_features(on_cpu):
    """A small insulating ball is a dipole, which raises the resistance by 1.5 times its share of volume."""
    bead = {
        "geometry": {"size": ["10 mm"] * 3, "spacing": "0.1 mm"},
        "geometry.level_set": "0.4 - sqrt((X - 5)^2 + (Y - 4.3)^2 + (Z - 6.1)^2)",
        "boundary.a": LEFT | {"potential": "1 V"},
        "boundary.b": {"where": "X > 9.99", "potential": "0 V"},
        "probes.p": ["5.05 mm", "5.05 mm", "6.15 mm"],
        "output.maps": False,
    }
    summary = solve(on_cpu, bead)
    assert summary["solver"]["levels"][0] < 0.6 * summary["nodes"]
    assert summary["resistance_ohm"] / 100 - 1 == pytest.approx(2e-3 * math.pi * 0.4**3, rel=0.03)
    radius = math.hypot(0.05, 0.75, 0.05)
    field = 100 * (1 + 0.4**3 / 2 / radius**3 * (1 - 3 * 0.05**2 / radius**2))
    assert summary["probes"]["p"]["gradient_V_per_m"][0] == pytest.approx(-field, rel=0.01)


@pytest.mark.parametrize("radius", [4, 0.4])
def test_a_disc_electrode_takes_its_current_even_if_it_is_smaller_than_the_spacing(tecido, radius):
    far = "2 [V] / pi * asin(min(1, 2 * a / (sqrt((r - a)^2 + Z^2) + sqrt((r + a)^2 + Z^2))))"
    disc = {
        "geometry.size": ["12 mm"] * 3,
        "define.a": str(radius),
        "define.r": "sqrt(X^2 + Y^2)",
        "boundary.disc": {"where": "Z < 0.001 and r < a", "potential": "1 V"},
        "boundary.far": {"where": "max(X, Y, Z) > 11.99", "potential": far},
    }
    assert solve(tecido, disc)["boundaries"]["disc"]["current_A"] == pytest.approx(radius * 1e-3, rel=0.025)


def test_a_membrane_far_thinner_than_the_spacing_has_its_resistance(on_cpu):
    shell = {
        "geometry.size": ["10 mm"] * 3,
        "geometry.level_set": "max(3 - R, R - 10)",
        "region.membrane": {"where": "abs(R - 6) < 0.01", "material": {"conductivity": "1e-3 S/m"}},
        "boundary.a": {"where": "R < 3.0001", "potential": "1 V"},
        "boundary.b": {"where": "R > 9.9999", "potential": "0 V"},
    }
    exact = 2e3 / math.pi * (1 / 3 - 1 / 10 + 999 * (1 / 5.99 - 1 / 6.01))
    assert solve(on_cpu, shell)["resistance_ohm"] == pytest.approx(exact, rel=0.01)


def test_tensors_sources_and_curved_walls_are_of_second_order(on_cpu):
    """With fibres along (3, 4), the tensor has 2.08 along x and 2.92 along y, and 1.44 between them."""
    exact = "sin(X / 5) * sin(Y / 4) * 1 [V]"
    source = "(2.08 / 25 + 2.92 / 16) * sin(X / 5) * sin(Y / 4) - 2.88 / 20 * cos(X / 5) * cos(Y / 4)"
    places = [(10 + 3 * math.cos(turn), 5 + 2 * math.sin(2 * turn)) for turn in range(30)]
    settings = {
        "geometry.level_set": "((X - 10) / 9)^2 + ((Y - 5) / 4.5)^2 - 1",
        "material": {
            "conductivity": ["4 S/m", "1 S/m"],
            "fibre": [3, 4],
            "source": f"({source}) * 1 [A/mm^2/m]",
        },
        "boundary.all": {"where": "X > 0", "potential": exact},
        "probes": {f"p{at}": [f"{x} mm", f"{y} mm"] for at, (x, y) in enumerate(places)},
    }

    def error(spacing):
        probes = solve(on_cpu, settings, {"geometry.spacing": spacing})["probes"]
        found = [probes[f"p{at}"]["potential_V"] for at in range(len(places))]
        return np.abs(found - np.array([math.sin(x / 5) * math.sin(y / 4) for x, y in places])).mean()

    coarse, fine = error("0.25 mm"), error("0.125 mm")
    assert fine < 3e-4
    assert coarse / fine > 3.3


def test_a_tensor_along_the_axes_serves_every_geometry(on_cpu, plate):
    across = {"material.conductivity": ["9 S/m", "0.5 S/m"], "material.fibre": [0, 1]}
    assert solve(on_cpu, plate, ENDS, across)["resistance_ohm_m"] == pytest.approx(4, rel=1e-8)


@pytest.mark.parametrize("width", [0.3, 0.03])
def test_a_narrow_source_gives_its_total(on_cpu, plate, width):
    peak = f"exp(-((X - 7.3)^2 + (Y - 4.1)^2) / {2 * width**2}) / {2 * math.pi * width**2} * 1 [A/mm^2/m]"
    summary = solve(on_cpu, plate, {"boundary.b": RIGHT | {"potential": "0 V"}, "material.source": peak})
    assert summary["sources"]["current_A_per_m"] == pytest.approx(1, rel=2e-3)
    assert summary["boundaries"]["b"]["current_A_per_m"] == pytest.approx(-1, rel=2e-3)


def test_a_point_and_a_dipole_raise_the_far_end_of_a_strip(on_cpu, plate):
    strip = {"boundary.a": LEFT | {"flux": "0 A/m^2"}, "boundary.b": RIGHT | {"potential": "0 V"}}
    place = ["7.3 mm", "4.1 mm"]
    for source, volts in (({"current": "1 A/m"}, 1.27), ({"dipole": ["2 mA", "5 mA"]}, -0.2)):
        summary = solve(on_cpu, plate, strip, {"source.s": {"position": place} | source})
        assert summary["boundaries"]["a"]["mean_potential_V"] == pytest.approx(volts, rel=1e-3)


def test_a_dipole_in_an_insulated_ball_needs_no_ground(tecido):
    settings = {
        "source.s": {"position": ["0 mm"] * 3, "dipole": [0, 0, "1 A*mm"]},
        "probes": {"top": ["0 mm", "0 mm", "10 mm"], "within": ["3 mm", "0 mm", "4 mm"]},
    }
    probes = solve(tecido, BALL, settings)["probes"]
    for name, radius, height in (("top", 10, 10), ("within", 5, 4)):
        exact = 1e3 * height / (4 * math.pi) * (1 / radius**3 + 2 / 10**3)
        assert probes[name]["potential_V"] == pytest.approx(exact, rel=0.02)


def test_driven_electrodes_with_a_contact_impedance_need_no_ground(on_cpu, plate):
    pads = {
        "boundary.a": LEFT | {"current": "2 A/m", "contact_impedance": "50 ohm*cm^2"},
        "boundary.b": RIGHT | {"current": "-2 A/m"},
    }
    summary = solve(on_cpu, plate, pads)
    assert summary["resistance_ohm_m"] == pytest.approx(2 + 0.5, rel=1e-7)
    assert summary["boundaries"]["b"]["mean_potential_V"] == pytest.approx(-2, rel=1e-6)


@pytest.mark.parametrize("parts", ["1", "2"])
def test_a_floating_ring_takes_no_current_and_bridges_its_own_width(tecido, parts):
    coax = {
        "geometry": {"type": "cloud", "size": ["10 mm", "10 mm"], "spacing": "0.1 mm"},
        "geometry.level_set": "max(2 - R, R - 10, 1 - abs(R - 5))",
        "boundary.core": {"where": "R < 2.001", "potential": "1 V"},
        "boundary.ring": {"where": "abs(R - 5) < 1.001", "floating": True},
        "boundary.shield": {"where": "R > 9.999", "potential": "0 V"},
    }
    summary = tecido.run_case(CASE, coax, "--parts", parts).summary
    logarithms = math.log(4 / 2), math.log(10 / 6)
    assert summary["resistance_ohm_m"] == pytest.approx(2 / math.pi * sum(logarithms), rel=1e-3)
    ring = summary["boundaries"]["ring"]
    assert ring["mean_potential_V"] == pytest.approx(logarithms[1] / sum(logarithms), rel=1e-3)
    assert ring["current_A_per_m"] == pytest.approx(0, abs=1e-7)


def four_spheres(radii, conductivities, degree):
    """For a unit current of one Legendre degree: the potential on the scalp, and its factor in the brain."""
    potential, current = 1.0, conductivities[0] * degree
    for inner, outer, conductivity in zip(radii, radii[1:], conductivities[1:], strict=False):
        rising = ((degree + 1) * potential + current / conductivity) / (2 * degree + 1)
        rising, falling = (
            rising * (outer / inner) ** degree,
            (potential - rising) * (inner / outer) ** (degree + 1),
        )
        potential, current = rising + falling, conductivity * (degree * rising - (degree + 1) * falling)
    scale = radii[-1] * 1e-3 / current
    return potential * scale, scale


def test_a_head_on_voxels_is_right_on_the_scalp_and_in_the_brain(tecido):
    layers = (("csf", 78, 80, 1.79), ("skull", 80, 86, 0.01), ("scalp", 86, 99, 0.43))
    head = {
        "geometry": {"size": ["96 mm"] * 3, "spacing": "4 mm", "level_set": "R - 92"},
        "material.conductivity": "0.33 S/m",
        "region": {
            name: {"where": f"R > {inner} and R <= {outer}", "material": {"conductivity": f"{value} S/m"}}
            for name, inner, outer, value in layers
        },
        "boundary.mid": {"where": "Z < 0.001", "potential": "0 V"},
        "boundary.scalp": {"where": "R > 91.999", "flux": "Z / R * 1 [A/m^2]"},
        "probes.brain": ["22 mm", "14 mm", "58 mm"],
    }
    scalp, brain = four_spheres([78, 80, 86, 92], [0.33, 1.79, 0.01, 0.43], 1)
    summary = solve(tecido, head)
    assert summary["boundaries"]["scalp"]["mean_potential_V"] == pytest.approx(scalp / 2, rel=5e-3)
    assert summary["probes"]["brain"]["potential_V"] == pytest.approx(brain * 58 / 78, rel=5e-3)
    assert summary["probes"]["brain"]["gradient_V_per_m"][2] == pytest.approx(brain / 0.078, rel=5e-3)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"boundary.a": LEFT | {"total": "1 A/m"}}, ["no potential is fixed", "100%"]),
        ({**ENDS, "material.conductivity": ["2 S/m", "1 S/m"]}, ["material.fibre"]),
        ({**ENDS, "boundary.a.floating": True}, ["just one"]),
        ({**ENDS, "boundary.a": LEFT | {"flux": "1 A/m^2", "contact_impedance": "1 ohm*m^2"}}, ["electrode"]),
        ({**ENDS, "source.s": {"position": ["40 mm", "1 mm"], "current": "1 A/m"}}, ["source.s", "outside"]),
        ({**ENDS, "source.s": {"position": ["4 mm", "1 mm"], "current": "1 A"}}, ["source.s.current"]),
        ({**ENDS, "boundary.a": LEFT | {"floating": True}, "method.shape_functions": "mls"}, ["MLPG5"]),
    ],
)
def test_bad_input_is_refused(on_cpu, settings, words):
    message = on_cpu.refusal(CASE, settings)
    assert all(word in message for word in words), message
