"""Every example, reduced to a second or two, against the results in pins/.

The pins are tecido's own earlier results: they show that something changed, not that it is right. After a
change that is meant, or for a new example, run these tests with TECIDO_WRITE_PINS=1 and review the diff.
"""

import json
import math
import os
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from program import EXAMPLES

PINS = Path(__file__).parent / "pins"

# Rounding differs between processors, compilers and devices, and automatic steps pass it on. A figure takes
# the relative and the absolute tolerance of the first pattern that its name matches.
TOLERANCES = [
    (r"\bsteps$", 0.02, 0),
    (r"activation\.(fraction|mean_ms|last_ms)", 3e-3, 0),  # a few nodes fire just as the run ends
    (r"activation_ms", 2e-4, 0.02),
    (r"cv_|sd_apd|alternans|diastolic", 2e-3, 0.02),  # small differences of large times
    (r"qrs_ms|\bqrs\.", 2e-3, 0.3),  # read from samples
    (r"t_peak_ms|qt_ms", 0, 1),  # read from the samples of a flat peak
    (r"^ecg", 2e-3, 1e-4),
    (r"potential_V", 1e-4, 1e-7),
    (r"gradient_V_per_m", 1e-4, 1e-3),
    (r"steepest_fall", 1e-2, 0),  # between two samples of an upstroke
    (r"v_peak_mV", 1e-3, 0),
    (r"upstroke|steepest", 2e-3, 0),
    (r"^probes.csv: .*\.(V|Cai)$", 1e-3, 0),  # a row may fall on an upstroke
    (r"", 2e-4, 0),
]

# With local steps, a processor decides for a vector of nodes at a time, so the steps differ between machines.
# A sweep's table does not say which steps its runs took.
# The correction at a wavefront is fitted, and its gains differ a little between processors too.
LOOSER_IF_ADAPTIVE = 5
# A spiral's drift, and a wave that nearly blocks, magnify those differences: by 0.5% between two processors.
LOOSER_IF_SENSITIVE = {"defibrillation": 200, "fibrosis": 25, "scar-circuit": 100, "spiral": 50}

# These describe the machine, the input or a solver's path, and not the result.
UNPINNED = re.compile(
    r"\b(version|device|device_name|timing|stages|memory_bytes|inputs|iterations|restarts|residual|levels"
    r"|rejected|busy_share|velocity_error|estimated_error|regions\.csv)\b"
)

# In the coarse, fibrotic atrium, rounding decides whether some nodes conduct the premature beat.
UNREPEATABLE = {
    "atrial-fibrillation": [
        "activation.mean_ms",
        "reentry.singularities.mean",
        "tissue.mean_apd90_ms",
        "tissue.sd_apd90_ms",
    ]
}

# Rounding sends a search along another path, to a fit that is about as good.
SEARCHES = {"twin": ["files", "qrs.from_ms", "qrs.to_ms"]}

# The default would subdivide the coarsest reductions again.
PLAIN = {"method.resolution": "grid"}

