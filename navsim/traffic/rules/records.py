"""The tables of a traffic simulation, and its terms, with SUMO's in brackets.

- A *track* is a lane of the graph, under its own index, or a *passage*: one way across a junction
  (a connection with its internal lanes). A vehicle's position on it is its front bumper.
- A *leg* is one edge of a route. A vehicle's *way* is the lanes and passages that it has planned.
- A *visit* registers a vehicle at a passage that it is nearing or still covers (a link's approach
  information). That is how others learn of it.
- A *ticket* gives the order in which vehicles became unable to stop before a *gate*, which is a
  stop line or a waiting point inside the junction (an internal junction).

Places along the way are held as odometer readings, so that they need no updating as it moves.
The records of stops, conflict zones, best lanes and swept paths stand beside their rules.
"""

from enum import IntEnum
from typing import Annotated, NamedTuple

from navcore.arrays import Floats, Int8, Int32, Int32s, Record, Records
from navcore.kernels.jit import formula

NONE = -1
TOLERANCE_S = 1e-6
"""Times that differ by less are the same: a sum of ticks is not exact."""
HALTING_MPS = 0.1
"""Below this a vehicle counts as standing."""
FAR_M = 3000.0
"""Drivers choose their lanes for no more of the route than this."""
EDGES_IN_VIEW = 8
STOP_MARGIN_M = 0.1
QUEUED_M = 7.5
"""The length of lane that a queueing vehicle takes."""
LINE, INSIDE = 0, 1
"""A passage's two gates: the stop line, and the point inside where a turn waits for a gap."""


@formula
def as_int(index: int) -> int:
    """A table's narrow index as a plain one, so that a helper is compiled once for both."""
    return index + 0


class Status(IntEnum):
    WAITING = 0
    """Not yet on the road."""
    DRIVING = 1
    PARKED = 2
    TELEPORTING = 3
    ARRIVED = 4
    DROPPED = 5
    """Given up: it had no route, or waited too long."""
    STEERED = 6
    """Off its route under outside control; others see it as an external vehicle."""
    PROXY = 7
    """A stand-in for the part of an external vehicle that covers one track."""


class Hold(IntEnum):
    """The constraint that set a vehicle's speed."""

    FREE = 0
    LEADER = 1
    LIGHT = 2
    GIVING_WAY = 3
    CROSSING_TRAFFIC = 4
    """A moving vehicle that was first at a conflict."""
    JAM = 5
    WALL = 6
    """A scheduled stop, or a lane that does not lead on."""
    ROOM = 7
    """Another's body or sweep, where one of the two is a fleet vehicle."""


class RunState(Record):
    """The clock, the settings and the counters."""

    time_s: float
    """The end of the current tick."""
    dt_s: float
    tick: int
    seed: int
    teleport_after_s: float
    least_teleport_s: float
    """Of the types that have a time of their own."""
    impatient_after_s: float
    max_depart_delay_s: float
    max_vehicles: int
    remove_stuck: bool
    overtake_kerbside: bool
    kerb_side: float
    """1 where the kerb is on the left, and otherwise -1."""

    active_count: int
    queue_count: int
    free_visit: int
    free_visit_count: int
    tickets: int
    inserted: int
    teleports: int
    emergency_stops: int
    lane_changes: int


class Track(Record, whole_lines=True):
    """Each group of fields fills one cache line, so that a rule fetches only those it reads."""

    # For those who drive on it or change to it
    detector_from_m: float
    detector_to_m: float
    allowed: int
    change_up: int
    """The classes that may change to the next lane away from the kerb."""
    change_down: int
    first_point: Int32
    point_count: Int32
    first_feeder: Int32
    """The passages that end on a lane are chained by `next_feeder`."""
    next_feeder: Int32
    edge: Int32
    """For a passage, the edge that it leaves."""
    junction: Int32
    """For a lane, the one at its end."""

    # For every rule
    length_m: float
    speed_mps: float
    index: Int32
    to_lane: Int32
    """NONE for a lane."""
    first: Int32
    """The vehicle furthest on whose front is here."""
    last: Int32
    count: Int32
    last_out: Int32
    """The latest vehicle to drive off the end; its tail may still be here."""
    last_out_start_m: float
    """The odometer of `last_out` at this track's start."""
    first_visit: Int32
    first_cell: Int32
    """This track's first cell in the collision check's grid."""
    light: Int8
    """A `LinkState`: the colour now, or the standing right of way."""
    keep_clear: bool
    gives_way_at_line: bool
    block_signal: bool
    """Lets a train pass only if the line is empty up to the next such signal."""
    acceleration: bool
    roundabout: bool
    is_watched: bool
    """Leads within two junctions to a merge without signals, where others look far up the road."""
    is_set_back: bool
    """Whether `line_offset_m` keeps drivers clear of other roads that run up to the node."""

    # For those who near a passage
    line_offset_m: float
    """How far before the passage drivers halt."""
    inside_m: float
    """Where the INSIDE gate is; infinite if there is none."""
    red_at_s: float
    """When the light will turn red, if that is known."""
    visibility_m: float
    span_m: float
    """A passage's length, or without internal lanes the distance that it jumps."""
    from_lane: Int32
    first_conflict: Int32
    conflict_count: Int32
    signal: Int32
    signal_index: Int32
    straight_exit: Int32
    """The passage that an external vehicle is expected to take, or NONE."""

    # Seldom read
    detected_s: float
    delayed_s: float
    """When the detector last held a vehicle that had lost time on it."""
    width_m: float
    refused_tick: int
    refusals: Int32
    """How many departures failed here in `refused_tick`."""
    start_junction: Int32
    first_exit: Int32
    """The passages that leave a lane are consecutive rows."""
    exit_count: Int32
    layer: Int32
    """Bodies on two layers pass over each other, except at a junction that they share."""
    on_signalled_railway: bool


