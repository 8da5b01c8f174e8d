"""Runs the plants of the fleet vehicles in a traffic simulation."""

import math
from collections.abc import Mapping

import numpy as np

from navcore.arrays import Ints, Records
from navcore.errors import InputError
from navsim.control.orders import Order
from navsim.entities import EntityState
from navsim.traffic.demand import Itinerary, JourneyEnds, LaneStop
from navsim.traffic.external_vehicles import ExternalVehicle
from navsim.traffic.fleet.autopilot.control import command_plants, engage
from navsim.traffic.fleet.autopilot.localization import report_moves
from navsim.traffic.fleet.autopilot.records import COMMAND_PERIOD_S, Autopilot, Autopilots
from navsim.traffic.fleet.autopilot.speed_advice import advise_speeds
from navsim.traffic.fleet.lay_bys import LayBys
from navsim.traffic.fleet.plans.route_plans import PlanTables, bumper_ahead_m
from navsim.traffic.fleet.room.keeper import RoomKeeper
from navsim.traffic.fleet.turns.multi_point_turn import ACROSS_M, AxlePose, turn_between
from navsim.traffic.fleet.turns.turning import Turns
from navsim.traffic.rules.outside import lift_car, renew_way, return_car
from navsim.traffic.rules.records import Status
from navsim.traffic.rules.stops import AT_STOP_M
from navsim.traffic.simulation import Traffic
from planners.route import Route
from plant.constants import ROAD_GRIP
from plant.energy.setup import energy_model
from plant.plants import Plants
from plant.records import OK
from plant.tracking.preview import new_preview
from plant.tracking.records import DrivingStyle
from plant.tracking.styles import driving_style
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph

ON_ROUTE_M = 8.0
"""A vehicle that is released this near to its route takes it up again."""
PREVIEW_POINTS = 512
"""Enough to see the curves within any braking distance on a road."""
HOLDING_MPS2 = 3.0
_IN_SCENE = np.isin(list(Status), (Status.DRIVING, Status.STEERED, Status.PARKED))
"""By status."""
_CHANNELS = ("heading_rad", "speed_mps", "pitch_rad", "roll_rad", "steer_rad", "tire_use")