REDUCTIONS = {
    "ablation": {
        **PLAIN,
        "geometry.spacing": "2 mm",
        "induction": {"sites": {"a": ["12 mm", "-27 mm", "-32 mm"]}, "beats": 1, "extrastimuli": 0},
    },
    "abscess": {"geometry.spacing": "0.1 mm", "time.end": "2 day"},
    "atrial-fibrillation": {
        **PLAIN,
        "geometry.subdivisions": 4,
        "prepace.beats": 2,
        "time.end": "560 ms",
        "sweep.vary.stimulus.s2.interval": ["200 ms", "230 ms"],
    },
    "brain-lead": {
        "method.tolerance": 0.2,
        "geometry": {
            "type": "cloud",
            "origin": ["0 mm", "0 mm", "-6 mm"],
            "size": ["4 mm", "4 mm", "12 mm"],
            "spacing": "1 mm",
            "level_set": "-lead",
        },
        "boundary.far.where": "max(x, y) > 3.99 [mm]",
        "output.pictures": False,
    },
    "cable": {"geometry.spacing": "0.2 mm"},
    "coaxial": {"geometry.spacing": "0.4 mm"},
    "defibrillation": {"time.end": "420 ms", "sweep.vary.stimulus.shock.extracellular_current": ["4 mA"]},
    "drug-cells": {
        "population.size": 16,
        "pacing.beats": 2,
        "sweep.vary.model.drug.blocker.concentration": ["0 nM", "5 nM"],
    },
    "drug-trial": {"pacing.beats": 4, "trial.most_samples": 2},
    "drug-wedge": {
        **PLAIN,
        "geometry.size": ["16 mm", "1.2 mm"],
        "geometry.spacing": "0.2 mm",
        "prepace.beats": 2,
        "time.end": "550 ms",
        "sweep.vary.model.drug.blocker.concentration": ["0 nM", "2 nM"],
    },
    "fibrosis": {"geometry.spacing": "0.3 mm", "time.end": "70 ms"},
    "glioma": {"geometry.spacing": "2 mm"},
    "immune": {"geometry.spacing": "0.25 mm"},
    "infection": {"geometry.spacing": "1 mm"},
    "infection-clearance": {
        "geometry.spacing": "0.4 mm",
        "sweep.vary.model.parameters.P_N_max": ["1 1/day", "11.4 1/day"],
    },
    "myocarditis": {**PLAIN, "geometry.spacing": "0.5 mm", "time.step": "auto"},
    "myocytes": {
        "geometry.size": ["0.64 mm", "0.32 mm"],
        "time.end": "4 ms",
        "probes.along": ["0.6 mm", "0 mm"],
        "probes.across": ["0 mm", "0.3 mm"],
    },
    "oxygen": {"geometry.spacing": "20 um", "time.end": "2 day"},
    "population": {"population.size": 16, "pacing.beats": 2},
    "restitution": {"restitution.decrement": "60 ms"},
    "resynchronisation": {"geometry.spacing": "2 mm", "model.scale": {}, "scan.spacing": "30 mm"},
    "scar-circuit": {},
    "segmentation": {**PLAIN, "geometry.spacing": "1.5 mm", "time.end": "60 ms"},
    "shock": {
        "geometry.spacing": "0.2 mm",
        "ground.rim.where": "abs(x) > 8.8 [mm] or abs(y) > 5.8 [mm]",
        "stimulus.cathode.start": "10 ms",
        "time.end": "15 ms",
    },
    "sinus": {"geometry.spacing": "2 mm", "time.end": "160 ms", "model.scale": {}},
    "slab": {"geometry.spacing": "0.2 mm", "time.step": "auto"},
    "slab-accurate": {"geometry.spacing": "0.25 mm", "time.end": "60 ms"},
    "sphere": {"geometry.subdivisions": 4, "time.end": "80 ms"},
    "spiral": {"geometry.spacing": "0.5 mm", "time.end": "600 ms", "output.measure_from": "400 ms"},
    "tissue-restitution": {"time.end": "600 ms", "restitution.decrement": "100 ms"},
    "torso": {"geometry.spacing": "20 mm"},
    "torso-ecg": {**PLAIN, "geometry.spacing": "2 mm", "time.end": "40 ms"},
    "transcranial": {"geometry.spacing": "11.5 mm", "region": {}, "method.tolerance": 0.2},
    "twin": {
        "geometry.spacing": "4 mm",
        "physics": "eikonal",
        "fit.sites.count": 2,
        "fit.vary": {},
        "fit.field": {},
        "fit.ensemble": 1,
        "fit.physics": "eikonal",
    },
    "ventricle": {**PLAIN, "geometry.spacing": "2 mm", "time.end": "40 ms"},
    "ventricular-ecg": {
        **PLAIN,
        "geometry.spacing": "2 mm",
        "region.purkinje.where": "endocardial_depth < 2 [mm]",
        "time.end": "80 ms",
    },
    "vessels": {"geometry.spacing": "25 um"},
    "wedge": {"geometry.spacing": "0.4 mm"},
}

