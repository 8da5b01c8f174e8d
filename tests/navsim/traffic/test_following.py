"""The closed forms against sums over ticks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navsim.traffic.rules.following import braking_distance, safe_speed, slowing_speed, travel_time

decels, ticks = st.floats(0.2, 10), st.sampled_from([0.05, 0.1, 0.5, 1.0])


def later_speeds(speed, decel, dt):
    while (speed := speed - decel * dt) > 0:
        yield speed


@given(st.floats(0, 60), decels, ticks)
def test_braking_distance_is_the_sum_over_later_ticks(speed, decel, dt):
    expected = sum(later_speeds(speed, decel, dt)) * dt
    assert braking_distance(speed, decel, dt) == pytest.approx(expected, abs=1e-6)


@given(st.floats(0, 500), decels, st.floats(0, 2), ticks)
def test_safe_speed_uses_the_whole_gap_and_no_more(gap, decel, extra, dt):
    speed = safe_speed(gap, decel, dt + extra, dt)
    used = speed * (dt + extra) + sum(later_speeds(speed, decel, dt)) * dt
    assert gap - 1e-4 <= used <= gap


@given(st.floats(0, 300), st.floats(1, 30), decels, ticks)
def test_slowing_speed_is_the_highest_that_enters_at_the_limit(gap, limit, decel, dt):
    def too_fast_m(speed):
        return dt * sum(v for v in [speed, *later_speeds(speed, decel, dt)] if v > limit + 1e-9)

    speed = slowing_speed(gap, limit, decel, dt)
    assert too_fast_m(speed) <= gap + 1e-6 < too_fast_m(speed + 1e-3)


def test_travel_time_from_rest():
    assert travel_time(25, 0, 2, 20) == pytest.approx(5)
    assert travel_time(125, 0, 2, 10) == pytest.approx(5 + 10)
