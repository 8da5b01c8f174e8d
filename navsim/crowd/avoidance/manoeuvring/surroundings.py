"""What a manoeuvre must keep clear of, and where on its path it may end."""

import math
from typing import Annotated, NamedTuple

from navcore.arrays import Floats, Int8, Int32s, Record, Records
from navcore.kernels.geometry import Box, radius_m, separation_m
from navcore.kernels.jit import inline, kernel, stage
from navsim.crowd.avoidance.records import ReservationTable
from navsim.crowd.avoidance.spatial_hash import SpatialHash, bucket_at, overlapping, set_bounds
from navsim.crowd.avoidance.sweeps import (
    SweptPath,
    eased_gap_m,
    enclosing,
    next_box,
    part_of,
    piece_box,
    stretch_of,
)
from navsim.crowd.kernels.boxes import Shape, store_box, stored_box, swept
from navsim.crowd.kernels.records import DRIVING, World
from plant.tracking.knots import REFUGE

SOLID, MOVABLE, PENALISED, LANE = range(4)
"""A manoeuvre never enters a solid patch. It costs extra to cross a movable one (a vehicle that
would have to make way), a penalised one, or a lane (another's way) against its direction. A refuge,
where a vehicle waits to let another by, may be on a lane."""

SLOW_MPS = 1.0
TRAP_DEPTH_M = 0.5
OPPOSED_COS = -0.5
SPARE_GAP_M = 0.2
"""Kept beyond the reservations' gap, for the difference between a search's boxes and the path's."""
SWEEP_SHARE = 0.5
"""A search's boxes are at most this share of their radius larger than the body."""
CLEAR_RUN_RADII = 3.5
TARGET_SPACING_RADII = 0.5


class TrafficPatch(Record):
    """Ground that another vehicle holds or will want. Its box points the way of travel."""

    box: Annotated[Floats, 6]
    gap_m: float
    kind: Int8


class Target(Record):
    """A knot at which a manoeuvre may join a path."""

    knot: int
    x_m: float
    y_m: float
    heading_rad: float  # NaN where any will do
    left_m: float  # along the path to the last target


class ManoeuvreRequest(Record):
    vehicle: int
    rival: int  # whom the manoeuvre is about, if anybody
    rival_way_m: float  # how much of the rival's path is penalised, beyond its reservation
    x_m: float  # the pose in which the manoeuvre begins
    y_m: float
    heading_rad: float
    speed_mps: float
    reverse: bool
    refuge: bool  # seek a place out of the way, rather than a way past
    overtaking: bool  # the rival is moving on, so its reservation is not solid
    pushing: bool  # vehicles that wait, but for the rival, are movable
    range_m: float
    trap_m: float  # where it is bogged down: half the width to avoid, negative if behind it
    unfit_m: float  # these two are set by the search, from how the start lies
    wall_gap_m: float
    budget: int  # of poses to expand


class PatchMap(NamedTuple):
    patches: Records
    grid: SpatialHash
    """Of the patches, grown so that the centre of a body finds all that it touches."""


@kernel
def gather(
    world: World,
    table: ReservationTable,
    request: ManoeuvreRequest,
    shape: Shape,
    around: PatchMap,
    found: Int32s,
) -> int:
    """Fill in the patches of the vehicles in range, and count them."""
    reservations, x_m, y_m, range_m = table.reservations, request.x_m, request.y_m, request.range_m
    start = swept(
        shape, x_m, y_m, math.cos(request.heading_rad), math.sin(request.heading_rad), 0.0
    )
    count = 0
    near = overlapping(
        table.grid, x_m - range_m, y_m - range_m, x_m + range_m, y_m + range_m, found
    )
    if request.trap_m:
        ahead_m = math.copysign(start.half_length_m + 2.0 * TRAP_DEPTH_M, request.trap_m)
        x_m, y_m = start.x_m + ahead_m * start.cos, start.y_m + ahead_m * start.sin
        trap = Box(x_m, y_m, start.cos, start.sin, TRAP_DEPTH_M, abs(request.trap_m))
        count = _add(world, around, count, start, trap, SOLID)
    for kind in range(LANE + 1):  # the worst first, so that a look-up may stop at its first hit
        for j in found[:near]:
            other = reservations[j]
            if j == request.vehicle or not other.present:
                continue
            held, way = _kinds(world, table, request, start, j)
            if held == kind:
                count = _add(world, around, count, start, stored_box(other.body), kind)
                stretch = stretch_of(other, other.from_m, other.held_m)
                count = _add_all(world, around, count, start, stretch, kind)
            if way == kind and other.horizon_m > other.held_m:
                further_m = other.held_m + request.rival_way_m * (j == request.rival)
                end_m = min(max(other.horizon_m, further_m), world.knots[world.agents[j].halt].s_m)
                stretch = stretch_of(other, other.held_m, end_m)
                count = _add_all(world, around, count, start, stretch, kind)
    return count


