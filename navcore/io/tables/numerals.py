"""Numbers as people and spreadsheets write them: decimal commas, grouped thousands."""

import math
import re
from collections.abc import Iterable

_SPACES = dict.fromkeys(map(ord, "'\u2019\u00a0\u202f\u2009"), " ")
_SPACED_GROUPS = re.compile(r"[+-]?\d{1,3}( \d{3})+([.,]\d*)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})([{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def _tidy(text: str) -> str:
    text = text.translate(_SPACES).replace("\u2212", "-").strip()
    if text.startswith('="') and text.endswith('"'):  # how spreadsheets protect digits
        text = text[2:-1]
    return text.replace(" ", "") if _SPACED_GROUPS.fullmatch(text) else text


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these values prove to be in use."""
    marks: set[str] = set()
    for text in texts:
        if "," in text or ("." in text and "." not in marks):
            fits = [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(_tidy(text))]
            if len(fits) == 1:
                marks.add(fits[0])
    return marks


def parse_number(text: str, decimal_mark: str | None) -> float:
    """The finite number in `text`, or a ValueError that says why there is none.

    `decimal_mark` settles values such as 1,234; with None they are refused.
    """
    text = _tidy(text)
    if _EITHER.fullmatch(text):
        if decimal_mark is None:
            whole, part = re.split("[.,]", text)
            raise ValueError(
                f"'{text}' may be {whole}{part} or {whole}.{part}; "
                f"write {whole}{part} or {whole}.{part}0"
            )
        mark = decimal_mark
    else:
        mark = next((mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(text)), "")
    if not mark:
        raise ValueError(f"'{text[:40]}' is not a number" if text else "the value is missing")
    value = float(text.replace("," if mark == "." else ".", "").replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(f"'{text[:40]}' is too large")
    return value
