"""Packs a `RoadMap` into the tables that kernels read."""

import cmath
import math
from typing import Any

import numpy as np

from navcore.arrays import Floats, Records
from roadnet.opendrive import cubics
from roadnet.opendrive.joints import Face, Tip, opposite, road_face
from roadnet.opendrive.kernels.tables import (
    Cubic,
    LaneRow,
    Patch,
    RoadRow,
    Roads,
    Search,
    SectionRow,
    Separation,
    Way,
)
from roadnet.opendrive.model import DRIVING_TYPES, END, START, Lane, Road, RoadMap

_PATCH_M = 12.0
_REMEMBERED_SEARCHES = 4099
_NARROWEST_M = 0.05
_SHARES = np.linspace(0, 1, 9)


def pack(road_map: RoadMap, joints: dict[Tip, list[Tip]]) -> Roads:
    """Rows follow the order of `road_map.roads`."""
    return _Packer(road_map, joints).tables()


def new_search(roads: Roads) -> Search:
    courses = 2 * len(roads.roads)
    memory = Separation.zeros(_REMEMBERED_SEARCHES)
    memory["origin"] = -1
    return Search(np.zeros(courses), np.zeros(4 * courses + 1, np.int32), memory)


class _Packer:
    def __init__(self, road_map: RoadMap, joints: dict[Tip, list[Tip]]) -> None:
        self._map = road_map
        self._joints = joints
        self._road_rows = {road: row for row, road in enumerate(road_map.roads.values())}
        ordered = (
            section.lanes[lane_id]
            for road in road_map.roads.values()
            for section in road.sections
            for lane_id in sorted(section.lanes)
        )
        self._lane_rows = {lane: row for row, lane in enumerate(ordered)}
        self._profiles: list[Floats] = [cubics.constant()]
        self._piece_count = 1
        self._sections: list[Any] = []
        self._lanes: list[Any] = []
        self._ways: list[Any] = []
        self._courses: list[int] = []

    def tables(self) -> Roads:
        roads = [self._road(road) for road in self._road_rows]
        patches = [_patches(road, row) for road, row in self._road_rows.items()]
        return Roads(
            np.concatenate(self._profiles).view(Cubic.dtype).ravel(),
            np.array(roads, RoadRow.dtype),
            np.array(self._sections, SectionRow.dtype),
            np.array(self._lanes, LaneRow.dtype),
            np.array(self._ways, Way.dtype),
            np.concatenate([Patch.zeros(0), *patches], dtype=Patch.dtype),
            np.array(self._courses, np.int32),
        )

    def _profile(self, profile: Floats) -> tuple[int, int]:
        if not profile[:, 1:].any():
            return 0, 1
        self._profiles.append(profile)
        self._piece_count += len(profile)
        return self._piece_count - len(profile), self._piece_count

    def _road(self, road: Road) -> tuple[object, ...]:
        first_section = len(self._sections)
        for number, section in enumerate(road.sections):
            lanes = [self._lane(road, number, section.lanes[n]) for n in sorted(section.lanes)]
            self._sections.append((section.start_m, section.end_m, _extend(self._lanes, lanes)))
        return (
            road.length_m,
            *map(self._profile, (road.x, road.y, road.elevation, road.superelevation)),
            (first_section, len(self._sections)),
            [_extend(self._courses, self._onward(road_face(road, end))) for end in (START, END)],
            road.junction is not None,
        )

    def _lane(self, road: Road, number: int, lane: Lane) -> tuple[object, ...]:
        tips = [Tip(Face(road, number, end), lane) for end in (START, END)]
        return (
            lane.id,
            self._road_rows[road],
            len(self._sections),
            *map(self._profile, (lane.inner, lane.outer, lane.inner_height, lane.outer_height)),
            [_extend(self._ways, self._ways_from(tip)) for tip in tips],
            math.nan if lane.friction is None else lane.friction,
            1 if lane.with_s else -1,
            lane.type in DRIVING_TYPES,
            lane.type != "none",
        )

    def _onward(self, face: Face) -> list[int]:
        tips = [Tip(face, lane) for lane in face.section.lanes.values()]
        others = {there.face for tip in tips for there in self._joints.get(tip, [])}
        others.update(filter(None, [opposite(self._map, face)]))
        return sorted({2 * self._road_rows[other.road] + 1 - other.end for other in others})

    def _ways_from(self, tip: Tip) -> list[tuple[object, ...]]:
        own = self._joints.get(tip, [])
        if other := opposite(self._map, tip.face):
            return [self._way(there, False) for there in own[:1] or _nearest_lane(tip, other)]
        ways = [self._way(there, False) for there in sorted(own, key=lambda t: _turn(tip, t))]
        beside = [n for n in tip.face.section.lanes.values() if n.id * tip.lane.id > 0]
        for lane in sorted(beside, key=lambda lane: abs(lane.id - tip.lane.id))[1:]:
            if lane.type in DRIVING_TYPES:
                ways += [self._way(t, True) for t in self._joints.get(Tip(tip.face, lane), [])]
        return ways

    def _way(self, there: Tip, borrowed: bool) -> tuple[object, ...]:
        road, end = there.face.road, there.face.end
        beyond = opposite(self._map, road_face(road, 1 - end)) if road.junction else None
        exit_road = self._road_rows[beyond.road if beyond else road]
        return self._lane_rows[there.lane], exit_road, 1 if end == START else -1, borrowed


