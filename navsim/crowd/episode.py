"""A crowd as an episode."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.errors import InputError
from navcore.io.tables.writer import Columns
from navsim.crowd import statistics
from navsim.crowd.commands import Commands, unique_name
from navsim.crowd.maps.costmaps import Costmaps
from navsim.crowd.markings import CrowdMarkings
from navsim.crowd.navigation.departures import PlannedVehicle
from navsim.crowd.navigation.planning import Planner, at_charge, plan_journeys
from navsim.crowd.navigation.roster import VehicleInfo
from navsim.crowd.run import CrowdRun
from navsim.crowd.setup.coefficient_net import CoefficientNet
from navsim.crowd.setup.effective_vehicles import EffectiveVehicles
from navsim.crowd.setup.knobs import CrowdSettings
from navsim.crowd.setup.missions import MAX_VEHICLES, Mission, Obstacle, RandomTrips
from navsim.crowd.setup.random_trips import draw_trips
from navsim.crowd.stops.haul_roads import lay_lanes
from navsim.crowd.stops.lanes import Lanes
from navsim.entities import Entity
from navsim.episode import Arrays, Episode, Scene
from navsim.fleet.schema import Station
from navsim.fleet.stops import stop_results
from navsim.fleet.stops.visits import Stations, check_visits
from navsim.maps.map import DEFAULT_VEHICLE
from navsim.markings import outlines
from navsim.options import EpisodeOptions
from planners.offroad.passability.soil import under_vehicles
from planners.offroad.router import TerrainRouter
from planners.requests.trips import Trip
from planners.route import Route
from plant.plants import Plants
from plant.vehicle import Vehicle, load_vehicle
from terrain.heights import Terrain
from terrain.surfaces.surface import Surface


class Crowd(Episode):
    """Vehicles that drive their trips over a terrain, and keep clear of one another.

    A bare `Trip` or `Route` among the missions is one for the default vehicle. `settings` may be
    given by dotted key. Routes are planned when the episode starts, and kept for later resets.
    """

    kind = "crowd"

    def __init__(
        self,
        terrain: Terrain,
        missions: Sequence[Mission | Trip | Route] = (),
        settings: CrowdSettings | Mapping[str, Any] | None = None,
        *,
        surface: Surface | None = None,
        obstacles: Sequence[Obstacle] = (),
        stations: Sequence[Station] = (),
        net: CoefficientNet | None = None,
        dt_s: float = 0.05,
        duration_s: float = math.inf,
        seed: int = 0,
    ) -> None:
        limit_s = None if duration_s == math.inf else duration_s
        EpisodeOptions(dt_s=dt_s, duration_s=limit_s, seed=seed)
        super().__init__(terrain.frame, dt_s, duration_s, seed)
        if not isinstance(settings, CrowdSettings):
            settings = CrowdSettings().with_values(settings or {})
        self.terrain, self._settings, self._obstacles, self._net = terrain, settings, obstacles, net
        self._stations = Stations(stations, terrain.frame)
        self._missions = [
            _with_vehicle(m if isinstance(m, Mission) else Mission(m)) for m in missions
        ]
        counts = (m.trip.count if isinstance(m.trip, RandomTrips) else 1 for m in self._missions)
        MAX_VEHICLES.check(sum(counts), "the fleet")
        given = {id(m.vehicle): m.vehicle for m in self._missions}.values() or [DEFAULT_VEHICLE]
        vehicles = [settings.applied_to(load_vehicle(vehicle)) for vehicle in given]
        vehicles += _laden(self._missions, settings)
        for own in {None, *(mission.route for mission in self._missions)}:
            settings.route_options(own)
        # All plants read one table of the ground, so a soil is what it is to the worst-off vehicle.
        surface = surface and under_vehicles(surface, vehicles, settings.route_options().grip)
        self._costmaps = Costmaps(terrain, surface)
        self._planned_vehicles: dict[int, list[PlannedVehicle]] = {}
        """By seed."""
        self._lanes: Lanes | None = None
        self._run: CrowdRun

    @property
    def settings(self) -> CrowdSettings:
        """As they are now."""
        return self._run.settings if self._started else self._settings

    @property
    def routes(self) -> list[list[Route]]:
        """For each vehicle of the missions, the legs that were planned; none if it has no route."""
        self._start()
        return [journey.legs for _, _, journey in self._planned_vehicles[self.seed]]

    def scene(self) -> Scene:
        obstacles = self._run.occupancy.obstacles if self._started else self._obstacles
        routes = {}
        for i in range(len(self._run.entities) if self._started else 0):
            if paths := self._run.paths.get(i, [self._run.sim.path(i)]):
                columns = (
                    np.concatenate([path[k] for path in paths]) for k in ("x_m", "y_m", "z_m")
                )
                routes[i] = np.column_stack(list(columns))
        shapes = outlines(self.frame, (obstacle.geometry for obstacle in obstacles))
        return Scene(self.terrain, routes=routes, obstacles=shapes, surface=self._costmaps.surface)

    def plant_of(self, entity: int) -> tuple[Plants, int]:
        self._start()
        return self._run.sim.plants, entity

    def _markings(self) -> CrowdMarkings:
        return CrowdMarkings(self.frame, self._run)

    def _reset(self) -> None:
        run = self._run = CrowdRun(
            self._costmaps, self._settings, self._obstacles, *self._run_arguments()
        )
        run.register(_vehicle_of(mission) for mission in self._missions)
        if self.seed not in self._planned_vehicles:
            self._planned_vehicles = {self.seed: self._planned(run)}
        run.stops.lanes = self._lanes
        run.send(self._planned_vehicles[self.seed])
        run.sim.begin(run.end_round)
        run.stops.after_step()

    def _run_arguments(self) -> tuple[CoefficientNet | None, float, Stations, Callable[..., None]]:
        return self._net, self.dt_s, self._stations, self.events.append

    def _planned(self, run: CrowdRun) -> list[PlannedVehicle]:
        mapped_at = cache(run.occupancy.mapped_at)
        routers: dict[Hashable, TerrainRouter | Planner] = {}
        roster = run.roster

        def router(mission: Mission, payload_kg: float | None, charge: float | None) -> Any:
            obstacles = None if mission.direct else mapped_at(mission.depart_s)
            effective = roster.effective(_vehicle_of(mission), payload_kg)
            key = id(effective), mission.route, obstacles
            if key not in routers and obstacles is None:
                routers[key] = roster.direct_planner(effective)
            elif key not in routers:
                cells = run.occupancy.cells_of(obstacles) if obstacles else ()
                routers[key] = roster.router(effective, mission.route).avoiding(cells)
            found = routers[key]
            return at_charge(found, charge) if isinstance(found, TerrainRouter) else found

        def planner(mission: Mission, payload_kg: float | None, charge: float | None) -> Planner:
            found = router(mission, payload_kg, charge)
            return found if mission.direct else found.routes_to

        def router_of(mission: Mission, leg: Route) -> TerrainRouter:
            is_electric = roster.effective(_vehicle_of(mission)).is_electric
            charge = float(leg.path["charge"][0]) if is_electric else None
            return router(mission, leg.request.payload_kg, charge)

        planned_vehicles: dict[str, PlannedVehicle] = {}
        for mission in self._each_mission(run):
            assert not isinstance(mission.trip, RandomTrips)
            vehicle = _vehicle_of(mission)
            name = (
                mission.name or mission.trip.name or f"{vehicle.name}-{len(planned_vehicles) + 1}"
            )
            name, plant = unique_name(name, planned_vehicles), mission.plant.lower()
            member = VehicleInfo(name, vehicle, plant, mission.route, at_stops=mission.at_stops)
            planned_vehicles[name] = member, mission, mission.journey(roster.effective(vehicle))
        plan_journeys([(j, partial(planner, m)) for _, m, j in planned_vehicles.values()])
        for member, _, journey in planned_vehicles.values():
            if journey.failed_at and not journey.failed_at.is_goal:
                journey.reason = f"vehicle '{member.name}': {journey.reason}"
                journey.check()
        with_stops = [
            (journey, partial(router_of, mission))
            for _, mission, journey in planned_vehicles.values()
            if journey.legs and journey.has_stops and not mission.direct
        ]
        avoidance = self._settings.avoidance
        self._lanes = lay_lanes(with_stops, avoidance.margin_m) if avoidance.enabled else None
        return list(planned_vehicles.values())

    def _each_mission(self, run: CrowdRun) -> Iterator[Mission]:
        """With random trips drawn. Each draw has its own stream, so that adding a group to a
        fleet leaves the trips of the earlier ones as they were."""
        streams = np.random.SeedSequence(self.seed)
        for mission in self._missions:
            if not isinstance(mission.trip, RandomTrips):
                yield mission
                continue
            router = run.roster.informed_router(
                run.roster.effective(_vehicle_of(mission)), mission.route
            )
            trips = draw_trips(mission.trip, router, np.random.default_rng(streams.spawn(1)[0]))
            for number, trip in enumerate(trips):
                name = mission.name and f"{mission.name}-{number + 1}"
                depart_s = mission.depart_s + number * mission.interval_s
                yield replace(mission, trip=trip, name=name, depart_s=depart_s)

    def _advance(self) -> int:
        return self._run.advance(self.tick)

    def _finished(self) -> bool:
        return not self._run.sim.unfinished

    def _states(self) -> Records:
        return self._run.sim.shown()

    def _entities(self) -> list[Entity]:
        return self._run.entities

    def _totals(self) -> dict[str, Any]:
        totals = statistics.totals(self._run.sim, self._plans())
        return totals | stop_results.totals(self._run.stops.keeper, self.time_s, totals)

    def _vehicles(self) -> Columns:
        run, ids = self._run, range(len(self._run.entities))
        stops = stop_results.vehicle_columns(run.stops.keeper, ids, self.time_s)
        return {**statistics.vehicle_table(run.sim, run.roster.members, self._plans()), **stops}

    def _plans(self) -> dict[str, Floats]:
        """Once a shift is over, its plan ends where the vehicles are."""
        stats, keeper = self._run.sim.world.vehicle_stats, self._run.stops.keeper
        times_s, energies_kj = stats["planned_time_s"].copy(), stats["planned_energy_kj"].copy()
        cut_short = stop_results.planned_so_far(keeper, self.time_s) if self.done else {}
        for i, planned in cut_short.items():
            times_s[i], energies_kj[i] = planned.time_s, planned.energy_kj
        return {"planned_time_s": times_s, "planned_energy_kj": energies_kj}

    def _legs(self) -> Columns:
        return stop_results.leg_table(self._run.stops.keeper, self.time_s)

    def _loads(self, ids: Ints) -> Floats:
        plants = self._run.sim.plants
        by_type = np.array([(v.capacity_j, v.payload_kg) for v in plants.vehicles]).reshape(-1, 2)
        capacity_j, payload_kg = by_type.T[:, plants.states["vehicle"][ids]]
        return np.array([plants.ledgers["stored_j"][ids] / capacity_j, payload_kg])

    def _commands(self) -> Mapping[str, Callable[..., None]]:
        return Commands(self._run).by_name()

    def _save(self) -> Arrays | None:
        return {**self._run.save(), "terrain": self._terrain_digest()}

    def _load(self, arrays: Arrays) -> None:
        if not np.array_equal(arrays.get("terrain", ()), self._terrain_digest()):
            raise InputError("the snapshot is of another episode; open the one it was taken from")
        self._run = CrowdRun.restored(arrays, self._costmaps, *self._run_arguments())
        self._run.stops.lanes = self._lanes
        for i, (_, _, journey) in enumerate(self._planned_vehicles[self.seed]):
            self._run.paths[i] = [leg.path for leg in journey.distinct_legs]

    def _terrain_digest(self) -> np.ndarray:
        return np.frombuffer(f"{self.terrain.digest} {self.dt_s!r}".encode(), np.uint8)


def _laden(missions: Sequence[Mission], settings: CrowdSettings) -> list[Vehicle]:
    """Each vehicle with each load that a stop gives it; or raise, if it cannot do a stop."""
    effective, laden = EffectiveVehicles(settings), {}
    with_stops = (m for m in missions if m.visits and not m.visits[0].is_goal)
    for mission in {(id(m.vehicle), id(m.visits)): m for m in with_stops}.values():
        vehicle = _vehicle_of(mission)
        check_visits(effective(vehicle), mission.visits)
        for payload_kg in {visit.payload_kg for visit in mission.visits}:
            laden[id(vehicle), payload_kg] = effective(vehicle, payload_kg)
    return list(laden.values())


def _with_vehicle(mission: Mission) -> Mission:
    vehicle = _vehicle_of(mission)
    return mission if vehicle is mission.vehicle else replace(mission, vehicle=vehicle)


def _vehicle_of(mission: Mission) -> Vehicle:
    vehicle = mission.vehicle
    return vehicle if isinstance(vehicle, Vehicle) else load_vehicle(vehicle)
