"""Reads a fleet file, and plans its trips."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from navcore.errors import InputError, NoRouteError, suggest, warn
from navcore.io.files import PathLike
from navcore.io.tables import read_table
from navcore.io.yaml_files import read_yaml
from navcore.knobs import Settings, knob
from navsim.traffic.demand import Ends, Itinerary, Journey, Mix, Spread, VehicleType
from navsim.traffic.rules.records import LaneRule, PlaceRule, SpeedRule
from planners.options import RouteOptions
from planners.route import Route
from planners.trips import Point, Trip, read_trips
from plant.plants import plant_kind
from plant.vehicle import Vehicle, load_vehicle
from roadnet.classes import class_mask
from roadnet.graph import LaneGraph

PLANNED_DECEL_MPS2 = 3.0
"""The least that a fleet vehicle plans to brake with; less could not stop for a yellow light."""
PLANT_REACTION_S = 0.3
HEADWAY_S = 1.5
EARLY_LANE_CHOICE = 2.0
"""A plant needs road to move sideways, so it must not leave a change until the lane's end."""
_END_INSET_M = 0.5


class FleetTrip(Settings):
    start: str | int | Point = Field(alias="from", description="An edge's id, or a point [x, y].")
    to: str | int | Point = knob(..., "", "Likewise.")
    name: str = knob("", "", "The vehicle's name; by default its group's and a number.")
    depart_s: float | None = knob(None, "s", "When it departs, after the scenario's begin.", ge=0)


class Group(Settings):
    name: str = knob("", "", "Begins the names of its vehicles; by default the vehicle's name.")
    vehicle: str | Vehicle = knob("sedan", "", "A preset, a vehicle file or a description.")
    plant: str = knob("kinematic", "", "kinematic, bicycle, planar or full.")
    payload_kg: float | None = knob(None, "kg", "The load carried.", ge=0, le=2e5)
    trips: str | list[FleetTrip] = knob(..., "", "A trips table, or a list: a vehicle for each.")
    depart_s: float = knob(0.0, "s", "When the first departs, after the scenario's begin.", ge=0)
    every_s: float = knob(0.0, "s", "The time between departures.", ge=0)
    route: RouteOptions = RouteOptions()


class FleetFile(Settings):
    version: Literal[1] = knob(1, "", "The version of this format.")
    fleet: list[Group] = knob(..., "", "Groups of like vehicles.", min_length=1)


@dataclass(frozen=True)
class FleetGroup:
    """A group with its files read."""

    origin: str
    vehicle: Vehicle
    plant: str
    route: RouteOptions
    trips: list[Trip]
    depart_s: list[float]


def read_fleet(
    path: PathLike, graph: LaneGraph, values: Mapping[str, Any], plant: str | None = None
) -> list[FleetGroup]:
    """`values` change the file by dotted key, and `plant` replaces that of every group."""
    folder, groups, names = Path(path).parent, [], set()
    for index, group in enumerate(read_yaml(path, FleetFile).with_values(values).fleet):
        origin = f"{path}, fleet.{index}"
        vehicle = load_vehicle(group.vehicle, folder)
        if group.payload_kg is not None:
            vehicle = vehicle.with_payload(group.payload_kg)
        plant_kind(plant or group.plant)
        trips, times_s = [], []
        for number, (trip, depart_s) in enumerate(_trips(group, folder, graph, origin)):
            name = trip.name or f"{group.name or vehicle.name}.{number}"
            name = f"{name}.{index}" if name in names and not trip.name else name
            if name in names:
                raise InputError(f"{origin}: two vehicles are called '{name}'; rename one")
            names.add(name)
            trips.append(Trip(**{**vars(trip), "name": name}))
            is_given = not math.isnan(depart_s)
            times_s.append(depart_s if is_given else group.depart_s + number * group.every_s)
        chosen = (plant or group.plant).lower()
        groups.append(FleetGroup(origin, vehicle, chosen, group.route, trips, times_s))
    return groups


