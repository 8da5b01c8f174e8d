"""A planned day as tables, GeoJSON and GPX."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from navcore.io.output.files import PathLike
from navcore.io.tables.writer import write_csv
from navsim.days.plan import SUMMED, DayPlan, DayTour, TourStop
from navsim.days.reading.clock import written
from planners.output.gpx import add_child, add_points, new_document, write_document, xml_text
from plant.energy.fuels import in_words
from terrain.frames.geojson import Feature, line_string, write_geojson

_TIMES = ("arrive", "start", "depart", "earliest", "latest")
_FIGURES = (
    "load_kg", "arrive_charge", "depart_charge", "charged_kwh", "length_m", "energy_kj", "snap_m",
    "turning_s",
    "turning_kj",
)  # fmt: skip
_STOP_COLUMNS = ("vehicle", "stop", "kind", "name", "x", "y", *_TIMES, *_FIGURES, "notes")
_TOUR_COLUMNS = ("name", "vehicle", "jobs", "start", "end", *SUMMED, "lowest_charge")


def write_stops(path: PathLike, plan: DayPlan) -> None:
    """A row for each stop and each break, and then one for each job that is not served."""
    rows = [row for tour in plan.tours for row in _stop_rows(tour)]
    rows += [
        {"kind": "unassigned", "name": job.name, "notes": job.reason} for job in plan.unassigned
    ]
    _write_rows(path, _STOP_COLUMNS, rows)


def write_tours(path: PathLike, plan: DayPlan) -> None:
    _write_rows(path, _TOUR_COLUMNS, [_tour_row(plan, tour) for tour in plan.tours])


def write_lines(path: PathLike, plan: DayPlan) -> None:
    """A line for each tour, and a point for each of its stops."""
    features: list[Feature] = [
        (line_string(plan.map_points(tour)), {"kind": "tour", **_tour_row(plan, tour)})
        for tour in plan.tours
    ]
    for tour in plan.tours:
        for number, stop in enumerate(tour.stops):
            point = {"type": "Point", "coordinates": (stop.x, stop.y)}
            features.append((point, _stop_row(tour, number, stop)))
    write_geojson(path, plan.frame, features)


def write_gpx(path: PathLike, plan: DayPlan) -> None:
    """A waypoint for each stop, and a track for each tour with a segment for each leg."""
    root = new_document()
    for tour in (tour for tour in plan.tours if len(tour.track)):
        for number, stop in enumerate(tour.stops):
            z_m = np.interp(stop.arrive_s, tour.track["time_s"], tour.track["z_m"])
            place, time_s = np.array([(stop.x, stop.y, z_m)]), np.array([stop.start_s])
            [point] = add_points(root, "wpt", plan.frame, place, time_s)
            add_child(point, "name", xml_text(stop.name))
            add_child(
                point, "desc", xml_text(f"{tour.name}, stop {number}, {written(stop.start_s)}")
            )
            add_child(point, "type", stop.kind)
    for tour in plan.tours:
        track, points = add_child(root, "trk"), plan.map_points(tour)
        add_child(track, "name", xml_text(tour.name))
        add_child(track, "desc", f"{tour.length_m / 1000:.1f} km, {in_words(tour.figures())}")
        for number in np.unique(tour.track["stop"]):
            own = tour.track["stop"] == number
            segment = add_child(track, "trkseg")
            add_points(segment, "trkpt", plan.frame, points[own], tour.track["time_s"][own])
    write_document(path, root)


def _write_rows(path: PathLike, columns: Sequence[str], rows: Sequence[dict[str, Any]]) -> None:
    write_csv(path, columns, ([row.get(name) for name in columns] for row in rows))


def _tour_row(plan: DayPlan, tour: DayTour) -> dict[str, Any]:
    return {
        "name": tour.name,
        "vehicle": plan.group_of(tour).vehicle.name,
        "start": written(tour.stops[0].depart_s, with_seconds=True),
        "end": written(tour.stops[-1].depart_s, with_seconds=True),
        **{name: round(value, 4) for name, value in tour.figures().items()},
    }


def _stop_rows(tour: DayTour) -> Iterator[dict[str, Any]]:
    for number, stop in enumerate(tour.stops):
        yield (row := _stop_row(tour, number, stop))
        for _, *times_s in (taken for taken in tour.breaks if taken.stop == number):
            start, depart = (written(time_s, with_seconds=True) for time_s in times_s)
            place = {name: row[name] for name in ("vehicle", "stop", "name", "x", "y")}
            yield place | {"kind": "break", "start": start, "depart": depart}


def _stop_row(tour: DayTour, number: int, stop: TourStop) -> dict[str, Any]:
    times_s = {name: getattr(stop, f"{name}_s") for name in _TIMES}
    return {
        "vehicle": tour.name,
        "stop": number,
        **{name: getattr(stop, name) for name in ("kind", "name", "x", "y")},
        **{name: written(s, with_seconds=True) for name, s in times_s.items() if s is not None},
        **{name: round(getattr(stop, name), 4) for name in _FIGURES},
        "notes": "; ".join(stop.notes),
    }
