import bz2
import gzip
import math
import re

import numpy as np
import osmium
import pytest

from navcore import InputError, LimitError, NavsimWarning, NoRouteError
from planners import RoadRouter
from plant.vehicle import load_vehicle
from roadnet.classes import admits, class_mask
from roadnet.osm.reader import read_osm
from roadnet.tables import JunctionKind, LinkState, Structure, Turn
from tests.roadnet.towns import lonlat, nodes_of, osm_text

BLOCK = """
    A  B  C

    D  E  F
       G
"""
BLOCK_WAYS = {"AB": {}, "BC": {}, "BE": {}, "DE": {}, "EF": {}, "CF": {}, "EG": {}}


@pytest.fixture
def read(tmp_path):
    def read(ways, nodes=None, relations=(), picture=BLOCK):
        path = tmp_path / "map.osm"
        path.write_text(osm_text(picture, ways, nodes, relations), encoding="utf-8")
        return read_osm(path)

    return read


def drive(graph, start, goal, vehicle="sedan"):
    """The junctions that the shortest route passes."""
    router = RoadRouter(graph, vehicle).with_options(objective="distance")
    route = router.route(*(lonlat(nodes_of(BLOCK)[letter]) for letter in (start, goal)))
    edges = graph.edges[[graph.edge_index[id] for id in route.ways]]
    passed = [edges["from_junction"][0], *edges["to_junction"]]
    return "".join(chr(int(graph.junction_ids[junction])) for junction in passed)


def test_lengths_are_true_metres_and_lanes_keep_right(read):
    graph = read({"ABC": {"lanes": "4", "name": "Rue d'Été"}})
    assert graph.edge_ids == ["1", "-1"]
    assert graph.edge_names[0] == "Rue d'Été"
    assert graph.lanes["length_m"] == pytest.approx(600, abs=0.05)
    beside_m = [graph.pose(lane, 300.0).y_m - graph.junctions["y_m"].mean() for lane in range(4)]
    assert beside_m == pytest.approx([-4.8, -1.6, 4.8, 1.6], abs=0.02)


@pytest.mark.parametrize(
    ("tags", "edges"),
    [
        ({"oneway": "yes"}, ["1"]),
        ({"oneway": "true"}, ["1"]),
        ({"oneway": "-1"}, ["-1"]),
        ({"highway": "motorway"}, ["1"]),
        ({"highway": "motorway", "oneway": "no"}, ["1", "-1"]),
        ({"junction": "roundabout"}, ["1"]),
        ({"motor_vehicle:backward": "no", "bicycle": "no"}, ["1"]),
    ],
)
def test_one_way(read, tags, edges):
    assert read({"AB": tags}).edge_ids == edges


@pytest.mark.parametrize(
    ("tags", "allowed"),
    [
        ({}, "passenger delivery truck bus bicycle"),
        ({"access": "no", "psv": "yes"}, "bus"),
        ({"access": "no", "motorcar": "yes"}, "passenger delivery truck bus"),
        ({"hgv": "no"}, "passenger delivery bus bicycle"),
        ({"motor_vehicle": "agricultural;forestry"}, "bicycle"),
        ({"motor_vehicle": "delivery"}, "delivery truck bicycle"),
        ({"highway": "motorway", "access": "yes"}, "passenger delivery truck bus"),
        ({"oneway": "-1", "oneway:bus": "no"}, "bus"),
    ],
)
def test_access(read, tags, allowed):
    mask = read({"AB": tags}).lanes["allowed"][0]
    names = ["passenger", "delivery", "truck", "bus", "bicycle"]
    assert [name for name in names if admits(mask, class_mask(name))] == allowed.split()


@pytest.mark.parametrize(
    ("text", "kmh"),
    [
        ("50", 50),
        ("30 mph", 48.28),
        ("DE:urban", 50),
        ("DE:zone30", 30),
        ("90;30", 30),
        ("walk", 7),
    ],
)
def test_speed_limits(read, text, kmh):
    graph = read({"AB": {"highway": "primary", "maxspeed": text, "maxspeed:backward": "20"}})
    assert graph.lanes["speed_mps"] * 3.6 == pytest.approx([kmh, 20], abs=0.01)


