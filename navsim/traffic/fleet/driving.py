"""Runs the plants of the fleet vehicles in a traffic simulation."""

import math
from collections.abc import Mapping

import numpy as np

from navcore.arrays import Ints, Records
from navcore.errors import InputError
from navsim.control.orders import Order
from navsim.traffic.demand import Stop
from navsim.traffic.external_vehicles import ExternalVehicle
from navsim.traffic.fleet.autopilot import (
    COMMAND_PERIOD_S,
    Autopilot,
    Autopilots,
    advise_speeds,
    command_plants,
    engage,
    report_moves,
)
from navsim.traffic.fleet.room.keeper import RoomKeeper
from navsim.traffic.fleet.route_plans import bumper_ahead_m, route_plans
from navsim.traffic.rules.outside import lift_car, return_car
from navsim.traffic.rules.records import Status
from navsim.traffic.simulation import NO_EXTERNALS, Traffic
from planners.route import Route
from plant.constants import ROAD_GRIP
from plant.energy_setup import energy_model
from plant.plants import Plants
from plant.records import DIVERGED, OK, ROLLED_OVER
from plant.tracking.preview import new_preview
from plant.tracking.records import DrivingStyle
from plant.tracking.styles import driving_style
from roadnet.graph import LaneGraph

ON_ROUTE_M = 8.0
"""A vehicle that is released this near to its route takes it up again."""
PREVIEW_POINTS = 512
"""Enough to see the curves within any braking distance on a road."""
_CHANNELS = ("heading_rad", "speed_mps", "pitch_rad", "roll_rad", "steer_rad", "tire_use")


