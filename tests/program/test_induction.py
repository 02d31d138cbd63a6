"""tecido induce, on substrates whose circuits are known."""

import json
import math

import pytest
from program import Program

# A ring, of which a part recovers late. A premature beat beside that part goes round one way only.
RING = """
physics = "monodomain"
define.r = "sqrt(x^2 + y^2)"
geometry.origin = ["-20 mm", "-20 mm"]
geometry.size = ["40 mm", "40 mm"]
geometry.spacing = "0.5 mm"
geometry.level_set = "abs(r - 18 [mm]) - 2 [mm]"
model.source = "mitchell-schaeffer2003"
model.parameters.tau_close = "if(x > 0 [mm] and y > 4 [mm], 170 [ms], 100 [ms])"
tissue.velocity = "0.3 m/s"

[induction]
sites = { near = ["18 mm", "-2 mm"], also_near = ["18 mm", "-4 mm"], far = ["-13 mm", "-13 mm"] }
beats = 2
extrastimuli = 1
"""


def induce(tecido, settings=None, *arguments, out="out"):
    (tecido.folder / "ring.toml").write_text(RING)
    return tecido("induce", "ring.toml", *arguments, settings=settings, out=out)


def outcomes(results, file="induction.csv"):
    table = results.columns(file)
    return dict(zip(table["site"], table["outcome"], strict=True))


def test_a_ring_is_inducible_from_beside_its_late_part_and_one_cut_cures_it(tecido):
    results = induce(tecido)
    assert outcomes(results) == {"near": "sustained", "also_near": "sustained", "far": "none"}
    assert results.columns("circuits.csv")["sites"] == ("also_near near",)
    # The wave hugs the inner edge, and is slower in tissue that has not fully recovered.
    (cycle_ms,) = results.numbers("circuits.csv", "cycle_length_ms")
    assert 1 < cycle_ms / (2 * math.pi * 16 / 0.3) < 1.35
    assert results.summary["lesions"] <= 2
    assert results.summary["inducible_sites_at_the_end"] == 0
    assert "sustained" not in outcomes(tecido("induce", "out/ablated.toml", out="again")).values()

    replayed = tecido("run", "out/circuit-1.toml", out="replayed").summary["reentry"]
    assert replayed["outcome"] == "sustained"
    assert replayed["cycle_length_ms"] == pytest.approx(cycle_ms, rel=0.02)


def test_the_isthmus_is_a_slow_channel_and_the_cycle_is_the_settled_one(tecido):
    channel = "x < 0 [mm] and abs(y) < 10 [mm]"
    wide = {
        "geometry.spacing": "0.4 mm",
        "geometry.level_set": f"if({channel}, abs(r - 18 [mm]) - 0.6 [mm], abs(r - 14 [mm]) - 6 [mm])",
        "method.resolution": "grid",
        "region.channel.where": channel,
        "region.channel.tissue.velocity": "0.12 m/s",
        "induction.sites": {"near": ["15 mm", "-2 mm"]},
        "induction.ablations": 1,
    }
    results = induce(tecido, wide)
    for end in ("entrance", "exit"):
        assert results.numbers("circuits.csv", f"{end}_x_mm")[0] < -8
        assert 7 < abs(results.numbers("circuits.csv", f"{end}_y_mm")[0]) < 15
    assert results.summary["lesions"] == 1
    assert abs(results.numbers("lesions.csv", "y_mm")[0]) < 11
    replayed = tecido("run", "out/circuit-1.toml", settings={"time.end": "7 s"}, out="replayed")
    assert results.numbers("circuits.csv", "cycle_length_ms")[0] == pytest.approx(
        replayed.summary["reentry"]["cycle_length_ms"], rel=0.02
    )


def test_a_trial_goes_on_while_its_wave_waits_at_the_mouth_of_a_channel(tecido):
    stalling = {
        "method.resolution": "grid",
        "tissue.velocity": "0.6 m/s",
        "region.channel.where": "x < 0 [mm] and abs(y) < 3 [mm]",
        "region.channel.tissue.velocity": "0.04 m/s",
        "induction.sites": {"near": ["18 mm", "-2 mm"]},
        "induction.ablations": 0,
    }
    assert outcomes(induce(tecido, stalling)) == {"near": "sustained"}
    replayed = tecido("run", "out/circuit-1.toml", settings={"time.end": "7 s"}, out="replayed")
    assert replayed.summary["reentry"]["outcome"] == "sustained"


