"""Steps, drops and ditches: in the planes, in routes, and under the `full` plant."""

import itertools
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from navsim import Map, Query, Trip, load_vehicle
from navsim.crowd import Crowd, Mission
from planners import TerrainRouter
from plant import Plants
from plant.vehicle import PRESETS, Vehicle
from terrain import Terrain, read_terrain
from terrain.surfaces import obstacles
from tests.planners.offroad.crossings import BEARINGS_DEG, CELLS_M, KINDS, obstacle_map, verdicts

ACROSS = Trip((8, 12), (52, 12))


def strip(heights_of, cell_m):
    """60 by 24 m, with heights that depend on x alone."""
    x_m = np.arange(cell_m / 2, 60, cell_m)
    return Map(Terrain.from_array(np.tile(heights_of(x_m), (round(24 / cell_m), 1)), cell_m))


def step(height_m, cell_m=0.25):
    return strip(lambda x: height_m * (x > 30), cell_m)


def ditch():
    return strip(lambda x: -0.6 * (abs(x - 30.5) < 0.5), 0.25)


@pytest.mark.parametrize("vehicle", ["truck", "hmmwv", "sedan"])
@pytest.mark.parametrize(
    ("map_", "words"),
    [
        (step(1.0), "a step of 1.00 m"),
        (step(0.6), "a step of 0.60 m"),
        (step(-0.6), "a drop of 0.60 m"),
        (ditch(), r"a ditch 1\.[12]\d m wide and 0.60 m deep"),
    ],
)
def test_a_refusal_names_the_obstacle_and_its_place(map_, words, vehicle):
    [route] = map_.routes(Query(vehicle), [ACROSS])
    assert (route.status, route.reason_code) == ("unreachable", "OBSTACLE")
    x, y = re.search(rf"at ([\d.]+),([\d.]+), lies {words}", route.reason).groups()
    assert (float(x), float(y)) == pytest.approx((30, 12), abs=1)


@pytest.mark.parametrize("bearing_deg", BEARINGS_DEG)
def test_an_obstacle_is_measured_at_right_angles_to_itself(bearing_deg):
    van = load_vehicle("ev-van")
    for kind, size_m in (("step", 0.5), ("drop", 0.3), ("ditch", 1.5)):
        map_, trip = obstacle_map(van, kind, size_m, bearing_deg, 0.25, skew_deg=40)
        [route] = map_.routes(Query(van), [trip])
        found = re.search(rf"lies a {kind} (?:of )?([\d.]+) m", route.reason)
        assert float(found[1]) == pytest.approx(size_m, rel=0.2)


@pytest.mark.parametrize(
    ("preset", "share", "bearing_deg"), [("sedan", 0.93, 0), ("ev-van", 0.9, 47)]
)
def test_a_drop_near_the_limit_is_not_crawled_off(preset, share, bearing_deg):
    found = verdicts(preset, "drop", share, bearing_deg, 0.25)
    assert found.routed
    assert found.arrived, found.words


@pytest.mark.parametrize(("preset", "payload_kg"), [("ev-hatch", 0), ("ugv", 450)])
def test_a_nose_that_dips_on_its_springs_clears_the_foot_of_a_descent(preset, payload_kg):
    query = Query(preset, payload_kg=payload_kg, objective="distance", snap_m=0)
    routed = []
    for grade in np.arange(0.2, 0.46, 0.02):
        foot = strip(lambda x, grade=grade: grade * np.maximum(30 - x, 0), 0.25)
        [route] = foot.routes(query, [Trip((20, 12), (36, 12))], "full")
        routed.append(route.ok)
        assert not route.ok or route.driven["arrived"], route.driven["reason"]
    assert all(routed[:3])


def test_a_sedan_would_hit_a_step_that_coarse_cells_draw_as_a_ramp():
    ramp = step(0.6, cell_m=1)
    [route] = ramp.routes(Query("sedan"), [ACROSS])
    assert re.search(
        "a step of 0.60 m, which the vehicle's (nose or tail|belly) would", route.reason
    )
    driven = ramp.route(Query("sedan", limits="none", objective="distance"), ACROSS, "full").driven
    assert driven["reason"].startswith("its body hit the ground")
    assert ramp.route(Query("hmmwv"), ACROSS, "full").driven["arrived"]


