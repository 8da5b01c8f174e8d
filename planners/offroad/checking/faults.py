"""Which limit each pose of a curve breaks, and by how much.

The verdicts are those of the planner's own pose check, asked with one limit at a time, and a
value is the least limit that the pose would pass, found by bisection.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints, Records
from planners.offroad.checking.rounding import TOO_TIGHT, turn_rates_per_m
from planners.offroad.passability.access import Access
from planners.offroad.passability.limits import FIRM, with_margins
from planners.offroad.passability.obstacles import obstacle_at
from planners.offroad.search.records import RowCol
from planners.offroad.shaping.scene import GRADE_MARGIN, PlanningScene, check_poses
from terrain.coast import sea_of

BISECTIONS, MOST_EXCESS = 24, 1e4
DRAWING_SLACK_M = 0.1
"""Of the clearance: what a route's curve may lose by being written as points and read again."""


class Fault(NamedTuple):
    """At its worst pose."""

    cause: str
    pose: int
    text: str
    value: float = math.nan
    limit: float = math.nan


class Test(NamedTuple):
    fails: Bools
    worst: Callable[[Ints], Fault]
    """Among some of the poses that fail."""


_SLOPE_TESTS = (
    (("asked_grade",), "grade", "a grade of {:.0%}, past the {:.0%} asked for"),
    (("asked_side",), "side_slope", "a side slope of {:.0%}, past the {:.0%} asked for"),
    (("climb",), "climb", "a climb of {:.0%}, past the vehicle's limit of {:.0%}"),
    (("descent",), "descent", "a descent of {:.0%}, past the vehicle's limit of {:.0%}"),
    (("side",), "side_slope", "a side slope of {:.0%}, past the vehicle's limit of {:.0%}"),
    (
        ("tip_climb", "tip_descent", "tip_side"),
        "tipping",
        "{:.2f} times the slope that it may lean on",
    ),
    (("total",), "sliding", "a slope of {:.0%}, where the tyres hold {:.0%}"),
    (("traction",), "traction", "ground that needs a grip of {:.2f}, where it may use {:.2f}"),
    (("pull",), "pull", "a climb of {:.0%} under its wheels, where first gear pulls {:.0%}"),
    (("wheel",), "wheel", "a slope of {:.0%} under one wheel, past the limit of {:.0%}"),
    (("twist",), "twist", "ground that twists its axles by {:.0%}, where its springs allow {:.0%}"),
)
"""The fields of `SlopeLimits`, the cause, and the words for the value and the limit."""


