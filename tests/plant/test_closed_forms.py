"""The plants against textbook results."""

import math
from functools import cache

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from plant import Plants, load_vehicle
from plant.records import OK, ROLLED_OVER
from plant.vehicle import PRESETS
from tests.plant.rigs import DYNAMIC, KINDS, G, on_slope, run


def inertial_mass(vehicle):
    return vehicle.mass_kg + 4 * vehicle.tyres.spin_inertia_kgm2 / vehicle.tyres.radius_m**2


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize(("name", "speed"), [("sedan", 25.0), ("hmmwv", 15.0), ("ev-van", 8.0)])
def test_steady_yaw_rate(kind, name, speed):
    vehicle, steer = load_vehicle(name), 0.008
    plants = on_slope(vehicle, kind, 0.0, speed_mps=speed, grip=1.0)
    state = run(plants, 8, steer_rad=steer)
    front = vehicle.tyres.cornering_stiffness
    understeer = (1 / front - 1 / (front * vehicle.tyres.rear_stiffness_ratio)) / G
    expected = speed * steer / (vehicle.wheelbase_m + understeer * speed**2)
    print(f"yaw rate {kind} {name}: {state['yaw_rate_rps'] / expected - 1:.2%}")
    assert state["yaw_rate_rps"] == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["hmmwv", "ev-hatch"])
def test_coast_down(kind, name):
    vehicle = load_vehicle(name)
    plants = on_slope(vehicle, kind, 0.0, speed_mps=28.0)
    state = run(plants, 60, pedals=True)
    mass = inertial_mass(vehicle)
    rolling = vehicle.rolling_coefficient * vehicle.mass_kg * G / mass
    drag = 0.6 * vehicle.drag_coefficient * vehicle.frontal_area_m2 / mass
    phase = math.atan(28 * math.sqrt(drag / rolling)) - 60 * math.sqrt(rolling * drag)
    expected = math.sqrt(rolling / drag) * math.tan(phase)
    print(f"coast-down {kind} {name}: {state['speed_mps'] / expected - 1:.2%}")
    assert state["speed_mps"] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("grade", [-0.15, 0.0, 0.15])
@pytest.mark.parametrize("limit", ["brakes", "grip"])
def test_braking_distance_on_a_grade(kind, grade, limit):
    vehicle = load_vehicle("sedan").with_values({"drag_coefficient": 0})
    pedal, grip = (0.3, 1.0) if limit == "brakes" else (1.0, 0.4)
    plants = on_slope(vehicle, kind, grade, speed_mps=25.0, grip=grip)
    state = run(plants, 25, dt_s=0.01, pedals=True, brake=pedal)
    angle = math.atan(grade)
    weight = vehicle.mass_kg * G
    if limit == "brakes":
        force = pedal * vehicle.brake_force_n + vehicle.rolling_coefficient * weight * math.cos(
            angle
        )
        decel = (force + weight * math.sin(angle)) / inertial_mass(vehicle)
    else:
        decel = G * (grip * math.cos(angle) + math.sin(angle))
    expected = 25**2 / (2 * decel) * math.cos(angle)
    print(f"braking {kind} {limit} {grade}: {(state['x_m'] - 4000) / expected - 1:.2%}")
    assert state["speed_mps"] == pytest.approx(0, abs=1e-4)
    assert state["x_m"] - 4000 == pytest.approx(expected, rel=0.03)


def tipping_angle_deg(vehicle):
    """Tilt a table under the parked vehicle, by a quarter of a degree a second."""
    plants = Plants(planes=True, grip=2.0)
    plants.add(vehicle, "full")
    for angle_deg in np.arange(0, 70, 0.25 * 0.02):
        plants.planes["slope_y"] = math.tan(math.radians(angle_deg))
        plants.step(0.02)
        if plants.states["status"][0] != OK:
            break
    assert plants.states["status"][0] == ROLLED_OVER
    return angle_deg


@pytest.mark.parametrize("name", PRESETS)
def test_full_tips_near_the_static_stability_factor(name):
    vehicle = load_vehicle(name)
    rigid_deg = math.degrees(math.atan(vehicle.static_stability_factor))
    angle_deg = tipping_angle_deg(vehicle)
    print(f"tips {name}: {angle_deg:.1f} of {rigid_deg:.1f} degrees")
    assert 0.9 * rigid_deg < angle_deg < rigid_deg


