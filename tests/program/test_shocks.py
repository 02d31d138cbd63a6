"""Waveforms, metal electrodes, electroporation, and a bath that is added to a saved run."""

import math
import shutil

import numpy as np
import pytest
from program import EXAMPLES, Program

PASSIVE = """
[[model]]
membrane.V = -80 [mV]
[engine]
time = 0 [ms] in [ms] bind time
[membrane]
dot(V) = -(V + 80 [mV]) / 5 [ms] in [mV]
    label membrane_potential
"""

CABLE = """
geometry = { size = ["4 mm"], spacing = "0.1 mm" }
model.source = "passive.mmt"
tissue.conductivity = "0.1 S/m"
method.resolution = "grid"
time.end = "20 ms"
probes.a = ["2 mm"]
output = { pictures = false, trace_every = "0.5 ms" }
"""

SHEET = """
physics = "bidomain"
geometry = { size = ["6 mm", "4 mm"], spacing = "0.25 mm" }
model.source = "mitchell-schaeffer2003"
tissue = { intracellular = "0.1 S/m", extracellular = "0.3 S/m" }
bath = { margin = "2 mm", conductivity = "0.5 S/m" }
ground.plate.where = "x > 7.75 [mm]"
stimulus.shock = { where = "x < -1.75 [mm]", duration = "4 ms", extracellular_current = "3 mA" }
time.end = "3 ms"
output.pictures = false
"""
BIPHASIC = "if(t < 6 [ms], 1, -1) * exp(-t / 7 [ms])"


@pytest.fixture(autouse=True)
def passive_model(tmp_path):
    (tmp_path / "passive.mmt").write_text(PASSIVE)


def trace(results, column):
    return np.array(results.numbers("probes.csv", column))


def test_a_waveform_charges_a_passive_membrane_as_the_exact_solution_does(tecido):
    pulse = {"start": "1.013 ms", "duration": "10 ms", "current": "10 A/F", "waveform": BIPHASIC}
    results = tecido.run_case(CABLE, {"stimulus.s": pulse, "time.step": "0.005 ms"})
    since = np.maximum(trace(results, "time_ms") - 1.013, 0)
    rate = 1 / 5 - 1 / 7
    charge = (2 * np.exp(rate * np.minimum(since, 6)) - 1 - np.exp(rate * np.minimum(since, 10))) / rate
    np.testing.assert_allclose(trace(results, "a.V"), -80 + 10 * charge * np.exp(-since / 5), atol=0.03)


def test_local_steps_follow_a_waveform(tecido):
    pulse = {"start": "2 ms", "duration": "15 ms", "current": "2 A/F", "waveform": "sin(t / 0.4 [ms])"}
    settings = {"stimulus.s": pulse, "model.source": "tentusscher2006-epi"}
    local, fixed = (
        trace(tecido.run_case(CABLE, settings | {"time.step": step}), "a.V") for step in ("auto", "0.005 ms")
    )
    assert np.ptp(fixed) > 1
    np.testing.assert_allclose(local, fixed, atol=0.05)


def test_an_electrode_follows_its_waveform_and_stays_connected_at_zero(tecido):
    shock = {
        "where": "x < -1.75 [mm]",
        "duration": "3 ms",
        "extracellular_voltage": "1 V",
        "waveform": "if(t < 1 [ms], 0, t / 3 [ms])",
    }
    other = {"where": "x > 3 [mm] and x < 4 [mm]", "duration": "3 ms", "extracellular_current": "0.01 mA"}
    results = tecido.run_case(
        SHEET,
        {
            "stimulus": {"shock": shock, "other": other},
            "probes.a": ["-1.9 mm", "2 mm"],
            "time.step": "0.01 ms",
        },
    )
    times_ms = trace(results, "time_ms")[:-1]
    np.testing.assert_allclose(
        trace(results, "a.phi_e")[:-1], np.where(times_ms < 0.999, 0, (times_ms + 0.005) / 3 * 1000), atol=0.1
    )


def test_currents_must_balance_in_their_waveforms_too(tmp_path):
    tecido = Program(tmp_path)
    anode = {
        "where": "x < -1 [mm]",
        "duration": "10 ms",
        "extracellular_current": "1 mA",
        "waveform": BIPHASIC,
    }
    cathode = anode | {"where": "x > 7 [mm]", "extracellular_current": "-1 mA"}
    tecido.run_case(SHEET, {"ground": {}, "stimulus": {"anode": anode, "cathode": cathode}})
    assert "unbalanced" in tecido.refusal(
        SHEET, {"ground": {}, "stimulus": {"anode": anode, "cathode": cathode | {"waveform": "1"}}}
    )
    for waveform, words in (
        ("x / 1 [mm]", "place to place"),
        ("t", "plain factor"),
        ("log(t / 1 [ms] - 1)", "not finite"),
    ):
        assert words in tecido.refusal(SHEET, {"stimulus.shock.waveform": waveform})


