"""Adds up a route's time and energy section by section, without building its path.

What a section takes depends only on the speeds at its two ends, and those recur from route to
route, so both passes of the speed profile are memoised. The totals are those of profiling the
whole path at once, and the same with and without a memo.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32s, Ints, Record, Records
from navcore.kernels.heap import empty_size
from navcore.kernels.intrinsics import prefetch
from navcore.kernels.jit import inline, kernel, stage
from planners.road.costing.workspace import (
    Ahead,
    Driver,
    ProfileWorkspace,
    drive_section,
    entry_speeds,
    limit_section,
)
from planners.road.graph.sections import DrivenSpan, RoadTables, Section
from planners.road.graph.turn_paths import TurnPaths
from plant.energy.model import Ledger
from roadnet.tables import NONE

LEDGER_FIELDS = Ledger.dtype.names or ()
_ENTRIES = len(LEDGER_FIELDS)
_SOURCE, _STORED = LEDGER_FIELDS.index("source_j"), LEDGER_FIELDS.index("stored_j")
_WHEEL_NEGATIVE = LEDGER_FIELDS.index("wheel_negative_j")
_ROWS_PER_TURN, _MOST_ROWS = 16, 1 << 19
_ROWS_TRIED = 8
"""Of a section's rows, the latest used. The others are mostly from near some trip's ends."""
_NO_ROW = 0
_END_KEYS = 2
_SAME_PLACE_M = 1e-6
_NOT_SAMPLED = -1


class Boundaries(Record):
    """Of a section in a path: all that the backward pass over it depends on."""

    head_m: float
    tail_m: float
    limit_mps: float
    wanted_mps: float
    """What lies `Ahead`."""


class SectionStep(Record):
    """One section of the path in hand."""

    boundaries: Boundaries
    section: Section
    key: int
    """The edge, or the turn's number after all edges. After those come two keys for the parts
    of edges at a path's ends. NONE is for what is not remembered."""
    from_m: float
    to_m: float
    row: int
    """In the memo."""
    first: int
    end: int
    """The rows of the workspace that hold its limits, if `first` is not negative."""


class Traversal(Record):
    """The result of a forward pass, or the sum of many."""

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


class Known(Record):
    """A row of the memo."""

    older: int
    """The next row of the same section."""
    boundaries: Boundaries
    limit_mps: float
    wanted_mps: float
    """At the section's start, from the backward pass."""
    entry_mps: float
    """NaN until the forward pass has been made."""
    traversal: Traversal


class Memo(NamedTuple):
    """For one `Driver` and one thread. Rows are taken in turn, so that those of one road lie
    together; when they run out, all are forgotten."""

    latest: Int32s
    """By `SectionStep.key`: the first of a list of rows. While empty, nothing is remembered."""
    rows: Records
    """The first is spare. There must be two more for each step of a path."""
    last_row: Ints


def memo_rows(turns: int) -> int:
    return min(_ROWS_PER_TURN * (turns + 1), _MOST_ROWS)


def new_memo(sections: int, rows: int) -> Memo:
    latest = np.zeros(sections and sections + _END_KEYS, np.int32)
    return Memo(latest, np.empty(rows, Known.dtype), np.zeros(1, np.int64))


@kernel
def drive_paths(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    memo: Memo,
    steps: Records,
    paths: TurnPaths,
    rows: Ints,
    totals: Records,
    marks: Records,
) -> None:
    """Add up these rows of the paths in `totals`, which are zeroed `Traversal`s. For a single
    path, `marks` may give ascending lengths to fill in. `steps` is scratch, a row per section."""
    last_start = last_goal = NONE
    for row in range(len(rows)):
        first, marked = paths.first_hop[rows[row]], 0
        for hop in range(first, paths.first_hop[rows[row] + 1]):
            if not paths.halts[hop]:
                continue
            turns = paths.turns[paths.first_turn[first] : paths.first_turn[hop + 1]]
            own, start = steps[: 2 * len(turns) + 1], paths.starts[first]
            _lay_out(roads, start.edge, start.s_m, turns, paths.goals[hop].s_m, own)
            _make_room(memo, own)
            _forget_end(memo, len(memo.latest) - 2, paths.starts, first, last_start)
            _forget_end(memo, len(memo.latest) - 1, paths.goals, hop, last_goal)
            last_start, last_goal = first, hop
            _limit_steps(roads, driver, work, memo, own)
            marked += _drive_steps(roads, driver, work, memo, own, totals[row], marks[marked:])
            first = hop + 1


