"""A trip's legs within the user's own grade and side slope: `traverse`, set up and smoothed."""

import math
from itertools import pairwise
from typing import cast

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Records
from navcore.errors import NoRouteError
from planners.offroad.ends import End
from planners.offroad.graded.traverse import (
    HEADINGS,
    LEAST_COST,
    PEGGED_SHARE,
    CostToGo,
    SearchBudget,
    step_length_m,
    traversed,
)
from planners.offroad.passability.access import Access
from planners.offroad.passability.limits import CAREFUL, FIRM, with_margins
from planners.offroad.search.rates import GRADES, Rates
from planners.offroad.shaping.curves import distances_m, spline_poses
from planners.offroad.shaping.scene import PlanningScene, Pose, check_poses
from planners.offroad.shaping.smoothing.elastic_band import GRADE_ONSET, relaxed

ATTEMPTS = ((CAREFUL, 1.0, SearchBudget(1.4, 200_000)), (FIRM, 3.0, SearchBudget(3.0, 1_000_000)))
"""The margins, and how far the search may stray, in lengths of the leg. The last takes 130 MB."""
LEAST_STRAY_RADII = 20.0
LATTICE_POINTS = 90_000
CLOSED_FACTOR = 6.0
"""The heuristic crosses closed ground at this price, as its lattice may miss a narrow way."""
PIECE_STEPS = (90, 60, 36, 22, 13, 8)
KNOTS_IN_A_PIECE = 16
SMOOTHNESS_WORTH = 0.1
"""A smooth piece may cost this many more level metres for each of its own."""
SNAP_SHARES = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))


