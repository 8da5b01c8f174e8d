"""The units that a trace's columns come in, and the ways in which headers spell them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

METRES_PER_FOOT = 0.3048


def words_of(name: str) -> list[str]:
    """A column's name in lower-case words: `GpsSpeed[km/h]` gives gps, speed, km and h."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    spaced = spaced.replace("%", " percent ").replace("°", " deg ")
    return re.findall(r"[^\W_]+", spaced)


@dataclass(frozen=True)
class Units:
    """The units of one quantity, each with its spellings: lower case, without punctuation."""

    spellings: Mapping[str, str]

    def find(self, text: str) -> str | None:
        """The unit that the whole of `text` spells."""
        joined = "".join(words_of(text))
        return next((unit for unit, ways in self.spellings.items() if joined in ways.split()), None)

    def split(self, name: str) -> tuple[list[str], str | None]:
        """The words of a column's name before its unit, and that unit."""
        words = words_of(name)
        for start in range(len(words)):
            if unit := self.find("".join(words[start:])):
                return [word for word in words[:start] if word != "in"], unit
        return words, None


SPEED = Units(
    {
        "m/s": "ms ms1 mps msec mpers meterssecond meterspersecond metrespersecond",
        "km/h": "kmh kmh1 kph kmph kmhr kmperh kmperhour kilometersperhour kilometresperhour",
        "mph": "mph mih mihr milesh milesperhour",
        "ft/s": "fts fps ftps ftsec feetpersecond",
        "knots": "kn kt kts knot knots",
    }
)
SPEED_IN_MPS = {
    "m/s": 1.0,
    "km/h": 1 / 3.6,
    "mph": 5280 * METRES_PER_FOOT / 3600,
    "ft/s": METRES_PER_FOOT,
    "knots": 1852 / 3600,
}
TIME = Units(
    {
        "s": "s sec secs second seconds",
        "ms": "ms msec millis milliseconds",
        "min": "min mins minutes",
        "h": "h hr hours",
    }
)
TIME_IN_S = {"s": 1.0, "ms": 1e-3, "min": 60.0, "h": 3600.0}
GRADE = Units(
    {
        "ratio": "ratio fraction frac riserun riseoverrun",
        "percent": "percent percentage pct perc",
        "deg": "deg degree degrees",
        "rad": "rad radians",
    }
)
HEIGHT = Units({"m": "m meters metres", "ft": "ft feet"})
TEMPERATURE = Units(
    {"°C": "c degc celsius degreesc", "°F": "f degf fahrenheit degreesf", "K": "k kelvin"}
)
DEGREES = Units({"deg": "deg degrees dd"})
POWER = Units({"kW": "kw kilowatt kilowatts", "W": "w watt watts"})
ENERGY = Units({"kWh": "kwh", "Wh": "wh", "kJ": "kj", "MJ": "mj"})
FLOW = Units({"L/h": "lh lph lhr lperh", "gal/h": "galh gph", "mL/s": "mls mlps ccs ccps"})
VOLUME = Units({"L": "l litres liters", "gal": "gal gallons"})