@pytest.mark.parametrize(("share", "status"), [(0.9, OK), (1.0, ROLLED_OVER)])
def test_full_set_down_on_a_side_slope(share, status):
    angle = share * math.atan(load_vehicle("hmmwv").static_stability_factor)
    plants = on_slope("hmmwv", "full", math.tan(angle), math.pi / 2, grip=2.0)
    assert run(plants, 10)["status"] == status


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("command", [{"accel_mps2": 1.0}, {"pedals": True, "throttle": 1.0}])
def test_hmmwv_climbs_60_percent_but_not_80(kind, command):
    assert run(on_slope("hmmwv", kind, 0.6), 20, **command)["x_m"] > 4020
    assert run(on_slope("hmmwv", kind, 0.8), 20, **command)["x_m"] < 4000.5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_climbs_what_it_claims(kind, name):
    limit = load_vehicle(name).max_climb_grade()
    assert run(on_slope(name, kind, 0.95 * limit), 20, accel_mps2=1.0)["x_m"] > 4005
    assert run(on_slope(name, kind, 1.1 * limit), 20, accel_mps2=1.0)["x_m"] < 4000.5


def step_steer(time_s):
    return 0.015 * np.clip((time_s - 0.5) / 0.2, 0, 1)


def double_lane_change(time_s):
    out = np.sin(math.tau * np.clip((time_s - 0.5) / 3, 0, 1))
    return 0.015 * (out - np.sin(math.tau * np.clip((time_s - 4.5) / 3, 0, 1)))


def commonroad_car(p):
    """Its second vehicle. Its tyres have no lag, which a short relaxation length comes close to."""
    return load_vehicle("sedan").with_values(
        {
            "curb_mass_kg": p.m,
            "wheelbase_m": p.a + p.b,
            "track_m": (p.T_f + p.T_r) / 2,
            "cg_to_front_axle_m": p.a,
            "cg_height_m": p.h_cg,
            "yaw_inertia_kgm2": p.I_z,
            "pitch_inertia_kgm2": p.I_y_s,
            "roll_inertia_kgm2": p.I_Phi_s + p.I_uf + p.I_ur,
            "tyres.radius_m": p.R_w,
            "tyres.spin_inertia_kgm2": p.I_y_w,
            "tyres.vertical_rate_npm": p.K_zt,
            "tyres.relaxation_m": 0.05,
            "tyres.slip_stiffness": p.tire.p_kx1,
            "tyres.cornering_stiffness": -p.tire.p_ky1,
            "tyres.rear_stiffness_ratio": 1.0,
            "tyres.load_sensitivity": 0.0,
            "suspension.front_rate_npm": p.K_sf,
            "suspension.rear_rate_npm": p.K_sr,
            "suspension.front_damping_nspm": p.K_sdf,
            "suspension.rear_damping_nspm": p.K_sdr,
            "suspension.front_anti_roll_npm": -p.K_tsf / p.T_f**2,
            "suspension.rear_anti_roll_npm": -p.K_tsr / p.T_r**2,
            "suspension.unsprung_mass_kg": p.m_uf / 2,
        }
    )


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("steering", [step_steer, double_lane_change])
@pytest.mark.parametrize("reference", ["st", "mb"])
def test_yaw_rate_matches_commonroad(kind, steering, reference):
    times = np.arange(0, 8.5, 0.01)
    expected, parameters = commonroad_yaw_rates(reference, steering, tuple(times))
    plants = on_slope(commonroad_car(parameters), kind, 0.0, speed_mps=20.0, grip=1.0489)
    rates = [0.0] + [
        run(plants, 0.01, 0.01, steer_rad=steering(time))["yaw_rate_rps"]
        for time in times[1:] - 0.005
    ]
    error = np.abs(rates - expected).max() / np.abs(expected).max()
    print(f"commonroad {reference} {steering.__name__} {kind}: {error:.2%}")
    assert error < 0.05


@cache
def commonroad_yaw_rates(reference, steering, times):
    pytest.importorskip("vehiclemodels")
    from vehiclemodels.init_mb import init_mb
    from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
    from vehiclemodels.vehicle_dynamics_mb import vehicle_dynamics_mb
    from vehiclemodels.vehicle_dynamics_st import vehicle_dynamics_st

    parameters, start = parameters_vehicle2(), [0, 0, 0, 20.0, 0, 0, 0]
    dynamics = vehicle_dynamics_st if reference == "st" else vehicle_dynamics_mb

    def derivative(time, state):
        rate = (steering(time + 1e-4) - steering(time - 1e-4)) / 2e-4
        return dynamics(list(state), [rate, 0.0], parameters)

    start = start if reference == "st" else init_mb(start, parameters)
    span = (0, times[-1])
    solution = solve_ivp(derivative, span, start, t_eval=times, max_step=0.01, rtol=1e-5, atol=1e-7)
    return solution.y[5], parameters