class FleetDriver:
    """Steps a `Traffic` whose demand has journeys with a plant. Each has a slot of its own."""

    def __init__(self, traffic: Traffic, routes: Mapping[str, Route]) -> None:
        """`routes` has the planned route of each such journey, by its name."""
        self.traffic = traffic
        self.cars = np.flatnonzero(traffic.sim.cars["has_plant"])
        self.plants = Plants(planes=True, grip=ROAD_GRIP, seed=traffic.seed)
        for departure in (traffic.departures[car] for car in self.cars):
            self.plants.add(departure.type.vehicle, str(departure.journey.plant))
        self.plants.states["active"] = False
        self._autopilots = _new_autopilots(traffic, self.cars.tolist(), routes)
        self.room = RoomKeeper(traffic, self._autopilots, self.plants)
        self._preview = new_preview(PREVIEW_POINTS)
        self._before_m = np.zeros(len(self.cars))
        self._teleports, self._reroutes = np.full((2, len(self.cars)), -1)
        """By slot: the car's counts when its plant was last placed, and its route last compared."""
        self._start_plants()
        traffic.place_externals(
            np.concatenate([traffic.externals, self.bodies()], dtype=ExternalVehicle.dtype)
        )

    def step(self, externals: Records = NO_EXTERNALS) -> None:
        self.drive()
        self.settle(externals)

    def drive(self) -> None:
        """The first half of a tick: all drivers decide, and the plants move."""
        traffic, plants = self.traffic, self.plants
        self._compare_routes()
        advise_speeds(traffic.sim, self._autopilots, plants.fleet, self._preview)
        self.room.share(self._autopilots)
        traffic.plan()
        self._before_m = plants.states["distance_m"].copy()
        count = math.ceil(traffic.dt_s / COMMAND_PERIOD_S - 1e-9)
        for left in range(count if len(self.slots) else 0, 0, -1):
            substep_s = traffic.dt_s / count
            command_plants(traffic.sim, self._autopilots, plants.fleet, substep_s, left * substep_s)
            plants.step(substep_s)

    def settle(self, externals: Records) -> None:
        """The second half: the traffic moves, and learns where the plants and other bodies are."""
        if len(slots := self.slots):
            report_moves(self.traffic.sim, self._autopilots, self.plants.fleet)
            self._book_energy(slots, (self.plants.states["distance_m"] - self._before_m)[slots])
            externals = np.concatenate([externals, self.bodies()], dtype=ExternalVehicle.dtype)
        self.traffic.move(externals)
        self._start_plants()

    @property
    def slots(self) -> Ints:
        """Those of the vehicles on the road."""
        return np.flatnonzero(self.plants.states["active"])

    def fronts(self, slots: Ints) -> tuple[Records, Records, Records]:
        """The x, y and z of front bumpers."""
        return _ahead(self.plants.states[slots], self._autopilots.rows["front_m"][slots])

    def bodies(self) -> Records:
        """An `ExternalVehicle` for each vehicle on the road."""
        slots = self.slots
        states, externals = self.plants.states[slots], ExternalVehicle.zeros(len(slots))
        models = self.plants.fleet.models
        ahead_m = models["centre_ahead_m"][states["vehicle"]]
        externals["x_m"], externals["y_m"], externals["z_m"] = _ahead(states, ahead_m)
        externals["heading_rad"], externals["speed_mps"] = (
            states["heading_rad"],
            states["speed_mps"],
        )
        for name in ("length_m", "width_m"):
            externals[name] = models[name][states["vehicle"]]
        externals["car"], externals["has_car"] = self.cars[slots], True
        return externals

    def states(self) -> Records:
        """`Traffic.states`, with the fleet vehicles where their plants have them."""
        shown, slots = self.traffic.states(), self.slots
        rows = shown["id"].searchsorted(self.traffic.sim.cars["entity"][self.cars[slots]])
        states = self.plants.states[slots]
        shown["x_m"][rows], shown["y_m"][rows], shown["z_m"][rows] = self.fronts(slots)
        for name in (*_CHANNELS, "load_transfer"):
            shown[name][rows] = states[name]
        return shown

    def totals(self) -> dict[str, float]:
        cars, status = self.traffic.sim.cars[self.cars], self.plants.states["status"]
        return {
            "fleet_vehicles": len(cars),
            "fleet_arrived": int((cars["status"] == Status.ARRIVED).sum()),
            "fleet_distance_km": float(cars["distance_m"].sum()) / 1000,
            "fleet_energy_kj": float(self.traffic.tables.ledgers["source_j"][self.cars].sum())
            / 1000,
            "rollovers": int((status == ROLLED_OVER).sum()),
            "diverged": int((status == DIVERGED).sum()),
        }

    def control(self, car: int, order: Order) -> None:
        """Take a vehicle off its route, and hold this order until the next."""
        slot, sim = self._slot(car), self.traffic.sim
        if sim.cars["status"][car] == Status.DRIVING:
            lift_car(sim, car)
            sim.cars["status"][car] = Status.STEERED
            self.traffic.place_externals(self.traffic.externals)
        order.write(self.plants.commands[slot])

    def release(self, car: int) -> None:
        """Have a steered vehicle rejoin its route, or else take the fastest way to its goal."""
        traffic, graph, slot = self.traffic, self.traffic.graph, self._slot(car)
        if traffic.sim.cars["status"][car] != Status.STEERED:
            return
        state, edges = self.plants.states[slot], traffic.routes.edges_left(car)
        x_m, y_m, _ = map(float, _ahead(state, self._autopilots.rows["front_m"][slot]))
        usable = graph.usable_lanes(traffic.departures[car].type.vehicle_class)
        on_route = usable & np.isin(graph.lanes["edge"], edges)
        place = graph.nearest_lane(x_m, y_m, on_route, ON_ROUTE_M)
        place = place or graph.nearest_lane(x_m, y_m, usable)
        assert place is not None  # it departed on a lane that admits it
        edge = int(graph.lanes["edge"][place.lane])
        stops = traffic.routes.stops_left(car)
        if traffic.sim.cars["dwell_until_s"][car] > -math.inf:  # it was taken from its stop
            stops = stops[1:]
        if edge in edges:
            route = edges[edges.index(edge) :]
            stops = _stops_ahead(graph, stops, route, place.s_m)
        else:
            vias = [(int(graph.lanes["edge"][stop.lane]),) for stop in stops]
            route = traffic.routing.fastest({car: [(edge,), *vias, (edges[-1],)]})[car] or []
        if not route:
            raise InputError(
                f"'{traffic.departures[car].name}' has no route to its goal from edge "
                f"'{graph.edge_ids[edge]}'; steer it onto another road first"
            )
        traffic.routes.assign(car, route, stops)
        traffic.sim.cars["dwell_until_s"][car], self._reroutes[slot] = -math.inf, -1
        traffic.sim.cars["speed_mps"][car] = max(state["speed_mps"], 0.0)
        return_car(traffic.sim, traffic.tables, car, place.lane, place.s_m)
        engage(traffic.sim, self._autopilots, self.plants.fleet, slot)
        traffic.place_externals(traffic.externals)

    def _slot(self, car: int) -> int:
        slot = int(self.cars.searchsorted(car))
        if slot == len(self.cars) or self.cars[slot] != car:
            name = self.traffic.departures[car].name
            raise InputError(f"'{name}' has no plant to control; use set_speed or set_route")
        if not self.plants.states["active"][slot]:
            name = self.traffic.departures[car].name
            raise InputError(f"'{name}' is not on the road; command it while it is")
        return slot

    def _compare_routes(self) -> None:
        """A car that has a new route keeps its planned speeds if that is the rest of its plan."""
        traffic, rows, plans = self.traffic, self._autopilots.rows, self._autopilots.plans.rows
        reroutes = traffic.tables.trips["reroutes"][self.cars]
        for slot in np.flatnonzero((reroutes != self._reroutes) & self.plants.states["active"]):
            car = int(self.cars[slot])
            edges, plan = traffic.routes.edges_left(car), traffic.departures[car].itinerary.edges
            rows["on_route"][slot] = tuple(edges) == plan[-len(edges) :]
            rows["leg_row"][slot] = (
                plans["end_leg"][slot] - len(edges) - traffic.sim.cars["leg"][car]
            )
            self._reroutes[slot] = reroutes[slot]

    def _book_energy(self, slots: Ints, driven_m: Records) -> None:
        """Copy the plants' ledgers, and give up vehicles that are empty or have rolled over."""
        sim, tables, cars = self.traffic.sim, self.traffic.tables, self.cars[slots]
        spent_j = self.plants.ledgers["source_j"][slots] - tables.ledgers["source_j"][cars]
        np.add.at(tables.track_totals["energy_j"], sim.cars["track"][cars], spent_j)
        tables.ledgers[cars] = self.plants.ledgers[slots]
        sim.cars["distance_m"][cars] += driven_m * (sim.cars["status"][cars] == Status.STEERED)
        states = self.plants.states
        for slot in slots[(states["status"][slots] != OK) & (states["speed_mps"][slots] == 0)]:
            car = int(self.cars[slot])
            if sim.cars["status"][car] == Status.DRIVING:
                lift_car(sim, car)
            sim.cars["status"][car], states["active"][slot] = Status.DROPPED, False

    def _start_plants(self) -> None:
        """Start the plants of cars that got onto the road, and stop those of cars that left it."""
        sim, plants = self.traffic.sim, self.plants
        status, teleports = sim.cars["status"][self.cars], self.traffic.tables.trips["teleports"]
        is_driving = status == Status.DRIVING
        for slot in np.flatnonzero(is_driving & (self._teleports != teleports[self.cars])).tolist():
            car, begin = (
                self.cars[slot],
                plants.restart if self._teleports[slot] < 0 else plants.place,
            )
            begin(
                slot, *engage(sim, self._autopilots, plants.fleet, slot), sim.cars["speed_mps"][car]
            )
            self._teleports[slot] = teleports[car]
        plants.states["active"] = is_driving | (status == Status.STEERED)


