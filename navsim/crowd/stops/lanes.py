"""Gives each direction of a haul road a lane of its own, so that trucks meet without dodging.

The best lines there and back lie on much the same ground. Where two run against each other, each
is moved sideways by a smoothing spline, held between its walls and the other lane by penalties.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from navcore.arrays import Bools, Floats, Record, Records
from navcore.jobs import current_job
from navsim.crowd.navigation.planning import route_along
from planners.offroad.passability.limits import CAREFUL, FIRM, Margins, with_margins
from planners.offroad.router import TerrainRouter
from planners.offroad.shaping.scene import Pose, check_poses, with_bumps
from planners.profile import Profiler
from planners.route import Route

SPARE_M = 0.5
"""Beside each body, beyond its margin."""
OPPOSED_COS = -0.7
REACH_LANES, WIDEST_SHIFT_LANES, PROBES_A_LANE = 2.5, 2, 12
"""In the distance between two lanes: how far off an oncoming one counts, how far a line may move,
and how finely the room beside it is measured."""
CROSSING_LANES = 12
"""Two lines that change sides within this many lanes' widths cross, at 10° or more."""
STEP_WHEELBASES = 0.1
EASING_S, EASING_RADII = 3.0, 3.0
"""A lane returns to the best line over about the longer of these."""
MOVING_EASINGS = 5
"""Farther than this from any oncoming traffic, it keeps to that line."""
WALL_WEIGHT = 1e4
CURVATURE_SHARE = 0.95
"""Of a lane's curvature that must be within the planner's limit, which leaves the driver 10%."""
TIGHT_SHARE = 0.5
"""Of the lock. A leg turns round until it last steers this much within its first full circle."""
MOST_SOLVES, MOST_REPAIRS = 40, 5
MOST_EXTRA = 0.1
"""A lane that takes this much more time or energy than the best line is not worth it."""
LEAST_SHIFT_M = 0.01
RIGHT, LEFT = -1, 1


class LanePoint(Record):
    x_m: float
    y_m: float
    cos: float
    sin: float
    half_width_m: float  # with its margin, and the swing of the nose in a bend
    side: float  # RIGHT or LEFT of oncoming traffic; 0 until that is settled
    turns_round: bool  # at a stop, where the way out runs against itself and the way in


class Lanes:
    """Where the traffic of the haul roads drives."""

    def __init__(self, points: Records, margin_m: float) -> None:
        from scipy.spatial import KDTree

        self.points, self._margin_m = points, margin_m
        self._tree = KDTree(self._places(points, 1))

    @classmethod
    def laid(
        cls, legs: Sequence[tuple[TerrainRouter, Route]], margin_m: float
    ) -> tuple["Lanes", list[Route]]:
        """With each leg in its lane. All first go half of the way, and then as far as is left."""
        lines = [_Line(router, leg, margin_m) for router, leg in legs]
        lanes = cls(np.concatenate([line.points for line in lines]), margin_m)
        ends = np.cumsum([len(line.points) for line in lines])
        for share in (0.5, 1.0):
            for line, end in zip(lines, ends, strict=True):
                current_job().check()
                line.move(*lanes._oncoming(line.best), share)
                lanes.points["side"][end - len(line.points) : end] = line.points["side"]
            lanes = cls(np.concatenate([line.points for line in lines]), margin_m)
        return lanes, [line.route for line in lines]

    def beside(self, router: TerrainRouter, leg: Route) -> Route:
        """A further leg, moved out of the lanes that run against it."""
        line = _Line(router, leg, self._margin_m)
        line.move(*self._oncoming(line.best), 1.0)
        return line.route

    def _oncoming(self, points: Records) -> tuple[Records, Bools]:
        """For each point the nearest that heads the other way, and whether it is near enough."""
        others = self.points[self._tree.query(self._places(points, -1))[1]]
        apart_m = np.hypot(others["x_m"] - points["x_m"], others["y_m"] - points["y_m"])
        facing = others["cos"] * points["cos"] + others["sin"] * points["sin"]
        reach_m = REACH_LANES * (points["half_width_m"] + others["half_width_m"])
        is_met = (facing < OPPOSED_COS) & (apart_m < reach_m)
        return others, is_met & ~points["turns_round"] & ~others["turns_round"]

    def _places(self, points: Records, direction: int) -> Floats:
        """With the heading as two more axes, on which a quarter turn is out of reach."""
        scale_m = direction * 2 * REACH_LANES * self.points["half_width_m"].max()
        return np.c_[points["x_m"], points["y_m"], scale_m * points["cos"], scale_m * points["sin"]]


