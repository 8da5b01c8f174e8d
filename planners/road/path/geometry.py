"""A route's road geometry: the vertices of the lanes that it drives."""

import math

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.kernels.heap import empty_size
from navcore.kernels.intrinsics import prefetch
from navcore.kernels.jit import inline, kernel
from planners.road.graph.sections import RoadTables
from planners.road.graph.turn_paths import TurnPaths
from roadnet.geometry import lane_pose
from terrain.frames.frame import Frame

_USUAL_VERTICES = 4096
_POINTS_FETCHED = 8
"""Of a lane, ahead of their use. The processor fetches the rest of a long one by itself."""


def road_line(roads: RoadTables, frame: Frame, paths: TurnPaths, row: int) -> Floats:
    """[points, 3] in map coordinates, from the start of one of the paths to its goal."""
    line, to_map = np.empty((_USUAL_VERTICES, 3)), np.array((frame.map_x, frame.map_y), float)
    while (count := _fill_line(roads, paths, row, line)) > len(line):
        line = np.empty((count, 3))
    in_map = np.empty((count, 3))
    _project(line, to_map, in_map)
    return in_map


@kernel
def _fill_line(roads: RoadTables, paths: TurnPaths, row: int, line: Floats) -> int:
    """Write world points as far as there is room. Returns how much room is enough."""
    count = empty_size()
    for hop in range(paths.first_hop[row], paths.first_hop[row + 1]):
        start, turns = (
            paths.starts[hop],
            paths.turns[paths.first_turn[hop] : paths.first_turn[hop + 1]],
        )
        _fetch_ahead(roads, turns)
        count = _add_hop(roads, start.edge, start.s_m, turns, paths.goals[hop].s_m, line, count)
    if count == 1:  # a line needs two points
        line[1, 0], line[1, 1], line[1, 2] = line[0, 0], line[0, 1], line[0, 2]
    return max(count, 2)


@inline
def _fetch_ahead(roads: RoadTables, turns: Ints) -> None:
    for turn in turns:
        prefetch(roads.lanes, roads.section_lanes[roads.turns[turn].after])
    for turn in turns:
        lane = roads.lanes[roads.section_lanes[roads.turns[turn].after]]
        for point in range(min(lane.point_count, _POINTS_FETCHED)):
            prefetch(roads.points, lane.first_point + point)


@inline
def _add_hop(
    roads: RoadTables, edge: int, from_m: float, turns: Ints, to_m: float, line: Floats, count: int
) -> int:
    start = lane_pose(roads.lanes, roads.points, roads.section_lanes[edge], from_m)
    count = _add(line, count, start.x_m, start.y_m, start.z_m)
    for turn in turns:
        section = roads.turns[turn]
        count = _add_lane(roads, roads.section_lanes[edge], from_m, math.inf, line, count)
        edge, from_m = section.after, -1.0
        for inner in range(section.lane_count if section.length_m > 0.0 else 0):
            lane = roads.section_lanes[section.first_lane + inner]
            count = _add_lane(roads, lane, from_m, math.inf, line, count)
    count = _add_lane(roads, roads.section_lanes[edge], from_m, to_m, line, count)
    goal = lane_pose(roads.lanes, roads.points, roads.section_lanes[edge], to_m)
    return _add(line, count, goal.x_m, goal.y_m, goal.z_m)


@inline
def _add_lane(
    roads: RoadTables, lane: int, from_m: float, to_m: float, line: Floats, count: int
) -> int:
    first = roads.lanes[lane].first_point
    for point in roads.points[first : first + roads.lanes[lane].point_count]:
        if from_m < point.s_m < to_m:
            count = _add(line, count, point.x_m, point.y_m, point.z_m)
    return count


@inline
def _add(line: Floats, count: int, x_m: float, y_m: float, z_m: float) -> int:
    if 0 < count <= len(line) and line[count - 1, 0] == x_m and line[count - 1, 1] == y_m:
        return count
    if count < len(line):
        line[count, 0], line[count, 1], line[count, 2] = x_m, y_m, z_m
    return count + 1


@kernel
def _project(line: Floats, quadratics: Floats, in_map: Floats) -> None:
    """`Frame.to_map`, which as NumPy calls would take longer than all the rest."""
    for row in range(len(in_map)):
        x, y, in_map[row, 2] = line[row, 0], line[row, 1], line[row, 2]
        for axis in range(2):
            c = quadratics[axis]
            in_map[row, axis] = c[0] + x * (c[1] + c[3] * x + c[4] * y) + y * (c[2] + c[5] * y)
