"""Stops to charge on single trips that are too long for the battery."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.limits import Limit
from navsim.days.equipment import charger_of, standing_kw, warn_if_too_cold
from navsim.days.joining import joined_route
from navsim.days.legs import AnyMap, LegPlanner
from navsim.days.matrices import leg_table
from navsim.days.plan import TourStop
from navsim.days.problem import map_points
from navsim.days.reading.schema import PLUG_IN_S
from navsim.days.reading.tables import ChargerRow, Site, read_chargers
from navsim.days.results import socket_kj, tour_stop, warming_on_the_way
from navsim.fleet.stops.servicing import battery_of
from navsim.maps.map import Query, by_query, split_queries
from planners.charging.fixed_route import plan_charging
from planners.charging.legs import Leg, LegRequest
from planners.charging.tour import Rates, ServiceVisit, Tour
from planners.requests.trips import Coordinates, Point, Trip
from planners.route import Route
from planners.router import THRIFTIER_NOTE
from plant.vehicle import Vehicle

MAX_CHARGERS = Limit("route_chargers", 100_000, "chargers to choose from for a route")
CORRIDORS = (100, 500)
"""How many chargers are tried: first the best placed, and more if those give no way."""
SECTIONS = 25
"""Chargers are picked in turn from this many parts of a trip, so that no part goes without."""
SECOND_KJ, SECOND_M = 5.0, 5.0
"""What a second is worth to the objectives that do not count time. At none, a night at a weak
socket would beat a short detour to a fast one."""
_NONE_IN_REACH = "no route leads to any charger, so check that they are written as the trip is"
_NOTE = "it halts at each via point, as it does to charge"


@dataclass(frozen=True, eq=False)
class ChargedRoute(Route):
    """Its `time_s` includes the stops, and its `legs` run from stop to stop."""

    stops: tuple[TourStop, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, route: Route, stops: Sequence[TourStop]) -> "ChargedRoute":
        return cls(**{f.name: getattr(route, f.name) for f in fields(Route)}, stops=tuple(stops))

    @property
    def charging_s(self) -> float:
        return sum(stop.depart_s - stop.arrive_s for stop in self.stops)

    def summary(self) -> dict[str, Any]:
        stops = [stop.summary(self.request.carrier) for stop in self.stops]
        return super().summary() | {"charging_s": self.charging_s, "stops": stops}


def route_with_charging(
    map_: AnyMap,
    query: Query,
    trips: Sequence[Trip],
    chargers: PathLike | list[ChargerRow],
    coordinates: Coordinates = "map",
) -> list[ChargedRoute]:
    """A route for each trip, which stops to charge where the reserve needs it.

    `chargers` is a table with `x`, `y` and `power_kw`; `coordinates` says how it is written.
    """
    options = query.options
    if query.verify or options.alternatives or options.compare or options.grid_path:
        raise InputError(
            "a route with chargers is made of several, so it has no verify, alternatives, compare "
            "or grid_path; leave those out"
        )
    if options.turn_round is False:
        raise InputError(
            "a route with chargers may turn round at each stop, so it cannot keep turn_round or be "
            "written for SUMO; leave that out"
        )
    if isinstance(chargers, list):
        source, rows = "chargers", chargers
    else:
        source, rows = str(chargers), read_chargers(chargers, coordinates, MAX_CHARGERS)
    plan = partial(_charged_routes, map_, source, rows)
    return by_query(plan, *split_queries(query, trips))


def _charged_routes(
    map_: AnyMap,
    chargers: PathLike,
    rows: Sequence[ChargerRow],
    query: Query,
    trips: Sequence[Trip],
) -> list[ChargedRoute]:
    options = query.options
    vehicle = query.vehicle.with_environment(options)
    asked = {"payload_kg": options.payload_kg, "charge": options.charge}
    vehicle = vehicle.with_values({k: v for k, v in asked.items() if v is not None}, vehicle.name)
    if not vehicle.is_electric:
        warn(f"{chargers}: not used, as '{vehicle.name}' has no battery")
    warn_if_too_cold(vehicle)
    planner = _TripPlanner(map_, query, vehicle, rows)
    return [planner.charged(*pair) for pair in zip(trips, map_.routes(query, trips), strict=True)]


@dataclass(frozen=True)
class _TripPlanner:
    map: AnyMap
    query: Query
    vehicle: Vehicle
    chargers: Sequence[ChargerRow]

    def charged(self, trip: Trip, plain: Route) -> ChargedRoute:
        """`plain` is the trip's route without charging, which may be a thriftier one."""
        is_short = plain.reason_code == "LOW_CHARGE" or THRIFTIER_NOTE in plain.notes
        if not (plain.ok or is_short):
            return ChargedRoute.of(plain, ())
        sites = [Site(label, point, trip.coordinates) for label, point in _labelled(trip)]
        points = map_points(self.map.frame, sites)
        battery = battery_of(self.vehicle, self.query.options.reserve)
        if is_short and battery.curve_kw and battery.charge >= battery.reserve:
            ranked = self._ranked(points)
            for count in sorted({min(count, len(ranked)) for count in CORRIDORS} - {0}):
                found = self._with_stops(
                    trip, sites, points, [self.chargers[i] for i in ranked[:count]]
                )
                if found and (not plain.ok or self._is_better(found, plain)):
                    return replace(found, name=plain.name, request=plain.request)
                if found:
                    break
            if not plain.ok:
                reason = plain.reason.replace("plan a stop to refill", "add chargers")
                cause = (
                    _NONE_IN_REACH if self.chargers and not len(ranked) else "no chargers bridge it"
                )
                return ChargedRoute.of(replace(plain, reason=f"{cause}: {reason}"), ())
        return ChargedRoute.of(plain, self._without_stops(plain, sites, points) if plain.ok else ())

    @property
    def _rates(self) -> Rates:
        options = self.query.options
        if options.objective == "energy":
            return Rates(per_kj=1, per_s=options.time_weight_kw or SECOND_KJ)
        return Rates(per_s=1) if options.objective == "time" else Rates(per_m=1, per_s=SECOND_M)

    def _is_better(self, found: Route, plain: Route) -> bool:
        rates = self._rates
        ours, theirs = (
            rates.per_kj * r.energy_kj + rates.per_s * r.time_s + rates.per_m * r.length_m
            for r in (found, plain)
        )
        return ours < theirs

    def _planner(self, points: Sequence[Point], **headings: Any) -> LegPlanner:
        return LegPlanner(self.map, self.vehicle, self.query.options, points, **headings)

    def _ranked(self, stops: Sequence[Point]) -> Ints:
        """The chargers that can be reached, those that cost the least time first in each part."""
        if not self.chargers:
            return np.zeros(0, np.int64)
        planner = self._planner(stops)
        places = map_points(self.map.frame, [row.site for row in self.chargers])
        to_s = planner.figures(stops[:-1], [*places, *stops[1:]], [0.0]).time_s
        from_s = planner.figures(places, stops[1:], [0.0]).time_s.T
        to_s, hops_s = to_s[:, : len(places)], to_s[:, len(places) :].diagonal()[:, None]
        with np.errstate(invalid="ignore"):
            detours_s = np.nan_to_num(to_s + from_s - hops_s, nan=math.inf, posinf=math.inf)
        usable = np.flatnonzero(np.isfinite(detours_s).any(axis=0))
        hop = detours_s[:, usable].argmin(axis=0)
        half_kj = self.vehicle.capacity_j / 2000
        charging_s = half_kj / np.array([self.chargers[i].power_kw for i in usable.tolist()])
        along_s = (hops_s.cumsum() - hops_s[:, 0])[hop] + to_s[hop, usable]
        parts = np.minimum(SECTIONS * along_s // max(hops_s.sum(), 1.0), SECTIONS - 1)
        return usable[_in_turns(parts, detours_s[hop, usable] + charging_s)]

    def _with_stops(
        self, trip: Trip, sites: Sequence[Site], stops: list[Point], rows: Sequence[ChargerRow]
    ) -> ChargedRoute | None:
        points = stops + map_points(self.map.frame, [row.site for row in rows])
        headings_rad = {0: trip.start_heading_rad, len(stops) - 1: trip.goal_heading_rad}
        planner = self._planner(points, headings_rad=headings_rad)

        def price(requests: Sequence[LegRequest]) -> list[Leg | None]:
            return [driven and driven.leg for driven in planner.drive([r[1:] for r in requests])]

        tour = plan_charging(
            leg_table(planner, 0.0),
            battery_of(self.vehicle, self.query.options.reserve),
            [charger_of(row, len(stops) + n, PLUG_IN_S) for n, row in enumerate(rows)],
            [ServiceVisit(place) for place in range(len(stops))],
            rates=self._rates,
            price=price,
            standing_kw=standing_kw(planner, "heating"),
            warm_up_kj=planner.warm_up_kj,
        )
        names = [site.name for site in (*sites, *(row.site for row in rows))]
        return self._assembled(planner, tour, names, bool(trip.vias)) if tour else None

    def _assembled(
        self, planner: LegPlanner, tour: Tour, names: Sequence[str], has_vias: bool
    ) -> ChargedRoute:
        keys = [(a.place, b.place, 0.0) for a, b in pairwise(tour.stops)]
        routes = dict(planner.routes(keys, self.query.steps))
        stops = [
            tour_stop(s, names[s.place], planner.points[s.place], leg, socket_kj(s, self.vehicle))
            for s, leg in zip(tour.stops, [None, *planner.drive(keys)], strict=True)
        ]
        stops = [
            replace(stop, load_kg=self.vehicle.payload_kg)
            for stop in warming_on_the_way(stops, tour)
        ]
        route = joined_route(planner, tour, [routes[key] for key in keys], [s.name for s in stops])
        return ChargedRoute.of(replace(route, notes=route.notes + (_NOTE,) * has_vias), stops)

    def _without_stops(
        self, route: Route, sites: Sequence[Site], points: Sequence[Point]
    ) -> list[TourStop]:
        columns, marks = route.course().columns, route.course().stops
        kinds = ["start", *["job"] * (len(points) - 2), "end"]
        stops = []
        for kind, site, point, before, at in zip(
            kinds, sites, points, [0, *marks], marks, strict=False
        ):
            time_s, charge = float(columns["time_s"][at]), float(columns["charge"][at])
            leg = (float(columns[n][at] - columns[n][before]) for n in ("length_m", "energy_kj"))
            lowest = float(columns["charge"][before : at + 1].min())
            figures = (*[time_s] * 4, self.vehicle.payload_kg, charge, charge, *leg, lowest)
            stops.append(TourStop(kind, site.name, *point, *figures))  # type: ignore[arg-type]
        return stops


def _labelled(trip: Trip) -> list[tuple[str, Point]]:
    return [(label.removeprefix("the "), point) for label, point in trip.stops()]


def _in_turns(parts: Floats, costs: Floats) -> Ints:
    """An order that takes the cheapest of each part, then the second of each, and so on."""
    order = np.lexsort((costs, parts))
    rank = np.arange(len(order)) - np.searchsorted(parts[order], parts[order])
    return order[np.lexsort((costs[order], rank))]
