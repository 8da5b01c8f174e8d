"""What a load, an hour, a name or a shape closes."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import navsim
from navcore import InputError, NavsimWarning
from planners import RouteOptions, TerrainRouter
from planners.road.access.areas import merged
from planners.road.spans import EdgeSpan
from plant.vehicle import load_vehicle
from sumo_import import open_network
from tests.navsim.traffic.town import TOWN
from tests.roadnet.towns import ground

BYPASS = """
       E         F


    A  B    X    C  D
"""
DIRECT_M, ROUND_M = 1600, 2200


@pytest.fixture
def bypass(draw):
    def bypass(direct=(), node=(), relations=()):
        ways = {"AB": {}, "BXC": dict(direct), "CD": {}, "BEFC": {"name": "Ring, North"}}
        return draw(BYPASS, ways, {"X": dict(node)}, relations)

    return bypass


@pytest.mark.parametrize("place", ["direct", "node"])
@pytest.mark.parametrize("tags", [{"maxweight": "8"}, {"maxaxleload": "4.7"}])
def test_a_limit_binds_the_laden_vehicle(bypass, place, tags):
    roads = bypass(**{place: tags})
    router = roads.router("truck")
    routes = [router.with_options(payload_kg=kg).route(roads.trip(*"AD")) for kg in (0, 3000, 900)]
    assert [round(route.length_m, -1) for route in routes] == [DIRECT_M, ROUND_M, DIRECT_M]
    assert router.with_options(payload_kg=3000).turns is router.turns
    assert router.with_options(payload_kg=3000).matrix([*map(roads.point, "AD")]).cost[
        0, 1
    ] == pytest.approx(ROUND_M, abs=5)


def test_more_axles_share_the_load(bypass):
    laden = load_vehicle("truck").with_payload(3000)
    tandem = laden.with_values({"axles": 3})
    roads = bypass({"maxaxleload": "4.7"})
    assert [roads.length_m(*"AD", vehicle=each) for each in (laden, tandem)] == [ROUND_M, DIRECT_M]


def test_a_load_may_turn_a_road_into_one_for_its_own_addresses(bypass):
    roads = bypass({"maxweight": "8", "maxweight:conditional": "none @ destination"})
    laden = {"vehicle": "truck", "payload_kg": 3000}
    assert roads.length_m(*"AD", vehicle="truck") == DIRECT_M
    assert (roads.length_m(*"AD", **laden), roads.length_m(*"AX", **laden)) == (ROUND_M, 800)


def test_a_truck_drives_up_to_a_bar_from_either_side(bypass):
    roads = bypass(node={"barrier": "height_restrictor", "maxheight": "2"})
    assert roads.length_m("A", (700, 0), vehicle="truck") == 700
    assert roads.length_m("A", (900, 0), vehicle="truck") == 2300


def test_an_off_road_vehicle_takes_tracks_but_no_private_ones(bypass):
    for tags, length_m in (({}, DIRECT_M), ({"access": "private"}, ROUND_M)):
        assert bypass({"highway": "track", **tags}).length_m(*"AD", vehicle="hmmwv") == length_m


def test_a_trip_keeps_off_a_road_that_closes_while_it_is_under_way(bypass):
    roads = bypass({"access:conditional": "no @ (06:00-22:00)"})
    times = None, "05:00", "05:59", "12:00", "22:00", "04:00/07:00"
    lengths_m = [roads.length_m(*"AD", depart=at) for at in times]
    assert lengths_m == [ROUND_M, DIRECT_M, ROUND_M, ROUND_M, DIRECT_M, ROUND_M]
    router = roads.router(depart="05:00")
    assert router.with_options(depart="12:00").turns is router.turns


def test_turn_restrictions_by_the_hour_and_by_weight(bypass):
    def lengths_m(condition, *requests):
        tags = {"restriction:conditional": f"no_straight_on @ ({condition})"}
        roads = bypass(relations=[({"from": 1, "via": "B", "to": 2}, tags)])
        return [roads.length_m(*"AD", **request) for request in requests]

    hours = {}, {"depart": "08:00"}, {"depart": "12:00"}
    assert lengths_m("07:00-09:00", *hours) == [ROUND_M, ROUND_M, DIRECT_M]
    assert lengths_m("weight>3.5", {}, {"vehicle": "truck"}) == [DIRECT_M, ROUND_M]


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"name": "Carrer de l'Estadi"}, ["Carrer de l'Estadi", "carrer de l\u2019estadi"]),
        ({"name": "Rue d'Été"}, ["rue d'ete"]),
        ({"name": "High Street", "ref": "CG-2;E 9"}, ["cg2", "CG 2", "E9", "ferry,High Street"]),
        ({}, ["2", "-2", "way/2", "w2", 2]),
        ({"toll": "yes"}, ["toll", "Tolls"]),
        ({"highway": "motorway"}, ["motorway"]),
        ({"surface": "gravel"}, ["unpaved"]),
        ({"route": "ferry", "motorcar": "yes"}, ["ferry", "ferries"]),
    ],
)
def test_avoid(bypass, tags, words):
    roads = bypass(tags)
    others = {"toll", "motorway", "unpaved", "ferry"} - set(words)
    assert roads.length_m(*"AD", avoid=sorted(others)) == DIRECT_M
    assert {roads.length_m(*"AD", avoid=word) for word in words} == {ROUND_M}
    assert roads.length_m(*"AD", avoid=[words[0], "Ring, North"]) == "unreachable"


def test_tolls_by_class_and_at_a_booth(bypass):
    roads = bypass({"toll:hgv": "yes"})
    lengths_m = [roads.length_m(*"AD", vehicle=name, avoid="toll") for name in ("sedan", "truck")]
    assert lengths_m == [DIRECT_M, ROUND_M]
    assert bypass(node={"barrier": "toll_booth"}).length_m(*"AD", avoid="toll") == ROUND_M


def test_a_name_that_no_road_has_is_refused(bypass):
    with pytest.raises(
        InputError, match=r"no road has .*'Hihg Street'; did you mean 'High Street'"
    ):
        bypass({"name": "High Street"}).route(*"AD", avoid="Hihg Street")


def test_the_options_of_roads_are_named_on_a_raster():
    router = TerrainRouter(
        ground(lambda x, y: 0 * x, size_m=300), options=RouteOptions(avoid="toll")
    )
    with pytest.warns(NavsimWarning, match="used only on roads: avoid"):
        router.matrix([(0, 0)])


def test_a_shape_closes_only_the_part_that_it_touches(bypass):
    roads = bypass()
    works = {"obstacles": [shapely.Point(roads.point((600, 0)))]}
    assert roads.length_m(*"AD", **works) == roads.length_m(*"DA", **works) == ROUND_M
    assert roads.length_m("A", (500, 0), **works) == roads.length_m((500, 0), "A", **works) == 500
    assert roads.length_m((400, 0), (500, 0), **works) == 100
    assert roads.length_m((500, 0), (700, 0), **works) == 200 + 1600 + 600
    assert roads.length_m(*"AD", obstacles=[shapely.Point(roads.point((600, 5)))]) == DIRECT_M


def test_no_route_touches_a_shape_on_a_drawn_network():
    graph, random = open_network(TOWN / "town.net.xml"), np.random.default_rng(3)
    places = graph.poses(random.choice(np.flatnonzero(graph.usable_lanes()), 40), 5.0)[:, :2]
    trips = [
        navsim.Trip(*pair)
        for pair in np.reshape(graph.frame.to_map(*places.T), (2, -1)).T.reshape(-1, 2, 2).tolist()
    ]
    plain = navsim.Map(roads=graph).routes(navsim.Query("sedan"), trips)
    detours = 0
    for route, trip in zip(plain[:8], trips, strict=False):
        # Its middle, which may as well lie inside a junction.
        shape = shapely.LineString(route.map_points()).interpolate(0.5, normalized=True).buffer(3)
        (found,) = navsim.Map(roads=graph, obstacles=[shape]).routes(navsim.Query("sedan"), [trip])
        assert not (found.ok and shapely.LineString(found.map_points()).intersects(shape))
        detours += found.length_m > route.length_m
    assert detours >= 3


def with_area(roads, **properties):
    """The map with an area over the 200 m from 600 m to 800 m."""
    box = shapely.box(*roads.point((600, -20)), *roads.point((800, 20)))
    area = {"type": "Feature", "properties": properties, "geometry": box.__geo_interface__}
    roads.path.with_name("area.geojson").write_text(json.dumps(area))
    return navsim.open_map(roads.path, surfaces=roads.path.with_name("area.geojson"))


def test_an_area_slows_just_the_part_that_it_covers(bypass):
    roads, query = bypass(), navsim.Query("ev-van", objective="distance")
    path = with_area(roads, speed_limit_mps=3).route(query, roads.trip(*"AD")).path
    speeds_mps = np.interp([500, 610, 790, 900], path["distance_m"], path["speed_mps"])
    assert speeds_mps == pytest.approx([30 / 3.6, 3, 3, 30 / 3.6], abs=0.1)


def test_an_area_and_a_tagged_surface_add_their_rolling_resistance(bypass):
    roads, van = bypass(), load_vehicle("ev-van")
    query, trip = navsim.Query(van, objective="distance"), roads.trip(*"AD")
    plain_kj = navsim.Map(roads=roads.graph).route(query, trip).ledger_kj["rolling_kj"]
    rough_kj = with_area(roads, c_rr=0.1).route(query, trip).ledger_kj["rolling_kj"]
    more_kj_per_m = (0.1 - van.rolling_coefficient) * van.weight_n / 1000
    assert rough_kj - plain_kj == pytest.approx(203.4 * more_kj_per_m, rel=0.01)
    dirt_kj = bypass({"surface": "dirt"}).route(*"AD", vehicle=van).ledger_kj["rolling_kj"]
    more_kj_per_m = (0.05 - van.rolling_coefficient) * van.weight_n / 1000
    assert dirt_kj - plain_kj == pytest.approx(1000 * more_kj_per_m, rel=0.01)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 8), st.integers(0, 8)), max_size=8))
def test_merged_spans_cover_the_same_and_do_not_overlap(rows):
    given = np.array([(e, min(a, b) / 8, max(a, b) / 8) for e, a, b in rows], EdgeSpan.dtype)
    for edge in range(3):
        for share in np.linspace(0, 1, 17):
            before, after = (
                ((s["edge"] == edge) & (s["start"] <= share) & (share <= s["end"])).sum()
                for s in (given, merged([given]))
            )
            assert after == min(before, 1)


ESTATE = """
        H       I
        J       L
        E       F
        G
    A   B       D   K





    P   C       N   Q
