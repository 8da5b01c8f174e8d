"""What each edge and turn takes of one vehicle at one load: its losses, and its time.

Every section is driven once with the speed profile and the energy ledger, between the speeds that
its best neighbours allow. A slower turn also pays for what it adds to the edge before it, whose end
is driven again for it, and for regaining the speed of the edge after it.

Recovery makes energy costs negative. Johnson reweighting removes that, with the potential energy
m g z as the potential: the search runs on losses, which are what leaves the source less the
potential and kinetic energy gained. Losses are never negative, and from one place to another they
differ from the energy by m g Δz alone, so both have the same best route.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Float32, Float32s, Floats, Ints, Record, Records
from navcore.kernels.heap import empty_size
from navcore.kernels.jit import inline, kernel, stage
from navcore.kernels.threads import map_items
from planners.road.costing.workspace import (
    Ahead,
    Driver,
    ProfileWorkspace,
    drive_section,
    entry_speeds,
    limit_again,
    limit_section,
    new_profile_workspace,
)
from planners.road.graph.sections import DrivenSpan, RoadTables, Section, whole
from plant.energy.model import Ledger, max_accel_mps2, spend
from plant.tracking.records import PathPoint
from plant.tracking.speed_profile import CRAWL_MPS, held_speed_mps, usual_accel
from roadnet.geometry import segment_at

_SECTIONS_PER_TASK = 4096
_NEIGHBOURS_AHEAD = 4
"""How many edges before and after an edge may limit the speeds at its ends."""
_LEAST_ACCEL_MPS2 = 0.1
_SAME_SPEED_MPS, _SAME_SWING_M = 0.3, 1.0
_SETTLING_MPS2 = 0.6
"""A start or a stop sways the speed for as far as it takes to reach the limit at this rate."""


class LossAndTime(Record):
    loss_j: Float32
    time_s: Float32


class EndSpeeds(Record):
    """An edge's speeds at its ends: first the most that its turns allow, then as driven."""

    entry_mps: float
    exit_mps: float
    wanted_entry_mps: float
    wanted_exit_mps: float


class Losses(NamedTuple):
    points: Records
    """Per point of the graph, from its lane's start."""
    turns: Records
    ends: Records


NO_LOSSES = Losses(LossAndTime.zeros(0), LossAndTime.zeros(0), EndSpeeds.zeros(0))


class _Entry(Record):
    """The squares of the speeds at which a section may be entered."""

    free_mps2: float
    """If nothing follows it."""
    braking_mps2: float
    """If it ends at rest: so, by how much the square can be lowered along it."""
    wanted_mps2: float
    coasting_mps2: float
    """The same two for the wanted speed, above which the driver coasts."""


def measure_losses(roads: RoadTables, driver: Driver) -> Losses:
    """Drive every section once."""
    ends = _best_end_speeds(roads, driver)
    losses = Losses(LossAndTime.zeros(len(roads.points)), LossAndTime.zeros(len(roads.turns)), ends)
    driven_mps = np.zeros(len(roads.points), np.float32)
    _for_sections(_drive_edges, roads, driver, roads.edges, losses, driven_mps)
    _for_sections(_drive_turns, roads, driver, roads.turns, losses, driven_mps)
    return losses


def measure_parts(
    roads: RoadTables, driver: Driver, losses: Losses, edges: Ints, from_m: Floats, to_m: Floats
) -> Records:
    """The `LossAndTime` of parts of edges. Each is driven from rest at `from_m` to rest at `to_m`;
    where one is NaN, the part runs to that end of the edge, and meets the speed that is priced."""
    parts, work = LossAndTime.zeros(len(edges)), new_profile_workspace(roads.most_waypoints)
    _drive_parts(roads, driver, work, losses, edges.copy(), from_m, to_m, parts)
    return parts


def _for_sections(
    run: Callable[..., None], roads: RoadTables, driver: Driver, sections: Records, *more: object
) -> None:
    """Spread a kernel over the open sections, on all threads."""
    rows = np.flatnonzero(sections["lane_count"])

    def task(first: int) -> None:
        work = new_profile_workspace(2 * roads.most_waypoints)
        run(roads, driver, work, rows[first : first + _SECTIONS_PER_TASK], *more)

    tasks = range(0, len(rows), _SECTIONS_PER_TASK)
    map_items(task, tasks, "Pricing the roads" if len(tasks) > 1 else "")


