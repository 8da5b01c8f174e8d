"""Fits a vehicle to measured trips."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from os import PathLike as OsPathLike
from typing import Any

import numpy as np

from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.limits import Limit
from navsim.logs.cycle.weather import warn_of_unused_weather
from navsim.logs.fit.parameters import Parameter, free_parameters, rounded, written
from navsim.logs.fit.reading import MAX_TRIPS, read_measured_trips
from navsim.logs.fit.result import Estimate, FitResult, TripFit
from navsim.logs.fit.samples import Samples
from navsim.logs.fit.solver import Problem, Solution
from navsim.logs.fit.trips import MeasuredTrip
from navsim.logs.options import FitConditions
from plant.vehicle import Vehicle, VehicleLike, load_vehicle

MAX_SECONDS = Limit("fit_seconds", 5_000_000, "rows, or seconds of driving, in a fit")
DETERMINED_SPREAD = 0.5**0.5
"""The logs and the prior weigh the same where this share of the prior's spread is left."""
CONFOUNDED_CORRELATION, VAGUE_SPREAD = 0.7, 0.4

Trips = Sequence[MeasuredTrip | PathLike] | PathLike


def fit_vehicle(trips: Trips, vehicle: VehicleLike, **conditions: Any) -> FitResult:
    """Fit a vehicle to logs, or to what `read_measured_trips` has read.

    Keywords are the fields of `FitConditions`.
    """
    given, measured = load_vehicle(vehicle), measured_trips(trips)
    asked = FitConditions.checked(conditions, "fit")
    driven = given if asked.payload_kg is None else given.with_payload(asked.payload_kg)
    driven = driven.with_environment(asked)
    measured = _in_weather(measured, driven, asked)
    temperatures = [driven.environment.temperature_c, *(t.trace.ambient_c for t in measured)]
    payloads_kg = [asked.payload_kg, *(trip.payload_kg for trip in measured)]
    parameters = free_parameters(
        driven,
        has_temperatures=any(each is not None for each in temperatures),
        knows_load=any(kg is not None for kg in payloads_kg),
    )
    samples = Samples(measured, driven)
    solution = Problem(driven, parameters, samples).solve()
    values = [rounded(each, value) for each, value in zip(parameters, solution.values, strict=True)]
    changes = written(parameters, values)
    if not solution.kept_share:
        values, changes = [each.prior for each in parameters], {}
    estimates = _estimates(parameters, values, solution)
    if solution.held_out_kj is None:
        warn("one total leaves nothing to hold out, so the error is not known; give more trips")
    if solution.kept_share < 1:
        kept = f"{solution.kept_share:.0%}" if solution.kept_share else "none"
        warn(
            f"the whole fit would predict held-out trips worse than {given.name} as given, so "
            f"{kept} of its change is kept; give more trips"
        )
    trip_fits = _trip_fits(samples, driven.with_values(changes), solution)
    confounded = _confounded(parameters, solution)
    return FitResult(given, changes, estimates, confounded, trip_fits, solution.kept_share)


def measured_trips(trips: Trips) -> list[MeasuredTrip]:
    """With those read that are given as files."""
    trips = [trips] if isinstance(trips, str | OsPathLike) else list(trips)
    if not trips:
        raise InputError("there are no trips to fit; give one or more logs")
    MAX_TRIPS.check(len(trips), "fit", "give a sample of them")
    read = iter(read_measured_trips([t for t in trips if not isinstance(t, MeasuredTrip)]))
    found = [trip if isinstance(trip, MeasuredTrip) else next(read) for trip in trips]
    steps_s = [np.diff(trip.trace.time_s)[~trip.trace.paused[1:]] for trip in found]
    MAX_SECONDS.check(sum(each.clip(1.0).sum() for each in steps_s), "fit", "give fewer trips")
    return found


def _in_weather(
    trips: list[MeasuredTrip], vehicle: Vehicle, asked: FitConditions
) -> list[MeasuredTrip]:
    if asked.temperature_c is not None:
        trips = [replace(trip, trace=replace(trip.trace, ambient_c=None)) for trip in trips]
    lacking = [trip.trace.name for trip in trips if trip.trace.ambient_c is None]
    if 0 < len(lacking) < len(trips) and vehicle.environment.temperature_c is None:
        warn(
            f"{lacking[0]}: has no ambient_c, unlike other logs, so it is driven without heating "
            f"or cooling{f'; so are {len(lacking) - 1} more' * (len(lacking) > 1)}"
        )
    warn_of_unused_weather([trip.trace for trip in trips], vehicle)
    return trips


def _estimates(
    parameters: Sequence[Parameter], values: Sequence[float], solution: Solution
) -> dict[str, Estimate]:
    spreads_left = np.sqrt(np.diag(solution.covariance)).tolist()
    return {
        each.key: Estimate(
            value,
            each.prior,
            each.spread * left,
            left < DETERMINED_SPREAD,
            value != each.prior and np.isclose(value, [each.low, each.high], 1e-3, 0).any().item(),
        )
        for each, value, left in zip(parameters, values, spreads_left, strict=True)
    }


def _confounded(parameters: Sequence[Parameter], solution: Solution) -> list[tuple[str, str]]:
    """Pairs of which one can make up for the other (by their partial correlation), so far that it
    stays uncertain."""
    is_vague = np.sqrt(np.diag(solution.covariance)) > VAGUE_SPREAD
    precision = np.linalg.inv(solution.covariance)
    correlation = precision / np.sqrt(np.outer(*[np.diag(precision)] * 2))
    return [
        (parameters[i].key, parameters[j].key)
        for i, j in combinations(range(len(parameters)), 2)
        if abs(correlation[i, j]) > CONFOUNDED_CORRELATION and (is_vague[i] or is_vague[j])
    ]


def _trip_fits(samples: Samples, fitted: Vehicle, solution: Solution) -> list[TripFit]:
    by_window = samples.measured_kj, samples.described_kj, samples.predicted_kj(fitted)
    columns = [samples.distance_km.tolist(), *(samples.totals(kj).tolist() for kj in by_window)]
    held_out = [None] if solution.held_out_kj is None else solution.held_out_kj.tolist()
    return list(map(TripFit, samples.names, *columns, held_out))
