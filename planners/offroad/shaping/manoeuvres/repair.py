"""Replaces the stretches of a curve that cannot be driven with paths found by Hybrid A*."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from planners.offroad.shaping.curves import arc_poses, distances_m, spline_poses
from planners.offroad.shaping.manoeuvres.hybrid_astar import (
    SHORTEST_STEP_RADII,
    Endpoints,
    HybridAStar,
)
from planners.offroad.shaping.scene import PlanningScene, Pose, check_poses, price_poses
from planners.offroad.shaping.smoothing.elastic_band import relaxed

KNOT_RADII = 0.36
"""The spacing of the finest spline, in turning radii."""
ENDPOINT_RADII = np.array([0.3, 1.0, 2.0, 3.5, 6.0, 10.0, 16.0])
"""How far before and after a bad stretch a manoeuvre may begin and end."""
MERGE_RADII = 1.5
"""Bad stretches with less good curve than this between them are repaired as one."""
MOST_NODES = 30_000, 1_500, 1_500_000
"""For one manoeuvre: at least, more for each step that it spans, and at most."""
LAST_RESORT_EFFORT = 6
STEPS_PER_SPAN = 300
STEPS_PER_CELL, LONGEST_STEP_RADII = 6, 1.5
QUICK_SHARE = 0.12
"""Of the nodes, for a search with long steps."""
FREE_HEADINGS = np.arange(16) * math.tau / 16
DETOUR_PER_SNAP = 4.0
"""Metres of manoeuvre that it is worth to bring an end one metre nearer to where it was asked."""
POLISH_RADII = 3.0
SAME_HEADING_RAD = 1e-6


class LegEnd(NamedTuple):
    """One end of a leg."""

    x_m: float
    y_m: float
    heading_rad: float | None
    snap_m: float
    """How far from here the leg may begin or end instead."""


class StuckError(Exception):
    """No manoeuvre gets past these poses."""

    def __init__(self, poses: Records) -> None:
        self.poses = poses


def fitting(scene: PlanningScene, poses: Records, gap_m: float) -> Bools:
    fits = np.empty(len(poses), bool)
    check_poses(scene, poses, gap_m, fits)
    return fits


class Repair:
    """Works along one leg from its start; `done` is the part that can be driven.

    It keeps within the `careful` scene's limits, and goes up to the `fallback` one's only on a
    stretch where that fails. Before it searches long, it asks whether the bad poses `is_avoided`
    by another guide. An end is moved to no spot that `is_cut_off` from it.
    """

    def __init__(
        self,
        careful: PlanningScene,
        fallback: PlanningScene,
        poses: Records,
        ends: tuple[LegEnd, LegEnd],
        search: HybridAStar,
        is_avoided: Callable[[Records], bool],
        is_cut_off: Callable[[tuple[float, float], tuple[float, float]], object],
    ) -> None:
        self.careful, self.fallback, self.scene = careful, fallback, careful
        (self.start, self.goal), self.poses, self._search = ends, poses, search
        self._is_avoided, self._is_cut_off = is_avoided, is_cut_off
        self.radius_m = 1 / float(careful.body.max_curvature_per_m)
        self.clearance_m = float(careful.body.clearance_m)
        self.fits, self.along_m = np.empty(len(poses), bool), distances_m(poses)
        self._check(0, len(poses))
        self.done = poses[:0]

    def run(self) -> Records:
        at, count, fallback_until = 0, len(self.poses), -1
        while at < count:
            bad = at + np.flatnonzero(~self.fits[at:])
            first = int(bad[0]) if len(bad) else count
            self.done, at = np.concatenate([self.done, self.poses[at:first]]), first
            if not len(bad):
                break
            gaps = np.flatnonzero(np.diff(self.along_m[bad]) > MERGE_RADII * self.radius_m)
            last = int(bad[gaps[0] if len(gaps) else -1])
            self.scene = self.fallback if first <= fallback_until else self.careful
            if (resume := self._bridge(first, last)) is not None:
                at = resume
            elif self.scene is self.fallback:
                raise StuckError(self._bad(first, last))
            else:
                self.scene, fallback_until = self.fallback, last
                self._check(first, last + 1)
        return self.done

    def _check(self, first: int, stop: int) -> None:
        self.fits[first:stop] = fitting(self.scene, self.poses[first:stop], self.clearance_m)
        for index, end in ((0, self.start), (-1, self.goal)):
            if end.heading_rad is not None:
                turn = math.remainder(self.poses["heading_rad"][index] - end.heading_rad, math.tau)
                self.fits[index] &= abs(turn) < SAME_HEADING_RAD

    def _bridge(self, first: int, last: int) -> int | None:
        """Extend `done` past the bad poses from `first` to `last`; gives where to go on from."""
        seeds, kept, gap_m = self._seeds(last)
        exits, onward = self._exits(first, last)
        if not (len(seeds.poses) and len(exits.poses)):
            return None
        quick, thorough = self._efforts(self.along_m[last] - self.along_m[first])
        found = self._search.find(self.scene, seeds, exits, *quick, gap_m)
        if not (found or self.scene is self.careful or self._is_avoided(self._bad(first, last))):
            found = self._search.find(self.scene, seeds, exits, *thorough, gap_m)
        if found is None:
            return None
        patch = np.concatenate([arc_poses(self.scene.body, found.arcs), exits.poses[[found.exit]]])
        return self._splice(self.done[: kept[found.seed]], patch, int(onward[found.exit]))

    def _bad(self, first: int, last: int) -> Records:
        return self.poses[first : last + 1][~self.fits[first : last + 1]]

    def _efforts(self, span_m: float) -> tuple[tuple[float, int], tuple[float, int]]:
        """The step and the most nodes of a first search, and of the last resort."""
        least, per_step, most = MOST_NODES

        def effort(step_m: float, share: float) -> tuple[float, int]:
            return step_m, min(int(share * (least + per_step * span_m / step_m)), most)

        shortest_m = SHORTEST_STEP_RADII * self.radius_m
        step_m = float(np.clip(span_m / STEPS_PER_SPAN, shortest_m, self.radius_m))
        # Wide cells have no detail that long steps would miss, and those get far on few nodes.
        long_m = float(self.scene.body.cell_m) / STEPS_PER_CELL
        long_m = min(long_m, LONGEST_STEP_RADII * self.radius_m)
        quick = effort(long_m, QUICK_SHARE) if long_m > step_m else effort(step_m, 1)
        return quick, effort(step_m, LAST_RESORT_EFFORT)

    def _seeds(self, last: int) -> tuple[Endpoints, Ints, float]:
        """Poses to set out from, how much of `done` each keeps, and the clearance near them."""
        reach_m = ENDPOINT_RADII[-1] * self.radius_m
        recent = self.done[-int(reach_m / self._finest_step_m()) - 2 :]
        along_m, spent = distances_m(recent)[: len(recent)], self._spent(recent)
        picks = _picked(along_m, along_m[-1:].sum() - ENDPOINT_RADII * self.radius_m)
        seeds = Endpoints(recent[picks], spent[picks])
        kept, gap_m = picks + len(self.done) - len(recent), self.clearance_m
        if len(recent) < len(self.done) or along_m[-1:].sum() > reach_m:
            return seeds, kept, gap_m
        afresh = self._endpoints_at(self.start, np.arange(len(self.poses)) > last)
        if self.start.heading_rad is not None and not self._fits_at(self.start):
            # A vehicle that stands closer to blocked ground than the clearance may still leave.
            standing = _poses_at(self.start)
            if fitting(self.scene, standing, 0.0).any():
                afresh, gap_m = Endpoints(standing, np.zeros(1)), 0.0
        return (
            _joined(afresh, seeds),
            np.concatenate([np.zeros(len(afresh.poses), int), kept]),
            gap_m,
        )

    def _exits(self, first: int, last: int) -> tuple[Endpoints, Ints]:
        """Poses to end on, and for each the index of the pose that follows it."""
        count, ends_m = len(self.poses), self.along_m[last] + ENDPOINT_RADII * self.radius_m
        picks = _picked(self.along_m, ends_m)
        # A pose just before another bad stretch would likely lead nowhere.
        soon = np.searchsorted(self.along_m, self.along_m[picks] + 0.5 * self.radius_m)
        picks = picks[[self.fits[a : b + 1].all() for a, b in zip(picks, soon, strict=True)]]
        spent = self._spent(self.poses[last : picks.max(initial=last) + 1])
        if ends_m[-1] < self.along_m[-1]:
            return Endpoints(self.poses[picks], spent[-1] - spent[picks - last]), picks + 1
        spent = self._spent(self.poses[last:])
        exits = Endpoints(self.poses[picks], spent[-1] - spent[picks - last])
        final = self._endpoints_at(self.goal, np.arange(count) < first)
        return _joined(exits, final), np.concatenate([picks + 1, np.full(len(final.poses), count)])

    def _endpoints_at(self, end: LegEnd, beyond: Bools) -> Endpoints:
        """Poses on an end itself, and at a price on the nearest drivable parts of the curve."""
        away_m = np.hypot(self.poses["x_m"] - end.x_m, self.poses["y_m"] - end.y_m)
        near = np.flatnonzero(self.fits & (away_m <= end.snap_m))
        near = near[np.argsort(away_m[near], kind="stable")]
        instead = self.poses[np.union1d(near[:1], near[beyond[near]][:1])]
        if end.heading_rad is not None:
            instead = _ring(end, self.radius_m) if not self._fits_at(end) else instead[:0]
        poses = np.concatenate([_poses_at(end), instead])
        poses["curvature_per_m"] = 0.0
        poses = poses[fitting(self.scene, poses, self.clearance_m)]
        costs = DETOUR_PER_SNAP * np.hypot(poses["x_m"] - end.x_m, poses["y_m"] - end.y_m)
        cheapest = np.argsort(costs, kind="stable")[: len(FREE_HEADINGS) + 2]
        kept = [i for i in cheapest if not self._is_cut_off(end[:2], poses[i].item()[:2])]
        return Endpoints(poses[kept], costs[kept])

    def _fits_at(self, end: LegEnd) -> bool:
        return bool(fitting(self.scene, _poses_at(end), self.clearance_m).any())

    def _spent(self, poses: Records) -> Floats:
        spent = np.empty(len(poses))
        price_poses(self.scene, poses, spent)
        return spent

    def _finest_step_m(self) -> float:
        return 0.2 * min(float(self.scene.body.half_width_m), 1.0)

    def _splice(self, before: Records, patch: Records, resume: int) -> int:
        """Add a manoeuvre to `done`, smoothed together with its surroundings if that fits too."""
        margin_m = POLISH_RADII * self.radius_m
        recent = before[-int(margin_m / self._finest_step_m()) - 2 :]
        lead = int(np.searchsorted(distances_m(recent[::-1]), margin_m))
        keep = max(len(before) - lead, 0)
        stop = int(np.searchsorted(self.along_m, self.along_m[resume - 1] + margin_m))
        stop = resume + int(np.append(self.fits[resume:stop], False).argmin())
        rough = np.concatenate([before[keep:], patch, self.poses[resume:stop]])
        if distances_m(rough)[-1] > margin_m:
            line = np.column_stack([rough["x_m"], rough["y_m"]])
            headings = rough["heading_rad"][[0, -1]]
            control = relaxed(self.scene, line, KNOT_RADII * self.radius_m, headings)
            smooth = spline_poses(self.scene.body, control)
            if fitting(self.scene, smooth, self.clearance_m).all():
                self.done = np.concatenate([before[:keep], smooth])
                return stop
        self.done = np.concatenate([before, patch])
        return resume


def _picked(along_m: Floats, wanted_m: Floats) -> Ints:
    """The poses at these distances, where the curve has any."""
    on_curve = (wanted_m >= 0) & (wanted_m <= along_m[-1:].sum()) & (len(along_m) > 0)
    return np.unique(np.searchsorted(along_m, wanted_m[on_curve]))


def _poses_at(end: LegEnd) -> Records:
    headings = FREE_HEADINGS if end.heading_rad is None else [end.heading_rad]
    poses = Pose.zeros(len(headings))
    poses["x_m"], poses["y_m"], poses["heading_rad"] = end.x_m, end.y_m, headings
    return poses


def _ring(end: LegEnd, radius_m: float) -> Records:
    """Poses with an end's heading, all round it within its `snap_m`."""
    away_m = np.array([0.1, 0.2, 0.4, 0.8, 1.5, 2.5]) * radius_m
    offsets = np.outer(away_m[away_m <= end.snap_m], np.exp(1j * FREE_HEADINGS)).ravel()
    poses = np.repeat(_poses_at(end), len(offsets))
    poses["x_m"] += offsets.real
    poses["y_m"] += offsets.imag
    return poses


def _joined(first: Endpoints, second: Endpoints) -> Endpoints:
    return Endpoints(*map(np.concatenate, zip(first, second, strict=True)))
