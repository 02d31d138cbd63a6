"""Eikonal waves against exact times, and against the monodomain."""

import numpy as np
import pytest
from shapes import FILLINGS, lattice, voxels_on, write_block

WAVE = """physics = "eikonal"
tissue.velocity = "0.5 m/s"
stimulus.s1.where = "x^2 + y^2 + z^2 < (0.01 [mm])^2"
output = {pictures = false, formats = ["opencarp"]}
"""

CABLE = """geometry = {size = ["24 mm"], spacing = "0.2 mm"}
model.source = "tentusscher2006-epi"
tissue.conductivity = "0.14 S/m"
stimulus.s1 = {where = "x < 2 [mm]", duration = "1 ms", current = "80 A/F"}
time.end = "450 ms"
probes = {a = ["7 mm"], b = ["17 mm"]}
ecg.electrodes.far = ["60 mm"]
output.pictures = false
"""

OBLIQUE = np.array([2, 2, 1]) / 3


def fibres(direction):
    return {"tissue": {"velocity": ["0.6 m/s", "0.2 m/s"], "fibre": list(direction)}}


def anisotropic_ms(steps, fibre):
    along = steps @ fibre
    return np.sqrt((along / 0.6) ** 2 + ((steps**2).sum(axis=1) - along**2) / 0.2**2)


def relative_errors(results, points, exact_ms, beyond_mm):
    is_far = np.linalg.norm(points, axis=1) > beyond_mm
    return results.node_values()[is_far] / exact_ms[is_far] - 1


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def travel_ms(results):
    probes = results.summary["probes"]
    return probes["b"]["activation_ms"] - probes["a"]["activation_ms"]


def test_a_point_source_in_oblique_fibres_converges_on_voxels(tecido):
    errors = []
    for counts, spacing in (((17, 17, 9), 1), ((33, 33, 17), 0.5)):
        results = tecido.run_case(WAVE, {"geometry": voxels_on(counts, spacing), **fibres(OBLIQUE)})
        points = lattice(counts, spacing)
        errors.append(relative_errors(results, points, anisotropic_ms(points, OBLIQUE), 5))
    assert rms(errors[1]) < min(0.004, 0.6 * rms(errors[0]))
    assert np.abs(errors[1]).max() < 0.02


@pytest.mark.parametrize("shape", FILLINGS)
def test_plane_and_point_sources_are_right_on_shaken_elements(tecido, shape):
    is_flat = shape in ("triangle", "quadrilateral")
    points = write_block(
        tecido.folder / "block.vtk", shape, (21, 21) if is_flat else (17, 17, 9), 1, shake=0.2
    )
    mesh = {"geometry": {"file": "block.vtk", "unit": "mm"}}
    plane = tecido.run_case(WAVE, {**mesh, **fibres([0, 1, 0]), "stimulus.s1.where": "x == 0 [mm]"})
    np.testing.assert_allclose(plane.node_values(), points[:, 0] / 0.2, rtol=0.005, atol=0.1)
    fibre = np.array([0.8, 0.6, 0]) if is_flat else OBLIQUE
    point = tecido.run_case(WAVE, {**mesh, **fibres(fibre)})
    assert rms(relative_errors(point, points, anisotropic_ms(points, fibre), 8)) < 0.02


def test_a_wave_on_a_cylinder_follows_its_helices(tecido):
    flat = lattice((51, 21), 0.5)
    rolled = np.c_[8 * np.sin(flat[:, 0] / 8), flat[:, 1], 8 * (1 - np.cos(flat[:, 0] / 8))]
    write_block(tecido.folder / "roll.vtk", "triangle", (51, 21), 0.5, points=rolled)
    results = tecido.run_case(WAVE, {"geometry": {"file": "roll.vtk", "unit": "mm"}, **fibres([0, 1, 0])})
    assert np.abs(relative_errors(results, flat, anisotropic_ms(flat, np.array([0, 1, 0])), 5)).max() < 0.02


