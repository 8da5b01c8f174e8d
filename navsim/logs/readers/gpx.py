"""Reads a logged trip from a GPX track."""

import math

import numpy as np

from navcore.errors import InputError, warn
from navcore.io.files import PathLike
from navcore.io.numerals import parse_number
from navcore.io.tables import MAX_ROWS
from navcore.io.xml_files import Element, place, read_xml
from navsim.logs.log import Log
from navsim.logs.readers.clock import clock_seconds
from navsim.logs.readers.units import SPEED_IN_MPS


def read_gpx_log(path: PathLike, speed_unit: str | None) -> Log:
    """Speeds are in m/s where GPX or Garmin defines them; other extensions need `speed_unit`."""
    root = read_xml(path)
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
    return Log(
        str(path),
        np.array([point.sourceline for point in points]),
        time_s - time_s[0],
        speeds if np.mean(speeds >= 0) >= 0.5 and np.nanmax(speeds) > 0 else None,
        height_m=heights,
        position=np.array([[_number(p, p.get(axis)) for axis in ("lon", "lat")] for p in points]),
        in_degrees=True,
        is_recorded=True,
    )


def _speed_mps(point: Element, unit: str | None) -> float:
    speed = point.find(".//{*}speed")
    if speed is None:
        return math.nan
    if unit is None and (speed.getparent() is point or "garmin.com" in speed.tag):
        unit = "m/s"
    return _number(point, speed.text) * SPEED_IN_MPS[unit] if unit else math.nan


def _number(point: Element, text: str | None) -> float:
    if text is None or text.strip().lower() in ("", "nan"):
        return math.nan
    try:
        return parse_number(text, "," if "," in text else ".")
    except ValueError as error:
        raise InputError(f"{place(point)}: {error}; correct or remove the point") from None
