"""Matches a logged trip to the roads of a map."""

from typing import Any, Protocol

import numpy as np

from navcore.errors import warn
from navsim.logs.log import Log
from navsim.logs.on_roads import laid_on_roads
from navsim.logs.options import TraceOptions
from navsim.logs.pauses import is_pause
from planners.matching.fixes import Fixes
from planners.matching.match import Match
from planners.matching.options import MatchOptions
from terrain.frames.frame import Frame


class MatchingMap(Protocol):
    """A `Map` of roads, here or on a server."""

    @property
    def frame(self) -> Frame: ...
    @property
    def road_report(self) -> dict[str, Any] | None: ...
    def match(self, fixes: Fixes, options: MatchOptions | None = None) -> Match: ...


def fixes_of(log: Log, frame: Frame) -> Fixes:
    """The rows that have a position, of a screened log whose x and y are in the world frame."""
    assert log.position is not None
    known = np.isfinite(log.position[:, 0])
    outing = np.cumsum(np.r_[False, is_pause(log)])[known]
    resumes = tuple((np.flatnonzero(np.diff(outing)) + 1).tolist())
    points, time_s = log.position[known], log.time_s[known] if log.has_times else None
    if log.in_degrees:
        return Fixes(log.name, points, time_s, "lonlat", resumes)
    points = np.column_stack(frame.to_map(*points.T))
    return Fixes(log.name, points, time_s, "map", resumes)


def on_matched_roads(
    log: Log, roads: MatchingMap, options: TraceOptions
) -> tuple[Log, TraceOptions]:
    """The log along the roads, with their heights unless it has its own; and how to smooth it."""
    match = roads.match(fixes_of(log, roads.frame))
    if doubts := [each for each in match.interruptions if each.cause != "paused"]:
        longest = max(doubts, key=lambda each: each.length_m)
        warn(
            f"{log.name}: for {longest.length_m:,.0f} m from {longest.start_s:,.0f} s: "
            + longest.in_words
            + f"; `navsim match` lists this and {len(doubts) - 1} more" * (len(doubts) > 1)
        )
    has_own = log.grade is not None or log.height_m is not None
    road_heights = match.has_heights and not (has_own or options.flat)
    if road_heights and options.smoothing_m is None:
        options = options.with_values({"smoothing_m": 0})  # a road's profile is smooth already
    return laid_on_roads(log, match, road_heights), options
