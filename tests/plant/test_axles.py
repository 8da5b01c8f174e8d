import math

import pytest

from plant import load_vehicle
from plant.axles import axles_of, grip_needed, rocked_slopes
from tests.plant.rigs import on_slope, run


def needed(name, along, left):
    return grip_needed(axles_of(load_vehicle(name)), along, along, along, left, 0.0)


@pytest.mark.parametrize("name", ["hmmwv", "sedan", "ev-van"])
def test_the_climb_limit_needs_all_the_grip(name):
    linear = load_vehicle(name).with_values({"tyres.load_sensitivity": 0.0})
    assert needed(name, linear.max_climb_grade(rolling=0.0), 0) == pytest.approx(0.7)


@pytest.mark.parametrize("name", ["hmmwv", "sedan", "ev-van"])
@pytest.mark.parametrize("heading", [0.0, 0.8, 1.3])
def test_full_gets_up_a_slope_with_the_grip_that_it_needs_and_not_with_less(name, heading):
    grip = needed(name, 0.3 * math.cos(heading), 0.3 * math.sin(heading))

    def arrives(share):
        plants = on_slope(name, "full", 0.3, heading, 1.0, grip=share * grip)
        for _ in range(400):
            state = plants.states[0]
            gone = complex(state["x_m"] - 4000, state["y_m"] - 4000) / math.e ** (1j * heading)
            steer = heading - state["heading_rad"] - 0.3 * gone.imag
            run(plants, 0.1, 0.1, accel_mps2=1.0 - state["speed_mps"], steer_rad=steer)
        return gone.real > 30 and abs(gone.imag) < 1

    assert arrives(1.15)
    assert not arrives(0.9)


def test_twist_rocks_a_body_sooner_on_a_climb_that_lightens_its_front():
    axles = axles_of(load_vehicle("haul-truck").with_payload(100_000))
    twist = 0.9 * axles.lift_twist
    assert rocked_slopes(axles, 0.0, twist, 0.0) == pytest.approx((0.0, twist / 2))
    # With the front wheels in the air it stands on the rear axle's lean, at the least.
    along, side = rocked_slopes(axles, axles.lift_climb, twist, 0.0)
    assert (along > axles.lift_climb, side >= twist) == (True, True)


def test_a_rear_axle_that_pushes_the_nose_out_of_a_ditch_has_only_the_load_left_to_it():
    axles = axles_of(load_vehicle("ugv"))
    rear = axles.rear_share - 0.2 * axles.shift  # by moments, with the body 20% down
    assert grip_needed(axles, -0.2, 0.0, 0.6, 0.0, 0.0) == pytest.approx(0.6 * (1 - rear) / rear)
