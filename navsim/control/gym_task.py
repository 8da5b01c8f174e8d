"""The task behind the Gymnasium environments: reach a goal on terrain, on little energy."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from navcore.arrays import Bools, Float32s, Floats
from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.knobs import Settings, knob
from navsim.episode import Scene
from planners.offroad.passability.limits import vehicle_planes
from plant.plants import Plants
from plant.records import OK, WHEELS
from plant.vehicle import VehicleLike, load_vehicle
from terrain.heights import Terrain
from terrain.raster.reader import read_terrain

ARRIVAL_M = 2.0
LOOK_AHEAD_M = (5.0, 10.0, 20.0)
LOOK_BEARINGS_RAD = (-0.5, 0.0, 0.5)
STATE_FEATURES = (
    "speed_mps",
    "side_speed_mps",
    "yaw_rate_rps",
    "steer_rad",
    "slope_along",
    "slope_left",
)
FEATURES = 2 + len(STATE_FEATURES) + 2 * len(LOOK_AHEAD_M) * len(LOOK_BEARINGS_RAD)
LARGEST_FEATURE = 1e5
PLACING_TRIES = 200
VIEW_IN_GOAL_DISTANCES = 2.4


class Actions(Settings):
    """What follows the steering in an action. Each value is from -1 to 1."""

    pedals: bool = knob(False, "", "The second action works the pedals, not the acceleration.")
    wheel_torque_nm: float | None = knob(
        None, "N m", "An action for each wheel instead: 1 drives by this, -1 brakes.", gt=0, le=1e7
    )

    @model_validator(mode="after")
    def _one_level(self) -> Self:
        if self.pedals and self.wheel_torque_nm:
            raise ValueError("give either pedals or wheel_torque_nm")
        return self

    @property
    def size(self) -> int:
        return 1 + WHEELS if self.wheel_torque_nm else 2

    def fields(
        self, actions: np.ndarray, steer_rad: float, accel_mps2: float, decel_mps2: float
    ) -> dict[str, Floats]:
        """Those of an `Order`, with a row for each action, given what the full actions are."""
        if actions.shape[1:] != (self.size,) or not np.isfinite(actions).all():
            raise InputError(
                f"an action is {self.size} finite numbers from -1 to 1: steering and pushing"
            )
        actions = actions.clip(-1, 1).astype(float)
        push = actions[:, 1:] * self.wheel_torque_nm if self.wheel_torque_nm else actions[:, 1]
        if self.wheel_torque_nm:
            pushing = {"drive_torque_nm": push.clip(0), "brake_torque_nm": (-push).clip(0)}
        elif self.pedals:
            pushing = {"throttle": push.clip(0), "brake": (-push).clip(0)}
        else:
            pushing = {"accel_mps2": push * np.where(push > 0, accel_mps2, decel_mps2)}
        return {"steer_rad": actions[:, 0] * steer_rad, **pushing}


class TaskOptions(Actions):
    plant: Literal["kinematic", "bicycle", "planar", "full"] = knob(
        "kinematic", "", "The vehicle model."
    )
    dt_s: float = knob(0.1, "s", "The length of a step.", ge=1e-3, le=1)
    duration_s: float = knob(60.0, "s", "An episode is cut off after this long.", gt=0, le=1e6)
    goal_distance_m: float = knob(60.0, "m", "From the start.", gt=ARRIVAL_M, le=1e5)
    energy_weight: float = knob(0.02, "m/kJ", "The progress that a kJ is worth.", ge=0, le=1e3)
    end_reward: float = knob(20.0, "m", "Gained on arrival, and lost on a failure.", ge=0, le=1e6)


class DriveTask:
    """Many attempts at once, in one batch of plants. They do not meet. Vectors are complex."""

    def __init__(
        self,
        count: int,
        terrain: Terrain | PathLike | None,
        vehicle: VehicleLike,
        options: TaskOptions,
    ) -> None:
        if count < 1:
            raise InputError(f"num_envs is {count}; give at least 1")
        given = rolling_hills() if terrain is None else terrain
        self._terrain = given if isinstance(given, Terrain) else read_terrain(given)
        self._vehicle, self._options = load_vehicle(vehicle), options
        self._infeasible = vehicle_planes(self._terrain, self._vehicle).infeasible
        self._plants = Plants(self._terrain.ground())
        self._plants.add(self._vehicle, options.plant, np.zeros(count))
        self._goals, self.steps = np.zeros(count, complex), np.zeros(count, int)
        self.feature_count = FEATURES + WHEELS * bool(options.wheel_torque_nm)
        self._looks = np.outer(np.exp(1j * np.array(LOOK_BEARINGS_RAD)), LOOK_AHEAD_M).ravel()

    def restart(self, slot: int, random: np.random.Generator) -> None:
        start, self._goals[slot] = self._draw_ends(random)
        self._plants.restart(slot, start.real, start.imag, random.uniform(-math.pi, math.pi))
        self.steps[slot] = 0

    def step(self, actions: np.ndarray) -> tuple[Floats, Bools, Bools]:
        """Rewards, and which attempts have ended by themselves and by the clock."""
        options, plants = self._options, self._plants
        self._command(actions)
        distance_m, energy_kj = abs(self._goals - self._places()), self.energy_kj()
        plants.step(options.dt_s)
        self.steps += 1
        failed = (plants.states["status"] != OK) | self._is_blocked(self._places())
        arrived = self.arrived() & ~failed
        progress_m = distance_m - abs(self._goals - self._places())
        rewards = progress_m - options.energy_weight * (self.energy_kj() - energy_kj)
        rewards += options.end_reward * (arrived.astype(float) - failed)
        ended = arrived | failed
        return rewards, ended, ~ended & (self.steps >= round(options.duration_s / options.dt_s))

    def observe(self) -> Float32s:
        states, places = self._plants.states, self._places()
        facing = np.exp(1j * states["heading_rad"])
        goals = (self._goals - places) / facing
        looks = places[:, None] + facing[:, None] * self._looks
        heights_m = self._terrain.heights_at(*self._terrain.frame.to_map(looks.real, looks.imag))
        grades = (heights_m - states["z_m"][:, None]) / abs(self._looks)
        own = [states[name] for name in STATE_FEATURES]
        parts = [goals.real, goals.imag, *own, grades, self._is_blocked(looks)]
        if self._options.wheel_torque_nm:
            rims_mps = self._plants.wheels_of(np.arange(len(states)))["rim_mps"]
            parts.append(np.where(np.isnan(rims_mps), states["speed_mps"][:, None], rims_mps))
        features = np.column_stack(parts)
        return np.nan_to_num(features).clip(-LARGEST_FEATURE, LARGEST_FEATURE).astype(np.float32)

    def energy_kj(self) -> Floats:
        return self._plants.ledgers["source_j"] / 1000

    def arrived(self) -> Bools:
        return abs(self._goals - self._places()) <= ARRIVAL_M

    def picture(self, slot: int) -> np.ndarray:
        """From above, with the vehicle in the middle and its goal in sight from the start."""
        from navsim.pictures.overhead import overhead_view

        state, vehicle, goal = self._plants.states[slot], self._vehicle, self._goals[slot]
        size_m = vehicle.length_m, vehicle.width_m, vehicle.centre_ahead_m
        body = np.array([[state["x_m"], state["y_m"], state["heading_rad"], *size_m]])
        span_m = VIEW_IN_GOAL_DISTANCES * self._options.goal_distance_m
        return overhead_view(Scene(self._terrain), self._terrain.frame, body, span_m, goal)

    def _command(self, actions: np.ndarray) -> None:
        commands, options, driving = self._plants.commands, self._options, self._vehicle.driving
        if np.shape(actions)[:1] != commands.shape:
            raise InputError(f"give an action for each of the {len(commands)} environments")
        full = self._vehicle.max_steer_rad, driving.max_accel_mps2, driving.max_decel_mps2
        for name, values in options.fields(np.asarray(actions), *full).items():
            commands[name] = values
        commands["pedals"], commands["torques"] = options.pedals, bool(options.wheel_torque_nm)

    def _places(self) -> np.ndarray:
        return self._plants.states["x_m"] + 1j * self._plants.states["y_m"]

    def _is_blocked(self, places: np.ndarray) -> Bools:
        cells = np.round(self._terrain.grid.to_cell(places.real, places.imag)).astype(int)
        rows, cols = (
            at.clip(0, count - 1) for at, count in zip(cells, self._infeasible.shape, strict=True)
        )
        return self._infeasible[rows, cols] | (rows != cells[0]) | (cols != cells[1])

    def _draw_ends(self, random: np.random.Generator) -> tuple[complex, complex]:
        grid = self._terrain.grid
        for _ in range(PLACING_TRIES):
            start = complex(*grid.to_world(*random.uniform(0, np.subtract(grid.shape, 1))))
            goal = start + self._options.goal_distance_m * np.exp(1j * random.uniform(0, math.tau))
            if not self._is_blocked(np.array([start, goal])).any():
                return start, goal
        raise InputError("the terrain has no room for a start and a goal; lower goal_distance_m")


def rolling_hills() -> Terrain:
    north_m, east_m = np.ogrid[0:400, 0:400]
    return Terrain.from_array(5 * np.sin(east_m / 23) * np.cos(north_m / 31))
