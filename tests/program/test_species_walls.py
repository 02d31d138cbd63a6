"""Species at walls that slant, or that fibres meet at an angle."""

import math

import numpy as np
import pytest
from program import Program
from shapes import write_image
from test_species import errors, solve

# S and T run along the fibres and across them.
FIBRES = {"define.S": "0.6 * X + 0.8 * Y", "define.T": "0.6 * Y - 0.8 * X", "tissue.fibre": [3, 4]}
SQUARE = {"geometry.origin": ["-1 mm"] * 2, "geometry.size": ["2 mm"] * 2}
OFF_CENTRE = {"geometry.origin": ["-1.013 mm", "-1.031 mm"], "geometry.size": ["2.2 mm"] * 2}
DISC = OFF_CENTRE | {"geometry.level_set": "X^2 + Y^2 - 1"}
ALONG = "(X + 0.5 * Y)^2 / 1.25"
CHANNEL = OFF_CENTRE | {
    "geometry.level_set": "abs(Y - 0.5 * X) - 0.2",
    "species.u": {"diffusion": "1 mm^2/s", "initial": f"1 + exp(-{ALONG} / 0.04)"},
    "species.exact.initial": f"1 + exp(-{ALONG} / 0.16) / 2",
    "time.end": "0.03 s",
}


def steady_state(shape, kind, ratio):
    """A species that decays as it spreads from walls which all have one kind of condition."""
    along, across = 0.7 * math.sqrt(ratio), 0.9
    solution = f"exp({along / ratio} * S + {across} * T)"
    by_x, by_y = f"{0.6 * along - 0.8 * across} * X", f"{0.8 * along + 0.6 * across} * Y"
    inflow = f"({by_x} + {by_y})" if shape is DISC else f"if(abs(X) > 0.9999, {by_x}, {by_y})"
    wall = {
        "value": {"value": solution},
        "flux": {"flux": f"{inflow} * {solution} * 1 [mm/s]"},
        "transfer": {"transfer": "3 mm/s", "outside": f"{solution} * (1 + {inflow} / 3)"},
    }
    diffusion = "1 mm^2/s" if ratio == 1 else [f"{ratio} mm^2/s", "1 mm^2/s"]
    return {
        **shape,
        **FIBRES,
        "model.parameters.k": "1.3 1/s",
        "species.u": {"diffusion": diffusion, "initial": solution},
        "species.exact.initial": solution,
        "boundary.all": {"where": "X < 9", "species": {"u": wall[kind]}},
        "time.end": "3 s",
    }


@pytest.mark.parametrize(
    ("shape", "kind", "ratio"),
    [
        (SQUARE, "value", 2.25),
        (SQUARE, "flux", 9),
        (SQUARE, "transfer", 2.25),
        (DISC, "value", 1),
        (DISC, "value", 9),
    ],
)
def test_walls_that_fibres_meet_at_an_angle_are_of_second_order(tecido, shape, kind, ratio):
    coarse, fine = errors(tecido, steady_state(shape, kind, ratio), (10, 20))
    assert fine < 1.5e-4
    assert coarse / fine > 3.2


def test_a_transfer_through_a_curved_wall_is_right_with_fibres(tmp_path):
    assert errors(Program(tmp_path), steady_state(DISC, "transfer", 2.25), [20])[0] < 1.2e-3


def test_a_slanting_channel_of_four_voxels_lets_a_species_spread_as_a_smooth_one_does(tecido):
    assert errors(tecido, CHANNEL, [10])[0] < 4e-3


@pytest.mark.parametrize(
    "barrier",
    [
        {"region.membrane": {"where": "abs(X - Y) < 0.05", "species": {"u": {"diffusion": "0 mm^2/s"}}}},
        {"species.u.diffusion": "if(abs(X - Y) < 0.05, 0, 1 + u) * 1 [mm^2/s]"},
    ],
)
def test_nothing_passes_the_end_of_a_diagonal_barrier_at_a_curved_wall(tmp_path, barrier):
    halves = DISC | {
        "geometry.spacing": "0.1 mm",
        "species.u": {"diffusion": "1 mm^2/s", "initial": "if(X > Y + 0.05, 1, 0)"},
        "species.exact.initial": "if(X > Y + 0.05, 1, 0)",
    }
    assert solve(Program(tmp_path), halves | barrier)["means"]["error"] < 1e-6


