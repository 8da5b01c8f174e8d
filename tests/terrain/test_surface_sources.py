"""GeoJSON areas and land cover."""

import json

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from pyproj import Transformer

from navcore.errors import InputError, NavsimWarning
from terrain import Terrain
from terrain.surfaces.landcover import read_surface
from terrain.surfaces.polygons import read_areas, touched_cells

WEST, SOUTH = 500_000, 5_100_000
TO_LONLAT = Transformer.from_crs(32633, 4326, always_xy=True).transform
SQUARE = shapely.box(WEST + 52, SOUTH + 52, WEST + 78, SOUTH + 78)


@pytest.fixture(scope="module")
def terrain():
    return Terrain.from_array(np.zeros((20, 20)), 10.0, (WEST, SOUTH), crs="EPSG:32633")


@pytest.fixture
def geojson(tmp_path):
    def write(*features, **members):
        listed = [
            {"type": "Feature", "geometry": getattr(g, "__geo_interface__", g), "properties": p}
            for g, p in features
        ]
        document = {"type": "FeatureCollection", "features": listed, **members}
        (tmp_path / "a.geojson").write_text(json.dumps(document), encoding="utf-8-sig")
        return tmp_path / "a.geojson"

    return write


def value_at(surface, name, east_m, north_m):
    return surface.classes[name][
        surface.cell_classes[surface.grid.cell_holding(WEST + east_m, SOUTH + north_m)]
    ]


def test_degrees_a_named_system_and_map_coordinates_give_the_same_cells(terrain, geojson):
    in_degrees = shapely.transform(SQUARE, TO_LONLAT, interleaved=False)
    named = {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}}
    for geometry, members in ((in_degrees, {}), (SQUARE, named), (SQUARE, {})):
        [area] = read_areas(geojson((geometry, None), **members), terrain.grid)
        cells = np.argwhere(touched_cells(terrain.grid, [area.geometry]))
        assert cells.tolist() == [[row, col] for row in (12, 13, 14) for col in (5, 6, 7)]


def test_a_polygon_on_cell_boundaries_takes_no_cell_beyond(terrain):
    square = shapely.box(WEST + 50, SOUTH + 50, WEST + 80, SOUTH + 80)
    assert touched_cells(terrain.grid, [square]).sum() == 9


def test_a_bow_tie_is_repaired_and_named_and_keeps_both_halves(terrain, geojson):
    tie = shapely.Polygon(np.add([(0, 0), (100, 100), (100, 0), (0, 100)], (WEST, SOUTH)))
    with pytest.warns(NavsimWarning, match=r"feature 2 \('pond'\): is invalid.*repaired"):
        _, area = read_areas(geojson((SQUARE, {}), (tie, {"name": "pond"})), terrain.grid)
    assert area.geometry.area == pytest.approx(5000)


def test_a_point_takes_its_radius(terrain, geojson):
    point = shapely.Point(TO_LONLAT(WEST + 100, SOUTH + 100))
    [area] = read_areas(geojson((point, {"radius_m": 20})), terrain.grid)
    assert area.geometry.area == pytest.approx(400 * np.pi, rel=0.01)


@pytest.mark.parametrize(
    ("geometry", "properties", "message"),
    [
        ({"type": "Polygon", "coordinates": [[[0, 0], [1, 1]]]}, {}, "feature 1: its geometry"),
        ({"type": "Blob", "coordinates": []}, {}, "feature 1: its geometry"),
        ({"type": "Point", "coordinates": [float("inf"), 1]}, {}, "not finite"),
        (shapely.Point(TO_LONLAT(WEST + 9, SOUTH + 9)[::-1]), {}, "longitude first"),
        (shapely.Point(100, 10), {}, "none of its features lies on the map"),
        (SQUARE, {"grip": "icy"}, "feature 1: grip is icy"),
        (SQUARE, {"colour": "red"}, "sets nothing"),
    ],
)
def test_bad_features_are_named(terrain, geojson, geometry, properties, message):
    with pytest.raises(InputError, match=message):
        read_surface(terrain, areas=geojson((geometry, properties)))


def test_a_file_cut_short_is_refused(terrain, geojson):
    path = geojson((SQUARE, {}))
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(InputError, match=r"line 1, column \d+: is not JSON"):
        read_areas(path, terrain.grid)


@pytest.fixture
def cover(tmp_path):
    """In degrees and with fine cells: class 10 in the west, 20 in the east, 30 in the north."""
    lon, lat = TO_LONLAT(WEST + 100, SOUTH + 100)
    codes = np.full((200, 200), 10, np.uint8)
    codes[:, 100:], codes[:70] = 20, 30
    transform = Affine(3e-5, 0, lon - 3e-3, 0, -2e-5, lat + 2e-3)
    profile = {"width": 200, "height": 200, "count": 1, "dtype": "uint8", "crs": "EPSG:4326"}
    with rasterio.open(tmp_path / "cover.tif", "w", transform=transform, **profile) as out:
        out.write(codes, 1)
    (tmp_path / "classes.csv").write_text("Class;Name;C_rr;Grip\n10;grass;0,05;\n20;mud;0,2;0,35\n")
    return tmp_path / "cover.tif", tmp_path / "classes.csv"


def test_land_cover_on_another_grid_with_areas_on_top(terrain, cover, geojson):
    ice = shapely.box(WEST + 151, SOUTH + 51, WEST + 153, SOUTH + 53)
    with pytest.warns(NavsimWarning, match="classes 30 are not in"):
        surface = read_surface(
            terrain, *cover, geojson((ice, {"Grip": 0.1}), (SQUARE, {"class": 20}))
        )
    spots = [(97, 20), (103, 20), (152, 52), (155, 52), (60, 60), (50, 190)]
    rolling, grip = (
        [value_at(surface, n, *s) for s in spots] for n in ("rolling_coefficient", "grip")
    )
    assert rolling == pytest.approx([0.05, 0.2, 0.2, 0.2, 0.2, np.nan], nan_ok=True)
    assert grip == pytest.approx([np.nan, 0.35, 0.1, 0.35, 0.35, np.nan], nan_ok=True)


def test_land_cover_of_another_place_or_without_its_table_is_refused(terrain, cover):
    elsewhere = Terrain.from_array(np.zeros((9, 9)), 10.0, (400_000, SOUTH), crs="EPSG:32633")
    with pytest.raises(InputError, match="does not overlap"):
        read_surface(elsewhere, *cover)
    with pytest.raises(InputError, match="needs a table"):
        read_surface(terrain, cover[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class,grip\n10,0.5\n10,0.6\n", "line 3: class 10 is listed twice"),
        ("class,grip\n10,50\n", "line 2: grip is 50"),
        ("class,name\n10,grass\n", "says nothing"),
    ],
)
def test_bad_class_tables_are_explained(terrain, cover, text, message):
    cover[1].write_text(text)
    with pytest.raises(InputError, match=message):
        read_surface(terrain, *cover)
