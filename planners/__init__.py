"""Routes on rasters and on roads."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from planners.coverage import Matrix, Reach
    from planners.export import write_matrix, write_reach, write_routes
    from planners.offroad.router import TerrainRouter
    from planners.options import RouteOptions
    from planners.road.router import EdgePath, RoadRouter
    from planners.route import Route
    from planners.router import Router
    from planners.trips import Trip, read_trips

__all__ = [
    "EdgePath",
    "Matrix",
    "Reach",
    "RoadRouter",
    "Route",
    "RouteOptions",
    "Router",
    "TerrainRouter",
    "Trip",
    "read_trips",
    "write_matrix",
    "write_reach",
    "write_routes",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "coverage": ["Matrix", "Reach"],
        "export": ["write_matrix", "write_reach", "write_routes"],
        "offroad.router": ["TerrainRouter"],
        "options": ["RouteOptions"],
        "road.router": ["EdgePath", "RoadRouter"],
        "route": ["Route"],
        "router": ["Router"],
        "trips": ["Trip", "read_trips"],
    },
)