def test_two_rotors_are_cut_by_the_line_between_their_cores(tecido):
    sheet = {
        "geometry": {"origin": ["-20 mm", "-15 mm"], "size": ["45 mm", "45 mm"], "spacing": "0.5 mm"},
        "model.parameters.tau_close": "if(x > 0 [mm] and y > 0 [mm], 110 [ms], 60 [ms])",
        "tissue.velocity": "0.2 m/s",
        "induction": {
            "sites": {"a": ["-5 mm", "8 mm"]},
            "cycle_length": "400 ms",
            "beats": 2,
            "extrastimuli": 1,
            "ablations": 1,
            "longest": "200 ms",
        },
    }
    assert 2 <= induce(tecido, sheet).summary["lesions"] <= 5


def test_tissue_that_stays_refractory_after_its_beat_is_still_tested(tecido):
    cable = {
        "geometry": {"size": ["10 mm"], "spacing": "0.25 mm"},
        "model": {"source": "tentusscher2006-epi", "parameters": {"Ko": "10 mM"}},
        "tissue": {"conductivity": "0.15 S/m"},
        "induction": {"sites": {"a": ["1 mm"]}, "beats": 2, "extrastimuli": 1},
    }
    assert induce(tecido, cable).numbers("induction.csv", "shortest_s2_ms")[0] > 400
    early = induce(tecido, cable | {"induction.longest": "300 ms"}, out="early")
    assert "has not been tested" in early.summary["warnings"][-1]


def test_a_site_on_an_island_does_not_capture(tecido):
    island = {
        "geometry.level_set": "min(abs(r - 18 [mm]), r) - 2 [mm]",
        "induction.sites": {"island": ["0 mm", "0 mm"]},
    }
    assert outcomes(induce(tecido, island)) == {"island": "no capture"}


def test_even_tissue_is_not_inducible_and_loses_capture_at_its_refractory_period(tecido):
    even = {"model.parameters.tau_close": "100 ms", "induction.sites": {"a": ["18 mm", "0 mm"]}}
    results = induce(tecido, even)
    assert outcomes(results) == {"a": "none"}
    (shortest_ms,) = results.numbers("induction.csv", "shortest_s2_ms")
    (current,) = results.numbers("induction.csv", "current_A_per_F")
    pulse = {"where": "(x - 18 [mm])^2 + y^2 < (2 [mm])^2", "current": f"{current} A/F", "duration": "2 ms"}
    for interval_ms, beats in ((shortest_ms + 10, 3), (shortest_ms - 20, 2)):
        stimuli = {
            "s1": pulse | {"period": "600 ms", "count": 2},
            "s2": pulse | {"start": f"{600 + interval_ms} ms"},
        }
        by_hand = even | {
            "stimulus": stimuli,
            "time.end": "1200 ms",
            "probes.a": ["13 mm", "13 mm"],
            "output.pictures": False,
        }
        assert tecido.run_case(RING, by_hand, out="by_hand").summary["probes"]["a"]["beats"] == beats


def test_an_induction_goes_on_from_the_sites_that_are_done(tmp_path):
    tecido = Program(tmp_path)
    settings = {"induction.ablations": 0, "output.pictures": False}
    first = induce(tecido, settings).columns("induction.csv")
    ended = tecido.launch("induce", "ring.toml", settings=settings, out="out")
    assert ended.returncode == 0
    assert "trials" not in ended.stdout
    assert len(json.loads((tmp_path / "out/progress.json").read_text())["results"]) == 3
    assert induce(tecido, settings).columns("induction.csv") == first
    assert (
        "--overwrite"
        in tecido.launch("induce", "ring.toml", settings={"induction.beats": 3}, out="out").stderr
    )


def test_a_surface_mesh_is_paced_until_it_is_refractory(tecido):
    atrium = {
        "geometry": {"type": "atrium", "subdivisions": 4},
        "method.resolution": "grid",
        "induction.sites": {"a": ["24 mm", "0 mm", "0 mm"]},
        "induction.ablations": 0,
    }
    assert induce(tecido, atrium).numbers("induction.csv", "trials")[0] > 8


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"induction.sites": {"a": ["18 cm", "0 mm"]}}, "Move it into the tissue"),
        ({"induction.sites": "aha"}, "[ventricles]"),
        ({"induction.cycle_length": "600 s"}, "Check its unit"),
        ({"induction.extrastimuli": 4}, "induction.extrastimuli"),
        ({"physics": "eikonal"}, "monodomain"),
    ],
)
def test_a_bad_protocol_is_refused(tmp_path, settings, words):
    (tmp_path / "ring.toml").write_text(RING)
    ended = Program(tmp_path).launch("induce", "ring.toml", settings=settings, out="out")
    assert ended.returncode == 2
    assert words in ended.stderr
    assert not (tmp_path / "out").exists()
