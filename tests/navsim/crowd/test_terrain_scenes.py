"""The hill, the ridge, the wall and the circle."""

import json
import math

import numpy as np
import pytest
import shapely

from navsim import open_episode
from navsim.crowd import Crowd, Mission
from navsim.crowd.navigation.planning import route_through
from navsim.crowd.setup.knobs import RouteKnobs
from navsim.crowd.setup.missions import Obstacle
from planners import TerrainRouter, Trip
from planners.profile import Profiler
from plant.records import PLANT_KINDS, RESPONSE_LAG_S
from plant.tracking.styles import HABITS
from plant.vehicle import load_vehicle
from terrain import Terrain
from terrain.raster.writer import write_terrain
from terrain.surfaces.landcover import read_surface
from terrain.surfaces.polygons import Area
from tests.navsim.crowd.scenes import flat, shaped, trail

PLANTS = pytest.mark.parametrize("plant", ["kinematic", "full"])
NO_TERRAIN_TERMS = {"navigator.grade_gain": 0, "navigator.hard_gain": 0}


@pytest.fixture(scope="module")
def hill():
    return shaped(200, 200, lambda x, y: 12 * np.exp(-((x - 100) ** 2 + (y - 100) ** 2) / 648))


@pytest.mark.filterwarnings("ignore:.*has no coordinate system")
def test_a_haul_cycle_keeps_the_grade_that_is_asked_for(tmp_path):
    y, x = np.mgrid[2.5:500:5, 2.5:500:5]
    pit = np.clip(0.15 * (np.hypot(x - 250, y - 250) - 60), 0, 12)
    write_terrain(Terrain.from_array(pit, 5), tmp_path / "pit.tif")
    stops = [{"at": [250, 250], "dwell_s": 5, "payload_kg": 3000}]
    stops += [{"at": [440, 250], "dwell_s": 5, "payload_kg": 0}]
    trip = {"from": [220, 250], "count": 2, "stops": stops, "repeat": 2}
    spec = {"terrain": "pit.tif", "dt": 0.1, "fleet": [{"vehicle": "truck", "trips": [trip]}]}
    (tmp_path / "pit.yaml").write_text(json.dumps(spec))

    def steepest(values):
        episode, pitches_rad = open_episode(tmp_path / "pit.yaml", values=values), []
        while not episode.done:
            episode.step(5)
            pitches_rad += episode.state()["pitch_rad"].tolist()
        assert (episode.stats()["cycles"], episode.stats()["collisions"]) == (4, 0)
        return np.tan(np.abs(pitches_rad)).max()

    assert steepest({"route.max_grade": 0.1}) < 0.105 < 0.14 < steepest({})


@pytest.mark.parametrize("limit", ["max_grade", "max_side_slope"])
def test_a_detour_keeps_the_limits_of_its_group(limit):
    """A parked vehicle blocks a level lane. The short way round it leads over a bank of 25%."""
    bank = shaped(140, 60, lambda x, y: 0.25 * np.clip(28.5 - y, 0, 8))
    parked = Mission(Trip((70, 32), (70, 32), start_heading_rad=0), stays=True)

    def steepest(own, settings):
        passing = Mission(Trip((20, 31.5), (120, 31.5)), route=own)
        crowd = Crowd(bank, [passing, parked], settings, dt_s=0.1)
        [angles_rad] = trail(crowd, "pitch_rad" if limit == "max_grade" else "roll_rad")
        stats = crowd.stats()
        assert (stats["arrived"], stats["collisions"], stats["replans"]) == (2, 0, 0)
        assert stats["manoeuvres"]
        return np.tan(np.abs(angles_rad)).max()

    assert steepest(RouteKnobs(**{limit: 0.02}), {}) < 0.025 < 0.04 < steepest(None, {})
    assert steepest(RouteKnobs(**{limit: None}), {f"route.{limit}": 0.02}) > 0.04


def states_on(folder, heights_m, trip, values):
    write_terrain(Terrain.from_array(heights_m, 2), folder / "site.tif")
    spec = {"terrain": "site.tif", "dt": 0.1, "fleet": [{"vehicle": "ugv", "trips": [trip]}]}
    (folder / "site.yaml").write_text(json.dumps(spec))
    episode, states = open_episode(folder / "site.yaml", values=values), []
    assert episode.run([lambda episode: states.append(episode.state().copy())])["arrived"] == 1
    return np.concatenate(states)


@pytest.mark.filterwarnings("ignore:.*has no coordinate system")
def test_an_episode_keeps_the_side_slope_that_is_asked_for(tmp_path):
    y, _ = np.mgrid[1:160:2, 1:160:2]
    bank, trip = np.clip(0.15 * (y - 65), 0, 4.5), {"from": [20, 40], "to": [140, 120]}
    kept, free = (
        np.tan(np.abs(states_on(tmp_path, bank, trip, values)["roll_rad"])).max()
        for values in ({"route.max_side_slope": 0.05}, {})
    )
    assert kept < 0.055 < 0.09 < free


