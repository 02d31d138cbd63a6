"""Writes examples/segmentation.nrrd: a schematic short-axis stack of two ventricles with an infarct."""

import gzip
import math
from pathlib import Path

PIXEL_MM, SLICE_MM = 1.5, 8.0
COLUMNS, ROWS, SLICES = 76, 56, 11
ORIGIN_MM = (-70.0, -41.0, -80.0)
OUTSIDE, LEFT_BLOOD, MYOCARDIUM, INFARCT, RIGHT_BLOOD = range(5)


def label_at(x: float, y: float, z: float) -> int:
    """In mm, with x to the patient's left, y to the back, and z from the apex to the base."""

    def radius(centre_x: float, along_x: float, along_y: float, along_z: float) -> float:
        return math.hypot((x - centre_x) / along_x, y / along_y, z / along_z)

    inner, outer = radius(0, 25, 24, 74), radius(0, 35, 34, 83)
    if inner < 1:
        return LEFT_BLOOD
    if outer < 1:
        depth = (inner - 1) / (inner - outer)
        from_infarct = math.hypot(math.atan2(x + 0.3 * y, -y) / 0.8, (z + 42) / 22)
        return INFARCT if from_infarct < 1.25 - 0.7 * depth else MYOCARDIUM
    if radius(-19, 41, 30, 68) < 1:
        return RIGHT_BLOOD
    return MYOCARDIUM if radius(-19, 46, 35, 73) < 1 else OUTSIDE


def main() -> None:
    x, y, z = ORIGIN_MM
    labels = bytes(
        label_at(x + column * PIXEL_MM, y + row * PIXEL_MM, z + plane * SLICE_MM)
        for plane in range(SLICES)
        for row in range(ROWS)
        for column in range(COLUMNS)
    )
    header = f"""NRRD0004
# Schematic, and of no patient. 1 is the left blood pool, 2 myocardium, 3 infarct and 4 the right blood pool.
type: uchar
dimension: 3
space: left-posterior-superior
sizes: {COLUMNS} {ROWS} {SLICES}
space directions: ({PIXEL_MM},0,0) (0,{PIXEL_MM},0) (0,0,{SLICE_MM})
space units: "mm" "mm" "mm"
space origin: ({x},{y},{z})
encoding: gzip

"""
    target = Path(__file__).parents[1] / "examples" / "segmentation.nrrd"
    target.write_bytes(header.encode() + gzip.compress(labels, mtime=0))


if __name__ == "__main__":
    main()
