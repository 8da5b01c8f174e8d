"""Converts between world (x, y), road (s, t) and lane (lane, s, offset) coordinates.

Each conversion fills in the rest of a `Pose`. World to road is by Newton's method.
"""

import math

from navcore.arrays import Floats, Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import formula, inline, kernel, stage
from roadnet.opendrive.kernels.tables import NO_ROAD, LaneRow, Pose, RoadRow, Roads, Span

NARROWEST_M = 1e-6
_PROJECTION_STEPS = 12
_LONGEST_PROJECTION_STEP_M = 15.0
_EDGE_SLACK_M = 1e-3
# Where roads overlap, the lane of least cost is taken. The cost is the distance from its centre,
# plus these weights times the heading error, the height error and the distance outside the road.
_HEADING_WEIGHT_M = 3.0
_HEIGHT_WEIGHT = 2.0
_OUTSIDE_WEIGHT = 100.0


@formula
def facing(yaw_rad: float) -> float:
    """1 for a pose that looks towards greater s, else -1."""
    return 1.0 if abs(wrapped(yaw_rad)) <= math.pi / 2 else -1.0


@stage
def sample(pieces: Records, profile: Span, s_m: float) -> tuple[float, float, float]:
    """A profile's value and its first two derivatives."""
    low, high = profile.first, profile.stop
    while high - low > 1:
        middle = (low + high) >> 1
        if pieces[middle].s_m <= s_m:
            low = middle
        else:
            high = middle
    p = pieces[low]
    u = s_m - p.s_m
    return (
        p.a + u * (p.b + u * (p.c + u * p.d)),
        p.b + u * (2 * p.c + 3 * p.d * u),
        2 * p.c + 6 * p.d * u,
    )


@stage
def borders(pieces: Records, lane: LaneRow, s_m: float) -> tuple[float, float, float]:
    """The t of a lane's inner and outer border, and the slope of its centre."""
    inner, inner_slope, _ = sample(pieces, lane.inner, s_m)
    outer, outer_slope, _ = sample(pieces, lane.outer, s_m)
    return inner, outer, (inner_slope + outer_slope) / 2


@stage
def _shape_at(pieces: Records, heights: Span, t_m: float) -> tuple[float, float]:
    """A cross-section's height and slope. It is level to the right of where it begins."""
    first_m = pieces[heights.first].s_m
    height, slope, _ = sample(pieces, heights, max(t_m, first_m))
    return height, slope if t_m >= first_m else 0.0


@stage
def camber(roads: Roads, road: RoadRow, s_m: float, t_m: float) -> tuple[float, float, float]:
    """The height that crossfall and lateral shape add, and its slopes along s and along t."""
    height = along = across = 0.0
    angle, twist, _ = sample(roads.pieces, road.crossfall[int(t_m > 0)], s_m)
    if angle != 0 or twist != 0:
        fall = math.tan(angle)
        height, along = -abs(t_m) * fall, -abs(t_m) * twist * (1 + fall * fall)
        across = -fall if t_m > 0 else fall
    if road.shapes.stop == road.shapes.first:
        return height, along, across
    low, high = road.shapes.first, road.shapes.stop
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if roads.shapes[middle].s_m <= s_m else (low, middle)
    before = roads.shapes[low]
    own, slope = _shape_at(roads.pieces, before.heights, t_m)
    if high < road.shapes.stop and s_m >= before.s_m:  # the heights change evenly to the next
        after = roads.shapes[high]
        later, later_slope = _shape_at(roads.pieces, after.heights, t_m)
        span_m = after.s_m - before.s_m
        share = (s_m - before.s_m) / span_m
        along += (later - own) / span_m
        own, slope = own + share * (later - own), slope + share * (later_slope - slope)
    return height + own, along, across + slope


@stage
def past_end_m(roads: Roads, pose: Pose) -> float:
    """How far a pose's x and y lie beyond either end of its road."""
    road = roads.roads[pose.road]
    if 0 < pose.s_m < road.length_m:
        return 0.0
    x, dx, _ = sample(roads.pieces, road.x, pose.s_m)
    y, dy, _ = sample(roads.pieces, road.y, pose.s_m)
    return abs((pose.x_m - x) * dx + (pose.y_m - y) * dy) / math.sqrt(dx * dx + dy * dy)


@inline
def section_at(roads: Roads, road: int, s_m: float) -> int:
    sections = roads.roads[road].sections
    row = sections.stop - 1
    while row > sections.first and roads.sections[row].start_m > s_m:
        row -= 1
    return row


