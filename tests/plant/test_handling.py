"""How the presets corner and brake, and how the driver copes with them."""

import math

import numpy as np
import pytest

from navsim.fleet.solo_drive import drive_routes
from planners import Trip
from planners.road.router import RoadRouter
from plant import Plants, Vehicle, load_vehicle
from tests.navsim.fleet import test_one_driver as valley
from tests.plant.rigs import DYNAMIC, G, car, run, understeer_deg_per_g

CARS = ("sedan", "ev-hatch", "ev-van")
FOUR_WHEELED = ("planar", "full")
KMH_80 = 80 / 3.6


def laden(name, share=1.0):
    vehicle = load_vehicle(name)
    return vehicle.with_payload(math.floor(share * (vehicle.gross_mass_kg - vehicle.curb_mass_kg)))


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("name", CARS)
@pytest.mark.parametrize("load", [0, 1])
def test_road_cars_understeer_as_real_ones_do(kind, name, load):
    vehicle = laden(name, load)
    assert 2 < understeer_deg_per_g(vehicle, kind, steer_rad=0.04) < 4


def test_the_sedan_has_the_measured_cars_cornering_compliances():
    plants, steers = Plants(grip=0.9), np.linspace(0.014, 0.055, 6)
    plants.add("sedan", "full", np.zeros(6), speed_mps=20.0)
    run(plants, 8, 1.0, steer_rad=steers)
    states = plants.states
    extra_deg = np.degrees(steers - 2.72 * states["yaw_rate_rps"] / states["speed_mps"])
    lateral_g = states["side_accel_mps2"] / G
    rear_deg = np.degrees(-states["side_speed_mps"] / states["speed_mps"])
    assert np.polyfit(lateral_g, extra_deg, 1)[0] == pytest.approx(3.6, abs=0.1)
    assert rear_deg[0] / lateral_g[0] == pytest.approx(3.1, abs=0.1)


def test_a_car_that_gives_no_tyres_understeers_too():
    vehicle = Vehicle(curb_mass_kg=1400, engine={"power_w": 8e4})
    assert 2 < understeer_deg_per_g(vehicle, "full", steer_rad=0.04) < 4


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("name", [*CARS, "hmmwv", "truck"])
def test_understeer_matches_the_linear_formula(kind, name):
    vehicle = laden(name, 0.5)
    front = vehicle.tyres.cornering_stiffness
    expected = math.degrees(1 / front - 1 / (front * vehicle.tyres.rear_stiffness_ratio))
    measured = understeer_deg_per_g(vehicle, kind, speed_mps=15.0)
    print(f"understeer {kind} {name}: {measured - expected:+.3f} of {expected:.2f} degrees a g")
    assert vehicle.understeer_deg_per_g == pytest.approx(expected)
    assert measured == pytest.approx(expected, abs=0.1)


def worst_sideslip_deg(vehicle, kind, grip, steers, **command):
    plants = Plants(grip=grip)
    slots = plants.add(vehicle, kind, np.zeros(len(steers)), speed_mps=KMH_80)
    worst = 0.0
    for _ in range(40):
        run(plants, 0.1, 0.1, steer_rad=steers, **command)
        worst = max(worst, np.abs(plants.motion(slots)["sideslip_rad"]).max())
    return math.degrees(worst)


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("grip", [0.7, 0.9])
def test_the_sedan_takes_a_hard_step_steer_without_sliding(kind, grip):
    sideslip_deg = worst_sideslip_deg("sedan", kind, grip, [0.09])
    print(f"step steer {kind}, grip {grip}: {sideslip_deg:.1f} degrees of sideslip")
    assert sideslip_deg < 3


@pytest.mark.parametrize("name", CARS)
@pytest.mark.parametrize("grip", [0.2, 0.5, 0.9])
@pytest.mark.parametrize("coasting", [False, True])
def test_no_step_steer_spins_a_road_car(name, grip, coasting):
    steers = [0.03, 0.06, 0.09, 0.15, 0.3]
    assert worst_sideslip_deg(name, "full", grip, steers, pedals=coasting) < 9


def test_a_car_whose_rear_grips_less_does_spin():
    assert worst_sideslip_deg(car(tyres__rear_grip_ratio=0.9), "full", 0.7, [0.09]) > 20


def test_the_driver_keeps_an_understeering_car_on_its_line(tmp_path):
    """Through bends at 80 km/h and a hairpin, on hills."""
    files = tmp_path / "roads.osm", tmp_path / "hills.tif"
    valley.write_valley_roads(files[0]), valley.write_hills(files[1])
    graph = valley.empty_traffic(tmp_path, files, {"from": valley.START, "to": valley.GOAL}).graph
    for vehicle in (laden("sedan", 0), laden("sedan"), laden("ev-van")):
        router = RoadRouter(graph, vehicle).with_options(driver="brisk")
        [driven] = drive_routes(router, [router.route(Trip(valley.START, valley.GOAL))], "full")
        assert driven.arrived
        assert driven.worst_offset_m < 0.13


