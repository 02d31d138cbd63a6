"""Small, thin and awkwardly written shapes in potential problems, at spacings that are far too coarse."""

import math

import pytest
from program import Program

CASE = """
physics = "potential"
geometry = { type = "cloud", origin = ["-10 mm", "-10 mm"], size = ["20 mm", "20 mm"], spacing = "1 mm" }
material.conductivity = "1 S/m"
output.pictures = false
[define]
X = "x / 1 [mm]"
Y = "y / 1 [mm]"
Z = "z / 1 [mm]"
R = "sqrt(X^2 + Y^2 + Z^2)"
angle = "atan2(y, x)"
"""
SOLID = {"geometry.origin": ["-10 mm"] * 3, "geometry.size": ["20 mm"] * 3, "geometry.spacing": "2 mm"}
DISC = {"geometry.level_set": "R - 9"}


def between(first, second):
    return {
        "boundary.a": {"where": first, "potential": "1 V"},
        "boundary.b": {"where": second, "potential": "0 V"},
    }


def region(where, conductivity):
    return {"region.a": {"where": where, "material": {"conductivity": f"{conductivity} S/m"}}}


def elliptic_ratio(modulus):
    """K(k) over K'(k), by arithmetic-geometric means."""

    def mean(a, b):
        for _ in range(10):
            a, b = (a + b) / 2, math.sqrt(a * b)
        return a

    return mean(1, modulus) / mean(1, math.sqrt(1 - modulus**2))


ENDS = between("X < -9.99", "X > 9.99")
PLANE_RESISTANCES = {
    "quarter arcs by their angle": (DISC | between("abs(angle) < pi / 4", "abs(angle) > 3 * pi / 4"), 1),
    "quarter arcs by a cosine": (
        DISC | between("cos(angle - 1) > sqrt(0.5)", "cos(angle - 1) < -sqrt(0.5)"),
        1,
    ),
    "quarter arcs by an angle that varies": (
        DISC | between("abs(angle + R / 90 - 0.1) < pi / 4", "X < -abs(Y)"),
        1,
    ),
    "a ring with a gap": (
        {"geometry.level_set": "max(abs(R - 6) - 3, 0.2 - abs(angle))"}
        | between("angle > 0 and angle < 0.2001", "angle < 0 and angle > -0.2001"),
        (math.tau - 0.4) / math.log(3),
    ),
    "narrow coplanar strips": (
        between("Y > 9.999 and X > 0.025 and X < 0.1", "Y > 9.999 and X < -0.025 and X > -0.1"),
        2 * elliptic_ratio(0.25),
    ),
    "a thin square wire": (
        {"geometry.level_set": "max(0.02 - max(abs(X), abs(Y)), R - 9)"} | between("R < 2", "R > 2"),
        math.log(9 / (0.04 * 0.59017)) / math.tau,
    ),
    "a membrane of a thousandth of the spacing": (
        {"geometry.level_set": "max(R - 9, 2 - R)"}
        | between("R < 3", "R > 8")
        | region("R > 5 and R < 5.001", 1e-4),
        (math.log(4.5) + 9999 * math.log(1.0002)) / math.tau,
    ),
    "a coating on a side of the box": (ENDS | region("X < -9.9995", 1e-4), 1 + 9999 * 0.0005 / 20),
    "layers by a sine": (
        ENDS | region("sin(2 * pi * X / 2.5) > 0.99", 1e-3),
        1 + 999 * math.acos(0.99) / math.pi,
    ),
    "layers by a remainder": (ENDS | region("(X + 10) % 2.5 > 2.4", 1e-3), 1 + 999 * 0.04),
    "a layer by a square": (ENDS | region("(X - 0.3)^2 < 0.005^2", 1e-4), 1 + 9999 * 0.01 / 20),
    "a checkerboard by a product": (ENDS | region("X * Y > 0", 10), 10**-0.5),
    "a checkerboard by floors": (ENDS | region("(floor(X / 2.5) + floor(Y / 2.5)) % 2 == 0", 4), 0.5),
    "an end by an equation": (between("X == -10", "X == 10"), 1),
}


@pytest.mark.parametrize("shape", PLANE_RESISTANCES)
def test_a_plane_shape_has_its_exact_resistance(tmp_path, shape):
    settings, exact = PLANE_RESISTANCES[shape]
    summary = Program(tmp_path).run_case(CASE, settings).summary
    assert summary["resistance_ohm_m"] == pytest.approx(exact, rel=5e-3)
    assert summary["estimated_error"] <= 0.0025


def test_the_error_around_a_small_cube_is_as_estimated_and_follows_the_tolerance(tecido):
    cube = (
        SOLID
        | between("R < 5", "R > 5")
        | {"geometry.level_set": "max(0.25 - max(abs(X), max(abs(Y), abs(Z))), R - 9)"}
    )
    exact = (1 / (0.66068 * 0.5e-3) - 1 / 9e-3) / (4 * math.pi)
    for tolerance in (0.06, 0.02):
        summary = tecido.run_case(CASE, cube | {"method.tolerance": tolerance}).summary
        assert summary["estimated_error"] <= tolerance
        assert 1 - summary["resistance_ohm"] / exact == pytest.approx(summary["estimated_error"], rel=0.35)


def test_parts_refine_alike(tecido):
    strips, _ = PLANE_RESISTANCES["narrow coplanar strips"]
    one, two = (
        tecido.run_case(CASE, strips | {"geometry.spacing": "0.25 mm"}, "--parts", parts).summary
        for parts in "12"
    )
    assert two["resistance_ohm_m"] == pytest.approx(one["resistance_ohm_m"], rel=1e-4)