def test_a_velocity_that_rises_with_depth_bends_the_rays(tecido):
    """With v = v0 + g y, rays are circles. The velocity follows from the conductivity and the cells."""
    counts = (41, 41)
    settings = {"geometry": voxels_on(counts, 0.5), "model.source": "mitchell-schaeffer2003"}
    uniform = tecido.run_case(WAVE, {**settings, "tissue": {"conductivity": "0.1 S/m"}})
    v0 = 20 / uniform.node_values()[40]
    graded = tecido.run_case(
        WAVE, {**settings, "tissue": {"conductivity": "0.1 [S/m] * (1 + y / 10 [mm])^2"}}
    )
    points, g = lattice(counts, 0.5), v0 / 10
    exact_ms = np.arccosh(1 + g**2 * (points**2).sum(axis=1) / (2 * v0 * (v0 + g * points[:, 1]))) / g
    assert np.abs(relative_errors(graded, points, exact_ms, 5)).max() < 0.005


def test_a_wave_bends_around_scar_and_jumps_none(tecido):
    sheet = {"geometry": voxels_on((41, 41), 0.5), "probes.behind": ["20 mm", "0 mm"]}
    wall = {"region.wall": {"where": "abs(x - 10 [mm]) < 0.1 [mm] and y < 9.9 [mm]", "scar": True}}
    behind = tecido.run_case(WAVE, sheet | wall).summary["probes"]["behind"]
    assert behind["activation_ms"] == pytest.approx(2 * np.hypot(10, 10) / 0.5, rel=0.01)
    # Its voxels touch only at their corners.
    diagonal = "abs(x + y - 15 [mm]) < 0.1 [mm]"
    cut = tecido.run_case(WAVE, {**sheet, "region.wall": {"where": diagonal, "scar": True}})
    assert cut.summary["probes"]["behind"]["activation_ms"] is None
    slow = tecido.run_case(WAVE, {**sheet, "region.wall": {"where": diagonal, "tissue.velocity": "0.01 m/s"}})
    assert slow.summary["probes"]["behind"]["activation_ms"] > 40 + 0.3 / 0.01


def test_a_fast_layer_sends_a_head_wave(tecido):
    layer = {"where": "y < 0.6 [mm]", "tissue.velocity": "2 m/s"}
    settings = {"geometry": voxels_on((81, 21), 0.5), "region.fast": layer, "probes.far": ["40 mm", "10 mm"]}
    exact_ms = 40 / 2 + 9.25 * np.sqrt(1 / 0.5**2 - 1 / 2**2)
    far = tecido.run_case(WAVE, settings).summary["probes"]["far"]
    assert far["activation_ms"] == pytest.approx(exact_ms, abs=0.5)


