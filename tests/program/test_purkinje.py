"""Purkinje trees: their own times, their junctions, their files, and those that grow."""

import numpy as np
import pytest
from program import EXAMPLES
from shapes import voxels_on, write_block, write_vtk

# A trunk of 10 mm, whose branches of 13 and 20 mm end on the block at (3, 3, 2) and (14, 3, 2) mm.
POINTS = [(-2, 3, 24), (-2, 3, 14), (3, 3, 2), (14, 3, 2)]
EDGES = [(0, 1), (1, 2), (1, 3)]

BLOCK = """model.source = "tentusscher2006-epi"
tissue.velocity = ["0.6 m/s", "0.4 m/s"]
purkinje.p = {file = "tree.vtk", junction = {anterograde = "4 ms", retrograde = "2 ms"}}
stimulus.s1.purkinje = "p"
time.end = "40 ms"
probes = {a = ["3 mm", "3 mm", "2 mm"], b = ["14 mm", "3 mm", "2 mm"]}
output.pictures = false
[geometry]
origin = ["-0.25 mm", "-0.25 mm", "-0.25 mm"]
size = ["17.5 mm", "6.5 mm", "2.5 mm"]
spacing = "0.5 mm"
"""

FROM_MUSCLE = {"stimulus.s1": {"where": "x < 1 [mm]", "duration": "2 ms", "current": "60 A/F"}}
BIDOMAIN = {"physics": "bidomain", "tissue": {"intracellular": "0.2 S/m", "extracellular": "0.6 S/m"}}
VARIANTS = {
    "monodomain": {},
    "fine": {"geometry": voxels_on((69, 25, 9), 0.25)},
    "subdivided": {"geometry": voxels_on((18, 7, 3), 1)},
    "fixed steps": {"time.step": "0.02 ms"},
    "mesh": {"geometry": {"file": "block.vtk", "unit": "mm"}, "method.resolution": "quick"},
    "bidomain": BIDOMAIN,
    "eikonal": {"physics": "eikonal"},
    "reaction-eikonal": {"physics": "reaction-eikonal"},
}


@pytest.fixture
def tree(tecido):
    write_vtk(tecido.folder / "tree.vtk", POINTS, EDGES, 3)
    return tecido


def times_of(results):
    """At the tree's two ends, and in the muscle under them."""
    probes = results.summary["probes"]
    muscle_ms = [probes[name]["activation_ms"] or np.nan for name in "ab"]
    return np.array(results.numbers("junctions.csv", "purkinje_activation_ms")), np.array(muscle_ms)


