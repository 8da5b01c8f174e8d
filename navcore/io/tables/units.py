"""Units as people spell them in the names of columns and properties, and after numbers."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

METRES_PER_FOOT = 0.3048
UNCLEAR = math.nan
"""The size of a unit that means different things to different people."""
_MOST_WORDS = 4
_NUMBER_AND_UNIT = re.compile(r"(.{0,40}?[\d.,])\s*((?:[^\W\d_]|[%°])[\w/%°. -]{0,24})")


@lru_cache(maxsize=1 << 15)
def words_of(name: str) -> tuple[str, ...]:
    """A name in lower-case words: `GpsSpeed[km/h]` gives gps, speed, km and h."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    spaced = spaced.replace("%", " percent ").replace("°", " deg ")
    return tuple(re.findall(r"[^\W_]+", spaced))


@dataclass(frozen=True, eq=False)
class Units:
    """The units of one quantity, each with its spellings: lower case, without punctuation."""

    spellings: Mapping[str, str]
    sizes: Mapping[str, float] = field(default_factory=dict)
    """In any one of them. Without sizes, nothing is converted."""

    @classmethod
    def sized(cls, *units: tuple[str, float, str]) -> "Units":
        """From each one's symbol, size and spellings."""
        return cls({unit: ways for unit, _, ways in units}, {unit: size for unit, size, _ in units})

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {way: unit for unit, ways in self.spellings.items() for way in ways.split()}

    def find(self, text: str) -> str | None:
        """The unit that the whole of `text` spells."""
        return self._by_spelling.get("".join(words_of(text)))

    def split(self, name: str) -> tuple[list[str], str | None]:
        """The words of a name before its unit, and that unit."""
        words = words_of(name)
        for start in range(max(0, len(words) - _MOST_WORDS), len(words)):
            if unit := self._by_spelling.get("".join(words[start:])):
                return [word for word in words[:start] if word != "in"], unit
        return list(words), None

    def split_value(self, text: str) -> tuple[str, str | None]:
        """The number and the unit of a value such as `54.0 km/h`; any other text as it is."""
        if text[-1:].isdigit() or not (parts := _NUMBER_AND_UNIT.fullmatch(text)):
            return text, None
        return (parts[1], unit) if (unit := self.find(parts[2])) else (text, None)

    def factor(self, unit: str, into: str) -> float:
        """NaN if there is none that all would agree on."""
        return 1.0 if unit == into else self.sizes.get(unit, UNCLEAR) / self.sizes.get(into, 1.0)


LENGTH = Units.sized(
    ("m", 1.0, "m meter meters metre metres"),
    ("ft", METRES_PER_FOOT, "ft foot feet"),
    ("km", 1e3, "km kilometers kilometres"),
    ("cm", 1e-2, "cm"),
    ("mm", 1e-3, "mm"),
    ("yd", 3 * METRES_PER_FOOT, "yd yards"),
    ("mi", 5280 * METRES_PER_FOOT, "mi mile miles"),
)
TIME = Units.sized(
    ("s", 1.0, "s sec secs second seconds"),
    ("ms", 1e-3, "ms msec millis milliseconds"),
    ("µs", 1e-6, "us \u03bcs usec micros microseconds"),
    ("ns", 1e-9, "ns nanos nanoseconds"),
    ("min", 60.0, "min mins minute minutes"),
    ("h", 3600.0, "h hr hrs hour hours"),
)
SPEED = Units.sized(
    ("m/s", 1.0, "ms ms1 mps msec mpers meterssecond meterspersecond metrespersecond"),
    (
        "km/h",
        1 / 3.6,
        "kmh kmh1 kph kmph kmhr kmperh kmperhour kilometersperhour kilometresperhour",
    ),
    ("mph", 5280 * METRES_PER_FOOT / 3600, "mph mih mihr milesh milesperhour"),
    ("ft/s", METRES_PER_FOOT, "fts fps ftps ftsec feetpersecond"),
    ("knots", 1852 / 3600, "kn kt kts knot knots"),
)
MASS = Units.sized(
    ("kg", 1.0, "kg kgs kilo kilos kilogram kilograms"),
    ("t", 1e3, "t tonne tonnes"),
    ("g", 1e-3, "g gram grams"),
    ("lb", 0.45359237, "lb lbs pound pounds"),
    ("tons", UNCLEAR, "ton tons"),
)
POWER = Units.sized(("kW", 1e3, "kw kilowatt kilowatts"), ("W", 1.0, "w watt watts"))
ENERGY = Units.sized(
    ("kWh", 3.6e6, "kwh"), ("Wh", 3600, "wh"), ("kJ", 1e3, "kj"), ("MJ", 1e6, "mj")
)
FORCE = Units.sized(("N", 1.0, "n newton newtons"), ("kN", 1e3, "kn"), ("lbf", 4.4482216, "lbf"))
ANGLE = Units.sized(("rad", 1.0, "rad radians"), ("deg", math.pi / 180, "deg degree degrees"))
SHARE = Units.sized(
    ("share", 1.0, "share ratio fraction frac"), ("percent", 0.01, "percent percentage pct perc")
)
COORDINATE = Units(
    {"map": "m meters metres ft feet", "deg": "deg degree degrees dd dms wgs84 decimaldegrees"}
)
_KINDS = (LENGTH, TIME, SPEED, MASS, POWER, ENERGY, FORCE, ANGLE, SHARE, COORDINATE)
_BY_SUFFIX = {
    "m": LENGTH, "km": LENGTH, "s": TIME, "mps": SPEED, "kg": MASS, "kw": POWER, "kwh": ENERGY,
    "n": FORCE, "rad": ANGLE,
}  # fmt: skip


class Named(NamedTuple):
    """What one of our own names, such as `speed_limit_mps`, says."""

    stem: str
    units: Units
    unit: str


@lru_cache(maxsize=1024)
def named_quantity(name: str) -> Named | None:
    *stem, last = words_of(name) or ("",)
    if stem and (units := _BY_SUFFIX.get(last)):
        return Named("".join(stem), units, str(units.find(last)))
    if last in ("charge", "reserve"):
        return Named("".join([*stem, last]), SHARE, "share")
    return None


def is_unit(text: str) -> bool:
    return any(kind.find(text) for kind in _KINDS)
