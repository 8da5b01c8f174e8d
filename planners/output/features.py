"""Routes, their legs, stretches and waypoints as features with flat fields, in map coordinates."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.arrays import Floats
from planners.route import Route
from planners.stretches import Course
from terrain.frames.geojson import Feature, line_string


def numbered_lines(routes: Sequence[Route]) -> list[tuple[int, str, Route]]:
    """Each trip's number, "planned" and route. After them all come the "shortest" ones, and
    then the alternatives."""
    numbered = list(enumerate(routes, start=1))
    shortest = [(n, "shortest", r.shortest_route) for n, r in numbered if r.shortest_route]
    alternatives = [
        (number, f"alternative {index}", other)
        for number, route in numbered
        for index, other in enumerate(route.alternatives, start=1)
    ]
    return [(number, "planned", route) for number, route in numbered] + shortest + alternatives


def route_features(routes: Sequence[Route]) -> Iterator[Feature]:
    for number, line, route in numbered_lines(routes):
        yield line_string(route.map_points()), {"trip": number, "line": line, **route.properties()}


def leg_features(routes: Sequence[Route]) -> Iterator[Feature]:
    for labels, course, points in _courses(routes):
        legs = zip(pairwise(course.stops), course.legs(), strict=True)
        for number, ((first, last), leg) in enumerate(legs, start=1):
            yield line_string(points[first : last + 1]), {**labels, "leg": number, **leg}


def stretch_features(routes: Sequence[Route]) -> Iterator[Feature]:
    for labels, course, points in _courses(routes):
        for (first, last), fields in zip(pairwise(course.cuts()), course.stretches(), strict=True):
            yield line_string(points[first : last + 1]), {**labels, **fields}


def waypoint_features(routes: Sequence[Route]) -> Iterator[Feature]:
    """Where each route starts, passes a via point and ends, with its totals up to there."""
    for labels, course, points in _courses(routes):
        names = ["start", *(f"via {n}" for n in range(1, len(course.stops) - 1)), "goal"]
        for name, at in zip(names, course.stops, strict=True):
            totals = {
                key: float(course.columns[key][at])
                for key in ("length_m", "time_s", "energy_kj", "charge")
            }
            yield {"type": "Point", "coordinates": points[at]}, {**labels, "stop": name, **totals}


def _without_legs(routes: Sequence[Route]) -> Iterator[Feature]:
    """A thousand via points would make more columns than a table may have."""
    for line, fields in route_features(routes):
        yield line, {name: value for name, value in fields.items() if not name.startswith("legs_")}


def _courses(routes: Sequence[Route]) -> Iterator[tuple[dict[str, Any], Course, Floats]]:
    for number, route in enumerate(routes, start=1):
        if route.has_path:
            course = route.course()
            x_m, y_m, z_m = (course.columns[name] for name in ("x_m", "y_m", "z_m"))
            points = np.column_stack([*route.frame.to_map(x_m, y_m), z_m])
            yield {"trip": number, "name": route.name}, course, points


LAYERS: dict[str, Callable[[Sequence[Route]], Iterator[Feature]]] = {
    "routes": _without_legs,
    "legs": leg_features,
    "stretches": stretch_features,
    "waypoints": waypoint_features,
}
"""Those of a GeoPackage."""
