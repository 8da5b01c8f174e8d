"""Finds the roads that lead through waypoints. Courses are numbered as in `tables.Roads`."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from navcore.errors import InputError, warn
from roadnet.opendrive.conversion.traffic_rules import Stretch, road_type
from roadnet.opendrive.joints import Tip, opposite, road_face
from roadnet.opendrive.kernels.surface import facing
from roadnet.opendrive.kernels.tables import NO_ROAD
from roadnet.opendrive.model import DRIVING_TYPES, END, START
from roadnet.opendrive.road_manager import RoadManager

STRATEGIES = ("shortest", "fastest", "leastIntersections", "random")
_JUNCTION_WEIGHT_M = 1e6


class RouteSegment(NamedTuple):
    """The part of one road that a route covers."""

    road: int
    with_s: bool
    from_m: float
    to_m: float


def find_legs(
    road_manager: RoadManager, poses: Sequence[Any], strategies: Sequence[str], where: str
) -> list[RouteSegment]:
    """Sets out the way that the first pose faces, and turns round only if nothing else leads on."""
    if any(pose["road"] == NO_ROAD for pose in poses):
        raise InputError(f"{where}: a route needs a road network; name one")
    first = poses[0]
    legs = [
        RouteSegment(int(first["road"]), facing(first["yaw_rad"]) > 0, first["s_m"], first["s_m"])
    ]
    for number, pose in enumerate(poses[1:], 1):
        last, goal, goal_m = legs.pop(), int(pose["road"]), float(pose["s_m"])
        if goal == last.road:
            with_s = last.with_s if last.from_m != last.to_m else goal_m >= last.from_m
            if goal_m == last.to_m or (goal_m > last.to_m) == with_s:
                legs.append(RouteSegment(goal, with_s, last.from_m, goal_m))
                continue
        courses = _courses(road_manager, last, goal, strategies[number - 1])
        if not courses:
            warn(
                f"{where}: no way leads from road '{road_manager.roads[last.road].id}' to the "
                f"waypoint on road '{road_manager.roads[goal].id}', which is left out; "
                "check the map's links"
            )
            legs.append(last)
            continue
        found = [_whole(road_manager, course) for course in courses]
        found[0] = found[0]._replace(from_m=last.from_m)
        found[-1] = found[-1]._replace(to_m=goal_m)
        legs += found
    return legs


def itinerary_of(road_manager: RoadManager, legs: Sequence[RouteSegment]) -> tuple[int, ...]:
    """The roads outside junctions, which is what `travel.advance` steers by."""
    roads = [leg.road for leg in legs if road_manager.roads[leg.road].junction is None]
    last = road_manager.roads[legs[-1].road]
    beyond = opposite(road_manager.map, road_face(last, END if legs[-1].with_s else START))
    if last.junction is not None and beyond:
        roads.append(road_manager.road_row(beyond.road.id, road_manager.map.source))
    return tuple(roads)


def lawful_courses(road_manager: RoadManager, course: int) -> Iterator[int]:
    """Those that driving lanes lead on to."""
    face = road_face(road_manager.roads[course >> 1], course & 1)
    for lane in face.section.lanes.values():
        for other, onward in road_manager.joints.get(Tip(face, lane), []):
            with_traffic = onward.two_way or onward.with_s == (other.end == START)
            if with_traffic and onward.type in DRIVING_TYPES:
                yield (
                    2 * road_manager.road_row(other.road.id, road_manager.map.source)
                    + 1
                    - other.end
                )


def _any_courses(road_manager: RoadManager, course: int) -> list[int]:
    span = road_manager.tables.roads[course >> 1]["onward"][course & 1]
    return road_manager.tables.courses[span["first"] : span["stop"]].tolist()


def _courses(road_manager: RoadManager, last: RouteSegment, goal: int, strategy: str) -> list[int]:
    for lawful in (True, False):
        for with_s in (last.with_s, not last.with_s):
            if found := _search(road_manager, 2 * last.road + with_s, goal, strategy, lawful):
                return found
    return []


def _search(
    road_manager: RoadManager, start: int, goal: int, strategy: str, lawful: bool
) -> list[int]:
    """Dijkstra's search, over at least one change of road."""
    before: dict[int, int] = {}
    waiting = [(0.0, start, -1)]
    while waiting:
        cost, course, previous = heapq.heappop(waiting)
        if previous >= 0 and course >> 1 == goal:
            path = [course]
            while previous >= 0:
                path.append(previous)
                previous = before[previous]
            return path[::-1]
        if course not in before:
            before[course] = previous
            cost += _weight(road_manager, course >> 1, strategy) if previous >= 0 else 0.0
            for onward in (lawful_courses if lawful else _any_courses)(road_manager, course):
                heapq.heappush(waiting, (cost, onward, course))
    return []


def _weight(road_manager: RoadManager, row: int, strategy: str) -> float:
    road = road_manager.roads[row]
    if strategy == "fastest":
        lanes = road.sections[0].lanes.values()
        speeds = (road_type(Stretch(road, 0, lane, lane.with_s))[1] for lane in lanes)
        return road.length_m / max(speeds, default=1.0)
    crossing = strategy == "leastIntersections" and road.junction is not None
    return road.length_m + _JUNCTION_WEIGHT_M * crossing


def _whole(road_manager: RoadManager, course: int) -> RouteSegment:
    length_m, with_s = road_manager.roads[course >> 1].length_m, bool(course & 1)
    return RouteSegment(
        course >> 1, with_s, 0.0 if with_s else length_m, length_m if with_s else 0.0
    )
