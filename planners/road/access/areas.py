"""Where users' shapes lie on the roads: no-go shapes, and areas with a surface of their own."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.errors import InputError
from planners.road.spans import EdgeSpan, Patch
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs
from roadnet.tables import DEFAULT_LANE_WIDTH_M

if TYPE_CHECKING:
    from terrain.frames.frame import Frame
    from terrain.surfaces.layers import SurfaceArea

_REACH_M = DEFAULT_LANE_WIDTH_M / 2 + 0.1
"""A shape this near a lane's centre line touches it. A point on a street closes both its sides."""
_MARGIN_M = 1000.0
"""Shapes are clipped this far from the roads, as a world frame holds only near its map."""
_SAME_SHARE = 1e-7


def whole_edges(edges: Ints) -> Records:
    spans = EdgeSpan.zeros(len(edges))
    spans["edge"], spans["end"] = edges, 1.0
    return spans


def merged(tables: Sequence[Records]) -> Records:
    """The `EdgeSpan`s that cover what any of these do."""
    spans = np.concatenate([EdgeSpan.zeros(0), *tables], dtype=EdgeSpan.dtype)
    spans = spans[np.lexsort((spans["start"], spans["edge"]))]
    start, end = _on_one_line(spans)
    covered = np.append(-1.0, np.maximum.accumulate(end))
    first = np.flatnonzero(start > covered[:-1] + _SAME_SHARE)
    result = spans[first]
    if len(first):
        result["end"] = np.maximum.reduceat(spans["end"], first)
    return result


def _on_one_line(spans: Records) -> tuple[Floats, Floats]:
    """Starts and ends, with the edges laid one after another and gaps between them."""
    return 2.0 * spans["edge"] + spans["start"], 2.0 * spans["edge"] + spans["end"]


def touched_spans(graph: LaneGraph, shape: Any, frame: "Frame") -> Records:
    """The parts of edges of which a shapely geometry, in map coordinates, touches any lane."""
    import shapely

    if not isinstance(shape, shapely.Geometry):
        raise InputError(f"{str(shape)[:60]} is not a shapely geometry")
    near = shapely.make_valid(shape) & shapely.box(*graph.map_bounds(_MARGIN_M, frame))
    reach = shapely.transform(near, frame.to_world, interleaved=False).buffer(_REACH_M, quad_segs=4)
    segment, lane = _segments_near(graph, reach.bounds)
    ends = graph.points[np.column_stack([segment, segment + 1])]
    lines = shapely.linestrings(np.stack([ends["x_m"], ends["y_m"]], axis=-1))
    shapely.prepare(reach)
    is_inside = shapely.contains(reach, lines)
    crossing = np.flatnonzero(shapely.intersects(reach, lines) & ~is_inside)
    parts, owner = shapely.get_parts(lines[crossing] & reach, return_index=True)
    is_line = shapely.length(parts) > 0
    parts, owner = parts[is_line], crossing[owner[is_line]]
    part_ends = shapely.get_point(parts[:, None], [0, -1])
    cut = shapely.line_locate_point(lines[owner, None], part_ends, normalized=True)

    row = np.append(np.flatnonzero(is_inside), owner)
    along = np.vstack([np.tile([0.0, 1.0], (is_inside.sum(), 1)), np.sort(cut, axis=1)])
    s_m = ends["s_m"][row, :1] + along * np.diff(ends["s_m"][row])
    shares = s_m / np.maximum(graph.lanes["length_m"][lane[row], None], 1e-9)
    spans = EdgeSpan.zeros(len(row))
    spans["edge"] = graph.lanes["edge"][lane[row]]
    spans["start"], spans["end"] = np.clip(shares, 0.0, 1.0).T
    return merged([spans])


def _segments_near(graph: LaneGraph, bounds_m: Sequence[float]) -> tuple[Ints, Ints]:
    """Those in the grid's cells that the box meets, and one more all round: (point row, lane)."""
    grid = graph.grid
    corners = (np.reshape(bounds_m, (2, 2)) - (grid.west_m, grid.south_m)) // grid.cell_m
    corners = np.nan_to_num(corners, nan=-2.0) + np.array([[-1], [2]])
    (west, south), (east, north) = np.clip(corners, 0, (grid.columns, grid.rows)).astype(np.int64)
    cells = np.arange(south, north) * grid.columns
    first, end = grid.first_entry[cells + west], grid.first_entry[cells + east]
    entry = gather_runs(first, end - first)[1]
    segment, once = np.unique(grid.segment[entry], return_index=True)
    return segment.astype(np.int64), grid.lane[entry[once]].astype(np.int64)


def surface_patches(graph: LaneGraph, areas: "Sequence[SurfaceArea]", frame: "Frame") -> Records:
    """`Patch`es. Later areas lie on top, and keep what they do not set from those below."""
    covered = [_on_one_line(touched_spans(graph, area.geometry, frame)) for area in areas]
    cuts = np.unique(np.concatenate([[], *(end for ends in covered for end in ends)]))
    patches = Patch.zeros(max(len(cuts) - 1, 0))
    patches[:] = (0, 0.0, 0.0, math.nan, math.nan, math.nan)
    is_covered = np.zeros(len(patches), bool)
    for area, (start, end) in zip(areas, covered, strict=True):
        first = cuts.searchsorted(start)
        rows = gather_runs(first, cuts.searchsorted(end) - first)[1]
        is_covered[rows] = True
        speed_mps = 0.0 if area.risk == 1 else area.speed_limit_mps
        given = {"speed_mps": speed_mps, "rolling": area.rolling_coefficient, "grip": area.grip}
        for name, value in given.items():
            if value is not None:
                patches[name][rows] = value
    patches["edge"] = cuts[:-1] // 2
    patches["start"], patches["end"] = (at - 2.0 * patches["edge"] for at in (cuts[:-1], cuts[1:]))
    return patches[is_covered]
