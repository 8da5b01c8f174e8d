"""The commands that a traffic simulation takes from outside. One that raises changes nothing."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict

from navcore.errors import InputError, suggest
from navcore.knobs import Settings, knob
from navsim.control.orders import Order
from navsim.traffic.rules.records import NONE, Status
from navsim.traffic.setup.tables import apply_options
from navsim.traffic.simulation import Traffic
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from navsim.traffic.fleet.driving import FleetDriver
    from navsim.traffic.fleet.tours import Tours

LIVE_KNOBS = (
    "teleport_after_s", "remove_stuck", "impatient_after_s", "max_depart_delay_s", "max_vehicles",
    "overtake_kerbside",
)  # fmt: skip
FLEET_COMMANDS = ("add_stop", "cancel_stop", "remove_vehicle", "close_road")


class SpeedOrder(Settings):
    speed_mps: float | None = knob(None, "m/s", "None lets the driver choose.", ge=0, le=200)


class RouteOrder(Settings):
    edges: list[str] | None = knob(None, "", "From the edge that it is on.", min_length=1)
    to: str | None = knob(None, "", "Or else an edge to go to by the fastest way.")

    def indices(self, graph: LaneGraph) -> list[int]:
        if (self.edges is None) == (self.to is None):
            raise InputError("set_route: give either edges or to")
        for name in (names := self.edges or [str(self.to)]):
            if name not in graph.edge_index or name.startswith(":"):
                raise InputError(f"set_route: '{name[:80]}' is not a road of {graph.source}")
        return [graph.edge_index[name] for name in names]


class ClosureOrder(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    road: str = knob(..., "", "A name, a number or an id.", min_length=1, max_length=200)
    until_s: float | None = knob(None, "s", "From the episode's begin; by default for ever.", ge=0)


def signal_order(graph: LaneGraph, signal: object, state: object, phase: object) -> int:
    """Check the arguments of `set_signal`, and give the signal's index."""
    if not isinstance(signal, str) or signal not in graph.signal_index:
        remedy = suggest(str(signal), graph.signal_index)
        raise InputError(f"there is no signal '{signal}'; {remedy}")
    if (type(state), type(phase)) not in ((str, NoneType), (NoneType, int)):
        raise InputError("set_signal: give either a state of letters or a phase's number")
    return graph.signal_index[signal]


