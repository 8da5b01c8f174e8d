"""Moves poses along lanes, and measures distances along roads (esmini's MoveAlongS and Delta)."""

import math

from navcore.arrays import Int32s
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import formula, inline, kernel, stage
from roadnet.opendrive.kernels.coordinates import (
    NARROWEST_M,
    borders,
    facing,
    lane_to_world,
    road_to_lane,
)
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose, RoadDistance, Roads, Search, Span
from roadnet.opendrive.model import END, START

SEARCH_RANGE_M = 5000.0
"""Two places with more road than this between their roads count as unconnected."""
_MAX_SECTIONS_IN_ONE_MOVE = 100_000


@formula
def along_reference_m(distance_m: float, curvature_per_m: float, t_m: float) -> float:
    """The change of s over a distance driven at t."""
    return distance_m / max(1 - curvature_per_m * t_m, 0.1)


@kernel
def move_along_s(roads: Roads, routes: Int32s, pose: Pose, ds_m: float) -> bool:
    """Move a pose `ds_m` towards greater s, keeping to its lane, offset and route.

    Returns False if it had to halt at the end of the road.
    """
    pose.s_m += ds_m
    moved = True
    for _ in range(_MAX_SECTIONS_IN_ONE_MOVE):
        lane = roads.lanes[pose.lane]
        section = roads.sections[lane.section]
        if section.start_m <= pose.s_m <= section.end_m:
            break
        end = END if pose.s_m > section.end_m else START
        edge_m = section.end_m if end == END else section.start_m
        row = _choose_link(roads, routes, pose, lane.links[end])
        if row < 0:
            pose.s_m, moved = edge_m, False
            break
        link, left_m = roads.links[row], abs(pose.s_m - edge_m)
        entered = roads.sections[roads.lanes[link.lane].section]
        pose.lane = link.lane
        pose.s_m = entered.start_m + left_m if link.direction > 0 else entered.end_m - left_m
        if (link.direction > 0) != (end == END):
            pose.offset_m, pose.yaw_rad = -pose.offset_m, wrapped(pose.yaw_rad + math.pi)
    lane_to_world(roads, pose)
    inner, outer, _ = borders(roads.pieces, roads.lanes[pose.lane], pose.s_m)
    if abs(outer - inner) <= NARROWEST_M and ds_m != 0:
        road_to_lane(roads, pose, not roads.lanes[pose.lane].drivable)
        pose.offset_m = 0.0
        lane_to_world(roads, pose)
    return moved


@inline
def _choose_link(roads: Roads, routes: Int32s, pose: Pose, links: Span) -> int:
    here = roads.lanes[pose.lane].road
    for route_row in range(pose.route.first, pose.route.stop - 1):
        if routes[route_row] != here:
            continue
        pose.route.first = route_row
        for row in range(links.first, links.stop):
            if roads.links[row].exit_road == routes[route_row + 1]:
                pose.route.first += 1
                return row
        break
    return (
        links.first
        if links.stop > links.first and not roads.links[links.first].from_neighbour
        else -1
    )


@kernel
def road_offset(
    roads: Roads, search: Search, origin: Pose, goal: Pose
) -> tuple[float, float, float]:
    """Where `goal` lies from `origin` by the shortest way along roads, in either direction.

    Returns the metres ahead and to the left as `origin` faces, and 1 if the goal's s and t run
    the way that `origin` faces there, else -1. The metres ahead are infinite if there is no way.
    """
    if origin.road == NO_ROAD or goal.road == NO_ROAD:
        return math.inf, math.inf, 1.0
    ds, sense = goal.s_m - origin.s_m, 1.0
    if origin.road != goal.road:
        known = search.cache[(origin.road * 7919 + goal.road) % len(search.cache)]
        if known.origin != origin.road or known.goal != goal.road:
            known.origin, known.goal = origin.road, goal.road
            _search(roads, search, known)
        ds = math.inf
        for leave in range(2):
            for directed in range(2):
                total = known.gap_m[leave, directed]
                total += roads.roads[origin.road].length_m - origin.s_m if leave else origin.s_m
                total += goal.s_m if directed else roads.roads[goal.road].length_m - goal.s_m
                if total < abs(ds):
                    ds, sense = total if leave else -total, 1.0 if leave == directed else -1.0
    forward = facing(origin.yaw_rad)
    return forward * ds, forward * (sense * goal.t_m - origin.t_m), forward * sense


@stage
def _search(roads: Roads, search: Search, found: RoadDistance) -> None:
    """Label-correcting search (Bellman-Ford with a queue), pruned by the best distance so far."""
    cost, queue = search.cost_m, search.queue
    for leave in range(2):
        for directed in range(len(cost)):
            cost[directed] = math.inf
        queue[0], head, tail = 2 * found.origin + leave, 0, 1
        while head < tail:
            directed = queue[head % len(queue)]
            road = roads.roads[directed >> 1]
            reached = cost[directed] + road.length_m if head else 0.0
            head += 1
            best = min(cost[2 * found.goal], cost[2 * found.goal + 1])
            if reached >= min(best + roads.roads[found.goal].length_m, SEARCH_RANGE_M):
                continue
            onward = road.onward[directed & 1]
            for row in range(onward.first, onward.stop):
                if reached < cost[roads.directed_roads[row]] and tail - head < len(queue):
                    cost[roads.directed_roads[row]] = reached
                    queue[tail % len(queue)] = roads.directed_roads[row]
                    tail += 1
        for directed in range(2):
            found.gap_m[leave, directed] = cost[2 * found.goal + directed]
