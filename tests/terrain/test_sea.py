"""The sea of SRTM, DTED and Copernicus tiles."""

import numpy as np
import pytest
import rasterio
from affine import Affine

from navcore.errors import InputError, NoRouteError
from planners import TerrainRouter
from terrain import read_terrain
from terrain.coast import sea_of

COPERNICUS = "Copernicus_DSM_COG_30_N52_00_E004_00"


def write(path, cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    place = {"crs": "EPSG:4326", "transform": Affine(1 / 1200, 0, 4, 0, -1 / 1200, 53)}
    with rasterio.open(path, "w", "GTiff", *cells.shape[::-1], 1, dtype=cells.dtype, **place) as f:
        f.write(cells, 1)
    return path


@pytest.fixture
def strait():
    heights = np.full((60, 60), 2.5, np.float32)
    heights[:, 25:35] = 0
    return heights


def test_a_polder_in_an_srtm_tile_is_land_and_an_inlet_is_sea(tmp_path):
    heights = np.random.default_rng(1).normal(-0.5, 1.2, (1201, 1201)).round()
    heights[:, :310], heights[:, :300], heights[600, 300:308] = 3, 0, 0
    expected = (heights == 0) & (np.arange(1201) < 310)
    heights.astype(">i2").tofile(path := tmp_path / "N52E004.hgt")
    terrain = read_terrain(path)
    assert np.array_equal(sea_of(terrain), expected)
    assert np.array_equal(terrain.heights_m, heights)
    assert TerrainRouter(terrain).route((4.5, 52.5), (4.52, 52.52)).ok
    inlet = read_terrain(path, window=(4.252, 52.49, 4.27, 52.51))
    assert sea_of(inlet).sum() == 6
    assert sea_of(read_terrain(path, cell_size_m=300)).mean() == pytest.approx(0.25, abs=0.005)
    assert sea_of(read_terrain(path, sea="open")) is None


@pytest.mark.parametrize(
    ("name", "sea", "is_closed"),
    [
        (f"{COPERNICUS}_DEM.tif", "auto", True),
        ("n52_e004_3arc_v2.tif", "auto", True),
        ("plain.tif", "auto", False),
        ("plain.tif", "closed", True),
    ],
)
def test_only_the_products_have_a_sea_by_default(tmp_path, strait, name, sea, is_closed):
    router = TerrainRouter(read_terrain(write(tmp_path / name, strait), sea=sea))
    assert np.array_equal(router.blocked, (strait == 0) & is_closed)
    if is_closed:
        with pytest.raises(NoRouteError, match=r"the sea lies between.*--sea open"):
            router.route((4.005, 52.98), (4.045, 52.98))
        with pytest.raises(InputError, match="is on the sea"):
            router.route((4.005, 52.98), (4.025, 52.98))


@pytest.mark.parametrize("folder", ["DEM", "DEM/AUXFILES", "AUXFILES"])
def test_the_water_mask_decides_and_is_not_read_as_heights(tmp_path, strait, folder):
    mask = np.zeros(strait.shape, np.uint8)
    mask[:30, 25:35], mask[50:, :5] = 1, 2
    write(tmp_path / "DEM" / f"{COPERNICUS}_DEM.tif", strait)
    write(tmp_path / folder / f"{COPERNICUS}_WBM.tif", mask)
    terrain = read_terrain(tmp_path)
    assert np.array_equal(terrain.heights_m, strait)
    assert np.array_equal(sea_of(terrain), mask == 1)


def test_a_survey_that_lies_over_a_tile_is_land(tmp_path, strait):
    survey = write(tmp_path / "survey.tif", strait[:20])
    sea = sea_of(read_terrain([survey, write(tmp_path / f"{COPERNICUS}_DEM.tif", strait)]))
    assert np.array_equal(sea, (strait == 0) & (np.arange(60) >= 20)[:, None])


def test_a_route_on_sao_tome_stays_on_land(shared_data):
    path = shared_data / "terrain" / "n00_e006_3arc_v2.dt1"
    terrain = read_terrain(path, window=(6.4, 0.0, 6.8, 0.45))
    points = TerrainRouter(terrain).route((6.70, 0.37), (6.66, 0.17)).path
    with rasterio.open(path) as tile:
        places = zip(*terrain.frame.to_map(points["x_m"], points["y_m"]), strict=True)
        assert all(tile.read(1)[tuple(np.transpose([tile.index(*at) for at in places]))] != 0)
