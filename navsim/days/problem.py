"""Puts a day on its map: numbers its places, measures the legs, and states the solver's problem."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from navcore.errors import InputError, errors_within, warn
from navcore.limits import Limit
from navsim.days.advice import reworded
from navsim.days.equipment import charger_of, standing_kw, warn_if_too_cold
from navsim.days.legs import AnyMap, DrivenLeg, LegPlanner
from navsim.days.matrices import leg_table
from navsim.days.reading.clock import DAY_S
from navsim.days.reading.day import Day, FleetGroup, depot_site
from navsim.days.reading.schema import Overnight, seconds_of
from navsim.days.reading.tables import MOST_AC_KW, JobRow, JobRows, Site
from navsim.fleet.stops.servicing import battery_of
from planners.charging.legs import TIME, Leg, LegRequest, Legs
from planners.charging.tour import Break, Rates, ServiceVisit
from planners.dispatch.problem import Depot, Group, Job, Problem
from planners.requests.options import vehicle_key
from planners.requests.trips import Point
from planners.route import Route
from terrain.frames.frame import Frame

MAX_LEGS = Limit("dispatch_legs", 150_000_000, "pairs of places times kinds of vehicle in a day")
"""At 32 bytes each."""
SPARE_S = 120.0
"""Kept in hand before a window closes: a drive is a few seconds a leg off its plan."""
_MOST_NAMED = 5


class PlacedDay:
    """Sites at one point share a place. Jobs without a position are left out."""

    def __init__(self, day: Day, map_: AnyMap) -> None:
        self.day = day
        self.jobs = [rows for rows in day.jobs if all(has_position(row.site) for row in rows)]
        self._depots = [s for g in day.groups for s in (g.start, g.end, *g.reloads)]
        sites = [*self._depots, *(row.site for rows in self.jobs for row in rows)]
        if any(group.vehicle.is_electric for group in day.groups):
            sites += [charger.site for charger in day.chargers]
        numbers: dict[Point, int] = {}
        self.places = {
            site: numbers.setdefault(point, len(numbers))
            for site, point in zip(sites, map_points(map_.frame, sites), strict=True)
        }
        self.points = list(numbers)
        shared: dict[str, LegPlanner] = {}
        self.planners = [
            shared.setdefault(
                vehicle_key(group.vehicle) + group.options.model_dump_json(),
                LegPlanner(
                    map_, group.vehicle, group.options, self.points, day.settings.congestion
                ),
            )
            for group in day.groups
        ]
        """For each group; like vehicles share one."""

    @cached_property
    def problem(self) -> Problem:
        legs = len(set(self.planners)) * len(self.points) ** 2
        MAX_LEGS.check(legs, self.day.path, "split the day, or make more of its vehicles alike")
        self._check_depots()
        tables = {planner: self._legs(planner) for planner in dict.fromkeys(self.planners)}
        groups = [
            self._group(group, planner, tables[planner])
            for group, planner in zip(self.day.groups, self.planners, strict=True)
        ]
        settings = self.day.settings
        chargers = [
            charger_of(row, self.places[row.site], settings.plug_in_s)
            for row in self.day.chargers
            if row.site in self.places
        ]
        jobs = list(map(self._job, self.jobs))
        with errors_within(str(self.day.path)):
            problem = Problem(groups, jobs, chargers, list(self._nights()), settings.objective)
        self._warn_of_chargers(problem)
        return problem

    def price(self, requests: Sequence[LegRequest]) -> list[Leg | None]:
        """The solver's `Pricer`."""
        return [driven and driven.leg for driven in self.drive(requests)]

    def drive(self, requests: Sequence[LegRequest]) -> list[DrivenLeg | None]:
        """One tour's legs, in order."""
        keys = [request[1:] for request in requests]
        return self.planners[requests[0].group].drive_tour(keys) if keys else []

    def refusals(self, sites: Sequence[Site]) -> list[Route | None]:
        """For each site, the first group's route to it or back from it, if one of them fails."""
        group, planner = self.day.groups[0], self.planners[0]
        start, end = self.places[group.start], self.places[group.end]
        pairs = [((start, at, 0.0), (at, end, 0.0)) for at in map(self.places.__getitem__, sites)]
        routes = dict(planner.routes([key for pair in pairs for key in pair]))
        return [next((routes[key] for key in pair if not routes[key].ok), None) for pair in pairs]

    def is_in_time_by_fastest(self, rows: JobRows) -> bool:
        """Whether a vehicle that does nothing else keeps this job's windows and its shift by the
        fastest routes, and only by those."""
        return any(
            self._is_in_time(group, planner.fastest, rows)
            and not self._is_in_time(group, planner, rows)
            for group, planner in zip(self.day.groups, self.planners, strict=True)
            if group.options.objective != "time" and rows[0].vehicle in ("", *group.names)
        )

    def _is_in_time(self, group: FleetGroup, planner: LegPlanner, rows: JobRows) -> bool:
        time_s, end_s = seconds_of(group.settings.shift)
        places = [self.places[site] for site in (group.start, *(r.site for r in rows), group.end)]
        legs = planner.drive_tour([(*pair, 0.0) for pair in pairwise(places)])
        *there_s, back_s = (driven.leg.time_s if driven else math.inf for driven in legs)
        for row, leg_s in zip(rows, there_s, strict=True):
            if (time_s := max(time_s + leg_s, row.earliest_s)) > row.latest_s:
                return False
            time_s += row.service_s
        return time_s + back_s <= end_s

    def _check_depots(self) -> None:
        for group, planner in zip(self.day.groups, self.planners, strict=True):
            for site in dict.fromkeys((group.start, group.end, *group.reloads)):
                place = self.places[site]
                [(_, route)] = planner.routes([(place, place, 0.0)])
                if route.status == "invalid":
                    reason = reworded(route.reason, "it")
                    message = f"{self.day.path}: '{site.name}' of {group.names[0]}: {reason}"
                    raise InputError(message, route.reason_code or None)

    def _legs(self, planner: LegPlanner) -> Legs:
        goods_kg = sum(row.delivery_kg + row.pickup_kg for row, *_ in self.jobs)
        pairs = zip(self.day.groups, self.planners, strict=True)
        capacity_kg = max(group.capacity_kg for group, own in pairs if own is planner)
        return leg_table(planner, min(goods_kg, capacity_kg))

    def _group(self, group: FleetGroup, planner: LegPlanner, legs: Legs) -> Group:
        given, night = group.settings, self._night_at(group.end)
        battery = battery_of(group.vehicle, given.reserve)
        plug_kw = night.plug_kw if night else math.inf
        if group.vehicle.battery and plug_kw <= MOST_AC_KW:
            plug_kw = min(plug_kw, group.vehicle.battery.ac_charge_w / 1000)
        if not plug_kw:
            raise InputError(
                f"{self.day.path}: '{group.vehicle.name}' has no on-board charger, and the plugs "
                f"of '{group.end.name}' are AC; give it battery.ac_charge_w"
            )
        if night or self.day.chargers:
            warn_if_too_cold(group.vehicle)
        cost = given.cost
        return Group(
            group.names,
            legs,
            self.places[group.start],
            self.places[group.end],
            capacity_kg=group.capacity_kg,
            shift_s=seconds_of(given.shift),
            battery=battery,
            breaks=[Break(duration_s, *window_s) for *window_s, duration_s in given.breaks_s],
            reload_places=list(dict.fromkeys(self.places[site] for site in group.reloads)),
            reload_s=given.reload.duration_s if given.reload else 0.0,
            rates=Rates(cost.per_day, cost.per_hour / 3600, cost.per_km / 1000, group.per_kj),
            overnight_kw=plug_kw,
            standing_kw=standing_kw(planner, given.at_stops),
            warm_up_kj=planner.warm_up_kj,
            spare_s=SPARE_S,
        )

    def _job(self, rows: JobRows) -> Job:
        def visit(row: JobRow) -> ServiceVisit:
            window_s = row.earliest_s, row.latest_s
            return ServiceVisit(self.places[row.site], row.service_s, *window_s, row.order)

        first, dropoff = rows[0], visit(rows[1]) if rows[1:] else None
        loads_kg = first.delivery_kg, first.pickup_kg
        return Job(first.site.name, visit(first), *loads_kg, dropoff, first.vehicle or None)

    def _night_at(self, site: Site) -> Overnight | None:
        settings = self.day.settings
        return next((d.overnight for d in settings.depots if depot_site(settings, d) == site), None)

    def _nights(self) -> Iterable[Depot]:
        for site in dict.fromkeys(group.end for group in self.day.groups):
            if night := self._night_at(site):
                opens_s, closes_s = seconds_of(night.window) if night.window else (0, 3 * DAY_S)
                ends_s = (seconds_of(g.settings.shift)[1] for g in self.day.groups if g.end == site)
                later_s = DAY_S * (closes_s <= min(ends_s))
                window_s = opens_s + later_s, closes_s + later_s
                yield Depot(site.name, self.places[site], window_s, night.limit_kw or math.inf)

    def _warn_of_chargers(self, problem: Problem) -> None:
        names = [
            charger.name
            for charger in problem.chargers
            if all(np.isinf(g.legs.table[g.start, charger.place, TIME]) for g in problem.groups)
        ]
        if names:
            more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            warn(
                f"{self.day.settings.chargers}: off the map or out of reach, and so not used: "
                f"{', '.join(names[:_MOST_NAMED])}{more}"
            )


def has_position(site: Site) -> bool:
    return not any(map(math.isnan, site.point))


def map_points(frame: Frame, sites: Sequence[Site]) -> list[Point]:
    points = np.array([site.point for site in sites], float).reshape(-1, 2)
    kinds = np.array([site.coordinates for site in sites])
    for kind in {site.coordinates for site in sites}:
        points[kinds == kind] = np.column_stack(frame.from_written(points[kinds == kind], kind))
    return [(x, y) for x, y in points.tolist()]
