"""The front doors: the gRPC server and client, and the navsim command."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from service.client.calls import ServerError
    from service.client.connection import Client
    from service.links.fmu import export_fmu
    from service.map_spec import MapSpec
    from service.maps import Query, open_map
    from service.server.app import Server

__all__ = ["Client", "MapSpec", "Query", "Server", "ServerError", "export_fmu", "open_map"]

__getattr__ = lazy_exports(
    __name__,
    {
        "client.calls": ["ServerError"],
        "client.connection": ["Client"],
        "links.fmu": ["export_fmu"],
        "map_spec": ["MapSpec"],
        "maps": ["Query", "open_map"],
        "server.app": ["Server"],
    },
)
