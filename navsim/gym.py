"""Gymnasium environments. Importing this registers `navsim/Drive-v0` and `navsim/Episode-v0`."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Bools, Float32s
from navcore.errors import InputError, suggest, warn
from navcore.imports import require_extra
from navcore.io.output.files import PathLike
from navsim.control.gym_task import LARGEST_FEATURE, Actions, DriveTask, TaskOptions
from navsim.control.instruments import Instruments
from navsim.control.observations import SLOPE_DISTANCES_M, Observation, Sensors
from navsim.control.orders import Order, give_orders
from navsim.loading import open_episode
from navsim.options import EpisodeOptions
from plant.records import WHEELS
from plant.vehicle import VehicleLike
from terrain.heights import Terrain

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require_extra("gymnasium", "gym", "The Gymnasium environment")

__all__ = ["DriveEnv", "DriveVectorEnv", "EpisodeEnv"]

Info = dict[str, Any]
Reward = Callable[[Observation, Observation], float]
Autoreset = gymnasium.vector.AutoresetMode

RENDER_MODES = ["rgb_array"]
EPISODE_STEER_RAD, EPISODE_ACCEL_MPS2 = 0.5, 6.0
EPISODE_VIEW_M = 100.0
_OWN = ("speed_mps", "accel_mps2", "yaw_rate_rps", "steer_rad", "pitch_rad", "roll_rad")
_OTHERS = ("ahead_m", "left_m", "gap_m", "heading_rad", "speed_mps")


def _box(bound: float, size: int) -> "gymnasium.Space[Any]":
    return gymnasium.spaces.Box(-bound, bound, (size,), np.float32)


def _metadata(render_mode: str | None, dt_s: float) -> Info:
    if render_mode not in (None, *RENDER_MODES):
        raise InputError(
            f"render_mode is {render_mode!r:.40}; give 'rgb_array', "
            "and wrap the environment in HumanRendering for a window"
        )
    return {"render_modes": RENDER_MODES, "render_fps": max(round(1 / dt_s), 1)}


def _name_unused(options: Info | None, *used: str) -> None:
    if unused := sorted(map(str, (options or {}).keys() - used)):
        warn(f"reset has no use for the options {', '.join(unused)}")


class DriveEnv(gymnasium.Env[Float32s, Float32s]):
    """Reach a random goal on a terrain, on little energy. Keywords are `TaskOptions`."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012 (`gymnasium.make` reads the class)

    def __init__(
        self,
        terrain: Terrain | PathLike | None = None,
        vehicle: VehicleLike = "hmmwv",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        checked = TaskOptions(**options)
        self.metadata, self.render_mode = _metadata(render_mode, checked.dt_s), render_mode
        self._task = DriveTask(1, terrain, vehicle, checked)
        self.action_space = _box(1, checked.size)
        self.observation_space = _box(LARGEST_FEATURE, self._task.feature_count)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Float32s, Info]:
        super().reset(seed=seed)
        _name_unused(options)
        self._task.restart(0, self.np_random)
        return self._task.observe()[0], {}

    def step(self, action: Float32s) -> tuple[Float32s, float, bool, bool, Info]:
        task = self._task
        rewards, ended, cut_off = task.step(np.asarray(action)[None])
        info = {"energy_kj": task.energy_kj().item(), "arrived": task.arrived().item()}
        return task.observe()[0], rewards.item(), ended.item(), cut_off.item(), info

    def render(self) -> Any:
        return self._task.picture(0) if self.render_mode else None


