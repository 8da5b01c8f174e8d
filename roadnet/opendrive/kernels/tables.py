"""A road map as flat tables, for kernels. `packing` fills them."""

from typing import Annotated, NamedTuple

from navcore.arrays import Floats, Int8, Int32, Int32s, Record, Records

NO_ROAD = -1


class Span(Record):
    """Consecutive rows of another table."""

    first: Int32
    stop: Int32


class Cubic(Record):
    """A row of a profile; see `cubics`."""

    s_m: float
    a: float
    b: float
    c: float
    d: float


class RoadRow(Record):
    length_m: float
    x: Span
    y: Span
    elevation: Span
    superelevation: Span
    crossfall: Annotated[Records, Span, 2]
    """Of its right and its left side."""
    shapes: Span
    sections: Span
    onward: Annotated[Records, Span, 2]
    """The directed roads that begin beyond its START and its END."""
    in_junction: bool


class ShapeRow(Record):
    """The cross-section of a road at one station."""

    s_m: float
    heights: Span
    """A profile in t."""


class SectionRow(Record):
    start_m: float
    end_m: float
    lanes: Span
    """From right to left."""


class LaneRow(Record):
    id: Int32
    road: Int32
    section: Int32
    inner: Span
    outer: Span
    inner_height: Span
    outer_height: Span
    links: Annotated[Records, Span, 2]
    """The `LaneLink` rows at its START and its END, the default one first."""
    friction: float
    """NaN where the map states none."""
    direction: Int8
    """1 where traffic runs with s, else -1."""
    drivable: bool
    paved: bool


class LaneLink(Record):
    """A lane that carries on from the end of another."""

    lane: Int32
    exit_road: Int32
    """The lane's road or, in a junction, the road to which it leads."""
    direction: Int8
    """1 if it is entered at its START, else -1."""
    from_neighbour: bool
    """Such a link is taken only where a route needs it."""


class BoundingCircle(Record):
    """Covers a short part of a road with all its lanes, for finding the roads near a point."""

    x_m: float
    y_m: float
    radius_m: float
    s_m: float
    road: Int32


class RoadDistance(Record):
    """The cached result of a search between two roads."""

    origin: Int32
    goal: Int32
    gap_m: Annotated[Floats, 2, 2]
    """From each end of the origin to where each direction of the goal begins."""


class Pose(Record):
    """A place on the map and on its road."""

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    road: Int32
    lane: Int32
    """Rows of the tables, or NO_ROAD."""
    s_m: float
    t_m: float
    offset_m: float
    """From the lane's centre, towards greater t."""
    yaw_rad: float
    """The heading less that of the lane towards greater s."""
    curvature_per_m: float
    """Of the reference line."""
    route: Span
    """The part of its route still ahead, as rows of a table of roads."""


class Roads(NamedTuple):
    """A directed road is a road driven one way: 2 * its row + the end at which it is left."""

    pieces: Records
    roads: Records
    shapes: Records
    sections: Records
    lanes: Records
    links: Records
    circles: Records
    directed_roads: Int32s


class Search(NamedTuple):
    """Scratch space for distances along roads; one for each user."""

    cost_m: Floats
    """By directed road."""
    queue: Int32s
    cache: Records
