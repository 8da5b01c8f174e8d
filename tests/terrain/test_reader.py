import csv
import re

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
from affine import Affine

from navcore import InputError, LimitError, NavsimWarning
from navcore.errors import CancelledError
from navcore.io.inputs import confined_to, track_inputs
from navcore.jobs import Job
from terrain import Planes, Terrain, read_terrain
from terrain.raster import ascii_grid, mosaic

RAMP = np.add.outer(np.arange(30.0), 2 * np.arange(40.0)).astype("float32") + 100


@pytest.mark.filterwarnings("ignore:.*no coordinate system")
def test_real_rasters_match_their_reference(shared_data):
    with (shared_data / "terrain/reference.csv").open() as file:
        references = list(csv.DictReader(file))
    assert len(references) == 9
    for reference in references:
        found = Planes(read_terrain(shared_data / "terrain" / reference["file"])).summary()
        for key in ("height_min_m", "height_max_m"):
            assert found[key] == pytest.approx(float(reference[key]), abs=0.01), reference
        for key in ("slope_median", "slope_p95", "nodata_fraction"):
            assert found[key] == pytest.approx(float(reference[key]), 0.005, 1e-4), reference


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.001, 0, 10, 0, -0.0004, 60)),
        ("EPSG:4326", Affine(0.001, 0, 10, 0, 0.001, -45)),
        ("EPSG:4326", Affine(0.001, 0, 179.98, 0, -0.001, -17)),
        ("EPSG:3857", Affine(30, 0, 1e6, 0, -30, 8e6)),
        ("EPSG:3035", Affine(25, 0, 2.7e6, 0, -25, 1.9e6)),
        ("EPSG:3413", Affine(32, 0, -2e5, 0, -32, -3.2e6)),
        ("EPSG:2226", Affine(30, 0, 6.9e6, 0, -30, 2.2e6)),
        ("EPSG:32611", Affine.translation(5e5, 4e6) @ Affine.rotation(25) @ Affine.scale(10, -4)),
    ],
    ids=["degrees", "south-up", "antimeridian", "mercator", "sheared", "polar", "feet", "rotated"],
)
def test_slope_and_distance_are_true_in_any_system(write_raster, crs, transform):
    cols, rows = np.meshgrid(np.arange(40) + 0.5, np.arange(30) + 0.5)
    to_lonlat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
    lon, lat = to_lonlat.transform(*(transform @ (cols, rows)))
    local = pyproj.Proj(proj="aeqd", lon_0=lon[15, 20], lat_0=lat[15, 20], ellps="WGS84")
    east, north = local(lon, lat)
    terrain = read_terrain(
        write_raster(0.3 * east + 0.4 * north, "a.tif", transform, crs), z_unit="m"
    )
    assert Planes(terrain).slope == pytest.approx(0.5, rel=1.5e-3)
    x, y = terrain.grid.to_world([0, 29], [0, 39])
    true_m = np.hypot(east[0, 0] - east[-1, -1], north[0, 0] - north[-1, -1])
    assert np.hypot(x[1] - x[0], y[1] - y[0]) == pytest.approx(true_m, rel=1e-3)
    corner = terrain.grid.locate(((lon[29, 39] + 180) % 360 - 180, lat[29, 39]), "lonlat")
    assert terrain.grid.cell_holding(*corner) == (29, 39)


@pytest.mark.parametrize(
    ("cells", "profile"),
    [
        (RAMP / 0.3048, {"tags": {"units": ["Feet"]}}),
        (RAMP * 3937 / 1200, {"tags": {"units": ["US survey foot"]}}),
        (RAMP * 3937 / 1200, {"crs": "EPSG:26911+6360"}),
        (((RAMP - 150) * 100).astype("int16"), {"tags": {"scales": [0.01], "offsets": [150]}}),
        (-RAMP, {"crs": "EPSG:26911+5715"}),  # depths
        (RAMP.astype("uint16"), {}),
        (RAMP, {"driver": "HFA", "name": "dem.img"}),
        (RAMP, {"driver": "AAIGrid", "name": "dem.asc"}),
    ],
)
def test_heights_come_out_in_metres(write_raster, cells, profile):
    assert read_terrain(write_raster(cells, **profile)).heights_m == pytest.approx(RAMP, abs=1e-4)


def test_unstated_heights_in_a_feet_system_are_feet_with_a_warning(write_raster):
    path = write_raster(RAMP, crs="EPSG:2226", transform=Affine(30, 0, 6.9e6, 0, -30, 2.2e6))
    with pytest.warns(NavsimWarning, match="--z-unit"):
        assert read_terrain(path).height_range_m[0] == pytest.approx(30.48, abs=1e-3)
    assert read_terrain(path, z_unit="m").height_range_m[0] == 100


@pytest.mark.filterwarnings("ignore:.*not tagged as no-data")
@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize(
    ("value", "dtype"),
    [(np.nan, "f4"), (-3.4e38, "f4"), (32767, "i2"), (-32768, "i2"), (65535, "u2"), (-9999, "f8")],
)
def test_every_kind_of_no_data_is_a_void(write_raster, value, dtype, tagged):
    cells = RAMP.astype(dtype)
    cells[3, 4] = value
    terrain = read_terrain(write_raster(cells, nodata=value if tagged else None))
    assert np.argwhere(np.isnan(terrain.heights_m)).tolist() == [[3, 4]]


