import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from navsim.crowd import Crowd, Mission, RandomTrips
from navsim.crowd.run import CrowdRun
from planners import Trip
from plant import plants
from terrain import read_terrain
from tests.navsim.crowd.scenes import (
    MIXED,
    Witness,
    assert_all_arrive,
    flat,
    footprints,
    meet_at_pass,
    pass_terrain,
    shaped,
    swap_across_circle,
    trail,
)

FIGURES = "routed arrived collisions rollovers infeasible_ticks end_time_s mean_time_s"


def report(label, stats):
    print(label, {key: stats[key] for key in [*FIGURES.split(), "mean_planned_time_s"]})


@pytest.mark.parametrize("plant", ["kinematic", "full"])
def test_mixed_vehicles_swap_across_a_circle(plant):
    assert_all_arrive(swap_across_circle(10, 50, ("hmmwv", "ugv", "truck"), plant))


def test_groups_take_turns_at_a_pass():
    assert_all_arrive(meet_at_pass(4))


def test_contacts_are_counted_as_shapely_counts_them():
    crowd, witness = (
        swap_across_circle(9, 40, ("hmmwv", "truck"), **{"avoidance.enabled": False}),
        Witness(every=1),
    )
    stats = crowd.run([witness])
    assert stats["collisions"] == witness.contacts > 9
    assert crowd.vehicle_stats()["contacts"].sum() == 2 * witness.contacts
    assert stats["least_clearance_m"] == 0


def test_one_gives_way_at_a_crossing_without_leaving_its_route():
    crowd = Crowd(flat(200, 200), [Trip((20, 100), (180, 100)), Trip((100, 20), (100, 180))])
    stats = assert_all_arrive(crowd)
    first_s, second_s = sorted(crowd.vehicle_stats()["time_s"])
    assert stats["manoeuvres"] == 0
    assert 0 < second_s - first_s < 5


def test_oncoming_vehicles_pass_on_the_right_without_stopping():
    """How much they slow varies with where they meet."""
    least_mps = []
    for far_m in (263, 270, 275, 280):
        crowd = Crowd(flat(300, 100), [Trip((20, 50), (far_m, 50)), Trip((far_m, 50), (20, 50))])
        eastward, westward = np.stack([crowd.state().copy() for _ in crowd.ticks()][100:600]).T
        assert (westward["y_m"] - eastward["y_m"]).max() > 2.18
        least_mps.append(min(eastward["speed_mps"].min(), westward["speed_mps"].min()))
    assert min(least_mps) > 3
    assert np.mean(least_mps) > 4


def test_a_fast_vehicle_overtakes_a_slow_one():
    missions = [Mission(Trip((50, 50), (480, 50)), "ugv"), Mission(Trip((10, 50), (480, 50)))]
    crowd = Crowd(flat(500, 100), missions)
    assert_all_arrive(crowd)
    table = crowd.vehicle_stats()
    assert table["time_s"][1] < 1.25 * table["planned_time_s"][1] < table["time_s"][0]


def test_a_vehicle_waits_outside_a_long_pass_for_one_that_is_in_it():
    missions = [
        Mission(Trip((60, 80), (460, 110))),
        Mission(Trip((480, 60), (60, 50)), depart_s=10),
    ]
    crowd = Crowd(pass_terrain(300), missions)
    [speed] = trail(crowd, "speed_mps", entity=1)
    assert crowd.stats()["arrived"] == 2
    assert speed.min() == 0
    assert crowd.vehicle_stats()["distance_m"][1] < 440


def test_a_queue_backs_out_of_a_pass():
    """All start inside it, facing one another."""
    missions = [Trip((x, 79.5), (300, 40 + x / 2)) for x in (135, 145)]
    missions += [Trip((x, 79.5), (40, x / 2)) for x in (175, 185)]
    crowd, slowest = Crowd(pass_terrain(80), missions), []
    crowd.run([lambda _: slowest.append(crowd.state()["speed_mps"].min())])
    assert min(slowest) < -1
    crowd.reset()
    assert_all_arrive(crowd)


def test_a_parked_vehicle_is_passed():
    missions = [Mission(Trip((90, 50), (100, 50)), stays=True), Mission(Trip((10, 50), (190, 50)))]
    assert assert_all_arrive(Crowd(flat(), missions))["manoeuvres"] >= 1


def test_a_pass_that_is_blocked_for_good_is_given_up_by_name():
    missions = [
        Mission(Trip((125, 79.5), (135, 79.5)), name="wreck", stays=True),
        Mission(Trip((20, 80), (250, 80))),
    ]
    crowd = Crowd(pass_terrain(30), missions, {"navigator.give_up_s": 10})
    assert crowd.run()["arrived"] == 1
    assert "wreck is in its way" in crowd.vehicle_stats()["reason"][1]


@pytest.mark.parametrize("plant", ["kinematic", "full"])
def test_a_follower_going_downhill_never_hits_a_leader_that_brakes(plant):
    lane = shaped(400, 40, lambda x, y: np.where(abs(y - 20) < 2.5, -0.15 * x, np.nan))
    missions = [Mission(Trip((x, 20), (390, 20)), plant=plant, name=f"at {x}") for x in (18, 10)]
    crowd = Crowd(lane, missions, duration_s=29)
    crowd.step(21)
    moments = []
    for _ in range(3):
        crowd.step(80)
        moments.append(crowd.snapshot())
    for moment in moments:
        crowd.restore(moment)
        assert crowd.state()["speed_mps"][1] > 3
        crowd.command("control", entity="at 18", brake=1)
        stats = crowd.run([witness := Witness()])
        assert abs(crowd.state()["speed_mps"]).max() < 0.01
        assert (stats["collisions"], witness.contacts) == (0, 0)
        gap_m = shapely.distance(*footprints(crowd))
        print(f"it stops {gap_m:.2f} m behind; least clearance {stats['least_clearance_m']:.2f} m")
        assert 0.7 <= gap_m < 3


