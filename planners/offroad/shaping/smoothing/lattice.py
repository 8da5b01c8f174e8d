"""Refines a line by dynamic programming on a lattice, where cells are wider than the vehicle.

Each knot may step to a few places on either side, and the Viterbi algorithm picks the cheapest
chain of them, bends included. Passes with ever smaller steps follow, as in discrete differential
dynamic programming. Unlike a descent along the gradient, it sees across the ground's creases, and
so leaves a patch that is too steep by its best side. All costs are in level metres.
"""

import math
from typing import Annotated

from navcore.arrays import Bytes, Floats, Record, Records
from navcore.kernels.jit import inline, kernel
from planners.offroad.shaping.envelope import excess_slope
from planners.offroad.shaping.scene import PlanningScene, class_at, ground_at
from planners.offroad.shaping.smoothing.chords import (
    BEYOND,
    PER_EXCESS,
    SHORTEST_REPAIR_M,
    Terms,
    chord_cost,
    hazards_near,
)
from planners.offroad.shaping.smoothing.elastic_band import BENDING, LOCK, LOCK_ONSET, evenly_spaced
from plant.constants import GRAVITY_MPS2
from plant.governors import cornering_accel
from terrain.sampling import cell_at

PLACES = 5
MIDDLE = PLACES // 2
LEVELS = (
    (3.0, ((0.3, 2), (0.15, 1))),
    (1.7, ((0.25, 2), (0.12, 1))),
    (1.0, ((0.2, 1), (0.08, 1), (0.025, 1))),
)
"""The knots' spacing as a multiple of the last. For each pass at it, a step as a share of the
spacing, and how many of them a knot may take to either side."""
OFF_THE_RASTER = 1e6
"""For each cell by which a knot lies past the outer ones, where a raster continues level."""


class LatticePoint(Record):
    x_m: float
    y_m: float
    east_slope: float
    north_slope: float
    toll: float


class Chord(Record):
    """From a place of the station before."""

    east_m: float
    north_m: float
    run_m: float
    total: float  # of the cheapest chain that ends with it


class Station(Record):
    places: Annotated[Records, LatticePoint, PLACES]
    earlier: Annotated[Bytes, PLACES, PLACES]  # by chord: where the chord before it begins
    reach: int  # the places in use, on either side of the middle
    kind: int
    is_steep: bool


def refined(scene: PlanningScene, terms: Terms, line: Floats, spacing_m: float) -> Floats:
    """The control points [knots, 2] of a spline near `line`, between the same ends."""
    chords = Chord.zeros((2, PLACES, PLACES))
    for multiple, passes in LEVELS:
        line, apart_m = evenly_spaced(line, multiple * spacing_m)
        stations = Station.zeros(len(line))
        for step, reach in passes:
            _improve(scene, terms, line, step * apart_m, reach, stations, chords)
    return line


@kernel
def _improve(
    scene: PlanningScene,
    terms: Terms,
    line: Floats,
    step_m: float,
    reach: int,
    stations: Records,
    chords: Records,
) -> None:
    """One pass. `chords` is scratch space: [this station or the last, from, to]."""
    last = len(line) - 1
    for i in range(last + 1):
        stations[i].reach = reach if 0 < i < last else 0
        _lay_out(scene, line, i, step_m, stations[i])
    for i in range(1, last + 1):
        before, station, leaving = stations[i - 1], stations[i], chords[i & 1]
        _price_chords(scene, terms, before, station, step_m, leaving)
        if i > 1:
            _join(scene, terms, (stations[i - 2], before, station), chords[1 - (i & 1)], leaving)
    here = after = MIDDLE
    for place in _in_use(stations[last - 1]):
        if chords[last & 1, place, after].total < chords[last & 1, here, after].total:
            here = place
    for i in range(last - 1, 0, -1):
        line[i, 0], line[i, 1] = stations[i].places[here].x_m, stations[i].places[here].y_m
        here, after = stations[i + 1].earlier[here, after] + 0, here


@inline
def _in_use(station: Station) -> range:
    return range(MIDDLE - station.reach, MIDDLE + station.reach + 1)


