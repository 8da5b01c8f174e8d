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
from navcore.io.output.files import PathLike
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
from terrain.frames.frame import Frame
from terrain.frames.geodesy import parse_crs

_LONGEST_CHORD_M = 5.0
_MAX_JUNCTION_LANES = 32
"""In one movement; links that lead further go round in a circle."""
_VERTICAL_DATUM = ("+geoidgrids", "+vunits")


class LaneSamples(NamedTuple):
    """Ties stations on a road to distances along the graph's lane that runs over it."""

    driven: DirectedLane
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
            entry, leaving = (_end_of(movement[0], True), _end_of(movement[-1], False))
            self._parents[self._root(entry)] = self._root(leaving)
        names = self._name_nodes(edges)
        for edge in edges:
            self._add_edge(edge, names)
        by_node = defaultdict(list)
        for movement in movements:
            by_node[self._root(_end_of(movement[0], True))].append(movement)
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
                    if usable := [driven for driven in lanes if _is_usable(driven)]:
                        yield usable

    def _movements(self, begun: list[DirectedLane]) -> Iterator[list[DirectedLane]]:
        """Every movement from a lane to the next one outside a junction, both included."""
        for here, lane in self._road_manager.lane_links.get(
            LaneEnd(_end_of(begun[-1], True), begun[-1].lane), []
        ):
            driven = DirectedLane(here.road, here.number, lane, here.end == START)
            if not _is_usable(driven):
                continue
            if not here.road.junction:
                yield [*begun, driven]
            elif driven not in begun and len(begun) < _MAX_JUNCTION_LANES:
                yield from self._movements([*begun, driven])

    def _root(self, here: SectionEnd) -> SectionEnd:
        """Union-find: section ends that share a node have the same root."""
        while (parent := self._parents.get(here, here)) != here:
            self._parents[here] = self._parents.get(parent, parent)
            here = parent
        return here

    def _name_nodes(self, edges: list[list[DirectedLane]]) -> dict[SectionEnd, str]:
        ends = [_end_of(edge[0], leaving) for edge in edges for leaving in (False, True)]
        firsts: dict[str, SectionEnd] = {}
        for here in ends:
            link = here.road.links[here.end]
            if here.is_road_end and link and link.is_junction:
                self._parents[self._root(here)] = self._root(firsts.setdefault(link.id, here))
        names = {self._root(here): name for name, here in firsts.items()}
        for here in ends:
            road, number, end = here
            place = f"{road.id}.{number}.{'end' if end == END else 'start'}"
            names.setdefault(self._root(here), place)
        return names

    def _add_edge(self, lanes: list[DirectedLane], names: dict[SectionEnd, str]) -> None:
        road, number, _, with_s = first = lanes[0]
        name = f"{'' if with_s else '-'}{road.id}.{number}"
        ends = (names[self._root(_end_of(first, leaving))] for leaving in (False, True))
        kind = road_type(first)[0]
        self._builder.add_edge(name, next(ends), next(ends), name=road.name, type=kind)
        self._builder.set_structure(_structure(first))
        for index, driven in enumerate(lanes):
            inward, outward = (
                ALL_CLASSES if _adjoin(driven, lanes[max(n, 0) : n + 1]) else 0
                for n in (index + 1, index - 1)
            )
            self._rows[driven] = self._add_lane(f"{name}_{index}", [driven], inward, outward)

    def _add_lane(self, name: str, chain: list[DirectedLane], inward: int, outward: int) -> int:
        stations = [_stations(driven) for driven in chain]
        points = [self._points(*pair) for pair in zip(chain, stations, strict=True)]
        xyz_m = np.concatenate(points)[:, :3]
        banks, allowed = [], ALL_CLASSES
        for driven, s_m, traced in zip(chain, stations, points, strict=True):
            bank = np.tan(cubics.values(driven.road.superelevation, s_m)) + traced[:, 3]
            banks.append(bank if driven.with_s else -bank)
            allowed &= allowed_classes(driven)
        width_m = max(chain[0].lane.width_m(s) for s in stations[0][:: len(stations[0]) // 3 + 1])
        steps = np.hypot(*np.diff(xyz_m[:, :2], axis=0, prepend=xyz_m[:1, :2]).T)
        distinct = steps > 1e-3
        distinct[0], distinct[-1] = True, distinct[-1] or not distinct[1:].any()
        speed = min(road_type(driven)[1] for driven in chain)
        row = self._builder.add_lane(
            name, xyz_m[distinct], speed, width_m, allowed, math.nan, inward, outward,
            bank=np.concatenate(banks)[distinct],
        )  # fmt: skip
        lane_m = np.split(np.cumsum(steps), np.cumsum([len(s_m) for s_m in stations])[:-1])
        self.lane_samples += map(LaneSamples, chain, [row] * len(chain), stations, lane_m)
        return row

    def _points(self, driven: DirectedLane, stations_m: Floats) -> Floats:
        pose, points = new_pose(), np.empty((len(stations_m), 4))
        road = self._road_manager.rows[driven.road.id]
        pose["lane"] = self._road_manager.section_lane_row(road, driven.number, driven.lane.id)
        trace_lane(self._road_manager.tables, pose, stations_m, points)
        return points

    def _add_node(self, node: SectionEnd, name: str, movements: list[list[DirectedLane]]) -> None:
        junction = self._map.junctions.get(name)
        states = [traffic_rules.right_of_way(junction, movement) for movement in movements]
        program = traffic_rules.signal_program(self._map, junction, movements) if junction else None
        kind = JunctionKind.UNREGULATED if movements else JunctionKind.DEAD_END
        if program:
            kind = JunctionKind.TRAFFIC_LIGHT
        elif any(len(movement) > 2 for movement in movements):
            kind = traffic_rules.junction_kind(states, self._map.left_hand)
        ends = [_end_of(p[end], end == 0) for p in movements for end in (0, -1)] or [node]
        centre = sum(here.road.point(here.s_m) for here in ends) / len(ends)
        z_m = sum(cubics.at(here.road.elevation, here.s_m)[0] for here in ends) / len(ends)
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


def _end_of(driven: DirectedLane, leaving: bool) -> SectionEnd:
    return SectionEnd(driven.road, driven.number, END if leaving == driven.with_s else START)


def _is_usable(driven: DirectedLane) -> bool:
    return (driven.lane.two_way or driven.lane.with_s == driven.with_s) and allowed_classes(
        driven
    ) != 0


def _adjoin(driven: DirectedLane, others: list[DirectedLane]) -> bool:
    ids = sorted(driven.road.sections[driven.number].lanes)
    return any(abs(ids.index(other.lane.id) - ids.index(driven.lane.id)) == 1 for other in others)


def _structure(driven: DirectedLane) -> Structure:
    section = driven.road.sections[driven.number]
    middle_m = (section.start_m + section.end_m) / 2
    kinds = [kind for kind, start, end in driven.road.structures if start <= middle_m <= end]
    return Structure[kinds[0].upper()] if kinds else Structure.GROUND


def _stations(driven: DirectedLane) -> Floats:
    """In the order driven: the reference line's knots, and more where they are far apart."""
    section, knots = driven.road.sections[driven.number], driven.road.x[:, 0]
    count = math.ceil((section.end_m - section.start_m) / _LONGEST_CHORD_M)
    inside = knots[(knots > section.start_m) & (knots < section.end_m)]
    even = np.linspace(section.start_m, section.end_m, max(count, 1) + 1)
    stations = np.sort(np.concatenate([even, inside]))
    return stations if driven.with_s else stations[::-1].copy()
