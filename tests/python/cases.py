"""Small cases. They share few models and steps, since each new pair compiles kernels."""

from pathlib import Path

import numpy as np

CHECKOUT = Path(__file__).resolve().parents[2]


def sheet(**tables):
    """A wave along x, in 8 rows of 24 voxels."""
    return {
        "geometry": {"size": ["6 mm", "2 mm"], "spacing": "0.25 mm"},
        "model": {"source": "mitchell-schaeffer2003"},
        "tissue": {"conductivity": "0.2 S/m"},
        "stimulus": {"s1": {"where": "x < 1 [mm]", "duration": "2 ms", "current": "60 A/F"}},
        "time": {"end": "20 ms", "step": "0.02 ms"},
    } | tables


def bidomain(**tables):
    tissue = {"intracellular": "0.3 S/m", "extracellular": "0.6 S/m"}
    return sheet(physics="bidomain", tissue=tissue) | tables


def cable(**tables):
    """With local steps, and slow states that are kept in two floats."""
    geometry = {"size": ["12 mm"], "spacing": "0.25 mm"}
    return sheet(geometry=geometry, model={"source": "tentusscher2006-epi"}, time={"end": "400 ms"}) | tables


def species(**tables):
    return {
        "physics": "reaction-diffusion",
        "geometry": {"size": ["0.4 mm", "0.2 mm"], "spacing": "20 um"},
        "model": {"source": CHECKOUT / "examples/reduced-immune.mmt"},
        "species": {
            "LPS": {"diffusion": "2000 um^2/day", "initial": "if(x < 0.1 [mm], 30, 0)"},
            "N": {"diffusion": "12096 um^2/day", "chemotaxis": {"CH": "14400 um^2/day"}},
            "CH": {"diffusion": "9216 um^2/day"},
        },
        "time": {"end": "1 day"},
    } | tables


def plates(**tables):
    return {
        "physics": "potential",
        "geometry": {"size": ["4 mm", "2 mm"], "spacing": "0.25 mm"},
        "material": {"conductivity": "1 S/m"},
        "boundary": {
            "low": {"where": "x < 0.01 [mm]", "potential": "0 V"},
            "high": {"where": "x > 3.99 [mm]", "potential": "1 V"},
        },
    } | tables


def cell(**tables):
    return {"physics": "cell", "model": {"source": "mitchell-schaeffer2003"}} | tables


def triangles():
    """The points, in mm and in a shuffled order, and the corners of a sheet of 6 by 2 mm."""
    y, x = np.mgrid[:9, :25]
    order = np.random.default_rng(1).permutation(x.size)
    points = np.empty((x.size, 2))
    points[order] = 0.25 * np.column_stack([x.ravel(), y.ravel()])
    node = order.reshape(x.shape)
    a, b, c, d = (each.ravel() for each in (node[:-1, :-1], node[:-1, 1:], node[1:, 1:], node[1:, :-1]))
    return points, np.concatenate([np.column_stack([a, b, c]), np.column_stack([a, c, d])])


def mesh(**keys):
    points, corners = triangles()
    return {"points": points, "unit": "mm", "elements": {"triangle": corners}} | keys
