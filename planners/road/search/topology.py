"""The roads that are open to a vehicle, whatever they cost."""

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from planners.road.access.terms import Terms
from planners.road.graph.curvature import cumulative_turning
from planners.road.graph.turns import build_turn_graph
from planners.road.search.astar import Workspace
from planners.road.snapping.candidates import build_snap_index
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from roadnet.streets import twin_edges


class MapTables:
    """What routing derives from a network for all vehicles."""

    def __init__(self, graph: LaneGraph) -> None:
        self.graph, self.twins = graph, twin_edges(graph)
        self.edge_ids = np.array(graph.edge_ids, object)
        self.turning: tuple[Floats, Floats] = cumulative_turning(graph)


class Topology:
    """The graph of turns for one class and size of vehicle, and how points snap to it."""

    def __init__(self, tables: MapTables, terms: Terms, vehicle: Vehicle) -> None:
        self.graph = graph = tables.graph
        self.edge_ids, self.vehicle_class = tables.edge_ids, terms.vehicle_class
        self.turns = build_turn_graph(graph, self.vehicle_class, terms)
        if not len(self.turns.node_edge):
            raise InputError(
                f"{graph.source}: no road admits '{vehicle.name}', whose class is "
                f"'{vehicle.road_class}'; choose another vehicle, or change its road_class"
            )
        self.turn_links: Records = graph.links[self.turns.turn_link]
        self.snap_index = build_snap_index(graph, self.turns, tables.twins, terms)
        self.idle_workspaces: list[Workspace] = []
