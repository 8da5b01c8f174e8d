"""Paths through the graph of turns, as searches find them."""

from typing import Any, NamedTuple

from navcore.arrays import Bools, Floats, Ints, Records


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
