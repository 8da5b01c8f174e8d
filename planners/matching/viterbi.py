"""The likeliest sequence of states, by Viterbi's algorithm, and the edges that it drives.

A fix's error has Student's distribution, whose tails forgive the reflections of a town or a gorge.
Besides its candidates, each fix may be off the roads, and any two may be joined by a straight line,
at a price. So a sequence always exists, and what the map cannot explain shows in it.
"""

import math
from typing import NamedTuple

from navcore.arrays import Bytes, Floats, Int32, Ints, Record, Records
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import inline, kernel, stage
from planners.matching.candidates import FixCandidate
from planners.matching.network import MatchNetwork
from planners.matching.transitions import (
    FASTEST_MPS,
    SECONDS_PER_UNIT,
    FixStep,
    TransitionSearch,
    connect,
    mirrored,
)
from roadnet.tables import NONE

DEGREES_OF_FREEDOM = 6.0
DETOUR_M, DETOUR_MPS, DETOUR_SHARE = 5.0, 1.0, 0.1
"""The usual excess of a way over the straight line: the first at least, more with the time between
the fixes (Newson and Krumm's beta), and across a long gap this share of its length."""
LONGEST_STEP_S = 120.0
"""A longer one holds a stop, and says no more of detours."""
SWITCH_COST, BREAK_COST = 12.0, 30.0
"""To leave the roads or to join them; and to get from one road to another without any."""
WINDING = 1.5
"""Few ways are longer than this many times the straight line."""
OFF_ROAD_MPS = 5.0
"""A straight line is priced as a slow and winding road, so that it never undercuts a real one."""


class Model(NamedTuple):
    xy_m: Floats
    time_s: Floats
    candidates: Records
    first: Ints
    noise_m: float
    radius_m: Floats
    off_road_m: float
    """A fix that lies further from a road is more likely off it."""


class MatchedPart(Record):
    """A part of one edge that is driven; or, if the edge is NONE, a fix off the roads."""

    from_m: float
    to_m: float
    edge: Int32
    link: Int32
    """By which it is entered; NONE if it is joined to the visit before by a straight line."""


@kernel
def score_states(
    network: MatchNetwork, model: Model, labels: Records, heap: Records, flag: Bytes
) -> None:
    for fix in range(len(model.xy_m)):
        if is_cancelled(flag):
            return
        targets = model.candidates[_rows(model, fix)]
        if fix == 0:
            for target in targets:
                target.score = SWITCH_COST if target.edge == NONE else 0.0
                target.before, target.by_road = NONE, False
        else:
            sources, step = model.candidates[_rows(model, fix - 1)], _step(model, fix)
            _jump(sources, targets, _straight_m(model, fix), step)
            connect(network, TransitionSearch(labels, heap, fix), step, sources, targets)
        for target in targets:
            off_m = model.off_road_m if target.edge == NONE else target.distance_m
            spread = (off_m / model.noise_m) ** 2 / DEGREES_OF_FREEDOM
            target.score += 0.5 * (DEGREES_OF_FREEDOM + 1.0) * math.log1p(spread)


@kernel
def choose_states(model: Model, chosen: Ints) -> None:
    """Each fix's row in `model.candidates`."""
    last = len(model.xy_m) - 1
    states, best = model.candidates[_rows(model, last)], 0
    for index in range(len(states)):
        best = index if states[index].score < states[best].score else best
    for fix in range(last, -1, -1):
        chosen[fix] = model.first[fix] + best
        best = model.candidates[chosen[fix]].before


@kernel
def list_visits(
    network: MatchNetwork,
    model: Model,
    states: Records,
    search: TransitionSearch,
    visits: Records,
    visit_of: Ints,
) -> int:
    """Search again between the chosen `states`, and write what is driven. Returns the number of
    visits, or NONE if there is no room for them."""
    count = len(visits[:0])
    for fix in range(len(states)):
        state = states[fix]
        if count + 2 > len(visits):
            return NONE
        if state.by_road:
            states[fix - 1].score, state.score, state.by_road = 0.0, math.inf, False
            own = TransitionSearch(search.labels, search.heap, search.number + fix)
            connect(network, own, _step(model, fix), states[fix - 1 : fix], states[fix : fix + 1])
        if state.by_road:
            count = _drive(network, search.labels, state, visits, count)
            if count == NONE:
                return NONE
        else:
            _write(visits[count], state.edge, state.s_m, state.s_m, NONE)
            count += 1
        visit_of[fix] = count - 1
    return count


@stage
def _drive(
    network: MatchNetwork, labels: Records, state: FixCandidate, visits: Records, count: int
) -> int:
    """Add the way to `state` that the search has just found."""
    entered, edge = 0, state.edge + 0
    while not state.directly:
        entered, is_first, edge = entered + 1, labels[edge].is_first, labels[edge].parent + 0
        if is_first:
            break
    if count + entered + 1 > len(visits):
        return NONE
    last = visits[count - 1]
    if edge != last.edge:  # it has turned round
        s_m = mirrored(network, last.edge, last.to_m)
        _write(visits[count], edge, s_m, s_m, NONE)
        count += 1
    edge = state.edge + 0
    for row in range(count + entered - 1, count - 1, -1):
        _write(visits[row], edge, 0.0, math.inf, labels[edge].link)
        edge = labels[edge].parent + 0
    if entered:
        visits[count - 1].to_m, visits[count + entered - 1].to_m = math.inf, 0.0
    last = visits[count + entered - 1]
    last.to_m = max(last.to_m, state.s_m)
    return count + entered


@inline
def _write(visit: MatchedPart, edge: int, from_m: float, to_m: float, link: int) -> None:
    visit.edge, visit.from_m, visit.to_m, visit.link = edge, from_m, to_m, link


@inline
def _rows(model: Model, fix: int) -> slice:
    return slice(model.first[fix], model.first[fix + 1])


@inline
def _straight_m(model: Model, fix: int) -> float:
    xy_m = model.xy_m
    return math.hypot(xy_m[fix, 0] - xy_m[fix - 1, 0], xy_m[fix, 1] - xy_m[fix - 1, 1])


@inline
def _step(model: Model, fix: int) -> FixStep:
    """The one that ends at this fix."""
    passed_s = model.time_s[fix] - model.time_s[fix - 1]
    detour_m = DETOUR_M + DETOUR_MPS * min(passed_s, LONGEST_STEP_S)
    detour_m = max(detour_m, DETOUR_SHARE * _straight_m(model, fix))
    # If the fixes themselves are too far apart for their times, it is the clock that errs.
    longest_m = max(FASTEST_MPS * passed_s, WINDING * _straight_m(model, fix))
    longest_m += model.radius_m[fix - 1] + model.radius_m[fix]
    x_m, y_m = model.xy_m[fix, 0], model.xy_m[fix, 1]
    return FixStep(x_m, y_m, model.radius_m[fix], model.noise_m, 1.0 / detour_m, longest_m)


@inline
def _jump(sources: Records, targets: Records, straight_m: float, step: FixStep) -> None:
    """Give each target the score of getting there in a straight line."""
    per_m = step.cost_per_m + 1.0 / (OFF_ROAD_MPS * SECONDS_PER_UNIT)
    for target in targets:
        target.score, target.by_road = math.inf, False
        for index in range(len(sources)):
            on_roads = int(sources[index].edge != NONE) + int(target.edge != NONE)
            score = sources[index].score + WINDING * per_m * straight_m
            score += BREAK_COST if on_roads == 2 else on_roads * SWITCH_COST
            if score < target.score:
                target.score, target.before = score, index