@inline
def _kinds(
    world: World, table: ReservationTable, request: ManoeuvreRequest, start: Box, j: int
) -> tuple[int, int]:
    """The kind of patch for another vehicle's reservation, and that for its way."""
    other, agent = table.reservations[j], world.agents[j]
    if j == request.rival:
        return PENALISED if request.overtaking else SOLID, PENALISED
    knot = world.knots[other.held_piece]
    facing = (knot.cos * start.cos + knot.sin * start.sin) * (-1.0 if knot.reverse else 1.0)
    retreating = world.knots[agent.halt].halt == REFUGE
    way = PENALISED if retreating or (request.refuge and facing < 0.0) else LANE
    if agent.phase != DRIVING:
        return SOLID, way
    if other.speed_mps < SLOW_MPS or retreating:
        return MOVABLE if request.pushing else SOLID, way
    edges = table.obstructed[world.clock.round & 1, j]
    for k in edges.ids[: edges.count]:
        if k == request.vehicle and facing < 0.0:
            return SOLID, way
    return way, way


@stage
def _add(world: World, around: PatchMap, count: int, start: Box, box: Box, kind: int) -> int:
    if count == len(around.patches):
        return count
    patch, gap_m = around.patches[count], 2.0 * world.tuning.margin_m + SPARE_GAP_M
    store_box(patch.box, box)
    patch.kind, patch.gap_m = kind, gap_m
    if kind <= MOVABLE:
        patch.gap_m = eased_gap_m(gap_m, separation_m(start, box))
    set_bounds(around.grid.bounds[count], box, (1.0 + SWEEP_SHARE) * radius_m(start) + gap_m)
    return count + 1


@stage
def _add_all(
    world: World, around: PatchMap, count: int, start: Box, stretch: SweptPath, kind: int
) -> int:
    piece, s_m = stretch.piece, stretch.from_m
    while s_m < stretch.to_m:
        start_m = s_m
        box, piece, s_m = next_box(world.knots, stretch, piece, s_m)
        if kind >= PENALISED and s_m - start_m < stretch.half_width_m:  # fewer, and a little larger
            end_m = min(start_m + 2.0 * stretch.half_width_m, stretch.to_m)
            box, s_m = enclosing(world.knots, part_of(stretch, piece, s_m, end_m), box), end_m
        if world.knots[piece].reverse:
            box = Box(box.x_m, box.y_m, -box.cos, -box.sin, box.half_length_m, box.half_width_m)
        count = _add(world, around, count, start, box, kind)
    return count


@stage
def worst_patch(around: PatchMap, box: Box, reverse: bool) -> int:
    """The lowest kind among the patches that count for a box; `LANE` + 1 if there is none."""
    grid = around.grid
    bucket, east = bucket_at(grid, box.x_m, box.y_m), box.x_m * grid.per_m
    north = box.y_m * grid.per_m
    east, north = east - math.floor(east), north - math.floor(north)
    for entry in grid.entries[grid.starts[bucket] : grid.starts[bucket + 1]]:
        if (
            (entry.west <= east)
            & (east <= entry.east)
            & (entry.south <= north)
            & (north <= entry.north)
        ):
            patch = around.patches[entry.member]
            other = stored_box(patch.box)
            along = (other.cos * box.cos + other.sin * box.sin) * (-1.0 if reverse else 1.0)
            if (patch.kind != LANE or along < OPPOSED_COS) and separation_m(
                box, other
            ) < patch.gap_m:
                return patch.kind + 0
    return LANE + 1


@kernel
def pick_targets(
    knots: Records,
    body: Shape,
    turning_radius_m: float,
    around: PatchMap,
    past_m: float,
    targets: Records,
) -> int:
    """Spread targets over the first clear run of these knots that lies beyond all solid patches
    up to `past_m`, and count them. The last knot is a halt, or else the search's range."""
    first, last = 0, len(knots) - 1
    for index in range(last + 1):
        s_m = knots[index].s_m
        if s_m > max(past_m, knots[min(first, last)].s_m + CLEAR_RUN_RADII * turning_radius_m):
            break
        if (
            worst_patch(around, piece_box(knots, body, index, s_m, s_m), knots[index].reverse)
            == SOLID
        ):
            first = index + 1
    count, due_m = 0, -math.inf
    for index in range(first, last + 1):
        knot = knots[index]
        if count < len(targets) and (knot.s_m >= due_m or index == last):
            target = targets[count]
            target.knot, target.x_m, target.y_m = index, knot.x_m, knot.y_m
            target.heading_rad, target.left_m = knot.heading_rad, knot.s_m
            count, due_m = count + 1, knot.s_m + TARGET_SPACING_RADII * turning_radius_m
    for target in targets[:count]:
        target.left_m = knots[targets[count - 1].knot].s_m - target.left_m
    return count
