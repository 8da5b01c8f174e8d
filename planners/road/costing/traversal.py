"""Adds up a route's time and energy piece by piece, with the speed profile that all routes use.

What a piece takes depends only on the speeds at its two ends, and those recur from route to route,
so passages are remembered. The totals are those of profiling the whole route at once.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Record, Records
from navcore.kernels.jit import inline, stage
from planners.road.graph.sections import Piece, Roads, Span, lay, whole
from plant.energy import EnergyModel, Ledger
from plant.tracking.records import ClimbTotals, DrivingStyle, PathPoint, Waypoint
from plant.tracking.speed_profile import drive_points, limit_speeds

LEDGER_FIELDS = Ledger.dtype.names or ()
_ENTRIES = len(LEDGER_FIELDS)
_STORED = LEDGER_FIELDS.index("stored_j")
_WHEEL_NEGATIVE = LEDGER_FIELDS.index("wheel_negative_j")
_PASSAGES_PER_TURN, _MOST_PASSAGES = 16, 1 << 17


class Passage(Record):
    """One drive through a piece, or the sum of many."""

    key: int
    """1 more than the edge, or -1 less than the turn; 0 if the row is unused."""
    entry_mps: float
    exit_limit_mps: float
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


class Driver(NamedTuple):
    """A vehicle, and one thread's scratch space."""

    models: Records
    styles: Records
    """One `EnergyModel` and one `DrivingStyle`."""
    points: Records
    path: Records
    reliefs: Records
    ledgers: Records
    ledger_values: Floats
    """The same memory as `ledgers`."""
    passages: Records
    """A hash table whose size is a power of 2, and one spare row."""


def new_driver(
    roads: Roads, model: EnergyModel, style: DrivingStyle, remember: bool = True
) -> Driver:
    ledgers = Ledger.zeros(1)
    wanted = min(_PASSAGES_PER_TURN * (len(roads.turns) + 1), _MOST_PASSAGES)
    return Driver(
        np.array([model], EnergyModel.dtype),
        np.array([style], DrivingStyle.dtype),
        Waypoint.zeros(roads.most_waypoints),
        PathPoint.zeros(roads.most_waypoints),
        ClimbTotals.zeros(1),
        ledgers,
        ledgers.view(np.float64),
        Passage.zeros((1 << int(wanted).bit_length() if remember else 1) + 1),
    )


@stage
def drive_laid(
    driver: Driver, count: int, entry_mps: float, exit_limit_mps: float, stored_j: float
) -> None:
    """Profile the first `count` of `driver.points` into `driver.path` and the ledger."""
    points, relief = driver.points[:count], driver.reliefs[0]
    points[0].point_limit_mps = min(points[0].point_limit_mps, entry_mps)
    points[count - 1].point_limit_mps = min(points[count - 1].point_limit_mps, exit_limit_mps)
    for entry in range(_ENTRIES):
        driver.ledger_values[entry] = 0.0
    driver.ledgers[0].stored_j = stored_j
    relief.climb_m = relief.descent_m = relief.max_grade = 0.0
    model, style = driver.models[0], driver.styles[0]
    limit_speeds(style, points, driver.path[:count])
    drive_points(model, style, points, driver.path[:count], driver.ledgers[0], relief)


@inline
def highest_entry_mps(driver: Driver, count: int, exit_limit_mps: float) -> float:
    """The speed at which the first `count` of `driver.points` may be entered."""
    end = driver.points[count - 1]
    end.point_limit_mps = min(end.point_limit_mps, exit_limit_mps)
    limit_speeds(driver.styles[0], driver.points[:count], driver.path[:count])
    return driver.path[0].speed_mps


@inline
def _entry_limit_mps(piece: Piece, exit_limit_mps: float) -> float:
    return math.sqrt(min(piece.entry_mps2, exit_limit_mps**2 + piece.braking_mps2))