def test_what_is_not_understood_is_listed_once(read):
    ways = {"AB": {"maxspeed": "brisk"}, "BC": {"highway": "hyperloop"}, "DE": {"highway": "path"}}
    with pytest.warns(NavsimWarning) as caught:
        read(ways)
    (warning,) = caught
    assert "maxspeed=brisk, highway=hyperloop" in str(warning.message)


def test_structures(read):
    ways = {
        "AB": {"tunnel": "yes"},
        "BC": {"bridge": "viaduct"},
        "CF": {"tunnel": "building_passage"},
    }
    assert read(ways).edges["structure"][::2].tolist() == [Structure.TUNNEL, Structure.BRIDGE, 0]


def test_a_clockwise_roundabout_means_left_hand_traffic(read):
    assert not read({"BEFCB": {"junction": "roundabout"}, "AB": {}}).left_hand
    graph = read({"BCFEB": {"junction": "roundabout"}, "AB": {"highway": "primary"}})
    assert graph.left_hand
    entering = graph.lane_index["2_0"]
    assert graph.pose(entering, 100.0).y_m > graph.pose(graph.lane_index["-2_0"], 200.0).y_m
    assert graph.links["state"][graph.lane_links(entering)].tolist() == [LinkState.MINOR]


def test_signals_and_stop_signs(read):
    picture = "A  B  C\n\n   E"
    graph = read({"ABC": {}, "BE": {}}, {"B": {"highway": "traffic_signals"}}, picture=picture)
    assert graph.junctions["kind"][graph.junction_index["66"]] == JunctionKind.TRAFFIC_LIGHT
    states = [phase.state for phase in graph.signals[0].program.phases]
    for row in graph.links[graph.links["signal"] == 0]:
        assert any(state[row["signal_index"]] in "Gg" for state in states)
        for foe in graph.links[
            graph.conflicts["link"][row["first_conflict"] :][: row["conflict_count"]]
        ]:
            assert not any(s[row["signal_index"]] == s[foe["signal_index"]] == "G" for s in states)
    graph = read({"ABC": {}, "BE": {}}, {"B": {"highway": "stop"}}, picture=picture)
    assert (graph.links["state"][graph.links["turn"] != Turn.U_TURN] == LinkState.ALLWAY_STOP).all()


@pytest.mark.parametrize(
    ("members", "tags", "goal", "passed"),
    [
        ({"from": 1, "via": "B", "to": 3}, {"restriction": "no_right_turn"}, "G", "ABCFEG"),
        ({"from": 1, "via": "B", "to": 2}, {"restriction": "only_straight_on"}, "G", "ABCFEG"),
        ({"from": 1, "via": "B", "to": 3}, {"restriction:hgv": "no_right_turn"}, "G", "ABEG"),
        (
            {"from": 1, "via": "B", "to": 3},
            {"restriction": "no_right_turn", "except": "motorcar"},
            "G",
            "ABEG",
        ),
        ({"from": 1, "via": 3, "to": 4}, {"restriction": "no_u_turn"}, "D", "ABEGED"),
        ({"from": 1, "via": 3, "to": 4}, {"restriction": "no_u_turn"}, "G", "ABEG"),
        ({"from": 1, "via": 3, "to": 7}, {"restriction": "only_straight_on"}, "D", "ABEGED"),
    ],
)
def test_turn_restrictions(read, members, tags, goal, passed):
    graph = read(BLOCK_WAYS, relations=[(members, tags)])
    assert drive(graph, "A", goal) == passed
    assert drive(graph, "B", "D") == "BED"


def test_a_restriction_that_does_not_join_is_counted(read):
    with pytest.warns(NavsimWarning, match="do not join$"):
        read(
            BLOCK_WAYS, relations=[({"from": 1, "via": "B", "to": 99}, {"restriction": "no_entry"})]
        )


@pytest.mark.parametrize("tags", [{"access": "destination"}, {"highway": "track"}])
def test_some_streets_serve_only_trips_that_begin_or_end_there(read, tags):
    graph = read({**BLOCK_WAYS, "BE": tags, "EG": tags})
    assert drive(graph, "A", "D") == "ABCFED"
    assert drive(graph, "A", "G") == "ABEG"
    assert drive(graph, "G", "A") == "GEBA"
    assert drive(graph, "A", "D", "hmmwv") == ("ABED" if "highway" in tags else "ABCFED")


