"""What OpenStreetMap's tags say about a road, and about a node on it.

Both are pure functions of the tags and the place, so a reader calls them once for each distinct
set. They follow the wiki's pages on access, conditional restrictions and default speed limits.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from navcore.io.usage import Usage
from roadnet.classes import MOTOR_VEHICLES, class_mask
from roadnet.hours import Hours, are_hours
from roadnet.osm.countries import LEFT_HAND, place_of
from roadnet.osm.posted import Posted, Tags
from roadnet.osm.values import amounts, surfaces
from roadnet.osm.values.conditions import TRAITS
from roadnet.osm.values.modes import BICYCLE, MODES, VEHICLES
from roadnet.osm.values.speeds import KMH, class_limits, country_named, law_of, speed_mps
from roadnet.osm.values.surfaces import Going
from roadnet.rules import (
    ALWAYS,
    NO_RULE,
    Access,
    Clause,
    Clauses,
    Condition,
    Rule,
    ever_granted,
)
from roadnet.tables import Structure

T = TypeVar("T")


class Highway(NamedTuple):
    priority: int
    speed_kmh: float
    """Where no limit is tagged, unless the country's is lower."""
    one_way_lanes: int = 1


HIGHWAYS = {
    "motorway": Highway(14, 130, 2),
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
    "pedestrian": Highway(1, 10),
    "service": Highway(1, 20),
    "track": Highway(0, 15),
}
NOT_FOR_DRIVING = frozenset((
    "footway", "path", "cycleway", "steps", "bridleway", "corridor", "platform",
    "elevator", "via_ferrata", "construction", "proposed", "planned", "abandoned", "disused",
    "razed", "raceway", "bus_stop", "bus_guideway", "escape", "rest_area", "services",
    "emergency_bay",
))  # fmt: skip

FERRIES = {"ferry": Highway(0, 10), "shuttle_train": Highway(0, 60)}
"""By `route`. The speeds are estimates, for a crossing that states no duration."""

WAY_KEYS = ("highway", "route")
_NODE_TOPICS = (
    "access", "vehicle", "motor_vehicle", "motorcar", "goods", "hgv", "maxheight", "maxwidth",
    "maxlength", "maxweight", "maxweightrating", "maxaxleload",
)  # fmt: skip
_NODE_SUFFIXES = ("conditional", "forward", "backward", "hgv")
NODE_KEYS = (
    "highway", "barrier", "railway", "traffic_calming", "ford", "maxheight:physical",
    "maxwidth:physical", "maxweight:hgv:conditional", *MODES, *(f"max{name}" for name in TRAITS),
    *(f"{topic}:{suffix}" for topic in _NODE_TOPICS for suffix in _NODE_SUFFIXES),
)  # fmt: skip
"""An object needs one of these to be looked at. Taking every tagged node doubles the time."""

_CAR = class_mask("passenger")
_SLOW = class_mask("bicycle moped")
_LOCAL_SERVICES = ("driveway", "parking_aisle", "parking", "drive-through", "yard", "slipway")
_OPEN_WORKS = ("no", "minor", "widening")
_DOUBTFUL = ("disused", "abandoned", "ice_road", "winter_road")
"""Keys that say "yes" on a road that cannot be counted on."""
_RESERVED_SERVICES = {"emergency_access": MODES["emergency"], "bus": MODES["bus"]}
_PASSABLE_BARRIERS = frozenset((
    "no", "gate", "lift_gate", "swing_gate", "sliding_gate", "sliding_beam", "hampshire_gate",
    "bump_gate", "cattle_grid", "toll_booth", "border_control", "checkpoint", "entrance",
    "height_restrictor", "sally_port", "arch", "kerb", "coupure",
))  # fmt: skip
_USUAL_BAR_M = 2.1
"""For a height restrictor that gives no height: an estimate, from those of car parks."""
_IDLE_SIGNALS = ("emergency", "blinker", "blink_mode", "continuous_green")
_PLACES_TO_TURN = ("turning_circle", "turning_loop", "mini_roundabout")
_ZONE_KEYS = ("maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic")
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
    parking:* lane_markings shoulder* noexit noname material
    *:signed maxspeed:variable maxspeed:advisory* traffic_sign traffic_sign:* fee charge interval
    mini_roundabout/direction
    node/amenity node/tourism node/place node/parking node/mountain_pass node/shop node/entrance
