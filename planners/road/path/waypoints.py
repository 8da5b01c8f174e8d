"""The line that a vehicle follows along a sequence of turns."""

import numpy as np

from navcore.arrays import Floats, Ints, Record, Records
from navcore.kernels.jit import kernel
from planners.road.graph.sections import DrivenSpan, RoadTables, most_waypoints, sample_section
from planners.road.graph.turn_paths import TurnPath, TurnPaths
from plant.tracking.records import Waypoint
from roadnet.geometry import lane_pose

_LANE_CHANGE_M = 20.0
"""With less road than this, a trip begins or ends in the lane that its turn has."""


class DrivenPart(Record):
    """The part of a section that is driven."""

    from_m: float
    to_m: float
    enter_lane: int
    leave_lane: int


def path_waypoints(roads: RoadTables, swing_mps: float, links: Records, path: TurnPath) -> Records:
    """`Waypoint`s on the lanes' centres, with a sideways step wherever the lane changes.
    `links` are those of the path's turns."""
    start, goal = path.start, path.goal
    edges = np.append(start["edge"], roads.turns["after"][path.turns])
    sections = np.empty(2 * len(links) + 1, roads.edges.dtype)
    sections[::2], sections[1::2] = roads.edges[edges], roads.turns[path.turns]
    parts = DrivenPart.zeros(len(sections))
    parts["to_m"] = sections["length_m"]
    parts["from_m"][0], parts["to_m"][-1] = start["s_m"], goal["s_m"]
    parts["enter_lane"][::2] = np.append(start["lane"], links["to_lane"])
    parts["leave_lane"][::2] = np.append(links["from_lane"], goal["lane"])
    for row, free, given in ((0, "enter_lane", "leave_lane"), (-1, "leave_lane", "enter_lane")):
        if parts["to_m"][row] - parts["from_m"][row] < _LANE_CHANGE_M:
            parts[free][row] = parts[given][row]
    points = np.empty(most_waypoints(roads, sections).sum(), Waypoint.dtype)
    return points[: _sample_path(roads, swing_mps, sections, parts, points)].copy()


def via_distances_m(roads: RoadTables, paths: TurnPaths, row: int) -> Floats:
    """How far from its start a path passes each of its via points."""
    hops = paths.hops(row)[:-1]
    lengths_m = [
        _passed_m(roads, paths.turns[paths.first_turn[hop] : paths.first_turn[hop + 1]]).sum()
        for hop in hops
    ]
    return np.cumsum(lengths_m + paths.goals["s_m"][hops] - paths.starts["s_m"][hops])


def _passed_m(roads: RoadTables, turns: Ints) -> Floats:
    """For each turn, its length with that of the edge before it."""
    return roads.edges["length_m"][roads.turns["before"][turns]] + roads.turns["length_m"][turns]


@kernel
def _sample_path(
    roads: RoadTables, swing_mps: float, sections: Records, parts: Records, points: Records
) -> int:
    count, done_m = 0, 0.0
    for row in range(len(sections)):
        section, part = sections[row], parts[row]
        head_m = sections[row - 1].swing_m if row > 0 else 0.0
        tail_m = sections[row + 1].swing_m if row < len(sections) - 1 else 0.0
        added = sample_section(
            roads,
            section,
            DrivenSpan(part.from_m, part.to_m, head_m, tail_m),
            swing_mps,
            points[count:],
        )
        for point in points[count : count + added]:
            if row % 2 == 0:
                is_early = 2.0 * point.distance_m < part.to_m - part.from_m
                lane = part.enter_lane if is_early else part.leave_lane
                share = (part.from_m + point.distance_m) / section.length_m
                pose = lane_pose(
                    roads.lanes, roads.points, lane, share * roads.lanes[lane].length_m
                )
                point.x_m, point.y_m = pose.x_m, pose.y_m
            point.distance_m += done_m
        count += added
        done_m = points[count - 1].distance_m
    return count
