"""Matches a logged trip to the roads of a map."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from navcore.errors import InputError
from navsim.logs.fixes import without_outliers
from navsim.logs.log import Log
from navsim.logs.pauses import is_pause
from planners.matching.fixes import Fixes
from planners.matching.match import Match
from planners.matching.options import MatchOptions
from terrain.frame import Frame


class Roads(Protocol):
    """A `Map` of roads, here or on a server."""

    @property
    def frame(self) -> Frame: ...
    def match(self, fixes: Fixes, options: MatchOptions | None = None) -> Match: ...


def with_clean_positions(log: Log, frame: Frame) -> Log:
    """Without outliers; x and y, which are the map's own coordinates, become world metres."""
    if log.position is None:
        raise InputError(
            f"{log.name}: has no positions to match; add columns lon and lat, or x and y"
        )
    if not log.in_degrees:
        log = replace(log, position=np.column_stack(frame.to_world(*log.position.T)))
    return replace(log, position=without_outliers(log))


def fixes_of(log: Log, frame: Frame) -> Fixes:
    """The rows that have a position, of a log that `with_clean_positions` gave."""
    assert log.position is not None
    known = np.isfinite(log.position[:, 0])
    outing = np.cumsum(np.r_[False, is_pause(log)])[known]
    resumes = tuple((np.flatnonzero(np.diff(outing)) + 1).tolist())
    points = log.position[known]
    if log.in_degrees:
        return Fixes(log.name, points, log.time_s[known], "lonlat", resumes)
    points = np.column_stack(frame.to_map(*points.T))
    return Fixes(log.name, points, log.time_s[known], "map", resumes)
