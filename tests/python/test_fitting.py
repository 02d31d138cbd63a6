import gc
from pathlib import Path

import numpy as np
import pytest

import tecido

PLATE = {
    "physics": "eikonal",
    "geometry": {"size": ["30 mm", "20 mm"], "spacing": "1 mm"},
    "tissue": {"velocity": "0.5 m/s"},
    "fit": {"sites": {"count": 1}, "ensemble": 2},
}


def test_a_cost_of_the_users_own_finds_the_middle_and_leaves_no_files(device):
    """From nowhere else is the plate activated as soon."""
    fitted = tecido.fit(PLATE, cost=lambda trial: 30 * trial.activation_ms.max(), device=device)
    assert fitted.summary["sites"][0]["position_mm"][:2] == pytest.approx([15, 10], abs=1.5)
    assert len(fitted.ensemble) == 2
    assert fitted.maps["activation_spread_ms"].shape == (20, 30)
    again = tecido.run(fitted.case, device=device)
    np.testing.assert_array_equal(again.maps["activation_ms"], fitted.beat.maps["activation_ms"])
    del fitted
    gc.collect()
    assert not list(Path().iterdir())


def test_errors_of_the_users_own_fit_a_velocity_in_a_case_with_arrays():
    case = PLATE | {
        "stimulus": {"edge": {"where": np.tile(np.arange(30) == 0, (20, 1))}},
        "fit": {"vary": {"tissue.velocity": {"from": "0.2 m/s", "to": "1 m/s"}}, "ensemble": 1},
    }

    def errors_ms(trial):
        return trial.activation_ms - (trial.positions_mm[:, 0] - 0.5) / 0.7

    fitted = tecido.fit(case, "out", cost=errors_ms, device="cpu")
    assert fitted.summary["parameters"]["tissue.velocity"]["value"] == pytest.approx(0.7, rel=0.01)
    assert tecido.run("out/fitted.toml").summary["activation"]["last_ms"] == pytest.approx(29 / 0.7, rel=0.01)


@pytest.mark.parametrize(
    ("cost", "error", "message"),
    [
        (lambda trial: 1 / 0, ZeroDivisionError, "zero"),
        (lambda trial: np.nan, tecido.InputError, "finite"),
        (lambda trial: -1, tecido.InputError, "0 or more"),
        (None, tecido.InputError, "no measurement"),
    ],
)
def test_a_cost_that_fails_stops_the_fit(cost, error, message):
    with pytest.raises(error, match=message):
        tecido.fit(PLATE, cost=cost, device="cpu")
    assert not list(Path().iterdir())
