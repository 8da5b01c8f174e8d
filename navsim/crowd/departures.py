"""Sends vehicles out, and gives them new routes while they are under way."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError, NoRouteError
from navsim.crowd.avoidance.bottlenecks.jams import Jam, jams_ahead
from navsim.crowd.avoidance.bottlenecks.metering import BottleneckMeter
from navsim.crowd.avoidance.manoeuvring.planner import ManoeuvrePlanner
from navsim.crowd.avoidance.resolver import DeadlockResolver
from navsim.crowd.kernels.records import (
    CONTROLLED,
    DRIVING,
    KNOWN_OBSTACLES,
    STRANDED,
    UNROUTED,
    WAITING,
)
from navsim.crowd.maps.occupancy_grid import OccupancyGrid
from navsim.crowd.planning import (
    DirectPlanner,
    PlannedTrip,
    Planner,
    Planners,
    at_charge,
    leg_knots,
    plan_journeys,
)
from navsim.crowd.setup.effective_vehicles import EffectiveVehicles
from navsim.crowd.setup.knobs import CrowdSettings, RouteKnobs
from navsim.crowd.setup.missions import Mission
from navsim.crowd.simulation import Simulation
from navsim.fleet.schema import AtStops
from navsim.fleet.stops.servicing import Forecast, Servicing, change_vehicle
from navsim.fleet.stops.visits import Visit
from planners.offroad.router import TerrainRouter
from planners.requests.trips import Coordinates, Point, Trip
from plant.energy.model import warm_up_j
from plant.tracking.knots import STOP
from plant.vehicle import Vehicle
from terrain.surfaces.polygons import touched_cells

REPLAN_PAUSE_S = 1.0
MOST_DIVERSIONS = 3
"""After this many new routes a vehicle sits a jam out."""
JAM_ROUTERS = 6


@dataclass
class VehicleInfo:
    """What is known of a vehicle outside the kernels."""

    name: str
    vehicle: Vehicle
    """As its mission has it, before the `vehicle` knobs."""
    plant: str
    route: RouteKnobs | None
    reason: str = ""
    """Why it has no route, or gave up."""
    at_stops: AtStops = "running"
    payload_kg: float | None = None
    """Once a stop has changed it."""


class Departures:
    def __init__(
        self, simulation: Simulation, occupancy: OccupancyGrid, settings: CrowdSettings
    ) -> None:
        self.settings, self.members = settings, list[VehicleInfo]()
        self._sim, self._occupancy = simulation, occupancy
        self._informed: dict[TerrainRouter, TerrainRouter] = {}
        self._round_jam = lru_cache(JAM_ROUTERS)(_avoiding_disc)
        self._manoeuvres = ManoeuvrePlanner(simulation)
        self.bottlenecks = BottleneckMeter(simulation)
        self.effective = EffectiveVehicles(settings)

    def map_changed(self) -> None:
        self._informed.clear()
        self._sim.check_maps()

    def router(self, vehicle: Vehicle, own: RouteKnobs | None) -> TerrainRouter:
        """For a vehicle with the `vehicle` knobs applied. It knows of no obstacle."""
        return self._sim.costmaps.router(self.settings, vehicle, own)

    def informed_router(self, vehicle: Vehicle, own: RouteKnobs | None) -> TerrainRouter:
        """One that keeps clear of the obstacles that the fleet knows of now."""
        router = self.router(vehicle, own)
        if router not in self._informed:
            known = self._sim.costmaps.blocked(KNOWN_OBSTACLES)
            self._informed[router] = router.avoiding(known) if known.any() else router
        return self._informed[router]

    def planners(self, member: VehicleInfo, advise: bool = True) -> Planners:
        """They know what the fleet knows now. Advice on a refusal takes many more routes."""

        def planner(payload_kg: float | None, charge: float | None) -> Planner:
            payload_kg = member.payload_kg if payload_kg is None else payload_kg
            router = self.informed_router(self.effective(member.vehicle, payload_kg), member.route)
            return partial(at_charge(router, charge).routes, advise=advise)

        return planner

    def planners_of(self, i: int) -> Planners:
        """For a vehicle under way, with the charge that it has."""
        planners, now = self.planners(self.members[i], advise=False), self._charge(i)
        return lambda payload_kg, charge: planners(payload_kg, now if charge is None else charge)

    def router_of(self, i: int) -> TerrainRouter:
        """For a vehicle under way, with the load and the charge that it has."""
        router = self.informed_router(self.vehicle(i), self.members[i].route)
        return at_charge(router, self._charge(i))

    def change_load(self, i: int, payload_kg: float) -> None:
        sim, member = self._sim, self.members[i]
        member.payload_kg = payload_kg
        change_vehicle(sim.plants, i, self.effective(member.vehicle, payload_kg))
        if len(sim.plants.vehicles) > len(sim.world.agent_types):
            sim.configure(self.settings)
        stats = sim.world.vehicle_stats[i]
        stats["clear_until_m"] = stats["unforced_until_m"] = -math.inf

    def direct_planners(self, member: VehicleInfo) -> Planners:
        return lambda payload_kg, _: self.direct_planner(self.effective(member.vehicle, payload_kg))

    def direct_planner(self, vehicle: Vehicle) -> Planner:
        sim, index = self._sim, self._sim.plants.vehicle_index(vehicle)
        if index >= len(sim.world.agent_types):
            sim.configure(self.settings)
        agent_type, model = sim.world.agent_types[index], sim.fleet.models[index]
        return DirectPlanner(
            self.router(vehicle, None), sim.maps, sim.world.tuning, agent_type, model
        )

    def send(self, planned_vehicles: Sequence[tuple[VehicleInfo, Mission, PlannedTrip]]) -> None:
        """Add vehicles whose journeys are planned. They enter the scene when they are due."""
        sim, first = self._sim, len(self.members)
        runs: list[list] = []  # neighbours of one type and plant are added at once
        for member, _, _ in planned_vehicles:
            if runs and runs[-1][0] is member.vehicle and runs[-1][1] == member.plant:
                runs[-1][2] += 1
            else:
                runs.append([member.vehicle, member.plant, 1])
        for vehicle, plant, count in runs:
            sim.plants.add(self.effective(vehicle), plant, np.zeros(count))
        sim.add_agents()
        sim.reserve(
            2 * sum(len(leg.path) for _, _, journey in planned_vehicles for leg in journey.legs[:1])
        )
        for i, (member, mission, journey) in enumerate(planned_vehicles, start=first):
            self.members.append(replace(member, reason=journey.reason))
            agent = sim.world.agents[i]
            agent["resume_s"], agent["stays"] = mission.depart_s, mission.stays
            if journey.reason:
                self._note_ends(i, mission)
            else:
                self._line_up(i, journey, mission.speed_mps)

    def _note_ends(self, i: int, mission: Mission) -> None:
        """For the statistics of a vehicle without a route: its ends, if they are on the map."""
        agent, stats = self._sim.world.agents[i], self._sim.world.vehicle_stats[i]
        grid = self._sim.costmaps.terrain.grid
        stats["planned_time_s"] = stats["planned_energy_kj"] = math.nan
        for record, end, asked in ((stats, "from", "start"), (agent, "goal", "goal")):
            x_m = y_m = np.array(math.nan)
            if isinstance(trip := mission.trip, Trip):
                with suppress(InputError):
                    trip.check()
                    x_m, y_m = grid.frame.to_world(
                        *grid.locate(getattr(trip, asked), trip.coordinates)
                    )
            record[f"{end}_x_m"], record[f"{end}_y_m"] = x_m, y_m

    def _line_up(self, i: int, journey: PlannedTrip, speed_mps: float) -> None:
        sim, knots = self._sim, self._first_knots(i, journey)
        start = knots[0]
        sim.plants.restart(i, start["x_m"], start["y_m"], start["heading_rad"], speed_mps)
        sim.plants.states["active"][i], sim.world.agents["phase"][i] = False, WAITING
        stats = sim.world.vehicle_stats[i]
        stats["from_x_m"], stats["from_y_m"] = start["x_m"], start["y_m"]
        stats["z_m"] = sim.plants.states["z_m"][i]
        # A planned profile starts from rest.
        sim.fit(i, knots, len(knots) if speed_mps else 0)
        sim.set_path(i, knots, 0.0)
        self.bottlenecks.mark(i)
        self.expect(i, journey)

    def _first_knots(self, i: int, journey: PlannedTrip) -> Records:
        return leg_knots(journey.legs[0], self.vehicle(i).driving, journey.has_stops)

    def expect(self, i: int, journey: PlannedTrip) -> None:
        """Set the goal, and the planned figures: what has been so far, and then the journey."""
        sim, end = self._sim, journey.legs[-1].path[-1]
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

    def plan_on(
        self, i: int, visits: Sequence[Visit], coordinates: Coordinates, at: Visit | None
    ) -> PlannedTrip:
        """From where it can change its course, after the stop that it is `at`; or raise."""
        sim, member = self._sim, self.members[i]
        agent, frame = sim.world.agents[i], sim.costmaps.terrain.frame
        start = sim.path(i)[0] if agent["phase"] == WAITING else self._kept(i)[-1]
        x_m, y_m = frame.to_world(*self._on_map(start))
        trip = Trip(frame.as_written(float(x_m), float(y_m), coordinates), visits[-1].point)
        forecast = Forecast(
            Servicing.of(self.vehicle(i), member.at_stops),
            max(sim.time_s, float(agent["resume_s"]) if agent["phase"] == WAITING else 0.0),
            float(sim.fleet.ledgers["stored_j"][i]) / 1000,
        )
        if at:
            left_s = max(float(agent["resume_s"]) - sim.time_s, 0.0)
            forecast.drive(0.0, 0.0, replace(at, dwell_s=left_s))
        journey = PlannedTrip(replace(trip, coordinates=coordinates), visits, forecast)
        plan_journeys([(journey, self.planners(member))])
        journey.check()
        return journey

    def take_leg(self, i: int, journey: PlannedTrip) -> None:
        """Put a vehicle on the first leg of what `plan_on` gave, or raise."""
        sim, member = self._sim, self.members[i]
        agent, stats = sim.world.agents[i], sim.world.vehicle_stats[i]
        if agent["phase"] == WAITING:
            self._line_up(i, journey, 0.0)
            return
        if not self._switch(i, self._kept(i), self._first_knots(i, journey)):
            raise NoRouteError(
                f"{member.name} has no room to turn onto a route to that goal", "NO_ROOM_TO_TURN"
            )
        if agent["phase"] != CONTROLLED:
            agent["phase"], sim.plants.states["active"][i] = DRIVING, True
        stats["arrived"], stats["end_s"], stats["reported_end"] = False, math.nan, False
        sim.table.reservations["gained_s"][i], member.reason = sim.time_s, ""

    def begin_leg(self, i: int, knots: Records, starts_here: bool) -> bool:
        """From a stop: straight away, or else by a manoeuvre, such as backing out."""
        sim = self._sim
        reservation = sim.table.reservations[i]
        reservation["least_left_m"], reservation["retry_s"] = math.inf, sim.time_s
        if not starts_here:
            return self._switch(i, self._kept(i), knots)
        sim.fit(i, knots)
        sim.set_path(i, knots, 0.0)
        self.bottlenecks.mark(i)
        return True

    def end_leg_at(self, i: int, point_m: Point) -> bool:
        """At another bay, whose point is in the world frame."""
        if (kept := self._manoeuvres.kept(i)) is None:
            return False
        goal = self._sim.costmaps.terrain.frame.as_written(*point_m, "map")
        journey = PlannedTrip.between(self._on_map(kept[-1]), goal)
        plan_journeys([(journey, self.planners_of(i))])
        return not journey.reason and self._switch(i, kept, self._same_end(i, journey))

    def _kept(self, i: int) -> Records:
        kept = self._manoeuvres.kept(i, anywhere=True)
        assert kept is not None
        return kept

    def _replan(self, i: int, standing: Sequence[int]) -> bool:
        member = self.members[i]
        kept = self._manoeuvres.kept(i)
        if kept is None or not self.settings.navigator.replan:
            return kept is None
        router = self.informed_router(self.vehicle(i), member.route)
        if standing:
            router = router.avoiding(
                touched_cells(router.terrain.grid, map(self._outline, standing))
            )
        journey = self._journey_on(i, kept, router)
        member.reason = journey.reason
        if journey.reason:
            self._give_up_if_walled_in(i)
            return False
        return self._take_new_route(i, kept, journey)

    def resolve(self, blocked: Sequence[int]) -> None:
        """The end of a round: resolve blockages, and lead queues round their jams."""
        # Not kept: it holds this object's methods, which would make a reference cycle.
        DeadlockResolver(self._sim, self._manoeuvres, self._replan, self.give_up).resolve(blocked)
        if not self.settings.avoidance.enabled:
            return
        for i, jam in self.bottlenecks.meter():
            if not self._divert(i, jam):
                self.bottlenecks.note_only_way(i)
        for i, jam in jams_ahead(self._sim):
            self._sim.world.agents["has_sought_way_round"][i] = True
            self._divert(i, jam)

    def _divert(self, i: int, jam: Jam) -> bool:
        """Take the way round if that is quicker. False if there is none."""
        sim, kept = self._sim, self._manoeuvres.kept(i)
        is_patient = sim.world.vehicle_stats["replans"][i] >= MOST_DIVERSIONS
        if kept is None or is_patient or not self.settings.navigator.replan:
            return True
        router = self.informed_router(self.vehicle(i), self.members[i].route)
        journey = self._journey_on(i, kept, self._round_jam(router, *jam[:3]))
        if journey.reason or any(leg.goal_snap_m for leg in journey.legs):
            return False  # the jam is where it has to go
        left_m = sim.world.agents["end_m"][i] - kept["s_m"][0]
        extra_m = sum(leg.length_m for leg in journey.legs) - left_m
        is_quicker = extra_m < jam.wait_s * router.vehicle.driving.cruise_speed_mps
        if is_quicker and self._take_new_route(i, kept, journey):
            sim.world.agents["has_sought_way_round"][i] = False
        return True

    def _journey_on(self, i: int, kept: Records, router: TerrainRouter) -> PlannedTrip:
        """From where the vehicle can change its course to the end of its leg."""
        journey = PlannedTrip.between(self._on_map(kept[-1]), self._on_map(self._sim.path(i)[-1]))
        planner = partial(at_charge(router, self._charge(i)).routes, advise=False)
        plan_journeys([(journey, lambda *_: planner)])
        # A goal that is covered would be moved, and the vehicle would arrive somewhere else.
        reach_m = max(self.settings.navigator.arrive_m, router.options.clearance_m)
        if any(leg.goal_snap_m > reach_m for leg in journey.legs):
            journey.reason = "its goal is blocked"
        return journey

    def _take_new_route(self, i: int, kept: Records, journey: PlannedTrip) -> bool:
        sim = self._sim
        knots = self._same_end(i, journey)
        if not self._switch(i, kept, knots):
            return False
        if (end := knots[-1])["halt"] != STOP:
            agent = sim.world.agents[i]
            agent["goal_x_m"], agent["goal_y_m"] = end["x_m"], end["y_m"]
        sim.world.vehicle_stats["replans"][i] += 1
        return True

    def _same_end(self, i: int, journey: PlannedTrip) -> Records:
        """Its knots, which end at a stop if the vehicle's path does."""
        ends_at_stop = self._sim.path(i)["halt"][-1] == STOP
        return leg_knots(journey.legs[0], self.vehicle(i).driving, ends_at_stop)

    def _switch(self, i: int, kept: Records, knots: Records) -> bool:
        manoeuvres, reservation = self._manoeuvres, self._sim.table.reservations[i]
        found = manoeuvres.onto(i, kept, knots)
        if found:
            manoeuvres.carry_out(found)
            self.bottlenecks.mark(i)
            reservation["least_left_m"], reservation["moved_s"] = math.inf, self._sim.time_s
            reservation["retry_s"] = self._sim.time_s + REPLAN_PAUSE_S
        return found is not None

    def _give_up_if_walled_in(self, i: int) -> None:
        """There is no sense in waiting at a wall that will never go."""
        sim, reservation = self._sim, self._sim.table.reservations[i]
        at_wall = sim.world.agents["wall_m"][i] - reservation["from_m"] < sim.tuning["gap_m"]
        if at_wall and reservation["moved_s"] < sim.time_s and not self._occupancy.may_clear:
            self.give_up(i)

    def give_up(self, i: int, cause: str = "it is stuck") -> None:
        sim, member = self._sim, self.members[i]
        agent, blocker = sim.world.agents[i], sim.table.reservations["waits_for"][i]
        if agent["phase"] == WAITING:
            cause = f"its start is taken by {self.members[blocker].name}"
        elif agent["wall_m"] < math.inf:
            cause = "its way is blocked" + (f" ({member.reason})" if member.reason else "")
        elif agent["lost"]:
            cause = "it found no way back to its route"
        elif blocker >= 0:
            cause = f"{self.members[blocker].name} is in its way"
        member.reason = f"it gave up at {sim.time_s:g} s: {cause}"
        agent["phase"] = UNROUTED if agent["phase"] == WAITING else STRANDED
        sim.world.vehicle_stats["end_s"][i] = sim.time_s

    def _charge(self, i: int) -> float | None:
        vehicle, stored_j = self.vehicle(i), float(self._sim.fleet.ledgers["stored_j"][i])
        return min(max(stored_j / vehicle.capacity_j, 0.0), 1.0) if vehicle.is_electric else None

    def vehicle(self, i: int) -> Vehicle:
        """With its present load."""
        return self._sim.plants.vehicles[self._sim.fleet.states["vehicle"][i]]

    def _on_map(self, knot: Records) -> Point:
        """Moved onto the raster, if it is just off."""
        grid = self._sim.costmaps.terrain.grid
        row, col = np.clip(
            grid.to_cell(knot["x_m"], knot["y_m"]), -0.5, np.subtract(grid.shape, 0.5)
        )
        x, y = grid.cell_to_map(row, col)
        return float(x), float(y)

    def _outline(self, i: int) -> object:
        """A vehicle's footprint and its margins, in map coordinates."""
        import shapely

        x_m, y_m, cos, sin, *halves_m = self._sim.table.reservations["body"][i]
        long_m, wide_m = np.add(halves_m, 2 * self.settings.avoidance.margin_m)
        corners = complex(x_m, y_m) + complex(cos, sin) * (
            long_m * np.array([1, 1, -1, -1]) + wide_m * np.array([1j, -1j, -1j, 1j])
        )
        frame = self._sim.costmaps.terrain.frame
        return shapely.Polygon(np.column_stack(frame.to_map(corners.real, corners.imag)))


def _avoiding_disc(router: TerrainRouter, x_m: float, y_m: float, radius_m: float) -> TerrainRouter:
    import shapely

    disc = shapely.Point(x_m, y_m).buffer(radius_m)
    return router.avoiding([shapely.transform(disc, router.frame.to_map, interleaved=False)])
