"""Writes features as GeoJSON: in WGS 84, as RFC 7946 asks, or as they stand without a CRS."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from navcore.io.output.files import PathLike, write_text
from navcore.io.output.json_values import json_ready
from terrain.frames.antimeridian import cut_at_antimeridian
from terrain.frames.frame import Frame

Feature = tuple[Mapping[str, Any] | None, Mapping[str, Any]]
"""A geometry in map coordinates (shapely's `__geo_interface__` will do), and its properties."""


def write_geojson(path: PathLike, frame: Frame, features: Iterable[Feature]) -> None:
    collection = {"type": "FeatureCollection", "features": [feature(frame, *f) for f in features]}
    write_text(path, json.dumps(collection, allow_nan=False) + "\n")


def feature(
    frame: Frame, geometry: Mapping[str, Any] | None, properties: Mapping[str, Any]
) -> dict[str, Any]:
    placed = _placed(geometry, frame) if geometry else None
    return {"type": "Feature", "geometry": placed, "properties": json_ready(properties)}


def line_string(points: np.ndarray) -> dict[str, Any] | None:
    """Through these points, or None without any. A line has at least two."""
    if not len(points):
        return None
    return {"type": "LineString", "coordinates": points if len(points) > 1 else points[[0, 0]]}


def flattened(properties: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """One value a field, as a GIS wants them: `driven_time_s`, `legs_1_time_s`; texts joined."""
    flat: dict[str, Any] = {}
    for key, value in properties.items():
        if isinstance(value, list | tuple):
            are_texts = all(isinstance(item, str) for item in value)
            value = "; ".join(value) if are_texts else dict(enumerate(value, start=1))
        if isinstance(value, Mapping):  # sorted, as a server's maps come in any order
            flat |= flattened(dict(sorted(value.items())), f"{prefix}{key}_")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _placed(geometry: Mapping[str, Any], frame: Frame) -> dict[str, Any]:
    if "geometries" in geometry:
        return {**geometry, "geometries": [_placed(g, frame) for g in geometry["geometries"]]}
    placed = {**geometry, "coordinates": _positions(geometry["coordinates"], frame)}
    return cut_at_antimeridian(placed) if frame.is_on_earth else placed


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
