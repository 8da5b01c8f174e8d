"""Best lanes: works out, backwards along a route, which lanes continue it and how far."""

from navcore.arrays import Int8, Int32, Record, Records
from navcore.kernels.linked_jit import inline, kernel
from navsim.traffic.rules.records import EDGES_IN_VIEW, FAR_M, NONE, STOP_MARGIN_M, Track, as_int
from roadnet.classes import admits
from roadnet.tables import LinkState

RING_IN_VIEW_M = 300.0
"""Drivers choose their lane for a roundabout from this far before its exit."""


class RouteEdge(Record):
    """One edge of a route. A route is consecutive rows of `Sim.legs`."""

    edge: Int32
    first_lane: Int32
    lane_count: Int32
    first_choice: Int32
    goal_lane: Int32
    """The lane of a stop or of the arrival on this edge, or NONE."""
    last: bool
    ring_edges: Int8
    """Of a roundabout that it is in or near: how many the route has yet to drive, this included."""
    goal_m: float
    onward_m: float
    """The length of the route's next few edges, which is all that a driver has in mind."""


class LaneChoice(Record):
    """How well one lane of a leg continues the route (SUMO's best lanes)."""

    beyond_m: float
    """How far the route goes on past the lane's end without a change; negative if it is barred."""
    passage: Int32
    next_lane: Int8
    """The lane that the passage leads to, counted from the kerb."""
    offset: Int8
    """The changes to the nearest of the best lanes; positive away from the kerb."""
    changes: Int8
    """The lane changes that are needed where this lane no longer continues the route."""


@kernel
def choose_lanes(
    tracks: Records, legs: Records, choices: Records, first: int, stop: int, vehicle_class: int
) -> int:
    """Fill the choices of one route. Returns its first leg that does not lead on, or NONE."""
    broken = NONE
    for row in range(stop - 1, first - 1, -1):
        leg = legs[row]
        leads_on = False
        for place in range(leg.lane_count):
            lane, choice = tracks[leg.first_lane + place], choices[leg.first_choice + place]
            choice.passage, choice.beyond_m, choice.changes = NONE, 0.0, 0
            if not admits(lane.allowed, vehicle_class):
                choice.beyond_m = -1.0
            elif leg.last:
                leads_on, is_goal = True, leg.goal_lane == NONE or leg.goal_lane == lane.index
                choice.beyond_m = FAR_M if is_goal else 0.0
            else:
                _choose_passage(tracks, choices, lane, choice, legs[row + 1], vehicle_class)
                leads_on |= choice.passage != NONE
        _shun_giving_way(tracks, choices, leg)
        _point_to_best(tracks, choices, leg, vehicle_class)
        broken = broken if leads_on else row
    _count_ring_edges(tracks, legs, first, stop)
    _sum_onward(tracks, legs, first, stop)
    return broken


@inline
def _sum_onward(tracks: Records, legs: Records, first: int, stop: int) -> None:
    for row in range(first, stop):
        legs[row].onward_m = 0.0
        for later in range(row + 1, min(row + 1 + EDGES_IN_VIEW, stop)):
            legs[row].onward_m += tracks[legs[later].first_lane].length_m


@inline
def _count_ring_edges(tracks: Records, legs: Records, first: int, stop: int) -> None:
    count, to_exit_m, was_ring = 0, 0.0, False
    for row in range(stop - 1, first - 1, -1):
        lane = tracks[legs[row].first_lane]
        if lane.roundabout and not was_ring:
            count, to_exit_m = 0, 0.0
        count, was_ring = min(count + lane.roundabout, 100), lane.roundabout
        legs[row].ring_edges = count if to_exit_m <= RING_IN_VIEW_M else 0
        to_exit_m += lane.length_m


@inline
def _is_better(beyond_m: float, changes: int, than: LaneChoice) -> bool:
    return beyond_m > than.beyond_m or (beyond_m == than.beyond_m and changes < than.changes)


@inline
def _choose_passage(
    tracks: Records,
    choices: Records,
    lane: Track,
    choice: LaneChoice,
    onward: RouteEdge,
    vehicle_class: int,
) -> None:
    for row in range(lane.first_exit, lane.first_exit + lane.exit_count):
        passage = tracks[row]
        place = passage.to_lane - onward.first_lane
        if not (0 <= place < onward.lane_count and admits(passage.allowed, vehicle_class)):
            continue
        after = choices[onward.first_choice + place]
        # All lanes count as long as the first, so that equally good ones tie exactly.
        beyond_m = min(tracks[onward.first_lane].length_m + after.beyond_m, FAR_M)
        changes = as_int(after.changes)
        if onward.goal_lane != NONE and not onward.last and onward.goal_lane != passage.to_lane:
            beyond_m, changes = onward.goal_m, abs(onward.goal_lane - passage.to_lane)
        elif onward.goal_lane != NONE and not onward.last:
            beyond_m, changes = max(beyond_m, tracks[onward.first_lane].length_m + 1.0), 0
        elif after.beyond_m == 0.0 and after.offset == 0:
            beyond_m = 0.0  # a trap: it neither leads on nor allows a change
        if choice.passage == NONE or _is_better(beyond_m, changes, choice):
            choice.passage, choice.beyond_m, choice.changes = row, beyond_m, changes
            choice.next_lane = place


@inline
def _shun_giving_way(tracks: Records, choices: Records, leg: RouteEdge) -> None:
    """A lane that must give way counts as ending, if one with priority leads on as far."""
    major_m = 0.0
    for row in range(leg.first_choice, leg.first_choice + leg.lane_count):
        if _ends_at(tracks, choices[row], LinkState.MAJOR):
            major_m = max(major_m, choices[row].beyond_m)
    for row in range(leg.first_choice, leg.first_choice + leg.lane_count):
        choice = choices[row]
        if _ends_at(tracks, choice, LinkState.MINOR) and STOP_MARGIN_M < choice.beyond_m <= major_m:
            choice.beyond_m, choice.changes = STOP_MARGIN_M, 1


@inline
def _ends_at(tracks: Records, choice: LaneChoice, state: LinkState) -> bool:
    return choice.passage != NONE and tracks[choice.passage].light == state


@inline
def _point_to_best(tracks: Records, choices: Records, leg: RouteEdge, vehicle_class: int) -> None:
    for place in range(leg.lane_count):
        choice = choices[leg.first_choice + place]
        best, offset = choice, 0
        for step in (-1, 1):
            other = place
            while 0 <= other + step < leg.lane_count:
                lane = tracks[leg.first_lane + other]
                other += step
                there = choices[leg.first_choice + other]
                may_change = admits(lane.change_up if step > 0 else lane.change_down, vehicle_class)
                if there.beyond_m < 0.0 or not may_change:
                    break
                leads_on = there.passage != NONE and best.passage == NONE
                is_nearer = abs(other - place) < abs(offset) and not _is_better(
                    best.beyond_m, as_int(best.changes), there
                )
                if (
                    leads_on
                    or is_nearer
                    or (
                        there.beyond_m > 0.0
                        and _is_better(there.beyond_m, as_int(there.changes), best)
                    )
                ):
                    best, offset = there, other - place
        choice.offset = offset
    for place in range(leg.lane_count):
        choice = choices[leg.first_choice + place]
        if choice.passage == NONE:
            choice.changes = abs(choice.offset)
