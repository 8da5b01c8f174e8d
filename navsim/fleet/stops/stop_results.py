"""The figures of a fleet's stops: for each leg, vehicle and station, and in all."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from navcore.io.tables.writer import Columns
from navsim.fleet.stops.stop_keeper import LegRecord, PlannedLeg, StopKeeper, VehicleDay
from plant.energy.fuels import KJ_PER_KWH

VEHICLE_COLUMNS = ("late_stops", "queue_s", "delivered_t", "cycles", "charged_kwh")


def totals(keeper: StopKeeper, now_s: float, energy: Mapping[str, Any]) -> dict[str, Any]:
    """`energy` has the fleet's `energy_kwh`, and `fuel_l` if it burns any."""
    each = [_of_vehicle(keeper, day, now_s) for day in keeper.days.values()]
    sums: dict[str, Any] = {name: sum(own[name] for own in each) for name in VEHICLE_COLUMNS}
    if not keeper.days:
        return sums
    hours, tonnes = (now_s - keeper.begin_s) / 3600, sums["delivered_t"]
    sums["tonnes_per_hour"] = tonnes / hours if hours else None
    for name, amount in (("kwh_per_tonne", "energy_kwh"), ("litres_per_tonne", "fuel_l")):
        if amount in energy:
            sums[name] = energy[amount] / tonnes if tonnes else None
    legs = defaultdict(list)
    for day in keeper.days.values():
        for leg in day.legs:
            legs[leg.visit.station].append(leg)
    stations = {
        name: _of_station(legs[name], station.bays, keeper.begin_s, now_s)
        for name, station in keeper.stations.by_name.items()
    }
    if loaders := [name for name in stations if any(map(_loads, legs[name]))]:
        sums["loader_idle_s"] = sum(stations[name]["idle_s"] for name in loaders)
    return sums | ({"stations": stations} if stations else {})


def vehicle_columns(keeper: StopKeeper, vehicles: Iterable[int], now_s: float) -> Columns:
    """A row for each of these; zeros for one without stops."""
    none, days = dict.fromkeys(VEHICLE_COLUMNS, 0), keeper.days
    rows = [_of_vehicle(keeper, days[i], now_s) if i in days else none for i in vehicles]
    return {name: np.array([row[name] for row in rows]) for name in VEHICLE_COLUMNS}


def planned_so_far(keeper: StopKeeper, now_s: float) -> dict[int, PlannedLeg]:
    """For the vehicles that are still driving round after round: what the plan gives for as far
    as they have come. Their whole plan may be for many times as long as the shift."""
    so_far = {}
    for i, day in keeper.days.items():
        if sum(visit.ends_cycle for visit in day.visits) < 2 or day.served >= len(day.visits):
            continue
        if not day.legs:
            so_far[i] = PlannedLeg(0.0, 0.0, 0.0)
            continue
        last, share, (distance_m, _) = day.legs[-1], 1.0, keeper.meters(i)
        if math.isnan(last.length_m) and last.planned.length_m:
            share = min((distance_m - last.from_m) / last.planned.length_m, 1.0)
        shares = [1.0] * (len(day.legs) - 1) + [share]
        time_s, length_m, energy_kj = np.dot(shares, [leg.planned for leg in day.legs]).tolist()
        served = (leg for leg in day.legs if not math.isnan(leg.entered_s))
        standing_s = sum(_or_now(leg.depart_s, now_s) - leg.entered_s for leg in served)
        standing_kj = standing_s * keeper.servicing(keeper.vehicle(i), day.at_stops).standing_kw
        so_far[i] = PlannedLeg(time_s + standing_s, length_m, energy_kj + standing_kj)
    return so_far


def leg_table(keeper: StopKeeper, now_s: float) -> Columns:
    """A row for each leg that has been begun, with the stop that ends it."""
    rows = [(d.name, n, leg) for d in keeper.days.values() for n, leg in enumerate(d.legs, start=1)]
    numbers: dict[str, Callable[[LegRecord], float]] = {
        "payload_kg": lambda leg: leg.payload_kg,
        "set_off_s": lambda leg: leg.set_off_s,
        "time_s": lambda leg: leg.arrive_s - leg.set_off_s,
        "planned_time_s": lambda leg: leg.planned.time_s,
        "length_m": lambda leg: leg.length_m,
        "planned_length_m": lambda leg: leg.planned.length_m,
        "energy_kj": lambda leg: leg.energy_kj,
        "planned_energy_kj": lambda leg: leg.planned.energy_kj,
        "arrive_s": lambda leg: leg.arrive_s,
        "planned_arrive_s": lambda leg: leg.planned_arrive_s,
        "queue_s": lambda leg: _queue_s(leg, now_s),
        "start_s": lambda leg: leg.start_s,
        "late_s": lambda leg: _late_s(leg, keeper.begin_s, now_s),
        "depart_s": lambda leg: leg.depart_s,
        "standing_kj": lambda leg: leg.standing_kj,
        "arrive_charge": lambda leg: leg.arrive_charge,
        "depart_charge": lambda leg: leg.depart_charge,
        "charged_kwh": lambda leg: leg.charged_kj / KJ_PER_KWH,
        "depart_payload_kg": lambda leg: leg.depart_payload_kg,
    }
    return {
        "name": [name for name, _, _ in rows],
        "leg": np.array([number for _, number, _ in rows], int),
        "stop": [leg.visit.name for _, _, leg in rows],
        **{name: np.array([of(row[2]) for row in rows], float) for name, of in numbers.items()},
    }


def _of_vehicle(keeper: StopKeeper, day: VehicleDay, now_s: float) -> dict[str, float]:
    left = [leg for leg in day.legs if not math.isnan(leg.depart_payload_kg)]
    # A stop that it has not even set off for is late too, once its time has passed.
    unreached = day.visits[day.served + bool(day.leg) :]
    missed = sum(keeper.begin_s + visit.latest_s < now_s for visit in unreached)
    return {
        "late_stops": sum(_late_s(leg, keeper.begin_s, now_s) > 0 for leg in day.legs) + missed,
        "queue_s": sum((_queue_s(leg, now_s) for leg in day.legs), 0.0),
        "delivered_t": sum(max(leg.payload_kg - leg.depart_payload_kg, 0) for leg in left) / 1000,
        "cycles": sum(leg.visit.ends_cycle for leg in left),
        "charged_kwh": sum(leg.charged_kj for leg in day.legs) / KJ_PER_KWH,
    }


def _of_station(legs: list[LegRecord], bays: int, begin_s: float, now_s: float) -> dict[str, float]:
    served = [leg for leg in legs if leg.start_s <= now_s]
    busy_s = sum(max(_or_now(leg.depart_s, now_s) - leg.start_s, 0.0) for leg in served)
    return {
        "visits": len(served),
        "busy_s": busy_s,
        "idle_s": bays * (now_s - begin_s) - busy_s,
        "queue_s": sum(_queue_s(leg, now_s) for leg in legs),
    }


def _loads(leg: LegRecord) -> bool:
    return (leg.visit.payload_kg or 0.0) > leg.payload_kg


def _queue_s(leg: LegRecord, now_s: float) -> float:
    if math.isnan(leg.arrive_s):
        return 0.0
    return _or_now(leg.entered_s, _or_now(leg.depart_s, now_s)) - leg.arrive_s


def _late_s(leg: LegRecord, begin_s: float, now_s: float) -> float:
    return max(_or_now(leg.start_s, now_s) - begin_s - leg.visit.latest_s, 0.0)


def _or_now(time_s: float, now_s: float) -> float:
    return now_s if math.isnan(time_s) else time_s
