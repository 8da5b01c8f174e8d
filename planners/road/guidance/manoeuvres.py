"""Finds where a driver needs telling, and classifies each manoeuvre as OSRM's guidance does."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Records
from planners.road.graph.turns import TurnGraph
from planners.road.guidance.passages import sighted
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs
from roadnet.streets import is_motorway
from roadnet.tables import NONE, Structure, Turn

_STRAIGHT_DEG, _SLIGHT_DEG, _SHARP_DEG, _U_TURN_DEG = 20, 50, 130, 170
_CLEARLY_DEG = 30
"""A way is the plain one to take if every rival turns by this much more."""
_RIVAL_RANKS = 2
"""A road this many priorities below the one taken, or more, is not mistaken for it."""


class Instruction(NamedTuple):
    row: int
    """The passage that it leads onto; for an arrival, the one that it ends."""
    type: str
    modifier: str = ""
    exit: int = 0
    """Of a roundabout, counted from 1."""
    named_row: int = NONE
    """The passage whose road it names, if that is not its own."""


def _left_deg(before_rad: Floats, after_rad: Floats) -> Floats:
    return (np.degrees(after_rad - before_rad) + 180) % 360 - 180


def modifier(left_deg: float) -> str:
    size, side = abs(left_deg), "left" if left_deg > 0 else "right"
    if size < _STRAIGHT_DEG or size >= _U_TURN_DEG:
        return "straight" if size < _STRAIGHT_DEG else "uturn"
    return (
        f"slight {side}" if size < _SLIGHT_DEG else side if size < _SHARP_DEG else f"sharp {side}"
    )


class RoadName(NamedTuple):
    name: str = ""
    ref: str = ""
    type: str = ""
    priority: int = 0
    is_roundabout: bool = False
    mode: str = "off road"

    @classmethod
    def of(cls, graph: LaneGraph, edge: int) -> "RoadName":
        if edge == NONE:
            return cls()
        row, texts = graph.edges[edge], (graph.edge_names, graph.edge_refs, graph.edge_types)
        name, ref, kind = (column[edge] for column in texts)
        mode = "ferry" if row["structure"] == Structure.FERRY else "driving"
        return cls(name, ref, kind, int(row["priority"]), bool(row["roundabout"]), mode)

    @property
    def is_ramp(self) -> bool:
        return "motorway_link" in self.type or "trunk_link" in self.type

    @property
    def is_fast(self) -> bool:
        return (is_motorway(self.type) or "trunk" in self.type) and not self.is_ramp

    def goes_on_as(self, other: "RoadName") -> bool:
        """By its name, or by its number where either has no name."""
        if self.name and other.name:
            return self.name == other.name
        return bool(self.ref) and self.ref == other.ref


class _Option(NamedTuple):
    """Another way on from the end of a passage."""

    left_deg: float
    priority: int
    is_roundabout: bool


class Junctions:
    """What a driver meets between the passages of one route."""

    def __init__(self, graph: LaneGraph, turns: TurnGraph, passages: Records) -> None:
        self._passages, edges = passages, passages["edge"]
        self.roads = [RoadName.of(graph, edge) for edge in edges.tolist()]
        self._left_deg = _left_deg(passages["end_rad"][:-1], passages["start_rad"][1:]).tolist()

        before = edges[:-1].astype(turns.turn_from.dtype)
        first = turns.turn_from.searchsorted(before)
        row, turn = gather_runs(first, turns.turn_from.searchsorted(before, "right") - first)
        other, is_back = (
            turns.turn_to[turn],
            graph.links["turn"][turns.turn_link[turn]] == Turn.U_TURN,
        )
        self._turns_back = set(row[is_back & (other == edges[row + 1])].tolist())
        row, other = (column[~is_back & (other != edges[row + 1])] for column in (row, other))
        other_rad = sighted(graph, turns.edge_lane[other], np.zeros(len(other)), 1)[1]
        columns = (
            _left_deg(passages["end_rad"][row], other_rad),
            graph.edges["priority"][other],
            graph.edges["roundabout"][other],
        )
        self._options: list[list[_Option]] = [[] for _ in edges]
        for own, *option in zip(row.tolist(), *(c.tolist() for c in columns), strict=True):
            self._options[own].append(_Option(*option))

    def manoeuvres(self) -> Iterator[Instruction]:
        """Each leg begins with "depart" and ends with "arrive"."""
        yield Instruction(0, "depart")
        told = self.roads[0]
        for row in range(1, len(self.roads)):
            if self._passages["ends_leg"][row - 1]:
                yield Instruction(row - 1, "arrive")
                turns_round = abs(self._left_deg[row - 1]) > _SHARP_DEG
                found: Instruction | None = Instruction(row, "depart", "uturn" * turns_round)
            else:
                found = self._onto(row, told)
            if found:
                yield found
                told = self.roads[row]
        yield Instruction(len(self.roads) - 1, "arrive")

    def _onto(self, row: int, told: RoadName) -> Instruction | None:
        """`told` is the road that the driver last heard of."""
        before, after, left_deg = self.roads[row - 1], self.roads[row], self._left_deg[row - 1]
        options, how = self._options[row - 1], modifier(left_deg)
        side = "slight left" if self._is_leftmost(row) else "slight right"
        if before.mode != after.mode:
            return Instruction(row, "notification", how)
        if before.is_roundabout or after.is_roundabout:
            return self._roundabout(row, how)
        if row - 1 in self._turns_back:
            return Instruction(row, "continue", "uturn")
        if after.is_ramp and not before.is_ramp and options:
            how = side if abs(left_deg) < _SLIGHT_DEG else how
            return Instruction(row, "off ramp" if before.is_fast else "on ramp", how)
        if before.is_ramp and after.is_fast and abs(left_deg) < _SLIGHT_DEG and not options:
            return Instruction(row, "merge", how)
        if self._is_plain(row):
            is_new = (after.name or after.ref) and not told.goes_on_as(after)
            return Instruction(row, "new name", how) if is_new else None
        ahead = [option for option in options if abs(option.left_deg) < _SLIGHT_DEG]
        if ahead and abs(left_deg) < _SLIGHT_DEG:
            return Instruction(row, "fork", side)
        if (
            not ahead
            and abs(left_deg) >= _SLIGHT_DEG
            and any(o.left_deg * left_deg < 0 for o in options)
        ):
            return Instruction(row, "end of road", how)
        return Instruction(row, "continue" if before.goes_on_as(after) else "turn", how)

    def _is_plain(self, row: int) -> bool:
        """Whether a driver would take this way untold."""
        before, after = self.roads[row - 1], self.roads[row]
        size_deg, options = abs(self._left_deg[row - 1]), self._options[row - 1]
        if any(option.priority >= before.priority > after.priority for option in options):
            return False  # it leaves the main road
        if after.priority >= before.priority and (
            size_deg < _SLIGHT_DEG or before.goes_on_as(after)
        ):
            options = [o for o in options if o.priority > after.priority - _RIVAL_RANKS]
        is_clear = all(abs(option.left_deg) > size_deg + _CLEARLY_DEG for option in options)
        return not options or (is_clear and size_deg < _SLIGHT_DEG)

    def _is_leftmost(self, row: int) -> bool:
        """Against the other way that runs most nearly straight on."""
        others_deg = [option.left_deg for option in self._options[row - 1]]
        return self._left_deg[row - 1] > min(others_deg, key=abs, default=0.0)

    def _roundabout(self, row: int, how: str) -> Instruction | None:
        roads = self.roads
        if roads[row - 1].is_roundabout:
            return None if roads[row].is_roundabout else Instruction(row, "exit roundabout", how)
        passed = 0
        for last in range(row, len(roads) - 1):
            if self._passages["ends_leg"][last]:
                break
            if not roads[last + 1].is_roundabout:
                return Instruction(row, "roundabout", how, passed + 1, last + 1)
            passed += any(not option.is_roundabout for option in self._options[last])
        return Instruction(row, "roundabout", how)


def bearing_deg(heading_rad: float) -> int:
    """Clockwise from north."""
    return round(90 - math.degrees(heading_rad)) % 360
