"""A fleet on roads as its file describes it, with a name for every vehicle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from navcore.errors import InputError, errors_within, suggest
from navcore.io.output.files import PathLike
from navsim.fleet.reading import ScheduledTrip, group_vehicle, read_fleet_file, scheduled_trips
from navsim.fleet.schema import FleetFile, Group
from navsim.fleet.stops.visits import Stations, check_visits
from navsim.maps.map import Map
from planners.requests.options import RouteOptions
from planners.requests.trip_vehicles import TripVehicle
from planners.requests.trips import MAX_TRIPS, Coordinates, Point, Trip
from planners.router import check_top_speed
from plant.plants import plant_kind
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph

DEFAULT_VEHICLE = "sedan"
_END_INSET_M = 0.5


@dataclass(frozen=True)
class FleetGroup:
    """A group with its files read. Random trips have as yet only their names and times."""

    origin: str
    vehicle: Vehicle
    settings: Group
    route: RouteOptions
    trips: list[ScheduledTrip]


@dataclass(frozen=True)
class RoadFleet:
    groups: Sequence[FleetGroup]
    stations: Stations
    map: Map
    congestion: float = 1.0


def read_fleet(
    path: PathLike, map_: Map, values: Mapping[str, Any], plant: str | None = None
) -> RoadFleet:
    """`values` change the file by dotted key, and `plant` replaces that of every group."""
    return road_fleet(read_fleet_file(path, values), Path(path), map_, plant)


def road_fleet(file: FleetFile, path: Path, map_: Map, plant: str | None = None) -> RoadFleet:
    graph, groups, names = map_.network(), [], set[str]()
    stations = Stations(file.stations, graph.frame)
    for index, given in enumerate(file.fleet):
        origin = f"{path}, fleet.{index}"
        group = given.model_copy(update={"plant": (plant or given.plant).lower()})
        with errors_within(origin):
            plant_kind(group.plant)
            vehicle = group_vehicle(group, DEFAULT_VEHICLE, path.parent)
            trips = _trips(group, path.parent, graph, stations)
            trips = _named(trips, group.name, vehicle, index, names)
            for scheduled in trips:
                check_visits(scheduled.vehicle or vehicle, scheduled.visits)
                check_top_speed(scheduled.vehicle or vehicle, scheduled.speed_mps)
        alike: dict[TripVehicle, list[ScheduledTrip]] = {}
        for scheduled in trips:
            alike.setdefault(scheduled.own, []).append(scheduled)
        for own, some in alike.items():
            options = (group.route or RouteOptions()).with_values(own.changes)
            groups.append(FleetGroup(origin, some[0].vehicle or vehicle, group, options, some))
    return RoadFleet(groups, stations, map_)


def _trips(group: Group, folder: Path, graph: LaneGraph, stations: Stations) -> list[ScheduledTrip]:
    if group.direct:
        raise InputError("'direct' steers across a terrain, and roads need a route; remove it")
    if group.random is None:
        return scheduled_trips(group, folder, DEFAULT_VEHICLE, partial(_edge_end, graph), stations)
    MAX_TRIPS.check(group.random.count, "random")
    blank = Trip((0.0, 0.0), (0.0, 0.0), coordinates=group.coordinates)
    times_s = (group.depart_s + number * group.interval_s for number in range(group.random.count))
    return [ScheduledTrip(blank, depart_s) for depart_s in times_s]


def _named(
    trips: list[ScheduledTrip], stem: str, vehicle: Vehicle, index: int, taken: set[str]
) -> list[ScheduledTrip]:
    named = []
    for number, scheduled in enumerate(trips):
        name = scheduled.trip.name or f"{stem or (scheduled.vehicle or vehicle).name}.{number}"
        name = f"{name}.{index}" if name in taken and not scheduled.trip.name else name
        if name in taken:
            raise InputError(f"two vehicles are called '{name}'; rename one")
        taken.add(name)
        named.append(replace(scheduled, trip=replace(scheduled.trip, name=name)))
    return named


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