@inline
def _lay_out(scene: PlanningScene, line: Floats, i: int, step_m: float, station: Station) -> None:
    before, after = max(i - 1, 0), min(i + 1, len(line) - 1)
    east, north = line[after, 0] - line[before, 0], line[after, 1] - line[before, 1]
    share = step_m / max(math.sqrt(east**2 + north**2), 1e-9)
    rows, cols = scene.blocked.shape
    for j in _in_use(station):
        place, aside = station.places[j], (j - MIDDLE) * share
        place.x_m, place.y_m = line[i, 0] - aside * north, line[i, 1] + aside * east
        _, place.east_slope, place.north_slope = ground_at(scene.ground, place.x_m, place.y_m)
        row, col = cell_at(scene.ground.cells, place.x_m, place.y_m)
        outside = max(-row, row - rows + 1, -col, col - cols + 1, 0.0)
        place.toll = OFF_THE_RASTER * outside
    for j in _in_use(station):  # a line that begins out there may stay as far out as it is
        if j != MIDDLE:
            station.places[j].toll = max(station.places[j].toll - station.places[MIDDLE].toll, 0.0)
    station.places[MIDDLE].toll = 0.0
    station.kind = class_at(scene.ground, line[i, 0], line[i, 1])


@inline
def _price_chords(
    scene: PlanningScene,
    terms: Terms,
    before: Station,
    station: Station,
    step_m: float,
    chords: Records,
) -> None:
    first, second = before.places[MIDDLE], station.places[MIDDLE]
    centre = 0.5 * (first.x_m + second.x_m), 0.5 * (first.y_m + second.y_m)
    reach_m = math.sqrt((first.x_m - centre[0]) ** 2 + (first.y_m - centre[1]) ** 2)
    reach_m += max(before.reach, station.reach) * step_m + terms.weights.margin_m
    hazards = hazards_near(scene, terms, centre, reach_m + scene.body.half_width_m)
    station.is_steep = hazards.steep
    for a in _in_use(before):
        for b in _in_use(station):
            start, end, chord = before.places[a], station.places[b], chords[a, b]
            chord.east_m, chord.north_m = end.x_m - start.x_m, end.y_m - start.y_m
            chord.run_m = max(math.sqrt(chord.east_m**2 + chord.north_m**2), 1e-6)
            ends = (start.x_m, start.y_m), (end.x_m, end.y_m)
            cost, penalty = chord_cost(scene, terms, ends[0], ends[1], hazards)
            chord.total = cost + penalty + end.toll


@inline
def _join(
    scene: PlanningScene,
    terms: Terms,
    stations: tuple[Station, Station, Station],
    arriving: Records,
    leaving: Records,
) -> None:
    """Add to each chord that leaves the middle station the cheapest chain that arrives there."""
    first, before, station = stations
    for b in _in_use(before):
        for c in _in_use(station):
            least, out = math.inf, leaving[b, c]
            for a in _in_use(first):
                into = arriving[a, b]
                if into.total < least:
                    total = into.total + _bend_cost(scene, terms, before, b, into, out)
                    if total < least:
                        least, station.earlier[b, c] = total, a
            out.total += least


@inline
def _bend_cost(
    scene: PlanningScene, terms: Terms, station: Station, at: int, into: Chord, out: Chord
) -> float:
    """For the tyres' drag, the time lost, and the headings that the turn passes through."""
    body, weights, place = scene.body, terms.weights, station.places[at]
    # The direction and curvature that a cubic B-spline has at this knot.
    east, north = into.east_m + out.east_m, into.north_m + out.north_m
    per_across = 1 / max(math.sqrt(east**2 + north**2), 1e-6)
    cos, sin, run_m = east * per_across, north * per_across, 0.5 * (into.run_m + out.run_m)
    turning = 8 * (into.east_m * out.north_m - into.north_m * out.east_m) * per_across**3
    # A line that doubles back on itself has no cross product, but is no less bent.
    curvature = max(abs(turning), (2 * run_m * per_across - 1) / run_m)
    along = place.east_slope * cos + place.north_slope * sin
    side = place.north_slope * cos - place.east_slope * sin

    per_m = BENDING * (curvature / body.easy_curvature_per_m) ** 2
    per_m += LOCK * max(curvature / body.max_curvature_per_m - LOCK_ONSET, 0.0) ** 2
    asked_mps2 = weights.bend_mps**2 * curvature
    left_mps2 = cornering_accel(weights.lateral_mps2, GRAVITY_MPS2 * side)
    left_mps2 = min(left_mps2, weights.usual_lateral_mps2)
    if asked_mps2 > left_mps2:
        per_m += weights.slowing * (math.sqrt(asked_mps2 / left_mps2) - 1)
    if station.is_steep:
        along += 0.5 * turning * body.wheelbase_m * side  # the front wheels point further round
        excess = excess_slope(terms.envelope, station.kind, along, side)
        if excess > 0.0:
            return run_m * per_m + BEYOND * SHORTEST_REPAIR_M * (1 + PER_EXCESS * excess)
    return run_m * per_m
