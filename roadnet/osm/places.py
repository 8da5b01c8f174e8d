"""The named towns, villages and the like of an OpenStreetMap file, for labels and searches."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from navcore.imports import require_extra
from navcore.io.inputs import input_path
from navcore.io.output.files import PathLike
from navcore.io.xml_files import stream_xml

KINDS = (
    "city", "town", "village", "suburb", "quarter", "hamlet", "neighbourhood", "square",
    "isolated_dwelling", "farm", "locality",
)  # fmt: skip
"""The values of `place`, from the largest down."""


class NamedPlace(NamedTuple):
    name: str
    kind: str
    lon: float
    lat: float


def read_places(path: PathLike) -> list[NamedPlace]:
    """Of a file whose roads have been read, so that it is known to be sound."""
    with input_path(path, "OpenStreetMap file").open("rb") as stream:
        is_pbf = b"OSMHeader" in stream.read(32)
    return [
        NamedPlace(tags["name"], tags["place"], lon, lat)
        for tags, lon, lat in (_pbf_nodes if is_pbf else _xml_nodes)(path)
        if tags.get("place") in KINDS and tags.get("name") and abs(lon) <= 180 and abs(lat) <= 90
    ]


def _pbf_nodes(path: PathLike) -> Iterator[tuple[Mapping[str, str], float, float]]:
    osmium = require_extra("osmium", "osm", "Reading OpenStreetMap")
    file = osmium.io.File(str(input_path(path).absolute()), "pbf")
    nodes = osmium.FileProcessor(file, osmium.osm.NODE)
    for node in nodes.with_filter(osmium.filter.KeyFilter("place")):
        if node.location.valid():
            yield dict(node.tags), node.location.lon, node.location.lat


def _xml_nodes(path: PathLike) -> Iterator[tuple[Mapping[str, str], float, float]]:
    for element in stream_xml(path):
        if element.tag == "node" and len(element) and element.get("action") != "delete":
            tags = {tag.get("k", ""): tag.get("v", "") for tag in element}
            yield tags, float(element.get("lon") or "nan"), float(element.get("lat") or "nan")
