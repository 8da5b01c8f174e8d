import math
from pathlib import Path

import numpy as np
import pytest

from navcore.errors import InputError, NavsimWarning
from roadnet.classes import admits, class_mask
from roadnet.opendrive.conversion.from_graph import road_map_of
from roadnet.opendrive.road_manager import RoadManager
from roadnet.tables import EdgeKind, JunctionKind, LinkState, Structure
from sumo_import import open_network
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X, document, lane, link, road, section

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def graph_of(tmp_path):
    def read(text):
        (tmp_path / "map.xodr").write_text(text)
        return open_network(tmp_path / "map.xodr")

    return read


def entry_links(graph, lane_name):
    return graph.links[list(graph.lane_links(graph.lane_index[lane_name]))]


def test_a_junction_joins_every_arm_to_every_other(graph_of):
    graph = graph_of(maps.crossroads())
    links = entry_links(graph, "-west.0_0")
    ways = {graph.lane_ids[k["to_lane"]]: graph.lanes["length_m"][k["via_lane"]] for k in links}
    expected = {"east.0_0": 20, "north.0_0": 6 * math.pi, "south.0_0": 4 * math.pi}
    assert ways == pytest.approx(expected, abs=0.01)
    assert graph.junctions["kind"][graph.junction_index["J"]] == JunctionKind.RIGHT_BEFORE_LEFT
    assert (links["conflict_count"] > 0).all()
    for start, end in graph.links[["from_lane", "next_lane"]].tolist():
        assert graph.lane_shape(start)[-1] == pytest.approx(graph.lane_shape(end)[0], abs=1e-4)


@pytest.mark.parametrize(("rule", "kerb_y"), [("RHT", -10), ("LHT", 10)])
def test_lanes_begin_at_the_kerb_on_the_side_that_is_driven(graph_of, rule, kerb_y):
    graph = graph_of(maps.straight(100, rule=rule))
    shape = graph.lane_shape(graph.lane_index["1.0_0"])
    assert shape[[0, -1], :2].tolist() == [[0, kerb_y], [100, kerb_y]]
    assert graph.left_hand == (rule == "LHT")


def test_signs_give_the_right_of_way(graph_of):
    signs = {
        "north": X.signal(id=1, s=2, orientation="-", type=206, dynamic="no"),
        "south": X.signal(id=2, s=2, orientation="-", type=205, dynamic="no"),
    }
    graph = graph_of(maps.crossroads(signs))
    states = {arm: set(entry_links(graph, f"-{arm}.0_0")["state"]) for arm in maps.ARMS}
    assert (states["north"], states["south"]) == ({LinkState.STOP}, {LinkState.MINOR})
    assert LinkState.MAJOR in states["west"]


def test_lights_of_one_controller_are_green_together(graph_of):
    groups = {"a": ("west", "east"), "b": ("north", "south")}
    controllers = [
        X.controller(*(X.control(signalId=s) for s in arms), id=n) for n, arms in groups.items()
    ]
    graph = graph_of(
        maps.crossroads({arm: maps.light(arm) for arm in maps.ARMS}, "", "".join(controllers))
    )
    index = {arm: entry_links(graph, f"-{arm}.0_0")["signal_index"][0] for arm in maps.ARMS}
    greens = [
        {arm for arm in maps.ARMS if phase.state[index[arm]] == "g"}
        for phase in graph.signals[0].program.phases
    ]
    assert [green for green in greens if green] == [set(arms) for arms in groups.values()]


def test_a_direct_junction_links_lanes_without_internal_ones(graph_of):
    def one_way(*ids):
        return section(right=[lane(n) for n in ids])

    exits = [("main", -1), ("ramp", -2)]
    graph = graph_of(
        document(
            road("in", 50, link(after="D"), lanes=one_way(-1, -2)),
            road("main", 50, link("D"), x=50, lanes=one_way(-1)),
            road(
                "ramp", 50, link("D"), x=50, y=-4, shape=X.arc(curvature=-0.01), lanes=one_way(-1)
            ),
            X.junction(
                *(
                    X.connection(
                        X.laneLink(from_=n, to=-1),
                        incomingRoad="in",
                        linkedRoad=name,
                        contactPoint="start",
                    )
                    for name, n in exits
                ),
                id="D",
                type="direct",
            ),
        )
    )
    joined = {
        (graph.lane_ids[a], graph.lane_ids[b])
        for a, b in graph.links[["from_lane", "next_lane"]].tolist()
    }
    assert joined == {("in.0_1", "main.0_0"), ("in.0_0", "ramp.0_0")}
    assert (graph.edges["kind"] == EdgeKind.NORMAL).all()


