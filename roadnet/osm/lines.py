"""The roads' centre lines in the world frame. A line is a way, or a part of one whose other nodes
the file lacks; a vertex is one use of a node by a line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from navcore.arrays import Bools, Floats, Int32s, Ints, Records
from navcore.errors import InputError, warn
from navcore.limits import Limit
from roadnet.building.strays import stray_vertices
from roadnet.osm.extract import Extract, rows_of
from roadnet.osm.traits import Traits
from roadnet.osm.transcript import SMALLER
from roadnet.runs import BATCH_ROWS, distances_along, run_starts
from roadnet.tables import NONE, Structure
from terrain.frames.frame import MAX_DISTORTION, Frame
from terrain.frames.geodesy import WGS84

MAX_OSM_NODES = Limit("osm_road_nodes", 20_000_000, "nodes on roads")
MAX_ARMS = Limit("osm_junction_arms", 32, "roads that meet at one node")
_M_PER_DEGREE = 111_200.0
_FERRY_REACH_M = 200_000.0
"""An extract has its ferries whole. So far beyond its roads, they lead to none."""


@dataclass(frozen=True)
class Lines:
    frame: Frame
    ways: Records
    """Per line: the `Item` of its way."""
    directions: Records
    """[lines, 2]: `DirectionTraits`, forward and backward."""
    counts: Ints
    node: Int32s
    """Per vertex."""
    node_ids: Ints
    xy_m: Floats
    node_trait: Int32s
    """Per node: its row in `node_traits`."""
    node_traits: Records

    @cached_property
    def first(self) -> Ints:
        return run_starts(self.counts)

    @cached_property
    def last(self) -> Ints:
        return self.first + self.counts - 1

    @cached_property
    def arms(self) -> Ints:
        """Per node: how many roads meet there. A node within a line has two."""
        ends = self.node[np.append(self.first, self.last)]
        return 2 * np.bincount(self.node) - np.bincount(ends, minlength=len(self.node_ids))

    @cached_property
    def along_m(self) -> Floats:
        return distances_along(self.xy_m[self.node, 0], self.xy_m[self.node, 1], self.counts)

    def line_of(self, vertex: Ints) -> Ints:
        return np.searchsorted(self.first, vertex, "right") - 1


def place_lines(extract: Extract, traits: Traits, source: str) -> Lines:
    ways, node_ids, lonlat = extract.ways, extract.node_ids, extract.lonlat
    way = np.arange(len(ways), dtype=np.int32).repeat(ways["node_count"])
    is_placed = ~np.isnan(lonlat[:, 0])
    somewhere = np.zeros((len(ways), 2))
    somewhere[way[is_placed]] = lonlat[is_placed]
    row, table = traits.of_ways(ways["tags"], somewhere)

    is_repeat = np.append(False, (np.diff(node_ids) == 0) & (np.diff(way) == 0))[: len(way)]
    kept = (table["allowed"].max(axis=1) != 0)[row][way] & ~is_repeat
    way, node_ids, lonlat = way[kept], node_ids[kept], lonlat[kept]
    MAX_OSM_NODES.check(len(way), source, SMALLER)
    is_ferry = (table["structure"] == Structure.FERRY).any(axis=1)[row][way]
    kept, share = _usable(ways["id"], way, node_ids, lonlat, is_ferry, source)

    starts = np.flatnonzero((~np.append(False, _joined(kept, way)))[kept])
    way, node_ids, lonlat, is_ferry = way[kept], node_ids[kept], lonlat[kept], is_ferry[kept]
    frame = _frame(lonlat, node_ids, ~is_ferry | is_ferry.all(), source)
    node_ids, vertex, node = np.unique(node_ids, return_index=True, return_inverse=True)
    lonlat = lonlat[vertex]
    tagged = rows_of(extract.tagged_nodes["id"], node_ids)
    on_road, node_trait = tagged != NONE, np.zeros(len(node_ids), np.int32)
    node_trait[tagged[on_road]], node_traits = traits.of_nodes(
        extract.tagged_nodes["tags"][on_road], lonlat[tagged[on_road]]
    )
    lines = Lines(
        frame,
        ways[way[starts]],
        table[row[way[starts]]],
        np.diff(starts, append=len(way)),
        node.astype(np.int32),
        node_ids,
        _in_world(frame, lonlat),
        node_trait,
        node_traits,
    )
    busiest = f"{source}, node {node_ids[lines.arms.argmax()]}"
    MAX_ARMS.check(lines.arms.max(), busiest, "remove the ways that are there twice")
    _time_ferries(lines, way[starts], share)
    return lines


def _usable(
    way_ids: Ints, way: Int32s, node_ids: Ints, lonlat: Floats, is_ferry: Bools, source: str
) -> tuple[Bools, Floats]:
    """The vertices that make lines, and per way the share of a ferry's length that they have."""
    is_placed = ~np.isnan(lonlat[:, 0])
    gaps = np.flatnonzero(~is_placed & ~np.append(False, _joined(~is_placed, way)))
    lacks = [
        f"way {way_ids[way[v]]} names node {node_ids[v]}, which the file lacks" for v in gaps[:1]
    ]
    if not _joined(is_placed, way).any():
        problem = "holds no roads that vehicles may drive; check the extract"
        problem = f"{lacks[0]}; export the ways together with their nodes" if lacks else problem
        raise InputError(f"{source}: {problem}")
    if lacks:  # as any extract that was clipped to a box has
        warn(f"{source}: {len(gaps)} stretches of road are left out; {lacks[0]}")

    x_m, y_m = _rough_places_m(lonlat, is_placed)
    road = np.flatnonzero(is_placed & ~is_ferry)
    strays = road[stray_vertices(x_m[road], y_m[road], np.bincount(way[road]))]
    kept = is_placed & ~np.isin(node_ids, node_ids[strays])
    for vertex in strays[:1]:
        others = len(np.unique(node_ids[strays])) - 1
        warn(
            f"{source}: node {node_ids[vertex]} of way {way_ids[way[vertex]]} lies at "
            f"{lonlat[vertex, 0]:.7g},{lonlat[vertex, 1]:.7g}, far from the rest"
            + f", and so do {others} more" * (others > 0)
            + "; the road to either side is left out, so correct its position"
        )
    if (is_road := kept & ~is_ferry).any() and is_ferry.any():
        for axis_m in (x_m, y_m):
            kept &= axis_m > axis_m[is_road].min() - _FERRY_REACH_M
            kept &= axis_m < axis_m[is_road].max() + _FERRY_REACH_M
    joined = _joined(kept, way)
    if not joined.any():
        raise InputError(f"{source}: holds no roads but those to stray nodes; correct them")

    step = np.flatnonzero(_joined(is_placed & is_ferry, way))
    step_m = np.hypot(x_m[step + 1] - x_m[step], y_m[step + 1] - y_m[step]) + 1e-9
    whole_m, kept_m = (np.bincount(way[step], step_m * w, len(way_ids)) for w in (1, joined[step]))
    return np.append(joined, False) | np.append(False, joined), kept_m / whole_m.clip(1e-9)


