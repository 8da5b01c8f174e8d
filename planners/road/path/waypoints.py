"""The line that a vehicle follows along a sequence of turns."""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Ints, Record, Records
from navcore.kernels.jit import kernel
from planners.road.graph.sections import Roads, Span, lay, most_waypoints
from plant.tracking.records import Waypoint
from roadnet.geometry import lane_pose

_LANE_CHANGE_M = 20.0
"""With less road than this, a trip begins or ends in the lane that its turn has."""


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
        head_m = pieces[row - 1].swing_m if row > 0 else 0.0
        tail_m = pieces[row + 1].swing_m if row < len(pieces) - 1 else 0.0
        added = lay(roads, piece, Span(part.from_m, part.to_m, head_m, tail_m), points[count:])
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
