"""What the search's kernels read and write."""

from typing import NamedTuple

from navcore.arrays import Int32s, Ints, Record, Records
from navcore.kernels.jit import inline
from planners.charging.records import Window

_MODULUS, _MULTIPLIER = 2**31 - 1, 48_271
"""Park and Miller's generator. NumPy's is shared by all work on a thread."""


class StopNode(Record):
    """A job's visit, or a group's start, end or reload."""

    place: int
    window: Window
    delivery_kg: float
    """From the start or the last reload."""
    pickup_kg: float
    """To the next reload or the end."""
    shipped_kg: float
    """Positive at a shipment's pickup, and negative at its dropoff."""
    order: float
    """NaN if it has none."""
    job: int
    """NONE at a start, an end or a reload."""
    route: int
    """NONE while its job is absent."""
    position: int


class JobState(Record):
    node: int
    dropoff: int
    """The next node, or NONE."""
    vehicle: int
    """To which it is pinned, or NONE."""
    weight: int
    """What it counts while absent."""
    absences: int
    size_kg: float
    remoteness_s: float
    sort_key: float


class GroupModel(Record):
    capacity_kg: float
    per_day: float
    """With the warm-up."""
    morning_kj: float
    start: int
    """Its node. The end follows, and then the reloads."""
    reload_count: int
    depot: int
    depot_kw: float
    """The depot's limit."""
    overnight_kw: float
    kj_per_kw: float
    """What a steady kW puts into the battery overnight."""
    offered: int
    """The last insertion that was offered an empty vehicle of this group."""


class RouteState(Record):
    count: int
    """Of its positions, start and end included: 2 if it is empty."""
    event_count: int
    cost: float
    overhead: float
    """The part of the cost that is waiting, and the way to chargers."""
    ready_s: float
    drawn_kw: float
    """Overnight."""
    pinned: bool
    """It has a job that is."""
    shipping: bool


class VehicleState(Record):
    group: int
    saved: int
    """The last iteration that changed its route, and saved it first."""
    near: int
    """The last insertion of a job with a neighbour on its route."""
    failures: int
    """Of the insertion in hand."""
    changed: bool
    """Since the best plan was kept."""


class Position(Record):
    """A stop of a route, with what judges an insertion after it in constant time.

    Times are those without charges and breaks. A trip runs from one loading to the next.
    """

    node: int
    place: int
    depart_s: float
    start_by_s: float
    shortfall_kj: float
    """On leaving, the least of what `FixedStop.shortfall_by_kj` bounds."""
    shortfall_by_kj: float
    load_kg: float
    peak_before_kg: float
    peak_after_kg: float
    """The most on board in this trip, up to and from the next leg."""
    undelivered_kg: float
    delivered_kg: float
    onward_cost: float
    per_kg_before: float
    per_kg_after: float
    """What another kg costs on the trip's legs before and after the next one."""
    order_before: float
    order_after: float
    """A pinned visit's order must lie between them."""
    shipments: int
    """On board."""


class Insertion(Record):
    """Up to two nodes to insert, each after a position."""

    estimate: float
    route: int
    first: int
    first_node: int
    second: int
    second_node: int


class Booking(Record):
    """A plug is taken or freed."""

    station: int
    time_s: float
    change: int
    route: int


class State(Record):
    seed: int
    iteration: int
    insertion: int
    cost: float
    used: int
    most_used: int
    """No further vehicle is sent out once this many are."""
    absent_count: int
    absent_weight: int
    removed_count: int
    saved_count: int
    candidate_count: int
    booking_count: int
    best_cost: float
    best_weight: int
    squeezing: bool
    """Prefer plans that leave out jobs which have seldom been left out."""
    limited_plugs: bool
    most_failures: int
    """The places that one insertion tries in vain on one route."""
    reach_per_stop: float
    """The longer a route, the smaller the share of its legs on which chargers are tried."""
    long_shots: int
    """Places tried though their estimate is too high, as they may spare a wait or a charger."""
    mean_removed: float
    longest_string: float


class DayArrays(NamedTuple):
    """Routes have rows: the current ones, then their saved copies, the best, and a draft."""

    nodes: Records
    jobs: Records
    groups: Records
    models: Records
    """`VehicleModel`, for each group."""
    vehicles: Records
    neighbours: Int32s
    """[visits, nearest visits], each itself first."""
    routes: Records
    positions: Records
    events: Records
    bookings: Records
    """By station, then time."""
    trial: Ints
    """The nodes of the route that is to be evaluated."""
    absent: Ints
    removed: Ints
    """Jobs to insert in this iteration."""
    saved: Ints
    """Routes that this iteration has changed."""
    candidates: Records
    state: Records


@inline
def uniform(state: State) -> float:
    """Between 0 and 1, and neither."""
    state.seed = state.seed * _MULTIPLIER % _MODULUS
    return state.seed / _MODULUS


@inline
def below(state: State, count: int) -> int:
    return int(uniform(state) * count)
