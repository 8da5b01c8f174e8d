"""Tracks what a reader uses of a file, and names the rest in one warning.

A reader lists nothing that it knows: its own look-ups mark names as used. Its only list is of
what is known not to change any answer.

    usage = Usage()
    for feature in features:
        properties = usage.track(feature["properties"])
        width_m = properties.get("width_m")
    usage.warn_of_unused(path, harmless="name stroke* marker-*")

Tables do this by themselves (`Table.warn_of_unused`), and so does XML that is read with a `Usage`:

    usage = Usage()
    root = read_xml(path, usage)  # or: for element in stream_xml(path, usage)
    for road in root.iterfind("road"):
        length_m = road.get("length")
    usage.warn_of_unused(path, harmless="color road/name <userData> lane/<roadMark>")

Use is tracked for each kind of record, not for each record: a name that was looked up in one
`<road><link>` counts as used in all. That is cheap, and never calls unused what is applied.
"""

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from navcore.errors import warn

V = TypeVar("V")

_MAX_NAME_LENGTH = 40
_MAX_LIST_LENGTH = 400
"""Characters in a warning's list: five lines of a terminal."""


class Usage:
    """What the records of one kind hold, and what the reader has asked of them.

    A file's own `Usage` is the root of a tree, with `parts` for the kinds of record in it.
    """

    def __init__(self) -> None:
        self.held: defaultdict[tuple[str, ...], int] = defaultdict(int)
        """How many records have each list of names. Files repeat a few lists many times."""
        self.asked: set[str] = set()
        self.parts: defaultdict[str, Usage] = defaultdict(Usage)
        self.is_opened = False
        self.skipped: Counter[str] = Counter()
        """What the reader saw but could not apply, in its own words. It leads the warning."""

    def part(self, kind: str) -> "Usage":
        """The usage of a kind of record within this one, which now counts as read."""
        part = self.parts[kind]
        part.is_opened = True
        return part

    @property
    def is_read(self) -> bool:
        """False for a part that the reader never looked into: it is named as a whole."""
        return bool(self.is_opened or self.asked) or any(p.is_read for p in self.parts.values())

    def track(self, record: Mapping[str, V]) -> "Tracked[V]":
        """Count a record, and return a view of it whose look-ups mark names as used."""
        self.held[tuple(record)] += 1
        return Tracked(record, self.asked)

    def warn_of_unused(
        self,
        source: object,
        harmless: str = "",
        what: str = "not used",
        *,
        first: str = "",
        remedy: str = "",
    ) -> None:
        """Name what is left over, if anything: names that fit `first`, then the most frequent.

        `harmless` holds patterns with `*`, between spaces: `name` or `<kind>` wherever it
        stands, and `parent/name` or `parent/<kind>` only within that parent.
        """
        left: Counter[tuple[str, str]] = Counter()
        for kind, name, count in self._left_over("", matcher(harmless)):
            left["" if name.startswith("<") else kind, name] += count
        is_first = matcher(first)
        ranked = sorted(left, key=lambda key: (not is_first(key[1]), -left[key]))
        entries = [("", _counted(text, n, 100)) for text, n in self._all_skipped().most_common()]
        entries += [(printable(kind), _counted(name, left[kind, name])) for kind, name in ranked]
        if entries:
            warn(f"{source}: {what}: {_listed(entries)}" + (f"; {remedy}" if remedy else ""))

    def _all_skipped(self) -> Counter[str]:
        return sum((part._all_skipped() for part in self.parts.values()), +self.skipped)

    def _left_over(
        self, kind: str, is_harmless: Callable[[str], object]
    ) -> Iterator[tuple[str, str, int]]:
        def matters(name: str) -> bool:
            return not (is_harmless(name) or is_harmless(f"{kind}/{name}"))

        counts: Counter[str] = Counter()
        for names, count in self.held.items():
            for name in names:
                counts[name] += count
        for name, count in counts.items():
            if name not in self.asked and matters(name):
                yield kind, name, count
        for name, part in self.parts.items():
            if not matters(f"<{name}>"):
                continue
            if part.is_read:
                yield from part._left_over(name, is_harmless)
            else:
                yield kind, f"<{name}>", sum(part.held.values())


class Tracked(Mapping[str, V]):
    """A record whose look-ups are noted in `asked`. Listing its names marks none of them."""

    __slots__ = ("_asked", "_record")

    def __init__(self, record: Mapping[str, V], asked: set[str]) -> None:
        self._record, self._asked = record, asked

    def __getitem__(self, name: str) -> V:
        self._asked.add(name)
        return self._record[name]

    def get(self, name: str, default: Any = None) -> Any:
        self._asked.add(name)
        return self._record.get(name, default)

    def __contains__(self, name: Any) -> bool:
        self._asked.add(name)
        return name in self._record

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)


@lru_cache(maxsize=64)
def matcher(patterns: str) -> Callable[[str], object]:
    """A test of whether a name fits one of these patterns with `*`, which stand between spaces."""
    plain = {pattern for pattern in patterns.split() if not {*"*?["} & {*pattern}}
    wild = map(fnmatch.translate, {*patterns.split()} - plain)  # these are slow to compile
    fits = re.compile("|".join(wild) or "(?!)").match
    return lambda name: name in plain or fits(name)


def printable(text: str, length: int = _MAX_NAME_LENGTH) -> str:
    """Users' text, cut short, and without the control characters that a terminal would obey."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:length])
    return shown + "..." * (len(text) > length)


def _counted(text: str, count: int, length: int = _MAX_NAME_LENGTH) -> str:
    return printable(text, length) + (f" ({count:,})" if count > 1 else "")


def _listed(entries: list[tuple[str, str]]) -> str:
    """As many of the entries as fit, grouped by their kind."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    length = shown = 0
    for kind, text in entries:
        length += len(text) + 2 + (0 if kind in groups else len(kind) + 4)
        if length > _MAX_LIST_LENGTH:
            break
        groups[kind].append(text)
        shown += 1
    parts = [", ".join(texts) + (f" of <{kind}>" if kind else "") for kind, texts in groups.items()]
    return "; ".join(parts) + (f"; and {len(entries) - shown:,} more" * (shown < len(entries)))
