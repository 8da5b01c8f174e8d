"""Keys such as `maxweight:hgv:forward:conditional`, and values such as `none @ destination`.

The order in which they override each other is that of the wiki's page "Conditional restrictions".
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from roadnet.hours import Hours, Jurisdiction, are_hours
from roadnet.osm.values.amounts import limit
from roadnet.osm.values.modes import MODES, VEHICLES
from roadnet.rules import Bound, Condition

TRAITS = {
    "height": "height_m",
    "width": "width_m",
    "length": "length_m",
    "weight": "weight_kg",
    "weightrating": "rating_kg",
    "gcweight": "weight_kg",
    "gcweightrating": "rating_kg",
    "axleload": "axle_load_kg",
}
"""The fields of `Traits`, by the name that follows "max" in a key."""
_SENSES = {"forward": 1, "backward": -1}
_RANKS = {mode: rank for rank, mode in enumerate(MODES)}
_BOUND = re.compile(r"(?:max)?([a-z]+)\s*(<=|>=|<|>|=)\s*(.+)")
_PURPOSES = ("destination", "delivery", "customers", "residents", "private", "loading")
_NEVER = frozenset((
    "fog", "flood", "flooded", "hazmat", "caravan", "disabled", "permit", "permit_holder",
    "agricultural", "forestry",
))  # fmt: skip
"""Routes are planned for ordinary loads, without special leave."""
_WEATHER = {"wet": {"wet", "snow"}, "rain": {"wet", "snow"}, "snow": {"snow"}, "ice": {"snow"}}
"""The states of the road in which each holds."""
_SEASONS = {"winter": ("Nov-Apr", "May-Oct"), "summer": ("May-Oct", "Nov-Apr")}
"""North and south of the equator. Winter is taken long, as mountain passes have it."""


class Key(NamedTuple):
    """Keys of one topic sort in the order in which they override each other."""

    topic: str
    """Such as "access", "oneway" or "maxweight"."""
    rank: int
    is_directed: bool
    is_conditional: bool
    sense: int
    """1 forwards, -1 backwards, and 0 for both."""
    mode: str
    is_by_lane: bool


@lru_cache(maxsize=4096)
def parse_key(key: str) -> Key | None:
    """None if it has a part that is not understood, such as `:both_ways`."""
    topic, *parts = key.split(":")
    topic, mode, sense = ("access", topic, 0) if topic in MODES else (topic, "access", 0)
    for part in parts:
        if part in MODES and mode == "access":
            mode = part
        elif part in _SENSES:
            sense = _SENSES[part]
        elif part in ("physical", "legal"):  # it binds beside the plain limit, not in its place
            topic += f":{part}"
        elif part == "lanes" and (topic == "access" or topic[3:] in TRAITS):
            continue
        elif part != "conditional":
            return None
    return Key(
        topic, _RANKS[mode], sense != 0, "conditional" in parts, sense, mode, "lanes" in parts
    )


def conditionals(text: str, place: Jurisdiction) -> Iterator[tuple[str, int, Condition]]:
    """Each value that may ever hold, with the classes that its condition leaves, in order."""
    for entry in _entries(text):
        value, _, when = entry.partition("@")
        classes, condition = _condition(when, place)
        if classes:
            yield value.strip(), classes, condition


def _entries(text: str) -> list[str]:
    """Semicolons part the entries, but also stand within values and within hours."""
    entries: list[str] = []
    for part in text.split(";"):
        if entries and not ("@" in part and "@" in entries[-1]):
            entries[-1] += f";{part}"
        else:
            entries.append(part)
    return entries


def _condition(text: str, place: Jurisdiction) -> tuple[int, Condition]:
    classes, bounds, hours, at_destination, is_unknown = VEHICLES, [], [], False, False
    states: list[set[str]] = []
    for written in re.split(r"\s+and\s+", re.sub("[()]", " ", text), flags=re.IGNORECASE):
        part = written.strip(" ;")
        words = set(re.split(r"\s*[;,]\s*|\s+or\s+", part.lower()))
        if bound := _bound(part.lower(), place.country):
            bounds.append(bound)
        elif words.intersection(_PURPOSES):
            at_destination = True
        elif words & _WEATHER.keys() and words <= _NEVER | _WEATHER.keys():
            states.append({state for word in words for state in _WEATHER.get(word, ())})
        elif words <= _NEVER | _WEATHER.keys() | MODES.keys():
            classes &= _any_of(words)
        elif part.lower() in _SEASONS:
            hours.append(Hours(_SEASONS[part.lower()][place.lat_lon[0] < 0], place))
        elif part and are_hours(part):
            hours.append(Hours(part, place))
        else:
            is_unknown = True
    weather = tuple(sorted(set.intersection(*states))) if states else ()
    return classes, Condition(tuple(bounds), tuple(hours), at_destination, is_unknown, weather)


def _bound(text: str, country: str) -> Bound | None:
    found = _BOUND.fullmatch(text)
    if not found or found[1] not in TRAITS:
        return None
    amount = limit(found[3], TRAITS[found[1]], country)
    return Bound(TRAITS[found[1]], found[2], amount) if amount else None


def _any_of(modes: set[str]) -> int:
    classes = 0
    for mode in modes:
        classes |= MODES.get(mode, 0)
    return classes
