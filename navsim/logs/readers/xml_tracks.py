"""Reads the tracks of GPX, TCX (Garmin's Training Center) and KML files."""

import math
from collections.abc import Callable

from navcore.errors import InputError
from navcore.io.tables.reader import MAX_ROWS
from navcore.io.tables.units import SPEED
from navcore.io.usage import Usage, printable
from navcore.io.xml_files import Element, local_name, mark_used, parse_xml, place, usage_of
from navsim.logs.readers.points import Points

_POINT_ENDS = (b"<trkpt", b"<rtept", b"</Trackpoint>", b"</gx:coord>", b"</Point>")
_NEEDS_UNIT = "a speed in an extension, which needs --speed-unit"
_HARMLESS_IN_GPX = """
    gpx/version gpx/creator <metadata> <wpt> <bounds> gpx/<time> gpx/<extensions> <author> <email>
    <keywords> trk/<extensions> trkseg/<extensions> <name> <cmt> <desc> <src> <link> <url*> <number>
    <type> <sym> <fix> <sat> <*dop> <*ccuracy> <ageofdgpsdata> <dgpsid> <course> <bearing> <magvar>
    <geoidheight> <hr> <cad> <cadence> <power> <distance> <heartrate> <heading> <*Acc>
"""
"""Labels, waypoints, what a GPS says of its fixes, and what a sports watch says of its wearer."""
_HARMLESS_IN_TCX = """
    Sport StartTime CadenceSensor *}type <Author> <Creator> <Folders> <Workouts> <Notes> <Training>
    Lap/<[!T]*> Lap/<T[or][ti]*> Course/<Lap> <CoursePoint> <DistanceMeters> <HeartRateBpm>
    <*Cadence> <SensorState> <Watts>
"""
"""The sums of laps, and what a watch says of its wearer."""


def read_xml_tracks(data: bytes, name: str, speed_unit: str | None) -> Points:
    """Speeds are in m/s where the format or Garmin defines them; others need `speed_unit`."""
    MAX_ROWS.check(max(map(data.count, _POINT_ENDS)), name, "split the track")
    usage, points = Usage(), Points(name)
    root = parse_xml(data, name, usage)
    kind = local_name(root.tag)
    if kind not in _READERS:
        raise InputError(
            f"{name}: is XML (<{printable(kind)}>), but not GPX, TCX or KML; export one"
        )
    read, harmless = _READERS[kind]
    read(root, points, speed_unit)
    usage.warn_of_unused(name, harmless)
    return points


def _line(element: Element) -> int:
    return element.sourceline or 0  # type: ignore[return-value]


def _parts(point: Element) -> dict[str, Element]:
    """The outermost element of each name within a point."""
    parts = {}
    for part in reversed(list(point.iter())):
        if len(part):
            mark_used(part)  # so that what it holds is named, if it is not used
        parts[local_name(part.tag)] = part
    return parts


def _text(parts: dict[str, Element], name: str) -> str | None:
    return parts[name].text if name in parts else None


def _speed_mps(points: Points, speed: Element | None, unit: str | None) -> float:
    if speed is None:
        return math.nan
    if unit is None:
        usage_of(speed).skipped[_NEEDS_UNIT] += 1
        return math.nan
    return points.number(speed.text, _line(speed)) * SPEED.sizes[unit]


def _read_gpx(root: Element, points: Points, unit: str | None) -> None:
    has_track = next(root.iter("{*}trkpt"), None) is not None
    track_tag, point_tag = ("{*}trk", "{*}trkpt") if has_track else ("{*}rte", "{*}rtept")
    for track in root.iter(track_tag):
        points.begin_track(track.findtext("{*}name"))
        for element in track.iter("{*}trkseg", point_tag):
            if local_name(element.tag) == "trkseg":
                points.interrupt()
                continue
            parts = _parts(element)
            speed = parts.get("speed")
            is_defined = speed is not None and (
                speed.getparent() is element or "garmin.com" in str(speed.tag)
            )
            points.add(
                _line(element),
                _text(parts, "time"),
                element.get("lon"),
                element.get("lat"),
                _text(parts, "ele"),
                _speed_mps(points, speed, unit or ("m/s" if is_defined else None)),
            )


