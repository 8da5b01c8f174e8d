"""Drives a trace in its weather, which may change while the vehicle is switched off."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from navcore.arrays import Records
from navcore.errors import warn
from navsim.logs.cycle.stepping import CycleRow, drive_rows
from navsim.logs.trace import Trace
from plant.energy.model import Ledger
from plant.energy.setup import energy_model, new_ledger
from plant.environment import Environment
from plant.vehicle import Vehicle

COOLING_OFF_S = 1800.0
"""The time constant with which a parked vehicle takes on the air's temperature: an estimate."""


def cycle_rows(trace: Trace) -> Records:
    """`CycleRow`s to be driven. Without headings the vehicle goes north, and without heights it
    stays in the air of sea level."""
    rows = CycleRow.zeros(len(trace.time_s))
    for name in ("time_s", "speed_mps", "grade", "paused"):
        rows[name] = getattr(trace, name)
    rows["altitude_m"] = 0.0 if trace.height_m is None else trace.height_m
    rows["heading_rad"] = math.pi / 2 if trace.heading_rad is None else trace.heading_rad
    return rows


def warn_of_unused_weather(traces: Sequence[Trace], vehicle: Vehicle) -> None:
    unplaced = [trace.name for trace in traces if trace.heading_rad is None]
    if unplaced and any(vehicle.environment.wind_velocity_mps):
        warn(f"{unplaced[0]}: has no positions, so it heads north: a wind from 0 is a headwind")
    if unused := vehicle.unused_environment:
        warn(unused)


def in_logged_air(vehicle: Vehicle, trace: Trace, rows: slice = slice(None)) -> Vehicle:
    """The vehicle at the mean temperature that these rows have logged, if they have any."""
    if trace.ambient_c is None:
        return vehicle
    time_s = trace.time_s[rows]
    driven_s = np.diff(time_s, prepend=time_s[0]) * ~trace.paused[rows]
    mean_c = np.average(trace.ambient_c[rows], weights=driven_s + 1e-9)
    return vehicle.with_environment(Environment(temperature_c=round(float(mean_c), 6)))


def drive_outings(trace: Trace, vehicle: Vehicle, grip: float, rows: Records) -> Ledger:
    """Fill in `rows`. Each outing between two pauses has its own temperature and warms up anew."""
    whole = model = energy_model(in_logged_air(vehicle, trace))
    ledger = new_ledger(whole)
    rows["stored_j"][0] = ledger.stored_j
    rows["reached_mps"][0] = min(trace.speed_mps[0], vehicle.max_speed_mps)
    starts = np.flatnonzero(trace.paused[1:]) + 1
    full_warm_up_j, owed_j = whole.train.warm_up_j, 0.0
    for first, stop in pairwise([0, *starts.tolist(), len(rows)]):
        if trace.ambient_c is not None and len(starts):
            model = energy_model(in_logged_air(vehicle, trace, slice(first, stop)))
            model.train.capacity_j, full_warm_up_j = whole.train.capacity_j, model.train.warm_up_j
        parked_s = trace.time_s[first] - trace.time_s[first - 1] if first else math.inf
        owed_j -= (full_warm_up_j - owed_j) * math.expm1(-parked_s / COOLING_OFF_S)
        model.train.warm_up_j = ledger.warm_up_j + owed_j
        drive_rows(model, ledger, vehicle.environment.grip(grip), rows[max(first - 1, 0) : stop])
        owed_j = model.train.warm_up_j - ledger.warm_up_j
    return ledger
