"""Least-cost paths between snapped points, for one request."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.jobs import current_job
from planners.road.graph.connectivity import largest_component, reached
from planners.road.graph.turn_paths import TurnPaths
from planners.road.scratch import borrowed
from planners.road.search.astar import Endpoint, RoadWorkspace, new_workspace
from planners.road.search.network import Network, arc_costs, arc_matrix, section_costs
from planners.road.search.queries import (
    EndPrices,
    Hop,
    QueryWorkspace,
    fill_end_costs,
    fill_part_costs,
    search_hops,
)
from planners.road.search.topology import Topology
from planners.road.snapping.candidates import Candidate, CandidateSets, Snapper
from planners.road.snapping.nearest import LaneKinds
from roadnet.runs import run_rows
from roadnet.tables import NONE

_TURNS_PER_HOP = 256
"""Room that a batch starts with; it carries on in a new buffer if the paths are longer."""
_NO_CANDIDATES = Candidate.zeros(0)


class _Trellis(NamedTuple):
    """The searches of a batch of legs. Rows of `Hop` refer to `candidates` and `turns`."""

    candidates: Records
    hops: Records
    turns: Ints
    hop_to: Ints
    """For each candidate, the hop that it is reached by, or NONE."""


@dataclass(frozen=True, eq=False)
class PathFinder:
    topology: Topology
    snapper: Snapper
    network: Network
    prices: EndPrices
    turn_round: bool
    """Whether a vehicle may leave a via point the way that it came."""

    @cached_property
    def connected_kinds(self) -> LaneKinds:
        """For snapping to the roads that lead to and from the largest strong component."""
        arcs, is_connected = self.network.arcs, np.zeros(len(self.prices.roads.edges), np.bool_)
        matrix = arc_matrix(arcs, arc_costs(arcs, *section_costs(self.network)[:2]))
        core = largest_component(matrix)
        is_connected[arcs.node_edge[reached(matrix, core)]] = True
        is_connected &= reached(matrix.T, core)[arcs.edge_nodes["start"]]
        return self.snapper.kinds_on(is_connected)

    def candidates(
        self, xy_m: Floats, snaps: Records, is_start: bool, either_way: Bools | None = None
    ) -> Records:
        either_way = np.zeros(len(xy_m), bool) if either_way is None else either_way
        return self.snapper.candidates(xy_m, snaps, is_start, either_way)

    def paths(
        self, starts: CandidateSets, stops: CandidateSets, counts: Ints
    ) -> tuple[TurnPaths, Ints]:
        """The best path of each leg, from its start through its `counts` stops, which lie end to
        end in `stops`. It passes one candidate of each stop.

        Returns the paths of the legs that have one, and for every leg how many stops it reaches.
        """
        candidates = np.concatenate([starts.rows, stops.rows], dtype=starts.rows.dtype)
        bounds = stops.first + len(starts.rows)
        if len(counts) == len(bounds) - 1:  # no via points
            hops = new_hops(starts.first[:-1], starts.first[1:], bounds[:-1], bounds[1:])
            turns, found = self.search(candidates, hops), np.isfinite(hops["cost"])
            return single_hops(candidates, hops[found], turns), found.astype(np.int64)
        first_stop = np.cumsum(counts) - counts
        trellis = self._search_legs(candidates, starts.first, bounds, first_stop, counts)
        arrivals = np.flatnonzero(trellis.hop_to[len(starts.rows) :] != NONE)
        last_hop = np.full(counts.sum(), NONE)
        last_hop[stops.rows["point"][arrivals]] = trellis.hop_to[len(starts.rows) + arrivals]
        passed = np.add.reduceat((last_hop != NONE).astype(np.int64), first_stop)
        found = passed == counts
        return _traced(trellis, last_hop[(first_stop + counts - 1)[found]], counts[found]), passed

    def end_costs(
        self, starts: Records = _NO_CANDIDATES, goals: Records = _NO_CANDIDATES
    ) -> Floats:
        """With the potential: of leaving starts' edges, of arriving on goals' edges, or, given as
        many of both, of going from each to the other along one edge."""
        costs = np.empty(max(len(starts), len(goals)))
        fill_end_costs(self.prices, starts, goals, costs)
        return costs

    def part_costs(self, edges: Ints | int, from_m: Floats | float, to_m: Floats | float) -> Floats:
        """Of parts of edges, without the potential or closures; infinite where too steep."""
        edges, from_m, to_m = (each.copy() for each in np.broadcast_arrays(edges, from_m, to_m))
        fill_part_costs(self.prices, edges, from_m, to_m, costs := np.empty(len(edges)))
        return costs

    def search(self, candidates: Records, hops: Records) -> Ints:
        """Fill in the hops. Returns their turns, end to end."""
        with self.workspace() as space:
            return self.search_in(space, candidates, hops)

    def search_in(self, space: RoadWorkspace, candidates: Records, hops: Records) -> Ints:
        """As `search`. The last hop's labels stay in `space`, if it `leaves_labels`."""
        job, done, found = current_job(), 0, [np.empty(0, np.int64)]
        work = QueryWorkspace(space, *np.empty((2, len(candidates)), Endpoint.dtype))
        while done < len(hops):
            turns, left = np.empty(len(space.labels) + _TURNS_PER_HOP * len(hops), int), hops[done:]
            count = search_hops(self.network, self.prices, work, candidates, left, turns, job.flag)
            job.check()
            found.append(turns[: left["turn_count"][:count].sum()])
            done += count
        hops["first_turn"] = hops["turn_count"].cumsum() - hops["turn_count"]
        return np.concatenate(found)

    @contextmanager
    def workspace(self) -> Iterator[RoadWorkspace]:
        nodes = len(self.network.arcs.node_edge)
        with borrowed(self.topology.idle_workspaces, lambda: new_workspace(nodes)) as space:
            yield space

    def _search_legs(
        self, candidates: Records, first_start: Ints, bounds: Ints, first_stop: Ints, counts: Ints
    ) -> _Trellis:
        """The Viterbi recursion, for all legs at once: step k finds the best way to each candidate
        of every leg's k-th stop. At a leg's last stop, only the best of them is needed."""
        hop_to = np.full(len(candidates), NONE)
        sources = np.column_stack([first_start[:-1], first_start[1:]])
        all_hops, all_turns, done = [], [], 0
        for step in range(counts.max()):
            legs = np.flatnonzero(counts > step)
            first, end = bounds[first_stop[legs] + step], bounds[first_stop[legs] + step + 1]
            is_via = counts[legs] > step + 1
            owner, offset = run_rows(np.where(is_via, end - first, 1))
            goals = first[owner] + offset
            end_goals = np.where(is_via[owner], goals + 1, end[owner])
            hops = new_hops(sources[legs[owner], 0], sources[legs[owner], 1], goals, end_goals)
            all_turns.append(self.search(candidates, hops))
            found = np.flatnonzero(np.isfinite(hops["cost"]))
            hop_to[hops["goal"][found]] = done + found
            candidates["extra"][vias := goals[is_via[owner]]] = hops["cost"][is_via[owner]]
            if self.turn_round:
                self._turn_round(candidates, vias, hop_to)
            sources[legs] = np.column_stack([first, end])
            all_hops.append(hops)
            done += len(hops)
        hops = np.concatenate(all_hops, dtype=Hop.dtype)
        hops["first_turn"] = np.cumsum(hops["turn_count"]) - hops["turn_count"]
        return _Trellis(candidates, hops, np.concatenate(all_turns), hop_to)

    def _turn_round(self, candidates: Records, vias: Ints, hop_to: Ints) -> None:
        """Reach a candidate from the one across the street from it, where that is cheaper."""
        rows, length_m = candidates[vias], self.prices.roads.edges["length_m"]
        twins = self.topology.snap_index.twins[rows["edge"]]
        share = rows["s_m"] / np.maximum(length_m[rows["edge"]], 1e-9)
        places = zip(rows["point"].tolist(), rows["edge"].tolist(), strict=True)
        # Of two on one edge, the first is the place itself, and the other the end of an arm.
        row_of = {place: row for row, place in reversed(list(enumerate(places)))}
        for row, across in enumerate(zip(rows["point"].tolist(), twins.tolist(), strict=True)):
            other = row_of.get(across)
            if other is None or rows["extra"][other] >= rows["extra"][row]:
                continue
            if abs(share[row] + share[other] - 1) < 0.5:
                candidates["extra"][vias[row]] = rows["extra"][other]
                hop_to[vias[row]] = hop_to[vias[other]]


