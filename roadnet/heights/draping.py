"""Drapes a network on a raster, or smooths the heights that it came with."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Records
from navcore.errors import InputError, warn
from navcore.jobs import current_job
from navcore.memory import release_freed_memory
from roadnet.graph import LaneGraph
from roadnet.heights.centrelines import Centrelines, build_centrelines
from roadnet.heights.fit import ProfileFit
from roadnet.heights.hills import HeightSource, find_hills
from roadnet.heights.placement import Placement
from roadnet.heights.report import HeightReport, SteepEdge
from roadnet.heights.stations import Stations, station_lengths_m
from roadnet.heights.transfer import with_station_heights
from roadnet.runs import BATCH_ROWS
from roadnet.streets import lane_ends, twin_edges
from roadnet.tables import NONE, EdgeKind, Structure
from terrain.heights import Terrain

SMOOTHING_RANGE_M = (4.0, 120.0)
_SMOOTHING_PER_CELL = 0.8
_SMOOTHING_PER_NOISE = 15.0
"""Metres of smoothing per metre RMS by which a first fit has to move the heights."""
_WORTH_REFITTING = 1.5
_SPACING_RANGE_M = (5.0, 20.0)
_AMPLE_STATIONS = 500_000
"""A larger network has them farther apart, up to the top of the range or half the smoothing."""
_MAX_STATIONS = 20_000_000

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
_SAME_GRADE = 0.005
_STEEPEST_LISTED = 10
_WARNED_FRACTION = 0.001

Sampler = Callable[[Floats], tuple[Floats, Bools]]
"""For rows of x, y, z: the heights, NaN where unknown, and whether each lies within the source."""


class _Source(NamedTuple):
    name: str
    sample: Sampler
    cell_m: float = 0.0
    """Of a raster."""


class _Profile(NamedTuple):
    heights_m: Floats
    """Per station."""
    sure_grade: Floats
    """Per step: the signed grade of a real hill, or 0."""
    smoothing_m: float
    """The mean over the tiles."""


def drape(
    graph: LaneGraph, terrain: Terrain, smoothing_m: float | None = None, consume: bool = False
) -> LaneGraph:
    """A copy with heights from a raster, and a `height_report`. Nothing moves sideways.

    The smoothing length follows from the raster's cell size and noise unless it is given. To
    `consume` the graph saves a copy of its largest tables, and leaves it unfit for use.
    """
    placement = Placement.find(graph, terrain)

    def sample(places_m: Floats) -> tuple[Floats, Bools]:
        x, y = placement.to_raster(places_m[:, 0], places_m[:, 1])
        return terrain.heights_at(x, y), terrain.grid.covers(x, y)

    cell_m = float(np.mean(terrain.grid.cell_size_m))
    return _fitted(graph, _Source(terrain.name, sample, cell_m), smoothing_m, consume)


def smooth_heights(graph: LaneGraph, smoothing_m: float | None = None) -> LaneGraph:
    """As `drape`, from the network's own heights. A network without any is returned as it is."""
    if not graph.has_heights:
        return graph

    def sample(places_m: Floats) -> tuple[Floats, Bools]:
        return places_m[:, 2], np.ones(len(places_m), np.bool_)

    return _fitted(_without_missing_heights(graph), _Source(graph.source, sample), smoothing_m)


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
    graph: LaneGraph, source: _Source, smoothing_m: float | None, consume: bool = False
) -> LaneGraph:
    if smoothing_m is not None and not 1 <= smoothing_m <= 1000:
        raise InputError(f"the smoothing length is {smoothing_m} m; give one from 1 to 1000")
    graph = replace(graph, twins=twin_edges(graph))
    least_m = smoothing_m or _SMOOTHING_PER_CELL * source.cell_m
    lines = build_centrelines(graph, _spacing_m(graph, least_m))
    batches = np.split(lines.xyz_m, range(BATCH_ROWS, len(lines.xyz_m), BATCH_ROWS))
    measured_m, within = map(np.concatenate, zip(*map(source.sample, batches), strict=True))
    if np.isnan(measured_m).all():
        raise InputError(f"{source.name}: has only voids under {graph.source}; give another raster")
    structure = graph.edges["structure"][lines.step_edge]
    fractions = _cover(lines, structure, np.isfinite(measured_m), within, source.name)

    stations = Stations.of(lines, measured_m, structure != Structure.GROUND)
    release_freed_memory()
    profile = _profile(stations, _usual_grades(graph)[lines.step_edge], source, smoothing_m)
    road_m = stations.weights_m * stations.is_measured
    squares = road_m @ (profile.heights_m - stations.target_m) ** 2
    change_m = float(np.sqrt(squares / road_m.sum())) if road_m.any() else 0.0

    draped = with_station_heights(graph, lines, profile.heights_m, consume)
    steepest = _steepest_edges(draped)
    report = HeightReport(source.name, *fractions, profile.smoothing_m, change_m, steepest)
    edges = _with_hills(draped, lines, profile.sure_grade)
    return replace(draped, edges=edges, height_report=report)


