"""One hill gives one terrain, however an agency packs it."""

import json
import shutil
import zipfile

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from rasterio.enums import ColorInterp

from navcore import InputError, LimitError
from navcore.errors import collect_warnings
from navcore.io.inputs import confined_to, track_inputs
from navsim.maps.spec import MapSpec
from terrain import Planes, Terrain, read_terrain, write_planes
from terrain.frames.geojson import feature
from terrain.raster.writer import write_terrain

HILL = np.add.outer(np.arange(30.0), 2 * np.arange(40.0)).astype("float32") + 1500
COP = "Copernicus_DSM_10_N46_00_E007_00"
DELIVERIES = {
    "Copernicus": (
        f"{COP}/DEM/{COP}_DEM.tif",
        *(f"{COP}/AUXFILES/{COP}_{layer}.tif" for layer in ("EDM", "FLM", "HEM", "WBM")),
        f"{COP}/PREVIEW/{COP}_DEM_ABS_QL.tif",
    ),
    "ALOS": tuple(f"N046E007/ALPSMLC30_N046E007_{layer}.tif" for layer in ("DSM", "MSK", "STK")),
    "ALOS 1": tuple(f"N046E007_{layer}.tif" for layer in ("AVE_DSM", "MED_DSM", "AVE_MSK")),
    "ASTER": tuple(f"AST{n}.tif" for n in ("GTMV003_N46E007_dem", "GTMV003_N46E007_num")),
    "3DEP": ("USGS_1M_06_x40y750_AK_North_Slope_2018.tif", "hillshade.tif", "browse/a.tif"),
    "ArcticDEM": tuple(f"40_20_2m_v4.1_{n}.tif" for n in ("dem", "count", "mad", "maxdate")),
    "England": tuple(f"{kind}_SU12ne.tif" for kind in ("DTM", "FZ_DSM", "Intensity")),
    "Germany": ("dgm1_32_500_4000.tif", "dom1_32_500_4000.tif", "ndom50_32_500_4000.tif"),
    "by folder": ("MNT/0500_4000.tif", "MNS/0500_4000.tif", "MNH/0500_4000.tif"),
    "a GIS's": ("north_slope_dem.tif", "dem_slope.tif", "aspect.tif"),
}


def read(source, **options):
    with collect_warnings() as warnings:
        return read_terrain(source, **options), warnings


def packed(folder):
    return shutil.make_archive(f"{folder}_download", "zip", folder)


@pytest.fixture
def deliver(tmp_path, write_raster):
    def write(heights, *others):
        for name in (heights, *others):
            (tmp_path / "tiles" / name).parent.mkdir(parents=True, exist_ok=True)
            write_raster(HILL if name == heights else HILL * 0 + 1, f"tiles/{name}")
        return tmp_path / "tiles"

    return write


@pytest.mark.parametrize("product", DELIVERIES)
def test_the_heights_are_taken_and_named(deliver, product):
    heights, *others = DELIVERIES[product]
    folder = deliver(heights, *others)
    for source in (folder, packed(folder)):
        terrain, (warning,) = read(source)
        assert np.array_equal(terrain.heights_m, HILL)
        assert f"the heights are those of {heights.rpartition('/')[2]}; passed over" in warning


def test_srtm_and_ascii_grids_in_a_folder_of_zips(tmp_path):
    with zipfile.ZipFile(tmp_path / "NASADEM_HGT_n46e007.zip", "w", zipfile.ZIP_DEFLATED) as tile:
        tile.writestr("n46e007.hgt", np.full((1201, 1201), 7, ">i2").tobytes())
        for name in ("n46e007.num", "n46e007.swb", "__MACOSX/._n46e007.hgt"):
            tile.writestr(name, bytes(100))
    assert read(tmp_path)[0].height_range_m == (7, 7)
    header = "ncols 2\nnrows 2\nxllcorner {}\nyllcorner 4e6\ncellsize 10\n"
    with zipfile.ZipFile(tmp_path / "grids.zip", "w") as grids:
        grids.writestr("a.asc", header.format(500_000) + "1 2\n3 4\n")
        grids.writestr("b.asc", header.format(500_020) + "5,5 NA\n7 8\n")
        for name in ("a.prj", "b.prj"):
            grids.writestr(name, rasterio.CRS.from_epsg(32611).to_wkt())
    terrain, warnings = read(tmp_path / "grids.zip")
    np.testing.assert_equal(terrain.heights_m, [[1, 2, 5.5, np.nan], [3, 4, 7, 8]])
    assert (terrain.frame.crs_name, warnings) == ("WGS 84 / UTM zone 11N", [])


