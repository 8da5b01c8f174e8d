"""Roads as sections that can be driven one at a time: each edge is one, and so is each turn."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Float32, Float32s, Floats, Int32, Int32s, Ints, Record, Records
from navcore.kernels.jit import inline, stage
from planners.road.access.terms import AccessTerms
from planners.road.graph.curvature import Bends, lane_curvature, measure_bends, turn_curvatures
from planners.road.graph.turns import TurnGraph
from planners.road.spans import first_span
from plant.tracking.records import Waypoint
from plant.tracking.speed_profile import CRAWL_MPS
from roadnet.geometry import pose_on_segment, segment_at
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_starts
from roadnet.streets import via_chains
from roadnet.tables import NONE, LinkState, Structure, Turn

FINEST_STEP_M = 1.5
_STEP_PER_REACH = 0.3
_FAST_MPS, _FAST_STEP_PER_REACH, _STRAIGHT_REACH_M = 16.0, 0.6, 20.0
"""On a fast road that is nearly straight, steps of about half a second do, and halve the work."""
_MOST_STEPS_ON_A_LANE = 20_000
_SECTIONS_AT_ONCE = 1 << 16
"""Bounds the memory that building the tables takes beside them."""

GIVE_WAY_MPS = 4.5
MERGE_SHARE = 0.5
"""The share of the limit that is kept when giving way straight on, as from a slip road."""


class Section(Record):
    length_m: float
    start_limit_mps: Float32
    """The speed at which its start may be passed: signs and signals lower it."""
    curvature_per_m: Float32
    """Of a turn as a whole, with the ends of its two roads; 0 for an edge."""
    swing_m: Float32
    """For a turn that is too tight: how far into its two roads the vehicle swings wide."""
    first_lane: Int32
    lane_count: Int32
    """In `section_lanes`. A turn with no internal lane lists the lane before, with no length."""
    before: Int32
    after: Int32
    """For a turn, the edges that it joins."""
    is_ferry: bool


class DrivenSpan(NamedTuple):
    """The part of a section that is driven, and how much at its ends belongs to a turn's swing."""

    from_m: float
    to_m: float
    head_m: float
    tail_m: float


class RoadTables(NamedTuple):
    """What kernels need to sample any section."""

    lanes: Records
    points: Records
    bends: Bends
    speeds_mps: Floats
    rolling: Float32s
    grip: Float32s
    """Of each edge's surface; NaN where it is no worse than the vehicle's own."""
    patches: Records
    edges: Records
    turns: Records
    """`Section`s."""
    section_lanes: Int32s
    most_waypoints: int
    """Of any one section."""


def build_tables(
    graph: LaneGraph, turns: TurnGraph, terms: AccessTerms, turning_radius_m: float
) -> RoadTables:
    speeds_mps, bends = terms.lane_speeds_mps, measure_bends(graph, turning_radius_m)
    edges = Section.zeros(len(graph.edges))
    edges["first_lane"], edges["lane_count"] = np.arange(len(edges)), turns.edge_lane != NONE
    edges["length_m"] = graph.lanes["length_m"][turns.edge_lane] * edges["lane_count"]
    edges["start_limit_mps"] = math.inf
    edges["is_ferry"] = graph.edges["structure"] == Structure.FERRY

    sections, lanes = Section.zeros(len(turns.turn_link)), [turns.edge_lane]
    sections["before"], sections["after"] = turns.turn_from, turns.turn_to
    for some in _batches(len(sections)):
        own, first = sections[some], sum(map(len, lanes))
        lanes.append(_measure_turns(graph, bends, turns.turn_link[some], own, first))
        links = graph.links[turns.turn_link[some]]
        own["start_limit_mps"] = _junction_speeds_mps(graph, links, speeds_mps[links["from_lane"]])
    surface, section_lanes = (terms.rolling, terms.grip, terms.patches), np.concatenate(lanes)
    roads = RoadTables(
        graph.lanes, graph.points, bends, speeds_mps, *surface, edges, sections, section_lanes, 0
    )
    batches = (table[some] for table in (edges, sections) for some in _batches(len(table)))
    most = max(most_waypoints(roads, batch).max() for batch in batches)
    return roads._replace(most_waypoints=int(most))


