"""Adds up a route's time and energy section by section, without building its path.

What a section takes depends only on the speeds at its two ends, and those recur from route to
route, so traversals are memoised. The totals are those of profiling the whole path at once.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.road.graph.sections import RoadTables, Section, Span, sample_section, whole
from planners.road.graph.turn_paths import TurnPaths
from plant.energy import EnergyModel, Ledger
from plant.energy_setup import warmed_up
from plant.tracking.records import ClimbTotals, DrivingStyle, PathPoint, Waypoint
from plant.tracking.speed_profile import drive_points, limit_speeds

LEDGER_FIELDS = Ledger.dtype.names or ()
_ENTRIES = len(LEDGER_FIELDS)
_STORED = LEDGER_FIELDS.index("stored_j")
_WHEEL_NEGATIVE = LEDGER_FIELDS.index("wheel_negative_j")
_TRAVERSALS_PER_TURN, _MOST_TRAVERSALS = 16, 1 << 17


class Ahead(NamedTuple):
    """All that a section needs to know of the road after it: two speeds at its end."""

    limit_mps: float
    wanted_mps: float


class Traversal(Record):
    """One drive through a section, or the sum of many."""

    key: int
    """1 + edge, or -1 - turn; 0 if the row is unused."""
    entry_mps: float
    exit_limit_mps: float
    exit_wanted_mps: float
    head_m: float
    tail_m: float
    exit_mps: float
    length_m: float
    time_s: float
    climb_m: float
    descent_m: float
    max_grade: float
    deepest_j: float
    """The most that has left the source at any point."""
    ledger: Annotated[Floats, _ENTRIES]
    """`Ledger`'s fields, with `stored_j` as a change."""


class ProfileWorkspace(NamedTuple):
    """One thread's scratch space for profiling sections, with the vehicle that drives them."""

    models: Records
    styles: Records
    """One `EnergyModel` and one `DrivingStyle`."""
    points: Records
    path: Records
    reliefs: Records
    ledgers: Records
    ledger_values: Floats
    """The same memory as `ledgers`."""
    traversals: Records
    """The memo: a direct-mapped hash table whose size is a power of 2, and one spare row."""


def memo_rows(turns: int) -> int:
    return 1 << min(_TRAVERSALS_PER_TURN * (turns + 1), _MOST_TRAVERSALS).bit_length()


def new_profile_workspace(
    roads: RoadTables, model: EnergyModel, style: DrivingStyle, remember: bool = True
) -> ProfileWorkspace:
    ledgers = Ledger.zeros(1)
    return ProfileWorkspace(
        np.array([warmed_up(model)], EnergyModel.dtype),
        np.array([style], DrivingStyle.dtype),
        Waypoint.zeros(roads.most_waypoints),
        PathPoint.zeros(roads.most_waypoints),
        ClimbTotals.zeros(1),
        ledgers,
        ledgers.view(np.float64),
        Traversal.zeros((memo_rows(len(roads.turns)) if remember else 1) + 1),
    )


@stage
def profile_points(
    work: ProfileWorkspace, count: int, entry_mps: float, ahead: Ahead, stored_j: float
) -> None:
    """Profile the first `count` of `work.points` into `work.path` and the ledger."""
    points, relief = work.points[:count], work.reliefs[0]
    points[0].point_limit_mps = min(points[0].point_limit_mps, entry_mps)
    points[count - 1].point_limit_mps = min(points[count - 1].point_limit_mps, ahead.limit_mps)
    for entry in range(_ENTRIES):
        work.ledger_values[entry] = 0.0
    work.ledgers[0].stored_j = stored_j
    relief.climb_m = relief.descent_m = relief.max_grade = 0.0
    model, style = work.models[0], work.styles[0]
    limit_speeds(style, points, work.path[:count], ahead.wanted_mps)
    drive_points(model, style, points, work.path[:count], work.ledgers[0], relief)


@inline
def highest_entry(work: ProfileWorkspace, count: int, exit_limit_mps: float) -> Ahead:
    """The speeds at which the first `count` of `work.points` may be entered."""
    end = work.points[count - 1]
    end.point_limit_mps = min(end.point_limit_mps, exit_limit_mps)
    limit_speeds(work.styles[0], work.points[:count], work.path[:count], math.inf)
    return Ahead(work.path[0].speed_mps, work.points[0].wanted_mps)


@inline
def _entry(section: Section, ahead: Ahead) -> Ahead:
    return Ahead(
        math.sqrt(min(section.entry_mps2, ahead.limit_mps**2 + section.braking_mps2)),
        math.sqrt(min(section.wanted_entry_mps2, ahead.wanted_mps**2 + section.coasting_mps2)),
    )


@kernel
def drive_paths(
    roads: RoadTables,
    work: ProfileWorkspace,
    paths: TurnPaths,
    start_j: float,
    limits_mps: Floats,
    totals: Records,
) -> None:
    """Add up each path in its row of `totals`, which are zeroed `Traversal`s."""
    for row in range(len(totals)):
        start, goal = paths.starts[row], paths.goals[row]
        turns = paths.turns[paths.first_turn[row] : paths.first_turn[row + 1]]
        _drive_path(
            roads, work, start.edge, start.s_m, turns, goal.s_m, start_j, limits_mps, totals[row]
        )


