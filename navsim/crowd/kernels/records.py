"""A crowd as its kernels see it. Arrays have one row for each vehicle, as the plants' do."""

from typing import NamedTuple

from navcore.arrays import Bytes, Float32, Float32s, Int8, Int32, Record, Records
from plant.tracking.path_follower import Follower
from plant.tracking.records import DrivingStyle
from terrain.records import Ground

DRIVING, DWELLING, CONTROLLED, STRANDED, PARKED, LEAVING, WAITING, GONE, UNROUTED = range(9)
"""Phases. Up to CONTROLLED a vehicle is under way, and up to LEAVING it is in the scene."""

OBSTACLES, KNOWN_OBSTACLES, OPEN, FIRST_GROUND_LAYER = range(4)
"""Layers of `Maps.room`. Nothing is blocked in OPEN; the rest hold infeasible ground."""

BREAKDOWNS = (
    "",
    "its tank or battery is empty",
    "it rolled over",
    "its dynamics diverged",
    "its body hit the ground",
)
"""By `State.status`."""

NOBODY = -1
CLEARANCE_RANGE_M = 5.0
"""Clearance is measured up to this."""


class Tuning(Record):
    """The knobs that kernels read. `navsim.crowd.setup.knobs` describes them."""

    look_ahead_s: float
    goal_gain: float
    damping: float
    barrier_gain: float
    barrier_range_m: float
    grade_gain: float
    hard_gain: float
    hard_range_m: float
    steer_share: float
    wall_gap_m: float
    arrive_m: float
    stray_m: float
    give_up_s: float
    reverse_mps: float
    surface_soft_gain: float
    surface_hard_gain: float
    tire_onset: float
    tire_gain: float
    tip_onset: float
    tip_gain: float
    margin_m: float
    gap_m: float
    horizon_s: float
    patience_s: float
    pass_below: float
    avoid: bool
    avoid_unseen: bool


class Clock(Record):
    tick: int
    step: int  # a long tick is split into several steps
    round: int  # reservations are renewed once a round
    round_steps: int
    next_round: int  # the step
    step_s: float
    round_s: float
    time_s: float  # at the start of the step


class AgentType(Record):
    """How one type of vehicle is driven, by `State.vehicle`."""

    cruise_mps: float
    accel_mps2: float
    catch_up_mps2: float
    decel_mps2: float
    turning_radius_m: float
    wheelbase_m: float
    layer: int  # of the planes that depend on a vehicle's limits
    wall_layer: int  # of `Maps.room`: the ground that it takes for walls
    style: DrivingStyle  # for the speeds of paths that no router has planned


class Agent(Record):
    """A vehicle's driver. Knots are indices into `World.knots`."""

    follower: Follower
    goal_gain: float  # the coefficient net may change these three
    damping: float
    barrier_gain: float
    push_mps2: float  # the barriers' force along the way
    shift_m: float  # where their sideways force holds the vehicle
    wall_m: float  # where the path first meets something blocked; infinite if nowhere
    end_m: float  # of the path
    phase: Int8
    lost: bool  # off its path, so it stops and looks for a way back
    stays: bool  # in the scene, once it has arrived
    top_mps: Float32  # of its path, which may have been planned above the type's cruise speed
    halt: int  # the next knot at which it halts
    last: int
    route_from_m: float  # where manoeuvres end and the route goes on
    resume_s: float  # when it departs, or expects to leave a stop
    goal_x_m: float
    goal_y_m: float
    # These three distances count back from the path's end, which no manoeuvre moves.
    hold_m: float  # where it must wait its turn; 0 if nowhere
    entrance_m: float  # where its bottleneck begins
    exit_m: float  # where it is through
    queue: Int32  # above 0 a bottleneck's, and below 0 a station's
    has_sought_way_round: bool  # its bottleneck


class VehicleStats(Record):
    """A vehicle's statistics. NaN is "not yet", or "not modelled"."""

    z_m: float  # at the last step
    climb_m: float
    clear_until_m: float  # on the odometer: until then no blocked cell can be near
    unforced_until_m: float  # nor within the barriers' range
    least_clearance_m: float
    tire_use: float
    load_transfer: float
    grade_cost: float
    start_s: float
    end_s: float
    planned_time_s: float
    planned_energy_kj: float
    from_x_m: float
    from_y_m: float
    infeasible_at: int  # the last tick that was counted
    infeasible_ticks: Int32
    contacts: Int32
    obstacle_contacts: Int32
    manoeuvres: Int32
    replans: Int32
    stops: Int32
    reported_contacts: Int32  # of either kind, as events
    reported_end: bool
    on_obstacle: bool
    arrived: bool


class World(NamedTuple):
    tuning: Tuning
    clock: Clock
    agent_types: Records
    agents: Records
    vehicle_stats: Records
    knots: Records
    """Every path, one after another."""


class Maps(NamedTuple):
    """Planes on the terrain's grid."""

    ground: Ground
    room: Bytes
    """[layers, rows, cols]: see `distance_transform`."""
    grade_cost: Float32s
    """[layers, rows, cols]"""
    limits: Records
    """`SlopeLimits` [layers, surface classes]; no columns where the heading is ignored."""
    seen: Bytes
    """[rows, cols]: whether a ray has passed. It has no rows unless unseen cells are avoided."""
