"""The limits of every preset and of users' files, empty and full, against the `full` plant."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from navsim.fleet.solo_drive import drive_routes
from planners import RouteOptions, TerrainRouter, Trip
from planners.offroad.shaping.curves import spline_poses
from planners.offroad.shaping.manoeuvres.repair import fitting
from plant import Plants, load_vehicle
from plant.records import OK, ROLLED_OVER
from plant.vehicle import PRESETS
from terrain import Terrain, read_terrain
from tests.plant.rigs import on_slope, run

FILES = Path(__file__).parents[2] / "plant" / "data"
TALL = {"curb_mass_kg": 3000, "gross_mass_kg": 6000, "payload_height_m": 2.6}
"""A load so high that the usual cornering and acceleration would tip it."""


def both_loads(source):
    vehicle = load_vehicle(source)
    return vehicle, vehicle.with_payload(vehicle.gross_mass_kg - vehicle.curb_mass_kg)


def tall_van():
    return load_vehicle("ev-van").with_values({**TALL, "motor.torque_nm": 1200})


VEHICLES = [
    vehicle
    for source in (*PRESETS, FILES / "adt.yaml", FILES / "haul.yaml", tall_van())
    for vehicle in both_loads(source)
]
every_vehicle = pytest.mark.parametrize(
    "vehicle", VEHICLES, ids=lambda vehicle: f"{vehicle.name}+{vehicle.payload_kg:g}"
)


def plane(slope):
    return Terrain.from_array(np.tile(slope * 5.0 * np.arange(40), (40, 1)), 5.0)


@every_vehicle
def test_full_lifts_a_wheel_on_a_tilt_table_where_the_vehicle_says(vehicle):
    plants = Plants(planes=True, grip=2.0)
    plants.add(vehicle, "full", 0.0, 0.0)
    for slope in np.arange(0, 2, 0.002):
        plants.planes["slope_y"] = slope
        plants.step(0.05)
        if plants.dynamics.bodies[0]["wheels"]["load_n"].min() == 0:
            break
    assert 0.93 < slope / vehicle.lift_slopes.side < 1.1


@every_vehicle
def test_full_sets_off_up_its_climb_limit_and_up_nothing_much_steeper(vehicle):
    limit = vehicle.max_climb_grade()
    state = run(on_slope(vehicle, "full", 0.93 * limit), 20, accel_mps2=0.2)
    assert (state["status"], state["x_m"] > 4002) == (OK, True)
    state = run(on_slope(vehicle, "full", 1.3 * limit), 20, accel_mps2=0.2)
    assert state["status"] == ROLLED_OVER or state["x_m"] < 4001


@every_vehicle
def test_full_stops_on_its_descent_limit_and_on_nothing_much_steeper(vehicle):
    def after_braking(share):
        grade = share * vehicle.max_descent_grade()
        return run(on_slope(vehicle, "full", grade, math.pi, 1.0), 15, accel_mps2=-0.2)

    held, lost = after_braking(0.9), after_braking(1.3)
    assert (held["status"], abs(held["speed_mps"]) < 0.05) == (OK, True)
    assert lost["status"] == ROLLED_OVER or lost["speed_mps"] > 1


@every_vehicle
def test_routes_well_within_the_slope_limit_arrive_at_any_bearing(vehicle):
    router = TerrainRouter(plane(0.8 * vehicle.slope_limit()), vehicle)
    turns = np.exp(1j * np.radians([0, 45, 90, 135, 180]))
    trips = [Trip((100, 100), (100 + 30 * turn.real, 100 + 30 * turn.imag)) for turn in turns]
    trips += [Trip((100, 60), (100, 60.5), (), heading, heading + math.pi) for heading in (0, 2)]
    routes = router.routes(trips, advise=False)
    assert all(route.ok for route in routes[: len(turns)])
    assert [d.reason for d in drive_routes(router, routes, "full") if d and not d.arrived] == []


def test_a_high_load_is_taken_round_a_bend_slowly_enough():
    router = TerrainRouter(plane(0.0), VEHICLES[-1], RouteOptions(speed_mps=15, driver="brisk"))
    assert router.vehicle.driving.max_lateral_mps2 > 9.81 * router.vehicle.lift_slopes.side
    route = router.route(Trip((20, 50), (20, 90), ((150, 70),), 0.0, math.pi))
    assert drive_routes(router, [route], "full")[0].arrived


def test_loading_a_truck_lowers_its_slope_limit_and_closes_the_plane_that_rolled_it():
    empty, laden = both_loads("truck")
    assert laden.slope_limit() < empty.slope_limit()
    [route] = TerrainRouter(plane(0.56), laden).routes([Trip((50, 20), (50, 180))], advise=False)
    assert "(tipping)" in route.reason


def test_a_vehicle_whose_tyres_cannot_overcome_their_own_rolling_has_no_route():
    router = TerrainRouter(plane(0.0), "truck", RouteOptions(c_rr=0.3, grip=0.25))
    [route] = router.routes([Trip((20, 50), (180, 50))])
    assert route.status == "unreachable"
    assert "a rolling coefficient of 0.30 against a grip of 0.25" in route.reason
    router = router.with_options(c_rr=0.12)
    assert drive_routes(router, [router.route((20, 50), (180, 50))], "full")[0].arrived


@pytest.mark.parametrize(
    ("vehicle", "options", "trip"),
    [
        ("truck", {"payload_kg": 4410}, Trip((564700, 146487), (564554, 146132))),
        (
            FILES / "haul.yaml",
            {"payload_kg": 100_000, "objective": "time"},
            Trip((564800, 146820), (564580, 146450)),
        ),
    ],
)
def test_laden_trucks_that_once_rolled_over_on_the_lidar(shared_data, vehicle, options, trip):
    terrain = read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif")
    router = TerrainRouter(terrain, vehicle, RouteOptions(**options))
    [driven] = drive_routes(router, [router.route(trip)], "full")
    assert driven.arrived


@pytest.mark.parametrize(("name", "speed_mps"), [("hmmwv", 5), ("haul-truck", 4)])
def test_the_plan_counts_the_bumps_that_a_tyre_of_any_size_rides(name, speed_mps):
    noise = gaussian_filter(np.random.default_rng(0).standard_normal((40, 340)), 1.0)
    router = TerrainRouter(Terrain.from_array(0.4 * noise), name, RouteOptions(speed_mps=speed_mps))
    route = router.route((20, 20), (320, 20))
    [driven] = drive_routes(router, [route], "full")
    assert driven.ledger["damper_kj"] > 0.15 * driven.ledger["rolling_kj"]
    assert driven.energy_kj == pytest.approx(route.energy_kj, rel=0.1)


def test_a_spline_that_doubles_back_between_two_poses_does_not_fit():
    scene = TerrainRouter(plane(0.0)).scene
    for tip_m in np.arange(110.0, 125.0):
        control = np.array([(50, 100), (80, 100), (tip_m, 100), (90, 100.01), (50, 100.02)], float)
        assert not fitting(scene, spline_poses(scene.body, control), 0.0).all()