"""
"""Tags that cannot change where or how fast a vehicle drives."""
_LIMITS = "max* *access* *:conditional oneway* hgv* goods* motor* vehicle* driving_side"
"""Left-over tags that may make a route illegal, and so are named first, however rare."""


class Direction(NamedTuple):
    allowed: int
    """The classes that may drive it at some time, or with some load."""
    destination_only: int
    lanes: int
    speed_mps: float
    """A car's, when no condition holds."""
    rule: Rule | None


class WayTags(NamedTuple):
    kind: str
    priority: int
    forward: Direction | None
    backward: Direction | None
    structure: Structure
    roundabout: bool
    incline: float
    """Rise over run along the way; NaN if it is not given."""
    duration_s: float
    """Of a ferry's whole way; NaN if it is not given."""
    left_hand: bool | None
    """None if neither a tag nor the country says."""

    @property
    def type(self) -> str:
        return f"route.{self.kind}" if self.kind in FERRIES else f"highway.{self.kind}"


class NodeTags(NamedTuple):
    passing: int
    """The classes that may ever pass."""
    local: int
    """Those that may pass only to begin or end a trip behind it."""
    rule: Rule | None
    control: str
    """"traffic_signals", "stop", "all_way_stop", "give_way" or nothing."""
    minor_only: bool
    """A stop sign at a junction binds only the lesser roads."""
    facing: int
    """The traffic that the control binds: 1 forwards along the way, -1 backwards, 0 unsaid."""
    may_turn: bool


class TagReader:
    """Notes in `usage` the keys that it reads, and the values that it does not understand.

    `zone` is the time zone that the object lies in, and `count` how many have the same tags.
    """

    def __init__(self) -> None:
        self.usage = Usage()
        self.usage.part("way").asked.update((*WAY_KEYS, "area", "ferry"))

    def warn_of_unused(self, source: str) -> None:
        self.usage.warn_of_unused(source, _HARMLESS, "tags not used", first=_LIMITS)

    def road(self, tags: Tags, zone: str = "", count: int = 1) -> WayTags | None:
        """None for a way that vehicles do not drive."""
        kind = tags["route"] if tags.get("route") in FERRIES else tags.get("highway", "")
        if tags.get("area") == "yes" or not (kind in HIGHWAYS or kind in FERRIES):
            if kind and kind not in HIGHWAYS and kind not in NOT_FOR_DRIVING:
                self.usage.skipped[f"highway={kind}"] += count
            return None
        if kind == "pedestrian" and not _admits_motors(Posted(tags, place_of(zone))):
            return None
        if kind == "ferry" and not _carries_motors(Posted(tags, place_of(zone))):
            if not {"foot", "bicycle", *MODES} & tags.keys():
                self.usage.skipped["ferries that do not say whether they carry cars"] += count
            return None
        return self._read("way", tags, zone, count, lambda posted: _WayTags(kind, posted).road())

    def node(self, tags: Tags, zone: str = "", count: int = 1) -> NodeTags:
        # By kind, since what counts on a barrier may not on a stop sign.
        kind = "barrier" if "barrier" in tags else tags.get("highway", "node")
        return self._read(kind, tags, zone, count, _node)

    def _read(self, kind: str, tags: Tags, zone: str, count: int, read: Callable[[Posted], T]) -> T:
        usage, place = self.usage.part(kind), place_of(zone)
        usage.held[tuple(tags)] += count - 1
        # A tag such as "FR:rural" names the law that applies, also right at a border.
        named = (country_named(tags.get(key, "")) for key in ("maxspeed", *_ZONE_KEYS))
        if (country := next(filter(None, named), "")) and country != place.country:
            place = place._replace(country=country.replace("UK", "GB"))
        result = read(posted := Posted(usage.track(tags), place))
        for key, value in posted.unread.items():
            self.usage.skipped[f"{key}={value}"] += count
        return result


