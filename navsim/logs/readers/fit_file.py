"""Reads the records of a FIT file (Garmin's binary format) through fitdecode."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import fitdecode

from navcore.errors import InputError, NavsimError
from navcore.io.usage import Usage, printable
from navcore.jobs import current_job
from navcore.limits import Limit
from navsim.logs.readers.points import Points
from navsim.logs.readers.units import DEGREES

MAX_BYTES = Limit("fit_file_bytes", 32 << 20, "bytes in a FIT file")
_HARMLESS = """
    unknown* *heart* *cadence* *power* distance calories *accuracy* activity_type cycle* *balance*
    left_* right_* stance* step* vertical_* *respiration* *battery* *soc grade time* zone
    resistance speed altitude compressed_* total_* *stress* grit flow ebike* core_* device_index
"""
"""What a device says of its wearer or of itself, and what follows from the rest."""


def read_fit(data: bytes, name: str) -> Points:
    MAX_BYTES.check(len(data), name, "split the activity")
    points, usage = Points(name, "record"), Usage()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="fitdecode")  # of fields that are not read
            _read_frames(data, points, usage)
    except fitdecode.FitEOFError:  # as when the battery ran out
        points.faults.add("the file is cut short, and ends here", f"record {len(points)}")
    except NavsimError:
        raise
    except Exception as error:  # fitdecode lets out whatever a damaged definition leads to
        raise InputError(
            f"{name}, record {len(points) + 1}: is damaged ({printable(str(error), 100)}); "
            "copy or export it again"
        ) from None
    usage.warn_of_unused(name, _HARMLESS, "fields not used")
    return points


def _read_frames(data: bytes, points: Points, usage: Usage) -> None:
    job = current_job()
    strict = fitdecode.CrcCheck.RAISE
    for frame in fitdecode.FitReader(io.BytesIO(data), processor=None, check_crc=strict):
        job.check()
        if frame.frame_type == fitdecode.FIT_FRAME_HEADER:  # files may be chained
            points.begin_track()
        elif frame.frame_type != fitdecode.FIT_FRAME_DATA:
            continue
        elif frame.name == "record":
            own = (f for f in frame.fields if not (f.field_def and f.field_def.is_dev))
            _add(points, usage.track({f.name: f.value for f in own if f.value is not None}))
        elif frame.name == "event" and frame.get_value("event", fallback=None) == "timer":
            points.interrupt()


def _add(points: Points, record: Mapping[str, Any]) -> None:
    def number(*names: str, scale: float = 1.0) -> float | None:
        values = [record.get(name) for name in names]
        return next((scale * value for value in values if isinstance(value, int | float)), None)

    points.add(
        len(points) + 1,
        number("timestamp"),
        number("position_long", scale=DEGREES.sizes["semicircles"]),
        number("position_lat", scale=DEGREES.sizes["semicircles"]),
        number("enhanced_altitude", "altitude"),
        number("enhanced_speed", "speed"),
    )
