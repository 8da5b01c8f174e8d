"""Commands from outside go to whoever owns the vehicle or the signal."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import traci.constants as tc

from navcore.errors import InputError, suggest
from navsim.traffic.commands import (
    FLEET_COMMANDS,
    RouteOrder,
    SpeedOrder,
    TrafficCommands,
    signal_order,
)
from sumo_import.cosim.connection import wire
from sumo_import.cosim.connection.session import Session
from sumo_import.cosim.instructions import OWN_CHOICE, Instructions
from sumo_import.cosim.mirror import OURS, Mirror


class CosimCommands:
    def __init__(
        self, session: Session, own: TrafficCommands, mirror: Mirror, told: Instructions
    ) -> None:
        self._session, self._own, self._mirror, self._told = session, own, mirror, told
        self._graph = own.traffic.graph

    def by_name(self) -> dict[str, Callable[..., None]]:
        names = ("control", "release", "set_speed", "set_route", "set_signal")
        fleet = FLEET_COMMANDS if self._own.traffic.departures else ("close_road",)
        ours = {name: getattr(self._own, name) for name in fleet}
        return {name: getattr(self, name) for name in names} | ours

    def control(self, entity: str, **values: Any) -> None:
        if not self._is_ours(entity):
            raise InputError(f"'{entity}' belongs to SUMO; use set_speed or set_route")
        self._own.control(entity, **values)

    def release(self, entity: str) -> None:
        if self._is_ours(entity):
            self._own.release(entity)
        else:
            self.set_speed(entity, None)

    def set_speed(self, entity: str, speed_mps: float | None) -> None:
        if self._is_ours(entity):
            self._own.set_speed(entity, speed_mps)
            return
        wanted_mps = SpeedOrder.checked({"speed_mps": speed_mps}, "set_speed").speed_mps
        value = OWN_CHOICE if wanted_mps is None else float(wanted_mps)
        self._send(tc.CMD_SET_VEHICLE_VARIABLE, tc.VAR_SPEED, entity, value)
        self._told.ordered_mps[entity] = value
        if wanted_mps is None:
            del self._told.ordered_mps[entity]

    def set_route(self, entity: str, **values: Any) -> None:
        if self._is_ours(entity):
            self._own.set_route(entity, **values)
            return
        order = RouteOrder.checked(values, "set_route")
        edges = order.indices(self._graph)
        if order.to is not None:
            self._send(tc.CMD_SET_VEHICLE_VARIABLE, tc.CMD_CHANGETARGET, entity, order.to)
            return
        self._check_connected(entity, edges)
        self._send(tc.CMD_SET_VEHICLE_VARIABLE, tc.VAR_ROUTE, entity, order.edges)

    def set_signal(self, signal: str, state: str | None = None, phase: int | None = None) -> None:
        index = signal_order(self._graph, signal, state, phase)
        if state is not None:
            self._own.traffic.lights.check_state(index, state)
            self._send(tc.CMD_SET_TL_VARIABLE, tc.TL_RED_YELLOW_GREEN_STATE, signal, state)
            return
        program = self._graph.signals[index].program
        if program is None or phase not in range(len(program.phases)):
            raise InputError(f"signal '{signal}' has no phase number {phase}")
        self._send(tc.CMD_SET_TL_VARIABLE, tc.TL_PROGRAM, signal, program.id)
        self._send(tc.CMD_SET_TL_VARIABLE, tc.TL_PHASE_INDEX, signal, phase)

    def _check_connected(self, entity: str, edges: list[int]) -> None:
        """SUMO would take such a route, and leave the vehicle standing at the gap."""
        graph = self._graph
        for edge, following in pairwise(edges):
            links = [link for lane in graph.edge_lanes(edge) for link in graph.lane_links(lane)]
            if following not in graph.lanes["edge"][graph.links["to_lane"][links]]:
                ids = graph.edge_ids[edge], graph.edge_ids[following]
                raise InputError(
                    f"set_route: '{entity}' has no connection from edge '{ids[0]}' to '{ids[1]}'"
                )

    def _is_ours(self, entity: str) -> bool:
        ids = self._mirror.ids
        if not isinstance(entity, str) or entity.encode(errors="replace") not in ids:
            remedy = suggest(str(entity), (name.decode() for name in ids))
            raise InputError(f"there is no vehicle '{entity}' on the road; {remedy}")
        return ids[entity.encode()] == OURS

    def _send(self, kind: int, variable: int, name: str, value: object) -> None:
        (answer,) = self._session.send(wire.change(kind, variable, name, value), wire.answers)
        if answer.error is not None:
            raise InputError(f"SUMO refused the command for '{name}': {answer.error}")
