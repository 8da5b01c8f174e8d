"""Packs a `Problem` for the search."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Int32s, Records
from planners.charging.legs import TIME
from planners.charging.records import NEVER_S, NONE, ChargingWorkspace, Halt
from planners.charging.workspace import Sizes, VehicleKind, pack, window_of
from planners.dispatch.problem import Group, Problem
from planners.dispatch.search import records
from planners.dispatch.search.records import DayArrays

MOST_EVENTS = 32
"""The charges and breaks of one tour."""
_POSITIONS, _LEAST_STOPS = 400_000, 200
"""A tour has at most its share of these positions, but may always have that many stops."""
_NEIGHBOURS, _BLOCK = 100, 256
_LABELS = 12
"""Kept at each stop. Half as many were little faster, and made worse plans."""


def pack_day(problem: Problem, seed: int) -> tuple[DayArrays, ChargingWorkspace]:
    nodes, jobs, groups = _nodes(problem)
    visits, count = int((nodes["job"] != NONE).sum()), len(problem.vehicles)
    reloading = any(group.reload_places for group in problem.groups)
    longest = 2 + min(visits * (1 + reloading), max(_LEAST_STOPS, _POSITIONS // count))
    kinds = [kind_of(problem, group) for group in problem.groups]
    queue = 1024 + 16 * len(problem.chargers)
    sizes = Sizes(2 * longest + 4, MOST_EVENTS, _LABELS, queue, 64 * queue, count * MOST_EVENTS)
    work, models = pack(kinds, problem.chargers, sizes)
    work.control["full_charges"] = problem.full_charges
    vehicles = records.VehicleState.zeros(count)
    vehicles["group"] = [group for _, group in problem.vehicles]
    state = records.State.zeros(1)
    state["seed"] = np.random.default_rng(abs(seed)).integers(1, 2**31 - 1)
    state["limited_plugs"] = any(charger.plugs for charger in problem.chargers)
    rows = 3 * count + 1
    day = DayArrays(
        nodes=nodes,
        jobs=jobs,
        groups=groups,
        models=models,
        vehicles=vehicles,
        neighbours=_neighbours(problem, nodes["place"][:visits]),
        routes=records.RouteState.zeros(rows),
        positions=records.Position.zeros((rows, longest)),
        events=Halt.zeros((rows, MOST_EVENTS)),
        bookings=records.Booking.zeros(2 * count * MOST_EVENTS + 1),
        trial=np.zeros(sizes.waypoints, np.int64),
        absent=np.zeros(len(jobs), np.int64),
        removed=np.zeros(len(jobs), np.int64),
        saved=np.zeros(count, np.int64),
        candidates=records.Insertion.zeros(4 * (visits + count)),
        state=state,
    )
    return day, work


def kind_of(problem: Problem, group: Group) -> VehicleKind:
    rates = problem.rates_of(group)
    uses = group.standing_kw, group.warm_up_kj
    return VehicleKind(group.legs, group.battery, group.breaks, rates, *uses, group.spare_s)


def _nodes(problem: Problem) -> tuple[Records, Records, Records]:
    """The jobs' visits, and then each group's start, end and reloads."""
    rows: list[tuple[Any, ...]] = []
    jobs, groups = (
        records.JobState.zeros(len(problem.jobs)),
        records.GroupModel.zeros(len(problem.groups)),
    )
    vehicles = {name: index for index, (name, _) in enumerate(problem.vehicles)}
    for index, job in enumerate(problem.jobs):
        pin = NONE if job.vehicle is None else vehicles[job.vehicle]
        dropoff, size_kg = len(rows) + 1 if job.dropoff else NONE, job.delivery_kg + job.pickup_kg
        jobs[index] = (len(rows), dropoff, pin, 1, 0, size_kg, 0.0, 0.0)
        loads_kg = [(job.delivery_kg, job.pickup_kg, 0.0)]
        if job.dropoff:
            loads_kg = [(job.delivery_kg, 0.0, job.pickup_kg), (0.0, 0.0, -job.pickup_kg)]
        for visit, load_kg in zip(job.visits, loads_kg, strict=True):
            order = math.nan if visit.order is None else visit.order
            rows.append((visit.place, window_of(visit), *load_kg, order, index, NONE, 0))
    places = [job.visit.place for job in problem.jobs]
    times_s = [group.legs.table[group.start, places, TIME] for group in problem.groups]
    jobs["remoteness_s"] = np.minimum(np.min(times_s, axis=0), NEVER_S)
    for index, group in enumerate(problem.groups):
        overnight = (NONE, math.inf, math.inf, math.inf)
        if (depot := problem.depot_of(group)) and group.battery:
            kj_per_kw = group.battery.efficiency * np.diff(depot.window_for(group))[0]
            overnight = (problem.depots.index(depot), depot.power_kw, group.overnight_kw, kj_per_kw)
        rates, battery = problem.rates_of(group), group.battery
        per_day = rates.per_day + rates.per_kj * group.warm_up_kj
        morning_kj = battery.charge * battery.capacity_kj if battery else 0.0
        where = (len(rows), len(group.reload_places))
        groups[index] = (group.capacity_kg, per_day, morning_kj, *where, *overnight, 0)
        shift_s = (group.shift_s[0], min(group.shift_s[1], NEVER_S))
        stops = [(group.start, 0.0), (group.end, 0.0)]
        for place, duration_s in stops + [(place, group.reload_s) for place in group.reload_places]:
            rows.append((place, (*shift_s, duration_s), 0, 0, 0, math.nan, NONE, NONE, 0))
    return np.array(rows, records.StopNode.dtype), jobs, groups


def _neighbours(problem: Problem, places: Any) -> Int32s:
    count = min(_NEIGHBOURS, len(places))
    neighbours = np.zeros((len(places), count), np.int32)
    tables = {id(group.legs): group.legs.table[..., TIME] for group in problem.groups}.values()
    for first in range(0, len(places), _BLOCK):
        block = places[first : first + _BLOCK]
        times_s = np.min([table[block][:, places] for table in tables], axis=0)
        np.fill_diagonal(times_s[:, first:], -1)
        nearest = np.sort(np.argpartition(times_s, count - 1, axis=1)[:, :count])
        order = np.take_along_axis(times_s, nearest, 1).argsort(axis=1, kind="stable")
        neighbours[first : first + _BLOCK] = np.take_along_axis(nearest, order, 1)
    return neighbours
