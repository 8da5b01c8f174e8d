"""Paths through the graph of turns, as searches find them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from roadnet.runs import gather_runs


class TurnPath(NamedTuple):
    """From rest at one `Candidate` to rest at another."""

    start: Any
    turns: Ints
    goal: Any


class TurnPaths(NamedTuple):
    """Many paths, by column. A path has a hop to each via point, and one to its goal.

    A `first_*` column has one more row, which ends the last run.
    """

    costs: Floats
    first_hop: Ints
    """Per path. The rest is per hop."""
    starts: Records
    goals: Records
    """`Candidate`s."""
    halts: Bools
    """Whether the vehicle comes to rest at the hop's end: at the goal, or to turn round."""
    first_turn: Ints
    turns: Ints

    @staticmethod
    def joined(parts: "Sequence[TurnPaths]") -> "TurnPaths":
        costs, first_hops, starts, goals, halts, first_turns, turns = zip(*parts, strict=True)
        return TurnPaths(
            np.concatenate(costs),
            _joined_runs(first_hops),
            np.concatenate(starts, dtype=starts[0].dtype),
            np.concatenate(goals, dtype=goals[0].dtype),
            np.concatenate(halts),
            _joined_runs(first_turns),
            np.concatenate(turns),
        )

    def taken(self, rows: Ints) -> "TurnPaths":
        first_hop, hops = _taken_runs(self.first_hop, rows)
        first_turn, turns = _taken_runs(self.first_turn, hops)
        by_hop = self.starts[hops], self.goals[hops], self.halts[hops]
        return TurnPaths(self.costs[rows], first_hop, *by_hop, first_turn, self.turns[turns])

    def hops(self, row: int) -> range:
        return range(self.first_hop[row], self.first_hop[row + 1])

    def between_halts(self, row: int) -> list[TurnPath]:
        hops = self.hops(row)
        ends = [hop + 1 for hop in hops if self.halts[hop]]
        return [
            TurnPath(
                self.starts[first],
                self.turns[self.first_turn[first] : self.first_turn[end]],
                self.goals[end - 1],
            )
            for first, end in zip([hops.start, *ends], ends, strict=False)
        ]


def _joined_runs(firsts: Sequence[Ints]) -> Ints:
    return np.concatenate([firsts[0][:1], *(first[1:] - first[:-1] for first in firsts)]).cumsum()


def _taken_runs(first: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The `first_*` column of some runs, and their rows."""
    counts = first[runs + 1] - first[runs]
    return np.append(0, counts.cumsum()), gather_runs(first[runs], counts)[1]