class DriverModel(Record):
    """What all vehicles of a type share."""

    min_gap_m: float
    accel_mps2: float
    decel_mps2: float
    apparent_decel_mps2: float
    """How hard those behind expect it to brake."""
    emergency_mps2: float
    headway_s: float
    reaction_s: float
    """Allowed for when braking for a fixed point: a tick, and more with a plant."""
    dawdle: float
    """Krauss's sigma: the driver's imperfection, from 0 to 1."""
    max_speed_mps: float
    desired_speed_mps: float
    vehicle_class: int
    speed_row: Int32
    """In `Sim.class_speeds_mps`, if this class has limits of its own."""
    model: Int32
    intelligent: bool
    """Follows by the Intelligent Driver Model (IDM)."""
    on_rails: bool
    """A train, which obeys block signals. A tram drives on sight."""
    width_m: float
    time_gap_s: float
    impatience: float
    strategic: float
    speed_gain: float
    keep_kerbside: float
    assertive: float
    cooperative: float
    keeps_clear_s: float

    first_accel: Int32
    accel_count: Int32
    """Its rows of `Sim.accel_profiles`."""
    dawdle_ticks: Int32
    """For how long the effect of one lapse is held."""
    idm_steps: Int32
    idm_exponent: float
    startup_delay_s: float
    teleport_after_s: float
    """0 for the run's own."""
    max_charge_w: float


