"""Which of the files that GDAL lists for a raster bear on its heights or its georeference.

GDAL also lists overviews, statistics, and whatever looks like a satellite vendor's metadata, such
as any `summary.txt` in the folder. Those must not end up in a recording or an upload.
"""

import re
from pathlib import Path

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


def is_needed(side_file: Path, driver: str) -> bool:
    if side_file.name.lower().endswith(".aux.xml"):  # often just statistics and a GIS's history
        return bool(_NEEDED_IN_PAM.search(side_file.read_bytes()))
    if driver == "VRT":
        return side_file.suffix.lower() != ".ovr"
    if driver in SELF_CONTAINED_DRIVERS:
        return bool(_NEEDED.fullmatch(side_file.suffix))
    return not _NOT_NEEDED.fullmatch(side_file.suffix)
