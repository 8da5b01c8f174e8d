"""What every router offers, whatever kind of map it works on."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar, cast

import numpy as np

from navcore.cache import Cache
from navcore.errors import InputError, NoRouteError, warn
from navcore.kernels.threads import map_items
from navcore.limits import Limit
from planners.caching.parts import Parts
from planners.isochrone import Reach
from planners.matrix import Matrix, Metric, checked_metrics
from planners.remedies import CURABLE, MOST_ADVISED, UNADVISED, advice, own_limits
from planners.requests.options import RouteOptions, costs_key
from planners.requests.trips import MAX_TRIPS, Coordinates, Point, Trip, check_point
from planners.route import Request, Route
from plant.energy.climate import climate_load
from plant.energy.model import warm_up_j
from plant.energy.setup import energy_model, standing_ledger
from plant.vehicle import Vehicle, VehicleLike, load_vehicle
from plant.vehicle.checks import contradictions
from terrain.frames.frame import Frame

T = TypeVar("T")

MAX_MATRIX_PAIRS = Limit("matrix_pairs", 25_000_000, "pairs in a matrix")
MAX_MATRIX_PAYLOADS = Limit("matrix_payloads", 8, "payloads in a matrix")
SIBLINGS_KEPT = 16
"""Of the routers with other options that one has made, for its caller or for itself."""
BLEND_SHARES = (1.0, 0.25, 0.06, 0.0)
"""Time weights tried when a route breaks the reserve, as shares of the vehicle's power."""
_TASKS_IN_A_BATCH = 8
THRIFTIER_NOTE = "the best route breaks the reserve, so a more economical one was taken"


