"""The lane graph's tables, as kernels read them.

Rows refer to each other by index, and `NONE` stands for no row. A `first_x` and `x_count` pair is a
run of rows in another table. Positions are in the world frame.
"""

from enum import IntEnum
from typing import NamedTuple

from navcore.arrays import Float32, Int8, Int32, Int32s, Record, Records

NONE = -1
DEFAULT_LANE_WIDTH_M = 3.2


class EdgeKind(IntEnum):
    NORMAL = 0
    INTERNAL = 1
    """The way across a junction."""
    CROSSING = 2
    WALKINGAREA = 3
    CONNECTOR = 4
    """Joins a traffic zone to the roads; not a road itself."""


class Structure(IntEnum):
    """What carries the road. Only a road on the ground takes its heights from the terrain."""

    GROUND = 0
    TUNNEL = 1
    BRIDGE = 2
    FERRY = 3


class JunctionKind(IntEnum):
    """SUMO's junction types, under its names."""

    PRIORITY = 0
    PRIORITY_STOP = 1
    RIGHT_BEFORE_LEFT = 2
    LEFT_BEFORE_RIGHT = 3
    ALLWAY_STOP = 4
    ZIPPER = 5
    TRAFFIC_LIGHT = 6
    TRAFFIC_LIGHT_UNREGULATED = 7
    TRAFFIC_LIGHT_RIGHT_ON_RED = 8
    RAIL_SIGNAL = 9
    RAIL_CROSSING = 10
    UNREGULATED = 11
    DEAD_END = 12
    DISTRICT = 13
    INTERNAL = 14
    """A waiting point inside a junction, such as where a left turn lets oncoming traffic pass."""


class Turn(IntEnum):
    """A link's direction. The value is the code of SUMO's letter."""

    STRAIGHT = ord("s")
    LEFT = ord("l")
    RIGHT = ord("r")
    SLIGHT_LEFT = ord("L")
    SLIGHT_RIGHT = ord("R")
    U_TURN = ord("t")


class LinkState(IntEnum):
    """A link's right of way, or a light's colour. The value is the code of SUMO's letter."""

    MAJOR = ord("M")
    MINOR = ord("m")
    EQUAL = ord("=")
    STOP = ord("s")
    """A stop sign; as a light, an arrow that allows turning after a stop."""
    ALLWAY_STOP = ord("w")
    ZIPPER = ord("Z")
    DEAD_END = ord("-")
    GREEN_MAJOR = ord("G")
    GREEN_MINOR = ord("g")
    YELLOW_MAJOR = ord("Y")
    YELLOW = ord("y")
    RED = ord("r")
    RED_YELLOW = ord("u")
    OFF_MAJOR = ord("O")
    OFF_BLINKING = ord("o")


class Junction(Record):
    x_m: float
    y_m: float
    z_m: float
    first_incoming: Int32
    """In `junction_lanes`. At a waiting point: the lane that waits, then the lanes it watches."""
    incoming_count: Int32
    first_internal: Int32
    """In `junction_lanes`. At a waiting point: the internal lanes that must be clear."""
    internal_count: Int32
    rule: Int32
    """What is posted for those who pass it: an index into the graph's `rules`."""
    kind: Int8


class Edge(Record):
    """One direction of a road between two junctions."""

    destination_only: int
    """The classes that may not drive through, but only start or end here."""
    max_climb: Float32
    max_descent: Float32
    """Grades that a sign or the raw heights vouch for, which its points may understate; or 0."""
    rule: Int32
    """What is posted on it: an index into the graph's `rules`."""
    from_junction: Int32
    to_junction: Int32
    """For an edge inside a junction, both ends are that junction."""
    first_lane: Int32
    lane_count: Int32
    priority: Int32
    kind: Int8
    structure: Int8
    roundabout: bool


class Lane(Record):
    length_m: float
    """The distance that a vehicle drives, which a file may set apart from the shape's length."""
    shape_length_m: float
    """Horizontal."""
    width_m: float
    speed_mps: float
    stop_offset_m: float
    """How far before the lane's end its stop line lies."""
    allowed: int
    """Vehicle classes, as in `roadnet.classes`."""
    change_left: int
    """The classes that may change to the lane of the next higher index."""
    change_right: int
    edge: Int32
    index: Int32
    """0 is the kerb side: the right, or the left in left-hand traffic."""
    first_point: Int32
    point_count: Int32
    """At least 2."""
    first_link: Int32
    link_count: Int32
    entry_link: Int32
    """For an internal lane, the link by which its chain of lanes is entered."""
    acceleration: bool
    """An acceleration lane of a motorway."""


class Point(Record):
    """A vertex of a lane's centre line. Heading and grade are those of the segment after it."""

    x_m: float
    y_m: float
    z_m: float
    s_m: float
    """From 0 to the lane's `length_m`."""
    heading_rad: float
    grade: float
    """Rise per metre of `s_m`."""
    bank: Float32
    """Rise per metre towards the left."""


class Link(Record):
    """A connection from the end of one lane. Links are sorted by that lane.

    A way across a junction is a chain: the entry link leads by `via_lane` onto an internal lane,
    whose only link leads to `to_lane`, perhaps by a second internal lane after a waiting point.
    """

    allowed: int
    """The classes that the link itself and all its lanes admit."""
    cont_pos_m: float
    """Where the waiting point was asked to be; NaN if the file does not say."""
    visibility_m: float
    """From how far a driver sees the foes; NaN if the file does not say."""
    from_lane: Int32
    to_lane: Int32
    """The lane after the junction."""
    via_lane: Int32
    next_lane: Int32
    """The lane driven next: `via_lane` if there is one, or else `to_lane`."""
    junction: Int32
    entry_link: Int32
    """The first link of the chain, which may be this one."""
    waiting_point: Int32
    """The internal junction at the end of `from_lane`."""
    request: Int32
    """An entry link's index in its junction's right-of-way matrix."""
    first_conflict: Int32
    conflict_count: Int32
    signal: Int32
    signal_index: Int32
    """Which letter of a phase's state is this link's light."""
    turn: Int8
    state: Int8
    cont: bool
    """A vehicle may pass the stop line and wait inside the junction."""
    keep_clear: bool
    always_pass: bool
    """The link has been declared to yield to nobody."""


class Conflict(Record):
    """Another entry link of the same junction that a link has to do with."""

    link: Int32
    crosses: bool
    """Their ways cross or merge: SUMO's `foes`."""
    yields: bool
    """The link that lists this conflict gives way: SUMO's `response`."""


class LaneTables(NamedTuple):
    """The whole graph in one bundle. A kernel that needs only some tables should take only them."""

    junctions: Records
    edges: Records
    lanes: Records
    points: Records
    links: Records
    conflicts: Records
    junction_lanes: Int32s