def test_a_zip_is_uploaded_whole_and_read_within_its_bundle(deliver, tmp_path):
    archive = packed(deliver(*DELIVERIES["Copernicus"]))
    spec, bundle = MapSpec.of(archive).bundled()
    assert list(spec.paths) == list(bundle) == ["tiles_download.zip"]
    with confined_to(tmp_path):
        assert np.array_equal(read(spec.paths)[0].heights_m, HILL)


def test_layers_without_telling_names_are_told_by_their_headers(deliver, write_raster):
    folder = deliver("z.tif")
    write_raster(np.ones(HILL.shape, "uint8"), "tiles/a.tif")
    write_raster(np.ones((3, 9, 9), "uint8"), "tiles/b.tif", crs=None)
    terrain = read(folder)[0]
    write_planes(Planes(terrain), folder / "c.tif")
    write_terrain(Terrain(terrain.heights_m + 1, terrain.grid), folder / "d.tif")
    with track_inputs() as files:
        assert np.array_equal(read(folder)[0].heights_m, HILL)
    assert [path.name for path in files.values()] == ["z.tif"]
    with pytest.raises(InputError, match="plane of slope, not heights"):
        read(folder / "c.tif")


def test_what_cannot_be_told_is_asked(deliver, write_raster, tmp_path):
    folder = deliver("M_25DN2.tif", "R_25DN2.tif")
    with pytest.raises(InputError, match=r"M_25DN2.tif and .*R_25DN2.tif cover the same ground"):
        read(folder)
    with pytest.raises(InputError, match="name the files"):
        MapSpec.of(folder).bundled()
    write_raster(HILL + 0.3, "tiles/R_25DN2.tif")  # another year's survey
    assert np.array_equal(read(folder)[0].heights_m, HILL)
    mask = write_raster(HILL, f"masks/{COP}_HEM.tif")
    with pytest.raises(InputError, match="holds no heights, only masks"):
        read(mask.parent)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "int32", "uint16"])
def test_an_alpha_band_of_any_type_marks_voids(write_raster, dtype):
    shown = HILL > 1520
    bands = np.array([HILL * shown, 255 * shown], dtype)
    path = write_raster(
        bands, alpha="YES", tags={"colorinterp": [ColorInterp.gray, ColorInterp.alpha]}
    )
    np.testing.assert_equal(read(path)[0].heights_m, np.where(shown, HILL, np.nan))


ARCINFO = "Projection UTM\nZone 11\nDatum NAD83\nUnits METERS\nZunits {}\nParameters\n"


@pytest.mark.parametrize(
    ("side", "text", "unit_m"),
    [
        ("dem.prj", ARCINFO.format("FEET"), 0.3048),
        ("dem.prj", ARCINFO.format("100.0"), 0.01),
        ("dem.prj", ARCINFO.format("NO"), 1),
        ("dem.asc.xml", "<metadata><altunits>U.S. survey feet</altunits></metadata>", 1200 / 3937),
    ],
)
def test_a_side_file_gives_the_unit_of_heights(write_raster, tmp_path, side, text, unit_m):
    path = write_raster(HILL, "tiles/dem.asc", driver="AAIGrid")
    (path.parent / side).write_text(text)
    for source in (path, packed(path.parent)):
        assert read(source)[0].heights_m == pytest.approx(HILL * unit_m, rel=1e-6)
    assert side in MapSpec.of(path).bundled()[1]
    assert np.array_equal(read(path, z_unit="m")[0].heights_m, HILL)


def plane_tile(write_raster, name, west, north, step):
    lon, lat = (
        west + step * (np.arange(round(0.06 / step)) + 0.5),
        north - 1e-3 * np.arange(0.5, 40),
    )
    heights = 1000 + 7000 * ((lon - 7) % 360 % 172.9)[None] + 11000 * (lat - round(north))[:, None]
    transform = Affine(step, 0, west, 0, -1e-3, north)
    return write_raster(heights.astype("float32"), name, transform, "EPSG:4326")