class Router(ABC):
    """Plans for one vehicle on one map. Keep it: what it builds serves all later calls.

    Every method may be called from several threads at once. Routers on one map that are given
    related `parts` share what they build.
    """

    _trips_per_task = 1, 1
    """The least and the most. A task has a fixed cost, and more tasks keep more threads busy."""

    def __init__(
        self,
        frame: Frame,
        vehicle: VehicleLike,
        options: RouteOptions | None,
        parts: Parts | None = None,
    ) -> None:
        self.frame = frame
        self.options = options or RouteOptions()
        self._given_vehicle = load_vehicle(vehicle)
        self.vehicle = _as_asked(self._given_vehicle, self.options)
        """With the options' payload, charge, C_rr, cruise speed, driver and environment."""
        self._request = Request(
            self.vehicle.name, self.vehicle.payload_kg, self.options.objective, self.vehicle.carrier
        )
        self._parts, self._own = parts or Parts(), Parts()
        self._siblings: Cache[Self] = Cache(SIBLINGS_KEPT)

    def route(self, trip: Trip | Point, goal: Point | None = None) -> Route:
        """One route, for a `Trip` or between two points in map coordinates.

        Raises `InputError` for an invalid end, and `NoRouteError` for an unreachable goal.
        """
        if not isinstance(trip, Trip):
            trip = Trip(trip, cast(Point, goal))
        return self.routes([trip])[0].check()

    def routes(self, trips: Sequence[Trip], advise: bool = True) -> list[Route]:
        """A route for each trip, on all threads. A bad trip gets a status and a reason.

        With `advise`, the first few that limits stop are planned again, to say what would help.
        """
        self._warn_of_unused()
        if any(trip.has_own_vehicle for trip in trips):
            warn(
                "a router plans for one vehicle, so the trips' own vehicle, payload_kg and charge "
                "are not used; navsim.open_map(...).routes uses them"
            )
        routes = self._in_tasks(lambda some: self._finished(some, self._plan(some)), trips)
        refused = [i for i, route in enumerate(routes) if route.reason_code in CURABLE and advise]
        for number, index in enumerate(refused):
            if remedies := self._remedies(trips[index], routes[index]):
                remedy = advice(remedies) if number < MOST_ADVISED else UNADVISED
                routes[index] = replace(routes[index], reason=f"{routes[index].reason}; {remedy}")
        return routes

    def matrix(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point] | None = None,
        coordinates: Coordinates = "map",
        metrics: Sequence[str] = (),
        payloads_kg: Sequence[float] = (),
    ) -> Matrix:
        """The search's optimum for every pair; without destinations, among the origins.

        `metrics` adds the "time", "energy" or "distance" of those paths, and `payloads_kg` their
        energy with other loads.
        """
        destinations = origins if destinations is None else destinations
        MAX_MATRIX_PAIRS.check(len(origins) * len(destinations), "matrix", "split it")
        MAX_MATRIX_PAYLOADS.check(len(payloads_kg), "matrix", "interpolate between fewer")
        loads_kg = tuple({self.vehicle.with_payload(kg).payload_kg: None for kg in payloads_kg})
        self._warn_of_unused()
        found = self._matrix(origins, destinations, coordinates, checked_metrics(metrics), loads_kg)
        has_no_route = ~np.isfinite(found.cost)
        for table in (*found.metrics.values(), *found.energy_by_payload_kj.values()):
            np.copyto(table, found.cost, where=has_no_route)
        return replace(found, carrier=self.vehicle.carrier)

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
        self._warn_of_unused()
        lacks_warm_up = self.options.objective == "energy" and not self._reach_has_warm_up
        spare = _after_warm_up_kj(self.vehicle, budget) if lacks_warm_up else budget
        return replace(self._reach(origin, spare, round_trip, coordinates), budget=budget)

    @abstractmethod
    def prepare(self) -> None:
        """Build, or load from the cache, an index that speeds up routes and keeps them exact."""

    def with_options(self, **changes: Any) -> Self:
        """A router on the same map with some options changed. It builds only what they affect."""
        options = self.options.with_values(changes, "options")

        def build() -> Any:
            keys = {costs_key(self._given_vehicle, each) for each in (options, self.options)}
            return self._sibling(options, self._parts if len(keys) == 1 else Parts(self._parts))

        return self._siblings.get(options, build)

    @abstractmethod
    def _sibling(self, options: RouteOptions, parts: Parts) -> Self:
        """A new router for the same map and vehicle."""

    @abstractmethod
    def _plan(self, trips: Sequence[Trip]) -> list[Route]:
        """Each trip's route for the objective, whatever the charge, or its refusal."""

    @abstractmethod
    def _matrix(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point],
        coordinates: Coordinates,
        metrics: tuple[Metric, ...],
        payloads_kg: tuple[float, ...],
    ) -> Matrix: ...

    @abstractmethod
    def _reach(
        self, origin: Point, budget: float, round_trip: bool, coordinates: Coordinates
    ) -> Reach: ...

    @property
    def _reach_has_warm_up(self) -> bool:
        """Whether `_reach` counts warming up itself, as no search's costs do."""
        return False

    def _remedies(self, trip: Trip, refused: Route) -> Iterator[str] | None:
        """What opens the way, worked out as it is read; None if the reason says all there is."""
        is_limited = self.options.limits_slopes or self.options.min_radius_m
        return own_limits(self.options, trip, self._trial) if is_limited else None

    def _trial(self, trip: Trip, changes: dict[str, Any]) -> Route:
        """With a router that is not kept, so that what it builds is freed."""
        options = self.options.with_values(changes)
        router = self._sibling(options, Parts(self._parts)) if changes else self
        return router._finished([trip], router._plan([trip]))[0]

    def _unused(self) -> str:
        """Names the options and layers that were given and that this map cannot honour."""
        return ""

    def _warn_of_unused(self) -> None:
        """With every answer, as a server hands one router to many clients."""
        if message := self._once("unused", self._unused):
            warn(message)
        if message := self.vehicle.unused_environment:
            warn(message)

    def _once(self, name: str, build: Callable[[], T]) -> T:
        """Something small that belongs to this router alone."""
        return self._own.get((name,), build)

    def _for_objective(self, objective: str, time_weight_kw: float = 0.0) -> Self:
        """A sibling whose parts stay with ours, as any of our requests may need them."""
        changes = {"objective": objective, "time_weight_kw": time_weight_kw}
        options = self.options.with_values(changes)
        return self._siblings.get(options, lambda: self._sibling(options, self._parts))

    def _in_tasks(
        self, work: Callable[[Sequence[Trip]], list[T]], trips: Sequence[Trip]
    ) -> list[T]:
        """`work` on slices of the trips, on all threads."""
        MAX_TRIPS.check(len(trips), "trips", "split the batch")
        least, most = self._trips_per_task
        size = min(max(len(trips) // _TASKS_IN_A_BATCH, least), most)
        tasks = [trips[first : first + size] for first in range(0, len(trips), size)]
        done = map_items(work, tasks, "Planning routes" if len(tasks) > 1 else "")
        return [item for items in done for item in items]

    def _finished(self, trips: Sequence[Trip], routes: list[Route]) -> list[Route]:
        """The planned routes, kept within the reserve, and compared if that is asked for."""
        if self._minds_charge:
            self._keep_reserve(trips, routes)
            if self.options.alternatives:
                routes = [self._with_alternatives_in_reach(route) for route in routes]
        if not self.options.compare:
            return routes
        found = {index: route for index, route in enumerate(routes) if route.ok}
        shortest = list(found.values())
        if self.options.objective != "distance":
            shortest = self._for_objective("distance")._plan([trips[index] for index in found])
        for (index, route), other in zip(found.items(), shortest, strict=True):
            if other.ok:
                other = replace(other, alternatives=())
                ours, theirs = self._cost_of(route), self._cost_of(other)
                share = (theirs - ours) / abs(theirs) if theirs else 0.0
                savings = {**_savings(route, other), "saved_share": share}
                routes[index] = replace(route, shortest=savings, shortest_route=other)
        return routes

    def _keep_reserve(self, trips: Sequence[Trip], routes: list[Route]) -> None:
        """Replace each route that breaks the reserve by the first thriftier one that keeps it."""
        reserve = self.options.reserve
        short = [index for index, route in enumerate(routes) if route.lowest_charge < reserve]
        for objective, weight_kw in self._thriftier():
            if not short or self.vehicle.charge < reserve:
                break
            others = self._for_objective(objective, weight_kw)._plan([trips[i] for i in short])
            for index, route in zip(short, others, strict=True):
                if route.lowest_charge > routes[index].lowest_charge:
                    notes = (*route.notes, THRIFTIER_NOTE)
                    ours: dict[str, Any] = {"cost": self._cost_of(route), "request": self._request}
                    routes[index] = replace(route, approximate=True, notes=notes, **ours)
            short = [index for index in short if routes[index].lowest_charge < reserve]
        for index in short:
            error = NoRouteError(self._shortfall(routes[index]), "LOW_CHARGE")
            routes[index] = Route.refused(error, trips[index].name, self.frame, self._request)

    def _with_alternatives_in_reach(self, route: Route) -> Route:
        kept = [
            other for other in route.alternatives if other.lowest_charge >= self.options.reserve
        ]
        for index, other in enumerate(kept):
            if THRIFTIER_NOTE in route.notes:  # they were found for another objective too
                kept[index] = replace(other, cost=self._cost_of(other), request=self._request)
        return replace(route, alternatives=tuple(kept))

    def _shortfall(self, best: Route) -> str:
        charge, reserve = self.vehicle.charge, self.options.reserve
        if charge < reserve:
            return (
                f"the charge of {charge:.1%} starts below the reserve of {reserve:.1%}; "
                "raise the charge or lower the reserve"
            )
        where_km = best.path["distance_m"][(best.path["charge"] < reserve).argmax()] / 1000
        needed = math.ceil(1000 * (charge + reserve - best.lowest_charge)) / 1000
        remedy = f"start with at least {needed:.1%}" if needed <= 1 else "plan a stop to refill"
        return (
            f"on the most economical route the charge falls below the reserve of {reserve:.1%} "
            f"after {where_km:.2f} of {best.length_m / 1000:.2f} km; {remedy}"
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


def _after_warm_up_kj(vehicle: Vehicle, budget_kj: float) -> float:
    """What warming up leaves of a budget, however slowly the rest of it is spent."""
    if not climate_load(vehicle).warm_up_j:
        return budget_kj
    model = energy_model(vehicle)
    least_w = max(standing_ledger(model, 1.0).source_j, 1.0)
    spare_kj = np.linspace(0.0, budget_kj, 1000)
    taken_kj = spare_kj + warm_up_j(model.train, 1000 * spare_kj / least_w) / 1000
    return float(np.interp(budget_kj, taken_kj, spare_kj))


def _savings(route: Route, shortest: Route) -> dict[str, float]:
    names = ("length_m", "climb_m", "time_s", "energy_kj", "energy_kj_per_km")
    saved_kj = shortest.energy_kj - route.energy_kj
    return {
        **{name: getattr(shortest, name) for name in names},
        **shortest.amounts(),
        "saved_energy_kj": saved_kj,
        **{f"saved_{name}": each for name, each in route.request.carrier.amounts(saved_kj).items()},
        "saved_energy_share": saved_kj / abs(shortest.energy_kj) if shortest.energy_kj else 0.0,
        "saved_time_s": shortest.time_s - route.time_s,
        "saved_climb_m": shortest.climb_m - route.climb_m,
        "extra_length_m": route.length_m - shortest.length_m,
    }


def check_top_speed(vehicle: Vehicle, speed_mps: float) -> None:
    if speed_mps > vehicle.max_speed_mps:
        top_mps = math.floor(100 * vehicle.max_speed_mps + 1e-9) / 100
        raise InputError(
            f"{vehicle.name} cannot be driven at {speed_mps:g} m/s ({3.6 * speed_mps:.4g} km/h); "
            f"give at most its top speed of {top_mps:g} m/s, or raise its max_speed_mps"
        )


def _as_asked(vehicle: Vehicle, options: RouteOptions) -> Vehicle:
    check_top_speed(vehicle, options.speed_mps or 0.0)
    asked = {
        "payload_kg": options.payload_kg,
        "charge": options.charge,
        "rolling_coefficient": options.c_rr,
        "driving.cruise_speed_mps": options.speed_mps,
        "driving.style": options.driver,
    }
    changes = {key: value for key, value in asked.items() if value is not None}
    if changes:
        # The options have checked the ranges of these two, and checking all again takes longer
        # than a search on roads.
        copy = vehicle.model_copy(update=changes)
        is_sound = changes.keys() <= {"payload_kg", "charge"} and not any(contradictions(copy))
        vehicle = copy if is_sound else vehicle.with_values(changes, vehicle.name)
    return vehicle.with_environment(options)