def test_a_mask_is_a_void_and_deep_sea_is_not(write_raster):
    path = write_raster((RAMP - 10_099).astype("int16"))
    with rasterio.open(path, "r+") as dataset:
        dataset.write_mask(RAMP < 200)
    terrain = read_terrain(path)
    assert (np.isnan(terrain.heights_m) == (RAMP >= 200)).all()
    assert terrain.height_range_m[0] == -9999


def test_a_folder_of_tiles_is_one_mosaic(write_raster, tmp_path):
    write_raster(RAMP[:, :21], "tiles/west.TIF")
    east = Affine(10, 0, 500_200, 0, -10, 4e6)
    write_raster((RAMP[:20, 20:] * 10).astype("i2"), "tiles/e.tif", east, tags={"scales": [0.1]})
    (tmp_path / "tiles/readme.txt").write_text("two tiles")
    expected = RAMP.copy()
    expected[20:, 21:] = np.nan
    terrain = read_terrain(tmp_path / "tiles")
    np.testing.assert_allclose(terrain.heights_m, expected)
    assert terrain.grid.bounds == (500_000, 3_999_700, 500_400, 4_000_000)


def test_a_coarser_tile_in_another_system_is_warped_onto_the_finest(write_raster):
    degrees = Affine(0.0005, 0, -117.002, 0, -0.0005, 36.147)
    lonlat = degrees @ np.meshgrid(np.arange(24) + 0.5, np.arange(16) + 0.5)
    x, _ = pyproj.Transformer.from_crs(4326, 32611, always_xy=True).transform(*lonlat)
    coarse = write_raster((x - 500_000) / 10, "coarse.tif", degrees, "EPSG:4326")
    terrain = read_terrain([coarse, write_raster(RAMP)])
    assert terrain.grid.cell_size_m == (10, 10)
    assert terrain.heights_at([500_005, 500_605], 3_999_995) == pytest.approx([100, 60.5], abs=0.1)


def test_window_and_cell_size(write_raster, monkeypatch):
    monkeypatch.setattr("terrain.raster.mosaic.STRIP_CELLS", 100)
    path = write_raster(RAMP)
    window = (500_100, 3_999_800, 500_300, 4_100_000)
    assert (read_terrain(path, window=window).heights_m == RAMP[:20, 10:30]).all()
    coarse = read_terrain(path, cell_size_m=20)
    assert coarse.heights_m == pytest.approx(RAMP.reshape(15, 2, 20, 2).mean(axis=(1, 3)))
    with pytest.raises(InputError, match=r"window misses.*500000,3999700"):
        read_terrain(path, window=(0, 0, 1, 1))


def test_past_the_limit_both_remedies_fit(write_raster, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_RASTER_CELLS", "400")
    path = write_raster(RAMP)
    with pytest.raises(LimitError) as refusal:
        read_terrain(path)
    window, size = re.search(r"--window (\S+), use --cell-size (\d+)", str(refusal.value)).groups()
    for remedy in ({"window": window.split(",")}, {"cell_size_m": size}):
        assert 200 < read_terrain(path, **remedy).heights_m.size <= 400


def test_a_header_that_claims_a_trillion_cells_is_refused_unread(tmp_path):
    path = tmp_path / "huge.asc"
    path.write_text("ncols 1000000\nnrows 1000000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3\n")
    with pytest.raises(LimitError):
        read_terrain(path, crs="local")


@pytest.mark.parametrize(
    ("name", "driver"), [("a.tif", "GTiff"), ("a.img", "HFA"), ("a.asc", "AAIGrid")]
)
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_truncated_raster_is_refused(write_raster, name, driver, share):
    path = write_raster(np.tile(RAMP, (8, 8)), name, driver=driver)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=rf"{name}.*cut short"):
        read_terrain(path)


def test_what_is_not_a_terrain_is_named(write_raster, tmp_path):
    with pytest.raises(InputError, match="RGB"):
        read_terrain(write_raster(np.zeros((3, 4, 4), "uint8")))
    with pytest.raises(InputError, match="no cell has a height"):
        read_terrain(write_raster(np.zeros((4, 4), "int16"), nodata=0))
    with pytest.raises(InputError, match="no such raster"):
        read_terrain(tmp_path / "absent.tif")
    with pytest.raises(InputError, match="not a place in"):
        read_terrain(write_raster(RAMP), crs="EPSG:4326")


def test_without_a_system_cells_are_metres_unless_they_look_like_degrees(write_raster):
    with pytest.warns(NavsimWarning, match="taken as metres"):
        assert read_terrain(write_raster(RAMP, crs=None)).grid.cell_size_m == (10, 10)
    path = write_raster(RAMP, crs=None, transform=Affine(0.001, 0, 1, 0, -0.001, 42))
    with pytest.raises(InputError, match="looks like degrees"):
        read_terrain(path)
    assert read_terrain(path, crs="EPSG:4326").grid.cell_size_m[0] == pytest.approx(111, abs=0.2)


