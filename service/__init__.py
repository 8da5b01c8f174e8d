"""The front doors: the gRPC server and client, and the navsim command."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.maps.map import Map, Query
    from navsim.maps.opening import open_map
    from navsim.maps.spec import MapSpec
    from service.grpc.client.calls import ServerError
    from service.grpc.client.connection import Client
    from service.grpc.client.control import RemoteControl
    from service.grpc.client.live import LiveEpisode, LiveStatus, Watch
    from service.grpc.client.maps import RemoteMap
    from service.grpc.client.runs import RemoteRun
    from service.grpc.server.app import Server
    from service.live.options import Feedback
    from service.storage.items import StoredItem

__all__ = [
    "Client",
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
    "StoredItem",
    "Watch",
    "open_map",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
