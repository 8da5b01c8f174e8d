"""Finds which lane ends touch, from the links between sections, roads and junctions."""

from collections.abc import Iterator
from typing import NamedTuple

from navcore.errors import warn
from roadnet.opendrive.model import END, START, Connection, Lane, LaneSection, Road, RoadMap


class SectionEnd(NamedTuple):
    """One end of a lane section."""

    road: Road
    number: int
    end: int

    @property
    def section(self) -> LaneSection:
        return self.road.sections[self.number]

    @property
    def s_m(self) -> float:
        return self.section.station_m(self.end)

    @property
    def is_road_end(self) -> bool:
        return self.number == self.road.section_at(self.end)


class LaneEnd(NamedTuple):
    """One end of a lane."""

    section_end: SectionEnd
    lane: Lane


def road_end(road: Road, end: int) -> SectionEnd:
    return SectionEnd(road, road.section_at(end), end)


def section_ends(road_map: RoadMap) -> Iterator[SectionEnd]:
    for road in road_map.roads.values():
        for index in range(len(road.sections)):
            yield from (SectionEnd(road, index, START), SectionEnd(road, index, END))


def opposite(road_map: RoadMap, here: SectionEnd) -> SectionEnd | None:
    """The section that carries on from `here`; None at a junction or where the road ends."""
    if not here.is_road_end:
        return SectionEnd(here.road, here.number + (1 if here.end == END else -1), 1 - here.end)
    link = here.road.links[here.end]
    if link is None or link.is_junction or link.id not in road_map.roads:
        return None
    other = road_map.roads[link.id]
    return road_end(other, _nearest_end(other, here) if link.end is None else link.end)


def find_lane_links(road_map: RoadMap) -> dict[LaneEnd, list[LaneEnd]]:
    """For each lane end, those that it touches: first the ones that it names itself."""
    named = list(_stated_links(road_map))
    for junction in road_map.junctions.values():
        for connection in junction.connections:
            named += _junction_links(road_map, junction.id, connection)
    lane_links: dict[LaneEnd, list[LaneEnd]] = {}
    for here, there in named + [(there, here) for here, there in named]:
        if there not in lane_links.setdefault(here, []):
            lane_links[here].append(there)
    return lane_links


def _stated_links(road_map: RoadMap) -> Iterator[tuple[LaneEnd, LaneEnd]]:
    for here in section_ends(road_map):
        if other := opposite(road_map, here):
            pairs = [(n, m) for n, lane in here.section.lanes.items() for m in lane.links[here.end]]
            yield from _lane_end_pairs(here, other, pairs or _unstated_pairs(here, other))


def _unstated_pairs(here: SectionEnd, other: SectionEnd) -> list[tuple[int, int]]:
    """Where neither section names a lane of the other, lanes carry on by their number."""
    if any(lane.links[other.end] for lane in other.section.lanes.values()):
        return []
    if here.road is not other.road and (here.road.junction or other.road.junction):
        return []
    sign = -1 if here.end == other.end else 1
    return [(lane_id, sign * lane_id) for lane_id in here.section.lanes]


def _junction_links(
    road_map: RoadMap, junction_id: str, connection: Connection
) -> list[tuple[LaneEnd, LaneEnd]]:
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
        outgoing_end = _nearest_end(outgoing, road_end(incoming, ends[0] if ends else END))
    entry = road_end(outgoing, outgoing_end)
    approach = road_end(incoming, ends[0] if len(ends) == 1 else _nearest_end(incoming, entry))
    return list(_lane_end_pairs(approach, entry, connection.lanes))


def _lane_end_pairs(
    here: SectionEnd, other: SectionEnd, pairs: list[tuple[int, int]]
) -> Iterator[tuple[LaneEnd, LaneEnd]]:
    lanes, others = here.section.lanes, other.section.lanes
    for own, linked in pairs:
        if own in lanes and linked in others:
            yield LaneEnd(here, lanes[own]), LaneEnd(other, others[linked])


def _nearest_end(road: Road, here: SectionEnd) -> int:
    point = here.road.point(here.s_m)
    return min((START, END), key=lambda end: abs(road.point(end * road.length_m) - point))
