import gc
from pathlib import Path

import numpy as np
import pytest
from cases import sheet

import tecido


def test_a_sweep_has_a_row_and_a_result_for_each_value_and_leaves_no_files(device):
    currents = [f"{current} A/F" for current in range(40, 100, 5)]
    swept = tecido.sweep(sheet(), {"stimulus.s1.current": currents}, device=device)
    assert len(swept) == len(currents)
    assert np.all(np.diff(swept.table["activation.mean_ms"]) < 0)
    alone = tecido.run(sheet(), set={"stimulus.s1.current": currents[-1]}, device=device)
    np.testing.assert_array_equal(swept[-1].maps["activation_ms"], alone.maps["activation_ms"])
    del swept
    gc.collect()
    assert not list(Path().iterdir())


def test_a_sweep_with_arrays_goes_on_with_the_values_that_it_lacks():
    case = sheet(tissue={"conductivity": (np.linspace(0.2, 0.3, 8 * 24).reshape(8, 24), "S/m")})
    first = tecido.sweep(case, {"model.scale.tau_close": np.linspace(1, 2, 5)}, "out", device="cpu")
    written = (first[0].folder / "summary.json").stat().st_mtime_ns
    longer = tecido.sweep(
        case, {"model.scale.tau_close": {"from": 1, "to": 3, "step": 0.25}}, "out", device="cpu"
    )
    assert len(longer) == 9
    assert (longer[0].folder / "summary.json").stat().st_mtime_ns == written
    assert (
        tecido.run(longer[0].folder / "case.toml", device="cpu").summary["activation"]
        == longer[0].summary["activation"]
    )


def test_a_run_that_fails_gives_a_warning_and_the_others_go_on():
    with pytest.warns(tecido.TecidoWarning, match="1 of 2 runs have no result"):
        swept = tecido.sweep(sheet(), {"stimulus.s1.current": ["1e33 A/F", "60 A/F"]}, device="cpu")
    assert swept[1].summary["activation"]["fraction"] == 1
    with pytest.raises(tecido.RunError, match="failed"):
        swept[0]


@pytest.mark.parametrize(
    ("vary", "message"),
    [({"time.end": "5 ms"}, "single value"), ({"time.ende": ["5 ms"]}, "ende"), (None, "nothing to vary")],
)
def test_a_mistake_is_refused_before_any_run(vary, message):
    with pytest.raises(tecido.InputError, match=message):
        tecido.sweep(sheet(), vary, "out")
    assert not Path("out").exists()
