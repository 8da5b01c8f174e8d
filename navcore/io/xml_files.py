"""Reads XML, plain or compressed, without expanding entities or touching the network."""

import bz2
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from lxml import etree

from navcore.errors import InputError
from navcore.io.inputs import input_path
from navcore.io.output.files import PathLike
from navcore.io.usage import Tracked, Usage
from navcore.jobs import current_job
from navcore.limits import Limit

Element = etree._Element

MAX_STREAM_BYTES = Limit("xml_stream_bytes", 4 << 30, "bytes of streamed XML, decompressed")
MAX_TREE_BYTES = Limit("xml_tree_bytes", 512 << 20, "bytes of XML read whole, decompressed")
MAX_INFLATION = Limit("xml_inflation", 400, "bytes of XML per compressed byte")
_CHUNK_BYTES = 1 << 16
_SNIFFED_BYTES = 512
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}
_LATE_DECLARATION = re.compile(
    rb"(?:\xef\xbb\xbf)?((?>\s|<!--.*?-->)*+)(<\?xml\s[^>]*>)", re.DOTALL
)
_SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"

# Without `huge_tree`, libxml2 also refuses nesting past 256 levels and texts past 10 MB.
PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "remove_comments": True,
    "remove_pis": True,
}


def xml_chunks(path: PathLike, limit: Limit = MAX_STREAM_BYTES) -> Iterator[bytes]:
    """The document's bytes, decompressed within bounds, for a parser's `feed`."""
    found = input_path(path, "XML file")
    size = found.stat().st_size
    limit.check(size, path)
    job, total = current_job(), 0
    with found.open("rb") as raw:
        stream = _DECOMPRESSORS.get(raw.peek(2)[:2], lambda plain: plain)(raw)
        try:
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk if total else _declaration_first(chunk)
                total += len(chunk)
                limit.check(total, path)
                MAX_INFLATION.check(total / max(raw.tell(), _CHUNK_BYTES), path, "unzip it")
                job.check()
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: is damaged or cut short ({error}); copy it again") from None


def _declaration_first(start: bytes) -> bytes:
    """Some producers put a licence or blank lines before the declaration, which XML forbids."""
    if late := _LATE_DECLARATION.match(start):
        return late[2] + late[1] + start[late.end() :] if late[1] else start
    return start.lstrip(b" \t\r\n")


@contextmanager
def xml_errors(path: PathLike) -> Iterator[None]:
    """Turn the parser's complaints into errors that name the file and the line."""
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{path}, line {error.lineno or 1}: not well-formed XML ({error.msg}); "
            "the file may be cut short"
        ) from None


class _TrackedElement(etree.ElementBase):
    """An element that notes its use: by `get`, by `text`, or by being found by its tag.

    Looping over children, and reading `tag` or `attrib`, marks nothing.
    """

    file_usage: ClassVar[Usage]

    @cached_property
    def usage(self) -> Usage:
        parent: Any = self.getparent()
        return (self.file_usage if parent is None else parent.usage).parts[local_name(self.tag)]

    def get(self, key: Any, default: Any = None) -> Any:
        self.usage.asked.add(key)
        return Element.get(self, key, default)

    @property
    def text(self) -> Any:  # type: ignore[override]
        mark_used(self)
        return super().text

    def iterfind(self, path: Any, namespaces: Any = None) -> Iterator[Any]:
        return map(mark_used, super().iterfind(path, namespaces))

    def findall(self, path: Any, namespaces: Any = None) -> list[Any]:
        return list(self.iterfind(path, namespaces))

    def find(self, path: Any, namespaces: Any = None) -> Any:
        return next(self.iterfind(path, namespaces), None)

    def findtext(self, path: Any, default: Any = None, namespaces: Any = None) -> Any:  # type: ignore[override]
        found = self.find(path, namespaces)
        return default if found is None else found.text or ""


def mark_used(element: Element, whole: bool = False) -> Element:
    """Count an element as read although nothing is asked of it; if `whole`, with all in it."""
    for inner in element.iter() if whole else (element,):
        usage_of(inner).asked.update(map(str, inner.keys() if whole else ()))
    return element


def usage_of(element: Element) -> Usage:
    """That of the element's kind, which now counts as read. Untracked, it is never reported."""
    usage = element.usage if isinstance(element, _TrackedElement) else Usage()
    usage.is_opened = True
    return usage


