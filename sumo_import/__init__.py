"""Reads SUMO networks and demand, writes them back, and links to a running SUMO."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from sumo_import.network.opening import network_format, open_network
    from sumo_import.network.reader import read_network
    from sumo_import.network.routes import write_sumo_routes
    from sumo_import.network.saving import save_network

__all__ = ["network_format", "open_network", "read_network", "save_network", "write_sumo_routes"]
__getattr__ = lazy_exports(
    __name__,
    {
        "network.opening": ["network_format", "open_network"],
        "network.reader": ["read_network"],
        "network.routes": ["write_sumo_routes"],
        "network.saving": ["save_network"],
    },
)
