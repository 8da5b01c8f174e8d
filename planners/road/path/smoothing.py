"""Turns lanes' centre lines, with their corners and lane changes, into a line that can be steered.

A moving average rounds the corners, and turns that are still too tight are widened. Points are
complex numbers, x + iy. The route's distances, speeds and heights stay as they are.
"""

import math

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Records
from navcore.kernels.jit import kernel
from planners.road.graph.curvature import STEERING_USED
from plant.tracking.waypoints import waypoints

Places = NDArray[np.complex128]

ROUNDING_S = 0.75
"""Corners and lane changes are rounded twice over the distance driven in this time, either way."""
_ROUNDING_RANGE_M = (3.5, 20.0)
_SAME_POINT_M = 0.2
_STEERING_TOLERATED = 0.75
"""Of full lock, before a turn is widened."""
_SWING_RADII = 3.0
"""A turn that is too tight swings out over this many turning radii before and after it."""
_WIDENINGS = 6
_EASING_M = 3.0


def smoothed_path(path: Records, turning_radius_m: float) -> Records:
    """A profiled path with new positions, headings and curvatures on its roads."""
    along_m = np.ascontiguousarray(path["distance_m"])
    reach_m = np.clip(ROUNDING_S * path["speed_mps"], *_ROUNDING_RANGE_M) * path["on_road"]
    places = _smoothed(along_m, reach_m, path["x_m"] + 1j * path["y_m"])

    kept = np.diff(along_m // _SAME_POINT_M, prepend=-1.0) > 0
    kept[kept] = np.diff(along_m[kept], prepend=-1.0) > _SAME_POINT_M / 4
    kept &= (along_m > _SAME_POINT_M) & (along_m < along_m[-1] - _SAME_POINT_M)
    kept[[0, -1]] = True
    path = path[kept]
    places = _widened(along_m[kept], places[kept], path["on_road"], turning_radius_m)
    shape = waypoints(places.real, places.imag, path["z_m"])
    moved = path["on_road"] | (places != path["x_m"] + 1j * path["y_m"])
    for name in ("x_m", "y_m", "heading_rad", "curvature_per_m"):
        path[name][moved] = shape[name][moved]
    return path


def _widened(along_m: Floats, places: Places, on_road: np.ndarray, radius_m: float) -> Places:
    """Begin too tight turns earlier and end them later, as a driver swings wide for a U-turn.

    That displaces all that follows; the displacement is taken back gradually on either side.
    """
    is_widened, swing_m = False, _SWING_RADII * radius_m * on_road
    run_m = np.diff(along_m)
    most_rad = np.where(on_road[1:-1], (run_m[1:] + run_m[:-1]) / 2 / radius_m, math.inf)
    for _ in range(_WIDENINGS):
        steps = np.diff(places)
        turns_rad = np.angle(steps[1:] * steps[:-1].conj())
        if (np.abs(turns_rad) <= most_rad * _STEERING_TOLERATED).all():
            break
        is_widened, changes_rad = True, np.zeros(len(steps))
        _spread_turns(turns_rad, most_rad * STEERING_USED, changes_rad)
        turned_rad = np.cumsum(changes_rad)
        # Rounding has shortened a tight turn's steps; they get their stated lengths back.
        wanted = run_m * np.exp(1j * (np.angle(steps) + turned_rad))
        shifts = np.append(0j, np.cumsum(np.where(abs(turned_rad) > 1e-6, wanted - steps, 0)))
        places = places + (shifts - _smoothed(along_m, swing_m, shifts))
    # The wheel takes time to turn, so the arcs need eased ends.
    return _smoothed(along_m, _EASING_M * on_road, places) if is_widened else places


@kernel
def _spread_turns(turns_rad: Floats, most_rad: Floats, changes_rad: Floats) -> None:
    """Hand half of each turn's excess to the next points with room, and half to the last ones.

    `changes_rad` gets the change of the first heading, and then of each turn.
    """
    for forward in (True, False):
        carried_rad = 0.0
        for step in range(len(turns_rad)):
            at = step if forward else len(turns_rad) - 1 - step
            most = most_rad[at]
            possible_rad = min(max(turns_rad[at], -most), most)
            before_rad = possible_rad if forward else turns_rad[at] + changes_rad[at + 1]
            wanted_rad = before_rad + carried_rad + 0.5 * (turns_rad[at] - possible_rad)
            after_rad = min(max(wanted_rad, -most), most)
            carried_rad, changes_rad[at + 1] = wanted_rad - after_rad, after_rad - turns_rad[at]
        changes_rad[0] = carried_rad


def _smoothed(along_m: Floats, reach_m: Floats, places: Places) -> Places:
    """Averaged twice within each point's reach. The ends stay."""
    reach_m = np.minimum(reach_m, np.minimum(along_m, along_m[-1] - along_m))
    once, twice = np.empty_like(places), np.empty_like(places)
    _average(along_m, reach_m, places, once)
    _average(along_m, reach_m, once, twice)
    return twice


@kernel
def _average(along_m: Floats, reach_m: Floats, places: Places, means: Places) -> None:
    """The mean of a polyline of complex points within each point's reach of it."""
    for point in range(len(along_m)):
        low_m, high_m = along_m[point] - reach_m[point], along_m[point] + reach_m[point]
        at, total = point, 0j
        while at > 0 and along_m[at] > low_m:
            at -= 1
        while at < len(along_m) - 1 and along_m[at] < high_m:
            from_m, to_m = max(along_m[at], low_m), min(along_m[at + 1], high_m)
            if to_m > from_m:
                share = (0.5 * (from_m + to_m) - along_m[at]) / (along_m[at + 1] - along_m[at])
                middle = places[at] + share * (places[at + 1] - places[at])
                total += (to_m - from_m) * (middle - places[point])
            at += 1
        means[point] = places[point] + total * (0.5 / max(reach_m[point], 1e-9))
