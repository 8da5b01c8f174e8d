"""Pulls roads, their nodes and turn restrictions out of an OpenStreetMap file, through osmium."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from navcore.errors import InputError
from navcore.imports import require_extra
from navcore.io.files import PathLike
from navcore.io.inputs import input_path
from navcore.io.xml_files import xml_chunks
from navcore.jobs import current_job
from navcore.limits import Limit
from roadnet.osm.posted import Tags
from roadnet.osm.tags import NODE_KEYS, Road, TagReader

MAX_OSM_BYTES = Limit("osm_pbf_bytes", 1 << 30, "bytes in an OpenStreetMap PBF file")
MAX_OSM_NODES = Limit("osm_road_nodes", 20_000_000, "nodes on roads")
_KEYS = "type", "route", *NODE_KEYS
_SMALLER = "cut out the area that you need (osmium extract)"
_LONGEST_TAG_BYTES = 2048
_DELETED = re.compile(rb"<(node|way|relation)\s[^>]*?action=['\"]delete['\"][^>]*>")
_ID = re.compile(rb"\sid=['\"](-?\d{1,19})")


class Way(NamedTuple):
    id: int
    nodes: list[int]
    road: Road
    name: str


class Restriction(NamedTuple):
    id: int
    tags: Tags
    members: list[tuple[str, str, int]]
    """Role, type ("n" or "w") and id."""


@dataclass
class Extract:
    reader: TagReader = field(default_factory=TagReader)
    ways: dict[int, Way] = field(default_factory=dict)
    lonlat: dict[int, tuple[float, float]] = field(default_factory=dict)
    node_tags: dict[int, Tags] = field(default_factory=dict)
    restrictions: list[Restriction] = field(default_factory=list)


def read_extract(path: PathLike) -> Extract:
    osmium = require_extra("osmium", "osm", "Reading OpenStreetMap")
    found = input_path(path, "OpenStreetMap file").absolute()
    layout = _layout(found)
    if layout == "pbf":
        MAX_OSM_BYTES.check(found.stat().st_size, path, _SMALLER)
    deleted = set() if layout == "pbf" else _screen_xml(path)
    file = osmium.io.File(str(found), layout)
    extract = Extract()
    try:
        wanted = osmium.filter.KeyFilter(*_KEYS)
        _read_objects(
            osmium.FileProcessor(file).with_locations().with_filter(wanted), extract, deleted, path
        )
        _find_missing_nodes(osmium, file, extract)
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        raise InputError(
            f"{path}: is not readable OpenStreetMap data ({str(error)[:200]}); it may be cut short"
        ) from None
    extract.node_tags = _tracked_nodes(extract)
    return extract


def _layout(found: Path) -> str:
    """Osmium's name for the format, by content: downloads are often unpacked but not renamed."""
    with found.open("rb") as stream:
        head = stream.read(32)
    if b"OSMHeader" in head:
        return "pbf"
    return "osm.gz" if head[:2] == b"\x1f\x8b" else "osm.bz2" if head[:3] == b"BZh" else "osm"


def _screen_xml(path: PathLike) -> set[tuple[str, int]]:
    """Bound the decompressed size, and list what an editor has marked as deleted."""
    deleted, tail = set(), b""
    for chunk in xml_chunks(path):
        text = tail + chunk
        for element in _DELETED.finditer(text) if b"delete" in text else ():
            if id := _ID.search(element[0]):
                deleted.add((element[1][:1].decode(), int(id[1])))
        tail = text[-_LONGEST_TAG_BYTES:]
    return deleted


def _read_objects(
    objects: Any, extract: Extract, deleted: set[tuple[str, int]], path: PathLike
) -> None:
    job, most_nodes, nodes = current_job(), MAX_OSM_NODES.value, 0
    usage = extract.reader.usage
    for item in objects:
        job.check()
        kind = item.type_str()
        if item.deleted or (kind, item.id) in deleted:
            continue
        tags = dict(item.tags)
        if kind == "n":
            extract.node_tags[item.id] = tags
        elif kind == "r" and tags.get("type", "").startswith("restriction"):
            members = [(member.role, member.type, member.ref) for member in item.members]
            tracked = usage.part("restriction").track(tags)
            extract.restrictions.append(Restriction(item.id, tracked, members))
        elif kind == "w" and tags.get("route") == "ferry" and "highway" not in tags:
            usage.skipped["route=ferry"] += 1
        elif kind == "w" and "highway" in tags and (road := extract.reader.road(tags)):
            if (nodes := nodes + len(item.nodes)) > most_nodes:
                MAX_OSM_NODES.check(nodes, path, _SMALLER)
            name = tags.get("name") or tags.get("ref", "")
            extract.ways[item.id] = Way(item.id, _note_places(item, extract), road, name)


def _tracked_nodes(extract: Extract) -> dict[int, Tags]:
    return {node: tags for node, tags in extract.node_tags.items() if node in extract.lonlat}


def _note_places(way: Any, extract: Extract) -> list[int]:
    ids = []
    for node in way.nodes:
        ids.append(node.ref)
        if node.location.valid():
            extract.lonlat[node.ref] = node.lon, node.lat
    return ids


def _find_missing_nodes(osmium: Any, file: Any, extract: Extract) -> None:
    """Osmium's index lacks nodes that come after their ways, or have an editor's negative ids."""
    missing = {node for way in extract.ways.values() for node in way.nodes} - extract.lonlat.keys()
    if not missing:
        return
    job = current_job()
    for node in osmium.FileProcessor(file, osmium.osm.NODE):
        if node.id in missing and node.location.valid():
            job.check()
            extract.lonlat[node.id] = node.lon, node.lat
    if missing - extract.lonlat.keys():  # Overpass can put the positions into the ways themselves
        roads = osmium.filter.KeyFilter("highway")
        for way in osmium.FileProcessor(file, osmium.osm.WAY).with_filter(roads):
            _note_places(way, extract)
