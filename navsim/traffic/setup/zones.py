"""Finds the conflict zones, where the passages of a junction come close, and who gives way."""

import math
from collections.abc import Iterable

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.kernels.jit import inline, kernel
from navsim.traffic.demand import VehicleType
from navsim.traffic.rules.junctions.conflicts import ConflictType, ConflictZone
from navsim.traffic.rules.records import INSIDE, LINE, NONE, as_int
from navsim.traffic.setup.tables import grown
from navsim.traffic.setup.tracks import RAILS, TrackNetwork
from roadnet.geometry import LanePose, lane_pose, project_on_lane
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_starts
from roadnet.streets import via_chains
from roadnet.tables import JunctionKind

SAMPLE_M = 0.5
CLEAR_OF_LANE_M = 2.9
"""A bumper that waits this far from the middle of another lane leaves a lorry room to pass."""
MOST_SETBACK_M = 12.0


class ZoneTable:
    """The zones of a network, wide enough for some types of vehicle.

    They are found junction by junction, so that a few vehicles on a large map pay only for the
    junctions on their routes.
    """

    def __init__(self, graph: LaneGraph, roads: TrackNetwork, types: Iterable[VehicleType]) -> None:
        self._graph, self._roads = graph, roads
        self._widths = {(kind.vehicle_class, kind.width_m) for kind in types}
        self.zones, self._count = ConflictZone.zeros(0), 0
        self.others = np.zeros(0, np.int32)
        self._is_covered = np.zeros(len(graph.junctions), bool)
        junction = roads.tracks["junction"][len(graph.lanes) :]
        self._by_junction = np.argsort(junction, kind="stable")
        self._counts = np.bincount(junction, minlength=len(graph.junctions))
        self._starts = run_starts(self._counts)
        self._watched = _watched_lanes(graph, roads)

    def cover(self, junctions: Ints) -> None:
        """Find the zones of these junctions, and set their passages' gates. `zones` may move."""
        junctions = np.unique(junctions[~self._is_covered[junctions]])
        if not len(junctions):
            return
        self._is_covered[junctions] = True
        rows = gather_runs(self._starts[junctions], self._counts[junctions])[1]
        chosen = np.sort(self._by_junction[rows])
        tracks, first = self._roads.tracks, self._count
        passages = tracks[len(self._graph.lanes) + chosen]
        own, zones = self._find(passages, self._roads.links[chosen])
        passages["first_conflict"] += first
        tracks[passages["index"]] = passages
        if self._graph.format == "osm":
            _set_lines_back(tracks, self._roads.points, own, zones)
        self._count += len(zones)
        if self._count > len(self.zones):
            self.zones, self.others = (grown(t, self._count) for t in (self.zones, self.others))
        self.zones[first : self._count], self.others[first : self._count] = zones, zones["other"]

    def _find(self, passages: Records, links: Ints) -> tuple[Ints, Records]:
        """For all the passages of some junctions: each zone's own track, and the zones."""
        graph, roads, width_m = self._graph, self._roads, np.zeros(len(passages))
        for vehicle_class, type_m in self._widths:
            is_admitted = passages["allowed"] & vehicle_class == vehicle_class
            width_m[is_admitted] = np.maximum(width_m[is_admitted], type_m)
        own, other, yields = _pairs(graph, links, passages, width_m > 0)
        mirror = np.searchsorted(own * len(passages) + other, other * len(passages) + own)
        track = passages["index"][own].astype(np.int64)

        zones, ends, starts = (
            ConflictZone.zeros(len(own)),
            passages["to_lane"],
            passages["from_lane"],
        )
        zones["other"], zones["yields"] = passages["index"][other], yields
        zones["conflict"][ends[own] == ends[other]] = ConflictType.MERGE
        zones["conflict"][starts[own] == starts[other]] = ConflictType.DIVERGE
        _measure(roads.tracks, roads.points, track, 0.5 * (width_m[own] + width_m[other]), zones)
        is_apart = np.isinf(zones["start_m"]) | np.isinf(zones["start_m"][mirror])
        zones["start_m"][is_apart], zones["end_m"][is_apart] = math.inf, -math.inf
        zones["other_start_m"] = zones["start_m"][mirror]
        zones["other_end_m"] = zones["end_m"][mirror]
        _allow_for_stretch(graph, links, own, mirror, zones)

        is_watched = np.isin(track * len(graph.lanes) + starts[other], self._watched) & yields
        zones["gate"] = np.where(is_watched, INSIDE, LINE)
        zones["other_gate"] = zones["gate"][mirror]
        _set_gates(passages, own, zones)
        return track, zones


def _allow_for_stretch(
    graph: LaneGraph, entries: Ints, own: Ints, mirror: Ints, zones: Records
) -> None:
    """Parallel internal lanes are given one length, however long each is drawn."""
    owner, via = via_chains(graph, entries)
    stated_m = np.bincount(owner, graph.lanes["length_m"][via], len(entries))
    drawn_m = np.bincount(owner, graph.lanes["shape_length_m"][via], len(entries))
    stretch = (drawn_m - stated_m) / np.maximum(stated_m, SAMPLE_M)
    extra_m = stretch[own] * np.maximum(zones["end_m"] - zones["start_m"], 0.0)
    slack_m = np.maximum(-extra_m, 0.0) + np.maximum(extra_m[mirror], 0.0)
    zones["slack_m"] = slack_m * (zones["conflict"] == ConflictType.MERGE)


