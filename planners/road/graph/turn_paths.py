"""Paths through the graph of turns, as searches find them."""

from typing import Any, NamedTuple

from navcore.arrays import Floats, Ints, Records


class TurnPath(NamedTuple):
    """From one `Candidate` to another."""

    start: Any
    turns: Ints
    goal: Any


class TurnPaths(NamedTuple):
    """Many paths, by column. A `first_*` column has one more row, which ends the last run."""

    costs: Floats
    starts: Records
    goals: Records
    """`Candidate`s."""
    turns: Ints
    first_turn: Ints
    via_s_m: Floats
    via_turns: Ints
    """For each via point: how far along its edge it lies, and how many turns come before it."""
    first_via: Ints

    def path(self, row: int) -> TurnPath:
        turns = self.turns[self.first_turn[row] : self.first_turn[row + 1]]
        return TurnPath(self.starts[row], turns, self.goals[row])
