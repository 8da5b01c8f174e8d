"""Where a traffic source, swarm or area can put a vehicle."""

import math
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Records
from openscenario.kernels.drivers.cruise import EASY_DECEL_MPS2
from openscenario.kernels.records import NOBODY
from openscenario.positions.areas import SPACING_M, TrafficArea
from openscenario.positions.base import WorldView, resolve_world
from openscenario.reading.controllers import Controller
from roadnet.classes import admits, class_mask
from roadnet.opendrive.conversion.traffic_rules import DirectedLane, allowed_classes, road_type
from roadnet.opendrive.kernels.coordinates import facing, lane_to_world
from roadnet.opendrive.kernels.tables import Pose
from roadnet.opendrive.kernels.travel import move_along_s
from roadnet.opendrive.road_manager import RoadManager

_NARROWEST_LANE_M = 2.0
_LEVEL_M = 4.0
"""What is further above or below is on a bridge or under one."""


class SpawnPoint(NamedTuple):
    pose: Any
    """On a lane's centre, facing the way that its traffic runs."""
    limit_mps: float


def point_of(pose: Any) -> Any:
    """x + iy, of one pose or of many."""
    return pose["x_m"] + 1j * pose["y_m"]


def lanes_across(road_manager: RoadManager, point: complex, z_m: float) -> list[SpawnPoint]:
    """Each lane for cars of the road nearest to a point, level with that point."""
    nearest = resolve_world(road_manager, point.real, point.imag, z_m, 0.0, False).pose
    return _lanes_beside(road_manager, nearest)


def places_in(area: TrafficArea, road_manager: RoadManager) -> list[SpawnPoint]:
    """The lanes for cars at each station of an area, outside junctions."""
    places = [
        place
        for road, s_m in area.stations
        if road_manager.roads[road].junction is None
        for place in _lanes_beside(road_manager, road_manager.on_road(road, s_m, 0.0))
    ]
    return list(compress(places, area.holds(np.array([p.pose for p in places], Pose.dtype))))


def entrances(area: TrafficArea, places: list[SpawnPoint], view: WorldView) -> list[SpawnPoint]:
    """Those of its places at which a lane begins, or comes into the area."""
    before = np.array([place.pose for place in places], Pose.dtype)
    leads_on = [
        move_along_s(
            view.world.roads, view.world.routes, pose, -facing(pose["yaw_rad"]) * SPACING_M
        )
        for pose in before
    ]
    return list(compress(places, ~(np.array(leads_on, bool) & area.holds(before))))


def _lanes_beside(road_manager: RoadManager, nearest: Any) -> list[SpawnPoint]:
    road, s_m, places = road_manager.roads[nearest["road"]], nearest["s_m"], []
    number = road.section_holding(s_m)
    for lane in road.sections[number].lanes.values():
        driven = DirectedLane(road, number, lane, lane.with_s)
        is_open = admits(np.array(allowed_classes(driven)), class_mask("passenger"))
        if is_open and lane.width_m(s_m) >= _NARROWEST_LANE_M:
            pose = nearest.copy()
            pose["lane"] = road_manager.section_lane_row(nearest["road"], number, lane.id)
            pose["offset_m"], pose["yaw_rad"] = 0.0, 0.0 if lane.with_s else math.pi
            lane_to_world(road_manager.tables, pose)
            places.append(SpawnPoint(pose, road_type(driven)[1]))
    return places


def has_room(actors: Records, box: Any, pose: Any, speed_mps: float, driver: Controller) -> bool:
    """Whether a vehicle there, and whoever is behind it, has its headway and can brake gently."""
    others = actors[actors["present"] & (actors["id"] != NOBODY)]
    turn = np.exp(-1j * pose["heading_rad"])
    centres = others["box"]["ahead_m"] * np.exp(1j * others["pose"]["heading_rad"])
    local = (point_of(others["pose"]) + centres - point_of(pose)) * turn - box["ahead_m"]
    along_mps = others["speed_mps"] * np.cos(others["pose"]["heading_rad"] - pose["heading_rad"])
    along_mps, is_ahead = np.maximum(along_mps, 0.0), local.real > 0
    rear_mps = np.where(is_ahead, speed_mps, along_mps)
    front_mps = np.where(is_ahead, along_mps, speed_mps)
    needed_m = (others["box"]["length_m"] + box["length_m"]) / 2 + driver.standoff_m
    needed_m += rear_mps * driver.headway_s
    needed_m += np.maximum(rear_mps**2 - front_mps**2, 0.0) / (2 * EASY_DECEL_MPS2)
    in_line = np.abs(local.imag) < (others["box"]["width_m"] + box["width_m"]) / 2
    in_line |= others["pose"]["lane"] == pose["lane"]
    in_line &= np.abs(others["pose"]["z_m"] - pose["z_m"]) < _LEVEL_M + 0.1 * np.abs(local)
    return not (in_line & (np.abs(local) < needed_m)).any()
