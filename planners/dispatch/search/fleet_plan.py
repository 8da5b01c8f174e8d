"""The plan that the kernels work on, as Python handles it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Records
from planners.charging.legs import Leg, LegRequest
from planners.charging.records import NONE
from planners.charging.timetable import bound_tour, lay_out
from planners.charging.tour import StopKind, Tour
from planners.charging.unpacking import read_tour
from planners.dispatch.problem import Problem
from planners.dispatch.search.annealing import anneal, keep_if_best
from planners.dispatch.search.insertion import insert_job
from planners.dispatch.search.packing import kind_of, pack_day
from planners.dispatch.search.routes import evaluate, install, load_waypoints

_MOST_FAILURES, _LONG_SHOTS, _REACH_PER_STOP = 3, 2, 1 / 18
"""See `State`. They were tried on a few of Schneider's instances, and on days in hills."""
_FEW_JOBS = 200
"""With no more than this to insert, there is time to try harder for each."""
_MEAN_REMOVED, _LONGEST_STRING = 10, 10
"""As in SISR."""


class SavedRoute(NamedTuple):
    route: Records
    positions: Records
    events: Records


Snapshot = list[SavedRoute]


class FleetPlan:
    """A route for each vehicle. Every route can be driven, at all times; jobs may be absent."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem = problem
        self.day, self.work = pack_day(problem, seed)
        self.state = self.day.state[0]
        self.state["mean_removed"], self.state["longest_string"] = _MEAN_REMOVED, _LONGEST_STRING
        self.state["long_shots"] = _LONG_SHOTS
        self.priced: Mapping[LegRequest, Leg | None] = {}
        self.hopeless = np.zeros(len(problem.jobs), bool)
        """Jobs that no vehicle can serve even alone, which are never tried."""
        self.routes = range(len(self.day.vehicles))
        self._draft = len(self.day.routes) - 1
        self.day.routes["count"][: len(self.routes)] = 2
        self.state["most_used"] = len(self.routes)
        for route in self.routes:
            self.assign(route, [])
        self._weigh_pins()

    @property
    def score(self) -> tuple[int, float]:
        """The weight of the absent jobs, and the cost; lower is better."""
        return int(self.state["absent_weight"]), float(self.state["cost"])

    def nodes_of(self, route: int) -> list[int]:
        """Between the start and the end."""
        return self.day.positions["node"][route, 1 : self.day.routes["count"][route] - 1].tolist()

    def absent_jobs(self) -> list[int]:
        return np.flatnonzero(self.day.nodes["route"][self.day.jobs["node"]] == NONE).tolist()

    def write_trial(self, route: int, nodes: Sequence[int]) -> int:
        start = self.day.groups["start"][self.day.vehicles["group"][route]]
        self.day.trial[: len(nodes) + 2] = [start, *nodes, start + 1]
        return len(nodes) + 2

    def can_drive(self, route: int, nodes: Sequence[int]) -> bool:
        """Beside the other routes as they are."""
        if len(nodes) + 2 > self.day.positions.shape[1]:
            return False
        return evaluate(self.day, self.work, route, self.write_trial(route, nodes), math.inf)

    def assign(self, route: int, nodes: Sequence[int]) -> bool:
        """Make this the vehicle's route, if it can be driven. Call `recount` afterwards."""
        if not self.can_drive(route, nodes):
            return False
        self._install(route)
        return True

    def assign_what_fits(self, route: int, nodes: Sequence[int]) -> bool:
        """Or else as many of its jobs as fit, pinned ones first. True if all did."""
        if self.assign(route, nodes):
            return True
        self.assign(route, [])
        owners = self.day.nodes["job"][nodes].tolist()
        jobs = dict.fromkeys(job for job in owners if job != NONE)
        kept = {NONE}
        for job in sorted(jobs, key=lambda job: -self.day.jobs["weight"][job]):
            kept.add(job)
            trial = [node for node, owner in zip(nodes, owners, strict=True) if owner in kept]
            if not self.assign(route, self._without_idle_reloads(trial)):
                kept.remove(job)
        return False

    def _without_idle_reloads(self, nodes: list[int]) -> list[int]:
        is_job = (self.day.nodes["job"][nodes] != NONE).tolist()
        first, last = is_job.index(True), len(nodes) - 1 - is_job[::-1].index(True)
        return [nodes[at] for at in range(first, last + 1) if is_job[at] or is_job[at - 1]]

    def _install(self, route: int) -> None:
        old = self.nodes_of(route)
        still_here = self.day.nodes["route"][old] == route
        self.day.nodes["route"][np.array(old, int)[still_here]] = NONE
        install(self.day, self.work.stations, route, self._draft)

    def clear(self) -> None:
        for route in self.routes:
            if self.day.routes["count"][route] > 2:
                self.assign(route, [])
        self.recount()

    def recount(self) -> None:
        absent = [job for job in self.absent_jobs() if not self.hopeless[job]]
        self.day.absent[: len(absent)] = absent
        self.state["absent_count"] = len(absent)
        self.state["absent_weight"] = self.day.jobs["weight"][absent].sum()
        self.state["cost"] = self.day.routes["cost"][: len(self.routes)].sum()

    def fill(self) -> None:
        """Insert what fits of the absent jobs: pinned ones in their order, then remote ones."""
        self._weigh_pins()
        absent = self.day.absent[: self.state["absent_count"]]
        jobs = self.day.jobs[absent]
        orders = self.day.nodes["order"][jobs["node"]]
        self.state["most_failures"] = _MOST_FAILURES * (4 if len(absent) <= _FEW_JOBS else 1)
        for job in absent[np.lexsort([-jobs["remoteness_s"], orders, -jobs["weight"]])].tolist():
            self.state["iteration"] += 1
            self.state["saved_count"] = 0
            insert_job(self.day, self.work, job, math.inf, 0.0)
        self._weigh_pins()

    def _weigh_pins(self) -> None:
        """A job that has its place in a pinned round outweighs all that found none, so the job
        that breaks a round is the one to be left out, and never one before it."""
        jobs, count = self.day.jobs, len(self.day.jobs)
        nodes = self.day.nodes[jobs["node"]]
        jobs["weight"] = np.where(jobs["vehicle"] == NONE, 1, 1 + count)
        jobs["weight"][~np.isnan(nodes["order"]) & (nodes["route"] != NONE)] = (1 + count) ** 2
        self.recount()

    def anneal(self, iterations: int, temperature: float) -> None:
        self.state["most_failures"] = _MOST_FAILURES
        self.state["reach_per_stop"] = _REACH_PER_STOP
        anneal(self.day, self.work, iterations, temperature)
        self.state["reach_per_stop"] = 0

    def keep_as_best(self) -> None:
        self.state["best_weight"] = self.state["absent_weight"] + 1
        keep_if_best(self.day)

    def return_to_best(self) -> None:
        self.restore(self.snapshot(2 * len(self.routes)))

    def snapshot(self, first_row: int = 0) -> Snapshot:
        day = self.day
        return [
            SavedRoute(
                day.routes[row : row + 1].copy(),
                day.positions[row, : day.routes["count"][row]].copy(),
                day.events[row, : day.routes["event_count"][row]].copy(),
            )
            for row in range(first_row, first_row + len(self.routes))
        ]

    def restore(self, snapshot: Snapshot) -> None:
        self.day.nodes["route"] = NONE
        for route, saved in enumerate(snapshot):
            self.day.routes[self._draft] = saved.route[0]
            self.day.positions[self._draft, : len(saved.positions)] = saved.positions
            self.day.events[self._draft, : len(saved.events)] = saved.events
            install(self.day, self.work.stations, route, self._draft)
        self.recount()

    def adopt(self, routes: Iterable[tuple[int, Sequence[int]]]) -> None:
        """Begin anew from these vehicles' nodes, and insert what they leave out."""
        self.clear()
        for route, nodes in routes:
            self.assign_what_fits(route, nodes)
        self.fill()

    def tours(self) -> tuple[Tour, ...]:
        names = self.problem.vehicles
        return tuple(
            self._tour(route, *names[route]) for route in self.routes if self.nodes_of(route)
        )

    def _tour(self, route: int, name: str, group: int) -> Tour:
        day, work, nodes = self.day, self.work, self.nodes_of(route)
        count, events = self.write_trial(route, nodes), day.routes["event_count"][route]
        load_waypoints(day, work.waypoints, count)
        bound_tour(work, day.models[group], count, math.inf)
        work.events[:events], work.control["event_count"] = day.events[route, :events], events
        work.control["ready_s"] = day.routes["ready_s"][route]
        lay_out(work, day.models[group], count)
        stops: list[tuple[StopKind, int | None]] = [
            ("reload", None) if job == NONE else ("job", job)
            for job in day.nodes["job"][nodes].tolist()
        ]
        kind = kind_of(self.problem, self.problem.groups[group])
        return read_tour(
            work, name, group, kind, [("start", None), *stops, ("end", None)], self.priced
        )
