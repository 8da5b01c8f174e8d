"""One run of a crowd: everything that changes between its reset and its end."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError
from navsim.crowd.avoidance.bottlenecks.metering import BottleneckMeter
from navsim.crowd.incidents import new_incidents
from navsim.crowd.kernels.records import DWELLING, WAITING
from navsim.crowd.maps.costmaps import Costmaps
from navsim.crowd.maps.occupancy_grid import CellOdds, OccupancyGrid
from navsim.crowd.navigation.departures import PlannedVehicle, send
from navsim.crowd.navigation.rerouting import Rerouter
from navsim.crowd.navigation.roster import Roster, VehicleInfo
from navsim.crowd.setup.coefficient_net import CoefficientNet
from navsim.crowd.setup.effective_vehicles import EffectiveVehicles
from navsim.crowd.setup.knobs import CrowdSettings, RouteKnobs
from navsim.crowd.setup.missions import Obstacle
from navsim.crowd.simulation import Simulation
from navsim.crowd.stops.driver import StopDriver
from navsim.entities import Entity
from navsim.events import Event
from navsim.fleet.stops.visits import Stations, check_visits
from plant.plants import Plants
from plant.vehicle import Vehicle

FIXED_WHILE_RUNNING = (
    "length_m", "width_m", "wheelbase_m", "rear_overhang_m", "max_steer_rad", "charge",
    "is_electric", "capacity_j",
)  # fmt: skip
"""Reservations and paths were made for this body, and the ledger for this store of energy."""

ABSENT_CHANNELS = {"kinematic": ("tire_use", "load_transfer"), "bicycle": ("load_transfer",)}


class CrowdRun:
    def __init__(
        self,
        costmaps: Costmaps,
        settings: CrowdSettings,
        obstacles: Sequence[Obstacle],
        net: CoefficientNet | None,
        dt_s: float,
        stations: Stations,
        report: Callable[[Event], None],
    ) -> None:
        costmaps.maps.seen[:] = 0
        self.sim = Simulation(costmaps, Plants(costmaps.maps.ground), net, dt_s)
        self.occupancy = OccupancyGrid(costmaps, obstacles, settings.sensing)
        self.roster, self.bottlenecks = Roster(self.sim, settings), BottleneckMeter(self.sim)
        self.rerouter = Rerouter(self.sim, self.roster, self.occupancy, self.bottlenecks)
        self.stops = StopDriver(self.sim, self.roster, self.rerouter, stations, report)
        self.report = report
        self.entities: list[Entity] = []
        self.slots: dict[str, int] = {}
        self.paths: dict[int, list[Records]] = {}
        """By vehicle: the `Route.path` of each leg that was first planned for it."""
        self.occupancy.advance(0.0)

    @property
    def settings(self) -> CrowdSettings:
        return self.roster.settings

    def register(self, vehicles: Iterable[Vehicle]) -> None:
        """Build the planes and the kernels' tables for these vehicles too."""
        for vehicle in _distinct(vehicles):
            self.sim.plants.vehicle_index(self.roster.effective(vehicle))
        self.sim.configure(self.settings)

    def send(self, planned_vehicles: Sequence[PlannedVehicle]) -> None:
        first = len(self.entities)
        send(self.sim, self.roster, self.bottlenecks, planned_vehicles)
        for i, (_, mission, journey) in enumerate(planned_vehicles, start=first):
            self.paths[i] = [leg.path for leg in journey.distinct_legs]
            if journey.legs and journey.has_stops:
                self.stops.enrol(i, journey, mission.depart_s, mission.at_stops)
        self._name_from(first)
        self.sim.recount()

    def _name_from(self, first: int) -> None:
        plants = self.sim.plants
        for i, index in enumerate(plants.states["vehicle"][first:].tolist(), start=first):
            member, vehicle = self.roster.members[i], plants.vehicles[index]
            sizes_m = vehicle.length_m, vehicle.width_m, vehicle.height_m, vehicle.centre_ahead_m
            absent = ABSENT_CHANNELS.get(member.plant, ())
            self.entities.append(Entity(member.name, vehicle.name, member.plant, *sizes_m, absent))
            self.slots[member.name] = i

    def advance(self, tick: int) -> int:
        sim, occupancy, time_s = self.sim, self.occupancy, self.sim.time_s
        clock = sim.clock
        clock["tick"], rounds, under_way = tick, clock["round"], 0
        changed = occupancy.advance(time_s)
        if occupancy.sense(sim.world, sim.plants.fleet, tick, time_s) or changed:
            self.roster.map_changed()
        for _ in range(sim.steps_per_tick):
            under_way = max(self._step(), under_way)
        if clock["round"] > rounds or not sim.unfinished:
            self.report_incidents()
        return under_way

    def report_incidents(self) -> None:
        for event in new_incidents(self.sim, self.roster.members, self.stops.keeper.days):
            self.report(event)

    def end_round(self, blocked: Sequence[int]) -> None:
        self.stops.queues.line_up()
        self.rerouter.resolve(blocked)

    def _step(self) -> int:
        if not self.stops.keeper.days:
            return self.sim.step(self.end_round)
        self.stops.before_step()
        under_way = self.sim.step(self.end_round)
        self.stops.after_step()
        return under_way

    def change(self, settings: CrowdSettings) -> None:
        """Take up new settings, or raise and change nothing."""
        sim, old, members = self.sim, self.settings, self.roster.members
        effective = EffectiveVehicles(settings)
        for base in _distinct(member.vehicle for member in members):
            for name in FIXED_WHILE_RUNNING:
                if getattr(effective(base), name) != getattr(self.roster.effective(base), name):
                    raise InputError(
                        f"vehicle: {name} cannot change in a running episode; set it in the file"
                    )
        for own in {None, *(member.route for member in members)}:
            settings.route_options(own)
        vehicles = [effective(member.vehicle, member.payload_kg) for member in members]
        for i, day in self.stops.keeper.days.items():
            check_visits(vehicles[i], day.visits[day.served :])

        self.roster.settings, self.roster.effective = settings, effective
        self.occupancy.sensing = settings.sensing
        drives_otherwise = (settings.terrain, settings.vehicle) != (old.terrain, old.vehicle)
        drives_otherwise |= settings.environment_values() != old.environment_values()
        if drives_otherwise or settings.route != old.route:
            sim.costmaps.forget_routers()
        indices = {id(each): sim.plants.vehicle_index(each) for each in _distinct(vehicles)}
        sim.plants.states["vehicle"] = [indices[id(vehicle)] for vehicle in vehicles]
        sim.configure(settings)
        if drives_otherwise:
            self._refit_paths()
            self.stops.forget_legs()
        self.occupancy.invalidate()
        self.occupancy.advance(sim.time_s)
        self.roster.map_changed()
        sim.retune()

    def _refit_paths(self) -> None:
        phases = self.sim.world.agents["phase"]
        for i in np.flatnonzero((phases <= DWELLING) | (phases == WAITING)).tolist():
            self.sim.refit(i)

    def save(self) -> dict[str, np.ndarray]:
        members, obstacles = self.roster.members, self.occupancy.obstacles
        bases = _distinct(member.vehicle for member in members)
        numbers = {id(base): number for number, base in enumerate(bases)}
        described = {
            "settings": self.settings.model_dump(mode="json", exclude_unset=True),
            "types": [vehicle.model_dump(mode="json") for vehicle in self.sim.plants.vehicles],
            "bases": [vehicle.model_dump(mode="json", exclude_unset=True) for vehicle in bases],
            "members": [
                (
                    m.name,
                    numbers[id(m.vehicle)],
                    m.plant,
                    m.route and m.route.model_dump(exclude_unset=True),
                    m.reason,
                    m.at_stops,
                    m.payload_kg,
                )
                for m in members
            ],
            "obstacles": [(o.geometry.wkb_hex, o.from_s, o.until_s, o.known) for o in obstacles],
        }
        plants = {f"plants.{name}": array for name, array in self.sim.plants.save().items()}
        text = np.frombuffer(json.dumps(described).encode(), np.uint8)
        occupancy = {
            "evidence": self.occupancy.evidence.copy(),
            "occupancy_s": np.array(self.occupancy.updated_s),
        }
        others = {"text": text, "bottlenecks": self.bottlenecks.places.save()}
        if self.stops.keeper.days:
            others["stops"] = np.array(self.stops.save(), object)
        return {**self.sim.save(), **plants, **occupancy, **others}

    @classmethod
    def restored(
        cls,
        arrays: Mapping[str, np.ndarray],
        costmaps: Costmaps,
        net: CoefficientNet | None,
        dt_s: float,
        stations: Stations,
        report: Callable[[Event], None],
    ) -> "CrowdRun":
        import shapely

        described, where = json.loads(arrays["text"].tobytes()), "the snapshot"
        obstacles = [
            Obstacle(shapely.from_wkb(wkb), *rest) for wkb, *rest in described["obstacles"]
        ]
        settings = CrowdSettings.checked(described["settings"], where)
        run = cls(costmaps, settings, obstacles, net, dt_s, stations, report)
        run.bottlenecks.places.load(arrays["bottlenecks"])
        sim, bases = run.sim, [Vehicle.checked(data, where) for data in described["bases"]]
        run.roster.members = [
            VehicleInfo(name, bases[base], plant, None if own is None else RouteKnobs(**own), *rest)
            for name, base, plant, own, *rest in described["members"]
        ]
        for data in described["types"]:
            sim.plants.vehicle_index(Vehicle.checked(data, where))
        sim.plants.restore(
            {k.removeprefix("plants."): a for k, a in arrays.items() if k.startswith("plants.")}
        )
        sim.configure(run.settings)
        sim.load(arrays)
        run.occupancy.restore(
            np.array(arrays["evidence"], CellOdds.dtype), float(arrays["occupancy_s"])
        )
        if "stops" in arrays:
            run.stops.load(arrays["stops"].item())
        run._name_from(0)
        return run


def _distinct(vehicles: Iterable[Vehicle]) -> list[Vehicle]:
    return list({id(vehicle): vehicle for vehicle in vehicles}.values())
