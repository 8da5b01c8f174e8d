"""Writes routes as GPX 1.1: waypoints at their stops, and tracks with heights and times."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.output.files import PathLike, atomic_write
from planners.output.features import numbered_lines, waypoint_features
from planners.route import Route
from terrain.frames.frame import Frame

NAMESPACE = "http://www.topografix.com/GPX/1/1"
START = np.datetime64("2000-01-01T00:00:00.000")
"""GPX wants dates, and a route has none. From midnight, the time of day is the time driven."""


def write_gpx(path: PathLike, routes: Sequence[Route]) -> None:
    if any(route.has_path and not route.frame.is_on_earth for route in routes):
        raise InputError(
            f"{path}: GPX needs longitude and latitude, and the map has no coordinate system; "
            "name one with --crs, or write .geojson or .csv"
        )
    root = new_document()
    for point, fields in waypoint_features(routes):
        assert point
        route, place = routes[fields["trip"] - 1], point["coordinates"][None]
        [stop] = add_points(root, "wpt", route.frame, place, np.array([fields["time_s"]]))
        name, role = _name(route, fields["trip"]), fields["stop"]
        add_child(stop, "name", name if role == "start" else f"{name}: {role}")
        add_child(stop, "desc", _totals(fields["length_m"], fields["time_s"], fields["energy_kj"]))
        add_child(stop, "type", role.split()[0])
    for number, line, route in numbered_lines(routes):
        if route.has_path:
            track = add_child(root, "trk")
            add_child(track, "name", _name(route, number) + ", shortest" * (line == "shortest"))
            vehicle, payload_kg, objective, _ = route.request
            add_child(track, "cmt", xml_text(f"{vehicle}, {payload_kg:g} kg, least {objective}"))
            add_child(track, "desc", _totals(route.length_m, route.time_s, route.energy_kj))
            segment = add_child(track, "trkseg")
            add_points(segment, "trkpt", route.frame, route.map_points(), route.path["time_s"])
    write_document(path, root)


def new_document() -> Any:
    from lxml import etree

    namespaces: Any = {None: NAMESPACE}
    return etree.Element(f"{{{NAMESPACE}}}gpx", version="1.1", creator="navsim", nsmap=namespaces)


def write_document(path: PathLike, root: Any) -> None:
    from lxml import etree

    with atomic_write(path) as scratch:
        scratch.write_bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8"))


def add_points(parent: Any, tag: str, frame: Frame, points: Floats, times_s: Floats) -> list[Any]:
    lon, lat = frame.map_to_crs(points[:, 0], points[:, 1])
    times = np.datetime_as_string(START + np.round(times_s * 1000).astype("timedelta64[ms]"))
    added = []
    for east, north, z_m, time in zip(
        (lon + 180) % 360 - 180, lat, points[:, 2], times, strict=True
    ):
        added.append(point := add_child(parent, tag, lat=f"{north:.8f}", lon=f"{east:.8f}"))
        add_child(point, "ele", f"{z_m:.2f}")
        add_child(point, "time", f"{time}Z")
    return added


def add_child(parent: Any, tag: str, text: str | None = None, **attributes: str) -> Any:
    parent.append(element := parent.makeelement(f"{{{NAMESPACE}}}{tag}", attributes))
    element.text = text
    return element


def _name(route: Route, number: int) -> str:
    return xml_text(route.name) or f"trip {number}"


def xml_text(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _totals(length_m: float, time_s: float, energy_kj: float) -> str:
    return f"{length_m / 1000:.2f} km, {time_s:.0f} s, {energy_kj:.0f} kJ"
