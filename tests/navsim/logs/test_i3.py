"""Measured trips of a BMW i3, from time, speed, height and air temperature. -s prints figures."""

import csv
from pathlib import Path

import numpy as np
import pytest

from navsim import MeasuredTrip, drive_trace, fit_vehicle, read_measured_trips

BROCHURE = Path(__file__).parent / "data/i3.yaml"
SIZES = [3, pytest.param(1, marks=pytest.mark.validate)]
"""The median of a third of the trips is rough, so its bounds are wider."""


def measured(shared_data, every):
    """The trips, their kWh as integrated from the 10 Hz data, and which were in summer."""
    folder = shared_data / "vehicles/bmw_i3"
    with (folder / "trips.csv").open() as file:
        rows = list(csv.DictReader(file))[::every]
    trips = read_measured_trips([folder / f"{row['trip']}.csv" for row in rows])
    kwh = np.array([float(row["battery_kwh"]) for row in rows])
    return trips, kwh, np.array([row["trip"].startswith("TripA") for row in rows])


def medians(label, errors, in_summer):
    found = [float(np.median(np.abs(errors)[season])) for season in (in_summer, ~in_summer)]
    print(f"\n{label}, {len(errors)} trips: summer {found[0]:.1%}, winter {found[1]:.1%}")
    return found


@pytest.mark.parametrize("every", SIZES)
def test_from_the_brochure(shared_data, every):
    trips, kwh, in_summer = measured(shared_data, every)
    ours = np.array([drive_trace(trip.trace, BROCHURE).energy_kj / 3600 for trip in trips])
    summer, winter = medians("brochure", ours / kwh - 1, in_summer)
    assert summer <= (0.10 if every == 1 else 0.13)
    assert winter <= 0.15


@pytest.mark.parametrize("every", SIZES)
def test_after_a_fit(shared_data, every):
    trips, kwh, in_summer = measured(shared_data, every)
    fit = fit_vehicle(trips, BROCHURE)
    assert [trip.measured_kj / 3600 for trip in fit.trips] == pytest.approx(kwh, rel=0.01)
    held_out = np.array([trip.held_out_kj / 3600 for trip in fit.trips])
    summer, winter = medians("fitted, each trip held out", held_out / kwh - 1, in_summer)
    assert summer <= (0.05 if every == 1 else 0.10)
    assert winter <= (0.08 if every == 1 else 0.15)


@pytest.mark.validate
def test_the_reported_error_is_that_of_fits_which_never_saw_the_trip(shared_data):
    trips, kwh, in_summer = measured(shared_data, 1)
    fold, ours = np.arange(len(trips)) % 3, np.zeros(len(trips))
    for held in range(3):
        others = [trip for trip, own in zip(trips, fold, strict=True) if own != held]
        vehicle = fit_vehicle(others, BROCHURE).vehicle
        for row in np.flatnonzero(fold == held):
            ours[row] = drive_trace(trips[row].trace, vehicle).energy_kj / 3600
    medians("three separate fits", ours / kwh - 1, in_summer)
    reported = fit_vehicle(trips, BROCHURE).median_error
    assert np.median(abs(ours / kwh - 1)) == pytest.approx(reported, abs=0.015)


@pytest.mark.validate
def test_after_a_fit_to_totals_alone(shared_data):
    trips, kwh, in_summer = measured(shared_data, 1)
    totals = [MeasuredTrip.of_total(t.trace, total) for t, total in zip(trips, kwh, strict=True)]
    held_out = np.array([trip.held_out_kj / 3600 for trip in fit_vehicle(totals, BROCHURE).trips])
    summer, winter = medians("fitted to totals", held_out / kwh - 1, in_summer)
    assert summer <= 0.06
    assert winter <= 0.075
