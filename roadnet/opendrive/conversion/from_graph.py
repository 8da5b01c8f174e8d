"""Gives a lane graph road coordinates, so that a scenario can play on a SUMO network.

An edge becomes a road with lanes -1, -2, ... from the left, and each way through a junction a
connecting road named after its first internal lane. The light of a signal's link n is the
signal `id:n`, at the start of that road.
"""

import numpy as np

from navcore.arrays import Floats
from navcore.jobs import current_job
from roadnet.classes import MOTOR_VEHICLES
from roadnet.graph import LaneGraph
from roadnet.opendrive import cubics
from roadnet.opendrive.model import (
    END,
    START,
    Connection,
    Junction,
    Lane,
    LaneSection,
    Road,
    RoadLink,
    RoadMap,
    Signal,
)
from roadnet.tables import NONE, EdgeKind

_ROUNDING_M = 2.5
"""A corner of a lane's shape is rounded from this far before it to this far after it."""
_SHORTEST_M = 0.01


def road_map_of(graph: LaneGraph) -> RoadMap:
    road_map = RoadMap(graph.source, left_hand=graph.left_hand, numbers_from_kerb=True)
    road_map.projection = graph.frame.crs or ""
    road_map.offset = (-graph.frame.offset[0], -graph.frame.offset[1], 0.0)
    places: dict[int, tuple[Road, int]] = {}
    for edge in np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL).tolist():
        current_job().check()
        rows = list(graph.edge_lanes(edge))[:: 1 if graph.left_hand else -1]
        road = _road(graph, graph.edge_ids[edge], graph.lane_shape(rows[0]), rows)
        ends = (graph.edges[end][edge] for end in ("from_junction", "to_junction"))
        first, second = (RoadLink(True, graph.junction_ids[end], None) for end in ends)
        road.links = (first, second)
        road_map.roads[road.id] = road
        for lane, row in zip(road.sections[0].lanes.values(), rows, strict=True):
            places[row] = (road, lane.id)
    for link, ends_of in enumerate(graph.links[["from_lane", "to_lane"]].tolist()):
        if ends_of[0] in places and ends_of[1] in places:
            current_job().check()
            _connect(graph, link, places[ends_of[0]], places[ends_of[1]], road_map)
    return road_map


def _connect(
    graph: LaneGraph, link: int, source: tuple[Road, int], target: tuple[Road, int], into: RoadMap
) -> None:
    record, via = graph.links[link], graph.via_lanes(link)
    before, after = graph.lane_shape(record["from_lane"]), graph.lane_shape(record["to_lane"])
    shape = np.concatenate([before[-1:], *map(graph.lane_shape, via), after[:1]])
    if np.ptp(shape[:, :2], axis=0).max() < _SHORTEST_M:
        onward = target[0].tangent(0.0) * 2 * _SHORTEST_M
        shape = np.array([shape[0], shape[0] + [onward.real, onward.imag, 0.0]])
    name = graph.lane_ids[via[0]] if via else f":link{link}"
    road = _road(graph, name, shape, via[:1] or [int(record["to_lane"])])
    road.junction = graph.junction_ids[record["junction"]]
    road.links = (RoadLink(False, source[0].id, END), RoadLink(False, target[0].id, START))
    lane = road.sections[0].lanes[-1]
    lane.links = ([source[1]], [target[1]])
    if record["signal"] != NONE:
        light = f"{graph.signals[record['signal']].id}:{record['signal_index']}"
        road.signals.append(Signal(light, 0.0, "", True, True, ()))
    into.roads[name] = road
    junction = into.junctions.setdefault(road.junction, Junction(road.junction, []))
    junction.connections.append(Connection(source[0].id, name, START, [(source[1], -1)]))


def _road(graph: LaneGraph, name: str, shape: Floats, rows: list[int]) -> Road:
    """A road along the centre of its leftmost lane. `rows` are its lanes, from the left."""
    length_m, x, y, elevation = _rounded(shape)
    lanes, border_m = {}, float(graph.lanes["width_m"][rows[0]]) / 2
    for number, row in enumerate(rows, 1):
        lane = graph.lanes[row]
        kind = "driving" if lane["allowed"] & MOTOR_VEHICLES else "sidewalk"
        inner, outer = cubics.constant(border_m), cubics.constant(border_m - lane["width_m"])
        lanes[-number] = Lane(-number, kind, inner, outer, True, speed_limit_mps=lane["speed_mps"])
        border_m -= lane["width_m"]
    return Road(name, length_m, x, y, [LaneSection(0.0, length_m, lanes)], elevation=elevation)


def _rounded(shape: Floats) -> tuple[float, Floats, Floats, Floats]:
    """A polyline's length, and profiles of x, y and z that follow it with rounded corners."""
    steps = np.diff(shape, axis=0)
    lengths = np.hypot(steps[:, 0], steps[:, 1])
    kept = lengths >= _SHORTEST_M / 10
    if not kept.any():
        return _rounded(np.array([shape[0], shape[0] + [_SHORTEST_M, 0.0, 0.0]]))
    starts, lengths, slopes = shape[:-1][kept], lengths[kept], steps[kept] / lengths[kept, None]
    # Two knots on each segment keep its middle straight; a cubic bridges each corner.
    margin = np.minimum(0.49 * lengths, _ROUNDING_M)
    along = np.column_stack([margin, lengths - margin])
    along[0, 0], along[-1, 1] = 0.0, lengths[-1]
    s_m = ((np.cumsum(lengths) - lengths)[:, None] + along).ravel()
    slopes = np.repeat(slopes, 2, axis=0)
    points = np.repeat(starts, 2, axis=0) + along.reshape(-1, 1) * slopes
    x, y, z = (cubics.through(s_m, points[:, axis], slopes[:, axis]) for axis in range(3))
    return float(s_m[-1]), x, y, z
