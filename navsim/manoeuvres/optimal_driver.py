"""The test driver of the lane change.

It plans the gentlest way through the cones for the linear single-track model, a quadratic program
that is solved as non-negative least squares, and holds the real vehicle to that with an LQR.
"""

from typing import Any

import numpy as np
from scipy import linalg, optimize

from navcore.arrays import Floats
from navsim.manoeuvres.course import ConeLane, body_ends_m
from plant.constants import GRAVITY_MPS2
from plant.vehicle import Vehicle

STEPS = 180
MARGIN_SHARE, MOST_MARGIN_M = 0.6, 0.2
"""The plan keeps this much of the narrowest lane's spare room to the cones."""
SMOOTHING_S = 0.3
"""The plan's cost is the square of the acceleration, and of its change in this time."""
CONE_WEIGHT = 1e6
"""Of a squared metre over a line. Finite, so that a course that is too tight still has a plan."""
OFFSET_M, JERK_MPS3 = 0.04, 15.0
"""The feedback's trade: this far off the plan is as bad as steering this abruptly."""
RIGID_TYRES = 50.0
"""Stiffens the model for the kinematic plant, whose tyres do not slip."""
Y, SIDE_SPEED, HEADING, YAW_RATE, STEER = range(5)
"""The model's state, at the rear axle. Its input is the rate of steering."""


class OptimalDriver:
    def __init__(
        self,
        vehicle: Vehicle,
        lanes: list[ConeLane],
        speed_mps: float,
        span_m: tuple[float, float],
        slips: bool,
    ) -> None:
        system, accel_row = _single_track(vehicle, speed_mps, 1.0 if slips else RIGID_TYRES)
        steering = np.eye(5)[:, [STEER]]
        gradient = max(np.radians(vehicle.understeer_deg_per_g), 0) / GRAVITY_MPS2 * slips
        accel_per_rad = speed_mps**2 / (vehicle.wheelbase_m + gradient * speed_mps**2)
        effort = max(accel_per_rad / JERK_MPS3, 2 / vehicle.max_steer_rate_rps) ** 2
        weights = np.diag(np.eye(5)[Y] / OFFSET_M**2)
        self._gains = linalg.solve_continuous_are(system, steering, weights, effort)[STEER] / effort

        self._x_m = np.linspace(*span_m, STEPS + 1)
        dt_s = (self._x_m[1] - self._x_m[0]) / speed_mps
        responses = _responses(system - steering * self._gains, dt_s)
        rates = np.eye(STEPS + 1, STEPS) - self._gains @ responses
        accels = accel_row @ responses
        abruptness = SMOOTHING_S * np.sqrt(effort) * JERK_MPS3 * rates
        rows, bounds = _between_cones(vehicle, lanes, self._x_m, responses)
        inputs = _least_within(np.vstack([accels, abruptness]), rows, bounds)
        self._plan = responses @ inputs
        self._rates = np.gradient(self._plan[:, STEER], self._x_m)

    def steer_rad(self, state: Any, dt_s: float) -> float:
        fields = ("y_m", "side_speed_mps", "heading_rad", "yaw_rate_rps", "steer_rad")
        planned = [np.interp(state["x_m"], self._x_m, column) for column in self._plan.T]
        errors = np.subtract([state[field] for field in fields], planned)
        rate_rps = np.interp(state["x_m"], self._x_m, self._rates) * state["speed_mps"]
        return float(state["steer_rad"] + (rate_rps - self._gains @ errors) * dt_s)


def _single_track(vehicle: Vehicle, speed_mps: float, stiffening: float) -> tuple[Floats, Floats]:
    """The system's matrix, and the row that gives the centre of gravity's lateral acceleration."""
    wheelbase_m, rear_share, unit = vehicle.wheelbase_m, vehicle.rear_load_share, np.eye(5)
    front_m, rear_m = rear_share * wheelbase_m, (1 - rear_share) * wheelbase_m
    front_per_rad, rear_per_rad = stiffening * np.array(vehicle.cornering_stiffnesses)
    front_slip = unit[STEER] - (unit[SIDE_SPEED] + wheelbase_m * unit[YAW_RATE]) / speed_mps
    front_mps2 = GRAVITY_MPS2 * (1 - rear_share) * front_per_rad * front_slip
    rear_mps2 = GRAVITY_MPS2 * rear_share * rear_per_rad * -unit[SIDE_SPEED] / speed_mps
    gyration_m2 = vehicle.yaw_inertia_kgm2 / vehicle.curb_mass_kg
    system = np.zeros((5, 5))
    system[Y] = unit[SIDE_SPEED] + speed_mps * unit[HEADING]
    system[HEADING] = unit[YAW_RATE]
    system[YAW_RATE] = (front_m * front_mps2 - rear_m * rear_mps2) / gyration_m2
    system[SIDE_SPEED] = front_mps2 + rear_mps2 - speed_mps * unit[YAW_RATE]
    system[SIDE_SPEED] -= rear_m * system[YAW_RATE]
    return system, front_mps2 + rear_mps2


def _responses(system: Floats, dt_s: float) -> Floats:
    """[steps + 1, state, steps]: the state at each step, for a unit input held over each step.

    The system has its feedback, so that an oversteering vehicle's responses stay small.
    """
    held = np.zeros((6, 6))
    held[:5, :5], held[STEER, 5] = system, 1.0
    step = linalg.expm(held * dt_s)
    responses = np.zeros((STEPS + 1, 5, STEPS))
    for k in range(STEPS):
        responses[k + 1] = step[:5, :5] @ responses[k]
        responses[k + 1, :, k] = step[:5, 5]
    return responses


def _between_cones(
    vehicle: Vehicle, lanes: list[ConeLane], x_m: Floats, responses: Floats
) -> tuple[Floats, Floats]:
    """`rows @ inputs <= bounds`. The way in and the way out count as part of their lanes."""
    spare_m = min(lane.left_m - lane.right_m - vehicle.width_m for lane in lanes) / 2
    half_m = vehicle.width_m / 2 + min(MARGIN_SHARE * spare_m, MOST_MARGIN_M)
    (first, middle, last), (tail_m, nose_m) = lanes, body_ends_m(vehicle)
    rows, bounds = [], []
    for lane in (first._replace(from_m=-np.inf), middle, last._replace(to_m=np.inf)):
        # The ends of that part of the body which is in the lane.
        ends_m = np.maximum(tail_m, lane.from_m - x_m), np.minimum(nose_m, lane.to_m - x_m)
        inside = ends_m[0] <= ends_m[1]
        for ahead_m in ends_m:
            middles = (responses[:, Y] + ahead_m[:, None] * responses[:, HEADING])[inside]
            rows += [middles, -middles]
            bounds += [
                [lane.left_m - half_m] * len(middles),
                [-lane.right_m - half_m] * len(middles),
            ]
    return np.vstack(rows), np.concatenate(bounds)


def _least_within(cost: Floats, rows: Floats, bounds: Floats) -> Floats:
    """The inputs with the least `|cost @ inputs|²` and penalty past the bounds, by its dual."""
    root = linalg.cholesky(cost.T @ cost)
    scaled = linalg.solve_triangular(root, rows.T, trans="T")
    softness = np.sqrt(CONE_WEIGHT)
    matrix = np.vstack([scaled, np.eye(len(bounds)) / softness])
    target = np.r_[np.zeros(len(scaled)), -softness * bounds]
    forces = optimize.nnls(matrix, target, maxiter=100 * len(bounds))[0]
    return -linalg.solve_triangular(root, scaled @ forces)
