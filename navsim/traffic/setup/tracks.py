"""Makes the tracks of a lane graph: its lanes, and one passage for each way across a junction."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32s, Ints, Records, aligned_zeros
from navsim.traffic.rules.records import NONE, STOP_MARGIN_M, Track
from roadnet.classes import class_mask
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_starts
from roadnet.streets import via_chains
from roadnet.tables import EdgeKind, JunctionKind, LinkState, Turn

TRAINS = class_mask("rail rail_urban rail_electric rail_fast subway")
RAILS = TRAINS | class_mask("tram")
PEDESTRIAN = class_mask("pedestrian")
SIGNAL_LINE_M = 1.0
"""How far short of a signal's stop line drivers halt."""
VISIBILITY_M = 4.5
"""From how far a driver who must give way sees the other roads, unless the network says."""
ZIPPER_VISIBILITY_M = 100.0
CELL_M = 16.0
"""The length of lane in one cell of the search for contacts."""
_LINKS = (
    "first", "last", "last_out", "to_lane", "first_visit", "signal", "from_lane", "first_feeder",
    "next_feeder", "straight_exit", "refused_tick",
)  # fmt: skip
_OF_LANES = ("length_m", "speed_mps", "width_m", "allowed", "edge", "first_point", "point_count")
_OF_LINKS = ("from_lane", "to_lane", "allowed", "signal", "signal_index", "junction", "keep_clear")


class TrackNetwork(NamedTuple):
    tracks: Records
    points: Records
    links: Ints
    """By passage, counted from the first: its entry link."""
    lane_track: Int32s
    """By lane of the graph: the track that it is or belongs to, or NONE."""
    cell_count: int


