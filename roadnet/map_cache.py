"""Keeps imported, draped networks in the cache, under the content of their files."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from navcore.errors import InputError, collect_warnings, warn
from navcore.io.digests import file_stamp, files_digest
from navcore.io.inputs import input_path, is_confined, locate, track_inputs
from navcore.io.mapped_cache import entry_name, mapped
from navcore.io.output.files import PathLike

if TYPE_CHECKING:
    from roadnet.graph import LaneGraph
    from terrain.heights import Terrain

_CODE = ("navcore", "terrain", "roadnet", "sumo_import/network")
_LIBRARIES = ("osmium", "pyproj", "rasterio", "tzfpy")
"""Those whose data or drivers can change what a file means."""


class RoadMap(NamedTuple):
    graph: "LaneGraph"
    terrain: "Terrain | None"
    """The rasters that were read for it, in the graph's world frame."""


def cached_map(
    files: Sequence[PathLike],
    rasters: Sequence[PathLike],
    settings: object,
    build: Callable[[], RoadMap],
) -> RoadMap:
    """What `build` makes of the network's `files`, the `rasters` and the `settings`."""
    if is_confined():  # a received map must be gone when its owner deletes it
        return build()
    try:
        found, cells = [input_path(file) for file in files], _raster_files(rasters)
    except InputError:
        return build()  # whose readers have the better words for it
    stamps = {path.absolute(): file_stamp(path) for path in found + cells}
    # A raster's name can say where it lies, and which side files are its own.
    content = files_digest(found), files_digest(cells), [path.name for path in cells]
    key = repr((content, settings, _circumstances()))
    names = [str(name) for name in (*files, *rasters)]

    def is_as_keyed() -> bool:
        with suppress(OSError):
            return all(stamps.get(path) == file_stamp(path) for path in read.values())
        return False

    warnings: list[str] = []
    stored_names = names
    try:
        with track_inputs() as read, collect_warnings() as warnings:
            result, stored_names = mapped(
                "map", key, lambda: (_prepared(build()), names), _CODE, is_as_keyed
            )
    finally:
        rename = _renamer(stored_names, names)
        for message in warnings:
            warn(rename(message))
    if is_as_keyed():
        vars(result.graph)["digest"] = entry_name(key, _CODE)
    return _renamed(result, rename)


def _raster_files(rasters: Sequence[PathLike]) -> list[Path]:
    """With their side files. Finding those takes GDAL, and all of an ASCII grid, so it is done
    again only when something about the files has changed."""
    if not rasters:
        return []

    def listed() -> tuple[list[Path], list[object]]:
        return (files := _opened_files(rasters)), _surroundings(files)

    named = [locate(raster).absolute() for raster in rasters]
    files, seen = mapped("rasters", repr(_surroundings(named)), listed, ["terrain"])
    # A Copernicus tile's water mask has another name, and may turn up in another folder.
    if seen != _surroundings(files) or any("_DEM." in file.name.upper() for file in files):
        return _opened_files(rasters)
    return [input_path(file) for file in files]


def _surroundings(paths: list[Path]) -> list[object]:
    """What a folder holds; of a file, its stamp and the files of its name beside it."""
    seen: list[object] = []
    stems = {_stem(path) for path in paths}
    with suppress(OSError):
        for path in paths:
            seen += [path, sorted(path.rglob("*")) if path.is_dir() else file_stamp(path)]
        for folder in dict.fromkeys(path.parent for path in paths):
            seen += sorted(path for path in folder.iterdir() if _stem(path) in stems)
    return seen


def _stem(path: Path) -> str:
    return path.name.partition(".")[0].lower()


def _opened_files(rasters: Sequence[PathLike]) -> list[Path]:
    from terrain.raster.deliveries import tile_paths
    from terrain.raster.sea import water_mask
    from terrain.raster.side_files import stated_height_unit
    from terrain.raster.source import open_raster

    with track_inputs() as files, collect_warnings():
        tiles = tile_paths(rasters)
        for raster in filter(None, [*tiles, *map(water_mask, tiles)]):
            with open_raster(raster):  # which reads only the header, and notes the side files
                stated_height_unit(raster)
    return list(files.values())


def _circumstances() -> list[str]:
    """A stored map has passed the limits of its day, and no others."""
    found = sorted(f"{k}={v}" for k, v in os.environ.items() if k.startswith("NAVSIM_MAX_"))
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found.append(version(library))
    return found


def _prepared(result: RoadMap) -> RoadMap:
    """With what every later command would otherwise work out from all of its points."""
    from roadnet.streets import twin_edges

    graph = replace(result.graph, twins=twin_edges(result.graph))
    _ = graph.grid, graph.bounds_m
    return result._replace(graph=graph)


def _renamer(old: list[str], new: list[str]) -> Callable[[str], str]:
    """The same content may have been stored under other file names."""
    changed = {before: after for before, after in zip(old, new, strict=False) if before != after}
    if not changed:
        return str
    choices = "|".join(map(re.escape, sorted(changed, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^ ])({choices})(?![^ :,./\\])")
    return lambda text: pattern.sub(lambda name: changed[name[0]], text)


def _renamed(result: RoadMap, rename: Callable[[str], str]) -> RoadMap:
    """In place: nobody else has it yet, and a copy would forget what it has worked out."""
    graph, terrain = result
    vars(graph)["source"] = rename(graph.source)
    if report := graph.height_report:
        vars(graph)["height_report"] = replace(report, source=rename(report.source))
    if terrain:
        vars(terrain)["name"] = rename(terrain.name)
    return result
