"""What `surface`, `tracktype` and `smoothness` mean for a vehicle.

Speeds are near those of OSRM's car profile. The rolling and friction coefficients are estimates.
"""

import math
from typing import NamedTuple


class Going(NamedTuple):
    speed_kmh: float = math.inf
    rolling: float = 0.0
    grip: float = math.inf
    is_unpaved: bool = False
    needs_off_road: bool = False
    is_impassable: bool = False


def _each(names: str, going: Going) -> dict[str, Going]:
    return dict.fromkeys(names.split(), going)


_COMPACTED, _GRAVEL = Going(60, 0.02, 0.65, True), Going(40, 0.03, 0.6, True)
_EARTH, _SOFT = Going(30, 0.05, 0.6, True), Going(20, 0.08, 0.45, True)
SURFACES = {
    **_each("paved asphalt concrete chipseal cement tarmac bitumen", Going()),
    **_each("concrete:plates concrete:lanes paving_stones bricks brick", Going(60, 0.015)),
    **_each("metal metal_grid wood", Going(40, 0.015, 0.6)),
    **_each("sett paving_stones:lanes grass_paver", Going(40, 0.02, 0.7)),
    **_each("cobblestone unhewn_cobblestone cobblestone:flattened stone", Going(30, 0.03, 0.6)),
    **_each("compacted fine_gravel salt", _COMPACTED),
    **_each("unpaved gravel pebblestone shells", _GRAVEL),
    **_each("ground dirt earth soil clay laterite", _EARTH),
    **_each("grass woodchips", _SOFT),
    **_each("rock rocky", Going(20, 0.05, 0.6, True)),
    "sand": Going(20, 0.15, 0.5, True),
    "mud": Going(10, 0.15, 0.35, True),
    "snow": Going(30, 0.03, 0.2, True),
    "ice": Going(20, 0.015, 0.1, True),
}
TRACK_TYPES = {
    "grade1": Going(60),
    "grade2": _GRAVEL,
    "grade3": _EARTH,
    "grade4": _EARTH._replace(speed_kmh=25),
    "grade5": _SOFT,
}
SMOOTHNESS = {
    **_each("excellent good", Going()),
    "intermediate": Going(80),
    "bad": Going(40, 0.02),
    "very_bad": Going(20, 0.03),
    # The wiki gives these two to heavy-duty and to specialised off-road vehicles.
    "horrible": Going(10, 0.05, needs_off_road=True),
    "very_horrible": Going(5, 0.08, needs_off_road=True),
    "impassable": Going(is_impassable=True),
}
PLAIN_TRACK = _GRAVEL
"""A track that says nothing of its surface."""


def worst(goings: list[Going]) -> Going:
    speeds, rollings, grips, *flags = zip(Going(), *goings, strict=True)
    return Going(min(speeds), max(rollings), min(grips), *map(any, flags))
