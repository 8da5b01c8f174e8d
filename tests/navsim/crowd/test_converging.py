"""Crowds that all want one goal, or one gap."""

import numpy as np
import pytest

from navsim.crowd import Crowd, Mission, RandomTrips
from navsim.crowd.avoidance.bottlenecks import metering
from tests.navsim.crowd.scenes import (
    Witness,
    abreast,
    converge_on_gap,
    converge_on_goal,
    flat,
    huddle,
)

SCENES = [converge_on_goal, converge_on_gap]


def assert_clears(crowd):
    crowd.duration_s = 20_000
    stats = crowd.run([witness := Witness(every=10)])
    assert set(crowd.vehicle_stats()["reason"]) == {""}
    assert (stats["collisions"], witness.contacts, stats["infeasible_ticks"]) == (0, 0, 0)
    return stats


@pytest.mark.parametrize("scene", SCENES)
def test_a_crowd_clears_its_bottleneck_at_a_steady_rate(scene):
    assert assert_clears(scene(60, 0))["end_time_s"] < 6 * 60


def test_a_manoeuvre_is_not_replaced_before_the_vehicle_can_set_off():
    """The other one asks for help in every round."""
    assert assert_clears(abreast(136, is_parked=False))["manoeuvres"] < 10


@pytest.mark.parametrize("seed", [64, 118, 133, 158])
def test_one_that_may_not_drive_its_way_round_a_parked_vehicle_backs_away(seed):
    assert assert_clears(abreast(seed, is_parked=True))["end_time_s"] < 60


@pytest.mark.parametrize("seed", [26, 50])
def test_one_that_is_boxed_in_between_a_parked_vehicle_and_its_follower_gets_out(seed):
    assert assert_clears(huddle(4, seed, 0.15, parked=1))["end_time_s"] < 90


@pytest.mark.parametrize("seeds", [2, pytest.param(200, marks=pytest.mark.validate)])
def test_vehicles_that_stand_packed_get_away(seeds):
    for seed in range(seeds):
        pairs = abreast(seed, is_parked=False), abreast(seed, is_parked=True)
        for crowd in (*pairs, huddle(3 + seed % 10, seed, 0.3 if seed % 2 else np.pi)):
            assert assert_clears(crowd)["end_time_s"] < 120


def test_a_metered_crowd_goes_back_to_a_snapshot_bit_for_bit():
    crowd = converge_on_gap(30, 1)
    crowd.step(200)
    assert "waiting its turn" in " ".join(crowd.vehicle_stats()["reason"])
    moment = crowd.snapshot()
    crowd.step(400)
    expected = crowd.hash, list(crowd.events)
    crowd.restore(moment)
    crowd.step(400)
    assert (crowd.hash, crowd.events) == expected


def test_more_in_one_way_than_a_list_holds_still_give_way(monkeypatch):
    """Without metering, the first at a goal is in the way of all the others."""
    monkeypatch.setattr(metering, "ADMITTED", 1000)
    crowd = Crowd(flat(130, 130), [Mission(RandomTrips(90, goal=(65, 65)))], dt_s=0.1)
    crowd.step(100)
    table = crowd._run.sim.table
    assert table.obstructed["count"].max() == table.obstructed["ids"].shape[-1]
    graph = table.obstructed[crowd._run.sim.clock["round"] & 1]
    full = int(np.argmax(graph["count"]))
    state = crowd._run.sim.fleet.states
    apart_m = np.hypot(state["x_m"] - state["x_m"][full], state["y_m"] - state["y_m"][full])
    listed = np.isin(np.arange(90), graph["ids"][full])
    assert np.median(apart_m[listed]) < np.median(apart_m[~listed])
    assert listed[np.argsort(apart_m)[1:10]].sum() >= 8


def test_all_give_up_together_on_a_goal_that_is_taken_for_good():
    missions = [Mission(RandomTrips(9, goal=(60, 60)), stays=True)]
    crowd = Crowd(flat(120, 120), missions, {"navigator.give_up_s": 10}, dt_s=0.1)
    stats = crowd.run()
    assert (stats["arrived"], stats["collisions"]) == (1, 0)
    assert sum(event.kind == "stuck" for event in crowd.events) == 8
    assert stats["end_time_s"] < 60


@pytest.mark.validate
@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("count", "seeds"), [(100, 20), (300, 3), (1000, 1)])
def test_crowds_of_any_size_clear(scene, count, seeds):
    ends_s = [assert_clears(scene(count, seed))["end_time_s"] for seed in range(seeds)]
    print(scene.__name__, count, f"{min(ends_s):.0f} to {max(ends_s):.0f} s")
