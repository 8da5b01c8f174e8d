"""The roads that are open to a vehicle, whatever they cost."""

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError
from planners.parts import Key
from planners.road.graph.curvature import cumulative_turning
from planners.road.graph.turns import build_turn_graph
from planners.road.search.astar import Workspace
from planners.road.snapping.candidates import Snapper
from plant.vehicle import Vehicle
from roadnet.classes import class_mask
from roadnet.graph import LaneGraph
from roadnet.streets import twin_edges


class MapTables:
    """What routing derives from a network for all vehicles."""

    def __init__(self, graph: LaneGraph) -> None:
        self.graph, self.twins = graph, twin_edges(graph)
        self.edge_ids = np.array(graph.edge_ids, object)
        self.tracks = np.array(graph.edge_types, object) == "highway.track"
        self.turning: tuple[Floats, Floats] = cumulative_turning(graph)
        self._masses_kg = np.unique(graph.edges["max_mass_kg"])
        self._heights_m = np.unique(graph.edges["max_height_m"])

    def access_key(self, vehicle: Vehicle) -> Key:
        """Equal for vehicles with the same `Topology`: those that break the same posted limits."""
        too_heavy = int(np.count_nonzero(self._masses_kg < vehicle.mass_kg))
        too_tall = int(np.count_nonzero(self._heights_m < vehicle.height_m))
        return vehicle.road_class, vehicle.off_road, too_heavy, too_tall


class Topology:
    """The graph of turns for one class and size of vehicle, and how points snap to it."""

    def __init__(self, tables: MapTables, vehicle: Vehicle) -> None:
        self.graph = graph = tables.graph
        self.edge_ids, self.vehicle_class = tables.edge_ids, class_mask(vehicle.road_class)
        too_big = graph.edges["max_mass_kg"] < vehicle.mass_kg
        too_big |= graph.edges["max_height_m"] < vehicle.height_m
        passable = tables.tracks & vehicle.off_road
        self.turns = build_turn_graph(graph, self.vehicle_class, too_big, passable)
        if not len(self.turns.node_edge):
            raise InputError(
                f"{graph.source}: no road admits '{vehicle.name}', whose class is "
                f"'{vehicle.road_class}'; choose another vehicle, or change its road_class"
            )
        self.turn_links: Records = graph.links[self.turns.turn_link]
        self.snapper = Snapper(graph, self.turns, tables.twins, self.vehicle_class)
        self.idle_workspaces: list[Workspace] = []
