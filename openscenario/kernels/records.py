"""The state of a running scenario, as kernels see it."""

from enum import IntEnum
from typing import NamedTuple

from navcore.arrays import Int8, Int32, Int32s, Record, Records
from roadnet.opendrive.kernels.tables import Pose, Roads, Search, Span

NOBODY = -1
TOLERANCE = 1e-6
"""Comparisons allow this much, so that a sum of ticks equals the time that it should."""


class BoundingBox(Record):
    """The box's centre is given from the entity's reference point, the middle of the rear axle."""

    ahead_m: float
    left_m: float
    length_m: float
    width_m: float
    top_m: float


class DynamicConstraints(Record):
    """Magnitudes; infinite where there is none."""

    speed_mps: float
    accel_mps2: float
    decel_mps2: float
    accel_rate_mps3: float
    decel_rate_mps3: float


class PreviousState(Record):
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    speed_mps: float


class Actor(Record):
    """The state of an entity, a background vehicle or a marker.

    A marker is the target position of a condition or a SynchronizeAction. It is kept as an actor
    of no size, so that one piece of code measures distances to entities and to positions.
    """

    pose: Pose
    box: BoundingBox
    limits: DynamicConstraints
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
    before: PreviousState
    """As it was when the tick began."""
    prior_speed_mps: float
    speed_set_by: Int32
    """The task that has set its speed in this tick; `prior_speed_mps` is the speed before that."""
    odometer_m: float
    still_since_s: float
    off_road_since_s: float
    road_end_since_s: float
    """NaN while the state does not hold."""
    trajectory: Span
    trajectory_m: float
    """The trajectory that it follows, if any, and how far along it is."""
    trailer: Int32
    tow: Int32
    hitch_m: float
    coupler_m: float
    id: Int32
    """In `Episode.entities`; NOBODY for a marker."""
    present: bool
    grounded: bool
    """It keeps to the road's surface whatever height the file gives it."""
    any_lane: bool
    """It may be matched to a lane of any type. A vehicle is matched to the nearest driving lane."""
    between_lanes: bool
    """While it moves sideways: `pose.lane` is then the target lane, not the one that it is in."""
    placed: bool
    """It has been teleported in this tick, which counts as its move."""
    jumped: bool
    """Its move in this tick was not driven, and counts for neither distance nor energy."""
    at_road_end: bool
    speed_controlled: bool
    """A plant or a controller sets its speed, and actions only request one."""
    plant_driven: bool
    """A plant moves it, and lateral actions only give its driver a line to follow."""


class DynamicsShape(IntEnum):
    STEP = 0
    LINEAR = 1
    SINUSOIDAL = 2
    CUBIC = 3


class TransitionDynamics(Record):
    """A change from one value to another over a time or a distance."""

    start: float
    target: float
    span: float
    progress: float
    rate: float
    """The peak slope that sets `span`; NaN if the span is given."""
    shape: Int8


class CoordinateSystem(IntEnum):
    ENTITY = 0
    ROAD = 1
    LANE = 2
    TRAJECTORY = 3
    WORLD = 4


class Axis(IntEnum):
    """The standard's RelativeDistanceType and DirectionalDimension. DIRECT is Euclidean."""

    DIRECT = 0
    LONGITUDINAL = 1
    LATERAL = 2
    VERTICAL = 3


class Metric(Record):
    """How a distance is measured."""

    system: Int8
    axis: Int8
    freespace: bool


class Gap(Record):
    """The distance that a LongitudinalDistanceAction or a LateralDistanceAction keeps."""

    metric: Metric
    limits: DynamicConstraints
    size: float
    side: float
    """1 to have the other ahead or to the left, -1 behind or to the right, 0 as it is."""
    timed: bool
    """`size` is in seconds at the other's speed."""
    rigid: bool
    """Without <DynamicConstraints> the distance is taken at once."""


class Synchronization(Record):
    """A SynchronizeAction: to reach `marker` when the master entity reaches `master_marker`."""

    marker: Int32
    master_marker: Int32
    tolerance_m: float
    master_tolerance_m: float
    steady_m: float
    steady_s: float
    """The distance or the time before the target over which the final speed is held."""
    remaining_m: float
    master_remaining_m: float
    """Both distances to go at the last tick."""
    has_final_speed: bool
    on_last_ramp: bool
    has_waited: bool
    """It stood in the last tick, because its master did."""
    scripted: bool


class LongitudinalKind(IntEnum):
    NONE = 0
    SPEED = 1
    SPEED_PROFILE = 2
    DISTANCE = 3
    SYNCHRONIZE = 4


class Longitudinal(Record):
    """The action that runs in an entity's longitudinal domain, and the speed that it requests."""

    kind: Int8
    task: Int32
    other: Int32
    continuous: bool
    wanted_mps: float
    wanted_mps2: float
    factor: float
    delta_mps: float
    """The speed to reach is `factor` times the other's, plus `delta_mps`."""
    transition: TransitionDynamics
    profile: Span
    profile_end_s: float
    gap: Gap
    sync: Synchronization


class LateralKind(IntEnum):
    NONE = 0
    LANE_CHANGE = 1
    LANE_OFFSET = 2
    DISTANCE = 3
    TRAJECTORY = 4


class Lateral(Record):
    """The action that runs in an entity's lateral domain, and the offset that it requests."""

    kind: Int8
    task: Int32
    other: Int32
    continuous: bool
    left_m: float
    """From the centre of `pose.lane`, to the left as the entity faces."""
    left_mps: float
    left_mps2: float
    transition: TransitionDynamics
    by_distance: bool
    gap: Gap
    timed: bool
    closed: bool
    trajectory_time_s: float
    """The time along a timed trajectory."""
    time_rate: float


class TrajectoryPoint(Record):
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
    direction: float
    """1 if going forwards takes the entity on to the next point, and -1 if reversing does."""


class RelativeTo(IntEnum):
    WORLD = 0
    OBJECT = 1
    ROAD = 2
    LANE = 3
    ALONG_LANE = 4


class RelativePosition(Record):
    """A RelativeWorld-, RelativeObject-, RelativeRoad- or RelativeLanePosition."""

    relation: Int8
    entity: Int32
    lanes: Int32
    first_m: float
    """dx or ds."""
    second_m: float
    """dy, dt or the offset in the lane."""
    heading_rad: float
    absolute_heading: bool
    marker: Int32
    """The marker that follows it, if a condition measures to it."""


class ScenarioClock(Record):
    time_s: float
    dt_s: float
    """0 in the step that applies the first actions, before time passes."""
    tick: int
    ended_count: int


class World(NamedTuple):
    """What the entities move on."""

    roads: Roads
    search: Search
    routes: Int32s
    """The roads of all routes."""
    points: Records
    """The `TrajectoryPoint` of all trajectories."""


class Entities(NamedTuple):
    """The entities. In `actors`, markers and background vehicles come after them."""

    actors: Records
    longitudinal: Records
    lateral: Records
    clock: ScenarioClock
    ended: Int32s
    """The tasks that have ended in this tick. A task is one action on one entity, and tasks are
    numbered in file order."""
