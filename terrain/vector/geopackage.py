"""Writes layers of points or lines, with heights, as a GeoPackage in the map's own system."""

import shutil
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from navcore.errors import InputError
from navcore.imports import require_extra
from navcore.io.output.files import PathLike, atomic_write
from terrain.frames.frame import Frame
from terrain.frames.geodesy import parse_crs
from terrain.frames.geojson import Feature

VERSION = "1.2"
"""GDAL before 3.7, and so many a QGIS, warns of the latest version, and we need nothing of it."""


def write_geopackage(path: PathLike, frame: Frame, layers: Mapping[str, Sequence[Feature]]) -> None:
    errors = require_extra("pyogrio.errors", "gis", f"Writing {path}")
    # Apart from the output, whose name GDAL may read as an address, and whose mode it would lose.
    with atomic_write(path) as scratch, tempfile.TemporaryDirectory(prefix="navsim-") as folder:
        built = Path(folder, "built.gpkg")
        try:
            for name, features in layers.items():
                _add_layer(built, name, features, frame)
        except (errors.DataSourceError, errors.DataLayerError) as error:
            raise InputError(
                f"{path}: cannot be written ({error}); free some space for temporary files"
            ) from None
        shutil.copyfile(built, scratch)


def _add_layer(path: Path, layer: str, features: Sequence[Feature], frame: Frame) -> None:
    from pyogrio.raw import write

    kinds, offset = {"Point": shapely.points, "LineString": shapely.linestrings}, (*frame.offset, 0)
    shapes = [g and kinds[g["type"]](g["coordinates"] - offset) for g, _ in features]
    kind = next((geometry["type"] for geometry, _ in features if geometry), "LineString")
    names = list(dict.fromkeys(name for _, fields in features for name in fields))
    columns = [_column([fields.get(name) for _, fields in features]) for name in names]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        write(
            path,
            shapely.to_wkb(np.array(shapes, object)),
            [values for values, _ in columns],
            names,
            [is_empty for _, is_empty in columns],
            layer=layer,
            driver="GPKG",
            geometry_type=f"{kind} Z",
            crs=frame.crs and parse_crs(frame.crs).to_wkt(),
            dataset_options={"VERSION": VERSION},
        )


def _column(values: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The values in one type, and which of them are empty."""
    is_empty = np.array([value is None for value in values])
    filler = next((value for value in values if value is not None), 0.0)
    filled = [filler if value is None else value for value in values]
    return np.array(filled, object if isinstance(filler, str) else None), is_empty
