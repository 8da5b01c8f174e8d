"""Reads text files in the encodings that editors and spreadsheets save them in."""

import math

from charset_normalizer import CharsetMatch, from_bytes

from navcore.errors import InputError, warn
from navcore.io.files import PathLike
from navcore.io.inputs import input_path
from navcore.limits import Limit

# Unrestricted, the library takes short Western tables for Baltic or Asian ones. UTF-16 is offered
# only where there are NUL bytes, as any even number of bytes would otherwise pass for Chinese.
_UTF16 = ["utf_16", "utf_16_le", "utf_16_be"]
_EIGHT_BIT = ["utf_8", "cp1252", "cp1251"]
_CODE_PAGES = {"cp1252": "Windows-1252 (Western)", "cp1251": "Windows-1251 (Cyrillic)"}
_ZIP_OR_OLD_EXCEL = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text(path: PathLike, limit: Limit, what: str = "file") -> str:
    """A text file's content, with plain newlines. An encoding that is not Unicode is named."""
    found = input_path(path, what)
    limit.check(found.stat().st_size, path)
    data = found.read_bytes()
    if data.startswith(_ZIP_OR_OLD_EXCEL):
        raise InputError(f"{path}: is a workbook or an archive; save it as plain text (CSV)")
    match = decoded(data)
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path}: is not a text file; check the path, or save it as UTF-8")
    if code_page := _CODE_PAGES.get(_encoding(match)):
        warn(f"{path}: is not Unicode, and was read as {code_page}; if wrongly, save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


def decoded(data: bytes) -> CharsetMatch | None:
    """The likeliest reading of these bytes; `str` gives its text."""
    encodings = _UTF16 if b"\0" in data else _EIGHT_BIT
    matches = from_bytes(
        data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    # Valid UTF-8 does not arise by chance. Tables have too few letters to tell their language,
    # so the code pages often tie, and then the commoner one wins.
    return min(
        matches,
        key=lambda match: (match.encoding != "utf_8", match.chaos, _encoding(match) != "cp1252"),
        default=None,
    )


def _encoding(match: CharsetMatch) -> str:
    """Of two code pages that give the same text, as for a degree sign, the commoner."""
    is_western = match.encoding == "cp1251" and "cp1252" in match.could_be_from_charset
    return "cp1252" if is_western else match.encoding
