"""Extends reservations so that they never overlap, and avoids deadlock with a wait-for graph.

`bid` runs on all threads against the reservations of the last round. It settles every vehicle whose
extension concerns nobody else, and `grant` then settles the rest one by one, in order.

A vehicle *obstructs* another if its reservation ends in the other's way; that is an edge of the
graph. No new edge may close a cycle. That one rule makes vehicles give way at crossings, merge in
order and wait outside a narrow passage for those who are in it.
"""

import math

from navcore.arrays import Int32s, Records
from navcore.kernels.geometry import Box, reach_m, separation_m
from navcore.kernels.jit import inline, stage
from navsim.crowd.avoidance.records import (
    MOST_OBSTRUCTED,
    MOST_WATCHED,
    NearbyVehicles,
    Reservation,
    ReservationTable,
    VehicleList,
    has_edge,
)
from navsim.crowd.avoidance.spatial_hash import overlapping
from navsim.crowd.avoidance.sweeps import (
    bars_span,
    enclosing,
    first_box,
    first_crossing_m,
    first_touch_m,
    runs_into,
    stretch_of,
)
from navsim.crowd.kernels.boxes import CORNER_SPEED, stored_box
from navsim.crowd.kernels.prefetch import prefetch_reserved
from navsim.crowd.kernels.records import DRIVING, NOBODY, World
from plant.governors import stopping_distance
from plant.records import Fleet

WATCH_SLACK_M = 1.0
"""What two vehicles may close in a round beyond what their speeds say."""
MOST_RETREATS = 4
"""How often an extension is shortened to keep out of others' ways, before it is dropped."""
LONGEST_CYCLE = 16
EASED = -math.inf
"""For sweeps: two that are too close already may keep the gap that they have."""


@stage
def bid(world: World, table: ReservationTable, found: Int32s, first: int, stop: int) -> None:
    before = table.obstructed[~world.clock.round & 1]
    after = table.obstructed[world.clock.round & 1]
    for i in range(max(first, 0), stop):
        reservation = table.reservations[i]
        prefetch_reserved(table.reservations, world.knots, i)
        reservation.contested, reservation.offer_m = False, reservation.held_m
        reservation.waits_for = NOBODY
        after[i].count = table.watches[i].count = 0
        if not (reservation.present or reservation.entering):
            continue
        closest, count = _neighbours(world, table, i, found)
        close, near = found[:closest], found[:count]
        _watch(world, table, i, close)
        if not world.tuning.avoid:
            reservation.offer_m, reservation.contested = reservation.wanted_m, reservation.entering
        elif reservation.entering:
            reservation.contested = _may_enter(world, table.reservations, reservation, close)
        else:
            _offer(world, table.reservations, reservation, close)
            _list_obstructed(world, table.reservations, reservation, near, after[i])
            for j in after[i].ids[: after[i].count]:
                if not has_edge(before[i], j) and not _obstructs(
                    world, reservation, table.reservations[j]
                ):
                    reservation.contested = True


@stage
def grant(
    world: World, fleet: Fleet, table: ReservationTable, found: Int32s, visits: Int32s
) -> None:
    """`visits` has room for every vehicle twice."""
    reservations, graph = table.reservations, table.obstructed[world.clock.round & 1]
    waiting, vehicles = 0, len(reservations)
    for i in range(vehicles):
        if reservations[i].contested:
            visits[vehicles + waiting] = i
            waiting += 1
        else:
            reservations[i].held_m = reservations[i].offer_m
    contested = visits[vehicles : vehicles + waiting]
    for i in contested:  # until its turn, each obstructs those that it did before
        graph[i] = table.obstructed[~world.clock.round & 1, i]
    for i in contested:
        reservation = reservations[i]
        closest, count = _neighbours(world, table, i, found)
        close, near = found[:closest], found[:count]
        if reservation.entering:
            if world.tuning.avoid and not _may_enter(world, reservations, reservation, close):
                continue
            _enter(world, fleet, reservation, i)
        if world.tuning.avoid:
            _offer(world, reservations, reservation, close)
            _avoid_cycles(world, table, i, near, visits)
        reservation.held_m = reservation.offer_m


@stage
def _neighbours(world: World, table: ReservationTable, i: int, found: Int32s) -> tuple[int, int]:
    """List those whose spans come near this one's reach. Gives how many of them, at the front
    of the list, have their own reach near it, and how many there are."""
    reservations, reach = table.reservations, stored_box(table.reservations[i].reach)
    near_m = max(
        2.0 * world.tuning.margin_m + WATCH_SLACK_M, world.vehicle_stats[i].least_clearance_m
    )
    wide_m, high_m = reach_m(reach, 1.0, 0.0) + near_m, reach_m(reach, 0.0, 1.0) + near_m
    x_m, y_m = reach.x_m, reach.y_m
    count = overlapping(table.grid, x_m - wide_m, y_m - high_m, x_m + wide_m, y_m + high_m, found)
    close = kept = 0
    for j in found[:count]:
        if j == i:
            continue
        found[kept] = j
        if separation_m(reach, stored_box(reservations[j].reach)) < near_m:
            found[kept], found[close] = found[close], j
            close += 1
        kept += 1
    return close, kept


