"""Plans each vehicle's whole day before the run, and makes its first leg a journey of traffic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from navcore.errors import InputError, NoRouteError, errors_within, warn
from navsim.fleet.reading import ScheduledTrip
from navsim.fleet.stops.servicing import Forecast, Servicing
from navsim.fleet.stops.visits import Visit, payloads_kg
from navsim.maps.map import Map
from navsim.traffic.demand import Itinerary, Journey, JourneyEnds, Mix, Spread, VehicleType
from navsim.traffic.fleet.description import RoadFleet
from navsim.traffic.fleet.plans.legs import LegRouter, LegStart, LegTerms, RoadLeg
from navsim.traffic.fleet.plans.random_trips import drawn_trips
from navsim.traffic.options import TrafficOptions
from navsim.traffic.rules.departure_modes import LaneRule, PlaceRule, SpeedRule
from planners.route import Route
from plant.tracking.styles import catch_up_accel_mps2
from roadnet.classes import class_mask
from roadnet.graph import LaneGraph

PLANNED_DECEL_MPS2 = 3.0
"""The least that a fleet vehicle plans to brake with; less could not stop for a yellow light."""
PLANT_REACTION_S = 0.3
HEADWAY_S = 1.5
EARLY_LANE_CHOICE = 2.0
"""A plant needs road to move sideways, so it must not leave a change until the lane's end."""


class EpisodeTimes(NamedTuple):
    begin_s: float
    dt_s: float
    duration_s: float


@dataclass(frozen=True)
class PlannedDay:
    router: LegRouter
    scheduled: ScheduledTrip
    journey: Journey
    first: RoadLeg
    routes: Sequence[Route]
    """Of its legs; each only once."""
    time_s: float
    energy_kj: float
    """With the stops, of the legs that begin before the episode ends."""


def plan_fleet(
    fleet: RoadFleet, graph: LaneGraph, options: TrafficOptions, clock: EpisodeTimes, seed: int
) -> list[PlannedDay]:
    """Raises for a day that cannot be driven, unless route errors are to be ignored."""
    has_shapes = fleet.map.surface is not None or len(fleet.map.obstacles) > 0
    terrain = fleet.map.terrain if has_shapes else None  # by which they are placed
    days, map_ = [], Map(terrain, graph, fleet.map.surface, fleet.map.obstacles)
    for number, given in enumerate(fleet.groups):
        group = replace(given, vehicle=given.vehicle.with_environment(options))
        with errors_within(group.origin):
            router, trips = LegRouter(map_, group, fleet.congestion), group.trips
            if group.settings.random:
                trips = drawn_trips(router, np.random.default_rng((seed, 3, number)))
        types = Mix((_vehicle_type(router, clock.dt_s),))
        servicing = Servicing.of(router.vehicle, group.settings.at_stops)
        terms = LegTerms(router.vehicle.payload_kg, router.vehicle.charge)
        firsts = [
            router.trip(_start(each), each.visits[0], each.trip.goal_heading_rad) for each in trips
        ]
        for scheduled, trip, route in zip(trips, firsts, router.first_legs(firsts), strict=True):
            try:
                with errors_within(f"{group.origin}: vehicle '{scheduled.trip.name}'"):
                    with errors_within(_leg_name(scheduled, 0)):
                        first = router.as_leg(route, trip, terms)
                    rest = _forecast(router, servicing, scheduled, first, clock.duration_s)
            except (InputError, NoRouteError) as error:
                if not options.ignore_route_errors:
                    raise
                warn(f"{error}; it is left out")
                continue
            journey = Journey(
                scheduled.trip.name,
                clock.begin_s + scheduled.depart_s,
                types,
                Mix((Itinerary(first.edges),)),
                leg_ends(first, scheduled.speed_mps),
                origin=group.origin,
                plant=group.settings.plant,
            )
            days.append(PlannedDay(router, scheduled, journey, first, *rest))
    return days


