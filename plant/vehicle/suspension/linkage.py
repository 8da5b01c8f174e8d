"""Moves a suspension's upright through its travel, by Newton's method with continuation.

The upright is a rigid body. Its links take five of its six freedoms, and the height of the wheel's
centre takes the last. All is worked out for a left wheel, about its centre at rest.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats
from plant.vehicle.suspension.hardpoints import DoubleWishbone, Hardpoints, MacPherson

LEAST_SIZE = 1e-3
"""Joints that are closer than this share of the linkage's size count as one."""
LEAST_SINGULAR_VALUE = 5e-3
"""Of the scaled constraints. Below it, a millimetre of play in a joint moves the wheel by 20 cm."""
NEWTON_STEPS, TOLERANCE_M = 12, 1e-11
UP = np.array([0.0, 0.0, 1.0])


class UprightPose(NamedTuple):
    """Of the upright."""

    centre_m: Floats
    rotation: Floats


class Linkage:
    """It raises a `ValueError` that names the joints, if they form no mechanism."""

    def __init__(self, hardpoints: Hardpoints) -> None:
        points = {
            name: np.subtract(point, hardpoints.wheel_centre)
            for name, point in hardpoints
            if point is not None
        }
        if points["lower_front"][1] + points["lower_rear"][1] > 0:  # a right wheel
            points = {name: point * (1, -1, 1) for name, point in points.items()}
        self._points = points
        self._size_m = max(float(np.linalg.norm(point)) for point in points.values())
        arms = ("lower", "upper") if isinstance(hardpoints, DoubleWishbone) else ("lower",)
        links = [(f"{arm}_outer", f"{arm}_{end}") for arm in arms for end in ("front", "rear")]
        links.append(("tie_rod_outer", "tie_rod_inner"))
        self._top = "strut_top" if isinstance(hardpoints, MacPherson) else "upper_outer"
        self._strut_foot = "strut_lower" if "strut_lower" in points else "lower_outer"
        if fault := next(self._faults(arms), None):
            raise ValueError(fault)

        self._outer, self._inner = (
            np.array([points[n] for n in ends]) for ends in zip(*links, strict=True)
        )
        self._lengths_m = np.linalg.norm(self._outer - self._inner, axis=1)
        self._across_strut = np.zeros((0, 3))
        if self._top == "strut_top":
            axis = points["strut_top"] - points[self._strut_foot]
            self._across_strut = np.linalg.svd(axis[None])[2][1:]
        if self._is_singular(self._constraints(np.zeros(3), np.eye(3), 0.0)[1]):
            raise ValueError(
                "the links do not guide the wheel up and down; check that each arm reaches out "
                "from its pivots, and that z points up"
            )

    def poses(self, travels_m: Floats) -> list[UprightPose]:
        """At travels that lead away from rest in small steps."""
        centre_m, rotation, poses = np.zeros(3), np.eye(3), []
        branch = np.sign(np.linalg.det(self._constraints(centre_m, rotation, 0.0)[1]))
        for travel_m in travels_m:
            for _ in range(NEWTON_STEPS):
                errors_m, jacobian = self._constraints(centre_m, rotation, travel_m)
                if np.abs(errors_m).max() < TOLERANCE_M or self._is_singular(jacobian):
                    break
                step = np.linalg.solve(jacobian, -errors_m).astype(float)
                centre_m, rotation = centre_m + step[:3], _turn(step[3:]) @ rotation
            is_met = np.abs(errors_m).max() < TOLERANCE_M and not self._is_singular(jacobian)
            if not is_met or np.sign(np.linalg.det(jacobian)) != branch:
                raise ValueError(
                    f"the linkage locks before {abs(travel_m):.3g} m of "
                    f"{'bump' if travel_m > 0 else 'rebound'}, within suspension.travel_m; "
                    "check the lengths of its arms and its tie rod, or give less travel"
                )
            poses.append(UprightPose(centre_m, rotation))
        return poses

    def _constraints(
        self, centre_m: Floats, rotation: Floats, travel_m: float
    ) -> tuple[Floats, Floats]:
        """How far each is from being met, and how a shift and a small turn change that."""
        levers = self._outer @ rotation.T
        links = centre_m + levers - self._inner
        lengths_m = np.linalg.norm(links, axis=1)
        # The strut's axis is fixed in the upright, and must pass through the top mount.
        across, to_top = self._across_strut @ rotation.T, self._points[self._top] - centre_m
        off_axis_m = self._across_strut @ self._points[self._top] - across @ to_top
        directions = np.vstack([links / lengths_m[:, None], across, UP])
        levers = np.vstack([levers, np.tile(to_top, (len(across), 1)), np.zeros(3)])
        errors_m = np.r_[lengths_m - self._lengths_m, off_axis_m, centre_m[2] - travel_m]
        return errors_m, np.hstack([directions, np.cross(levers, directions)])

    def _is_singular(self, jacobian: Floats) -> bool:
        scaled = jacobian / np.repeat([1.0, self._size_m], 3)
        return not np.linalg.svd(scaled, compute_uv=False)[-1] > LEAST_SINGULAR_VALUE

    def _faults(self, arms: tuple[str, ...]) -> Iterator[str]:
        points, least_m = self._points, LEAST_SIZE * self._size_m
        groups = [tuple(f"{arm}_{end}" for end in ("front", "rear", "outer")) for arm in arms]
        pairs = [pair for group in groups for pair in combinations(group, 2)]
        pairs += [("tie_rod_inner", "tie_rod_outer"), ("lower_outer", self._top)]
        for first, second in (*pairs, (self._strut_foot, self._top)):
            if np.linalg.norm(points[first] - points[second]) <= least_m:
                yield f"{first} and {second} are the same point; move one of them"
        for front, rear, outer in groups:
            if self._off_line_m(outer, front, rear) <= least_m:
                yield f"{outer} lies on the line through {front} and {rear}, so it cannot swing"
        if points[self._top][2] <= points["lower_outer"][2]:
            yield f"{self._top} is not above lower_outer; z points up"
        if self._steering_arm_m() <= 10 * least_m:
            yield (
                "the line from tie_rod_inner to tie_rod_outer meets the steering axis, from "
                f"lower_outer to {self._top}, so nothing holds the wheel straight; move the tie rod"
            )

    def _steering_arm_m(self) -> float:
        """The moment about the steering axis, for each newton in the tie rod."""
        foot, outer = self._points["lower_outer"], self._points["tie_rod_outer"]
        axis, rod = self._points[self._top] - foot, self._points["tie_rod_inner"] - outer
        moment = np.cross(outer - foot, rod) @ axis
        return float(abs(moment) / (np.linalg.norm(axis) * np.linalg.norm(rod)))

    def _off_line_m(self, name: str, start: str, end: str) -> float:
        line, offset = (self._points[other] - self._points[start] for other in (end, name))
        return float(np.linalg.norm(np.cross(line, offset)) / np.linalg.norm(line))


def _turn(angles: Floats) -> Floats:
    """Cayley's rotation, which is that by these angles while they are small."""
    half = np.cross(np.eye(3), angles / 2)
    return np.asarray(np.linalg.solve(np.eye(3) - half, np.eye(3) + half), float)