def test_a_metal_electrode_has_one_potential_and_carries_its_current(tecido):
    """It is the voltage electrode whose voltage gives that current. The ground is near one of its ends."""
    layout = {
        "ground.plate.where": "x > 0 [mm] and y > 5.75 [mm]",
        "model.source": "passive.mmt",
        "method.resolution": "grid",
    }
    layout["probes"] = {"a": ["-1.9 mm", "-1.9 mm"], "b": ["-1.9 mm", "5.9 mm"], "c": ["3 mm", "2 mm"]}
    spread = tecido.run_case(SHEET, layout)
    assert trace(spread, "a.phi_e")[-1] > 1.3 * trace(spread, "b.phi_e")[-1]
    metal = tecido.run_case(SHEET, layout | {"stimulus.shock.metal": True})
    potential_mV, inside_mV = (trace(metal, f"{probe}.phi_e")[-1] for probe in "ac")
    assert trace(metal, "b.phi_e")[-1] == pytest.approx(potential_mV, rel=0.01)
    held = {"where": "x < -1.5 [mm]", "duration": "4 ms", "extracellular_voltage": f"{potential_mV} mV"}
    wide, narrow = (
        trace(
            tecido.run_case(SHEET, layout | {"stimulus.shock": held | {"where": f"x < {x} [mm]"}}), "c.phi_e"
        )[-1]
        for x in (-1.5, -1.75)
    )
    # The metal ends at its voxels' faces, which lie between those two rows of nodes.
    assert narrow < inside_mV < wide


def porated_mV(current_A_per_F, times_ms):
    """The equations of DeBruin and Krassowska (1998) as published, without the pores at rest."""
    step_ms, voltage, pores, found = 2e-5, -80.0, 0.0, []
    for step in range(round(times_ms[-1] / step_ms) + 1):
        if any(abs(step * step_ms - time) < step_ms / 2 for time in times_ms):
            found.append(voltage)
        v = voltage / 26.714 + 1e-7
        ends = [(5.25 * math.exp(5.25 + 0.15 * u) + 0.15 * u) / (5.25 + 0.15 * u) for u in (-v, v)]
        each_mS = math.pi * 13 * 5e-7 / 4 * math.expm1(v) / (math.exp(v) * ends[0] - ends[1])
        growth = math.exp(6.25e-5 * voltage**2)
        pores += step_ms * 200 * growth * (1 - pores / 1.5e5 * growth**-2.46) * (abs(voltage) > 150)
        voltage += step_ms * (current_A_per_F - (voltage + 80) / 5 - each_mS * pores * voltage)
    return found


@pytest.mark.parametrize("current_A_per_F", [1000, -3000])
def test_electroporation_limits_the_voltage_as_published(tecido, current_A_per_F):
    settings = {
        "stimulus.s": {"duration": "2 ms", "current": f"{current_A_per_F} A/F"},
        "model.electroporation": True,
        "time.end": "2 ms",
    }
    exact_mV = porated_mV(current_A_per_F, [0.5, 1, 1.5, 2])
    coarse, fine = (
        np.abs(trace(tecido.run_case(CABLE, settings | {"time.step": step}), "a.V")[1:] - exact_mV).max()
        for step in ("0.01 ms", "0.001 ms")
    )
    assert coarse < 15
    assert fine < coarse / 5


def test_electroporation_leaves_an_ordinary_beat_alone(tecido):
    cell = 'physics = "cell"\nmodel.source = "tomek2019-endo"\npacing.beats = 3\noutput.pictures = false'
    plain, porous = (
        tecido.run_case(cell, {"model.electroporation": is_on}).summary for is_on in (False, True)
    )
    assert porous["apd90_ms"] == pytest.approx(plain["apd90_ms"], abs=0.02)
    assert porous["v_rest_mV"] == pytest.approx(plain["v_rest_mV"], abs=1e-3)


@pytest.mark.parametrize("model", ["ohara-rudy2011-endo", "tomek2019-endo"])
def test_cells_with_pores_survive_a_shock_of_a_hundred_volts_a_centimetre(tecido, model):
    shock = {"where": "x < -1.75 [mm]", "duration": "10 ms", "extracellular_voltage": "100 V"}
    settings = {
        "geometry": {"size": ["6 mm"], "spacing": "0.05 mm"},
        "model.source": model,
        "stimulus.shock": shock,
        "method.resolution": "grid",
    }
    settings |= {"model.electroporation": True, "probes.a": ["0.01 mm"], "time.end": "30 ms"}
    assert -700 < trace(tecido.run_case(SHEET, settings), "a.V")[50] < -380


