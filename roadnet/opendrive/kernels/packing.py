"""Packs a `RoadMap` into the tables that kernels read."""

import cmath
import math
from typing import Any

import numpy as np

from navcore.arrays import Floats, Records
from roadnet.opendrive import cubics
from roadnet.opendrive.kernels.tables import (
    BoundingCircle,
    Cubic,
    LaneLink,
    LaneRow,
    RoadDistance,
    RoadRow,
    Roads,
    Search,
    SectionRow,
    ShapeRow,
)
from roadnet.opendrive.model import DRIVING_TYPES, END, START, Lane, Road, RoadMap
from roadnet.opendrive.topology import LaneEnd, SectionEnd, opposite, road_end

_CIRCLE_SPACING_M = 12.0
_CACHED_SEARCHES = 4099
_NARROWEST_M = 0.05
_SHARES = np.linspace(0, 1, 9)


def pack(road_map: RoadMap, lane_links: dict[LaneEnd, list[LaneEnd]]) -> Roads:
    """Rows follow the order of `road_map.roads`."""
    return _Packer(road_map, lane_links).tables()


def new_search(roads: Roads) -> Search:
    directed_roads = 2 * len(roads.roads)
    cache = RoadDistance.zeros(_CACHED_SEARCHES)
    cache["origin"] = -1
    return Search(np.zeros(directed_roads), np.zeros(4 * directed_roads + 1, np.int32), cache)


class _Packer:
    def __init__(self, road_map: RoadMap, lane_links: dict[LaneEnd, list[LaneEnd]]) -> None:
        self._map = road_map
        self._lane_links = lane_links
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
        self._shapes: list[Any] = []
        self._sections: list[Any] = []
        self._lanes: list[Any] = []
        self._links: list[Any] = []
        self._directed_roads: list[int] = []

    def tables(self) -> Roads:
        roads = [self._road(road) for road in self._road_rows]
        circles = [_bounding_circles(road, row) for road, row in self._road_rows.items()]
        return Roads(
            np.concatenate(self._profiles).view(Cubic.dtype).ravel(),
            np.array(roads, RoadRow.dtype),
            np.array(self._shapes, ShapeRow.dtype),
            np.array(self._sections, SectionRow.dtype),
            np.array(self._lanes, LaneRow.dtype),
            np.array(self._links, LaneLink.dtype),
            np.concatenate([BoundingCircle.zeros(0), *circles], dtype=BoundingCircle.dtype),
            np.array(self._directed_roads, np.int32),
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
            [self._profile(side) for side in road.crossfall],
            _extend(self._shapes, [(s_m, self._profile(shape)) for s_m, shape in road.shapes]),
            (first_section, len(self._sections)),
            [
                _extend(self._directed_roads, self._onward(road_end(road, end)))
                for end in (START, END)
            ],
            road.junction is not None,
        )

    def _lane(self, road: Road, number: int, lane: Lane) -> tuple[object, ...]:
        lane_ends = [LaneEnd(SectionEnd(road, number, end), lane) for end in (START, END)]
        return (
            lane.id,
            self._road_rows[road],
            len(self._sections),
            *map(self._profile, (lane.inner, lane.outer, lane.inner_height, lane.outer_height)),
            [_extend(self._links, self._links_from(here)) for here in lane_ends],
            math.nan if lane.friction is None else lane.friction,
            1 if lane.with_s else -1,
            lane.type in DRIVING_TYPES,
            lane.type != "none",
        )

    def _onward(self, section_end: SectionEnd) -> list[int]:
        lane_ends = [LaneEnd(section_end, lane) for lane in section_end.section.lanes.values()]
        others = {
            there.section_end for here in lane_ends for there in self._lane_links.get(here, [])
        }
        others.update(filter(None, [opposite(self._map, section_end)]))
        return sorted({2 * self._road_rows[other.road] + 1 - other.end for other in others})

    def _links_from(self, here: LaneEnd) -> list[tuple[object, ...]]:
        own = self._lane_links.get(here, [])
        if other := opposite(self._map, here.section_end):
            return [self._link(there, False) for there in own[:1] or _nearest_lane(here, other)]
        links = [self._link(there, False) for there in sorted(own, key=lambda t: _turn(here, t))]
        beside = [n for n in here.section_end.section.lanes.values() if n.id * here.lane.id > 0]
        for lane in sorted(beside, key=lambda lane: abs(lane.id - here.lane.id))[1:]:
            if lane.type in DRIVING_TYPES:
                links += [
                    self._link(t, True)
                    for t in self._lane_links.get(LaneEnd(here.section_end, lane), [])
                ]
        return links

    def _link(self, there: LaneEnd, from_neighbour: bool) -> tuple[object, ...]:
        road, end = there.section_end.road, there.section_end.end
        beyond = opposite(self._map, road_end(road, 1 - end)) if road.junction else None
        exit_road = self._road_rows[beyond.road if beyond else road]
        return self._lane_rows[there.lane], exit_road, 1 if end == START else -1, from_neighbour


def _extend(table: list[Any], rows: list[Any]) -> tuple[int, int]:
    table.extend(rows)
    return len(table) - len(rows), len(table)


def _turn(here: LaneEnd, there: LaneEnd) -> tuple[bool, float]:
    """Ranks the ways through a junction: with the traffic first, then nearest to straight on."""
    road, forward = there.section_end.road, there.section_end.end == START
    before = here.section_end.road.tangent(here.section_end.s_m) * (
        1 if here.section_end.end == END else -1
    )
    after = road.tangent(road.length_m) if forward else -road.tangent(0.0)
    wrong_way = forward != there.lane.with_s and not there.lane.two_way
    return wrong_way, round(abs(cmath.phase(after * before.conjugate())), 6)


def _nearest_lane(here: LaneEnd, other: SectionEnd) -> list[LaneEnd]:
    """Where a lane without a successor carries on: the nearest one like it on the same side."""
    sign = -1 if here.section_end.end == other.end else 1
    lanes = [lane for lane in other.section.lanes.values() if sign * lane.id * here.lane.id > 0]
    if not lanes:
        return []
    t_m = sign * here.lane.centre_m(here.section_end.s_m)

    def rank(lane: Lane) -> tuple[bool, bool, float]:
        unlike = (lane.type in DRIVING_TYPES) != (here.lane.type in DRIVING_TYPES)
        return unlike, lane.width_m(other.s_m) < _NARROWEST_M, abs(lane.centre_m(other.s_m) - t_m)

    return [LaneEnd(other, min(lanes, key=rank))]


def _bounding_circles(road: Road, row: int) -> Records:
    count = max(math.ceil(road.length_m / _CIRCLE_SPACING_M), 1)
    step_m = road.length_m / count
    circles = BoundingCircle.zeros(count)
    circles["s_m"] = s = (np.arange(count) + 0.5) * step_m
    circles["x_m"], circles["y_m"] = cubics.values(road.x, s), cubics.values(road.y, s)
    circles["radius_m"] = step_m / 2 + _half_width_m(road)
    circles["road"] = row
    return circles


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
