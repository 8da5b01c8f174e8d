"""Packs vehicles, chargers and priced legs for the kernels, and unpacks a timetable."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Records
from navcore.jobs import current_job
from planners.charging import records
from planners.charging.equipment import Battery, Charger, charge_curve
from planners.charging.legs import Legs
from planners.charging.records import NEVER_S, ChargingWorkspace
from planners.charging.tour import Break, Rates, ServiceVisit

_ENDLESS = Battery(capacity_kj=2e9, charge=0.5)
"""For a vehicle without a limit on its range: it is never empty, and never full."""


class VehicleKind(NamedTuple):
    legs: Legs
    battery: Battery | None
    breaks: Sequence[Break]
    rates: Rates
    standing_kw: float
    warm_up_kj: float
    spare_s: float = 0.0


class Sizes(NamedTuple):
    waypoints: int
    events: int
    arrivals: int
    """The labels that are kept at a stop."""
    queue: int
    trail: int
    slots: int = 0


def pack(
    kinds: Sequence[VehicleKind], chargers: Sequence[Charger], sizes: Sizes
) -> tuple[ChargingWorkspace, Records]:
    """A workspace in which every plug is free, and the `VehicleModel` of each kind."""
    tables = list({id(kind.legs): kind.legs.table.ravel() for kind in kinds}.items())
    starts = np.cumsum([0, *(len(table) for _, table in tables)])
    first_cells = {identity: start for (identity, _), start in zip(tables, starts, strict=False)}
    curves, curve_of = _curves(kinds, chargers)
    vehicles = records.VehicleModel.zeros(len(kinds))
    for group, (vehicle, kind) in enumerate(zip(vehicles, kinds, strict=True)):
        vehicle["group"], vehicle["first_cell"] = group, first_cells[id(kind.legs)]
        vehicle["top_kw"] = curves["top_kw"][curve_of[group]].max(initial=0)
        _describe(vehicle, kind)
    stations = records.ChargingSite.zeros(len(chargers))
    for index, charger in enumerate(chargers):
        stations[index] = (charger.place, charger.setup_s, charger.plugs or 0, 0, 1)
    slots = records.Slot.zeros(1 + len(chargers) + sizes.slots)
    slots[0] = (0.0, 2 * NEVER_S)
    work = ChargingWorkspace(
        table=tables[0][1] if len(tables) == 1 else np.concatenate([t for _, t in tables]),
        priced=records.PricedLeg.zeros(0),
        stations=stations,
        slots=slots,
        curves=curves,
        curve_of=curve_of,
        waypoints=records.FixedStop.zeros(sizes.waypoints),
        hops=records.Hop.zeros(len(chargers) + 1),
        shortlists=records.Shortlist.zeros(records.SHORTLISTS if chargers else 1),
        queue=records.ChargeLabel.zeros(sizes.queue),
        arrivals=records.ChargeLabel.zeros(sizes.arrivals + 1),
        drafts=records.ChargeLabel.zeros(4),
        trail=records.Halt.zeros(sizes.trail),
        events=records.Halt.zeros(sizes.events),
        steps=records.TimetableRow.zeros(sizes.waypoints + sizes.events),
        control=records.Control.zeros(1),
        cancelled=current_job().flag,
    )
    return work, vehicles


def _describe(vehicle: Any, kind: VehicleKind) -> None:
    legs, battery, loads_kg = kind.legs, kind.battery or _ENDLESS, kind.legs.loads_kg
    vehicle["places"], vehicle["cell_size"] = legs.places, legs.table.shape[-1]
    vehicle["load_count"], vehicle["break_count"] = len(loads_kg), len(kind.breaks)
    vehicle["loads_kg"][: len(loads_kg)] = loads_kg
    vehicle["per_span"][: len(loads_kg) - 1] = 1 / np.diff(loads_kg)
    vehicle["capacity_kj"], vehicle["spare_s"] = battery.capacity_kj, kind.spare_s
    vehicle["start_kj"] = battery.charge * battery.capacity_kj - kind.warm_up_kj
    vehicle["reserve_kj"] = battery.reserve * battery.capacity_kj
    rates, vehicle["standing_kw"] = kind.rates, kind.standing_kw
    vehicle["per_s"] = rates.per_s + rates.per_kj * kind.standing_kw
    vehicle["per_driven_s"], vehicle["per_m"], vehicle["per_kj"] = (
        rates.per_s,
        rates.per_m,
        rates.per_kj,
    )
    vehicle["breaks"]["latest_s"] = NEVER_S
    for index, rest in enumerate(kind.breaks):
        vehicle["breaks"][index] = (rest.earliest_s, min(rest.latest_s, NEVER_S), rest.duration_s)
        # Twice over, as a break may have to be waited for.
        vehicle["resting_kj"][: index + 1] += 2 * rest.duration_s * kind.standing_kw


def _curves(kinds: Sequence[VehicleKind], chargers: Sequence[Charger]) -> tuple[Records, Any]:
    """Each distinct curve, after a first one without power for vehicles that cannot charge."""
    rows: dict[tuple[Any, ...], int] = {}
    corners = [([0.0, 1.0], [0.0, math.inf])]
    curve_of = np.zeros((len(kinds), len(chargers)), np.int32)
    for group, kind in enumerate(kinds):
        if not (kind.battery and kind.battery.curve_kw):
            continue
        for index, charger in enumerate(chargers):
            key = (group, charger.power_kw, charger.taper, charger.is_ac)
            if key not in rows:
                rows[key] = len(corners)
                corners.append(charge_curve(kind.battery, charger, kind.standing_kw) or corners[0])
            curve_of[group, index] = rows[key]
    curves = records.ChargeCurve.zeros(len(corners))
    for curve, (charges_kj, times_s) in zip(curves, corners, strict=True):
        curve["count"] = count = len(times_s)
        curve["charge_kj"][:count], curve["time_s"][:count] = charges_kj, times_s
        curve["top_kw"] = (np.diff(charges_kj) / np.diff(times_s)).max()
    return curves, curve_of


def window_of(visit: ServiceVisit) -> tuple[float, float, float]:
    return visit.earliest_s, min(visit.latest_s, NEVER_S), visit.service_s
