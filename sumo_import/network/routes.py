"""Writes planned routes as a SUMO `.rou.xml[.gz]`."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.errors import InputError, NoRouteError, warn
from navcore.io.output.files import PathLike
from planners.route import Route
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from sumo_import.network.conversion import edge_names
from sumo_import.network.output import element, sumo_ids, xml_output
from sumo_import.network.vehicle_types import vehicle_type

HEADWAY_S = 2.0
"""Between departures, in the order of the trips."""
_ROUNDING_M = 0.01


def write_sumo_routes(
    routes: Sequence[Route],
    path: PathLike,
    graph: LaneGraph,
    vehicle: Vehicle | Sequence[Vehicle],
    speed_mps: float | None = None,
) -> None:
    """For the network as it was read, if it is SUMO's, or else as `write_network` writes it.

    Give one vehicle for all the routes, or one for each,
    and the `speed_mps` that they were planned with, if any.
    """
    ids = sumo_ids([route.name or str(number) for number, route in enumerate(routes, start=1)])
    vehicles = [vehicle] * len(routes) if isinstance(vehicle, Vehicle) else vehicle
    types = {id(each): each for each in vehicles}
    names = edge_names(graph)
    type_ids = dict(zip(types, sumo_ids([each.name for each in types.values()]), strict=True))
    edges = [_edges(graph, route) for route in routes]
    kept = [row for row, own in enumerate(edges) if own]
    if not kept:
        raise NoRouteError(f"{path}: no trip has a route on roads, so there is nothing to write")
    if len(kept) < len(routes):
        warn(
            f"{path}: {len(routes) - len(kept)} of {len(routes)} trips have no unbroken route on "
            "roads, and are left out"
        )
    with xml_output(path, "routes", {}) as write:
        for key, each in types.items():
            write(vehicle_type(type_ids[key], each, speed_mps or math.inf))
        for order, row in enumerate(kept):
            route, own = routes[row], edges[row]
            on_road = route.path[route.path["on_road"]]
            attributes = {
                "id": ids[row],
                "type": type_ids[id(vehicles[row])],
                "depart": order * HEADWAY_S,
                "departLane": "best",
                "departPos": _position_m(graph, own[0], on_road[0]),
                "departSpeed": 0,
                "arrivalSpeed": 0,
                "arrivalPos": _position_m(graph, own[-1], on_road[-1]),
            }
            figures = (
                element("param", {"key": f"navsim.{name}", "value": getattr(route, name)})
                for name in ("energy_kj", "time_s", "length_m")
            )
            way = element("route", {"edges": " ".join(names[edge] for edge in own)})
            write(element("vehicle", attributes, way, *figures))


def _edges(graph: LaneGraph, route: Route) -> list[int]:
    """Empty for a route that has no road, or that leaves the roads and comes back."""
    if (
        not route.ok
        or np.count_nonzero(np.diff(route.path["on_road"], prepend=False, append=False)) != 2
    ):
        return []
    try:
        edges = [graph.edge_index[id] for id in route.ways]
    except KeyError as missing:
        raise InputError(
            f"{graph.source}: has no edge {missing}; the routes are for another network"
        ) from None
    if route.via_distances_m and not all(_joins(graph, *pair) for pair in pairwise(edges)):
        raise InputError(
            "a route turns round at a via point, which SUMO's vehicles cannot; plan it with "
            "turn_round=False"
        )
    return edges


def _joins(graph: LaneGraph, before: int, after: int) -> bool:
    links = [link for lane in graph.edge_lanes(before) for link in graph.lane_links(lane)]
    return after in graph.lanes["edge"][graph.links["to_lane"][links]]


def _position_m(graph: LaneGraph, edge: int, point: Any) -> float:
    own = np.zeros(len(graph.lanes), np.bool_)
    own[graph.edge_lanes(edge)] = True
    place = graph.nearest_lane(point["x_m"], point["y_m"], own)
    assert place is not None
    return max(min(place.s_m, float(graph.lanes["length_m"][own].min()) - _ROUNDING_M), 0.0)
