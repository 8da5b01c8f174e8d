"""The report of a planned day, for someone who manages the fleet."""

import math
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from navcore.io.output.files import PathLike, write_text
from navsim.days.output.tour_map import colour_of, tour_map
from navsim.days.plan import DayPlan, DayTour
from navsim.days.reading.clock import written
from navsim.maps.map import Map
from navsim.pictures.pages import rendered

HOUR_S = 3600.0
MOST_TICKS, MOST_LISTED = 13, 200
MOST_CHART_POINTS = 400
_WORK = {"job": "service", "charge": "charging", "reload": "reloading"}


class TimeAxis(NamedTuple):
    """From the first departure to the last arrival, widened to whole steps."""

    ticks_s: Sequence[float]

    @classmethod
    def of(cls, tours: Sequence[DayTour]) -> "TimeAxis":
        first_s = min((tour.stops[0].arrive_s for tour in tours), default=0.0)
        last_s = max((tour.stops[-1].depart_s for tour in tours), default=HOUR_S)
        steps_s = (300, 900, 1800, HOUR_S, 2 * HOUR_S, 4 * HOUR_S, 8 * HOUR_S)
        step_s = next(s for s in steps_s if (last_s - first_s) / s <= MOST_TICKS - 1)
        first, last = math.floor(first_s / step_s), math.floor(last_s / step_s) + 1
        return cls([step_s * tick for tick in range(first, last + 1)])

    def percent(self, time_s: Any) -> Any:
        first_s, last_s = self.ticks_s[0], self.ticks_s[-1]
        return np.round(100 * (time_s - first_s) / (last_s - first_s), 2)


class Activity(NamedTuple):
    kind: str
    start_s: float
    finish_s: float
    label: str


def write_report(path: PathLike, plan: DayPlan, map_: Map) -> None:
    day, axis = plan.day, TimeAxis.of(plan.tours)
    tours = [_tour(plan, tour, number, axis) for number, tour in enumerate(plan.tours)]
    stops = [stop for tour in plan.tours for stop in tour.stops]
    context = {
        "plan": plan,
        "day": day,
        "settings": day.settings,
        "totals": plan.totals(),
        "battery_kwh": sum(tour.energy_kwh for tour in plan.tours if tour.fuel_l is None),
        "jobs": sum(map(len, day.jobs)),
        "fleet": sum(len(group.names) for group in day.groups),
        "charges": [stop for stop in stops if stop.kind == "charge"],
        "tours": tours,
        "kinds": {each.kind for tour in tours for each in tour["activities"]},
        "axis": axis,
        "map": tour_map(plan, map_),
        "most_listed": MOST_LISTED,
        "version": version("navsim-fleet"),
    }
    filters: dict[str, Any] = {"clock": written, "hours": _hours, "along": axis.percent}
    write_text(path, rendered(__package__, "report.html", context, **filters))


def _tour(plan: DayPlan, tour: DayTour, number: int, axis: TimeAxis) -> dict[str, Any]:
    group, stops = plan.group_of(tour), tour.stops
    loads = [(stop.finish_s, s.load_kg) for before, stop in pairwise(stops) for s in (before, stop)]
    capacity_kg = group.capacity_kg or 1.0
    times_s, loads_kg = np.transpose([(stops[0].depart_s, stops[0].load_kg), *loads])
    return {
        "tour": tour,
        "group": group,
        "colour": colour_of(number),
        "activities": [each for each in _activities(tour) if each.finish_s > each.start_s],
        "most_kg": float(loads_kg.max()),
        "charge_line": _line(axis, *_charges(tour)),
        "load_area": _line(
            axis, np.r_[times_s[0], times_s, times_s[-1]], np.r_[0, loads_kg / capacity_kg, 0]
        ),
    }


def _activities(tour: DayTour) -> Iterator[Activity]:
    """Later ones are drawn over earlier ones."""
    for before, stop in pairwise(tour.stops):
        yield Activity("driving", before.depart_s, stop.arrive_s, f"to {stop.name}")
    for stop in tour.stops:
        if stop.depart_s - stop.arrive_s > stop.finish_s - stop.start_s + 1:
            yield Activity("waiting", stop.arrive_s, stop.depart_s, stop.name)
    for taken in tour.breaks:
        yield Activity("break", taken.start_s, taken.finish_s, tour.stops[taken.stop].name)
    for stop in tour.stops:
        if stop.kind in _WORK:
            yield Activity(_WORK[stop.kind], stop.start_s, stop.finish_s, stop.name)


def _charges(tour: DayTour) -> tuple[Any, Any]:
    """Times and charges: along the legs, thinned but for the lowest point, and at the stops."""
    track, points = tour.track, []
    kept = np.arange(len(track)) % (len(track) // MOST_CHART_POINTS + 1) == 0
    kept |= track["charge"] == track["charge"].min(initial=1.0)
    for number, stop in enumerate(tour.stops):
        points += track[kept & (track["stop"] == number)][["time_s", "charge"]].tolist()
        points.append((stop.arrive_s, stop.arrive_charge))
        if stop.kind == "charge":
            points += [(stop.start_s, stop.arrive_charge), (stop.finish_s, stop.depart_charge)]
        points.append((stop.depart_s, stop.depart_charge))
    times_s, charges = np.transpose(points)
    return times_s, charges


def _line(axis: TimeAxis, times_s: Any, shares: Any) -> str:
    """SVG points in a box of 100 by 100."""
    points = zip(axis.percent(times_s), np.round(100 * (1 - shares), 1), strict=True)
    return " ".join(f"{x:g},{y:g}" for x, y in points)


def _hours(duration_s: float) -> str:
    hours, minutes = divmod(round(duration_s / 60), 60)
    return f"{hours}\u00a0h\u00a0{minutes:02}" if hours else f"{minutes}\u00a0min"
