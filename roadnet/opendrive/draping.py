"""Gives a road map new heights: from a raster, or from one even slope."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from navcore.arrays import Floats
from roadnet.graph import LaneGraph
from roadnet.heights.draping import drape
from roadnet.opendrive import cubics
from roadnet.opendrive.conversion.to_graph import lane_graph
from roadnet.opendrive.model import Road
from roadnet.opendrive.road_manager import RoadManager
from terrain.heights import Terrain

_KNOT_SPACING_M = 5.0


def drape_roads(road_manager: RoadManager, terrain: Terrain) -> tuple[RoadManager, LaneGraph]:
    """The map with new elevations, and its draped graph. Superelevation and lane heights stay."""
    graph, lane_samples = lane_graph(road_manager)
    graph = drape(graph, terrain)
    samples: dict[Road, dict[int, tuple[Floats, Floats]]] = defaultdict(dict)
    for each in lane_samples:
        z_m = graph.poses(each.lane, each.lane_m)[:, 2]
        samples[each.driven.road][each.driven.number] = (each.stations_m, z_m)
    roads = {}
    for road in road_manager.roads:
        knots = np.linspace(0, max(road.length_m, 1e-3), int(road.length_m / _KNOT_SPACING_M) + 2)
        if road in samples:
            s_m, z_m = map(np.concatenate, zip(*samples[road].values(), strict=True))
            heights = np.interp(knots, np.sort(s_m), z_m[np.argsort(s_m)])
        else:  # a footpath, say, is as high as the road nearest to it
            xy_m = np.column_stack([cubics.values(road.x, knots), cubics.values(road.y, knots)])
            places = graph.nearest_lanes(xy_m)
            heights = graph.poses(places[:, 0].astype(np.int64), places[:, 1])[:, 2]
        elevation = cubics.through(knots, heights, np.gradient(heights, knots))
        roads[road.id] = replace(road, elevation=elevation)
    return RoadManager(replace(road_manager.map, roads=roads)), graph


def tilt_roads(road_manager: RoadManager, grade: float) -> RoadManager:
    """The map with each reference line at a height of `grade` times its x."""
    scale = np.array([1.0, grade, grade, grade, grade])
    roads = {road.id: replace(road, elevation=road.x * scale) for road in road_manager.roads}
    return RoadManager(replace(road_manager.map, roads=roads))
