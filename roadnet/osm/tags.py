"""What OpenStreetMap's tags say about a road."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from navcore.io.usage import Usage
from roadnet.classes import MOTOR_VEHICLES, class_mask
from roadnet.tables import Structure

Tags = Mapping[str, str]
KMH = 1 / 3.6


class Highway(NamedTuple):
    priority: int
    speed_kmh: float
    """Where no limit is tagged."""
    one_way_lanes: int = 1


HIGHWAYS = {
    "motorway": Highway(14, 120, 2),
    "trunk": Highway(13, 90, 2),
    "primary": Highway(12, 70),
    "secondary": Highway(11, 60),
    "tertiary": Highway(10, 50),
    "motorway_link": Highway(9, 60),
    "trunk_link": Highway(8, 50),
    "primary_link": Highway(7, 40),
    "secondary_link": Highway(6, 40),
    "tertiary_link": Highway(5, 30),
    "unclassified": Highway(4, 40),
    "road": Highway(4, 30),
    "residential": Highway(3, 30),
    "busway": Highway(3, 50),
    "living_street": Highway(2, 10),
    "service": Highway(1, 20),
    "track": Highway(0, 15),
}
NOT_FOR_DRIVING = frozenset((
    "footway", "path", "cycleway", "steps", "pedestrian", "bridleway", "corridor", "platform",
    "elevator", "via_ferrata", "construction", "proposed", "planned", "abandoned", "disused",
    "razed", "raceway", "bus_stop", "bus_guideway", "escape", "rest_area", "services",
    "emergency_bay",
))  # fmt: skip

_BICYCLE = class_mask("bicycle")
VEHICLES = MOTOR_VEHICLES | _BICYCLE
_SLOW = class_mask("bicycle moped")
ACCESS_KEYS = {
    "access": VEHICLES,
    "vehicle": VEHICLES,
    "motor_vehicle": MOTOR_VEHICLES,
    "motorcar": MOTOR_VEHICLES & ~class_mask("motorcycle moped"),
    "goods": class_mask("delivery"),
    "hgv": class_mask("truck trailer"),
    "psv": class_mask("bus taxi"),
    "bus": class_mask("bus"),
    "coach": class_mask("coach"),
    "taxi": class_mask("taxi"),
    "emergency": class_mask("emergency authority"),
    "motorcycle": class_mask("motorcycle"),
    "moped": class_mask("moped"),
    "bicycle": _BICYCLE,
}
"""From the general to the particular, which overrides it."""
_OPEN = frozenset(
    ("yes", "permissive", "designated", "official", "public", "unknown", "discouraged")
)
_LOCAL = frozenset(("destination", "customers", "residents"))
_CLOSED = frozenset((
    "no", "private", "permit", "agricultural", "forestry", "military", "restricted",
    "use_sidepath", "dismount",
))  # fmt: skip
_PASSABLE_BARRIERS = frozenset((
    "no", "gate", "lift_gate", "swing_gate", "sliding_gate", "cattle_grid", "toll_booth",
    "border_control", "entrance", "height_restrictor", "sally_port", "arch", "kerb",
    "bump_gate",
))  # fmt: skip
_LOCAL_SERVICES = ("driveway", "parking_aisle", "drive-through")
_ZONE_KMH = {
    "urban": 50, "rural": 90, "trunk": 100, "motorway": 120, "living_street": 10, "walk": 7,
    "bicycle_road": 30, "nsl_single": 96, "nsl_dual": 112, "nsl_restricted": 48, "none": 130,
}  # fmt: skip
_AMOUNT = re.compile(r"(?:[a-z-]+:zone:?)?(\d{1,6}(?:[.,]\d+)?)\s*([a-z/]*)")
_FEET_AND_INCHES = re.compile(r"(\d{1,3})'\s*(?:(\d{1,2})\")?")
_SPEED_UNITS = {"": KMH, "km/h": KMH, "kmh": KMH, "kph": KMH, "mph": 0.44704, "knots": 0.5144}
_MASS_UNITS = {"": 1000.0, "t": 1000.0, "kg": 1.0, "st": 907.185, "lbs": 0.45359}
_LENGTH_UNITS = {"": 1.0, "m": 1.0, "ft": 0.3048}
_NO_LIMIT = ("none", "default", "below_default", "unsigned", "no_indications", "no_sign")
_MAX_LANES = 12

_HARMLESS = """
    name name:* *_name *_name:* ref ref:* *_ref source source:* *:source source_*
    note* fixme* FIXME* comment description* created_by history attribution import* tiger:*
    check_date* survey* start_date wiki* *:wikidata *:wikipedia website url image mapillary
    addr:* is_in* postal_code operator* network owner destination destination:* *colour*
    lit lit:* layer level covered embankment cutting bridge:structure bridge:name tunnel:name
    foot foot:* footway* sidewalk* cycleway* segregated horse ski piste:* mtb* sac_scale
    trail_visibility wheelchair tactile_paving kerb crossing crossing:* button_operated
    traffic_signals:sound traffic_signals:vibration public_transport shelter bench bin
    parking:* lane_markings shoulder* maxspeed:type noexit noname material
    node/amenity node/tourism node/place node/parking node/mountain_pass node/shop node/entrance