@pytest.mark.parametrize("degrees", [20, 45])
def test_a_thin_oblique_wall_conducts_at_its_velocity(tecido, degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    geometry = voxels_on((61, 61, 5), 0.5) | {"level_set": f"abs({cosine} * y - {sine} * x) - 0.6 [mm]"}
    far = [f"{28 * cosine} mm", f"{28 * sine} mm", "2 mm"]
    probe = tecido.run_case(WAVE, {"geometry": geometry, "probes.far": far}).summary["probes"]["far"]
    assert probe["activation_ms"] == pytest.approx(np.linalg.norm(probe["node_mm"]) / 0.5, rel=0.025)


@pytest.mark.parametrize("physics", ["eikonal", "reaction-eikonal"])
def test_a_monodomain_case_keeps_its_beat_and_its_ecg_on_a_coarse_grid(tecido, physics):
    cells = {"model.scale": {"gKs": "1.5 - x / 40 [mm]", "gNa": "1 - x / 60 [mm]"}}
    full = tecido.run_case(CABLE, cells, out="full")
    quick = tecido.run_case(CABLE, {**cells, "physics": physics, "geometry.spacing": "2 mm"})
    assert travel_ms(quick) == pytest.approx(travel_ms(full), rel=0.02)
    for probe in "ab":
        wanted_ms = full.summary["probes"][probe]["apd90_ms"]
        assert quick.summary["probes"][probe]["apd90_ms"] == pytest.approx(wanted_ms, abs=4)
    own, wanted = (results.summary["ecg"]["far"] for results in (quick, full))
    assert own["qrs_mV"] == pytest.approx(wanted["qrs_mV"], rel=0.1)
    assert own["qt_ms"] == pytest.approx(wanted["qt_ms"], abs=12)
    assert np.median(np.abs(np.subtract(*(each.numbers("probes.csv", "a.V") for each in (quick, full))))) < 1


def test_a_given_apd_stretches_the_action_potential(tecido):
    results = tecido.run_case(CABLE, {"physics": "eikonal", "tissue.apd": "200 [ms] + 5 [ms/mm] * x"})
    probe = results.summary["probes"]["b"]
    assert probe["apd90_ms"] == pytest.approx(200 + 5 * probe["node_mm"][0], abs=0.01)
    times_ms, voltages = (np.array(results.numbers("probes.csv", name)) for name in ("time_ms", "b.V"))
    above = times_ms[voltages > voltages[0] + 0.1 * np.ptp(voltages)]
    assert above[-1] - probe["activation_ms"] == pytest.approx(probe["apd90_ms"], abs=0.5)


@pytest.mark.parametrize("physics", ["eikonal", "reaction-eikonal"])
def test_each_pulse_that_finds_the_tissue_recovered_starts_a_beat(tecido, physics):
    other = {"where": "x > 22 [mm]", "start": "1300 ms", "duration": "1 ms", "current": "80 A/F"}
    paced = {
        "stimulus.s1.period": "200 ms",
        "stimulus.s1.count": 6,
        "stimulus.s2": other,
        "time.end": "1400 ms",
    }
    results = tecido.run_case(CABLE, {"physics": physics, "geometry.spacing": "2 mm", **paced})
    a_ms, b_ms = np.reshape(results.numbers("beats.csv", "activation_ms"), (2, 4))
    np.testing.assert_allclose(a_ms[:3] - a_ms[0], [0, 400, 800], atol=0.3)
    assert b_ms[3] - 1300 == pytest.approx(a_ms[0], abs=0.3)
    assert results.summary["warnings"] == []


def test_a_beat_that_would_block_is_named(tecido):
    early = {"where": "x < 2 [mm]", "start": "300 ms"}
    long = {"where": "x > 12 [mm]", "tissue.apd": "400 ms"}
    results = tecido.run_case(CABLE, {"physics": "eikonal", "stimulus.s2": early, "region.long": long})
    assert "cannot show block or re-entry" in results.summary["warnings"][0]


@pytest.mark.parametrize("start_ms", range(300, 370, 10))
def test_reaction_eikonal_loses_no_early_beat_silently(tecido, start_ms):
    early = {
        "stimulus.s2": {"where": "x < 2 [mm]", "start": f"{start_ms} ms"},
        "output.measure_from": "290 ms",
    }
    summary = tecido.run_case(
        CABLE, {"physics": "reaction-eikonal", "geometry.spacing": "2 mm", **early}
    ).summary
    assert summary["activation"]["fraction"] == 1 or "may not fire" in summary["warnings"][0]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"stimulus.s1.current": "-40 A/F"}, "starts no wave"),
        ({"output.measure_from": "100 ms"}, "over before output.measure_from"),
        ({"output.measure_from": "1 ms", "batch.a": {}}, "each set is the first beat"),
    ],
)
def test_results_that_would_puzzle_are_explained(tecido, settings, words):
    assert words in tecido.run_case(WAVE, {"geometry": voxels_on((9,), 1), **settings}).summary["warnings"][0]


