"""The line that a vehicle follows along a sequence of turns."""

import math
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Record, Records
from navcore.jit import kernel
from planners.profile import Waypoint, waypoints
from planners.road.pieces import Roads, lay, most_waypoints
from roadnet.geometry import lane_pose

_ROUNDING_S = 0.75
"""Corners and lane changes are rounded twice over the distance driven in this time, either way."""
_ROUNDING_RANGE_M = (3.5, 20.0)
_LANE_CHANGE_M = 20.0
"""With less road than this, a trip begins or ends in the lane that its turn has."""
_SAME_POINT_M = 0.05


class Course(NamedTuple):
    start: Any
    turns: Ints
    goal: Any
    """The ends are `Spot`s."""


class Stretch(Record):
    """The part of a piece that is driven."""

    from_m: float
    to_m: float
    enter_lane: int
    leave_lane: int


def course_edges(roads: Roads, course: Course) -> Ints:
    return np.append(course.start["edge"], roads.turns["after"][course.turns])


def course_waypoints(roads: Roads, turn_links: Records, course: Course) -> Records:
    """`Waypoint`s on the lanes' centres, with a sideways step wherever the lane changes."""
    start, goal = course.start, course.goal
    links = turn_links[course.turns]
    pieces = np.empty(2 * len(links) + 1, roads.edges.dtype)
    pieces[::2], pieces[1::2] = roads.edges[course_edges(roads, course)], roads.turns[course.turns]
    stretches = Stretch.zeros(len(pieces))
    stretches["to_m"] = pieces["length_m"]
    stretches["from_m"][0], stretches["to_m"][-1] = start["s_m"], goal["s_m"]
    stretches["enter_lane"][::2] = np.append(start["lane"], links["to_lane"])
    stretches["leave_lane"][::2] = np.append(links["from_lane"], goal["lane"])
    for row, free, given in ((0, "enter_lane", "leave_lane"), (-1, "leave_lane", "enter_lane")):
        if stretches["to_m"][row] - stretches["from_m"][row] < _LANE_CHANGE_M:
            stretches[free][row] = stretches[given][row]
    points = np.empty(most_waypoints(roads, pieces).sum(), Waypoint.dtype)
    return points[: _lay_course(roads, pieces, stretches, points)].copy()


@kernel
def _lay_course(roads: Roads, pieces: Records, stretches: Records, points: Records) -> int:
    count, done_m = 0, 0.0
    for row in range(len(pieces)):
        piece, part = pieces[row], stretches[row]
        added = lay(roads, piece, part.from_m, part.to_m, points[count:])
        for point in points[count : count + added]:
            if row % 2 == 0:
                is_early = 2.0 * point.distance_m < part.to_m - part.from_m
                lane = part.enter_lane if is_early else part.leave_lane
                share = (part.from_m + point.distance_m) / piece.length_m
                pose = lane_pose(
                    roads.lanes, roads.points, lane, share * roads.lanes[lane].length_m
                )
                point.x_m, point.y_m = pose.x_m, pose.y_m
            point.distance_m += done_m
        count += added
        done_m = points[count - 1].distance_m
    return count


def rounded(path: Records) -> Records:
    """A profiled path with its corners and lane changes rounded, as far as its speed asks.

    Only positions, headings and curvatures change, and only on roads.
    """
    along_m = np.ascontiguousarray(path["distance_m"])
    reach_m = np.clip(_ROUNDING_S * path["speed_mps"], *_ROUNDING_RANGE_M) * path["on_road"]
    reach_m = np.minimum(reach_m, np.minimum(along_m, along_m[-1] - along_m))
    places, once = path["x_m"] + 1j * path["y_m"], np.empty(len(path), np.complex128)
    _average(along_m, reach_m, places, once)
    _average(along_m, reach_m, once, places)

    kept = np.diff(np.floor(along_m / _SAME_POINT_M), append=math.inf) > 0
    kept &= (along_m > _SAME_POINT_M) & (along_m < along_m[-1] - _SAME_POINT_M)
    kept[[0, -1]] = True
    path, places = path[kept], places[kept]
    shape = waypoints(places.real, places.imag, path["z_m"])[path["on_road"]]
    for name in ("x_m", "y_m", "heading_rad", "curvature_per_m"):
        path[name][path["on_road"]] = shape[name]
    return path


@kernel
def _average(along_m: Floats, reach_m: Floats, places: np.ndarray, means: np.ndarray) -> None:
    """The mean of a polyline of complex points within each point's reach of it."""
    for point in range(len(along_m)):
        low_m, high_m = along_m[point] - reach_m[point], along_m[point] + reach_m[point]
        at, total = point, 0j
        while at > 0 and along_m[at] > low_m:
            at -= 1
        while at < len(along_m) - 1 and along_m[at] < high_m:
            from_m, to_m = max(along_m[at], low_m), min(along_m[at + 1], high_m)
            if to_m > from_m:
                share = (0.5 * (from_m + to_m) - along_m[at]) / (along_m[at + 1] - along_m[at])
                middle = places[at] + share * (places[at + 1] - places[at])
                total += (to_m - from_m) * (middle - places[point])
            at += 1
        means[point] = places[point] + total * (0.5 / max(reach_m[point], 1e-9))
