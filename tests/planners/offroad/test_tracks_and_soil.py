"""Routes on tracks that are finer than the cells, and on soft soil."""

import json
import math

import numpy as np
import pytest
import shapely
from scipy.integrate import quad
from shapely.affinity import rotate, translate

from navcore.errors import InputError, NavsimWarning, NoRouteError
from navsim.fleet.solo_drive import drive_routes
from planners import RouteOptions, TerrainRouter, Trip
from planners.offroad.passability.soil import soil_values
from plant.vehicle import load_vehicle
from terrain import Area, Terrain, read_surface
from terrain.surfaces.soils import SOILS, Soil, TyreSize, rut

WATER, ROUGH = {"speed_limit_mps": 0}, {"rolling_coefficient": 0.08}


def plain(cell_m, size_m=900):
    return Terrain.from_array(np.zeros((round(size_m / cell_m),) * 2), cell_m)


def points_of(route):
    line = shapely.LineString(np.column_stack([route.path["x_m"], route.path["y_m"]]))
    return shapely.points(shapely.get_coordinates(shapely.segmentize(line, 0.5)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("cell_m", [3, 10, 30, 90])
def test_a_winding_track_is_followed_over_its_bridge_at_any_bearing(cell_m, seed):
    random, terrain = np.random.default_rng([seed, cell_m]), plain(cell_m)
    bearing, shift = random.uniform(0, 360), 450 + random.uniform(-20, 20, 2)
    bends = [(-330, 0), (-200, 70), (-70, 100), (70, 100), (200, 40), (330, 0)]
    track, river = (
        translate(rotate(shape, bearing, (0, 0)), *shift)
        for shape in (shapely.LineString(bends), shapely.box(-15, -900, 15, 900))
    )
    ground = [Area(shapely.box(0, 0, 900, 900), ROUGH), Area(river, WATER)]
    surface = read_surface(terrain, areas=ground, tracks=[Area(track, {"width": "5 m"})])
    router = TerrainRouter(terrain, "truck", surface=surface)
    route = router.route(track.coords[0], track.coords[-1])
    points = points_of(route)
    away_m, painted_m = shapely.distance(points, track), 1.5 * surface.grid.cell_size_m[0]
    assert away_m[shapely.within(points, river)].max() < 2.5
    assert np.mean(away_m < 2.5 + painted_m) > 0.9
    if seed == 0:
        [driven] = drive_routes(router, [route], "bicycle")
        assert driven.arrived
        assert driven.energy_kj == pytest.approx(route.energy_kj, rel=0.05)


def test_a_surface_line_with_a_radius_is_a_track_through_woods_and_over_water(tmp_path):
    terrain = Terrain.from_array(np.zeros((100, 150)), 10)
    track = shapely.LineString([(100, 500), (500, 700), (900, 705), (1200, 705), (1400, 500)])
    ground = [
        (shapely.box(0, 0, 1500, 1000), {"rolling_coefficient": 0.06, "grip": 0.5}),
        (shapely.box(600, 0, 750, 1000), {**ROUGH, "speed_limit_mps": 2, "risk": 0.5}),
        (shapely.box(1000, 0, 1030, 1000), WATER),
    ]
    paved = {"rolling_coefficient": 0.02, "grip": 0.7, "speed_limit_mps": 15, "risk": 0}
    features = [
        {"type": "Feature", "properties": values, "geometry": shapely.geometry.mapping(shape)}
        for shape, values in [*ground, (track, {**paved, "radius_m": 2.5})]
    ]
    (path := tmp_path / "ground.geojson").write_text(json.dumps({"features": features}))
    surface = read_surface(terrain, areas=path)
    route = TerrainRouter(terrain, "truck", surface=surface).route((100, 500), (1400, 500))
    assert np.mean(shapely.distance(points_of(route), track) < 2.5) > 0.95


def test_a_track_on_the_bank_is_no_bridge():
    terrain, river = plain(30), Area(shapely.box(430, 0, 445, 900), WATER)
    bank = Area(shapely.LineString([(424, 0), (424, 900)]))
    bridge = Area(shapely.LineString([(350, 800), (550, 800)]))

    def route(*tracks):
        surface = read_surface(terrain, areas=[river], tracks=tracks)
        return TerrainRouter(terrain, surface=surface).route((100, 100), (800, 100))

    with pytest.raises(NoRouteError):
        route(bank)
    points = points_of(route(bank, bridge))
    assert abs(shapely.get_y(points[shapely.within(points, river.geometry)]) - 800).max() < 2


def test_a_bridge_carries_only_what_is_narrower_than_it():
    terrain, river = plain(30), Area(shapely.box(400, 0, 500, 900), WATER)
    bridge = Area(shapely.LineString([(300, 440), (600, 440)]), {"width_m": 2.0})
    surface = read_surface(terrain, areas=[river], tracks=[bridge])
    assert TerrainRouter(terrain, "ugv", surface=surface).route((100, 100), (800, 100)).ok
    with pytest.raises(NoRouteError, match="closed ground"):
        TerrainRouter(terrain, "truck", surface=surface).route((100, 100), (800, 100))


def test_tracks_that_cannot_matter_or_are_not_lines_are_named():
    with pytest.warns(NavsimWarning, match="no better than the ground"):
        read_surface(plain(30), tracks=[Area(shapely.LineString([(0, 0), (90, 90)]))])
    with pytest.raises(InputError, match="is not a line"):
        read_surface(plain(30), tracks=[Area(shapely.box(0, 0, 90, 90))])


@pytest.mark.parametrize("name", SOILS)
def test_a_rigid_wheel_is_borne_and_held_back_by_the_pressure_on_its_rim(name):
    soil, tyre = SOILS[name], TyreSize(0.9, 0.3, 1e9)
    depth_m, resistance_kn, _ = rut(soil, tyre, 4.0)

    def per_metre_kn(z_m):
        return 0.3 * (soil.kc / 0.3 + soil.kphi) * max(z_m, 0) ** soil.n

    borne_kn = quad(lambda x: per_metre_kn(depth_m - x * x / 0.9), 0, math.sqrt(0.9 * depth_m))[0]
    assert borne_kn == pytest.approx(4.0, rel=1e-3)
    assert resistance_kn == pytest.approx(quad(per_metre_kn, 0, depth_m)[0], rel=1e-3)


def test_a_soft_tyre_sinks_as_a_plate_does():
    # 50 kPa on 1000 kPa/m is 5 cm, and 10 kN at 50 kPa stand on 0.2 m².
    assert rut(Soil(1, 0, 1000, 5, 45), TyreSize(1.0, 0.4, 50), 10.0) == pytest.approx(
        (0.05, 0.5, 11)
    )


def test_a_soil_is_worked_out_for_the_load_and_spares_the_tracks():
    terrain, track = plain(30), shapely.LineString([(100, 700), (800, 700)])
    surface = read_surface(terrain, tracks=[Area(track)], soil="Dry sand")
    router = TerrainRouter(terrain, "hmmwv", surface=surface)
    empty, laden = (
        router.with_options(payload_kg=kg).waypoints(Trip((100, 50), (200, 50))) for kg in (0, 1900)
    )
    assert 0.15 < empty["rolling"].max() < laden["rolling"].min() < 0.35
    assert empty["grip"] == pytest.approx(math.tan(math.radians(28)), abs=0.03)
    assert np.median(router.waypoints(Trip(*track.coords))["rolling"]) == pytest.approx(0.015)


@pytest.mark.parametrize("soil", ["dry-sand", "loam", "heavy-clay"])
def test_the_plant_drives_on_the_soil_that_was_planned_for(soil):
    terrain = plain(30)
    router = TerrainRouter(terrain, "hmmwv", surface=read_surface(terrain, soil=soil))
    route = router.route((100, 50), (300, 50))
    rolling, _ = soil_values(SOILS[soil], router.vehicle)
    work_kj = rolling * router.vehicle.weight_n * 200 / 1000
    assert route.ledger_kj["rolling_kj"] == pytest.approx(work_kj, rel=0.02)
    [driven] = drive_routes(router, [route], "full")
    assert driven.arrived
    assert driven.energy_kj == pytest.approx(route.energy_kj, rel=0.05)


def test_a_vehicle_that_would_bog_down_is_refused():
    terrain = plain(30)
    surface = read_surface(terrain, soil="dry-sand")
    with pytest.raises(NoRouteError, match=r"bogs down \(dry-sand"):
        TerrainRouter(terrain, "truck", RouteOptions(payload_kg=4000), surface).route(
            (100, 50), (300, 50)
        )
    assert soil_values(SOILS["wet-sandy-loam"], load_vehicle("truck"))[0] == 1
