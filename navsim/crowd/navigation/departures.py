"""Adds vehicles to a crowd, and lines them up on their first legs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError
from navsim.crowd.avoidance.bottlenecks.metering import BottleneckMeter
from navsim.crowd.kernels.records import WAITING
from navsim.crowd.navigation.planning import PlannedTrip, leg_knots
from navsim.crowd.navigation.roster import Roster, VehicleInfo
from navsim.crowd.setup.missions import Mission
from navsim.crowd.simulation import Simulation
from planners.requests.trips import Trip
from plant.energy.model import warm_up_j
from plant.tracking.knots import LONGEST_PIECE_M
from plant.vehicle import Vehicle

PlannedVehicle = tuple[VehicleInfo, Mission, PlannedTrip]
LINED_UP_AT_ONCE = 1024
"""Enough to spread the cost of a call, and few enough that their knots take little memory."""


class Departure(NamedTuple):
    vehicle: int
    journey: PlannedTrip
    speed_mps: float = 0.0


def send(
    sim: Simulation,
    roster: Roster,
    bottlenecks: BottleneckMeter,
    planned_vehicles: Sequence[PlannedVehicle],
) -> None:
    """Add vehicles whose journeys are planned. They enter the scene when they are due."""
    alike = groupby((each[0] for each in planned_vehicles), lambda m: (id(m.vehicle), m.plant))
    for members in (list(members) for _, members in alike):
        sim.plants.add(
            roster.effective(members[0].vehicle), members[0].plant, np.zeros(len(members))
        )
    new, departures = sim.add_agents(), []
    sim.world.agents["resume_s"][new] = [mission.depart_s for _, mission, _ in planned_vehicles]
    sim.world.agents["stays"][new] = [mission.stays for _, mission, _ in planned_vehicles]
    for i, (member, mission, journey) in enumerate(planned_vehicles, start=new.start):
        roster.members.append(replace(member, reason=journey.reason))
        if journey.reason:
            _note_ends(sim, i, mission)
        else:
            departures.append(Departure(i, journey, mission.speed_mps))
    legs = [each.journey.legs[0] for each in departures]
    sim.reserve(2 * int(sum(len(leg.path) + leg.length_m / LONGEST_PIECE_M for leg in legs)))
    for first in range(0, len(departures), LINED_UP_AT_ONCE):
        line_up(sim, bottlenecks, departures[first : first + LINED_UP_AT_ONCE])


def line_up(sim: Simulation, bottlenecks: BottleneckMeter, departures: Sequence[Departure]) -> None:
    """Put vehicles at the starts of their journeys, where they wait outside the scene."""
    plants, stats = sim.plants, sim.world.vehicle_stats
    ids = np.array([each.vehicle for each in departures])
    paths = [
        first_knots(plants.vehicles[index], each.journey)
        for index, each in zip(plants.states["vehicle"][ids].tolist(), departures, strict=True)
    ]
    x_m, y_m, heading_rad = (
        [path[name][0] for path in paths] for name in ("x_m", "y_m", "heading_rad")
    )
    plants.restart(ids, x_m, y_m, heading_rad, [each.speed_mps for each in departures])
    plants.states["active"][ids], sim.world.agents["phase"][ids] = False, WAITING
    stats["from_x_m"][ids], stats["from_y_m"][ids] = x_m, y_m
    stats["z_m"][ids] = plants.states["z_m"][ids]
    for (i, journey, speed_mps), knots in zip(departures, paths, strict=True):
        if speed_mps:  # a planned profile starts from rest
            sim.fit_speeds(i, knots, len(knots))
        expect(sim, i, journey)
    sim.set_paths(ids, paths)
    bottlenecks.mark(ids)


def first_knots(vehicle: Vehicle, journey: PlannedTrip) -> Records:
    return leg_knots(journey.legs[0], vehicle.driving, journey.has_stops)


def expect(sim: Simulation, i: int, journey: PlannedTrip) -> None:
    """Set the goal, and the planned figures: what has been so far, and then the journey."""
    end = journey.legs[-1].path[-1]
    agent, stats = sim.world.agents[i], sim.world.vehicle_stats[i]
    agent["goal_x_m"], agent["goal_y_m"] = end["x_m"], end["y_m"]
    ledger, forecast = sim.plants.ledgers[i], journey.forecast
    dwell_s = forecast.standing_s if forecast else 0.0
    elapsed_s = 0.0 if math.isnan(stats["start_s"]) else sim.time_s - stats["start_s"]
    time_s = elapsed_s + dwell_s + sum(leg.time_s for leg in journey.legs)
    stats["planned_time_s"], spent_j = time_s, ledger["source_j"]
    energy = sim.fleet.models[sim.fleet.states["vehicle"][i]]["energy"]
    spent_j += 1000 * forecast.servicing.standing_kw * dwell_s if forecast else 0.0
    if energy["train"]["warm_up_j"]:
        model = sim.fleet.models.view(np.recarray)[sim.fleet.states["vehicle"][i]].energy
        # Each leg was planned as a trip of its own, but the vehicle warms up once.
        spent_j -= sum(warm_up_j(model.train, leg.time_s) for leg in journey.legs)
        spent_j += warm_up_j(model.train, time_s) - ledger["warm_up_j"]
    stats["planned_energy_kj"] = spent_j / 1000 + sum(leg.energy_kj for leg in journey.legs)


def _note_ends(sim: Simulation, i: int, mission: Mission) -> None:
    """For the statistics of a vehicle without a route: its ends, if they are on the map."""
    agent, stats = sim.world.agents[i], sim.world.vehicle_stats[i]
    grid = sim.costmaps.terrain.grid
    stats["planned_time_s"] = stats["planned_energy_kj"] = math.nan
    for record, end, asked in ((stats, "from", "start"), (agent, "goal", "goal")):
        x_m = y_m = np.array(math.nan)
        if isinstance(trip := mission.trip, Trip):
            with suppress(InputError):
                trip.check()
                x_m, y_m = grid.frame.to_world(*grid.locate(getattr(trip, asked), trip.coordinates))
        record[f"{end}_x_m"], record[f"{end}_y_m"] = x_m, y_m