def _batches(count: int) -> Iterator[slice]:
    return (slice(first, first + _SECTIONS_AT_ONCE) for first in range(0, count, _SECTIONS_AT_ONCE))


def _measure_turns(
    graph: LaneGraph, bends: Bends, link: Int32s, sections: Records, first_lane: int
) -> Int32s:
    """Fill in their shapes. Returns their lanes, for the rows from `first_lane` on."""
    links, (owner, via) = graph.links[link], via_chains(graph, link)
    counts = np.bincount(owner, minlength=len(links))
    sections["first_lane"] = np.where(counts, first_lane + run_starts(counts), sections["before"])
    sections["lane_count"] = np.maximum(counts, 1)
    length_m = np.bincount(owner, graph.lanes["length_m"][via], len(links)).astype(float)
    mean, swing_m = turn_curvatures(graph, bends, links["from_lane"], links["to_lane"], length_m)
    sharpest = _sharpest_joints(graph, bends, links, via)[link]
    sections["curvature_per_m"] = np.copysign(np.maximum(np.abs(mean), sharpest), mean)
    sections["length_m"], sections["swing_m"] = length_m, swing_m
    return via.astype(np.int32)


def _sharpest_joints(graph: LaneGraph, bends: Bends, links: Records, via: Ints) -> Floats:
    """Per entry link: the most curvature where its lanes meet, which a long turn's mean hides."""
    inner = graph.links[graph.lanes["first_link"][via[graph.lanes["link_count"][via] > 0]]]
    joints = np.concatenate([links[links["via_lane"] != NONE], inner])
    curvature, _ = turn_curvatures(
        graph, bends, joints["from_lane"], joints["next_lane"], np.zeros(len(joints))
    )
    sharpest = np.zeros(len(graph.links))
    np.maximum.at(sharpest, joints["entry_link"], np.abs(curvature))
    return sharpest


def _junction_speeds_mps(graph: LaneGraph, links: Records, limit_mps: Floats) -> Floats:
    goes_on = np.isin(links["turn"], (Turn.STRAIGHT, Turn.SLIGHT_LEFT, Turn.SLIGHT_RIGHT))
    merges = goes_on & (links["state"] == LinkState.MINOR)
    start_limit_mps = np.select(
        [
            np.isin(links["state"], (LinkState.STOP, LinkState.ALLWAY_STOP)),
            np.isin(links["state"], (LinkState.MINOR, LinkState.EQUAL)),
        ],
        [CRAWL_MPS, np.maximum(GIVE_WAY_MPS, merges * MERGE_SHARE * limit_mps)],
        math.inf,
    )
    # Always slowing to this speed loses the kinetic energy that stopping at red does on average.
    at_lights_mps = np.maximum(limit_mps * np.sqrt(graph.green_shares(links)), CRAWL_MPS)
    return np.where(np.isnan(at_lights_mps), start_limit_mps, at_lights_mps)


def most_waypoints(roads: RoadTables, sections: Records) -> Ints:
    """For each section, a number of waypoints that `sample_section` never exceeds."""
    owner, row = gather_runs(sections["first_lane"], sections["lane_count"])
    lanes = roads.lanes[roads.section_lanes[row]]
    steps = np.minimum(lanes["length_m"] / FINEST_STEP_M, _MOST_STEPS_ON_A_LANE).astype(np.int64)
    if len(patched := roads.patches["edge"]):
        steps += patched.searchsorted(lanes["edge"], "right") - patched.searchsorted(lanes["edge"])
    return np.bincount(owner, 2 * (steps + lanes["point_count"] + 1), len(sections)).astype(
        np.int64
    )


@inline
def whole(section: Section) -> DrivenSpan:
    return DrivenSpan(0.0, section.length_m, 0.0, 0.0)


