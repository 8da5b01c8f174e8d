"""The curvature at which a vehicle drives roads that are drawn as polylines.

A driver spreads a corner over as much road as cuts it by about a metre: far at a slight kink, and
hardly at all in a hairpin. `planners.road.path.smoothing` draws the line that goes with this.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Float32s, Floats, Ints, Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from roadnet.building.wiring import turn_angles_rad
from roadnet.geometry import segment_at
from roadnet.graph import LaneGraph

STEERING_USED = 0.65
"""Of full lock; the rest is left for corrections."""
_CORNER_CUT_M = 6.0
"""A corner of a radians is spread over this / a metres to either side."""
_REACHES_M = (24.0, 16.0, 11.0, 7.0, 4.5, 3.0)
"""The spreads that are tried, from the widest."""
_LEAST_SPAN_M = 6.0


class Bends(NamedTuple):
    """Per point of the graph, from its lane's start."""

    turned_rad: Float32s
    bent_rad: Float32s
    """Counts turning to either side as positive."""
    least_radius_m: float


def measure_bends(graph: LaneGraph, turning_radius_m: float) -> Bends:
    turned_rad, bent_rad = np.zeros((2, len(graph.points)), np.float32)
    bends = Bends(turned_rad, bent_rad, turning_radius_m / STEERING_USED)
    _add_up_turning(graph.lanes, graph.points, bends)
    return bends


@kernel
def _add_up_turning(lanes: Records, points: Records, bends: Bends) -> None:
    for lane in lanes:
        turned_rad = bent_rad = 0.0
        for point in range(lane.first_point + 1, lane.first_point + lane.point_count):
            change_rad = wrapped(points[point].heading_rad - points[point - 1].heading_rad)
            turned_rad, bent_rad = turned_rad + change_rad, bent_rad + abs(change_rad)
            bends.turned_rad[point], bends.bent_rad[point] = turned_rad, bent_rad


@inline
def lane_curvature(
    lanes: Records, points: Records, bends: Bends, lane: int, segment: int, s_m: float
) -> tuple[float, float]:
    """The curvature on a segment of a lane, and how far to either side it is spread."""
    curvature = reach_m = 0.0
    lowest, highest = lanes[lane].first_point, lanes[lane].first_point + lanes[lane].point_count - 2
    for reach_m in _REACHES_M:
        first = last = segment
        while first > lowest and points[first].s_m > s_m - reach_m:
            first -= 1
        while last < highest and points[last + 1].s_m <= s_m + reach_m:
            last += 1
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
    angle_rad = turn_angles_rad(graph.lanes, graph.points, source, target)
    curvature, swing_m = np.zeros((2, len(source)))
    ends = np.column_stack([source, target])
    _spread_turns(graph.lanes, graph.points, bends, ends, angle_rad, length_m, curvature, swing_m)
    return curvature, swing_m


@kernel
def _spread_turns(
    lanes: Records,
    points: Records,
    bends: Bends,
    ends: Ints,
    angles_rad: Floats,
    lengths_m: Floats,
    curvatures: Floats,
    swings_m: Floats,
) -> None:
    for row in range(len(ends)):
        source, target, length_m = ends[row, 0], ends[row, 1], lengths_m[row]
        before_m, after_m = lanes[source].length_m, lanes[target].length_m
        end_rad = bends.turned_rad[segment_at(lanes, points, source, before_m)]
        start_rad = bends.turned_rad[segment_at(lanes, points, target, 0.0)]
        is_spread = False
        for reach_m in _REACHES_M:
            margin_m = max(reach_m - length_m / 2, 0.0)
            behind_m, ahead_m = min(margin_m, before_m), min(margin_m, after_m)
            behind = segment_at(lanes, points, source, before_m - behind_m)
            behind_rad = end_rad - bends.turned_rad[behind]
            ahead_rad = bends.turned_rad[segment_at(lanes, points, target, ahead_m)] - start_rad
            total_rad = behind_rad + angles_rad[row] + ahead_rad
            if not is_spread:
                # Only the near half of a short lane counts: the next turn needs the other half.
                span_m = length_m + min(behind_m, before_m / 2) + min(ahead_m, after_m / 2)
                curvatures[row] = total_rad / max(span_m, _LEAST_SPAN_M)
                bent_rad = abs(behind_rad) + abs(angles_rad[row]) + abs(ahead_rad)
                is_spread = bent_rad * reach_m <= _CORNER_CUT_M
            needed_m = (abs(total_rad) * bends.least_radius_m - length_m) / 2
            if needed_m > margin_m:
                swings_m[row] = max(swings_m[row], needed_m)