@pytest.mark.parametrize(("start", "end", "allowed"), [("1", "1", 5e-3), ("2 + X", "2 + Y", 0.015)])
def test_a_velocity_that_follows_the_model_carries_a_species_along_a_wall(tecido, start, end, allowed):
    quarter_turn = DISC | {
        "species.u": {"velocity": ["-Y * pi * t * 1 [mm/s^2]", "X * pi * t * 1 [mm/s^2]"], "initial": start},
        "species.exact.initial": end,
    }
    coarse, fine = errors(tecido, quarter_turn, (10, 20))
    assert fine < allowed
    assert coarse / fine > 2


def test_the_wall_of_an_image_has_the_area_and_the_place_of_its_smooth_surface(tecido):
    def shell(x, y, z):
        return abs(np.sqrt(x * x + y * y + z * z) - 0.7) < 0.3

    write_image(tecido.folder / "shell.nrrd", shell, 44, 0.05)
    inner, outer = "X^2 + Y^2 + Z^2 < 0.5", "X^2 + Y^2 + Z^2 > 0.5"
    image = {"geometry": {"file": "shell.nrrd"}, "define.Z": "z / 1 [mm]", "species.u.diffusion": "1 mm^2/s"}
    filled = solve(tecido, image | {"boundary.a": {"where": outer, "species": {"u": {"flux": "1 mm/s"}}}})
    assert filled["means"]["u"] * filled["nodes"] * 0.05**3 == pytest.approx(4 * math.pi, rel=0.01)
    held = {
        "boundary.a": {"where": inner, "species": {"u": {"value": 1}}},
        "boundary.b": {"where": outer, "species": {"u": {"value": 0}}},
        "species.exact.initial": "(1 / sqrt(X^2 + Y^2 + Z^2) - 1) / 1.5",
    }
    assert solve(tecido, image | held)["means"]["error"] < 2e-3


def test_a_barrier_far_away_leaves_a_slanting_channel_as_it_is(tmp_path):
    far = {"region.barrier": {"where": "X > 1", "species": {"u": {"diffusion": "0 mm^2/s"}}}}
    assert errors(Program(tmp_path), CHANNEL | far, [10])[0] < 4e-3


@pytest.mark.parametrize("diffusion", ["0 mm^2/s", "1 mm^2/s"])
def test_the_steps_of_a_curved_outlet_that_face_upstream_lose_nothing(tmp_path, diffusion):
    through = DISC | {
        "species.u": {"velocity": ["1 mm/s", "-0.5 mm/s"], "diffusion": diffusion, "initial": 1},
        "species.exact.initial": 1,
        "boundary.inlet": {"where": "X - 0.5 * Y < 0.1", "species": {"u": {"value": 1}}},
        "boundary.outlet": {"where": "X - 0.5 * Y >= 0.1", "species": {"u": {"outflow": True}}},
    }
    assert errors(Program(tmp_path), through, [10])[0] < 1e-5


def test_a_flow_along_the_wall_of_an_image_leaves_a_uniform_species_uniform(tmp_path):
    write_image(tmp_path / "disc.nrrd", lambda x, y, _: np.hypot(x, y) < 1, (44, 44, 1), 0.05)
    turning = {
        "geometry": {"file": "disc.nrrd"},
        "species.u": {"velocity": ["-Y * 3 [mm/s]", "X * 3 [mm/s]", 0], "initial": 1},
        "species.exact.initial": 1,
    }
    assert solve(Program(tmp_path), turning)["means"]["error"] < 2e-3