def test_reaction_eikonal_says_that_it_cannot_show_reentry(tecido):
    results = tecido.run_case(CABLE, {"physics": "reaction-eikonal", "time.end": "40 ms", "reentry": {}})
    assert "cannot show re-entry" in results.summary["warnings"][0]
    assert "reentry" not in results.summary


def test_each_set_of_a_batch_is_its_own_single_run(tecido):
    block = {
        "geometry": voxels_on((21, 21, 7), 1),
        **fibres(OBLIQUE),
        "probes.far": ["20 mm", "0 mm", "6 mm"],
    }
    sets = {
        "plain": {},
        "paced": {
            "sites": [["19.3 mm", "3 mm", "2 mm"], ["5 mm", "15 mm", "0 mm"]],
            "starts": ["4 ms", "0 ms"],
        },
        "slow": {"velocity": ["0.4 m/s", "0.1 m/s"]},
    }
    batch = tecido.run_case(WAVE, {**block, "batch": sets}, out="batch")
    far_ms = dict(
        zip(batch.columns("batch.csv")["set"], batch.numbers("batch.csv", "far.activation_ms"), strict=True)
    )
    assert far_ms["plain"] == pytest.approx(batch.summary["probes"]["far"]["activation_ms"], rel=1e-7)
    assert far_ms["paced"] == pytest.approx(
        4 + anisotropic_ms(np.array([[0.7, -3, 4]]), OBLIQUE)[0], rel=0.02
    )
    slow = tecido.run_case(WAVE, {**block, "tissue.velocity": sets["slow"]["velocity"]})
    assert far_ms["slow"] == pytest.approx(slow.summary["probes"]["far"]["activation_ms"], rel=1e-5)
    alone = tecido.run_case(WAVE, {**block, "batch": {"paced": sets["paced"]}})
    assert alone.numbers("batch.csv", "mean_ms")[0] == batch.numbers("batch.csv", "mean_ms")[0]


def test_fibres_that_turn_through_one_element_keep_their_turn(tecido):
    """From 60 degrees on one face to -60 on the other, they pass through x, and not through y."""
    counts = (21, 5, 2)
    turning = [(0.5, 0.866 * (1 - 2 * z), 0) for _, _, z in lattice(counts, 1)]
    data = f"POINT_DATA {len(turning)}\nVECTORS fibre float\n" + "\n".join(
        " ".join(map(str, each)) for each in turning
    )
    write_block(tecido.folder / "wall.vtk", "hexahedron", counts, 1, data=data)
    settings = {"geometry": {"file": "wall.vtk", "unit": "mm"}, "tissue.velocity": ["0.6 m/s", "0.2 m/s"]}
    assert tecido.run_case(WAVE, settings).node_values()[20] == pytest.approx(20 / 0.6, rel=0.01)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tissue": {"conductivity": "0.1 S/m"}}, "Add [model], or give velocity"),
        ({"ecg.electrodes.e": ["9 mm"]}, "Add model.source and time.end"),
        ({"tissue.apd": "200 ms"}, "needs the tissue's cells"),
        ({"geometry": {"type": "myocytes", "size": ["160 um", "80 um"]}}, "follow no eikonal equation"),
        ({"stimulus.s1.period": "500 ms"}, "Add count, or time.end"),
        (
            {"model.source": "mitchell-schaeffer2003", "tissue.apd": "0.3 ms"},
            "too far from the cells' own APD90",
        ),
        ({"region.s": {"where": "x > 3 [mm]", "scar": True}, "batch.a.sites": ["7 mm"]}, "lies in scar"),
        ({"batch.a.sites": [["90 mm"]]}, "far outside the tissue"),
        ({"batch.a.velocity": ["1 m/s", "2 m/s"]}, "Give as many here"),
    ],
)
def test_what_it_cannot_do_is_refused_with_a_remedy(tecido, settings, words):
    assert words in tecido.refusal(WAVE, {"geometry": voxels_on((9,), 1), **settings})
