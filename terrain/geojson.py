"""Writes features as GeoJSON: in WGS 84, as RFC 7946 asks, or as they stand without a CRS."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from navcore.io.files import PathLike, write_text
from navcore.io.json_values import json_ready
from terrain.frame import Frame

Feature = tuple[Mapping[str, Any] | None, Mapping[str, Any]]
"""A geometry in map coordinates (shapely's `__geo_interface__` will do), and its properties."""


def write_geojson(path: PathLike, frame: Frame, features: Iterable[Feature]) -> None:
    collection = {
        "type": "FeatureCollection",
        "features": [
            {
                "type": "Feature",
                "geometry": _placed(geometry, frame) if geometry else None,
                "properties": json_ready(properties),
            }
            for geometry, properties in features
        ],
    }
    write_text(path, json.dumps(collection, allow_nan=False) + "\n")


def _placed(geometry: Mapping[str, Any], frame: Frame) -> dict[str, Any]:
    if "geometries" in geometry:
        return {**geometry, "geometries": [_placed(g, frame) for g in geometry["geometries"]]}
    return {**geometry, "coordinates": _positions(geometry["coordinates"], frame)}


def _positions(nested: Any, frame: Frame) -> list[Any]:
    if len(nested) == 0:
        return []
    if np.isscalar(nested[0]):
        return _positions([nested], frame)[0]
    if len(nested[0]) == 0 or not np.isscalar(nested[0][0]):
        return [_positions(part, frame) for part in nested]
    points = np.array(nested, float)
    if frame.is_on_earth:
        lon, points[:, 1] = frame.map_to_crs(points[:, 0], points[:, 1])
        points[:, 0] = np.where(abs(lon) > 180, (lon + 180) % 360 - 180, lon)
    points[:, 2:] = points[:, 2:].round(3)
    return points.round(9).tolist()
