"""Interpolates the stations' heights onto every lane and junction."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from navcore.arrays import Floats, Int32, Record, Records
from navcore.kernels.jit import inline, kernel
from roadnet.graph import LaneGraph
from roadnet.heights.centrelines import Centrelines
from roadnet.runs import run_starts
from roadnet.streets import entry_links, lane_ends, via_chains
from roadnet.tables import NONE, JunctionKind, Point, Structure

_MIN_VERTEX_GAP_M = 0.5
"""A station this near a vertex adds no point: rounding on export would make a grade of it."""
_STRAIGHT_ENOUGH_M = 0.03
"""A segment that passes this near all its stations needs no points for them."""
_SAME_PLACE_M = 1e-6


class LaneProfile(Record):
    """A lane's heights: evenly spaced, from one place in the table of all heights to another."""

    spacing_m: float
    first: Int32
    intervals: Int32
    sense: Int32
    """-1 if the lane runs against its centreline."""
    is_ferry: bool


def with_station_heights(
    graph: LaneGraph, lines: Centrelines, heights_m: Floats, consume: bool
) -> LaneGraph:
    """If it may `consume` the graph, the lanes and points are rewritten where they lie."""
    profiles, table_m = _lane_profiles(graph, lines, heights_m)
    lanes, points = (t if consume else t.copy() for t in (graph.lanes, graph.points))
    points.resize(_count_points(lanes, points, profiles, table_m), refcheck=False)
    _write_points(lanes, points, profiles, table_m)

    junctions = graph.junctions.copy()
    junctions["z_m"] = heights_m[: len(junctions)]
    waiting = (junctions["kind"] == JunctionKind.INTERNAL) & (junctions["incoming_count"] > 0)
    lane = lanes[graph.junction_lanes[junctions["first_incoming"][waiting]]]
    junctions["z_m"][waiting] = points["z_m"][lane["first_point"] + lane["point_count"] - 1]
    has_heights = bool(table_m.any())
    return replace(graph, lanes=lanes, points=points, junctions=junctions, has_heights=has_heights)


def _lane_profiles(
    graph: LaneGraph, lines: Centrelines, heights_m: Floats
) -> tuple[Records, Floats]:
    """Each lane's `LaneProfile`, and the table of heights. Lanes in junctions run straight."""
    edge = graph.lanes["edge"]
    centreline, backwards = lines.centreline[edge], lines.backwards[edge]
    profiles, road_m = LaneProfile.zeros(len(edge)), heights_m[lines.lane_stations]
    profiles["intervals"], profiles["sense"] = lines.intervals[centreline], 1 - 2 * backwards
    profiles["first"] = run_starts(lines.intervals + 1)[centreline]
    profiles["first"] += backwards * profiles["intervals"]
    profiles["is_ferry"] = graph.edges["structure"][edge] == Structure.FERRY
    profiles["intervals"][centreline == NONE] = 1
    profiles["spacing_m"] = graph.lanes["length_m"] / profiles["intervals"].clip(1)
    if not len(other := np.flatnonzero(centreline == NONE)):
        return profiles, road_m

    start_m, end_m = _junction_heights_m(graph, lines, heights_m)
    link = entry_links(graph)
    owner, via = via_chains(graph, link)
    before = profiles[graph.links["from_lane"][link[owner]]]
    leave_m = road_m[before["first"] + before["sense"] * before["intervals"]]
    enter_m = road_m[profiles["first"][graph.links["to_lane"][link[owner]]]]
    length_m = graph.lanes["length_m"][via]
    total_m = np.bincount(owner, length_m, len(link))
    done_m = np.cumsum(length_m) - (np.cumsum(total_m) - total_m)[owner]
    start_m[via] = leave_m + (enter_m - leave_m) * (done_m - length_m) / total_m[owner]
    end_m[via] = leave_m + (enter_m - leave_m) * done_m / total_m[owner]
    profiles["first"][other] = len(road_m) + 2 * np.arange(len(other))
    return profiles, np.append(road_m, np.column_stack([start_m[other], end_m[other]]))