@pytest.mark.filterwarnings("ignore:.*has no coordinate system")
def test_an_episode_keeps_the_radius_that_is_asked_for(tmp_path):
    trip = {"from": [60, 60], "heading_rad": 0, "to": [40, 110]}

    def tightest_m(values):
        states = states_on(tmp_path, np.zeros((80, 80)), trip, values)[::10]
        steps_m = np.hypot(np.diff(states["x_m"]), np.diff(states["y_m"]))
        return 1 / (np.abs(np.diff(np.unwrap(states["heading_rad"]))) / steps_m.clip(0.5)).max()

    assert tightest_m({}) < 10 < 18 < tightest_m({"route.min_radius_m": 20})


@PLANTS
def test_the_way_round_a_hill_takes_less_energy(hill, plant):
    trip = Trip((30, 100), (170, 100))
    plain, aware = (
        Crowd(hill, [Mission(trip, plant=plant, route=RouteKnobs(objective=objective))]).run()
        for objective in ("distance", "energy")
    )
    print({k: (plain[k], aware[k]) for k in ("distance_km", "energy_kj", "energy_kj_per_km")})
    assert plain["arrived"] == aware["arrived"] == 1
    assert plain["climb_m"] == pytest.approx(12, abs=0.2)
    assert aware["energy_kj"] < plain["energy_kj"]
    assert aware["energy_kj_per_km"] < plain["energy_kj_per_km"]
    assert aware["distance_km"] <= 1.5 * plain["distance_km"]


@PLANTS
def test_the_grade_force_steers_off_a_hill(hill, plant):
    def worst_grade_cost(settings):
        crowd = Crowd(
            hill, [Mission(Trip((10, 78), (190, 78)), plant=plant, direct=True)], settings
        )
        assert crowd.run()["arrived"] == 1
        return crowd.vehicle_stats()["worst_grade_cost"][0]

    without, steered = worst_grade_cost(NO_TERRAIN_TERMS), worst_grade_cost({})
    print(f"worst grade cost {without:.3f} without the force, {steered:.3f} with it")
    slope = 12 * 22 / 18**2 * math.exp(-(22**2) / 648)
    limit = load_vehicle("hmmwv").slope_limit()
    assert without == pytest.approx(
        math.sin(math.atan(slope)) / math.sin(math.atan(limit)), rel=0.03
    )
    assert steered <= without / 2


def ridge():
    def heights(x, y):
        return np.maximum(6 - 1.2 * np.hypot(x - 100, np.maximum(abs(y - 60) - 25, 0)), 0)

    return shaped(200, 120, heights)


@PLANTS
@pytest.mark.parametrize("direct", [False, True])
def test_no_tick_is_spent_on_a_ridge(plant, direct):
    mission = Mission(Trip((30, 60), (170, 60)), plant=plant, direct=direct)
    stats = Crowd(ridge(), [mission]).run()
    assert (stats["arrived"], stats["infeasible_ticks"], stats["rollovers"]) == (1, 0, 0)


def test_a_blind_vehicle_does_drive_onto_the_ridge():
    blind = {**NO_TERRAIN_TERMS, "navigator.block_infeasible": False}
    mission = Mission(Trip((30, 60), (170, 60)), direct=True)
    assert Crowd(ridge(), [mission], blind, duration_s=30).run()["infeasible_ticks"] > 0


def test_a_vehicle_on_blocked_cells_can_leave():
    crowd = Crowd(flat(), [Trip((20, 50), (180, 50))])
    crowd.command("add_obstacle", points=[[21, 50]], radius_m=2)
    stats = crowd.run()
    assert (stats["arrived"], stats["obstacle_collisions"]) == (1, 1)


@PLANTS
def test_a_wall_is_approached_more_slowly_downhill(plant):
    wall_x, nose_m = 180, load_vehicle("hmmwv").length_m - load_vehicle("hmmwv").rear_overhang_m

    def approach(grade):
        crowd = Crowd(
            shaped(320, 60, lambda x, y: grade * x),
            [Mission(Trip((10, 30), (310, 30)), plant=plant, direct=True)],
            {"navigator.replan": False, "navigator.steer_share": 0, "navigator.give_up_s": 5},
            obstacles=[Obstacle(shapely.box(wall_x, 0, wall_x + 3, 60))],
        )
        x, speed = trail(crowd, "x_m", "speed_mps")
        assert "way is blocked" in crowd.vehicle_stats()["reason"][0]
        assert crowd.stats()["collisions"] == 0
        return speed[np.argmax(x + nose_m >= wall_x - 15)], wall_x - nose_m - x.max()

    (level, *_), (down, *_), (up, *_) = runs = [approach(grade) for grade in (0, -0.15, 0.15)]
    print("speed 15 m from the wall, and the gap left:", np.round(runs, 2).tolist())
    lag_s = RESPONSE_LAG_S[PLANT_KINDS.index(plant)]
    for speed, decel in ((level, 2), (down, 2 - 9.81 * math.sin(math.atan(0.15)))):
        assert speed * lag_s + speed**2 / (2 * decel) == pytest.approx(15 - 2, rel=0.15)
    assert up <= level * 1.01
    assert all(1.5 < gap_m < 3 for _, gap_m in runs)