class TrafficCommands:
    def __init__(self, traffic: Traffic, tours: "Tours | None") -> None:
        self.traffic, self._tours = traffic, tours

    def by_name(self) -> dict[str, Callable[..., None]]:
        names = ("set", "control", "release", "set_speed", "set_route", "set_signal")
        return {name: getattr(self, name) for name in (*names, *FLEET_COMMANDS)}

    @cached_property
    def cars(self) -> dict[str, int]:
        return {departure.name: car for car, departure in enumerate(self.traffic.departures)}

    def set(self, values: Mapping[str, Any]) -> None:
        options = self.traffic.state.options.with_values(values)
        for key in sorted(values.keys() - set(LIVE_KNOBS)):
            raise InputError(f"{key} cannot change during a run; give it when opening the episode")
        self.traffic.state.options = options
        apply_options(self.traffic.sim.run, options)

    def control(self, entity: str, **values: Any) -> None:
        self._fleet_of(entity).control(self._car(entity), Order.checked(values, "control"))

    def release(self, entity: str) -> None:
        """End both control and a set speed."""
        car = self._car(entity)
        if self.traffic.sim.cars["status"][car] == Status.STEERED:
            self._fleet_of(entity).release(car)
        self.traffic.sim.cars["ordered_mps"][car] = NONE

    def set_speed(self, entity: str, speed_mps: float | None) -> None:
        """The driver holds this speed, whatever the limit, as far as that is safe."""
        order = SpeedOrder.checked({"speed_mps": speed_mps}, "set_speed")
        ordered_mps = NONE if order.speed_mps is None else order.speed_mps
        self.traffic.sim.cars["ordered_mps"][self._car(entity)] = ordered_mps

    def set_route(self, entity: str, **values: Any) -> None:
        traffic, order = self.traffic, RouteOrder.checked(values, "set_route")
        car, edges = self._car(entity), order.indices(traffic.graph)
        if traffic.sim.cars["status"][car] != Status.DRIVING:
            raise InputError(f"set_route: '{entity}' is not driving on a route just now")
        if self._tours and traffic.sim.cars["has_plant"][car]:
            self._check_keeps_stop(entity, edges[-1])
        bound = traffic.state.bound_edges(car)
        if order.to is not None:
            waypoints = traffic.routes.onward(car, edges[0])
            if not (edges := traffic.routing.fastest({car: waypoints})[car] or []):
                failure = traffic.routing.describe_failure(car, waypoints)
                raise InputError(f"set_route: '{entity}' {failure}; choose another edge")
        elif edges[: len(bound)] != bound:
            names = " ".join(traffic.graph.edge_ids[edge] for edge in bound)
            raise InputError(
                f"set_route: '{entity}' can no longer turn off {names}; begin with that"
            )
        traffic.routes.change(car, edges)
        traffic.routing.keep(car)

    def set_signal(self, signal: str, state: str | None = None, phase: int | None = None) -> None:
        """Hold a `state`, or run the program on from a `phase`."""
        index = signal_order(self.traffic.graph, signal, state, phase)
        if state is not None:
            self.traffic.lights.set_state(index, state)
        elif phase is not None:
            self.traffic.lights.set_phase(index, phase)

    def add_stop(self, entity: str, **values: Any) -> None:
        from navsim.fleet.stops.commands import NewStop
        from navsim.traffic.fleet.commands import add_stop

        add_stop(*self._tour_of(entity), NewStop.checked(values, "add_stop"))

    def cancel_stop(self, entity: str, stop: str | None = None) -> None:
        from navsim.traffic.fleet.commands import cancel_stop

        cancel_stop(*self._tour_of(entity), stop)

    def remove_vehicle(self, entity: str) -> None:
        from navsim.traffic.fleet.commands import check_not_over

        tours, slot = self._tour_of(entity)
        check_not_over(tours, slot)
        tours.remove(slot)

    def close_road(self, **values: Any) -> None:
        traffic, order = self.traffic, ClosureOrder.checked(values, "close_road")
        until_s = math.inf if order.until_s is None else traffic.begin_s + order.until_s
        traffic.closures.close(order.road.strip(), until_s)
        if self._tours:
            for slot in range(len(self._tours.tours)):
                self._tours.avoid_closures(slot)

    def _check_keeps_stop(self, entity: str, last_edge: int) -> None:
        tours, slot = self._tour_of(entity)
        visit, tour = tours.keeper.next_visit(slot), tours.tours[slot]
        if tour.is_diverted or (visit and not visit.is_goal and last_edge != tour.leg.edges[-1]):
            raise InputError(
                f"set_route: '{entity}' is bound for a stop; end the route on the edge of that, "
                "or use cancel_stop or add_stop"
            )

    def _tour_of(self, entity: str) -> "tuple[Tours, int]":
        car = self._car(entity)
        if self._tours is None or not self.traffic.sim.cars["has_plant"][car]:
            raise InputError(f"'{entity}' is not a fleet vehicle; use set_speed or set_route")
        return self._tours, int(self._tours.driver.cars.searchsorted(car))

    def _car(self, entity: str) -> int:
        if not isinstance(entity, str) or entity not in self.cars:
            raise InputError(f"there is no vehicle '{entity}'; {suggest(str(entity), self.cars)}")
        return self.cars[entity]

    def _fleet_of(self, entity: str) -> "FleetDriver":
        if self._tours is None:
            self._car(entity)
            raise InputError(f"'{entity}' has no plant to control; use set_speed or set_route")
        return self._tours.driver
