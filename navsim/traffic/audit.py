"""Counts collisions and red-light violations, from the vehicles' positions alone.

It reads none of the queues, reservations, tickets or zones by which drivers avoid them. A body is
the stretch of track from a vehicle's tail to its front, as wide as the vehicle. Bodies on crossing
passages are compared as capsules, and external vehicles as boxes, by separating axes.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Int32, Int32s, Record, Records
from navcore.kernels.geometry import Box, separation_m
from navcore.kernels.intrinsics import prefetch, prefetch_fields
from navcore.kernels.linked_jit import inline, kernel
from navcore.kernels.pinning import PinnedCalls
from navsim.traffic.rules.junctions.signals import Signals
from navsim.traffic.rules.places import HEADROOM_M, box_of, may_meet
from navsim.traffic.rules.prefetch import FAR, NEAR, SOON, should_prefetch
from navsim.traffic.rules.records import NONE, Car, Sim, Status, Track, as_int
from navsim.traffic.setup.tracks import CELL_M
from roadnet.geometry import lane_pose, project_on_segment
from roadnet.tables import LinkState

TOLERANCE_M = 0.01
SAMPLE_M = 0.5
BEND_M = 1.0
"""How far a body that bends with its track may lie outside its straight box."""
MAX_CONTACTS = 1 << 14


class BodySegment(Record):
    """The part of a body that lies on one track."""

    from_m: float
    to_m: float
    tail_m: float
    """Where the whole body begins, measured on this track."""
    car: Int32
    track: Int32
    next: Int32
    """In the same cell."""
    cell: Int32


class ContactSearch(NamedTuple):
    cells: Int32s
    """The first segment of each stretch of lane, and of each junction."""
    segments: Records
    contacts: Int32s
    """[MAX_CONTACTS, 2]"""
    counts: Int32s
    """Of segments, and of contacts."""


class Audit:
    def __init__(self, cell_count: int) -> None:
        self.collisions = 0
        self.red_light_violations = 0
        self.touching: set[tuple[int, int]] = set()
        """The pairs in contact now. An external vehicle without a car is -2 less its key."""
        self.onsets: list[tuple[int, int]] = []
        """Those of them that were not in the tick before."""
        self._call = PinnedCalls().call
        self._search = ContactSearch(
            np.full(cell_count, NONE, np.int32),
            BodySegment.zeros(256),
            np.zeros((MAX_CONTACTS, 2), np.int32),
            np.zeros(2, np.int32),
        )

    def count_contacts(self, sim: Sim, points: Records, externals: Records) -> None:
        while not self._call(_find_contacts, sim, points, self._search):
            self._search = self._search._replace(
                segments=BodySegment.zeros(2 * len(self._search.segments))
            )
        if len(externals):
            _find_external_contacts(sim, externals, self._search)
        count, self.onsets = self._search.counts[1], []
        if count or self.touching:
            touching = {(min(pair), max(pair)) for pair in self._search.contacts[:count].tolist()}
            self.onsets = sorted(touching - self.touching)
            self.collisions += len(self.onsets)
            self.touching = touching

    def count_violations(self, signals: Signals, tracks: Records, crossed: Int32s) -> None:
        self.red_light_violations += self._call(_count_red, signals, tracks, crossed)


@kernel
def _count_red(signals: Signals, tracks: Records, crossed: Int32s) -> int:
    count = 0
    for index in crossed:
        passage = tracks[index]
        light = signals.shown[
            signals.controllers[passage.signal].first_light + passage.signal_index
        ]
        count += light == LinkState.RED or light == LinkState.RED_YELLOW
    return count


@kernel
def _find_contacts(sim: Sim, points: Records, search: ContactSearch) -> bool:
    """Returns False if the segments ran out."""
    search.counts[0], search.counts[1] = 0, 0
    for row in range(sim.run[0].active_count):
        if should_prefetch(sim, row):
            _fetch_ahead(sim, search, row)
        car = sim.cars[sim.active[row]]
        if car.status != Status.DRIVING or car.has_plant:
            continue
        _add_segment(sim, points, search, car, sim.tracks[car.track], car.pos_m)
        index = car.oldest_visit if car.pos_m < car.length_m else NONE
        while index != NONE and sim.visits[index].line_m < car.odometer_m:
            visit = sim.visits[index]
            passage, past_m = sim.tracks[visit.passage], car.odometer_m - visit.line_m
            lane = sim.tracks[passage.from_lane]
            _add_segment(sim, points, search, car, lane, lane.length_m + past_m)
            if passage.index != car.track:
                _add_segment(sim, points, search, car, passage, past_m)
            index = visit.next
    for row in range(search.counts[0]):
        search.cells[search.segments[row].cell] = NONE
    return search.counts[0] < len(search.segments)


@inline
def _fetch_ahead(sim: Sim, search: ContactSearch, row: int) -> None:
    prefetch_fields(sim.cars, sim.active[row + FAR], "pos_m", "status")
    prefetch_fields(sim.tracks, sim.cars[sim.active[row + SOON]].track, "length_m", "first_cell")
    car = sim.cars[sim.active[row + NEAR]]
    if car.status == Status.DRIVING:
        prefetch(search.cells, sim.tracks[car.track].first_cell + int(car.pos_m / CELL_M))


@inline
def _add_segment(
    sim: Sim, points: Records, search: ContactSearch, car: Car, track: Track, front_m: float
) -> None:
    """Add the part of a body that lies on a track, and compare it with those added before."""
    tail_m = front_m - car.length_m
    from_m, to_m = max(tail_m, 0.0), min(front_m, track.length_m)
    if from_m >= to_m:
        return
    first, last = (int(from_m / CELL_M), int(to_m / CELL_M)) if track.to_lane == NONE else (0, 0)
    for cell in range(track.first_cell + first, track.first_cell + last + 1):
        if search.counts[0] == len(search.segments):
            return
        segment = search.segments[search.counts[0]]
        segment.from_m, segment.to_m, segment.tail_m = from_m, to_m, tail_m
        segment.car, segment.track, segment.cell = car.index, track.index, cell
        segment.next, search.cells[cell] = search.cells[cell], search.counts[0]
        search.counts[0] += 1
        index = segment.next
        while index != NONE:
            other = search.segments[index]
            if other.track == segment.track:
                touches = min(to_m, other.to_m) - max(from_m, other.from_m) > TOLERANCE_M
            else:
                touches = _are_near(car, sim.cars[other.car]) and _overlap(
                    sim, points, segment, other
                )
            if touches and other.car != segment.car:
                _add_contact(search, as_int(segment.car), as_int(other.car))
            index = other.next


@inline
def _add_contact(search: ContactSearch, first: int, second: int) -> None:
    if search.counts[1] < len(search.contacts):
        search.contacts[search.counts[1], 0], search.contacts[search.counts[1], 1] = first, second
        search.counts[1] += 1


@inline
def _are_near(car: Car, other: Car) -> bool:
    """No part of a body lies further from its front than it is long."""
    near_m = car.length_m + other.length_m + BEND_M
    return (car.x_m - other.x_m) ** 2 + (car.y_m - other.y_m) ** 2 < near_m**2


@inline
def _are_foes(sim: Sim, passage: Track, other: int) -> bool:
    """Passages that the network does not call foes may be drawn close, or on two levels."""
    for row in range(passage.first_conflict, passage.first_conflict + passage.conflict_count):
        if sim.zone_others[row] == other:
            return True
    return False


@inline
def _capsule(sim: Sim, segment: BodySegment) -> tuple[float, float, float]:
    """The segment as a capsule: the ends of its centre line, and its radius."""
    car = sim.cars[segment.car]
    radius_m = 0.5 * min(sim.drivers[car.driver].width_m, car.length_m)
    from_m = max(segment.from_m, segment.tail_m + radius_m)
    return from_m, min(segment.to_m, segment.tail_m + car.length_m - radius_m), radius_m


@inline
def _overlap(sim: Sim, points: Records, segment: BodySegment, other: BodySegment) -> bool:
    """Whether bodies on two passages overlap."""
    if not _are_foes(sim, sim.tracks[segment.track], other.track):
        return False
    if separation_m(box_of(sim, sim.cars[segment.car]), box_of(sim, sim.cars[other.car])) > BEND_M:
        return False
    from_m, to_m, radius_m = _capsule(sim, segment)
    other_from_m, other_to_m, other_radius_m = _capsule(sim, other)
    if from_m > to_m or other_from_m > other_to_m:
        return False
    track, steps = sim.tracks[other.track], int((to_m - from_m) / SAMPLE_M) + 1
    for step in range(steps + 1):
        here = lane_pose(sim.tracks, points, segment.track, from_m + (to_m - from_m) * step / steps)
        for point in range(track.first_point, track.first_point + track.point_count - 1):
            s_m = project_on_segment(points, other.track, point, here.x_m, here.y_m).s_m
            there = lane_pose(
                sim.tracks, points, other.track, min(max(s_m, other_from_m), other_to_m)
            )
            apart_m = math.hypot(there.x_m - here.x_m, there.y_m - here.y_m)
            if apart_m < radius_m + other_radius_m - TOLERANCE_M:
                return True
    return False


@kernel
def _find_external_contacts(sim: Sim, externals: Records, search: ContactSearch) -> None:
    """These need not keep to lanes, so their boxes are compared with every vehicle near."""
    for row in range(len(externals)):
        external = externals[row]
        box, name = _external_box(externals, row), _external_id(externals, row)
        for place in range(sim.run[0].active_count):
            car = sim.cars[sim.active[place]]
            near_m = external.length_m + external.width_m + car.length_m
            if abs(car.x_m - external.x_m) > near_m or abs(car.y_m - external.y_m) > near_m:
                continue
            if car.status != Status.DRIVING or car.has_plant:
                continue
            is_level = not abs(car.z_m - external.z_m) > HEADROOM_M
            is_level = is_level and _may_meet(sim, name, as_int(car.index))
            if is_level and separation_m(box, box_of(sim, car)) < -TOLERANCE_M:
                _add_contact(search, name, as_int(car.index))
        # Collisions among external vehicles are counted by whatever moves them.
        for other in range(len(externals) if external.has_car else 0):
            is_level = not abs(externals[other].z_m - external.z_m) > HEADROOM_M
            if (
                other != row
                and is_level
                and separation_m(box, _external_box(externals, other)) < 0.0
                and _may_meet(sim, name, _external_id(externals, other))
            ):
                _add_contact(search, name, _external_id(externals, other))


@inline
def _external_id(externals: Records, row: int) -> int:
    return externals[row].car if externals[row].has_car else -2 - externals[row].key


@inline
def _external_box(externals: Records, row: int) -> Box:
    external = externals[row]
    cos, sin = math.cos(external.heading_rad), math.sin(external.heading_rad)
    return Box(
        external.x_m, external.y_m, cos, sin, 0.5 * external.length_m, 0.5 * external.width_m
    )


@inline
def _may_meet(sim: Sim, name: int, other: int) -> bool:
    if min(name, other) < 0:
        return True
    one, two = sim.cars[name], sim.cars[other]
    if one.status != Status.DRIVING or two.status != Status.DRIVING:
        return True
    return may_meet(sim.tracks[one.track], sim.tracks[two.track])
