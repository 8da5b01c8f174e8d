import bz2
import gzip
import math
import re
from itertools import pairwise

import numpy as np
import osmium
import pytest

from navcore import InputError, LimitError, NavsimWarning, NoRouteError
from planners import RoadRouter
from plant.vehicle import load_vehicle
from roadnet.classes import admits, class_mask
from roadnet.osm import transcript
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


def test_in_no_country_a_clockwise_roundabout_means_left_hand_traffic(read, monkeypatch):
    monkeypatch.setattr("tests.roadnet.towns._CORNER", (-30.0, 45.0))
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


def negative_ids(text):
    return re.sub(r' (id|ref)="', r' \1="-', text)


def with_older_versions(text):
    """As merging two extracts leaves them: a node moved and lost a bollard, and roads closed."""
    road = '<nd ref="65"/><nd ref="68"/><tag k="highway" v="primary"/>'
    return re.sub(r'(<\w+ id="\d+")', r'\1 version="2"', text).replace(
        "</osm>",
        '<node id="66" version="1" lon="10" lat="45.1"><tag k="barrier" v="bollard"/></node>'
        f'<way id="1" version="1">{road}</way><way id="90" version="1">{road}</way>'
        f'<way id="90" version="2">{road.replace("highway", "waterway")}</way>'
        f'<way id="91" version="1">{road}</way><way id="91" version="2" visible="false"/></osm>',
    )


def positions_in_ways(text):
    for id, place in re.findall(r'<node id="(\d+)"([^>]*)>', text):
        text = text.replace(f'<nd ref="{id}"', f'<nd ref="{id}"{place}')
    return re.sub("<node.*", "", text)


FORMS = {
    "pbf": as_pbf,
    "gzip": lambda text, _: gzip.compress(text.encode()),
    "bzip2": lambda text, _: bz2.compress(text.encode()),
    "bzip2 in several streams": lambda text, _: b"".join(
        bz2.compress(part.encode()) for part in (text[:300], text[300:])
    ),
    "pbf, ways first": lambda text, folder: as_pbf(ways_first(text), folder),
    "pbf, negative ids": lambda text, folder: as_pbf(negative_ids(text), folder),
    "ids past 2 ** 53": lambda text, _: re.sub(
        r' (id|ref)="', r' \1="9007199254740993', text
    ).encode(),
    "older versions": lambda text, _: with_older_versions(text).encode(),
    "pbf, older versions": lambda text, folder: as_pbf(with_older_versions(text), folder),
    "repeated bare": lambda text, _: text.replace(
        "</osm>", '<way id="1"><nd ref="65"/><nd ref="66"/></way></osm>'
    ).encode(),
    "positions in the ways": lambda text, _: positions_in_ways(text).encode(),
    "a remark": lambda text, _: text.replace(
        "</osm>", "<remark>runtime remark: Timeout is 180</remark></osm>"
    ).encode(),
    "byte order mark": lambda text, _: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "ways first": lambda text, _: ways_first(text).encode(),
    "negative ids": lambda text, _: negative_ids(text).encode(),
    "deleted way": lambda text, _: text.replace(
        "</osm>",
        "<way id='90' action='delete'><nd ref='65'/><nd ref='68'/>"
        "<tag k='highway' v='primary'/></way></osm>",
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_roads(read, tmp_path, monkeypatch, form):
    monkeypatch.setattr(transcript, "LEAST_FILTERED_BYTES", 0)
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
        (lambda text, _: text.replace("</osm>", "").encode(), "cut short"),
        (
            lambda text, _: text.replace(
                "</osm>", "<remark> runtime error: Query timed out. </remark></osm>"
            ).encode(),
            "incomplete download.*Query timed out",
        ),
        (
            lambda text, _: text.replace("</osm>", "<error>Lost connection</error></osm>").encode(),
            "incomplete download",
        ),
        (lambda text, _: b"", "not readable"),
        (lambda text, _: b'{"version": 0.6, "elements": []}', "is JSON"),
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


def test_names_stay_text(read):
    name = 'a,b=c %20% @n1 x\\ "<Ünï> 東京 🛣'
    graph = read({"AB": {"name": name, "ref": "A 8"}, "BC": {}})
    assert graph.edge_names == [name, name, "", ""]
    assert graph.edge_refs == ["A 8", "A 8", "", ""]


@pytest.mark.parametrize(
    ("node", "place", "left_m"),
    [("C", (0, 0), 300), ("B", (10.004, 45.6), 0), ("A", (45, 10), 300)],
    ids=["null island", "a slipped digit", "swapped"],
)
def test_a_stray_node_is_named_and_left_out(tmp_path, node, place, left_m):
    text = osm_text(BLOCK, {"ABC": {"oneway": "yes"}, "DEF": {}, "EG": {}})
    moved = f'<node id="{ord(node)}" lon="{place[0]}" lat="{place[1]}">'
    (path := tmp_path / "map.osm").write_text(re.sub(f'<node id="{ord(node)}"[^>]*>', moved, text))
    with pytest.warns(NavsimWarning, match=f"node {ord(node)} of way 1 lies at {place[0]},"):
        graph = read_osm(path)
    assert graph.lanes["length_m"].sum() == pytest.approx(1400 + left_m, abs=1)


def test_too_many_roads_at_one_node_are_refused(read, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_OSM_JUNCTION_ARMS", "2")
    with pytest.raises(LimitError, match="node 69: 4 roads"):
        read(BLOCK_WAYS)


def test_a_ferry_takes_its_duration(read):
    ferry = {"route": "ferry", "motor_vehicle": "yes", "duration": "00:05"}
    graph = read({"AB": {}, "BCFE": ferry, "EG": {}, "FG": {}})
    aboard = graph.lanes[graph.edges["structure"][graph.lanes["edge"]] == Structure.FERRY]
    assert (aboard["length_m"] / aboard["speed_mps"]).sum() == pytest.approx(2 * 300)


def test_a_ferry_to_a_far_port_does_not_stretch_the_map(tmp_path):
    ferry = {"route": "ferry", "motor_vehicle": "yes"}
    text = osm_text(BLOCK, {"AB": {}, "BCF": ferry})
    far = re.sub('<node id="70"[^>]*>', '<node id="70" lon="-14" lat="65">', text)
    (path := tmp_path / "map.osm").write_text(far)
    assert read_osm(path).lanes["length_m"] == pytest.approx(300, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_batches_do_not_change_the_graph(read, monkeypatch, seed):
    random = np.random.default_rng(seed)
    ways = {
        "".join(random.choice(list("ABCDEFG"), random.integers(2, 7))): {
            "lanes": str(random.integers(1, 5)),
            "oneway": str(random.choice(["no", "yes", "-1"])),
        }
        for _ in range(5)
    }
    whole = read(ways)
    monkeypatch.setattr("roadnet.runs.BATCH_ROWS", 3)
    monkeypatch.setattr("roadnet.osm.extract._BATCH_BYTES", 10)
    batched = read(ways)
    assert batched.lane_ids == whole.lane_ids
    for column in ("x_m", "y_m", "s_m", "heading_rad"):
        assert batched.points[column] == pytest.approx(whole.points[column])
    nodes, one_way = (
        nodes_of(BLOCK),
        whole.edges["first_lane"][whole.twins < range(len(whole.edges))],
    )
    drawn_m = sum(math.dist(nodes[a], nodes[b]) for way in ways for a, b in pairwise(way))
    assert whole.lanes["length_m"][one_way].sum() == pytest.approx(drawn_m, abs=0.5)
