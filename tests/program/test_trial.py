"""Biomarkers, early afterdepolarisations and tecido trial."""

import numpy as np
import pytest
from program import Program

CELL = """
physics = "cell"
model.source = "ohara-rudy2011-endo"
pacing = { period = "2000 ms", beats = 4, start = "0 ms" }
output.pictures = false
"""
QNET = {"integral": "INaL + ICaL + Ito + IKr + IKs + IK1", "unit": "nC/uF"}

# Its time is in seconds, and a drug binds to its outward current as one does to hERG in the ORd-CiPA model.
BINDING_MODEL = """
[[model]]
membrane.V = -80 [mV]
membrane.h = 1
IKr.bound = 0
[engine]
time = 0 [s] in [s] bind time
[membrane]
v = (V + 80 [mV]) / 120 [mV] in [1]
dot(V) = 120 [mV] * (h * v^2 * (1 - v) / 0.0003 [s] - (1 - IKr.bound / 2) * v / 0.006 [s]) in [mV]
    label membrane_potential
dot(h) = if(v < 0.13, (1 - h) / 0.12 [s], -h / 0.15 [s]) in [1]
[IKr]
D = 0 in [1]
Kmax = 0 in [1]
Ku = 0 [1/ms] in [1/ms]
n = 1 in [1]
halfmax = 1 in [1]
Vhalf = 1 [mV] in [mV]
Kt = 0 [1/ms] in [1/ms]
target = Kmax * D^n / (D^n + halfmax) * Vhalf / -50 [mV] * Kt / 3.5e-5 [1/ms] in [1]
dot(bound) = 1000 [ms/s] * Ku * (target - bound) in [1]
"""

# A channel whose closed states exchange quickly at rest, and which traps a drug while it is open.
TRAPPING_MODEL = """
[[model]]
membrane.V = -80 [mV]
membrane.h = 1
channel.C1 = 1
channel.C2 = 0
channel.O = 0
channel.trapped = 0
[engine]
time = 0 [ms] in [ms] bind time
[membrane]
v = (V + 80 [mV]) / 120 [mV] in [1]
dot(V) = 120 [mV] * (h * v^2 * (1 - v) / 0.3 [ms] - v / 6 [ms]) in [mV]
    label membrane_potential
dot(h) = if(v < 0.13, (1 - h) / 120 [ms], -h / 150 [ms]) in [1]
[channel]
opening = 0.02 [1/ms] * C2 * (membrane.v + 0.001) - 0.05 [1/ms] * O in [1/ms]
flicker = 0.3 [1/ms] * C1 - 0.7 [1/ms] * C2 in [1/ms]
binding = 1e-3 [1/ms] * O - 1e-5 [1/ms] * trapped in [1/ms]
dot(C1) = -flicker in [1]
dot(C2) = flicker - opening in [1]
dot(O) = opening - binding in [1]
dot(trapped) = binding in [1]
"""


@pytest.fixture
def on_cpu(tmp_path):
    return Program(tmp_path)


def trial(tecido, drugs, settings=None, out="out"):
    (tecido.folder / "drugs.csv").write_text(drugs)
    (tecido.folder / "trial.toml").write_text(CELL + 'trial.drugs = "drugs.csv"')
    return tecido("trial", "trial.toml", settings=settings, out=out)


def test_rounding_does_not_gather_in_a_state_that_traps_a_drug(tecido):
    (tecido.folder / "trap.mmt").write_text(TRAPPING_MODEL)
    settings = {
        "model.source": "trap.mmt",
        "pacing.beats": 100,
        "output.trace_from": "199900 ms",
        "biomarker.trapped": {"integral": "trapped", "unit": "s"},
    }
    mixed, double = (
        tecido.run_case(CELL, settings | {"method.precision": name}, out=name).numbers("beats.csv", "trapped")
        for name in ("mixed", "double")
    )
    assert double[-1] > 0.2
    assert mixed[-1] == pytest.approx(double[-1], rel=3e-4)


def test_an_integral_is_that_of_the_trace_and_changes_no_beat(tecido):
    plain = tecido.run_case(CELL, out="plain")
    currents = QNET["integral"].split(" + ")
    markers = {
        "qnet": QNET,
        "cycle": {"integral": "1", "unit": "s"},
        "up": {"integral": "if(V > 0 [mV], 1, 0)", "unit": "ms"},
    }
    results = tecido.run_case(
        CELL,
        {
            "biomarker": markers,
            "output.record": currents,
            "output.trace_from": "6000 ms",
            "output.trace_every": "0.02 ms",
        },
    )
    assert results.numbers("beats.csv", "apd90_ms") == pytest.approx(
        plain.numbers("beats.csv", "apd90_ms"), abs=0.01
    )
    assert results.numbers("beats.csv", "cycle") == pytest.approx([2] * 4, rel=1e-4)
    total = sum(np.array(results.numbers("probes.csv", name)) for name in currents)
    assert results.summary["biomarkers"]["qnet"] == pytest.approx(0.02 * total.sum(), abs=0.25)
    assert results.summary["biomarkers"]["up"] == pytest.approx(
        0.02 * (np.array(results.numbers("probes.csv", "V")) > 0).sum(), abs=0.2
    )


