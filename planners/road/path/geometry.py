"""A route's road geometry: the vertices of the lanes that it drives."""

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.kernels.heap import empty_size
from navcore.kernels.jit import inline, kernel
from planners.road.graph.sections import RoadTables
from planners.road.graph.turn_paths import TurnPath
from roadnet.geometry import lane_pose
from terrain.frame import Frame

_VERTICES_PER_EDGE = 32
"""Room to start with."""


def road_line(roads: RoadTables, frame: Frame, path: TurnPath) -> Floats:
    """[points, 3] in map coordinates, from the path's start to its goal."""
    ends = int(path.start["edge"]), float(path.start["s_m"]), float(path.goal["s_m"])
    xyz = np.empty((3, _VERTICES_PER_EDGE * (len(path.turns) + 4)))
    while (count := _fill_line(roads, *ends, path.turns, xyz)) > xyz.shape[1]:
        xyz = np.empty((3, count))
    line = np.empty((count, 3))
    (line[:, 0], line[:, 1]), line[:, 2] = frame.to_map(*xyz[:2, :count]), xyz[2, :count]
    return line


@kernel
def _fill_line(
    roads: RoadTables, edge: int, from_m: float, to_m: float, turns: Ints, xyz: Floats
) -> int:
    """Write world x, y and z as far as there is room. Returns how much room is enough."""
    lanes, count, lane = roads.lanes, empty_size(), roads.section_lanes[edge]
    start = lane_pose(lanes, roads.points, lane, from_m)
    count = _append(xyz, count, start.x_m, start.y_m, start.z_m)
    for place in range(2 * len(turns) + 1):
        section = roads.turns[turns[place // 2]] if place % 2 else roads.edges[edge]
        if place % 2:
            edge = section.after
            if section.length_m == 0.0:
                continue
        low_m, high_m = from_m if place == 0 else -1.0, to_m if place == 2 * len(turns) else np.inf
        for row in range(section.first_lane, section.first_lane + section.lane_count):
            lane = roads.section_lanes[row]
            first = lanes[lane].first_point
            for point in roads.points[first : first + lanes[lane].point_count]:
                if low_m < point.s_m < high_m:
                    count = _append(xyz, count, point.x_m, point.y_m, point.z_m)
    goal = lane_pose(lanes, roads.points, lane, to_m)
    count = _append(xyz, count, goal.x_m, goal.y_m, goal.z_m)
    if count == 1:  # a line needs two points
        xyz[0, 1], xyz[1, 1], xyz[2, 1] = goal.x_m, goal.y_m, goal.z_m
    return max(count, 2)


@inline
def _append(xyz: Floats, count: int, x_m: float, y_m: float, z_m: float) -> int:
    if 0 < count <= xyz.shape[1] and xyz[0, count - 1] == x_m and xyz[1, count - 1] == y_m:
        return count
    if count < xyz.shape[1]:
        xyz[0, count], xyz[1, count], xyz[2, count] = x_m, y_m, z_m
    return count + 1