def junctions_of(results):
    return results.summary["purkinje"]["p"]["junctions"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_tree_has_its_velocity_and_its_junctions_their_delays(tree, variant):
    write_block(tree.folder / "block.vtk", "tetrahedron", (35, 13, 5), 0.5)
    forwards = tree.run_case(BLOCK, VARIANTS[variant])
    ends_ms, muscle_ms = times_of(forwards)
    np.testing.assert_allclose(ends_ms, [23 / 2, 30 / 2], atol=0.8)
    np.testing.assert_allclose(muscle_ms - ends_ms, 4, atol=0.8)
    assert junctions_of(forwards) == {"count": 2, "captured": 2, "retrograde": 0}
    assert forwards.summary["activation"]["fraction"] == 1

    backwards = tree.run_case(BLOCK, VARIANTS[variant] | FROM_MUSCLE | {"purkinje.p.velocity": "4 m/s"})
    ends_ms, muscle_ms = times_of(backwards)
    assert ends_ms[0] - muscle_ms[0] == pytest.approx(2, abs=0.8)
    # The tree outruns the muscle, and comes back into it.
    assert ends_ms[1] - ends_ms[0] == pytest.approx(33 / 4, abs=0.8)
    assert junctions_of(backwards) == {"count": 2, "captured": 1, "retrograde": 1}


@pytest.mark.parametrize("where", ["z > 21.9 [mm]", "z < 2.1 [mm] and x < 0.1 [mm]"])
def test_forks_neither_slow_nor_block_a_wave(tecido, where):
    """A trunk that sheds three twigs at every second millimetre, stimulated at either end."""
    trunk = [(0, 3, 22 - 2 * step) for step in range(11)]
    twigs = [(step, (2 + step + side / 4, 3, 2)) for step in range(1, 10) for side in range(3)]
    edges = [(step, step + 1) for step in range(10)] + [(step, 11 + at) for at, (step, _) in enumerate(twigs)]
    write_vtk(tecido.folder / "tree.vtk", trunk + [end for _, end in twigs], edges, 3)
    settings = {"stimulus.s1.where": where, "purkinje.p.junction.anterograde": "30 ms", "time.end": "30 ms"}
    cells, exact = (
        np.array(
            tecido.run_case(BLOCK, {**settings, "physics": physics}).numbers(
                "junctions.csv", "purkinje_activation_ms"
            )
        )
        for physics in ("monodomain", "eikonal")
    )
    np.testing.assert_allclose(cells, exact, atol=1, rtol=0 if "21.9" in where else 0.15)


def test_a_resistance_delays_alike_on_any_grid_and_blocks_if_it_is_high(tree):
    def delay_ms(resistance, variant):
        results = tree.run_case(
            BLOCK, VARIANTS[variant] | {"purkinje.p.junction": {"resistance": resistance}}
        )
        ends_ms, muscle_ms = times_of(results)
        return muscle_ms[0] - ends_ms[0], results

    usual_ms, results = delay_ms("3000 kohm", "monodomain")
    assert junctions_of(results)["captured"] == 2
    assert 0 < delay_ms("1000 kohm", "monodomain")[0] < usual_ms / 2
    for variant in ("fine", "eikonal"):
        assert delay_ms("3000 kohm", variant)[0] == pytest.approx(usual_ms, rel=0.15)
    for variant in ("monodomain", "eikonal"):
        summary = delay_ms("30 Mohm", variant)[1].summary
        assert summary["activation"]["fraction"] == 0
        assert "no junction of the tree captured" in summary["warnings"][0]
        assert "Lower junction.resistance" in summary["warnings"][0]


@pytest.mark.parametrize("physics", ["monodomain", "eikonal"])
@pytest.mark.parametrize("block", [7, "abs(x - 8 [mm]) < 1 [mm]"])
def test_a_blocked_branch_is_entered_from_the_muscle(tecido, physics, block):
    write_vtk(
        tecido.folder / "tree.vtk",
        POINTS,
        EDGES,
        3,
        "CELL_DATA 3\nSCALARS tag int\nLOOKUP_TABLE default\n5 6 7",
    )
    results = tecido.run_case(BLOCK, {"physics": physics, "purkinje.p.block": block, "time.end": "50 ms"})
    ends_ms, muscle_ms = times_of(results)
    assert muscle_ms[1] - muscle_ms[0] == pytest.approx(11 / 0.6, abs=1)
    assert ends_ms[1] - muscle_ms[1] == pytest.approx(2, abs=0.8)
    assert results.columns("junctions.csv")["conducted"] == ("anterograde", "retrograde")


@pytest.mark.parametrize("variant", ["monodomain", "subdivided", "mesh", "bidomain", "eikonal"])
def test_an_end_over_thin_scar_is_no_junction(tree, variant):
    write_block(tree.folder / "block.vtk", "tetrahedron", (35, 13, 5), 0.5)
    scar = {"region.infarct": {"where": "x > 10 [mm] and z > 1.4 [mm]", "scar": True}}
    results = tree.run_case(BLOCK, VARIANTS[variant] | scar | {"probes": {}, "time.end": "20 ms"})
    assert results.numbers("junctions.csv", "x_mm") == [3]


def test_a_tree_whose_ends_mostly_lie_in_scar_is_not_misplaced(tecido):
    write_vtk(tecido.folder / "tree.vtk", [*POINTS, (16, 3, 2)], [*EDGES, (1, 4)], 3)
    scar = {"region.infarct": {"where": "x > 10 [mm]", "scar": True}, "probes": {}}
    results = tecido.run_case(BLOCK, {"physics": "eikonal", "purkinje.p.block": "none", **scar})
    assert junctions_of(results) == {"count": 1, "captured": 1, "retrograde": 0}


def test_a_junction_has_not_captured_before_its_delay_is_over(tree):
    assert junctions_of(tree.run_case(BLOCK, {"physics": "eikonal", "time.end": "17 ms"}))["captured"] == 1


def test_a_junction_follows_each_beat_and_none_while_it_is_refractory(tree):
    early = {"where": "x < 5 [mm]", "start": "390 ms", "duration": "2 ms", "current": "60 A/F"}
    paced = {
        "stimulus.s1.period": "450 ms",
        "stimulus.s2": early,
        "time.end": "950 ms",
        "geometry.size": ["17.5 mm", "4 mm", "2.5 mm"],
    }
    beats_ms = tree.run_case(BLOCK, paced).numbers("beats.csv", "activation_ms")[:3]
    assert beats_ms[1] == pytest.approx(391, abs=1)
    assert beats_ms[2] - beats_ms[0] == pytest.approx(900, abs=1)


@pytest.mark.parametrize("junction", [{}, {"resistance": "3000 kohm"}])
def test_parts_and_resumed_runs_give_the_same_bits(tree, junction):
    settings = {"purkinje.p.junction": junction, "ecg.electrodes.e": ["40 mm", "0 mm", "0 mm"]}
    whole = tree.run_case(BLOCK, settings, out="whole")
    parts = tree.run_case(BLOCK, settings, "--parts", "2", out="parts")
    tree.run_case(BLOCK, settings | {"time.end": "13 ms", "output.checkpoint_every": "13 ms"}, out="start")
    resumed = tree.run_case(BLOCK, settings, "--resume", "start", out="resumed")
    for other in (parts, resumed):
        for table in ("probes.csv", "junctions.csv"):
            assert other.columns(table) == whole.columns(table)
        np.testing.assert_allclose(other.numbers("ecg.csv", "e"), whole.numbers("ecg.csv", "e"), atol=1e-6)
    assert "trees have other cells" in tree.refusal(
        BLOCK, settings | {"purkinje.p.velocity": "3 m/s"}, "--resume", "start"
    )


def test_a_tree_gives_the_ecg_the_dipole_of_its_cross_section(tree):
    """While its front is in the trunk, at 1 S/m, with a rise of about 120 mV, in a conductor of 0.2 S/m."""
    settings = {
        "ecg.electrodes.e": ["-2 mm", "3 mm", "-80 mm"],
        "purkinje.p.radius": "0.2 mm",
        "time.end": "4 ms",
    }
    voltage_mv = tree.run_case(BLOCK, settings).numbers("ecg.csv", "e")[-1]
    assert voltage_mv == pytest.approx(np.pi * 0.2**2 * 120 / (4 * np.pi * 0.2 * 96**2), rel=0.15)


def test_files_as_other_tools_write_them_give_the_same_tree(tree):
    wanted_ms = times_of(tree.run_case(BLOCK, {"physics": "eikonal"}))
    loose = [POINTS[node] for edge in EDGES for node in edge]
    forms = [
        (1000 * np.array(POINTS), EDGES, 3, "", {"unit": "um"}),
        (loose, [(0, 1), (2, 3), (4, 5), (1, 0)], 3, "", {}),
        (POINTS, [(0, 1, 2), (1, 3)], 4, "", {}),
        (POINTS[::-1], 3 - np.array(EDGES), 3, "", {"root": 3}),
        (POINTS[::-1], 3 - np.array(EDGES), 3, "", {"root": ["-2 mm", "3 mm", "24 mm"]}),
        # The ends are marked, and lie in a loop.
        (
            [*POINTS, (8, 3, 90)],
            [*EDGES, (2, 4), (4, 3)],
            3,
            "POINT_DATA 5\nSCALARS _is-connected int\nLOOKUP_TABLE default\n1 0 1 1 0",
            {},
        ),
    ]
    for points, cells, kind, data, keys in forms:
        write_vtk(tree.folder / "tree.vtk", points, cells, kind, data)
        results = tree.run_case(
            BLOCK, {"physics": "eikonal"} | {f"purkinje.p.{key}": value for key, value in keys.items()}
        )
        np.testing.assert_allclose(np.sort(times_of(results)), wanted_ms, atol=1e-4)


@pytest.mark.parametrize("physics", ["monodomain", "eikonal"])
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"purkinje.p.unit": "um"}, 'It would fit with unit = "mm"'),
        ({"purkinje.p.unit": "m"}, 'It would fit with unit = "mm"'),
        ({"geometry.origin": ["50 mm", "0 mm", "0 mm"], "probes": {}}, "in the heart's coordinates"),
        ({"purkinje.p.root": 9}, "Give a number from 0 to 3"),
        ({"purkinje.p.root": ["0 mm", "0 mm", "0 mm"]}, "it is on no node of the tree. The nearest is"),
        ({"purkinje.p.block": "left_bundle"}, "no such branch"),
        ({"purkinje.p.block": "x > 99 [mm]"}, "selects no node of the tree"),
        ({"purkinje.p": {}}, "Add a [ventricles] table"),
        ({"stimulus.s1.purkinje": "q"}, '"p"'),
    ],
)
def test_a_bad_tree_is_refused_with_a_remedy(tree, physics, settings, words):
    assert words in tree.refusal(BLOCK, {"physics": physics, **settings})


