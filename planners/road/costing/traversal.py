"""Adds up a route's time and energy section by section, without building its path.

What a section takes depends only on the speeds at its two ends, and those recur from route to
route, so both passes of the speed profile are memoised. The totals are those of profiling the
whole path at once, and the same with and without a memo.
"""

from typing import Annotated, NamedTuple

from navcore.arrays import Floats, Ints, Record, Records
from navcore.kernels.heap import empty_size
from navcore.kernels.jit import inline, kernel, stage
from planners.road.costing.workspace import (
    Ahead,
    Driver,
    ProfileWorkspace,
    drive_section,
    entry_speeds,
    limit_section,
)
from planners.road.graph.sections import RoadTables, Section, Span
from planners.road.graph.turn_paths import TurnPaths
from plant.energy import Ledger

LEDGER_FIELDS = Ledger.dtype.names or ()
_ENTRIES = len(LEDGER_FIELDS)
_SOURCE, _STORED = LEDGER_FIELDS.index("source_j"), LEDGER_FIELDS.index("stored_j")
_WHEEL_NEGATIVE = LEDGER_FIELDS.index("wheel_negative_j")
_TRAVERSALS_PER_TURN, _MOST_TRAVERSALS = 16, 1 << 17
_SAME_PLACE_M = 1e-6
_NOT_SAMPLED = -1


class Visit(Record):
    """A section as a path meets it: all that the backward pass over it depends on."""

    key: int
    """1 + edge, or -1 - turn. It is 0 for the part of an edge at a path's end, which is its own."""
    head_m: float
    tail_m: float
    limit_mps: float
    wanted_mps: float
    """What lies `Ahead`."""


class Step(Record):
    """One section of the path in hand."""

    visit: Visit
    section: Section
    from_m: float
    to_m: float
    first: int
    end: int
    """The rows of the workspace that hold its limits, if `first` is not negative."""


class Approach(Record):
    """The result of a backward pass: the speeds at the section's start."""

    visit: Visit
    limit_mps: float
    wanted_mps: float


class Traversal(Record):
    """The result of a forward pass, or the sum of many."""

    visit: Visit
    entry_mps: float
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


class Mark(Record):
    """A place along a route, and the totals up to it."""

    length_m: float
    time_s: float
    energy_kj: float


class Memo(NamedTuple):
    """For one `Driver` and one thread: direct-mapped hash tables whose size is a power of 2.
    `traversals` has one spare row more."""

    approaches: Records
    traversals: Records


def memo_rows(turns: int) -> int:
    return 1 << min(_TRAVERSALS_PER_TURN * (turns + 1), _MOST_TRAVERSALS).bit_length()


def new_memo(rows: int) -> Memo:
    return Memo(Approach.zeros(rows), Traversal.zeros(rows + 1))


@kernel
def drive_paths(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    memo: Memo,
    steps: Records,
    paths: TurnPaths,
    first_row: int,
    totals: Records,
    marks: Records,
) -> None:
    """Add up paths, from `first_row` on, in `totals`, which are zeroed `Traversal`s. For a single
    path, `marks` may give ascending lengths to fill in. `steps` is scratch, a row per section."""
    for row in range(len(totals)):
        first, marked = paths.first_hop[first_row + row], 0
        for hop in range(first, paths.first_hop[first_row + row + 1]):
            if not paths.halts[hop]:
                continue
            turns = paths.turns[paths.first_turn[first] : paths.first_turn[hop + 1]]
            own, start = steps[: 2 * len(turns) + 1], paths.starts[first]
            _lay_out(roads, start.edge, start.s_m, turns, paths.goals[hop].s_m, own)
            _limit_steps(roads, driver, work, memo, own)
            marked += _drive_steps(roads, driver, work, memo, own, totals[row], marks[marked:])
            first = hop + 1


