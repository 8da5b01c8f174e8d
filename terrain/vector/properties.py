"""A feature's properties, found also where their names give another unit, or are cut short."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from navcore.errors import InputError, warn
from navcore.io.tables.header import Header
from navcore.io.tables.numerals import parse_number
from navcore.io.tables.units import Named, named_quantity
from navcore.io.usage import Tracked, printable

SHAPEFILE_NAME_LENGTH = 10
_ROAD_TAGS = ("width", "maxspeed")
"""OpenStreetMap's, which are free text with conventions of their own."""
_LEAST_BARE_RADIUS_M = 1.0


@dataclass
class LayerTraits:
    where: str
    cuts_names: bool
    is_metric: bool
    """Whether its coordinates are in metres or degrees, and not in feet."""
    has_bare_radius: bool = False


class Properties(Tracked[Any]):
    """`get("speed_limit_mps")` converts `speed_limit_kmh`, and refuses a bare `speed_limit`."""

    def __init__(
        self, record: Mapping[str, Any], asked: set[str], layer: LayerTraits, where: str
    ) -> None:
        super().__init__(record, asked)
        self._layer, self._where = layer, where

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__(self._stored(name))

    def __contains__(self, name: Any) -> bool:
        return super().__contains__(self._stored(name))

    def get(self, name: str, default: Any = None) -> Any:
        value, named = super().get(self._stored(name)), named_quantity(name)
        if named is None:
            return default if value is None else value
        if value not in (None, "") and self._stored(name) != name:
            raise InputError(
                f"{self._where}: the Shapefile has cut the unit off '{self._stored(name)}'; use a "
                f"name of up to {SHAPEFILE_NAME_LENGTH} letters, such as speed_kmh or speed_mps"
            )
        if value not in (None, ""):
            has_unit = isinstance(value, str) and named.units.split_value(value)[1]
            return self._converted(name, name, value, named) if has_unit else value
        given = tuple(key for key, each in self._record.items() if each not in (None, ""))
        if (other := _near_miss(name, given)) is None:
            return default
        return self._converted(name, other, super().get(other), named)

    def _stored(self, name: str) -> str:
        """A Shapefile can only call `rolling_coefficient` `rolling_co`."""
        return name[:SHAPEFILE_NAME_LENGTH] if self._layer.cuts_names else name

    def _converted(self, name: str, given: str, value: Any, named: Named) -> float:
        numeral, unit = named.units.split_value(str(value).strip())
        stem, in_name = named.units.split(_spaced(given, named))
        if "".join(stem) != named.stem:
            raise InputError(
                f"{self._where}: has '{printable(given)}'; did you mean '{name}'? Rename it"
            )
        try:
            number = parse_number(numeral, None if "," in numeral else ".")
        except ValueError as error:
            raise InputError(f"{self._where}, {printable(given)}: {error}") from None
        unit = unit or in_name
        # Leaflet, Google Maps and the tools built on them store a circle's radius so.
        layer, is_bare_radius = self._layer, not unit and given == "radius"
        if is_bare_radius and layer.is_metric and number >= _LEAST_BARE_RADIUS_M:
            if not layer.has_bare_radius:
                warn(f"{layer.where}: 'radius' is taken as metres; call it radius_m")
            unit, layer.has_bare_radius = "m", True
        factor = named.units.factor(unit, named.unit) if unit else math.nan
        if number and math.isnan(factor):
            raise InputError(
                f"{self._where}: the unit of '{printable(given)}' is not clear; "
                f"call it {name}, and give it in {named.unit}"
            )
        return number and number * factor


@lru_cache(maxsize=256)
def _near_miss(name: str, given: tuple[str, ...]) -> str | None:
    named, keys = named_quantity(name), [key for key in given if key not in _ROAD_TAGS]
    assert named
    header = Header([_spaced(key, named) for key in keys], {})
    misspelt = (index for index in range(len(keys)) if header.meant(index, [name]))
    return next((keys[index] for index in header.matches(name) or misspelt), None)


def _spaced(key: str, named: Named) -> str:
    """Names are in lower case by now, so `radiusMeters` has become one word."""
    unit = key.removeprefix(named.stem)
    return f"{named.stem}_{unit}" if unit != key and named.units.find(unit) else key
