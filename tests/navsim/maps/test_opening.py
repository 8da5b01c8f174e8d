import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyproj
import pytest
from matplotlib.figure import Figure

import navsim
from navcore import NavsimWarning
from planners import RoadRouter
from roadnet.formats import open_network
from terrain import Terrain, read_surface, read_terrain, write_terrain
from terrain.relief import draw_relief

ROOT = Path(__file__).parents[3]
UTM = "EPSG:32631"
TO_UTM = pyproj.Transformer.from_crs(4326, UTM, always_xy=True).transform
FROM_UTM = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform
OSM = """<osm version="0.6">
<node id="1" lat="42.500" lon="1.500"/><node id="2" lat="42.510" lon="1.520"/>
<way id="9"><nd ref="1"/><nd ref="2"/><tag k="highway" v="secondary"/></way></osm>"""
NET = """<net><location netOffset="{x0},{y0}" projParameter="+proj=utm +zone=31 +datum=WGS84"/>
<edge id="e" from="a" to="b">
<lane id="e_0" index="0" speed="14" length="2000" shape="{0},{1} {2},{3}"/></edge>
<junction id="a" type="dead_end" x="{0}" y="{1}"/><junction id="b" type="dead_end" x="{2}" y="{3}"/>
</net>"""


def height_m(lon, lat):
    return 1000 + 3000 * (lon - 1.5) + 4000 * (lat - 42.5)


def write_roads(folder, kind):
    if kind == "osm":
        pytest.importorskip("osmium")
        (folder / "roads.osm").write_text(OSM)
        return folder / "roads.osm"
    x0, y0 = (-376_000, -4_706_000) if kind == "sumo" else (0, 0)
    ends = np.add([TO_UTM(1.5, 42.5), TO_UTM(1.52, 42.51)], (x0, y0))
    (folder / "roads.net.xml").write_text(NET.format(*ends.ravel(), x0=x0, y0=y0))
    return folder / "roads.net.xml"


def write_dem(folder, crs):
    """An even slope, whose middle lies 10 km from the roads."""
    size, origin = (0.002, (1.48, 42.48)) if crs != UTM else (150.0, TO_UTM(1.48, 42.48))
    grid = Terrain.from_array(np.zeros((100, 100)), size, origin, crs=crs).grid
    x, y = grid.cell_to_map(*np.indices(grid.shape))
    heights_m = height_m(*(FROM_UTM(x, y) if crs == UTM else (x, y)))
    write_terrain(Terrain.from_array(heights_m, size, origin, crs=crs), folder / "dem.tif")
    return folder / "dem.tif"


@pytest.mark.parametrize("crs", ["EPSG:4326", UTM])
@pytest.mark.parametrize("kind", ["osm", "sumo", "sumo without an offset"])
def test_roads_and_terrain_share_one_world_frame(tmp_path, kind, crs):
    dem = write_dem(tmp_path, crs)
    site = navsim.open_map(write_roads(tmp_path, kind), dem=dem)
    x_m, y_m, z_m = (site.roads.points[name] for name in ("x_m", "y_m", "z_m"))
    lonlat = site.roads.frame.to_lonlat(x_m, y_m)
    apart_m = np.subtract(TO_UTM(*site.terrain.frame.to_lonlat(x_m, y_m)), TO_UTM(*lonlat))
    assert np.abs(apart_m).max() < 0.01
    on_raster = site.terrain.frame.to_map(x_m, y_m)
    assert site.terrain.heights_at(*on_raster) == pytest.approx(height_m(*lonlat), abs=0.01)
    assert site.terrain.heights_at(*on_raster) == pytest.approx(z_m, abs=0.5)
    assert np.abs(np.subtract(site.terrain.frame.to_world(*on_raster), (x_m, y_m))).max() < 1e-3
    assert site.terrain.grid.cell_size_m == navsim.open_map(dem).terrain.grid.cell_size_m
    axes = Figure().subplots()
    draw_relief(axes, site.terrain)
    assert axes.get_aspect() == pytest.approx(
        1 if crs == UTM else 1 / np.cos(np.radians(42.5)), rel=0.01
    )


