"""Opens a raster file of any kind, with GDAL's complaints turned into clear errors."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from navcore.errors import InputError
from navcore.files import PathLike
from navcore.inputs import input_path, is_confined
from terrain.raster.ascii_grid import vetted

# Formats that cannot point GDAL at other files or at the network, unlike VRT or WMS.
SELF_CONTAINED_DRIVERS = ["GTiff", "SRTMHGT", "DTED", "AAIGrid", "HFA", "EHdr", "USGSDEM"]
# By default GDAL keeps a second copy of what it reads, in up to 5% of the machine's memory.
GDAL_CACHE_BYTES = 32 << 20

# A raster without a georeference gets a warning of our own.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module="rasterio")


@contextmanager
def open_raster(path: PathLike) -> Iterator[rasterio.DatasetReader]:
    """The dataset. Errors while reading from it within the block are explained too."""
    found = input_path(path, "raster").absolute()
    tidy = vetted(found)
    drivers = SELF_CONTAINED_DRIVERS if is_confined() else None
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES),
            rasterio.DatasetReader(rasterio._path._UnparsedPath(str(tidy)), drivers) as dataset,
        ):
            for name in dataset.files:  # side files: .prj, .tfw, .aux.xml
                if tidy == found and not name.startswith("/vsi"):
                    input_path(name, "raster")
            yield dataset
    except (RasterioError, UnicodeError) as error:
        raise InputError(f"{path}: {_explain(found, error)}") from None


def _explain(path: Path, error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    if "not recognized" not in str(error):
        detail = str(error).replace(str(path), path.name).strip(". \n")
        return f"the raster is damaged or cut short ({detail}); copy or export it again"
    if path.suffix.lower() == ".hgt":
        if re.match(r"[ns]\d\d[ew]\d\d\d", path.name, re.IGNORECASE):
            return "is not the size of an HGT tile, so it may be cut short; copy it again"
        return "an HGT tile takes its position from its name; name it like N42E001.hgt"
    return (
        "is not a raster that can be read, or is cut short; "
        "use GeoTIFF, HGT, DTED, ASCII grid or ERDAS Imagine"
    )