class PoseJudge:
    """`why_blocked` has the words for a blocked cell."""

    def __init__(
        self,
        access: Access,
        scene: PlanningScene,
        why_blocked: Callable[[RowCol], str],
        poses: Records,
    ) -> None:
        self._access, self._scene, self._why_blocked, self._poses = (
            access,
            scene,
            why_blocked,
            poses,
        )
        self._limits = with_margins(access.limits, access.vehicle, FIRM)
        self._no_cells = np.zeros_like(scene.blocked)

    def tests(self) -> Iterator[Test]:
        """The most telling cause comes first."""
        rates = turn_rates_per_m(self._poses)
        tightest = float(self._scene.body.max_curvature_per_m)

        def tightest_turn(among: Ints) -> Fault:
            pose = int(among[rates[among].argmax()])
            radius_m, least_m = 1 / rates[pose], 1 / tightest
            text = f"a turn of radius {radius_m:.1f} m, where the vehicle needs {least_m:.1f} m"
            return Fault("turn", pose, text, radius_m, least_m)

        yield from self._cell_tests()
        yield Test(rates > TOO_TIGHT * tightest, tightest_turn)
        off_deck = self._limits_of(("side",))
        off_deck["side"][self._limits["cell"] >= 0] = math.inf
        if self._access.tracks:
            text = "closed ground beside a track"
            yield Test(self._fails(off_deck), lambda among: Fault("closed", int(among[0]), text))
        for names, cause, words in _SLOPE_TESTS:
            fails = self._fails(self._limits_of(names))
            yield Test(fails, partial(self._steepest, names, cause, words))
        gap_m = self._access.options.clearance_m
        near = self._fails(self._limits_of(()), gap_m=max(gap_m - DRAWING_SLACK_M, 0.0))
        yield Test(near, self._nearest_miss)

    def _limits_of(self, names: tuple[str, ...], scale: float = 1.0) -> Records:
        """These limits, and no others."""
        limits = self._limits.copy()
        for name in limits.dtype.names or ():
            if name != "rolling":
                limits[name] = scale * limits[name] if name in names else math.inf
        return limits

    def _fails(
        self, limits: Records, among: Ints | slice = slice(None), gap_m: float | None = None
    ) -> Bools:
        """Blocked cells count only with a `gap_m`. Curvature is judged apart."""
        blocked = self._no_cells if gap_m is None else self._scene.blocked
        poses, most = self._poses[among].copy(), self._scene.body.max_curvature_per_m
        poses["curvature_per_m"] = poses["curvature_per_m"].clip(-most, most)
        fits = np.empty(len(poses), bool)
        check_poses(self._scene._replace(limits=limits, blocked=blocked), poses, gap_m or 0.0, fits)
        return ~fits

    def _steepest(self, names: tuple[str, ...], cause: str, words: str, among: Ints) -> Fault:
        def by_scale(scale: float) -> Bools:
            return self._fails(self._limits_of(names, scale), among)

        excess = _threshold(lambda scale: bool(by_scale(scale).any()), 1.0, MOST_EXCESS)
        pose = among[[by_scale(excess).argmax()]]
        value = excess
        if len(names) == 1:
            limits = self._limits_of(())

            def fails_at(limit: float) -> bool:
                limits[names[0]] = limit
                return bool(self._fails(limits, pose)[0])

            value = _threshold(fails_at, 1 / MOST_EXCESS, MOST_EXCESS)
            value /= GRADE_MARGIN if cause in ("climb", "descent") else 1.0
        limit = value / excess
        if f"{value:.0%}" == f"{limit:.0%}":
            words = words.replace(":.0%", ":.2%")
        return Fault(cause, int(pose[0]), words.format(value, limit), value, limit)

    def _nearest_miss(self, among: Ints) -> Fault:
        limits, asked_m = self._limits_of(()), self._access.options.clearance_m
        gap_m = _threshold(lambda gap_m: not self._fails(limits, among, gap_m).any(), 1e-3, asked_m)
        pose = int(among[self._fails(limits, among, 1.01 * gap_m).argmax()])
        text = (
            f"a gap of {gap_m:.2f} m, less than the clearance of {asked_m:g} m, to "
            f"{self._why_blocked(self._nearest_blocked(pose))}"
        )
        return Fault("clearance", pose, text, gap_m, asked_m)

    def _cell_tests(self) -> Iterator[Test]:
        """The poses that touch blocked cells, by what blocks the cell nearest to each."""
        touching = np.flatnonzero(self._fails(self._limits_of(()), gap_m=0.0)).tolist()
        cells = {pose: self._nearest_blocked(pose) for pose in touching}
        causes = {cell: self._cell_cause(cell) for cell in set(cells.values())}
        for cause in ("void", "no_go", "sea", "closed", "ground"):
            fails = np.zeros(len(self._poses), bool)
            fails[[pose for pose, cell in cells.items() if causes[cell] == cause]] = True
            yield Test(fails, partial(self._worst_cell, cause, cells))

    def _cell_cause(self, cell: RowCol) -> str:
        access, sea = self._access, sea_of(self._access.terrain)
        if math.isnan(access.terrain.heights_m[cell]):
            return "void"
        if access.obstacles is not None and access.obstacles[cell]:
            return "no_go"
        if sea is not None and sea[cell]:
            return "sea"
        return "closed" if access.limits["cell"][access.strictest_classes[cell]] < 0 else "ground"

    def _worst_cell(self, cause: str, cells: dict[int, RowCol], among: Ints) -> Fault:
        access, first = self._access, int(among[0])
        if cause != "ground":
            return Fault(cause, first, self._why_blocked(cells[first]))
        x_m, y_m, heading_rad, _ = self._poses[first].item()
        rows, cols = access.terrain.grid.to_cell(
            [x_m, x_m + math.cos(heading_rad)], [y_m, y_m + math.sin(heading_rad)]
        )
        poses = {cells[pose]: pose for pose in among.tolist()}
        slope, cell = max((access.planes.slope_at(cell), cell) for cell in poses)
        limit = float(access.limits["cell"][access.strictest_classes[cell]])
        found = obstacle_at(access, cells[first], (rows[1] - rows[0], cols[1] - cols[0]))
        if found and (found.is_abrupt or slope <= limit):
            return Fault(found.kind, poses[cells[first]], found.text, found.size, found.limit)
        text = f"ground of slope {slope:.2f}, past the vehicle's limit of {limit:.2f}"
        return Fault("slope", poses[cell], text, slope, limit)

    def _nearest_blocked(self, pose: int) -> RowCol:
        """To the middle of the body, with distances along it counting for less."""
        body, grid, blocked = self._scene.body, self._access.terrain.grid, self._scene.blocked
        x_m, y_m, heading_rad, _ = self._poses[pose].item()
        way = complex(math.cos(heading_rad), math.sin(heading_rad))
        middle = complex(x_m, y_m) + body.centre_ahead_m * way
        reach_m = math.hypot(body.half_length_m, body.half_width_m) + 2 * body.clearance_m
        reach = math.ceil(reach_m / body.cell_m) + 1
        top, left = (
            max(round(float(at)) - reach, 0) for at in grid.to_cell(middle.real, middle.imag)
        )
        rows, cols = np.nonzero(blocked[top : top + 2 * reach + 1, left : left + 2 * reach + 1])
        east_m, north_m = grid.to_world(rows + top, cols + left)
        off = (east_m + 1j * north_m - middle) / way
        nearest = np.hypot(off.real / body.half_length_m, off.imag / body.half_width_m).argmin()
        return int(rows[nearest]) + top, int(cols[nearest]) + left


def _threshold(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The largest number for which `holds`, which is true of `low` and false of `high`."""
    for _ in range(BISECTIONS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
