import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cases import bidomain, cable, mesh, plates, sheet, species
from numpy.testing import assert_allclose, assert_array_equal

import tecido

SCAR = {"hole": {"where": "abs(x - 3 [mm]) < 0.6 [mm] and y < 1 [mm]", "scar": True}}
CASES = {
    "voxels": sheet(region=SCAR),
    "mesh": sheet(geometry=mesh(), region=SCAR),
    "local steps": cable(),
    "bidomain": bidomain(region={"bath": {"where": "y > 1.5 [mm]", "bath": "1 S/m"}}),
    "automatic species": species(output={"every": "0.123 day"}),
    "euler species": species(time={"end": "1 day", "step": "0.0007 day"}),
}


@pytest.mark.parametrize("name", CASES)
def test_pieces_with_get_and_set_give_the_bits_of_a_run(name, device):
    result = tecido.run(CASES[name], device=device)
    with tecido.Simulation(CASES[name], device=device) as simulation:
        assert_allclose(simulation.positions_mm, result.positions_mm, atol=1e-6)
        np.testing.assert_equal(simulation.elements, result.elements)
        simulation.advance(steps=3)
        rest_ms = simulation.end_ms - simulation.time_ms
        for share in np.random.default_rng(1).dirichlet(np.ones(12)):
            for state in simulation.state_names:
                simulation.set(state, simulation.get(state))
            simulation.advance(share * rest_ms)
        assert simulation.time_ms == pytest.approx(simulation.end_ms)
        maps = {key: values.astype(np.float32) for key, values in simulation.maps.items()}
    np.testing.assert_equal(maps, dict(result.maps))


def test_time_does_not_drift_and_stops_at_the_end():
    simulation = tecido.Simulation(sheet())
    for _ in range(100):
        simulation.advance(0.03)
    assert (simulation.time_ms, simulation.step_ms) == pytest.approx((3, 0.02))
    for arguments in ({"duration_ms": 17.1}, {"steps": 851}):
        with pytest.raises(tecido.InputError, match="later time.end"):
            simulation.advance(**arguments)
    simulation.advance(steps=850)
    assert simulation.time_ms == pytest.approx(20)


@pytest.mark.parametrize("name", ["voxels", "mesh", "bidomain"])
def test_setting_at_the_start_is_an_initial_value(name, device):
    simulation = tecido.Simulation(CASES[name], device=device)
    voltage_mV = -80 + 3 * simulation.positions_mm[..., 1]
    gate = 1 - simulation.positions_mm[..., 0] / 20
    simulation.set("V", voltage_mV)
    simulation.set("h", gate)
    changes = {"model.initial.V": (voltage_mV, "mV"), "model.initial.h": gate}
    expected = tecido.Simulation(CASES[name], device=device, set=changes)
    for duration_ms in (0, 5):
        for each in (simulation, expected):
            each.advance(duration_ms)
        for key, values in expected.maps.items():
            assert_allclose(simulation.maps[key], values, atol=0.02 if name == "bidomain" else 0)


def beat_after(change, device, **changes):
    simulation = tecido.Simulation(cable(), device=device, set=changes)
    change(simulation)
    simulation.advance(simulation.end_ms - simulation.time_ms)
    return simulation.maps


def test_setting_wakes_sleeping_nodes(device):
    def excite(simulation):
        simulation.advance(20.5)
        simulation.set("V", np.where(simulation.positions_mm[:, 0] < 1.5, 20, simulation.get("V")))

    local = beat_after(excite, device, stimulus={})
    fixed = beat_after(excite, device, stimulus={}, method={"local_steps": "off"})
    assert local["activation_ms"][0] == pytest.approx(20.5)
    assert np.isfinite(local["apd90_ms"]).all()
    assert_allclose(local["activation_ms"], fixed["activation_ms"], atol=0.2)
    assert_allclose(local["apd90_ms"], fixed["apd90_ms"], atol=1)


