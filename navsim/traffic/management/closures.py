"""The roads that are closed during a run."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.errors import InputError, suggest
from navsim.traffic.routing.trip_router import TripRouter
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from planners.road.access.names import RoadNames


class TimedClosures:
    def __init__(self, graph: LaneGraph, routing: TripRouter) -> None:
        self._graph, self._routing = graph, routing
        self._roads: dict[str, tuple[Ints, float]] = {}
        """By the name that was given: the edges, and when they open again."""

    @cached_property
    def is_closed(self) -> Bools:
        """By edge."""
        return np.zeros(len(self._graph.edges), bool)

    @property
    def will_open(self) -> bool:
        return any(until_s < math.inf for _, until_s in self._roads.values())

    def close(self, road: str, until_s: float) -> None:
        """Closing a road again only changes when it opens."""
        if not len(edges := self._names.edges(road)):
            remedy = suggest(road, self._names.known())
            raise InputError(f"close_road: no road has the name, number or id '{road}'; {remedy}")
        self._roads[road] = edges, until_s
        self._mark()

    def reopen(self, now_s: float) -> bool:
        """Those whose time is up. Returns whether there were any."""
        if not self._roads:
            return False
        ended = [road for road, (_, until_s) in self._roads.items() if until_s <= now_s]
        for road in ended:
            del self._roads[road]
        if ended:
            self._mark()
        return bool(ended)

    def names_without(self, edge: int) -> tuple[str, ...]:
        return tuple(road for road, (edges, _) in self._roads.items() if edge not in edges)

    def bars(self, edges: Sequence[int]) -> bool:
        """Whether a route enters a closed road."""
        return bool(self._roads) and bool(
            (np.diff(self.is_closed[list(edges)].astype(int)) > 0).any()
        )

    @cached_property
    def _names(self) -> "RoadNames":
        from planners.road.access.names import RoadNames

        return RoadNames(self._graph)

    def _mark(self) -> None:
        self.is_closed[:] = False
        for edges, _ in self._roads.values():
            self.is_closed[edges] = True
        self._routing.avoid(self.is_closed)