@inline
def _watch(world: World, table: ReservationTable, i: int, close: Int32s) -> None:
    """Note the least clearance, and the vehicles that this one could touch within the round."""
    reservation, stats, watch = table.reservations[i], world.vehicle_stats[i], table.watches[i]
    body = stored_box(reservation.body)
    for j in close:
        other = table.reservations[j]
        apart_m = separation_m(body, stored_box(other.body))
        closing_m = CORNER_SPEED * (reservation.speed_mps + other.speed_mps) * world.clock.round_s
        if j < i and apart_m < closing_m + WATCH_SLACK_M:
            _add_watched(table.reservations, body, watch, j, apart_m)
        if (
            reservation.present
            and other.present
            and _is_footprint_only(reservation)
            and _is_footprint_only(other)
        ):
            stats.least_clearance_m = min(stats.least_clearance_m, max(apart_m, 0.0))


@inline
def _is_footprint_only(reservation: Reservation) -> bool:
    """Whether `body` is just the footprint."""
    return stored_box(reservation.body).half_length_m == reservation.half_length_m


@stage
def _add_watched(
    reservations: Records, body: Box, watch: NearbyVehicles, j: int, apart_m: float
) -> None:
    """A full list keeps the nearest."""
    if watch.count < MOST_WATCHED:
        watch.ids[watch.count] = j
        watch.count += 1
        return
    farthest = NOBODY
    for place in range(MOST_WATCHED):
        size_m = separation_m(body, stored_box(reservations[watch.ids[place]].body))
        if size_m > apart_m:
            farthest, apart_m = place, size_m
    if farthest != NOBODY:
        watch.ids[farthest] = j


@inline
def _conflict_m(world: World, reservation: Reservation, to_m: float, other: Reservation) -> float:
    """Where an extension up to `to_m` first comes too close to what the other holds."""
    knots, gap_m = world.knots, 2.0 * world.tuning.margin_m
    mine = stretch_of(reservation, reservation.held_m, to_m)
    body_m = first_touch_m(knots, mine, stored_box(other.body), gap_m, EASED)
    mine = stretch_of(reservation, reservation.held_m, min(to_m, body_m))
    theirs = stretch_of(other, other.from_m, other.held_m)
    return min(body_m, first_crossing_m(knots, mine, theirs, gap_m, EASED))


@stage
def _offer(world: World, reservations: Records, reservation: Reservation, close: Int32s) -> None:
    """As much of what it wants as keeps a gap from all that others hold."""
    reservation.offer_m, reservation.waits_for = reservation.wanted_m, NOBODY
    if reservation.wanted_m == reservation.held_m or len(close) == 0:
        return
    knots, gap_m = world.knots, 2.0 * world.tuning.margin_m
    probed = stretch_of(reservation, reservation.held_m, reservation.probe_m)
    extension = enclosing(knots, probed, first_box(knots, probed))
    for j in close:
        other = reservations[j]
        if not other.present or separation_m(extension, stored_box(other.reach)) >= gap_m:
            continue
        limit_m = _conflict_m(world, reservation, reservation.probe_m, other) - world.tuning.gap_m
        if limit_m < reservation.offer_m:
            reservation.offer_m, reservation.waits_for = max(limit_m, reservation.held_m), j
        if reservation.offer_m > reservation.held_m and not reservation.contested:
            mine = stretch_of(reservation, reservation.held_m, reservation.offer_m)
            theirs = stretch_of(other, other.held_m, other.wanted_m)
            reservation.contested = first_crossing_m(knots, mine, theirs, gap_m, gap_m) < math.inf


@inline
def _box_at(knots: Records, reservation: Reservation, s_m: float) -> Box:
    if s_m == reservation.from_m:
        return stored_box(reservation.body)
    return first_box(knots, stretch_of(reservation, s_m, s_m))


@inline
def _is_in_way(world: World, box: Box, other: Reservation) -> bool:
    gap_m = 2.0 * world.tuning.margin_m
    if other.horizon_m <= other.held_m:
        return False
    if bars_span(box, other):
        return True
    if separation_m(box, stored_box(other.span)) >= gap_m:
        return False
    if runs_into(
        world.knots, stretch_of(other, other.from_m, other.horizon_m), stored_box(other.body), box
    ):
        return True
    way = stretch_of(other, other.held_m, other.horizon_m)
    return first_touch_m(world.knots, way, box, gap_m, EASED) < math.inf


@stage
def _obstructs(world: World, reservation: Reservation, other: Reservation) -> bool:
    return _is_in_way(world, _box_at(world.knots, reservation, reservation.held_m), other)