class _Line:
    """A leg at even steps. Shifts count to the left of its best line."""

    def __init__(self, router: TerrainRouter, leg: Route, margin_m: float) -> None:
        self._router, self._leg, self._margin_m = router, leg, margin_m
        step_m = min(router.scene.body.longest_step_m, STEP_WHEELBASES * router.vehicle.wheelbase_m)
        self._poses, self._step_m = _evenly(leg.path, float(step_m))
        self.best, self.route = self._lane_points(self._poses), leg
        self.points, vehicle = self.best.copy(), router.vehicle
        self._easing_m = max(
            EASING_S * vehicle.driving.cruise_speed_mps, EASING_RADII * vehicle.turning_radius_m
        )

    def move(self, oncoming: Records, is_met: Bools, share: float) -> None:
        """By this share of what keeps it clear of the oncoming lane, if the ground allows."""
        best = self.best
        east_m, north_m = oncoming["x_m"] - best["x_m"], oncoming["y_m"] - best["y_m"]
        left_m = north_m * best["cos"] - east_m * best["sin"]
        apart_m = best["half_width_m"] + oncoming["half_width_m"]
        sides = _sides(is_met, left_m / apart_m, oncoming["side"], self._step_m / apart_m)
        if not sides.any() or self._leg.length_m < self._router.vehicle.length_m:
            return
        may_move = _widened(sides != 0, MOVING_EASINGS * self._easing_m / self._step_m)
        least_m, most_m = self._room_m(float(apart_m[is_met].max()), may_move)
        wanted_m = np.clip(share * (left_m + sides * apart_m), least_m, most_m)
        pushes = np.where(most_m - least_m >= apart_m, sides, 0)
        for _ in range(MOST_REPAIRS):
            shifts_m = self._spline(wanted_m, pushes, least_m, most_m)
            poses, is_moved = self._shifted(shifts_m), abs(shifts_m) > LEAST_SHIFT_M
            if not (unfit := is_moved & ~self._fit(poses, FIRM, 0.0)).any():
                if is_moved.any():
                    self._take(poses)
                break
            near = _widened(unfit, self._router.vehicle.turning_radius_m / self._step_m)
            pushes[near] = 0
            half_m = abs(shifts_m[unfit]) / 2
            least_m[unfit] = np.maximum(least_m[unfit], -half_m)
            most_m[unfit] = np.minimum(most_m[unfit], half_m)
        self.points["side"] = sides

    def _take(self, poses: Records) -> None:
        router, leg = self._router, self._leg
        profiler = Profiler(router.vehicle, router.vehicle.driving.cruise_speed_mps, router.grip)
        route = route_along(router, profiler, poses)
        spare_kj = MOST_EXTRA * max(abs(leg.energy_kj), leg.ledger_kj["rolling_kj"])
        if (
            route.time_s <= (1 + MOST_EXTRA) * leg.time_s
            and route.energy_kj <= leg.energy_kj + spare_kj
            and route.lowest_charge >= min(router.options.reserve, leg.lowest_charge)
        ):
            kept = "name", "cost", "start_snap_m", "goal_snap_m", "notes", "request"
            self.route = replace(route, **{name: getattr(leg, name) for name in kept})
            self.points = self._lane_points(poses)

    def _room_m(self, lane_m: float, may_move: Bools) -> tuple[Floats, Floats]:
        """The least and the most shift at each pose."""
        probe_m, rooms_m = lane_m / PROBES_A_LANE, []
        gap_m = max(self._router.options.clearance_m, self._margin_m)
        for side in (RIGHT, LEFT):
            room_m, is_open = np.zeros(len(self._poses)), may_move.copy()
            for probe in range(1, WIDEST_SHIFT_LANES * PROBES_A_LANE + 1):
                poses = self._shifted(np.full(len(room_m), side * probe * probe_m))
                is_open[is_open] = self._fit(poses[is_open], CAREFUL, gap_m)
                room_m[is_open] += side * probe_m
            # The next leg begins in the pose in which this one ends.
            room_m[:2] = room_m[-2:] = room_m[self.best["turns_round"]] = 0.0
            rooms_m.append(room_m)
        return rooms_m[0], rooms_m[1]

    def _spline(self, wanted_m: Floats, pushes: Floats, least_m: Floats, most_m: Floats) -> Floats:
        """Small and smooth shifts that reach `wanted_m` in the direction of `pushes`."""
        from scipy.linalg import solveh_banded

        radius_m, count = self._router.vehicle.turning_radius_m, len(wanted_m)
        # The squares of the second differences, with two zeros beyond each end.
        bending = (radius_m / self._step_m) ** 4 * np.outer([1, -4, 6], np.ones(count))
        shifts_m, weights = np.zeros(count), np.full((3, count), math.nan)
        for _ in range(MOST_SOLVES):
            short, low, high = (
                pushes * (wanted_m - shifts_m) > 0,
                shifts_m < least_m,
                shifts_m > most_m,
            )
            before, weights = weights, np.array([short, WALL_WEIGHT * low, WALL_WEIGHT * high])
            if np.array_equal(before, weights):
                break
            bands = bending.copy()
            bands[-1] += weights.sum(axis=0) + (radius_m / self._easing_m) ** 4
            shifts_m = solveh_banded(bands, (weights * [wanted_m, least_m, most_m]).sum(axis=0))
        shifts_m[:2] = shifts_m[-2:] = 0.0
        return shifts_m

    def _shifted(self, shifts_m: Floats) -> Records:
        poses, best, step_m = self._poses.copy(), self.best, self._step_m
        stretch = np.maximum(1 - poses["curvature_per_m"] * shifts_m, 1e-3)
        turn_rad = np.arctan2(np.gradient(shifts_m, step_m), stretch)
        turn_rad[[0, -1]] = 0.0
        poses["x_m"] -= shifts_m * best["sin"]
        poses["y_m"] += shifts_m * best["cos"]
        poses["heading_rad"] += turn_rad
        poses["curvature_per_m"] += np.gradient(turn_rad, step_m)
        poses["curvature_per_m"] *= np.cos(turn_rad) / stretch
        return poses

    def _fit(self, poses: Records, margins: Margins, gap_m: float) -> Bools:
        router, fits, poses = self._router, np.zeros(len(poses), bool), poses.copy()
        scene = with_bumps(router.scene) if margins is CAREFUL else router.scene
        limits = with_margins(router.access.limits, router.vehicle, margins)
        poses["curvature_per_m"] *= 1.0 if router.options.min_radius_m else CURVATURE_SHARE
        check_poses(scene._replace(limits=limits), poses, gap_m, fits)
        return fits

    def _lane_points(self, poses: Records) -> Records:
        vehicle, points = self._router.vehicle, LanePoint.zeros(len(poses))
        points["x_m"], points["y_m"] = poses["x_m"], poses["y_m"]
        points["cos"], points["sin"] = np.cos(poses["heading_rad"]), np.sin(poses["heading_rad"])
        nose_m = vehicle.centre_ahead_m + vehicle.length_m / 2
        swing_m = abs(poses["curvature_per_m"]) * nose_m**2 / 2
        points["half_width_m"] = vehicle.width_m / 2 + self._margin_m + SPARE_M + swing_m
        tight = abs(self._poses["curvature_per_m"]) * vehicle.turning_radius_m > TIGHT_SHARE
        tight[math.ceil(math.tau * vehicle.turning_radius_m / self._step_m) :] = False
        points["turns_round"] = np.cumsum(tight[::-1])[::-1] > 0
        return points