@pytest.mark.filterwarnings("ignore:.*used only off the roads")
def test_a_router_that_is_made_by_hand_finds_the_surface_where_it_lies(tmp_path):
    """Its terrain and surface come in the raster's own frame, and not in that of the roads."""
    corners = [[1.503, 42.504], [1.511, 42.504], [1.511, 42.512], [1.503, 42.512], [1.503, 42.504]]
    mud = {"type": "Polygon", "coordinates": [corners]}
    feature = {"type": "Feature", "geometry": mud, "properties": {"rolling_coefficient": 0.15}}
    (tmp_path / "mud.geojson").write_text(json.dumps(feature))
    dem = write_dem(tmp_path, UTM)
    terrain = read_terrain(dem)
    graph = open_network(write_roads(tmp_path, "sumo"), terrain)
    surface = read_surface(terrain, areas=tmp_path / "mud.geojson")
    trip = navsim.Trip((1.5, 42.5), (1.507, 42.509), coordinates="lonlat")
    plain, muddy = (RoadRouter(graph, "hmmwv", None, terrain, s) for s in (None, surface))
    site = navsim.open_map(graph.source, dem=dem, surfaces=tmp_path / "mud.geojson")
    energy_kj = muddy.route(trip).energy_kj
    assert energy_kj > 1.1 * plain.route(trip).energy_kj
    assert energy_kj == pytest.approx(site.route(navsim.Query(), trip).energy_kj, rel=1e-3)


def test_an_episode_on_roads_shows_its_terrain_in_its_own_frame(tmp_path):
    write_roads(tmp_path, "sumo")
    config = '<configuration><net-file value="roads.net.xml"/></configuration>'
    (tmp_path / "s.sumocfg").write_text(config)
    dem = str(write_dem(tmp_path, "EPSG:4326"))
    scene = navsim.open_episode(tmp_path / "s.sumocfg", dem=dem).scene()
    points = scene.roads.points
    under_m = scene.terrain.heights_at(*scene.terrain.frame.to_map(points["x_m"], points["y_m"]))
    assert under_m == pytest.approx(points["z_m"], abs=0.5)


def test_importing_navsim_is_enough_and_loads_little():
    program = """
import sys, navsim
assert not {"numba", "rasterio", "numpy"} & set(sys.modules)
assert {"open_map", "Query", "Trip", "load_vehicle"} <= set(dir(navsim))
site = navsim.open_map("examples/town/town.net.xml")
query = navsim.Query(navsim.load_vehicle("ev-van"))
print(site.route(query, navsim.Trip((160, -1.6), (240, -1.6))).length_m)
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT)
    assert float(output) == pytest.approx(80, abs=0.5)


def test_an_episodes_raster_takes_the_options_for_rasters(tmp_path):
    write_terrain(Terrain.from_array(np.full((20, 20), 1000.0), 5.0), tmp_path / "feet.tif")
    fleet = "[{trips: [{from: [20, 50], to: [80, 50]}]}]"
    (tmp_path / "e.yaml").write_text(f"terrain: feet.tif\nfleet: {fleet}")
    options = {"z_unit": "ft", "crs": "local"}
    scene = navsim.open_episode(tmp_path / "e.yaml", dem_options=options).scene()
    assert scene.terrain.height_range_m == pytest.approx((304.8, 304.8))


@pytest.mark.parametrize(
    ("file", "options", "named"),
    [
        ("town/town.sumocfg", {"plant": "full"}, "has no use for the options: plant"),
        ("town/town.sumocfg", {"dem_options": {"z_unit": "ft"}}, "z_unit: not used"),
        ("scenarios/braking.xosc", {"dem_options": {"cell_size_m": 5}}, "cell_size_m: not used"),
    ],
)
def test_options_that_an_episode_cannot_honour_are_named(file, options, named):
    with pytest.warns(NavsimWarning, match=named):
        navsim.open_episode(ROOT / "examples" / file, **options).close()


def test_what_a_road_map_cannot_honour_is_named_with_every_answer(tmp_path):
    layers = {"dem": write_dem(tmp_path, UTM), "soil": "dry-sand"}
    site = navsim.open_map(write_roads(tmp_path, "osm"), **layers)
    query, trip = navsim.Query("sedan", coarse=True), navsim.Trip((1.5, 42.5), (1.52, 42.51))
    for _ in range(2):
        with pytest.warns(NavsimWarning, match="not used on roads: coarse, land cover, tracks"):
            site.route(query, trip)
