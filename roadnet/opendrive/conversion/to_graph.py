"""Turns an OpenDRIVE map into the lane graph.

Each direction of a lane section becomes an edge, named `road.section` with s and `-road.section`
against it. Each way through a junction becomes one internal lane, whatever roads it runs over.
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
from roadnet.opendrive.conversion.traffic_rules import Stretch, road_type, users
from roadnet.opendrive.joints import Face, Tip
from roadnet.opendrive.kernels.surface import trace_lane
from roadnet.opendrive.model import END, START, RoadMap
from roadnet.opendrive.reading.reader import read_road_map
from roadnet.opendrive.road_manager import RoadManager, new_pose
from roadnet.tables import NONE, EdgeKind, JunctionKind, LinkState, Structure
from terrain.frame import Frame
from terrain.geodesy import parse_crs

_LONGEST_CHORD_M = 5.0
_MOST_JUNCTION_LANES = 32
"""On one way through a junction; links that lead further go round in a circle."""
_VERTICAL_DATUM = ("+geoidgrids", "+vunits")


class Trace(NamedTuple):
    """Ties a stretch of a road to the graph's lane that runs over it."""

    stretch: Stretch
    lane: int
    stations_m: Floats
    lane_m: Floats
    """The distance along the graph's lane at each station."""


def read_opendrive(path: PathLike) -> LaneGraph:
    """The lane graph of an `.xodr` file."""
    return with_right_of_way(lane_graph(RoadManager(read_road_map(path)))[0])


