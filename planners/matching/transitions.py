"""The likeliest ways from one fix's candidates to the next one's, by a single A* search.

As in Newson and Krumm (2009), a way is the less likely the more it exceeds the straight line. That
cost is linear in its length, so it adds up edge by edge, and one search that starts from all
candidates with their scores takes the place of a search from each. Costs are negative
log-likelihoods.
"""

import math
from typing import NamedTuple

from navcore.arrays import Int32, Record, Records
from navcore.kernels.heap import NOT_QUEUED, empty_size, pop, push_or_decrease
from navcore.kernels.jit import inline, stage
from planners.matching.candidates import FixCandidate
from planners.matching.network import MatchNetwork
from roadnet.tables import NONE, Turn

SECONDS_PER_UNIT = 15.0
"""Drivers prefer quick roads: a way that takes this much longer is e times less likely."""
FASTEST_MPS = 70.0
TURN_COST, U_TURN_COST, FORBIDDEN_TURN_COST = 0.5, 5.0, 6.0
"""About one junction in three is left by turning; U-turns and broken rules are a few in 1,000."""
BEAM = 25.0
"""A candidate that is this far behind the best of its fix does not catch up."""


class FixStep(NamedTuple):
    """From one fix to the next."""

    x_m: float
    y_m: float
    """Of the next."""
    radius_m: float
    noise_m: float
    cost_per_m: float
    longest_m: float


class TransitionLabel(Record):
    """The best way to the start of an edge."""

    cost: float
    length_m: float
    search: Int32
    """The label counts only in the search with this number."""
    slot: Int32
    source: Int32
    parent: Int32
    """The edge before."""
    link: Int32
    """From that one; NONE if the map has no such turn."""
    is_first: bool
    """The source lies on the edge before, or on its twin."""


class TransitionSearch(NamedTuple):
    labels: Records
    heap: Records
    number: int


@stage
def connect(
    network: MatchNetwork,
    search: TransitionSearch,
    step: FixStep,
    sources: Records,
    targets: Records,
) -> None:
    """Lower each target's score where a way by road from a source is better."""
    best, size = math.inf, empty_size()
    for source in sources:
        best = min(best, source.score)
    for index in range(len(sources)):
        source = sources[index]
        if source.edge == NONE or source.score > best + BEAM:
            continue
        size = _depart(
            network, search, step, size, index, source.edge, source.s_m, source.score, targets
        )
        twin = network.twins[source.edge]
        if twin != NONE and network.edge_lane[twin] != NONE:
            s_m = mirrored(network, source.edge, source.s_m)
            size = _depart(
                network, search, step, size, index, twin, s_m, source.score + U_TURN_COST, targets
            )
    bound = _bound(targets)
    while size > 0 and search.heap[0].key < bound:
        edge, size = pop(search.heap, search.labels, size)
        label, rate = search.labels[edge], _cost_per_m(network, step, edge)
        for target in targets:
            if target.edge == edge and label.length_m + target.s_m <= step.longest_m:
                _offer(target, label.cost + rate * target.s_m, label.source, False)
                bound = _bound(targets)
        length_m = edge_length_m(network, edge)
        cost, length_m = label.cost + rate * length_m, label.length_m + length_m
        size = _turn(network, search, step, size, label.source + 0, edge, cost, length_m, False)


@inline
def edge_length_m(network: MatchNetwork, edge: int) -> float:
    return network.lanes[network.edge_lane[edge]].length_m


@inline
def mirrored(network: MatchNetwork, edge: int, s_m: float) -> float:
    """The same place, along the edge's twin."""
    share = s_m / max(edge_length_m(network, edge), 1e-9)
    return (1.0 - share) * edge_length_m(network, network.twins[edge])


@inline
def _cost_per_m(network: MatchNetwork, step: FixStep, edge: int) -> float:
    speed_mps = min(network.lanes[network.edge_lane[edge]].speed_mps, FASTEST_MPS)
    return step.cost_per_m + 1.0 / (speed_mps * SECONDS_PER_UNIT)


@inline
def _bound(targets: Records) -> float:
    """No way that costs more than this can matter."""
    best, worst = math.inf, -math.inf
    for target in targets:
        if target.edge != NONE:
            best, worst = min(best, target.score), max(worst, target.score)
    return min(worst, best + BEAM)


