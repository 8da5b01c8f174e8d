"""Gymnasium environments. Importing this registers `navsim/Drive-v0` and `navsim/Episode-v0`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from navcore.arrays import Float32s
from navcore.errors import InputError, suggest
from navcore.imports import require_extra
from navcore.io.files import PathLike
from navsim.control.gym_task import FEATURES, LARGEST_FEATURE, DriveTask, TaskOptions
from navsim.control.instruments import Instruments
from navsim.control.observations import SLOPE_DISTANCES_M, Observation, Sensors
from navsim.control.orders import Order, give_orders
from navsim.loading import open_episode
from navsim.options import EpisodeOptions
from plant.vehicle import VehicleLike
from terrain.heights import Terrain

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require_extra("gymnasium", "gym", "The Gymnasium environment")

__all__ = ["DriveEnv", "DriveVectorEnv", "EpisodeEnv"]

Info = dict[str, Any]
Reward = Callable[[Observation, Observation], float]

EPISODE_STEER_RAD, EPISODE_ACCEL_MPS2 = 0.5, 6.0
_OWN = ("speed_mps", "accel_mps2", "yaw_rate_rps", "steer_rad", "pitch_rad", "roll_rad")
_OTHERS = ("ahead_m", "left_m", "gap_m", "heading_rad", "speed_mps")


def _box(bound: float, size: int) -> "gymnasium.Space[Any]":
    return gymnasium.spaces.Box(-bound, bound, (size,), np.float32)


class DriveEnv(gymnasium.Env[Float32s, Float32s]):
    """Reach a random goal on a terrain, on little energy. Keywords are `TaskOptions`."""

    def __init__(
        self,
        terrain: Terrain | PathLike | None = None,
        vehicle: VehicleLike = "hmmwv",
        **options: Any,
    ) -> None:
        self._task = DriveTask(1, terrain, vehicle, TaskOptions(**options))
        self.action_space, self.observation_space = _box(1, 2), _box(LARGEST_FEATURE, FEATURES)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Float32s, Info]:
        super().reset(seed=seed)
        self._task.restart(np.arange(1), self.np_random)
        return self._task.observe()[0], {}

    def step(self, action: Float32s) -> tuple[Float32s, float, bool, bool, Info]:
        task = self._task
        rewards, ended, cut_off = task.step(np.asarray(action)[None])
        info = {"energy_kj": task.energy_kj().item(), "arrived": task.arrived().item()}
        return task.observe()[0], rewards.item(), ended.item(), cut_off.item(), info


class DriveVectorEnv(gymnasium.vector.VectorEnv[Float32s, Float32s, np.ndarray]):
    """`DriveEnv` many times over, stepped as one batch of plants."""

    metadata: ClassVar[Info] = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int,
        terrain: Terrain | PathLike | None = None,
        vehicle: VehicleLike = "hmmwv",
        **options: Any,
    ) -> None:
        self._task, self.num_envs = (
            DriveTask(num_envs, terrain, vehicle, TaskOptions(**options)),
            num_envs,
        )
        self.single_action_space = _box(1, 2)
        self.single_observation_space = _box(LARGEST_FEATURE, FEATURES)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)
        self.observation_space = gymnasium.vector.utils.batch_space(
            self.single_observation_space, num_envs
        )
        self._over = np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Float32s, Info]:
        super().reset(seed=seed)
        self._task.restart(np.arange(self.num_envs), self.np_random)
        self._over[:] = False
        return self._task.observe(), {}

    def step(self, actions: Float32s) -> tuple[Float32s, np.ndarray, np.ndarray, np.ndarray, Info]:
        task, fresh = self._task, self._over
        rewards, ended, cut_off = task.step(actions)
        task.restart(np.flatnonzero(fresh), self.np_random)
        rewards[fresh], ended[fresh], cut_off[fresh] = 0.0, False, False
        self._over = ended | cut_off
        info = {"energy_kj": task.energy_kj(), "arrived": task.arrived()}
        info |= {f"_{key}": np.ones(self.num_envs, bool) for key in info}
        return task.observe(), rewards, ended, cut_off, info


def distance_less_energy(before: Observation, after: Observation) -> float:
    spent_kj = np.nan_to_num(after.energy_kj - before.energy_kj)
    moved_m = after.speed_mps * (after.time_s - before.time_s)
    return float(moved_m - TaskOptions().energy_weight * spent_kj)


class EpisodeEnv(gymnasium.Env[Float32s, Float32s]):
    """Drive one vehicle in an episode of any kind. `info["observation"]` is all that it sees."""

    def __init__(
        self,
        path: PathLike,
        entity: str,
        options: EpisodeOptions | None = None,
        sensors: Sensors | None = None,
        reward: Reward = distance_less_energy,
    ) -> None:
        self.episode, self._name, self._reward = open_episode(path, options), entity, reward
        self._sensors = sensors or Sensors()
        self._size = len(_OWN) + len(SLOPE_DISTANCES_M) + len(_OTHERS) * self._sensors.neighbours
        self.action_space, self.observation_space = _box(1, 2), _box(LARGEST_FEATURE, self._size)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Float32s, Info]:
        """The seed is that of the sensors' noise; the episode keeps its own."""
        super().reset(seed=seed)
        self.episode.reset()
        noise_seed = int(self.np_random.integers(2**62))
        self._instruments = Instruments(
            self.episode, self._sensors.with_values({"seed": noise_seed})
        )
        for _ in self.episode.ticks():
            if seen := self._instruments.observe([self._name]).get(self._name):
                self._seen = seen
                return self._features(), {"observation": seen}
        names = [entity.name for entity in self.episode.entities]
        raise InputError(f"'{self._name}' never enters the episode; {suggest(self._name, names)}")

    def step(self, action: Float32s) -> tuple[Float32s, float, bool, bool, Info]:
        steer, push = np.clip(action, -1, 1).tolist()
        order = Order(steer_rad=steer * EPISODE_STEER_RAD, accel_mps2=push * EPISODE_ACCEL_MPS2)
        give_orders(self.episode, {self._name: order})
        self.episode.step()
        before, seen = self._seen, self._instruments.observe([self._name]).get(self._name)
        self._seen = seen or before
        reward, has_left = self._reward(before, self._seen), seen is None
        cut_off = self.episode.done and not has_left
        return self._features(), reward, has_left, cut_off, {"observation": self._seen}

    def close(self) -> None:
        self.episode.close()

    def _features(self) -> Float32s:
        seen = self._seen
        values = [*(getattr(seen, name) for name in _OWN), *seen.slope_ahead]
        values += [getattr(other, name) for other in seen.neighbours for name in _OTHERS]
        padded = np.nan_to_num(np.pad(values, (0, self._size - len(values))))
        return padded.clip(-LARGEST_FEATURE, LARGEST_FEATURE).astype(np.float32)


gymnasium.register(
    "navsim/Drive-v0", f"{__name__}:DriveEnv", vector_entry_point=f"{__name__}:DriveVectorEnv"
)
gymnasium.register("navsim/Episode-v0", f"{__name__}:EpisodeEnv")
