"""Drapes a network on a raster, or smooths the heights that it came with."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from navcore.arrays import Bools, Floats
from navcore.errors import InputError, warn
from roadnet.graph import LaneGraph
from roadnet.heights.centrelines import Centrelines, build_centrelines
from roadnet.heights.fit import ProfileFit, station_lengths_m
from roadnet.heights.placement import Placement
from roadnet.heights.report import HeightReport, SteepEdge
from roadnet.heights.transfer import with_station_heights
from roadnet.streets import lane_ends
from roadnet.tables import EdgeKind, Structure
from terrain.heights import Terrain

SMOOTHING_RANGE_M = (4.0, 120.0)
_SMOOTHING_PER_CELL = 0.8
_SMOOTHING_PER_NOISE = 15.0
"""Metres of smoothing per metre RMS by which a first fit has to move the heights."""
_WORTH_REFITTING = 1.5
_SPACING_RANGE_M = (5.0, 20.0)
_MAX_STATIONS = 2_000_000

USUAL_GRADES = {
    "motorway": 0.08,
    "trunk": 0.10,
    "primary": 0.11,
    "secondary": 0.13,
    "tertiary": 0.15,
}
"""By road class: the grade beyond which a coarse raster is more likely wrong than right."""
USUAL_MINOR_GRADE = 0.20

_CLIFF_M, _CLIFF_GRADE = 3.0, 1.0
_STEEPEST_LISTED = 10
_WARNED_FRACTION = 0.001

Sampler = Callable[[Centrelines], tuple[Floats, Bools]]
"""Gives the stations' heights, NaN where unknown, and whether each lies within the source."""


def drape(graph: LaneGraph, terrain: Terrain, smoothing_m: float | None = None) -> LaneGraph:
    """A copy with heights from a raster, and a `height_report`. Only points and heights change.

    The smoothing length follows from the raster's cell size and noise unless it is given.
    """
    placement = Placement.find(graph, terrain)

    def sample(centrelines: Centrelines) -> tuple[Floats, Bools]:
        x, y = placement.to_raster(centrelines.xyz_m[:, 0], centrelines.xyz_m[:, 1])
        return terrain.heights_at(x, y), terrain.grid.covers(x, y)

    least_m = _SMOOTHING_PER_CELL * float(np.mean(terrain.grid.cell_size_m))
    return _fitted(graph, sample, terrain.name, least_m, smoothing_m)


def smooth_heights(graph: LaneGraph, smoothing_m: float | None = None) -> LaneGraph:
    """As `drape`, from the network's own heights. A network without any is returned as it is."""
    if not graph.has_heights:
        return graph
    own = _without_missing_heights(graph)

    def sample(centrelines: Centrelines) -> tuple[Floats, Bools]:
        return centrelines.xyz_m[:, 2], np.ones(len(centrelines.xyz_m), np.bool_)

    return _fitted(own, sample, graph.source, 0.0, smoothing_m)


def _without_missing_heights(graph: LaneGraph) -> LaneGraph:
    """SUMO writes 0 for an unknown height. Where cliffs show that, 0 becomes NaN throughout.

    A junction at 0 takes the height of a road that ends there.
    """
    points, junctions, (first, last) = graph.points.copy(), graph.junctions.copy(), lane_ends(graph)
    rise_m = np.abs(np.diff(points["z_m"], append=0.0))
    cliff = (rise_m > _CLIFF_M) & (np.abs(points["grade"]) > _CLIFF_GRADE)
    cliff[last] = False
    is_zero = points["z_m"] == 0
    if (cliff & (is_zero | np.roll(is_zero, -1))).any():
        points["z_m"][is_zero] = np.nan
    road = np.flatnonzero(graph.lane_kinds == EdgeKind.NORMAL)
    for end, point in (("from_junction", first), ("to_junction", last)):
        junction = graph.edges[end][graph.lanes["edge"][road]]
        unset = graph.junctions["z_m"][junction] == 0
        junctions["z_m"][junction[unset]] = points["z_m"][point[road[unset]]]
    return replace(graph, points=points, junctions=junctions)