def test_no_ledge_where_the_spacing_changes(write_raster):
    tiles = [
        plane_tile(write_raster, f"{north}_{west}.tif", west, north, step)
        for north, step in ((50.04, 1.5e-3), (50, 1e-3))
        for west in (7, 7.06)
    ]
    slope = Planes(read(tiles)[0]).slope
    assert slope.shape == (80, 120)
    assert slope == pytest.approx(np.median(slope), rel=0.002)


def test_tiles_join_across_the_antimeridian(write_raster):
    tiles = [plane_tile(write_raster, f"{x}.tif", x, -17, 1e-3) for x in (-180, 179.94)]
    terrain = read(tiles)[0]
    assert (terrain.heights_m.shape, terrain.nodata_fraction) == ((40, 120), 0)
    assert np.diff(terrain.heights_m) == pytest.approx(7, abs=0.01)
    assert read(tiles, window=(-179.99, -18, -179.98, -17))[0].heights_m.shape == (40, 10)

    def written(shape):
        text = json.dumps(feature(terrain.frame, shape.__geo_interface__, {})["geometry"])
        return shapely.from_geojson(text)

    ring = shapely.box(179.95, -17.03, 180.05, -17.01) - shapely.Point(180.01, -17.02).buffer(0.002)
    line = shapely.LineString([(179.95, -17.03), (180.05, -17.01), (179.99, -17.01)])
    assert written(ring).area == pytest.approx(ring.area, rel=1e-6)
    assert written(line).length == pytest.approx(line.length)
    assert [len(written(shape).geoms) for shape in (ring, line)] == [2, 3]


def test_different_vertical_systems_are_not_joined(write_raster):
    beside = Affine(10, 0, 500_400, 0, -10, 4_000_000)
    geoid = write_raster(HILL, "a.tif", crs="EPSG:32611+5773")
    for crs in ("EPSG:32611+5773", "EPSG:32611"):
        terrain = read([geoid, write_raster(HILL, "b.tif", beside, crs)])[0]
        assert np.array_equal(terrain.heights_m, np.hstack([HILL, HILL]))
    with pytest.raises(InputError, match=r"a.tif.*EGM96.*b.tif.*North American Vertical"):
        read([geoid, write_raster(HILL, "b.tif", beside, "EPSG:32611+5703")])


@pytest.mark.parametrize("vertical", [5715, 6360], ids=["depth", "feet"])
def test_heights_come_back_as_they_were_written(write_raster, tmp_path, vertical):
    terrain = read(write_raster(HILL, crs=f"EPSG:32611+{vertical}"))[0]
    assert terrain.heights_m[0, 0] == pytest.approx({5715: -1500, 6360: 457.2}[vertical], abs=0.01)
    write_terrain(terrain, tmp_path / "again.tif")
    assert np.array_equal(read(tmp_path / "again.tif")[0].heights_m, terrain.heights_m)


def test_a_ballpark_datum_shift_is_named(write_raster):
    london = Affine(10, 0, 530_000, 0, -10, 180_000)
    grid = "+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps="
    (warning,) = read(write_raster(HILL, transform=london, crs=f"{grid}airy"))[1]
    assert "Ballpark geographic offset" in warning
    for crs in ("EPSG:27700", f"{grid}GRS80"):
        assert read(write_raster(HILL, transform=london, crs=crs))[1] == []


def test_small_tiles_do_not_make_a_vast_mosaic(write_raster):
    near = write_raster(HILL, "near.tif", Affine(1, 0, 500_000, 0, -1, 4_000_000))
    far = write_raster(HILL, "far.tif", Affine(1, 0, 515_000, 0, -1, 4_015_000))
    coarse = write_raster(HILL, "coarse.tif", Affine(400, 0, 500_000, 0, -400, 4_000_000))
    with pytest.raises(LimitError, match="lie far apart"):
        read([near, far])
    with pytest.raises(LimitError, match="differ much in cell size"):
        read([near, coarse], cell_size_m=100)
    window = (500_000, 3_999_900, 500_100, 4_000_000)
    assert read([near, coarse], window=window)[0].heights_m.shape == (100, 100)
