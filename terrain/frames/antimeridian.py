"""Cuts GeoJSON geometries at the antimeridian, as RFC 7946 (3.1.9) asks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from navcore.arrays import Floats


def cut_at_antimeridian(geometry: dict[str, Any]) -> dict[str, Any]:
    """Of one whose longitudes lie from -180 to 180. It is as it was, unless they leap."""
    kind = geometry["type"].removeprefix("Multi")
    if kind not in ("LineString", "Polygon") or not geometry["coordinates"]:
        return geometry
    parts = [geometry["coordinates"]] if kind == geometry["type"] else geometry["coordinates"]
    lines = parts if kind == "LineString" else [ring for part in parts for ring in part]
    if not any(len(_leaps(np.array([point[0] for point in line]))) for line in lines):
        return geometry
    cut = _cut_line if kind == "LineString" else _cut_polygon
    return {"type": f"Multi{kind}", "coordinates": [piece for part in parts for piece in cut(part)]}


def _leaps(longitudes: Floats) -> np.ndarray:
    return np.flatnonzero(np.abs(np.diff(longitudes)) > 180)


def _cut_line(line: list[list[float]]) -> Iterator[list[list[float]]]:
    points = np.array(line)
    first, entry = 0, list[list[float]]()
    for last in _leaps(points[:, 0]).tolist():
        before, after = points[last], points[last + 1].copy()
        side = float(np.copysign(180, before[0]))
        after[0] += 2 * side
        share = (side - before[0]) / ((after[0] - before[0]) or 1.0)
        rest = (before + share * (after - before))[1:].round(9).tolist()
        yield [*entry, *line[first : last + 1], [side, *rest]]
        first, entry = last + 1, [[-side, *rest]]
    yield [*entry, *line[first:]]


def _cut_polygon(rings: list[list[list[float]]]) -> Iterator[list[list[list[float]]]]:
    import shapely

    shell, *holes = (np.array(ring)[:, :2] for ring in rings)
    for ring in (shell, *holes):
        ring[:, 0] %= 360
    whole = shapely.make_valid(shapely.Polygon(shell, holes), method="structure")
    for west in (0, 180):
        for part in shapely.get_parts(whole & shapely.box(west, -90, west + 180, 90)):
            if part.area:
                part = shapely.orient_polygons(part)
                outlines = map(shapely.get_coordinates, shapely.get_rings(part))
                yield [np.round(ring - (2 * west, 0), 9).tolist() for ring in outlines]
