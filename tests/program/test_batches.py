"""Sweeps of small cases, whose runs go at the same time."""

import json
import subprocess

import pytest
from program import PROGRAM, Program, Results

CABLE = """geometry = {size = ["10 mm"], spacing = "0.25 mm"}
model.source = "tentusscher2006-epi"
tissue.conductivity = "0.14 S/m"
stimulus.s1 = {where = "x < 1.5 [mm]", duration = "2 ms", current = "60 A/F"}
time.end = "400 ms"
probes = {a = ["3.1 mm"], b = ["8.1 mm"]}
output.pictures = false
"""
BIDOMAIN = CABLE.replace(
    'tissue.conductivity = "0.14 S/m"', 'tissue = {intracellular = "0.2 S/m", extracellular = "0.4 S/m"}'
)


def sweep(tecido, case, variation):
    (tecido.folder / "swept.toml").write_text(case)
    command = [PROGRAM, "sweep", "swept.toml", "--vary", variation, "--out", "sweep", "--threads", "3"]
    ended = subprocess.run(
        [*command, "--device", tecido.device], cwd=tecido.folder, capture_output=True, text=True
    )
    assert "runs at a time" in ended.stdout, ended.stderr
    table = Results(tecido.folder / "sweep").columns("sweep.csv")
    return table, [Results(tecido.folder / "sweep" / folder) for folder in table["folder"]]


def test_each_run_equals_its_own_single_run(tecido):
    table, runs = sweep(tecido, CABLE, "model.scale.gKr={from=0.2, to=1.3, count=12}")
    durations = [float(text) for text in table["probes.b.apd90_ms"]]
    assert durations == sorted(set(durations), reverse=True)
    for row, factor in ((0, 0.2), (11, 1.3)):
        alone = tecido.run_case(CABLE, {"model.scale.gKr": factor})
        assert runs[row].columns("probes.csv") == alone.columns("probes.csv")


def test_runs_with_solvers_equal_their_single_runs_to_the_tolerance(tecido):
    case = 'physics = "bidomain"\n' + BIDOMAIN.replace("400 ms", "20 ms")
    _, runs = sweep(tecido, case, 'stimulus.s1.start={from="0 ms", to="4.5 ms", count=10}')
    alone = tecido.run_case(case, {"stimulus.s1.start": "4.5 ms"})
    assert runs[-1].numbers("probes.csv", "a.phi_e") == pytest.approx(
        alone.numbers("probes.csv", "a.phi_e"), abs=0.05
    )


def test_a_failure_and_a_warning_stay_with_their_own_runs(tecido):
    currents = [f"{60 + number} A/F" for number in range(8)] + ["1e30 A/F", "-10 A/F"]
    table, runs = sweep(tecido, CABLE, f"stimulus.s1.current={json.dumps(currents)}")
    assert [status.split(":")[0] for status in table["status"]] == ["ok"] * 8 + ["failed", "ok"]
    assert [len(run.summary["warnings"]) for run in (*runs[:8], runs[9])] == [0] * 8 + [1]


@pytest.mark.parametrize("change", [{"gKr": 0.1}, {"gCaL": 0.4}, {"gNa": 0.72}, {"gK1": 0.5}], ids=str)
def test_a_changed_model_has_its_converged_velocity_whichever_cells_stand_in_for_it(tecido, change):
    def travel_ms(settings):
        settings |= {"model.scale": change, "time.end": "45 ms", "geometry.size": ["20 mm"]}
        probes = tecido.run_case(CABLE, settings | {"probes": {"a": ["6.25 mm"], "b": ["14.25 mm"]}}).summary[
            "probes"
        ]
        return probes["b"]["activation_ms"] - probes["a"]["activation_ms"]

    fine = {"geometry.spacing": "0.02 mm", "time.step": "0.001 ms", "method.resolution": "grid"}
    assert travel_ms({"geometry.spacing": "0.5 mm"}) == pytest.approx(travel_ms(fine), rel=0.025)


def test_a_model_with_a_scaled_current_needs_no_trials_beyond_those_of_the_plain_one(tmp_path, monkeypatch):
    def count_trials(settings):
        Program(tmp_path).run_case(CABLE, settings | {"time.end": "1 ms"})
        return sum(b"front " in file.read_bytes() for file in (tmp_path / "cache").glob("*.v1"))

    monkeypatch.setenv("TECIDO_CACHE", str(tmp_path / "cache"))
    plain = count_trials({})
    assert plain > 0
    assert count_trials({"model.scale.gKr": 0.8}) == plain
