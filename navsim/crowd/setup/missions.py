"""What the vehicles of a crowd are asked to do, and what stands in their way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from navcore.errors import InputError
from navcore.limits import Limit
from navsim.crowd.navigation.planning import PlannedTrip
from navsim.crowd.setup.knobs import RouteKnobs
from navsim.fleet.reading import ScheduledTrip, visits_along
from navsim.fleet.schema import LONGEST_S, AtStops, GroupSettings
from navsim.fleet.stops.servicing import Forecast, Servicing
from navsim.fleet.stops.visits import Visit, check_visits
from navsim.maps.map import DEFAULT_VEHICLE
from planners.requests.trips import Point, Trip
from planners.route import Route
from planners.router import check_top_speed
from plant.plants import plant_kind
from plant.vehicle import Vehicle, VehicleLike
from terrain.frames.frame import Bounds

MAX_VEHICLES = Limit("crowd_vehicles", 250_000, "vehicles in an episode")


@dataclass(frozen=True)
class RandomTrips:
    """Trips between cells of the largest region that the vehicle can drive on, drawn from the
    episode's seed. Points and `area` are in map coordinates."""

    count: int
    area: Bounds | None = None
    least_distance_m: float | None = None
    """Between a trip's ends; by default a fifth of the region's extent."""
    start: Point | None = None
    """The same for every trip, such as a depot; likewise `goal`."""
    goal: Point | None = None


@dataclass(frozen=True)
class Mission:
    """One vehicle, or one for each of several `RandomTrips`."""

    trip: Trip | Route | RandomTrips
    """A ready `Route` is driven as it is."""
    vehicle: VehicleLike = DEFAULT_VEHICLE
    plant: str = "kinematic"
    name: str = ""
    depart_s: float = 0.0
    interval_s: float = 0.0
    """Between the departures of random trips."""
    dwell_s: float | Sequence[float] = 0.0
    """At every via point, or at each. Where it is 0 the vehicle drives through."""
    speed_mps: float = 0.0
    """At the start."""
    direct: bool = False
    """Plan nothing: let the forces steer it to its goal."""
    stays: bool = False
    """In the scene, once it has arrived."""
    route: RouteKnobs | None = None
    """Those that are set replace the episode's."""
    visits: tuple[Visit, ...] = ()
    """A fleet description's stops and goal, in place of the trip's vias and goal."""
    at_stops: AtStops = "running"

    def __post_init__(self) -> None:
        plant_kind(self.plant)
        if not isinstance(self.trip, Trip | Route | RandomTrips):
            raise InputError("a mission's trip must be a Trip, a Route or RandomTrips")
        numbers = [("depart_s", self.depart_s), ("interval_s", self.interval_s)]
        numbers += [("speed_mps", self.speed_mps), *(("dwell_s", s) for s in self.dwells_s)]
        for name, value in numbers:
            if not (isinstance(value, int | float) and 0 <= value <= LONGEST_S):
                raise InputError(f"{name} is {value}; give a number from 0 to {LONGEST_S:g}")

    @classmethod
    def of(
        cls, group: GroupSettings, vehicle: Vehicle, trip: ScheduledTrip | RandomTrips
    ) -> "Mission":
        route = RouteKnobs.for_group(group.route) if group.route else None
        shared = cls(
            trip if isinstance(trip, RandomTrips) else trip.trip,
            vehicle,
            group.plant,
            direct=group.direct,
            stays=group.stays,
            route=route,
            at_stops=group.at_stops,
        )
        if isinstance(trip, RandomTrips):
            return shared
        return replace(shared, depart_s=trip.depart_s, speed_mps=trip.speed_mps, visits=trip.visits)

    def journey(self, vehicle: Vehicle) -> PlannedTrip:
        """Yet to be planned, for the vehicle as it is driven."""
        check_top_speed(vehicle, self.speed_mps)
        if not isinstance(self.trip, Trip):
            assert isinstance(self.trip, Route)
            return PlannedTrip.ready(self.trip)
        journey = PlannedTrip(self.trip, self.visits or visits_along(self.trip, self.dwells_s))
        if journey.has_stops:
            check_visits(vehicle, journey.visits)
            stored_kj = vehicle.charge * vehicle.capacity_j / 1000
            servicing = Servicing.of(vehicle, self.at_stops)
            journey.forecast = Forecast(servicing, self.depart_s, stored_kj)
        return journey

    @property
    def dwells_s(self) -> list[float]:
        vias = len(self.trip.vias) if isinstance(self.trip, Trip) else 0
        if not isinstance(self.dwell_s, Sequence):
            return [self.dwell_s] * vias
        if len(self.dwell_s) != vias:
            raise InputError(
                f"dwell_s has {len(self.dwell_s)} values; give one for each of {vias} vias"
            )
        return list(self.dwell_s)


@dataclass(frozen=True)
class Obstacle:
    """It blocks every cell of the terrain that it touches."""

    geometry: Any
    """A shapely geometry in map coordinates."""
    from_s: float = 0.0
    until_s: float = math.inf
    known: bool = False
    """With sensing on: whether it is on the map without having been seen."""

    def __post_init__(self) -> None:
        if not 0 <= self.from_s < self.until_s:
            raise InputError(
                f"an obstacle lasts from {self.from_s:g} s until {self.until_s:g} s; "
                "it must appear at 0 or later, and before it expires"
            )
