"""Species against exact solutions: the order of each term, stiff models, and small populations."""

import math

import numpy as np
import pytest
from program import Program

# The state `exact` starts as the solution at the end, so that the mean of `error` is the error of u.
MODEL = """
[[model]]
c.u = {u}
c.a = 0
c.exact = 0
[c]
t = 0 [s] in [s] bind time
k = 0 [1/s] in [1/s]
dot(u) = {du}
dot(a) = {da}
dot(exact) = 0
error = abs(u - exact)
signal = log(a)
"""
CASE = """
physics = "reaction-diffusion"
model.source = "model.mmt"
geometry = { size = ["1 mm"], spacing = "0.05 mm" }
define = { X = "x / 1 [mm]", Y = "y / 1 [mm]" }
time.end = "1 s"
output = { pictures = false, record = ["error"] }
"""
PRECISE = {"method": {"precision": "double", "tolerance": 1e-7}}
SQUARE = {"geometry.size": ["1 mm", "1 mm"]}
LEFT, RIGHT = "x < 1 [um]", "x > 0.999 [mm]"


def solve(tecido, settings, *arguments, u=0, du="-k * u", da="0", out="out"):
    (tecido.folder / "model.mmt").write_text(MODEL.format(u=u, du=du, da=da))
    return tecido.run_case(CASE, settings, *arguments, out=out).summary


def errors(tecido, settings, counts):
    runs = (solve(tecido, PRECISE | settings | {"geometry.spacing": f"{1 / count} mm"}) for count in counts)
    return [run["means"]["error"] for run in runs]


# Each has its settings, the solution at the end, the voxels along a millimetre, and the error allowed then.
SECOND_ORDER = {
    "taxis that balances diffusion": (
        {
            "species.u": {"diffusion": "1 mm^2/s", "chemotaxis": {"a": "2 mm^2/s"}, "initial": 1},
            "species.a.initial": "sin(pi * X)^2",
            "time.end": "4 s",
        },
        "exp(2 * sin(pi * X)^2) / 3.4415238691",
        40,
        1e-3,
    ),
    "taxis of a computed variable, without diffusion": (
        {
            "species.u": {"chemotaxis": {"signal": "0.3 mm^2/s"}, "initial": "exp(-(X - 0.35)^2 / 0.005)"},
            "species.a.initial": "exp(X)",
        },
        "exp(-(X - 0.65)^2 / 0.005)",
        160,
        1e-3,
    ),
    "taxis that fills a volume": (
        {
            "species.u": {
                "diffusion": "1 mm^2/s",
                "chemotaxis": {"a": "8 [mm^2/s] * (1 - u)"},
                "initial": 0.5,
            },
            "species.a.initial": "X",
            "time.end": "4 s",
        },
        "1 / (1 + exp(-8 * (X - 0.5)))",
        40,
        1e-3,
    ),
    "diffusion that depends on the species, between two values": (
        {
            "species.u": {"diffusion": "1 [mm^2/s] * exp(u)"},
            "boundary.a": {"where": LEFT, "species": {"u": {"value": 0}}},
            "boundary.b": {"where": RIGHT, "species": {"u": {"value": 1}}},
            "time.end": "4 s",
        },
        "log(1 + (exp(1) - 1) * X)",
        40,
        1e-5,
    ),
    "a flux in, and a transfer out": (
        {
            "model.parameters.k": "1 1/s",
            "species.u": {"diffusion": "1 mm^2/s"},
            "boundary.a": {"where": LEFT, "species": {"u": {"flux": "1 mm/s"}}},
            "boundary.b": {
                "where": RIGHT,
                "species": {"u": {"transfer": "2 mm/s", "outside": "exp(-1) / 2"}},
            },
            "time.end": "20 s",
        },
        "exp(-X)",
        40,
        2e-4,
    ),
    "a flux that depends on the species": (
        {
            "model.parameters.k": "1 1/s",
            "species.u": {"diffusion": "1 mm^2/s"},
            "boundary.a": {"where": LEFT, "species": {"u": {"value": 1}}},
            "boundary.b": {"where": RIGHT, "species": {"u": {"flux": "-exp(1) * 1 [mm/s] * u^2"}}},
            "time.end": "20 s",
        },
        "exp(-X)",
        40,
        2e-4,
    ),
    "a value that follows the time": (
        {
            "species.u": {"diffusion": "1 mm^2/s", "initial": "cosh_x"},
            "define.cosh_x": "(exp(X) + exp(-X)) / 2",
            "boundary.b": {"where": RIGHT, "species": {"u": {"value": "cosh_x * exp(t / 1 [s])"}}},
        },
        "cosh_x * exp(1)",
        40,
        5e-4,
    ),
    "a value on a curved wall": (
        {
            **SQUARE,
            "geometry.level_set": "0.3 - sqrt(X^2 + Y^2)",
            "species.u": {"diffusion": "1 mm^2/s", "initial": "log(sqrt(X^2 + Y^2) / 0.3)"},
            "boundary.hole": {
                "where": "X^2 + Y^2 < 0.2 and min(X, Y) > 1e-3",
                "species": {"u": {"value": 0}},
            },
            "boundary.far": {
                "where": "max(X, Y) > 0.999",
                "species": {"u": {"value": "log(sqrt(X^2 + Y^2) / 0.3)"}},
            },
            "time.end": "0.3 s",
        },
        "log(sqrt(X^2 + Y^2) / 0.3)",
        80,
        1e-4,
    ),
    "a velocity through periodic sides": (
        {
            **SQUARE,
            "periodic": ["x", "y"],
            "species.u": {
                "velocity": ["1 mm/s", "-0.5 mm/s"],
                "initial": "2 + sin(2 * pi * (X + 2 * Y + 0.1))",
            },
            "time.end": "0.4 s",
        },
        "2 + sin(2 * pi * (X + 2 * Y + 0.1))",
        80,
        8e-3,
    ),
    "diffusion along oblique fibres": (
        {
            **SQUARE,
            "periodic": ["x", "y"],
            "tissue.fibre": [3, 4],
            "species.u": {"diffusion": ["0.02 mm^2/s", "0.002 mm^2/s"], "initial": "2 + sin(2 * pi * X)"},
            "species.a.diffusion": "0.01 mm^2/s",
        },
        "2 + sin(2 * pi * X) * exp(-4 * pi^2 * (0.02 * 0.36 + 0.002 * 0.64))",
        40,
        1e-3,
    ),
}


