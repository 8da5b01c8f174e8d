"""Turns an OpenDRIVE map into the lane graph.

Each direction of a lane section becomes an edge, named `road.section` with s and `-road.section`
against it. Each movement through a junction becomes one internal lane, whatever roads it runs over.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from navcore.io.files import PathLike
from roadnet.building.builder import GraphBuilder
from roadnet.building.right_of_way import with_right_of_way
from roadnet.classes import ALL_CLASSES
from roadnet.graph import LaneGraph
from roadnet.opendrive import cubics
from roadnet.opendrive.conversion import traffic_rules
from roadnet.opendrive.conversion.traffic_rules import DirectedLane, allowed_classes, road_type
from roadnet.opendrive.kernels.coordinates import trace_lane
from roadnet.opendrive.model import END, START, RoadMap
from roadnet.opendrive.reading.reader import read_road_map
from roadnet.opendrive.road_manager import RoadManager, new_pose
from roadnet.opendrive.topology import LaneEnd, SectionEnd
from roadnet.tables import NONE, EdgeKind, JunctionKind, LinkState, Structure
from terrain.frame import Frame
from terrain.geodesy import parse_crs

_LONGEST_CHORD_M = 5.0
_MAX_JUNCTION_LANES = 32
"""In one movement; links that lead further go round in a circle."""
_VERTICAL_DATUM = ("+geoidgrids", "+vunits")


class LaneSamples(NamedTuple):
    """Ties stations on a road to distances along the graph's lane that runs over it."""

    directed_lane: DirectedLane
    lane: int
    stations_m: Floats
    lane_m: Floats
    """The distance along the graph's lane at each station."""


def read_opendrive(path: PathLike) -> LaneGraph:
    """The lane graph of an `.xodr` file."""
    return with_right_of_way(lane_graph(RoadManager(read_road_map(path)))[0])


def lane_graph(road_manager: RoadManager) -> tuple[LaneGraph, list[LaneSamples]]:
    converter = _Converter(road_manager)
    return converter.graph(), converter.lane_samples


def map_frame(road_map: RoadMap) -> Frame:
    """The file's coordinates, with their place on Earth if the header gives a usable one."""
    words = [word for word in road_map.projection.split() if not word.startswith(_VERTICAL_DATUM)]
    if not words:
        return Frame()
    if words[0].startswith("+") and not any(word.startswith(("+proj", "+init")) for word in words):
        words.insert(0, "+proj=tmerc")  # some exporters give only the origin
    x, y, heading = road_map.offset
    try:
        if not (parse_crs(" ".join(words)).is_geographic or heading):
            return Frame(" ".join(words), (-x, -y))
    except InputError:
        pass
    warn(f"{road_map.source}: its <geoReference> cannot be used; taking it as plain metres")
    return Frame()


