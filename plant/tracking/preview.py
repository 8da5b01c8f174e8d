"""The speed profile over the stretch just ahead, for a driver whose way nobody has planned."""

import math
from typing import NamedTuple

from navcore.arrays import Records
from navcore.kernels.jit import stage
from plant.tracking.records import DrivingStyle, PathPoint, Waypoint
from plant.tracking.speed_profile import limit_speeds
from plant.tracking.styles import style_at_the_limits


class Preview(NamedTuple):
    """Scratch space. The caller sets the style, and lays points from the vehicle onwards."""

    style: DrivingStyle
    points: Records
    path: Records


def new_preview(most_points: int) -> Preview:
    return Preview(style_at_the_limits(), Waypoint.zeros(most_points), PathPoint.zeros(most_points))


@stage
def previewed_speed(preview: Preview, count: int, within_m: float) -> float:
    """The lowest speed that the profile of the first `count` points has up to `within_m`."""
    points, path = preview.points[:count], preview.path[:count]
    limit_speeds(preview.style, points, path, math.inf)
    lowest = path[0].speed_mps ** 2
    for i in range(1, count):
        before_m, before = points[i - 1].distance_m, path[i - 1].speed_mps ** 2
        if before_m >= within_m:
            break
        share = min((within_m - before_m) / (points[i].distance_m - before_m), 1.0)
        lowest = min(lowest, before + share * (path[i].speed_mps ** 2 - before))
    return math.sqrt(lowest)