"""


@pytest.mark.parametrize("by_gate", [False, True])
def test_streets_behind_a_private_entrance_serve_their_own_addresses(draw, by_gate):
    """The estate has two entrances, and a yard from J to L. Neither is a short cut."""
    private = {"access": "private"}
    ways = {name: {} for name in ("AB", "BC", "CN", "ND", "DK", "APC", "NQK", "EJHILF")}
    ways |= {"BGE": {} if by_gate else private, "FD": {"access": "destination"}}
    ways |= {"JL": {"access": "customers"}}
    roads = draw(ESTATE, ways, {"G": {"barrier": "gate", **private} if by_gate else {}})
    house = 800, 1000
    assert roads.length_m("A", house) == roads.length_m(house, "A") == 1200
    assert roads.length_m((200, 600), (1400, 600)) == 2400
    assert roads.length_m((400, 850), (1200, 850)) == 1100
    assert any("private" in note for note in roads.route("A", house).notes)
    cost = roads.router().matrix([roads.point("A"), roads.point(house)]).cost
    assert cost == pytest.approx(np.array([[0, 1200], [1200, 0]]), abs=3)


@pytest.mark.parametrize(
    ("weather", "lengths_m"),
    [("wet", [DIRECT_M, ROUND_M, ROUND_M]), ("(snow; ice)", [DIRECT_M, DIRECT_M, ROUND_M])],
)
def test_a_road_that_closes_in_bad_weather(bypass, weather, lengths_m):
    roads = bypass({"motor_vehicle:conditional": f"no @ {weather}"})
    assert [roads.length_m("A", "D", road_state=s) for s in (None, "wet", "snow")] == lengths_m


@pytest.mark.parametrize(
    "tags",
    [
        {"maxheight:forward": "3"},
        {"maxheight:hgv": "3"},
        {"maxweight:conditional": "3.5 @ (Mo-Fr)"},
        {"barrier": "lift_gate;gate", "hgv": "no"},
    ],
)
def test_a_node_binds_by_any_form_of_its_key(bypass, tags):
    roads = bypass(node=tags)
    assert [roads.length_m("A", "D", vehicle=v) for v in ("sedan", "truck")] == [DIRECT_M, ROUND_M]