def _joined(marked: Bools, way: Int32s) -> Bools:
    """Per vertex but the last: whether it and the next are both marked, and of one way."""
    return marked[:-1] & marked[1:] & (way[:-1] == way[1:])


def _rough_places_m(lonlat: Floats, is_placed: Bools) -> tuple[Floats, Floats]:
    lon, lat = np.quantile(lonlat[is_placed][:: 1 + len(lonlat) // 1000], 0.5, 0, method="lower")
    east = (lonlat[:, 0] - lon + 180) % 360 - 180
    return east * _M_PER_DEGREE * np.cos(np.radians(lat)), (lonlat[:, 1] - lat) * _M_PER_DEGREE


def _frame(lonlat: Floats, node_ids: Ints, fitted: Bools, source: str) -> Frame:
    lon, lat = lonlat[fitted].T
    if np.ptp(lon) > 180:  # across the date line
        lon = lon % 360
    frame = Frame.fitted(WGS84, (lon.min(), lat.min(), lon.max(), lat.max()))
    if frame.distortion > MAX_DISTORTION:
        far = np.hypot(*_rough_places_m(lonlat, fitted))[fitted].argmax()
        lon, lat = lonlat[fitted][far]
        raise InputError(
            f"{source}: covers too much of the globe, out to node {node_ids[fitted][far]} at "
            f"{lon:.7g},{lat:.7g}; correct that node, or cut out a smaller area"
        )
    return frame


def _in_world(frame: Frame, lonlat: Floats) -> Floats:
    xy_m, middle = np.empty_like(lonlat), frame.to_map(0.0, 0.0)[0]
    for first in range(0, len(lonlat), BATCH_ROWS):
        lon, lat = lonlat[first : first + BATCH_ROWS].T
        lon = lon - 360 * np.round((lon - middle) / 360)
        xy_m[first : first + BATCH_ROWS] = np.column_stack(frame.to_world(lon, lat))
    return xy_m


def _time_ferries(lines: Lines, way: Int32s, share: Floats) -> None:
    """A crossing that states its duration goes at the speed that this takes."""
    line, sense = np.nonzero(lines.directions["duration_s"] > 0)
    length_m = np.bincount(way, lines.along_m[lines.last])[way[line]] / share[way[line]]
    timed = lines.directions[line, sense]
    speed_mps = np.where(length_m > 0, length_m / timed["duration_s"], timed["speed_mps"])
    lines.directions["speed_mps"][line, sense] = speed_mps
