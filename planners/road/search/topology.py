"""The roads that are open to a vehicle, whatever they cost."""

from functools import lru_cache

from navcore.errors import InputError
from planners.road.access.terms import AccessTerms
from planners.road.graph.turns import TurnGraph, build_turn_graph
from planners.road.search.astar import RoadWorkspace
from planners.road.snapping.candidates import SnapIndex, build_snap_index
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from roadnet.streets import twin_edges

_IDS_KEPT = 1 << 16


def open_roads(
    graph: LaneGraph, terms: AccessTerms, vehicle: Vehicle
) -> tuple[TurnGraph, SnapIndex]:
    turns = build_turn_graph(graph, terms.vehicle_class, terms)
    if not len(turns.arcs.node_edge):
        raise InputError(
            f"{graph.source}: no road admits '{vehicle.name}', whose class is "
            f"'{vehicle.road_class}'; choose another vehicle, or change its road_class"
        )
    return turns, build_snap_index(graph, turns, twin_edges(graph), terms)


class Topology:
    """The graph of turns for one class and size of vehicle, and how points snap to it."""

    def __init__(self, graph: LaneGraph, turns: TurnGraph, snap_index: SnapIndex) -> None:
        self.graph, self.turns, self.snap_index = graph, turns, snap_index
        self.edge_id = lru_cache(_IDS_KEPT)(graph.edge_ids.__getitem__)
        """Ids are packed, and routes keep to the same main roads."""
        self.idle_workspaces: list[RoadWorkspace] = []