def _new_autopilots(traffic: Traffic, cars: list[int], routes: Mapping[str, Route]) -> Autopilots:
    rows, graph = Autopilot.zeros(len(cars)), traffic.graph
    styles: dict[int, DrivingStyle] = {}  # the cars of a group share one vehicle
    for row, car in zip(rows, cars, strict=True):
        vehicle = traffic.departures[car].type.vehicle
        row["car"], row["front_m"] = car, bumper_ahead_m(vehicle)
        if id(vehicle) not in styles:
            grip = vehicle.environment.grip(ROAD_GRIP)
            styles[id(vehicle)] = driving_style(vehicle, energy_model(vehicle), math.inf, grip)
        row["style"] = styles[id(vehicle)]
    paths = [routes[traffic.departures[car].journey.name].path for car in cars]
    plans, usable = route_plans(traffic.state, cars, paths), graph.usable_lanes(internal=True)
    return Autopilots(rows, plans, traffic.tables.points, graph.grid, usable)


def _stops_ahead(graph: LaneGraph, stops: list[Stop], edges: list[int], s_m: float) -> list[Stop]:
    """Without those that a vehicle has passed, which is `s_m` along the first of these edges."""
    for index, stop in enumerate(stops):
        edge = graph.lanes["edge"][stop.lane]
        if edge in (edges if stop.end_m >= s_m else edges[1:]):
            return stops[index:]
    return []


def _ahead(states: Records, ahead_m: Records) -> tuple[Records, Records, Records]:
    """The point on the ground that lies this far ahead of the rear axle."""
    x_m = states["x_m"] + ahead_m * states["cos_heading"]
    y_m = states["y_m"] + ahead_m * states["sin_heading"]
    return x_m, y_m, states["z_m"] + ahead_m * states["slope_along"]
