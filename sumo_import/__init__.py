"""Reads SUMO networks and demand, writes them back, and links to a running SUMO."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from sumo_import.network.opening import open_network
    from sumo_import.network.routes import write_sumo_routes
    from sumo_import.network.saving import write_network

__all__ = ["open_network", "write_network", "write_sumo_routes"]

__getattr__ = lazy_exports(
    __name__,
    {
        "network.opening": ["open_network"],
        "network.routes": ["write_sumo_routes"],
        "network.saving": ["write_network"],
    },
)