@pytest.mark.parametrize("direct", [False, True])
def test_on_flat_ground_the_terrain_terms_change_no_bit(direct):
    trips = [Trip((20, 50), (180, 51), start_heading_rad=0.1), Trip((180, 50), (20, 50))]
    strong = {"navigator.grade_gain": 5000, "navigator.hard_gain": 500}
    off = {**NO_TERRAIN_TERMS, "navigator.block_infeasible": False}
    runs = [
        Crowd(flat(), [Mission(t, direct=direct) for t in trips], s).run() for s in (strong, off)
    ]
    assert runs[0]["manoeuvres"] > 0
    assert runs[0]["hash"] == runs[1]["hash"]


def fast_circle(lateral_g=0.9, **modulators):
    """The driver seeks `lateral_g`, on ground that grips 0.7."""
    most_mps2 = lateral_g * 9.81 / HABITS["brisk"].wanted_share ** 2
    limits = {"max_lateral_mps2": most_mps2, "cruise_speed_mps": 20, "style": "brisk"}
    vehicle = load_vehicle("hmmwv").with_values({f"driving.{k}": v for k, v in limits.items()})
    terrain, angles = flat(160, 160), np.arange(0, 5 * math.tau, 1 / 30)
    line = np.array([80 + 30 * np.sin(angles), 80 - 30 * np.cos(angles)])
    low = vehicle.with_values({"cg_height_m": 0.3})  # its own plan would slow down for tipping
    route = route_through(TerrainRouter(terrain, low), Profiler(low, 20, 0.7), line)
    assert route.path["speed_mps"].max() == pytest.approx(
        math.sqrt(30 * lateral_g * 9.81), rel=0.01
    )
    mission = Mission(route, vehicle, "full")
    settings = {"navigator.stray_m": 50, **{f"modulators.{k}": v for k, v in modulators.items()}}
    crowd = Crowd(terrain, [mission], settings, duration_s=45)
    speed, use, transfer = (
        column[100:] for column in trail(crowd, "speed_mps", "tire_use", "load_transfer")
    )
    print(f"tyre use: {use.mean():.2f} over time, {use.max():.2f} at most")
    # Over distance, since one that has spun out stands for a while, and then uses no grip.
    return np.average(use, weights=abs(speed)), np.average(transfer, weights=abs(speed)), crowd.hash


def test_the_modulators_slow_a_vehicle_at_the_limit():
    use, _, plain_hash = fast_circle()
    modulated_use = fast_circle(tire_gain=3)[0]
    print(f"mean tyre use {use:.2f} without the modulator, {modulated_use:.2f} with it")
    assert use > 1 > modulated_use
    assert 0.2 < fast_circle(0.45, tip_onset=0.2, tip_gain=3)[1] < fast_circle(0.45)[1] - 0.03
    assert fast_circle(tire_onset=0.1, tip_onset=0.1)[2] == plain_hash


def test_a_direct_leg_slows_for_its_turn():
    crowd = Crowd(flat(), [Mission(Trip((100, 50), (20, 50), start_heading_rad=0), direct=True)])
    assert crowd.state()["heading_rad"][0] == 0
    speed, steer = trail(crowd, "speed_mps", "steer_rad")
    assert 2 < (speed**2 * np.tan(abs(steer)) / 3.3).max() < 3 * 1.1


def test_the_surface_force_steers_round_mud():
    terrain, mud = flat(), shapely.Point(100, 54).buffer(12)
    surface = read_surface(terrain, areas=[Area(mud, {"risk": 0.8})])

    def ticks_in_mud(settings):
        mission = Mission(Trip((20, 50), (180, 50)), direct=True)
        crowd = Crowd(terrain, [mission], settings, surface=surface)
        x, y = trail(crowd, "x_m", "y_m")
        assert crowd.stats()["arrived"] == 1
        return shapely.contains_xy(mud, x, y).sum()

    assert ticks_in_mud({"surface.soft_gain": 0, "surface.hard_gain": 0}) > 50
    assert ticks_in_mud({}) == 0


def test_the_forces_keep_a_vehicle_on_the_map():
    bowl_edge = shaped(200, 40, lambda x, y: 0.005 * y**2)
    crowd = Crowd(bowl_edge, [Mission(Trip((10, 25), (190, 25)), direct=True)])
    [y] = trail(crowd, "y_m")
    assert 0 < y.min() < 20


def test_barriers_do_not_slow_a_vehicle_in_a_passage_that_was_planned():
    heights = np.zeros((60, 200))
    heights[:28, 60:140] = heights[32:, 60:140] = np.nan
    crowd = Crowd(
        Terrain.from_array(heights), [Trip((10, 45), (190, 15))], {"navigator.arrive_m": 0}
    )
    stats = crowd.run()
    assert stats["least_clearance_m"] < 1
    assert stats["mean_time_s"] == pytest.approx(stats["mean_planned_time_s"], rel=0.03)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.05)
