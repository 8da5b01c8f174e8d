"""Adds up the figures of paths for one request, with memos for the loads that keep coming."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Records
from navcore.cache import Cache
from planners.road.costing.traversal import (
    Mark,
    Memo,
    SectionStep,
    Traversal,
    drive_paths,
    memo_rows,
    new_memo,
)
from planners.road.costing.workspace import Driver, ProfileWorkspace, new_profile_workspace
from planners.road.graph.sections import RoadTables
from planners.road.graph.turn_paths import TurnPaths
from planners.road.scratch import borrowed

MEMOS_KEPT = 2
_PATHS_WORTH_A_MEMO = 16
"""A memo takes tens of megabytes, which a load that is asked for once should not have to fill."""
_LOADS_COUNTED = 64
_WAYPOINTS_KEPT = 1 << 14
"""Between the backward and the forward pass; about 60 km of road. More are sampled twice."""
_NO_MARKS = Mark.zeros(0)


class Memos:
    """For one vehicle, at any load, on one set of `RoadTables`."""

    def __init__(self) -> None:
        self.idle_workspaces: list[ProfileWorkspace] = []
        self._paths_driven: Cache[list[int]] = Cache(_LOADS_COUNTED)
        self._idle_memos: Cache[list[Memo]] = Cache(MEMOS_KEPT)

    def idle(self, load: Hashable, paths: int) -> list[Memo] | None:
        """The memos for a load that now drives this many paths, if it is worth any."""
        driven = self._paths_driven.get(load, lambda: [0])
        driven[0] += paths
        return self._idle_memos.get(load, list) if driven[0] >= _PATHS_WORTH_A_MEMO else None


class Figures(NamedTuple):
    roads: RoadTables
    driver: Driver
    memos: Memos
    load: Hashable
    """Equal for the drivers that may share a memo."""

    def totals(
        self, paths: TurnPaths, rows: Ints, trips: int = 1, marks: Records = _NO_MARKS
    ) -> Records:
        """A `Traversal` for each of these paths, of which those of one trip lie together. For one
        path, it also fills in `marks`."""
        roads, totals = self.roads, Traversal.zeros(len(rows))
        first_turn, first_hop = paths.first_turn, paths.first_hop
        most_turns = (first_turn[first_hop[rows + 1]] - first_turn[first_hop[rows]]).max(initial=0)
        steps, least_rows = np.empty(2 * most_turns + 1, SectionStep.dtype), 4 * most_turns + 4
        size, idle = memo_rows(len(roads.turns)), self.memos.idle(self.load, trips)
        sections = len(roads.edges) + len(roads.turns)
        if idle is None or size < least_rows:  # a trip's rivals still share most of their roads
            idle, size, sections = [], len(rows) * least_rows, sections * (len(rows) > trips)
            size = min(size, _PATHS_WORTH_A_MEMO * least_rows) + 1
        new = partial(new_memo, sections, size)
        new_work = partial(new_profile_workspace, 2 * roads.most_waypoints + _WAYPOINTS_KEPT)
        with borrowed(self.memos.idle_workspaces, new_work) as work, borrowed(idle, new) as memo:
            drive_paths(roads, self.driver, work, memo, steps, paths, rows, totals, marks)
        return totals
