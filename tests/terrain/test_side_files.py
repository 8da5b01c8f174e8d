"""Of the files beside a raster, its inputs are those that change what is read."""

import shutil

import numpy as np
import pytest
import rasterio
import rasterio.shutil

from navcore.io.inputs import track_inputs
from terrain import read_terrain

RAMP = np.add.outer(np.arange(30.0), 2 * np.arange(40.0)).astype("float32") + 100
VENDORS_METADATA = [
    *("summary.txt", "dem_metadata.txt", "dem_MTL.txt", "dem.IMD", "dem.RPB", "dem_rpc.txt"),
    *("METADATA.DIM", "dem.pass", "dem_metadata.xml", "dem.pvl", "dem.txt"),
]


def inputs_of(path):
    """Also checks that those files alone give the same terrain."""
    with track_inputs() as files:
        terrain = read_terrain(path)
    (alone := path.parent / "alone").mkdir(exist_ok=True)
    for file in files.values():
        shutil.copy(file, alone)
    again = read_terrain(alone / path.name)
    assert (again.digest, again.frame) == (terrain.digest, terrain.frame)
    return {file.name for file in files.values()}


@pytest.mark.parametrize("name", VENDORS_METADATA)
def test_a_vendors_metadata_is_no_input(write_raster, name):
    path = write_raster(RAMP)
    path.with_name(name).write_text("private")
    assert inputs_of(path) == {"dem.tif"}


def test_overviews_and_statistics_are_left_out_and_a_mask_is_kept(write_raster):
    path = write_raster(RAMP)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False, TIFF_USE_OVR=True):
        with rasterio.open(path, "r+") as dataset:
            dataset.build_overviews([2])
            dataset.write_mask(RAMP > 110)
        with rasterio.open(path) as dataset:
            dataset.stats()
    assert {"dem.tif.ovr", "dem.tif.aux.xml"} <= {file.name for file in path.parent.iterdir()}
    assert inputs_of(path) == {"dem.tif", "dem.tif.msk"}


@pytest.mark.parametrize(
    "element", ["<Scale>2</Scale>", "<NoDataValue>100</NoDataValue>", "<UnitType>ft</UnitType>"]
)
def test_what_changes_heights_is_kept(write_raster, element):
    path = write_raster(RAMP)
    text = f'<PAMDataset><PAMRasterBand band="1">{element}</PAMRasterBand></PAMDataset>'
    path.with_name("dem.tif.aux.xml").write_text(text)
    assert inputs_of(path) == {"dem.tif", "dem.tif.aux.xml"}


@pytest.mark.filterwarnings("ignore:.*no coordinate system")
def test_a_world_file_is_kept(write_raster):
    path = write_raster(RAMP, profile="BASELINE", tfw="YES")
    path.with_name("dem.tif.aux.xml").unlink()
    assert inputs_of(path) == {"dem.tif", "dem.tfw"}


def test_a_vrt_brings_its_sources_and_their_headers(write_raster, tmp_path):
    rasterio.shutil.copy(write_raster(RAMP, "dem.bil", driver="EHdr"), tmp_path / "v.vrt", "VRT")
    assert inputs_of(tmp_path / "v.vrt") >= {"v.vrt", "dem.bil", "dem.hdr"}
