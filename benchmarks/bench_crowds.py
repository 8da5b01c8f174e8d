"""The whole tick of a dense crowd, beside the collision avoidance of RVO2 alone."""

import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from benchmarks.harness import Figure, cpu_seconds, wall_seconds
from navcore.kernels.threads import set_threads
from navsim.crowd import Crowd, Mission
from navsim.crowd.setup.missions import Obstacle
from planners import Trip
from terrain import Terrain

SPACING_M = 8.0
TRIP_M, PLANNED_TRIP_M = 150.0, 300.0
LANES_EACH_WAY = 4
WARM_UP_TICKS, TICKS = 200, 48
"""By the end of the warm-up the vehicles follow one another as closely as they can.
The timed ticks are a whole number of rounds of reservations."""
ROUNDS = 15
MOVING_MPS = 0.5
_PLANNING_TIMER = """
import sys, time, numpy, navcore
from navsim.crowd import Crowd
from planners import Trip
from terrain import Terrain
navcore.set_threads(1)
scene = numpy.load(sys.argv[1])
for count in (4, None):  # the first loads the kernels
    trips = [Trip(*map(tuple, ends)) for ends in scene["ends"][:count].tolist()]
    crowd, start_s = Crowd(Terrain.from_array(scene["heights"]), trips), time.process_time()
    crowd.reset()
print(time.process_time() - start_s)
"""