@pytest.mark.parametrize("name", SECOND_ORDER)
def test_the_error_is_of_second_order(tecido, name):
    settings, solution, count, allowed = SECOND_ORDER[name]
    coarse, fine = errors(tecido, settings | {"species.exact.initial": solution}, (count // 2, count))
    assert fine < allowed
    assert coarse / fine > 3.2 or fine < 1e-7


def test_a_step_that_is_carried_stays_within_its_bounds_and_leaves_by_an_outflow(tecido):
    settings = {
        "geometry.spacing": "0.01 mm",
        "species.u.velocity": "1 mm/s",
        "boundary.inlet": {"where": LEFT, "species": {"u": {"value": "if(t < 0.3 [s], 1, 0)"}}},
        "boundary.outlet": {"where": RIGHT, "species": {"u": {"outflow": True}}},
        "probes.p": ["0.705 mm"],
        "time.end": "1.6 s",
    }
    assert solve(tecido, settings)["means"]["u"] < 1e-4
    passing = np.array(tecido.run_case(CASE, settings).numbers("probes.csv", "p.u"))
    assert passing.min() >= 0
    assert passing.max() == pytest.approx(1, abs=1e-3)
    assert passing.mean() * 1.6 == pytest.approx(0.3, rel=0.01)


def test_a_flux_through_a_curved_wall_has_its_true_area(tecido):
    settings = {
        **SQUARE,
        "geometry.spacing": "0.02 mm",
        "region.vessel": {"where": "(X - 0.5)^2 + (Y - 0.5)^2 < 0.09", "scar": True},
        "boundary.vessel": {
            "where": "(X - 0.5)^2 + (Y - 0.5)^2 < 0.16",
            "species": {"u": {"flux": "1 mm/s"}},
        },
    }
    summary = solve(tecido, settings)
    assert summary["means"]["u"] * summary["nodes"] * 0.02**2 == pytest.approx(2 * math.pi * 0.3, rel=0.01)


def test_walls_and_fibres_serve_a_mesh(tecido):
    count = 21
    points = [(x / (count - 1), y / 10, 0) for y in range(3) for x in range(count)]
    corners = [x + count * y for y in range(2) for x in range(count - 1)]
    triangles = [each for n in corners for each in ((n, n + 1, n + count + 1), (n, n + count + 1, n + count))]
    lines = [f"v {x} {y} {z}" for x, y, z in points] + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in triangles]
    (tecido.folder / "strip.obj").write_text("\n".join(lines))
    settings = {
        "geometry": {"file": "strip.obj", "unit": "mm"},
        "tissue.fibre": [0, 1],
        "model.parameters.k": "1 1/s",
        "species.u.diffusion": ["3 mm^2/s", "1 mm^2/s"],
        "species.exact.initial": "exp(-X)",
        "boundary.a": {"where": LEFT, "species": {"u": {"value": 1}}},
        "boundary.b": {"where": RIGHT, "species": {"u": {"transfer": "1 mm/s", "outside": 0}}},
        "time.end": "20 s",
    }
    assert solve(tecido, settings)["means"]["error"] < 3e-4


@pytest.mark.parametrize("rows", ["25 s", "0.1 s"])
def test_a_seed_beside_a_full_voxel_grows_on_time(tecido, rows):
    settings = {
        "geometry.spacing": "0.5 mm",
        "species.u.initial": "if(X < 0.5, 1, 1e-12)",
        "probes.seed": ["0.75 mm"],
        "time.end": "25 s",
        "output.trace_every": rows,
    }
    found = solve(tecido, settings, du="u * (1 - u) / 1 [s]")["probes"]["seed"]["u"]
    assert found == pytest.approx(1 / (1 + 1e12 * math.exp(-25)), rel=5e-3)


def test_a_seed_that_grows_only_through_another_species_does_too(tecido):
    settings = {
        "geometry.spacing": "0.5 mm",
        "species.u.initial": "if(X < 0.5, 1, 1e-14)",
        "species.a.initial": "if(X < 0.5, 1, 1e-14)",
        "probes.seed": ["0.75 mm"],
        "time.end": "20 s",
        "output.trace_every": "20 s",
    }
    rates = {"du": "(2 * a / (1 + a) - u) / 1 [s]", "da": "(2 * u / (1 + u) - a) / 1 [s]"}
    assert solve(tecido, settings, **rates)["probes"]["seed"]["u"] == pytest.approx(
        1e-14 * math.exp(20), rel=5e-3
    )


ROBERTSON = {
    "u": 1,
    "du": "(-0.04 * u + 1e4 * a * (1 - u - a)) / 1 [s]",
    "da": "(0.04 * u - 1e4 * a * (1 - u - a) - 3e7 * a^2) / 1 [s]",
}


def test_a_stiff_model_takes_few_steps_and_resumes_exactly(tecido):
    """Robertson's reactions, whose values at 40 s and 4e5 s are those of Hindmarsh's LSODE."""
    settings = {"geometry.spacing": "0.25 mm", "time.end": "4e5 s", "output.trace_every": "1e5 s"}
    whole = solve(tecido, settings, **ROBERTSON)
    assert whole["means"]["u"] == pytest.approx(4.9383e-3, rel=1e-3)
    assert whole["steps"] < 400
    first = settings | {"time.end": "40 s", "output.trace_every": "40 s", "method.stepping": "implicit"}
    assert solve(tecido, first, **ROBERTSON)["means"]["u"] == pytest.approx(0.715827, rel=2e-4)

    settings["output.checkpoint_every"] = "2e5 s"
    solve(tecido, settings | {"time.end": "2e5 s", "method.longest_step": "4e5 s"}, out="half", **ROBERTSON)
    later = solve(tecido, settings | {"method.longest_step": "4e5 s"}, "--resume", "half", **ROBERTSON)
    assert later["stepping"]["stages"] == 0
    assert later["means"]["u"] == pytest.approx(whole["means"]["u"], rel=1e-4)


def test_implicit_steps_are_of_third_order(tecido):
    def error(tolerance):
        settings = {
            "species.u": {"diffusion": "0.1 mm^2/s", "initial": "2 + cos(pi * X)"},
            "model.parameters.k": "1 1/s",
            # The rate is that of the stencil, so that only the error in time is left.
            "species.exact.initial": "(2 + cos(pi * X) * exp(-160 * sin(pi / 40)^2)) * exp(-1)",
            "method": {"stepping": "implicit", "precision": "double", "tolerance": tolerance},
            "output.trace_every": "1 s",
        }
        summary = solve(tecido, settings)
        return summary["means"]["error"], summary["steps"]

    (coarse, few), (fine, many) = error(1e-6), error(1e-9)
    assert 2.7 < math.log(coarse / fine) / math.log(many / few) < 4


def test_quick_diffusion_takes_long_steps_and_keeps_the_total_in_any_number_of_parts(tecido):
    settings = {
        **SQUARE,
        "geometry.spacing": "0.025 mm",
        "species.u": {"diffusion": "1 mm^2/s", "velocity": ["2 mm/s", 0], "initial": "if(X + Y < 0.5, 8, 0)"},
        "time.end": "1 day",
        "probes.p": ["0.9875 mm", "0.0125 mm"],
    }
    total = 8 * 190 / 1600
    for parts in ("1", "2"):
        summary = solve(tecido, settings, "--parts", parts)
        assert summary["steps"] < 1e4  # explicit ones would be 3e8
        assert summary["means"]["u"] == pytest.approx(total, rel=1e-5)
        peak = total * 2 * math.exp(2 * 0.9875) / (math.exp(2) - 1)
        assert summary["probes"]["p"]["u"] == pytest.approx(peak, rel=3e-3)


@pytest.mark.parametrize(
    "attractant",
    [
        {"species.a.initial": "X"},
        {
            "species.a": {"diffusion": "1 mm^2/s"},
            "boundary.a.species.a.value": 0,
            "boundary.b": {"where": RIGHT, "species": {"a": {"flux": "1 mm/s"}}},
        },
    ],
)
def test_taxis_from_a_wall_with_a_value_has_the_exact_steady_state(tecido, attractant):
    settings = {
        "species.u": {"diffusion": "1 mm^2/s", "chemotaxis": {"a": "3 mm^2/s"}},
        "species.exact.initial": "exp(3 * X)",
        "boundary.a": {"where": LEFT, "species": {"u": {"value": 1}}},
        "time.end": "100 s",
    }
    assert solve(tecido, settings | attractant)["means"]["error"] < 2e-3


def test_a_transfer_fills_empty_tissue_in_which_nothing_diffuses_yet(tmp_path):
    settings = {
        "species.u.diffusion": "1 [mm^2/s] * u",
        "boundary.a": {"where": LEFT, "species": {"u": {"transfer": "1 mm/s", "outside": 1}}},
        "time.end": "100 s",
    }
    assert solve(Program(tmp_path), settings)["means"]["u"] == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    ("shape", "velocity", "walls"),
    [
        ("(X - 0.5)^2 + (Y - 0.5)^2 - 0.23", ["(0.5 - Y) * 6 [mm/s]", "(X - 0.5) * 6 [mm/s]"], {}),
        (
            "abs(Y - 0.43 * X - 0.3) - 0.21",
            ["2 mm/s", "0.86 mm/s"],
            {
                "boundary.a": {"where": LEFT, "species": {"u": {"value": 1}}},
                "boundary.b": {"where": RIGHT, "species": {"u": {"outflow": True}}},
            },
        ),
    ],
    ids=["round a disc", "along a slanting channel"],
)
def test_a_flow_along_a_wall_leaves_a_uniform_species_uniform(tecido, shape, velocity, walls):
    settings = SQUARE | {
        "geometry.level_set": shape,
        "geometry.spacing": "0.025 mm",
        "species.u": {"velocity": velocity, "initial": 1},
        "species.exact.initial": 1,
    }
    assert solve(tecido, settings | walls)["means"]["error"] < 1e-3