# These read the results of another example.
RUN_FIRST = {
    "defibrillation": "scar-circuit",
    "myocarditis": "infection",
    "torso-ecg": "torso",
    "twin": "sinus",
}

COMMANDS = {"sweep": "sweep", "fit": "fit", "induction": "induce", "trial": "trial"}


def run_reduced(tecido, name):
    shutil.copytree(EXAMPLES, tecido.folder, ignore=shutil.ignore_patterns("out"), dirs_exist_ok=True)
    case = tecido.folder / f"{name}.toml"
    if name in RUN_FIRST:
        run_reduced(tecido, RUN_FIRST[name])
    command = next((COMMANDS[table] for table in tomllib.loads(case.read_text()) if table in COMMANDS), "run")
    return tecido(command, case.name, settings=REDUCTIONS[name], out=f"out/{name}")


def leaves(value, path):
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(member, f"{path}.{key}" if path else key)
    else:
        yield path, value


def root_mean_square(texts):
    """Of a column's numbers, or None if it has none."""
    try:
        numbers = [number for text in texts if text and math.isfinite(number := float(text))]
    except ValueError:
        return None
    return math.hypot(*numbers) / math.sqrt(len(numbers)) if numbers else None


def figures_of(results):
    """The names of the files, the results in the summary, and one figure for each column of each table."""
    figures = {"files": " ".join(sorted(file.name for file in results.folder.iterdir()))}
    figures.update(leaves(results.summary, ""))
    for table in sorted(results.folder.glob("*.csv")):
        for heading, texts in results.columns(table.name).items():
            if (size := root_mean_square(texts)) is not None:
                figures[f"{table.name}: {heading}"] = size
    return {key: value for key, value in figures.items() if not UNPINNED.search(key)}


def agrees(key, value, pinned, looseness):
    is_count = key.endswith("nodes") and ".csv" not in key
    if is_count or not (isinstance(pinned, int | float) and isinstance(value, int | float)):
        return value == pinned
    relative, absolute = next(limits for pattern, *limits in TOLERANCES if re.search(pattern, key))
    return math.isclose(value, pinned, rel_tol=relative * looseness, abs_tol=absolute)


def test_every_example_is_pinned():
    examples = {case.stem for case in EXAMPLES.glob("*.toml")}
    assert set(REDUCTIONS) == examples
    assert {pin.stem for pin in PINS.iterdir()} == examples


@pytest.mark.parametrize("name", REDUCTIONS)
def test_example_gives_its_pinned_results(tecido, name):
    figures = figures_of(run_reduced(tecido, name))
    if name in SEARCHES:
        figures = {key: figures[key] for key in SEARCHES[name]}
    for column in UNREPEATABLE.get(name, []):
        del figures[f"sweep.csv: {column}"]
    file = PINS / f"{name}.json"
    if os.environ.get("TECIDO_WRITE_PINS") and tecido.device == "cpu":
        short = {key: float(f"{x:.7g}") if isinstance(x, float) else x for key, x in figures.items()}
        file.write_text(json.dumps(short, indent=2) + "\n")
    pins = json.loads(file.read_text())
    assert figures.keys() == pins.keys()
    adapts = (
        any(re.match("local_steps|sweep", key) for key in pins) or pins.get("resolution.method") == "auto"
    )
    looseness = LOOSER_IF_SENSITIVE.get(name, LOOSER_IF_ADAPTIVE if adapts else 1)
    changes = [
        f"{key} was {pinned}, and is {figures[key]}"
        for key, pinned in pins.items()
        if not agrees(key, figures[key], pinned, looseness)
    ]
    assert not changes, "\n".join(changes)
