import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import fresnel

from navcore.errors import InputError, LimitError
from roadnet.opendrive.kernels.coordinates import world_to_lane
from roadnet.opendrive.kernels.packing import new_search
from roadnet.opendrive.kernels.travel import move_along_s, road_offset
from roadnet.opendrive.reading.reader import read_road_map
from roadnet.opendrive.road_manager import RoadManager, new_pose
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X, document, lane, link, road, section

NO_ROUTE = np.zeros(1, np.int32)


@pytest.fixture(scope="module")
def manager_of(tmp_path_factory):
    def read(text):
        path = tmp_path_factory.mktemp("map") / "map.xodr"
        path.write_text(text)
        return RoadManager(read_road_map(path))

    return read


def point(road_manager, s, t=0.0):
    pose = road_manager.on_road(0, s, t)
    return pose["x_m"], pose["y_m"]


def at(road_manager, road_id, lane_id, s, offset=0.0):
    return road_manager.on_lane(road_manager.road_row(road_id, ""), lane_id, s, offset, "")


def lane_id(road_manager, pose):
    return road_manager.roads[pose["road"]].id, int(road_manager.tables.lanes[pose["lane"]]["id"])


def test_a_spiral_follows_fresnels_integrals(manager_of):
    road_manager = manager_of(document(road(1, 200, shape=X.spiral(curvStart=0, curvEnd=0.05))))
    scale = math.sqrt(math.pi * 200 / 0.05)
    for s in np.linspace(0, 200, 23):
        sine, cosine = fresnel(s / scale)
        assert point(road_manager, s) == pytest.approx((scale * cosine, scale * sine), abs=2e-5)


@pytest.mark.parametrize("curvature", [0.0, 1e-12, -0.02, 0.3])
def test_spirals_of_equal_curvatures_are_arcs_or_lines(manager_of, curvature):
    shape = X.spiral(curvStart=curvature, curvEnd=curvature)
    x, y = point(manager_of(document(road(1, 50, shape=shape))), 37.0)
    half = curvature * 37 / 2
    chord = 37 * np.sinc(half / math.pi)
    assert (x, y) == pytest.approx((chord * math.cos(half), chord * math.sin(half)), abs=2e-5)


def test_all_three_cubics_give_the_same_parabola(manager_of):
    def arc_to(u):
        return quad(lambda x: math.hypot(1, 0.02 * x), 0, u)[0]

    length = arc_to(40)
    zeros = dict.fromkeys(("aU", "cU", "dU", "aV", "bV", "dV"), 0)
    for shape in (
        X.poly3(a=0, b=0, c=0.01, d=0),
        X.paramPoly3(bU=40, cV=16, pRange="normalized", **zeros),
        X.paramPoly3(bU=40, cV=16, **zeros),
        X.paramPoly3(bU=40 / length, cV=16 / length**2, pRange="arcLength", **zeros),
    ):
        road_manager = manager_of(document(road(1, length, shape=shape)))
        assert point(road_manager, arc_to(25)) == pytest.approx((25, 6.25), abs=1e-4)


def test_offsets_widths_borders_and_heights_add_up(manager_of):
    right = [
        lane(-1, X.width(sOffset=10, a=3, b=0.1), width=3),
        lane(-2, X.border(sOffset=0, a=-9), X.height(sOffset=0, inner=0.1, outer=0.3), width=None),
    ]
    lanes = X.laneOffset(s=0, a=1, b=0.01) + section(right=right)
    road_manager = manager_of(document(road(1, 100, lanes=lanes)))
    assert at(road_manager, "1", -1, 20)["y_m"] == pytest.approx(1.2 - 4 / 2)
    assert at(road_manager, "1", -1, 20)["heading_rad"] == pytest.approx(math.atan(0.01 - 0.05))
    assert at(road_manager, "1", -2, 20)[["y_m", "z_m"]].item() == pytest.approx((1.2 - 6.5, 0.2))


def test_superelevation_rolls_the_cross_section(manager_of):
    profiles = X.elevationProfile(X.elevation(s=0, a=5)) + X.lateralProfile(X.superelevation(a=0.5))
    pose = at(manager_of(maps.straight(100, profiles)), "1", 2, 50)
    assert (pose["y_m"], pose["z_m"]) == pytest.approx((6 * math.cos(0.5), 5 + 6 * math.sin(0.5)))


@given(s=st.floats(1, 149), t=st.floats(-11, 11))
def test_locating_a_point_gives_back_its_road_coordinates(winding, s, t):
    placed, found = winding.on_road(0, s, t), new_pose()
    for name in ("x_m", "y_m", "heading_rad"):
        found[name] = placed[name]
    world_to_lane(winding.tables, found, math.nan, False)
    assert found[["s_m", "t_m", "z_m"]].item() == pytest.approx((s, t, placed["z_m"]), abs=0.005)


