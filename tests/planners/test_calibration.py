"""The driver against measured driving.

Each trace is cut at its slowest moments. The driver gets those speeds as limits, and between them
the trace's highest speed, and is free to choose how to get from one to the next.
"""

import itertools

import numpy as np
import pytest
from scipy.signal import find_peaks

from planners.profile import Profiler
from plant.tracking.waypoints import waypoints
from plant.vehicle import load_vehicle
from terrain.frames.frame import Frame

BANDS_MPS = [(0, 8), (8, 16), (16, 25), (25, 50)]
QUANTILES = {"calm": 0.25, "normal": 0.5, "brisk": 0.75}


def redriven(speeds, style):
    """Like the trace, it has a speed for each second."""
    along_m = np.r_[0, np.cumsum((speeds[1:] + speeds[:-1]) / 2)]
    slowest = np.r_[0, find_peaks(-speeds, prominence=3)[0], len(speeds) - 1]
    x_m = np.union1d(np.arange(0, along_m[-1], 5.0), along_m[slowest])
    points = waypoints(x_m, 0 * x_m, 0 * x_m)
    for first, last in itertools.pairwise(slowest):
        row = x_m.searchsorted(along_m[first])
        points["point_limit_mps"][row] = speeds[first]
        points["stretch_limit_mps"][row:] = speeds[first : last + 1].max()
    car = load_vehicle("ev-hatch").with_values({"driving.style": style})
    path = Profiler(car, np.inf, 0.9).route(points, Frame()).path
    return np.interp(np.arange(path["time_s"][-1]), path["time_s"], path["speed_mps"])


def moving(traces):
    """Each second's speed and acceleration."""
    speeds = np.concatenate([(each[1:] + each[:-1]) / 2 for each in traces])
    accels = np.concatenate([np.diff(each) for each in traces])
    return speeds[speeds > 0.3], accels[speeds > 0.3]


def rates(traces, sign, quantile=0.5, bands=BANDS_MPS):
    """By band of speed: the rate below which this share of all speed is gained, or lost."""
    speeds, accels = moving(traces)
    found = []
    for low, high in bands:
        changes = np.sort(sign * accels[(speeds >= low) & (speeds < high) & (sign * accels > 0.1)])
        found.append(np.interp(quantile, np.cumsum(changes) / changes.sum(), changes))
    return np.array(found)


def root_mean_square(traces):
    return np.sqrt(np.mean(moving(traces)[1] ** 2))


@pytest.fixture(scope="module")
def i3(shared_data):
    files = sorted((shared_data / "vehicles/bmw_i3").glob("Trip*.csv"))
    return [np.loadtxt(file, delimiter=",", skiprows=1, usecols=1) / 3.6 for file in files]


@pytest.mark.parametrize("style", QUANTILES)
def test_the_drivers_are_the_quartiles_of_measured_trips(i3, style):
    driven, quantile = [redriven(speeds, style) for speeds in i3], QUANTILES[style]
    for sign, name in ((1, "gaining"), (-1, "losing")):
        ours, measured = rates(driven, sign), rates(i3, sign, quantile)
        print(f"{style}, {name}: {ours.round(2)} m/s², measured {measured.round(2)}")
    assert rates(driven, 1) == pytest.approx(rates(i3, 1, quantile), rel=0.25)
    # At speed ours coasts more than the i3, which brakes as soon as its pedal is released.
    slow = BANDS_MPS[:1]
    assert rates(driven, -1, 0.5, slow) == pytest.approx(rates(i3, -1, quantile, slow), rel=0.15)
    assert (rates(driven, -1) < 1.3 * rates(i3, -1, quantile)).all()


@pytest.mark.parametrize(
    ("cycle", "style"), [("udds", "normal"), ("hwfet", "normal"), ("us06", "brisk")]
)
def test_a_standard_cycle_is_driven_about_as_it_was_recorded(shared_data, cycle, style):
    file = shared_data / f"vehicles/cycles/{cycle}.csv"
    recorded = [np.loadtxt(file, delimiter=",", skiprows=1, usecols=1)]
    driven = [redriven(recorded[0], style)]
    ours, theirs = ((root_mean_square(t), len(moving(t)[0])) for t in (driven, recorded))
    print(f"{cycle}: {ours[0]:.2f} m/s² RMS in {ours[1]} s; recorded {theirs[0]:.2f}, {theirs[1]}")
    assert ours[0] == pytest.approx(theirs[0], rel=0.15)
    assert ours[1] == pytest.approx(theirs[1], rel=0.1)
