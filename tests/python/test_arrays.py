from pathlib import Path

import numpy as np
import pytest
from cases import CHECKOUT, mesh, plates, sheet, triangles
from numpy.testing import assert_allclose, assert_array_equal

import tecido

Y_MM, X_MM = (np.mgrid[:8, :24] + 0.5) * 0.25


def test_fields_on_a_box_equal_their_formulas(device):
    by_formula = {
        "tissue.conductivity": ["0.2 [S/m] + x * 0.01 [S/m/mm]", "0.1 S/m"],
        "tissue.fibre": [1, "y / 4 [mm]", 0],
        "model.scale.tau_close": "1 + y / 1 [mm]",
        "model.initial.V": "-80 [mV] + x * 1 [mV/mm]",
        "stimulus.s1.where": "x + y < 2.1 [mm]",
    }
    by_array = {
        "tissue.conductivity": [(0.2 + 0.01 * X_MM, "S/m"), (0.1, "S/m")],
        "tissue.fibre": np.stack([np.ones_like(X_MM), Y_MM / 4, 0 * X_MM], axis=-1),
        "data.stretch": Y_MM.ravel(),
        "model.scale.tau_close": "1 + stretch",
        "model.initial.V": ((X_MM - 80) / 1000, "V"),
        "stimulus.s1.where": X_MM + Y_MM < 2.1,
    }
    expected, found = (tecido.run(sheet(), device=device, set=each).maps for each in (by_formula, by_array))
    assert np.isfinite(found["activation_ms"]).all()
    for name in ("activation_ms", "V_mV"):
        assert_allclose(found[name], expected[name], atol=1e-3)


def test_short_arrays_are_lists():
    changes = {
        "probes.a": (np.array([1100, 600]), "um"),
        "tissue.fibre": np.array([0, 1, 0]),
        "tissue.conductivity": (np.array([0.2, 0.1]), "S/m"),
    }
    assert tecido.run(sheet(), set=changes).summary["probes"]["a"]["node_mm"][:2] == [1.125, 0.625]


def test_labels_keep_their_shape_and_are_tags():
    labels = np.zeros((3, 8, 24), int)
    labels[1, 1:7] = 1 + (X_MM > 1)[1:7] + (X_MM > 5)[1:7]
    case = sheet(
        geometry={"labels": labels, "spacing": "250 um"},
        stimulus={"s1": {"tags": [1], "duration": "2 ms", "current": "60 A/F"}},
        region={"end": {"where": "tag == 3", "scar": True}},
    )
    activation_ms = tecido.run(case).maps["activation_ms"]
    assert_array_equal(np.isfinite(activation_ms), (labels == 1) | (labels == 2))
    assert (np.diff(activation_ms[1, 3, :20]) > 0).all()
    kept = tecido.run(case, set={"geometry.tags": [1, 3], "region": {}}).maps["V_mV"]
    assert_array_equal(np.isfinite(kept), (labels == 1) | (labels == 3))


def test_mesh_comes_back_in_its_order(device):
    points, corners = triangles()
    tags = np.where(points[corners, 0].mean(axis=1) > 5, 7, 1)
    case = sheet(
        geometry=mesh(element_tags=tags),
        tissue={"conductivity": ["0.2 S/m", "0.1 S/m"], "fibre": np.tile([1.0, 0, 0], (len(corners), 1))},
        region={"end": {"tags": np.array([7]), "scar": True}},
        output={"every": "20 ms"},
    )
    start_mV = -80 + points[:, 1]
    result = tecido.run(case, device=device, set={"model.initial.V": (start_mV, "mV")})
    assert_array_equal(result.positions_mm[:, :2], points)
    assert_array_equal(result.elements["triangle"], corners)
    assert_array_equal(result.frames["V_mV"][0], np.where(points[:, 0] > 5, np.nan, start_mV))


