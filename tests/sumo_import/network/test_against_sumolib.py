"""The reader against sumolib, on real networks."""

import numpy as np
import pytest

from roadnet.classes import CLASS_BITS, admits
from roadnet.tables import NONE, EdgeKind
from sumo_import.network.reader import read_network

sumolib = pytest.importorskip("sumolib")

QUICK = ["ingolstadt7", "bologna_acosta", "dublin_m50_lefthand", "berlin_doerpfeldstr"]
SLOW = [
    "ingolstadt1", "bologna_pasubio", "hamburg_tavf", "monaco_most_z", "monaco_srtm_z",
    "port_brunswick", "wildau",
]  # fmt: skip


@pytest.fixture(
    scope="module", params=QUICK + [pytest.param(name, marks=pytest.mark.validate) for name in SLOW]
)
def both(request, shared_data):
    (path,) = (shared_data / "sumo" / request.param).glob("*.net.xml*")
    theirs = sumolib.net.readNet(
        str(path), withInternal=True, withPrograms=True, withPedestrianConnections=True
    )
    return read_network(path), theirs


def connections(net):
    return [c for edge in net.getEdges() for lane in edge.getLanes() for c in lane.getOutgoing()]


def test_edges_and_lanes(both):
    graph, net = both
    assert graph.edge_ids == [edge.getID() for edge in net.getEdges()]
    lanes = [lane for edge in net.getEdges() for lane in edge.getLanes()]
    assert graph.lane_ids == [lane.getID() for lane in lanes]
    np.testing.assert_allclose(graph.lanes["length_m"], [max(x.getLength(), 0.1) for x in lanes])
    np.testing.assert_allclose(graph.lanes["speed_mps"], [lane.getSpeed() for lane in lanes])
    np.testing.assert_allclose(graph.lanes["width_m"], [lane.getWidth() for lane in lanes])
    for name in ("passenger", "bus", "bicycle", "pedestrian", "tram"):
        allowed = admits(graph.lanes["allowed"], CLASS_BITS[name])
        assert allowed.tolist() == [lane.allows(name) for lane in lanes]
    for index, lane in enumerate(lanes):
        shape = lane.getShape3D()
        assert graph.lane_shape(index)[: len(shape)].tolist() == [list(point) for point in shape]
    for index in np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL):
        edge = net.getEdge(graph.edge_ids[index])
        assert graph.junction_ids[graph.edges["from_junction"][index]] == edge.getFromNode().getID()
        assert graph.junction_ids[graph.edges["to_junction"][index]] == edge.getToNode().getID()
    print(f"{graph.source}: {len(graph.edges)} edges, {len(lanes)} lanes, {len(graph.links)} links")


def test_connections_and_signal_links(both):
    graph, net = both
    ids = [*graph.lane_ids, ""]
    signals = [*(signal.id for signal in graph.signals), ""]
    ours = [
        (ids[k["from_lane"]], ids[k["to_lane"]], ids[k["via_lane"]], chr(k["turn"]),
         chr(k["state"]), signals[k["signal"]], k["signal_index"])
        for k in graph.links
    ]  # fmt: skip
    assert ours == [
        (c.getFromLane().getID(), c.getToLane().getID(), c.getViaLaneID(),
         c.getDirection().replace("T", "t"), c.getState(),
         c.getTLSID() if c.getTLLinkIndex() >= 0 else "",
         c.getTLLinkIndex())
        for c in connections(net)
    ]  # fmt: skip


def test_signal_programs(both):
    graph, net = both
    for light in net.getTrafficLights():
        ours = graph.signals[graph.signal_index[light.getID()]].programs
        assert {p.id: [(x.state, x.duration_s) for x in p.phases] for p in ours} == {
            id: [(x.state, x.duration) for x in program.getPhases()]
            for id, program in light.getPrograms().items()
        }


def test_right_of_way(both):
    graph, net = both
    theirs = connections(net)
    compared = 0
    for link in np.flatnonzero(graph.links["request"] != NONE)[::7]:
        row, node = graph.links[link], theirs[link].getFrom().getToNode()
        if not node.hasFoes():
            continue
        assert row["request"] == node.getLinkIndex(theirs[link])
        conflicts = graph.conflicts[row["first_conflict"] :][: row["conflict_count"]]
        others = graph.links["request"][conflicts["link"]]
        for flags, bits in (("crosses", node._foes), ("yields", node._prohibits)):
            expected = [i for i, bit in enumerate(reversed(bits[row["request"]])) if bit == "1"]
            assert sorted(others[conflicts[flags]]) == expected
        compared += 1
    assert compared > 0
