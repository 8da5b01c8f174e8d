"""Fills the tables of drivers, cars and trips, and grows those that run short."""

import math
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from navcore.arrays import Floats, Records, aligned_zeros
from navsim.traffic.demand import JourneyEnds, VehicleType
from navsim.traffic.options import TrafficOptions
from navsim.traffic.rules.records import NONE, Car, DriverModel, TripInfo
from navsim.traffic.setup.departures import Departure
from navsim.traffic.setup.tracks import TRAINS, TrackNetwork, class_speeds
from plant.energy.model import Ledger
from plant.energy.setup import energy_models
from roadnet.graph import LaneGraph
from roadnet.runs import run_starts

_SHARED_FIELDS = [
    field.name for field in fields(VehicleType) if field.name in DriverModel.__annotations__
]
_LINKS = (
    "track", "ahead", "behind", "leg", "visit", "oldest_visit", "newest_visit", "waits_for",
    "stop", "waypoint", "space", "entity", "owner", "neighbour", "room_for",
)  # fmt: skip


def grown(table: Records, rows: int) -> Records:
    """A copy with at least that many rows. The new ones are zero."""
    longer = aligned_zeros(max(rows, 2 * len(table)), table.dtype)
    longer[: len(table)] = table
    return longer


def apply_options(run: Records, options: TrafficOptions) -> None:
    run["teleport_after_s"] = options.teleport_after_s if options.teleport_after_s > 0 else math.inf
    impatient_s, delay_s = options.impatient_after_s, options.max_depart_delay_s
    run["impatient_after_s"] = impatient_s if impatient_s > 0 else math.inf
    run["max_depart_delay_s"] = delay_s if delay_s >= 0 else math.inf
    most = np.iinfo(np.int64).max
    run["max_vehicles"] = min(options.max_vehicles, most) if options.max_vehicles >= 0 else most
    run["remove_stuck"], run["overtake_kerbside"] = options.remove_stuck, options.overtake_kerbside


def make_drivers(
    types: Sequence[VehicleType],
    graph: LaneGraph,
    roads: TrackNetwork,
    dt_s: float,
    options: TrafficOptions,
) -> tuple[Records, Records, Floats]:
    """The drivers, their energy models, and the limits of the classes that have their own."""
    drivers = DriverModel.zeros(len(types))
    for name in _SHARED_FIELDS:
        drivers[name] = [getattr(kind, name) for kind in types]
    # One who holds a speed for a whole tick cannot follow any closer than that.
    drivers["reaction_s"] += dt_s
    drivers["headway_s"] = np.maximum(drivers["headway_s"], drivers["reaction_s"])
    drivers["emergency_mps2"] = np.maximum(drivers["emergency_mps2"], drivers["decel_mps2"])
    drivers["on_rails"] = drivers["vehicle_class"] & TRAINS != 0
    drivers["apparent_decel_mps2"] = [kind.apparent_decel_mps2 or kind.decel_mps2 for kind in types]
    drivers["accel_count"] = [len(kind.accel_profile) for kind in types]
    drivers["first_accel"] = run_starts(drivers["accel_count"])
    drivers["dawdle_ticks"] = [round(kind.dawdle_period_s / dt_s) for kind in types]
    drivers["idm_steps"] = [max(int(dt_s / kind.idm_step_s + 0.5), 1) for kind in types]

    vehicles = {id(kind.vehicle): kind.vehicle for kind in types}
    rows = {key: row for row, key in enumerate(vehicles)}
    drivers["model"] = [rows[id(kind.vehicle)] for kind in types]

    drivers["speed_row"] = NONE
    limits: list[Floats] = []
    for vehicle_class in np.unique(drivers["vehicle_class"]).tolist():
        if (speeds_mps := class_speeds(graph, roads, vehicle_class)) is not None:
            drivers["speed_row"][drivers["vehicle_class"] == vehicle_class] = len(limits)
            limits.append(speeds_mps)
    models = energy_models([vehicle.with_environment(options) for vehicle in vehicles.values()])
    return drivers, models, np.array(limits).reshape(len(limits), len(roads.tracks))


def blank_cars(first: int, count: int, drivers: Records, driver: int | list[int]) -> Records:
    cars = aligned_zeros(count, Car.dtype)
    for name in _LINKS:
        cars[name] = NONE
    cars["index"], cars["driver"] = np.arange(first, first + count), driver
    cars["advice_mps"], cars["dwell_until_s"], cars["ordered_mps"] = math.inf, -math.inf, NONE
    cars["halt_m"] = cars["room_m"] = cars["arrival_mps"] = cars["held_mps2"] = math.inf
    cars["easing_mps"], cars["queue_known_until_s"] = math.inf, -math.inf
    cars["speed_factor"], cars["brake_mps2"] = 1.0, drivers["decel_mps2"][cars["driver"]]
    return cars


def make_cars(
    departures: Sequence[Departure], types: Sequence[VehicleType], drivers: Records
) -> Records:
    row = {id(kind): index for index, kind in enumerate(types)}
    cars = blank_cars(0, len(departures), drivers, [row[id(item.type)] for item in departures])
    cars["length_m"] = np.array([kind.length_m for kind in types])[cars["driver"]]
    cars["speed_factor"] = [item.speed_factor for item in departures]
    cars["arrival_mps"] = [item.journey.ends.arrival_mps for item in departures]
    cars["has_plant"] = [item.journey.plant is not None for item in departures]
    return cars


def make_trips(departures: Sequence[Departure]) -> Records:
    trips = TripInfo.zeros(len(departures))
    ends = np.array([item.journey.ends for item in departures], float)
    column = dict(
        zip(JourneyEnds._fields, ends.reshape(-1, len(JourneyEnds._fields)).T, strict=True)
    )
    for name in ("lane_rule", "place_rule", "speed_rule"):
        trips[name] = column[name]
    trips["depart_pos_m"], trips["depart_speed_mps"] = column["place_m"], column["speed_mps"]
    trips["due_s"] = [item.due_s for item in departures]
    trips["departed_s"] = trips["arrived_s"] = math.nan
    return trips


def make_ledgers(
    cars: Records, types: Sequence[VehicleType], drivers: Records, models: Records
) -> Records:
    ledgers = aligned_zeros(len(cars), Ledger.dtype)
    stored_j = np.array([kind.stored_j for kind in types], float)
    stored_j = np.where(np.isnan(stored_j), models["start_j"][drivers["model"]], stored_j)
    ledgers["stored_j"] = stored_j[cars["driver"]]
    ledgers["damper_j"] = math.nan
    return ledgers
