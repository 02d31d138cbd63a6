"""What a simulation has recorded, across changes of its case."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[np.float64]]


@dataclass(frozen=True)
class Log:
    probes: Columns = field(default_factory=dict)
    ecg: Columns = field(default_factory=dict)
    beats: dict[str, Columns] = field(default_factory=dict)

    def then(self, later: "Log") -> "Log":
        beats = {
            name: _joined(self.beats.get(name, {}), later.beats.get(name, {}), "beat")
            for name in self.beats | later.beats
        }
        return Log(
            _joined(self.probes, later.probes, "time_ms"), _joined(self.ecg, later.ecg, "time_ms"), beats
        )


def _joined(earlier: Columns, later: Columns, key: str) -> Columns:
    """Rows with the same key are one. What neither has is NaN."""
    keys = np.union1d(earlier.get(key, []), later.get(key, []))
    joined = {name: np.full(len(keys), np.nan) for name in earlier | later}
    for table in (earlier, later):
        rows = np.searchsorted(keys, table.get(key, []))
        for name, values in table.items():
            joined[name][rows] = np.where(np.isnan(values), joined[name][rows], values)
    return joined