def lane_graph(road_manager: RoadManager) -> tuple[LaneGraph, list[Trace]]:
    converter = _Converter(road_manager)
    return converter.graph(), converter.traces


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
        self._parents: dict[Face, Face] = {}
        self._rows: dict[Stretch, int] = {}
        self.traces: list[Trace] = []

    def graph(self) -> LaneGraph:
        edges = list(self._edges())
        passages = [
            passage for edge in edges for lane in edge for passage in self._passages([lane])
        ]
        for passage in passages:
            entry, leaving = _face(passage[0], True), _face(passage[-1], False)
            self._parents[self._root(entry)] = self._root(leaving)
        names = self._name_nodes(edges)
        for edge in edges:
            self._add_edge(edge, names)
        by_node = defaultdict(list)
        for passage in passages:
            by_node[self._root(_face(passage[0], True))].append(passage)
        for node, name in names.items():
            self._add_node(node, name, by_node[node])
        return self._builder.build(map_frame(self._map), self._map.left_hand)

    def _edges(self) -> Iterator[list[Stretch]]:
        """The lanes of each direction of each section outside junctions, from the kerb inwards."""
        for road in self._map.roads.values():
            for number, section in enumerate([] if road.junction else road.sections):
                for with_s in (True, False):
                    ids = sorted(section.lanes, reverse=with_s == self._map.left_hand)
                    lanes = [Stretch(road, number, section.lanes[n], with_s) for n in ids]
                    if usable := [stretch for stretch in lanes if _is_usable(stretch)]:
                        yield usable

    def _passages(self, begun: list[Stretch]) -> Iterator[list[Stretch]]:
        """Every way on from a lane to the next one outside a junction, both included."""
        for face, lane in self._road_manager.joints.get(
            Tip(_face(begun[-1], True), begun[-1].lane), []
        ):
            stretch = Stretch(face.road, face.number, lane, face.end == START)
            if not _is_usable(stretch):
                continue
            if not face.road.junction:
                yield [*begun, stretch]
            elif stretch not in begun and len(begun) < _MOST_JUNCTION_LANES:
                yield from self._passages([*begun, stretch])

    def _root(self, face: Face) -> Face:
        """Faces that share a node form a tree."""
        while (parent := self._parents.get(face, face)) != face:
            self._parents[face] = self._parents.get(parent, parent)
            face = parent
        return face

    def _name_nodes(self, edges: list[list[Stretch]]) -> dict[Face, str]:
        ends = [_face(edge[0], leaving) for edge in edges for leaving in (False, True)]
        firsts: dict[str, Face] = {}
        for face in ends:
            link = face.road.links[face.end]
            if face.is_road_end and link and link.is_junction:
                self._parents[self._root(face)] = self._root(firsts.setdefault(link.id, face))
        names = {self._root(face): name for name, face in firsts.items()}
        for face in ends:
            place = f"{face.road.id}.{face.number}.{'end' if face.end == END else 'start'}"
            names.setdefault(self._root(face), place)
        return names

    def _add_edge(self, lanes: list[Stretch], names: dict[Face, str]) -> None:
        road, number, _, with_s = first = lanes[0]
        name = f"{'' if with_s else '-'}{road.id}.{number}"
        ends = (names[self._root(_face(first, leaving))] for leaving in (False, True))
        kind = road_type(first)[0]
        self._builder.add_edge(name, next(ends), next(ends), name=road.name, type=kind)
        self._builder.set_structure(_structure(first))
        for index, stretch in enumerate(lanes):
            inward, outward = (
                ALL_CLASSES if _adjoin(stretch, lanes[max(n, 0) : n + 1]) else 0
                for n in (index + 1, index - 1)
            )
            self._rows[stretch] = self._add_lane(f"{name}_{index}", [stretch], inward, outward)

    def _add_lane(self, name: str, stretches: list[Stretch], inward: int, outward: int) -> int:
        stations = [_stations(stretch) for stretch in stretches]
        xyz_m = np.concatenate(
            [self._points(*pair) for pair in zip(stretches, stations, strict=True)]
        )
        banks, allowed = [], ALL_CLASSES
        for stretch, s_m in zip(stretches, stations, strict=True):
            bank = np.tan(cubics.values(stretch.road.superelevation, s_m))
            banks.append(bank if stretch.with_s else -bank)
            allowed &= users(stretch)
        width_m = max(
            stretches[0].lane.width_m(s) for s in stations[0][:: len(stations[0]) // 3 + 1]
        )
        steps = np.hypot(*np.diff(xyz_m[:, :2], axis=0, prepend=xyz_m[:1, :2]).T)
        distinct = steps > 1e-3
        distinct[0], distinct[-1] = True, distinct[-1] or not distinct[1:].any()
        speed = min(road_type(stretch)[1] for stretch in stretches)
        row = self._builder.add_lane(
            name, xyz_m[distinct], speed, width_m, allowed, math.nan, inward, outward,
            bank=np.concatenate(banks)[distinct],
        )  # fmt: skip
        lane_m = np.split(np.cumsum(steps), np.cumsum([len(s_m) for s_m in stations])[:-1])
        self.traces += map(Trace, stretches, [row] * len(stretches), stations, lane_m)
        return row

    def _points(self, stretch: Stretch, stations_m: Floats) -> Floats:
        pose, xyz_m = new_pose(), np.empty((len(stations_m), 3))
        road = self._road_manager.road_row(stretch.road.id, self._map.source)
        pose["lane"] = self._road_manager.section_lane_row(road, stretch.number, stretch.lane.id)
        trace_lane(self._road_manager.tables, pose, stations_m, xyz_m)
        return xyz_m

    def _add_node(self, node: Face, name: str, passages: list[list[Stretch]]) -> None:
        junction = self._map.junctions.get(name)
        states = [traffic_rules.right_of_way(junction, passage) for passage in passages]
        program = traffic_rules.signal_program(self._map, junction, passages) if junction else None
        kind = JunctionKind.UNREGULATED if passages else JunctionKind.DEAD_END
        if program:
            kind = JunctionKind.TRAFFIC_LIGHT
        elif any(len(passage) > 2 for passage in passages):
            kind = traffic_rules.junction_kind(states, self._map.left_hand)
        faces = [_face(p[end], end == 0) for p in passages for end in (0, -1)] or [node]
        centre = sum(face.road.point(face.s_m) for face in faces) / len(faces)
        z_m = sum(cubics.at(face.road.elevation, face.s_m)[0] for face in faces) / len(faces)
        self._builder.add_junction(name, centre.real, centre.imag, z_m, kind)
        signal = self._builder.add_signal(name, program) if program else NONE
        for index, (passage, state) in enumerate(zip(passages, states, strict=True)):
            source, target, via = self._rows[passage[0]], self._rows[passage[-1]], NONE
            if len(passage) > 2:
                self._builder.add_edge(f":{name}_{index}", name, name, EdgeKind.INTERNAL)
                via = self._add_lane(f":{name}_{index}_0", passage[1:-1], 0, 0)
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


def _face(stretch: Stretch, leaving: bool) -> Face:
    return Face(stretch.road, stretch.number, END if leaving == stretch.with_s else START)


def _is_usable(stretch: Stretch) -> bool:
    return (stretch.lane.two_way or stretch.lane.with_s == stretch.with_s) and users(stretch) != 0


def _adjoin(stretch: Stretch, others: list[Stretch]) -> bool:
    ids = sorted(stretch.road.sections[stretch.number].lanes)
    return any(abs(ids.index(other.lane.id) - ids.index(stretch.lane.id)) == 1 for other in others)


def _structure(stretch: Stretch) -> Structure:
    section = stretch.road.sections[stretch.number]
    middle_m = (section.start_m + section.end_m) / 2
    kinds = [kind for kind, start, end in stretch.road.structures if start <= middle_m <= end]
    return Structure[kinds[0].upper()] if kinds else Structure.GROUND


def _stations(stretch: Stretch) -> Floats:
    """In the order driven: the reference line's knots, and more where they are far apart."""
    section, knots = stretch.road.sections[stretch.number], stretch.road.x[:, 0]
    count = math.ceil((section.end_m - section.start_m) / _LONGEST_CHORD_M)
    inside = knots[(knots > section.start_m) & (knots < section.end_m)]
    even = np.linspace(section.start_m, section.end_m, max(count, 1) + 1)
    stations = np.sort(np.concatenate([even, inside]))
    return stations if stretch.with_s else stations[::-1].copy()
