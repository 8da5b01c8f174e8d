"""The front doors: the gRPC server and client, and the navsim command."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from service.client.calls import ServerError
    from service.client.connection import Client
    from service.client.control import RemoteControl
    from service.client.live import LiveEpisode, LiveStatus, Watch
    from service.client.maps import RemoteMap
    from service.client.runs import RemoteRun
    from service.links.fmu import export_fmu
    from service.live.options import ControlOptions, Feedback
    from service.map_spec import MapSpec
    from service.maps import Map, Query, open_map
    from service.server.app import Server
    from service.server.options import ServerOptions
    from service.server.store import StoredItem

__all__ = [
    "Client",
    "ControlOptions",
    "Feedback",
    "LiveEpisode",
    "LiveStatus",
    "Map",
    "MapSpec",
    "Query",
    "RemoteControl",
    "RemoteMap",
    "RemoteRun",
    "Server",
    "ServerError",
    "ServerOptions",
    "StoredItem",
    "Watch",
    "export_fmu",
    "open_map",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "client.calls": ["ServerError"],
        "client.connection": ["Client"],
        "client.control": ["RemoteControl"],
        "client.live": ["LiveEpisode", "LiveStatus", "Watch"],
        "client.maps": ["RemoteMap"],
        "client.runs": ["RemoteRun"],
        "links.fmu": ["export_fmu"],
        "live.options": ["ControlOptions", "Feedback"],
        "map_spec": ["MapSpec"],
        "maps": ["Map", "Query", "open_map"],
        "server.app": ["Server"],
        "server.options": ["ServerOptions"],
        "server.store": ["StoredItem"],
    },
)