def _best_end_speeds(roads: RoadTables, driver: Driver) -> Records:
    """Each edge's `EndSpeeds` after its fastest way in, and before its fastest way out."""
    edges, turns = _Entry.zeros(len(roads.edges)), _Entry.zeros(len(roads.turns))
    for sections, entries in ((roads.edges, edges), (roads.turns, turns)):
        _for_sections(_limit_sections, roads, driver, sections, sections, entries)
    before, after = roads.turns["before"].copy(), roads.turns["after"].copy()
    twice_mps2 = 2 * driver.styles["usual_accel_mps2"][0]

    def best(edge: Ints, turn_mps2: Floats, possible_mps2: Floats) -> Floats:
        most_mps2 = np.zeros(len(edges))
        np.maximum.at(most_mps2, edge, np.minimum(turn_mps2, possible_mps2))
        return most_mps2

    def exit_mps2(free: str, falling: str) -> tuple[Floats, Floats]:
        entering = edges[free]
        for _ in range(_NEIGHBOURS_AHEAD):
            leaving = best(before, turns[free], entering[after] + turns[falling])
            entering = np.minimum(edges[free], leaving + edges[falling])
        return entering, leaving

    leaving_mps2 = top_mps2 = roads.speeds_mps[roads.section_lanes[: len(edges)]] ** 2
    for _ in range(_NEIGHBOURS_AHEAD):
        coming_mps2 = leaving_mps2[before] + twice_mps2 * roads.turns["length_m"]
        entry_mps2 = best(after, turns["free_mps2"], coming_mps2)
        leaving_mps2 = np.minimum(top_mps2, entry_mps2 + twice_mps2 * roads.edges["length_m"])
    ends = EndSpeeds.zeros(len(edges))
    ends["exit_mps"] = np.sqrt(exit_mps2("free_mps2", "braking_mps2")[1])
    wanted_mps = np.sqrt(exit_mps2("wanted_mps2", "coasting_mps2"))
    ends["wanted_entry_mps"], ends["wanted_exit_mps"] = wanted_mps
    # A driver seeks no more than the wanted speed; to price more would charge for spurts not made.
    ends["entry_mps"] = np.minimum(np.sqrt(entry_mps2), wanted_mps[0])
    return ends


@kernel
def _limit_sections(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    rows: Ints,
    sections: Records,
    entries: Records,
) -> None:
    for row in rows:
        section, entry, first = sections[row], entries[row], empty_size()
        free = Ahead(math.inf, math.inf)
        end = limit_section(roads, driver, work, first, section, whole(section), free)
        free = entry_speeds(work, first)
        limit_again(driver, work, first, end, Ahead(0.0, math.inf))
        halt = entry_speeds(work, first)
        entry.free_mps2, entry.wanted_mps2 = free.limit_mps**2, free.wanted_mps**2
        entry.braking_mps2, entry.coasting_mps2 = halt.limit_mps**2, halt.wanted_mps**2


@kernel
def _drive_edges(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    edges: Ints,
    losses: Losses,
    driven_mps: Float32s,
) -> None:
    """`driven_mps` gets the speed at each point of the graph."""
    model, grip = driver.models[0], driver.styles[0].grip
    for edge in edges:
        section, speeds = roads.edges[edge], losses.ends[edge]
        lane = roads.lanes[roads.section_lanes[section.first_lane]]
        grade = roads.points[lane.first_point].grade
        entry_mps = held_speed_mps(model, speeds.entry_mps, grade, model.rolling, grip)
        ahead = Ahead(speeds.exit_mps, speeds.wanted_exit_mps)
        end = limit_section(roads, driver, work, empty_size(), section, whole(section), ahead)
        drive_section(driver, work, empty_size(), end, entry_mps, 0.0)
        last = end - 1
        speeds.entry_mps, speeds.exit_mps = work.path[0].speed_mps, work.path[last].speed_mps
        at, driven_mps[lane.first_point] = 0, speeds.entry_mps
        for point in range(lane.first_point + 1, lane.first_point + lane.point_count):
            while at < last and work.path[at].distance_m < roads.points[point].s_m - 1e-6:
                at += 1
            own = losses.points[point]
            own.loss_j = max(
                _loss_j(driver, work.path[0], work.path[at]), losses.points[point - 1].loss_j
            )
            own.time_s, driven_mps[point] = work.path[at].time_s, work.path[at].speed_mps


