import json
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError
from roadnet.building.builder import GraphBuilder
from roadnet.building.right_of_way import with_right_of_way
from roadnet.classes import class_mask
from roadnet.export import draw_roads, to_networkx, write_roads_geojson
from roadnet.signals import Phase, SignalProgram
from roadnet.tables import JunctionKind, LinkState, Turn
from terrain import Frame
from tests.roadnet.towns import ground, town

CROSS = """
      N
    W C E
      S
"""


def scribbles(shapes, **details):
    builder = GraphBuilder("scribbles", "sumo")
    builder.add_junction("J", 0, 0)
    for index, shape in enumerate(shapes):
        builder.add_edge(f"e{index}", "J", "J")
        builder.add_lane(f"l{index}", np.array(shape, float), 10.0, **details)
    return builder.build(Frame())


def test_pose_follows_the_stated_length_not_the_shape():
    graph = scribbles([[(0, 0, 0), (30, 0, 3), (30, 20, 3)]], length_m=100.0)
    assert graph.lanes["shape_length_m"][0] == 50
    assert graph.pose(0, 30.0) == pytest.approx((15, 0, 1.5, 0, 0.05, 0))
    assert graph.pose(0, 80.0) == pytest.approx((30, 10, 3, math.pi / 2, 0, 0))
    assert graph.pose(0, -10.0)[:2] == pytest.approx((-5, 0))


def test_a_repeated_vertex_has_its_neighbour_s_heading():
    graph = scribbles([[(0, 0), (0, 0), (0, 5), (0, 5)]])
    assert graph.points["heading_rad"] == pytest.approx(math.pi / 2)


@given(st.integers(0, 10_000), st.sampled_from([20.0, 500.0, 20_000.0]))
def test_nearest_lane_agrees_with_shapely(seed, reach_m):
    random = np.random.default_rng(seed)
    shapes = random.uniform(0, 3000, (40, 1, 2)) + random.normal(0, reach_m, (40, 3, 2))
    graph, lines = scribbles(shapes), shapely.linestrings(shapes)
    points, usable = random.uniform(-2000, 5000, (30, 2)), random.random(40) < 0.7
    distances = shapely.distance(shapely.points(points)[:, None], lines[usable])
    places = graph.nearest_lanes(points, usable)
    assert places[:, 3] == pytest.approx(distances.min(axis=1))
    found = graph.poses(places[:, 0].astype(int), places[:, 1])
    assert np.hypot(*(found[:, :2] - points).T) == pytest.approx(places[:, 3])


def test_nearest_lane_has_a_side_and_a_reach():
    graph = scribbles([[(0, 0), (100, 0)]])
    assert graph.nearest_lane(40, 3) == pytest.approx((0, 40, 3, 3))
    assert graph.nearest_lane(40, -3).left_m == -3
    assert graph.nearest_lane(40, 3, within_m=2) is None
    with pytest.raises(InputError, match="not finite"):
        graph.nearest_lane(math.nan, 0)


def test_the_builder_names_what_is_wrong():
    builder = GraphBuilder("map", "osm")
    builder.add_edge("e", "A", "B")
    with pytest.raises(InputError, match="second edge is called 'e'"):
        builder.add_edge("e", "A", "B")
    with pytest.raises(InputError, match="impossible coordinate"):
        scribbles([[(0, 0), (math.inf, 0)]])
    with pytest.raises(InputError, match="did you mean 'passenger'"):
        class_mask("pasenger")


def test_a_program_s_phase_counts_from_its_offset():
    program = SignalProgram("0", (Phase("G", 30, 30, 30), Phase("r", 10, 10, 10)), offset_s=5)
    assert [program.phase_at(t) for t in (5, 36, 0, 45)] == [(0, 0), (1, 1), (1, 5), (0, 0)]


def yielding(graph):
    """Pairs such as ("SCW", "WCE"): the first movement gives way to the second."""

    def name(link):
        row = graph.links[link]
        return graph.lane_ids[row["from_lane"]][:2] + graph.lane_ids[row["to_lane"]][1]

    return {
        (name(link), name(conflict["link"]))
        for link, row in enumerate(graph.links)
        for conflict in graph.conflicts[row["first_conflict"] :][: row["conflict_count"]]
        if conflict["yields"]
    }


def two_sided(graph):
    """With each lane moved to the right of its centre line."""
    points = graph.points
    side = 1.6 * np.exp(1j * (points["heading_rad"] - math.pi / 2))
    xyz_m = np.c_[points["x_m"] + side.real, points["y_m"] + side.imag, points["z_m"]]
    return graph.with_shapes(xyz_m, graph.lanes["point_count"], graph.junctions["z_m"])


def test_a_minor_road_and_a_left_turn_give_way():
    main = {"priority": 5}
    graph = with_right_of_way(two_sided(town(CROSS, {"WC": main, "CE": main, "NC": {}, "SC": {}})))
    pairs = yielding(graph)
    assert {("SCN", "WCE"), ("SCN", "ECW"), ("SCE", "WCE"), ("WCN", "ECW"), ("SCW", "NCS")} <= pairs
    assert not {first for first, _ in pairs} & {"WCE", "ECW", "WCS", "ECN"}
    assert ("SCE", "ECW") not in pairs
    assert not any((second, first) in pairs for first, second in pairs)
    straight = graph.links[graph.links["turn"] == Turn.STRAIGHT]
    assert sorted(straight["state"]) == [LinkState.MAJOR] * 2 + [LinkState.MINOR] * 2


def test_equal_roads_give_way_to_the_right():
    graph = with_right_of_way(two_sided(town(CROSS, "WC CE NC SC")))
    assert graph.junctions["kind"][graph.junction_index["C"]] == JunctionKind.RIGHT_BEFORE_LEFT
    pairs = yielding(graph)
    assert {("SCN", "ECW"), ("ECW", "NCS"), ("NCS", "WCE"), ("WCE", "SCN")} <= pairs
    assert ("ECW", "SCN") not in pairs


def test_exports(tmp_path):
    def height(x, y):
        return 0.05 * x

    graph = town(CROSS, "WC C>E", height)
    exported = to_networkx(graph)
    assert sorted(exported.edges(keys=True)) == [
        ("C", "E", "CE"),
        ("C", "W", "CW"),
        ("W", "C", "WC"),
    ]
    assert exported["W"]["C"]["WC"]["climb_m"] == pytest.approx(10)
    assert exported.nodes["E"] == pytest.approx({"x": 400, "y": 100, "z": 20})

    write_roads_geojson(tmp_path / "roads.geojson", graph)
    last = json.loads((tmp_path / "roads.geojson").read_text())["features"][-1]
    assert last["geometry"]["coordinates"][-1] == pytest.approx([400, 100, 20])
    assert last["properties"]["max_grade"] == pytest.approx(0.05)

    draw_roads(tmp_path / "roads.png", graph, ground(height))
    assert (tmp_path / "roads.png").read_bytes().startswith(b"\x89PNG")
