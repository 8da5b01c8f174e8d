"""Height rasters, coordinate frames, the planes and sampling."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from terrain.export import write_planes
    from terrain.frame import Frame
    from terrain.heights import Terrain
    from terrain.landcover import read_surface
    from terrain.options import TerrainOptions
    from terrain.planes import Planes
    from terrain.polygons import read_areas
    from terrain.raster.reader import read_terrain
    from terrain.raster.writer import write_terrain
    from terrain.surface import Surface

__all__ = [
    "Frame",
    "Planes",
    "Surface",
    "Terrain",
    "TerrainOptions",
    "read_areas",
    "read_surface",
    "read_terrain",
    "write_planes",
    "write_terrain",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "export": ["write_planes"],
        "frame": ["Frame"],
        "heights": ["Terrain"],
        "landcover": ["read_surface"],
        "polygons": ["read_areas"],
        "options": ["TerrainOptions"],
        "planes": ["Planes"],
        "raster.reader": ["read_terrain"],
        "raster.writer": ["write_terrain"],
        "surface": ["Surface"],
    },
)