def test_side_files_are_inputs_and_a_received_vrt_is_refused(write_raster, tmp_path):
    with track_inputs() as files:
        read_terrain(write_raster(RAMP, "dem.asc", driver="AAIGrid"))
    assert {"dem.asc", "dem.prj"} <= {file.name for file in files.values()}
    rasterio.shutil.copy(write_raster(RAMP), tmp_path / "v.tif", driver="VRT")
    assert read_terrain(tmp_path / "v.tif").height_range_m == (100, 207)
    with confined_to(tmp_path), pytest.raises(InputError, match="not a raster"):
        read_terrain(tmp_path / "v.tif")


def test_from_array_takes_masks_and_unsigned_heights():
    heights = np.ma.masked_equal(np.array([[9, 6, 3], [9, 6, 0]], "uint16"), 0)
    terrain = Terrain.from_array(heights, cell_size=(3, 5), origin=(10, 20))
    assert terrain.grid.bounds == (10, 20, 19, 30)
    assert Planes(terrain).gradient[0, 0] == pytest.approx(-1)
    assert terrain.nodata_fraction == 1 / 6
    with pytest.raises(InputError, match="2D"):
        Terrain.from_array([1, 2, 3])


GRID = "ncols 3\nnrows 2\nxllcorner 0.5\nyllcorner 0\ncellsize 10\nNODATA_value -9999\n"
GRID += "1.5 2 3\n-4 -9999 6\n"


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        "\ufeffSurvey of the quarry\n\n" + GRID.upper().replace("\n", "\r\n"),
        GRID.replace(".", ",").replace(" ", ";"),
        GRID.replace(" ", ","),
        GRID.replace("\n", "\n\n"),
        GRID.replace("-4 -9999", "\u22124 NA"),
        GRID.replace("-9999", "nan"),
        GRID.replace("-4 -9999", "-4 -nan"),
    ],
)
def test_ascii_grids_as_people_save_them(tmp_path, text):
    (tmp_path / "g.asc").write_text(text, encoding="utf-8")
    (tmp_path / "g.prj").write_text(pyproj.CRS(32631).to_wkt("WKT1_ESRI"))
    terrain = read_terrain(tmp_path / "g.asc")
    np.testing.assert_equal(terrain.heights_m, [[1.5, 2, 3], [-4, np.nan, 6]])
    assert (terrain.grid.bounds[0], "31N" in terrain.frame.crs_name) == (0.5, True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("x", "row 1: 'x' is not a number"),
        ("2 7", "7 values"),
        *((word, "row 1") for word in ("2.1.1", "-", "1-2", "1+2", "e", "1e", "1e2e3", ".", "+")),
    ],
)
def test_what_gdal_would_misread_in_an_ascii_grid_is_refused(tmp_path, wrong, message):
    (tmp_path / "g.asc").write_text(GRID.replace(" 2 ", f" {wrong} "))
    with pytest.raises(InputError, match=message):
        read_terrain(tmp_path / "g.asc", crs="local")


@pytest.mark.parametrize("header", ["cellsize 1-0", "cellsize 10\ncellsize 20"])
def test_a_damaged_header_of_an_ascii_grid_is_refused(tmp_path, header):
    (tmp_path / "g.asc").write_text(GRID.replace("cellsize 10", header))
    with pytest.raises(InputError, match="cellsize"):
        read_terrain(tmp_path / "g.asc", crs="local")


def test_only_an_ascii_grid_that_needs_mending_is_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_MENDED_GRID_BYTES", "20")
    monkeypatch.setattr(ascii_grid, "CHUNK_BYTES", 7)
    (tmp_path / "plain.asc").write_text(GRID.replace("1.5", "nan"))
    assert read_terrain(tmp_path / "plain.asc", crs="local").height_range_m == (-4, 6)
    (tmp_path / "untidy.asc").write_text(GRID.replace(" ", ";"))
    with pytest.raises(LimitError, match="needs mending"):
        read_terrain(tmp_path / "untidy.asc", crs="local")


@pytest.mark.parametrize("text", [GRID, GRID.replace(" ", ";")])
def test_vetting_an_ascii_grid_can_be_cancelled(tmp_path, text):
    (tmp_path / "g.asc").write_text(text)
    job = Job()
    job.cancel()
    with job.active(), pytest.raises(CancelledError):
        ascii_grid.validated_grid(tmp_path / "g.asc")


def test_averaging_reads_a_bounded_number_of_cells_at_once(write_raster, monkeypatch):
    path = write_raster(RAMP)
    whole = read_terrain(path, cell_size_m=70).heights_m
    monkeypatch.setattr(mosaic, "STRIP_CELLS", 100)
    monkeypatch.setenv("NAVSIM_MAX_RASTER_READ_CELLS", "100")
    np.testing.assert_equal(read_terrain(path, cell_size_m=70).heights_m, whole)
    with pytest.raises(LimitError, match="smaller --cell-size"):
        read_terrain(path, cell_size_m=110)