def _spacing_m(graph: LaneGraph, smoothing_m: float) -> float:
    edges = graph.edges
    is_road = (edges["kind"] == EdgeKind.NORMAL) & (edges["structure"] != Structure.FERRY)
    if not is_road.any():
        raise InputError(f"{graph.source}: holds no roads to give heights to")
    is_road &= twin_edges(graph) < np.arange(len(edges))  # each street once
    road_m = graph.lanes["shape_length_m"][edges["first_lane"][is_road]].sum()
    finest_m = np.clip(smoothing_m / 2, *_SPACING_RANGE_M)
    widest_m = max(_SPACING_RANGE_M[1], min(smoothing_m, SMOOTHING_RANGE_M[1]) / 2)
    return float(max(np.clip(road_m / _AMPLE_STATIONS, finest_m, widest_m), road_m / _MAX_STATIONS))


def _cover(
    lines: Centrelines, structure: Records, known: Bools, within: Bools, source: str
) -> tuple[float, float, float, float]:
    """The fractions of a `HeightReport`."""
    ground_m = station_lengths_m(lines, structure == Structure.GROUND)
    parts_m = [ground_m @ known, ground_m @ (within & ~known), ground_m @ ~within]
    parts_m.append(lines.step_m @ np.isin(structure, (Structure.TUNNEL, Structure.BRIDGE)))
    total_m = max(lines.step_m @ (structure != Structure.FERRY), 1.0)
    covered, void, outside, carried = (float(part_m / total_m) for part_m in parts_m)
    if void + outside > _WARNED_FRACTION:
        warn(
            f"{source}: has no heights for {void + outside:.1%} of the roads' length "
            f"({outside:.1%} outside it, {void:.1%} in voids); those roads run evenly between "
            "the nearest heights, and level beyond the last"
        )
    return covered, void, outside, carried


def _profile(
    stations: Stations, usual_grade: Floats, source: _Source, asked_m: float | None
) -> _Profile:
    heights_m, sure_grade = np.full(len(stations.rows), np.nan), np.zeros(len(usual_grade))
    smoothings_m: list[float] = []
    sizes: list[int] = []
    for tile, own in stations.tiles(heights_m):
        current_job().progress("Draping roads (%)", 100 * sum(sizes) / len(heights_m), 100)
        fit = ProfileFit(tile, heights_m[tile.rows])
        fitted = _tile_profile(fit, usual_grade[tile.step_rows], source, asked_m)
        own = own & np.isnan(heights_m[tile.rows])
        heights_m[tile.rows[own]] = fitted.heights_m[own]
        steps = own[tile.step_ends[:, 0]]
        sure_grade[tile.step_rows[steps]] = fitted.sure_grade[steps]
        smoothings_m.append(fitted.smoothing_m)
        sizes.append(int(own.sum()))
    return _Profile(heights_m, sure_grade, float(np.divide(sizes, sum(sizes)) @ smoothings_m))


