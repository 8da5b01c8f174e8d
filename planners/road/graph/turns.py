"""The edge-based graph: which edges one class of vehicle may drive, and which turns join them.

A search node is an edge together with whatever must be remembered on it: how much of a forbidden
path has just been driven, and whether a street closed to through traffic is being left or entered.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Int32, Int32s, Ints, Record, Records
from planners.road.access.terms import AccessTerms
from planners.road.graph.connectivity import find_enclaves
from roadnet.classes import IGNORING, admits
from roadnet.graph import LaneGraph
from roadnet.runs import run_starts
from roadnet.streets import entry_links, is_motorway, via_chains
from roadnet.tables import NONE

_SAME_ARC_M = 1.0


class EdgeNodes(Record):
    """The run of nodes that stand for one edge."""

    first: Int32
    count: Int32
    start: Int32
    """The one in which a trip begins."""


class Arcs(NamedTuple):
    """The search's nodes, and the arcs between them."""

    edge_nodes: Records
    node_edge: Int32s
    first: Int32s
    """Per node, and one more: where the arcs that leave it begin."""
    tails: Int32s
    heads: Int32s
    turns: Int32s


class TurnGraph(NamedTuple):
    edge_lane: Int32s
    """Per edge: the lane that is driven by choice, or NONE if the edge is closed."""
    turn_link: Int32s
    turn_from: Int32s
    turn_to: Int32s
    """Per turn: the link that is driven by choice, and the two edges."""
    arcs: Arcs


def build_turn_graph(
    graph: LaneGraph, vehicle_class: int, terms: AccessTerms | None = None
) -> TurnGraph:
    """Without `terms`, only the classes count that lanes, links and restrictions admit."""
    lanes, links = graph.lanes, graph.links
    speeds_mps = graph.lane_speeds_mps(vehicle_class)
    is_open = graph.usable_lanes(vehicle_class) & (speeds_mps > 0)
    if terms:
        is_open &= terms.open[lanes["edge"]]
    usable = np.flatnonzero(is_open)
    usable = usable[np.argsort(-speeds_mps[usable], kind="stable")]
    edges, fastest = np.unique(lanes["edge"][usable], return_index=True)
    edge_lane = np.full(len(graph.edges), NONE)
    edge_lane[edges] = usable[fastest]

    link = entry_links(graph)
    link = link[(terms.link_open if terms else admits(links["allowed"], vehicle_class))[link]]
    link = link[is_open[links["from_lane"][link]] & is_open[links["to_lane"][link]]]
    ends = np.stack([links["from_lane"][link], links["to_lane"][link]])
    before, after = lanes["edge"][ends].astype(np.int64)
    lane_changes = np.abs(ends - edge_lane[lanes["edge"][ends]]).sum(axis=0)
    turn = np.unique(before << 32 | after, return_inverse=True)[1]
    order = np.lexsort((lane_changes, _is_not_preferred(graph, link, turn)))
    chosen = order[np.unique(turn[order], return_index=True)[1]]
    link, before, after = link[chosen], before[chosen], after[chosen]

    states, motorways = _NodeSplitter(edges, before, after), graph.edge_types.mapped(is_motorway)
    if terms:
        states.forbid(terms.forbidden)
        states.close_to_through_traffic(np.flatnonzero(terms.local), motorways)
    elif vehicle_class != IGNORING:
        states.forbid([p.edges for p in graph.forbidden_paths if p.classes & vehicle_class])
        states.close_to_through_traffic(
            np.flatnonzero(graph.edges["destination_only"] & vehicle_class), motorways
        )
    columns = [column.astype(np.int32) for column in (edge_lane, link, before, after)]
    return TurnGraph._make([*columns, states.pack(len(graph.edges))])


def _is_not_preferred(graph: LaneGraph, link: Ints, turn: Ints) -> Bools:
    """Several links may make one turn. Preferred are those as long as the widest arc of the
    kerb-side link's internal edge, which is the length that SUMO's router gives the turn."""
    owner, via = via_chains(graph, link)
    length_m = np.bincount(owner, graph.lanes["length_m"][via], len(link)).astype(float)
    first_via = graph.links["via_lane"][link]
    arc = np.where(first_via == NONE, len(graph.edges), graph.lanes["edge"][first_via])
    widest_m = np.zeros(len(graph.edges) + 1)
    np.maximum.at(widest_m, arc, length_m)
    first = np.unique(turn, return_index=True)[1]
    return np.abs(length_m - widest_m[arc[first[turn]]]) > _SAME_ARC_M


