"""The knots of a planned route, with its planned speeds."""

import math

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from plant.tracking.knots import LONGEST_PIECE_M, MOST_TURN_RAD, SHORTEST_PIECE_M, Knot, refined
from plant.tracking.records import PathPoint
from plant.tracking.speed_profile import speed_within
from plant.tracking.styles import HABITS
from plant.vehicle.parts import Driving

SPEED_TOLERANCE_MPS = 0.03
"""A knot is dropped only if its neighbours give its speed this closely."""


def route_knots(path: Records, driving: Driving) -> Records:
    """For a `Route.path` that was planned for a vehicle that is driven like this."""
    coarse = Knot.zeros(_count_knots(path))
    habits = HABITS[driving.style]
    accel = habits.accel_share * driving.max_accel_mps2
    _split_stretches(path, accel, habits.decel_share * driving.max_decel_mps2, coarse)
    return refined(coarse[: _thin(coarse)])


@inline
def _parts(point: PathPoint, following: PathPoint) -> int:
    """A stretch between two stops needs a knot in the middle, to have any speed."""
    length_m = math.hypot(following.x_m - point.x_m, following.y_m - point.y_m)
    if length_m < SHORTEST_PIECE_M:
        return 0
    at_rest = point.speed_mps + following.speed_mps == 0.0
    return max(math.ceil(length_m / LONGEST_PIECE_M), 2 if at_rest else 1)


@kernel
def _count_knots(path: Records) -> int:
    count = 1
    for i in range(len(path) - 1):
        count += _parts(path[i], path[i + 1])
    return count


@kernel
def _split_stretches(path: Records, accel: float, decel: float, coarse: Records) -> None:
    """Knots along each stretch. One that is long enough to need several is straight."""
    count = 0
    for i in range(len(path)):
        point, following = path[i], path[min(i + 1, len(path) - 1)]
        east_m, north_m = following.x_m - point.x_m, following.y_m - point.y_m
        rise_m = following.z_m - point.z_m
        parts = _parts(point, following) if i + 1 < len(path) else 1
        for part in range(parts):
            knot, share = coarse[count], part / parts
            count += 1
            knot.x_m, knot.y_m = point.x_m + share * east_m, point.y_m + share * north_m
            knot.z_m, knot.heading_rad = point.z_m + share * rise_m, point.heading_rad
            knot.speed_mps = point.speed_mps
            if part:
                chord_rad = math.atan2(north_m, east_m)
                knot.heading_rad += wrapped(chord_rad - point.heading_rad)
                knot.speed_mps = speed_within(point, following, share, accel, decel)


@kernel
def _thin(knots: Records) -> int:
    """Move the knots that matter to the front, and count them. Fewer make every tick cheaper."""
    count, start = 1, 0
    for end in range(1, len(knots)):
        if end + 1 == len(knots) or not _is_one_piece(knots, start, end + 1):
            knots[count] = knots[end]
            count, start = count + 1, end
    return count


@inline
def _is_one_piece(knots: Records, start: int, end: int) -> bool:
    first, last = knots[start], knots[end]
    length_m, turn_rad = math.hypot(last.x_m - first.x_m, last.y_m - first.y_m), 0.0
    for index in range(start + 1, end + 1):
        knot = knots[index]
        turn_rad += abs(wrapped(knot.heading_rad - knots[index - 1].heading_rad))
        share = math.hypot(knot.x_m - first.x_m, knot.y_m - first.y_m) / length_m
        squared = first.speed_mps**2 + share * (last.speed_mps**2 - first.speed_mps**2)
        if not abs(math.sqrt(max(squared, 0.0)) - knot.speed_mps) <= SPEED_TOLERANCE_MPS:
            return False
    return length_m <= LONGEST_PIECE_M and turn_rad <= MOST_TURN_RAD
