"""What a log says of its air: the temperature, the height, and its way through the wind."""

import math

import numpy as np
import pytest

from navcore import InputError, NavsimWarning
from navsim import drive_trace, read_trace


def logged(tmp_path, time_s=range(601), **columns):
    columns = {"time_s": np.array(time_s), "speed_mps": 20} | columns
    rows = np.column_stack(np.broadcast_arrays(*columns.values()))
    np.savetxt(tmp_path / "log.csv", rows, "%.7f", ",", header=",".join(columns), comments="")
    return read_trace(tmp_path / "log.csv")


@pytest.mark.parametrize(
    "column", [{"ambient_c": -5}, {"Outside Temp (°F)": 23}, {"air_temperature_k": 268.15}]
)
def test_the_logged_temperature_is_used_unless_one_is_given(tmp_path, column):
    plain, cold = logged(tmp_path), logged(tmp_path, **column)
    expected = drive_trace(plain, "ev-van", temperature_c=-5)
    assert drive_trace(cold, "ev-van").ledger_kj == pytest.approx(expected.ledger_kj)
    assert drive_trace(cold, "ev-van").summary()["temperature_c"] == -5
    energies = [drive_trace(each, "ev-van", temperature_c=15).energy_kj for each in (plain, cold)]
    assert energies[0] == energies[1]


def test_another_temperature_is_not_taken_for_the_airs(tmp_path):
    with pytest.warns(NavsimWarning, match="not used: battery_temp_c, temperature"):
        assert logged(tmp_path, battery_temp_c=30, temperature=90).ambient_c is None
    with pytest.raises(InputError, match=r"line 2, column 'ambient'.*ambient_k"):
        logged(tmp_path, ambient=280)


def test_logged_heights_thin_the_air(tmp_path):
    low, high = (drive_trace(logged(tmp_path, elevation_m=z), "sedan") for z in (0, 2000))
    share = high.ledger_kj["drag_kj"] / low.ledger_kj["drag_kj"]
    assert share == pytest.approx(79_495 / 101_325, rel=1e-3)


def test_positions_say_how_the_wind_is_met(tmp_path):
    metres = 20 * np.arange(601) / math.sqrt(2)
    north_east = logged(tmp_path, z=0, lon=metres / 55_700, lat=60 + metres / 111_400)
    calm, head, tail = (
        drive_trace(north_east, "sedan", wind=wind).ledger_kj["drag_kj"]
        for wind in ((0, 0), (10, 45), (10, 225))
    )
    assert (head / calm, tail / calm) == pytest.approx((1.5**2, 0.5**2), rel=0.01)
    with pytest.warns(NavsimWarning, match="a wind from 0 is a headwind"):
        unplaced = drive_trace(logged(tmp_path), "sedan", wind=(10, 0))
    assert unplaced.ledger_kj["drag_kj"] == pytest.approx(head, rel=0.01)


@pytest.mark.parametrize(("parked_s", "share"), [(180, 0.095), (30_000, 1.0)])
def test_a_cabin_cools_off_in_a_pause_and_is_warmed_again(tmp_path, parked_s, share):
    time_s = 1.7e9 + np.r_[0:3001:10, 3000 + parked_s : 6001 + parked_s : 10]
    with pytest.warns(NavsimWarning, match="pauses"):
        trace = logged(tmp_path, time_s, ambient_c=np.repeat([-2, 8], 301))
    warm_up_kj = drive_trace(trace, "ev-van").ledger_kj["warm_up_kj"]
    assert warm_up_kj == pytest.approx(36 * 20 + share * 36 * 10, rel=0.002)