def _trips(group: Group, folder: Path, graph: LaneGraph, origin: str) -> list[tuple[Trip, float]]:
    if isinstance(group.trips, str):
        trips, table = read_trips(folder / group.trips), read_table(folder / group.trips, ())
        times_s = np.full(len(trips), math.nan)
        if "depart_s" in table:
            times_s = table.numbers("depart_s", blank=math.nan)
        if (times_s < 0).any():
            raise InputError(f"{table.name}: a depart_s is negative; count it from the begin")
        return list(zip(trips, times_s.tolist(), strict=True))
    found = []
    for trip in group.trips:
        start, leaving = _end(trip.start, graph, origin, is_start=True)
        goal, arriving = _end(trip.to, graph, origin, is_start=False)
        depart_s = math.nan if trip.depart_s is None else trip.depart_s
        found.append((Trip(start, goal, (), leaving, arriving, trip.name), depart_s))
    return found


def _end(
    place: str | int | Point, graph: LaneGraph, origin: str, is_start: bool
) -> tuple[Point, float | None]:
    """A point and a heading. A trip covers the whole of an edge that it names."""
    if isinstance(place, tuple):
        return place, None
    if str(place) not in graph.edge_index:
        remedy = suggest(str(place), graph.edge_ids)
        raise InputError(f"{origin}: the edge '{place}' is not in {graph.source}; {remedy}")
    lane = graph.edge_lanes(graph.edge_index[str(place)])[-1]
    length_m = float(graph.lanes["length_m"][lane])
    inset_m = min(_END_INSET_M, length_m / 2)
    pose = graph.pose(lane, inset_m if is_start else length_m - inset_m)
    x, y = graph.frame.to_map(pose.x_m, pose.y_m)
    return (float(x), float(y)), pose.heading_rad


def plan_fleet(
    groups: Sequence[FleetGroup], graph: LaneGraph, begin_s: float, dt_s: float, forgives: bool
) -> tuple[list[Journey], dict[str, Route]]:
    """A journey for each trip that has a route, and those routes by name."""
    from planners.road.router import RoadRouter

    journeys, routes = [], {}
    for group in groups:
        router = RoadRouter(graph, group.vehicle, group.route)
        types = Mix((_vehicle_type(router.vehicle, group.route, dt_s),))
        for route, depart_s in zip(router.routes(group.trips), group.depart_s, strict=True):
            if not (route.ok and route.ways):
                problem = f"{group.origin}: vehicle '{route.name}': {route.reason or 'no way'}"
                if not forgives:
                    raise (InputError if route.status == "invalid" else NoRouteError)(problem)
                warn(f"{problem}; it is left out")
                continue
            edges = tuple(graph.edge_index[way] for way in route.ways)
            ends = _ends(graph, route, edges, router.vehicle)
            journey = Journey(route.name, begin_s + depart_s, types, Mix((Itinerary(edges),)), ends)
            journeys.append(journey._replace(origin=group.origin, plant=group.plant))
            routes[route.name] = route
    return journeys, routes


def _vehicle_type(vehicle: Vehicle, options: RouteOptions, dt_s: float) -> VehicleType:
    """A tick's speed is reached only at its end, which costs half a tick of reaction."""
    return VehicleType(
        name=vehicle.name,
        vehicle=vehicle,
        vehicle_class=class_mask(vehicle.road_class),
        length_m=vehicle.length_m,
        width_m=vehicle.width_m,
        height_m=vehicle.height_m,
        accel_mps2=vehicle.driving.max_accel_mps2,
        decel_mps2=max(vehicle.driving.max_decel_mps2, PLANNED_DECEL_MPS2),
        max_speed_mps=min(vehicle.max_speed_mps, options.speed_mps or math.inf),
        speed_factor=Spread(1.0),
        headway_s=HEADWAY_S,
        reaction_s=PLANT_REACTION_S + 0.5 * dt_s,
        dawdle=0.0,
        strategic=EARLY_LANE_CHOICE,
    )


def _ends(graph: LaneGraph, route: Route, edges: tuple[int, ...], vehicle: Vehicle) -> Ends:
    """A route is that of the rear axle, and places in traffic are the front bumper's."""
    front_m, places_m = vehicle.centre_ahead_m + vehicle.length_m / 2, []
    for edge, point in ((edges[0], route.path[0]), (edges[-1], route.path[-1])):
        place = graph.nearest_lane(point["x_m"], point["y_m"], graph.lanes["edge"] == edge)
        places_m.append(place.s_m + front_m if place else 0.0)
    start_m = max(places_m[0], vehicle.length_m)
    return Ends(LaneRule.BEST, 0, PlaceRule.GIVEN, start_m, SpeedRule.GIVEN, arrival_m=places_m[1])
