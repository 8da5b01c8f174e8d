"""Turns the solver's plan, in numbers of places, into the `DayPlan` that users see."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.arrays import Records
from navsim.days.advice import reworded, with_keys
from navsim.days.legs import DrivenLeg, charges_along
from navsim.days.plan import (
    DayPlan,
    DayTour,
    LeftJob,
    NightCharge,
    TakenBreak,
    TourStop,
    TrackPoint,
)
from navsim.days.problem import PlacedDay, has_position
from navsim.days.reading.tables import JobRow
from planners.charging.legs import LegRequest
from planners.charging.tour import TimedStop, Tour
from planners.dispatch.plan import DispatchPlan
from planners.requests.trips import Point
from plant.energy.fuels import KJ_PER_KWH
from plant.vehicle import Vehicle
from terrain.frames.frame import Frame

MOST_TRIED_FASTEST = 20
"""Of the jobs that are too late, since each is routed again for every group."""
_FASTEST = "the fastest routes are in time, and --set route.objective=time takes them"


def day_plan(
    placed: PlacedDay, frame: Frame, plan: DispatchPlan, shortest: DispatchPlan | None
) -> DayPlan:
    depots = placed.problem.depots
    overnight = [
        NightCharge(name, depots[depot].name, start_s, finish_s, power_kw, energy_kj / KJ_PER_KWH)
        for name, depot, start_s, finish_s, power_kw, energy_kj in plan.overnight
    ]
    return DayPlan(
        placed.day,
        frame,
        tuple(_tour(placed, tour) for tour in plan.tours),
        tuple(_left_jobs(placed, plan)),
        tuple(overnight),
        _against(placed, plan, shortest) if shortest else {},
        plan.interrupted,
    )


def tour_stop(
    stop: TimedStop,
    name: str,
    point: Point,
    driven: DrivenLeg | None,
    charged_kj: float,
    **window: Any,
) -> TourStop:
    return TourStop(
        stop.kind,
        name,
        *point,
        stop.arrive_s,
        stop.start_s,
        stop.finish_s,
        stop.depart_s,
        max(stop.load_kg, 0.0),
        stop.arrive_charge,
        stop.depart_charge,
        stop.leg.length_m,
        stop.energy_kj,
        stop.lowest_charge,
        driven.goal_snap_m if driven else 0.0,
        charged_kj / KJ_PER_KWH,
        turning_s=driven.turning_s if driven else 0.0,
        turning_kj=driven.turning_kj if driven else 0.0,
        notes=driven.notes if driven else (),
        **window,
    )


def warming_on_the_way(stops: Sequence[TourStop], tour: Tour) -> list[TourStop]:
    """The solver books the warming up at the start. It belongs to the first leg, as in a route."""
    start, first, *rest = stops
    return [
        replace(start, depart_charge=start.arrive_charge),
        replace(first, energy_kj=first.energy_kj + tour.stops[0].standing_kj),
        *rest,
    ]


def socket_kj(stop: TimedStop, vehicle: Vehicle) -> float:
    """What the charger at a stop gave."""
    if stop.kind != "charge" or vehicle.battery is None:
        return 0.0
    gained_kj = (stop.depart_charge - stop.arrive_charge) * vehicle.capacity_j / 1000
    return (gained_kj + stop.standing_kj) / vehicle.battery.charger_efficiency


def _tour(placed: PlacedDay, tour: Tour) -> DayTour:
    group, prices = placed.day.groups[tour.group], placed.day.settings.prices
    vehicle, legs = group.vehicle, _driven_legs(placed, tour)
    amounts, grid_kwh = vehicle.amounts(tour.energy_kj), None
    if vehicle.battery and vehicle.is_electric:
        grid_kwh = amounts["energy_kwh"] / vehicle.battery.charger_efficiency
    cost = placed.problem.groups[tour.group].rates.of(tour)
    return DayTour(
        name=tour.name,
        group=tour.group,
        length_m=tour.length_m,
        time_s=tour.time_s,
        energy_kj=tour.energy_kj,
        standing_kj=sum(stop.standing_kj for stop in tour.stops[1:]),
        lowest_charge=tour.lowest_charge,
        energy_kwh=amounts["energy_kwh"],
        fuel_l=amounts.get("fuel_l"),
        grid_kwh=grid_kwh,
        cost=cost if placed.day.settings.has_money else None,
        co2_kg=amounts["co2_kg"] + (grid_kwh or 0.0) * (prices.co2_kg_per_kwh or 0.0),
        stops=tuple(_stops(placed, tour, legs)),
        breaks=tuple(TakenBreak(*rest) for rest in tour.rests),
        track=_track(tour, legs, vehicle.capacity_j / 1000),
    )


def _driven_legs(placed: PlacedDay, tour: Tour) -> list[DrivenLeg | None]:
    """The one that leads to each stop; None where the vehicle does not move."""
    moves = {
        number: LegRequest(tour.group, before.place, stop.place, before.load_kg)
        for number, (before, stop) in enumerate(pairwise(tour.stops), start=1)
        if before.place != stop.place
    }
    driven = dict(zip(moves, placed.drive(list(moves.values())), strict=True))
    return [driven.get(number) for number in range(len(tour.stops))]


def _stops(placed: PlacedDay, tour: Tour, legs: Sequence[DrivenLeg | None]) -> list[TourStop]:
    group, found = placed.day.groups[tour.group], []
    depots = {placed.places[site]: site.name for site in group.reloads}
    begun: set[int] = set()
    for stop, driven in zip(tour.stops, legs, strict=True):
        window = {}
        if stop.index is None:
            ends = {"start": group.start.name, "end": group.end.name}
            name = ends.get(stop.kind) or depots[stop.place]
        elif stop.kind == "charge":
            name = placed.problem.chargers[stop.index].name
        else:
            row = placed.jobs[stop.index][stop.index in begun]
            name, window = row.site.name, _window(row)
            begun.add(stop.index)
        charged_kj = socket_kj(stop, group.vehicle)
        made = tour_stop(stop, name, placed.points[stop.place], driven, charged_kj, **window)
        found.append(replace(made, notes=tuple(map(with_keys, made.notes))))
    return warming_on_the_way(found, tour)


def _window(row: JobRow) -> dict[str, float | None]:
    latest_s = row.latest_s if math.isfinite(row.latest_s) else None
    return {"earliest_s": row.earliest_s or None, "latest_s": latest_s}


def _track(tour: Tour, legs: Sequence[DrivenLeg | None], capacity_kj: float) -> Records:
    parts = [TrackPoint.zeros(0)]
    for number, driven in enumerate(legs):
        if driven:
            before, points = tour.stops[number - 1], driven.points
            parts.append(part := TrackPoint.zeros(len(points)))
            for name in ("x_m", "y_m", "z_m"):
                part[name] = points[name]
            part["time_s"], part["stop"] = before.depart_s + points["time_s"], number
            part["charge"] = charges_along(points["used_kj"], before.depart_charge, capacity_kj)
    return np.concatenate(parts, dtype=TrackPoint.dtype)


def _left_jobs(placed: PlacedDay, plan: DispatchPlan) -> list[LeftJob]:
    """In the table's order. Both rows of a shipment are listed."""
    causes = {placed.jobs[left.job]: (left.cause, left.reason) for left in plan.unassigned}
    cut_off = [(rows, row) for rows in causes if causes[rows][0] == "unreachable" for row in rows]
    refusals = placed.refusals([row.site for _, row in cut_off])
    found: dict[Any, tuple[str, str]] = dict(causes)
    for (rows, row), route in zip(cut_off, refusals, strict=True):
        if route:
            cause = "off_map" if route.status == "invalid" else "unreachable"
            found[rows] = cause, reworded(route.reason, f"'{row.site.name}'" if rows[1:] else "it")
    late = [rows for rows in causes if causes[rows][0] == "window"]
    for rows in filter(placed.is_in_time_by_fastest, late[:MOST_TRIED_FASTEST]):
        found[rows] = "window", f"{causes[rows][1]}; {_FASTEST}"
    for rows in placed.day.jobs:
        for row in (row for row in rows if not has_position(row.site)):
            found[rows] = "off_map", f"'{row.site.name}' has no position; give its x and y"
    left = (rows for rows in placed.day.jobs if rows in found)
    return [LeftJob(row.site.name, *found[rows]) for rows in left for row in rows]


def _against(placed: PlacedDay, plan: DispatchPlan, shortest: DispatchPlan) -> dict[str, float]:
    vehicles = [group.vehicle for group in placed.day.groups]
    burning = [tour for tour in shortest.tours if not vehicles[tour.group].is_electric]
    fuel_l = sum(vehicles[tour.group].fuel_l(tour.energy_kj) for tour in burning)
    saved_kj = shortest.energy_kj - plan.energy_kj
    return {
        **{name: getattr(shortest, name) for name in ("energy_kj", "length_m", "time_s")},
        "energy_kwh": shortest.energy_kj / KJ_PER_KWH,
        **({"fuel_l": fuel_l} if burning else {}),
        "saved_energy_kj": saved_kj,
        "saved_energy_share": saved_kj / abs(shortest.energy_kj) if shortest.energy_kj else 0.0,
    }