@inline
def _lay_out(
    roads: RoadTables, edge: int, from_m: float, turns: Ints, to_m: float, steps: Records
) -> None:
    for each in turns:
        prefetch(roads.turns, each)
    head_m = 0.0
    for place in range(len(steps)):
        step, boundaries, is_last = steps[place], steps[place].boundaries, place == len(steps) - 1
        if place % 2:
            turn = roads.turns[turns[place // 2]]
            step.section, edge, head_m = turn, turn.after, turn.swing_m
            step.key, boundaries.head_m, boundaries.tail_m = (
                len(roads.edges) + turns[place // 2],
                0.0,
                0.0,
            )
        else:
            step.section = roads.edges[edge]
            step.key, boundaries.head_m = edge, head_m
            if place == 0 or is_last:
                step.key = len(roads.edges) + len(roads.turns) + is_last if len(turns) else NONE
            boundaries.tail_m = 0.0 if is_last else roads.turns[turns[place // 2]].swing_m
        step.from_m = from_m if place == 0 else 0.0
        step.to_m, step.first = to_m if is_last else step.section.length_m, _NOT_SAMPLED


@inline
def _make_room(memo: Memo, steps: Records) -> None:
    if memo.last_row[0] + 2 * len(steps) >= len(memo.rows):
        memo.last_row[0] = _NO_ROW
        for key in range(len(memo.latest)):
            memo.latest[key] = _NO_ROW
    for step in steps:
        if len(memo.latest) == 0:
            step.key = NONE
        elif step.key != NONE:
            prefetch(memo.rows, memo.latest[step.key])


@inline
def _forget_end(memo: Memo, key: int, ends: Records, hop: int, last_hop: int) -> None:
    """What is known of a path's end serves only the next paths that have the same, its rivals."""
    end, last = ends[hop], ends[max(last_hop, 0)]
    if key >= 0 and (last_hop == NONE or end.edge != last.edge or end.s_m != last.s_m):
        memo.latest[key] = _NO_ROW


@inline
def _limit_steps(
    roads: RoadTables, driver: Driver, work: ProfileWorkspace, memo: Memo, steps: Records
) -> None:
    """From rest at the goal backwards. What had to be sampled stays, for as long as there is room
    beside the rows that any one section may need."""
    ahead, free = Ahead(0.0, 0.0), roads.most_waypoints
    for place in range(len(steps) - 1, -1, -1):
        step, boundaries = steps[place], steps[place].boundaries
        boundaries.limit_mps, boundaries.wanted_mps = ahead
        step.row = _recalled(memo, step, math.nan)
        if step.row == _NO_ROW:
            step.row = _new_row(memo, step)
            known = memo.rows[step.row]
            first = free if free + roads.most_waypoints <= len(work.points) else 0
            _sample(roads, driver, work, step, first)
            known.limit_mps, known.wanted_mps = entry_speeds(work, first)
            step.first, free = (first, step.end) if first else (_NOT_SAMPLED, free)
        ahead = Ahead(memo.rows[step.row].limit_mps, memo.rows[step.row].wanted_mps)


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
    model, spare = driver.models[0], memo.rows[_NO_ROW].traversal
    speed_mps, marked = 0.0, 0
    for step in steps:
        known = _traversal(roads, driver, work, memo, step, speed_mps)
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
def _traversal(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    memo: Memo,
    step: SectionStep,
    entry_mps: float,
) -> Traversal:
    limited = memo.rows[step.row]
    if limited.entry_mps == entry_mps:
        return limited.traversal
    row = step.row if math.isnan(limited.entry_mps) else _recalled(memo, step, entry_mps)
    if row == _NO_ROW:
        row = _new_row(memo, step)
    known = memo.rows[row]
    if known.entry_mps != entry_mps:
        known.limit_mps, known.wanted_mps = limited.limit_mps, limited.wanted_mps
        known.entry_mps = entry_mps
        _measure(roads, driver, work, step, entry_mps, 0.0, known.traversal)
    return known.traversal


@inline
def _recalled(memo: Memo, step: SectionStep, entry_mps: float) -> int:
    """The row with the same boundaries, entered at this speed unless that is NaN."""
    row, newer = _NO_ROW if step.key == NONE else memo.latest[step.key] + 0, _NO_ROW
    for _ in range(_ROWS_TRIED):
        if row == _NO_ROW:
            break
        known, boundaries = memo.rows[row], step.boundaries
        was = known.boundaries
        is_alike = was.limit_mps == boundaries.limit_mps and was.wanted_mps == boundaries.wanted_mps
        is_alike &= was.head_m == boundaries.head_m and was.tail_m == boundaries.tail_m
        if is_alike and (known.entry_mps == entry_mps or math.isnan(entry_mps)):
            if newer != _NO_ROW:
                memo.rows[newer].older, known.older = known.older, memo.latest[step.key]
                memo.latest[step.key] = row
            return row
        row, newer = known.older, row
    return _NO_ROW


@inline
def _new_row(memo: Memo, step: SectionStep) -> int:
    memo.last_row[0] += 1
    row = memo.last_row[0]
    known = memo.rows[row]
    known.boundaries, known.entry_mps = step.boundaries, math.nan
    if step.key != NONE:
        known.older, memo.latest[step.key] = memo.latest[step.key], row
    return row


@inline
def _sample(
    roads: RoadTables, driver: Driver, work: ProfileWorkspace, step: SectionStep, first: int
) -> None:
    boundaries = step.boundaries
    span = DrivenSpan(step.from_m, step.to_m, boundaries.head_m, boundaries.tail_m)
    ahead = Ahead(boundaries.limit_mps, boundaries.wanted_mps)
    step.first = first
    step.end = limit_section(roads, driver, work, first, step.section, span, ahead)


@stage
def _measure(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    step: SectionStep,
    entry_mps: float,
    stored_j: float,
    traversal: Traversal,
) -> None:
    if step.first == _NOT_SAMPLED:
        _sample(roads, driver, work, step, empty_size())
    drive_section(driver, work, step.first, step.end, entry_mps, stored_j)
    path, relief = work.path[step.first : step.end], work.reliefs[0]
    step.first, end = _NOT_SAMPLED, path[len(path) - 1]
    traversal.exit_mps = end.speed_mps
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
