"""Who each vehicle of a crowd is, and the routers that plan for it."""

import math
from dataclasses import dataclass
from functools import partial

from navsim.crowd.kernels.records import KNOWN_OBSTACLES
from navsim.crowd.navigation.planning import DirectPlanner, Planner, Planners, at_charge
from navsim.crowd.setup.effective_vehicles import EffectiveVehicles
from navsim.crowd.setup.knobs import CrowdSettings, RouteKnobs
from navsim.crowd.simulation import Simulation
from navsim.fleet.schema import AtStops
from navsim.fleet.stops.servicing import change_vehicle
from planners.offroad.router import TerrainRouter
from planners.offroad.shaping.scene import PlanningScene
from plant.vehicle import Vehicle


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


class Roster:
    def __init__(self, simulation: Simulation, settings: CrowdSettings) -> None:
        self._sim, self.members = simulation, list[VehicleInfo]()
        self.settings, self.effective = settings, EffectiveVehicles(settings)
        self._informed: dict[TerrainRouter, TerrainRouter] = {}
        self._scenes: dict[tuple[int, RouteKnobs | None], PlanningScene] = {}

    def map_changed(self) -> None:
        """Also after a change of the settings."""
        self._informed.clear()
        self._scenes.clear()
        self._sim.check_maps()

    def charge(self, i: int) -> float | None:
        vehicle, stored_j = self.vehicle(i), float(self._sim.fleet.ledgers["stored_j"][i])
        return min(max(stored_j / vehicle.capacity_j, 0.0), 1.0) if vehicle.is_electric else None

    def vehicle(self, i: int) -> Vehicle:
        """With its present load."""
        return self._sim.plants.vehicles[self._sim.fleet.states["vehicle"][i]]

    def scene_of(self, i: int) -> PlanningScene:
        """The ground as its own routes see it, with the limits of its group."""
        key = int(self._sim.fleet.states["vehicle"][i]), self.members[i].route
        if key not in self._scenes:
            self._scenes[key] = self.router(self.vehicle(i), key[1]).scene
        return self._scenes[key]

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
        planners, now = self.planners(self.members[i], advise=False), self.charge(i)
        return lambda payload_kg, charge: planners(payload_kg, now if charge is None else charge)

    def router_of(self, i: int) -> TerrainRouter:
        """For a vehicle under way, with the load and the charge that it has."""
        router = self.informed_router(self.vehicle(i), self.members[i].route)
        return at_charge(router, self.charge(i))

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
