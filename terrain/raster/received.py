"""Stops an untrusted raster, such as an upload, from making GDAL open other files.

A list of drivers holds only for the file that is named. GDAL opens masks and overviews beside it,
inside its zip or named in its metadata with any driver, and one of them may really be a VRT.
"""

from pathlib import Path

import rasterio

from navcore.errors import InputError
from navcore.io.inputs import input_path
from terrain.raster import zipped

# Formats that cannot point GDAL at other files or at the network, unlike VRT or WMS.
SELF_CONTAINED_DRIVERS = ["GTiff", "SRTMHGT", "DTED", "AAIGrid", "HFA", "EHdr", "USGSDEM"]
NO_NETWORK = {"CPL_VSIL_CURL_ALLOWED_FILENAME": "none"}

_SIDE_RASTERS = (".msk", ".ovr", ".aux", ".rrd")
_TIFF_OR_HFA = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"EHFA_HEADER_TAG\0")
_LINKING_METADATA = ("OVERVIEWS", "GEOLOCATION")


def side_rasters(path: Path) -> list[Path]:
    """The masks and overviews that GDAL may open with any driver. Each is a TIFF or an HFA file."""
    stem = path.stem.lower() + "."
    sides = [
        input_path(file, "raster")
        for file in path.parent.iterdir()
        if file.name.lower().startswith(stem) and file.name.lower().endswith(_SIDE_RASTERS)
    ]
    for side in sides:
        with side.open("rb") as file:
            if not file.read(16).startswith(_TIFF_OR_HFA):
                raise InputError(f"{side}: is not a TIFF or ERDAS side file; leave it out")
    # Only ERDAS's own driver follows an .rrd, which is no dataset by itself.
    return [side for side in sides if side.suffix.lower() != ".rrd"]


def check_archive(archive: Path) -> None:
    for member in zipped.members(archive):
        if member.name.lower().endswith(_SIDE_RASTERS):
            raise InputError(
                f"{archive}: holds {len(zipped.members(archive))} files, among them masks or "
                "overviews, which are not read from an uploaded zip; unzip it"
            )


def check_links(dataset: rasterio.DatasetReader, path: Path) -> None:
    """Call it first: listing a dataset's files already opens the overviews that it names."""
    for domain in _LINKING_METADATA:
        if dataset.tags(ns=domain):
            raise InputError(
                f"{path}: its {domain} metadata names another file; export it as a plain GeoTIFF"
            )


def is_own_member(name: str, path: Path) -> bool:
    """Whether a name in GDAL's virtual file system stands for the content of this very file."""
    return name.startswith(f"/vsizip/{path}/") and ".." not in name.replace("\\", "/").split("/")
