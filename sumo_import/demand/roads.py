"""Finds the edges and lanes that a demand names: by their ids, at junctions or near points."""

from navsim.traffic.demand import LaneStop
from navsim.traffic.routing.waypoints import Edges
from roadnet.graph import LaneGraph
from roadnet.tables import EdgeKind
from sumo_import.demand.attributes import parse_float


class BadRouteError(ValueError):
    """An error that `ignore-route-errors` turns into a skipped vehicle."""


class DemandRoads:
    def __init__(self, graph: LaneGraph) -> None:
        self.graph, kinds = graph, graph.edges["kind"]
        is_road = (kinds == EdgeKind.NORMAL) | (kinds == EdgeKind.CONNECTOR)
        self._roads = {id: edge for id, edge in graph.edge_index.items() if is_road[edge]}
        self._parsed: dict[str, Edges] = {}

    def edges(self, text: str) -> Edges:
        if text not in self._parsed:
            try:
                self._parsed[text] = tuple(map(self._roads.__getitem__, text.split()))
            except KeyError as unknown:
                name = str(unknown)[:80]
                raise BadRouteError(f"the edge {name} is not in {self.graph.source}") from None
        return self._parsed[text]

    def edge(self, name: str) -> int:
        if len(edges := self.edges(name)) != 1:
            raise ValueError(f"'{name[:80]}' is not one edge")
        return edges[0]

    def edge_of(self, stop: LaneStop) -> int:
        return int(self.graph.lanes["edge"][stop.lane])

    def lane(self, name: str) -> int:
        if name not in self.graph.lane_index:
            raise BadRouteError(f"the lane '{name[:80]}' is not in {self.graph.source}")
        return self.graph.lane_index[name]

    def at_junction(self, name: str, end: str) -> Edges:
        """Those that go `from` it or `to` it."""
        edges, junction = self.graph.edges, self.graph.junction_index.get(name, -2)
        found = (edges[f"{end}_junction"] == junction) & (edges["kind"] == EdgeKind.NORMAL)
        if not found.any():
            raise BadRouteError(f"no edge of {self.graph.source} goes {end} a junction '{name}'")
        return tuple(found.nonzero()[0].tolist())

    def near(self, key: str, text: str, vehicle_class: int, is_lonlat: bool) -> Edges:
        graph, values = self.graph, [parse_float(part) for part in text.split(",")]
        if len(values) < 2:
            raise ValueError(f"its {key} is not a pair of numbers")
        x, y = values[:2]
        x_m, y_m = graph.frame.to_world(*(graph.frame.crs_to_map(x, y) if is_lonlat else (x, y)))
        place = graph.nearest_lane(float(x_m), float(y_m), graph.usable_lanes(vehicle_class))
        if place is None:
            raise BadRouteError(f"no lane near its {key} is open to it")
        return (int(graph.lanes["edge"][place.lane]),)
