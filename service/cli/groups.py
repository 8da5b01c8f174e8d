"""The flags that say which map, which vehicle, and how points are written."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from navcore.errors import InputError
from navsim.maps.spec import MapSpec
from planners.requests.options import RouteOptions
from terrain.options import SEA_HELP, Sea, TerrainOptions
from terrain.surfaces.soils import SOILS

if TYPE_CHECKING:
    from navsim.maps.map import Map, Query
    from planners.requests.trips import Coordinates, Point
    from service.grpc.client.connection import Client
    from service.grpc.client.maps import RemoteMap

VehicleFlag = Annotated[
    str,
    Option(
        metavar="V", help="hmmwv, sedan, ev-hatch, ev-van, truck, ugv, haul-truck, or a YAML file."
    ),
]
PayloadShareFlag = Annotated[
    str | None,
    Option(metavar="0..1", help="The load as a share of what the gross mass leaves; 1 is full."),
]


@dataclass(frozen=True)
class ConnectionFlags:
    server: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT",
            help="Do the work on a running service; NAVSIM_TOKEN holds its token.",
        ),
    ] = None
    tls: Annotated[bool, Option("--tls", help="Connect to the service over TLS.")] = False
    tls_ca: Annotated[
        str | None, Option(metavar="FILE", help="Use TLS, and trust this PEM certificate.")
    ] = None
    insecure: Annotated[
        bool, Option("--insecure", help="Allow the token to go to another machine without TLS.")
    ] = False

    def client(self, deadline_s: float | None = None) -> "Client":
        from service.grpc.client.connection import Client

        return Client(
            self.server or "", deadline_s, tls=self.tls_ca or self.tls, insecure=self.insecure
        )


@dataclass(frozen=True)
class ServerFlags(ConnectionFlags):
    timeout: Annotated[
        float | None, Option(metavar="s", min=0, help="The deadline of each call to the service.")
    ] = None

    def connect(self) -> "Client":
        return self.client(self.timeout)


@dataclass(frozen=True)
class MapFlags:
    paths: Annotated[
        list[str],
        Argument(
            metavar="MAP",
            help="Height rasters or a folder of them; or a .net.xml, .osm, .osm.pbf or .xodr.",
        ),
    ]
    terrain: TerrainOptions
    remote: ServerFlags
    dem: Annotated[
        list[str] | None, Option(metavar="FILE", help="Heights for a road network; repeatable.")
    ] = None
    landcover: Annotated[
        str | None, Option(metavar="FILE", help="A raster of land-cover classes.")
    ] = None
    landcover_table: Annotated[
        str | None,
        Option(metavar="FILE", help="A table of what each class is like, or 'worldcover'."),
    ] = None
    surface: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="GIS file of areas that set grip and the like; repeatable."),
    ] = None
    no_go: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="GIS file of no-go areas and obstacles; repeatable."),
    ] = None
    tracks: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Lines of firm ground, which bridge water; repeatable."),
    ] = None
    soil: Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(SOILS)}.")] = None
    sea: Annotated[Sea, Option(help=SEA_HELP)] = "auto"

    @property
    def spec(self) -> MapSpec:
        return MapSpec.of(
            self.paths,
            dem=self.dem,
            terrain=self.terrain,
            landcover=self.landcover,
            landcover_table=self.landcover_table,
            surfaces=self.surface,
            no_go=self.no_go,
            tracks=self.tracks,
            soil=self.soil,
            sea=self.sea,
        )

    @contextmanager
    def opened(self) -> "Iterator[Map | RemoteMap]":
        if self.remote.server:
            with self.remote.connect() as client:
                yield client.open_map(self.spec)
        else:
            yield self.local()

    def local(self, opened: "Map | RemoteMap | None" = None) -> "Map":
        """The map in this process, which drawing it or exporting its roads needs."""
        from navsim.maps.map import Map
        from navsim.maps.opening import open_map

        return opened if isinstance(opened, Map) else open_map(self.spec)


@dataclass(frozen=True)
class QueryFlags:
    options: RouteOptions
    vehicle: VehicleFlag = "hmmwv"
    payload_share: PayloadShareFlag = None
    prepare: Annotated[
        bool, Option("--prepare", help="Build or load an index that speeds up many routes.")
    ] = False

    def query(self) -> "Query":
        from navsim.maps.map import Query

        return Query(
            self.vehicle, self.options, prepare=self.prepare, payload_share=self.payload_share
        )


@dataclass(frozen=True)
class PointFlags:
    lonlat: Annotated[bool, Option("--lonlat", help="Points are WGS 84 LON,LAT.")] = False
    latlon: Annotated[bool, Option("--latlon", help="Points are WGS 84 LAT,LON.")] = False

    @property
    def coordinates(self) -> "Coordinates":
        if self.lonlat and self.latlon:
            raise InputError("--lonlat and --latlon contradict each other; keep one")
        return "lonlat" if self.lonlat else "latlon" if self.latlon else "map"


def parse_point(text: str, flag: str) -> "Point":
    """From "X,Y", also as pasted from a map: in brackets, or as "X;Y" with decimal commas."""
    bare = text.strip().strip("()[]").replace("\u2212", "-")
    parts = bare.replace(",", ".").split(";") if ";" in bare else bare.replace(",", " ").split()
    try:
        x, y = map(float, parts)
    except ValueError:
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise InputError(f"{flag}: '{text[:60]}' is not a point; write X,Y with decimal points")
    return x, y
