"""A dropped episode holds no reference cycle, so it is freed without the garbage collector."""

import gc
import weakref

import pytest

from navsim import attach_controller, open_episode
from tests.navsim.crowd.scenes import swap_across_circle
from tests.navsim.traffic.town import TOWN


@pytest.fixture(autouse=True)
def without_collector():
    gc.disable()
    yield
    gc.enable()


def run_and_drop(make, ticks, parts):
    """Weak references to an episode, and to the parts of its run before and after a reset."""
    with make() as episode:
        references = [weakref.ref(episode)]
        for _ in range(2):
            episode.reset()
            episode.step(ticks)
            episode.command("release", entity=episode.entities[0].name)
            episode.stats()
            references += map(weakref.ref, parts(episode))
    return references


def survivors(make, ticks, parts):
    run_and_drop(make, ticks, parts)  # compiling leaves cycles, which hold the caller's frames
    references = run_and_drop(make, ticks, parts)
    return [type(reference()).__name__ for reference in references if reference() is not None]


def crowd_parts(crowd):
    sim = crowd._run.sim
    assert crowd.stats()["manoeuvres"] > 0
    return crowd._run, sim, sim.world.knots, sim.plants, sim.costmaps, crowd.terrain


def traffic_parts(episode):
    traffic = episode.traffic
    return traffic, traffic.state, traffic.sim.cars, traffic.routing, episode.fleet, episode.graph


def open_town(controlled=False, **changes):
    episode = open_episode(TOWN / "town.sumocfg", values={"fleet": "fleet.yaml"}, **changes)
    if controlled:
        attach_controller(episode, lambda: lambda seen: None)
    return episode


def test_a_crowd_is_freed():
    assert survivors(lambda: swap_across_circle(2, 20), 200, crowd_parts) == []


@pytest.mark.parametrize("controlled", [False, True])
def test_traffic_is_freed(controlled):
    assert survivors(lambda: open_town(controlled), 60, traffic_parts) == []


@pytest.mark.usefixtures("sumo_home")
def test_a_cosimulation_is_freed():
    def parts(episode):
        return *traffic_parts(episode), episode.mirror, episode.session

    assert survivors(lambda: open_town(loader="cosim"), 20, parts) == []
