"""Reads a logged trip from a GPX track."""

import math

import numpy as np

from navcore.errors import InputError, warn
from navcore.io.files import PathLike
from navcore.io.numerals import parse_number
from navcore.io.tables import MAX_ROWS
from navcore.io.usage import Usage
from navcore.io.xml_files import Element, mark_used, place, read_xml, usage_of
from navsim.logs.log import Log
from navsim.logs.readers.clock import clock_seconds
from navsim.logs.readers.units import SPEED_IN_MPS

_HARMLESS = """
    gpx/version gpx/creator <metadata> <wpt> <bounds> gpx/<time> gpx/<extensions> <author> <email>
    <keywords> trk/<extensions> <name> <cmt> <desc> <src> <link> <url*> <number> <type> <sym> <fix>
    <sat> <*dop> <*ccuracy> <ageofdgpsdata> <dgpsid> <course> <bearing> <magvar> <geoidheight> <hr>
    <cad> <cadence> <power> <distance>
"""
"""Labels, waypoints, what a GPS says of its fixes, and what a sports watch says of its wearer."""


def read_gpx_log(path: PathLike, speed_unit: str | None) -> Log:
    """Speeds are in m/s where GPX or Garmin defines them; other extensions need `speed_unit`."""
    usage = Usage()
    root = read_xml(path, usage)
    every = list(root.iter("{*}trkpt")) or list(root.iter("{*}rtept"))
    MAX_ROWS.check(len(every), path, "split the track")
    points = [point for point in every if point.findtext("{*}time", "").strip()]
    if len(points) < 2:
        raise InputError(
            f"{path}: has no track whose points have a <time>, so no speeds follow from it; "
            "export the recorded track, not a planned route"
        )
    if len(points) < len(every):
        warn(f"{path}: {len(every) - len(points)} points have no time and are left out")
    times = [point.findtext("{*}time", "") for point in points]
    time_s = clock_seconds(times, None, lambda row: place(points[row]))
    speeds = np.array([_speed_mps(point, speed_unit) for point in points])
    heights = np.array([_number(point, point.findtext("{*}ele")) for point in points])
    position = np.array([[_number(p, p.get(axis)) for axis in ("lon", "lat")] for p in points])
    for container in root.iter("{*}extensions", "{*}TrackPointExtension"):
        mark_used(container)  # so that what it holds is named
    usage.warn_of_unused(path, _HARMLESS)
    return Log(
        str(path),
        np.array([point.sourceline for point in points]),
        time_s - time_s[0],
        speeds if np.mean(speeds >= 0) >= 0.5 and np.nanmax(speeds) > 0 else None,
        height_m=heights,
        position=position,
        in_degrees=True,
        is_recorded=True,
    )


def _speed_mps(point: Element, unit: str | None) -> float:
    speed = point.find(".//{*}speed")
    if speed is None:
        return math.nan
    if unit is None and (speed.getparent() is point or "garmin.com" in speed.tag):
        unit = "m/s"
    if unit is None:
        usage_of(speed).skipped["<speed> in an extension, which needs --speed-unit"] += 1
        return math.nan
    return _number(point, speed.text) * SPEED_IN_MPS[unit]


def _number(point: Element, text: str | None) -> float:
    if text is None or text.strip().lower() in ("", "nan"):
        return math.nan
    try:
        return parse_number(text, "," if "," in text else ".")
    except ValueError as error:
        raise InputError(f"{place(point)}: {error}; correct or remove the point") from None
