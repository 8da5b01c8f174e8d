"""SUMO's vehicles as entities of ours."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import traci.constants as tc
from numpy.lib.recfunctions import structured_to_unstructured

from navcore.arrays import Floats, Records
from navcore.errors import warn
from navcore.io.tables.writer import Columns
from navsim.entities import Entity, EntityState
from navsim.traffic.external_vehicles import ExternalVehicle
from navsim.traffic.rules.records import HALTING_MPS, NONE, TrackTotals
from navsim.traffic.setup.tables import grown
from navsim.traffic.simulation import ABSENT_CHANNELS, Traffic
from plant.energy.fuels import amount_columns
from plant.energy.model import Ledger
from plant.energy.setup import energy_models
from plant.vehicle import Vehicle
from sumo_import.cosim.connection import wire
from sumo_import.cosim.connection.modes import Modes
from sumo_import.cosim.connection.session import Session
from sumo_import.cosim.connection.subscriptions import StepReport, edges_left
from sumo_import.cosim.energy_accounting import MirroredVehicle, MirrorTables, mirror_step
from sumo_import.cosim.vehicle_types import BATTERY, VehicleTypes

OURS = -2
"""In place of an entity: one of our vehicles, which SUMO reports like any other."""
VIEW_M = 150.0
"""Our vehicles react to all of SUMO's within this distance."""
_INVALID_BELOW = tc.INVALID_DOUBLE_VALUE + 1
_OF_TYPES = (tc.VAR_LENGTH, tc.VAR_WIDTH, tc.VAR_HEIGHT, tc.VAR_VEHICLECLASS, tc.VAR_DECEL)


class SumoType(NamedTuple):
    length_m: float
    width_m: float
    height_m: float
    class_name: str
    decel_mps2: float


class Newcomer(NamedTuple):
    type_name: str
    has_battery: bool


