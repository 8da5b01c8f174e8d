"""A road map with its tables, as esmini's RoadManager: look-ups by the ids that files use."""

from typing import Any

from navcore.errors import InputError, suggest
from roadnet.opendrive.kernels.coordinates import lane_to_world, road_to_lane
from roadnet.opendrive.kernels.packing import pack
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose
from roadnet.opendrive.model import Road, RoadMap
from roadnet.opendrive.topology import find_lane_links


def new_pose() -> Any:
    """A `Pose` record at the origin, on no road."""
    return Pose.one(road=NO_ROAD, lane=NO_ROAD)


class RoadManager:
    """Fixed once made, and so safe to share."""

    def __init__(self, road_map: RoadMap) -> None:
        self.map = road_map
        self.lane_links = find_lane_links(road_map)
        self.tables = pack(road_map, self.lane_links)
        self.roads: list[Road] = list(road_map.roads.values())
        """By row of the tables."""
        self.rows = {name: row for row, name in enumerate(road_map.roads)}

    def road_row(self, road_id: str, where: str) -> int:
        row = self.rows.get(road_id, self.rows.get(road_id.removesuffix(".0")))
        if row is None:
            remedy = suggest(road_id, self.rows) if self.rows else "name a road network"
            raise InputError(f"{where}: there is no road '{road_id}'; {remedy}")
        return row

    def lane_id(self, road: int, written: int) -> int:
        """The id that a file means: on a SUMO network, 0 and up are SUMO's lane indices."""
        if written < 0 or not self.map.numbers_from_kerb:
            return written
        count = len(self.roads[road].sections[0].lanes)
        return -1 - written if self.map.left_hand else written - count

    def lane_row(self, road: int, lane_id: int, s_m: float) -> int | None:
        return self.section_lane_row(road, self.roads[road].section_holding(s_m), lane_id)

    def section_lane_row(self, road: int, number: int, lane_id: int) -> int | None:
        ids = sorted(self.roads[road].sections[number].lanes)
        if lane_id not in ids:
            return None
        section = self.tables.sections[self.tables.roads[road]["sections"]["first"] + number]
        return int(section["lanes"]["first"]) + ids.index(lane_id)

    def on_lane(self, road: int, lane_id: int, s_m: float, offset_m: float, where: str) -> Any:
        """The `Pose` beside a lane's centre, facing greater s. An s off the road is clamped."""
        pose = new_pose()
        pose["s_m"] = s_m = min(max(s_m, 0.0), self.roads[road].length_m)
        if lane_id == 0 and not self.map.numbers_from_kerb:
            return self.on_road(road, s_m, self.roads[road].centre_m(s_m) + offset_m)
        lane = self.lane_row(road, self.lane_id(road, lane_id), s_m)
        if lane is None:
            raise InputError(
                f"{where}: road '{self.roads[road].id}' has no lane {lane_id} at s = {s_m:g}; "
                "right lanes are -1, -2, ... and left lanes 1, 2, ... from the reference line"
            )
        pose["lane"], pose["offset_m"] = lane, offset_m
        lane_to_world(self.tables, pose)
        return pose

    def on_road(self, road: int, s_m: float, t_m: float, any_lane: bool = False) -> Any:
        """The `Pose` at road coordinates, facing greater s. An s off the road is clamped."""
        pose = new_pose()
        pose["road"], pose["t_m"] = road, t_m
        pose["s_m"] = min(max(s_m, 0.0), self.roads[road].length_m)
        road_to_lane(self.tables, pose, any_lane)
        return pose