@stage
def _drive_path(
    roads: RoadTables,
    work: ProfileWorkspace,
    edge: int,
    from_m: float,
    turns: Ints,
    to_m: float,
    start_j: float,
    limits_mps: Floats,
    total: Traversal,
) -> None:
    """Add to a zeroed `total` the drive from rest to rest. `limits_mps` is scratch, 4 per turn."""
    _limit_sections(roads, work, turns, to_m, limits_mps)
    speed_mps = head_m = 0.0
    for place in range(2 * len(turns) + 1):
        is_first, is_last = place == 0, place == 2 * len(turns)
        if place % 2:
            section, key = roads.turns[turns[place // 2]], -1 - turns[place // 2]
            span, edge, head_m = whole(section), section.after, section.swing_m
        else:
            section, key = roads.edges[edge], 0 if is_first or is_last else 1 + edge
            tail_m = 0.0 if is_last else roads.turns[turns[place // 2]].swing_m
            span = Span(
                from_m if is_first else 0.0, to_m if is_last else section.length_m, head_m, tail_m
            )
        ahead = Ahead(0.0, 0.0)
        if not is_last:
            ahead = Ahead(limits_mps[2 * place], limits_mps[2 * place + 1])
        stored_j = start_j + total.ledger[_STORED]
        traversal = _traversal(roads, work, section, key, span, speed_mps, ahead, stored_j)
        _add(total, traversal)
        speed_mps = traversal.exit_mps


@inline
def _limit_sections(
    roads: RoadTables, work: ProfileWorkspace, turns: Ints, to_m: float, limits_mps: Floats
) -> None:
    """From the goal backwards: the `Ahead` of each section but the last."""
    ahead = Ahead(0.0, 0.0)
    for step in range(len(turns) - 1, -1, -1):
        turn = roads.turns[turns[step]]
        edge = roads.edges[turn.after]
        if step == len(turns) - 1:
            count = sample_section(roads, edge, Span(0.0, to_m, turn.swing_m, 0.0), work.points)
            ahead = highest_entry(work, count, 0.0)
        else:
            onward, entry = roads.turns[turns[step + 1]], _entry(edge, ahead)
            swing_mps = roads.swing_mps if turn.swing_m > 0.0 else math.inf
            ahead = Ahead(
                min(entry.limit_mps, math.sqrt(onward.approach_mps2), swing_mps),
                min(entry.wanted_mps, math.sqrt(onward.wanted_approach_mps2), swing_mps),
            )
        limits_mps[4 * step + 2], limits_mps[4 * step + 3] = ahead
        ahead = _entry(turn, ahead)
        limits_mps[4 * step], limits_mps[4 * step + 1] = ahead


@inline
def _traversal(
    roads: RoadTables,
    work: ProfileWorkspace,
    section: Section,
    key: int,
    span: Span,
    entry_mps: float,
    ahead: Ahead,
    stored_j: float,
) -> Traversal:
    """From the memo, except for a key of 0 and where a full battery would limit recovery."""
    exit_limit_mps, exit_wanted_mps = ahead
    spare, train = len(work.traversals) - 1, work.models[0].train
    if key != 0:
        mixed = (key * 1_000_003 + int(entry_mps * 65_537.0)) * 8191 + int(exit_limit_mps * 4099.0)
        mixed += int(span.head_m * 257.0 + span.tail_m * 4093.0 + exit_wanted_mps * 16_411.0)
        known = work.traversals[(mixed ^ mixed >> 17) & (spare - 1)]
        was = (known.key, known.entry_mps, known.exit_limit_mps, known.head_m, known.tail_m)
        is_same = was == (key, entry_mps, exit_limit_mps, span.head_m, span.tail_m)
        if not is_same or known.exit_wanted_mps != exit_wanted_mps:
            _measure(roads, work, section, span, entry_mps, ahead, 0.0, known)
            known.key = key
        if (
            not train.electric
            or train.capacity_j - stored_j >= -2.0 * known.ledger[_WHEEL_NEGATIVE]
        ):
            return known
    _measure(roads, work, section, span, entry_mps, ahead, stored_j, work.traversals[spare])
    return work.traversals[spare]


@stage
def _measure(
    roads: RoadTables,
    work: ProfileWorkspace,
    section: Section,
    span: Span,
    entry_mps: float,
    ahead: Ahead,
    stored_j: float,
    traversal: Traversal,
) -> None:
    count = sample_section(roads, section, span, work.points)
    traversal.entry_mps = entry_mps
    traversal.exit_limit_mps, traversal.exit_wanted_mps = ahead
    traversal.head_m, traversal.tail_m = span.head_m, span.tail_m
    profile_points(work, count, entry_mps, ahead, stored_j)
    end, relief = work.path[count - 1], work.reliefs[0]
    traversal.exit_mps, traversal.length_m, traversal.time_s = (
        end.speed_mps,
        end.distance_m,
        end.time_s,
    )
    traversal.climb_m, traversal.descent_m = relief.climb_m, relief.descent_m
    traversal.max_grade, traversal.deepest_j = relief.max_grade, 0.0
    for point in work.path[:count]:
        traversal.deepest_j = max(traversal.deepest_j, 1000.0 * point.energy_kj)
    for entry in range(_ENTRIES):
        traversal.ledger[entry] = work.ledger_values[entry]
    traversal.ledger[_STORED] -= stored_j


@inline
def _add(total: Traversal, traversal: Traversal) -> None:
    total.length_m += traversal.length_m
    total.time_s += traversal.time_s
    total.climb_m += traversal.climb_m
    total.descent_m += traversal.descent_m
    total.max_grade = max(total.max_grade, traversal.max_grade)
    total.deepest_j = max(total.deepest_j, traversal.deepest_j - total.ledger[_STORED])
    for entry in range(_ENTRIES):
        total.ledger[entry] += traversal.ledger[entry]
