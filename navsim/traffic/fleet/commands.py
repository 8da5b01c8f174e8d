"""The commands that change the day of a fleet vehicle on roads. One that raises changes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from operator import is_

from navcore.errors import InputError, errors_within
from navsim.fleet.stops.commands import NewStop, with_stop, without_stop
from navsim.fleet.stops.visits import Visit, payloads_kg
from navsim.traffic.fleet.plans.legs import LegStart
from navsim.traffic.fleet.tours import Tours
from navsim.traffic.rules.records import NONE, Status


def add_stop(tours: Tours, slot: int, stop: NewStop) -> None:
    router = tours.tours[slot].day.router
    visit, frame = stop.visit(tours.keeper.stations, router.vehicle), router.graph.frame
    if stop.coordinates != (own := router.group.settings.coordinates):
        x_m, y_m = frame.to_world(*frame.from_written([visit.point], stop.coordinates))
        visit = replace(visit, point=frame.as_written(float(x_m[0]), float(y_m[0]), own))
    ahead = with_stop(_ahead(tours, slot), visit, stop.position)
    with errors_within("add_stop"):
        _check_legs(tours, slot, ahead[: stop.position + 2])
    tours.replace_ahead(slot, ahead)


def cancel_stop(tours: Tours, slot: int, name: str | None) -> None:
    ahead = _ahead(tours, slot)
    left = without_stop(ahead, name)
    kept = len(list(takewhile(bool, map(is_, ahead, left))))
    with errors_within("cancel_stop"):
        _check_legs(tours, slot, left[: kept + 1])
    tours.replace_ahead(slot, left)


def check_not_over(tours: Tours, slot: int) -> None:
    if tours.is_over[slot]:
        tour = tours.tours[slot]
        name, reason = tour.day.journey.name, tour.reason or "it has arrived"
        raise InputError(f"'{name}' is no longer under way, as {reason}; name another vehicle")


def _ahead(tours: Tours, slot: int) -> list[Visit]:
    check_not_over(tours, slot)
    return tours.ahead(slot)


def _check_legs(tours: Tours, slot: int, visits: Sequence[Visit]) -> None:
    """Raise if one of these has no route from the one before."""
    start, vehicle = _whereabouts(tours, slot), tours.keeper.vehicle(slot)
    halted_at = [tours.keeper.next_visit(slot)] if tours.keeper.is_halted(slot) else []
    loads_kg = list(payloads_kg(vehicle, [*filter(None, halted_at), *visits]))[len(halted_at) :]
    for visit, payload_kg in zip(visits, loads_kg, strict=True):
        with errors_within(f"the leg to '{visit.name}'"):
            start = tours.plan(slot, start, visit, payload_kg).end


def _whereabouts(tours: Tours, slot: int) -> LegStart:
    tour, sim = tours.tours[slot], tours.traffic.sim
    row = sim.cars[tours.car(slot)]
    if row["status"] == Status.WAITING:
        trip = tour.day.scheduled.trip
        return LegStart(trip.start, trip.start_heading_rad)
    if tours.stands_aside(slot):
        return tour.place
    track = sim.tracks[row["track"]]
    if track["to_lane"] != NONE:
        return tour.day.router.place(int(track["to_lane"]), 0.0)
    return tour.day.router.place(int(track["index"]), float(row["pos_m"]))