@pytest.mark.parametrize(
    ("preset", "kind", "size_m", "bearing_deg", "cell_m"),
    [
        ("sedan", "ditch", 1.0, 45, 1.0),
        ("hmmwv", "step", 0.92, 17, 1.0),
        ("ugv", "drop", 0.26, 118, 0.25),
        ("truck", "ditch", 1.0, 17, 1.0),
    ],
)
def test_a_crack_in_an_obstacle_hides_it_from_no_refusal(preset, kind, size_m, bearing_deg, cell_m):
    """The ends are within snapping distance of each other, and a few cells join the two sides."""
    map_, trip = obstacle_map(load_vehicle(preset), kind, size_m, bearing_deg, cell_m)
    [route] = map_.routes(Query(preset), [trip])
    assert route.status == "unreachable"
    assert f"lies a {kind}" in route.reason


def test_a_route_goes_through_the_gap_in_a_step():
    y_m, x_m = np.mgrid[39.875:0:-0.25, 0.125:60:0.25]
    ramp_m = np.where(abs(y_m - 30) < 4, 6.0, 0.01)
    map_ = Map(Terrain.from_array(0.4 * np.clip((x_m - 30) / ramp_m, 0, 1), 0.25))
    route = map_.route(Query("sedan"), ACROSS, "full")
    assert np.interp(31, route.x, route.y) == pytest.approx(30, abs=3)
    assert route.driven["arrived"]


def test_the_planes_reach_and_crowds_see_the_same_step():
    map_, query = step(0.3), Query("sedan")
    plane = map_.read_planes(query, ["infeasible"])["infeasible"]
    assert plane[:, 119:121].any(axis=1).all()
    assert not np.delete(plane, np.s_[119:121], axis=1).any()
    assert map_.describe(query)["infeasible_fraction"] == plane.mean()
    assert np.array_equal(map_.router(query).blocked, plane)
    assert map_.reach(query, ACROSS.start, 1e4).area.bounds[2] <= 30
    crowd = Crowd(map_.terrain, [Mission(ACROSS, vehicle=name) for name in ("sedan", "hmmwv")])
    crowd.run()
    assert (crowd.stats()["routed"], crowd.stats()["arrived"]) == (1, 1)


@pytest.mark.parametrize(("cell_m", "sigma_m"), [(0.1, 0.02), (0.25, 0.02), (1.0, 0.05)])
def test_kerbs_and_noise_close_nothing(cell_m, sigma_m):
    y_m, x_m = np.mgrid[0:24:cell_m, 0:60:cell_m]
    noise_m = np.random.default_rng(1).normal(0, sigma_m, x_m.shape)
    kerbs_m = 0.12 * ((x_m + 0.3 * y_m) % 20 > 10)
    for heights_m in (kerbs_m, noise_m):
        map_ = Map(Terrain.from_array(heights_m + 0.05 * y_m, cell_m))
        assert map_.describe(Query("sedan"))["infeasible_fraction"] < 1e-4
        assert map_.route(Query("sedan"), ACROSS, "full").driven["arrived"]


def test_ground_beside_a_cliff_and_a_steep_plane_stay_open():
    cliff = step(5.0).planes(Query("sedan"))
    assert np.array_equal(cliff.infeasible, replace(cliff, clearances=None).infeasible)
    assert not strip(lambda x: 0.6 * x, 0.25).planes(Query("hmmwv")).infeasible.any()


def test_coarse_cells_have_no_obstacles():
    crest = strip(lambda x: -0.25 * abs(x - 30), 4.0)
    assert crest.route(Query("sedan", objective="distance"), ACROSS, "full").driven["arrived"]


@pytest.mark.parametrize("seed", range(6))
def test_skipping_even_ground_changes_no_mark(seed, hills, monkeypatch):
    cell_m, vehicle = (0.25, 0.5, (1.0, 0.7))[seed % 3], PRESETS[seed]
    heights_m = hills(seed, (90, 150), relief_m=0.25, voids=0).heights_m
    heights_m *= np.linspace(0, 1, 90, dtype=np.float32)[:, None] ** 4 * 3
    planes = TerrainRouter(Terrain.from_array(heights_m, cell_m), vehicle).planes
    nothing = np.zeros(heights_m.shape, bool)
    marks = planes.with_obstacles(nothing)
    monkeypatch.setattr(obstacles, "_harmless_rises_m", lambda *_: (-1.0, -1.0))
    assert marks.any()
    assert np.array_equal(marks, planes.with_obstacles(nothing))