class Car(Record, whole_lines=True):
    """One vehicle of any kind. As in `Track`, each group of fields fills one cache line."""

    # What others read of it
    pos_m: float
    speed_mps: float
    length_m: float
    odometer_m: float
    index: Int32
    driver: Int32
    track: Int32
    ahead: Int32
    behind: Int32
    owner: Int32
    """Of a proxy: the car that it stands for, or NONE."""
    status: Int8
    hold: Int8
    has_plant: bool
    way_closed: bool
    """Its way is known up to a wall or to its arrival."""
    is_speeding_up: bool
    blocked_change: Int8
    """The direction of an urgent change that failed in the last tick, or 0."""
    makes_way: Int8
    """The direction in which another has asked it to change, or 0."""
    room_follows: bool
    """Whether `room_for` goes ahead in the same direction."""

    # What they read of it at junctions and stops, and what every rule needs
    reach_m: float
    """The odometer at which it would stand if it braked from now on."""
    standing_s: float
    dwell_until_s: float
    """Infinitely early unless it is at a stop."""
    next_speed_mps: float
    speed_factor: float
    brake_mps2: float
    """The deceleration that it plans with on this grade."""
    leg: Int32
    visit: Int32
    """Of the passage that it is on, or else of the next."""
    oldest_visit: Int32
    stop: Int32
    """Its next stop, or NONE."""

    # For changing lanes
    usual_speed_mps: float
    """Falls slowly, so that a queue does not shorten the driver's view."""
    outward_wish: float
    inward_wish: float
    kerbside_wish: float
    """These three accumulate the incentive for each optional lane change."""
    queue_beyond_m: float
    queue_known_until_s: float
    """The traffic on its best lanes past this edge, and until when that is taken to hold."""
    reserved_m: float
    """What it leaves free at the end of its lane, for one who must change the other way."""
    neighbour: Int32
    """A vehicle lately found on the next lane, where the next search begins."""
    waypoint: Int32
    """The next stop that it drives through, or NONE."""

    # For choosing a speed
    halt_m: float
    """The odometer of the nearest point that it has decided to stop at, this tick."""
    wall_m: float
    """The odometer of its next scheduled stop, or of the end of a lane that does not lead on."""
    way_end_m: float
    """The odometer at the end of `way_lane`, the last lane that it has planned for."""
    pull_mps2: float
    """The acceleration that power and grade leave."""
    advice_mps: float
    """A speed that its autopilot asks it to keep to."""
    easing_mps: float
    """A speed to slow to, so that a lane change can happen."""
    planned_mps: float
    """Of a fleet vehicle on its planned route: the plan's speed at the end of the tick; else 0."""
    ordered_mps: float
    """Set from outside; negative for none."""

    # For its way, and for the end of its journey
    room_m: float
    """The odometer beyond which it would be in the way of `room_for`."""
    arrival_mps: float
    """The most that it may arrive with."""
    arrival_m: float
    distance_m: float
    waiting_s: float
    way_lane: Int32
    way_leg: Int32
    newest_visit: Int32
    waits_for: Int32
    """The car that it lets pass at a junction, while `hold` says so; or NONE."""
    space: Int32
    """The parking space that it has not yet left, or NONE."""
    room_for: Int32
    """A car, or NONE for an external vehicle."""

    # Where it is
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    grade: float
    moved_m: float
    """In the last tick. For a car with a plant it is written before `move`."""
    lost_s: float
    segment: Int32
    entity: Int32

    # Seldom read
    lost_before_s: float
    """`lost_s` as it reached the last detector."""
    halt_count: int
    cramped_s: float
    """How long it has stood for want of room since it last drove freely."""
    held_mps2: float
    """The most that it speeds up by, until it next dawdles."""
    delay_left_s: float
    """Until it moves off, once it could."""


class JunctionVisit(Record, whole_lines=True):
    line_m: float
    """The car's odometer at the passage's start."""
    ticket: Annotated[Int32s, 2]
    """By gate: its turn, drawn once it can no longer stop there; 0 before that."""
    car: Int32
    passage: Int32
    next: Int32
    """The car's next visit, or the next free one."""
    before: Int32
    after: Int32
    """Both chain the visits of the passage."""
    halted_s: float
    """When the car came to a stand at the line; infinite if it has not."""


class TripInfo(Record):
    """How a car departs, and what became of it."""

    due_s: float
    depart_pos_m: float
    depart_speed_mps: float
    """Both hold what was asked for until the departure, and then what happened."""
    depart_lane: Int32
    arrival_lane: Int32
    lane_rule: Int8
    place_rule: Int8
    speed_rule: Int8
    departed_s: float
    arrived_s: float
    """Both are NaN until it happens."""
    dwelt_s: float
    skipped_m: float
    """Passed over by teleporting."""
    hop_at_s: float
    """When a teleporting car gives up on the edge that it is trying."""
    back_at_s: float
    """When a jump from a stop is over."""
    teleports: Int32
    reroutes: Int32
    ran_empty: bool
    """Before a stop at which it charged."""


class TrackTotals(Record, whole_lines=True):
    """What was driven on one track."""

    entered: int
    seconds: float
    metres: float
    waiting_s: float
    energy_j: float


class Sim(NamedTuple):
    run: Records
    """One `RunState`."""
    tracks: Records
    zones: Records
    """`ConflictZone`"""
    zone_others: Int32s
    """By zone: its `other`. This and the next stand apart, as nearly all zones need no more."""
    ticket_counts: Int32s
    """By track: how many visits hold a ticket."""
    class_speeds_mps: Floats
    """[rows, tracks]"""
    drivers: Records
    cars: Records
    visits: Records
    legs: Records
    """`RouteEdge`"""
    choices: Records
    """`LaneChoice`"""
    scheduled_stops: Records
    spaces: Records
    """`ParkingSpace`"""
    accel_profiles: Floats
    """[rows, 2]: a speed, and the most acceleration at it."""
    active: Int32s
    """The cars that have departed and not arrived."""
    points: Records
    sweeps: Records
    """Of the fleet vehicles."""
    outlines: Records
    """[sweeps, outlines]"""


class TripTables(NamedTuple):
    """What moving, entering and leaving need besides `Sim`."""

    points: Records
    trips: Records
    """By car."""
    ledgers: Records
    """By car."""
    models: Records
    track_totals: Records
    """By track."""
    queue: Int32s
    """The cars that want to get onto the road, oldest first."""
