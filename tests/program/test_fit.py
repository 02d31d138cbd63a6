"""Fits to synthetic measurements with noise, whose truth is known and comes from another grid."""

import json
import shutil
import signal
import subprocess
import tomllib

import numpy as np
import pytest
from program import EXAMPLES, PROGRAM, Program

LEADS = ["I", "II", "V1", "V2", "V3", "V4", "V5", "V6"]
COARSE = {"geometry.spacing": "3 mm", "time.end": "220 ms", "physics": "eikonal"}

# Without cells, and so for maps alone.
SLAB = """
physics = "eikonal"
geometry = { size = ["40 mm", "30 mm", "4 mm"], spacing = "1 mm" }
tissue = { velocity = ["0.6 m/s", "0.3 m/s"], fibre = [1, 0, 0] }

[fit]
activation = "map.csv"
sites.count = 2
vary.tissue.velocity = { from = ["0.3 m/s", "0.15 m/s"], to = ["1 m/s", "0.6 m/s"] }
ensemble = 3
"""
SLAB_SITES = {(8, 22, 2): 0, (33, 6, 2): 12}


@pytest.fixture
def on_cpu(tmp_path):
    return Program(tmp_path)


def record(results, file, *, before_ms=0, gain=2.5, noise=0.02):
    """Writes a run's ECG as a recorder would, with noise in shares of its height. Gives the clean one."""
    clean = np.array([results.numbers("ecg.csv", lead) for lead in LEADS]).T
    clean = gain * np.pad(clean, ((before_ms, 0), (0, 0)))
    noisy = clean + 0.1 + noise * abs(clean).max() * np.random.default_rng(1).normal(size=clean.shape)
    rows = np.column_stack([np.arange(len(clean)), noisy])
    np.savetxt(file, rows, "%.5f", ",", header=",".join(["time_ms", *LEADS]), comments="")
    return clean


def fit_twin(tecido, fit, settings=None):
    fit = {"ecg": str(tecido.folder / "ecg.csv"), "ensemble": 1, "physics": "eikonal"} | fit
    return tecido("fit", EXAMPLES / "twin.toml", settings=COARSE | {"fit": fit} | (settings or {}), out="fit")


def run_truth(tecido, example, settings):
    return tecido(
        "run", EXAMPLES / example, settings=COARSE | {"geometry.spacing": "2 mm"} | settings, out="truth"
    )


def mean_correlation(results, clean):
    rows = min(len(clean), len(results.numbers("ecg.csv", "I")))
    pairs = [(results.numbers("ecg.csv", lead)[:rows], clean[:rows, at]) for at, lead in enumerate(LEADS)]
    return np.mean([np.corrcoef(*pair)[0, 1] for pair in pairs])


def write_slab_map(folder, heading="x_mm,y_mm,z_mm,LAT [ms]", spacing="2 mm"):
    """The exact times at 0.75 and 0.25 m/s, from their own zero. Three are wrong, and three are missing."""
    random = np.random.default_rng(2)
    points = random.uniform([0, 0, 0], [40, 30, 4], (120, 3))
    times = np.min(
        [
            start + np.linalg.norm((points - site) / [0.75, 0.25, 0.25], axis=1)
            for site, start in SLAB_SITES.items()
        ],
        axis=0,
    )
    times += random.normal(size=len(times)) - 80
    times[:3] += 40
    times[3:6] = -10000
    np.savetxt(folder / "map.csv", np.column_stack([points, times]), "%.3f", ",", header=heading, comments="")
    (folder / "slab.toml").write_text(SLAB.replace("1 mm", spacing))


@pytest.mark.parametrize("site_mm", [(29, 0, -25), (-40, -20, -15)])
def test_a_paced_site_is_found_within_10_mm(tecido, site_mm):
    ball = " + ".join(f"({axis} - {at} [mm])^2" for axis, at in zip("xyz", site_mm, strict=True))
    stimulus = {"where": f"sqrt({ball}) < 3 [mm]", "start": "30 ms"}
    long = {"time.end": "300 ms"}
    clean = record(
        run_truth(tecido, "twin.toml", long | {"stimulus.paced": stimulus}), tecido.folder / "ecg.csv"
    )
    fitted = fit_twin(tecido, {"sites": {"kind": "focal"}, "ensemble": 2}, long)
    (site,) = fitted.summary["sites"]
    assert np.linalg.norm(np.subtract(site["position_mm"], site_mm)) < 10
    assert site["start_ms"] == pytest.approx(30, abs=10)
    assert fitted.summary["gain"] == pytest.approx(2.5, rel=0.2)
    assert fitted.summary["ensemble"]["left_out_qrs_correlation"]["lowest"] > 0.9
    assert mean_correlation(tecido("run", "fit/fitted.toml", out="again"), clean) > 0.95


