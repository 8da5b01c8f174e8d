"""Rasters and coordinate systems in an upload must not lead to files outside it."""

import zipfile

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil

from navcore import InputError
from navcore.io.inputs import confined_to
from sumo_import.network.location import read_location
from terrain import read_terrain
from terrain.frames.geodesy import parse_crs, transformer
from terrain.raster.received import is_own_member
from terrain.raster.source import open_raster

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

RAMP = np.add.outer(np.arange(30.0), 2 * np.arange(40.0)).astype("float32") + 100
HGT = np.full((1201, 1201), 7, ">i2").tobytes()


@pytest.fixture
def bundle(write_raster):
    return write_raster(RAMP, "bundle/dem.tif").parent


@pytest.fixture
def outside(write_raster):
    return write_raster(np.ones(RAMP.shape, "uint8"), "outside.tif")


def read_confined(bundle, name="dem.tif"):
    with confined_to(bundle):
        return read_terrain(name)


@pytest.mark.parametrize(
    "name", ["dem.tif.msk", "dem.tif.OVR", "DEM.tif.ovr.ovr", "dem.aux", "dem.tif.aux", "dem.rrd"]
)
def test_a_side_file_that_is_really_a_vrt_is_refused(bundle, outside, name):
    rasterio.shutil.copy(outside, bundle / name, driver="VRT")
    with pytest.raises(InputError, match=f"^{name}: is not a TIFF or ERDAS side file"):
        read_confined(bundle)


@pytest.mark.parametrize(
    "config", [{"TIFF_USE_OVR": True}, {"USE_RRD": True, "TIFF_USE_OVR": True}]
)
def test_real_masks_and_overviews_are_read(bundle, config):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False, **config):
        with rasterio.open(bundle / "dem.tif", "r+") as dataset:
            dataset.build_overviews([2])
        with rasterio.open(bundle / "dem.tif", "r+") as dataset:
            dataset.write_mask(RAMP > 100)
    assert len(list(bundle.iterdir())) >= 3
    assert read_confined(bundle).height_range_m == (101, 207)


@pytest.mark.parametrize("name", ["dem.tif", "dem.tif.ovr"])
def test_metadata_that_names_an_overview_file_is_refused(bundle, outside, write_raster, name):
    write_raster(RAMP, f"bundle/{name}")
    (bundle / f"{name}.aux.xml").write_text(
        '<PAMDataset><Metadata domain="OVERVIEWS">'
        f'<MDI key="OVERVIEW_FILE">{outside}</MDI></Metadata></PAMDataset>'
    )
    with pytest.raises(InputError, match=f"^{name}: its OVERVIEWS metadata names another file"):
        read_confined(bundle)


def test_a_packed_tile_is_read_only_if_it_is_alone(bundle):
    path = bundle / "N42E001.hgt.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("N42E001.hgt", HGT)
    assert read_confined(bundle, path.name).height_range_m == (7, 7)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("N42E001.hgt.msk", "<VRTDataset/>")
    with pytest.raises(InputError, match="holds 2 files"):
        read_confined(bundle, path.name)


def test_only_a_file_s_own_content_may_have_a_virtual_name(tmp_path):
    path = tmp_path / "a.zip"
    assert is_own_member(f"/vsizip/{path}/a.hgt", path)
    for name in (f"/vsizip/{path}/../b.zip/a.hgt", f"/vsizip/{tmp_path}/b.zip/a.hgt", "/vsimem/a"):
        assert not is_own_member(name, path)


def test_gdal_s_network_access_is_off(bundle):
    with confined_to(bundle), open_raster("dem.tif"):
        assert rasterio.env.getenv()["CPL_VSIL_CURL_ALLOWED_FILENAME"] == "none"


UTM = "+proj=utm +zone=31 +ellps=WGS84"
GRIDDED = pyproj.CRS(f"{UTM} +nadgrids=@./absent.gsb")


@pytest.mark.parametrize(
    "text",
    [
        "+init=./systems:1",
        f"{UTM} +nadgrids=@./absent.gsb",
        f"{UTM} +nadgrids = @null , ../absent.gsb",
        f'{UTM} +geoidgrids="a b/../absent.gtx"',
        f'{UTM} +nadgrids=@a"],./absent.gsb',
        "+proj=tinshift +file=sub/absent.json",
        "+proj=defmodel +model=~/absent.json",
        GRIDDED.to_wkt(),
        GRIDDED.to_wkt("WKT1_GDAL"),
        pyproj.CRS(4326).to_json(),
    ],
    ids=range(10),
)
def test_a_received_system_may_not_name_a_file(tmp_path, text):
    with confined_to(tmp_path):
        for read in (parse_crs, lambda text: read_location({"projParameter": text}, "net")):
            if "geoidgrids" not in text or read is parse_crs:  # networks drop those
                with pytest.raises(InputError, match="may name a file"):
                    read(text)


def test_a_system_that_was_read_before_is_refused_all_the_same(tmp_path):
    text = GRIDDED.srs
    transformer(text, text)
    with confined_to(tmp_path), pytest.raises(InputError, match="may name a file"):
        parse_crs(text)
    with confined_to(tmp_path), pytest.raises(InputError, match="may name a file"):
        transformer(text, text)


@pytest.mark.filterwarnings("ignore:'.init:FutureWarning")
def test_usual_systems_are_accepted_in_an_upload(tmp_path):
    geoid = pyproj.CRS(f"{UTM} +geoidgrids=egm96_15.gtx")
    texts = ["+init=epsg:32631", f"{UTM} +nadgrids=@null +units=m", geoid.to_wkt("WKT1_GDAL")]
    texts += [
        pyproj.CRS(code).to_wkt(form)
        for code in (3857, 7415)
        for form in ("WKT1_GDAL", "WKT2_2019")
    ]
    with confined_to(tmp_path):
        assert all(parse_crs(text).is_projected for text in texts)
