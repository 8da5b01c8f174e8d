import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plant import governors
from plant.records import PLANT_KINDS, RESPONSE_LAG_S
from tests.plant.rigs import KINDS, G, on_slope, run


@given(st.floats(-2, 2), st.floats(-2, 2))
def test_gravity_is_resolved_on_the_slope(along, left):
    normal = np.array([-along, -left, 1]) / math.hypot(along, left, 1)
    ahead = np.array([1, 0, along]) / math.hypot(1, along)
    expected = [G * axis[2] for axis in (ahead, np.cross(normal, ahead), normal)]
    assert governors.gravity_on_slope(along, left) == pytest.approx(expected, abs=1e-9)


def test_braking_is_weaker_downhill_and_no_stronger_uphill():
    decels = [governors.stopping_decel(2.0, g_along) for g_along in (-9, -1.5, 0, 1.5)]
    assert decels == pytest.approx([0.2, 0.5, 2.0, 2.0])


@given(st.floats(0, 500), st.floats(0.1, 9), st.floats(0, 2))
def test_stopping_speed_uses_up_the_free_distance(free_m, decel, lag_s):
    speed = governors.stopping_speed(free_m, decel, lag_s)
    assert speed * lag_s + speed**2 / (2 * decel) == pytest.approx(free_m, abs=1e-9)


def test_a_side_slope_and_poor_grip_slow_cornering():
    assert governors.cornering_speed(
        -1 / 30, governors.cornering_accel(3.0, -1.8)
    ) == pytest.approx(6)
    assert governors.cornering_accel(3.0, 5.0) == pytest.approx(0.3)
    assert [governors.scaled_by_grip(3.0, grip) for grip in (0.35, 1.0)] == pytest.approx([1.5, 3])


def test_modulation_is_exactly_one_unless_it_is_due():
    levels_and_gains = [(0.5, 3.0), (1.4, 0.0), (math.nan, 3.0), (1.0, 3.0)]
    assert [governors.modulation(level, 0.7, gain) for level, gain in levels_and_gains] == [
        1,
        1,
        1,
        4,
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("heading", [0.0, math.pi])
def test_each_plant_stops_within_its_stated_lag(kind, heading):
    plants = on_slope("hmmwv", kind, 0.15, heading, 8.0)
    state = run(plants, 6, accel_mps2=-2.0)
    allowed_m = governors.stopping_distance(8.0, 2.0, RESPONSE_LAG_S[PLANT_KINDS.index(kind)])
    assert 15.5 < abs(state["x_m"] - 4000) <= allowed_m
