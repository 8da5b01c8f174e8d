"""Reads text files in the encodings that editors and spreadsheets save them in."""

import math
import re

from charset_normalizer import CharsetMatch, from_bytes

from navcore.errors import InputError, warn
from navcore.io.inputs import input_path
from navcore.io.output.files import PathLike
from navcore.limits import Limit

_CYRILLIC_WORD = re.compile(rb"[\xc0-\xff]{3}")
"""Three letters beyond ASCII in a row, which Western words hardly ever have."""
_CODE_PAGES = {"cp1252": "Windows-1252 (Western)", "cp1251": "Windows-1251 (Cyrillic)"}
_ZIP_OR_OLD_EXCEL = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text(path: PathLike, limit: Limit, what: str = "file") -> str:
    """A text file's content, with plain newlines. An encoding that is not Unicode is named."""
    found = input_path(path, what)
    limit.check(found.stat().st_size, path)
    return text_of(found.read_bytes(), path)


def text_of(data: bytes, path: PathLike) -> str:
    if data.startswith(_ZIP_OR_OLD_EXCEL):
        raise InputError(f"{path}: is a workbook or an archive; save it as plain text (CSV)")
    match = decoded(data)
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path}: is not a text file; check the path, or save it as UTF-8")
    if code_page := _CODE_PAGES.get(match.encoding):
        warn(f"{path}: is not Unicode, and was read as {code_page}; if wrongly, save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


def decoded(data: bytes) -> CharsetMatch | None:
    """The likeliest reading of these bytes; `str` gives its text."""
    # Tables have too few words for the library to tell a language, so it is offered only what can
    # be: else UTF-8 of even length may pass for UTF-16, and a few accents for Cyrillic.
    encodings = ["utf_8", "cp1252"]
    if b"\0" in data:
        encodings = ["utf_16", "utf_16_le", "utf_16_be"]
    elif not data.isascii() and _CYRILLIC_WORD.search(data):
        encodings = ["utf_8", "cp1251"]
    matches = from_bytes(
        data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    return min(matches, key=lambda match: (match.encoding != "utf_8", match.chaos), default=None)