class _NodeSplitter:
    """Splits nodes so that restrictions become missing arcs. Node i begins as `edges[i]`."""

    def __init__(self, edges: Ints, before: Ints, after: Ints) -> None:
        self.edges = self.node_edge = edges
        self.start = np.arange(len(edges))
        self.tail, self.head = np.searchsorted(edges, before), np.searchsorted(edges, after)
        self.turn = np.arange(len(before))

    def forbid(self, paths: list[tuple[int, ...]]) -> None:
        """Add a node for each beginning of a forbidden path, and leave out its last arc."""
        open_edges = set(self.edges.tolist()) if paths else set()
        forbidden = {path for path in paths if open_edges.issuperset(path)}
        if turns := [path[0] << 32 | path[1] for path in forbidden if len(path) == 2]:
            kept = ~np.isin(self.edges[self.tail] << 32 | self.edges[self.head], turns)
            self.tail, self.head, self.turn = self.tail[kept], self.head[kept], self.turn[kept]
        begun = sorted({path[:size] for path in forbidden for size in range(2, len(path))})
        node_of = {prefix: len(self.edges) + index for index, prefix in enumerate(begun)}

        def arcs_from(edge: int) -> range:
            node = np.searchsorted(self.edges, edge)
            return range(*np.searchsorted(self.tail, [node, node + 1]))

        added, head = [], self.head.copy()
        for prefix in begun:
            for arc in arcs_from(prefix[-1]):
                driven = (*prefix, int(self.edges[self.head[arc]]))
                endings = [driven[skip:] for skip in range(len(prefix))]
                if forbidden.isdisjoint(endings):
                    remembered = (node_of[ending] for ending in endings if ending in node_of)
                    added.append((node_of[prefix], next(remembered, self.head[arc]), arc))
            for arc in arcs_from(prefix[0]):
                if prefix[1:] == (self.edges[self.head[arc]],):
                    head[arc] = node_of[prefix]
        self.head = head
        last_edges = np.array([prefix[-1] for prefix in begun], np.int64)
        self._add(last_edges, *np.array(added, np.int64).reshape(-1, 3).T)

    def close_to_through_traffic(self, edges: Ints, is_motorway_edge: Bools) -> None:
        """Such edges lead only to each other, except in copies that only a trip's start reaches.

        Public streets that can be reached or left only along them count as theirs, but keep their
        own rules: nobody cuts through a yard there either. No trip has its address on a motorway.
        """
        is_local, tail, head = np.isin(self.node_edge, edges), self.tail, self.head
        if not is_local.any():
            return
        enclaves, is_street = find_enclaves(tail, head, is_local), ~is_motorway_edge[self.node_edge]
        may_leave = (enclaves.is_trapped & is_street)[tail] & enclaves.is_approach[head]
        may_enter = enclaves.is_approach[tail] & (enclaves.is_hidden & is_street)[head]
        closed = is_local | enclaves.is_outlying
        copy = np.where(closed, len(closed) + np.cumsum(closed) - 1, np.arange(len(closed)))
        leaving, arrives = closed[tail], ~is_local[tail] & is_local[head] & ~may_leave
        added = (
            copy[tail[leaving]],
            np.where(arrives, head, copy[head])[leaving],
            self.turn[leaving],
        )
        kept = ~leaving | (closed[head] & (~is_local[tail] | is_local[head] | may_enter))
        self.tail, self.head, self.turn = tail[kept], head[kept], self.turn[kept]
        self.start = copy[self.start]
        self._add(self.node_edge[closed], *added)

    def _add(self, node_edge: Ints, tail: Ints, head: Ints, turn: Ints) -> None:
        self.node_edge = np.append(self.node_edge, node_edge)
        self.tail, self.head = np.append(self.tail, tail), np.append(self.head, head)
        self.turn = np.append(self.turn, turn)

    def pack(self, edge_count: int) -> Arcs:
        """Renumber the nodes in order of their edges."""
        order = np.argsort(self.node_edge, kind="stable")
        number = np.argsort(order)
        edge_nodes = EdgeNodes.zeros(edge_count)
        edge_nodes["count"] = np.bincount(self.node_edge, minlength=edge_count)
        edge_nodes["first"] = run_starts(edge_nodes["count"])
        edge_nodes["start"] = NONE
        edge_nodes["start"][self.edges] = number[self.start]
        arcs = np.argsort(number[self.tail], kind="stable")
        tail, head = number[self.tail[arcs]], number[self.head[arcs]]
        first = tail.searchsorted(np.arange(len(order) + 1))
        columns = self.node_edge[order], first, tail, head, self.turn[arcs]
        return Arcs(edge_nodes, *(column.astype(np.int32) for column in columns))
