"""A road map as OpenDRIVE sees it: reference lines with lanes beside them.

s runs along a road's reference line and t to its left. Profiles are those of `cubics`.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from navcore.arrays import Floats
from roadnet.opendrive import cubics

START, END = 0, 1
"""The two ends of a road or a lane, by s."""

DRIVING_TYPES = frozenset(
    {"driving", "entry", "exit", "onramp", "offramp", "connectingramp", "bidirectional"}
    | {"mwyentry", "mwyexit", "sliplane", "bus", "taxi", "hov"}
)
_FOOT_AND_CYCLE_LIGHTS = frozenset({"1000002", "1000007", "1000013"})


@dataclass(eq=False)
class Lane:
    """One lane within one lane section."""

    id: int
    type: str
    """In lower case."""
    inner: Floats
    outer: Floats
    """The t of its two borders."""
    with_s: bool
    """Whether traffic runs towards greater s."""
    two_way: bool = False
    inner_height: Floats = field(default_factory=cubics.constant)
    outer_height: Floats = field(default_factory=cubics.constant)
    links: tuple[list[int], list[int]] = field(default_factory=lambda: ([], []))
    """The ids of the lanes that it names at its START and its END."""
    speed_limit_mps: float | None = None
    friction: float | None = None
    access: list[tuple[bool, str]] = field(default_factory=list)
    """Rules as (allowed, kind of road user)."""
    changes: list[tuple[float, str, Any]] = field(default_factory=list)
    """As a file states the last three: from each s on, a field's name and its value."""

    def width_m(self, s_m: float) -> float:
        return abs(cubics.at(self.outer, s_m)[0] - cubics.at(self.inner, s_m)[0])

    def centre_m(self, s_m: float) -> float:
        return (cubics.at(self.outer, s_m)[0] + cubics.at(self.inner, s_m)[0]) / 2


@dataclass(eq=False)
class LaneSection:
    start_m: float
    end_m: float
    lanes: dict[int, Lane]

    def station_m(self, end: int) -> float:
        return self.end_m if end == END else self.start_m


class RoadLink(NamedTuple):
    """What one end of a road touches."""

    is_junction: bool
    id: str
    end: int | None
    """The other road's end, where the file gives it."""


class Signal(NamedTuple):
    """A traffic light or a sign, on the road that it governs."""

    id: str
    s_m: float
    type: str
    dynamic: bool
    with_s: bool | None
    """The direction of the traffic that it faces; None for both."""
    lanes: tuple[tuple[int, int], ...]
    """Ranges of the lane ids for which it is valid; none for all."""

    @property
    def is_traffic_light(self) -> bool:
        """Whether it shows red and green to vehicles."""
        return self.dynamic and self.type not in _FOOT_AND_CYCLE_LIGHTS

    def governs(self, lane: Lane, with_s: bool) -> bool:
        in_range = not self.lanes or any(low <= lane.id <= high for low, high in self.lanes)
        return in_range and self.with_s in (None, with_s)


@dataclass(eq=False)
class Road:
    id: str
    length_m: float
    x: Floats
    y: Floats
    """The reference line; both profiles have the same pieces."""
    sections: list[LaneSection]
    name: str = ""
    junction: str | None = None
    elevation: Floats = field(default_factory=cubics.constant)
    superelevation: Floats = field(default_factory=cubics.constant)
    crossfall: tuple[Floats, Floats] = field(default_factory=lambda: (cubics.constant(),) * 2)
    """The angles at which the right and the left side fall away from the reference line."""
    shapes: list[tuple[float, Floats]] = field(default_factory=list)
    """Cross-sections: an s, and the heights there as a profile in t."""
    links: tuple[RoadLink | None, RoadLink | None] = (None, None)
    types: list[tuple[float, str, float | None]] = field(default_factory=list)
    """From each s on, the kind of road and its speed limit in m/s."""
    signals: list[Signal] = field(default_factory=list)
    structures: list[tuple[str, float, float]] = field(default_factory=list)
    """Each "tunnel" or "bridge", with the s of its start and end."""

    def section_at(self, end: int) -> int:
        return len(self.sections) - 1 if end == END else 0

    def section_holding(self, s_m: float) -> int:
        return max(bisect_right(self.sections, s_m, key=lambda section: section.start_m) - 1, 0)

    def centre_m(self, s_m: float) -> float:
        """The t of lane 0, which parts the left lanes from the right ones."""
        lanes = self.sections[self.section_holding(s_m)].lanes
        return cubics.at(lanes[min(lanes, key=abs)].inner, s_m)[0]

    def point(self, s_m: float) -> complex:
        return complex(cubics.at(self.x, s_m)[0], cubics.at(self.y, s_m)[0])

    def tangent(self, s_m: float) -> complex:
        return complex(cubics.at(self.x, s_m)[1], cubics.at(self.y, s_m)[1])


class Connection(NamedTuple):
    incoming: str
    outgoing: str
    """The connecting road, or in a direct junction the linked road."""
    outgoing_end: int | None
    lanes: list[tuple[int, int]]


@dataclass
class Junction:
    id: str
    connections: list[Connection]
    priorities: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of connecting roads, the one with the right of way first."""
    controllers: list[str] = field(default_factory=list)
    """In the order in which they show green."""


@dataclass
class RoadMap:
    source: str = ""
    roads: dict[str, Road] = field(default_factory=dict)
    junctions: dict[str, Junction] = field(default_factory=dict)
    controllers: dict[str, list[str]] = field(default_factory=dict)
    """The signals that switch together."""
    projection: str = ""
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The x, y and heading of the file's origin in the projection."""
    left_hand: bool = False
    numbers_from_kerb: bool = False
    """All lanes are right ones, so ids from 0 up are free to mean SUMO's lane indices."""
