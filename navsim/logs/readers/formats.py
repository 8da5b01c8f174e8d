"""Tells a log's format by its content, since loggers give their files any name."""

import re

from navcore.errors import InputError, warn
from navcore.io.archives import ZIP, read_unpacked
from navcore.io.output.files import PathLike
from navcore.io.tables.reader import MAX_BYTES, TEXT_SUFFIXES
from navcore.io.tables.workbooks import file_and_sheet
from navcore.io.text import decoded
from navsim.logs.log import Log
from navsim.logs.options import TraceOptions

SUFFIXES = (".fit", ".gpx", ".tcx", ".kml", ".nmea", ".nma", *TEXT_SUFFIXES, ".log")
"""Of the files in a zip, the fullest format first."""
_SNIFFED_BYTES = 1 << 14
_NMEA = re.compile(rb"\$[A-Z]{2}(RMC|GGA|GNS|GLL),[\d.,]")
_XML = re.compile(r"\ufeff?\s*<(\?xml|!--|(\w+:)?(gpx|kml|TrainingCenterDatabase)\b)")
_FOR_ANY_LOG = {"speed_unit", "smoothing_m", "flat", "track"}


def read_tracks(
    path: PathLike,
    options: TraceOptions,
    needs_relief: bool,
    needs_times: bool = True,
    needs_load: bool = False,
) -> list[Log]:
    """A log for each trip in the file, with its rows as they stand there."""
    name = str(path)
    data = read_unpacked(file_and_sheet(name)[0], MAX_BYTES, "log", SUFFIXES)
    head, used = data[:_SNIFFED_BYTES], _FOR_ANY_LOG
    if not data:
        raise InputError(f"{name}: is empty; copy or export it again")
    if head[8:12] == b".FIT":
        from navsim.logs.readers.fit_file import read_fit

        tracks, used = read_fit(data, name).logs(), used - {"speed_unit"}
    elif _XML.match(str(decoded(head[:200]) or head[:200].decode("latin-1"))):
        from navsim.logs.readers.xml_tracks import read_xml_tracks

        tracks = read_xml_tracks(data, name, options.speed_unit).logs()
    elif _NMEA.search(head.replace(b"\0", b"")) and not head.startswith(ZIP):
        from navsim.logs.readers.nmea import read_nmea

        tracks, used = read_nmea(data.replace(b"\0", b""), name).logs(), used - {"speed_unit"}
    else:
        from navsim.logs.readers.table import read_table_tracks

        tracks = read_table_tracks(data, name, options, needs_relief, needs_times, needs_load)
        units = {"grade_unit": tracks[0].grade, "height_unit": tracks[0].height_m}
        used = used | {key for key in TraceOptions.model_fields if key.endswith("_column")}
        used |= {key for key, values in units.items() if values is not None}
    if unused := sorted(options.model_dump(exclude_defaults=True).keys() - used):
        warn(f"{name}: has no use for the options: {', '.join(unused)}")
    return tracks