@pytest.fixture(scope="module")
def winding(manager_of):
    profiles = X.elevationProfile(X.elevation(b=0.1)) + X.lateralProfile(X.superelevation(a=-0.08))
    return manager_of(maps.straight(150, profiles, shape=X.spiral(curvStart=-0.02, curvEnd=0.03)))


def test_heading_settles_which_road_of_a_junction_a_point_is_on(manager_of):
    road_manager = manager_of(maps.crossroads())
    for heading, expected in ((0.0, "west-east"), (-math.pi / 2, "north-south")):
        pose = new_pose()
        pose["x_m"], pose["y_m"], pose["heading_rad"] = -2.0, -2.0, heading
        world_to_lane(road_manager.tables, pose, math.nan, False)
        assert road_manager.roads[pose["road"]].id == expected


def test_height_settles_between_a_bridge_and_the_road_below(manager_of):
    road_manager = manager_of(
        document(road("low", 50), road("high", 50, X.elevationProfile(X.elevation(a=7))))
    )
    for height, expected in ((0.3, "low"), (7.3, "high")):
        pose = new_pose()
        pose["x_m"], pose["y_m"] = 20.0, -2.0
        world_to_lane(road_manager.tables, pose, height, False)
        assert road_manager.roads[pose["road"]].id == expected


def test_roads_that_meet_end_to_end_keep_the_side_and_the_heading(manager_of):
    first = road(1, 50, link(after=("2", "end")))
    second = road(2, 50, link(after=("1", "end")), x=100, hdg=math.pi)
    road_manager = manager_of(document(first, second))
    pose = at(road_manager, "1", -1, 40, 0.5)
    assert move_along_s(road_manager.tables, NO_ROUTE, pose, 30.0)
    assert lane_id(road_manager, pose) == ("2", 1)
    assert pose[["x_m", "y_m", "heading_rad"]].item() == pytest.approx((70, -1.5, 0), abs=1e-9)
    assert not move_along_s(road_manager.tables, NO_ROUTE, pose, -60.0)
    assert pose["x_m"] == pytest.approx(100)


def test_a_lane_that_ends_hands_over_to_its_neighbour(manager_of):
    closing = lane(-2, X.width(sOffset=30, a=4, b=-0.2))
    lanes = section(right=[lane(-1, after=-1), closing]) + section(right=[lane(-1)], s=50)
    road_manager = manager_of(document(road(1, 100, lanes=lanes)))
    pose = at(road_manager, "1", -2, 10)
    move_along_s(road_manager.tables, NO_ROUTE, pose, 60.0)
    assert (pose["x_m"], pose["y_m"]) == (70, -2)


def test_a_one_sided_section_leaves_the_other_side_alone(manager_of):
    later = section(right=[lane(-1), lane(-2)], s=50, singleSide=True)
    road_manager = manager_of(document(road(1, 100, lanes=maps.both_ways() + later)))
    assert at(road_manager, "1", 1, 80)["y_m"] == 2


def test_distance_along_roads_crosses_junctions_in_both_directions(manager_of):
    road_manager = manager_of(maps.crossroads())
    search, origin, goal = (
        new_search(road_manager.tables),
        at(road_manager, "west", 1, 30),
        at(road_manager, "north", -1, 20),
    )
    origin["yaw_rad"] = math.pi
    ahead, left, _ = road_offset(road_manager.tables, search, origin, goal)
    assert (ahead, left) == pytest.approx((30 + 5 * math.pi + 20, 0))
    assert road_offset(road_manager.tables, search, goal, origin)[0] == pytest.approx(-ahead)


def test_a_default_namespace_changes_nothing(manager_of):
    text = maps.straight().replace("<OpenDRIVE", '<OpenDRIVE xmlns="urn:example"')
    assert at(manager_of(text), "1", -2, 5)["y_m"] == -6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<net/>", "is not an OpenDRIVE map"),
        (document(), "has no <road>"),
        (document(road(1, 5), X.include(file="more.xml")), "<include>: is not supported"),
        (document(road(1, "12,5")), r"line \d+, <road>: length='12,5'"),
        (document(road(1, "nan")), "not a usable number"),
        (document(road(1, -5)), "negative"),
        (document(road(1, 5), road(1, 5)), "used twice"),
        (document(road(1, 5, shape=X.bezier())), "no known shape"),
        (document(road(1, 5, shape=X.arc())), "'curvature' is missing"),
        (document(road(1, 5, lanes=section(right=[lane(1)]))), "wrong side"),
        (document(road(1, 5, lanes=" ")), "no <laneSection>"),
        (
            document(road(1, 5, shape=X.paramPoly3(**{a + b: 0 for a in "abcd" for b in "UV"}))),
            "is not a curve",
        ),
    ],
)
def test_bad_maps_are_refused_with_the_place(manager_of, text, message):
    with pytest.raises(InputError, match=message):
        manager_of(text)


@pytest.mark.parametrize("huge", [road(1, 1e9), road(1, 1000, shape=X.arc(curvature=1e9))])
def test_huge_roads_are_refused_at_once(manager_of, huge):
    with pytest.raises(LimitError):
        manager_of(document(huge))