def leg_ends(leg: RoadLeg, speed_mps: float = 0.0) -> JourneyEnds:
    start = LaneRule.BEST, 0, PlaceRule.GIVEN, leg.start_m, SpeedRule.GIVEN, speed_mps
    return JourneyEnds(*start, arrival_m=leg.arrival_m)


def _start(scheduled: ScheduledTrip) -> LegStart:
    return LegStart(scheduled.trip.start, scheduled.trip.start_heading_rad)


def _leg_name(scheduled: ScheduledTrip, number: int) -> str:
    name = scheduled.visits[number].name
    return f"the leg to '{name}'" if len(scheduled.visits) > 1 else "its trip"


def _forecast(
    router: LegRouter,
    servicing: Servicing,
    scheduled: ScheduledTrip,
    leg: RoadLeg,
    duration_s: float,
) -> tuple[list[Route], float, float]:
    """Go through the day as if nobody held the vehicle up: its routes, time and energy."""
    vehicle, visits, reserve = router.vehicle, scheduled.visits, router.group.route.reserve
    capacity_kj = servicing.battery.capacity_kj
    day = Forecast(servicing, scheduled.depart_s, vehicle.charge * capacity_kj)
    driven_s = energy_kj = 0.0
    routes: dict[tuple[int, ...], Route] = {}
    checked: set[Visit] = set()
    for number, payload_kg in enumerate(payloads_kg(vehicle, visits)):
        visit, charge = visits[number], day.stored_kj / capacity_kj
        # What comes after the episode's end is still checked once, as a longer run would reach it.
        is_after_end = number > 0 and day.time_s >= duration_s
        if is_after_end and visit in checked:
            break
        checked.add(visit)
        standing = leg.pieces[-1].poses[1] if number else None
        if number:
            trip = router.trip(leg.end, visit, scheduled.trip.goal_heading_rad)
            with errors_within(_leg_name(scheduled, number)):
                leg = router.leg(trip, payload_kg, 1.0 if is_after_end else charge)
        for piece in leg.pieces:
            routes.setdefault((*piece.edges, round(piece.arrival_m)), piece.route)
        if is_after_end:
            continue
        planned = router.planned(leg, driven_s + servicing.is_running * day.standing_s, standing)
        used_kj = np.cumsum([0.0, *(piece.route.energy_kj for piece in leg.pieces)])
        lowest = min([p.route.lowest_charge for p in leg.pieces] - used_kj[:-1] / capacity_kj)
        lowest += charge - leg.charge + (used_kj[-1] - planned.energy_kj) / capacity_kj
        day.drive(planned.time_s, max(planned.energy_kj, day.stored_kj - capacity_kj), visit)
        driven_s, energy_kj = driven_s + planned.time_s, energy_kj + planned.energy_kj
        if (lowest := min(lowest, day.stored_kj / capacity_kj)) < reserve:
            raise NoRouteError(
                f"with its stops the charge falls to {lowest:.1%} by '{visit.name}', below the "
                f"reserve of {reserve:.1%}; start with more, or charge on the way",
                "LOW_CHARGE",
            )
    energy_kj += servicing.standing_kw * day.standing_s
    return list(routes.values()), day.time_s - scheduled.depart_s, energy_kj


def _vehicle_type(router: LegRouter, dt_s: float) -> VehicleType:
    """A tick's speed is reached only at its end, which costs half a tick of reaction."""
    vehicle = router.vehicle
    return VehicleType(
        name=vehicle.name,
        vehicle=vehicle,
        vehicle_class=class_mask(vehicle.road_class),
        length_m=vehicle.length_m,
        width_m=vehicle.width_m,
        height_m=vehicle.height_m,
        accel_mps2=catch_up_accel_mps2(vehicle.driving),
        decel_mps2=max(vehicle.driving.max_decel_mps2, PLANNED_DECEL_MPS2),
        max_speed_mps=min(vehicle.max_speed_mps, router.group.route.speed_mps or math.inf),
        speed_factor=Spread(1.0),
        headway_s=HEADWAY_S,
        reaction_s=PLANT_REACTION_S + 0.5 * dt_s,
        dawdle=0.0,
        strategic=EARLY_LANE_CHOICE,
    )
