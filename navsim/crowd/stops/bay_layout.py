"""Lays a station's bays out on the ground round its point."""

import math
from itertools import product

from navcore.errors import InputError
from planners.offroad.router import TerrainRouter
from planners.requests.trips import Point, Trip

SPARE_PLACES = 24
"""Tried beyond two for each bay."""
ROW_PITCHES = 3.0
"""Rows are this far apart, so that the second can be reached between the bays of the first."""
LONGEST_DETOUR = 2.0
MOST_SNAP_M = 0.5


def bay_points(
    router: TerrainRouter, name: str, pose: tuple[float, float, float], count: int
) -> list[Point]:
    """In the world frame: the station's point, and then places to the right and the left of a
    vehicle that arrives there in `pose`, which this router's vehicle can drive to."""
    frame, centre = router.frame, complex(pose[0], pose[1])
    ahead = complex(math.cos(pose[2]), math.sin(pose[2]))
    pitch_m, tried = router.vehicle.length_m + router.vehicle.width_m, 2 * count + SPARE_PLACES
    steps = range(-math.isqrt(tried), math.isqrt(tried) + 1)
    # None is in line with the first, where it would block the way in or out.
    offsets = sorted(
        (complex(ROW_PITCHES * a, b) for a, b in product(steps, steps) if b), key=_away
    )
    points, start = [centre], frame.as_written(centre.real, centre.imag, "map")
    for offset in offsets[:tried]:
        if len(points) == count:
            break
        point = centre + ahead * pitch_m * offset
        trip = Trip(start, frame.as_written(point.real, point.imag, "map"))
        [route] = router.routes([trip], advise=False)
        is_near = route.length_m <= LONGEST_DETOUR * pitch_m * abs(offset)
        if route.ok and is_near and route.goal_snap_m <= MOST_SNAP_M:
            points.append(point)
    if len(points) < count:
        raise InputError(
            f"station '{name}': the ground there has room for {len(points)} of its {count} bays; "
            "move it, or lower bays"
        )
    return [(point.real, point.imag) for point in points]


def _away(offset: complex) -> tuple[float, float]:
    return abs(offset) + abs(offset.real), -offset.real
