"""Validates an ESRI ASCII grid before GDAL reads it.

GDAL takes any word for 0 and lets one value too many shift all that follow, without a complaint.
"""

import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

from navcore.errors import InputError
from navcore.io.inputs import input_path
from navcore.io.tables.numerals import decimal_marks, parse_number
from navcore.io.text import decoded, text_of
from navcore.jobs import current_job
from navcore.limits import Limit
from terrain.raster import zipped

MAX_MENDED_BYTES = Limit("mended_grid_bytes", 64 << 20, "bytes in an ASCII grid that needs mending")
HEAD_BYTES, CHUNK_BYTES = 4096, 1 << 20
VOID_WORDS = {"na", "n/a", "#n/a", "nan", "-nan", "null", "none", "*"}

_KEYS = r"ncols|nrows|[xy]ll(?:corner|center)|cellsize|d[xy]|nodata_value"
_HEADER_LINE = re.compile(rf"^[ \t]*({_KEYS})[ \t;,]+(\S+?)[ \t;,]*$", re.IGNORECASE | re.MULTILINE)
_PLAIN_HEADER = re.compile(rf"(?:(?:{_KEYS})[ \t]+(?:[-+.\de]+|nan)\s*\n)+".encode(), re.IGNORECASE)
_PLAIN_CHARACTERS = b"0123456789+-.eEna \t\r\n"  # GDAL writes voids as nan, but reads -nan as 0


def validated_grid(path: Path) -> Path:
    """The file itself unless it is an untidy ASCII grid, and then a tidy copy."""
    with zipped.opened(path) as file:
        head = file.read(HEAD_BYTES)
    if not _is_ascii_grid(head):
        return path
    folder = _tidy_copy(path, zipped.file_of(path).stat().st_mtime_ns, zipped.size_of(path), head)
    if folder is None:
        return path
    for suffix in (".prj", ".PRJ"):
        if zipped.exists(system := path.with_suffix(suffix)):
            input_path(zipped.file_of(system))
            with zipped.opened(system) as file:
                Path(folder.name, "grid.prj").write_bytes(file.read(CHUNK_BYTES))
    return Path(folder.name, "grid.asc")


def _is_ascii_grid(head: bytes) -> bool:
    if re.search(rb"[\x01-\x08]", head):  # a binary file may quote such a header
        return False
    text = str(decoded(head) or "").lower()
    return all(re.search(key + r'[ \t;,"]+\d', text) for key in ("ncols", "nrows"))


@lru_cache(maxsize=16)
def _tidy_copy(
    path: Path, modified_ns: int, size: int, head: bytes
) -> tempfile.TemporaryDirectory[str] | None:
    """Kept, as a raster is opened once for each strip. The folder goes when it is dropped."""
    if _is_plain(path, size, head):
        return None
    MAX_MENDED_BYTES.check(size, path, "save it with spaces between plain numbers")
    with zipped.opened(path) as file:
        text = _tidied(text_of(file.read(), path), path)
    folder = tempfile.TemporaryDirectory(prefix="navsim-")
    Path(folder.name, "grid.asc").write_text(text)
    return folder


def _is_plain(path: Path, size: int, head: bytes) -> bool:
    if not (header := _PLAIN_HEADER.match(head)):
        return False
    values = _header(header[0].decode().replace("\r", ""), path)
    expected = _cell_count(values, path)
    if not _are_numbers(values.values()):
        return False
    if expected > size:
        return True  # refused by the limit on cells, or else as cut short
    count = 0
    with zipped.opened(path) as file:
        file.seek(header.end())
        for chunk in _whole_words(file):
            words = chunk.split()
            is_odd = chunk.translate(None, _PLAIN_CHARACTERS) or b"-n" in chunk or b"+n" in chunk
            if is_odd or not _are_numbers(words):
                return False
            count += len(words)
    _check_count(count, expected, path)
    return True


def _whole_words(file: IO[bytes]) -> Iterator[bytes]:
    """Chunks that end between two words, however long the lines are."""
    job, rest = current_job(), b""
    while chunk := file.read(CHUNK_BYTES):
        job.check()
        chunk = rest + chunk
        end = max(map(chunk.rfind, (b" ", b"\t", b"\n"))) + 1 or len(chunk)
        yield chunk[:end]
        rest = chunk[end:]
    yield rest


def _are_numbers(words: Iterable[str | bytes]) -> bool:
    try:
        sum(map(float, words))
    except ValueError:
        return False
    return True


def _header(text: str, path: Path) -> dict[str, str]:
    header: dict[str, str] = {}
    for key, value in _HEADER_LINE.findall(text[:HEAD_BYTES]):
        if header.setdefault(key.lower(), value) != value:
            raise InputError(f"{path}: its header gives {key} twice; keep one")
    return header


def _cell_count(header: dict[str, str], path: Path) -> int:
    sides = [header.get(key, "") for key in ("ncols", "nrows")]
    if not all(side.isdecimal() for side in sides):
        raise InputError(f"{path}: its header is damaged or cut short; check ncols and nrows")
    return int(sides[0]) * int(sides[1])


def _check_count(count: int, expected: int, path: Path) -> None:
    if count != expected:
        cause = "it may be cut short" if count < expected else "check ncols and nrows"
        raise InputError(
            f"{path}: has {count:,} values where its header says {expected:,}; {cause}"
        )


def _tidied(text: str, path: Path) -> str:
    text = text.replace('"', "")
    header = _header(text, path)
    expected = _cell_count(header, path)
    body = text[list(_HEADER_LINE.finditer(text[:HEAD_BYTES]))[-1].end() :]
    words = re.findall(r"[^\s;]+", re.sub(r",(?=[\s,]|$)", " ", body))
    if len(words) != expected:  # then commas separate the values
        words = re.findall(r"[^\s;,]+", body)
    _check_count(len(words), expected, path)
    marks = decimal_marks([*header.values(), *words])
    mark = min(marks) if len(marks) == 1 else None if "," in body else "."

    def number(word: str, place: str) -> str:
        try:
            return "nan" if word.lower() in VOID_WORDS else f"{parse_number(word, mark):.17g}"
        except ValueError as error:
            raise InputError(f"{path}, {place}: {error}") from None

    lines = [f"{key} {number(value, key)}" for key, value in header.items()]
    cols, void = int(header["ncols"]), number(header.get("nodata_value", "-9999"), "header")
    if "nodata_value" not in header:
        lines.append(f"nodata_value {void}")
    for row in range(int(header["nrows"])):
        current_job().check()
        values = (number(word, f"row {row + 1}") for word in words[row * cols : (row + 1) * cols])
        lines.append(" ".join(values).replace("nan", void))
    return "\n".join(lines) + "\n"
