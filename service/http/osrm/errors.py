"""OSRM's error codes."""

from typing import Literal

from navcore.errors import InputError

Code = Literal[
    "InvalidUrl", "InvalidService", "InvalidVersion", "InvalidOptions", "InvalidQuery",
    "InvalidValue", "NoSegment", "TooBig", "NoMatch",
]  # fmt: skip
UNSNAPPED = ("OFF_MAP", "END_BLOCKED")
"""Our reasons for what OSRM calls NoSegment."""


class OsrmError(InputError):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


def no_segment(index: int, cause: object) -> OsrmError:
    """VROOM reads the coordinate's number from these very words."""
    words = f"Could not find a matching segment for coordinate {index}"
    return OsrmError("NoSegment", f"{words}: {cause}")
