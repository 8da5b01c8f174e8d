"""Routes through waypoints, and positions along them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from openscenario.reading.nodes import Node
from openscenario.reading.positions import Position, Spot, read_orientation, read_position
from openscenario.reading.script import Script
from roadnet.opendrive.routing import STRATEGIES, RouteSegment, find_legs, itinerary_of

if TYPE_CHECKING:
    from openscenario.playing.state import ScenarioState

_LAPS = 1000
"""How often a closed route is laid out."""


@dataclass(frozen=True)
class Route:
    where: str
    waypoints: list[Position]
    strategies: list[str]
    closed: bool

    def legs(self, state: "ScenarioState") -> list[RouteSegment]:
        poses = [waypoint.spot(state, False).pose for waypoint in self.waypoints]
        return find_legs(
            state.script.road_manager, poses + poses[: self.closed], self.strategies, self.where
        )

    def roads(self, state: "ScenarioState") -> tuple[int, ...]:
        roads = itinerary_of(state.script.road_manager, self.legs(state))
        return roads[:-1] * _LAPS + roads[-1:] if self.closed else roads


def read_route(holder: Node, script: Script) -> Route:
    with script.catalogs.inline_or_entry(holder, "Route") as node:
        waypoints = node.all("Waypoint")
        if not waypoints:
            raise node.error("has no <Waypoint>; give it two or more")
        route = Route(
            node.where,
            [read_position(waypoint, script) for waypoint in waypoints],
            [waypoint.keyword("routeStrategy", STRATEGIES, "shortest") for waypoint in waypoints],
            node.flag("closed", False),
        )
        node.refuse_unread()
    return route


def route_position(node: Node, script: Script) -> Position:
    route, orientation = read_route(node.one("RouteRef"), script), read_orientation(node, script)
    given = node.one("InRoutePosition").one(
        "FromCurrentEntity", "FromRoadCoordinates", "FromLaneCoordinates"
    )
    road_manager, entity = script.road_manager, script.optional_entity(given)
    if given.tag == "FromCurrentEntity":
        script.anchored_to.append(script.roster.one(given))
    path_m = 0.0 if given.tag == "FromCurrentEntity" else given.number("pathS")
    lane = given.integer("laneId") if given.tag == "FromLaneCoordinates" else None
    aside_m = given.number("t" if given.tag == "FromRoadCoordinates" else "laneOffset", 0.0)

    def spot(state: "ScenarioState", any_lane: bool) -> Spot:
        legs = route.legs(state)
        if given.tag == "FromCurrentEntity":
            own = state.entities.actors[entity]["pose"]
            leg = next((leg for leg in legs if leg.road == own["road"]), None)
            if leg is None:
                raise given.error("the entity is not on that route; place it there first")
            pose = road_manager.on_road(leg.road, own["s_m"], own["t_m"], any_lane)
        else:
            leg, s_m = _station(legs, path_m)
            if lane is None:
                pose = road_manager.on_road(leg.road, s_m, aside_m, any_lane)
            else:
                pose = road_manager.on_lane(leg.road, lane, s_m, aside_m, given.where)
        return Spot(
            orientation.turn(road_manager, pose, not leg.with_s),
            route=itinerary_of(road_manager, legs),
        )

    return Position(spot, orientation.stated)


def _station(legs: list[RouteSegment], path_m: float) -> tuple[RouteSegment, float]:
    for leg in legs:
        length_m = abs(leg.to_m - leg.from_m)
        if path_m <= length_m or leg is legs[-1]:
            break
        path_m -= length_m
    return leg, leg.from_m + (path_m if leg.with_s else -path_m)
