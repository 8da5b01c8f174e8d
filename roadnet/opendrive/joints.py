"""Works out which lane ends touch, from links between sections, roads and junctions."""

from collections.abc import Iterator
from typing import NamedTuple

from navcore.errors import warn
from roadnet.opendrive.model import END, START, Connection, Lane, Road, RoadMap, Section


class Face(NamedTuple):
    """One end of a lane section."""

    road: Road
    number: int
    end: int

    @property
    def section(self) -> Section:
        return self.road.sections[self.number]

    @property
    def s_m(self) -> float:
        return self.section.station_m(self.end)

    @property
    def is_road_end(self) -> bool:
        return self.number == self.road.section_at(self.end)


class Tip(NamedTuple):
    """One end of a lane."""

    face: Face
    lane: Lane


def road_face(road: Road, end: int) -> Face:
    return Face(road, road.section_at(end), end)


def faces(road_map: RoadMap) -> Iterator[Face]:
    for road in road_map.roads.values():
        for index in range(len(road.sections)):
            yield from (Face(road, index, START), Face(road, index, END))


def opposite(road_map: RoadMap, face: Face) -> Face | None:
    """The section that carries on from `face`; None at a junction or where the road ends."""
    if not face.is_road_end:
        return Face(face.road, face.number + (1 if face.end == END else -1), 1 - face.end)
    link = face.road.links[face.end]
    if link is None or link.is_junction or link.id not in road_map.roads:
        return None
    other = road_map.roads[link.id]
    return road_face(other, _nearest_end(other, face) if link.end is None else link.end)


def find_joints(road_map: RoadMap) -> dict[Tip, list[Tip]]:
    """For each lane end, those that it touches: first the ones that it names itself."""
    named = list(_lane_links(road_map))
    for junction in road_map.junctions.values():
        for connection in junction.connections:
            named += _junction_links(road_map, junction.id, connection)
    joints: dict[Tip, list[Tip]] = {}
    for here, there in named + [(there, here) for here, there in named]:
        if there not in joints.setdefault(here, []):
            joints[here].append(there)
    return joints


def _lane_links(road_map: RoadMap) -> Iterator[tuple[Tip, Tip]]:
    for face in faces(road_map):
        if other := opposite(road_map, face):
            pairs = [(n, m) for n, lane in face.section.lanes.items() for m in lane.links[face.end]]
            yield from _tips(face, other, pairs or _unstated_pairs(face, other))


def _unstated_pairs(face: Face, other: Face) -> list[tuple[int, int]]:
    """Where neither section names a lane of the other, lanes carry on by their number."""
    if any(lane.links[other.end] for lane in other.section.lanes.values()):
        return []
    if face.road is not other.road and (face.road.junction or other.road.junction):
        return []
    sign = -1 if face.end == other.end else 1
    return [(lane_id, sign * lane_id) for lane_id in face.section.lanes]


def _junction_links(
    road_map: RoadMap, junction_id: str, connection: Connection
) -> list[tuple[Tip, Tip]]:
    incoming, outgoing = (road_map.roads.get(name) for name in connection[:2])
    if incoming is None or outgoing is None:
        missing = connection.incoming if incoming is None else connection.outgoing
        warn(f"junction {junction_id} names road {missing}, which the map lacks; it is left out")
        return []
    ends = [
        end
        for end, link in enumerate(incoming.links)
        if link and link.is_junction and link.id == junction_id
    ]
    outgoing_end = connection.outgoing_end
    if outgoing_end is None:
        outgoing_end = _nearest_end(outgoing, road_face(incoming, ends[0] if ends else END))
    entry = road_face(outgoing, outgoing_end)
    approach = road_face(incoming, ends[0] if len(ends) == 1 else _nearest_end(incoming, entry))
    return list(_tips(approach, entry, connection.lanes))


def _tips(face: Face, other: Face, pairs: list[tuple[int, int]]) -> Iterator[tuple[Tip, Tip]]:
    here, there = face.section.lanes, other.section.lanes
    for own, linked in pairs:
        if own in here and linked in there:
            yield Tip(face, here[own]), Tip(other, there[linked])


def _nearest_end(road: Road, face: Face) -> int:
    point = face.road.point(face.s_m)
    return min((START, END), key=lambda end: abs(road.point(end * road.length_m) - point))
