"""What happens to the vehicles of a fleet, as it happens."""

from dataclasses import dataclass
from typing import Literal

EventKind = Literal[
    "departed", "queued", "arrived", "late", "charging", "finished",
    "stuck", "collided", "rolled_over", "empty", "broken_down", "removed",
]  # fmt: skip


@dataclass(frozen=True)
class Event:
    time_s: float
    kind: EventKind
    vehicle: str
    place: str = ""
    """The stop's name, if it is about one."""
    detail: str = ""
    """For people."""
