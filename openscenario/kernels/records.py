"""The state of a running scenario, as kernels see it."""

from enum import IntEnum
from typing import NamedTuple

from navcore.arrays import Int8, Int32, Int32s, Record, Records
from roadnet.opendrive.kernels.tables import Pose, Roads, Search, Span

NOBODY = -1
TOLERANCE = 1e-6
"""Comparisons allow this much, so that a sum of ticks equals the time that it should."""


class Body(Record):
    """An entity's footprint. Its centre is given from the reference point."""

    ahead_m: float
    left_m: float
    length_m: float
    width_m: float
    top_m: float


class Limits(Record):
    """Magnitudes; infinite where there is none."""

    speed_mps: float
    accel_mps2: float
    decel_mps2: float
    accel_rate_mps3: float
    decel_rate_mps3: float


class Moment(Record):
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    speed_mps: float


class Actor(Record):
    """An entity, or a mark: a position that is measured to, kept as an actor without extent."""

    pose: Pose
    body: Body
    limits: Limits
    lift_m: float
    """Its height above the road."""
    speed_mps: float
    accel_mps2: float
    lateral_mps2: float
    vertical_mps2: float
    east_mps: float
    north_mps: float
    up_mps: float
    pitch_rad: float
    roll_rad: float
    before: Moment
    """As it was when the tick began."""
    unpaced_mps: float
    paced_by: Int32
    """The task that has set its speed in this tick; `unpaced_mps` is the speed before that."""
    odometer_m: float
    still_since_s: float
    off_road_since_s: float
    road_end_since_s: float
    """NaN while the state does not hold."""
    path: Span
    path_m: float
    """The trajectory that it follows, if any, and how far along it is."""
    trailer: Int32
    tow: Int32
    hitch_m: float
    coupler_m: float
    id: Int32
    """In `Episode.entities`; NOBODY for a mark."""
    present: bool
    grounded: bool
    """It keeps to the road's surface whatever height the file gives it."""
    any_lane: bool
    """It belongs to the lane that it is in, driving lane or not."""
    between_lanes: bool
    """`pose.lane` is the lane that it is bound for, and perhaps not the one that it is in."""
    placed: bool
    """It has been teleported in this tick, which counts as its move."""
    jumped: bool
    """Its move in this tick was not driven, and counts for neither distance nor energy."""
    at_road_end: bool
    own_speed: bool
    own_course: bool
    """A plant or a controller decides these, and actions only set targets for it."""


class Shape(IntEnum):
    STEP = 0
    LINEAR = 1
    SINUSOIDAL = 2
    CUBIC = 3


class Transition(Record):
    """A change from one value to another over a time or a distance."""

    start: float
    target: float
    span: float
    progress: float
    rate: float
    """The peak slope that sets `span`; NaN if the span is given."""
    shape: Int8


class Frame(IntEnum):
    ENTITY = 0
    ROAD = 1
    LANE = 2
    TRAJECTORY = 3
    WORLD = 4


class Axis(IntEnum):
    DIRECT = 0
    LONGITUDINAL = 1
    LATERAL = 2
    VERTICAL = 3


class Metric(Record):
    """How a distance is measured."""

    frame: Int8
    axis: Int8
    freespace: bool


class Gap(Record):
    """A distance to keep from another entity."""

    metric: Metric
    limits: Limits
    size: float
    side: float
    """1 to have the other ahead or to the left, -1 behind or to the right, 0 as it is."""
    timed: bool
    """`size` is in seconds at the other's speed."""
    rigid: bool


class Meeting(Record):
    """To reach one mark when the other entity reaches another."""

    mark: Int32
    other_mark: Int32
    tolerance_m: float
    other_tolerance_m: float
    steady_m: float
    steady_s: float
    left_m: float
    other_left_m: float
    """Both distances to go at the last tick."""
    has_final_speed: bool
    on_last_ramp: bool


class Pace(IntEnum):
    HOLD = 0
    CHANGE = 1
    PROFILE = 2
    GAP = 3
    MEET = 4


class Longitudinal(Record):
    """The one action that may rule an entity's speed, and what it asks for."""

    kind: Int8
    task: Int32
    other: Int32
    continuous: bool
    wanted_mps: float
    wanted_mps2: float
    factor: float
    delta_mps: float
    """The speed to reach is `factor` times the other's, plus `delta_mps`."""
    transition: Transition
    profile: Span
    profile_end_s: float
    gap: Gap
    meeting: Meeting


class Course(IntEnum):
    KEEP = 0
    LANE_CHANGE = 1
    OFFSET = 2
    GAP = 3
    PATH = 4


class Lateral(Record):
    """The one action that may steer an entity, and what it asks for."""

    kind: Int8
    task: Int32
    other: Int32
    continuous: bool
    left_m: float
    """From the centre of `pose.lane`, to the left as the entity faces."""
    left_mps: float
    left_mps2: float
    transition: Transition
    by_distance: bool
    gap: Gap
    timed: bool
    closed: bool
    path_s: float
    """The time along a timed trajectory."""
    path_rate: float


class PathPoint(Record):
    """A vertex of a trajectory."""

    s_m: float
    time_s: float
    x_m: float
    y_m: float
    z_m: float
    """NaN on the road."""
    heading_rad: float
    """Of the entity, without jumps of a whole turn."""
    bearing_rad: float
    """Of the line to the next point."""


class Relation(IntEnum):
    WORLD = 0
    OBJECT = 1
    ROAD = 2
    LANE = 3
    ALONG_LANE = 4


class Anchor(Record):
    """A position given relative to an entity."""

    relation: Int8
    entity: Int32
    lanes: Int32
    first_m: float
    """dx or ds."""
    second_m: float
    """dy, dt or the offset in the lane."""
    heading_rad: float
    absolute_heading: bool
    mark: Int32
    """The mark that follows it, if a condition measures to it."""


class Clock(Record):
    time_s: float
    dt_s: float
    """0 in the step that applies the first actions, before time passes."""
    tick: int
    ended_count: int


class World(NamedTuple):
    """What the entities move on."""

    roads: Roads
    search: Search
    itinerary: Int32s
    """The roads of all routes."""
    points: Records
    """The `PathPoint` of all trajectories."""


class Entities(NamedTuple):
    """The entities. In `actors`, marks and background vehicles come after them."""

    actors: Records
    longitudinal: Records
    lateral: Records
    clock: Clock
    ended: Int32s
    """The tasks that have ended in this tick. A task is one action on one entity, and tasks are
    numbered in file order."""
