"""The day as PyVRP plans it: without batteries, breaks, pins or a cost for the load."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning

from navcore.arrays import Floats, Ints
from planners.charging.legs import ENERGY, LENGTH, TIME, Legs
from planners.charging.tour import Rates, ServiceVisit
from planners.dispatch.problem import Group, Problem
from planners.dispatch.search.records import DayArrays

_LEG_UNITS = 10_000
"""PyVRP counts in integers. Each quantity is scaled by a power of ten that brings a typical leg
or load to between this and ten times this."""
_CLOSED = 10**9
"""The cost and the time of a leg that cannot be driven. Times a penalty, it still fits 64 bits."""
_NEVER = 10**13


class Relaxation:
    """Its integers are rounded so that what PyVRP finds in time and within capacity is so."""

    def __init__(self, problem: Problem, jobs: Sequence[int], rates: Sequence[Rates]) -> None:
        """For these of the problem's jobs, at these rates for each group."""
        self._problem, self._rates = problem, rates
        self._singles = [job for job in jobs if not problem.jobs[job].dropoff]
        self._shipments = [job for job in jobs if problem.jobs[job].dropoff]
        groups = problem.groups
        depots = [(place, 0.0) for group in groups for place in (group.start, group.end)]
        depots += [(place, group.reload_s) for group in groups for place in group.reload_places]
        self._depots = list(dict.fromkeys(depots))
        places = [visit.place for job in jobs for visit in problem.jobs[job].visits]
        self._places = np.unique([*places, *(place for place, _ in depots)])
        sample = np.ix_(*[self._places[:: 1 + len(self._places) // 100]] * 2)
        cells = [group.legs.table[sample] for group in groups]
        self._per_s = _scale([cell[..., TIME] for cell in cells])
        self._per_cost = _scale([_costs(*pair) for pair in zip(cells, rates, strict=True)])
        loads_kg = [problem.jobs[job].delivery_kg + problem.jobs[job].pickup_kg for job in jobs]
        self._per_kg = _scale([np.array(loads_kg)])
        self.data = self._data()

    def solve(self, stop: Callable[[bool], bool], seed: int) -> pyvrp.Solution:
        """`stop` is asked before each iteration, and told whether a feasible plan is known."""
        with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
            infeasible = np.iinfo(np.int64).max
            return pyvrp.solve(
                self.data, lambda cost: stop(cost < infeasible), seed % 2**32, False
            ).best

    def routes(self, solution: pyvrp.Solution, day: DayArrays) -> list[tuple[int, list[int]]]:
        """Vehicles, and their nodes between the start and the end."""
        free = day.vehicles["group"].searchsorted(range(len(day.groups))).tolist()
        routes = []
        for route in solution.routes():
            group = route.vehicle_type()
            routes.append(
                (free[group], [self._node(each, day, group) for each in list(route)[1:-1]])
            )
            free[group] += 1
        return routes

    def _node(self, activity: pyvrp.Activity, day: DayArrays, group: int) -> int:
        if activity.is_depot():
            places = self._problem.groups[group].reload_places
            return int(day.groups["start"][group]) + 2 + places.index(self._depots[activity.idx][0])
        job = (self._singles if activity.is_client() else self._shipments)[activity.idx]
        return int(day.jobs["dropoff" if activity.is_delivery() else "node"][job])

    def _data(self) -> pyvrp.ProblemData:
        jobs, groups = self._problem.jobs, self._problem.groups
        profiles: dict[tuple[Legs, Rates], int] = {}
        types = []
        for group, rates in zip(groups, self._rates, strict=True):
            profile = profiles.setdefault((group.legs, rates), len(profiles))
            types.append(self._vehicle_type(group, rates, profile))
        clients = []
        for job in (jobs[index] for index in self._singles):
            location, early, late, service = self._visit(job.visit)
            loads = [self._load(job.delivery_kg)], [self._load(job.pickup_kg)]
            clients.append(pyvrp.Client(location, *loads, service, early, late))
        shipments = []
        for job in (jobs[index] for index in self._shipments):
            pickup, dropoff = map(self._visit, job.visits)
            steps: Any = (
                pickup[0],
                dropoff[0],
                *pickup[1:],
                *dropoff[1:],
                [self._load(job.pickup_kg)],
            )
            shipments.append(pyvrp.Shipment(*steps))
        depots = [
            pyvrp.Depot(self._location(place), service_duration=_up(self._per_s * service_s))
            for place, service_s in self._depots
        ]
        costs, times = zip(*(self._matrices(*profile) for profile in profiles), strict=True)
        locations = [pyvrp.Location(0, 0)] * len(self._places)
        return pyvrp.ProblemData(
            locations, clients, depots, types, list(costs), list(times), [], shipments
        )

    def _vehicle_type(self, group: Group, rates: Rates, profile: int) -> pyvrp.VehicleType:
        early, late = self._window(*group.shift_s)
        resting_s = sum(rest.duration_s for rest in group.breaks)
        return pyvrp.VehicleType(
            num_available=len(group.names),
            capacity=[int(min(self._per_kg * group.capacity_kg + 1e-6, _NEVER))],
            start_depot=self._depots.index((group.start, 0.0)),
            end_depot=self._depots.index((group.end, 0.0)),
            fixed_cost=int(min(self._per_cost * rates.per_day, _CLOSED)),
            tw_early=early,
            tw_late=max(late - _up(self._per_s * resting_s), early) if group.breaks else late,
            profile=profile,
            reload_depots=[self._depots.index((at, group.reload_s)) for at in group.reload_places],
        )

    def _matrices(self, legs: Legs, rates: Rates) -> tuple[Ints, Ints]:
        costs, times = np.zeros((2, len(self._places), len(self._places)), np.int64)
        for row, place in enumerate(self._places):
            cells = legs.table[place, self._places]
            costs[row] = np.minimum(np.rint(self._per_cost * _costs(cells, rates)), _CLOSED)
            times[row] = np.minimum(np.ceil(self._per_s * cells[:, TIME].astype(float)), _CLOSED)
        return costs, times

    def _visit(self, visit: ServiceVisit) -> tuple[int, int, int, int]:
        window = self._window(visit.earliest_s, visit.latest_s)
        return self._location(visit.place), *window, _up(self._per_s * visit.service_s)

    def _window(self, earliest_s: float, latest_s: float) -> tuple[int, int]:
        early = _up(self._per_s * max(earliest_s, 0))
        if latest_s == math.inf:
            return early, np.iinfo(np.int64).max
        return early, max(int(min(self._per_s * latest_s + 1e-6, 2**62)), early)

    def _location(self, place: int) -> int:
        return int(self._places.searchsorted(place))

    def _load(self, load_kg: float) -> int:
        return _up(self._per_kg * load_kg)


def _costs(cells: Any, rates: Rates) -> Floats:
    """At the lightest load. PyVRP takes no negative cost, so a descent is free."""
    time_s, length_m, energy_kj = (cells[..., at].astype(float) for at in (TIME, LENGTH, ENERGY))
    costs = rates.per_m * length_m + rates.per_kj * energy_kj
    costs += rates.per_s * np.minimum(time_s, _CLOSED)
    return np.where(time_s < math.inf, np.maximum(costs, 0), math.inf)


def _scale(samples: Sequence[Any]) -> float:
    values = np.concatenate([sample.ravel() for sample in samples])
    values = values[(values > 0) & (values < math.inf)]
    return 10.0 ** math.ceil(math.log10(_LEG_UNITS / np.median(values))) if len(values) else 1.0


def _up(value: float) -> int:
    return math.ceil(min(value, _NEVER) - 1e-6)