@kernel
def lane_to_world(roads: Roads, pose: Pose) -> None:
    """Complete a pose from its lane, s, offset and yaw."""
    pieces, lane, s = roads.pieces, roads.lanes[pose.lane], pose.s_m
    road = roads.roads[lane.road]
    x, dx, ddx = sample(pieces, road.x, s)
    y, dy, ddy = sample(pieces, road.y, s)
    inner, outer, slant = borders(pieces, lane, s)
    t = (inner + outer) / 2 + pose.offset_m
    bank = sample(pieces, road.superelevation, s)[0]
    z, grade, _ = sample(pieces, road.elevation, s)
    stretch = math.sqrt(dx * dx + dy * dy)
    # The cross-section rolls about the sloping reference line, so its high side leans downhill.
    lift = t * math.sin(bank) / math.sqrt(1 + grade * grade)
    along, across = -lift * grade / stretch, t * math.cos(bank) / stretch
    pose.road, pose.t_m = lane.road, t
    pose.x_m, pose.y_m = x + along * dx - across * dy, y + along * dy + across * dx
    pose.z_m = z + lift + camber(roads, road, s, t)[0]
    pose.curvature_per_m = (dx * ddy - dy * ddx) / (stretch * stretch * stretch)
    pose.heading_rad = wrapped(math.atan2(dy + slant * dx, dx - slant * dy) + pose.yaw_rad)
    share = (t - inner) / (outer - inner) if abs(outer - inner) > NARROWEST_M else 0.5
    if abs(share - 0.5) <= 0.5:
        pose.z_m += (1 - share) * sample(pieces, lane.inner_height, s)[0]
        pose.z_m += share * sample(pieces, lane.outer_height, s)[0]


@stage
def nearest_lane(roads: Roads, pose: Pose, any_type: bool) -> tuple[int, float, float]:
    """The lane nearest to a pose's road, s and t, the offset from its centre, and the distance
    from all lanes. Unless `any_type`, a driving lane is preferred to one that is nearer."""
    lanes = roads.sections[section_at(roads, pose.road, pose.s_m)].lanes
    best, best_rank, best_offset, outside = NO_ROAD, math.inf, 0.0, math.inf
    for row in range(lanes.first, lanes.stop):
        lane = roads.lanes[row]
        inner, outer, _ = borders(roads.pieces, lane, pose.s_m)
        offset, width = pose.t_m - (inner + outer) / 2, abs(outer - inner)
        beyond = max(abs(offset) - width / 2, 0.0)
        outside = min(outside, beyond)
        # On the border of two lanes the right one wins, whatever the rounding.
        rank = beyond + (row - lanes.first) * NARROWEST_M
        rank += 1e6 * (not (any_type or lane.drivable)) + 1e7 * (width <= NARROWEST_M)
        if rank < best_rank:
            best, best_rank, best_offset = row, rank, offset
    return best, best_offset, outside


@kernel
def road_to_lane(roads: Roads, pose: Pose, any_type: bool) -> None:
    """Complete a pose from its road, s, t and yaw."""
    pose.lane, pose.offset_m, _ = nearest_lane(roads, pose, any_type)
    lane_to_world(roads, pose)


@stage
def _project(roads: Roads, pose: Pose) -> float:
    """Slide a pose's s and t to the foot of its x and y on its road, by Newton's method.

    Returns how far the point lies beyond the road's ends.
    """
    road = roads.roads[pose.road]
    along, across, m_per_s = 0.0, 0.0, 1.0
    for _ in range(_PROJECTION_STEPS):
        x, dx, ddx = sample(roads.pieces, road.x, pose.s_m)
        y, dy, ddy = sample(roads.pieces, road.y, pose.s_m)
        east, north, stretch = pose.x_m - x, pose.y_m - y, math.sqrt(dx * dx + dy * dy)
        along, across = (east * dx + north * dy) / stretch, (north * dx - east * dy) / stretch
        m_per_s = max(stretch - (east * ddx + north * ddy) / stretch, 0.2)  # less inside a bend
        step = min(max(along / m_per_s, -_LONGEST_PROJECTION_STEP_M), _LONGEST_PROJECTION_STEP_M)
        s = min(max(pose.s_m + step, 0.0), road.length_m)
        if abs(s - pose.s_m) < 1e-7:
            break
        pose.s_m = s
    bank = sample(roads.pieces, road.superelevation, pose.s_m)[0]
    grade = sample(roads.pieces, road.elevation, pose.s_m)[1]
    lean = across * math.tan(bank) * grade / math.sqrt(1 + grade * grade) / m_per_s
    pose.s_m, pose.t_m = min(max(pose.s_m + lean, 0.0), road.length_m), across / math.cos(bank)
    return abs(along)