def test_a_round_tyre_sinks_into_a_slot_as_a_circle_does():
    slot = strip(lambda x: -0.5 * (abs(x - 30.05) < 0.22), 0.1)  # its rims are 0.6 m apart
    plants = Plants(slot.terrain.ground())
    plants.add("hmmwv", "full", 30.05, 12, 0)
    plants.step(0.01)
    sunk_m = 0.47 - np.sqrt(0.47**2 - 0.3**2)
    assert plants.wheels(0)["ground_z_m"] == pytest.approx([0, 0, -sunk_m, -sunk_m], abs=0.02)


def test_a_vehicle_file_sets_what_it_crosses():
    low, raised = (
        Vehicle.checked({"extends": "sedan", "ground_clearance_m": m}, "") for m in (0.08, 0.2)
    )
    assert low.approach_angle_deg < load_vehicle("sedan").approach_angle_deg
    assert low.max_step_m < 0.12 < raised.max_step_m
    timid = load_vehicle("hmmwv").with_values({"max_step_m": 0.2})
    for height_m, stopped, passing in ((0.12, low, raised), (0.4, timid, "hmmwv")):
        map_ = step(height_m, 0.1)
        assert not map_.routes(Query(stopped), [ACROSS])[0].ok
        assert map_.routes(Query(passing), [ACROSS])[0].ok
    boastful = load_vehicle("sedan").with_values({"max_ditch_m": 3.0})
    assert not ditch().routes(Query(boastful), [ACROSS])[0].ok


@pytest.mark.parametrize("share", [0.8, 1.2])
@pytest.mark.parametrize(
    ("preset", "kind", "bearing_deg", "cell_m"),
    [("sedan", "step", 17, 0.25), ("ugv", "drop", 45, 0.1), ("hmmwv", "ditch", 118, 0.1)],
)
def test_planner_and_plant_agree_on_a_sample(preset, kind, share, bearing_deg, cell_m):
    found = verdicts(preset, kind, share, bearing_deg, cell_m)
    assert found.routed == found.arrived == (share < 1), found.words


@pytest.mark.validate
def test_planner_and_plant_agree_on_obstacles():
    cases = list(itertools.product(PRESETS, KINDS, (0.8, 1.2), BEARINGS_DEG, CELLS_M))
    found = {case: verdicts(*case) for case in cases}
    too_bold = [case for case, v in found.items() if v.routed and not v.arrived]
    too_shy = [case for case, v in found.items() if v.arrived and not v.routed]
    kinds = Counter((preset, kind, cell_m) for preset, kind, _, _, cell_m in too_shy)
    print(f"\n{len(cases)} crossings; routed but stopped: {too_bold}")
    print(f"refused but driven: {len(too_shy)}, {dict(kinds)}")
    # docs/validation.md says which disagree, and why.
    assert len(too_bold) <= 4
    assert all((kind, cell_m) == ("ditch", 1.0) for _, kind, _, _, cell_m in too_bold)
    assert all(v.routed == (case[2] < 1) for case, v in found.items() if case[4] == min(CELLS_M))
    assert len(too_shy) < 0.1 * len(cases)


@pytest.mark.parametrize(
    "preset", [pytest.param(p, marks=[pytest.mark.validate] * (p != "hmmwv")) for p in PRESETS]
)
def test_obstacles_leave_real_lidar_open(preset, shared_data):
    router = TerrainRouter(read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif"), preset)
    steep, closed = replace(router.planes, clearances=None).infeasible, router.planes.infeasible
    sizes = np.bincount(ndimage.label(router.access.fitting)[0].ravel())[1:]
    joined = sizes.max() / sizes.sum()
    print(f"\n{preset}: closed {steep.mean():.2%} -> {closed.mean():.2%}; joined {joined:.1%}")
    assert closed.mean() - steep.mean() < 0.02
    assert joined > 0.9