@kernel
def _drive_turns(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    turns: Ints,
    losses: Losses,
    driven_mps: Float32s,
) -> None:
    """An edge's turns lie together, and those that are about as slow share one approach."""
    known_turn, known_entry, approach = (
        roads.turns[turns[0]],
        Ahead(math.inf, math.inf),
        (0.0, 0.0, 0.0),
    )
    for turn in turns:
        section = roads.turns[turn]
        coming, going = losses.ends[section.before], losses.ends[section.after]
        ahead = Ahead(going.entry_mps, going.wanted_entry_mps)
        end = limit_section(roads, driver, work, empty_size(), section, whole(section), ahead)
        entry, coming_mps, loss_j, time_s = entry_speeds(work, 0), coming.exit_mps, 0.0, 0.0
        if entry.wanted_mps < min(coming.exit_mps, coming.wanted_exit_mps) - _SAME_SPEED_MPS:
            if not _is_alike(section, entry, known_turn, known_entry):
                approach = _approach(roads, driver, work, end, losses, driven_mps, section, entry)
                known_turn, known_entry = section, entry
            coming_mps, loss_j, time_s = approach
        grades = _end_grades(roads, section.before)[1], _end_grades(roads, section.after)[0]
        own = _drive_between(driver, work, empty_size(), end, coming_mps, ahead.limit_mps, grades)
        losses.turns[turn].loss_j = max(loss_j + own[0], 0.0)
        losses.turns[turn].time_s = max(time_s + own[1], 0.0)


@inline
def _is_alike(turn: Section, entry: Ahead, other: Section, other_entry: Ahead) -> bool:
    return (
        turn.before == other.before
        and abs(turn.swing_m - other.swing_m) < _SAME_SWING_M
        and abs(entry.limit_mps - other_entry.limit_mps) < _SAME_SPEED_MPS
        and abs(entry.wanted_mps - other_entry.wanted_mps) < _SAME_SPEED_MPS
    )


@inline
def _approach(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    first: int,
    losses: Losses,
    driven_mps: Float32s,
    turn: Section,
    ahead: Ahead,
) -> tuple[float, float, float]:
    """Drive the edge before a turn again, from where the driver may lift off for that turn, in
    the rows from `first` on. Returns the speed at its end, and the loss and time that this adds
    to the edge's own."""
    edge, lane = roads.edges[turn.before], roads.section_lanes[turn.before] + 0
    coasting_m = roads.speeds_mps[lane] ** 2 / (2.0 * driver.styles[0].lift_off_mps2)
    since = segment_at(roads.lanes, roads.points, lane, edge.length_m - turn.swing_m - coasting_m)
    span = DrivenSpan(roads.points[since].s_m, edge.length_m, 0.0, turn.swing_m)
    end = limit_section(roads, driver, work, first, edge, span, ahead)
    grades = _end_grades(roads, turn.before)
    loss_j, time_s = _drive_between(driver, work, first, end, driven_mps[since] + 0.0, 0.0, grades)
    whole_edge = losses.points[roads.lanes[lane].first_point + roads.lanes[lane].point_count - 1]
    loss_j += losses.points[since].loss_j - whole_edge.loss_j
    time_s += losses.points[since].time_s - whole_edge.time_s
    return work.path[end - 1].speed_mps, loss_j, time_s


