"""Routes on rasters and on roads."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from planners.isochrone import Reach
    from planners.matrix import Matrix
    from planners.offroad.router import TerrainRouter
    from planners.output.export import write_routes
    from planners.requests.options import RouteOptions
    from planners.requests.trips import Trip, read_trips
    from planners.road.pipeline import EdgePath
    from planners.road.router import RoadRouter
    from planners.route import Route
    from planners.router import Router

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
    "write_routes",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
