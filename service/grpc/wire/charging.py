"""Chargers, and the stops that a route makes at them, on the wire."""

import math
from collections.abc import Sequence
from dataclasses import asdict

from navcore.errors import InputError
from navsim.days.long_trips import MAX_CHARGERS, ChargedRoute
from navsim.days.reading.tables import MOST_AC_KW, ChargerRow, Site
from planners.requests.trips import check_point
from service.grpc.generated import routing_pb2 as pb
from service.grpc.wire.routing import read_coordinates, read_point


def read_chargers(messages: Sequence[pb.Charger]) -> list[ChargerRow]:
    MAX_CHARGERS.check(len(messages), "chargers", "keep those in the area")
    return [_read_charger(each, str(number)) for number, each in enumerate(messages, start=1)]


def _read_charger(message: pb.Charger, number: str) -> ChargerRow:
    name, point = message.name or number, read_point(message.point)
    if not (message.HasField("point") and 0 < message.power_kw < math.inf):
        raise InputError(f"charger {name[:80]}: give it a point, and a power_kw above 0")
    check_point(point, f"charger {name[:80]}")
    is_ac = message.ac if message.HasField("ac") else message.power_kw <= MOST_AC_KW
    site = Site(name, point, read_coordinates(message.coordinates))
    return ChargerRow(site, message.power_kw, 1, is_ac)


def add_stops(message: pb.Route, route: ChargedRoute) -> None:
    message.charging_s = route.charging_s
    for stop in route.stops:
        message.stops.add(**asdict(stop))
