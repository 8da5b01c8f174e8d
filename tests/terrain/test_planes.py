import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread
from scipy import ndimage

from navcore import InputError
from terrain import Planes, Terrain, write_planes


def rough(seed=0):
    return np.random.default_rng(seed).normal(0, 1, (20, 25)).astype("float32")


@given(st.integers(0, 1000), st.floats(0.5, 30), st.floats(0.5, 30))
def test_slope_is_horns(seed, size_x, size_y):
    heights = rough(seed).astype(float)
    east, north = Planes(Terrain.from_array(heights, (size_x, size_y))).gradient[:, 1:-1, 1:-1]
    assert east == pytest.approx(ndimage.sobel(heights, 1)[1:-1, 1:-1] / 8 / size_x, abs=1e-6)
    assert north == pytest.approx(-ndimage.sobel(heights, 0)[1:-1, 1:-1] / 8 / size_y, abs=1e-6)


def test_a_plane_keeps_its_slope_beside_voids_and_edges():
    heights = np.tile(0.75 * np.arange(10.0), (8, 1))
    heights[3:5, 4] = np.nan
    planes, void = Planes(Terrain.from_array(heights), slope_limit=1.0), np.isnan(heights)
    assert planes.slope[~void] == pytest.approx(0.75)
    assert planes.grade_cost[~void] == pytest.approx(0.6 / np.sqrt(0.5))
    assert (planes.grade_cost[void] == 1).all()
    assert (planes.infeasible == void).all()
    stricter = planes.with_limit(0.7)
    assert stricter.infeasible.all()
    assert stricter.slope is planes.slope


def test_over_a_footprint_a_kerb_is_passable_and_a_thin_wall_is_not():
    heights = np.zeros((60, 200))
    heights[:, 50:] = 0.2
    heights[:, 150] = 2.5
    terrain = Terrain.from_array(heights, 0.1)
    assert Planes(terrain, 0.6).infeasible[:, :100].any()
    judged = Planes(terrain, 0.6, footprint_m=2.5).infeasible
    assert not judged[:, :100].any()
    assert judged[:, 100:].any(axis=1).all()


def test_planes_are_written_with_their_georeference(tmp_path):
    terrain = Terrain.from_array(rough(), 2, (500_000, 4e6), crs="EPSG:32611")
    planes = Planes(terrain, 0.3)
    write_planes(planes, tmp_path / "planes.tif")
    with rasterio.open(tmp_path / "planes.tif") as written:
        assert (written.crs.to_epsg(), written.transform) == (32611, terrain.grid.transform)
        assert (
            written.read(written.descriptions.index("infeasible") + 1) == planes.infeasible
        ).all()
    write_planes(planes, tmp_path / "planes.png")
    assert (
        abs(imread(tmp_path / "planes.png")[..., :3] - (0.843, 0.098, 0.11)).max(2) < 0.01
    ).any()
    with pytest.raises(InputError, match=r"\.tif or \.png"):
        write_planes(planes, tmp_path / "planes.jpg")
    assert len(list(tmp_path.iterdir())) == 2
