"""A real SUMO as an episode. It owns its vehicles and the signals, and we own the fleet."""

import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import traci.constants as tc

from navcore.arrays import Records
from navcore.errors import InputError, warn
from navcore.io.tables.writer import Columns, write_table
from navsim.entities import Entity, EntityState
from navsim.episode import Observer
from navsim.traffic.demand import Demand
from navsim.traffic.episode import TrafficEpisode
from navsim.traffic.fleet.room.outsiders import OutsideRoom
from navsim.traffic.results import edge_table
from navsim.traffic.rules.records import Status
from navsim.traffic.simulation import NO_EXTERNALS
from sumo_import.cosim import results
from sumo_import.cosim.connection import wire
from sumo_import.cosim.connection.modes import ask_modes
from sumo_import.cosim.connection.session import Session, SumoLostError
from sumo_import.cosim.connection.staging import KEEPING, StagedScenario
from sumo_import.cosim.connection.subscriptions import (
    StepReport,
    poll_vehicles,
    read_report,
    subscriptions,
)
from sumo_import.cosim.instructions import Instructions
from sumo_import.cosim.mirror import OURS, Mirror, Newcomer
from sumo_import.cosim.options import CosimOptions
from sumo_import.cosim.orders import CosimCommands
from sumo_import.cosim.remote_vehicles import RemoteVehicles
from sumo_import.cosim.vehicle_types import VehicleTypes
from sumo_import.scenario import SumoScenario
from sumo_import.tripinfo import write_tripinfo

if TYPE_CHECKING:
    from plant.plants import Plants

_COLLISION_FIELDS = 9


class _Step(NamedTuple):
    report: StepReport
    fresh: dict[bytes, Newcomer]
    removed: set[str]
    collisions: list[tuple[str, str]]


