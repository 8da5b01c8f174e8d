"""Finds a table's columns by our names for them, also where they are given in another unit."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from navcore.io.tables.angles import axis_of
from navcore.io.tables.units import COORDINATE, Units, named_quantity

Aliases = Mapping[str, Sequence[str]]

LONGEST_NAME = 100
MISSPELT = 0.85
"""Names as alike as this (difflib's ratio) differ by about one letter in seven."""


def column_key(name: str) -> str:
    """What is left of a column's name when case, spaces and punctuation are ignored."""
    return re.sub(r"[\W_]+", "", name.casefold())


def units_of(column: str) -> Units | None:
    """Those in which a column of ours may be given."""
    named = named_quantity(column)
    return named.units if named else COORDINATE if axis_of(column) else None


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    aliases: Aliases
    _stems: dict[Units, dict[str, list[int]]] = field(default_factory=dict)

    def exact(self, column: str) -> list[int]:
        """Those with this name or, failing that, with the earliest of its aliases."""
        keys = map(column_key, (column, *self.aliases.get(column, ())))
        return next((self._keys[key] for key in keys if key in self._keys), [])

    def matches(self, column: str) -> list[int]:
        """As `exact`, or else those that have another unit, or none: `payload (t)`, `payload`."""
        if (found := self.exact(column)) or (units := units_of(column)) is None:
            return found
        stems = self._by_stem(units)
        wanted = (_stem(name, units) for name in (column, *self.aliases.get(column, ())))
        return next((stems[stem] for stem in wanted if stem in stems), [])

    def meant(self, index: int, missing: Iterable[str]) -> str | None:
        """The one of these columns whose name this one misspells: `paylod_kg`."""
        for column in missing if len(self.names[index]) < LONGEST_NAME else ():
            if (named := named_quantity(column)) and named.units.split(self.names[index])[1]:
                stem = _stem(self.names[index], named.units)
                is_numbered = any(map(str.isdigit, stem))
                if not is_numbered and difflib.get_close_matches(stem, [named.stem], 1, MISSPELT):
                    return column
        return None

    @cached_property
    def _keys(self) -> dict[str, list[int]]:
        return _places(map(column_key, self.names))

    def _by_stem(self, units: Units) -> dict[str, list[int]]:
        if units not in self._stems:
            self._stems[units] = _places(_stem(name[:LONGEST_NAME], units) for name in self.names)
        return self._stems[units]


def _stem(name: str, units: Units) -> str:
    return "".join(units.split(name)[0])


def _places(keys: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for index, key in enumerate(keys):
        places.setdefault(key, []).append(index)
    return places
