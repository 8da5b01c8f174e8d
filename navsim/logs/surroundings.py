"""What a log says of the air along its trip: its temperature, its height and the way through it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats
from navsim.logs.log import Log
from navsim.logs.trace import Trace

if TYPE_CHECKING:
    from navsim.logs.fixes import GpsTrack
    from terrain.heights import Terrain


def with_surroundings(
    trace: Trace, log: Log, tracks: "Sequence[GpsTrack]" = (), dem: "Terrain | None" = None
) -> Trace:
    """The trace with as much of `ambient_c`, `height_m` and `heading_rad` as is known."""
    trace = replace(
        trace,
        ambient_c=_at_rows(trace, log.time_s, log.ambient_c),
        height_m=_at_rows(trace, log.time_s, log.height_m),
    )
    if not tracks:
        return trace
    fixes_s = np.concatenate([track.time_s for track in tracks])
    x, y = np.concatenate([track.position for track in tracks]).T
    if dem:
        to_map = dem.frame.crs_to_map if log.in_degrees else dem.frame.to_map
        trace = replace(trace, height_m=_at_rows(trace, fixes_s, dem.heights_at(*to_map(x, y))))
    x, y = (np.interp(trace.time_s, fixes_s, axis) for axis in (x, y))
    east, north = np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0])
    if log.in_degrees:
        east *= np.cos(np.radians(y))
    return replace(trace, heading_rad=np.arctan2(north, east))


def _at_rows(trace: Trace, time_s: Floats, values: Floats | None) -> Floats | None:
    if values is None or not (known := np.isfinite(values)).any():
        return None
    return np.interp(trace.time_s, time_s[known], values[known])