@stage
def drive_route(
    roads: Roads,
    driver: Driver,
    edge: int,
    from_m: float,
    turns: Ints,
    to_m: float,
    limits_mps: Floats,
    total: Passage,
) -> None:
    """Add to a zeroed `total` the drive from rest to rest. `limits_mps` is scratch, 2 per turn."""
    _limit_pieces(roads, driver, turns, to_m, limits_mps)
    speed_mps = head_m = 0.0
    for place in range(2 * len(turns) + 1):
        is_first, is_last = place == 0, place == 2 * len(turns)
        if place % 2:
            piece, key = roads.turns[turns[place // 2]], -1 - turns[place // 2]
            span, edge, head_m = whole(piece), piece.after, piece.swing_m
        else:
            piece, key = roads.edges[edge], 0 if is_first or is_last else 1 + edge
            tail_m = 0.0 if is_last else roads.turns[turns[place // 2]].swing_m
            span = Span(
                from_m if is_first else 0.0, to_m if is_last else piece.length_m, head_m, tail_m
            )
        speeds = (speed_mps, 0.0 if is_last else limits_mps[place])
        stored_j = driver.models[0].start_j + total.ledger[_STORED]
        passage = _passage(roads, driver, piece, key, span, speeds, stored_j)
        _add(total, passage)
        speed_mps = passage.exit_mps


@inline
def _limit_pieces(
    roads: Roads, driver: Driver, turns: Ints, to_m: float, limits_mps: Floats
) -> None:
    """From the goal backwards: the speed at which each piece but the last may be left."""
    limit_mps = 0.0
    for step in range(len(turns) - 1, -1, -1):
        turn = roads.turns[turns[step]]
        edge = roads.edges[turn.after]
        if step == len(turns) - 1:
            count = lay(roads, edge, Span(0.0, to_m, turn.swing_m, 0.0), driver.points)
            limit_mps = highest_entry_mps(driver, count, 0.0)
        else:
            approach_mps = math.sqrt(roads.turns[turns[step + 1]].approach_mps2)
            swing_mps = roads.swing_mps if turn.swing_m > 0.0 else math.inf
            limit_mps = min(_entry_limit_mps(edge, limit_mps), approach_mps, swing_mps)
        limits_mps[2 * step + 1] = limit_mps
        limits_mps[2 * step] = limit_mps = _entry_limit_mps(turn, limit_mps)


@inline
def _passage(
    roads: Roads,
    driver: Driver,
    piece: Piece,
    key: int,
    span: Span,
    speeds_mps: tuple[float, float],
    stored_j: float,
) -> Passage:
    """From memory if it can be: not for a key of 0, nor where a full battery limits recovery."""
    entry_mps, exit_limit_mps = speeds_mps
    spare, train = len(driver.passages) - 1, driver.models[0].train
    if key != 0:
        mixed = (key * 1_000_003 + int(entry_mps * 65_537.0)) * 8191 + int(exit_limit_mps * 4099.0)
        mixed += int(span.head_m * 257.0 + span.tail_m * 4093.0)
        known = driver.passages[(mixed ^ mixed >> 17) & (spare - 1)]
        was = (known.key, known.entry_mps, known.exit_limit_mps, known.head_m, known.tail_m)
        if was != (key, entry_mps, exit_limit_mps, span.head_m, span.tail_m):
            _measure(roads, driver, piece, span, speeds_mps, 0.0, known)
            known.key = key
        if (
            not train.electric
            or train.capacity_j - stored_j >= -2.0 * known.ledger[_WHEEL_NEGATIVE]
        ):
            return known
    _measure(roads, driver, piece, span, speeds_mps, stored_j, driver.passages[spare])
    return driver.passages[spare]


@stage
def _measure(
    roads: Roads,
    driver: Driver,
    piece: Piece,
    span: Span,
    speeds_mps: tuple[float, float],
    stored_j: float,
    passage: Passage,
) -> None:
    count = lay(roads, piece, span, driver.points)
    passage.entry_mps, passage.exit_limit_mps = speeds_mps
    passage.head_m, passage.tail_m = span.head_m, span.tail_m
    drive_laid(driver, count, passage.entry_mps, passage.exit_limit_mps, stored_j)
    end, relief = driver.path[count - 1], driver.reliefs[0]
    passage.exit_mps, passage.length_m, passage.time_s = end.speed_mps, end.distance_m, end.time_s
    passage.climb_m, passage.descent_m = relief.climb_m, relief.descent_m
    passage.max_grade, passage.deepest_j = relief.max_grade, 0.0
    for point in driver.path[:count]:
        passage.deepest_j = max(passage.deepest_j, 1000.0 * point.energy_kj)
    for entry in range(_ENTRIES):
        passage.ledger[entry] = driver.ledger_values[entry]
    passage.ledger[_STORED] -= stored_j


@inline
def _add(total: Passage, passage: Passage) -> None:
    total.length_m += passage.length_m
    total.time_s += passage.time_s
    total.climb_m += passage.climb_m
    total.descent_m += passage.descent_m
    total.max_grade = max(total.max_grade, passage.max_grade)
    total.deepest_j = max(total.deepest_j, passage.deepest_j - total.ledger[_STORED])
    for entry in range(_ENTRIES):
        total.ledger[entry] += passage.ledger[entry]