def starts(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A jittered square lattice, in bands of lanes that run east and west in turn."""
    side, random = math.ceil(math.sqrt(count)), np.random.default_rng(1)
    lane, place = np.divmod(np.arange(count), side)
    x = TRIP_M + 20 + SPACING_M * place + random.uniform(-0.4, 0.4, count)
    y = 20 + SPACING_M * lane + random.uniform(-1, 1, count)
    return x, y, np.where(lane // LANES_EACH_WAY % 2, -1.0, 1.0)


def dense_crowd(count: int, sensing: bool = False) -> Crowd:
    """HMMWVs on gently rolling ground. With sensing, unknown posts stand between the lanes."""
    x, y, direction = starts(count)
    east, north = np.meshgrid(np.arange(x.max() + TRIP_M + 20), np.arange(y.max() + 20))
    terrain = Terrain.from_array(np.sin(east / 40) + np.cos(north / 55))
    goals = zip(x + direction * TRIP_M, y, strict=True)
    missions = [
        Mission(Trip(*ends), direct=True)
        for ends in zip(zip(x, y, strict=True), goals, strict=True)
    ]
    post_x, post_y = np.meshgrid(np.arange(0.5, east.max(), 40), np.arange(24.5, north.max(), 40))
    posts = [Obstacle(shapely.multipoints(np.c_[post_x.ravel(), post_y.ravel()]))] * sensing
    settings = {"sensing.enabled": sensing, "navigator.steer_share": 0}
    crowd = Crowd(terrain, missions, settings, obstacles=posts)
    crowd.set({"navigator.steer_share": 1})  # the lanes were laid straight
    crowd.step(WARM_UP_TICKS)
    return crowd


def one_way_starts(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    x, y, direction = starts(count)
    return x - TRIP_M, y, np.abs(direction)


def one_way_scene(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The same lattice and ground, with all going east: the heights, and each trip's two ends."""
    x, y, _ = one_way_starts(count)
    east, north = np.meshgrid(np.arange(x.max() + PLANNED_TRIP_M + 20), np.arange(y.max() + 20))
    ends = np.column_stack([x, y, x + PLANNED_TRIP_M, y]).reshape(-1, 2, 2)
    return np.sin(east / 40) + np.cos(north / 55), ends


def one_way_crowd(count: int) -> Crowd:
    """Its routes are planned when it is first stepped."""
    heights, ends = one_way_scene(count)
    return Crowd(Terrain.from_array(heights), [Trip(*map(tuple, each)) for each in ends.tolist()])


def earlier_planning_seconds(python: str, count: int) -> float:
    heights, ends = one_way_scene(count)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(scene := Path(folder, "scene.npz"), heights=heights, ends=ends)
        # With -P, the earlier Python does not import this checkout from the working folder.
        return float(subprocess.check_output([python, "-P", "-c", _PLANNING_TIMER, scene]))


def tick_ns(crowd: Crowd, timer: Any = cpu_seconds, repeats: int = 3) -> float:
    return timer(lambda: crowd.step(TICKS), repeats) / TICKS / len(crowd.state()) * 1e9


def described(crowd: Crowd) -> str:
    speeds = crowd.state()["speed_mps"]
    return (
        f"{len(speeds):,} vehicles, {np.mean(speeds > MOVING_MPS):.1%} moving, mean "
        f"{speeds.mean():.1f} m/s, {crowd.stats()['collisions']} collisions"
    )


def rvo_step_ns(lattice: tuple[np.ndarray, ...], radius_m: float) -> float:
    """After as many steps again, which bring the agents up to speed."""
    import pyrvo

    simulator = pyrvo.RVOSimulator()
    simulator.set_time_step(0.05)
    # Range, neighbours, the two time horizons, radius and top speed.
    simulator.set_agent_defaults(15.0, 10, 5.0, 5.0, radius_m, 8.0)
    for agent, (x, y, direction) in enumerate(zip(*lattice, strict=True)):
        simulator.add_agent((x, y))
        simulator.set_agent_pref_velocity(agent, (3.0 * direction, 0.0))

    def steps() -> None:
        for _ in range(TICKS):
            simulator.do_step()

    steps()
    return cpu_seconds(steps, 1) / TICKS / len(lattice[0]) * 1e9


def one_way_figures() -> Iterator[Figure]:
    """With discs too small to touch, which makes RVO2's work light."""
    one_way_crowd(4).step(WARM_UP_TICKS)  # loads the kernels
    crowd = one_way_crowd(10_000)
    planning_s = cpu_seconds(crowd.reset, 1)
    name = "Planning a crowd of 10,000 routes of 300 m, up to its first tick"
    if earlier := os.environ.get("NAVSIM_EARLIER_PYTHON"):
        earlier_s = earlier_planning_seconds(earlier, 10_000)
        detail = f"{planning_s:.1f} s against {earlier_s:.1f} s"
        yield Figure(name, earlier_s / planning_s, "times as fast as 0.1", detail, at_least=5)
    else:
        yield Figure(name, planning_s, "s", at_most=5.4)
    crowd.step(WARM_UP_TICKS)
    moment, rounds = crowd.snapshot(), []
    for _ in range(ROUNDS // 3):
        crowd.restore(moment)
        rounds.append((tick_ns(crowd, repeats=1), rvo_step_ns(one_way_starts(10_000), 1.5)))
    ours_ns, theirs_ns = np.min(rounds, axis=0).tolist()
    detail = f"{ours_ns:.0f} ns a vehicle against {theirs_ns:.0f}; {described(crowd)}"
    name = "Crowd tick on planned routes, all one way, against pyrvo's step"
    yield Figure(name, theirs_ns / ours_ns, "times", detail, at_least=3)


def run() -> Iterator[Figure]:
    set_threads(1)
    crowd = dense_crowd(10_000)
    moment = crowd.snapshot()

    def again_ns(threads: int, timer: Any) -> float:
        set_threads(threads)
        crowd.restore(moment)
        return tick_ns(crowd, timer, repeats=1)

    # In turns, so that all meet the same load.
    rounds = [
        (
            again_ns(1, cpu_seconds),
            rvo_step_ns(starts(10_000), 2.65),
            *(again_ns(n, wall_seconds) for n in (1, 2)),
        )
        for _ in range(ROUNDS)
    ]
    ours_ns, theirs_ns, one_ns, two_ns = np.min(rounds, axis=0).tolist()
    detail = f"{ours_ns:.0f} ns a vehicle against {theirs_ns:.0f}; {described(crowd)}"
    yield Figure(
        "Crowd tick against pyrvo's step", theirs_ns / ours_ns, "times", detail, at_least=4
    )
    yield Figure("Crowd tick on two threads", one_ns / two_ns, "times one", at_least=1.6)

    set_threads(1)
    yield from one_way_figures()
    crowd = dense_crowd(10_000, sensing=True)
    yield Figure("Crowd tick with sensing", tick_ns(crowd), "ns a vehicle", described(crowd))

    crowd = dense_crowd(100_000)
    large_ns = tick_ns(crowd)
    detail = f"{large_ns:.0f} ns a vehicle; {described(crowd)}"
    yield Figure(
        "Cost of a vehicle at 100,000",
        large_ns / ours_ns,
        "times that at 10,000",
        detail,
        at_most=2,
    )
    set_threads(None)