def test_limits_access_and_tunnels_reach_the_graph(graph_of):
    right = [
        lane(-1, X.speed(sOffset=0, max=30, unit="mph")),
        lane(-2, X.access(sOffset=0, rule="allow", restriction="bus")),
        lane(-3, type="sidewalk"),
    ]
    details = X.type(X.speed(max=72, unit="km/h"), s=0, type="rural") + X.objects(
        X.tunnel(s=40, length=20)
    )
    graph = graph_of(document(road(1, 100, details, lanes=section(right=right))))
    assert graph.edges["structure"].tolist() == [
        Structure.GROUND,
        Structure.TUNNEL,
        Structure.GROUND,
    ]
    assert graph.lanes["speed_mps"][:2] == pytest.approx([20, 13.4112])
    assert admits(graph.lanes["allowed"][:2], class_mask("passenger")).tolist() == [False, True]
    assert len(graph.links) == 4


def test_the_header_places_the_map_on_earth(graph_of):
    header = X.geoReference("+proj=utm +zone=32 +datum=WGS84 +geoidgrids=absent.gtx")
    graph = graph_of(document(road(1, 9), header=header + X.offset(x=500000, y=0, z=0, hdg=0)))
    assert np.ravel(graph.frame.to_lonlat(0, 0)) == pytest.approx([9, 0], abs=1e-9)
    with pytest.warns(NavsimWarning, match="geoReference"):
        assert graph_of(document(road(1, 9), header=X.geoReference("nonsense"))).frame.crs is None


def test_a_sumo_network_keeps_its_lanes_where_they_are():
    graph = open_network(EXAMPLES / "town" / "town.net.xml")
    road_manager = RoadManager(road_map_of(graph))
    for edge in np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL):
        row = road_manager.road_row(graph.edge_ids[edge], "")
        for index, own in enumerate(graph.edge_lanes(edge)):
            for share in (0.0, 0.5, 1.0):
                pose = road_manager.on_lane(
                    row, index, share * road_manager.roads[row].length_m, 0.0, ""
                )
                expected = graph.pose(own, share * graph.lanes["length_m"][own])
                assert pose[["x_m", "y_m", "z_m"]].item() == pytest.approx(expected[:3], abs=0.35)


def test_speed_and_access_hold_from_their_offset_to_the_next(graph_of):
    speeds = X.speed(sOffset=200, max=30, unit="km/h"), X.speed(sOffset=100, max=20)
    rules = (
        X.access(sOffset=300, rule="allow", restriction="bus"),
        X.access(sOffset=300, rule="allow", restriction="taxi"),
        X.access(sOffset=400, rule="deny", restriction="none"),
    )
    lanes = section(right=[lane(-1)]) + section(right=[lane(-1, *speeds, *rules)], s=50)
    graph = graph_of(document(road(1, 600, lanes=lanes)))
    found = graph.lanes[[graph.lane_index[f"1.{number}_0"] for number in range(6)]]
    assert found["length_m"] == pytest.approx([50, 100, 100, 100, 100, 150])
    assert found["speed_mps"] * 3.6 == pytest.approx([50, 50, 72, 30, 30, 30])
    for user, barred in (("passenger", [4]), ("bus", []), ("taxi", [])):
        allowed = [admits(mask, class_mask(user)) for mask in found["allowed"]]
        assert [number for number in range(6) if not allowed[number]] == barred


def test_a_licence_before_the_declaration_is_read(graph_of):
    text = '<!-- licence -->\n<!-- <?xml no?> -->\n<?xml version="1.0"?>\n' + maps.straight(50)
    assert len(graph_of(text).lanes) == 6
    with pytest.raises(InputError, match="line 3"):
        graph_of(text.replace("?>\n<OpenDRIVE", "?><<OpenDRIVE"))
