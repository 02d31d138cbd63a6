"""A scan of a second lead, against exact times and against single runs."""

import numpy as np
import pytest
from program import EXAMPLES

STRIP = """
physics = "eikonal"
geometry = { size = ["60 mm", "1 mm"], spacing = "1 mm" }
tissue.velocity = "0.5 m/s"
stimulus.own = { where = "x < 1 [mm]", start = "50 ms" }
scan = { where = "x > 0 [mm]", spacing = "7 mm", delays = ["-40 ms", "0 ms", "15 ms"] }
"""


def test_the_total_time_is_that_of_two_waves_that_meet(tecido):
    results = tecido.run_case(STRIP)
    sites_mm, delays_ms, totals_ms = (
        np.array(results.numbers("scan.csv", name)) for name in ("x_mm", "delay_ms", "total_ms")
    )
    assert len(sites_mm) == 9 * 3
    nodes_mm = np.arange(60)[:, None] + 0.5
    exact_ms = np.minimum(2 * (nodes_mm - 0.5), delays_ms + 2 * np.abs(nodes_mm - sites_mm))
    np.testing.assert_allclose(totals_ms, np.ptp(exact_ms, axis=0), atol=0.05)
    assert results.summary["scan"]["best"]["position_mm"][0] == 42.5


def test_the_best_site_in_left_bundle_branch_block_is_lateral_and_has_the_qrs_of_its_own_run(tecido):
    coarse = {"geometry.spacing": "2 mm", "model.scale": {}, "output.pictures": False}
    case = EXAMPLES / "resynchronisation.toml"
    summary = tecido(
        "run", case, settings=coarse | {"scan.spacing": "20 mm", "scan.delays": ["50 ms"]}
    ).summary
    best = summary["scan"]["best"]
    assert summary["scan"]["without"]["qrs_ms"] == pytest.approx(summary["qrs"]["duration_ms"], abs=3)
    assert best["qrs_ms"] < summary["qrs"]["duration_ms"] - 10
    assert best["position_mm"][0] > 15
    lead = " and ".join(
        f"abs({axis} - {at} [mm]) < 0.5 [mm]" for axis, at in zip("xyz", best["position_mm"], strict=True)
    )
    paced = coarse | {"stimulus.lead": {"where": lead, "start": "50 ms"}, "scan.spacing": "1 m"}
    assert tecido("run", case, settings=paced, out="paced").summary["qrs"]["duration_ms"] == pytest.approx(
        best["qrs_ms"], abs=4
    )
