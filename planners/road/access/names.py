"""The edges that a user means by a street's name, a road's number or an id."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from navcore.arrays import Ints
from roadnet.graph import LaneGraph
from roadnet.texts import Labels

_OSM_ID = re.compile(r"(?:way[/ ]?|w)?(-?n?\d+(?:#\d+)?)", re.IGNORECASE)
_NO_EDGES = np.empty(0, np.int64)


def folded(text: str) -> str:
    """Without case, accents, spaces and hyphens, so that "cg 2" finds "CG-2"."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if c.isalnum() or unicodedata.combining(c) not in (0, 230))


class _Index:
    """The rows of a column of labels, by the keys that each label has."""

    def __init__(self, labels: Labels, keys: Callable[[str], Iterable[str]]) -> None:
        self._codes: defaultdict[str, list[int]] = defaultdict(list)
        for code, label in enumerate(labels.values):
            for key in filter(None, keys(label)):
                self._codes[key].append(code)
        self._rows = np.argsort(labels.codes, kind="stable")
        counts = np.bincount(labels.codes, minlength=len(labels.values))
        self._first = np.append(0, counts.cumsum())

    def rows(self, key: str) -> list[Ints]:
        return [self._rows[self._first[c] : self._first[c + 1]] for c in self._codes.get(key, ())]


class RoadNames:
    """Each index is built when it is first needed."""

    def __init__(self, graph: LaneGraph) -> None:
        self._graph = graph

    def edges(self, text: str) -> Ints:
        """Both directions of all that has this name, number or id."""
        found = [rows for index in self._by_words for rows in index.rows(folded(text))]
        if self._graph.format == "osm" and (osm_id := _OSM_ID.fullmatch(text)):
            text = osm_id[1]
        if self._graph.format != "osm" or osm_id or not found:
            found += self._with_id(text.removeprefix("-"))
        return np.concatenate([_NO_EDGES, *found])

    def known(self) -> list[str]:
        return [*filter(None, (*self._graph.edge_names.values, *self._graph.edge_refs.values))]

    def _with_id(self, id: str) -> list[Ints]:
        """A way's pieces are numbered after a "#", and a minus marks the backward direction."""
        ids = self._graph.edge_ids
        ways = self._by_way.rows(id.partition("#")[0])
        if "#" not in id:
            return ways
        return [rows[[ids[row].removeprefix("-") == id for row in rows.tolist()]] for rows in ways]

    @cached_property
    def _by_words(self) -> list[_Index]:
        def keys(label: str) -> Iterable[str]:  # one road may carry several numbers
            return {folded(label), *map(folded, label.split(";"))}

        return [_Index(labels, keys) for labels in (self._graph.edge_names, self._graph.edge_refs)]

    @cached_property
    def _by_way(self) -> _Index:
        ways = [id.removeprefix("-").partition("#")[0] for id in self._graph.edge_ids]
        return _Index(Labels.of(ways), lambda way: [way])
