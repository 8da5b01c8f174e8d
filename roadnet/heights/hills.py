"""Tells a real hill from a raster's noise, so that smoothing does not make it look drivable.

A stretch that is steeper than its class of road usually is counts as real if it is several cells
long, and gains more height than the usual grade and the errors of the heights can account for.
The errors are the scatter about the profile, and how far the ground beside the road lies above
or below it: on a valley's side, a slight shift between road and raster makes up hills.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from navcore.arrays import Floats, Ints
from roadnet.heights.stations import Stations

_LEAST_CELLS = 5.0
"""The edge of a forest or of a building, which is a step in a surface model, spans fewer."""
_LEAST_LENGTH_M = 30.0
_EARTHWORKS_M = 3.0
"""A cutting or an embankment that the raster may lack."""
_SCATTERS, _SIDE_DROPS = 3.0, 2.0
"""How many of each error are allowed for; chosen so that Andorra's roads on SRTM stay open."""


class HeightSource(NamedTuple):
    cell_m: float
    heights_m: Callable[[Floats], Floats]
    """At rows of x and y in the network's frame."""


class Hills(NamedTuple):
    steps: Ints
    grade: Floats
    """Signed, along the step."""
    least_grade: Floats
    """The same, but no steeper than the mean of its hill: what can be counted on."""


def find_hills(
    stations: Stations, smooth_m: Floats, usual_grade: Floats, ground: HeightSource
) -> Hills:
    """`smooth_m` is the plain spline through the stations; `usual_grade` is per step."""
    start, end = stations.step_ends.T
    grade = (smooth_m[end] - smooth_m[start]) / stations.step_m
    steps = np.flatnonzero(
        (np.abs(grade) > usual_grade) & stations.measured_steps() & ~stations.on_structure
    )
    if not len(steps):
        return Hills(steps, grade[steps], grade[steps])
    hill = _stretches(stations, steps, grade)
    start, end, step_m, grade = start[steps], end[steps], stations.step_m[steps], grade[steps]

    def mean(values: Floats, weights: Floats = step_m) -> Floats:
        return np.bincount(hill, values * weights) / np.bincount(hill, weights)

    # Roads that fork on a hill add to its length, but not to its height.
    top_m, foot_m = np.full(hill.max() + 1, -np.inf), np.full(hill.max() + 1, np.inf)
    np.maximum.at(top_m, hill, np.maximum(smooth_m[start], smooth_m[end]))
    np.minimum.at(foot_m, hill, np.minimum(smooth_m[start], smooth_m[end]))
    length_m = (top_m - foot_m) / mean(np.abs(grade))
    excess_m = top_m - foot_m - mean(usual_grade[steps]) * length_m

    scatter_m = np.sqrt(mean((smooth_m[start] - stations.target_m[start]) ** 2))
    side_m = mean(_side_drops_m(stations, start, end, ground))
    is_real = excess_m > _EARTHWORKS_M + _SCATTERS * scatter_m + _SIDE_DROPS * side_m
    is_real &= length_m > max(_LEAST_CELLS * ground.cell_m, _LEAST_LENGTH_M)
    typical = mean(np.abs(grade), np.abs(grade) * step_m)[hill]
    real = is_real[hill]
    return Hills(steps[real], grade[real], grade.clip(-typical, typical)[real])


def _stretches(stations: Stations, steps: Ints, grade: Floats) -> Ints:
    """Numbers the steep `steps` by the stretch of road, all up or all down, that they are in."""
    place = np.full(len(grade), -1)
    place[steps] = np.arange(len(steps))
    pairs, along = place[stations.bends], grade[stations.bends] * stations.bend_signs
    pairs = pairs[(np.minimum(*pairs.T) >= 0) & (along[:, 0] * along[:, 1] > 0)]
    joined = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(steps),) * 2)
    return connected_components(joined, directed=False)[1]


def _side_drops_m(stations: Stations, start: Ints, end: Ints, ground: HeightSource) -> Floats:
    """By how much the ground a cell to either side of each step differs from that under it."""
    xy_m, along_m = stations.xy_m[start], stations.xy_m[end] - stations.xy_m[start]
    left_m = along_m[:, ::-1] * (-1, 1) * ground.cell_m
    left_m /= np.maximum(np.hypot(*along_m.T), 1e-9)[:, None]
    beside_m = (ground.heights_m(xy_m + side * left_m) for side in (1, -1))
    return np.nan_to_num(np.fmax(*(np.abs(z_m - stations.target_m[start]) for z_m in beside_m)))
