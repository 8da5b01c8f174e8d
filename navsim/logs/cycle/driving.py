"""Drives a vehicle over a trace."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from navcore.arrays import Records
from navcore.io.output.json_values import json_ready
from navcore.io.tables.writer import Columns
from navsim.logs.cycle.consumption import consumption
from navsim.logs.cycle.stepping import Bound
from navsim.logs.cycle.weather import (
    cycle_rows,
    drive_outings,
    in_logged_air,
    warn_of_unused_weather,
)
from navsim.logs.options import Conditions
from navsim.logs.trace import Trace
from plant.energy.fuels import KJ_PER_KWH
from plant.energy.setup import ledger_kj
from plant.vehicle import Vehicle, VehicleLike, load_vehicle

MAX_MISSES_LISTED = 100


@dataclass(frozen=True)
class Miss:
    """A stretch in which the vehicle cannot follow the trace."""

    start_s: float
    end_s: float
    start_km: float
    cause: str
    """One of power, grip, top speed, brakes and charge."""
    wanted_mps: float
    """Where it is furthest off."""
    reached_mps: float


@dataclass(frozen=True, eq=False)
class CycleResult:
    """The energy is that of the trace as it is given, also where the vehicle cannot follow it."""

    vehicle: Vehicle = field(repr=False)
    ledger_kj: dict[str, float]
    misses: list[Miss] = field(repr=False)
    rows: Records = field(repr=False)
    """`CycleRow`."""

    @property
    def energy_kj(self) -> float:
        """What left the battery or tank, net of recovery."""
        return self.ledger_kj["source_kj"]

    @property
    def distance_km(self) -> float:
        """Along the road, as an odometer counts."""
        return float(self.rows["distance_m"][-1]) / 1000

    def figures(self) -> dict[str, float]:
        rows, battery = self.rows, self.vehicle.battery
        rise_m = np.diff(rows["height_m"])
        drawn_kwh = max(self.energy_kj, 0.0) / KJ_PER_KWH
        return {
            **consumption(self.energy_kj, self.distance_km, self.vehicle.fuel_l(self.energy_kj)),
            **self.vehicle.amounts(self.energy_kj),
            "socket_kwh": drawn_kwh / battery.charger_efficiency if battery else math.nan,
            "wheel_positive_kj": self.ledger_kj["wheel_positive_kj"],
            "wheel_negative_kj": self.ledger_kj["wheel_negative_kj"],
            "recovered_kj": self.ledger_kj["recovered_kj"],
            "time_s": float(np.diff(rows["time_s"])[~rows["paused"][1:]].sum()),
            "climb_m": float(rise_m.clip(0).sum()),
            "descent_m": float((-rise_m).clip(0).sum()),
            "final_charge": float(rows["stored_j"][-1]) / self.vehicle.capacity_j,
            "missed_s": float(sum(miss.end_s - miss.start_s for miss in self.misses)),
        }

    def summary(self) -> dict[str, Any]:
        """Everything but the rows, ready for JSON."""
        return json_ready(
            {
                "vehicle": self.vehicle.name,
                "temperature_c": self.vehicle.environment.temperature_c,
                **self.figures(),
                "followed": not self.misses,
                "miss_count": len(self.misses),
                "misses": [asdict(miss) for miss in self.misses[:MAX_MISSES_LISTED]],
                "ledger": self.ledger_kj,
            }
        )

    def table(self) -> Columns:
        """A row for each of the trace's, with the totals up to it."""
        rows = self.rows
        names = ("time_s", "speed_mps", "grade", "reached_mps", "distance_m")
        return {
            **{name: np.ascontiguousarray(rows[name]) for name in names},
            "rise_m": rows["height_m"].copy(),
            "energy_kj": rows["energy_j"] / 1000,
            **self.vehicle.amounts(rows["energy_j"] / 1000),
            "charge": rows["stored_j"] / self.vehicle.capacity_j,
        }


def drive_trace(
    trace: Trace, vehicle: VehicleLike, conditions: Conditions | None = None, **changes: Any
) -> CycleResult:
    """The energy that a vehicle takes over a trace. Keywords are the fields of `Conditions`.

    Without a `temperature_c`, that which the trace has logged is used.
    """
    conditions = (conditions or Conditions()).with_values(changes, "drive_trace")
    vehicle = load_vehicle(vehicle).with_environment(conditions)
    if conditions.temperature_c is not None:
        trace = replace(trace, ambient_c=None)
    warn_of_unused_weather([trace], vehicle)
    rows = cycle_rows(trace)
    ledger = ledger_kj(drive_outings(trace, vehicle, conditions.grip, rows))
    misses = _misses(rows, conditions.tolerance_mps)
    return CycleResult(in_logged_air(vehicle, trace), ledger, misses, rows)


def _misses(rows: Records, tolerance_mps: float) -> list[Miss]:
    off_mps = np.abs(rows["speed_mps"] - rows["reached_mps"])
    empty = rows["bound"] == Bound.CHARGE
    kind = np.where(empty, 2, (off_mps > tolerance_mps) & (rows["bound"] != Bound.NONE))
    edges = np.flatnonzero(np.diff(kind, prepend=0, append=0))
    misses = []
    for first, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        if kind[first]:
            start, worst = rows[first - 1], rows[first + off_mps[first:stop].argmax()]
            misses.append(
                Miss(
                    float(start["time_s"]),
                    float(rows["time_s"][stop - 1]),
                    float(start["distance_m"]) / 1000,
                    Bound(worst["bound"]).name.lower().replace("_", " "),
                    float(worst["speed_mps"]),
                    0.0 if empty[first] else float(worst["reached_mps"]),
                )
            )
    return misses