def stop_on_split_grip(vehicle, kind, grips, steered=False, speed_mps=KMH_80, **command):
    """Each side keeps its grip wherever the vehicle goes. Gives its states and wheels by tick."""
    plants = Plants(planes=True)
    plants.add(vehicle, kind, speed_mps=speed_mps)
    plants.planes["grip"] = grips * 2
    states, wheels = [plants.states[0].copy()], []
    while abs(states[-1]["speed_mps"]) > 0.05 and len(states) < 400:
        steer = -0.05 * states[-1]["y_m"] - 0.8 * states[-1]["heading_rad"] if steered else 0.0
        states.append(run(plants, 0.05, steer_rad=steer, **command))
        wheels.append(plants.wheels(0))
    return np.array(states), np.array(wheels)


FULL_BRAKING = [{"pedals": True, "brake": 1.0}, {"accel_mps2": -9.0}]


@pytest.mark.parametrize("kind", FOUR_WHEELED)
@pytest.mark.parametrize("command", FULL_BRAKING)
@pytest.mark.parametrize(
    ("name", "load", "grips"),
    [("sedan", 0, [0.9, 0.15]), ("ev-hatch", 0, [0.1, 1.0]), ("ev-van", 1, [0.4, 0.9]),
     ("truck", 0, [0.8, 0.2])],
)  # fmt: skip
def test_braking_on_split_grip_does_not_spin(kind, command, name, load, grips):
    states, _ = stop_on_split_grip(laden(name, load), kind, grips, **command)
    fast = states[states["speed_mps"] > 5]
    turned_deg = np.degrees(np.abs(states["heading_rad"]).max())
    sideslip_deg = np.degrees(np.abs(fast["side_speed_mps"] / fast["speed_mps"]).max())
    print(
        f"split grip {kind} {name}: stops in {states[-1]['distance_m']:.0f} m, turned by "
        f"{turned_deg:.0f} degrees, with {sideslip_deg:.1f} of sideslip"
    )
    assert turned_deg < 20
    assert sideslip_deg < 2
    assert abs(states[-1]["speed_mps"]) <= 0.05
    assert states[-1]["distance_m"] < KMH_80**2 / (2 * G * min(grips))


@pytest.mark.parametrize("kind", FOUR_WHEELED)
def test_a_driver_who_steers_stays_in_lane_and_stops_sooner(kind):
    states, wheels = stop_on_split_grip("sedan", kind, [0.9, 0.15], True, **FULL_BRAKING[0])
    offset_m = np.abs(states["y_m"]).max()
    print(f"steered {kind}: stops in {states[-1]['x_m']:.0f} m, {offset_m:.1f} m off its line")
    assert offset_m < 0.85
    assert states[-1]["x_m"] < 0.6 * KMH_80**2 / (2 * G * 0.15)
    torques = wheels["brake_torque_nm"]
    assert torques[0, 0] < 1.5 * torques[0, 1]  # the front builds up from select-low
    assert torques[40:60, 0].mean() > 3 * torques[40:60, 1].mean()
    assert torques[40:60, 2].mean() == pytest.approx(torques[40:60, 3].mean(), rel=0.15)


def test_split_grip_does_not_spin_a_car_that_reverses():
    states, _ = stop_on_split_grip(
        "sedan", "full", [0.9, 0.15], speed_mps=-8.0, reverse=True, **FULL_BRAKING[0]
    )
    assert np.degrees(np.abs(states["heading_rad"]).max()) < 10


def test_without_anti_lock_split_grip_spins_the_car():
    vehicle = car(brakes__anti_lock=False)
    states, _ = stop_on_split_grip(vehicle, "full", [0.9, 0.15], pedals=True, brake=0.6)
    assert np.degrees(np.abs(states["heading_rad"]).max()) > 60


@pytest.mark.parametrize("kind", FOUR_WHEELED)
def test_select_low_leaves_a_slow_vehicle_all_its_grip(kind):
    """The hill is steeper than the slippery side alone can hold."""
    plants = Plants(planes=True)
    plants.add("hmmwv", kind, speed_mps=1.0)
    plants.planes["grip"], plants.planes["slope_x"] = [0.8, 0.15] * 2, -0.25
    assert abs(run(plants, 4, pedals=True, brake=1.0)["speed_mps"]) < 0.01
