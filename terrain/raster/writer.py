"""Writes planes on a terrain's grid as a GeoTIFF."""

from collections.abc import Mapping

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from navcore.io.output.files import PathLike, atomic_write
from terrain.frames.datums import horizontal
from terrain.frames.geodesy import counts_depth, vertical_unit_m
from terrain.grid import Grid
from terrain.heights import Terrain

SOFTWARE = "navsim"


def write_geotiff(
    path: PathLike, grid: Grid, bands: Mapping[str, np.ndarray], unit: str = ""
) -> None:
    """One named float32 band for each plane, with NaN as no-data."""
    profile = {
        "driver": "GTiff",
        "height": grid.shape[0],
        "width": grid.shape[1],
        "count": len(bands),
        "dtype": "float32",
        "nodata": np.nan,
        "crs": _crs(grid.frame.crs),
        "transform": grid.transform,
        "compress": "deflate",
        "predictor": 3,
        "zlevel": 1,
        "interleave": "band",
        "bigtiff": "if_safer",
    }
    with atomic_write(path) as scratch:
        try:
            # Without PAM, GDAL writes no side file under the scratch name.
            with (
                rasterio.Env(GDAL_PAM_ENABLED=False),
                rasterio.open(scratch, "w", **profile) as out,
            ):
                out.update_tags(TIFFTAG_SOFTWARE=SOFTWARE)
                for band, (name, plane) in enumerate(bands.items(), start=1):
                    out.write(plane.astype(np.float32, copy=False), band)
                    out.set_band_description(band, name)
                    out.set_band_unit(band, unit)
        except RasterioError as error:
            raise OSError(str(error)) from None


def _crs(crs: str | None) -> str | None:
    """Heights are in metres and upwards by now, whatever the system that they were read in."""
    is_other = crs and (counts_depth(crs) or vertical_unit_m(crs) not in (None, 1))
    return horizontal(crs) if crs and is_other else crs


def write_terrain(terrain: Terrain, path: PathLike) -> None:
    """Heights in metres, as `read_terrain` reads them back."""
    write_geotiff(path, terrain.grid, {"height": terrain.heights_m}, unit="m")
