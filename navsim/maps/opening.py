"""Reads a map's files. Commands, the service, episodes and studies all come through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from navcore.errors import warn
from navcore.io.output.files import PathLike
from navcore.reuse import reusable
from navsim.maps.map import Map
from navsim.maps.spec import MapLayers, MapSource, MapSpec
from roadnet.formats import open_road_map

if TYPE_CHECKING:
    from roadnet.graph import LaneGraph
    from roadnet.opendrive.road_manager import RoadManager
    from terrain.heights import Terrain
    from terrain.surfaces.polygons import Area


def open_map(source: MapSource, **fields: Any) -> Map:
    """Read a raster or a road network. Keywords are the fields of `MapSpec`."""
    spec = MapSpec.of(source, **fields)
    if spec.is_network:
        return open_roads(spec.paths[0], spec)
    return _with_layers(Map(_read_heights(spec.paths, spec)), spec)


def open_roads(
    path: PathLike, layers: MapLayers, additional: Sequence[PathLike] = (), begin_s: float = 0.0
) -> Map:
    """A road network with what lies under it. `open_network` explains the last two arguments."""
    _warn_if_no_heights(layers.dem, layers)
    roads, terrain = open_road_map(
        path, layers.dem or None, additional, begin_s, options=layers.terrain, sea=layers.sea
    )
    return _on_terrain(roads, terrain, layers)


def open_opendrive(path: PathLike, layers: MapLayers) -> "tuple[Map, RoadManager]":
    """An OpenDRIVE map with its s/t coordinates. The lane graph is built only to drape it."""
    from roadnet.heights.placement import in_road_frame
    from roadnet.opendrive.draping import drape_roads

    terrain, road_manager = _read_heights(layers.dem, layers), _read_opendrive(path)
    if terrain is None:
        return Map(), road_manager
    road_manager, roads = drape_roads(road_manager, terrain)
    return _on_terrain(roads, in_road_frame(terrain, roads), layers), road_manager


@reusable
def _read_opendrive(path: PathLike) -> "RoadManager":
    from roadnet.opendrive.reading.reader import read_road_map
    from roadnet.opendrive.road_manager import RoadManager

    return RoadManager(read_road_map(path))


def _warn_if_no_heights(paths: Sequence[str], layers: MapLayers) -> None:
    if not paths and (given := layers.terrain.model_dump(exclude_defaults=True)):
        warn(f"{', '.join(given)}: not used, as there is no height raster; add one with --dem")


def _read_heights(paths: Sequence[str], layers: MapLayers) -> "Terrain | None":
    _warn_if_no_heights(paths, layers)
    if not paths:
        return None
    from terrain.raster.reader import read_terrain

    return read_terrain(paths, layers.terrain, sea=layers.sea)


def _on_terrain(roads: "LaneGraph", terrain: "Terrain | None", layers: MapLayers) -> Map:
    if terrain is None and (layers.surfaces or layers.no_go):
        return replace(_with_layers(Map(_level_ground(roads), roads), layers), terrain=None)
    return _with_layers(Map(terrain, roads), layers) if terrain else Map(roads=roads)


def with_no_go(map_: Map, path: PathLike) -> Map:
    """The same map, as if it had been opened with one more file of no-go shapes."""
    areas = _areas([str(path)], map_.terrain or _level_ground(map_.network()))
    return Map(map_.terrain, map_.roads, map_.surface, [*map_.obstacles, *areas])


def _level_ground(roads: "LaneGraph") -> "Terrain":
    """A few cells under all the roads, by which shapes are placed when there is no raster."""
    import numpy as np
    from affine import Affine

    from terrain.grid import Grid
    from terrain.heights import Terrain

    west, south, east, north = roads.map_bounds(margin_m=100.0)
    transform = Affine((east - west) / 2, 0.0, west, 0.0, (south - north) / 2, north)
    return Terrain(np.zeros((2, 2), np.float32), Grid((2, 2), transform, roads.frame))


def _with_layers(bare: Map, layers: MapLayers) -> Map:
    assert bare.terrain
    surface = None
    if layers.landcover or layers.surfaces or layers.tracks or layers.soil:
        from terrain.surfaces.landcover import read_surface

        cover = layers.landcover, layers.landcover_table
        surface = read_surface(bare.terrain, *cover, layers.surfaces, layers.tracks, layers.soil)
    return Map(bare.terrain, bare.roads, surface, _areas(layers.no_go, bare.terrain))


def _areas(paths: Sequence[str], terrain: "Terrain") -> "list[Area]":
    from terrain.surfaces.polygons import read_areas

    return [area for path in paths for area in read_areas(path, terrain.grid)]
