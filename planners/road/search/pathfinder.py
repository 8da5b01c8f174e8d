"""Least-cost paths and matrices between snapped points, for one vehicle and objective."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.jobs import current_job
from navcore.kernels.threads import map_items
from planners.road.access.closures import Closures
from planners.road.costing.costs import RoadCosts
from planners.road.graph.turn_paths import TurnPaths
from planners.road.scratch import borrowed
from planners.road.search.astar import new_workspace, weighted_network
from planners.road.search.queries import (
    EndCosts,
    Hop,
    QueryWorkspace,
    fill_costs,
    new_query_workspace,
    search_hops,
)
from planners.road.search.topology import Topology
from planners.road.snapping.candidates import CandidateSets, Snapper
from planners.road.snapping.nearest import LaneKinds
from roadnet.runs import run_rows
from roadnet.streets import lane_ends
from roadnet.tables import NONE

_TURNS_PER_HOP = 128
"""Room that a batch starts with; it carries on in a new buffer if the paths are longer."""
_ROWS_PER_TASK = 32


class _Trellis(NamedTuple):
    """The searches of a batch of legs. Rows of `Hop` refer to `candidates` and `turns`."""

    candidates: Records
    hops: Records
    turns: Ints
    hop_to: Ints
    """For each candidate, the hop that ends at it, or NONE."""


class PathFinder:
    def __init__(self, topology: Topology, costs: RoadCosts, closures: Closures) -> None:
        self.snapper = Snapper(topology.graph, topology.snap_index, closures.spans)
        costs.edges[closures.edges] = costs.turns[closures.turns] = math.inf
        self.topology, self.costs = topology, costs
        self._plain = self.network = weighted_network(topology.turns, costs.edges, costs.turns)
        totals = costs.cumulative[lane_ends(topology.graph)[1][topology.turns.edge_lane]]
        self.end_costs = EndCosts(totals, costs.potential_per_m)

    @property
    def has_landmarks(self) -> bool:
        return self.network is not self._plain

    def add_landmarks(self, cached: bool) -> None:
        from planners.road.search.landmarks import with_cached_landmarks, with_landmarks

        self.network = (with_cached_landmarks if cached else with_landmarks)(self._plain)

    @cached_property
    def connected_kinds(self) -> LaneKinds:
        """For snapping to the largest strongly connected part of the network."""
        from planners.road.search.landmarks import arc_matrix, core_nodes

        topology = self.topology
        core = topology.turns.node_edge[core_nodes(arc_matrix(self._plain))]
        return self.snapper.kinds_on(np.isin(np.arange(len(topology.graph.edges)), core))

    def candidates(
        self, xy_m: Floats, snaps: Records, is_start: bool, either_way: Bools | None = None
    ) -> Records:
        either_way = np.zeros(len(xy_m), bool) if either_way is None else either_way
        return self.snapper.candidates(xy_m, snaps, self.costs.cumulative, is_start, either_way)

    def paths(
        self, starts: CandidateSets, stops: CandidateSets, counts: Ints
    ) -> tuple[TurnPaths, Ints]:
        """The best path of each leg, from its start through its `counts` stops, which lie end to
        end in `stops`. It passes one candidate of each stop without turning round there.

        Returns the paths of the legs that have one, and for every leg how many stops it reaches.
        """
        first_stop = np.cumsum(counts) - counts
        trellis = self._search_legs(starts, stops, first_stop, counts)
        arrivals = np.flatnonzero(trellis.hop_to[len(starts.rows) :] != NONE)
        last_hop = np.full(counts.sum(), NONE)
        last_hop[stops.rows["point"][arrivals]] = trellis.hop_to[len(starts.rows) + arrivals]
        reached = np.add.reduceat((last_hop != NONE).astype(np.int64), first_stop)
        found = reached == counts
        return _traced(trellis, last_hop[(first_stop + counts - 1)[found]], counts[found]), reached

    def _search_legs(
        self, starts: CandidateSets, stops: CandidateSets, first_stop: Ints, counts: Ints
    ) -> _Trellis:
        """The Viterbi recursion, for all legs at once: step k finds the best way to each candidate
        of every leg's k-th stop. At a leg's last stop, only the best of them is needed."""
        candidates = np.concatenate([starts.rows, stops.rows], dtype=starts.rows.dtype)
        bounds, hop_to = stops.first + len(starts.rows), np.full(len(candidates), NONE)
        sources = np.column_stack([starts.first[:-1], starts.first[1:]])
        all_hops, all_turns, done = [], [], 0
        for step in range(counts.max()):
            legs = np.flatnonzero(counts > step)
            first, end = bounds[first_stop[legs] + step], bounds[first_stop[legs] + step + 1]
            is_via = counts[legs] > step + 1
            owner, offset = run_rows(np.where(is_via, end - first, 1))
            hops = Hop.zeros(len(owner))
            hops["first_start"], hops["end_start"] = sources[legs[owner]].T
            hops["first_goal"] = first[owner] + offset
            hops["end_goal"] = np.where(is_via[owner], hops["first_goal"] + 1, end[owner])
            all_turns.append(self._search(candidates, hops))
            found = np.flatnonzero(np.isfinite(hops["cost"]))
            hop_to[hops["goal"][found]] = done + found
            candidates["extra"][hops["first_goal"][is_via[owner]]] = hops["cost"][is_via[owner]]
            sources[legs] = np.column_stack([first, end])
            all_hops.append(hops)
            done += len(hops)
        hops = np.concatenate(all_hops, dtype=Hop.dtype)
        hops["first_turn"] = np.cumsum(hops["turn_count"]) - hops["turn_count"]
        return _Trellis(candidates, hops, np.concatenate(all_turns), hop_to)

    def _search(self, candidates: Records, hops: Records) -> Ints:
        """Fill in the hops. Returns their turns, end to end."""
        network, job, done, found = self.network, current_job(), 0, [np.empty(0, np.int64)]
        sizes = np.append(
            hops["end_start"] - hops["first_start"], hops["end_goal"] - hops["first_goal"]
        )
        with self._workspace(sizes) as work:
            while done < len(hops):
                turns = np.empty(len(network.bounds) + _TURNS_PER_HOP * len(hops), np.int64)
                left = hops[done:]
                count = search_hops(
                    network, self.end_costs, work, candidates, left, turns, job.flag
                )
                job.check()
                found.append(turns[: left["turn_count"][:count].sum()])
                done += count
        return np.concatenate(found)

    def matrix(self, starts: CandidateSets, goals: CandidateSets) -> Floats:
        costs = np.full((len(starts.first) - 1, len(goals.first) - 1), math.inf)

        def fill(row: int) -> None:
            own, rows = starts._replace(first=starts.first[row:]), costs[row : row + _ROWS_PER_TASK]
            with self._workspace(np.diff(starts.first)) as work:
                fill_costs(self._plain, self.end_costs, work, own, goals, rows, current_job().flag)

        tasks = range(0, len(costs), _ROWS_PER_TASK)
        map_items(fill, tasks, "Filling the matrix" if len(tasks) > 1 else "")
        return costs

    @contextmanager
    def _workspace(self, candidate_counts: Ints) -> Iterator[QueryWorkspace]:
        with borrowed(self.topology.idle_workspaces, lambda: new_workspace(self._plain)) as space:
            yield new_query_workspace(space, int(candidate_counts.max(initial=0)))


def _traced(trellis: _Trellis, last_hops: Ints, counts: Ints) -> TurnPaths:
    """Follow each leg's hops back from its last one."""
    first_hop = np.append(0, np.cumsum(counts))
    chain = np.empty(first_hop[-1], np.int64)
    chain[first_hop[1:] - 1] = last_hops
    for back in range(1, counts.max(initial=0)):
        after = first_hop[1:][counts > back] - back
        chain[after - 1] = trellis.hop_to[trellis.hops["start"][chain[after]]]
    hops, candidates = trellis.hops[chain], trellis.candidates
    turns_before = np.append(0, np.cumsum(hops["turn_count"]))
    first_turn = turns_before[first_hop]
    shifts = np.repeat(hops["first_turn"] - turns_before[:-1], hops["turn_count"])
    leg, place = run_rows(counts - 1)
    via_hop = first_hop[leg] + place
    return TurnPaths(
        costs=trellis.hops["cost"][last_hops],
        starts=candidates[hops["start"][first_hop[:-1]]],
        goals=candidates[trellis.hops["goal"][last_hops]],
        turns=trellis.turns[np.arange(len(shifts)) + shifts],
        first_turn=first_turn,
        via_s_m=candidates["s_m"][hops["goal"][via_hop]],
        via_turns=turns_before[via_hop + 1] - first_turn[leg],
        first_via=first_hop - np.arange(len(first_hop)),
    )
