"""A refusal names the limit that binds, and each piece of its advice works when followed."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

from navcore.errors import InputError
from planners import RouteOptions, TerrainRouter, Trip
from planners.remedies import MOST_ADVISED, UNADVISED
from terrain import Terrain, read_terrain

ADT = Path(__file__).parents[2] / "plant" / "data" / "adt.yaml"
KEYS = {key.removesuffix("_m").removesuffix("_kg"): key for key in RouteOptions.model_fields}
ACROSS = Trip((20, 60), (180, 60))


def bank(grade, rows=24):
    """40 m wide between two plains, in cells of 5 m."""
    return Terrain.from_array(np.tile(grade * np.clip(5 * np.arange(40) - 80, 0, 40), (rows, 1)), 5)


def follow(router, trip):
    """Do what each remedy says, as a user would; gives the reason, and the options of each."""
    [refused], changes = router.routes([trip]), {}
    assert not refused.ok
    for remedy in refused.reason.rsplit("; ", 1)[1].split(", or "):
        passed = re.findall(r"--([\w-]+) (\S+)", remedy.rpartition("pass ")[2])
        options = {KEYS[flag.replace("-", "_")]: value for flag, value in passed}
        moves = re.findall(r"the (start|goal) to (\S+),(\S+)", remedy)
        other = replace(trip, **{end: (float(x), float(y)) for end, x, y in moves})
        if remedy == "leave its headings free":
            other = replace(trip, start_heading_rad=None, goal_heading_rad=None)
        assert options or other != trip, remedy
        assert router.with_options(**options).route(other).ok
        changes.update(options)
    return refused.reason, changes


def test_a_load_that_first_gear_cannot_pull():
    router = TerrainRouter(bank(0.5, rows=4), "hmmwv", RouteOptions(payload_kg=1996))
    reason, changes = follow(router, Trip((20, 10), (180, 10)))
    assert "past the vehicle's limit of 0.40 (pull)" in reason
    lighter = router.vehicle.with_payload(float(changes["payload_kg"]))
    assert 0.5 < lighter.max_climb_grade() < 0.6


def test_a_heading_is_advised_only_where_it_helps():
    options = RouteOptions(payload_kg=1528)
    assert follow(TerrainRouter(bank(-0.4), "ev-van", options), ACROSS)[1]["limits"] == "heading"
    reason, changes = follow(TerrainRouter(bank(2.0), "ev-van", options), ACROSS)
    assert not changes
    assert "move the " in reason


@pytest.mark.parametrize(
    ("option", "value", "cause", "least", "most"),
    [("tip_margin", 0.1, "tipping", 0.3 / 1.226, 0.35), ("grip", 0.2, "grip", 0.3, 0.45)],
)
def test_the_option_that_binds_is_named_with_a_value(option, value, cause, least, most):
    router = TerrainRouter(bank(0.3, rows=4), options=RouteOptions(**{option: value}))
    reason, changes = follow(router, Trip((20, 10), (180, 10)))
    assert f"({cause})" in reason
    assert least < float(changes[option]) <= most


def test_a_gap_that_only_the_clearance_closes():
    wall = [shapely.box(99, 0, 101, 57.9), shapely.box(99, 62.1, 101, 120)]
    terrain = Terrain.from_array(np.zeros((120, 200)))
    router = TerrainRouter(terrain, options=RouteOptions(clearance_m=2), obstacles=wall)
    assert 0 < float(follow(router, ACROSS)[1]["clearance_m"]) < 0.5


@pytest.mark.parametrize("others", [{}, {"max_side_slope": 0.5}, {"min_radius_m": 9}])
def test_the_grade_that_would_open_a_narrow_ramp(others):
    router = TerrainRouter(bank(0.2, rows=2), options=RouteOptions(max_grade=0.1, **others))
    reason, changes = follow(router, Trip((60, 5), (140, 5)))
    assert "--max-grade 0.1 binds" in reason
    assert 0.19 <= float(changes.pop("max_grade")) <= 0.21
    assert not changes


def test_a_radius_or_a_heading_that_leaves_no_room_to_turn():
    terrain = Terrain.from_array(np.pad(np.zeros((8, 8)), 1, constant_values=np.nan), 5.0)
    router = TerrainRouter(terrain, options=RouteOptions(min_radius_m=40, snap_m=0))
    reason, changes = follow(router, Trip((20, 12), (20, 38), (), 0.0, math.pi))
    assert "leave its headings free" in reason
    assert 9 < float(changes["min_radius_m"]) <= 13.5


@pytest.mark.parametrize("coordinates", ["map", "lonlat", "latlon"])
def test_a_blocked_end_is_moved_in_the_trips_own_coordinates(coordinates):
    heights = np.zeros((24, 40))
    heights[:, 22:] = np.nan
    terrain = Terrain.from_array(heights, 5.0, origin=(500_000, 5_000_000), crs="EPSG:32633")
    left, bottom, *_ = terrain.grid.bounds
    ends = np.array([(left + x, bottom + 60) for x in (20, 180)])
    if coordinates != "map":
        ends = np.transpose(terrain.frame.map_to_crs(*ends.T))
    ends = ends[:, ::-1] if coordinates == "latlon" else ends
    trip = Trip(*map(tuple, ends.tolist()), coordinates=coordinates)
    reason, changes = follow(TerrainRouter(terrain), trip)
    assert 70 < float(changes["snap_m"]) < 76
    assert "move the goal to" in reason


def test_a_patch_too_small_for_the_vehicle_snaps_over_steep_ground_but_not_over_a_fence():
    heights = np.zeros((60, 60))
    heights[29:32, 29:32] = 2.0
    trip = Trip((30.5, 29.5), (5, 5))
    assert 0 < TerrainRouter(Terrain.from_array(heights), "ugv").route(trip).start_snap_m < 20
    fence = shapely.box(29.5, 28.5, 31.5, 30.5).boundary
    penned = TerrainRouter(Terrain.from_array(0 * heights), "ugv", obstacles=[fence])
    reason, changes = follow(penned, trip)
    assert "beyond a barrier" in reason
    assert "snap_m" not in changes
    with pytest.raises(InputError, match=r"beyond a barrier; move it there$"):
        penned.reach(trip.start, 100)


def test_the_dumper_that_was_once_told_to_raise_a_wide_snap_now_snaps(shared_data):
    terrain = read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif")
    options = RouteOptions(payload_kg=29000, tip_margin=0.14, snap_m=200)
    router, trip = TerrainRouter(terrain, ADT, options), Trip((564580, 146450), (564800, 146820))
    assert 0 < router.route(trip).goal_snap_m <= 200


def test_the_charge_that_is_named_suffices():
    router = TerrainRouter(bank(0.2), "ugv", RouteOptions(charge=0.201, reserve=0.2))
    [needed] = re.findall(r"start with at least (\S+)%", router.routes([ACROSS])[0].reason)
    assert router.with_options(charge=float(needed) / 100).route(ACROSS).ok


def test_a_batch_advises_on_its_first_refusals_alone():
    routes = TerrainRouter(bank(2.0)).routes([ACROSS] * (MOST_ADVISED + 1))
    assert [UNADVISED in route.reason for route in routes] == [False] * MOST_ADVISED + [True]