def _set_gates(passages: Records, own: Ints, zones: Records) -> None:
    is_watched = zones["gate"] == INSIDE
    np.minimum.at(passages["inside_m"], own[is_watched], zones["start_m"][is_watched])
    passages["conflict_count"] = np.bincount(own, minlength=len(passages))
    passages["first_conflict"] = run_starts(passages["conflict_count"])
    yields_at_line = np.bincount(own, zones["yields"] & ~is_watched, len(passages)) > 0
    passages["gives_way_at_line"] = np.isinf(passages["inside_m"]) | (
        yields_at_line & (passages["signal"] == NONE)
    )


def _pairs(
    graph: LaneGraph, entries: Ints, passages: Records, is_used: Bools
) -> tuple[Ints, Ints, Bools]:
    """Both orders of each pair that the network calls foes or that shares a lane, sorted.

    `entries` are the passages' links, in ascending order.
    """
    count, links = len(passages), graph.links[entries]
    own, rows = gather_runs(links["first_conflict"], links["conflict_count"])
    foes = graph.conflicts["link"][rows]
    other = entries.searchsorted(foes).clip(max=count - 1)
    is_known = entries[other] == foes
    own, other, yields = own[is_known], other[is_known], graph.conflicts["yields"][rows][is_known]
    yielding = (own * count + other)[yields]

    at_crossing = graph.junctions["kind"][passages["junction"]] == JunctionKind.RAIL_CROSSING
    crossing = np.where(at_crossing, passages["junction"], NONE - np.arange(count))
    groups = [_sharing(key) for key in (passages["from_lane"], passages["to_lane"], crossing)]
    keys = np.unique(np.concatenate([own * count + other, other * count + own, *groups]))
    own, other = np.divmod(keys, max(count, 1))
    is_kept = (own != other) & is_used[own] & is_used[other]
    own, other = own[is_kept], other[is_kept]
    on_rails = passages["allowed"] & ~RAILS == 0
    yields = np.where(
        at_crossing[own], on_rails[other] & ~on_rails[own], np.isin(keys[is_kept], yielding)
    )
    return own, other, yields


def _sharing(key: Ints) -> Ints:
    """Each pair of rows with equal keys, as row · count + row."""
    order = np.argsort(key, kind="stable")
    first = np.searchsorted(key[order], key, "left")
    own, rows = gather_runs(first, np.searchsorted(key[order], key, "right") - first)
    return own * len(key) + order[rows]


def _watched_lanes(graph: LaneGraph, roads: TrackNetwork) -> Ints:
    """Each lane that is watched from a passage's waiting point, as track · lane count + lane."""
    inner = graph.links[graph.links["waiting_point"] != NONE]
    points = graph.junctions[inner["waiting_point"]]
    link, rows = gather_runs(points["first_incoming"], points["incoming_count"])
    track = roads.lane_track[inner["from_lane"]].astype(np.int64)
    return track[link] * len(graph.lanes) + graph.junction_lanes[rows]


@kernel
def _measure(
    tracks: Records, points: Records, own: Ints, clearance_m: Floats, zones: Records
) -> None:
    """Set each zone to the stretch of its passage within the clearance of the other's line."""
    for row in range(len(zones)):
        zone, length_m = zones[row], tracks[own[row]].length_m
        start_m, end_m = math.inf, -math.inf
        steps = int(length_m / SAMPLE_M) + 1
        for step in range(steps + 1):
            s_m = length_m * step / steps
            pose = lane_pose(tracks, points, own[row], s_m)
            place = project_on_lane(tracks, points, zone.other, pose.x_m, pose.y_m)
            if place.distance_m < clearance_m[row] or length_m == 0.0:
                start_m, end_m = min(start_m, s_m - SAMPLE_M), s_m + SAMPLE_M
        if zone.conflict == ConflictType.MERGE:
            start_m, end_m = min(start_m, length_m), length_m
        elif zone.conflict == ConflictType.DIVERGE:
            start_m, end_m = 0.0, max(end_m, 0.0)
        zone.start_m, zone.end_m = max(start_m, 0.0), min(end_m, length_m)


@kernel
def _set_lines_back(tracks: Records, points: Records, own: Ints, zones: Records) -> None:
    """Where lanes run up to the node, drivers halt where they are still clear of the other road."""
    for row in range(len(zones)):
        if zones[row].conflict == ConflictType.DIVERGE:
            continue
        passage, other = tracks[own[row]], tracks[zones[row].other]
        lane = tracks[passage.from_lane]
        back_m = min(MOST_SETBACK_M, 0.5 * lane.length_m)
        while back_m > passage.line_offset_m:
            pose = lane_pose(tracks, points, lane.index, lane.length_m - back_m + SAMPLE_M)
            apart_m = min(
                _from_lane_end_m(tracks, points, as_int(other.from_lane), True, pose),
                _from_lane_end_m(tracks, points, as_int(other.to_lane), False, pose),
            )
            if apart_m < CLEAR_OF_LANE_M:
                passage.line_offset_m, passage.is_set_back = back_m, True
            back_m -= SAMPLE_M


@inline
def _from_lane_end_m(
    tracks: Records, points: Records, lane: int, comes_in: bool, pose: LanePose
) -> float:
    """The distance to a lane, taken to run straight from its end at the junction."""
    end = points[tracks[lane].first_point + comes_in * (tracks[lane].point_count - 1)]
    east_m, north_m = pose.x_m - end.x_m, pose.y_m - end.y_m
    cos, sin = math.cos(end.heading_rad), math.sin(end.heading_rad)
    if (east_m * cos + north_m * sin > 0.0) == comes_in:
        return math.hypot(east_m, north_m)
    return abs(north_m * cos - east_m * sin)