def run_sinus(tecido, settings):
    coarse = {"geometry.spacing": "2 mm", "time.end": "240 ms", "model.scale": {}, "output.pictures": False}
    return tecido.run_case((EXAMPLES / "sinus.toml").read_text(), coarse | settings)


def test_a_grown_tree_activates_the_ventricles_as_in_sinus_rhythm(tecido):
    regions = {
        "region.anterior_right.where": "transmural > 0.7 and transventricular > 0.5 and rotational > 0.33",
        "region.other_epicardium.where": "transmural > 0.7 and (transventricular < 0.5 or rotational < 0.33)",
        "region.base.where": "wall_apicobasal > 0.9",
        "region.left_septum.where": "transventricular < 0.5 and rotational > 0.67",
    }
    results = run_sinus(tecido, regions)
    table = results.columns("regions.csv")
    spans_ms = {
        region: (float(lowest), float(highest))
        for region, name, lowest, highest in zip(
            *(table[key] for key in ("region", "map", "lowest", "highest")), strict=True
        )
        if name == "activation_ms"
    }
    first_ms, last_ms = spans_ms["(all)"]
    assert spans_ms["left_septum"][0] == first_ms
    assert spans_ms["anterior_right"][0] < spans_ms["other_epicardium"][0]
    assert spans_ms["base"][1] == last_ms
    assert 60 < last_ms - first_ms < 100
    assert 0 < results.summary["qrs"]["axis_deg"] < 90
    junctions = results.columns("junctions.csv")
    assert run_sinus(tecido, {}).columns("junctions.csv") == junctions
    assert run_sinus(tecido, {"purkinje.his.seed": 2}).columns("junctions.csv") != junctions


def test_each_bundle_branch_block_has_its_qrs(tecido):
    def terminal_forces(block):
        results = run_sinus(tecido, {"purkinje.his.block": block})
        assert results.summary["qrs"]["duration_ms"] > 120
        assert results.summary["purkinje"]["his"]["activation"]["fraction"] == 1
        return {lead: np.mean(results.numbers("ecg.csv", lead)[125:160]) for lead in ("I", "V1", "V6")}

    left, right = terminal_forces("left_bundle"), terminal_forces("right_bundle")
    assert left["V1"] < 0 < min(left["I"], left["V6"])
    assert right["V1"] > 0 > max(right["I"], right["V6"])