def _fitted(
    graph: LaneGraph, sample: Sampler, source: str, least_m: float, smoothing_m: float | None
) -> LaneGraph:
    if smoothing_m is not None and not 1 <= smoothing_m <= 1000:
        raise InputError(f"the smoothing length is {smoothing_m} m; give one from 1 to 1000")
    road_m = graph.lanes["shape_length_m"][graph.edges["first_lane"]]
    road_m = road_m[graph.edges["kind"] == EdgeKind.NORMAL]
    if not len(road_m):
        raise InputError(f"{graph.source}: holds no roads to give heights to")
    spacing_m = np.clip((smoothing_m or least_m) / 2, *_SPACING_RANGE_M)
    centrelines = build_centrelines(graph, max(spacing_m, road_m.sum() / _MAX_STATIONS))
    measured_m, within = sample(centrelines)
    if np.isnan(measured_m).all():
        raise InputError(f"{source}: has only voids under {graph.source}; give another raster")
    on_structure = graph.edges["structure"][centrelines.step_edge] != Structure.GROUND
    fit = ProfileFit(centrelines, measured_m, on_structure)
    heights_m, smoothing_m = _profile(
        fit, _usual_grades(graph)[centrelines.step_edge], least_m, smoothing_m
    )
    draped = with_station_heights(graph, centrelines, heights_m)

    ground_m = station_lengths_m(centrelines, ~on_structure)
    known = np.isfinite(measured_m)
    parts_m = [ground_m @ known, ground_m @ (within & ~known), ground_m @ ~within]
    covered, void, outside, structure = (
        float(part_m / max(centrelines.step_m.sum(), 1.0))
        for part_m in (*parts_m, centrelines.step_m @ on_structure)
    )
    if void + outside > _WARNED_FRACTION:
        warn(
            f"{source}: has no heights for {void + outside:.1%} of the roads' length "
            f"({outside:.1%} outside it, {void:.1%} in voids); those roads run evenly between "
            "the nearest heights, and level beyond the last"
        )
    change_m, steepest = fit.rms_error_m(heights_m), _steepest_edges(draped)
    report = HeightReport(
        source, covered, void, outside, structure, smoothing_m, change_m, steepest
    )
    return replace(draped, height_report=report)


def _profile(
    fit: ProfileFit, usual_grade: Floats, least_m: float, asked_m: float | None
) -> tuple[Floats, float]:
    """The stations' heights, and the smoothing length that was used."""
    if fit.is_evenly_steep(usual_grade):
        usual_grade = np.full_like(usual_grade, _CLIFF_GRADE)
    smoothing_m = asked_m or float(np.clip(least_m, *SMOOTHING_RANGE_M))
    heights_m = fit.solve(smoothing_m, usual_grade)
    needed_m = min(_SMOOTHING_PER_NOISE * fit.rms_error_m(heights_m), SMOOTHING_RANGE_M[1])
    if asked_m or needed_m <= _WORTH_REFITTING * smoothing_m:
        return heights_m, smoothing_m
    return fit.solve(needed_m, usual_grade), needed_m


def _usual_grades(graph: LaneGraph) -> Floats:
    """Per edge. A type reads "highway.primary_link", or several of those joined by "|"."""
    by_type = {
        kind: next((g for name, g in USUAL_GRADES.items() if name in kind), USUAL_MINOR_GRADE)
        for kind in set(graph.edge_types)
    }
    return np.array([by_type[kind] for kind in graph.edge_types])


def _steepest_edges(graph: LaneGraph) -> tuple[SteepEdge, ...]:
    lane = np.repeat(np.arange(len(graph.lanes)), graph.lanes["point_count"])
    grade = np.where(graph.lane_kinds[lane] == EdgeKind.NORMAL, abs(graph.points["grade"]), -np.inf)
    order = np.argsort(-grade, kind="stable")
    edge = graph.lanes["edge"][lane[order]]
    found = []
    for place in np.sort(np.unique(edge, return_index=True)[1])[:_STEEPEST_LISTED]:
        point = graph.points[order[place]]
        if np.isfinite(grade[order[place]]):
            x, y = map(float, graph.frame.to_map(point["x_m"], point["y_m"]))
            names = graph.edge_ids[edge[place]], graph.edge_names[edge[place]]
            found.append(SteepEdge(*names, float(grade[order[place]]), x, y))
    return tuple(found)
