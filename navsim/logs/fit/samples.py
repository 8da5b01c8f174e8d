"""Cuts measured trips into windows of a minute, and predicts the energy of each."""

import math
from collections.abc import Sequence

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.errors import InputError, errors_within, warn
from navcore.jobs import current_job
from navsim.logs.cycle.weather import cycle_rows, drive_outings
from navsim.logs.fit.trips import MeasuredTrip
from plant.constants import ROAD_GRIP
from plant.energy.fuels import KJ_PER_KWH
from plant.energy.model import WARM_UP_S
from plant.vehicle import Vehicle

WINDOW_S = 60.0
"""Long against the delay between a logger's channels, and short against a trip's hills."""
LEAST_TRIPS, PIECES = 3, 5
"""With fewer trips than this, each is cut into pieces, which stand in for trips."""
MOST_POWER = {"motor": 2.0, "engine": 6.0}
"""A window that takes more than this many times the rated power is a fault of the instrument."""
DOUBTFUL_RATIO, IMPOSSIBLE_RATIO = 2.0, 20.0
"""Of the measured to the described energy, either way."""


class Samples:
    """Arrays with a value for each window, and `names` and `distance_km` for each trip or piece."""

    def __init__(self, trips: Sequence[MeasuredTrip], vehicle: Vehicle) -> None:
        self._trips = [_Windows(trip, vehicle) for trip in trips]
        self.measured_kj = np.concatenate([trip.measured_kj for trip in self._trips])
        self.duration_s = np.concatenate([trip.duration_s for trip in self._trips])
        self.warming = np.concatenate([trip.warming for trip in self._trips])
        """The share of a trip's warming up that falls into the window."""
        self.described_kj = np.concatenate([trip.described_kj for trip in self._trips])
        self.names: list[str] = []
        groups = []
        for trip in self._trips:
            count = len(trip.measured_kj)
            pieces = min(PIECES, count) if len(trips) < LEAST_TRIPS else 1
            groups.append(len(self.names) + np.arange(count) * pieces // count)
            parts = [f", part {part + 1}" for part in range(pieces)] if pieces > 1 else [""]
            self.names += [trip.name + part for part in parts]
        self.group: Ints = np.concatenate(groups)
        self.distance_km = self.totals(np.concatenate([trip.distance_km for trip in self._trips]))
        self._trip_of = np.repeat(np.arange(len(trips)), list(map(len, groups)))
        _check_size(self.totals(self.measured_kj), self.totals(self.described_kj), self.names)

    def totals(self, by_window: Floats) -> Floats:
        return np.bincount(self.group, by_window).astype(np.float64)

    def predicted_kj(self, vehicle: Vehicle, wanted: np.ndarray | None = None) -> Floats:
        """For all windows, or for those of a mask."""
        wanted = np.ones(len(self.group), bool) if wanted is None else wanted
        trips = np.unique(self._trip_of[wanted])
        predicted = np.concatenate([self._trips[trip].predicted_kj(vehicle) for trip in trips])
        return predicted[wanted[np.isin(self._trip_of, trips)]]


class _Windows:
    def __init__(self, trip: MeasuredTrip, vehicle: Vehicle) -> None:
        self._trip, self._rows, self.name = trip, cycle_rows(trip.trace), trip.trace.name
        used_kj = trip.used * _kj_per_unit(trip, vehicle)
        driven_s = np.cumsum(np.diff(trip.trace.time_s, prepend=0.0) * ~trip.trace.paused)
        starts_s = driven_s[trip.rows[:-1]]
        window = (starts_s - starts_s[0]) // WINDOW_S
        self._assign(window, np.isfinite(used_kj))
        most_kw = MOST_POWER["engine" if vehicle.engine else "motor"] * vehicle.power_w / 1000
        is_wild = abs(self._sums(used_kj)) > most_kw * self._between(driven_s)
        if 0 < is_wild.sum() < len(is_wild) / 2:
            warn(f"{self.name}: {is_wild.sum()} minutes with impossible measurements are left out")
            self._is_known[self._is_known] = ~is_wild[self._window]
            self._assign(window, self._is_known)
        self.measured_kj, self.duration_s = self._sums(used_kj), self._between(driven_s)
        self.warming = self._between(-np.exp((driven_s[0] - driven_s) / WARM_UP_S))
        with errors_within(self.name):
            self.described_kj = self.predicted_kj(vehicle)
        self.distance_km = self._between(self._rows["distance_m"]) / 1000
        if _is_reversed(self.measured_kj, self.described_kj):
            warn(f"{self.name}: its measurement falls as energy is used, so its sign is reversed")
            self.measured_kj *= -1

    def predicted_kj(self, vehicle: Vehicle) -> Floats:
        current_job().check()
        if self._trip.payload_kg is not None:
            vehicle = vehicle.with_payload(self._trip.payload_kg)
        drive_outings(self._trip.trace, vehicle, ROAD_GRIP, self._rows)
        return self._between(self._rows["energy_j"]) / 1000

    def _assign(self, window: Floats, is_known: np.ndarray) -> None:
        self._is_known = is_known
        self._window = np.unique(window[is_known], return_inverse=True)[1]

    def _sums(self, amounts: Floats) -> Floats:
        return np.bincount(self._window, amounts[self._is_known]).astype(np.float64)

    def _between(self, running_total: Floats) -> Floats:
        return self._sums(np.diff(running_total[self._trip.rows]))


def _kj_per_unit(trip: MeasuredTrip, vehicle: Vehicle) -> float:
    if trip.unit == "kwh":
        return KJ_PER_KWH
    if not vehicle.engine:
        raise InputError(
            f"{trip.trace.name}: measures fuel, but {vehicle.name} is electric; "
            "give the vehicle that made the trip"
        )
    return vehicle.engine.fuel_j_per_l / 1000


def _is_reversed(measured_kj: Floats, described_kj: Floats) -> bool:
    """Many loggers count discharge as negative, or log what is left in the battery or tank."""
    return bool(measured_kj @ described_kj < -0.25 * (described_kj @ described_kj))


def _check_size(measured_kj: Floats, described_kj: Floats, names: list[str]) -> None:
    ratio = abs(measured_kj).sum() / max(abs(described_kj).sum(), 1e-9)
    off = math.inf if ratio == 0 else max(ratio, 1 / ratio)
    problem = (
        f"{names[0]}{' and the others' * (len(names) > 1)}: the measurements come to {ratio:.3g} "
        "times what the vehicle as described would take"
    )
    if not off < IMPOSSIBLE_RATIO:
        raise InputError(
            f"{problem}; check their unit, and that energy_kwh or fuel_l is a running total"
        )
    if off > DOUBTFUL_RATIO:
        warn(f"{problem}; check their unit and the vehicle")
