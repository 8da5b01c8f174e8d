"""Roads as pieces that can be driven one at a time: each edge is one, and so is each turn."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32, Int32s, Ints, Record, Records
from navcore.kernels.jit import inline, stage
from planners.road.graph.curvature import STEERING_USED, Bends, bend, measure_bends, turn_bends
from planners.road.graph.turns import TurnGraph
from plant.governors import cornering_speed
from plant.tracking.records import Waypoint
from plant.tracking.speed_profile import CRAWL_MPS
from plant.vehicle import Vehicle
from roadnet.geometry import pose_on_segment, segment_at
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_starts
from roadnet.streets import via_chains
from roadnet.tables import NONE, LinkState, Turn

FINEST_STEP_M = 1.5
_STEP_PER_REACH = 0.3
_MOST_STEPS_ON_A_LANE = 20_000

GIVE_WAY_MPS = 4.5
MERGE_SHARE = 0.5
"""Who gives way while going straight on, as from a slip road, keeps this share of the limit."""


class Piece(Record):
    length_m: float
    gate_mps: float
    """The speed at which its start may be passed: signs and signals lower it."""
    curvature_per_m: float
    """Of a turn as a whole, with the ends of its two roads; 0 for an edge."""
    swing_m: float
    """For a turn that is too tight: how far into its two roads the vehicle swings wide."""
    approach_mps2: float
    """For a turn: the `entry_mps2` of the edge before it, when that ends in this turn's swing."""
    entry_mps2: float
    """The square of the speed at which it may be entered if nothing follows it."""
    braking_mps2: float
    """By how much the square of the speed can be lowered along it."""
    first_lane: Int32
    lane_count: Int32
    """In `piece_lanes`. A turn without internal lanes lists the lane before, and has no length."""
    before: Int32
    after: Int32
    """For a turn, the edges that it joins."""


class Span(NamedTuple):
    """The part of a piece that is driven, and how much at its ends belongs to a turn's swing."""

    from_m: float
    to_m: float
    head_m: float
    tail_m: float


class Roads(NamedTuple):
    lanes: Records
    points: Records
    bends: Bends
    speeds_mps: Floats
    swing_mps: float
    edges: Records
    turns: Records
    """`Piece`s."""
    piece_lanes: Int32s
    most_waypoints: int
    """Of any one piece."""


def build_roads(graph: LaneGraph, turns: TurnGraph, vehicle_class: int, vehicle: Vehicle) -> Roads:
    speeds_mps, length_m = graph.lane_speeds_mps(vehicle_class), graph.lanes["length_m"]
    edges = Piece.zeros(len(graph.edges))
    edges["first_lane"], edges["lane_count"] = np.arange(len(edges)), turns.edge_lane != NONE
    edges["length_m"] = length_m[turns.edge_lane]
    edges["gate_mps"] = math.inf

    links = graph.links[turns.turn_link]
    owner, via = via_chains(graph, turns.turn_link)
    pieces = Piece.zeros(len(links))
    counts = np.bincount(owner, minlength=len(links))
    pieces["first_lane"] = np.where(counts, len(edges) + run_starts(counts), turns.turn_from)
    pieces["lane_count"], pieces["after"] = np.maximum(counts, 1), turns.turn_to
    pieces["length_m"] = np.bincount(owner, length_m[via], len(links))
    pieces["before"] = turns.turn_from
    bends = measure_bends(graph, vehicle.turning_radius_m / STEERING_USED)
    mean, pieces["swing_m"] = turn_bends(
        graph, bends, links["from_lane"], links["to_lane"], pieces["length_m"]
    )
    sharpest = _sharpest_joints(graph, bends, links, via)[turns.turn_link]
    pieces["curvature_per_m"] = np.copysign(np.maximum(np.abs(mean), sharpest), mean)
    swing_mps = cornering_speed(1 / bends.least_radius_m, vehicle.driving.max_lateral_mps2)
    pieces["gate_mps"] = _gate_speeds_mps(graph, links, speeds_mps[links["from_lane"]])
    piece_lanes = np.append(turns.edge_lane, via).astype(np.int32)
    roads = Roads(
        graph.lanes, graph.points, bends, speeds_mps, swing_mps, edges, pieces, piece_lanes, 0
    )
    return roads._replace(most_waypoints=int(most_waypoints(roads, np.append(edges, pieces)).max()))