def new_hops(first_start: Ints, end_start: Ints, first_goal: Ints, end_goal: Ints) -> Records:
    hops = Hop.zeros(len(first_start))
    hops["first_start"], hops["end_start"] = first_start, end_start
    hops["first_goal"], hops["end_goal"] = first_goal, end_goal
    return hops


def single_hops(candidates: Records, hops: Records, turns: Ints) -> TurnPaths:
    """A path for each hop. Their turns lie end to end."""
    return TurnPaths(
        costs=hops["cost"].copy(),
        first_hop=np.arange(len(hops) + 1),
        starts=candidates[hops["start"]],
        goals=candidates[hops["goal"]],
        halts=np.ones(len(hops), np.bool_),
        first_turn=np.append(hops["first_turn"], len(turns)),
        turns=turns,
    )


def _traced(trellis: _Trellis, last_hops: Ints, counts: Ints) -> TurnPaths:
    """Follow each leg's hops back from its last one."""
    first_hop = np.append(0, np.cumsum(counts))
    chain = np.empty(first_hop[-1], np.int64)
    chain[first_hop[1:] - 1] = last_hops
    for back in range(1, counts.max(initial=0)):
        after = first_hop[1:][counts > back] - back
        chain[after - 1] = trellis.hop_to[trellis.hops["start"][chain[after]]]
    hops = trellis.hops[chain]
    first_turn = np.append(0, np.cumsum(hops["turn_count"]))
    shifts = np.repeat(hops["first_turn"] - first_turn[:-1], hops["turn_count"])
    return TurnPaths(
        costs=trellis.hops["cost"][last_hops],
        first_hop=first_hop,
        starts=trellis.candidates[hops["start"]],
        goals=trellis.candidates[hops["goal"]],
        halts=hops["goal"] != np.append(hops["start"][1:], NONE)[: len(hops)],
        first_turn=first_turn,
        turns=trellis.turns[np.arange(len(shifts)) + shifts],
    )
