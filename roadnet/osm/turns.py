"""The links between OpenStreetMap's lanes, and the signs and signals on them."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from navcore.arrays import Bools, Int8, Int32, Ints, Record, Records
from navcore.kernels.geometry import turn_between
from roadnet.building.wiring import UNKNOWN_TURN
from roadnet.osm.extract import rows_of
from roadnet.osm.traits import ALL_WAY_STOP, GIVE_WAY, SIGNAL, STOP
from roadnet.runs import gather_runs, run_rows, run_starts
from roadnet.tables import NONE, JunctionKind, Link, LinkState, Turn

_STRAIGHT_RAD = math.radians(45)
_ONE_CROSSING_M = 35.0
"""Signals this near each other, as where dual carriageways cross, have one controller."""
_STATES = np.full(SIGNAL + 1, LinkState.MAJOR, np.int8)
_STATES[[GIVE_WAY, STOP, ALL_WAY_STOP]] = LinkState.MINOR, LinkState.STOP, LinkState.ALLWAY_STOP


class EdgeSource(Record):
    """What an edge was made from, and what its links need to know of it."""

    way: int
    allowed: int
    length_m: float
    start_rad: float
    end_rad: float
    """The headings of its centre line."""
    piece: Int32
    control: Int8
    """What traffic meets at its end."""
    is_backward: bool
    keeps_left: bool


def make_links(
    edges: Records, sources: Records, nodes: Records, banned: dict[tuple[int, ...], int]
) -> Records:
    """`nodes` are the junctions' `NodeTraits`; `banned` has the classes by pair of edges."""
    before, after, allowed = _turns(edges, sources, nodes, banned)
    is_u_turn = sources["piece"][before] == sources["piece"][after]
    left_rad = turn_between(sources["end_rad"][before], sources["start_rad"][after])
    # Turns keep to their side of the road; straight on, every lane continues.
    goes_on = ~is_u_turn & ((np.bincount(before)[before] == 1) | (abs(left_rad) < _STRAIGHT_RAD))
    is_inner = is_u_turn | (~goes_on & ((left_rad > 0) != sources["keeps_left"][before]))
    ours, theirs = edges["lane_count"][before], edges["lane_count"][after]
    turn, index = run_rows(np.where(goes_on, ours, 1))
    source = edges["first_lane"][before][turn] + np.where(is_inner[turn], ours[turn] - 1, index)
    order = np.argsort(source, kind="stable")
    turn, index = turn[order], index[order]

    links = Link.zeros(len(turn))
    links["from_lane"], links["allowed"] = source[order], allowed[turn]
    index = np.where(is_inner[turn], theirs[turn], index).clip(max=theirs[turn] - 1)
    links["to_lane"] = edges["first_lane"][after][turn] + index
    links["turn"] = np.where(is_u_turn, Turn.U_TURN, UNKNOWN_TURN)[turn]
    links["state"] = _STATES[sources["control"]][before][turn]
    links["via_lane"] = links["signal"] = links["signal_index"] = NONE
    links["keep_clear"], links["cont_pos_m"], links["visibility_m"] = True, math.nan, math.nan
    return links


def _turns(
    edges: Records, sources: Records, nodes: Records, banned: dict[tuple[int, ...], int]
) -> tuple[Ints, Ints, Ints]:
    """The edges before and after, and the classes. Only who has no way on may turn round."""
    leaving, end = np.argsort(edges["from_junction"], kind="stable"), edges["to_junction"]
    counts = np.bincount(edges["from_junction"], minlength=len(nodes))
    before, row = gather_runs(run_starts(counts)[end], counts[end])
    after = leaving[row]
    allowed = sources["allowed"][before] & sources["allowed"][after]
    pairs = np.array([one << 32 | other for one, other in banned], np.int64)
    turn, classes = rows_of(pairs, before << 32 | after), np.array([*banned.values()], np.int64)
    allowed[turn[turn != NONE]] &= ~classes[turn != NONE]

    is_u_turn = sources["piece"][before] == sources["piece"][after]
    allowed[~is_u_turn] &= nodes["passing"][end][before[~is_u_turn]]
    entering = edges["destination_only"][after] & ~edges["destination_only"][before]
    going_on = np.zeros(len(edges), np.int64)
    np.bitwise_or.at(going_on, before, allowed * ~is_u_turn & ~entering)
    allowed[is_u_turn] &= ~(going_on * ~nodes["may_turn"][end])[before[is_u_turn]]
    order = np.argsort(2 * before + is_u_turn, kind="stable")
    order = order[allowed[order] != 0]
    return before[order], after[order], allowed[order]


def set_controls(
    junctions: Records, edges: Records, sources: Records, links: Records, edge: Ints, is_fork: Bools
) -> Ints:
    """Fill in the junctions' kinds and the links' signals. Returns a junction of each signal.

    `edge` is the one that each link leaves, and `is_fork` marks where three or more roads meet.
    """
    count, start, end = len(junctions), edges["from_junction"], edges["to_junction"]
    is_lit = sources["control"] == SIGNAL
    has_lights = np.bincount(end[is_lit], minlength=count) > 0
    is_inner = (sources["length_m"] < _ONE_CROSSING_M) & (has_lights[start] | has_lights[end])
    is_lit |= is_inner & (has_lights & is_fork)[start] & (has_lights & is_fork)[end]
    group = _groups(count, start[is_inner], end[is_inner])

    lit = np.flatnonzero(is_lit[edge])
    lit = lit[np.argsort(group[end[edge[lit]]], kind="stable")]
    junction = end[edge[lit]]
    _, first, signal = np.unique(group[junction], return_index=True, return_inverse=True)
    links["signal"][lit], links["signal_index"][lit] = signal, np.arange(len(lit)) - first[signal]
    links["state"][lit] = LinkState.MAJOR

    def any_link(marked: Bools | Ints) -> Bools:
        return np.bincount(end[edge[marked]], minlength=count) > 0

    stops = links["state"] == LinkState.ALLWAY_STOP
    junctions["kind"] = np.select(
        [any_link(lit), any_link(~stops), any_link(stops)],
        [JunctionKind.TRAFFIC_LIGHT, JunctionKind.PRIORITY, JunctionKind.ALLWAY_STOP],
        JunctionKind.DEAD_END,
    )
    return junction[first]


def _groups(count: int, start: Ints, end: Ints) -> Ints:
    joined = sparse.coo_array((np.ones(len(start)), (start, end)), (count, count))
    return connected_components(joined, directed=False)[1]
