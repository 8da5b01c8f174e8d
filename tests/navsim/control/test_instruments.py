import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from navsim import Order, Sensors
from navsim.control.instruments import Instruments
from navsim.control.orders import give_orders
from navsim.crowd import Crowd, Mission
from planners import Trip
from plant import load_vehicle
from terrain import Surface, Terrain

VAN = load_vehicle("ev-van")
ALL = {"gnss": {}, "imu": {}, "wheels": {}, "ranges": {"rays": 1}}
EAST_M = np.arange(0.5, 400)


def scene(poses, heights=0 * EAST_M, plant="kinematic", **details):
    """Vans named a, b, ... that wait for orders, on ground that varies only eastwards."""
    trips = [
        Trip((x, y), (390, 190), (), h, name=name)
        for name, (x, y, h) in zip("abc", poses, strict=False)
    ]
    missions = [Mission(trip, VAN, plant, direct=True) for trip in trips]
    return Crowd(Terrain.from_array(np.tile(heights, (200, 1))), missions, **details)


def drive(episode, order, ticks, sensors=ALL):
    instruments = Instruments(episode, Sensors(**sensors))
    give_orders(episode, {"a": order})
    log = [instruments.observe(["a"])["a"]]
    for _ in range(ticks):
        episode.step()
        log.append(instruments.observe(["a"])["a"])
    return log


def body(x, y, heading):
    back = VAN.centre_ahead_m - VAN.length_m / 2
    box = shapely.box(back, -VAN.width_m / 2, back + VAN.length_m, VAN.width_m / 2)
    return shapely.affinity.translate(shapely.affinity.rotate(box, heading, (0, 0), True), x, y)


@given(st.floats(25, 50), st.floats(-15, 15), st.floats(-3, 3), st.floats(-0.5, 0.5))
def test_neighbours_and_rays_agree_with_shapely(ahead, left, turn, heading):
    own, other = (50, 100, heading), (50 + ahead, 100 + left, turn)
    sensors = Sensors(ranges={"rays": 41, "field_of_view_rad": 2.0})
    seen = Instruments(scene([own, other]), sensors).observe(["a", "nobody"])["a"]
    moved = shapely.affinity.translate(body(*other), -50, -100)
    relative, nose_m = (
        shapely.affinity.rotate(moved, -heading, (0, 0), True),
        body(0, 0, 0).bounds[2],
    )
    [neighbour] = seen.neighbours
    assert neighbour.gap_m == pytest.approx(relative.bounds[0] - nose_m)
    assert neighbour.left_m == pytest.approx(relative.centroid.y, abs=1e-6)
    for angle, found_m in zip(np.linspace(-1, 1, 41), seen.ranges_m, strict=True):
        ray = shapely.LineString(
            [(nose_m, 0), (nose_m + 80 * math.cos(angle), 80 * math.sin(angle))]
        )
        hit = ray.intersection(relative)
        assert found_m == pytest.approx(
            80 if hit.is_empty else hit.distance(shapely.Point(nose_m, 0))
        )


def test_at_rest_on_a_slope_the_imu_feels_gravity_and_rays_meet_only_the_wall():
    heights = 0.2 * np.minimum(EAST_M, 90) + 9 * (EAST_M > 90)
    seen = drive(scene([(50, 100, 0)], heights), Order(brake=1), 3)[-1]
    angle = math.atan(0.2)
    assert seen.imu_accel_mps2 == pytest.approx(
        (9.81 * math.sin(angle), 0, 9.81 * math.cos(angle)), abs=0.02
    )
    assert seen.slope_ahead == pytest.approx((0.2, 0.2, 0.2, 0, 0), abs=1e-5)
    assert seen.ranges_m[0] == pytest.approx(40 - body(0, 0, 0).bounds[2], abs=1)


def test_in_a_turn_the_imu_and_wheels_follow_the_circle():
    seen = drive(scene([(100, 60, 0)]), Order(steer_rad=0.1, accel_mps2=1), 100)[-1]
    rate = seen.speed_mps * math.tan(0.1) / VAN.wheelbase_m
    assert seen.imu_rate_rps == pytest.approx((0, 0, rate), rel=0.01)
    assert seen.imu_accel_mps2[:2] == pytest.approx((1, seen.speed_mps * rate), rel=0.03)
    left, right = seen.wheel_speeds_mps[2:]
    assert (right - left) / rate == pytest.approx(VAN.track_m, rel=0.1)


def test_driven_wheels_show_their_slip_on_ice():
    episode = scene([(50, 100, 0)], plant="planar", surface=Surface.uniform(grip=0.15))
    front, _, rear, _ = drive(episode, Order(throttle=1), 40)[-1].wheel_speeds_mps
    assert rear > 1.03 * front > 0


def test_noise_is_seeded_and_a_delayed_reading_is_an_old_one():
    def errors(seed):
        sensors = {"gnss": {"noise": 0.5, "delay_s": 0.2}, "seed": seed}
        log = drive(scene([(50, 100, 0)]), Order(accel_mps2=1), 300, sensors)
        assert [bool(seen.gnss_m) for seen in log[:6]] == [False] * 4 + [True] * 2
        return np.subtract([s.gnss_m for s in log[4:]], [(s.x_m, s.y_m, s.z_m) for s in log[:-4]])

    first = errors(1)
    assert (first.mean(), first.std()) == pytest.approx((0, 0.5), abs=0.05)
    assert np.array_equal(first, errors(1))
    assert not np.array_equal(first, errors(2))
