"""A request's profile and extra parameters, as a `Query`."""

from functools import lru_cache
from typing import Any

from navcore.errors import InputError, suggest
from navsim.maps.map import Query
from planners.requests.options import RouteOptions
from plant.vehicle import VehicleLike
from plant.vehicle.files import PRESETS
from service.http.osrm.errors import OsrmError
from service.http.osrm.request import Asked, number
from service.named_maps import NamedMap
from service.names import short_name

CAR_PROFILES = {"driving": "sedan", "car": "sedan"}
"""What OSRM's clients ask for unless they are told otherwise."""
READ_APART = {
    *("objective", "avoid", "depart", "payload_kg", "reserve", "compare"),
    *("snap_m", "turn_round", "alternatives"),  # OSRM has words of its own for these
}
"""Every other field of `RouteOptions` is a parameter, named as the command's flag is."""
_SHARED = {
    short_name(key): (key, field.annotation is bool)
    for key, field in RouteOptions.model_fields.items()
    if key not in READ_APART
}
_QUERIES_KEPT = 256


def vehicle_of(named: NamedMap, profile: str) -> VehicleLike:
    """Only by name, so that no request reads a file."""
    known: dict[str, VehicleLike] = {
        **dict(zip(PRESETS, PRESETS, strict=True)),
        **CAR_PROFILES,
        **named.vehicles,
    }
    if profile not in known:
        raise OsrmError(
            "InvalidValue", f"there is no vehicle '{profile[:80]}'; {suggest(profile, known)}"
        )
    return known[profile]


def read_options(asked: Asked, named: NamedMap) -> dict[str, Any]:
    """The `RouteOptions` that `route` and `table` share."""
    options: dict[str, Any] = {
        key: (asked.flag(name) or None) if is_flag else asked.text(name)
        for name, (key, is_flag) in _SHARED.items()
    }
    options["objective"] = asked.choice("objective", "time", "energy", "distance")
    return options | read_access(asked, named)


def read_access(asked: Asked, named: NamedMap) -> dict[str, Any]:
    """What decides where the vehicle may go. Its load does, as roads have weight limits."""
    for name in ("exclude", "avoid", "depart") if named.map.roads is None else ():
        if asked.text(name):
            raise asked.refuse(name, "on a raster")
    kinds = asked.choices("exclude", ("toll", "motorway", "ferry", "unpaved"))
    roads: list[str] = asked.value("avoid", lambda text: text.split(";"), [])
    return {
        "avoid": (*kinds, *roads) or None,
        "depart": asked.text("depart"),
        "payload_kg": asked.value("payload", number, None),
        "payload_share": asked.text("payload_share"),
    }


class Queries:
    """Those of one map. Making one takes as long as a route does, so the latest are kept."""

    def __init__(self, named: NamedMap) -> None:
        self.named, self.map = named, named.map
        self._kept = lru_cache(_QUERIES_KEPT)(self._make)

    def get(self, profile: str, options: dict[str, Any]) -> Query:
        return self._kept(profile, tuple(item for item in options.items() if item[1] is not None))

    def _make(self, profile: str, options: tuple[tuple[str, Any], ...]) -> Query:
        vehicle = vehicle_of(self.named, profile)
        try:
            return Query(vehicle, **dict(options))
        except InputError as error:
            raise OsrmError("InvalidValue", str(error)) from None