class GradedLegs:
    """Holds nothing of any one trip, so threads may share it. `rates` are by surface class."""

    def __init__(self, access: Access, scene: PlanningScene, rates: Rates, snap_m: float) -> None:
        self._access, self._rates, self._snap_m = access, rates, snap_m
        self._scenes = {
            margins: scene._replace(limits=with_margins(access.limits, access.vehicle, margins))
            for margins in (CAREFUL, FIRM)
        }
        self._grid, self._radius_m = access.terrain.grid, 1 / float(scene.body.max_curvature_per_m)
        self._potential = rates.potential / rates.level

    def legs(self, stops: list[End], headings: tuple[float | None, float | None]) -> list[Records]:
        """The poses of each. A leg sets out as the one before arrives."""
        starts, legs = self._standing(stops[0], headings[0]), []
        for first, last in pairwise(stops):
            heading_rad = headings[1] if last is stops[-1] else None
            goals = self._standing(last, heading_rad)
            goals["heading_rad"] = math.nan if heading_rad is None else heading_rad
            poses = self._leg(starts, goals[0]) if len(starts) and len(goals) else None
            if poses is None:
                raise NoRouteError(
                    f"{last.label} cannot be reached from {first.label}: no way was found "
                    "within the limits that were asked for",
                    "TOO_STEEP",
                )
            legs.append(poses)
            starts = poses[-1:]
        return legs

    def cost(self, poses: Records) -> float:
        """In the objective's unit."""
        rows, cols = self._grid.to_cell(poses["x_m"], poses["y_m"])
        z_m, classes, _ = self._ground(rows, cols)
        run_m = np.maximum(np.diff(distances_m(poses)), 1e-9)
        return float(self._priced(classes[1:], run_m, np.diff(z_m)).sum())

    def _standing(self, end: End, heading_rad: float | None) -> Records:
        """The poses that fit at the nearest spot where any does, with no barrier on the way."""
        headings = np.arange(HEADINGS) * math.tau / HEADINGS if heading_rad is None else heading_rad
        poses, reach_m = Pose.zeros(np.size(headings)), max(self._snap_m - end.moved_m, 0.0)
        poses["heading_rad"] = headings
        offsets = np.outer(SNAP_SHARES[1:], reach_m * np.exp(1j * np.arange(16) * math.tau / 16))
        for offset in (0j, *offsets.ravel()):
            line = complex(end.x_m, end.y_m) + np.linspace(0, offset, 2 + int(4 * abs(offset)))
            poses["x_m"], poses["y_m"] = line[-1].real, line[-1].imag
            fits = _fitting(self._scenes[FIRM], poses)
            if fits.any() and not self._ground(*self._grid.to_cell(line.real, line.imag))[2].any():
                return poses[fits]
        return poses[:0]

    def _leg(self, starts: Records, goal: np.void) -> Records | None:
        for margins, stray, budget in ATTEMPTS:
            scene, to_go = self._scenes[margins], self._cost_to_go(starts[0], goal, stray)
            poses = traversed(scene, to_go, self._potential, budget, starts, cast(Pose, goal))
            if poses is not None:
                return self._smoothed(scene, poses, (len(starts) > 1, math.isnan(goal.item()[2])))
        return None

    def _smoothed(self, scene: PlanningScene, poses: Records, free: tuple[bool, bool]) -> Records:
        """Piece by piece, long ones first. `free` says whether each end's heading is."""
        for steps in PIECE_STEPS:
            along_m, piece_m = distances_m(poses), steps * step_length_m(scene)
            cuts = np.searchsorted(along_m, np.arange(piece_m, along_m[-1] - piece_m / 3, piece_m))
            pieces = []
            for first, last in pairwise([0, *cuts, len(poses) - 1]):
                at_ends = free[0] and first == 0, free[1] and last == len(poses) - 1
                piece = self._relaxed(scene, poses[first : last + 1], at_ends)
                pieces.append(piece[1:] if first else piece)
            poses = np.concatenate(pieces)
        return poses

    def _relaxed(self, scene: PlanningScene, piece: Records, free: tuple[bool, bool]) -> Records:
        """What an elastic band makes of it, if that fits too and is about as cheap."""
        length_m, line = distances_m(piece)[-1], np.column_stack([piece["x_m"], piece["y_m"]])
        if length_m < 2 * step_length_m(scene):
            return piece
        chords = np.diff(line[[0, len(line) // 2, -1]], axis=0)
        headings = np.where(free, np.arctan2(*chords.T[::-1]), piece["heading_rad"][[0, -1]])
        limits = scene.limits.copy()
        for name in ("climb", "descent"):
            onset = PEGGED_SHARE * limits["asked_grade"]
            limits[name] = np.minimum(limits[name], onset / GRADE_ONSET)
        spacing_m = max(length_m / KNOTS_IN_A_PIECE, step_length_m(scene) / 2)
        control = relaxed(scene._replace(limits=limits), line, spacing_m, headings)
        smooth = spline_poses(scene.body, control)
        most = self.cost(piece) + SMOOTHNESS_WORTH * self._rates.level * length_m
        return smooth if _fitting(scene, smooth).all() and self.cost(smooth) <= most else piece

    def _window(self, start: np.void, goal: np.void, stray: float) -> tuple[Floats, Floats, int]:
        """The rows and the columns of the lattice, and the stride between them."""
        x_m, y_m = np.transpose([start.item()[:2], goal.item()[:2]])
        ends = np.array(self._grid.to_cell(x_m, y_m))
        climbing_m = np.ptp(self._ground(*ends)[0]) / self._access.limits["asked_grade"][0]
        length_m = max(math.hypot(np.ptp(x_m), np.ptp(y_m)), climbing_m)
        margin_m = stray * max(length_m, LEAST_STRAY_RADII * self._radius_m)
        margin = margin_m / np.array(self._grid.cell_size_m) + 2
        low = np.maximum(ends.min(axis=1) - margin, 0).astype(int)
        high = np.minimum(ends.max(axis=1) + margin, self._grid.shape).astype(int)
        stride = math.ceil(math.sqrt(np.prod(high - low) / LATTICE_POINTS))
        rows, cols = (
            np.arange(a, max(b, a + stride + 1), stride) for a, b in zip(low, high, strict=True)
        )
        return rows, cols, stride

    def _cost_to_go(self, start: np.void, goal: np.void, stray: float) -> CostToGo:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import dijkstra

        rows, cols, stride = self._window(start, goal, stray)
        z_m, classes, closed = self._ground(*np.meshgrid(rows, cols, indexing="ij"))
        row_m, col_m = np.multiply(self._grid.cell_size_m, stride)
        grade, side = self._access.limits[["asked_grade", "asked_side"]][0].item()
        closed |= np.hypot(*np.gradient(z_m, row_m, col_m)) > math.hypot(grade, side)
        index, arcs = np.arange(z_m.size).reshape(z_m.shape), []
        for down, right in _NEIGHBOURS:
            one = index[: len(rows) - down, max(-right, 0) : len(cols) - max(right, 0)].ravel()
            other, run_m = one + down * len(cols) + right, math.hypot(down * row_m, right * col_m)
            for tail, head in ((one, other), (other, one)):
                rise_m = z_m.flat[head] - z_m.flat[tail]
                zigzag_m = np.maximum(run_m, abs(rise_m) / (PEGGED_SHARE * grade))
                cost = self._priced(classes.flat[head], zigzag_m, rise_m) / self._rates.level
                cost = np.maximum(cost - self._potential * rise_m, 0) + LEAST_COST * zigzag_m
                arcs.append((np.where(closed.flat[head], CLOSED_FACTOR, 1) * cost, head, tail))
        costs, heads, tails = map(np.concatenate, zip(*arcs, strict=True))
        at = self._grid.to_cell(goal["x_m"], goal["y_m"])
        source = index[abs(rows - at[0]).argmin(), abs(cols - at[1]).argmin()]
        to_go = dijkstra(coo_array((costs, (heads, tails)), (z_m.size,) * 2), indices=source)
        return CostToGo(to_go.reshape(z_m.shape).astype(np.float32), rows[0], cols[0], stride)

    def _ground(self, rows: Floats, cols: Floats) -> tuple[Floats, Bytes, Bools]:
        """The height, the surface class and whether it is blocked, at fractional cells."""
        from scipy.ndimage import map_coordinates

        access, at = self._access, np.array([rows, cols], float)
        cells = tuple(
            np.clip(np.round(axis), 0, count - 1).astype(int)
            for axis, count in zip(at, self._grid.shape, strict=True)
        )
        z_m = map_coordinates(access.terrain.filled_heights_m, at, float, order=1, mode="nearest")
        return z_m, access.strictest_classes[cells], access.blocked[cells]

    def _priced(self, classes: Bytes, run_m: Floats, rise_m: Floats) -> Floats:
        bins = np.clip(np.searchsorted(GRADES, rise_m / run_m) - 1, 0, len(GRADES) - 2)
        rates = self._rates.table[classes, bins]
        return np.asarray(rates["per_run"] * run_m + rates["per_rise"] * rise_m)


def _fitting(scene: PlanningScene, poses: Records) -> Bools:
    fits = np.empty(len(poses), bool)
    check_poses(scene, poses, float(scene.body.clearance_m), fits)
    return fits