@stage
def _try_road(roads: Roads, pose: Pose, any_type: bool) -> tuple[float, float]:
    """Match a pose to its road near its s. Returns how far it lies outside that road, and the
    cost of the lane there."""
    x, y, heading = pose.x_m, pose.y_m, pose.heading_rad
    beyond = _project(roads, pose)
    pose.lane, pose.offset_m, outside = nearest_lane(roads, pose, any_type)
    pose.yaw_rad = 0.0
    lane_to_world(roads, pose)
    pose.yaw_rad = wrapped(heading - pose.heading_rad)
    pose.x_m, pose.y_m, pose.heading_rad = x, y, heading
    turned = abs(pose.yaw_rad)
    if roads.lanes[pose.lane].direction < 0:
        turned = math.pi - turned
    outside = math.sqrt(beyond * beyond + outside * outside)
    return outside, abs(pose.offset_m) + _HEADING_WEIGHT_M * turned


@kernel
def world_to_lane(roads: Roads, pose: Pose, height_m: float, any_type: bool) -> None:
    """Complete a pose from its x, y and heading; z becomes the height of the road.

    It stays on its road while that holds it. Where roads overlap it takes the lane that best
    fits its heading and `height_m`, which may be NaN.
    """
    if len(roads.circles) == 0:
        pose.road = pose.lane = NO_ROAD
        return
    best, best_road, best_s = math.inf, pose.road, pose.s_m
    if pose.road != NO_ROAD:
        outside, cost = _try_road(roads, pose, any_type)
        is_ambiguous = roads.roads[pose.road].in_junction and cost > 1.0
        if outside < _EDGE_SLACK_M and not is_ambiguous:
            return
    reach = math.inf
    for circle in roads.circles:
        squared = (circle.x_m - pose.x_m) ** 2 + (circle.y_m - pose.y_m) ** 2
        reach = min(reach, squared)
    reach = math.sqrt(reach)
    for circle in roads.circles:
        squared = (circle.x_m - pose.x_m) ** 2 + (circle.y_m - pose.y_m) ** 2
        if squared <= (reach + circle.radius_m) ** 2:
            pose.road, pose.s_m = circle.road, circle.s_m
            outside, cost = _try_road(roads, pose, any_type)
            cost += _OUTSIDE_WEIGHT * outside
            if not math.isnan(height_m):
                cost += _HEIGHT_WEIGHT * abs(pose.z_m - height_m)
            if cost < best or best_road == NO_ROAD:
                best, best_road, best_s = cost, pose.road, pose.s_m
    pose.road, pose.s_m = best_road, best_s
    _try_road(roads, pose, any_type)


@stage
def is_paved(roads: Roads, pose: Pose) -> bool:
    """Whether a pose lies between the outermost lanes that have a type."""
    if pose.road == NO_ROAD:
        return False
    lanes = roads.sections[section_at(roads, pose.road, pose.s_m)].lanes
    low, high = math.inf, -math.inf
    for row in range(lanes.first, lanes.stop):
        if roads.lanes[row].paved:
            inner, outer, _ = borders(roads.pieces, roads.lanes[row], pose.s_m)
            low, high = min(low, min(inner, outer)), max(high, max(inner, outer))
    return low <= pose.t_m <= high


@stage
def gradient(roads: Roads, pose: Pose) -> tuple[float, float]:
    """The rise of the road's surface per metre east and north."""
    if pose.road == NO_ROAD:
        return 0.0, 0.0
    road = roads.roads[pose.road]
    bank, twist, _ = sample(roads.pieces, road.superelevation, pose.s_m)
    rise = sample(roads.pieces, road.elevation, pose.s_m)[1] + pose.t_m * twist * math.cos(bank)
    _, camber_rise, camber_slope = camber(roads, road, pose.s_m, pose.t_m)
    along = (rise + camber_rise) / max(1 - pose.curvature_per_m * pose.t_m, 0.1)
    across = math.tan(bank) + camber_slope / math.cos(bank)
    bearing = pose.heading_rad - pose.yaw_rad
    east, north = math.cos(bearing), math.sin(bearing)
    return along * east - across * north, along * north + across * east


@kernel
def trace_lane(roads: Roads, pose: Pose, stations_m: Floats, points: Floats) -> None:
    """Fill `points` with x, y, z and the camber's slope along t, of a pose's lane."""
    for row in range(len(stations_m)):
        pose.s_m = stations_m[row]
        lane_to_world(roads, pose)
        points[row, 0], points[row, 1], points[row, 2] = pose.x_m, pose.y_m, pose.z_m
        points[row, 3] = camber(roads, roads.roads[pose.road], pose.s_m, pose.t_m)[2]
