"""The built-in models and the Niederer benchmark, against values that other programs computed."""

import subprocess
from typing import NamedTuple

import pytest
from program import EXAMPLES, PROGRAM
from pytest import approx

SAMPLE_TIMES_MS = (15, 30, 100, 200, 600)


class Beat(NamedTuple):
    """The first action potential from the model's initial state, after a pulse from 10 to 11 ms."""

    stimulus_A_per_F: float
    rest_mV: float
    peak_mV: float
    upstroke_ms: float  # from the start of the run
    apd50_ms: float
    apd90_ms: float
    samples_mV: tuple


# Computed with Myokit 1.39.2 or 1.41.0 and CVODES (SUNDIALS 7.9.0) at tolerances of 1e-10, from the file
# named above each row. Those are encodings of the models by other people, so a slip in ours shows here.
# - The CellML files are the Chaste team's (Oxford), mostly after the CellML model repository:
#   github.com/Chaste/cellml at 8c9c042e33bb20c351cbbdd44b7f905b1b1749fa.
# - The .mmt file is Michael Clerx's: github.com/myokit/models at 00816d928f9f833c9a3710a03c341e74ff808522.
# - The ToR-ORd files are its authors': github.com/jtmff/torord at 11e463da0f083c276c0057211e476f35cc2fc2c0.
# - mv_model is Carlos Ledezma's: github.com/caledezma/mv_model at ea82c8f6f1c421981f5fb011cca64eae4664fde3.
# fmt: off
BEATS = {
    # bondarenko_szigeti_bett_kim_rasmusson_2004_apical.cellml
    "bondarenko2004": Beat(40, -82.4201, 32.9951, 11.6575, 3.8551, 21.5234,
        (-19.52, -65.12, -83.80, -83.22, -82.63)),
    # mv_model, with SciPy's RK45 at a tolerance of 1e-9. The Chaste files are of an earlier version.
    "bueno-orovio2008-endo": Beat(52, -84.0000, 45.3753, 10.7685, 234.3765, 277.0115,
        (39.22, 29.83, 18.49, -1.55, -83.72)),
    "bueno-orovio2008-epi": Beat(52, -84.0000, 41.8916, 10.7855, 224.3726, 272.3858,
        (22.76, 15.32, 19.23, -5.84, -83.76)),
    "bueno-orovio2008-mid": Beat(52, -84.0000, 49.7368, 10.7505, 365.3735, 459.4241,
        (39.52, 33.33, 26.01, 14.28, -83.67)),
    # courtemanche_ramirez_nattel_1998.cellml
    "courtemanche1998": Beat(44, -81.1836, 24.9612, 11.0745, 184.4976, 306.5825,
        (3.66, -11.26, -7.86, -29.86, -79.67)),
    # The paper's equations in github.com/cellml/libcellml at 09ddc5652b75e0be7856fb612c0d309c4e0b0da0
    # (tests/resources/modelflattening), whose voltage is here subtracted from -75 mV.
    "hodgkin-huxley1952": Beat(14, -74.9169, 30.0930, 11.6735, 1.3925, 2.2489,
        (-86.12, -74.59, -75.00, -75.00, -75.00)),
    # mitchell_schaeffer_2003.cellml at 3857ebf7ecb63dbd3c09bd28d6ee2f285fa48953, from v = 0 and h = 1
    "mitchell-schaeffer2003": Beat(24, -80.0000, 33.4215, 12.8495, 258.8934, 285.2633,
        (33.24, 32.75, 27.96, 13.10, -80.00)),
    # ohara_rudy_2011_endo.cellml
    "ohara-rudy2011-endo": Beat(55, -87.7808, 44.7514, 11.1235, 238.8368, 303.7529,
        (44.62, 40.39, 28.21, 4.06, -87.94)),
    # ohara-2011.mmt
    "ohara-rudy2011-epi": Beat(42, -80.9358, 35.5979, 11.2995, 226.3511, 268.5650,
        (35.09, 32.67, 27.49, 3.91, -87.95)),
    # ohara_rudy_2011_endo.cellml with celltype = 2
    "ohara-rudy2011-mid": Beat(55, -87.6792, 43.4104, 11.1235, 355.9824, 430.6661,
        (41.63, 39.59, 37.82, 24.66, -87.67)),
    # ten_tusscher_model_2004_endo.cellml
    "tentusscher2004-endo": Beat(48, -85.5837, 35.2995, 10.9625, 248.2775, 278.0521,
        (26.18, 20.66, 19.26, 3.89, -86.37)),
    # ten_tusscher_model_2004_epi.cellml
    "tentusscher2004-epi": Beat(48, -85.5837, 34.3457, 10.9625, 246.1730, 275.5596,
        (15.54, 18.34, 19.04, 3.30, -86.37)),
    # ten_tusscher_model_2004_M.cellml
    "tentusscher2004-mid": Beat(48, -85.5837, 34.3458, 10.9625, 296.9224, 328.4687,
        (15.54, 18.36, 19.81, 9.65, -86.37)),
    # ten_tusscher_model_2006_endo.cellml
    "tentusscher2006-endo": Beat(49, -85.8282, 37.1153, 10.9525, 254.3767, 282.6779,
        (36.18, 23.60, 21.21, 8.11, -85.81)),
    # ten_tusscher_model_2006_epi.cellml
    "tentusscher2006-epi": Beat(48, -85.2474, 36.2836, 10.9565, 263.4016, 291.5717,
        (18.25, 17.79, 22.18, 10.18, -85.33)),
    # ten_tusscher_model_2006_M.cellml
    "tentusscher2006-mid": Beat(48, -85.4445, 33.9414, 10.9665, 324.0755, 354.1389,
        (16.36, 15.64, 21.73, 14.57, -85.61)),
    # The same three files, given our ischaemic parameters and initial values in Myokit. We know of no file
    # with Kazbanov's IKATP, so we added it to them; a misreading of that one formula would not show here.
    "tentusscher2006-ischaemic-endo": Beat(48, -75.7961, 23.7856, 10.9175, 169.6913, 188.6960,
        (23.63, 16.46, 9.22, -66.42, -75.87)),
    "tentusscher2006-ischaemic-epi": Beat(48, -75.3670, 19.2194, 10.9055, 177.7743, 195.6140,
        (17.12, 10.43, 10.37, -51.35, -75.42)),
    "tentusscher2006-ischaemic-mid": Beat(48, -75.6562, 17.6626, 10.9145, 186.6201, 205.8418,
        (15.73, 8.62, 9.14, -32.49, -75.81)),
    # ToRORd_fkatp_endo.cellml, ToRORd_fkatp_epi.cellml and ToRORd_fkatp_endo_mid.cellml
    "tomek2019-endo": Beat(53, -88.7666, 32.8739, 10.9515, 218.9631, 270.5347,
        (23.15, 20.77, 12.65, -12.07, -88.65)),
    "tomek2019-epi": Beat(53, -89.1403, 32.0414, 10.9605, 199.0595, 238.3105,
        (14.76, 17.60, 12.75, -20.66, -89.01)),
    "tomek2019-mid": Beat(53, -89.1713, 30.3515, 10.9665, 269.0057, 329.2844,
        (15.82, 24.84, 16.16, -8.65, -88.91)),
    # Trovato2020.cellml
    "trovato2020": Beat(40, -86.6721, 23.0991, 11.2095, 224.4157, 306.5883,
        (20.90, 13.44, 1.12, -21.37, -87.16)),
}
# fmt: on

