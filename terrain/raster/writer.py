"""Writes planes on a terrain's grid as a GeoTIFF."""

from collections.abc import Mapping

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from navcore.io.files import PathLike, atomic_write
from terrain.grid import Grid
from terrain.heights import Terrain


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
        "crs": grid.frame.crs,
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
                for band, (name, plane) in enumerate(bands.items(), start=1):
                    out.write(plane.astype(np.float32, copy=False), band)
                    out.set_band_description(band, name)
                    out.set_band_unit(band, unit)
        except RasterioError as error:
            raise OSError(str(error)) from None


def write_terrain(terrain: Terrain, path: PathLike) -> None:
    """Heights in metres, as `read_terrain` reads them back."""
    write_geotiff(path, terrain.grid, {"height": terrain.heights_m}, unit="m")