def _junction_heights_m(graph: LaneGraph, lines: Centrelines, heights_m: Floats) -> list[Floats]:
    """Per lane, the heights of the junctions at its two ends, or of the nearest station."""
    found = []
    for end, point in zip(("from_junction", "to_junction"), lane_ends(graph), strict=True):
        station = graph.edges[end][graph.lanes["edge"]]
        if (lost := station == NONE).any():
            places = graph.points[point[lost]]
            xy_m = np.column_stack([places["x_m"], places["y_m"]])
            station[lost] = KDTree(lines.xyz_m[:, :2]).query(xy_m)[1]
        found.append(heights_m[station])
    return found


@kernel
def _count_points(lanes: Records, points: Records, profiles: Records, table_m: Floats) -> int:
    count = len(points)
    for row in range(len(lanes)):
        lane = lanes[row]
        for vertex in range(lane.first_point, lane.first_point + lane.point_count - 1):
            start_m, end_m = points[vertex].s_m, points[vertex + 1].s_m
            first, stop = _needed_stations(profiles[row], table_m, start_m, end_m)
            count += stop - first
    return count


@kernel
def _write_points(lanes: Records, points: Records, profiles: Records, table_m: Floats) -> None:
    """Spread the lanes' vertices out over the longer table, and put stations between them.

    It goes from the back, so that no vertex is overwritten before it has been moved.
    """
    free = len(points)
    for row in range(len(lanes) - 1, -1, -1):
        lane, profile, lane_end = lanes[row], profiles[row], free
        for vertex in range(lane.first_point + lane.point_count - 1, lane.first_point - 1, -1):
            start = points[vertex]
            if free < lane_end:
                end = points[free]
                first, stop = _needed_stations(profile, table_m, start.s_m, end.s_m)
                for station in range(stop - 1, first - 1, -1):
                    free -= 1
                    share = (station * profile.spacing_m - start.s_m) / (end.s_m - start.s_m)
                    _place(points[free], start, end, share)
            free -= 1
            _place(points[free], start, start, 0.0)
        lane.first_point, lane.point_count = free, lane_end - free
        _set_heights(points[free:lane_end], profile, table_m)


@inline
def _needed_stations(
    profile: LaneProfile, table_m: Floats, start_m: float, end_m: float
) -> tuple[int, int]:
    """The range of stations within a segment; empty if it is straight enough without them."""
    first = int((start_m + _MIN_VERTEX_GAP_M) / profile.spacing_m) + 1
    stop = math.ceil((end_m - _MIN_VERTEX_GAP_M) / profile.spacing_m)
    low_m, high_m = _height_m(profile, table_m, start_m), _height_m(profile, table_m, end_m)
    for station in range(first, stop):
        s_m = station * profile.spacing_m
        straight_m = low_m + (high_m - low_m) * (s_m - start_m) / (end_m - start_m)
        if abs(straight_m - _height_m(profile, table_m, s_m)) > _STRAIGHT_ENOUGH_M:
            return first, stop
    return first, first


@inline
def _height_m(profile: LaneProfile, table_m: Floats, s_m: float) -> float:
    intervals = s_m / profile.spacing_m
    whole = min(int(intervals), profile.intervals)
    here_m = table_m[profile.first + profile.sense * whole]
    next_m = table_m[profile.first + profile.sense * min(whole + 1, profile.intervals)]
    return here_m + (intervals - whole) * (next_m - here_m)


@inline
def _place(point: Point, start: Point, end: Point, share: float) -> None:
    point.x_m = start.x_m + share * (end.x_m - start.x_m)
    point.y_m = start.y_m + share * (end.y_m - start.y_m)
    point.s_m = start.s_m + share * (end.s_m - start.s_m)
    point.heading_rad, point.bank = start.heading_rad, 0.0


@inline
def _set_heights(points: Records, profile: LaneProfile, table_m: Floats) -> None:
    """A ferry's deck is level, however far apart the raster puts its two banks."""
    for point in points:
        point.z_m = _height_m(profile, table_m, point.s_m)
    grade = 0.0
    for row in range(len(points)):
        if row + 1 < len(points):
            run_m = points[row + 1].s_m - points[row].s_m
            is_level = profile.is_ferry or run_m <= _SAME_PLACE_M
            grade = 0.0 if is_level else (points[row + 1].z_m - points[row].z_m) / run_m
        points[row].grade = grade