@inline
def _offer(target: FixCandidate, score: float, source: int, directly: bool) -> None:
    if score < target.score:
        target.score, target.before = score, source
        target.by_road, target.directly = True, directly


@inline
def _depart(
    network: MatchNetwork,
    search: TransitionSearch,
    step: FixStep,
    size: int,
    source: int,
    edge: int,
    s_m: float,
    score: float,
    targets: Records,
) -> int:
    rate = _cost_per_m(network, step, edge)
    for target in targets:
        ahead_m = target.s_m - s_m
        if target.edge == edge and ahead_m <= step.longest_m:
            # Both fixes err, so one may seem to lie behind the one before.
            cost = rate * abs(ahead_m) + (0.5 * min(ahead_m, 0.0) / step.noise_m) ** 2
            _offer(target, score + cost, source, True)
    left_m = edge_length_m(network, edge) - s_m
    return _turn(
        network,
        search,
        step,
        size,
        source,
        edge + 0,
        score + rate * left_m,
        left_m,
        True,
    )


@stage
def _turn(
    network: MatchNetwork,
    search: TransitionSearch,
    step: FixStep,
    size: int,
    source: int,
    edge: int,
    cost: float,
    length_m: float,
    is_first: bool,
) -> int:
    """From the end of an edge onto each that leaves its junction."""
    junction = network.edges[edge].to_junction
    for row in range(network.first_exit[junction], network.first_exit[junction + 1]):
        onward = network.exits[row]
        link = _link_between(network, edge, onward)
        across_m = _across_m(network, edge, onward, link)
        reached = cost + across_m * _cost_per_m(network, step, onward)
        reached += _turn_cost(network, edge, onward, link)
        label = search.labels[onward]
        if label.search != search.number:
            label.search, label.cost, label.slot = search.number, math.inf, NOT_QUEUED
        start = network.points[network.lanes[network.edge_lane[onward]].first_point]
        to_go_m = max(math.hypot(start.x_m - step.x_m, start.y_m - step.y_m) - step.radius_m, 0.0)
        if reached < label.cost and length_m + across_m + to_go_m <= step.longest_m:
            label.cost, label.length_m, label.source = reached, length_m + across_m, source
            label.parent, label.link, label.is_first = edge, link, is_first
            least = to_go_m * (step.cost_per_m + 1.0 / (FASTEST_MPS * SECONDS_PER_UNIT))
            size = push_or_decrease(search.heap, search.labels, size, onward, reached + least)
    return size


@inline
def _link_between(network: MatchNetwork, edge: int, onward: int) -> int:
    first = network.edges[edge].first_lane
    for lane in range(first, first + network.edges[edge].lane_count):
        links = network.lanes[lane].first_link
        for link in range(links, links + network.lanes[lane].link_count):
            to_lane = network.links[link].to_lane
            if network.lanes[to_lane].edge == onward and to_lane >= network.edge_lane[onward]:
                return link
    return NONE


@inline
def _across_m(network: MatchNetwork, edge: int, onward: int, link: int) -> float:
    """The way across the junction."""
    lanes, points = network.lanes, network.points
    if link == NONE:
        before = lanes[network.edge_lane[edge]]
        end = points[before.first_point + before.point_count - 1]
        start = points[lanes[network.edge_lane[onward]].first_point]
        return math.hypot(start.x_m - end.x_m, start.y_m - end.y_m)
    length_m, lane = 0.0, network.links[link].via_lane
    while lane != NONE:
        length_m += lanes[lane].length_m
        lane = network.links[lanes[lane].first_link].via_lane if lanes[lane].link_count else NONE
    return length_m


@inline
def _turn_cost(network: MatchNetwork, edge: int, onward: int, link: int) -> float:
    if onward == network.twins[edge]:
        return U_TURN_COST
    if link == NONE:
        return FORBIDDEN_TURN_COST
    turn = network.links[link].turn
    if turn == Turn.U_TURN.value:
        return U_TURN_COST
    return TURN_COST if turn == Turn.LEFT.value or turn == Turn.RIGHT.value else 0.0
