"""Reads SUMO networks and demand, writes them back, and links to a running SUMO."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from roadnet.formats import open_network
    from sumo_import.network.routes import write_sumo_routes
    from sumo_import.network.saving import write_network

__all__ = ["open_network", "write_network", "write_sumo_routes"]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