def _sharpest_joints(graph: LaneGraph, bends: Bends, links: Records, via: Ints) -> Floats:
    """Per entry link: the most curvature where its lanes meet, which a long turn's mean hides."""
    inner = graph.links[graph.lanes["first_link"][via[graph.lanes["link_count"][via] > 0]]]
    joints = np.concatenate([links[links["via_lane"] != NONE], inner])
    curvature, _ = turn_bends(
        graph, bends, joints["from_lane"], joints["next_lane"], np.zeros(len(joints))
    )
    sharpest = np.zeros(len(graph.links))
    np.maximum.at(sharpest, joints["entry_link"], np.abs(curvature))
    return sharpest


def _gate_speeds_mps(graph: LaneGraph, links: Records, limit_mps: Floats) -> Floats:
    goes_on = np.isin(links["turn"], (Turn.STRAIGHT, Turn.SLIGHT_LEFT, Turn.SLIGHT_RIGHT))
    merges = goes_on & (links["state"] == LinkState.MINOR)
    gate_mps = np.select(
        [
            np.isin(links["state"], (LinkState.STOP, LinkState.ALLWAY_STOP)),
            np.isin(links["state"], (LinkState.MINOR, LinkState.EQUAL)),
        ],
        [CRAWL_MPS, np.maximum(GIVE_WAY_MPS, merges * MERGE_SHARE * limit_mps)],
        math.inf,
    )
    # Always slowing to this speed loses the kinetic energy that stopping at red does on average.
    for row in np.flatnonzero(links["signal"] != NONE):
        if program := graph.signals[links["signal"][row]].program:
            light = links["signal_index"][row]
            green_s = sum(p.duration_s for p in program.phases if p.state[light] in "GgOo")
            gate_mps[row] = max(limit_mps[row] * math.sqrt(green_s / program.cycle_s), CRAWL_MPS)
    return gate_mps


def most_waypoints(roads: Roads, pieces: Records) -> Ints:
    """For each piece, a number of waypoints that `lay` never exceeds."""
    owner, row = gather_runs(pieces["first_lane"], pieces["lane_count"])
    lanes = roads.lanes[roads.piece_lanes[row]]
    steps = np.minimum(lanes["length_m"] / FINEST_STEP_M, _MOST_STEPS_ON_A_LANE).astype(np.int64)
    return np.bincount(owner, 2 * (steps + lanes["point_count"] + 1), len(pieces)).astype(np.int64)


@inline
def whole(piece: Piece) -> Span:
    return Span(0.0, piece.length_m, 0.0, 0.0)


@stage
def lay(roads: Roads, piece: Piece, span: Span, points: Records) -> int:
    """Write the `Waypoint`s of a piece, or of part of an edge. Returns their number."""
    count, done_m = 0, 0.0
    for row in range(piece.first_lane, piece.first_lane + piece.lane_count):
        lane = roads.piece_lanes[row]
        length_m = roads.lanes[lane].length_m
        s_m = span.from_m if piece.length_m > 0.0 else length_m
        end_m = (
            min(span.to_m, length_m) if piece.lane_count == 1 and piece.length_m > 0.0 else length_m
        )
        finest_m = max(FINEST_STEP_M, length_m / _MOST_STEPS_ON_A_LANE)
        while True:
            segment = segment_at(roads.lanes, roads.points, lane, s_m)
            curvature, reach_m = bend(roads.lanes, roads.points, roads.bends, lane, s_m)
            if abs(piece.curvature_per_m) > abs(curvature):
                curvature = piece.curvature_per_m
            point = points[count]
            _write(point, roads, lane, segment, s_m, curvature)
            point.distance_m = done_m
            if s_m < span.head_m or length_m - s_m < span.tail_m:
                point.point_limit_mps = roads.swing_mps
            count += 1
            if s_m >= end_m:
                break
            # Steps shorten in bends and towards junctions, where the speed is low.
            step_m = max(_STEP_PER_REACH * min(reach_m, s_m, length_m - s_m), finest_m)
            stop_m = min(roads.points[segment + 1].s_m, end_m)
            steps = math.ceil((stop_m - s_m) / step_m)
            next_m = stop_m if steps <= 1 else s_m + (stop_m - s_m) / steps
            done_m, s_m = done_m + next_m - s_m, next_m
    points[0].point_limit_mps = min(points[0].point_limit_mps, piece.gate_mps)
    return count


@inline
def _write(
    point: Waypoint, roads: Roads, lane: int, segment: int, s_m: float, curvature_per_m: float
) -> None:
    pose = pose_on_segment(roads.points, segment, s_m)
    point.x_m, point.y_m, point.z_m = pose.x_m, pose.y_m, pose.z_m
    point.heading_rad, point.curvature_per_m = pose.heading_rad, curvature_per_m
    point.point_limit_mps, point.stretch_limit_mps = math.inf, roads.speeds_mps[lane]
    point.side_slope, point.rolling, point.grip, point.on_road = pose.bank, math.nan, math.nan, True
