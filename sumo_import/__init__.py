"""Reads SUMO networks and demand, writes them back, and links to a running SUMO."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from sumo_import.network.opening import open_network
    from sumo_import.network.reader import read_network

__all__ = ["open_network", "read_network"]
__getattr__ = lazy_exports(
    __name__, {"network.opening": ["open_network"], "network.reader": ["read_network"]}
)