def _read_tcx(root: Element, points: Points, unit: str | None) -> None:
    for track in root.iter("{*}Activity", "{*}Course", "{*}Run"):  # the last in version 1
        points.begin_track(track.findtext("{*}Id") or track.findtext("{*}Name"))
        for element in track.iter("{*}Track", "{*}Trackpoint"):
            if local_name(element.tag) == "Track":
                points.interrupt()
                continue
            parts = _parts(element)
            names = ("Time", "LongitudeDegrees", "LatitudeDegrees", "AltitudeMeters")
            time, lon, lat, height = (_text(parts, name) for name in names)
            speed_mps = _speed_mps(points, parts.get("Speed"), unit or "m/s")
            points.add(_line(element), time, lon, lat, height, speed_mps)


def _read_kml(root: Element, points: Points, unit: str | None) -> None:
    """Loggers write a trip in up to three ways in one file, of which the fullest is read."""
    marks = list(root.iter("{*}Placemark"))
    timed = [mark for mark in marks if _moment(mark) and mark.find("{*}Point") is not None]
    if next(root.iter("{*}Track"), None) is not None:
        _read_kml_lines(marks, "{*}Track", points, lambda line: _add_track(line, points, unit))
    elif len(timed) > 2 or next(root.iter("{*}LineString"), None) is None:
        folder = None
        for mark in timed:
            if (parent := mark.getparent()) is not folder and parent is not None:
                folder = parent
                points.begin_track(parent.findtext("{*}name"))
            _add_positions(mark, points, _moment(mark))
    else:
        _read_kml_lines(marks, "{*}LineString", points, lambda line: _add_positions(line, points))


def _read_kml_lines(
    marks: list[Element], tag: str, points: Points, add: Callable[[Element], None]
) -> None:
    for mark in marks:
        for number, line in enumerate(mark.iter(tag)):
            if number == 0:
                points.begin_track(mark.findtext("{*}name"))
            points.interrupt()
            add(line)


def _moment(mark: Element) -> str | None:
    return mark.findtext("{*}TimeStamp/{*}when") or mark.findtext("{*}TimeSpan/{*}begin")


def _add_track(track: Element, points: Points, unit: str | None) -> None:
    times, positions = track.findall("{*}when"), track.findall("{*}coord")
    if times and len(times) != len(positions):
        raise InputError(
            f"{place(track)}: has {len(times)} times for {len(positions)} points; export it again"
        )
    arrays = track.iter("{*}SimpleArrayData")
    speeds = next((list(array) for array in arrays if array.get("name", "").lower() == "speed"), [])
    is_absolute = _is_above_sea(track)
    for row, position in enumerate(positions):
        text = position.text or ""
        values = (text.replace(",", " ") if "." in text else text).split()
        lon, lat, height = [*values, None, None, None][:3]
        speed = speeds[row] if len(speeds) == len(positions) else None
        points.add(
            _line(position),
            times[row].text if times else None,
            lon,
            lat,
            height if is_absolute else None,
            _speed_mps(points, speed, unit),
        )


def _add_positions(geometry: Element, points: Points, time: str | None = None) -> None:
    text = geometry.findtext(".//{*}coordinates", "")
    MAX_ROWS.check(text.count(",") / 2 + len(points), points.name, "split the track")
    is_absolute = _is_above_sea(geometry)
    for position in ",".join(map(str.strip, text.split(","))).split():
        lon, lat, height = [*position.split(","), None, None][:3]
        points.add(_line(geometry), time, lon, lat, height if is_absolute else None)


def _is_above_sea(geometry: Element) -> bool:
    """Lines that are drawn on the ground still carry the heights that were logged, if any."""
    return not geometry.findtext(".//{*}altitudeMode", "").strip().startswith("relative")


_READERS: dict[str, tuple[Callable[[Element, Points, str | None], None], str]] = {
    "gpx": (_read_gpx, _HARMLESS_IN_GPX),
    "TrainingCenterDatabase": (_read_tcx, _HARMLESS_IN_TCX),
    "kml": (_read_kml, "*"),  # all else in it is for drawing
}
