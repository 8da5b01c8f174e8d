"""Which of the files that GDAL lists for a raster bear on its heights or its georeference.

GDAL also lists overviews, statistics, and whatever looks like a satellite vendor's metadata, such
as any `summary.txt` in the folder. Those must not end up in a recording or an upload.
"""

import re
from contextlib import suppress
from pathlib import Path

from navcore.io.inputs import input_path
from terrain.raster import zipped
from terrain.raster.received import SELF_CONTAINED_DRIVERS

# A coordinate system, a world file (.tfw, .tifw, .wld), MapInfo's and ERDAS's georeference, a
# header, a mask, and the cells of a large ERDAS file.
_NEEDED = re.compile(r"(?i)\.(prj|[a-z]{2,4}w|wld|tab|aux|hdr|msk|ige)")
# Other formats keep their cells in files of any name, so only these are left out.
_NOT_NEEDED = re.compile(r"(?i)\.(ovr|rrd|stx|txt|xml|imd|rpb|dim|pvl|pass)")
_NEEDED_IN_PAM = re.compile(
    rb"(?i)<(SRS|GeoTransform|GCPList|GeodataXform|NoDataValue|Scale|Offset|UnitType|ColorInterp)\b"
    rb"|NODATA_VALUES|AREA_OR_POINT|PIXELTYPE"
)
_HEIGHT_UNIT = re.compile(rb"(?im)(?:^[ \t]*zunits[ \t]+|<altunits>\s*)([\w. -]{1,40})")
_READ_BYTES = 1 << 20


def stated_height_unit(raster: Path) -> str | None:
    """GDAL passes over `Zunits` in ArcInfo's .prj and .hdr, and `altunits` in FGDC's metadata."""
    sides = [raster.with_suffix(suffix) for suffix in (".prj", ".PRJ", ".hdr", ".HDR", ".xml")]
    for side in filter(zipped.exists, [*sides, raster.with_name(f"{raster.name}.xml")]):
        with suppress(OSError), zipped.opened(side) as file:
            found = _HEIGHT_UNIT.search(file.read(_READ_BYTES))
            if found and (unit := found[1].decode().strip()).upper() != "NO":
                input_path(zipped.file_of(side), "raster")
                return unit
    return None


def is_needed(side_file: Path, driver: str) -> bool:
    if side_file.name.lower().endswith(".aux.xml"):  # often just statistics and a GIS's history
        return bool(_NEEDED_IN_PAM.search(side_file.read_bytes()))
    if driver == "VRT":
        return side_file.suffix.lower() != ".ovr"
    if driver in SELF_CONTAINED_DRIVERS:
        return bool(_NEEDED.fullmatch(side_file.suffix))
    return not _NOT_NEEDED.fullmatch(side_file.suffix)
