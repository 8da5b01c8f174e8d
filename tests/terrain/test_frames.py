import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from navcore import InputError
from navcore.kernels.jit import kernel
from terrain import Frame, Terrain
from terrain.sampling import cell_at, height_at, world_at

HEIGHTS = np.random.default_rng(1).uniform(0, 500, (50, 60)).astype("float32")
DEGREES = Terrain.from_array(HEIGHTS, (1 / 60, 1 / 50), (1, 42), crs="EPSG:4326")
UTM = Terrain.from_array(HEIGHTS, 10, (500_000, 4_000_000), crs="EPSG:32611")


@kernel
def probe(ground, row, col):
    x_m, y_m = world_at(ground.cells, row, col)
    return (x_m, y_m), cell_at(ground.cells, x_m, y_m), height_at(ground, x_m, y_m)


@given(st.floats(1, 1.99), st.floats(42, 42.99), st.floats(0, 360))
def test_world_distances_are_geodesic_across_a_whole_tile(lon, lat, azimuth):
    lon2, lat2, _ = pyproj.Geod(ellps="WGS84").fwd(lon, lat, azimuth, 500)
    x, y = DEGREES.frame.to_world([lon, lon2], [lat, lat2])
    assert np.hypot(x[1] - x[0], y[1] - y[0]) == pytest.approx(500, rel=2e-4)
    assert DEGREES.frame.to_lonlat(x[0], y[0]) == pytest.approx((lon, lat), abs=1e-10)


def test_within_tolerance_the_world_is_the_map():
    assert UTM.frame.to_world(500_001.5, 4_000_002.25) == (500_001.5, 4_000_002.25)


@pytest.mark.parametrize("terrain", [DEGREES, UTM])
@given(st.integers(0, 48), st.integers(0, 58), st.floats(0.1, 0.9))
def test_kernels_sample_as_scipy_does(terrain, row, col, part):
    row, col = row + part, col + 1 - part
    (x, y), cell, (height, east, north) = probe(terrain.ground(), row, col)

    def expected(x, y):
        return ndimage.map_coordinates(HEIGHTS, terrain.grid.to_cell([x], [y]), float, 1)[0]

    assert cell == pytest.approx((row, col), abs=1e-8)
    assert height == pytest.approx(expected(x, y), abs=1e-3)
    assert east == pytest.approx((expected(x + 0.1, y) - expected(x - 0.1, y)) / 0.2, abs=1e-4)
    assert north == pytest.approx((expected(x, y + 0.1) - expected(x, y - 0.1)) / 0.2, abs=1e-4)


def test_wheels_find_ground_on_voids_and_off_the_map():
    terrain = Terrain.from_array([[1, 1, 1], [1, np.nan, 1], [1, 1, 1]])
    for row in (1.0, -40.0, np.nan):
        assert probe(terrain.ground(), row, 1.0)[2][0] == 1
    assert np.isnan(terrain.heights_at([1.5, 9], 1.5)).all()


@pytest.mark.parametrize(
    ("terrain", "point", "coordinates", "remedy"),
    [
        (DEGREES, (42.5, 1.5), "map", "latitude and longitude look swapped: try 1.5,42.5"),
        (DEGREES, (1.5, 42.5), "latlon", "look swapped"),
        (UTM, (-116.998, 36.146), "map", "add --lonlat"),
        (UTM, (36.146, -116.998), "map", "add --latlon"),
        (UTM, (36.146, -116.998), "lonlat", "look swapped"),
        (UTM, (0, 0), "map", "spans x 500000 to 500600"),
        (UTM, (np.nan, 0), "map", "finite"),
        (Terrain.from_array(HEIGHTS), (1, 2), "lonlat", "no coordinate system"),
    ],
)
def test_a_point_off_the_map_gets_a_remedy(terrain, point, coordinates, remedy):
    with pytest.raises(InputError, match=remedy):
        terrain.grid.locate(point, coordinates)


def test_an_offset_frame_reaches_longitude_and_latitude():
    frame = Frame("EPSG:32611", offset=(-500_000, -4_000_000))
    assert frame.to_lonlat(0, 0)[0] == pytest.approx(-117)
    assert frame.crs_to_map(*frame.to_lonlat(30, 40)) == pytest.approx((30, 40))


def test_a_global_raster_has_slopes_but_no_flat_frame():
    globe = Terrain.from_array(np.zeros((18, 36)), 10, (-180, -90), crs="EPSG:4326")
    assert globe.grid.cell_size_m[0] == pytest.approx(1.106e6, rel=1e-3)
    with pytest.raises(InputError, match="--window"):
        globe.ground()
