import cases
import numpy as np
import pytest

import tecido

PULSE = {"where": "x < 1 [mm]", "duration": "2 ms", "current": "60 A/F"}
SENSORS = {
    "probes": {"a": ["9 mm"]},
    "ecg": {"electrodes": {"e": ["20 mm", "0 mm", "0 mm"]}},
    "output": {"trace_every": "1 ms"},
}


def test_a_copy_goes_on_alone_and_exactly_as_the_original(device):
    with tecido.Simulation(cases.cable(**SENSORS), device=device) as first:
        first.advance(10)
        second = first.copy()
        first.advance(100)
        expected = first.get("V"), first.probes["a.V"], first.ecg["e"]
    assert second.time_ms == pytest.approx(10)
    second.advance(100)
    for own, other in zip((second.get("V"), second.probes["a.V"], second.ecg["e"]), expected, strict=True):
        np.testing.assert_array_equal(own, other)


def test_a_new_stimulus_acts_as_one_of_the_case_and_the_log_is_that_of_the_files(device):
    case = cases.cable(**SENSORS) | {"time": {"end": "800 ms"}}
    whole = tecido.run(case, set={"stimulus.s2": PULSE | {"start": "420 ms"}}, device=device)
    with tecido.Simulation(case, device=device) as simulation:
        simulation.advance(400)
        simulation.stimulate(PULSE["where"], PULSE["current"], start_ms=420)
        simulation.advance(400)
        np.testing.assert_allclose(
            simulation.beats["a"]["apd90_ms"], whole.tables["beats"]["apd90_ms"], atol=0.01
        )
        np.testing.assert_allclose(simulation.probes["a.V"], whole.tables["probes"]["a.V"], atol=0.05)
        np.testing.assert_allclose(simulation.ecg["e"], whole.tables["ecg"]["e"], atol=1e-5)
        with pytest.raises(tecido.InputError, match="not to come"):
            simulation.stimulate(PULSE["where"], PULSE["current"], start_ms=420)


def test_a_lesion_stops_the_next_wave_and_keeps_the_log(device):
    with tecido.Simulation(
        cases.cable(**SENSORS) | {"time": {"end": "1000 ms"}}, device=device
    ) as simulation:
        simulation.advance(450)
        simulation.stimulate(np.arange(48) < 4, "60 A/F", start_ms=460)
        intact = simulation.copy()
        simulation.ablate("abs(x - 5 [mm]) < 1 [mm]")
        for each in (simulation, intact):
            each.advance(100)
        assert [len(each.beats["a"]["beat"]) for each in (simulation, intact)] == [1, 2]
        assert simulation.get("V")[8] > -20
        np.testing.assert_allclose(simulation.probes["time_ms"], np.arange(551), atol=1e-6)


def test_a_lesion_may_cover_a_stimulus_that_has_begun(device):
    with tecido.Simulation(cases.cable(**SENSORS) | {"time": {"end": "100 ms"}}, device=device) as simulation:
        simulation.advance(10)
        simulation.ablate("x < 1.5 [mm]")
        simulation.advance(50)
        assert len(simulation.beats["a"]["beat"]) == 1
