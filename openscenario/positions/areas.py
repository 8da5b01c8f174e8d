"""The <TrafficArea> of a TrafficAreaAction: a polygon, or ranges along roads."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely

from navcore.arrays import Bools, Floats
from navcore.limits import Limit
from openscenario.positions.base import Position, PositionReader, WorldView
from openscenario.reading.documents.nodes import Node
from roadnet.opendrive import cubics
from roadnet.opendrive.road_manager import RoadManager
from roadnet.opendrive.routing import find_route

MAX_AREA_KM = Limit("scenario_area_km", 200, "kilometres of road in a traffic area")
SPACING_M = 10.0
"""Between the stations at which vehicles may appear."""
_HALF_WIDTH_M = 30.0
"""A road whose reference line passes this near to a polygon may have lanes in it."""


class TrafficArea(NamedTuple):
    stations: list[tuple[int, float]]
    """The road and the s of every part of the map that may lie in it."""
    holds: Callable[[Any], Bools]
    """Which of an array of poses are in it."""


class _Stretch(NamedTuple):
    road: int
    low_m: float
    high_m: float
    lanes: tuple[int, ...]
    """Their ids; empty for all."""


def read_area(
    node: Node, road_manager: RoadManager, read_position: PositionReader
) -> Callable[[WorldView], TrafficArea]:
    """An area is laid out when it is used, since a polygon's corners may be relative."""
    if polygon := node.find("Polygon"):
        corners = [read_position(corner) for corner in polygon.all("Position")]
        if len(corners) < 3:
            raise polygon.error("has fewer than three positions; add its corners")
        return lambda view: _polygon(corners, view, node.where)
    stretches = [part for each in node.some("RoadRange") for part in _range(each, road_manager)]
    MAX_AREA_KM.check(sum(part.high_m - part.low_m for part in stretches) / 1000, node.where)
    return lambda view: _along(stretches, road_manager)


def _stations(low_m: float, high_m: float) -> Floats:
    count = math.ceil((high_m - low_m) / SPACING_M)
    return low_m + (np.arange(count) + 0.5) * (high_m - low_m) / max(count, 1)


def _polygon(corners: list[Position], view: WorldView, where: str) -> TrafficArea:
    poses = [corner.resolve(view, False).pose for corner in corners]
    outline = shapely.make_valid(shapely.Polygon([(pose["x_m"], pose["y_m"]) for pose in poses]))
    surroundings, stations = outline.buffer(_HALF_WIDTH_M), []
    for row, road in enumerate(view.road_manager.roads):
        s_m = _stations(0.0, road.length_m)
        near = shapely.contains_xy(
            surroundings, cubics.values(road.x, s_m), cubics.values(road.y, s_m)
        )
        stations += [(row, s) for s in s_m[near].tolist()]
        MAX_AREA_KM.check(len(stations) * SPACING_M / 1000, where)
    return TrafficArea(
        stations, lambda poses: shapely.contains_xy(outline, poses["x_m"], poses["y_m"])
    )


def _range(node: Node, road_manager: RoadManager) -> list[_Stretch]:
    """A cursor's lanes hold on its own road, as far as the next cursor."""
    cursors = [_cursor(cursor, road_manager) for cursor in node.all("RoadCursor")]
    if len(cursors) < 2:
        raise node.error("has fewer than two <RoadCursor>; give its start and its end")
    stretches, left_m = [], node.magnitude("length", math.inf)
    for (start, start_lanes), (end, end_lanes) in pairwise(cursors):
        lanes = {int(end["road"]): end_lanes, int(start["road"]): start_lanes}
        for segment in find_route(road_manager, [start, end], ["shortest"], node.where):
            length_m = min(abs(segment.to_m - segment.from_m), left_m)
            low_m = segment.from_m if segment.with_s else segment.from_m - length_m
            listed = lanes.get(segment.road, ())
            stretches.append(_Stretch(segment.road, low_m, low_m + length_m, listed))
            left_m -= length_m
    return stretches


def _cursor(node: Node, road_manager: RoadManager) -> tuple[Any, tuple[int, ...]]:
    road, s_m = road_manager.road_row(node.text("roadId"), node.where), node.number("s", 0.0)
    named = (
        road_manager.on_lane(road, n.integer("id"), s_m, 0.0, n.where) for n in node.all("Lane")
    )
    lanes = tuple(int(road_manager.tables.lanes[pose["lane"]]["id"]) for pose in named)
    return road_manager.on_road(road, s_m, 0.0), lanes


def _along(stretches: list[_Stretch], road_manager: RoadManager) -> TrafficArea:
    def holds(poses: Any) -> Bools:
        inside = np.zeros(len(poses), bool)
        ids, s_m = road_manager.tables.lanes["id"][poses["lane"]], poses["s_m"]
        for road, low_m, high_m, lanes in stretches:
            in_lanes = np.isin(ids, lanes) if lanes else True
            inside |= (poses["road"] == road) & (low_m <= s_m) & (s_m <= high_m) & in_lanes
        return inside

    stations = [(part.road, s) for part in stretches for s in _stations(*part[1:3]).tolist()]
    return TrafficArea(stations, holds)
