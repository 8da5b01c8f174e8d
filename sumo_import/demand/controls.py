"""Reads `<variableSpeedSign>` and `<rerouter>`."""

import math
from collections.abc import Iterable
from functools import reduce
from operator import or_

from navcore.io.xml_files import Element, mark_used, usage_of
from navsim.traffic.demand import (
    END_HERE,
    KEEP_GOAL,
    Diversion,
    Itinerary,
    Mix,
    Rerouter,
    SpeedSign,
)
from sumo_import.demand.attributes import flag, number, required, seconds
from sumo_import.demand.places import PlaceReader
from sumo_import.demand.roads import DemandRoads
from sumo_import.demand.types import Types
from sumo_import.network.vocabulary import Permissions

_SPECIAL_GOALS = {"keepDestination": KEEP_GOAL, "terminateRoute": END_HERE}


def read_speed_sign(element: Element, children: Iterable[Element], roads: DemandRoads) -> SpeedSign:
    lanes = tuple(map(roads.lane, required(element, "lanes").split()))
    steps = [child for child in children if child.tag == "step"]
    for step in steps:
        required(step, "time")
    return SpeedSign(lanes, tuple((seconds(s, "time", 0), number(s, "speed", -1.0)) for s in steps))


def read_rerouter(
    element: Element, children: Iterable[Element], places: PlaceReader, types: Types
) -> Rerouter:
    """One that is `off` diverts nobody, but its closures hold."""
    probability = number(element, "probability", 1.0, 0, 1)
    return Rerouter(
        places.roads.edges(required(element, "edges")),
        tuple(_diversion(child, places) for child in children if child.tag == "interval"),
        0.0 if flag(element, "off", False) else probability,
        frozenset(
            m for name in element.get("vTypes", "").split() for m in types.members(name).items
        ),
        seconds(element, "timeThreshold", 0.0),
    )


def _diversion(element: Element, places: PlaceReader) -> Diversion:
    roads, permitted = places.roads, Permissions(usage_of(element).skipped)

    def closed(tag: str, otherwise: str | None) -> list[tuple[str, int]]:
        found = [
            (child, child.get("allow"), child.get("disallow")) for child in element.findall(tag)
        ]
        return [
            (required(child, "id"), permitted((allow or (None if barred else otherwise), barred)))
            for child, allow, barred in found
        ]

    def weighted(tag: str) -> list[tuple[str, float]]:
        found = [(required(c, "id"), number(c, "probability", 1, 0)) for c in element.findall(tag)]
        return [(name, weight) for name, weight in found if weight > 0]

    goals = [
        (_SPECIAL_GOALS[name] if name in _SPECIAL_GOALS else roads.edge(name), weight)
        for name, weight in weighted("destProbReroute")
    ]
    routes: list[tuple[Itinerary, float]] = [
        (item, weight * share / sum(mix.weights))
        for mix, weight in ((places.route(n), weight) for n, weight in weighted("routeProbReroute"))
        for item, share in zip(mix.items, mix.weights, strict=True)
    ]
    edges = {roads.edge(name): mask for name, mask in closed("closingReroute", None)}
    lanes = {roads.lane(name): mask for name, mask in closed("closingLaneReroute", "authority")}
    for edge in {int(roads.graph.lanes["edge"][lane]) for lane in lanes}:
        if lanes.keys() >= {*roads.graph.edge_lanes(edge)}:  # then the edge is closed
            edges.setdefault(
                edge, reduce(or_, map(lanes.__getitem__, roads.graph.edge_lanes(edge)))
            )
    return Diversion(
        seconds(mark_used(element), "begin", -math.inf),
        seconds(element, "end", math.inf),
        tuple(edges.items()),
        tuple(lanes.items()),
        Mix.of(goals) if goals else None,
        Mix.of(routes) if routes else None,
        tuple(
            (places.stops.place("parkingArea", required(c, "id")), flag(c, "visible", False))
            for c in element.findall("parkingAreaReroute")
        ),
    )
