"""Reads XML, plain or gzipped, without expanding entities or touching the network."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lxml import etree

from navcore.errors import InputError
from navcore.io.files import PathLike
from navcore.io.inputs import input_path
from navcore.jobs import current_job
from navcore.limits import Limit

Element = etree._Element

MAX_STREAM_BYTES = Limit("xml_stream_bytes", 4 << 30, "bytes of streamed XML, decompressed")
MAX_TREE_BYTES = Limit("xml_tree_bytes", 512 << 20, "bytes of XML read whole, decompressed")
MAX_INFLATION = Limit("xml_inflation", 400, "bytes of XML per compressed byte")
_CHUNK_BYTES = 1 << 16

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
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        try:
            while chunk := stream.read(_CHUNK_BYTES):
                if total == 0:
                    _refuse_entities(chunk, path)
                yield chunk if total else chunk.lstrip(b" \t\r\n")
                total += len(chunk)
                limit.check(total, path)
                MAX_INFLATION.check(total / max(raw.tell(), _CHUNK_BYTES), path, "unzip it")
                job.check()
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: is damaged or cut short ({error}); copy it again") from None


def _refuse_entities(head: bytes, path: PathLike) -> None:
    # The parser would not expand them, so what they stand for would be lost without a word.
    if b"<!ENTITY" in head.replace(b"\0", b""):
        raise InputError(f"{path}: declares XML entities, which are not expanded; write them out")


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


def read_xml(path: PathLike) -> Element:
    """The root of the whole document."""
    parser = etree.XMLParser(**PARSER_OPTIONS)
    with xml_errors(path):
        for chunk in xml_chunks(path, MAX_TREE_BYTES):
            parser.feed(chunk)
        root = parser.close()
    docinfo: Any = root.getroottree().docinfo
    docinfo.URL = str(path)
    return root


def stream_xml(path: PathLike) -> Iterator[Element]:
    """The root (for its tag and attributes), then each of its children, whole, then dropped."""
    parser = etree.XMLPullParser(events=("start",), base_url=str(path), **PARSER_OPTIONS)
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


def place(element: Element) -> str:
    """The file, line and tag of an element, to begin a message with."""
    docinfo: Any = element.getroottree().docinfo
    return f"{docinfo.URL}, line {element.sourceline}, <{etree.QName(element).localname}>"