def _admits_motors(posted: Posted) -> bool:
    clauses = (posted.access(sense, by_default=0) for sense in (1, -1))
    return any(ever_granted(each, Access.PRIVATE) & MOTOR_VEHICLES for each in clauses)


def _carries_motors(ferry: Posted) -> bool:
    """Most ferries are for people on foot, so one must say that it takes more."""
    return ferry.tags.get("ferry") in HIGHWAYS or _admits_motors(ferry)


class _WayTags:
    def __init__(self, kind: str, posted: Posted) -> None:
        self.kind, self.posted, self.tags = kind, posted, posted.tags
        self.highway = HIGHWAYS.get(kind) or FERRIES[kind]
        self.law = law_of(posted.place.country)
        self.roundabout = self.tags.get("junction") in ("roundabout", "circular")
        self.service = self.tags.get("service", "")
        if self.service not in ("", "alley", *_LOCAL_SERVICES, *_RESERVED_SERVICES):
            posted.unread["service"] = self.service
        self.going = self._going()

    def road(self) -> WayTags:
        tags, country = self.tags, self.posted.place.country[:2]
        is_implied = self.roundabout or self.kind == "motorway"
        forward, backward = (self.posted.one_way(sense, is_implied) for sense in (1, -1))
        by_country = country in LEFT_HAND if country else None
        return WayTags(
            self.kind,
            self.highway.priority,
            self._direction(1, forward, backward),
            self._direction(-1, backward, forward),
            self._structure(),
            self.roundabout,
            self._amount("incline", amounts.grade),
            self._amount("duration", amounts.duration_s) if self.kind in FERRIES else math.nan,
            {"left": True, "right": False}.get(tags.get("driving_side", ""), by_country),
        )

    def _direction(self, sense: int, one_way: Clauses, opposite: Clauses) -> Direction | None:
        posted, going = self.posted, self.going
        access = posted.access(sense, self._default_classes())
        with_flow = ever_granted(one_way, Access.OPEN)
        allowed = ever_granted(access, Access.PRIVATE) & with_flow
        is_shared = ever_granted(opposite, Access.OPEN) == VEHICLES
        speeds = self._speeds(sense, is_shared)
        untagged = posted.untagged(sense)
        rule = Rule(
            access=tuple(filter(_is_conditional, (access, one_way))),
            limits=posted.limits(sense, has_width=True),
            speeds=speeds if len(speeds) > 1 else (),
            top_speed_mps=going.speed_kmh * KMH,
            rolling=going.rolling,
            grip=going.grip,
            is_unpaved=going.is_unpaved,
            needs_off_road=going.needs_off_road,
            track=untagged if self.kind == "track" else 0,
            private=allowed & ~ever_granted(access, Access.LOCAL),
            toll=posted.toll(sense),
        )
        lanes = self._lanes(sense, is_shared) if with_flow & MOTOR_VEHICLES else 1
        if not allowed or going.is_impassable:
            return None
        local = allowed & ~ever_granted(access, Access.OPEN) | rule.track
        # `construction` on a finished road is often a leftover, so an access tag overrides it.
        has_works = self.tags.get("construction", "no") not in _OPEN_WORKS
        is_doubtful = "yes" in [self.tags.get(key) for key in _DOUBTFUL]
        local |= untagged if has_works or is_doubtful or self.service in _LOCAL_SERVICES else 0
        limit_mps = min(_car_speed_mps(speeds), rule.top_speed_mps)
        return Direction(allowed, local, lanes, limit_mps, None if rule == NO_RULE else rule)

    def _default_classes(self) -> int:
        if self.kind == "pedestrian" or (self.kind == "ferry" and "ferry" not in self.tags):
            return 0
        if self._is_for_car_pools():
            return MODES["bus"] | MODES["emergency"]
        if self.kind.startswith("motorway") or self.tags.get("motorroad") == "yes":
            return VEHICLES & ~_SLOW
        return (
            MODES["bus"]
            if self.kind == "busway"
            else _RESERVED_SERVICES.get(self.service, VEHICLES)
        )

    def _is_for_car_pools(self) -> bool:
        """`hov=designated` is also put on whole roads of which only one lane is meant."""
        whole = self.tags.get("hov", "")
        lanes = self.tags.get("hov:lanes", whole if self._count("lanes") <= 1 else "")
        return set(lanes.split("|")) == {"designated"}

    def _speeds(self, sense: int, is_shared: bool) -> Clauses:
        """The limit for all, what the law sets for trucks and buses, then the other signs."""
        general, others = self._implied_speed_mps(), []
        for clause in self.posted.speeds(sense):
            if clause.classes == VEHICLES and clause.when == ALWAYS:
                general = clause.value
            else:
                others.append(clause)
        is_fast = self.kind.startswith("motorway") or (self.kind == "trunk" and not is_shared)
        by_law, clauses = class_limits(self.posted.place.country, is_fast), []
        for sign in (Clause(VEHICLES, general), *others):
            clauses.append(sign)
            # A sign for trucks or buses overrides their general limit; any other does not.
            for classes, limit_mps, when in by_law if sign.classes & _CAR else ():
                if limit_mps < sign.value:
                    both = sign.when._replace(bounds=sign.when.bounds + when.bounds)
                    clauses.append(Clause(classes & sign.classes, limit_mps, both))
        return tuple(clauses)

    def _implied_speed_mps(self) -> float:
        law = self.law
        if self.kind in FERRIES:
            return self.highway.speed_kmh * KMH
        zones = (self.tags.get(key, "") for key in _ZONE_KEYS)
        named = [speed_mps(zone, self.posted.place.country) for zone in zones if ":" in zone]
        # Nobody drives a farm track at the limit of the open road.
        if any(named) and self.highway.priority >= HIGHWAYS["residential"].priority:
            return next(filter(None, named))
        legal = {"motorway": law.motorway, "trunk": law.trunk, "living_street": law.living_street}
        return min(self.highway.speed_kmh * KMH, legal.get(self.kind, law.rural) * law.unit_mps)

    def _going(self) -> Going:
        surface = self._graded("surface", surfaces.SURFACES)
        track = self._graded("tracktype", surfaces.TRACK_TYPES)
        if surface:  # it says what the track is made of, so the grade says only how fast it is
            track = [Going(going.speed_kmh) for going in track]
        elif self.kind == "track" and not track:
            track = [surfaces.PLAIN_TRACK]
        marked = Going(
            needs_off_road=self.tags.get("4wd_only") == "yes",
            is_impassable=self.tags.get("impassable") == "yes"
            or self.tags.get("status") == "impassable",
        )
        smoothness = self._graded("smoothness", surfaces.SMOOTHNESS)
        return surfaces.worst([*surface, *track, *smoothness, marked])

    def _graded(self, key: str, table: Mapping[str, Going]) -> list[Going]:
        names = [name.strip() for name in self.tags.get(key, "").lower().split(";") if name]
        if not table.keys() >= set(names):
            self.posted.unread[key] = self.tags[key]
        return [table[name] for name in names if name in table]

    def _lanes(self, sense: int, is_shared: bool) -> int:
        own, opposite = (self._count(f"lanes:{way}") for way in ("forward", "backward")[::sense])
        total = self._count("lanes")
        if own or not total:
            return own or (1 if is_shared else self.highway.one_way_lanes)
        return max(1, total - opposite if opposite else total // 2 if is_shared else total)

    def _count(self, key: str) -> int:
        text = self.tags.get(key, "0").split(";")[0].split(".")[0].strip()
        if text.isdecimal() and len(text) <= 2 and int(text) <= _MAX_LANES:
            return int(text)
        self.posted.unread[key] = self.tags[key]
        return 0

    def _amount(self, key: str, read: Callable[[str], float | None]) -> float:
        amount = read(self.tags[key]) if key in self.tags else math.nan
        if amount is None:
            self.posted.unread[key] = self.tags[key]
        return math.nan if amount is None else amount

    def _structure(self) -> Structure:
        if self.kind in FERRIES:
            return Structure.FERRY
        # A passage through a building, or under a gallery, is still on the ground.
        if self.tags.get("tunnel", "no") not in ("no", "building_passage", "avalanche_protector"):
            return Structure.TUNNEL
        return Structure.GROUND if self.tags.get("bridge", "no") == "no" else Structure.BRIDGE


def _is_conditional(clauses: Clauses) -> bool:
    return any(clause.when != ALWAYS for clause in clauses)


def _car_speed_mps(speeds: Clauses) -> float:
    return [value for classes, value, when in speeds if classes & _CAR and when == ALWAYS][-1]


def _node(posted: Posted) -> NodeTags:
    tags = posted.tags
    feature, barrier = tags.get("highway", ""), tags.get("barrier", "")
    # A node belongs to no one way, so what it posts for one direction is taken for both.
    forward, backward = (_passage(posted, barrier, sense) for sense in (1, -1))
    limits = tuple(
        dict.fromkeys(posted.limits(1, bool(barrier)) + posted.limits(-1, bool(barrier)))
    )
    if barrier == "height_restrictor" and "height_m" not in dict(limits):
        limits += (("height_m", (Clause(VEHICLES, _USUAL_BAR_M),)),)
    passing, public, through = (
        ever_granted(forward, level) & ever_granted(backward, level)
        for level in (Access.PRIVATE, Access.LOCAL, Access.OPEN)
    )
    conditional = filter(_is_conditional, dict.fromkeys((forward, backward)))
    rule = Rule(
        access=(*conditional, *_opening_hours(posted, barrier)),
        limits=limits,
        private=passing & ~public,
        toll=VEHICLES if barrier == "toll_booth" or feature == "toll_gantry" else 0,
    )
    control = _control(tags, feature)
    facing = (tags.get(f"{feature}:direction") or tags.get("direction", "")) if control else ""
    return NodeTags(
        passing,
        passing & ~through,
        None if rule == NO_RULE else rule,
        control,
        control == "stop" and tags.get("stop") == "minor",
        {"forward": 1, "backward": -1}.get(facing, 0),
        feature in _PLACES_TO_TURN,
    )


def _passage(posted: Posted, barrier: str, sense: int) -> Clauses:
    tags = posted.tags
    if not barrier and (tags.get("highway") == "crossing" or "railway" in tags):
        posted.access(sense, VEHICLES)  # these speak of the path or the line that crosses the road
        return (Clause(VEHICLES, Access.OPEN),)
    is_passable = _PASSABLE_BARRIERS.issuperset(map(str.strip, barrier.split(";")))
    is_passable &= not (barrier == "kerb" and tags.get("kerb") == "raised")
    by_default = VEHICLES if not barrier or is_passable else BICYCLE
    by_default |= MODES["bus"] if barrier == "bus_trap" else 0
    access = posted.access(sense, by_default, is_barrier=True)
    if barrier and tags.get("locked") == "yes":
        return (*access, Clause(MOTOR_VEHICLES, Access.CLOSED))
    if by_default == VEHICLES or tags.get("bollard") == "rising":
        return access
    # The owner's leave takes no car through a row of blocks.
    return tuple(
        c._replace(value=Access.CLOSED) if c.value == Access.PRIVATE else c for c in access
    )


def _opening_hours(posted: Posted, barrier: str) -> tuple[Clauses, ...]:
    """A gate is shut outside them."""
    text = posted.tags.get("opening_hours", "24/7") if barrier else "24/7"
    if text == "24/7":
        return ()
    if not are_hours(text):
        posted.unread["opening_hours"] = text
        return ()
    when = Condition(hours=(Hours(text, posted.place),))
    return ((Clause(VEHICLES, Access.CLOSED), Clause(VEHICLES, Access.OPEN, when)),)


def _control(tags: Tags, feature: str) -> str:
    if feature == "traffic_signals":
        return "" if tags.get("traffic_signals") in _IDLE_SIGNALS else feature
    if feature == "stop" and tags.get("stop") == "all":
        return "all_way_stop"
    return feature if feature in ("stop", "give_way") else ""