@pytest.mark.parametrize("tags", [{"maxweight": "3.5"}, {"maxheight": "7'6\""}])
def test_size_limits_stop_the_truck_alone(read, tags):
    graph = read({**BLOCK_WAYS, "BE": tags})
    assert load_vehicle("truck").height_m > 2.3
    assert (drive(graph, "A", "G"), drive(graph, "A", "G", "truck")) == ("ABEG", "ABCFEG")


def test_barriers(read):
    assert drive(read({"ABC": {}}, {"B": {"barrier": "gate"}}), "A", "C") == "AC"
    for tags in ({"barrier": "bollard"}, {"barrier": "gate", "locked": "yes"}):
        with pytest.raises(NoRouteError):
            drive(read({"ABC": {}}, {"B": tags}), "A", "C")


def as_pbf(text, folder):
    (folder / "plain.osm").write_text(text)
    with osmium.SimpleWriter(folder / "packed.osm.pbf") as writer:
        for item in osmium.FileProcessor(folder / "plain.osm"):
            writer.add(item)
    return (folder / "packed.osm.pbf").read_bytes()


def ways_first(text):
    lines = text.splitlines()
    return "\n".join(lines[:2] + lines[-2:1:-1] + lines[-1:])


FORMS = {
    "pbf": as_pbf,
    "gzip": lambda text, _: gzip.compress(text.encode()),
    "bzip2": lambda text, _: bz2.compress(text.encode()),
    "byte order mark": lambda text, _: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "ways first": lambda text, _: ways_first(text).encode(),
    "negative ids": lambda text, _: re.sub(r' (id|ref)="', r' \1="-', text).encode(),
    "deleted way": lambda text, _: text.replace(
        "</osm>",
        "<way id='90' action='delete'><nd ref='65'/><nd ref='68'/>"
        "<tag k='highway' v='primary'/></way></osm>",
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_roads(read, tmp_path, form):
    path = tmp_path / "other.osm"
    path.write_bytes(FORMS[form](osm_text(BLOCK, BLOCK_WAYS), tmp_path))
    graph, clean = read_osm(path), read(BLOCK_WAYS)
    assert np.sort(graph.lanes["length_m"]) == pytest.approx(np.sort(clean.lanes["length_m"]))
    assert len(graph.links) == len(clean.links)


def test_a_missing_node_is_named(read):
    with pytest.warns(NavsimWarning, match="way 1 names node 90"):
        assert read({"ABZEF": {}}).lanes["length_m"] == pytest.approx(300, abs=0.05)
    with pytest.raises(InputError, match="way 1 names node 90"):
        read({"AZ": {}})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text, _: text[:400].encode(), "cut short"),
        (lambda text, folder: as_pbf(text, folder)[:-30], "cut short"),
        (lambda text, _: bz2.compress(text.encode())[:-30], "cut short"),
        (lambda text, _: b"", "not readable"),
        (lambda text, _: text.replace('lat="45', 'lat="x').encode(), "not readable"),
        (
            lambda text, _: text.replace("<osm", '<!DOCTYPE o [<!ENTITY a "b">]><osm').encode(),
            "entities",
        ),
        (lambda text, _: text.replace("residential", "footway").encode(), "no roads"),
    ],
)
def test_bad_files(tmp_path, damage, message):
    path = tmp_path / "bad.osm"
    path.write_bytes(damage(osm_text(BLOCK, BLOCK_WAYS), tmp_path))
    with pytest.raises(InputError, match=f"bad.osm.*{message}"):
        read_osm(path)


def test_decompression_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_XML_INFLATION", "10")
    path = tmp_path / "bomb.osm.bz2"
    path.write_bytes(bz2.compress(b'<osm version="0.6">' + b" " * 2_000_000))
    with pytest.raises(LimitError, match="per compressed byte"):
        read_osm(path)


def test_a_road_across_the_date_line(tmp_path):
    path = tmp_path / "fiji.osm"
    path.write_text(
        '<osm version="0.6"><node id="1" lon="179.999" lat="0"/>'
        '<node id="2" lon="-179.999" lat="0"/>'
        '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="road"/></way></osm>'
    )
    route = RoadRouter(read_osm(path)).route((179.999, 0), (-179.999, 0))
    assert route.length_m == pytest.approx(math.radians(0.002) * 6_378_137, abs=0.1)
