"""With `limits="none"` the planner is blind, so only the drive can find what is in the way."""

import re

import numpy as np
import pytest

from navcore.errors import InputError, NoRouteError
from navsim import Map, Query, Trip, open_map
from navsim.fleet.solo_drive import drive_routes
from service.grpc.server.warming import SAMPLES
from terrain import Terrain

BLIND = {"limits": "none", "objective": "distance"}
TRIP = Trip((10, 40), (110, 40))
Y, X = np.mgrid[79.5:0:-1, 0.5:120]


def map_of(heights_m):
    return Map(Terrain.from_array(heights_m))


def place_in(reason):
    return tuple(map(float, re.search(r" at ([\d.]+),([\d.]+)", reason).groups()))


@pytest.fixture(scope="module")
def mound():
    return map_of(np.maximum(6 - 1.2 * np.hypot(X - 60, Y - 40), 0))


def test_a_drive_that_ends_short_says_why_and_where(mound):
    driven = mound.route(Query("truck", **BLIND), TRIP, "full").driven
    assert not driven["arrived"]
    x, y = place_in(driven["reason"])
    assert 45 < x < 58
    assert y == pytest.approx(40, abs=1)
    assert driven["left_m"] == pytest.approx(110 - x, abs=0.5)


def test_a_route_that_fails_is_mended_and_then_arrives(mound):
    query = Query("truck", verify=True, **BLIND)
    route = mound.route(query, TRIP)
    assert route.summary()["verified"] is True
    assert "goes round" in route.notes[-1]
    assert (route.start_snap_m, route.goal_snap_m) == (0, 0)
    assert route.length_m < 110
    [driven] = drive_routes(mound.router(query), [route], "full")
    assert driven.arrived


def test_a_route_that_arrives_is_left_as_it_is(mound):
    plain = mound.route(Query("truck"), TRIP, "full")
    verified = mound.route(Query("truck", verify=True), TRIP, "full")
    assert "verified" not in plain.summary()
    assert verified.summary() == {**plain.summary(), "verified": True}


def test_what_cannot_be_mended_is_unreachable():
    bank = map_of(np.clip(1.2 * (X - 55), 0, 8))
    query = Query("truck", verify=True, **BLIND)
    beside, across, off_map = bank.routes(
        query, [Trip((10, 20), (30, 60)), TRIP, Trip((0, 0), (-9, 0))]
    )
    assert (beside.verified, across.verified, off_map.verified) == (True, False, None)
    assert (across.status, across.reason_code) == ("unreachable", "NOT_VERIFIED")
    assert 45 < place_in(across.reason)[0] < 58
    with pytest.raises(NoRouteError, match="arrives on the full plant"):
        across.check()


def test_a_road_route_is_verified():
    roads = open_map(SAMPLES / "road.net.xml")
    route = roads.route(Query("sedan", verify=True), Trip((10, 40), (70, 40)), "full")
    assert route.verified
    assert route.driven["arrived"]


def test_what_cannot_be_verified_is_refused(mound):
    with pytest.raises(InputError, match="grid path"):
        mound.route(Query(verify=True, grid_path=True), TRIP)
    with pytest.raises(InputError, match="only routes"):
        mound.matrix(Query(verify=True), [TRIP.start])
    with pytest.raises(InputError, match="only routes"):
        mound.reach(Query(verify=True), TRIP.start)
