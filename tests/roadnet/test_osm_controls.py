"""Which approaches a sign or a signal binds. A character of these pictures is 10 m."""

import numpy as np
import pytest

from roadnet.osm.reader import read_osm
from roadnet.tables import NONE, LinkState, Turn
from tests.roadnet import towns

CROSS = """
               N





               n
W       v     wCe              E
               s





               S
"""
ROADS = {"WvwCeE": {"highway": "secondary"}, "SsCnN": {}}
SPLIT = {"Wvw": ROADS["WvwCeE"], "Cw": ROADS["WvwCeE"], "CeE": ROADS["WvwCeE"], "SsCnN": {}}
SIGNAL, STOP = {"highway": "traffic_signals"}, {"highway": "stop"}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(towns, "CELL_M", 10.0)

    def read(nodes, ways=ROADS, picture=CROSS):
        (path := tmp_path / "map.osm").write_text(towns.osm_text(picture, ways, nodes))
        return read_osm(path)

    return read


def approaches(graph, marked):
    """Such as "C>" for the links that eastbound traffic takes at node C."""
    found = set()
    for link in graph.links[marked & (graph.links["turn"] != Turn.U_TURN)]:
        heading_rad = graph.pose(link["from_lane"], 1e3).heading_rad
        arrow = ">^<v"[round(heading_rad / (np.pi / 2)) % 4]
        found.add(chr(int(graph.junction_ids[link["junction"]])) + arrow)
    return found


def facing(tags, direction):
    return {**tags, "direction": direction}


@pytest.mark.parametrize("ways", [ROADS, SPLIT], ids=["whole", "split"])
@pytest.mark.parametrize(
    ("nodes", "lit"),
    [
        ({"C": SIGNAL}, "C> C< C^ Cv"),
        (dict.fromkeys("wens", SIGNAL), "C> C< C^ Cv"),
        ({"s": facing(SIGNAL, "forward"), "e": facing(SIGNAL, "backward")}, "C^ C<"),
        ({"v": facing(SIGNAL, "backward")}, "v<"),
        ({"v": SIGNAL}, "v> v<"),
        ({"e": SIGNAL}, "e> e<"),
    ],
)
def test_signals(read, ways, nodes, lit):
    graph = read(nodes, ways)
    assert approaches(graph, graph.links["signal"] != NONE) == set(lit.split())
    assert len(graph.signals) == 1


@pytest.mark.parametrize(
    ("nodes", "state", "bound"),
    [
        ({"C": STOP}, LinkState.ALLWAY_STOP, "C> C< C^ Cv"),
        ({"C": {**STOP, "stop": "minor"}}, LinkState.STOP, "C^ Cv"),
        ({"s": STOP}, LinkState.STOP, "C^"),
        ({"n": facing(STOP, "forward")}, LinkState.STOP, "n^"),
        ({"v": STOP}, LinkState.STOP, "v>"),
        ({letter: {"highway": "give_way"} for letter in "we"}, LinkState.MINOR, "C> C<"),
    ],
)
def test_signs(read, nodes, state, bound):
    graph = read(nodes)
    is_straight = graph.links["turn"] == Turn.STRAIGHT
    assert approaches(graph, is_straight & (graph.links["state"] == state)) == set(bound.split())


def test_where_dual_carriageways_cross_one_controller_keeps_the_roads_apart(read):
    picture = "      N O\n\n\n\n\nW     A B     E\n\nV     C D     F\n\n\n\n\n      S T"
    ways = {way: {"oneway": "yes"} for way in ("EBAW", "VCDF", "NACS", "TDBO")}
    graph = read(dict.fromkeys("ABCD", SIGNAL), ways, picture)
    (signal,) = graph.signals
    for phase in signal.program.phases:
        green = np.isin(np.array(list(phase.state))[graph.links["signal_index"]], ["G", "g"])
        arrows = {approach[1] for approach in approaches(graph, green)}
        assert arrows in (set(), set("<>"), set("^v"))
