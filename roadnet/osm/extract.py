"""The ways that may be roads, the tagged nodes and the turn restrictions of a file, as arrays."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32, Ints, Record, Records
from navcore.io.output.files import PathLike
from navcore.io.usage import matcher
from navcore.jobs import current_job
from navcore.limits import Limit
from roadnet.osm.tags import NODE_KEYS, WAY_KEYS
from roadnet.osm.transcript import SMALLER, Transcript, transcribed
from roadnet.tables import NONE

MAX_WAY_NODES = Limit("osm_way_nodes", 60_000_000, "nodes on roads and paths")

_BATCH_BYTES = 1 << 21
_NODE = re.compile(rb"^n(\S+) v(\d+) d(.) T(\S*) x(\S*) y(\S*)", re.MULTILINE)
_WAY = re.compile(rb"^w(\S+) v(\d+) d(.) T(\S*) N(\S*)", re.MULTILINE)
_RELATION = re.compile(rb"^r(\S+) v(\d+) d(.) T(\S*) M(\S*)", re.MULTILINE)
_ESCAPE = re.compile("%([0-9a-f]+)%")
_TO_SPACES = bytes.maketrans(b"nxy,", b"    ")
_EXACT_IN_A_FLOAT = 1 << 53
_DESCRIPTIVE = """
    name name:* *_name *_name:* ref ref:* *_ref source source:geometry source:name note* fixme*
    FIXME* description* created_by tiger:* check_date* start_date wiki* *:wikidata *:wikipedia
    addr:* postal_code destination destination:* mapillary image
"""
"""Keys that no rule reads, and that would make nearly every way's set of tags a distinct one."""


class Item(Record):
    """A way or a node."""

    id: int
    version: Int32
    tags: Int32
    """In `tag_sets`; NONE if it has no key that matters."""
    name: Int32
    ref: Int32
    """In `texts`."""
    node_count: Int32
    is_visible: bool


class Restriction(NamedTuple):
    id: int
    tags: Mapping[str, str]
    members: list[tuple[str, str, int]]
    """Role, type ("n" or "w") and id."""


class Extract(NamedTuple):
    ways: Records
    node_ids: Ints
    lonlat: Floats
    """The ways' nodes, laid end to end. A position that the file lacks is NaN."""
    tagged_nodes: Records
    """In the order of their ids."""
    tag_sets: list[dict[str, str]]
    texts: list[str]
    restrictions: list[Restriction]


def read_extract(path: PathLike) -> Extract:
    """Of an object that the file has several times, the latest version counts."""
    with transcribed(path, whole=False) as transcript:
        parser = _Parser(transcript, path)
    extract = parser.extract()
    if transcript.is_whole or not (parser.has_repeats or _may_lie_elsewhere(extract, transcript)):
        return extract
    del parser, extract
    with transcribed(path, whole=True) as transcript:
        return _Parser(transcript, path).extract()


def _may_lie_elsewhere(extract: Extract, transcript: Transcript) -> bool:
    """Osmium's index lacks nodes that follow their ways, have an editor's negative ids, or are
    given only within the ways. A clipped extract simply lacks some."""
    missing = extract.node_ids[np.isnan(extract.lonlat[:, 0])]
    is_clipped = transcript.is_sorted and 2 * len(missing) < len(extract.node_ids)
    return len(missing) > 0 and (not is_clipped or missing.min() < 0)