@pytest.mark.parametrize("geometry", ["", 'geometry = { size = ["2 mm"], spacing = "1 mm" }'])
@pytest.mark.parametrize(("end", "left"), [("1e8 s", 2.0824e-5), ("1e11 s", 2.0833e-8)])
def test_the_quick_start_of_a_very_long_run_is_resolved(tmp_path, geometry, end, left):
    """Robertson's reactions, against LSODA."""
    (tmp_path / "model.mmt").write_text("""
[[model]]
c.a = 1
c.b = 0
c.d = 0
[c]
t = 0 [s] in [s] bind time
dot(a) = 1e4 * b * d - 0.04 * a
dot(b) = 0.04 * a - 1e4 * b * d - 3e7 * b^2
dot(d) = 3e7 * b^2
""")
    case = f'physics = "reaction-diffusion"\nmodel.source = "model.mmt"\noutput.pictures = false\n{geometry}'
    means = Program(tmp_path).run_case(case, {"time.end": end}).summary["means"]
    assert (means["a"], means["d"]) == pytest.approx((left, 1 - left), rel=2e-3)


def test_amounts_whose_products_are_too_small_for_a_float_still_react(tecido):
    summary = solve(tecido, {"species.u.initial": 1e-25}, du="-9e25 * u^2")
    assert summary["means"]["u"] / 1e-26 == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    ("is_on", "dose"), [("t > 0.3131 [s] and t < 0.31311 [s]", 1e-5), ("t % 0.0137 [s] < 1e-5 [s]", 73e-5)]
)
def test_a_dose_that_is_far_shorter_than_a_step_is_given(tmp_path, is_on, dose):
    summary = solve(Program(tmp_path), {"method.precision": "double"}, du=f"if({is_on}, 1, 0)")
    assert summary["means"]["u"] == pytest.approx(dose, rel=1e-3)
    assert solve(Program(tmp_path), {}, du=f"if({is_on}, 1, 0)")["means"]["u"] == pytest.approx(
        dose, rel=1e-2
    )