def attributes_of(element: Element) -> Mapping[str, str]:
    """Quicker than the element's own `get`, where many attributes are looked up."""
    items: Any = element.items()
    attributes, asked = dict(items), usage_of(element).asked
    return attributes if asked.issuperset(attributes) else Tracked(attributes, asked)


@lru_cache(maxsize=1024)
def local_name(tag: Any) -> str:
    """A tag without its namespace."""
    return str(tag).rpartition("}")[2]


def _count(elements: list[Any], parent: Usage, keep: bool) -> None:
    """lxml forgets an element's `usage` once nothing holds it; `keep` saves finding it again."""
    for element in elements:
        usage = parent.parts[local_name(element.tag)]
        usage.held[tuple(element.keys())] += 1
        if keep:
            element.usage = usage
        if len(element):
            children = element[:]
            _count(children, usage, keep)
            element.children = children if keep else None


def _prepared(parser: Any, usage: Usage | None) -> Any:
    if usage is not None:
        tracked = type("Element", (_TrackedElement,), {"file_usage": usage})
        parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=tracked))
    return parser


def _check_root(root: Any, path: PathLike, usage: Usage | None) -> None:
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():  # what they stand for would be lost without a word
        raise InputError(f"{path}: declares XML entities, which are not expanded; write them out")
    if usage is not None:
        usage_of(root).asked.update(key for key in root.attrib if key.startswith(_SCHEMA_INSTANCE))


def read_xml(path: PathLike, usage: Usage | None = None) -> Element:
    """The root of the whole document. With a `usage`, its elements note there what is used."""
    return _parsed(xml_chunks(path, MAX_TREE_BYTES), path, usage)


def parse_xml(data: bytes, path: PathLike, usage: Usage | None = None) -> Element:
    """As `read_xml`, for a file whose content has been read."""
    data = _declaration_first(data)
    starts = range(0, len(data), _CHUNK_BYTES)
    return _parsed((data[start : start + _CHUNK_BYTES] for start in starts), path, usage)


def _parsed(chunks: Iterable[bytes], path: PathLike, usage: Usage | None) -> Element:
    parser = _prepared(etree.XMLParser(**PARSER_OPTIONS), usage)
    with xml_errors(path):
        for chunk in chunks:
            parser.feed(chunk)
        root = parser.close()
    _check_root(root, path, usage)
    root.getroottree().docinfo.URL = str(path)
    if usage is not None:
        _count([root], usage, keep=False)
    return root


def stream_xml(path: PathLike, usage: Usage | None = None) -> Iterator[Element]:
    """The root (for its tag and attributes), then each of its children, whole, then dropped.

    With a `usage`, the elements note there what is used of them.
    """
    elements = _stream(path, usage)
    root: Any = next(elements)
    _check_root(root, path, usage)
    yield root
    if usage is not None:
        root.usage.held[tuple(root.keys())] += 1
    for element in elements:
        if usage is not None:
            _count([element], root.usage, keep=True)
        yield element


def _stream(path: PathLike, usage: Usage | None) -> Iterator[Element]:
    # An event for every element would cost a tenth of the time, and only the root's is needed.
    options = {"tag": _root_tag(path), "base_url": str(path), **PARSER_OPTIONS}
    parser = _prepared(etree.XMLPullParser(events=("start",), **options), usage)
    root: Any = None
    with xml_errors(path):
        for chunk in xml_chunks(path):
            parser.feed(chunk)
            started = [element for _, element in parser.read_events()]
            if root is None and started:
                root = started[0]
                yield root
            if root is not None:
                yield from root[:-1]  # the last child may still be open
                del root[:-1]
        closed = parser.close()
    if root is None:
        yield closed
    yield from closed


def _root_tag(path: PathLike) -> str | None:
    parser: Any = etree.XMLPullParser(events=("start",), **PARSER_OPTIONS)
    with xml_errors(path):
        for chunk in xml_chunks(path):
            for start in range(0, len(chunk), _SNIFFED_BYTES):
                parser.feed(chunk[start : start + _SNIFFED_BYTES])
                for _, root in parser.read_events():
                    return root.tag
    return None


def place(element: Element) -> str:
    """The file, line and tag of an element, to begin a message with."""
    docinfo: Any = element.getroottree().docinfo
    return f"{docinfo.URL}, line {element.sourceline}, <{etree.QName(element).localname}>"
