"""Routes through waypoints, by Dijkstra's search over directed roads (see `tables.Roads`)."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from navcore.errors import InputError, warn
from roadnet.opendrive.conversion.traffic_rules import DirectedLane, road_type
from roadnet.opendrive.kernels.coordinates import facing
from roadnet.opendrive.kernels.tables import NO_ROAD
from roadnet.opendrive.model import DRIVING_TYPES, END, START
from roadnet.opendrive.road_manager import RoadManager
from roadnet.opendrive.topology import LaneEnd, opposite, road_end

STRATEGIES = ("shortest", "fastest", "leastIntersections", "random")
_JUNCTION_WEIGHT_M = 1e6


class RouteSegment(NamedTuple):
    """The part of one road that a route covers."""

    road: int
    with_s: bool
    from_m: float
    to_m: float


def find_route(
    road_manager: RoadManager, poses: Sequence[Any], strategies: Sequence[str], where: str
) -> list[RouteSegment]:
    """Sets out the way that the first pose faces, and turns round only if nothing else leads on."""
    if any(pose["road"] == NO_ROAD for pose in poses):
        raise InputError(f"{where}: a route needs a road network; name one")
    first = poses[0]
    segments = [
        RouteSegment(int(first["road"]), facing(first["yaw_rad"]) > 0, first["s_m"], first["s_m"])
    ]
    for number, pose in enumerate(poses[1:], 1):
        last, goal, goal_m = segments.pop(), int(pose["road"]), float(pose["s_m"])
        if goal == last.road:
            with_s = last.with_s if last.from_m != last.to_m else goal_m >= last.from_m
            if goal_m == last.to_m or (goal_m > last.to_m) == with_s:
                segments.append(RouteSegment(goal, with_s, last.from_m, goal_m))
                continue
        path = _connect(road_manager, last, goal, strategies[number - 1])
        if not path:
            warn(
                f"{where}: no way leads from road '{road_manager.roads[last.road].id}' to the "
                f"waypoint on road '{road_manager.roads[goal].id}', which is left out; "
                "check the map's links"
            )
            segments.append(last)
            continue
        found = [_whole_road(road_manager, directed) for directed in path]
        found[0] = found[0]._replace(from_m=last.from_m)
        found[-1] = found[-1]._replace(to_m=goal_m)
        segments += found
    return segments


def route_roads(road_manager: RoadManager, segments: Sequence[RouteSegment]) -> tuple[int, ...]:
    """The roads outside junctions, which is what `travel.move_along_s` steers by."""
    roads = [
        segment.road for segment in segments if road_manager.roads[segment.road].junction is None
    ]
    last = road_manager.roads[segments[-1].road]
    beyond = opposite(road_manager.map, road_end(last, END if segments[-1].with_s else START))
    if last.junction is not None and beyond:
        roads.append(road_manager.rows[beyond.road.id])
    return tuple(roads)


def legal_successors(road_manager: RoadManager, directed: int) -> Iterator[int]:
    """The directed roads that driving lanes lead on to, with the traffic."""
    here = road_end(road_manager.roads[directed >> 1], directed & 1)
    for lane in here.section.lanes.values():
        for other, onward in road_manager.lane_links.get(LaneEnd(here, lane), []):
            with_traffic = onward.two_way or onward.with_s == (other.end == START)
            if with_traffic and onward.type in DRIVING_TYPES:
                yield (2 * road_manager.rows[other.road.id] + 1 - other.end)


def _all_successors(road_manager: RoadManager, directed: int) -> list[int]:
    span = road_manager.tables.roads[directed >> 1]["onward"][directed & 1]
    return road_manager.tables.directed_roads[span["first"] : span["stop"]].tolist()


def _connect(road_manager: RoadManager, last: RouteSegment, goal: int, strategy: str) -> list[int]:
    for legal in (True, False):
        for with_s in (last.with_s, not last.with_s):
            if found := _search(road_manager, 2 * last.road + with_s, goal, strategy, legal):
                return found
    return []


def _search(
    road_manager: RoadManager, start: int, goal: int, strategy: str, legal: bool
) -> list[int]:
    """Dijkstra's search, over at least one change of road."""
    before: dict[int, int] = {}
    waiting = [(0.0, start, -1)]
    while waiting:
        cost, directed, previous = heapq.heappop(waiting)
        if previous >= 0 and directed >> 1 == goal:
            path = [directed]
            while previous >= 0:
                path.append(previous)
                previous = before[previous]
            return path[::-1]
        if directed not in before:
            before[directed] = previous
            cost += _weight(road_manager, directed >> 1, strategy) if previous >= 0 else 0.0
            for onward in (legal_successors if legal else _all_successors)(road_manager, directed):
                heapq.heappush(waiting, (cost, onward, directed))
    return []


def _weight(road_manager: RoadManager, row: int, strategy: str) -> float:
    road = road_manager.roads[row]
    if strategy == "fastest":
        lanes = road.sections[0].lanes.values()
        speeds = (road_type(DirectedLane(road, 0, lane, lane.with_s))[1] for lane in lanes)
        return road.length_m / max(speeds, default=1.0)
    crossing = strategy == "leastIntersections" and road.junction is not None
    return road.length_m + _JUNCTION_WEIGHT_M * crossing


def _whole_road(road_manager: RoadManager, directed: int) -> RouteSegment:
    length_m, with_s = road_manager.roads[directed >> 1].length_m, bool(directed & 1)
    return RouteSegment(
        directed >> 1, with_s, 0.0 if with_s else length_m, length_m if with_s else 0.0
    )
