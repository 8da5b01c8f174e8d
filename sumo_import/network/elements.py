"""Streams an XML file as batches of elements, whose attributes are read a column at a time.

That leaves the loops to C, and takes half the time of a function call per element.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import Any
from xml.parsers import expat

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.io.usage import Tracked, Usage, matcher
from navcore.io.xml_files import xml_chunks
from sumo_import.network.programs import Attributes, describe

Items = list[Any]
"""For each element in turn: its attributes, and its number in the order of the file.
They lie flat, as a tuple for each would keep the garbage collector busy."""
ITEM_SIZE = 2

REQUIRED: Any = object()
_BATCH_BYTES = 1 << 17
_MAX_WHOLE = 1 << 30
_COMMA, _SPACE, _END = b", \n"


class Rows:
    """The elements of one tag within a batch. Reading a column marks it in `usage`."""

    def __init__(self, source: str, tag: str, items: Items, usage: Usage) -> None:
        self.source, self.tag, self.usage = source, tag, usage
        self.attributes: list[Attributes] = items[::ITEM_SIZE]
        self.order: list[int] = items[1::ITEM_SIZE]

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def keys(self) -> set[str]:
        """The attributes that any of them has."""
        return set().union(*self.attributes)

    def error(self, row: int, problem: str) -> InputError:
        id = self.attributes[row].get("id")
        name = f"<{self.tag}>" + (f" '{id}'" if id else "")
        return InputError(f"{place_of(self.source, self.order[row])}: {name} {problem}")

    def each(self, read: Callable[[Attributes], Any]) -> list[Any]:
        """For rare elements. `read` raises KeyError for a missing attribute, or ValueError."""
        return self.converted(self.tracked(), read)

    def tracked(self) -> list[Attributes]:
        return [Tracked(attributes, self.usage.asked) for attributes in self.attributes]

    def count_unread(self, harmless: str) -> None:
        """Once these rows are read. Only what is left over is counted, which keeps it cheap."""
        is_harmless = matcher(harmless)
        for key in sorted(self.keys - self.usage.asked):
            if not (is_harmless(key) or is_harmless(f"{self.tag}/{key}")):
                self.usage.held[(key,)] += sum(key in attributes for attributes in self.attributes)

    def texts(self, key: str, default: Any = REQUIRED) -> list[Any]:
        self.usage.asked.add(key)
        if default is REQUIRED:
            return self.converted(self.attributes, itemgetter(key))
        if key not in self.keys:
            return [default] * len(self)
        return list(map(dict.get, self.attributes, repeat(key), repeat(default)))  # type: ignore[arg-type]

    def converted(self, values: Sequence[Any], convert: Callable[[Any], Any]) -> list[Any]:
        """One value per row, converted; the first that cannot be is named."""
        done: list[Any] = []
        try:
            done.extend(map(convert, values))
        except (KeyError, ValueError) as error:
            raise self.error(len(done), describe(error)) from None
        return done

    def numbers(self, key: str, default: Any = REQUIRED) -> Floats:
        if default is not REQUIRED and key not in self.keys:
            return np.full(len(self), default)
        return np.array(self.converted(self.texts(key, default), float), np.float64)

    def wholes(self, key: str, default: Any = REQUIRED) -> Ints:
        return self.coded(self.texts(key, default), _whole)

    def coded(self, values: Sequence[Any], convert: Callable[[Any], int]) -> Ints:
        """As `converted`, to whole numbers, for values that repeat a lot."""
        try:
            codes = {value: convert(value) for value in dict.fromkeys(values)}
        except ValueError:
            return np.array(self.converted(values, convert))  # raises, with the place
        if len(codes) == 1:
            return np.full(len(values), codes[values[0]], np.int64)
        return np.fromiter(map(codes.__getitem__, values), np.int64, len(values))

    def references(
        self, ids: Sequence[str], index: Mapping[str, int], what: str, counts: Any = 1
    ) -> Ints:
        """The rows that ids stand for; each element has `counts` of the ids."""
        try:
            return np.fromiter(map(index.__getitem__, ids), np.int64, len(ids))
        except KeyError as error:
            row = np.repeat(np.arange(len(self)), counts)[ids.index(error.args[0])]
            raise self.error(
                row, f"names {what} {error}, which is not defined before it; correct it"
            ) from None

    def shapes(self, key: str) -> tuple[Floats, Ints]:
        """All points as rows of x, y, z, and each shape's number of them."""
        texts = self.texts(key)
        try:
            return parse_shapes(texts)
        except ValueError:
            texts = [" ".join(text.split()) for text in texts]
            self.converted(texts, lambda text: parse_shapes([text]))
            return parse_shapes(texts)

    def owners(self, parents: "Rows") -> Ints:
        """For each element, the latest of `parents` before it, or -1."""
        return np.searchsorted(np.array(parents.order, np.int64), self.order) - 1


