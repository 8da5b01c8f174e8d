"""Has osmium rewrite an OpenStreetMap file as OPL, its format of one object a line.

Asking osmium for each way's nodes and tags from Python takes ten times as long as letting it
write them out and parsing that text in bulk.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from navcore.errors import InputError
from navcore.imports import require_extra
from navcore.io.inputs import input_path
from navcore.io.output.files import PathLike, explaining_write_errors
from navcore.io.usage import printable
from navcore.io.xml_files import xml_chunks
from navcore.jobs import current_job
from navcore.limits import Limit
from roadnet.osm.tags import NODE_KEYS, WAY_KEYS

MAX_OSM_BYTES = Limit("osm_pbf_bytes", 2 << 30, "bytes in an OpenStreetMap PBF file")
SMALLER = "cut out the area that you need (osmium extract)"
LEAST_FILTERED_BYTES = 1 << 18
"""A smaller file takes no time to transcribe whole."""

_OPL = "opl,add_metadata=version,locations_on_ways=true"
_OBJECTS_PER_REPORT = 4096
_LONGEST_TAG_BYTES = 2048
_DELETED = re.compile(rb"<(node|way|relation)\s[^>]*?action=['\"]delete['\"][^>]*>")
_ID = re.compile(rb"\sid=['\"](-?\d{1,19})")
_SERVER_ERROR = re.compile(rb"<remark>\s*(runtime error[^<]*)<|<error>([^<]*)<")
"""Overpass and the editing API end a document properly even when they give up half way."""


class Transcript(NamedTuple):
    path: Path
    is_whole: bool
    """Otherwise it has only what may bear on roads, and the nodes' positions are in the ways."""
    is_sorted: bool
    """Whether the file declares that its nodes come first."""
    deleted: dict[str, set[int]]
    """By "n", "w" and "r": what an editor has marked as deleted."""


@contextmanager
def transcribed(path: PathLike, whole: bool) -> Iterator[Transcript]:
    """Only a large PBF file of today's state is filtered, and not even that if `whole`."""
    osmium = require_extra("osmium", "osm", "Reading OpenStreetMap")
    found = input_path(path, "OpenStreetMap file").absolute()
    with explaining_write_errors(tempfile.gettempdir()):
        scratch = tempfile.TemporaryDirectory(prefix="navsim-")
    with scratch as folder:
        deleted: dict[str, set[int]] = {kind: set() for kind in "nwr"}
        with found.open("rb") as stream:
            head = stream.read(32)
        # By content: downloads are often unpacked but not renamed.
        if b"OSMHeader" in head:
            MAX_OSM_BYTES.check(size := found.stat().st_size, path, SMALLER)
            file, whole = osmium.io.File(str(found), "pbf"), whole or size < LEAST_FILTERED_BYTES
        elif head.lstrip().startswith(b"{"):
            raise InputError(f"{path}: is JSON; download it as XML (for Overpass, [out:xml])")
        else:
            _unpack_xml(path, plain := Path(folder, "plain"), deleted)
            file, whole = osmium.io.File(str(plain), "osm"), True
        try:
            transcript = _transcribe(osmium, file, Path(folder, "opl"), whole)
        except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
            if str(error).startswith(("Write failed", "Close failed")):
                message = f"{Path(folder).parent}: has no room to unpack {path}; set TMPDIR"
                raise InputError(message, "DISK_FULL") from None
            raise InputError(
                f"{path}: is not readable OpenStreetMap data ({str(error)[:200]}); "
                "it may be cut short"
            ) from None
        yield transcript._replace(deleted=deleted)


def _unpack_xml(path: PathLike, plain: Path, deleted: dict[str, set[int]]) -> None:
    """Decompress within bounds, which osmium does not, and note what osmium would pass over."""
    tail = b""
    with explaining_write_errors(plain.parent.parent), plain.open("wb") as file:
        for chunk in xml_chunks(path):
            file.write(chunk)
            text = tail + chunk
            for element in _DELETED.finditer(text) if b"delete" in text else ():
                if id := _ID.search(element[0]):
                    deleted[element[1][:1].decode()].add(int(id[1]))
            if b"error" in text and (error := _SERVER_ERROR.search(text)):
                said = printable((error[1] or error[2]).decode(errors="replace").strip(), 200)
                raise InputError(
                    f"{path}: is an incomplete download, as the server gave up ({said}); "
                    "download it again, with a longer timeout or of a smaller area"
                )
            tail = text[-_LONGEST_TAG_BYTES:]


def _transcribe(osmium: Any, file: Any, target: Path, whole: bool) -> Transcript:
    with osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
        header = reader.header()
    whole = whole or header.has_multiple_object_versions
    objects, job = osmium.FileProcessor(file), current_job()
    if not whole:
        objects.with_locations()
        kinds = {
            osmium.osm.NODE: NODE_KEYS,
            osmium.osm.WAY: WAY_KEYS,
            osmium.osm.RELATION: ["type"],
        }
        for kind, keys in kinds.items():
            objects.with_filter(osmium.filter.KeyFilter(*keys).enable_for(kind))
    with osmium.SimpleWriter(osmium.io.File(str(target), _OPL)) as writer:
        # As the last filter the writer sees every object, and the loop can still be stopped.
        for count, _ in enumerate(objects.with_filter(writer)):
            if count % _OBJECTS_PER_REPORT == 0:
                job.check()
                job.progress("Unpacking OpenStreetMap (objects)", count, float("inf"))
    return Transcript(target, whole, header.get("sorting") == "Type_then_ID", {})