class _Converter:
    def __init__(self, road_manager: RoadManager) -> None:
        self._road_manager, self._map = road_manager, road_manager.map
        self._builder = GraphBuilder(road_manager.map.source, "opendrive")
        self._parents: dict[SectionEnd, SectionEnd] = {}
        self._rows: dict[DirectedLane, int] = {}
        self.lane_samples: list[LaneSamples] = []

    def graph(self) -> LaneGraph:
        edges = list(self._edges())
        movements = [
            movement for edge in edges for lane in edge for movement in self._movements([lane])
        ]
        for movement in movements:
            entry, leaving = (
                _section_end_of(movement[0], True),
                _section_end_of(movement[-1], False),
            )
            self._parents[self._root(entry)] = self._root(leaving)
        names = self._name_nodes(edges)
        for edge in edges:
            self._add_edge(edge, names)
        by_node = defaultdict(list)
        for movement in movements:
            by_node[self._root(_section_end_of(movement[0], True))].append(movement)
        for node, name in names.items():
            self._add_node(node, name, by_node[node])
        return self._builder.build(map_frame(self._map), self._map.left_hand)

    def _edges(self) -> Iterator[list[DirectedLane]]:
        """The lanes of each direction of each section outside junctions, from the kerb inwards."""
        for road in self._map.roads.values():
            for number, section in enumerate([] if road.junction else road.sections):
                for with_s in (True, False):
                    ids = sorted(section.lanes, reverse=with_s == self._map.left_hand)
                    lanes = [DirectedLane(road, number, section.lanes[n], with_s) for n in ids]
                    if usable := [
                        directed_lane for directed_lane in lanes if _is_usable(directed_lane)
                    ]:
                        yield usable

    def _movements(self, begun: list[DirectedLane]) -> Iterator[list[DirectedLane]]:
        """Every movement from a lane to the next one outside a junction, both included."""
        for section_end, lane in self._road_manager.lane_links.get(
            LaneEnd(_section_end_of(begun[-1], True), begun[-1].lane), []
        ):
            directed_lane = DirectedLane(
                section_end.road, section_end.number, lane, section_end.end == START
            )
            if not _is_usable(directed_lane):
                continue
            if not section_end.road.junction:
                yield [*begun, directed_lane]
            elif directed_lane not in begun and len(begun) < _MAX_JUNCTION_LANES:
                yield from self._movements([*begun, directed_lane])

    def _root(self, section_end: SectionEnd) -> SectionEnd:
        """Union-find: section ends that share a node have the same root."""
        while (parent := self._parents.get(section_end, section_end)) != section_end:
            self._parents[section_end] = self._parents.get(parent, parent)
            section_end = parent
        return section_end

    def _name_nodes(self, edges: list[list[DirectedLane]]) -> dict[SectionEnd, str]:
        ends = [_section_end_of(edge[0], leaving) for edge in edges for leaving in (False, True)]
        firsts: dict[str, SectionEnd] = {}
        for section_end in ends:
            link = section_end.road.links[section_end.end]
            if section_end.is_road_end and link and link.is_junction:
                self._parents[self._root(section_end)] = self._root(
                    firsts.setdefault(link.id, section_end)
                )
        names = {self._root(section_end): name for name, section_end in firsts.items()}
        for section_end in ends:
            road, number, end = section_end
            place = f"{road.id}.{number}.{'end' if end == END else 'start'}"
            names.setdefault(self._root(section_end), place)
        return names

    def _add_edge(self, lanes: list[DirectedLane], names: dict[SectionEnd, str]) -> None:
        road, number, _, with_s = first = lanes[0]
        name = f"{'' if with_s else '-'}{road.id}.{number}"
        ends = (names[self._root(_section_end_of(first, leaving))] for leaving in (False, True))
        kind = road_type(first)[0]
        self._builder.add_edge(name, next(ends), next(ends), name=road.name, type=kind)
        self._builder.set_structure(_structure(first))
        for index, directed_lane in enumerate(lanes):
            inward, outward = (
                ALL_CLASSES if _adjoin(directed_lane, lanes[max(n, 0) : n + 1]) else 0
                for n in (index + 1, index - 1)
            )
            self._rows[directed_lane] = self._add_lane(
                f"{name}_{index}", [directed_lane], inward, outward
            )

    def _add_lane(
        self, name: str, directed_lanes: list[DirectedLane], inward: int, outward: int
    ) -> int:
        stations = [_stations(directed_lane) for directed_lane in directed_lanes]
        xyz_m = np.concatenate(
            [self._points(*pair) for pair in zip(directed_lanes, stations, strict=True)]
        )
        banks, allowed = [], ALL_CLASSES
        for directed_lane, s_m in zip(directed_lanes, stations, strict=True):
            bank = np.tan(cubics.values(directed_lane.road.superelevation, s_m))
            banks.append(bank if directed_lane.with_s else -bank)
            allowed &= allowed_classes(directed_lane)
        width_m = max(
            directed_lanes[0].lane.width_m(s) for s in stations[0][:: len(stations[0]) // 3 + 1]
        )
        steps = np.hypot(*np.diff(xyz_m[:, :2], axis=0, prepend=xyz_m[:1, :2]).T)
        distinct = steps > 1e-3
        distinct[0], distinct[-1] = True, distinct[-1] or not distinct[1:].any()
        speed = min(road_type(directed_lane)[1] for directed_lane in directed_lanes)
        row = self._builder.add_lane(
            name, xyz_m[distinct], speed, width_m, allowed, math.nan, inward, outward,
            bank=np.concatenate(banks)[distinct],
        )  # fmt: skip
        lane_m = np.split(np.cumsum(steps), np.cumsum([len(s_m) for s_m in stations])[:-1])
        self.lane_samples += map(
            LaneSamples, directed_lanes, [row] * len(directed_lanes), stations, lane_m
        )
        return row

    def _points(self, directed_lane: DirectedLane, stations_m: Floats) -> Floats:
        pose, xyz_m = new_pose(), np.empty((len(stations_m), 3))
        road = self._road_manager.road_row(directed_lane.road.id, self._map.source)
        pose["lane"] = self._road_manager.section_lane_row(
            road, directed_lane.number, directed_lane.lane.id
        )
        trace_lane(self._road_manager.tables, pose, stations_m, xyz_m)
        return xyz_m

    def _add_node(self, node: SectionEnd, name: str, movements: list[list[DirectedLane]]) -> None:
        junction = self._map.junctions.get(name)
        states = [traffic_rules.right_of_way(junction, movement) for movement in movements]
        program = traffic_rules.signal_program(self._map, junction, movements) if junction else None
        kind = JunctionKind.UNREGULATED if movements else JunctionKind.DEAD_END
        if program:
            kind = JunctionKind.TRAFFIC_LIGHT
        elif any(len(movement) > 2 for movement in movements):
            kind = traffic_rules.junction_kind(states, self._map.left_hand)
        section_ends = [
            _section_end_of(p[end], end == 0) for p in movements for end in (0, -1)
        ] or [node]
        centre = sum(section_end.road.point(section_end.s_m) for section_end in section_ends) / len(
            section_ends
        )
        z_m = sum(
            cubics.at(section_end.road.elevation, section_end.s_m)[0]
            for section_end in section_ends
        ) / len(section_ends)
        self._builder.add_junction(name, centre.real, centre.imag, z_m, kind)
        signal = self._builder.add_signal(name, program) if program else NONE
        for index, (movement, state) in enumerate(zip(movements, states, strict=True)):
            source, target, via = self._rows[movement[0]], self._rows[movement[-1]], NONE
            if len(movement) > 2:
                self._builder.add_edge(f":{name}_{index}", name, name, EdgeKind.INTERNAL)
                via = self._add_lane(f":{name}_{index}_0", movement[1:-1], 0, 0)
                self._builder.add_link(via, target)
            self._builder.add_link(
                source, target, via, state=state or _unsigned_state(kind, states),
                signal=signal, signal_index=index if program else NONE,
            )  # fmt: skip


def _unsigned_state(kind: JunctionKind, others: list[LinkState | None]) -> LinkState:
    if kind in (JunctionKind.RIGHT_BEFORE_LEFT, JunctionKind.LEFT_BEFORE_RIGHT):
        return LinkState.EQUAL
    only_priority_is_signed = set(others) == {None, LinkState.MAJOR}
    return LinkState.MINOR if only_priority_is_signed else LinkState.MAJOR


def _section_end_of(directed_lane: DirectedLane, leaving: bool) -> SectionEnd:
    return SectionEnd(
        directed_lane.road, directed_lane.number, END if leaving == directed_lane.with_s else START
    )


def _is_usable(directed_lane: DirectedLane) -> bool:
    return (
        directed_lane.lane.two_way or directed_lane.lane.with_s == directed_lane.with_s
    ) and allowed_classes(directed_lane) != 0


def _adjoin(directed_lane: DirectedLane, others: list[DirectedLane]) -> bool:
    ids = sorted(directed_lane.road.sections[directed_lane.number].lanes)
    return any(
        abs(ids.index(other.lane.id) - ids.index(directed_lane.lane.id)) == 1 for other in others
    )


def _structure(directed_lane: DirectedLane) -> Structure:
    section = directed_lane.road.sections[directed_lane.number]
    middle_m = (section.start_m + section.end_m) / 2
    kinds = [kind for kind, start, end in directed_lane.road.structures if start <= middle_m <= end]
    return Structure[kinds[0].upper()] if kinds else Structure.GROUND


def _stations(directed_lane: DirectedLane) -> Floats:
    """In the order driven: the reference line's knots, and more where they are far apart."""
    section, knots = directed_lane.road.sections[directed_lane.number], directed_lane.road.x[:, 0]
    count = math.ceil((section.end_m - section.start_m) / _LONGEST_CHORD_M)
    inside = knots[(knots > section.start_m) & (knots < section.end_m)]
    even = np.linspace(section.start_m, section.end_m, max(count, 1) + 1)
    stations = np.sort(np.concatenate([even, inside]))
    return stations if directed_lane.with_s else stations[::-1].copy()
