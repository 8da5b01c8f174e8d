"""Every kind of position. One is read once, and resolved whenever it is used."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from navcore.kernels.geometry import wrapped
from openscenario.kernels.anchors import resolve
from openscenario.kernels.records import Anchor, Relation
from openscenario.reading.nodes import Node
from openscenario.reading.script import Script
from roadnet.opendrive.kernels.surface import locate, place
from roadnet.opendrive.road_manager import RoadManager, new_pose

if TYPE_CHECKING:
    from openscenario.playing.state import ScenarioState


class Spot(NamedTuple):
    """A resolved position."""

    pose: Any
    z_m: float = math.nan
    """The height that the file states, if it does."""
    route: tuple[int, ...] = ()
    """The roads of the route on which it was given."""


@dataclass(frozen=True)
class Position:
    spot: Callable[["ScenarioState", bool], Spot]
    """Takes whether the position may belong to a lane that is not for driving."""
    oriented: bool
    """The file states a heading."""
    anchor: Any = None
    """An `Anchor`, if it moves with an entity."""


class Orientation(NamedTuple):
    heading_rad: float = 0.0
    absolute: bool = False
    stated: bool = False

    def turn(self, road_manager: RoadManager, pose: Any, against_s: bool = False) -> Any:
        """Turn a pose that faces greater s. A relative heading counts from the way given."""
        base = -pose["heading_rad"] if self.absolute else math.pi * against_s
        pose["yaw_rad"] = wrapped(base + self.heading_rad)
        place(road_manager.tables, pose)
        return pose


def read_position(holder: Node, script: Script) -> Position:
    """`holder` is a <Position>, or an element of that type."""
    from openscenario.reading.routes import route_position
    from openscenario.reading.trajectories import trajectory_position

    readers = {**_READERS, "RoutePosition": route_position}
    readers["TrajectoryPosition"] = trajectory_position
    node = (holder.find("Position") or holder).one(*readers)
    return readers[node.tag](node, script)


def read_orientation(parent: Node, script: Script) -> Orientation:
    node = parent.find("Orientation")
    if node is None:
        return Orientation()
    absolute = node.choice("type", {"absolute": True, "relative": False}, script.version < (1, 3))
    heading = node.number("h", 0.0) * (-1 if script.left_handed else 1)
    return Orientation(heading, absolute, True)


def world_spot(
    road_manager: RoadManager,
    x_m: float,
    y_m: float,
    z_m: float,
    heading_rad: float,
    any_lane: bool,
) -> Spot:
    pose = new_pose()
    pose["x_m"], pose["y_m"], pose["heading_rad"] = x_m, y_m, wrapped(heading_rad)
    locate(road_manager.tables, pose, z_m, any_lane)
    return Spot(pose, z_m)


@dataclass(frozen=True)
class WorldPoint:
    """Resolves a position on the map. A trajectory reads its fields, and so needs no road."""

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float

    def __call__(self, state: "ScenarioState", any_lane: bool) -> Spot:
        road_manager = state.script.road_manager
        return world_spot(road_manager, self.x_m, self.y_m, self.z_m, self.heading_rad, any_lane)


def _world(node: Node, script: Script) -> Position:
    mirror = -1 if script.left_handed else 1
    x, y, z = node.number("x"), mirror * node.number("y"), node.number("z", math.nan)
    return Position(WorldPoint(x, y, z, mirror * node.number("h", 0.0)), node.has("h"))


def _geographic(node: Node, script: Script) -> Position:
    from roadnet.opendrive.conversion.to_graph import map_frame

    frame = map_frame(script.road_manager.map)
    if frame.crs is None:
        raise node.error("needs a road network with a coordinate system; use a <WorldPosition>")
    longitude, latitude = (
        node.number(f"{name}Deg") if node.has(f"{name}Deg") else math.degrees(node.number(name))
        for name in ("longitude", "latitude")
    )
    x, y = map(float, frame.crs_to_map(longitude, latitude))
    if not math.isfinite(x + y):
        raise node.error("lies outside the map's projection; check for swapped coordinates")
    orientation = read_orientation(node, script)
    return Position(WorldPoint(x, y, math.nan, orientation.heading_rad), orientation.stated)


def _on_road(node: Node, script: Script) -> Position:
    road_manager, orientation = script.road_manager, read_orientation(node, script)
    road, s, t = (
        road_manager.road_row(node.text("roadId"), node.where),
        node.number("s"),
        node.number("t"),
    )

    def spot(state: "ScenarioState", any_lane: bool) -> Spot:
        return Spot(orientation.turn(road_manager, road_manager.on_road(road, s, t, any_lane)))

    return Position(spot, orientation.stated)


def _on_lane(node: Node, script: Script) -> Position:
    road_manager, orientation = script.road_manager, read_orientation(node, script)
    road, lane = road_manager.road_row(node.text("roadId"), node.where), node.integer("laneId")
    pose = road_manager.on_lane(
        road, lane, node.number("s"), node.number("offset", 0.0), node.where
    )
    orientation.turn(road_manager, pose, road_manager.tables.lanes[pose["lane"]]["direction"] < 0)
    return Position(lambda state, any_lane: Spot(pose.copy()), orientation.stated)


def _relative(node: Node, script: Script) -> Position:
    relation, first, second = {
        "RelativeWorldPosition": (Relation.WORLD, "dx", "dy"),
        "RelativeObjectPosition": (Relation.OBJECT, "dx", "dy"),
        "RelativeRoadPosition": (Relation.ROAD, "ds", "dt"),
        "RelativeLanePosition": (Relation.LANE, "ds", "offset"),
    }[node.tag]
    if relation == Relation.LANE and node.has("dsLane"):
        relation, first = Relation.ALONG_LANE, "dsLane"
    entity, orientation = script.roster.one(node), read_orientation(node, script)
    script.anchored_to.append(entity)
    mirror = -1 if script.left_handed and relation <= Relation.OBJECT else 1
    anchor = Anchor.one(
        relation=relation,
        entity=entity,
        lanes=node.integer("dLane", 0),
        first_m=node.number(first),
        second_m=mirror * node.number(second, 0.0),
        heading_rad=orientation.heading_rad,
        absolute_heading=orientation.absolute,
    )
    if relation == Relation.ALONG_LANE and abs(anchor["first_m"]) > _FURTHEST_ALONG_LANE_M:
        raise node.error(f"dsLane is past {_FURTHEST_ALONG_LANE_M:,} m; check it")
    rise_m = node.number("dz", 0.0)

    def spot(state: "ScenarioState", any_lane: bool) -> Spot:
        origin = state.entities.actors[entity]
        pose = origin["pose"].copy()
        resolve(state.world, anchor, origin, pose, any_lane)
        height_m = origin["pose"]["z_m"] + origin["lift_m"] + rise_m
        return Spot(pose, height_m if rise_m else math.nan)

    return Position(spot, orientation.stated, anchor)


_FURTHEST_ALONG_LANE_M = 100_000
_READERS: dict[str, Callable[[Node, Script], Position]] = {
    "WorldPosition": _world,
    "GeoPosition": _geographic,
    "RoadPosition": _on_road,
    "LanePosition": _on_lane,
    **{f"Relative{kind}Position": _relative for kind in ("World", "Object", "Road", "Lane")},
}