def build_tracks(graph: LaneGraph) -> TrackNetwork:
    lanes, links = graph.lanes, graph.links
    is_road = np.isin(graph.lane_kinds, [EdgeKind.NORMAL, EdgeKind.CONNECTOR])
    entries = np.flatnonzero(
        is_road[links["from_lane"]] & is_road[links["to_lane"]] & (links["allowed"] != PEDESTRIAN)
    )
    tracks = aligned_zeros(len(lanes) + len(entries), Track.dtype)
    for name in _LINKS:
        tracks[name] = NONE
    for name in ("red_at_s", "inside_m", "detector_from_m"):
        tracks[name] = math.inf
    tracks["index"] = np.arange(len(tracks))
    tracks["detected_s"] = tracks["delayed_s"] = -math.inf
    _fill_lanes(graph, tracks[: len(lanes)])
    passages, (owner, via) = tracks[len(lanes) :], via_chains(graph, entries)
    _fill_passages(graph, passages, links[entries])
    points = _join_via_lanes(graph, passages, owner, via)
    _span_junctions(graph, passages)
    _connect(tracks, passages, links["turn"][entries])
    _mark_merges(tracks, passages)
    _mark_railways(graph, tracks, passages)
    tracks["layer"] = _layers(graph)[tracks["edge"]]

    cells = np.where(is_road, lanes["length_m"] // CELL_M + 1, 0).astype(np.int64)
    tracks["first_cell"] = np.r_[run_starts(cells), cells.sum() + passages["junction"]]
    lane_track = np.where(is_road, np.arange(len(lanes)), NONE).astype(np.int32)
    lane_track[via] = passages["index"][owner]
    return TrackNetwork(
        tracks, points, entries, lane_track, int(cells.sum()) + len(graph.junctions)
    )


def class_speeds(graph: LaneGraph, roads: TrackNetwork, vehicle_class: int) -> Floats | None:
    """By track, the limits for a class that has some of its own."""
    if not any(vehicle_class in speeds for speeds in graph.class_speeds_mps.values()):
        return None
    return np.r_[
        graph.lane_speeds_mps(vehicle_class), roads.tracks["speed_mps"][len(graph.lanes) :]
    ]


def _layers(graph: LaneGraph) -> Ints:
    """By edge. Heights tell roads apart; without them only OpenStreetMap says which are bridges."""
    if graph.has_heights:
        return np.zeros(len(graph.edges), np.int64)
    return graph.edges["structure"] if graph.format == "osm" else np.arange(len(graph.edges))


def _fill_lanes(graph: LaneGraph, tracks: Records) -> None:
    lanes = graph.lanes
    for name in _OF_LANES:
        tracks[name] = lanes[name]
    tracks["change_up"], tracks["change_down"] = lanes["change_left"], lanes["change_right"]
    tracks["acceleration"] = lanes["acceleration"]
    tracks["roundabout"] = graph.edges["roundabout"][lanes["edge"]]
    tracks["junction"] = graph.edges["to_junction"][lanes["edge"]]
    tracks["start_junction"] = graph.edges["from_junction"][lanes["edge"]]


def _fill_passages(graph: LaneGraph, passages: Records, links: Records) -> None:
    for name in _OF_LINKS:
        passages[name] = links[name]
    source, target = graph.lanes[links["from_lane"]], graph.lanes[links["to_lane"]]
    passages["start_junction"], passages["edge"] = links["junction"], source["edge"]
    passages["speed_mps"], passages["width_m"] = target["speed_mps"], target["width_m"]
    passages["light"] = np.where(links["always_pass"], LinkState.MAJOR, links["state"])
    margin_m = np.where(links["signal"] == NONE, STOP_MARGIN_M, SIGNAL_LINE_M)
    passages["line_offset_m"] = np.maximum(source["stop_offset_m"], margin_m)
    passages["keep_clear"] &= links["conflict_count"] > 0
    in_ring = graph.edges["roundabout"]
    passages["roundabout"] = in_ring[source["edge"]] | in_ring[target["edge"]]
    usual_m = np.where(links["state"] == LinkState.ZIPPER, ZIPPER_VISIBILITY_M, VISIBILITY_M)
    visibility_m = np.where(np.isnan(links["visibility_m"]), usual_m, links["visibility_m"])
    passages["visibility_m"] = np.maximum(visibility_m, SIGNAL_LINE_M)


def _join_via_lanes(graph: LaneGraph, passages: Records, owner: Ints, via: Ints) -> Records:
    """Give each passage the length, limit and shape of its internal lanes; returns all points."""
    lanes, points = graph.lanes, graph.points
    length_m = lanes["length_m"][via]
    passages["length_m"] = np.bincount(owner, length_m, len(passages))
    before_m = np.cumsum(length_m) - length_m
    start_m = before_m - before_m[np.searchsorted(owner, owner)]
    passages["speed_mps"][owner] = math.inf
    np.minimum.at(passages["speed_mps"], owner, lanes["speed_mps"][via])
    onward = np.minimum(lanes["first_link"][via], len(graph.links) - 1)
    waits = (lanes["link_count"][via] > 0) & (graph.links["waiting_point"][onward] != NONE)
    np.minimum.at(passages["inside_m"], owner[waits], (start_m + length_m)[waits])

    piece, rows = gather_runs(lanes["first_point"][via], lanes["point_count"][via])
    inner = points[rows]
    inner["s_m"] += start_m[piece]
    # Without internal lanes a passage is a point: the start of the lane beyond, twice.
    bare = np.repeat(np.setdiff1d(np.arange(len(passages)), owner), 2)
    ends = points[lanes["first_point"][passages["to_lane"][bare]]]
    belongs = np.r_[owner[piece], bare]
    passages["point_count"] = np.bincount(belongs, minlength=len(passages))
    passages["first_point"] = len(points) + run_starts(passages["point_count"])
    added = np.concatenate([inner, ends], dtype=points.dtype)[np.argsort(belongs, kind="stable")]
    return np.concatenate([points, added], out=aligned_zeros(len(points) + len(added), added.dtype))


def _span_junctions(graph: LaneGraph, passages: Records) -> None:
    """Without internal lanes SUMO allows time for the jump, and has no junction to keep clear."""
    source, target = graph.lanes[passages["from_lane"]], graph.lanes[passages["to_lane"]]
    start = graph.points[source["first_point"] + source["point_count"] - 1]
    end, is_bare = graph.points[target["first_point"]], passages["length_m"] == 0
    jump_m = np.hypot(end["x_m"] - start["x_m"], end["y_m"] - start["y_m"])
    passages["span_m"] = np.where(is_bare, jump_m, passages["length_m"])
    if graph.format == "sumo":
        passages["keep_clear"] &= ~is_bare


def _mark_merges(tracks: Records, passages: Records) -> None:
    source, target = passages["from_lane"], passages["to_lane"]
    merges = (np.bincount(target)[target] > 1) & (passages["signal"] == NONE)
    tracks["is_watched"][source[merges]] = True
    passages["is_watched"] = tracks["is_watched"][target]
    tracks["is_watched"][source[passages["is_watched"]]] = True


def _connect(tracks: Records, passages: Records, turns: Ints) -> None:
    index, source, target = passages["index"], passages["from_lane"], passages["to_lane"]
    tracks["exit_count"] = np.bincount(source, minlength=len(tracks))
    tracks["first_exit"] = len(tracks) - len(passages) + run_starts(tracks["exit_count"])
    tracks["straight_exit"][source] = index
    tracks["straight_exit"][source[turns == Turn.STRAIGHT]] = index[turns == Turn.STRAIGHT]
    order = np.argsort(target, kind="stable")
    same = np.flatnonzero(np.diff(target[order]) == 0)
    passages["next_feeder"][order[same]] = index[order[same + 1]]
    fed, first = np.unique(target, return_index=True)
    tracks["first_feeder"][fed] = index[first]


def _mark_railways(graph: LaneGraph, tracks: Records, passages: Records) -> None:
    """Block signals and level crossings have no programs: trains themselves switch them."""
    kind = graph.junctions["kind"][passages["junction"]]
    passages["block_signal"] = kind == JunctionKind.RAIL_SIGNAL
    tracks["on_signalled_railway"] = passages["block_signal"].any()
    at_crossing = kind == JunctionKind.RAIL_CROSSING
    on_rails = passages["allowed"] & ~RAILS == 0
    passages["light"][passages["block_signal"] | at_crossing] = LinkState.MAJOR
    passages["light"][at_crossing & ~on_rails] = LinkState.MINOR
    passages["visibility_m"][at_crossing] = math.inf
    passages["signal"][passages["block_signal"] | at_crossing] = NONE
