"""The states of the hidden Markov model: for each fix, the places on roads near it, or no road."""

import math

from navcore.arrays import Floats, Int32, Ints, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from planners.matching.network import MatchNetwork
from roadnet.geometry import project_on_segment
from roadnet.tables import NONE

MOST_CANDIDATES = 32
"""Of one fix. An interchange has about a dozen carriageways and ramps within reach."""
_SAME_PLACE_M = 10.0


class FixCandidate(Record):
    s_m: float
    """Along the edge."""
    distance_m: float
    """From the fix."""
    score: float
    """The least negative log-likelihood of any sequence that ends here."""
    edge: Int32
    """NONE for the state of being off the roads, which is each fix's last."""
    before: Int32
    """The candidate of the fix before in that sequence."""
    by_road: bool
    """Whether roads lead here from that one."""
    directly: bool
    """Without passing a junction."""


@kernel
def find_candidates(
    network: MatchNetwork, xy_m: Floats, radius_m: Floats, found: Records, first: Ints
) -> None:
    """Fix i gets `found[first[i] : first[i + 1]]`."""
    first[0] = 0
    for row in range(len(xy_m)):
        own = found[first[row] : first[row] + MOST_CANDIDATES]
        count = _near(network, xy_m[row, 0], xy_m[row, 1], radius_m[row], own[:-1])
        own[count].edge, own[count].s_m, own[count].distance_m = NONE, 0.0, math.inf
        first[row + 1] = first[row] + count + 1


@stage
def _near(network: MatchNetwork, x_m: float, y_m: float, radius_m: float, found: Records) -> int:
    grid, count = network.grid, len(found[:0])
    reach = radius_m / grid.cell_m + 0.5  # a segment may stray from the cells that list it
    west, east = _cells((x_m - grid.west_m) / grid.cell_m, reach, grid.columns)
    south, north = _cells((y_m - grid.south_m) / grid.cell_m, reach, grid.rows)
    for row in range(south, north):
        cell = row * grid.columns
        for entry in range(grid.first_entry[cell + west], grid.first_entry[cell + east]):
            lane = network.lanes[grid.lane[entry]]
            own_lane = network.edge_lane[lane.edge]
            if own_lane == NONE:
                continue
            segment = grid.segment[entry]
            place = project_on_segment(network.points, grid.lane[entry], segment, x_m, y_m)
            if place.distance_m <= radius_m and _is_nearest_locally(
                network, place.lane, segment, place.s_m, x_m, y_m
            ):
                share = place.s_m / lane.length_m if lane.length_m > 0.0 else 0.0
                s_m = share * network.lanes[own_lane].length_m
                count = _keep(found, count, lane.edge, s_m, place.distance_m)
    return count


@inline
def _cells(middle: float, reach: float, count: int) -> tuple[int, int]:
    return int(min(max(middle - reach, 0.0), count)), int(min(max(middle + reach + 1, 0.0), count))


@inline
def _is_nearest_locally(
    network: MatchNetwork, lane: int, segment: int, s_m: float, x_m: float, y_m: float
) -> bool:
    """A lane through hairpins passes one fix several times, and each pass is a candidate."""
    points, first = network.points, network.lanes[lane].first_point
    if s_m >= points[segment + 1].s_m - 1e-6:
        return segment + 2 == first + network.lanes[lane].point_count
    if s_m > points[segment].s_m or segment == first:
        return True
    return project_on_segment(points, lane, segment - 1, x_m, y_m).s_m >= s_m - 1e-6


@inline
def _keep(found: Records, count: int, edge: int, s_m: float, distance_m: float) -> int:
    """In place of a further one at the same place, or of the furthest if there is no room."""
    slot = count
    for other in range(count):
        if found[other].edge == edge and abs(found[other].s_m - s_m) < _SAME_PLACE_M:
            slot = other
            break
        if count == len(found) and (
            slot == count or found[other].distance_m > found[slot].distance_m
        ):
            slot = other
    if slot == count or distance_m < found[slot].distance_m:
        found[slot].edge, found[slot].s_m, found[slot].distance_m = edge, s_m, distance_m
    return max(count, slot + 1)