def test_the_correction_of_fronts_leaves_a_shocks_polarisation_alone(tecido):
    probes = {
        "probes": {name: [x, "2 mm"] for name, x in (("a", "0.1 mm"), ("b", "0.35 mm"), ("c", "5.9 mm"))},
        "time.step": "0.02 ms",
    }
    corrected, plain = (
        tecido.run_case(SHEET, probes | {"method.resolution": kind}, out=kind) for kind in ("auto", "grid")
    )
    assert corrected.summary["resolution"]["subdivision"] == 1
    assert trace(plain, "a.V").min() < -140
    for column in ("a.V", "b.V", "c.V"):
        np.testing.assert_allclose(trace(corrected, column), trace(plain, column), atol=1)


@pytest.mark.parametrize("spacing", ["0.25 mm", "1 mm"])
def test_a_monodomain_goes_on_as_a_bidomain_in_a_bath(tecido, spacing):
    """With equal anisotropy, and a bath that hardly conducts, both have the same wave."""
    disc = f"""
geometry.origin = ["-8 mm", "-6 mm"]
geometry.size = ["16 mm", "12 mm"]
geometry.spacing = "{spacing}"
geometry.level_set = "x^2 + y^2 - (7.7 [mm])^2"
model.source = "mitchell-schaeffer2003"
stimulus.s = {{ where = "x < -6 [mm]", duration = "2 ms", current = "40 A/F" }}
probes = {{ early = ["-4 mm", "0 mm"], late = ["6 mm", "2 mm"] }}
time.end = "80 ms"
output.pictures = false
"""
    monodomain = {"tissue.conductivity": "0.075 S/m"}
    whole = tecido.run_case(disc, monodomain, out="whole").summary
    tecido.run_case(disc, monodomain | {"time.end": "25 ms", "output.checkpoint_every": "25 ms"}, out="first")
    bidomain = {
        "physics": "bidomain",
        "tissue": {"intracellular": "0.1 S/m", "extracellular": "0.3 S/m"},
        "model.electroporation": True,
    }
    results = tecido.run_case(
        disc, bidomain | {"bath": {"margin": "3 mm", "conductivity": "0.003 S/m"}}, "--resume", "first"
    )
    summary = results.summary
    assert summary["activation"]["fraction"] == 1
    assert summary["nodes"] - summary["bath_nodes"] == whole["nodes"]
    assert summary["probes"]["early"]["activation_ms"] == pytest.approx(
        whole["probes"]["early"]["activation_ms"], abs=1e-3
    )
    assert summary["probes"]["late"]["activation_ms"] == pytest.approx(
        whole["probes"]["late"]["activation_ms"], rel=0.02
    )
    assert results.columns("beats.csv")["probe"] == ("early", "late")


def test_a_bath_surrounds_an_image_and_leaves_its_ventricles_as_they_were(tecido):
    shutil.copy(EXAMPLES / "segmentation.nrrd", tecido.folder)
    heart = """
geometry = { file = "segmentation.nrrd", spacing = "2.5 mm", tags = [2, 3] }
ventricles = {}
model.source = "mitchell-schaeffer2003"
method.resolution = "grid"
region.infarct = { tags = [3], scar = true }
stimulus.s = { where = "wall_apicobasal < 0.3", duration = "2 ms", current = "40 A/F" }
time.end = "30 ms"
output = { pictures = false, checkpoint_every = "30 ms" }
"""
    first = tecido.run_case(heart, {"tissue.conductivity": ["2 S/m", "1 S/m"]}, out="first").summary
    bidomain = {
        "physics": "bidomain",
        "tissue": {"intracellular": ["4 S/m", "2 S/m"], "extracellular": ["4 S/m", "2 S/m"]},
        "bath": {},
    }
    summary = tecido.run_case(
        heart, bidomain | {"time.end": "31 ms", "output.pictures": True}, "--resume", "first"
    ).summary
    assert summary["nodes"] - summary["bath_nodes"] == first["nodes"]
    assert 0 < summary["activation"]["fraction"] - first["activation"]["fraction"] < 0.03


def test_a_sweep_branches_from_another_run_and_notices_when_that_changes(tmp_path):
    tecido = Program(tmp_path)
    first = {
        "stimulus.s": {"duration": "1 ms", "current": "10 A/F"},
        "time.end": "5 ms",
        "output.checkpoint_every": "5 ms",
    }
    tecido.run_case(CABLE, first, out="first")
    sweep = {
        "stimulus.s": first["stimulus.s"],
        "sweep": {"branch_from": "first", "vary": {"time": {"end": ["6 ms", "7 ms"]}}},
    }
    results = tecido("sweep", "case.toml", settings=sweep)
    assert results.columns("sweep.csv")["status"] == ("ok", "ok")
    assert all(
        '"resumed_at_ms": 5' in file.read_text() for file in results.folder.glob("runs/*/summary.json")
    )
    tecido.run_case(CABLE, first | {"time.end": "4 ms"}, out="first")
    assert "--overwrite" in tecido.launch("sweep", "case.toml", settings=sweep, out="out").stderr