@inline
def _lay_out(
    roads: RoadTables, edge: int, from_m: float, turns: Ints, to_m: float, steps: Records
) -> None:
    head_m = 0.0
    for place in range(len(steps)):
        step, visit, is_last = steps[place], steps[place].visit, place == len(steps) - 1
        if place % 2:
            turn = roads.turns[turns[place // 2]]
            step.section, edge, head_m = turn, turn.after, turn.swing_m
            visit.key, visit.head_m, visit.tail_m = -1 - turns[place // 2], 0.0, 0.0
        else:
            step.section = roads.edges[edge]
            visit.key, visit.head_m = 0 if place == 0 or is_last else 1 + edge, head_m
            visit.tail_m = 0.0 if is_last else roads.turns[turns[place // 2]].swing_m
        step.from_m = from_m if place == 0 else 0.0
        step.to_m, step.first = to_m if is_last else step.section.length_m, _NOT_SAMPLED


@inline
def _limit_steps(
    roads: RoadTables, driver: Driver, work: ProfileWorkspace, memo: Memo, steps: Records
) -> None:
    """From rest at the goal backwards. What had to be sampled stays, for as long as there is room
    beside the rows that any one section may need."""
    ahead, free = Ahead(0.0, 0.0), roads.most_waypoints
    for place in range(len(steps) - 1, -1, -1):
        step, visit = steps[place], steps[place].visit
        visit.limit_mps, visit.wanted_mps = ahead
        known = memo.approaches[_hash(visit, 0.0) & (len(memo.approaches) - 1)]
        if not _is_same(known.visit, visit):
            first = free if free + roads.most_waypoints <= len(work.points) else 0
            _sample(roads, driver, work, step, first)
            known.visit = visit
            known.limit_mps, known.wanted_mps = entry_speeds(work, first)
            step.first, free = (first, step.end) if first else (_NOT_SAMPLED, free)
        ahead = Ahead(known.limit_mps, known.wanted_mps)


@inline
def _drive_steps(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    memo: Memo,
    steps: Records,
    total: Traversal,
    marks: Records,
) -> int:
    """From rest at the start forwards. Returns how many marks were passed."""
    model, spare = driver.models[0], memo.traversals[len(memo.traversals) - 1]
    speed_mps, marked = 0.0, 0
    for step in steps:
        known = memo.traversals[_hash(step.visit, speed_mps) & (len(memo.traversals) - 2)]
        if not (_is_same(known.visit, step.visit) and known.entry_mps == speed_mps):
            _measure(roads, driver, work, step, speed_mps, 0.0, known)
        # The memo is for a battery that has room for all that is recovered.
        stored_j = model.start_j + total.ledger[_STORED]
        room_j = model.train.capacity_j - stored_j
        fills_up = model.train.electric and room_j < -2.0 * known.ledger[_WHEEL_NEGATIVE]
        end_m = total.length_m + known.length_m
        has_mark = marked < len(marks) and marks[marked].length_m < end_m - _SAME_PLACE_M
        if fills_up or has_mark:
            step.first = _NOT_SAMPLED  # so that its path is in the workspace's first rows
            _measure(roads, driver, work, step, speed_mps, stored_j if fills_up else 0.0, spare)
            known = spare
        while marked < len(marks) and marks[marked].length_m < end_m - _SAME_PLACE_M:
            _mark_within(work.path[: step.end], total, marks[marked])
            marked += 1
        _add(total, known)
        while marked < len(marks) and marks[marked].length_m <= end_m + _SAME_PLACE_M:
            marks[marked].time_s = total.time_s
            marks[marked].energy_kj = total.ledger[_SOURCE] / 1000
            marked += 1
        speed_mps = known.exit_mps
    return marked


@inline
def _hash(visit: Visit, entry_mps: float) -> int:
    speeds = entry_mps * 65_537.0 + visit.limit_mps * 4099.0 + visit.wanted_mps * 16_411.0
    mixed = visit.key * 1_000_003 + int(speeds + visit.head_m * 257.0 + visit.tail_m * 4093.0)
    return mixed ^ mixed >> 17


@inline
def _is_same(known: Visit, visit: Visit) -> bool:
    is_alike = known.head_m == visit.head_m and known.tail_m == visit.tail_m
    is_alike &= known.limit_mps == visit.limit_mps and known.wanted_mps == visit.wanted_mps
    return is_alike and known.key == visit.key != 0


@inline
def _sample(
    roads: RoadTables, driver: Driver, work: ProfileWorkspace, step: Step, first: int
) -> None:
    visit = step.visit
    span = Span(step.from_m, step.to_m, visit.head_m, visit.tail_m)
    ahead = Ahead(visit.limit_mps, visit.wanted_mps)
    step.first = first
    step.end = limit_section(roads, driver, work, first, step.section, span, ahead)


@stage
def _measure(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    step: Step,
    entry_mps: float,
    stored_j: float,
    traversal: Traversal,
) -> None:
    if step.first == _NOT_SAMPLED:
        _sample(roads, driver, work, step, empty_size())
    drive_section(driver, work, step.first, step.end, entry_mps, stored_j)
    path, relief = work.path[step.first : step.end], work.reliefs[0]
    step.first, end = _NOT_SAMPLED, path[len(path) - 1]
    traversal.visit, traversal.entry_mps, traversal.exit_mps = step.visit, entry_mps, end.speed_mps
    traversal.length_m, traversal.time_s = end.distance_m, end.time_s
    traversal.climb_m, traversal.descent_m = relief.climb_m, relief.descent_m
    traversal.max_grade, traversal.deepest_j = relief.max_grade, 0.0
    for point in path:
        traversal.deepest_j = max(traversal.deepest_j, 1000.0 * point.energy_kj)
    for entry in range(_ENTRIES):
        traversal.ledger[entry] = work.ledger_values[entry]
    traversal.ledger[_STORED] -= stored_j


@inline
def _mark_within(path: Records, total: Traversal, mark: Mark) -> None:
    along_m, at = max(mark.length_m - total.length_m, 0.0), 1
    while at < len(path) - 1 and path[at].distance_m < along_m:
        at += 1
    before, after = path[at - 1], path[at]
    share = (along_m - before.distance_m) / max(after.distance_m - before.distance_m, 1e-12)
    mark.time_s = total.time_s + before.time_s + share * (after.time_s - before.time_s)
    used_kj = before.energy_kj + share * (after.energy_kj - before.energy_kj)
    mark.energy_kj = total.ledger[_SOURCE] / 1000 + used_kj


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