class Mirror:
    """Rows of `tables` for our own stay unused."""

    def __init__(self, traffic: Traffic, types: VehicleTypes, modes: Modes) -> None:
        graph, signals = traffic.graph, traffic.lights.tables
        self._environment = traffic.state.options
        self.entities: list[Entity] = []
        self.ids: dict[bytes, int] = {}
        """Of the vehicles now in SUMO."""
        self.red_light_violations = 0
        self.states = EntityState.zeros(0)
        self._on_road = np.zeros(0, bool)
        self.tables = MirrorTables(
            MirroredVehicle.zeros(0),
            Ledger.zeros(0),
            energy_models([]),
            graph.lanes,
            graph.points,
            traffic.roads.tracks,
            traffic.roads.lane_track,
            TrackTotals.zeros(len(traffic.roads.tracks)),
            signals.shown,
            signals.controllers["first_light"].copy(),
            modes.is_ballistic,
            modes.is_mesoscopic,
        )
        self._modes = modes
        self._graph, self._dt_s, self._chosen = graph, traffic.dt_s, types
        self._lanes = {id.encode(): lane for id, lane in graph.lane_index.items()} | {b"": NONE}
        self._types: dict[str, SumoType] = {}
        self._vehicles: list[Vehicle] = []

    def query_new_types(self, session: Session, report: StepReport) -> dict[bytes, Newcomer]:
        """The types of the vehicles that are new. Asking comes first, as it may fail."""
        fresh = [name for name in report.names if name not in self.ids]
        vehicle = tc.CMD_GET_VEHICLE_VARIABLE
        questions = [wire.get(vehicle, tc.VAR_TYPE, name.decode()) for name in fresh]
        questions += [wire.get_parameter(vehicle, name.decode(), BATTERY) for name in fresh]
        answers = session.values(questions)
        types, batteries = answers[: len(fresh)], answers[len(fresh) :]
        for name in sorted(set(types) - self._types.keys()):
            questions = [wire.get(tc.CMD_GET_VEHICLETYPE_VARIABLE, v, name) for v in _OF_TYPES]
            self._types[name] = SumoType(*session.values(questions))
        return dict(zip(fresh, map(Newcomer, types, map("true".__eq__, batteries)), strict=True))

    def query_removed(
        self, session: Session, report: StepReport, ending_early: Collection[str]
    ) -> set[str]:
        """Of the vehicles that SUMO lists as arrived, those that it took out on their way."""
        left = [
            name
            for name in report.simulation[tc.VAR_ARRIVED_VEHICLES_IDS]
            if self.ids.get(name.encode(), OURS) != OURS
            and name not in ending_early
            and name.rpartition(".")[0] not in ending_early
        ]
        ahead = edges_left(session, left) if self._modes.keeps_leavers else ()
        return {name for name, edges in zip(left, ahead, strict=False) if len(edges or ()) > 1}

    def update(
        self, report: StepReport, fresh: Mapping[bytes, Newcomer], removed: set[str], time_s: float
    ) -> None:
        for name, newcomer in fresh.items():
            self._add(name, *newcomer, time_s)
        for name in report.simulation[tc.VAR_TELEPORT_STARTING_VEHICLES_IDS]:
            if (entity := self.ids.get(name.encode(), OURS)) != OURS:
                self.tables.vehicles["teleports"][entity] += 1
                self.tables.vehicles["is_teleporting"][entity] = True
        count = len(report.names)
        ids = np.fromiter(map(self.ids.__getitem__, report.names), np.int64, count)
        lanes = np.fromiter(map(self._lanes.get, report.lanes, repeat(OURS)), np.int64, count)
        if (lanes == OURS).any():
            unknown = report.lanes[int((lanes == OURS).argmax())].decode()
            warn(f"SUMO has a lane '{unknown}' that {self._graph.source} lacks; check the network")
        motions = structured_to_unstructured(report.motions, np.float64)
        is_shown = (ids != OURS) & (motions[:, 0] > _INVALID_BELOW)
        self.states = EntityState.zeros(int(is_shown.sum()))
        self.red_light_violations += mirror_step(
            self.tables,
            ids[is_shown],
            np.maximum(lanes[is_shown], NONE),
            np.ascontiguousarray(motions[is_shown]),
            self._dt_s,
            self.states,
        )
        self._on_road = lanes[is_shown] >= 0
        for name in report.simulation[tc.VAR_ARRIVED_VEHICLES_IDS]:
            if self.ids.get(name.encode(), OURS) != OURS:
                vehicle = self.tables.vehicles[self.ids.pop(name.encode())]
                (self._remove if name in removed else self._arrive)(vehicle, time_s)

    def externals_near(self, x_m: Records, y_m: Records) -> Records:
        """Those on the road in the cells of these points, and in the cells around them."""

        def cells(x_m: Records, y_m: Records) -> Records:
            return np.floor(x_m / VIEW_M) + 1j * np.floor(y_m / VIEW_M)

        around = np.add.outer([-1, 0, 1], [-1j, 0, 1j]).ravel()
        wanted = np.add.outer(cells(x_m, y_m), around)
        is_near = np.isin(cells(self.states["x_m"], self.states["y_m"]), wanted)
        states = self.states[is_near & self._on_road]
        externals, vehicles = ExternalVehicle.zeros(len(states)), self.tables.vehicles[states["id"]]
        for name in ("z_m", "heading_rad", "speed_mps"):
            externals[name] = states[name]
        externals["length_m"], externals["width_m"] = vehicles["length_m"], vehicles["width_m"]
        externals["x_m"] = states["x_m"] - 0.5 * externals["length_m"] * np.cos(
            states["heading_rad"]
        )
        externals["y_m"] = states["y_m"] - 0.5 * externals["length_m"] * np.sin(
            states["heading_rad"]
        )
        externals["key"] = states["id"]
        return externals

    def note_ours(self, name: str) -> None:
        self.ids[name.encode()] = OURS

    def add_entity(self, entity: Entity) -> int:
        self.entities.append(entity)
        tables, count = self.tables, len(self.entities)
        if count > len(tables.vehicles):
            self.tables = tables._replace(
                vehicles=grown(tables.vehicles, count), ledgers=grown(tables.ledgers, count)
            )
        return count - 1

    def table(self, time_s: float) -> Columns:
        """A row for each of SUMO's vehicles, with the columns that it has of a native run's."""
        rows = np.flatnonzero(self.tables.vehicles["is_known"])
        vehicles, ledgers = self.tables.vehicles[rows], self.tables.ledgers[rows]
        has_arrived = ~np.isnan(vehicles["arrived_s"]) & ~vehicles["is_removed"]
        under_way = np.where(vehicles["is_removed"], "dropped", "driving")
        return {
            "name": [self.entities[row].name for row in rows.tolist()],
            "type": [self.entities[row].kind for row in rows.tolist()],
            "plant": ["sumo"] * len(rows),
            "status": np.where(has_arrived, "arrived", under_way),
            "arrived": has_arrived,
            "depart_s": vehicles["departed_s"],
            "depart_lane": self._lane_ids(vehicles["depart_lane"]),
            "depart_pos_m": vehicles["depart_pos_m"],
            "depart_speed_mps": vehicles["depart_speed_mps"],
            "arrival_s": np.where(has_arrived, vehicles["arrived_s"], math.nan),
            "arrival_lane": self._lane_ids(np.where(has_arrived, vehicles["lane"], NONE)),
            "duration_s": np.nan_to_num(vehicles["arrived_s"], nan=time_s) - vehicles["departed_s"],
            "distance_m": vehicles["distance_m"],
            "route_length_m": vehicles["distance_m"] + vehicles["skipped_m"],
            "waiting_s": vehicles["waiting_s"],
            "teleports": vehicles["teleports"],
            "energy_kj": ledgers["source_j"] / 1000,
            **self.amounts(),
            "recovered_kj": ledgers["recovered_j"] / 1000,
            "climb_kj": ledgers["climb_j"] / 1000,
        }

    def amounts(self) -> dict[str, Floats]:
        """Each of SUMO's vehicles' energy in kWh, litres and CO2."""
        is_known, carriers = self.tables.vehicles["is_known"], [v.carrier for v in self._vehicles]
        energy_kj = self.tables.ledgers["source_j"][is_known] / 1000
        return amount_columns(carriers, self.tables.vehicles["model"][is_known], energy_kj)

    def _lane_ids(self, lanes: Records) -> Sequence[str | None]:
        return [None if lane == NONE else self._graph.lane_ids[lane] for lane in lanes.tolist()]

    def _add(self, name: bytes, type_name: str, has_battery: bool, time_s: float) -> None:
        kind = self._types[type_name]
        entity = Entity(
            name.decode(), type_name, "sumo", *kind[:3], -kind.length_m / 2, ABSENT_CHANNELS
        )
        self.ids[name] = index = self.add_entity(entity)
        powered = self._chosen.of(name.decode(), type_name, kind.class_name, has_battery)
        vehicle = powered.vehicle
        model = next((k for k, known in enumerate(self._vehicles) if known is vehicle), NONE)
        if model == NONE:
            model = len(self._vehicles)
            self._vehicles.append(vehicle)
            in_weather = [each.with_environment(self._environment) for each in self._vehicles]
            self.tables = self.tables._replace(models=energy_models(in_weather))
        self.tables.vehicles[index] = MirroredVehicle.one(
            length_m=kind.length_m,
            width_m=kind.width_m,
            decel_mps2=kind.decel_mps2,
            departed_s=time_s,
            arrived_s=math.nan,
            model=model,
            is_bicycle=kind.class_name == "bicycle",
        )
        start_j = self.tables.models["start_j"][model]
        start_j = start_j if powered.stored_j is None else powered.stored_j
        self.tables.ledgers[index] = Ledger.one(stored_j=start_j, damper_j=math.nan)

    def _remove(self, vehicle: Any, time_s: float) -> None:
        """SUMO counts a teleport for a stuck vehicle that it removes, but does not list one."""
        vehicle["is_removed"], vehicle["arrived_s"] = True, time_s
        vehicle["teleports"] += self._modes.removes_stuck and vehicle["speed_mps"] < HALTING_MPS

    def _arrive(self, vehicle: Any, time_s: float) -> None:
        """SUMO does not show the last step, in which the vehicle drives to its lane's end."""
        left_m = self._graph.lanes["length_m"][vehicle["lane"]] - vehicle["pos_m"]
        vehicle["skipped_m"] += max(min(left_m, vehicle["speed_mps"] * self._dt_s), 0.0)
        vehicle["arrived_s"] = time_s
