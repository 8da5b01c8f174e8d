"""Routes through waypoints, and positions along them."""

from dataclasses import dataclass

from openscenario.positions.base import (
    Position,
    PositionReader,
    ResolvedPosition,
    WorldView,
    read_orientation,
)
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node
from roadnet.opendrive.routing import STRATEGIES, RouteSegment, find_route, route_roads

_LAPS = 1000
"""How often a closed route is laid out."""


@dataclass(frozen=True)
class RouteSpec:
    where: str
    waypoints: list[Position]
    strategies: list[str]
    closed: bool

    def segments(self, view: WorldView) -> list[RouteSegment]:
        poses = [waypoint.resolve(view, False).pose for waypoint in self.waypoints]
        return find_route(
            view.road_manager, poses + poses[: self.closed], self.strategies, self.where
        )

    def roads(self, view: WorldView) -> tuple[int, ...]:
        roads = route_roads(view.road_manager, self.segments(view))
        return roads[:-1] * _LAPS + roads[-1:] if self.closed else roads


def read_route(holder: Node, context: Context, read_position: PositionReader) -> RouteSpec:
    with context.catalogs.inline_or_entry(holder, "Route") as node:
        waypoints = node.all("Waypoint")
        if not waypoints:
            raise node.error("has no <Waypoint>; give it two or more")
        route = RouteSpec(
            node.where,
            [read_position(waypoint) for waypoint in waypoints],
            [waypoint.keyword("routeStrategy", STRATEGIES, "shortest") for waypoint in waypoints],
            node.flag("closed", False),
        )
    return route


def route_position(node: Node, context: Context, read_position: PositionReader) -> Position:
    route, orientation = (
        read_route(node.one("RouteRef"), context, read_position),
        read_orientation(node, context),
    )
    given = node.one("InRoutePosition").one(
        "FromCurrentEntity", "FromRoadCoordinates", "FromLaneCoordinates"
    )
    road_manager, entity = context.road_manager, context.optional_entity(given)
    if given.tag == "FromCurrentEntity":
        context.reference_entities.append(context.entities.one(given))
    path_m = 0.0 if given.tag == "FromCurrentEntity" else given.number("pathS")
    lane = given.integer("laneId") if given.tag == "FromLaneCoordinates" else None
    aside_m = given.number("t" if given.tag == "FromRoadCoordinates" else "laneOffset", 0.0)

    def resolve(view: WorldView, any_lane: bool) -> ResolvedPosition:
        segments = route.segments(view)
        if given.tag == "FromCurrentEntity":
            own = view.actors[entity]["pose"]
            segment = next((segment for segment in segments if segment.road == own["road"]), None)
            if segment is None:
                raise given.error("the entity is not on that route; place it there first")
            pose = road_manager.on_road(segment.road, own["s_m"], own["t_m"], any_lane)
        else:
            segment, s_m = _station(segments, path_m)
            if lane is None:
                pose = road_manager.on_road(segment.road, s_m, aside_m, any_lane)
            else:
                pose = road_manager.on_lane(segment.road, lane, s_m, aside_m, given.where)
        # A heading counts as in a LanePosition or a RoadPosition, whichever way the route runs.
        against_s = not segment.with_s
        if lane is not None:
            against_s = road_manager.tables.lanes[pose["lane"]]["direction"] < 0
        elif given.tag == "FromRoadCoordinates":
            against_s = False
        return ResolvedPosition(orientation.turn(road_manager, pose, against_s))

    return Position(resolve, orientation.stated)


def _station(segments: list[RouteSegment], path_m: float) -> tuple[RouteSegment, float]:
    for segment in segments:
        length_m = abs(segment.to_m - segment.from_m)
        if path_m <= length_m or segment is segments[-1]:
            break
        path_m -= length_m
    return segment, segment.from_m + (path_m if segment.with_s else -path_m)
