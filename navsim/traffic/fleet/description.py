"""Turns a fleet into journeys of the traffic: planned routes, with their ends and stops."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from navcore.arrays import Records
from navcore.errors import InputError, NoRouteError, errors_within, suggest, warn
from navcore.io.files import PathLike
from navsim.fleet.reading import ScheduledTrip, group_vehicle, read_fleet_file, scheduled_trips
from navsim.fleet.trip_vehicles import TripVehicle
from navsim.traffic.demand import Ends, Itinerary, Journey, Mix, Spread, Stop, VehicleType
from navsim.traffic.rules.records import LaneRule, PlaceRule, SpeedRule
from planners.options import RouteOptions
from planners.route import Route
from planners.trips import Coordinates, Point
from plant.plants import plant_kind
from plant.tracking.styles import catch_up_accel_mps2
from plant.vehicle import Vehicle
from roadnet.classes import class_mask
from roadnet.graph import LaneGraph

DEFAULT_VEHICLE = "sedan"
_ONLY_ON_TERRAIN = ("random", "direct", "stays")
PLANNED_DECEL_MPS2 = 3.0
"""The least that a fleet vehicle plans to brake with; less could not stop for a yellow light."""
PLANT_REACTION_S = 0.3
HEADWAY_S = 1.5
EARLY_LANE_CHOICE = 2.0
"""A plant needs road to move sideways, so it must not leave a change until the lane's end."""
_END_INSET_M = 0.5


@dataclass(frozen=True)
class FleetGroup:
    """A group with its files read."""

    origin: str
    vehicle: Vehicle
    plant: str
    route: RouteOptions
    trips: list[ScheduledTrip]


def read_fleet(
    path: PathLike, graph: LaneGraph, values: Mapping[str, Any], plant: str | None = None
) -> list[FleetGroup]:
    """`values` change the file by dotted key, and `plant` replaces that of every group."""
    folder, groups, names = Path(path).parent, [], set()
    for index, group in enumerate(read_fleet_file(path, values).fleet):
        origin, chosen = f"{path}, fleet.{index}", (plant or group.plant).lower()
        with errors_within(origin):
            for key in _ONLY_ON_TERRAIN:
                if getattr(group, key):
                    raise InputError(f"'{key}' is for fleets on terrain, not in traffic; remove it")
            plant_kind(chosen)
            vehicle = group_vehicle(group, DEFAULT_VEHICLE, folder)
            trips = scheduled_trips(group, folder, DEFAULT_VEHICLE, partial(_edge_end, graph))
            for number, scheduled in enumerate(trips):
                stem = group.name or (scheduled.vehicle or vehicle).name
                name = scheduled.trip.name or f"{stem}.{number}"
                name = f"{name}.{index}" if name in names and not scheduled.trip.name else name
                if name in names:
                    raise InputError(f"two vehicles are called '{name}'; rename one")
                names.add(name)
                trips[number] = replace(scheduled, trip=replace(scheduled.trip, name=name))
        alike: dict[TripVehicle, list[ScheduledTrip]] = {}
        for scheduled in trips:
            alike.setdefault(scheduled.own, []).append(scheduled)
        for own, some in alike.items():
            options = (group.route or RouteOptions()).with_values(own.changes)
            groups.append(FleetGroup(origin, some[0].vehicle or vehicle, chosen, options, some))
    return groups


def _edge_end(
    graph: LaneGraph, edge_id: str, is_start: bool, coordinates: Coordinates
) -> tuple[Point, float]:
    """A trip covers the whole of an edge that it names."""
    if edge_id not in graph.edge_index:
        remedy = suggest(edge_id, graph.edge_ids)
        raise InputError(f"the edge '{edge_id}' is not in {graph.source}; {remedy}")
    lane = graph.edge_lanes(graph.edge_index[edge_id])[-1]
    length_m = float(graph.lanes["length_m"][lane])
    inset_m = min(_END_INSET_M, length_m / 2)
    pose = graph.pose(lane, inset_m if is_start else length_m - inset_m)
    return graph.frame.as_written(pose.x_m, pose.y_m, coordinates), pose.heading_rad


