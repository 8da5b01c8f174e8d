"""What every router offers, whatever kind of map it works on."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar, cast

from navcore.errors import InputError, NoRouteError
from navcore.kernels.threads import map_items
from navcore.limits import Limit
from planners.isochrone import Reach
from planners.matrix import Matrix
from planners.options import RouteOptions
from planners.route import Route
from planners.trips import MAX_TRIPS, Coordinates, Point, Trip, check_point
from plant.vehicle import Vehicle, VehicleLike, load_vehicle
from terrain.frame import Frame

T = TypeVar("T")

MAX_MATRIX_PAIRS = Limit("matrix_pairs", 25_000_000, "pairs in a matrix")
BLEND_SHARES = (1.0, 0.25, 0.06, 0.0)
"""Time weights tried when a route breaks the reserve, as shares of the vehicle's power."""


class Router(ABC):
    """Plans for one vehicle on one map. Keep it: what it builds serves all later calls.

    Every method may be called from several threads at once.
    """

    def __init__(self, frame: Frame, vehicle: VehicleLike, options: RouteOptions | None) -> None:
        self.frame = frame
        self.options = options or RouteOptions()
        self.vehicle = _as_asked(load_vehicle(vehicle), self.options)
        """With the options' payload, charge, rolling coefficient and cruise speed."""
        self._built: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def route(self, trip: Trip | Point, goal: Point | None = None) -> Route:
        """One route, for a `Trip` or between two points in map coordinates.

        Raises `InputError` for an invalid end, and `NoRouteError` for an unreachable goal.
        """
        if not isinstance(trip, Trip):
            trip = Trip(trip, cast(Point, goal))
        return map_items(self._answer, [trip])[0].check()

    def routes(self, trips: Sequence[Trip]) -> list[Route]:
        """A route for each trip, on all threads. A bad trip gets a status and a reason."""
        MAX_TRIPS.check(len(trips), "trips", "split the batch")
        return map_items(self._answer, trips, "Planning routes" if len(trips) > 1 else "")

    def matrix(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point] | None = None,
        coordinates: Coordinates = "map",
    ) -> Matrix:
        """The search's optimum for every pair; without destinations, among the origins."""
        destinations = origins if destinations is None else destinations
        MAX_MATRIX_PAIRS.check(len(origins) * len(destinations), "matrix", "split it")
        return self._matrix(origins, destinations, coordinates)

    def reach(
        self,
        origin: Point,
        budget: float | None = None,
        round_trip: bool = False,
        coordinates: Coordinates = "map",
    ) -> Reach:
        """All that is within `budget`, in the objective's unit.

        For energy, the budget is by default the charge above the reserve.
        """
        check_point(origin, "the origin")
        if budget is None:
            if self.options.objective != "energy" or self.options.time_weight_kw:
                raise InputError(f"reach needs a budget; give one in {self.options.cost_unit}")
            budget = (self.vehicle.charge - self.options.reserve) * self.vehicle.capacity_j / 1000
        if not 0 < budget < math.inf:
            raise InputError(f"the budget is {budget:g}; it must be a positive number")
        return self._reach(origin, budget, round_trip, coordinates)

    @abstractmethod
    def prepare(self) -> None:
        """Build, or load from the cache, an index that speeds up routes and keeps them exact."""

    def with_options(self, **changes: Any) -> Self:
        """A router on the same map with some options changed."""
        options = self.options.with_values(changes, "options")
        return self._once(options, lambda: self._sibling(options))

    @abstractmethod
    def _sibling(self, options: RouteOptions) -> Self:
        """A new router for the same map and vehicle."""

    @abstractmethod
    def _plan(self, trip: Trip) -> Route:
        """The route for the objective, whatever the charge; else `InputError` or `NoRouteError`."""

    @abstractmethod
    def _matrix(
        self, origins: Sequence[Point], destinations: Sequence[Point], coordinates: Coordinates
    ) -> Matrix: ...

    @abstractmethod
    def _reach(
        self, origin: Point, budget: float, round_trip: bool, coordinates: Coordinates
    ) -> Reach: ...

    def _once(self, key: Hashable, build: Callable[[], T]) -> T:
        """What `build` returns, built by the first thread that asks while the others wait."""
        if key not in self._built:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._built:
                    self._built[key] = build()
        return cast(T, self._built[key])

    def _answer(self, trip: Trip, plan: Callable[[Trip], Route] | None = None) -> Route:
        try:
            trip.check()
            route = self._within_reserve(trip, (plan or self._plan)(trip))
            shortest = self._savings(trip, route) if self.options.compare else {}
            return replace(route, name=trip.name, shortest=shortest)
        except (InputError, NoRouteError) as error:
            return Route.refused(error, trip.name, self.frame)

    def _within_reserve(self, trip: Trip, best: Route) -> Route:
        """The best route, or else the first thriftier one along which the reserve holds."""
        reserve = self.options.reserve
        if best.lowest_charge >= reserve or not self._minds_charge:
            return best
        if self.vehicle.charge < reserve:
            raise NoRouteError(
                f"the charge of {self.vehicle.charge:.1%} starts below the reserve of "
                f"{reserve:.1%}; raise the charge or lower the reserve",
                "LOW_CHARGE",
            )
        for objective, weight_kw in self._thriftier():
            route = self.with_options(objective=objective, time_weight_kw=weight_kw)._plan(trip)
            if route.lowest_charge >= reserve:
                note = "the best route breaks the reserve, so a thriftier one was taken"
                notes = (*route.notes, note)
                return replace(route, cost=self._cost_of(route), approximate=True, notes=notes)
            best = max(best, route, key=lambda candidate: candidate.lowest_charge)
        where_km = best.path["distance_m"][(best.path["charge"] < reserve).argmax()] / 1000
        needed = self.vehicle.charge + reserve - best.lowest_charge
        remedy = f"start with at least {needed:.1%}" if needed <= 1 else "plan a stop to refill"
        raise NoRouteError(
            f"on the thriftiest route the charge falls below the reserve of {reserve:.1%} after "
            f"{where_km:.2f} of {best.length_m / 1000:.2f} km; {remedy}",
            "LOW_CHARGE",
        )

    @property
    def _minds_charge(self) -> bool:
        """A plain grid path is a question about the graph, unless it names a charge."""
        options = self.options
        return not options.grid_path or options.charge is not None or options.reserve > 0

    def _thriftier(self) -> Iterator[tuple[str, float]]:
        options = self.options
        ceiling_kw = {"time": math.inf, "energy": options.time_weight_kw}.get(
            options.objective, 1e-9
        )
        weights_kw = (share * self.vehicle.power_w / 1000 for share in BLEND_SHARES)
        yield from (("energy", weight) for weight in weights_kw if weight < ceiling_kw)
        if self.vehicle.is_electric and options.objective != "climb":
            yield "climb", 0.0  # goes round a summit whose climb the descent would have repaid

    def _cost_of(self, route: Route) -> float:
        """What a route that was found for another objective costs in this one."""
        return {
            "energy": route.energy_kj + self.options.time_weight_kw * route.time_s,
            "time": route.time_s,
            "distance": route.length_m,
            "climb": route.length_m + route.climb_m / self.vehicle.rolling_coefficient,
        }[self.options.objective]

    def _savings(self, trip: Trip, route: Route) -> dict[str, float]:
        shortest = route
        if self.options.objective != "distance":
            try:
                shortest = self.with_options(objective="distance", time_weight_kw=0.0)._plan(trip)
            except NoRouteError:
                return {}
        names = ("length_m", "climb_m", "time_s", "energy_kj", "energy_kj_per_km")
        saved_kj = shortest.energy_kj - route.energy_kj
        return {
            **{name: getattr(shortest, name) for name in names},
            "saved_energy_kj": saved_kj,
            "saved_energy_share": saved_kj / abs(shortest.energy_kj) if shortest.energy_kj else 0.0,
            "saved_time_s": shortest.time_s - route.time_s,
            "saved_climb_m": shortest.climb_m - route.climb_m,
            "extra_length_m": route.length_m - shortest.length_m,
        }


def _as_asked(vehicle: Vehicle, options: RouteOptions) -> Vehicle:
    speed_mps = options.speed_mps and min(options.speed_mps, vehicle.max_speed_mps)
    asked = {
        "payload_kg": options.payload_kg,
        "charge": options.charge,
        "rolling_coefficient": options.c_rr,
        "driving.cruise_speed_mps": speed_mps,
    }
    changes = {key: value for key, value in asked.items() if value is not None}
    return vehicle.with_values(changes, vehicle.name) if changes else vehicle
