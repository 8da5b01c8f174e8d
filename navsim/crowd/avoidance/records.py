"""The reservation table, and the wait-for graph of who stands in whose way."""

from typing import Annotated, NamedTuple

from navcore.arrays import Floats, Int8, Int32, Int32s, Record, Records
from navcore.kernels.jit import inline
from navsim.crowd.avoidance.spatial_hash import SpatialHash

MOST_OBSTRUCTED = 63
MOST_WATCHED = 10
SPAN_SLACK_M = 0.3
"""All round a span, for errors in tracking until it is next measured."""

UNBLOCKED, HEAD_ON, PASSING, OVERTAKING, STALLED, WALL_AHEAD, OFF_PATH, TIMED_OUT = range(8)
"""Blockages, which waiting alone will not clear. A later one overrides an earlier one."""


class Reservation(Record):
    """The ground that a vehicle holds: its body, and what that sweeps up to `held_m`.

    Reservations never overlap and a vehicle can always stop within its own, so none touch.
    Beyond it, up to `horizon_m`, lies its *way*. Distances are along its path; for one that
    follows no path, all are equal and `body` covers its stopping distance.
    """

    held_m: float
    brake_mps2: float  # what it can count on up to `wanted_m`
    from_m: float
    wanted_m: float
    horizon_m: float
    centre_ahead_m: float
    half_length_m: float
    half_width_m: float  # with its error in tracking
    from_piece: int
    held_piece: int
    last: int
    speed_mps: float
    present: bool
    entering: bool
    has_horizon: bool  # the horizon and the span are those of its present path
    is_onward: bool  # up to the horizon, its path only ever leads forwards along the span
    contested: bool  # its offer depends on what others get
    queueing: bool  # it stands, and waits for its turn
    visited: bool  # by the search for a cycle that is going on
    blockage: Int8
    waits_for: Int32  # who cut its reservation short
    body: Annotated[Floats, 6]  # a `Box`
    reach: Annotated[Floats, 6]  # a `Box` around the body and its path up to `probe_m`
    span: Annotated[Floats, 6]  # and one up to the horizon

    offer_m: float
    probe_m: float  # how far it looks, to stop a gap short of others
    other: Int32  # whom `blockage` is about
    failures: Int32  # of searches, since it last got nearer to its goal
    jams: Int32
    retry_s: float  # no search before this
    moved_s: float  # when it, or one that it waits for, last moved
    gained_s: float  # when one of them last got nearer to its goal
    least_left_m: float


class VehicleList(Record):
    """One vehicle's edges in the wait-for graph: those in whose way its reservation ends.

    A full list keeps the nearest: only they can be in its own way, and close a cycle at once.
    """

    count: Int32
    ids: Annotated[Int32s, MOST_OBSTRUCTED]


@inline
def has_edge(edges: VehicleList, vehicle: int) -> bool:
    listed = False
    for place in range(edges.count):
        listed |= edges.ids[place] == vehicle
    return listed


class NearbyVehicles(Record):
    """The vehicles with lower numbers that one could touch within this round."""

    count: Int32
    touching: Int32
    ids: Annotated[Int32s, MOST_WATCHED]
    touched: Annotated[Int32s, MOST_WATCHED]  # in the last step
    newly_touched: Annotated[Int32s, MOST_WATCHED]


class ReservationTable(NamedTuple):
    reservations: Records
    obstructed: Records
    """`VehicleList` [2, vehicles]: the wait-for graph, of even and of odd rounds."""
    watches: Records
    """`NearbyVehicles`"""
    grid: SpatialHash
    """Of the spans."""