def test_network_of_arrays_or_columns():
    x_mm = 0.25 * np.arange(20)
    edges = np.column_stack([np.arange(19), np.arange(1, 20)])
    case = sheet(network={"cell_capacitance": "100 pF"})
    del case["tissue"]
    by_array = {
        "geometry": {"type": "network", "nodes": x_mm[:, None], "edges": edges, "unit": "mm"},
        "network.conductance": (np.full(19, 200), "nS"),
    }
    columns = {"from": edges[:, 0], "to": edges[:, 1], "conductance [nS]": np.full(19, 200)}
    by_column = {"geometry": {"type": "network", "nodes": {"x [mm]": x_mm}, "edges": columns}}
    first, second = (tecido.run(case, set=each) for each in (by_array, by_column))
    assert (np.diff(first.maps["activation_ms"]) > 0).all()
    assert_array_equal(first.maps["activation_ms"], second.maps["activation_ms"])
    assert_array_equal(first.elements["line"], edges)


def test_cloud_of_points():
    points = triangles()[0] * [4 / 6, 1]
    cloud = {"type": "cloud", "points": points, "unit": "mm"}
    with pytest.warns(tecido.TecidoWarning, match="no normals"):
        result = tecido.run(plates(geometry=cloud))
    normals = np.isclose(points, [4, 2]) * 1.0 - np.isclose(points, 0)
    cloud["points"] = dict(zip(("x", "y", "nx", "ny"), (*points.T, *normals.T), strict=True))
    assert_allclose(tecido.run(plates(geometry=cloud)).maps["potential_V"], points[:, 0] / 4, atol=1e-3)
    assert_allclose(result.maps["potential_V"], points[:, 0] / 4, atol=1e-3)


def test_array_changes_a_file():
    start = np.random.default_rng(1).random((40, 60), np.float32)
    changes = {"geometry.spacing": "25 um", "time.end": "0.01 day", "species.LPS.initial": start}
    assert_array_equal(tecido.run(CHECKOUT / "examples/vessels.toml", set=changes).frames["LPS"][0], start)


def test_saved_case_keeps_its_arrays():
    case = sheet(geometry=mesh(), output={"pictures": False})
    tecido.run(case, "out")
    first = tecido.run(case, "out", overwrite=True, set={"model.scale.tau_in": 1 + triangles()[0][:, 1]})
    with pytest.raises(tecido.InputError, match="already holds"):
        tecido.run(case, "out")
    assert len(list(Path("out").glob("tecido-arrays-*"))) == 1
    np.testing.assert_equal(tecido.run("out/case.toml").maps, first.maps)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.scale.tau_in": X_MM.T}, r"^model.scale.tau_in: .*\(24, 8\). Give \(8, 24\)"),
        ({"model.scale.tau_in": X_MM + 1j}, "real numbers"),
        ({"model.scale.tau_in": X_MM * np.nan}, "^model.scale.tau_in: "),
        ({"model.initial.V": X_MM}, "^model.initial.V: "),
        ({"physics": "cell", "model.scale.tau_in": X_MM}, "a cell has no fields"),
        ({"tissue.fibre": X_MM}, r"Give \(8, 24, 3\)"),
        ({"geometry": mesh(), "model.scale.tau_in": np.ones(7)}, "^the array model.scale.tau_in has 7 rows"),
        ({"geometry": mesh(elements={"triangle": [[0, 1, 225]]})}, "row 0 has the node 225"),
        ({"geometry": mesh(elements={"triangle": [[0, 1]]})}, r"Give \(n, 3\)"),
        ({"geometry": mesh(elements={"tri": [[0, 1, 2]]})}, "no such shape"),
        ({"geometry": mesh(elements=np.array([[0, 1, 2]]))}, "by shape"),
        ({"geometry": mesh(element_tags=[1, 2])}, "a tag for each element"),
        ({"geometry": mesh(points=np.full((225, 2), np.inf))}, "not finite"),
        ({"geometry": {"points": X_MM[:, :2]}}, "^geometry.unit: "),
        ({"geometry": {"labels": X_MM, "spacing": "1 mm"}}, "whole numbers"),
        ({"geometry": {"labels": X_MM > 1, "spacing": 0.25}}, "^geometry.spacing: "),
        ({"geometry": {"labels": X_MM > 1, "spacing": "1 mm", "tags": [2]}}, r"Choose from \[1\]"),
    ],
)
def test_bad_arrays_are_refused_and_leave_nothing(changes, message):
    with pytest.raises(tecido.InputError, match=message):
        tecido.run(sheet(), "out", set=changes)
    assert not list(Path().iterdir())