def _tile_profile(
    fit: ProfileFit, usual_grade: Floats, source: _Source, asked_m: float | None
) -> _Profile:
    least_m = float(np.clip(_SMOOTHING_PER_CELL * source.cell_m, *SMOOTHING_RANGE_M))
    is_evenly_steep = fit.is_evenly_steep(usual_grade)
    smooth_m, sure_grade = fit.smoothed(least_m), np.zeros(len(usual_grade))
    if source.cell_m:
        ground = HeightSource(source.cell_m, lambda xy_m: source.sample(xy_m)[0])
        hills = find_hills(fit.stations, smooth_m, usual_grade, ground)
        usual_grade[hills.steps], sure_grade[hills.steps] = np.abs(hills.grade), hills.least_grade
    if is_evenly_steep:
        usual_grade = np.maximum(usual_grade, _CLIFF_GRADE)
    if not (smoothing_m := asked_m):
        heights_m = fit.refined(smooth_m, least_m, usual_grade)
        smoothing_m = min(_SMOOTHING_PER_NOISE * fit.rms_error_m(heights_m), SMOOTHING_RANGE_M[1])
        if smoothing_m <= _WORTH_REFITTING * least_m:
            return _Profile(heights_m, sure_grade, least_m)
    heights_m = fit.refined(fit.smoothed(smoothing_m), smoothing_m, usual_grade)
    return _Profile(heights_m, sure_grade, smoothing_m)


def _usual_grades(graph: LaneGraph) -> Floats:
    """Per edge. A type reads "highway.primary_link", or several of those joined by "|"."""
    usual = graph.edge_types.mapped(
        lambda kind: next((g for n, g in USUAL_GRADES.items() if n in kind), USUAL_MINOR_GRADE)
    )
    signed = np.maximum(graph.edges["max_climb"], graph.edges["max_descent"])
    return np.where(graph.edges["structure"] == Structure.FERRY, np.inf, np.maximum(usual, signed))


def _with_hills(graph: LaneGraph, lines: Centrelines, sure_grade: Floats) -> Records:
    """The edges, with the grades of the real hills that smoothing has left less steep."""
    if not len(steps := np.flatnonzero(sure_grade)):
        return graph.edges
    edges, edge, grade = graph.edges.copy(), lines.step_edge[steps], sure_grade[steps]
    twin = twin_edges(graph)[edge]
    edge, grade = np.append(edge, twin[twin != NONE]), np.append(grade, -grade[twin != NONE])
    lane = edges["first_lane"][edge]
    for column, sign in (("max_climb", 1), ("max_descent", -1)):
        shown = np.maximum.reduceat(sign * graph.points["grade"], graph.lanes["first_point"])[lane]
        hidden = sign * grade > np.maximum(shown, 0.0) + _SAME_GRADE
        np.maximum.at(edges[column], edge[hidden], sign * grade[hidden])
    return edges


def _steepest_edges(graph: LaneGraph) -> tuple[SteepEdge, ...]:
    lanes, grades = graph.lanes, np.abs(graph.points["grade"])
    by_lane = np.maximum.reduceat(grades, lanes["first_point"])
    by_edge = np.maximum.reduceat(by_lane, graph.edges["first_lane"])
    roads = np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL)
    found = []
    for edge in roads[np.argsort(-by_edge[roads], kind="stable")[:_STEEPEST_LISTED]].tolist():
        lane = lanes[max(graph.edge_lanes(edge), key=by_lane.__getitem__)]
        row = lane["first_point"] + grades[lane["first_point"] :][: lane["point_count"]].argmax()
        x, y = map(float, graph.frame.to_map(graph.points["x_m"][row], graph.points["y_m"][row]))
        names = graph.edge_ids[edge], graph.edge_names[edge]
        found.append(SteepEdge(*names, float(grades[row]), x, y))
    return tuple(found)
