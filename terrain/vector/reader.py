"""The features of a vector file of any format, in the coordinates that the file has."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry import shape

from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.io.text import read_text
from navcore.io.usage import Usage, printable
from navcore.limits import Limit
from terrain.frames.datums import warn_of_ballpark
from terrain.frames.geodesy import parse_crs, unit_size
from terrain.vector.layers import Layer, read_layers
from terrain.vector.properties import LayerTraits, Properties
from terrain.vector.unpacking import is_gis_file

MAX_BYTES = Limit("geojson_bytes", 256 << 20, "bytes in a GeoJSON file")
MAX_FEATURES = Limit("geojson_features", 1_000_000, "features in a GeoJSON file")
MAX_COORDINATE = 1e9
"""No coordinate system on Earth gives a larger number, in metres or in feet."""


class Feature(NamedTuple):
    geometry: Any
    """A flat shapely geometry, which may be empty or invalid."""
    properties: Mapping[str, Any]
    """By their names in lower case."""
    where: str
    """How a message names it."""
    crs: str | None


def read_features(path: PathLike, usage: Usage) -> list[Feature]:
    """Those of all layers. `usage` learns which properties they have, and which are looked up."""
    layers = read_layers(path) if is_gis_file(path) else [_geojson_layer(path)]
    features = []
    for layer in layers:
        features += (own := list(_features(layer, usage)))
        if layer.crs and len(points := shapely.get_coordinates([f.geometry for f in own[:9]])):
            warn_of_ballpark(layer.where, layer.crs, *points[0])
    return features


def _features(layer: Layer, usage: Usage) -> Iterator[Feature]:
    is_metric = not layer.crs or parse_crs(layer.crs).is_geographic or unit_size(layer.crs) == 1
    traits = LayerTraits(layer.where, layer.is_shapefile, is_metric)
    for number, (drawn, given) in enumerate(layer.rows, start=1):
        properties = {str(key).lower(): value for key, value in given.items()}
        # A GIS writes every column into every feature, also where it is empty.
        usage.held[tuple(key for key, value in properties.items() if value not in (None, ""))] += 1
        where = f"{layer.where}, feature {number}"
        if properties.get("name"):
            where += f" ('{printable(str(properties['name']))}')"
        tracked = Properties(properties, usage.asked, traits, where)
        yield Feature(_geometry(drawn, where), tracked, where, layer.crs)


def _geometry(drawn: Any, where: str) -> Any:
    """From well-known binary, or from a GeoJSON geometry."""
    try:
        with np.errstate(invalid="ignore"):
            if isinstance(drawn, bytes):
                geometry = shapely.from_wkb(drawn, on_invalid="fix") or shapely.from_wkb(drawn)
            else:
                geometry = shape(drawn) if drawn else shapely.Point()
    except (
        shapely.errors.ShapelyError, ArithmeticError, AttributeError, LookupError, RecursionError,
        NotImplementedError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise InputError(f"{where}: its geometry cannot be read ({error}); redraw it") from None
    if not (np.abs(shapely.get_coordinates(geometry)) <= MAX_COORDINATE).all():
        raise InputError(f"{where}: has coordinates that are not finite or on no map; redraw it")
    return shapely.force_2d(geometry)


def _geojson_layer(path: PathLike) -> Layer:
    document = _load(path)
    is_collection = isinstance(document, dict) and "features" in document
    items = document["features"] if is_collection else document
    items = items if isinstance(items, list) else [items]
    MAX_FEATURES.check(len(items), path, "merge or clip them")
    rows = []
    for number, item in enumerate(items, start=1):
        if not isinstance(item, dict) or "type" not in item:
            raise InputError(
                f"{path}, feature {number}: is not a GeoJSON feature or geometry; "
                "export it as GeoJSON"
            )
        given = item.get("properties") if "geometry" in item else None
        rows.append((item.get("geometry", item), given if isinstance(given, dict) else {}))
    return Layer(str(path), _named_crs(document, path), rows)


def _load(path: PathLike) -> Any:
    text = read_text(path, MAX_BYTES, "GeoJSON file")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: is not JSON ({error.msg}); export it again") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: is nested too deeply or has endless numbers") from None


def _named_crs(document: Any, path: PathLike) -> str | None:
    if not isinstance(document, dict) or not document.get("crs"):
        return None
    try:
        return parse_crs(str(document["crs"]["properties"]["name"])).to_wkt()
    except (LookupError, TypeError, InputError):
        raise InputError(
            f"{path}: its 'crs' names no known system; export it in longitude and latitude"
        ) from None
