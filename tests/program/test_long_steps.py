"""Local steps in bidomains and beside a fast layer, against short fixed steps."""

import numpy as np
import pytest

SHEET = """physics = "bidomain"
geometry = {size = ["9 mm", "6 mm"], spacing = "0.15 mm"}
model.source = "tentusscher2006-epi"
tissue.fibre = [2, 1, 0]
tissue.intracellular = ["0.17 S/m", "0.05 S/m"]
tissue.extracellular = ["0.4 S/m", "0.3 S/m"]
region.bath = {where = "y > 4.5 [mm]", bath = "1 S/m"}
stimulus.s1 = {where = "max(x, y) < 1.5 [mm]", duration = "1 ms", current = "80 A/F"}
time.end = "360 ms"
probes = {near = ["4 mm", "1 mm"], far = ["8.5 mm", "4.4 mm"], bath = ["5 mm", "5.5 mm"]}
output = {pictures = false, trace_every = "0.5 ms"}
"""

LAYERED = """geometry = {size = ["20 mm", "8 mm"], spacing = "0.25 mm"}
model.source = "tentusscher2006-epi"
tissue.conductivity = "0.12 S/m"
region.fast = {where = "y < 0.25 [mm]", tissue.conductivity = "1.5 S/m"}
stimulus.s1 = {where = "x < 2 [mm] and y < 2 [mm]", duration = "2 ms", current = "80 A/F"}
time.end = "380 ms"
probes = {layer = ["18 mm", "0.1 mm"], wall = ["18 mm", "7 mm"]}
output.pictures = false
"""


def assert_same_beat(results, reference, probes):
    for name in probes:
        own, wanted = (each.summary["probes"][name] for each in (results, reference))
        assert own["activation_ms"] == pytest.approx(wanted["activation_ms"], rel=0.025)
        assert own["apd90_ms"] == pytest.approx(wanted["apd90_ms"], abs=0.6)


def potential(results, probe="bath"):
    return np.array(results.numbers("probes.csv", f"{probe}.phi_e"))


def test_a_bidomain_of_unequal_anisotropy_keeps_its_beat_with_few_solves(tecido):
    spared = tecido.run_case(SHEET)
    reference = tecido.run_case(SHEET, {"time.step": "0.01 ms"}, out="fixed")
    assert_same_beat(spared, reference, ("near", "far"))
    own, wanted = potential(spared), potential(reference)
    assert np.abs(own - wanted).max() < 0.06 * np.ptp(wanted)
    assert np.abs(own - wanted)[100:].max() < 0.03 * np.ptp(wanted[100:])
    assert spared.summary["elliptic"]["solves"] < 0.1 * reference.summary["elliptic"]["solves"]


def test_a_pseudo_bidomain_has_the_wave_of_a_monodomain_and_nearly_the_potential_of_a_bidomain(tecido):
    pseudo = tecido.run_case(SHEET, {"physics": "pseudo-bidomain"})
    in_series = {"fibre": [2, 1, 0], "conductivity": ["0.119298 S/m", "0.0428571 S/m"]}
    region = {"bath": {"where": "y > 4.5 [mm]", "scar": True}}
    monodomain = tecido.run_case(
        SHEET, {"physics": "monodomain", "tissue": in_series, "region": region}, out="mono"
    )
    assert_same_beat(pseudo, monodomain, ("near", "far"))
    assert np.corrcoef(potential(pseudo), potential(tecido.run_case(SHEET, out="full")))[0, 1] > 0.95
    assert pseudo.summary["elliptic"]["solves"] <= len(potential(pseudo))


def test_a_pseudo_bidomain_refuses_a_shock(tecido):
    shock = {"where": "x > 8 [mm]", "duration": "1 ms", "extracellular_voltage": "1 V"}
    assert "feel no extracellular" in tecido.refusal(
        SHEET, {"physics": "pseudo-bidomain", "stimulus.s2": shock}
    )


def test_a_fast_layer_keeps_the_long_step_and_the_beat(tecido):
    layered = tecido.run_case(LAYERED)
    uniform = tecido.run_case(LAYERED, {"region.fast.tissue.conductivity": "0.12 S/m"}, out="uniform")
    assert layered.summary["step_ms"] >= 0.5 * uniform.summary["step_ms"]
    assert_same_beat(
        layered, tecido.run_case(LAYERED, {"time.step": "0.01 ms"}, out="fixed"), ("layer", "wall")
    )


@pytest.mark.parametrize(
    "case",
    [SHEET, SHEET.replace('"bidomain"', '"pseudo-bidomain"'), LAYERED],
    ids=["bidomain", "pseudo-bidomain", "fast layer"],
)
def test_a_checkpoint_changes_nothing_and_parts_little(tecido, case):
    whole = tecido.run_case(case, {"time.end": "30 ms"}, out="whole")
    tecido.run_case(case, {"time.end": "8 ms", "output.checkpoint_every": "8 ms"})
    resumed = tecido("run", "case.toml", "--resume", "out", settings={"time.end": "30 ms"})
    assert resumed.columns("probes.csv") == whole.columns("probes.csv")
    split = tecido.run_case(case, {"time.end": "30 ms"}, "--parts", "2", out="split")
    assert split.summary["activation"] == pytest.approx(whole.summary["activation"], abs=0.002)