@stage
def sample_section(
    roads: RoadTables, section: Section, span: DrivenSpan, swing_mps: float, points: Records
) -> int:
    """Write the `Waypoint`s of a section, or of part of an edge. Returns their number."""
    count, done_m = 0, 0.0
    for row in range(section.first_lane, section.first_lane + section.lane_count):
        lane = roads.section_lanes[row]
        length_m = roads.lanes[lane].length_m
        s_m = span.from_m if section.length_m > 0.0 else length_m
        end_m = (
            min(span.to_m, length_m)
            if section.lane_count == 1 and section.length_m > 0.0
            else length_m
        )
        finest_m = max(FINEST_STEP_M, length_m / _MOST_STEPS_ON_A_LANE)
        segment = segment_at(roads.lanes, roads.points, lane, s_m) + 0
        last_segment = roads.lanes[lane].first_point + roads.lanes[lane].point_count - 2
        while True:
            while segment < last_segment and roads.points[segment + 1].s_m <= s_m:
                segment += 1
            curvature, reach_m = lane_curvature(
                roads.lanes, roads.points, roads.bends, lane, segment, s_m
            )
            if abs(section.curvature_per_m) > abs(curvature):
                curvature = section.curvature_per_m
            point = points[count]
            _write(point, roads, lane, segment, s_m, curvature)
            change_m = _lay_patch(point, roads, lane, s_m) if len(roads.patches) else math.inf
            point.distance_m = done_m
            if s_m < span.head_m or length_m - s_m < span.tail_m:
                point.point_limit_mps = swing_mps
            if section.is_ferry:
                point.carried = True
                if s_m <= 0.0 or s_m >= length_m:
                    point.point_limit_mps = 0.0
            count += 1
            if s_m >= end_m:
                break
            # Steps shorten in bends and towards junctions, where the speed is low.
            is_fast = roads.speeds_mps[lane] > _FAST_MPS and reach_m > _STRAIGHT_REACH_M
            share = _FAST_STEP_PER_REACH if is_fast else _STEP_PER_REACH
            step_m = max(share * min(reach_m, s_m, length_m - s_m), finest_m)
            stop_m = min(roads.points[segment + 1].s_m, end_m, change_m)
            steps = math.ceil((stop_m - s_m) / step_m)
            next_m = stop_m if steps <= 1 else s_m + (stop_m - s_m) / steps
            done_m, s_m = done_m + next_m - s_m, next_m
    points[0].point_limit_mps = min(points[0].point_limit_mps, section.start_limit_mps)
    return count


@inline
def _write(
    point: Waypoint, roads: RoadTables, lane: int, segment: int, s_m: float, curvature_per_m: float
) -> None:
    pose = pose_on_segment(roads.points, segment, s_m)
    point.x_m, point.y_m, point.z_m = pose.x_m, pose.y_m, pose.z_m
    point.heading_rad, point.curvature_per_m = pose.heading_rad, curvature_per_m
    point.point_limit_mps, point.stretch_limit_mps = math.inf, roads.speeds_mps[lane]
    edge = roads.lanes[lane].edge
    point.rolling, point.grip = roads.rolling[edge], roads.grip[edge]
    point.side_slope, point.on_road, point.carried = pose.bank, True, False
    point.lift_m = 0.0


@stage
def _lay_patch(point: Waypoint, roads: RoadTables, lane: int, s_m: float) -> float:
    """Give the point the user's surface, if it lies on one. Returns where that next changes."""
    edge, length_m = roads.lanes[lane].edge, roads.lanes[lane].length_m
    for patch in roads.patches[first_span(roads.patches, edge) :]:
        if patch.edge != edge:
            break
        if s_m < patch.start * length_m:
            return patch.start * length_m
        if s_m < patch.end * length_m:
            if patch.speed_mps < point.stretch_limit_mps:
                point.stretch_limit_mps = patch.speed_mps
            point.rolling = point.rolling if math.isnan(patch.rolling) else patch.rolling
            point.grip = point.grip if math.isnan(patch.grip) else patch.grip
            return patch.end * length_m
    return math.inf