def test_starts_that_overlap_are_staggered():
    crowd = Crowd(flat(), [Trip((20, 50), (180, 20 + 20 * number)) for number in range(4)])
    assert len(crowd.state()) == 1
    assert crowd.vehicle_stats()["reason"][1] == "its start is taken by hmmwv-1"
    assert_all_arrive(crowd)
    assert (np.diff(np.sort(crowd.vehicle_stats()["start_s"])) > 1).all()


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from([0.02, 0.05, 0.1]))
def test_any_crowd_arrives_without_touching(seed, dt_s):
    missions = [Mission(RandomTrips(4), vehicle) for vehicle in ("hmmwv", "ugv", "truck")]
    assert_all_arrive(Crowd(flat(90, 90), missions, seed=seed, dt_s=dt_s, duration_s=600))


def test_a_long_tick_is_split():
    crowd = Crowd(flat(), [Trip((20, 50), (180, 50)), Trip((180, 50), (20, 50))], dt_s=2)
    stats = crowd.run()
    assert (stats["arrived"], stats["collisions"]) == (2, 0)
    assert stats["ticks"] < 16


@pytest.mark.validate
def test_sixty_four_swap_across_a_circle():
    report("circle", assert_all_arrive(swap_across_circle(64, 100)))


def test_two_groups_of_twenty_meet_at_a_pass():
    report("pass", assert_all_arrive(meet_at_pass(20)))


@pytest.mark.parametrize(
    ("count", "plant", "share"),
    [
        (30, "kinematic", 1.0),
        pytest.param(500, "kinematic", 0.99, marks=pytest.mark.validate),
        pytest.param(100, "full", 0.97, marks=pytest.mark.validate),
    ],
)
def test_a_fleet_crosses_real_terrain(shared_data, count, plant, share):
    terrain = read_terrain(shared_data / "terrain" / "slovenia_lidar_1m.tif")
    stats = Crowd(terrain, [Mission(RandomTrips(count), plant=plant)], seed=1).run()
    report(f"{count} on {plant}", stats)
    assert stats["routed"] >= 0.95 * count
    assert stats["arrived"] >= share * stats["routed"]
    assert (stats["collisions"], stats["infeasible_ticks"], stats["rollovers"]) == (0, 0, 0)
    assert stats["grounded"] == 0
    assert stats["mean_time_s"] <= 1.5 * stats["mean_planned_time_s"]


def test_contacts_and_clearances_are_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(plants, "KINEMATIC_GRAIN", 2)

    def run(threads):
        monkeypatch.setattr("navcore.kernels.threads._threads", threads)
        crowd, witness = swap_across_circle(10, 20, **{"avoidance.enabled": False}), Witness(1)
        assert crowd.run([witness])["collisions"] == witness.contacts > 20
        table = crowd.vehicle_stats()
        return table["contacts"].tolist(), table["least_clearance_m"].tolist()

    assert run(1) == run(3)


def _swept(knots, reservation, from_m, to_m):
    s_m, path = (
        np.linspace(from_m, to_m, 100),
        knots[reservation["from_piece"] : reservation["last"] + 1],
    )
    x, y, heading = (np.interp(s_m, path["s_m"], path[k]) for k in ("x_m", "y_m", "heading_rad"))
    sizes = reservation[["centre_ahead_m", "half_length_m", "half_width_m"]].item()
    return shapely.multipolygons(
        shapely.polygons(_corners(x + 1j * y, np.exp(1j * heading), *sizes))
    )


def _corners(origins, directions, ahead_m, half_length_m, half_width_m):
    own = ahead_m + np.array([1, 1, -1, -1]) * half_length_m
    own = own + np.array([1j, -1j, -1j, 1j]) * half_width_m
    corners = np.reshape(origins, (-1, 1)) + np.outer(directions, own)
    return np.stack([corners.real, corners.imag], axis=-1)


def test_spans_hold_their_ways_and_the_wait_for_graph_is_true(monkeypatch):
    """Against shapely, on the straights, bends and cusps of those who cross a circle."""
    end_round, seen = CrowdRun.end_round, []

    def checking(run, blocked):
        sim = run.sim
        rows, knots = sim.table.reservations, sim.world.knots
        graph = sim.table.obstructed[sim.clock["round"] & 1]
        driving = np.flatnonzero(rows["horizon_m"] > rows["held_m"] + 0.1)
        driving = driving[rows["present"][driving] & (sim.clock["round"] % 3 == 0)]
        for j in driving:
            x_m, y_m, cos, sin, *halves_m = rows[j]["span"]
            [span] = shapely.polygons(_corners(x_m + 1j * y_m, cos + 1j * sin, 0, *halves_m))
            whole = _swept(knots, rows[j], rows[j]["from_m"], rows[j]["horizon_m"])
            assert span.buffer(0.15).covers(whole.convex_hull)
            way = _swept(knots, rows[j], rows[j]["held_m"], rows[j]["horizon_m"])
            for i in driving[driving != j]:
                end = _swept(knots, rows[i], rows[i]["held_m"], rows[i]["held_m"]).geoms[0]
                seen.append((j in graph["ids"][i, : graph["count"][i]], end.distance(way)))
        end_round(run, blocked)

    monkeypatch.setattr(CrowdRun, "end_round", checking)
    swap_across_circle(9, 25, MIXED).step(700)
    is_listed, apart_m = np.array(seen).T
    assert np.count_nonzero(apart_m == 0) > 50
    assert is_listed[apart_m == 0].all()
    assert apart_m[is_listed > 0].max() < 1.2
