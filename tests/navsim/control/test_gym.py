from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from navcore import InputError
from navsim.gym import DriveEnv, DriveVectorEnv

SCENARIO = Path(__file__).parents[3] / "examples/scenarios/braking.xosc"


def towards_the_goal(observations):
    ahead, left, speed = np.moveaxis(observations[..., :3], -1, 0)
    return np.stack([2 * np.arctan2(left, ahead), 4 - speed], -1).clip(-1, 1)


@pytest.mark.parametrize("options", [{}, {"plant": "planar", "pedals": True}])
def test_gymnasiums_checker_passes(options):
    check_env(gymnasium.make("navsim/Drive-v0", **options).unwrapped)


def test_the_checker_passes_on_an_episode():
    env = gymnasium.make("navsim/Episode-v0", path=SCENARIO, entity="Ego").unwrapped
    check_env(env)
    speed = env.reset(seed=0)[0][0]
    assert env.step(np.array([0, -1], "f4"))[0][0] < speed


def test_a_batch_of_one_is_the_single_environment():
    single, batch = DriveEnv(), DriveVectorEnv(1)
    seen, _ = single.reset(seed=3)
    assert np.array_equal(seen, batch.reset(seed=3)[0][0])
    for _ in range(50):
        action = towards_the_goal(seen)
        seen, reward, *_ = single.step(action)
        stepped = batch.step(action[None])
        assert (np.array_equal(seen, stepped[0][0]), reward) == (True, stepped[1][0])
    with pytest.raises(InputError, match="finite"):
        single.step(np.array([np.nan, 0]))


def test_a_simple_policy_arrives_and_attempts_restart_by_themselves():
    envs = gymnasium.make_vec("navsim/Drive-v0", 64)
    assert isinstance(envs, DriveVectorEnv)
    seen, _ = envs.reset(seed=0)
    arrivals = endings = 0
    ended = np.zeros(64, bool)
    for _ in range(600):
        seen, rewards, now_ended, cut_off, info = envs.step(towards_the_goal(seen))
        assert np.hypot(*seen[ended, :2].T) == pytest.approx(60, rel=1e-4)
        assert not rewards[ended].any()
        ended = now_ended | cut_off
        arrivals, endings = arrivals + info["arrived"].sum(), endings + ended.sum()
    assert arrivals > 0.85 * endings > 100