@pytest.mark.parametrize("state", ["V", "Nai"])
def test_waking_loses_none_of_the_cells_time(state, device):
    def nudge(simulation):
        for _ in range(300):
            simulation.advance(1.1)
            values = simulation.get(state)
            values[0] += 1e-4
            simulation.set(state, values)

    assert_allclose(beat_after(nudge, device)["apd90_ms"], beat_after(id, device)["apd90_ms"], atol=1)


def test_slow_state_keeps_more_than_a_float(device):
    simulation = tecido.Simulation(cable(), device=device)
    simulation.advance(5)
    potassium_mM = 140 + 1e-7 * np.arange(48)
    simulation.set("Ki", potassium_mM)
    assert_allclose(simulation.get("Ki"), potassium_mM, rtol=1e-12)


def test_state_is_nan_where_a_model_lacks_it():
    other = {"other": {"where": "x > 6 [mm]", "model": {"source": "mitchell-schaeffer2003"}}}
    simulation = tecido.Simulation(cable(region=other))
    simulation.set("gate.h", 0.5)
    assert_array_equal(simulation.get("gate.h"), [np.nan] * 24 + [0.5] * 24)
    with pytest.raises(tecido.InputError, match="no single state"):
        simulation.get("h")


@pytest.mark.parametrize("name", ["automatic species", "euler species"])
def test_species_go_on_from_what_is_set(name, device):
    held = {"region.edge": {"where": "x > 0.38 [mm]", "species": {"LPS": {"fixed": 0}}}}
    dose = 30 * np.random.default_rng(1).random((10, 20))
    simulation = tecido.Simulation(CASES[name], device=device, set=held | {"species.LPS.initial": 0})
    simulation.advance(0.35 * 86.4e6)
    starts = {f"species.{state}.initial": simulation.get(state) for state in ("N", "CH")}
    simulation.set("LPS", dose)
    assert_allclose(simulation.get("LPS"), dose * (np.arange(20) < 19), rtol=1e-6)
    simulation.advance(0.35 * 86.4e6)
    starts |= {"species.LPS.initial": dose, "time.end": "0.35 day"}
    expected = tecido.run(CASES[name], device=device, set=held | starts).maps
    for state in simulation.state_names:
        assert_allclose(simulation.get(state), expected[state], rtol=5e-3, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("V", np.zeros((24, 8)), r"Give \(8, 24\)"),
        ("V", np.zeros(24), r"Give \(8, 24\)"),
        ("V", np.where(np.eye(8, 24, 1), np.nan, 0), r"node \(0.375, 0.125.* is nan"),
        ("h", 1e39, "finite"),
        ("V", "high", "real numbers"),
        ("gate.j", 0, "gate.h"),
    ],
)
def test_bad_values_change_nothing(name, values, message):
    simulation = tecido.Simulation(sheet())
    with pytest.raises(tecido.InputError, match=message):
        simulation.set(name, values)
    assert_array_equal(simulation.get("V"), -80)


def test_misuse_is_refused():
    with pytest.raises(tecido.InputError, match="Use tecido.run"):
        tecido.Simulation(plates())
    with tecido.Simulation(sheet()) as simulation:
        for duration_ms in (-1, np.nan, np.inf):
            with pytest.raises(tecido.InputError, match="^advance: "):
                simulation.advance(duration_ms)
        with pytest.raises(TypeError, match="either"):
            simulation.advance(1, steps=1)
    with pytest.raises(tecido.RunError, match="closed"):
        simulation.get("V")


def test_failure_lasts(device):
    simulation = tecido.Simulation(sheet(), device=device)
    simulation.set("V", 1e20)
    for _ in range(2):
        with pytest.raises(tecido.RunError, match="NaN or infinite"):
            simulation.advance(1)


def test_any_thread_may_drive_it_and_none_is_left(device):
    threads = threading.active_count()
    with ThreadPoolExecutor(1) as pool:
        simulation = pool.submit(tecido.Simulation, sheet(), device=device).result()
        pool.submit(simulation.advance, 2).result()
    assert simulation.get("V").max() > 0
    del simulation
    assert threading.active_count() <= threads
