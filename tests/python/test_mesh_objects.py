from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from cases import mesh, sheet, triangles
from numpy.testing import assert_array_equal

import tecido


@dataclass
class CellBlock:
    """Like meshio's, which is no dependency."""

    type: str
    data: np.ndarray
    dim: int

    def __len__(self):
        return len(self.data)


def like_meshio(*more_blocks):
    points, corners = triangles()
    blocks = [CellBlock("vertex", corners[:1, :1], 0), CellBlock("triangle", corners, 2), *more_blocks]
    return SimpleNamespace(
        points=points,
        cells=blocks,
        point_data={"far x": points[:, 0], "names": np.full(len(points), "a")},
        cell_data={"gmsh:physical": [np.ones(len(block), int) for block in blocks]},
    )


def test_a_meshio_mesh_is_taken_with_its_data():
    expected = tecido.run(sheet(geometry=mesh()), set={"stimulus.s1.where": "x < 1.1 [mm]"}).maps[
        "activation_ms"
    ]
    case = sheet(
        geometry={"mesh": like_meshio(), "unit": "mm"},
        data={"copy": {"mesh": like_meshio(), "array": "far x"}},
    )
    for where in ("far_x < 1.1 and tag == 1", "copy < 1.1"):
        assert_array_equal(tecido.run(case, set={"stimulus.s1.where": where}).maps["activation_ms"], expected)
    assert np.isfinite(expected).all()


def test_groups_of_two_dimensions_stay_apart():
    edge = CellBlock("line3", triangles()[1][:1], 1)
    case = sheet(geometry={"mesh": like_meshio(edge), "unit": "mm"})
    with pytest.raises(tecido.InputError, match=r"Choose from 1, 21\."):
        tecido.run(case, set={"stimulus.s1.tags": [5]})


def test_what_cannot_be_simulated_is_named():
    with pytest.raises(tecido.InputError, match=r"geometry\.mesh: cells of the type polygon"):
        tecido.run(sheet(geometry={"mesh": like_meshio(CellBlock("polygon", np.zeros((1, 5)), 2))}))
    with pytest.raises(tecido.InputError, match=r"Give it as geometry\.mesh"):
        tecido.run(sheet(geometry=like_meshio()))
