"""Reads a speed trace from a drive cycle or a logged trip."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navsim.logs.log import Log
from navsim.logs.options import TraceOptions
from navsim.logs.ordering import chosen_tracks, joined
from navsim.logs.pauses import is_pause
from navsim.logs.readers.formats import read_tracks
from navsim.logs.screening import screened
from navsim.logs.surroundings import with_surroundings
from navsim.logs.trace import Trace
from planners.matching.options import MatchOptions

if TYPE_CHECKING:
    from navsim.logs.matching import MatchingMap
    from planners.matching.match import Match
    from terrain.frames.frame import Frame
    from terrain.heights import Terrain


def read_trace(
    path: PathLike,
    options: TraceOptions | None = None,
    dem: "Terrain | PathLike | Sequence[PathLike] | None" = None,
    roads: "MatchingMap | None" = None,
    **changes: Any,
) -> Trace:
    """Read a table, or a GPX, TCX, FIT, KML or NMEA log. Keywords are `TraceOptions`.

    Grades come from `dem` if there is one, else from a grade column, else from logged heights.
    With a `Map` as `roads`, the log is matched to them, and takes their course and their heights.
    """
    reader = TraceReader(path, options, dem, roads, **changes)
    return reader.trace(reader.log(chosen_tracks(reader.tracks, reader.options.track)))


class TraceReader:
    """The steps of `read_trace`, for callers that treat a file's trips one by one."""

    def __init__(
        self,
        path: PathLike,
        options: TraceOptions | None = None,
        dem: "Terrain | PathLike | Sequence[PathLike] | None" = None,
        roads: "MatchingMap | None" = None,
        needs_load: bool = False,
        **changes: Any,
    ) -> None:
        self.options = options = (options or TraceOptions()).with_values(changes, "read_trace")
        sources = {
            "--flat": options.flat,
            "--dem": dem or (roads and roads.road_report),
            "--grade-column": options.grade_column,
            "--height-column": options.height_column,
        }
        if len(given := [name for name, value in sources.items() if value]) > 1:
            raise InputError(f"{path}: {' and '.join(given)} each decide the grades; keep one")
        if dem and roads:
            raise InputError(f"{path}: the roads bring their heights; give the dem to open_map")
        needs_relief = not (options.flat or sources["--dem"])
        self.tracks = read_tracks(path, options, needs_relief, needs_load=needs_load)
        if not self.tracks[0].has_times:
            raise InputError(
                f"{path}: has no track whose points have a time, so no speeds follow from it; "
                "export the recorded track, not a planned route"
            )
        if dem and self.tracks[0].position is None:
            raise InputError(
                f"{path}: has no positions to look up in the DEM; "
                "add columns lon and lat, or x and y"
            )
        self._dem, self._roads = _terrain(dem) if dem else None, roads

    def log(self, tracks: Sequence[Log]) -> Log:
        """Some of `tracks` as one log, in order and without what is impossible."""
        ground = self._roads or self._dem
        return _sound_log(tracks, ground.frame if ground else None)

    def trace(self, log: Log) -> Trace:
        options = self.options
        if self._roads:
            from navsim.logs.matching import on_matched_roads

            log, options = on_matched_roads(log, self._roads, options)
        if log.is_recorded or log.height_m is not None:
            from navsim.logs.conditioning import trace_of_log

            return trace_of_log(log, self._dem, options)
        assert log.speed_mps is not None
        grade = 0.0 if log.grade is None else log.grade
        paused = np.r_[False, is_pause(log)]
        trace = Trace.from_arrays(log.time_s, log.speed_mps, grade, log.name, paused)
        return with_surroundings(trace, log)


def match_log(
    path: PathLike,
    roads: "MatchingMap",
    options: MatchOptions | None = None,
    time_column: str | None = None,
    track: str | None = None,
    track_column: str | None = None,
    **changes: Any,
) -> "Match":
    """The roads of a `Map` that a log drove, which needs no times. Keywords are `MatchOptions`."""
    from navsim.logs.matching import fixes_of

    options = (options or MatchOptions()).with_values(changes, "match_log")
    reading = TraceOptions(time_column=time_column, track_column=track_column, flat=True)
    tracks = chosen_tracks(read_tracks(path, reading, False, needs_times=False), track)
    return roads.match(fixes_of(_sound_log(tracks, roads.frame), roads.frame), options)


def _sound_log(tracks: Sequence[Log], frame: "Frame | None") -> Log:
    """With a `frame`, positions are needed, and x and y, which are the map's, become metres."""
    log = joined(tracks)
    if frame and log.position is None:
        raise InputError(
            f"{log.name}: has no positions to match; add columns lon and lat, or x and y"
        )
    if log.position is not None and not log.in_degrees:
        if frame:
            log = replace(log, position=np.column_stack(frame.to_world(*log.position.T)))
        elif log.speed_mps is None:
            _check_is_in_metres(log)
    log = screened(log, needs_positions=frame is not None)
    log.faults.warn(log.name)
    return log


def _check_is_in_metres(log: Log) -> None:
    assert log.position is not None
    known = log.position[np.isfinite(log.position).all(axis=1)]
    if len(known) and np.ptp(known, axis=0).max() < 1:
        raise InputError(
            f"{log.name}: x and y span less than a metre, so they may be degrees; "
            "name the columns lon and lat"
        )


def _terrain(dem: "Terrain | PathLike | Sequence[PathLike]") -> "Terrain":
    from terrain.heights import Terrain
    from terrain.raster.reader import read_terrain

    return dem if isinstance(dem, Terrain) else read_terrain(dem)
