"""Height rasters, coordinate frames, the planes and sampling."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from terrain.export import write_planes
    from terrain.frames.frame import Frame
    from terrain.grid import Grid
    from terrain.heights import Terrain
    from terrain.planes import Planes
    from terrain.raster.reader import read_terrain
    from terrain.raster.writer import write_terrain
    from terrain.surfaces.landcover import read_surface
    from terrain.surfaces.polygons import Area, read_areas
    from terrain.surfaces.surface import Surface

__all__ = [
    "Area",
    "Frame",
    "Grid",
    "Planes",
    "Surface",
    "Terrain",
    "read_areas",
    "read_surface",
    "read_terrain",
    "write_planes",
    "write_terrain",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