def parse_shapes(texts: Sequence[str]) -> tuple[Floats, Ints]:
    """A point whose height is 0 is written without it, and a shape of one point is doubled."""
    text = "\n".join([t if " " in t else f"{t} {t}" for t in texts]) + "\n"
    codes = np.frombuffer(text.encode(), np.uint8)
    marks = codes[(codes == _COMMA) | (codes == _SPACE) | (codes == _END)]
    words = text.replace(",", " ").split()
    point_ends = (marks != _COMMA).nonzero()[0] + 1
    sizes = point_ends - np.append(0, point_ends[:-1])
    if len(words) != len(marks) or sizes.min() < 2 or sizes.max() > 3:
        raise ValueError("its shape is not a list of x,y or x,y,z points")
    xyz_m = np.zeros((len(sizes), 3))
    xyz_m[np.arange(3) < sizes[:, None]] = np.fromiter(map(float, words), np.float64, len(words))
    shape_ends = (marks[point_ends - 1] == _END).nonzero()[0] + 1
    return xyz_m, shape_ends - np.append(0, shape_ends[:-1])


def _whole(text: str) -> int:
    if abs(value := int(text)) > _MAX_WHOLE:
        raise ValueError(f"{text[:40]} is too large")
    return value


def place_of(path: PathLike, order: int) -> str:
    """The file and line of an element. It reads the file again: counting lines slows the parser."""
    parser, lines = expat.ParserCreate(), list[int]()
    parser.StartElementHandler = lambda *_: lines.append(parser.CurrentLineNumber)
    with suppress(expat.ExpatError):
        for chunk in xml_chunks(path):
            parser.Parse(chunk)
            if len(lines) >= order:
                break
        else:
            parser.Parse(b"", True)
    return f"{path}, line {lines[order - 1]}" if len(lines) >= order else str(path)


def batches(path: PathLike, parents: Sequence[str]) -> Iterator[dict[str, Items]]:
    """Elements by tag. A batch ends only before one of `parents`, so children stay with them."""
    batch: dict[str, Items] = defaultdict(list)
    parser, count = expat.ParserCreate(), 0

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal count
        count += 1
        batch[tag] += attributes, count

    def refuse_entity(*_: object) -> None:
        raise InputError(f"{path}: declares XML entities, which are not expanded; write them out")

    def feed(chunk: bytes) -> None:
        try:
            parser.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            raise InputError(
                f"{path}, line {error.lineno}: not well-formed XML "
                f"({expat.ErrorString(error.code)}); the file may be cut short"
            ) from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise InputError(f"{path}: cannot be decoded ({error}); save it as UTF-8") from None

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse_entity
    held_bytes = 0
    for chunk in filter(None, xml_chunks(path)):
        feed(chunk)
        if (held_bytes := held_bytes + len(chunk)) >= _BATCH_BYTES:
            cut = max((batch[tag][-1] for tag in parents if batch.get(tag)), default=count + 1)
            ready = {}
            for tag, items in batch.items():
                split = ITEM_SIZE * bisect_left(items[1::ITEM_SIZE], cut)
                ready[tag], batch[tag] = items[:split], items[split:]
            yield ready
            held_bytes = 0
    feed(b"")
    yield batch
