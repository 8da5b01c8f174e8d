"""Shows our fleet vehicles to SUMO, whose drivers then react to them."""

import math
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import traci.constants as tc

from navcore.arrays import Records
from navsim.traffic.rules.records import Status
from sumo_import.cosim.connection import wire

if TYPE_CHECKING:
    from navsim.traffic.fleet.driving import FleetDriver

ON_ROUTE, ON_ANY_ROAD, ANYWHERE = wire.Byte(1), wire.Byte(0), wire.Byte(2)
"""Where `moveToXY` may put a vehicle."""
MATCH_M = 100.0


class RemoteVehicles:
    """Each of our vehicles on the road has a copy in SUMO, moved by `moveToXY`.

    The first has the vehicle's name. SUMO may keep that taken for a while after the copy has gone,
    so later ones have a number too. `on_name` is told each.
    """

    def __init__(self, fleet: "FleetDriver", on_name: Callable[[str], None]) -> None:
        self._on_name, self._copies = on_name, Counter[int]()
        self._fleet, self._traffic = fleet, fleet.traffic
        self._present: dict[str, int] = {}
        """By name: the car's count of reroutes when its copy was given a route."""
        self._additions = 0

    def forget(self, names: list[str]) -> None:
        """SUMO has taken these off the road. Any that still drive will be added again."""
        for name in names:
            self._present.pop(name, None)

    def commands(self) -> list[bytes]:
        """Those that bring the copies to where the plants now are."""
        # One that turns in the road is on no lane. SUMO's drivers are held back from it instead.
        slots = np.setdiff1d(self._fleet.slots, list(self._fleet.turns.under_way)).astype(np.int64)
        commands = []
        cars = self._fleet.cars[slots].tolist()
        driving = set(map(self._name, cars))
        for name in [name for name in self._present if name not in driving]:
            commands.append(wire.change_vehicle(tc.REMOVE, name, wire.Byte(tc.REMOVE_VAPORIZED)))
            del self._present[name]
        fronts = zip(*self._fleet.fronts(slots)[:2], strict=True)
        for car, front, state in zip(cars, fronts, self._fleet.plants.states[slots], strict=True):
            if self._name(car) not in self._present:
                self._copies[car] += 1
                self._on_name(self._name(car))
                commands += self._add(car, self._name(car))
            commands.append(self._move(car, self._name(car), front, state))
        return commands

    def _name(self, car: int) -> str:
        name, count = self._traffic.departures[car].name, self._copies[car]
        return name + (f"#{count}" if count > 1 else "")

    def _add(self, car: int, name: str) -> list[bytes]:
        traffic = self._traffic
        kind, label = traffic.departures[car].type, f"navsim.{self._additions}"
        self._additions += 1
        self._present[name] = int(traffic.tables.trips["reroutes"][car])
        edges = [traffic.graph.edge_ids[edge] for edge in traffic.routes.edges_left(car)]
        traits = {
            tc.VAR_VEHICLECLASS: kind.vehicle.road_class,
            tc.VAR_LENGTH: float(kind.length_m),
            tc.VAR_WIDTH: float(kind.width_m),
            tc.VAR_HEIGHT: float(kind.height_m),
            tc.VAR_ACCEL: float(kind.accel_mps2),
        }
        ends = ("now", "first", "base", "0", "current", "max", "current", "", "", "", 0, 0)
        return [
            wire.change(tc.CMD_SET_VEHICLETYPE_VARIABLE, tc.COPY, "DEFAULT_VEHTYPE", label),
            *(wire.change(tc.CMD_SET_VEHICLETYPE_VARIABLE, k, label, v) for k, v in traits.items()),
            wire.change(tc.CMD_SET_ROUTE_VARIABLE, tc.ADD, label, edges),
            wire.change_vehicle(tc.ADD_FULL, name, (label, label, *ends)),
        ]

    def _move(self, car: int, name: str, front: tuple[float, float], state: Records) -> bytes:
        traffic = self._traffic
        row, mode = traffic.sim.cars[car], ON_ROUTE
        if row["status"] == Status.STEERED:
            mode, self._present[name] = ANYWHERE, -1
        elif self._present[name] != traffic.tables.trips["reroutes"][car]:
            mode = ON_ANY_ROAD  # the route that SUMO knows is no longer the one driven
        track = traffic.sim.tracks[row["track"]]
        lane = traffic.graph.lanes[track["index"] if track["to_lane"] < 0 else track["from_lane"]]
        hint = traffic.graph.edge_ids[lane["edge"]], int(lane["index"])
        angle_deg = (90.0 - math.degrees(state["heading_rad"])) % 360.0
        place = (*hint, float(front[0]), float(front[1]), angle_deg, mode, MATCH_M)
        return wire.change_vehicle(tc.MOVE_TO_XY, name, place)