"""
"""Tags that cannot change where or how fast a vehicle drives."""
_LIMITS = "max* *access* *:conditional oneway* hgv* goods* motor* vehicle* driving_side"
"""Left-over tags that may make a route illegal, and so are named first, however rare."""


class Direction(NamedTuple):
    allowed: int
    destination_only: int
    lanes: int
    speed_mps: float


class Road(NamedTuple):
    kind: str
    priority: int
    forward: Direction | None
    backward: Direction | None
    structure: Structure
    roundabout: bool
    max_mass_kg: float
    max_height_m: float


class TagReader:
    """Notes in `usage` the keys that it reads, and the values that it does not understand."""

    def __init__(self) -> None:
        self.usage = Usage()
        self._noted: set[str] = set()
        """For the way or node in hand, whose two directions must not count twice."""

    def warn_of_unused(self, source: str) -> None:
        self.usage.warn_of_unused(source, _HARMLESS, "tags not used", first=_LIMITS)

    def road(self, tags: Tags) -> Road | None:
        """None for a way that vehicles do not drive."""
        self._noted.clear()
        kind = tags["highway"]
        if kind not in HIGHWAYS or tags.get("area") == "yes":
            if kind not in HIGHWAYS and kind not in NOT_FOR_DRIVING:
                self._skip("highway", kind)
            return None
        tags = self.usage.part("way").track(tags)
        if tags.get("service", "alley") not in ("alley", *_LOCAL_SERVICES):
            self._skip("service", tags["service"])
        roundabout = tags.get("junction") in ("roundabout", "circular")
        forward, backward = self._by_direction(tags, implied=roundabout or kind == "motorway")
        return Road(
            kind,
            HIGHWAYS[kind].priority,
            self._direction(tags, "forward", forward, shared=backward == VEHICLES),
            self._direction(tags, "backward", backward, shared=forward == VEHICLES),
            _structure(tags),
            roundabout,
            self._limit(tags, "maxweight", _MASS_UNITS),
            self._limit(tags, "maxheight", _LENGTH_UNITS),
        )

    def barrier(self, tags: Tags) -> int:
        """The classes that may pass a node."""
        if "barrier" not in tags:
            return VEHICLES
        self._noted.clear()
        passable = tags["barrier"] in _PASSABLE_BARRIERS and tags.get("locked") != "yes"
        if tags["barrier"] == "bus_trap":
            return self._access(tags, "", ACCESS_KEYS["bus"] | _BICYCLE)[0]
        return self._access(tags, "", VEHICLES if passable else _BICYCLE)[0]

    def _by_direction(self, tags: Tags, implied: bool) -> tuple[int, int]:
        """The classes that one-way rules let go forwards, and backwards."""
        forward, backward = VEHICLES, 0 if implied else VEHICLES
        for name, classes in ACCESS_KEYS.items():
            key = "oneway" if name == "access" else f"oneway:{name}"
            if key not in tags:
                continue
            value = tags[key].lower()
            if value in ("yes", "true", "1"):
                forward, backward = forward | classes, backward & ~classes
            elif value in ("-1", "reverse"):
                forward, backward = forward & ~classes, backward | classes
            elif value in ("no", "false", "0", "alternating"):
                forward, backward = forward | classes, backward | classes
            elif value == "reversible":  # by the time of day, so neither way can be counted on
                forward, backward = forward & ~classes, backward & ~classes
            else:
                self._skip(key, value)
        return forward, backward

    def _direction(self, tags: Tags, way: str, classes: int, shared: bool) -> Direction | None:
        kind = tags["highway"]
        default = ACCESS_KEYS["bus"] if kind == "busway" else VEHICLES
        if kind.startswith("motorway") or tags.get("motorroad") == "yes":
            default &= ~_SLOW
        is_local = kind == "track" or tags.get("service") in _LOCAL_SERVICES
        allowed, local = self._access(tags, way, default, VEHICLES if is_local else 0)
        if not allowed & classes:
            return None
        lanes = self._lanes(tags, way, shared) if classes & MOTOR_VEHICLES else 1
        return Direction(allowed & classes, local, lanes, self._speed_mps(tags, way))

    def _access(self, tags: Tags, way: str, default: int, local: int = 0) -> tuple[int, int]:
        """The classes that are allowed, and those of them that may not drive through."""
        allowed = default
        for key, classes in ACCESS_KEYS.items():
            text = tags.get(f"{key}:{way}") or tags.get(key)
            if not text:
                continue
            values = {value.strip() for value in text.lower().split(";")}
            # A general "yes" does not put bicycles on a motorway.
            opened = classes & default if key == "access" and "highway" in tags else classes
            if values & _OPEN:
                allowed, local = allowed | opened, local & ~classes
            elif values & _LOCAL:
                allowed, local = allowed | opened, local | classes
            elif "delivery" in values:
                goods = classes & (ACCESS_KEYS["goods"] | ACCESS_KEYS["hgv"])
                allowed, local = allowed & ~classes | goods, local | classes
            elif values & (_CLOSED | ACCESS_KEYS.keys()):
                named = sum(ACCESS_KEYS.get(value, 0) for value in sorted(values)[:1])
                allowed = allowed & ~classes | named & classes
            else:
                self._skip(key, text)
        return allowed, local

    def _lanes(self, tags: Tags, way: str, shared: bool) -> int:
        own, total = self._count(tags, f"lanes:{way}"), self._count(tags, "lanes")
        if own or not total:
            return own or (1 if shared else HIGHWAYS[tags["highway"]].one_way_lanes)
        opposite = self._count(tags, "lanes:backward" if way == "forward" else "lanes:forward")
        return max(1, total - opposite if opposite else total // 2 if shared else total)

    def _count(self, tags: Tags, key: str) -> int:
        text = tags.get(key, "0").split(";")[0].split(".")[0].strip()
        if text.isdecimal() and len(text) <= 2 and int(text) <= _MAX_LANES:
            return int(text)
        self._skip(key, tags[key])
        return 0

    def _speed_mps(self, tags: Tags, way: str) -> float:
        text = tags.get(f"maxspeed:{way}") or tags.get("maxspeed")
        if text and text not in ("signals", "variable"):
            speeds = [
                _ZONE_KMH.get(part.split(":")[-1], 0) * KMH or _amount(part, _SPEED_UNITS)
                for part in map(str.strip, re.split("[;|]", text.lower()))
            ]
            if all(speeds):
                return min(speeds)
            self._skip("maxspeed", text)
        return HIGHWAYS[tags["highway"]].speed_kmh * KMH

    def _limit(self, tags: Tags, key: str, units: dict[str, float]) -> float:
        text = tags.get(key, "none").lower().strip()
        if text in _NO_LIMIT:
            return math.inf
        if imperial := _FEET_AND_INCHES.fullmatch(text):
            return (int(imperial[1]) + int(imperial[2] or 0) / 12) * _LENGTH_UNITS["ft"]
        if not (amount := _amount(text, units)):
            self._skip(key, text)
        return amount or math.inf

    def _skip(self, key: str, value: str) -> None:
        self.usage.skipped[f"{key}={value}"] += key not in self._noted
        self._noted.add(key)


def _amount(text: str, units: dict[str, float]) -> float:
    """In SI units, or 0 if it cannot be read."""
    found = _AMOUNT.fullmatch(text)
    return float(found[1].replace(",", ".")) * units.get(found[2], 0.0) if found else 0.0


def _structure(tags: Tags) -> Structure:
    # A passage through a building, or under a gallery, is still on the ground.
    if tags.get("tunnel", "no") not in ("no", "building_passage", "avalanche_protector"):
        return Structure.TUNNEL
    return Structure.GROUND if tags.get("bridge", "no") == "no" else Structure.BRIDGE