class _Parser:
    def __init__(self, transcript: Transcript, source: PathLike) -> None:
        self.deleted, self.has_repeats = transcript.deleted, False
        self.tag_sets: dict[bytes, int] = {}
        self.texts = {b"": 0}
        self.nodes, self.ways = [Item.zeros(0)], [Item.zeros(0)]
        self.node_places, self.way_places = [np.zeros((0, 2))], [np.zeros((0, 2))]
        self.way_nodes = [np.zeros(0, np.int64)]
        self.relations: dict[int, tuple[int, Restriction | None]] = {}
        job, size = current_job(), transcript.path.stat().st_size
        with transcript.path.open("rb") as file:
            while text := file.read(_BATCH_BYTES) + file.readline():
                job.check()
                job.progress("Reading roads (%)", 100 * file.tell() / size, 100)
                self._add_nodes(_NODE.findall(text))
                self._add_ways(_WAY.findall(text))
                self._add_relations(_RELATION.findall(text))
                MAX_WAY_NODES.check(sum(map(len, self.way_nodes)), source, SMALLER)

    def extract(self) -> Extract:
        nodes, ways = np.concatenate(self.nodes), np.concatenate(self.ways)
        is_current = np.zeros(len(ways), np.bool_)
        is_current[self._latest(ways, "w")] = True
        kept = is_current.repeat(ways["node_count"])
        node_ids, lonlat = (
            np.concatenate(self.way_nodes)[kept],
            np.concatenate(self.way_places)[kept],
        )

        latest = self._latest(nodes, "n")
        nodes, places = nodes[latest], np.concatenate(self.node_places)[latest]
        is_placed = ~np.isnan(places[:, 0])
        row = rows_of(node_ids, nodes["id"][is_placed])
        lonlat[row != NONE] = places[is_placed][row[row != NONE]]
        restrictions = [found for _, found in self.relations.values() if found]
        return Extract(
            ways[is_current & (ways["tags"] != NONE)],
            node_ids,
            lonlat,
            nodes[nodes["tags"] != NONE],
            [_tags(text) for text in self.tag_sets],
            [_unescaped(text) for text in self.texts],
            [found for found in restrictions if found.id not in self.deleted["r"]],
        )

    def _latest(self, items: Records, kind: str) -> Ints:
        """The rows that count, by id. Overpass may repeat an object bare, as a mere member."""
        is_bare = (items["version"] == 0) & (items["tags"] == NONE)
        order = np.lexsort((items["tags"] != NONE, items["version"], ~is_bare, items["id"]))
        is_last = np.append(np.diff(items["id"][order]) != 0, True)[: len(order)]
        self.has_repeats |= not is_last.all()
        order = order[is_last & items["is_visible"][order]]
        return order[~np.isin(items["id"][order], list(self.deleted[kind]))]

    def _add_nodes(self, lines: list[tuple[bytes, ...]]) -> None:
        if lines:
            *head, x, y = zip(*lines, strict=True)
            self.nodes.append(self._items(head, NODE_KEYS))
            lonlat = [[float(text or "nan") for text in column] for column in (x, y)]
            self.node_places.append(_on_earth(np.column_stack(lonlat)))

    def _add_ways(self, lines: list[tuple[bytes, ...]]) -> None:
        if not lines:
            return
        *head, members = zip(*lines, strict=True)
        ways = self._items(head, WAY_KEYS)
        wanted = np.flatnonzero(ways["tags"] != NONE).tolist()
        ways["node_count"][wanted] = [members[row].count(b"n") for row in wanted]
        text = b",".join([members[row] for row in wanted if members[row]])
        numbers = text.replace(b"xy", b"x999y999").translate(_TO_SPACES)
        table = np.fromstring(numbers, sep=" ").reshape(-1, 3)
        is_exact = (np.abs(table[:, 0]) < _EXACT_IN_A_FLOAT).all()
        ids = table[:, 0] if is_exact else [*map(int, re.findall(rb"n([^x]+)", text))]
        self.ways.append(ways)
        self.way_nodes.append(np.array(ids, np.int64))
        self.way_places.append(_on_earth(table[:, 1:].copy()))

    def _add_relations(self, lines: list[tuple[bytes, ...]]) -> None:
        for id, version, state, tags, members in lines:
            found = None
            if state == b"V" and b",type=restriction" in b"," + tags:
                parts = (member.partition(b"@") for member in members.split(b",") if member)
                listed = [(_unescaped(role), chr(ref[0]), int(ref[1:])) for ref, _, role in parts]
                found = Restriction(int(id), _tags(tags), listed)
            self.has_repeats |= int(id) in self.relations
            known_version, known = self.relations.get(int(id), (-1, None))
            if (int(version), bool(found)) >= (known_version, bool(known)):
                self.relations[int(id)] = int(version), found

    def _items(self, columns: list[tuple[bytes, ...]], keys: Sequence[str]) -> Records:
        ids, versions, states, tags = columns
        items, wanted = Item.zeros(len(ids)), {key.encode() for key in keys}
        items["id"], items["version"] = [*map(int, ids)], np.array([*map(int, versions)]) % 2**31
        items["is_visible"] = np.array(states) == b"V"
        codes = {text: self._codes(text, wanted) for text in dict.fromkeys(tags)}
        items["tags"], items["name"], items["ref"] = np.array([*map(codes.get, tags)]).T
        return items

    def _codes(self, text: bytes, wanted: set[bytes]) -> tuple[int, int, int]:
        """An item's `tags`, `name` and `ref`."""
        tags = dict(pair.split(b"=") for pair in text.split(b",") if pair)
        if wanted.isdisjoint(tags):
            return NONE, 0, 0
        kept = b",".join([key + b"=" + tags[key] for key in tags if _is_read(key)])
        name, ref = (
            self.texts.setdefault(tags.get(key, b""), len(self.texts)) for key in (b"name", b"ref")
        )
        return self.tag_sets.setdefault(kept, len(self.tag_sets)), name, ref


def rows_of(ids: Ints, sorted_ids: Ints) -> Ints:
    """Where each id stands among the sorted ones, or NONE."""
    if not len(sorted_ids):
        return np.full(len(ids), NONE)
    row = np.searchsorted(sorted_ids, ids).clip(max=len(sorted_ids) - 1)
    return np.where(sorted_ids[row] == ids, row, NONE)


def _on_earth(lonlat: Floats) -> Floats:
    lonlat[~((np.abs(lonlat[:, 0]) <= 180) & (np.abs(lonlat[:, 1]) <= 90))] = np.nan
    return lonlat


@lru_cache(maxsize=4096)
def _is_read(key: bytes) -> bool:
    return not matcher(_DESCRIPTIVE)(key.decode())


def _tags(text: bytes) -> dict[str, str]:
    pairs = (pair.split(b"=") for pair in text.split(b",") if pair)
    return {_unescaped(key): _unescaped(value) for key, value in pairs}


def _unescaped(text: bytes) -> str:
    return _ESCAPE.sub(_character, text.decode(errors="replace"))


def _character(escape: re.Match[str]) -> str:
    code = int(escape[1], 16)
    return chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"
