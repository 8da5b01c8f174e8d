"""Places on lanes, for kernels. Python reaches the same code through `LaneGraph`."""

import math
from typing import NamedTuple

from navcore.arrays import Floats, Ints, Records
from navcore.kernels.jit import inline, kernel, stage


class LanePose(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    """Counter-clockwise from east."""
    grade: float
    """Rise per metre driven."""
    bank: float
    """Rise per metre towards the left."""


class LanePlace(NamedTuple):
    """Where a point lies in relation to a lane."""

    lane: int
    s_m: float
    left_m: float
    """Signed distance from the centre line, positive to the left of the direction of travel."""
    distance_m: float


@inline
def segment_at(lanes: Records, points: Records, lane: int, s_m: float) -> int:
    """The row of the point that begins the segment holding `s_m`."""
    low = lanes[lane].first_point
    high = low + lanes[lane].point_count - 2
    while low < high:
        middle = (low + high + 1) >> 1
        if points[middle].s_m <= s_m:
            low = middle
        else:
            high = middle - 1
    return low


@inline
def pose_on_segment(points: Records, segment: int, s_m: float) -> LanePose:
    """The pose at `s_m`, for callers that keep track of the segment themselves."""
    start, end = points[segment], points[segment + 1]
    run_m = end.s_m - start.s_m
    share = (s_m - start.s_m) / run_m if run_m > 0.0 else 0.0
    return LanePose(
        start.x_m + share * (end.x_m - start.x_m),
        start.y_m + share * (end.y_m - start.y_m),
        start.z_m + share * (end.z_m - start.z_m),
        start.heading_rad,
        start.grade,
        start.bank + share * (end.bank - start.bank),
    )


@inline
def lane_pose(lanes: Records, points: Records, lane: int, s_m: float) -> LanePose:
    """The pose on a lane's centre line. Past either end the line goes straight on."""
    return pose_on_segment(points, segment_at(lanes, points, lane, s_m), s_m)


@inline
def project_on_segment(
    points: Records, lane: int, segment: int, x_m: float, y_m: float
) -> LanePlace:
    start, end = points[segment], points[segment + 1]
    east_m, north_m = end.x_m - start.x_m, end.y_m - start.y_m
    dx_m, dy_m = x_m - start.x_m, y_m - start.y_m
    square = east_m * east_m + north_m * north_m
    share = min(max((dx_m * east_m + dy_m * north_m) / square, 0.0), 1.0) if square > 0.0 else 0.0
    distance_m = math.sqrt((dx_m - share * east_m) ** 2 + (dy_m - share * north_m) ** 2)
    left_m = (east_m * dy_m - north_m * dx_m) / math.sqrt(square) if square > 0.0 else 0.0
    s_m = start.s_m + share * (end.s_m - start.s_m)
    return LanePlace(lane + 0, s_m, left_m, distance_m)  # the sum widens a table's 32-bit index


@stage
def project_on_lane(
    lanes: Records, points: Records, lane: int, x_m: float, y_m: float
) -> LanePlace:
    """The place on one lane that is nearest to a point."""
    first = lanes[lane].first_point
    best = LanePlace(lane + 0, 0.0, 0.0, math.inf)
    for segment in range(first, first + lanes[lane].point_count - 1):
        place = project_on_segment(points, lane, segment, x_m, y_m)
        if place.distance_m < best.distance_m:
            best = place
    return best


@kernel
def fill_poses(lanes: Records, points: Records, lane: Ints, s_m: Floats, poses: Floats) -> None:
    """Write one `LanePose` per row of `poses`."""
    for row in range(len(lane)):
        pose = lane_pose(lanes, points, lane[row], s_m[row])
        for column in range(len(pose)):
            poses[row, column] = pose[column]
