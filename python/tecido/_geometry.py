"""Where the nodes of a result or a simulation are."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tecido._core import _Box, _Mesh

CORNERS = {
    "line": 2,
    "triangle": 3,
    "quadrilateral": 4,
    "tetrahedron": 4,
    "pyramid": 5,
    "prism": 6,
    "hexahedron": 8,
}


class Nodes:
    def __init__(self, geometry: "_Box | _Mesh") -> None:
        self._geometry = geometry

    @property
    def shape(self) -> tuple[int, ...]:
        """Of each field: (z, y, x) in a box, less the axes that it lacks, and otherwise (nodes,)."""
        if len(self._geometry) == 2:
            return (len(self._geometry[0]) // 3,)
        return tuple(reversed(self._geometry[0]))

    @cached_property
    def positions_mm(self) -> NDArray[np.float64]:
        """x, y and z of each node, as an array of (*shape, 3)."""
        if len(self._geometry) == 2:
            return self._geometry[0].reshape(-1, 3)
        _, origin_mm, spacing_mm = self._geometry
        positions_mm = np.full((*self.shape, 3), origin_mm)
        for axis, indices in enumerate(reversed(np.indices(self.shape, sparse=True))):
            positions_mm[..., axis] += (indices + 0.5) * spacing_mm
        return positions_mm

    @property
    def elements(self) -> dict[str, NDArray[np.int64]]:
        """The nodes of a mesh's elements, by their shape, such as "triangle". A box has none."""
        if len(self._geometry) == 3:
            return {}
        return {shape: corners.reshape(-1, CORNERS[shape]) for shape, corners in self._geometry[1].items()}