class DriveVectorEnv(gymnasium.vector.VectorEnv[Float32s, Float32s, np.ndarray]):
    """What `SyncVectorEnv` gives for so many `DriveEnv`, but stepped as one batch of plants."""

    def __init__(
        self,
        num_envs: int,
        terrain: Terrain | PathLike | None = None,
        vehicle: VehicleLike = "hmmwv",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: "str | gymnasium.vector.AutoresetMode" = Autoreset.NEXT_STEP,
        **options: Any,
    ) -> None:
        checked = TaskOptions(**options)
        self._most_steps, self._mode = _most_steps(max_episode_steps), Autoreset(autoreset_mode)
        self.metadata = _metadata(render_mode, checked.dt_s) | {"autoreset_mode": self._mode}
        self._task = DriveTask(num_envs, terrain, vehicle, checked)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_action_space = _box(1, checked.size)
        self.single_observation_space = _box(LARGEST_FEATURE, self._task.feature_count)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)
        self.observation_space = gymnasium.vector.utils.batch_space(
            self.single_observation_space, num_envs
        )
        self._streams = [gymnasium.utils.seeding.np_random() for _ in range(num_envs)]
        """Each attempt's own generator, with its seed."""
        self._begun, self._over = np.zeros((2, num_envs), bool)

    @property  # type: ignore[misc]
    def np_random(self) -> Any:
        return tuple(random for random, _ in self._streams)

    @property
    def np_random_seed(self) -> Any:
        return tuple(seed for _, seed in self._streams)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Float32s, Info]:
        """One seed stands for `seed + i`. `options["reset_mask"]` picks the attempts to restart."""
        seeds, chosen = self._seeds(seed), self._chosen((options or {}).get("reset_mask"))
        _name_unused(options, "reset_mask")
        for slot in np.flatnonzero(chosen).tolist():
            if seeds[slot] is not None:
                self._streams[slot] = gymnasium.utils.seeding.np_random(seeds[slot])
        self._restart(chosen)
        return self._task.observe(), {}

    def step(self, actions: Float32s) -> tuple[Float32s, np.ndarray, np.ndarray, np.ndarray, Info]:
        task, fresh = self._task, self._over.copy()
        if not self._begun.all() or (self._mode == Autoreset.DISABLED and fresh.any()):
            raise gymnasium.error.ResetNeeded("an episode has not begun, or has ended; reset it")
        rewards, ended, cut_off = task.step(actions)
        cut_off |= task.steps >= self._most_steps
        rewards[fresh], ended[fresh], cut_off[fresh] = 0.0, False, False
        figures = {"energy_kj": task.energy_kj(), "arrived": task.arrived()}
        self._over, final = ended | cut_off, {}
        if self._mode == Autoreset.SAME_STEP:
            fresh = self._over.copy()
            final = _final_info(task.observe(), figures, fresh) if fresh.any() else {}
        self._restart(fresh)
        return task.observe(), rewards, ended, cut_off, _masked(figures, ~fresh) | final

    def render(self) -> Any:
        slots = range(self.num_envs)
        return tuple(self._task.picture(slot) if self.render_mode else None for slot in slots)

    def _restart(self, chosen: Bools) -> None:
        for slot in np.flatnonzero(chosen).tolist():
            self._task.restart(slot, self._streams[slot][0])
        self._begun[chosen], self._over[chosen] = True, False

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            return [int(seed) + slot for slot in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"{len(seed)} seeds for {self.num_envs} environments; give one each")
        return [None if each is None else operator.index(each) for each in seed]

    def _chosen(self, mask: Any) -> Bools:
        chosen = np.ones(self.num_envs, bool) if mask is None else np.asarray(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not chosen.any():
            raise InputError(f"reset_mask must be {self.num_envs} booleans, at least one true")
        return chosen


def _most_steps(given: int | None) -> float:
    if given in (None, -1):  # as in `gymnasium.make`
        return math.inf
    if not (isinstance(given, int | np.integer) and given > 0):
        raise InputError(f"max_episode_steps is {given!r:.40}; give a whole number from 1")
    return given


def _masked(figures: Info, valid: Bools) -> Info:
    """Gymnasium's form of a vector's `info`: `_key` tells where `key` holds."""
    info = {key: np.where(valid, values, np.zeros_like(values)) for key, values in figures.items()}
    return info | {f"_{key}": valid.copy() for key in figures} if valid.any() else {}


def _final_info(observations: Float32s, figures: Info, over: Bools) -> Info:
    last = np.full(len(over), None, object)
    for slot in np.flatnonzero(over):
        last[slot] = observations[slot]
    final = {"final_obs": last, "final_info": _masked(figures, over)}
    return final | {f"_{key}": over.copy() for key in final}


def distance_less_energy(before: Observation, after: Observation) -> float:
    spent_kj = np.nan_to_num(after.energy_kj - before.energy_kj)
    moved_m = after.speed_mps * (after.time_s - before.time_s)
    return float(moved_m - TaskOptions().energy_weight * spent_kj)


class EpisodeEnv(gymnasium.Env[Float32s, Float32s]):
    """Drive one vehicle in an episode of any kind. `info["observation"]` is all that it sees.

    Keywords are `Actions`.
    """

    metadata = DriveEnv.metadata

    def __init__(
        self,
        path: PathLike,
        entity: str,
        options: EpisodeOptions | None = None,
        sensors: Sensors | None = None,
        reward: Reward = distance_less_energy,
        render_mode: str | None = None,
        **actions: Any,
    ) -> None:
        self._actions = Actions(**actions)
        self.episode, self._name, self._reward = open_episode(path, options), entity, reward
        self.metadata, self.render_mode = _metadata(render_mode, self.episode.dt_s), render_mode
        self._sensors = sensors or Sensors()
        self._size = len(_OWN) + len(SLOPE_DISTANCES_M) + len(_OTHERS) * self._sensors.neighbours
        self._wheels = WHEELS if self._actions.wheel_torque_nm else 0
        if self._wheels and not self._sensors.wheels:
            self._sensors = self._sensors.with_values({"wheels": {}})
        self.action_space = _box(1, self._actions.size)
        self.observation_space = _box(LARGEST_FEATURE, self._size + self._wheels)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Float32s, Info]:
        """The seed is that of the sensors' noise; the episode keeps its own."""
        super().reset(seed=seed)
        _name_unused(options)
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
        full = EPISODE_STEER_RAD, EPISODE_ACCEL_MPS2, EPISODE_ACCEL_MPS2
        fields = self._actions.fields(np.asarray(action)[None], *full)
        order = Order(**{name: values[0].tolist() for name, values in fields.items()})
        give_orders(self.episode, {self._name: order})
        self.episode.step()
        before, seen = self._seen, self._instruments.observe([self._name]).get(self._name)
        self._seen = seen or before
        reward, has_left = self._reward(before, self._seen), seen is None
        cut_off = self.episode.done and not has_left
        return self._features(), reward, has_left, cut_off, {"observation": self._seen}

    def render(self) -> Any:
        from navsim.pictures.overhead import episode_view

        return episode_view(self.episode, self._seen, EPISODE_VIEW_M) if self.render_mode else None

    def close(self) -> None:
        self.episode.close()

    def _features(self) -> Float32s:
        seen = self._seen
        values = [*(getattr(seen, name) for name in _OWN), *seen.slope_ahead]
        values += [getattr(other, name) for other in seen.neighbours for name in _OTHERS]
        values += [0.0] * (self._size - len(values))
        values += (seen.wheel_speeds_mps or (0.0,) * WHEELS)[: self._wheels]
        padded = np.nan_to_num(values)
        return padded.clip(-LARGEST_FEATURE, LARGEST_FEATURE).astype(np.float32)


gymnasium.register(
    "navsim/Drive-v0", f"{__name__}:DriveEnv", vector_entry_point=f"{__name__}:DriveVectorEnv"
)
gymnasium.register("navsim/Episode-v0", f"{__name__}:EpisodeEnv")