def test_a_site_is_found_through_a_torsos_lead_fields(on_cpu):
    on_cpu("run", EXAMPLES / "torso.toml", settings={"geometry.spacing": "20 mm"}, out="torso")
    names = ["RA", "LA", "LL", *LEADS[2:]]
    torso = {
        "data": {name: {"run": "torso"} for name in names},
        "ecg": {"lead_fields": {name: name for name in names}},
    }
    stimulus = {"where": "x^2 + (y - 29 [mm])^2 + (z + 25 [mm])^2 < (3 [mm])^2", "start": "20 ms"}
    record(run_truth(on_cpu, "twin.toml", torso | {"stimulus.paced": stimulus}), on_cpu.folder / "ecg.csv")
    summary = fit_twin(on_cpu, {"sites": {"kind": "focal"}}, torso).summary
    assert summary["sites"][0]["position_mm"] == pytest.approx([0, 29, -25], abs=6)
    assert summary["gain"] == pytest.approx(2.5, rel=0.2)


def test_a_left_bundle_branch_block_is_recovered_without_a_tree(tecido):
    probes = {
        "left": ["29 mm", "0 mm", "-25 mm"],
        "right": ["-52 mm", "0 mm", "-20 mm"],
        "septum": ["-27 mm", "0 mm", "-25 mm"],
    }
    shared = {"probes": probes, "time.end": "260 ms"}
    truth = run_truth(tecido, "sinus.toml", shared | {"purkinje.his.block": "left_bundle", "model.scale": {}})
    clean = record(truth, tecido.folder / "ecg.csv")
    fitted = fit_twin(tecido, {"sites": {"count": 5}}, shared | {"tissue.velocity": ["0.42 m/s", "0.21 m/s"]})
    again = tecido("run", "fit/fitted.toml", out="again")
    assert fitted.summary["sites"][0]["ventricle"] == "right"
    times_ms = {name: again.summary["probes"][name]["activation_ms"] for name in probes}
    assert times_ms["left"] > times_ms["right"] + 50
    assert times_ms == pytest.approx(
        {name: truth.summary["probes"][name]["activation_ms"] for name in probes}, abs=25
    )
    assert mean_correlation(again, clean) > 0.95


def test_a_trees_velocity_is_found_and_the_case_takes_the_recordings_time(on_cpu):
    plain = {"model.scale": {}}
    clean = record(
        run_truth(on_cpu, "sinus.toml", plain | {"purkinje.his.velocity": "2.4 m/s"}),
        on_cpu.folder / "ecg.csv",
        before_ms=100,
    )
    fit = {
        "ecg": "ecg.csv",
        "ensemble": 1,
        "physics": "eikonal",
        "vary": {'"purkinje.his.velocity"': {"from": "1 m/s", "to": "3 m/s"}},
    }
    fitted = on_cpu(
        "fit", EXAMPLES / "sinus.toml", settings=COARSE | plain | {"geometry.spacing": "2 mm", "fit": fit}
    )
    assert fitted.summary["parameters"]["purkinje.his.velocity"] == {
        "value": pytest.approx(2.4, rel=0.1),
        "unit": "m/s",
        "fixed_by_data": True,
    }
    assert fitted.summary["shift_ms"] == 0
    assert mean_correlation(on_cpu("run", "out/fitted.toml", out="again"), clean) > 0.97


