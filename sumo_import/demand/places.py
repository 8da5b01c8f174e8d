"""Reads where vehicles go: edges, zones, routes, stops and stopping places."""

import math
from collections.abc import Mapping

from navcore.io.xml_files import Element
from navcore.limits import Limit
from navsim.traffic.demand import Itinerary, Mix, Stop
from roadnet.classes import CLASS_BITS, MOTOR_VEHICLES
from roadnet.graph import LaneGraph
from roadnet.tables import EdgeKind
from sumo_import.demand.attributes import (
    named,
    number,
    parse_flag,
    parse_float,
    required,
    seconds,
    skip,
    weights_of,
)

MAX_ROUTE_EDGES = Limit("route_edges", 1_000_000, "edges in a route, with its repeats")
STOPPING_PLACES = ("busStop", "trainStop", "containerStop", "chargingStation", "parkingArea")
_SHORTEST_STOP_M = 0.2
Edges = tuple[int, ...]


class BadRouteError(ValueError):
    """An error that `ignore-route-errors` turns into a skipped vehicle."""


class Places:
    def __init__(self, graph: LaneGraph) -> None:
        self._graph = graph
        is_road = (graph.edges["kind"] == EdgeKind.NORMAL) | (
            graph.edges["kind"] == EdgeKind.CONNECTOR
        )
        self._roads = {id: edge for id, edge in graph.edge_index.items() if is_road[edge]}
        self._routes: dict[str, Mix[Itinerary] | BadRouteError] = {}
        self._chances: dict[str, float] = {}
        self._stopping: dict[str, dict[str, Stop]] = {tag: {} for tag in STOPPING_PLACES}
        self._stopping["trainStop"] = self._stopping["busStop"]
        self._zones: dict[str, tuple[Edges, Edges]] = {}
        self._parsed: dict[str, Edges] = {}

    def edges(self, text: str) -> Edges:
        if text not in self._parsed:
            try:
                self._parsed[text] = tuple(map(self._roads.__getitem__, text.split()))
            except KeyError as unknown:
                name = str(unknown)[:80]
                raise BadRouteError(f"the edge {name} is not in {self._graph.source}") from None
        return self._parsed[text]

    def edge_of(self, stop: Stop) -> int:
        return int(self._graph.lanes["edge"][stop.lane])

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

    def read_routes(self, element: Element) -> Mix[Itinerary]:
        """A `<route>` or a `<routeDistribution>`."""
        if element.tag == "route":
            reference = element.get("refId")
            return self.route(reference) if reference else Mix((self._read_route(element),))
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
            for itinerary, share in zip(*mix, strict=True)
        ]
        return Mix(*zip(*members, strict=True))

    def _read_route(self, element: Element) -> Itinerary:
        edges, stops = self.edges(required(element, "edges")), self.stops(element)
        if not edges:
            raise BadRouteError("a route has no edges")
        if "repeat" not in element.attrib:
            return Itinerary(edges, stops=stops)
        laps, cycle_s = int(number(element, "repeat", 0, 0)) + 1, seconds(element, "cycleTime", 0.0)
        MAX_ROUTE_EDGES.check(laps * max(len(edges), len(stops)), f"route '{element.get('id')}'")
        again = (
            s._replace(until_s=s.until_s + lap * cycle_s) for lap in range(laps) for s in stops
        )
        return Itinerary(edges * laps, stops=tuple(again))

    def add_stopping_place(self, element: Element) -> None:
        stop = self._stretch(element, self._lane(required(element, "lane")), from_start=True)
        is_parking = element.tag == "parkingArea" and not parse_flag(element.get("onRoad", "0"))
        self._stopping[str(element.tag)][required(element, "id")] = stop._replace(
            parking=is_parking
        )

    def add_zone(self, element: Element) -> None:
        both = self.edges(element.get("edges", ""))
        sources, sinks = (
            both
            + self.edges(" ".join(required(child, "id") for child in element.iterchildren(tag)))
            for tag in ("tazSource", "tazSink")
        )
        self._zones[required(element, "id")] = sources, sinks

    def stops(self, element: Element) -> tuple[Stop, ...]:
        if len(element) == 0:
            return ()
        return tuple(stop for child in element.iterchildren("stop") if (stop := self._stop(child)))

    def waypoints(
        self, trip: Mapping[str, str], stops: tuple[Stop, ...], vehicle_class: int
    ) -> Itinerary:
        """Those of a trip. Its stops stand in for a missing `via`, `from` or `to`."""
        start, goal = (self._end(trip, end, vehicle_class) for end in ("from", "to"))
        middle: list[Edges] = [(edge,) for edge in self.edges(trip.get("via", ""))]
        middle += [self._at_junction(id, "to") for id in trip.get("viaJunctions", "").split()]
        for key in ("viaXY", "viaLonLat"):
            middle += [self._near(key, text, vehicle_class) for text in trip.get(key, "").split()]
        middle = middle or [(self.edge_of(stop),) for stop in stops]
        if not ((start and goal) or middle):
            raise ValueError("it needs a route, or else both 'from' and 'to'")
        return Itinerary(waypoints=tuple(edges for edges in (start, *middle, goal) if edges))

    def _end(self, trip: Mapping[str, str], end: str, vehicle_class: int) -> Edges:
        if text := trip.get(end):
            return self.edges(text)
        if name := trip.get(f"{end}Junction"):
            return self._at_junction(name.strip(), end)
        if name := trip.get(f"{end}Taz", "").strip():
            if name not in self._zones and name in self._graph.junction_index:
                return self._at_junction(name, end)
            if edges := named(self._zones, name, "zone")[end == "to"]:
                return edges
            raise BadRouteError(f"the zone '{name}' has no edge to go {end}")
        for key in (f"{end}XY", f"{end}LonLat"):
            if text := trip.get(key):
                return self._near(key, text, vehicle_class)
        return ()

    def _at_junction(self, name: str, end: str) -> Edges:
        edges, junction = self._graph.edges, self._graph.junction_index.get(name, -2)
        found = (edges[f"{end}_junction"] == junction) & (edges["kind"] == EdgeKind.NORMAL)
        if not found.any():
            raise BadRouteError(f"no edge of {self._graph.source} goes {end} a junction '{name}'")
        return tuple(found.nonzero()[0].tolist())

    def _near(self, key: str, text: str, vehicle_class: int) -> Edges:
        graph, values = self._graph, [parse_float(part) for part in text.split(",")]
        if len(values) < 2:
            raise ValueError(f"its {key} is not a pair of numbers")
        x, y = values[:2]
        x_m, y_m = graph.frame.to_world(*(graph.frame.crs_to_map(x, y) if "Lon" in key else (x, y)))
        place = graph.nearest_lane(float(x_m), float(y_m), graph.usable_lanes(vehicle_class))
        if place is None:
            raise BadRouteError(f"no lane near its {key} is open to it")
        return (int(graph.lanes["edge"][place.lane]),)

    def _lane(self, name: str) -> int:
        if name not in self._graph.lane_index:
            raise BadRouteError(f"the lane '{name[:80]}' is not in {self._graph.source}")
        return self._graph.lane_index[name]

    def _stop(self, element: Element) -> Stop | None:
        tag = next((tag for tag in STOPPING_PLACES if tag in element.attrib), None)
        if tag:
            stop = named(self._stopping[tag], required(element, tag), tag)
        elif "edge" in element.attrib and "lane" not in element.attrib:
            stop = self._stretch(element, self._kerb_lane(required(element, "edge")), False)
        else:
            stop = self._stretch(element, self._lane(required(element, "lane")), False)
        if (
            number(element, "speed", 0.0) > 0
            or self._graph.lane_kinds[stop.lane] != EdgeKind.NORMAL
        ):
            skip(element, "stops that are waypoints or lie inside junctions")
            return None
        if element.get("triggered", "false").lower() not in ("false", "0"):
            skip(element, "triggers of stops")
        parking = element.get("parking", str(stop.parking))
        return stop._replace(
            duration_s=max(seconds(element, "duration", 0.0), 0.0),
            until_s=until_s if (until_s := seconds(element, "until", -1.0)) >= 0 else -math.inf,
            parking=parking == "opportunistic" or parse_flag(parking),
        )

    def _kerb_lane(self, edge_id: str) -> int:
        (edge,) = self.edges(edge_id)
        lanes, allowed = self._graph.edge_lanes(edge), self._graph.lanes["allowed"]
        for classes in (CLASS_BITS["passenger"], MOTOR_VEHICLES, ~CLASS_BITS["pedestrian"]):
            for lane in lanes:
                if allowed[lane] & classes:
                    return lane
        return lanes[0]

    def _stretch(self, element: Element, lane: int, from_start: bool) -> Stop:
        """Negative places count from the lane's end, and those beyond it are moved onto it."""
        length_m = float(self._graph.lanes["length_m"][lane])

        def place(name: str, default_m: float) -> float:
            place_m = number(element, name, default_m)
            return min(max(place_m + length_m * (place_m < 0), 0.0), length_m)

        end_m = place("endPos", length_m)
        start_m = place("startPos", 0.0 if from_start else max(end_m - _SHORTEST_STOP_M, 0.0))
        return Stop(lane, min(start_m, end_m), end_m)
