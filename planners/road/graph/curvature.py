"""The curvature at which a vehicle drives roads that are drawn as polylines.

A driver spreads a corner over as much road as cuts it by about a metre: far at a slight kink, and
hardly at all in a hairpin. `planners.road.path.smoothing` draws the line that goes with this.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.kernels.jit import inline
from roadnet.building.wiring import turn_angles_rad
from roadnet.geometry import segment_at
from roadnet.graph import LaneGraph
from roadnet.streets import run_starts_m

STEERING_USED = 0.65
"""Of full lock; the rest is left for corrections."""
_CORNER_CUT_M = 6.0
"""A corner of a radians is spread over this / a metres to either side."""
_REACHES_M = (24.0, 16.0, 11.0, 7.0, 4.5, 3.0)
"""The spreads that are tried, from the widest."""
_LEAST_SPAN_M = 6.0


class Bends(NamedTuple):
    """Per point of the graph. Only differences within one lane have a meaning."""

    turned_rad: Floats
    bent_rad: Floats
    """Counts turning to either side as positive."""
    least_radius_m: float


def cumulative_turning(graph: LaneGraph) -> tuple[Floats, Floats]:
    """The `turned_rad` and `bent_rad` of `Bends`."""
    turned_rad = np.unwrap(graph.points["heading_rad"])
    return turned_rad, np.cumsum(np.abs(np.diff(turned_rad, prepend=0.0)))


@inline
def lane_curvature(
    lanes: Records, points: Records, bends: Bends, lane: int, s_m: float
) -> tuple[float, float]:
    """The curvature within a lane, and how far to either side it is spread."""
    curvature = reach_m = 0.0
    for reach_m in _REACHES_M:
        first = segment_at(lanes, points, lane, s_m - reach_m)
        last = segment_at(lanes, points, lane, s_m + reach_m)
        turned_rad = bends.turned_rad[last] - bends.turned_rad[first]
        bent_rad = bends.bent_rad[last] - bends.bent_rad[first]
        span_m = min(s_m, reach_m) + min(lanes[lane].length_m - s_m, reach_m)
        # The two halves of an S cancel in `turned_rad`, but each has to be steered.
        size = max(abs(turned_rad), 0.5 * bent_rad) / max(span_m, _LEAST_SPAN_M)
        curvature = size if turned_rad >= 0.0 else -size
        is_at_full_lock = abs(turned_rad) * bends.least_radius_m >= 2.0 * reach_m
        if is_at_full_lock or bent_rad * reach_m <= _CORNER_CUT_M:
            break
    return curvature, reach_m


def turn_curvatures(
    graph: LaneGraph, bends: Bends, source: Ints, target: Ints, length_m: Floats
) -> tuple[Floats, Floats]:
    """For turns together with the ends of their two lanes: the curvature, and how far into those
    lanes a vehicle that cannot steer so tightly has to swing."""
    lanes, angle_rad = graph.lanes, turn_angles_rad(graph.lanes, graph.points, source, target)
    start_m = run_starts_m(lanes["length_m"])
    along_m = graph.points["s_m"] + np.repeat(start_m, lanes["point_count"])

    def turned_rad(lane: Ints, s_m: Floats | float) -> Floats:
        return bends.turned_rad[np.searchsorted(along_m, start_m[lane] + s_m, "right") - 1]

    before_m, after_m = lanes["length_m"][source], lanes["length_m"][target]
    curvature, swing_m = np.zeros((2, len(source)))
    for reach_m in reversed(_REACHES_M):
        margin_m = np.maximum(reach_m - length_m / 2, 0.0)
        behind_m, ahead_m = np.minimum(margin_m, before_m), np.minimum(margin_m, after_m)
        behind_rad = turned_rad(source, before_m) - turned_rad(source, before_m - behind_m)
        ahead_rad = turned_rad(target, ahead_m) - turned_rad(target, 0.0)
        total_rad = behind_rad + angle_rad + ahead_rad
        # Only the near half of a short lane counts: the next turn needs the other half.
        span_m = length_m + np.minimum(behind_m, before_m / 2) + np.minimum(ahead_m, after_m / 2)
        fits = (abs(behind_rad) + abs(angle_rad) + abs(ahead_rad)) * reach_m <= _CORNER_CUT_M
        spread = total_rad / np.maximum(span_m, _LEAST_SPAN_M)
        curvature = np.where(fits | (reach_m == _REACHES_M[-1]), spread, curvature)
        needed_m = (abs(total_rad) * bends.least_radius_m - length_m) / 2
        swing_m = np.maximum(swing_m, np.where(needed_m > margin_m, needed_m, 0.0))
    return curvature, swing_m