def _extend(table: list[Any], rows: list[Any]) -> tuple[int, int]:
    table.extend(rows)
    return len(table) - len(rows), len(table)


def _turn(tip: Tip, there: Tip) -> tuple[bool, float]:
    """Ranks the ways through a junction: with the traffic first, then nearest to straight on."""
    road, forward = there.face.road, there.face.end == START
    before = tip.face.road.tangent(tip.face.s_m) * (1 if tip.face.end == END else -1)
    after = road.tangent(road.length_m) if forward else -road.tangent(0.0)
    wrong_way = forward != there.lane.with_s and not there.lane.two_way
    return wrong_way, round(abs(cmath.phase(after * before.conjugate())), 6)


def _nearest_lane(tip: Tip, other: Face) -> list[Tip]:
    """Where a lane without a successor carries on: the nearest one like it on the same side."""
    sign = -1 if tip.face.end == other.end else 1
    lanes = [lane for lane in other.section.lanes.values() if sign * lane.id * tip.lane.id > 0]
    if not lanes:
        return []
    t_m = sign * tip.lane.centre_m(tip.face.s_m)

    def rank(lane: Lane) -> tuple[bool, bool, float]:
        unlike = (lane.type in DRIVING_TYPES) != (tip.lane.type in DRIVING_TYPES)
        return unlike, lane.width_m(other.s_m) < _NARROWEST_M, abs(lane.centre_m(other.s_m) - t_m)

    return [Tip(other, min(lanes, key=rank))]


def _patches(road: Road, row: int) -> Records:
    count = max(math.ceil(road.length_m / _PATCH_M), 1)
    step_m = road.length_m / count
    patches = Patch.zeros(count)
    patches["s_m"] = s = (np.arange(count) + 0.5) * step_m
    patches["x_m"], patches["y_m"] = cubics.values(road.x, s), cubics.values(road.y, s)
    patches["radius_m"] = step_m / 2 + _half_width_m(road)
    patches["road"] = row
    return patches


def _half_width_m(road: Road) -> float:
    widest = 0.0
    for section in road.sections:
        s = section.start_m + _SHARES * (section.end_m - section.start_m)
        for lane_id in {min(section.lanes), max(section.lanes)} if section.lanes else ():
            lane = section.lanes[lane_id]
            widest = max(
                widest, *(np.abs(cubics.values(b, s)).max() for b in (lane.inner, lane.outer))
            )
    return widest