SETTINGS = {
    # Clerx's file starts two gates of ICaL from other values than the CellML file does.
    "ohara-rudy2011-epi": {"model.initial.ical.d": 0.2, "model.initial.ical.n": 0.2},
}

# This cell peaks 4 ms after its upstroke, where the steps are longer. Steps of 0.2 us come within 0.004 mV.
PEAK_TOLERANCES_MV = {"tentusscher2006-ischaemic-endo": 0.2}


def test_no_built_in_model_is_left_out():
    listing = subprocess.run([PROGRAM, "models"], capture_output=True, text=True, check=True).stdout
    names = {line.split()[0] for line in listing.splitlines()}
    assert names == {*BEATS, "innate-immune"}


@pytest.mark.parametrize("model", BEATS)
def test_action_potential_matches_myokit(tecido, model):
    """The tolerances are about twice the largest error of the default steps and precision."""
    wanted = BEATS[model]
    settings = {"output.pictures": False, "output.trace_every": "1 ms"} | SETTINGS.get(model, {})
    results = tecido("cell", model, "--stimulus", f"{wanted.stimulus_A_per_F} A/F", settings=settings)
    beat = results.summary
    assert beat["v_rest_mV"] == approx(wanted.rest_mV, abs=0.03)
    assert beat["v_peak_mV"] == approx(wanted.peak_mV, abs=PEAK_TOLERANCES_MV.get(model, 0.03))
    assert 10 + beat["upstroke_ms"] == approx(wanted.upstroke_ms, abs=0.01)
    assert beat["apd50_ms"] == approx(wanted.apd50_ms, rel=0.003)
    assert beat["apd90_ms"] == approx(wanted.apd90_ms, rel=0.003)
    voltages_mV = results.numbers("probes.csv", "V")
    assert [voltages_mV[time_ms] for time_ms in SAMPLE_TIMES_MS] == approx(wanted.samples_mV, abs=0.4)