class Cosimulation(TrafficEpisode):
    """The state at a time is the one that SUMO's own outputs give that time.

    The inherited traffic holds the fleet alone; SUMO's vehicles are external vehicles to it.
    """

    kind = "cosim"

    def __init__(
        self,
        path: Path,
        scenario: SumoScenario[CosimOptions],
        staged: StagedScenario | None,
        types: VehicleTypes,
        ends_with_scenario: bool,
    ) -> None:
        super().__init__(
            scenario.graph,
            Demand(),
            scenario.options,
            fleet=scenario.fleet,
            terrain=scenario.terrain,
            **scenario.clock,
        )
        self._path, self._staged, self._types = path, staged, types
        self._sumo, self._ends_with_scenario = scenario.options.sumo, ends_with_scenario
        self.session = Session(self._sumo, staged, str(path))
        self.mirror: Mirror
        self._is_lost = False

    def close(self) -> None:
        self.session.close()

    def plant_of(self, entity: int) -> "tuple[Plants, int] | None":
        self._start()
        return super().plant_of(self._own_ids.index(entity)) if entity in self._own_ids else None

    def run(self, observers: Iterable[Observer] = ()) -> dict[str, Any]:
        """If an attached SUMO is lost on the way, the run ends there with a warning."""
        self._start()
        try:
            return super().run(observers)
        except SumoLostError as error:
            if self._staged is not None:
                raise
            warn(f"{error}. The results are those at {self.time_s:g} s")
            return self.stats()

    def _reset(self) -> None:
        if self._staged is not None:
            self.close()
            self.session = Session(self._sumo, self._staged, str(self._path))
        elif self.session.has_connected:
            raise InputError("an attached SUMO cannot go back; start it again, and attach anew")
        try:
            self._begin()
        except BaseException:
            self.close()
            raise

    def _begin(self) -> None:
        questions = [wire.get(tc.CMD_GET_SIM_VARIABLE, v) for v in (tc.VAR_TIME, tc.VAR_DELTA_T)]
        questions.append(wire.get(tc.CMD_GET_TL_VARIABLE, tc.TRACI_ID_LIST))
        now_s, self.dt_s, signal_ids = self.session.values(questions)
        if self._ends_with_scenario:
            self.duration_s -= now_s - self.begin_s
        self.begin_s = now_s
        self._modes = ask_modes(self.session)
        self._check_modes()
        known = [id for id in signal_ids if id in self.graph.signal_index]
        self.session.send(b"".join(subscriptions(known)), len)
        super()._reset()
        self.mirror = Mirror(self.traffic, self._types, self._modes)
        self._remote_vehicles: RemoteVehicles | None = None
        if self.fleet:
            self._remote_vehicles = RemoteVehicles(self.fleet, self.mirror.note_ours)
            for departure in self.traffic.departures:
                self.mirror.note_ours(departure.name)
            self.fleet.room.outside = OutsideRoom(self.traffic, self.fleet.cars)
        self._told = Instructions(self.session, self.traffic, self.mirror)
        self._cosim_commands = CosimCommands(self.session, self._handlers, self.mirror, self._told)
        self._own_ids: list[int] = []
        self._lights: dict[str, dict[int, Any]] = {}
        self._colliding: set[frozenset[str]] = set()
        self._collisions = 0
        self._is_lost = self._is_midway = False
        self._apply_step(self._step_sumo(), now_s)
        if self.fleet:
            self.traffic.place_externals(
                np.concatenate([self._nearby_externals(), self.fleet.bodies()])
            )

    def _check_modes(self) -> None:
        if self._modes.is_mesoscopic and self._fleet:
            raise InputError(
                f"{self._path}: a fleet cannot drive among the vehicles of <mesosim>, which have "
                "no lanes; turn that off, or leave out the fleet"
            )
        if self._modes.removes_stuck and not self._modes.keeps_leavers:
            warn(
                f"{self._path}: this SUMO reports the stuck vehicles that it removes as arrived; "
                f"use one that has --{KEEPING}, and give it a step"
            )

    def _advance(self) -> int:
        """Nothing that can be seen changes until SUMO has answered in full."""
        if self._is_midway:
            raise SumoLostError(f"{self._path}: the last step was cut short; reset the episode")
        under_way, self._is_midway = len(self._current), True
        try:
            self._drive_fleet()
            self._told.avoid_closures()
            stepped = self._step_sumo()
        except SumoLostError:
            self._is_lost = True
            raise
        self._apply_step(stepped, round(self.time_s + self.dt_s, 9))
        if self.tours:
            self.tours.settle(self._nearby_externals())
        self._is_midway = False
        return under_way

    def _drive_fleet(self) -> None:
        if self.tours is None:
            self.traffic.closures.reopen(self.time_s)
            return
        room, externals = self.tours.driver.room.outside, self.traffic.externals
        assert room is not None
        room.outsiders = self._told.outsiders(externals[~externals["has_car"]])
        self.tours.drive()
        self._told.slow_down(room.limits_mps)

    def _step_sumo(self) -> _Step:
        if self._remote_vehicles and (commands := self._remote_vehicles.commands()):
            for answer in self.session.send(b"".join(commands), wire.answers):
                if answer.error is not None:
                    warn(f"{self._path}: SUMO could not show a fleet vehicle: {answer.error}")
        report, collisions = self.session.send(wire.step(), read_report), []
        if self._modes.is_mesoscopic:
            poll_vehicles(self.session, report, self.graph)
        if report.simulation[tc.VAR_COLLIDING_VEHICLES_NUMBER]:
            (collisions,) = self.session.values(
                [wire.get(tc.CMD_GET_SIM_VARIABLE, tc.VAR_COLLISIONS)]
            )
        colliders, victims = collisions[1::_COLLISION_FIELDS], collisions[2::_COLLISION_FIELDS]
        ending_early = self._staged.ending_early if self._staged else ()
        removed = self.mirror.query_removed(self.session, report, ending_early)
        if self._modes.removes_collided:
            removed |= {*colliders, *victims}
        fresh = self.mirror.query_new_types(self.session, report)
        return _Step(report, fresh, removed, list(zip(colliders, victims, strict=False)))

    def _apply_step(self, step: _Step, time_s: float) -> None:
        report = step.report
        for id, now in report.signals.items():
            if now != self._lights.get(id):
                state, until_s = now[tc.TL_RED_YELLOW_GREEN_STATE], now[tc.TL_NEXT_SWITCH]
                self.traffic.lights.set_state(self.graph.signal_index[id], state, until_s)
        self._lights = report.signals
        self.mirror.update(report, step.fresh, step.removed, time_s)
        self._expected = report.simulation[tc.VAR_MIN_EXPECTED_VEHICLES]
        if self._remote_vehicles:
            self._remote_vehicles.forget(report.simulation[tc.VAR_ARRIVED_VEHICLES_IDS])
        # Contacts of our own vehicles are counted from their true shapes instead.
        colliding = {
            frozenset(pair)
            for pair in step.collisions
            if all(self.mirror.ids.get(name.encode()) != OURS for name in pair)
        }
        self._collisions += len(colliding - self._colliding)
        self._colliding = colliding

    def _nearby_externals(self) -> Records:
        """SUMO's vehicles near ours, and near where ours are about to get onto the road."""
        assert self.fleet is not None
        traffic = self.traffic
        cars = traffic.sim.cars[self.fleet.cars]
        is_due = traffic.state.due_s[self.fleet.cars] <= traffic.time_s + self.dt_s
        is_off = (cars["status"] == Status.WAITING) | (cars["status"] == Status.TELEPORTING)
        lanes = traffic.sim.legs["first_lane"][cars["leg"][is_due & is_off]]
        places_m = traffic.tables.trips["depart_pos_m"][self.fleet.cars[is_due & is_off]]
        x_m, y_m, _ = self.fleet.fronts(self.fleet.slots)
        parked = cars[cars["status"] == Status.PARKED]
        x_m, y_m = np.r_[x_m, parked["x_m"]], np.r_[y_m, parked["y_m"]]
        if len(lanes):
            poses = self.graph.poses(
                lanes, np.minimum(places_m, self.graph.lanes["length_m"][lanes])
            )
            x_m, y_m = np.r_[x_m, poses[:, 0]], np.r_[y_m, poses[:, 1]]
        return self.mirror.externals_near(x_m, y_m) if len(x_m) else NO_EXTERNALS

    def _finished(self) -> bool:
        most = self._modes.most_teleports
        if self._is_lost or (most >= 0 and self.mirror.tables.vehicles["teleports"].sum() > most):
            return True
        return self._expected == 0 and not self._runs_to_end and super()._finished()

    @property
    def _runs_to_end(self) -> bool:
        """As SUMO alone does, where an empty road is not the end of all that is asked for."""
        has_more = self._staged and (self._staged.adds_vehicles or self._sumo.outputs)
        return bool(has_more) and self.duration_s < math.inf

    def _states(self) -> Records:
        if not self.fleet:
            return self.mirror.states
        self._own_ids += map(self.mirror.add_entity, self.traffic.entities()[len(self._own_ids) :])
        own = self.fleet.states()
        own["id"] = np.array(self._own_ids, np.int32)[own["id"]]
        return np.concatenate([self.mirror.states, own], dtype=EntityState.dtype)

    def _entities(self) -> list[Entity]:
        return self.mirror.entities

    def _totals(self) -> dict[str, Any]:
        totals = results.totals(self.mirror, self.traffic, super()._totals())
        totals["collisions"] += self._collisions
        return {**totals, "recoveries": self.session.recoveries, "lost": self._is_lost}

    def _vehicles(self) -> Columns:
        return results.trip_table(self.mirror, super()._vehicles(), self.time_s)

    def _commands(self) -> Mapping[str, Callable[..., None]]:
        return self._cosim_commands.by_name()

    def _reports(self) -> Mapping[str, Callable[[Path], None]]:
        return {
            "tripinfo": lambda path: write_tripinfo(path, self._vehicles()),
            "edges": lambda path: write_table(
                path, edge_table(self.traffic, self.mirror.tables.track_totals)
            ),
        }
