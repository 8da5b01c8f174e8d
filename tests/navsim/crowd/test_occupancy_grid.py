import numpy as np
import pytest
import shapely

from navsim.crowd import Crowd, Mission
from navsim.crowd.setup.missions import Obstacle
from planners import Trip
from tests.navsim.crowd.scenes import assert_all_arrive, flat, pass_terrain, trail

U_SHAPE = shapely.LineString([(70, 40), (130, 40), (130, 80), (70, 80)]).buffer(1)
ACROSS = Trip((20, 60), (180, 60))
PLUG = shapely.box(134, 70, 137, 90)


def before_a_u(plant="kinematic", known=False, trips=(ACROSS,), **sensing):
    settings = {f"sensing.{key}": value for key, value in {"range_m": 20, **sensing}.items()}
    missions = [t if isinstance(t, Mission) else Mission(t, plant=plant) for t in trips]
    return Crowd(flat(200, 120), missions, settings, obstacles=[Obstacle(U_SHAPE, known=known)])


@pytest.mark.parametrize(
    ("plant", "sensing"),
    [
        ("kinematic", {}),
        ("full", {}),
        ("kinematic", {"unknown": "blocked", "field_of_view_deg": 120, "rays": 32}),
    ],
)
def test_a_vehicle_finds_its_way_out_of_a_u_that_it_did_not_know(plant, sensing):
    crowd = before_a_u(plant, enabled=True, **sensing)
    x, y = trail(crowd, "x_m", "y_m")
    stats = crowd.stats()
    print({key: stats[key] for key in ("replans", "distance_km", "end_time_s")})
    assert shapely.contains_xy(shapely.box(100, 42, 128, 78), x, y).any()
    assert (stats["arrived"], stats["collisions"]) == (1, 0)


@pytest.mark.parametrize("how", [{"enabled": False}, {"enabled": True, "known": True}])
def test_a_known_obstacle_is_planned_round(how):
    stats = assert_all_arrive(before_a_u(**how))
    assert stats["replans"] == 0
    assert stats["distance_km"] < 0.18


def test_a_vehicle_that_sees_a_wall_too_late_hits_it():
    crowd = before_a_u(enabled=True, range_m=6)
    crowd.duration_s = 20
    assert crowd.run()["obstacle_collisions"] == 1


def test_the_fleet_shares_what_it_has_seen():
    crowd = before_a_u(enabled=True, trips=[ACROSS, Mission(ACROSS, depart_s=120)])
    assert_all_arrive(crowd)
    first_m, second_m = crowd.vehicle_stats()["distance_m"]
    assert second_m < 190 < first_m


def test_a_vehicle_stops_at_ground_that_it_has_not_seen():
    crowd = before_a_u(
        enabled=True, range_m=9, unknown="blocked", trips=[Trip((20, 10), (180, 10))]
    )
    [speed] = trail(crowd, "speed_mps")
    assert crowd.stats()["arrived"] == 1
    assert speed.max() < np.sqrt(2 * 2 * 9)


@pytest.mark.parametrize("sensing", [False, True])
def test_a_vehicle_waits_for_an_obstacle_to_expire(sensing):
    crowd = Crowd(
        pass_terrain(30),
        [Trip((60, 80), (220, 80))],
        {"sensing.enabled": sensing},
        obstacles=[Obstacle(PLUG, from_s=1, until_s=40)],
    )
    assert 50 < assert_all_arrive(crowd)["end_time_s"] < 60


def test_a_vehicle_gives_up_before_a_wall_that_stays():
    crowd = Crowd(
        pass_terrain(30), [Trip((60, 80), (220, 80))], obstacles=[Obstacle(PLUG, from_s=1)]
    )
    stats = crowd.run()
    assert (stats["arrived"], stats["collisions"]) == (0, 0)
    assert stats["end_time_s"] < 40
    assert "its way is blocked" in crowd.vehicle_stats()["reason"][0]


def test_an_obstacle_that_appears_is_driven_round_with_the_stops_kept():
    trip = Trip((10, 50), (190, 50), vias=((150, 50),))
    obstacle = Obstacle(shapely.box(90, 35, 95, 65), from_s=3)
    stats = assert_all_arrive(
        crowd := Crowd(flat(), [Mission(trip, dwell_s=3)], obstacles=[obstacle])
    )
    assert (stats["replans"], crowd.vehicle_stats()["stops"][0]) == (1, 1)


def test_a_covered_goal_is_not_swapped_for_another():
    crowd = Crowd(flat(), [Trip((10, 50), (150, 50))])
    crowd.command("add_obstacle", points=[[150, 50]], radius_m=8)
    assert crowd.run()["arrived"] == 0
    assert "goal is blocked" in crowd.vehicle_stats()["reason"][0]


def test_what_was_seen_is_forgotten_in_time():
    def swerve_of_a_later_route_m(**memory):
        waiting = Mission(Trip((10, 10), (30, 10)), depart_s=500)
        crowd = before_a_u(enabled=True, trips=[ACROSS, waiting], **memory)
        crowd.step(3000)
        assert crowd.stats()["arrived"] == 1
        crowd.command("add_vehicle", start=[20, 60], goal=[180, 60])
        return np.ptp(crowd.scene().routes[2][:, 1])

    assert swerve_of_a_later_route_m() > 20
    assert swerve_of_a_later_route_m(memory_s=45) < 1
