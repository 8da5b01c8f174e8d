"""Reads where vehicles go: routes, zones and the ends of trips."""

import math
from collections.abc import Mapping

from navcore.io.xml_files import Element
from navcore.limits import Limit
from navsim.traffic.demand import Itinerary, JourneyEnds, LaneStop, Mix
from navsim.traffic.routing.waypoints import Edges, along, start_m, waypoints_through
from roadnet.graph import LaneGraph
from sumo_import.demand.attributes import named, number, required, seconds, skip, weights_of
from sumo_import.demand.roads import BadRouteError, DemandRoads
from sumo_import.demand.stops import Stops

MAX_ROUTE_EDGES = Limit("route_edges", 1_000_000, "edges in a route, with its repeats")


class PlaceReader:
    def __init__(self, graph: LaneGraph) -> None:
        self._graph, self.roads = graph, DemandRoads(graph)
        self.stops = Stops(self.roads)
        self._routes: dict[str, Mix[Itinerary] | BadRouteError] = {}
        self._chances: dict[str, float] = {}
        self._zones: dict[str, tuple[Edges, Edges]] = {}

    def route(self, name: str) -> Mix[Itinerary]:
        found = named(self._routes, name, "route")
        if isinstance(found, BadRouteError):
            raise BadRouteError(f"in its route '{name}', {found}")
        return found

    def add_route(self, element: Element) -> None:
        """A faulty one is kept as its fault, so that the message can name a vehicle."""
        name = required(element, "id")
        if name in self._routes:
            raise ValueError("a route of that id is already defined")
        try:
            self._routes[name] = self.read_routes(element)
        except BadRouteError as error:
            self._routes[name] = error
        self._chances[name] = number(element, "probability", 1.0, 0)

    def read_routes(self, element: Element, with_stops: bool = True) -> Mix[Itinerary]:
        """A `<route>` or a `<routeDistribution>`."""
        if element.tag == "route":
            reference = element.get("refId")
            return self.route(reference) if reference else Mix((self._route(element, with_stops),))
        names = element.get("routes", "").split()
        mixes, chances = [self.route(name) for name in names], [self._chances[n] for n in names]
        for child in element.iterchildren("route"):
            mixes.append(self.read_routes(child))
            chances.append(number(child, "probability", 1.0, 0))
            if name := child.get("id"):
                self._routes.setdefault(name, mixes[-1])
                self._chances.setdefault(name, chances[-1])
        members = [
            (itinerary, weight * share / sum(mix.weights))
            for mix, weight in zip(mixes, weights_of(element, chances), strict=True)
            for itinerary, share in zip(mix.items, mix.weights, strict=True)
        ]
        return Mix.of(members)

    def _route(self, element: Element, with_stops: bool) -> Itinerary:
        if not (edges := self.roads.edges(required(element, "edges"))):
            raise BadRouteError("a route has no edges")
        stops = self.stops.read(element, edges) if with_stops and len(element) else ()
        if "repeat" not in element.attrib and "cycleTime" not in element.attrib:
            return Itinerary(edges, stops=stops)
        laps, cycle_s = int(number(element, "repeat", 0, 0)) + 1, seconds(element, "cycleTime", 0.0)
        MAX_ROUTE_EDGES.check(laps * max(len(edges), len(stops)), f"route '{element.get('id')}'")
        again = (
            stop.later(lap * cycle_s)._replace(begins_lap=place == 0)
            for lap in range(1, laps)
            for place, stop in enumerate(stops)
        )
        return Itinerary(edges * laps, stops=(*stops, *again))

    def add_zone(self, element: Element) -> None:
        both, ends = self.roads.edges(element.get("edges", "")), []
        for tag in ("tazSource", "tazSink"):
            names = " ".join(required(child, "id") for child in element.iterchildren(tag))
            ends.append(both + self.roads.edges(names))
        self._zones[required(element, "id")] = ends[0], ends[1]

    def trip(
        self,
        trip: Mapping[str, str],
        stops: tuple[LaneStop, ...],
        ends: JourneyEnds,
        vehicle_class: int,
    ) -> Itinerary:
        """Its stops stand in for a missing `via`, `from` or `to`."""
        roads, graph = self.roads, self._graph
        start, goal = (self._end(trip, end, vehicle_class) for end in ("from", "to"))
        vias: list[Edges] = [(edge,) for edge in roads.edges(trip.get("via", ""))]
        vias += [roads.at_junction(id, "to") for id in trip.get("viaJunctions", "").split()]
        for key in ("viaXY", "viaLonLat"):
            points = trip.get(key, "").split()
            vias += [roads.near(key, text, vehicle_class, "Lon" in key) for text in points]
        if not ((start and goal) or vias or stops):
            raise ValueError("it needs a route, or else both 'from' and 'to'")
        from_m = start_m(graph, ends, start[0]) if start else 0.0
        is_placed = goal and not (math.isnan(ends.arrival_m) or ends.arrives_midway)
        to_m = along(graph, goal[0], ends.arrival_m) if is_placed else math.inf
        waypoints = waypoints_through(graph, start, vias or stops, goal, from_m, to_m)
        return Itinerary(waypoints=waypoints, vias=tuple(e[0] for e in vias if len(e) == 1))

    def _end(self, trip: Mapping[str, str], end: str, vehicle_class: int) -> Edges:
        if text := trip.get(end):
            return self.roads.edges(text)
        if name := trip.get(f"{end}Junction"):
            return self.roads.at_junction(name.strip(), end)
        if name := trip.get(f"{end}Taz", "").strip():
            if name not in self._zones and name in self._graph.junction_index:
                return self.roads.at_junction(name, end)
            if edges := named(self._zones, name, "zone")[end == "to"]:
                return edges
            raise BadRouteError(f"the zone '{name}' has no edge to go {end}")
        for key in (f"{end}XY", f"{end}LonLat"):
            if text := trip.get(key):
                return self.roads.near(key, text, vehicle_class, "Lon" in key)
        return ()

    def cut(self, element: Element, itinerary: Itinerary) -> Itinerary:
        """The part of a route from `departEdge` to `arrivalEdge`."""
        last = len(itinerary.edges) - 1
        if "random" in (element.get("departEdge"), element.get("arrivalEdge")):
            skip(element, "random departEdge or arrivalEdge")
            return itinerary
        first = math.floor(number(element, "departEdge", 0, 0, last))
        last = math.floor(number(element, "arrivalEdge", last, first, last))
        edges = itinerary.edges[first : last + 1]
        stops = tuple(stop for stop in itinerary.stops if self.roads.edge_of(stop) in edges)
        return itinerary._replace(edges=edges, stops=stops)