def test_a_gradient_of_repolarisation_is_found_from_the_t_wave(on_cpu):
    paced = {
        "where": "endocardial_depth < 2 [mm] and apicobasal < 0.6",
        "duration": "1 ms",
        "current": "80 A/F",
    }
    shared = {
        "stimulus.endocardium": paced | {"start": "20 ms"},
        "time.end": "480 ms",
        "physics": "reaction-eikonal",
        "probes": {"apex": ["0 mm", "0 mm", "-70 mm"], "base": ["29 mm", "0 mm", "-8 mm"]},
    }
    truth = run_truth(
        on_cpu,
        "twin.toml",
        shared | {"geometry.spacing": "3 mm", "model.scale.gKs": "2.5 * exp(-1.2 * apicobasal)"},
    )
    record(truth, on_cpu.folder / "ecg.csv", noise=0.005)
    field = {"from": 0.2, "to": 5, "terms": [1, "2 * apicobasal - 1", "x / 50 [mm]"]}
    fitted = fit_twin(on_cpu, {"field": {'"model.scale.gKs"': field}, "physics": "auto", "beats": 3}, shared)
    assert fitted.summary["t_wave"]["correlation"] > 0.97
    probes = json.loads((fitted.folder / "beat/summary.json").read_text())["probes"]
    for name, wanted in truth.summary["probes"].items():
        assert probes[name]["apd90_ms"] == pytest.approx(wanted["apd90_ms"], abs=8)


def test_sites_and_velocities_are_found_from_an_activation_map(tecido):
    write_slab_map(tecido.folder, spacing="1 mm")
    idle = {"from": "1 uF/cm^2", "to": "2 uF/cm^2"}
    summary = tecido("fit", "slab.toml", settings={"fit.vary.tissue.capacitance": idle}).summary
    for site, (position_mm, start_ms) in zip(summary["sites"], SLAB_SITES.items(), strict=True):
        assert np.linalg.norm(np.subtract(site["position_mm"], position_mm)) < 2.5
        assert site["start_ms"] == pytest.approx(start_ms, abs=2.5)
    velocities = [summary["parameters"][f"tissue.velocity[{at}]"]["value"] for at in (1, 2)]
    assert velocities == pytest.approx([0.75, 0.25], rel=0.08)
    assert summary["not_fixed_by_data"] == ["tissue.capacitance"]