@kernel
def _drive_parts(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    losses: Losses,
    edges: Ints,
    from_m: Floats,
    to_m: Floats,
    parts: Records,
) -> None:
    """Only what lies near a start or a stop is driven; the rest of a long edge is as priced."""
    for row in range(len(edges)):
        edge, priced = edges[row], losses.points
        section, speeds, lane = roads.edges[edge], losses.ends[edge], roads.section_lanes[edge] + 0
        first = since = roads.lanes[lane].first_point + 0
        last = until = first + roads.lanes[lane].point_count - 1
        settled_m = roads.speeds_mps[lane] ** 2 / (2.0 * _SETTLING_MPS2)
        start_m, coming_mps, end_m, going_mps = from_m[row], 0.0, to_m[row], 0.0
        ahead = Ahead(0.0, 0.0)
        if math.isnan(start_m):
            since = segment_at(roads.lanes, roads.points, lane, end_m - settled_m) + 0
            start_m, coming_mps = roads.points[since].s_m, speeds.entry_mps
        if math.isnan(end_m):
            until = segment_at(roads.lanes, roads.points, lane, start_m + settled_m) + 1
            end_m, going_mps = section.length_m, speeds.exit_mps
            ahead = Ahead(going_mps, speeds.wanted_exit_mps)
        if until < last:
            end_m, going_mps = roads.points[until].s_m, 0.0
            ahead = Ahead(math.inf, _priced_speed_mps(roads, priced, until))
        span = DrivenSpan(start_m, end_m, 0.0, 0.0)
        end = limit_section(roads, driver, work, empty_size(), section, span, ahead)
        if since > first:
            coming_mps = min(_priced_speed_mps(roads, priced, since - 1), work.points[0].wanted_mps)
        loss_j, time_s = _drive_between(
            driver, work, empty_size(), end, coming_mps, going_mps, _end_grades(roads, edge)
        )
        parts[row].loss_j = (
            loss_j + priced[since].loss_j + priced[last].loss_j - priced[until].loss_j
        )
        parts[row].time_s = (
            time_s + priced[since].time_s + priced[last].time_s - priced[until].time_s
        )


@inline
def _priced_speed_mps(roads: RoadTables, priced: Records, segment: int) -> float:
    run_m = roads.points[segment + 1].s_m - roads.points[segment].s_m
    time_s = priced[segment + 1].time_s - priced[segment].time_s
    return run_m / time_s if time_s > 0.0 else math.inf


@inline
def _end_grades(roads: RoadTables, edge: int) -> tuple[float, float]:
    lane = roads.lanes[roads.section_lanes[edge]]
    first, last = lane.first_point, lane.first_point + lane.point_count - 1
    return roads.points[first].grade, roads.points[last].grade


@stage
def _drive_between(
    driver: Driver,
    work: ProfileWorkspace,
    first: int,
    end: int,
    coming_mps: float,
    going_mps: float,
    grades: tuple[float, float],
) -> tuple[float, float]:
    """Loss and time of rows that have their limits, with a battery that has room. They include
    slowing down before them and regaining speed after them, on two grades."""
    drive_section(driver, work, first, end, coming_mps, 0.0)
    start, last, ledger = work.path[first], work.path[end - 1], work.ledgers[0]
    slowing = _change_of_speed(driver, ledger, coming_mps, start.speed_mps, grades[0])
    going_mps = max(going_mps, last.speed_mps)
    regaining = _change_of_speed(driver, ledger, last.speed_mps, going_mps, grades[1])
    loss_j = _loss_j(driver, start, last) + slowing[0] + regaining[0]
    return loss_j, last.time_s + slowing[1] + regaining[1]


@inline
def _loss_j(driver: Driver, start: PathPoint, end: PathPoint) -> float:
    model = driver.models[0]
    kinetic_j = 0.5 * model.inertial_mass_kg * (end.speed_mps**2 - start.speed_mps**2)
    return 1000.0 * end.energy_kj - model.weight_n * (end.z_m - start.z_m) - kinetic_j


@stage
def _change_of_speed(
    driver: Driver, ledger: Ledger, from_mps: float, to_mps: float, grade: float
) -> tuple[float, float]:
    """The loss and time that it adds to keeping the higher speed over the same distance."""
    model, style = driver.models[0], driver.styles[0]
    top_mps, mean_mps = max(from_mps, to_mps), 0.5 * (from_mps + to_mps)
    if from_mps == to_mps or top_mps < CRAWL_MPS:
        return 0.0, 0.0
    pull_mps2 = min(
        usual_accel(style, mean_mps),
        max_accel_mps2(model, mean_mps, grade, model.rolling, style.grip),
    )
    rate_mps2 = max(pull_mps2, _LEAST_ACCEL_MPS2) if to_mps > from_mps else style.usual_decel_mps2
    time_s = abs(to_mps - from_mps) / rate_mps2
    steady_s = time_s * mean_mps / top_mps
    run_m = time_s * mean_mps / math.sqrt(1.0 + grade**2)
    ledger.source_j = ledger.kinetic_j = ledger.stored_j = 0.0
    spend(model, ledger, steady_s, run_m, run_m * grade, top_mps, top_mps)
    ledger.source_j = -ledger.source_j
    spend(model, ledger, time_s, run_m, run_m * grade, from_mps, to_mps)
    return ledger.source_j - ledger.kinetic_j, time_s - steady_s
