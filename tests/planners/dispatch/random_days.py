"""Days in hilly country, with any mixture of the rules that a day can have."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from planners.charging.equipment import Battery, Charger
from planners.charging.legs import Leg, Legs
from planners.charging.tour import Break, Rates, ServiceVisit
from planners.dispatch.problem import Depot, Group, Job, Problem

HOUR, KWH = 3600.0, 3600.0


class Country:
    """Straight roads, each over one pass that lies higher than both its ends."""

    def __init__(self, rng, places, side_m=40_000, relief_m=1200):
        points = rng.uniform(0, side_m, (places, 2))
        self.length_m = 1.3 * cdist(points, points)
        self.height_m = relief_m / 2 * (1 + np.sin(points / side_m * 4).prod(axis=1))
        self.top_m = np.maximum.outer(self.height_m, self.height_m) + 0.004 * self.length_m

    def used_kj(self, mass_kg, pair=np.s_[:, :]):
        """At the pass, and at the end."""
        up_m = (self.top_m - self.height_m[:, None])[pair]
        down_m = (self.top_m - self.height_m)[pair]
        half_kj = self.length_m[pair] * (0.15 + mass_kg * 5e-5)
        first_kj = half_kj + mass_kg * 0.0098 * up_m / 0.85
        return first_kj, first_kj + half_kj - mass_kg * 0.0098 * down_m * 0.7

    def legs(self, mass_kg=2500, speed_mps=14, loads_kg=(0, 1000)):
        dips, energies = zip(*(self.used_kj(mass_kg + kg) for kg in loads_kg), strict=True)
        return Legs(self.length_m / speed_mps, self.length_m, energies, loads_kg, dips)


def random_day(seed, jobs=None):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(0, 30)) if jobs is None else jobs
    country = Country(rng, places := 8 + count)
    groups = [_group(rng, country, number) for number in range(rng.integers(1, 4))]
    names = [name for group in groups for name in group.names] if rng.random() < 0.3 else []
    chargers = [
        Charger(
            f"charger {number}",
            int(rng.integers(places)),
            power_kw=rng.choice([3, 11, 50, 150]),
            plugs=[None, 1, 1, 2][rng.integers(4)],
            setup_s=rng.choice([0, 180]),
            taper=((0.2, 0.6), (0.7, 1), (1, 0.5)) if rng.random() < 0.2 else (),
            is_ac=rng.random() < 0.2,
        )
        for number in range(rng.choice([0, 1, 2, 5, 20]))
    ]
    depots = [
        Depot(f"depot {place}", place, (20 * HOUR, 30 * HOUR), rng.choice([2, 6, math.inf]))
        for place in range(rng.integers(3))
    ]
    return Problem(
        groups,
        [_job(rng, number, places, names) for number in range(count)],
        chargers,
        depots,
        objective=["energy", "time", "distance", "cost"][rng.integers(4)],
        full_charges=rng.random() < 0.15,
    )


def _group(rng, country, number):
    curve_kw = [(), ((1, 22),), ((0.5, 80), (0.8, 50), (1, 15))][rng.choice([0, 1, 2, 2])]
    battery = Battery(
        rng.choice([15, 25, 60]) * KWH, rng.choice([1, 0.6]), 0.1, curve_kw, 0.9, ac_kw=7
    )
    breaks = [Break(900, 10 * HOUR, 10.5 * HOUR), Break(2700, 12 * HOUR, 14 * HOUR)]
    loads_kg = [(0,), (0, 1000), (0, 200, 400)][rng.integers(3)]
    return Group(
        [f"van {number}.{each}" for each in range(rng.integers(1, 5))],
        country.legs(rng.uniform(1500, 3500), rng.uniform(10, 20), loads_kg),
        start=int(rng.integers(2)),
        end=int(rng.integers(2)),
        capacity_kg=rng.choice([300, 1000, math.inf]),
        shift_s=(rng.choice([6, 8, 11]) * HOUR, rng.choice([13, 17, 21]) * HOUR),
        battery=battery if rng.random() < 0.8 else None,
        breaks=[rest for rest in breaks if rng.random() < 0.4],
        reload_places=[place for place in range(3) if rng.random() < 0.25],
        reload_s=rng.choice([0, 900]),
        rates=Rates(rng.choice([0, 80]), rng.choice([0, 25 / HOUR]), 2e-4, 0.25 / KWH),
        overnight_kw=rng.choice([1.5, 11]),
        standing_kw=rng.choice([0, 3]),
        warm_up_kj=rng.choice([0, KWH]),
    )


def _job(rng, number, places, vehicles):
    def visit(order):
        earliest_s, width_s = rng.uniform(7, 16) * HOUR, rng.choice([0, 1, 3, 3]) * HOUR
        window = (earliest_s, earliest_s + width_s) if rng.random() < 0.4 else (0, math.inf)
        return ServiceVisit(int(rng.integers(places)), rng.choice([0, 300, 1200]), *window, order)

    vehicle = str(rng.choice(vehicles)) if vehicles and rng.random() < 0.4 else None
    order = int(rng.integers(10)) if vehicle and rng.random() < 0.6 else None
    delivery_kg, pickup_kg = rng.uniform(0, 320, 2) * (rng.random(2) < [0.7, 0.4])
    dropoff = visit(order and order + 2) if rng.random() < 0.2 else None
    return Job(f"job {number}", visit(order), delivery_kg, pickup_kg, dropoff, vehicle)


def erring_pricer(problem, error=0.15, closed=0.02):
    """Real routes that differ from the matrices, mostly for the worse; a few do not exist."""

    def price_one(request):
        rng = np.random.default_rng(request[:3])
        cell = problem.groups[request.group].legs.table[request.origin, request.destination]
        slower, dearer = 1 + error * rng.uniform(-0.3, 1, 2)
        heavier_kj = 5e-5 * request.load_kg * float(cell[1])
        used_kj = [
            -rng.uniform(0, 300),
            dearer * cell[3] + heavier_kj,
            dearer * cell[2] + heavier_kj,
        ]
        leg = Leg.along(slower * float(cell[0]), float(cell[1]), used_kj)
        return None if rng.random() < closed else leg

    return lambda requests: [price_one(request) for request in requests]
