"""The published instances of routing and charging, read as problems for `planners.dispatch`."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import vrplib
from scipy.spatial.distance import cdist

from planners.charging.equipment import Battery, Charger
from planners.charging.fixed_route import plan_charging
from planners.charging.legs import Legs
from planners.charging.tour import Rates, ServiceVisit
from planners.dispatch.problem import Group, Job, Problem

FEWEST_VEHICLES = Rates(per_day=10_000, per_m=1)
"""A vehicle costs more than all the distance of any of these instances."""
KJ_PER_WH = 3.6


class Case(NamedTuple):
    name: str
    problem: Problem
    vehicles: int | None
    """Of the best known plan, where they count first."""
    distance: float

    def is_matched(self, vehicles: float, distance: float) -> bool:
        """The published distances have two decimals, some of them cut and not rounded."""
        return (vehicles, distance) <= (self.vehicles or vehicles, self.distance + 0.01)


def fixed_routes(folder: Path) -> Iterator[tuple[float, float]]:
    """Our duration and the known optimum, in hours, for each of frvcpy's routes."""
    data = json.loads((folder / "frvcp" / "frvcpy-instance.json").read_text())
    times_s = 3600 * np.array(data["time_matrix"])
    legs = Legs(times_s, np.zeros_like(times_s), [KJ_PER_WH * np.array(data["energy_matrix"])])
    battery = Battery(KJ_PER_WH * data["max_q"], curve_kw=((1.0, 1e3),))
    tapers = {}
    for kind in data["breakpoints_by_type"]:
        powers_kw = np.diff(kind["charge"]) / np.diff(kind["time"]) / 1000
        charges = np.array(kind["charge"][1:]) / data["max_q"]
        taper = tuple(zip(charges, powers_kw / powers_kw[0], strict=True))
        tapers[kind["cs_type"]] = {"power_kw": powers_kw[0], "taper": taper}
    chargers = [Charger("", each["node_id"], **tapers[each["cs_type"]]) for each in data["css"]]
    for route in json.loads((folder / "frvcp" / "routes.json").read_text()).values():
        visits = [
            ServiceVisit(place, 3600 * data["process_times"][place]) for place in route["route"]
        ]
        tour = plan_charging(legs, battery, chargers, visits)
        yield (tour.time_s / 3600 if tour else np.inf), route["obj"]


def schneider(folder: Path) -> Iterator[Case]:
    """With full charges, as in the paper. The large ones end in _21."""
    folder /= "evrptw_schneider"
    for best in _table(folder / "best_known_full_recharge.csv"):
        lines = (folder / f"{best['instance']}.txt").read_text().splitlines()
        rows = [line.split() for line in lines[1:] if line.strip() and "/" not in line]
        charge, load, use, pace, speed = (float(x.split("/")[1]) for x in lines if "/" in x)
        values = np.array([row[2:] for row in rows], float)
        lengths = cdist(values[:, :2], values[:, :2])
        jobs = [_job(place, *values[place, 2:]) for place, row in enumerate(rows) if row[1] == "c"]
        chargers = [Charger(row[0], at, 1 / pace) for at, row in enumerate(rows) if row[1] == "f"]
        group = Group(
            _names(min(len(jobs), 30)),
            Legs(lengths / speed, lengths, [use * lengths]),
            *(0, 0, load, (0.0, values[0, 4])),
            battery=Battery(charge, curve_kw=((1.0, 1 / pace),)),
            rates=FEWEST_VEHICLES,
        )
        problem = Problem([group], jobs, chargers, objective="cost", full_charges=True)
        yield Case(best["instance"], problem, int(best["vehicles"]), float(best["distance"]))


def uchoa(folder: Path) -> Iterator[Case]:
    for best in _table(folder / "cvrp_x" / "best_known.csv"):
        data = vrplib.read_instance(folder / "cvrp_x" / f"{best['instance']}.vrp")
        lengths = np.round(data["edge_weight"])
        jobs = [Job(str(at), ServiceVisit(at), data["demand"][at]) for at in range(1, len(lengths))]
        group = Group(_names(len(jobs)), Legs(lengths, lengths), 0, 0, data["capacity"])
        problem = Problem([group], jobs, objective="distance")
        yield Case(best["instance"], problem, None, float(best["distance"]))


def homberger(folder: Path) -> Iterator[Case]:
    """In tenths, to which their distances are cut."""
    for best in _table(folder / "vrptw_gh1000" / "best_known.csv"):
        data = vrplib.read_instance(folder / "vrptw_gh1000" / f"{best['instance']}.vrp")
        problem = _windowed(data, np.floor(10 * data["edge_weight"]), 10)
        yield Case(best["instance"], problem, None, 10 * float(best["distance"]))


def solomon(folder: Path) -> Iterator[Case]:
    for best in _table(folder / "vrptw_solomon" / "best_known.csv"):
        data = vrplib.read_instance(folder / "vrptw_solomon" / f"{best['instance']}.txt", "solomon")
        problem = _windowed(data, data["edge_weight"], 1)
        yield Case(best["instance"], problem, None, float(best["distance_only_distance"]))


def li_lim(folder: Path) -> Iterator[Case]:
    for best in _table(folder / "pdptw_lilim" / "best_known.csv"):
        path = folder / "pdptw_lilim" / f"{best['instance']}.txt"
        (count, capacity, _), rows = np.loadtxt(path, max_rows=1), np.loadtxt(path, skiprows=1)
        lengths = cdist(rows[:, 1:3], rows[:, 1:3])
        visits = [ServiceVisit(at, row[6], row[4], row[5]) for at, row in enumerate(rows)]
        jobs = [
            Job(str(at), visits[at], pickup_kg=row[3], dropoff=visits[int(row[8])])
            for at, row in enumerate(rows)
            if row[8]
        ]
        legs, shift_s = Legs(lengths, lengths), (0.0, rows[0, 5])
        group = Group(_names(int(count)), legs, 0, 0, capacity, shift_s, rates=FEWEST_VEHICLES)
        problem = Problem([group], jobs, objective="cost")
        yield Case(best["instance"], problem, int(best["vehicles"]), float(best["distance"]))


def _windowed(data: dict, lengths: np.ndarray, scale: int) -> Problem:
    windows = scale * data["time_window"].astype(float)
    services = scale * np.broadcast_to(data["service_time"], len(lengths))
    jobs = [
        _job(at, data["demand"][at], *windows[at], services[at]) for at in range(1, len(lengths))
    ]
    legs = Legs(lengths, lengths)
    group = Group(_names(data["vehicles"]), legs, 0, 0, data["capacity"], tuple(windows[0]))
    return Problem([group], jobs, objective="distance")


def _job(place: int, demand: float, ready: float, due: float, service: float) -> Job:
    return Job(str(place), ServiceVisit(place, float(service), ready, due), float(demand))


def _names(count: int) -> list[str]:
    return [f"vehicle {number + 1}" for number in range(count)]


def _table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))