def plan_fleet(
    groups: Sequence[FleetGroup], graph: LaneGraph, begin_s: float, dt_s: float, forgives: bool
) -> tuple[list[Journey], dict[str, Route]]:
    """A journey for each trip that has a route, and those routes by name."""
    from planners.road.path.stops import with_stops
    from planners.road.router import RoadRouter

    journeys, routes = [], {}
    for group in groups:
        if group.route.turn_round:
            raise InputError(
                f"{group.origin}: in traffic nobody turns round at a stop; leave out turn_round"
            )
        router = RoadRouter(graph, group.vehicle, group.route.with_values({"turn_round": False}))
        types = Mix((_vehicle_type(router.vehicle, group.route, dt_s),))
        planned = router.routes([scheduled.trip for scheduled in group.trips])
        for route, scheduled in zip(planned, group.trips, strict=True):
            if route.ok:
                route, halts = with_stops(route, scheduled.dwells_s)
            if problem := _problem(route, group.route):
                problem = f"{group.origin}: vehicle '{route.name}': {problem}"
                if not forgives:
                    raise (InputError if route.status == "invalid" else NoRouteError)(problem)
                warn(f"{problem}; it is left out")
                continue
            routes[route.name] = route
            edges = tuple(graph.edge_index[way] for way in route.ways)
            stops = tuple(
                _stop(graph, edges[halt.way], halt.point, router.vehicle, halt.dwell_s)
                for halt in halts
            )
            itinerary = Itinerary(edges, stops=stops, stop_places=tuple(h.way for h in halts))
            journeys.append(
                Journey(
                    route.name,
                    begin_s + scheduled.depart_s,
                    types,
                    Mix((itinerary,)),
                    _ends(graph, edges, route.path, router.vehicle, scheduled.speed_mps),
                    origin=group.origin,
                    plant=group.plant,
                )
            )
    return journeys, routes


def _problem(route: Route, options: RouteOptions) -> str:
    """The router has kept the reserve on a route that drives through its stops."""
    if route.lowest_charge < options.reserve:
        return (
            f"with its stops the charge falls to {route.lowest_charge:.1%}, below the reserve of "
            f"{options.reserve:.1%}; start with more"
        )
    return route.reason


def _vehicle_type(vehicle: Vehicle, options: RouteOptions, dt_s: float) -> VehicleType:
    """A tick's speed is reached only at its end, which costs half a tick of reaction."""
    return VehicleType(
        name=vehicle.name,
        vehicle=vehicle,
        vehicle_class=class_mask(vehicle.road_class),
        length_m=vehicle.length_m,
        width_m=vehicle.width_m,
        height_m=vehicle.height_m,
        accel_mps2=catch_up_accel_mps2(vehicle.driving),
        decel_mps2=max(vehicle.driving.max_decel_mps2, PLANNED_DECEL_MPS2),
        max_speed_mps=min(vehicle.max_speed_mps, options.speed_mps or math.inf),
        speed_factor=Spread(1.0),
        headway_s=HEADWAY_S,
        reaction_s=PLANT_REACTION_S + 0.5 * dt_s,
        dawdle=0.0,
        strategic=EARLY_LANE_CHOICE,
    )


def _ends(
    graph: LaneGraph, edges: Sequence[int], path: Records, vehicle: Vehicle, speed_mps: float
) -> Ends:
    start_m = max(_front_bumper(graph, edges[0], path[0], vehicle)[1], vehicle.length_m)
    arrival_m = _front_bumper(graph, edges[-1], path[-1], vehicle)[1]
    return Ends(
        LaneRule.BEST, 0, PlaceRule.GIVEN, start_m, SpeedRule.GIVEN, speed_mps, arrival_m=arrival_m
    )


def _stop(graph: LaneGraph, edge: int, point: Any, vehicle: Vehicle, dwell_s: float) -> Stop:
    """Like a van that delivers, the vehicle stands in its lane."""
    lane, end_m = _front_bumper(graph, edge, point, vehicle)
    end_m = min(end_m, float(graph.lanes["length_m"][lane]))
    return Stop(lane, max(end_m - vehicle.length_m, 0.0), end_m, dwell_s)


def _front_bumper(graph: LaneGraph, edge: int, point: Any, vehicle: Vehicle) -> tuple[int, float]:
    """The lane and the place on it, for a route's point, which is that of the rear axle."""
    on_edge = graph.lanes["edge"] == edge
    usable = on_edge & graph.usable_lanes(class_mask(vehicle.road_class))
    place = graph.nearest_lane(point["x_m"], point["y_m"], usable)
    assert place is not None  # the route runs on a lane that admits the vehicle
    return place.lane, place.s_m + vehicle.centre_ahead_m + vehicle.length_m / 2