def test_a_cell_in_a_field_has_the_membrane_voltage_of_schwan(tmp_path):
    cell = SOLID | region("R > 4 and R < 4.002", 5e-7)
    cell |= {
        "boundary.all": {"where": "R > 0", "potential": "-1 [V] * X * (1 + 32 / R^3)"},
        "probes": {"inside": ["3.96 mm", "0 mm", "0 mm"], "outside": ["4.04 mm", "0 mm", "0 mm"]},
    }
    probes = Program(tmp_path).run_case(CASE, cell).summary["probes"]
    assert probes["inside"]["potential_V"] - probes["outside"]["potential_V"] == pytest.approx(6, rel=0.015)


def test_a_narrow_source_beside_a_wide_one_is_found_and_resolved(tmp_path):
    def bell(centre, width):
        return f"exp(-((X - {centre})^2 + Y^2) / (2 * {width}^2)) / (2 * pi * {width}^2)"

    sources = DISC | {
        "material.source": f"1 [A/m/mm^2] * ({bell(0.3, 0.004)} + {bell(0, 1)})",
        "boundary.rim": {"where": "R > 8", "potential": "0 V"},
        "probes.peak": ["0.3 mm", "0 mm"],
    }
    summary = Program(tmp_path).run_case(CASE, sources).summary
    assert summary["sources"]["current_A_per_m"] == pytest.approx(2, rel=1e-3)
    centres = sum(math.log(9 / (width * math.sqrt(2))) + 0.57722 / 2 for width in (0.004, 1))
    assert summary["probes"]["peak"]["potential_V"] == pytest.approx(
        (centres - 0.3**2 / 4) / math.tau, rel=0.01
    )


def test_a_lead_field_does_not_cross_a_gap(tmp_path):
    slit = {
        "geometry.level_set": "-max(abs(X) - 0.25, -9 - Y)",
        "boundary.ground": {"where": "X < -9.99", "potential": "0 V"},
        "electrodes.e": ["0.25 mm", "4 mm"],
        "source.s": {"position": ["0.25 mm", "4 mm"], "current": "1 A/m"},
    }
    Program(tmp_path).run_case(CASE, slit, out="torso")
    reader = """
physics = "reaction-diffusion"
model.source = "model.mmt"
geometry = { origin = ["5 mm", "0 mm"], size = ["1 mm", "1 mm"], spacing = "1 mm" }
data = { field = { run = "torso", array = "e" }, pole = { run = "torso", array = "potential_V" } }
species = { lead.initial = "field / 1 [ohm*m]", point.initial = "pole / 1 [V]" }
time.end = "1 ms"
output.pictures = false
"""
    (tmp_path / "model.mmt").write_text(
        "[[model]]\nc.lead = 0\nc.point = 0\n[c]\nt = 0 in [s] bind time\ndot(lead) = 0\ndot(point) = 0\n"
    )
    means = Program(tmp_path).run_case(reader).summary["means"]
    assert means["lead"] == pytest.approx(means["point"], rel=0.02)


def test_an_open_circuit_has_no_current_and_separate_pieces_need_a_ground_each(tmp_path):
    halves = {"geometry.level_set": "1 - abs(X)"}
    summary = Program(tmp_path).run_case(CASE, halves | ENDS).summary
    assert (summary["resistance_ohm_m"], summary["warnings"]) == (None, [])
    assert summary["boundaries"]["a"]["current_A_per_m"] == 0
    driven = {
        "boundary.a": {"where": "X < -9.99", "current": "1 A/m"},
        "boundary.b": {"where": "X > 9.99", "current": "-1 A/m"},
    }
    assert "piece of the domain" in Program(tmp_path).refusal(CASE, halves | driven)


def test_the_current_through_a_metal_end_keeps_its_digits(tmp_path):
    metal = ENDS | region("X < -3.3", 6e7) | {"material.conductivity": "1e-4 S/m"}
    summary = Program(tmp_path).run_case(CASE, metal).summary
    assert summary["boundaries"]["a"]["current_A_per_m"] == pytest.approx(2e-3 / 13.3, rel=1e-5)


def test_a_thin_layer_is_found_on_a_cable(tmp_path):
    cable = ENDS | region("X > 0.1 and X < 0.3", 0.01)
    cable |= {
        "geometry": {"origin": ["-10 mm"], "size": ["20 mm"], "spacing": "1 mm"},
        "probes.p": ["4.5 mm"],
    }
    summary = Program(tmp_path).run_case(CASE, cable).summary
    assert summary["resistance_ohm_m2"] == pytest.approx(0.0398, rel=5e-3)
    assert summary["probes"]["p"]["potential_V"] == pytest.approx(5.5 / 39.8, rel=5e-3)


def test_a_thin_layer_is_found_in_a_box_whose_conductivity_has_data(tmp_path):
    (tmp_path / "factor.dat").write_text(
        "\n".join(["1"] * 15 + ["0.5"] * 5) + "\n" + "\n".join((["1"] * 15 + ["0.5"] * 5) * 19)
    )
    box = ENDS | region("X > 0.1 and X < 0.3", 0.01)
    box |= {"geometry.type": "box", "data.factor": "factor.dat", "material.conductivity": "factor * 1 [S/m]"}
    assert Program(tmp_path).run_case(CASE, box).summary["resistance_ohm_m"] == pytest.approx(
        44.8 / 20, rel=1e-6
    )
