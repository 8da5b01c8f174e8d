"""Routes that leave the road."""

import numpy as np
import pytest

from navcore import InputError, NoRouteError
from navsim.fleet.solo_drive import drive_routes
from planners import RoadRouter, RouteOptions, TerrainRouter, Trip
from roadnet.heights.draping import drape
from roadnet.tables import Structure
from sumo_import import open_network
from tests.roadnet.towns import ground, town

LINE = "A   B   C   D"
CAMP = (900.0, 400.0)


def meadow(x, y):
    return 100 + 0.03 * x + 0.02 * y


def walled(x, y):
    """A cliff runs between the road and the camp, with a gap at x = 300."""
    return meadow(x, y) + 60 * ((abs(y - 200) < 15) & (abs(x - 300) > 60))


def router_on(height, vehicle="hmmwv", streets="AB BC CD", **options):
    terrain = ground(height)
    return RoadRouter(
        drape(town(LINE, streets), terrain), vehicle, RouteOptions(**options), terrain
    )


def joins(route):
    return route.path[np.flatnonzero(np.diff(route.path["on_road"]))]


def test_one_route_joins_road_and_terrain():
    router = router_on(meadow, objective="time")
    route = router.routes([Trip((0, 0), CAMP)])[0]
    assert route.path[["x_m", "y_m"]][-1].item() == pytest.approx(CAMP, abs=1)
    (join,) = joins(route)
    # Snell's law, for 14 m/s on the road and 8 off it.
    assert join["x_m"] == pytest.approx(900 - 400 * 8 / np.sqrt(14**2 - 8**2), abs=130)
    assert route.path["speed_mps"][~route.path["on_road"]].max() <= 8
    assert route.max_grade < 0.05
    matrix = router.matrix([(0, 0), CAMP], [CAMP], metrics=["time", "energy", "distance"])
    assert matrix.cost[0, 0] == pytest.approx(route.cost)
    for name, table in matrix.metrics.items():
        assert table[:, 0] == pytest.approx([getattr(route, name), 0], rel=0.1)
    assert [step["mode"] for step in route.steps] == ["driving", "off road", "off road"]
    assert route.steps[1]["from_m"] == pytest.approx(join["distance_m"], abs=3)
    assert sum(step["length_m"] for step in route.steps) == pytest.approx(route.length_m)
    (driven,) = drive_routes(router, [route])
    assert driven.arrived
    assert driven.energy_kj == pytest.approx(route.energy_kj, rel=0.05)


def test_the_road_is_left_where_the_terrain_allows():
    route = router_on(walled).route(CAMP, (1200, 0))
    assert route.max_grade < 0.1
    assert np.abs(route.path["x_m"][np.abs(route.path["y_m"] - 200) < 15] - 300).max() < 60
    assert route.path["on_road"][[0, -1]].tolist() == [False, True]


def test_the_road_is_not_left_inside_a_tunnel():
    streets = {"AB": {}, "BC": {"structure": Structure.TUNNEL}, "CD": {}}
    (join,) = joins(router_on(meadow, streets=streets, objective="time").route((0, 0), (600, 50)))
    assert join["x_m"] < 405


def test_neighbours_in_the_field_need_no_road():
    router = router_on(meadow)
    route = router.route((700, 400), CAMP)
    assert (route.ways, route.path["on_road"].any()) == ((), False)
    assert route.energy_kj == pytest.approx(
        TerrainRouter(router.terrain).route((700, 400), CAMP).energy_kj, rel=0.01
    )


def test_a_via_point_in_the_field():
    route = router_on(meadow, objective="time").route(Trip((0, 0), (1200, 0), vias=((600, 100),)))
    assert len(joins(route)) == 2
    assert np.hypot(route.path["x_m"] - 600, route.path["y_m"] - 100).min() < 1


def test_via_points_on_and_off_the_road_are_located_on_the_path():
    vias = ((200, 0), (600, 100), (620, 300), (1000, 0))
    route = router_on(meadow, objective="time").route(Trip((50, 150), (1200, 0), vias))
    along_m = route.path["distance_m"]
    passed = [np.interp(route.via_distances_m, along_m, route.path[n]) for n in ("x_m", "y_m")]
    assert np.transpose(passed) == pytest.approx(np.array(vias), abs=2)


def test_who_cannot_get_there_is_told_why():
    with pytest.raises(InputError, match="400 m from the nearest road"):
        router_on(meadow, "sedan").route((0, 0), CAMP)
    with pytest.raises(NoRouteError, match="no ground"):
        router_on(lambda x, y: meadow(x, y) + 60 * (abs(y - 200) < 15)).route((0, 0), CAMP)


def test_roads_in_degrees_meet_the_raster(shared_data):
    from terrain import read_terrain

    terrain = read_terrain(shared_data / "terrain" / "N42E001.hgt", window=(1.4, 42.4, 1.8, 42.7))
    router = RoadRouter(
        open_network(shared_data / "terrain" / "andorra.osm.pbf", terrain), "hmmwv", None, terrain
    )
    goal = (1.712, 42.53)
    route = router.route((1.5218, 42.5063), goal)
    assert np.ravel(router.frame.to_map(*route.path[["x_m", "y_m"]][-1].item())) == pytest.approx(
        goal, abs=3e-4
    )
    assert route.path["on_road"][[0, -1]].tolist() == [True, False]
    assert np.hypot(np.diff(route.path["x_m"]), np.diff(route.path["y_m"])).max() < 60