def test_an_interrupted_fit_goes_on_to_the_same_result_and_another_is_refused(on_cpu):
    write_slab_map(on_cpu.folder)
    many = {"fit.ensemble": 6}
    whole = on_cpu("fit", "slab.toml", settings=many, out="whole")
    command = [
        PROGRAM,
        "fit",
        "slab.toml",
        "--out",
        "out",
        "--device",
        "cpu",
        "--threads",
        "1",
        "--set",
        "fit.ensemble=6",
    ]
    with subprocess.Popen(
        command, cwd=on_cpu.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as first:
        assert any("member 3 of 6" in line for line in first.stdout)
        first.send_signal(signal.SIGTERM)
        assert "The same command goes on" in first.communicate()[1]
    rest = on_cpu.launch("fit", "slab.toml", settings=many, out="out")
    assert "member 2 of 6" not in rest.stdout
    for name in ("fitted.toml", "member-2.toml", "member-6.toml", "ensemble.csv"):
        assert (on_cpu.folder / "out" / name).read_text() == (whole.folder / name).read_text()

    other = on_cpu.launch("fit", "slab.toml", settings={"fit.seed": 2}, out="out")
    assert other.returncode == 2
    assert "--overwrite" in other.stderr
    (on_cpu.folder / "out/notes.txt").write_text("mine")
    fewer = on_cpu("fit", "slab.toml", "--overwrite", settings={"fit.seed": 2})
    assert not (fewer.folder / "member-6.toml").exists()
    assert (fewer.folder / "notes.txt").read_text() == "mine"
    assert tomllib.loads((fewer.folder / "case.toml").read_text())["fit"]["seed"] == 2


@pytest.mark.skipif(not shutil.which("mpirun"), reason="there is no mpirun")
def test_ranks_share_the_ensemble(on_cpu):
    if "none" in next(
        line
        for line in subprocess.check_output([PROGRAM, "info"], text=True).splitlines()
        if line.startswith("mpi")
    ):
        pytest.skip("tecido finds no MPI")
    write_slab_map(on_cpu.folder)
    alone = on_cpu("fit", "slab.toml", out="alone")
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    subprocess.run(
        [*launcher, PROGRAM, "fit", "slab.toml", "--out", "out", "--device", "cpu", "--threads", "1"],
        cwd=on_cpu.folder,
        check=True,
        timeout=200,
    )
    assert (on_cpu.folder / "out/ensemble.csv").read_text() == (alone.folder / "ensemble.csv").read_text()


def write_electrodes(folder, factor=1.0, v2_mm=(-5, -69, 10), without=None):
    places = tomllib.loads((EXAMPLES / "torso.toml").read_text())["electrodes"]
    places = {name: [float(each.split()[0]) for each in place] for name, place in places.items()} | {
        "V2": v2_mm
    }
    rows = [
        ",".join([name, *(str(factor * each) for each in place)])
        for name, place in places.items()
        if name != without
    ]
    (folder / "electrodes.csv").write_text("\n".join(["name,x [mm],y [mm],z [mm]", *rows]))


@pytest.mark.parametrize(
    ("electrodes", "leads", "settings", "words"),
    [
        ({"v2_mm": (29, 0, -25)}, LEADS, {}, ["electrodes.csv:6", "V2", "lies in the heart"]),
        ({"v2_mm": (0, 0, -25)}, LEADS, {}, ["V2", "lies in the heart"]),
        ({"factor": 0.1}, LEADS, {}, ["electrodes.csv", "unit"]),
        ({"factor": 0.001}, LEADS, {}, ["electrodes.csv", "unit"]),
        ({"factor": 1000}, LEADS, {}, ["electrodes.csv", "far from the heart", "unit"]),
        ({"without": "LL"}, LEADS, {}, ["no leads", "LL"]),
        ({}, LEADS[:5], {}, ["ecg.csv", "lacks the leads V4, V5, V6", "fit.leads"]),
        ({}, LEADS, {"fit.leave_out": ["V9"]}, ["V9", "Choose from"]),
        ({}, LEADS, {"fit.vary.tissue.velocty": {"from": 1, "to": 2}}, ["velocty", "velocity"]),
        ({}, LEADS, {"fit.vary.time.end": {"from": "2 ms", "to": "1 ms"}}, ["not above"]),
        ({}, LEADS, {"fit.sites.where": "x > 1 [m]"}, ["fit.sites.where", "no node"]),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(on_cpu, electrodes, leads, settings, words):
    write_electrodes(on_cpu.folder, **electrodes)
    times = np.arange(300)
    beat = np.exp(-(((times - 80) / 15) ** 2))
    np.savetxt(
        on_cpu.folder / "ecg.csv",
        np.column_stack([times, *[beat] * len(leads)]),
        "%.4f",
        ",",
        header=",".join(["t", *leads]),
        comments="",
    )
    settings = COARSE | {"ecg.electrodes": "electrodes.csv", "fit.ecg": "ecg.csv", "fit.field": {}} | settings
    ended = on_cpu.launch("fit", EXAMPLES / "twin.toml", settings=settings, out="out")
    assert ended.returncode == 2, ended.stdout
    assert all(word in ended.stderr for word in words), ended.stderr
    assert not (on_cpu.folder / "out").exists()


def test_a_fitted_case_can_be_fitted_again_and_keeps_its_sites(on_cpu):
    write_slab_map(on_cpu.folder)
    on_cpu("fit", "slab.toml", settings={"fit.sites.count": 1, "fit.ensemble": 1}, out="first")
    more = {"activation": "map.csv", "sites": {"count": 1}, "ensemble": 1}
    second = on_cpu("fit", "first/fitted.toml", settings={"fit": more})
    assert len(tomllib.loads((second.folder / "fitted.toml").read_text())["stimulus"]) == 2
    shutil.copy(on_cpu.folder / "map.csv", second.folder / "beat")
    ended = on_cpu.launch(
        "fit", "slab.toml", "--overwrite", settings={"fit.activation": "out/beat/map.csv"}, out="out"
    )
    assert "Give another --out" in ended.stderr


def test_a_map_in_other_units_is_refused(on_cpu):
    write_slab_map(on_cpu.folder, "x_cm,y_cm,z_cm,activation_ms")
    ended = on_cpu.launch("fit", "slab.toml", settings=None, out="out")
    assert ended.returncode == 2
    assert "from the tissue" in ended.stderr