@stage
def _list_obstructed(
    world: World, reservations: Records, reservation: Reservation, near: Int32s, edges: VehicleList
) -> None:
    """Those whom it would obstruct with its offer."""
    end, count = _box_at(world.knots, reservation, reservation.offer_m), 0
    for j in near:
        if reservations[j].present and _is_in_way(world, end, reservations[j]):
            place = count if count < MOST_OBSTRUCTED else _farther_than(reservations, end, edges, j)
            if place != NOBODY:
                edges.ids[place] = j
                count = max(count, place + 1)
    edges.count = count


@stage
def _farther_than(reservations: Records, box: Box, edges: VehicleList, j: int) -> int:
    """The place in a full list of the one that is farthest from the box, unless `j` is farther."""
    farthest, most_m2 = NOBODY, _squared_distance_m2(box, reservations[j])
    for place in range(MOST_OBSTRUCTED):
        squared_m2 = _squared_distance_m2(box, reservations[edges.ids[place]])
        if squared_m2 > most_m2:
            farthest, most_m2 = place, squared_m2
    return farthest


@inline
def _squared_distance_m2(box: Box, other: Reservation) -> float:
    body = stored_box(other.body)
    return (body.x_m - box.x_m) ** 2 + (body.y_m - box.y_m) ** 2


@stage
def _avoid_cycles(
    world: World, table: ReservationTable, i: int, near: Int32s, visits: Int32s
) -> None:
    """Shorten the offer until it closes no new cycle in the wait-for graph."""
    reservations, graph = table.reservations, table.obstructed[world.clock.round & 1]
    tuning = world.tuning
    reservation, edges = reservations[i], graph[i]
    for retreat in range(MOST_RETREATS + 1):
        _list_obstructed(world, reservations, reservation, near, edges)
        offered_m = reservation.offer_m
        for j in edges.ids[: edges.count if offered_m > reservation.held_m else 0]:
            other = reservations[j]
            if _obstructs(world, reservation, other) or _is_deadlocked_with(
                world, reservations, i, j
            ):
                continue
            if _has_path(reservations, graph, j, i, visits):
                mine = stretch_of(reservation, reservation.held_m, offered_m)
                way = stretch_of(other, other.held_m, other.horizon_m)
                entry_m = first_crossing_m(world.knots, mine, way, 2.0 * tuning.margin_m, EASED)
                if entry_m == math.inf or retreat + 1 >= MOST_RETREATS:
                    entry_m = reservation.held_m
                reservation.offer_m = max(
                    min(reservation.offer_m, entry_m - tuning.gap_m), reservation.held_m
                )
                reservation.waits_for = j
        if reservation.offer_m == offered_m:
            return


@inline
def _is_deadlocked_with(world: World, reservations: Records, i: int, j: int) -> bool:
    """Whether `j` has long been waiting for `i` in turn, so that giving way helps nobody.

    Only the last of such a cycle to be settled sees that it closes, so only one breaks the rule.
    """
    if world.clock.time_s - reservations[i].gained_s < world.tuning.patience_s:
        return False
    for _ in range(LONGEST_CYCLE):
        j = reservations[j].waits_for
        if j == NOBODY:
            return False
        if j == i:
            return True
    return False


@stage
def _has_path(reservations: Records, graph: Records, start: int, end: int, visits: Int32s) -> bool:
    """Whether `start` obstructs `end`, directly or through others: a breadth-first search."""
    visits[0], count, done, reservations[start].visited = start, 1, 0, True
    while done < count and not reservations[end].visited:
        edges = graph[visits[done]]
        done += 1
        for j in edges.ids[: edges.count]:
            if not reservations[j].visited:
                visits[count], reservations[j].visited = j, True
                count += 1
    is_reached = reservations[end].visited
    for j in visits[:count]:
        reservations[j].visited = False
    return is_reached


@stage
def _may_enter(
    world: World, reservations: Records, reservation: Reservation, close: Int32s
) -> bool:
    """Whether nobody holds the ground where it starts, or needs to stop if it starts moving."""
    body, gap_m = stored_box(reservation.body), 2.0 * world.tuning.margin_m
    stop_m = _entry_stop_m(world, reservation)
    for j in close:
        other = reservations[j]
        if not other.present:
            continue
        piece_m = first_touch_m(
            world.knots, stretch_of(other, other.from_m, other.held_m), body, gap_m, gap_m
        )
        if (
            separation_m(body, stored_box(other.body)) < gap_m
            or min(piece_m, _conflict_m(world, reservation, stop_m, other)) < math.inf
        ):
            reservation.waits_for = j
            return False
    return True


@inline
def _entry_stop_m(world: World, reservation: Reservation) -> float:
    needed_m = stopping_distance(reservation.speed_mps, reservation.brake_mps2, world.clock.round_s)
    return min(reservation.from_m + needed_m, reservation.wanted_m)


@inline
def _enter(world: World, fleet: Fleet, reservation: Reservation, i: int) -> None:
    world.agents[i].phase, fleet.states[i].active = DRIVING, True
    reservation.present, reservation.entering = True, False
    reservation.held_m = _entry_stop_m(world, reservation)
    world.vehicle_stats[i].start_s = reservation.moved_s = reservation.gained_s = world.clock.time_s