def test_early_afterdepolarisations_are_flagged_and_domes_are_not(tecido):
    slow = {"pacing.period": "4000 ms", "pacing.beats": 12}
    results = tecido.run_case(CELL, slow | {"model.scale.gKr": 0.1, "output.trace_from": "44000 ms"})
    times, voltages = (np.array(results.numbers("probes.csv", name)) for name in ("time_ms", "V"))
    late = voltages[(times > 44100) & (voltages > -70)]
    assert results.summary["ead_mV"] == pytest.approx((late - np.minimum.accumulate(late)).max(), abs=0.05)
    assert results.summary["ead_mV"] > 10
    for model in (
        "ohara-rudy2011-epi",
        "tentusscher2006-epi",
        "courtemanche1998",
        "bueno-orovio2008-epi",
        "bondarenko2004",
    ):
        assert tecido.run_case(CELL, {"model.source": model}).summary["ead_beats"] == 0, model


def test_each_cell_of_a_trial_is_that_drug_by_hand(tecido):
    results = trial(
        tecido, "drug,cmax_nM,hERG_IC50,hERG_h,ICaL_IC50\na,10,50,0.8,300\n", {"trial.multiples": [3]}
    )
    block = {"gKr": {"ic50": "50 nM", "hill": 0.8}, "PCa": {"ic50": "300 nM"}}
    by_hand = {
        "model.drug.a": {"concentration": "30 nM", "block": block},
        "biomarker.qnet": QNET,
        "pacing.current": "80 A/F",
        "pacing.duration": "0.5 ms",
    }
    alone = tecido.run_case(CELL, by_hand, out="alone").summary
    assert results.numbers("cells.csv", "qnet")[1] == pytest.approx(alone["biomarkers"]["qnet"], abs=0.01)
    assert results.numbers("cells.csv", "apd90_ms")[1] == pytest.approx(alone["apd90_ms"], abs=0.05)
    assert results.columns("trial.csv")["risk"] == ("",)
    assert "no drug gets a class" in results.summary["warnings"][0]


def test_known_drugs_class_the_others(tecido):
    known = [
        ("a", "high", 12),
        ("b", "intermediate", 100),
        ("c", "low", 5000),
        ("like a", "", 10),
        ("like b", "", 90),
        ("like c", "", 3000),
    ]
    rows = [f"{name},10,{risk},{ic50 * factor}" for name, risk, ic50 in known for factor in (0.9, 1, 1.1)]
    results = trial(
        tecido, "\n".join(["drug,cmax_nM,risk,hERG_IC50", *rows, "toxic,10,,0.3"]), {"pacing.beats": 8}
    )
    assert results.columns("trial.csv")["risk"] == ("high", "intermediate", "low") * 2 + ("high",)
    assert results.numbers("trial.csv", "ead_share") == [0] * 6 + [1]
    low, middle, high = (
        np.array(results.numbers("trial.csv", f"qnet{end}"))[:6] for end in ("_low", "", "_high")
    )
    assert all(low < middle)
    assert all(middle < high)


def test_thresholds_that_do_not_suit_the_cells_give_no_class(on_cpu):
    results = trial(
        on_cpu,
        "drug,cmax_nM,risk,hERG_IC50\na,10,low,12\nb,10,intermediate,15\nc,10,high,5000\nd,10,high,10\ne,10,low,20",
    )
    assert set(results.columns("trial.csv")["risk"]) == {""}
    assert "no drug gets a class" in results.summary["warnings"][-1]


