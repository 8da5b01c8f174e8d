"""Binary search along a trajectory's polyline, and the projection of a point onto it."""

import math

from navcore.arrays import Records
from navcore.kernels.jit import stage
from roadnet.opendrive.kernels.tables import Span


@stage
def segment_at(points: Records, trajectory: Span, value: float, by_time: bool) -> tuple[int, float]:
    """The row at which the segment with this distance or time begins, and the share of it."""
    low, high = trajectory.first, trajectory.stop - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if (points[middle].time_s if by_time else points[middle].s_m) <= value:
            low = middle
        else:
            high = middle
    start = points[low].time_s if by_time else points[low].s_m
    end = points[high].time_s if by_time else points[high].s_m
    if value >= end:
        return low, 1.0
    return low, (value - start) / (end - start) if value > start else 0.0


@stage
def project(
    points: Records, first: int, stop: int, x_m: float, y_m: float
) -> tuple[float, float, float]:
    """Project a point onto the segments between two rows, the first and last being extended.

    Returns the s of its foot, how far the point lies to the left, and the segment's bearing.
    """
    best, found = math.inf, (0.0, 0.0, 0.0)
    for row in range(first, stop - 1):
        a, b = points[row], points[row + 1]
        dx, dy = b.x_m - a.x_m, b.y_m - a.y_m
        length = math.sqrt(dx * dx + dy * dy)
        if length == 0:
            continue
        along = ((x_m - a.x_m) * dx + (y_m - a.y_m) * dy) / length
        left = ((y_m - a.y_m) * dx - (x_m - a.x_m) * dy) / length
        inside = min(max(along, 0.0), length)
        squared = (along - inside) ** 2 + left * left
        if squared < best:
            beyond = (row == first and along < 0) or (row == stop - 2 and along > length)
            best, found = squared, (a.s_m + (along if beyond else inside), left, a.bearing_rad)
    return found