def _evenly(path: Records, longest_step_m: float) -> tuple[Records, float]:
    """Poses along a route's path, and the step between them."""
    from scipy.interpolate import CubicHermiteSpline

    path = path[np.diff(path["distance_m"], prepend=-1) > 0]
    count = math.ceil(path["distance_m"][-1] / longest_step_m) + 1
    poses = Pose.zeros(count)
    if count == 1:
        for name in ("x_m", "y_m", "heading_rad"):
            poses[name] = path[name]
        return poses, longest_step_m
    along_m, step_m = np.linspace(0, path["distance_m"][-1], count, retstep=True)
    points, tangents = path["x_m"] + 1j * path["y_m"], np.exp(1j * path["heading_rad"])
    curve = CubicHermiteSpline(path["distance_m"], points, tangents)
    poses["x_m"], poses["y_m"] = curve(along_m).real, curve(along_m).imag
    poses["heading_rad"] = np.unwrap(np.angle(curve(along_m, 1)))
    poses["curvature_per_m"] = np.interp(along_m, path["distance_m"], path["curvature_per_m"])
    return poses, float(step_m)


def _sides(is_met: Bools, left_lanes: Floats, theirs: Floats, step_lanes: Floats) -> Floats:
    """For each stretch of two-way traffic: the side that the oncoming lane has settled on, or else
    the right, unless the two lines part at its ends as in left-hand traffic and need not cross.
    It is 0 where they only cross, or are clear of each other as they are."""
    sides = np.zeros(len(is_met))
    for first, stop in np.flatnonzero(np.diff(is_met, prepend=False, append=False)).reshape(-1, 2):
        parting = np.clip(left_lanes[[first, stop - 1]], -1, 1).mean()
        shared_lanes = step_lanes[first:stop] @ (abs(left_lanes[first:stop]) < 1)
        if settled := np.sign(theirs[first:stop].sum()):
            sides[first:stop] = settled
        elif shared_lanes > (CROSSING_LANES if abs(parting) < 0.5 else 0):
            sides[first:stop] = LEFT if parting < -0.5 else RIGHT
    return sides


def _widened(mask: Bools, steps: float) -> Bools:
    from scipy.ndimage import maximum_filter1d

    return maximum_filter1d(mask, 2 * math.ceil(steps) + 1)