@pytest.mark.parametrize(
    ("slope", "stimulus", "apd90_ms"), [("-80 mV", "14 A/F", 2.2489), ("80 mV", "12 A/F", 3.3182)]
)
def test_sign_of_hodgkin_huxleys_closing_rate_can_be_set(tecido, slope, stimulus, apd90_ms):
    """The second row is of hodgkin_huxley_squid_axon_model_1952_modified.cellml."""
    settings = {"output.pictures": False, "model.parameters.k_beta_n": slope}
    results = tecido("cell", "hodgkin-huxley1952", "--stimulus", stimulus, settings=settings)
    assert results.summary["apd90_ms"] == approx(apd90_ms, rel=0.003)


# The mean of each species in a cube of 1 mm, by day. The model of Xavier (2013) was solved apart from
# tecido, on the same grid, with conservative upwind volumes and LSODA at a tolerance of 1e-10.
SPECIES = ("LPS", "MR", "MA", "N", "CH", "ND", "G", "CA")
IMMUNE_MEANS = {
    1: (2.699991, 1.152357, 0.3679375, 1.21454, 0.3934956, 3.452128, 0.5945722, 0.7306542),
    2: (0.1514018, 1.499833, 0.3808393, 0.8749805, 0.03766336, 2.549798, 0.2648142, 0.9250948),
    5: (0.01718552, 1.630191, 0.3188891, 0.01577276, 0.0004904304, 0.4668871, 0.006058927, 0.3732112),
}


def test_immune_response_matches_lsoda(tecido):
    settings = {
        "geometry.size": ["1 mm"] * 3,
        "species.LPS.initial": "if(z > 0.8 [mm], 100, 0)",
        "method.chemotaxis": "upwind",
        "probes": {},
        "output.trace_every": "1 day",
        "output.pictures": False,
    }
    results = tecido("run", EXAMPLES / "immune.toml", settings=settings)
    for day, wanted in IMMUNE_MEANS.items():
        means = [results.numbers("means.csv", name)[day] for name in SPECIES]
        assert means == approx(wanted, rel=3e-4), f"on day {day}"  # thrice the tolerance of a step


# Niederer et al., "Verification of cardiac tissue electrophysiology simulators using an N-version
# benchmark", Phil. Trans. R. Soc. A 369:4331-4351 (2011), doi:10.1098/rsta.2011.0139.
NIEDERER_POINTS_MM = {
    "P1": (0, 0, 0),
    "P2": (0, 7, 0),
    "P3": (20, 0, 0),
    "P4": (20, 7, 0),
    "P5": (0, 0, 3),
    "P6": (0, 7, 3),
    "P7": (20, 0, 3),
    "P8": (20, 7, 3),
    "P9": (10, 3.5, 1.5),
}


def niederer_activation_ms(tecido, example, settings):
    probes = {f"probes.{name}": [f"{mm} mm" for mm in point] for name, point in NIEDERER_POINTS_MM.items()}
    results = tecido("run", EXAMPLES / example, settings=probes | settings | {"output.pictures": False})
    return [results.summary["probes"][name]["activation_ms"] for name in NIEDERER_POINTS_MM]


def test_niederer_times_match_cardioid_on_the_same_grid(tecido):
    """P1 to P9 at 0.2 mm and 0.01 ms, against Cardioid r145 (LLNL) at the same spacing and step.

    The values are from test/tests/NiedererTest/tools/table.tex of github.com/LLNL/cardioid at
    2f66d9f0dc68eb041ace9153247a9059388503bd.

    At this spacing P8 is a quarter later than its converged value, so only a like scheme can be compared:
    Cardioid also has a regular grid of voxels. The tolerance of 4% is for what still differs: the
    integration of the cell, and which voxel stands for P9 (one voxel along the fibres is 1.4% there).
    For scale, the paper's eleven codes spread over 25% at P8, at half this spacing.
    """
    cardioid_ms = [1.24, 39.83, 35.09, 53.25, 11.15, 41.58, 36.43, 54.18, 24.05]
    settings = {
        "method.resolution": "grid",
        "geometry.spacing": "0.2 mm",
        "time.end": "57 ms",
        # The faces of the 1.5 mm cube pass through the centres of voxels. This includes those voxels.
        "stimulus.corner.where": "max(x, y, z) < 1.6 [mm]",
    }
    assert niederer_activation_ms(tecido, "slab.toml", settings) == approx(cardioid_ms, rel=0.04)


def test_niederer_last_activation_is_the_converged_one(tecido):
    """P8 at 0.1 mm with the fourth-order stencil, against the converged value of the paper's section 6a.

    The paper puts it between 42.5 and 43 ms; its three runs at 0.05 mm and 0.001 ms give 42.53, 42.76 and
    43.18 ms. The tolerance of 1.5% is their spread. Second-order stencils are 4% late at 0.1 mm, and fail.
    """
    times_ms = niederer_activation_ms(tecido, "slab-accurate.toml", {"time.end": "44 ms"})
    assert times_ms[7] == approx(42.75, rel=0.015)
