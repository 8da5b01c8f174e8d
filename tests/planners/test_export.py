import csv
import json

import numpy as np
import pytest
import rasterio
import shapely
from lxml import etree
from matplotlib.image import imread
from pyproj import Transformer

from navcore.errors import InputError
from planners import TerrainRouter, Trip
from planners.output.export import write_matrix, write_reach, write_routes
from terrain import Terrain

START, GOAL, NAME = (500050.0, 5100050.0), (500350.0, 5100250.0), "=A1 <b> & $x^$"
TO_LONLAT = Transformer.from_crs(32633, 4326, always_xy=True).transform


@pytest.fixture(scope="module")
def router():
    heights = np.tile(np.arange(40.0), (30, 1))
    return TerrainRouter(Terrain.from_array(heights, 10.0, (500000, 5100000), crs="EPSG:32633"))


@pytest.fixture(scope="module")
def routes(router):
    return router.routes([Trip(START, GOAL, name=NAME), Trip(START, (0, 0))])


def test_geojson_is_in_longitude_and_latitude(routes, tmp_path):
    write_routes(routes, tmp_path / "r.geojson")
    found, missing = json.loads((tmp_path / "r.geojson").read_text())["features"]
    assert found["geometry"]["coordinates"][-1] == pytest.approx([*TO_LONLAT(*GOAL), 34.5])
    assert found["properties"]["energy_kj"] == pytest.approx(routes[0].energy_kj)
    assert (missing["geometry"], missing["properties"]["status"]) == (None, "invalid")


def test_gpx_and_csv_keep_a_name_as_text(routes, tmp_path):
    write_routes(routes, tmp_path / "r.gpx")
    root = etree.parse(tmp_path / "r.gpx")
    first = root.find(".//{*}trkpt")
    assert (float(first.get("lon")), float(first.get("lat"))) == pytest.approx(TO_LONLAT(*START))
    assert root.findtext(".//{*}name") == NAME
    write_routes(routes, tmp_path / "r.CSV")
    *_, last = csv.DictReader((tmp_path / "r.CSV").read_text().splitlines())
    assert (last["name"], float(last["x"]), float(last["y"])) == ("'" + NAME, *GOAL)
    assert float(last["time_s"]) == pytest.approx(routes[0].time_s)


def test_the_picture_shows_the_route(router, routes, tmp_path):
    write_routes(routes, tmp_path / "r.png", router.terrain)
    red, green = np.moveaxis(imread(tmp_path / "r.png"), -1, 0)[:2]
    assert ((red > 0.7) & (green < 0.25)).sum() > 1000


def test_reach_as_polygons_raster_and_picture(router, tmp_path):
    reach = router.reach(START, 1500.0)
    for name in ("r.geojson", "r.tif", "r.png"):
        write_reach(reach, tmp_path / name, router.terrain)
    area = shapely.from_geojson((tmp_path / "r.geojson").read_text())
    inside = shapely.contains_xy(
        area.geoms[0], *np.transpose([TO_LONLAT(*START), TO_LONLAT(*GOAL)])
    )
    assert inside.tolist() == [True, False]
    with rasterio.open(tmp_path / "r.tif") as raster:
        assert raster.read(1)[raster.index(*START)] == 0
        assert 1400 < np.nanmax(raster.read(1)) <= 1500
    assert imread(tmp_path / "r.png").std() > 0.1


def test_a_matrix_lists_every_pair_with_its_status(router, tmp_path):
    matrix = router.matrix([START], [GOAL, (0, 0)])
    write_matrix(matrix, tmp_path / "m.csv", ["depot"])
    rows = list(csv.reader((tmp_path / "m.csv").read_text().splitlines()))
    assert rows[1:] == [["depot", "1", "ok", str(matrix.cost[0, 0])], ["depot", "2", "invalid", ""]]
    assert matrix.problems[0].startswith("destination 2: the point 0,0 is off the map")


def test_a_format_that_cannot_be_written_leaves_no_file(routes, tmp_path):
    unplaced = TerrainRouter(Terrain.from_array(np.zeros((9, 9)), 10.0)).route((10, 10), (70, 70))
    with pytest.raises(InputError, match="no coordinate system"):
        write_routes([unplaced], tmp_path / "r.gpx")
    with pytest.raises(InputError, match=r"use \.geojson"):
        write_routes(routes, tmp_path / "r.kml")
    assert not list(tmp_path.iterdir())