def test_tables_in_any_usual_form_give_the_same(on_cpu):
    clean = trial(
        on_cpu, "drug,cmax_nM,hERG_IC50,hERG_h,INaL_IC50\na,1500,2500,0.9,\na,1500,3500,1.1,\n"
    ).columns("cells.csv")
    typed = "\ufeffMy drugs\r\nDrug;Cmax (uM);HERG_IC50 [uM];herg_H;INaL_IC50_uM\r\n"
    typed += "a;1,5;2,5;0,9;NA\r\n\r\na;1,5;3,5;1,1;0\r\n"
    assert trial(on_cpu, typed, out="typed").columns("cells.csv") == clean
    of_a_lab = "Compound,Total Cmax (nM),Free Cmax (nM),IKr IC50 (nM),IKr Hill coefficient,Late Nav1.5 IC50\n"
    of_a_lab += "a,9000,1500,2500,0.9,\na,9000,1500,3500,1.1,\n"
    assert trial(on_cpu, of_a_lab, out="lab").columns("cells.csv") == clean
    (on_cpu.folder / "raw/A").mkdir(parents=True)
    (on_cpu.folder / "raw/A/IC50_samples.csv").write_text(
        '"hERG_IC50","hERG_h","INaL_IC50"\n2500,0.9,NA\n3500,1.1,NA\n'
    )
    results = trial(on_cpu, "drug,therapeutic\na,1500\nabsent,3\n", {"trial.samples": "raw"}, out="folders")
    assert results.columns("cells.csv") == clean
    assert "absent" in results.summary["warnings"][0]


def test_dynamic_binding_takes_the_place_of_a_hill_curve(on_cpu):
    (on_cpu.folder / "binding.mmt").write_text(BINDING_MODEL)
    (on_cpu.folder / "raw/a").mkdir(parents=True)
    (on_cpu.folder / "raw/a/IC50_samples.csv").write_text("hERG_IC50,hERG_h\n1,1\n")
    (on_cpu.folder / "raw/a/boot_pars.csv").write_text(
        "Kmax,Ku,n,halfmax,Vhalf,slope\n0.8,0.05,2,300,-50,1\n0.4,0.05,1,10,-25,1\n"
    )
    settings = {
        "model.source": "binding.mmt",
        "trial.samples": "raw",
        "trial.multiples": [1],
        "biomarker.bound": {"integral": "bound", "unit": "s"},
    }
    results = trial(on_cpu, "drug,cmax_nM\na,10\n", settings)
    assert results.numbers("cells.csv", "bound") == pytest.approx(
        [0, 2 * 0.8 * 100 / 400, 2 * 0.4 * 0.5 * 0.5], rel=1e-3
    )


@pytest.mark.parametrize(
    ("drugs", "settings", "words"),
    [
        ("drug,cmax,hERG_IC50\na,1,2", {}, ["drugs.csv:1", "unit"]),
        ("drug,cmax_nM,hERG_IC50\na,1,-2", {}, ["drugs.csv:2", "not positive"]),
        ("drug,cmax_nM,hERG_pIC50\na,1,6", {}, ["drugs.csv:1", "concentrations"]),
        ("drug,cmax_nM,hERG_IC50\na,1,2\na,2,2", {}, ["drugs.csv:3", "another Cmax"]),
        ("drug,cmax_nM,risk,hERG_IC50\na,1,grave,2", {}, ["drugs.csv:2", "low, intermediate or high"]),
        ("drug,cmax_uM,hERG_IC50\na,1,2", {}, ["drugs.csv:1", "hERG_IC50", "unit"]),
        ("drug,cmax_nM,hERG_IC50,unit\na,1,2,uM", {}, ["drugs.csv:1", "headings"]),
        ("drug,cmax_nM,hERG_IC50\na,1,>30000", {}, ["drugs.csv:2", "Leave it empty"]),
        ("drug,cmax_nM,If_IC50\na,1,2", {}, ["knows no channel if"]),
        (
            "drug,cmax_nM,hERG_IC50\na,1,2",
            {"model.source": "tentusscher2006-epi"},
            ["no INaL", "[biomarker.qnet]"],
        ),
        ("drug,cmax_nM\na,1", {}, ["trial.samples"]),
        ("drug,cmax_nM,Kmax,Ku,n,halfmax,Vhalf\na,1,1,1,1,1,1", {}, ["ORd-CiPA"]),
        (
            "drug,cmax_nM,hERG_IC50\na,1,2",
            {"biomarker.q": {"integral": "IKr", "unit": "ms"}},
            ["biomarker.q.unit"],
        ),
        (
            "drug,cmax_nM,hERG_IC50\na,1,2",
            {"biomarker.q": {"integral": "IKrr", "unit": "mV"}},
            ["Did you mean"],
        ),
    ],
)
def test_bad_input_is_refused(on_cpu, drugs, settings, words):
    (on_cpu.folder / "drugs.csv").write_text(drugs)
    (on_cpu.folder / "trial.toml").write_text(CELL + 'trial.drugs = "drugs.csv"')
    ended = on_cpu.launch("trial", "trial.toml", settings=settings, out="out")
    assert ended.returncode == 2
    assert all(word in ended.stderr for word in words), ended.stderr
