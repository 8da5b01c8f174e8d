"""Angles and oriented boxes, against the standard library and shapely."""

import math

import numpy as np
import pytest
import shapely
import shapely.affinity
from hypothesis import given
from hypothesis import strategies as st

from navcore.kernels.geometry import (
    Box,
    clearance_m,
    separation_m,
    time_to_contact_s,
    turn_between,
    wrapped,
)
from navcore.kernels.jit import kernel

SEEDS = st.integers(0, 2**32)


@kernel
def measure(a, b, east_mps, north_mps):
    return separation_m(a, b), clearance_m(a, b), time_to_contact_s(a, b, east_mps, north_mps)


def random_box(random, low, high):
    x, y, angle = *random.uniform(low, high, 2), random.uniform(0, math.tau)
    box = Box(x, y, math.cos(angle), math.sin(angle), *random.uniform(0.3, 3, 2))
    outline = shapely.box(-box.half_length_m, -box.half_width_m, *box[4:])
    return box, shapely.affinity.affine_transform(
        outline, [box.cos, -box.sin, box.sin, box.cos, x, y]
    )


@given(st.floats(-1e4, 1e4))
def test_wrapping_keeps_the_direction(angle_rad):
    for result in (wrapped(angle_rad), turn_between(1.0, 1.0 + angle_rad)):
        assert abs(result) <= math.pi
        assert math.remainder(result - angle_rad, math.tau) == pytest.approx(0, abs=1e-9)


@given(st.floats(-math.pi, math.pi))
def test_wrapping_leaves_an_angle_in_range_as_it_is(angle_rad):
    assert wrapped(angle_rad) == angle_rad


@given(SEEDS)
def test_separation_tells_overlap_and_clearance_is_the_distance(seed):
    random = np.random.default_rng(seed)
    for _ in range(20):
        (a, shape_a), (b, shape_b) = random_box(random, 0, 8), random_box(random, 0, 8)
        (apart_m, clear_m, _), distance_m = measure(a, b, 0.0, 0.0), shape_a.distance(shape_b)
        assert (apart_m < 0) == shape_a.intersects(shape_b)
        assert distance_m / math.sqrt(2) - 1e-9 <= max(apart_m, 0) <= distance_m + 1e-9
        assert clear_m == pytest.approx(distance_m, abs=1e-9)


@given(SEEDS)
def test_boxes_first_touch_at_the_time_to_contact(seed):
    random = np.random.default_rng(seed)
    for _ in range(10):
        (a, shape_a), (b, shape_b) = random_box(random, 0, 15), random_box(random, 0, 15)
        velocity = random.uniform(-5, 5, 2)
        time_s = measure(a, b, *velocity)[2]
        end = shapely.affinity.translate(shape_b, *velocity * min(time_s, 1e6))
        swept = shapely.union(shape_b, end).convex_hull
        if time_s == math.inf:
            assert not swept.intersects(shape_a)
        else:
            assert end.distance(shape_a) < 1e-9
            assert time_s == 0 or swept.intersection(shape_a).area < 1e-9
