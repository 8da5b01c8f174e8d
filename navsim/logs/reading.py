"""Reads a speed trace from a drive cycle or a logged trip."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.errors import InputError, warn
from navcore.io.files import PathLike
from navsim.logs.log import Log, checked
from navsim.logs.options import TraceOptions
from navsim.logs.surroundings import with_surroundings
from navsim.logs.trace import Trace
from planners.matching.options import MatchOptions

if TYPE_CHECKING:
    from navsim.logs.matching import Roads
    from planners.matching.match import Match
    from terrain.heights import Terrain


def read_trace(
    path: PathLike,
    options: TraceOptions | None = None,
    dem: "Terrain | PathLike | Sequence[PathLike] | None" = None,
    roads: "Roads | None" = None,
    **changes: Any,
) -> Trace:
    """Read a table or a GPX track. Keywords are the fields of `TraceOptions`.

    Grades come from `dem` if there is one, else from a grade column, else from logged heights.
    With a `Map` as `roads`, the log is matched to them, and takes their course and their heights.
    """
    options = (options or TraceOptions()).with_values(changes, "read_trace")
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
    log = checked(_read_log(path, options, needs_relief=not (options.flat or sources["--dem"])))
    if roads:
        from navsim.logs.matching import on_matched_roads

        log, options = on_matched_roads(log, roads, options)
    if dem and log.position is None:
        raise InputError(
            f"{path}: has no positions to look up in the DEM; add columns lon and lat, or x and y"
        )
    if log.is_recorded or log.height_m is not None:
        from navsim.logs.conditioning import trace_of_log

        return trace_of_log(log, _terrain(dem) if dem else None, options)
    assert log.speed_mps is not None
    grade = np.zeros(len(log.time_s)) if log.grade is None else log.grade
    return with_surroundings(Trace.from_arrays(log.time_s, log.speed_mps, grade, log.name), log)


def match_log(
    path: PathLike,
    roads: "Roads",
    options: MatchOptions | None = None,
    time_column: str | None = None,
    **changes: Any,
) -> "Match":
    """The roads of a `Map` that a table or a GPX track drove. Keywords are `MatchOptions`."""
    from navsim.logs.matching import fixes_of, with_clean_positions

    options = (options or MatchOptions()).with_values(changes, "match_log")
    reading = TraceOptions(time_column=time_column, flat=True)
    log = with_clean_positions(checked(_read_log(path, reading, needs_relief=False)), roads.frame)
    return roads.match(fixes_of(log, roads.frame), options)


def _read_log(path: PathLike, options: TraceOptions, needs_relief: bool) -> Log:
    if Path(path).name.lower().endswith((".gpx", ".gpx.gz")):
        from navsim.logs.readers.gpx import read_gpx_log

        log, used = read_gpx_log(path, options.speed_unit), set[str]()
    else:
        from navsim.logs.readers.table import read_table_log

        log = read_table_log(path, options, needs_relief)
        used = {"time_column", "speed_column", "grade_column", "height_column"}
        units = {"grade_unit": log.grade, "height_unit": log.height_m}
        used |= {name for name, values in units.items() if values is not None}
    given = options.model_dump(exclude_defaults=True, exclude={"speed_unit", "smoothing_m", "flat"})
    if unused := sorted(given.keys() - used):
        warn(f"{path}: has no use for the options: {', '.join(unused)}")
    return log


def _terrain(dem: "Terrain | PathLike | Sequence[PathLike]") -> "Terrain":
    from terrain.heights import Terrain
    from terrain.raster.reader import read_terrain

    return dem if isinstance(dem, Terrain) else read_terrain(dem)