class FleetDriver:
    """Steps a `Traffic` whose demand has journeys with a plant. Each has a slot of its own."""

    def __init__(self, traffic: Traffic, routes: Mapping[str, Route]) -> None:
        """`routes` has the planned route of each such journey, by its name."""
        self.traffic = traffic
        self.cars = np.flatnonzero(traffic.sim.cars["has_plant"])
        self.plants = Plants(planes=True, grip=ROAD_GRIP, seed=traffic.seed)
        departures = [traffic.departures[car] for car in self.cars]
        for departure in departures:
            self.plants.add(departure.type.vehicle, str(departure.journey.plant))
        self.plants.states["active"] = False
        self.has_started = np.zeros(len(self.cars), bool)
        self._to_lay = {slot: routes[each.name] for slot, each in enumerate(departures)}
        """The routes of those that have yet to get onto their first edge."""
        self._tables, self._styles = PlanTables(len(self.cars)), dict[int, DrivingStyle]()
        rows, graph = Autopilot.zeros(len(self.cars)), traffic.graph
        ground = traffic.tables.points, graph.grid, graph.usable_lanes(internal=True)
        self._autopilots = Autopilots(rows, self._tables.plans, *ground)
        rows["car"] = self.cars
        for slot, vehicle in enumerate(each.type.vehicle for each in departures):
            rows["front_m"][slot] = bumper_ahead_m(vehicle)
            self.restyle(slot, vehicle)
        self._lay_bys = LayBys(traffic)
        self.room = RoomKeeper(traffic, self.cars, self.plants, self._lay_bys)
        self.turns = Turns(traffic, self.cars, self.plants, self._lay_bys)
        self._preview = new_preview(PREVIEW_POINTS)
        self._before_m = np.zeros(len(self.cars))
        self._teleports, self._reroutes = np.full((2, len(self.cars)), -1)
        """By slot: the car's counts when its plant was last placed, and its route last compared."""
        self._staying = EntityState.zeros(0)
        self._start_plants()
        traffic.place_externals(
            np.concatenate([traffic.externals, self.bodies()], dtype=ExternalVehicle.dtype)
        )

    def drive(self, expects_entries: bool) -> None:
        """The first half of a tick: all drivers decide, and the plants move."""
        traffic, plants = self.traffic, self.plants
        self._compare_routes()
        advise_speeds(traffic.sim, self._autopilots, plants.fleet, self._preview)
        self.room.share(self._autopilots, expects_entries)
        self._hold_parked()
        traffic.plan()
        self._before_m = plants.states["distance_m"].copy()
        count = math.ceil(traffic.dt_s / COMMAND_PERIOD_S - 1e-9)
        for left in range(count if plants.states["active"].any() else 0, 0, -1):
            substep_s = traffic.dt_s / count
            command_plants(traffic.sim, self._autopilots, plants.fleet, substep_s, left * substep_s)
            self.turns.command()
            plants.step(substep_s)

    def settle(self, externals: Records) -> None:
        """The second half: the traffic moves, and learns where the plants and other bodies are."""
        report_moves(self.traffic.sim, self._autopilots, self.plants.fleet)
        self._book_energy()
        if len(bodies := self.bodies()):
            externals = np.concatenate([externals, bodies], dtype=ExternalVehicle.dtype)
        self.traffic.move(externals, self.turns.grounds())
        self._lay_bys.forget_departed()
        turned = self.turns.ended()
        for slot in turned:
            self._end_turn(slot)
        self._start_plants()
        if turned:
            others = externals[~externals["has_car"]]
            self.traffic.place_externals(
                np.concatenate([others, self.bodies(), self.turns.grounds()], dtype=others.dtype)
            )

    def restyle(self, slot: int, vehicle: Vehicle) -> None:
        """For its present load."""
        if id(vehicle) not in self._styles:
            grip = vehicle.environment.grip(ROAD_GRIP)
            style = driving_style(vehicle, energy_model(vehicle), math.inf, grip)
            self._styles[id(vehicle)] = style
        self._autopilots.rows["style"][slot] = self._styles[id(vehicle)]

    def park(self, slot: int) -> tuple[int, float]:
        """Keep a vehicle that has just arrived beside the road. Gives the lane and the place."""
        traffic, car = self.traffic, int(self.cars[slot])
        row, lane = traffic.sim.cars[car], int(traffic.tables.trips["arrival_lane"][car])
        row["track"], row["pos_m"] = lane, row["arrival_m"]
        traffic.keep_in_scene(car)
        self._lay_bys.park(car)
        self.plants.states["active"][slot] = True
        return lane, float(row["pos_m"])

    def send(self, slot: int, route: Route, edges: tuple[int, ...], ends: JourneyEnds) -> None:
        """Have a parked vehicle get onto the road for its next leg, turning round if it must."""
        traffic, car = self.traffic, int(self.cars[slot])
        before = traffic.departures[car]
        journey = before.journey._replace(ends=ends)
        traffic.departures[car] = before._replace(itinerary=Itinerary(edges), journey=journey)
        traffic.routes.assign(car, edges, ())
        row, leg = traffic.sim.cars[car], traffic.sim.legs[traffic.sim.cars["leg"][car]]
        choices = traffic.sim.choices[leg["first_choice"] :][: leg["lane_count"]]
        lane = leg["first_lane"] + np.lexsort((choices["offset"] != 0, choices["beyond_m"] < 0))[0]
        row["track"], row["pos_m"] = lane, min(ends.place_m, traffic.sim.tracks["length_m"][lane])
        self._to_lay[slot] = route
        self.turns.cancel(slot)
        start = traffic.graph.pose(int(lane), max(row["pos_m"] - self._front_m(slot), 0.0))
        onto = AxlePose(complex(start.x_m, start.y_m), start.heading_rad)
        if turn := turn_between(
            before.type.vehicle, self.pose(slot), onto, traffic.graph.left_hand
        ):
            self.turns.request(slot, turn)
        else:
            traffic.rejoin(car)

    def pose(self, slot: int) -> AxlePose:
        state = self.plants.states[slot]
        return AxlePose(complex(state["x_m"], state["y_m"]), float(state["heading_rad"]))

    def halt_at(self, slot: int, place: int, lane: int, end_m: float) -> None:
        """End a driving vehicle's route on the lane of its edge with this index."""
        traffic, car = self.traffic, int(self.cars[slot])
        self._compare_routes()
        before, first_leg = traffic.departures[car], int(traffic.sim.cars["leg"][car])
        ends = before.journey.ends._replace(arrival_m=max(end_m - AT_STOP_M, 0.0))
        traffic.departures[car] = before._replace(journey=before.journey._replace(ends=ends))
        edges = traffic.routes.edges_left(car)[: place + 1]
        traffic.routes.assign(car, edges, [LaneStop(lane, end_m, end_m)], [place])
        traffic.sim.cars["dwell_until_s"][car] = -math.inf
        renew_way(traffic.sim, car)
        self._autopilots.rows["leg_row"][slot] += first_leg - traffic.sim.cars["leg"][car]
        self.room.forget_sweep(slot)

    def retire(self, slot: int, stays: bool) -> None:
        """A parked vehicle's day is over."""
        traffic, car = self.traffic, int(self.cars[slot])
        self._book_energy(np.array([slot]))
        if stays:
            shown = self.states()
            own = shown[shown["id"] == traffic.sim.cars["entity"][car]]
            self._staying = np.concatenate([self._staying, own], dtype=EntityState.dtype)
        else:
            self._lay_bys.leave(car)
        traffic.take_out(car, Status.ARRIVED)
        traffic.tables.trips["arrived_s"][car] = traffic.time_s
        self.plants.states["active"][slot] = False

    def remove(self, slot: int) -> None:
        traffic, car = self.traffic, int(self.cars[slot])
        traffic.take_out(car, Status.DROPPED)
        self.turns.cancel(slot)
        self.plants.states["active"][slot] = False
        self._lay_bys.leave(car)
        self.room.forget(car)
        others = traffic.externals
        traffic.place_externals(others[~others["has_car"] | (others["car"] != car)])

    @property
    def slots(self) -> Ints:
        """Those of the vehicles on the road."""
        status = self.traffic.sim.cars["status"][self.cars]
        return np.flatnonzero((status == Status.DRIVING) | (status == Status.STEERED))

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
        shown, cars = self.traffic.states(), self.traffic.sim.cars
        slots = np.flatnonzero(_IN_SCENE[cars["status"][self.cars]])
        rows = shown["id"].searchsorted(cars["entity"][self.cars[slots]])
        states = self.plants.states[slots]
        shown["x_m"][rows], shown["y_m"][rows], shown["z_m"][rows] = self.fronts(slots)
        states["speed_mps"][cars["status"][self.cars[slots]] == Status.PARKED] = 0.0
        for name in (*_CHANNELS, "load_transfer"):
            shown[name][rows] = states[name]
        if len(self._staying):
            shown = np.concatenate([shown, self._staying], dtype=EntityState.dtype)
            shown = shown[shown["id"].argsort()]
        self._lay_bys.show(shown)
        return shown

    def control(self, car: int, order: Order) -> None:
        """Take a vehicle off its route, and hold this order until the next."""
        slot, sim = self._slot(car), self.traffic.sim
        if slot in self.turns.under_way:
            name = self.traffic.departures[car].name
            raise InputError(f"'{name}' is turning round; command it once it has")
        if sim.cars["status"][car] == Status.DRIVING:
            lift_car(sim, car)
            sim.cars["status"][car] = Status.STEERED
            self.traffic.place_externals(self.traffic.externals)
        order.write(self.plants.commands[slot])

    def release(self, car: int) -> None:
        """Have a steered vehicle rejoin its route, or else take the fastest way to its goal."""
        traffic, graph, slot = self.traffic, self.traffic.graph, self._slot(car)
        if traffic.sim.cars["status"][car] != Status.STEERED or slot in self.turns.under_way:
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
        if slot not in self.slots:
            name = self.traffic.departures[car].name
            raise InputError(f"'{name}' is not on the road; command it while it is")
        return slot

    def _front_m(self, slot: int) -> float:
        return float(self._autopilots.rows["front_m"][slot])

    def _end_turn(self, slot: int) -> None:
        """Its leg begins where the turn has left it."""
        traffic, car = self.traffic, int(self.cars[slot])
        row, before = traffic.sim.cars[car], traffic.departures[car]
        x_m, y_m, _ = map(float, _ahead(self.plants.states[slot], np.array(self._front_m(slot))))
        lane, graph = int(row["track"]), traffic.graph
        place = graph.nearest_lane(x_m, y_m, np.arange(len(graph.lanes)) == lane, ACROSS_M)
        place_m = place.s_m if place else float(row["pos_m"])
        if traffic.sim.legs["last"][row["leg"]]:
            place_m = min(place_m, max(row["arrival_m"] - AT_STOP_M, row["pos_m"]))
        journey = before.journey._replace(ends=before.journey.ends._replace(place_m=place_m))
        traffic.departures[car] = before._replace(journey=journey)
        row["speed_mps"], self._teleports[slot] = 0.0, -1
        return_car(traffic.sim, traffic.tables, car, lane, place_m)

    def _compare_routes(self) -> None:
        """A car that has a new route keeps its planned speeds if that is the rest of its plan."""
        traffic, rows, plans = self.traffic, self._autopilots.rows, self._autopilots.plans.rows
        reroutes = traffic.tables.trips["reroutes"][self.cars]
        is_driving = traffic.sim.cars["status"][self.cars] == Status.DRIVING
        for slot in np.flatnonzero((reroutes != self._reroutes) & is_driving).tolist():
            car = int(self.cars[slot])
            edges, plan = traffic.routes.edges_left(car), traffic.departures[car].itinerary.edges
            rows["on_route"][slot] = tuple(edges) == plan[-len(edges) :]
            rows["leg_row"][slot] = (
                plans["end_leg"][slot] - len(edges) - traffic.sim.cars["leg"][car]
            )
            self._reroutes[slot] = reroutes[slot]
            self.room.forget_sweep(slot)

    def _hold_parked(self) -> None:
        """Their plants run on where they stopped, and are placed anew when they get back."""
        is_parked = self.traffic.sim.cars["status"][self.cars] == Status.PARKED
        self.plants.commands["accel_mps2"][is_parked] = -HOLDING_MPS2
        self._teleports[is_parked] = -1

    def _book_energy(self, slots: Ints | None = None) -> None:
        """Copy the plants' ledgers, and give up vehicles that are empty or have rolled over."""
        sim, tables, states = self.traffic.sim, self.traffic.tables, self.plants.states
        if slots is None:
            slots = np.flatnonzero(_IN_SCENE[sim.cars["status"][self.cars]])
        cars = self.cars[slots]
        spent_j = self.plants.ledgers["source_j"][slots] - tables.ledgers["source_j"][cars]
        np.add.at(tables.track_totals["energy_j"], sim.cars["track"][cars], spent_j)
        tables.ledgers[cars] = self.plants.ledgers[slots]
        driven_m = states["distance_m"][slots] - self._before_m[slots]
        sim.cars["distance_m"][cars] += driven_m * (sim.cars["status"][cars] == Status.STEERED)
        for slot in slots[(states["status"][slots] != OK) & (states["speed_mps"][slots] == 0)]:
            self.remove(slot)

    def _start_plants(self) -> None:
        """Start the plants of cars that got onto the road, and stop those of cars that left it."""
        sim, plants = self.traffic.sim, self.plants
        status, teleports = sim.cars["status"][self.cars], self.traffic.tables.trips["teleports"]
        is_driving = status == Status.DRIVING
        for slot in np.flatnonzero(is_driving & (self._teleports != teleports[self.cars])).tolist():
            car = int(self.cars[slot])
            if route := self._to_lay.pop(slot, None):
                self._tables.lay(slot, self.traffic.state, car, route.path)
                self._autopilots = self._autopilots._replace(plans=self._tables.plans)
                self._reroutes[slot] = -1
            begin = plants.place if self.has_started[slot] else plants.restart
            pose = engage(sim, self._autopilots, plants.fleet, slot)
            begin(slot, *pose, sim.cars["speed_mps"][car])
            self._teleports[slot], self.has_started[slot] = teleports[car], True
            self.room.forget_sweep(slot)
        is_idling = plants.states["active"] & (status == Status.PARKED)
        plants.states["active"] = is_driving | (status == Status.STEERED) | is_idling


def _stops_ahead(
    graph: LaneGraph, stops: list[LaneStop], edges: list[int], s_m: float
) -> list[LaneStop]:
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