def test_uptake_saturates_at_a_constant_of_a_tenth_of_a_nanomolar_in_molar(tmp_path):
    """K log(u0 / u) + u0 - u = V t, and u0 = K = 1e-10."""
    rate = 1e-10 * (math.log(2) + 0.5)
    summary = solve(Program(tmp_path), {}, u=1e-10, du=f"-{rate} * u / (1e-10 + u)")
    assert summary["means"]["u"] / 1e-10 == pytest.approx(0.5, rel=1e-3)


def test_noise_is_seeded_even_and_differs_between_species(tmp_path):
    settings = {
        "geometry.spacing": "0.0002 mm",
        "species.u.initial": "noise",
        "species.exact.initial": "noise",
    }
    first, again, other = (
        solve(Program(tmp_path), settings | {"species.u.seed": seed})["means"] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first["u"] == pytest.approx(0, abs=0.03)
    assert first["error"] == pytest.approx(2 / 3, abs=0.03)


def test_noise_with_a_size_does_not_depend_on_the_spacing(tmp_path):
    settings = {
        "species.u": {"initial": "noise", "noise_size": "0.2 mm"},
        "probes": {"a": ["0.25 mm"], "b": ["0.75 mm"]},
    }
    coarse, fine = (
        solve(Program(tmp_path), settings | {"geometry.spacing": spacing})["probes"]
        for spacing in ("0.1 mm", "0.02 mm")
    )
    assert coarse["a"]["u"] != pytest.approx(coarse["b"]["u"], abs=1e-3)
    assert all(fine[name]["u"] == pytest.approx(coarse[name]["u"], abs=1e-6) for name in "ab")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"species.u.diffusion": "1 [mm^2/s] * uu"}, ["species.u.diffusion", "not defined"]),
        ({"species.u.initial": "a"}, ["species.u.initial", "not defined"]),
        ({"species.u.diffusion": ["1 [mm^2/s] * u", "1 mm^2/s"]}, ["ratio"]),
        ({"species.u.velocity": "1 mm"}, ["species.u.velocity", "must be"]),
        ({"species.u.seed": 2}, ["no noise"]),
        ({"periodic": ["y"]}, ["periodic"]),
        ({"periodic": ["x"], "boundary.a": {"where": LEFT, "species": {"u": {"value": 1}}}}, ["no part"]),
        ({"boundary.a": {"where": LEFT, "species": {"u": {"value": 1, "flux": 0}}}}, ["just one"]),
        ({"boundary.a": {"where": LEFT, "species": {"u": {"transfer": "1 mm/s"}}}}, ["outside"]),
        ({"boundary.a": {"where": LEFT, "species": {"v": {"value": 1}}}}, ["no state"]),
        ({"boundary.a": {"where": LEFT, "species": {"u": {"value": 1}}}}, ["does not diffuse"]),
        ({"output.record": ["eror"]}, ["error"]),
    ],
)
def test_bad_input_is_refused(tmp_path, settings, words):
    (tmp_path / "model.mmt").write_text(MODEL.format(u=0, du="0", da="0"))
    message = Program(tmp_path).refusal(CASE, settings)
    assert all(word in message for word in words), message
