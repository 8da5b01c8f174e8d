"""Which of a map's layers act on its roads. Land cover and soils lie under a road, and do not."""

from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.errors import InputError
from planners.road.access.closures import RoadAccess
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from terrain.heights import Terrain
    from terrain.surfaces.surface import Surface


def road_access(
    graph: LaneGraph, terrain: "Terrain | None", surface: "Surface | None", obstacles: Any
) -> RoadAccess:
    """Shapes are in the terrain's map coordinates, or without one in those of the roads."""
    frame, areas = graph.frame, getattr(surface, "areas", ())
    if terrain is not None and (areas or len(obstacles)):
        from roadnet.heights.placement import in_road_frame

        frame = in_road_frame(terrain, graph).frame
    if isinstance(obstacles, np.ndarray) and obstacles.dtype != object:
        obstacles = _outlines(obstacles, terrain)
    return RoadAccess(graph, frame, areas, [getattr(item, "geometry", item) for item in obstacles])


def _outlines(cells: np.ndarray, terrain: "Terrain | None") -> list[Any]:
    import shapely
    from rasterio.features import shapes

    if terrain is None or cells.shape != terrain.grid.shape:
        raise InputError("obstacles given as cells need a terrain of the same shape; give shapes")
    marked = cells.astype(bool)
    found = shapes(marked.astype(np.uint8), marked, transform=terrain.grid.transform)
    return [shapely.geometry.shape(outline) for outline, _ in found]


def unused_on_roads(surface: "Surface | None") -> list[str]:
    """The names of what a surface holds that roads take no notice of."""
    if surface is None:
        return []
    names = [] if getattr(surface, "is_areas_alone", False) else ["land cover, tracks and soils"]
    has_risk = any(0 < (area.risk or 0) < 1 for area in getattr(surface, "areas", ()))
    return names + ["a risk below 1"] * has_risk
