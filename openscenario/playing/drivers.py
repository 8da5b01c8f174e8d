"""Who drives each entity when it is not the script alone: a plant's driver, the stand-in for a
controller, or someone outside."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Records
from navsim.control.orders import Order
from openscenario.kernels.drivers.cruise import Cruise, CruiseSettings, StopLine, cruise
from openscenario.kernels.records import NOBODY
from openscenario.playing.state import ScenarioState
from openscenario.reading.controllers import Controller
from plant.vehicle import Vehicle, load_vehicle
from roadnet.opendrive.kernels.tables import Pose

if TYPE_CHECKING:
    from openscenario.playing.physics import Physics

SCRIPTED = "scripted"
_STAND_IN = "ugv"
"""The vehicle that carries a pedestrian or an object that is driven from outside."""


class Drivers:
    def __init__(
        self,
        state: ScenarioState,
        vehicles: Sequence[Vehicle | None],
        plants: Sequence[str],
        controllers: bool,
        ledgers: Records,
    ) -> None:
        self._state, self._vehicles, self._plants, self._ledgers = state, vehicles, plants, ledgers
        self._controllers = controllers
        specs = state.context.entities.specs
        self._assigned = [list(spec.controllers) for spec in specs]
        self.stand_ins: list[str | None] = [None] * len(specs)
        """By entity, the last that has driven it in place of a controller."""
        self._settings = CruiseSettings.zeros(len(specs))
        self._engaged = np.zeros(len(specs), np.bool_)
        self._caps_mps = np.full(len(specs), math.inf)
        self._scouts = Pose.zeros(1)
        self._cruise: Cruise | None = None
        self._overrides: dict[int, dict[str, float]] = {}
        self._outside: set[int] = set()
        self._begun = False
        self.physics: Physics | None = None

    def begin(self) -> None:
        """Take over from the state that Init has set up."""
        self._begun = True
        for entity, plant in enumerate(self._plants):
            if plant != SCRIPTED:
                self._give_plant(entity)
            if plant != SCRIPTED or self._engaged[entity]:
                self.moved(entity)
        for entity in self._overrides:
            self.override(entity, {})

    def is_scripted(self, entity: int) -> bool:
        return self._plants[entity] == SCRIPTED and not self._engaged[entity]

    def moved(self, entity: int) -> None:
        """Take note that an entity has been placed, removed or hitched."""
        if self._begun:
            if self.physics:
                self.physics.restart(entity)
            self._update_authority(entity)

    # The scenario's controllers.

    def assign(self, entity: int, controller: Controller) -> None:
        others = [each for each in self._assigned[entity] if each.name != controller.name]
        self._assigned[entity] = [*others, controller]
        if self._engaged[entity]:
            self.engage(entity, controller)

    def activate(self, entity: int, on: bool, name: str) -> None:
        """Switch the controller of that name, or else the one assigned last."""
        assigned = self._assigned[entity] if on and self._controllers else []
        named = [each for each in assigned if each.name == name] or assigned
        self.engage(entity, named[-1] if named else None)

    def engage(self, entity: int, controller: Controller | None) -> None:
        self._engaged[entity] = controller is not None
        if controller:
            self.stand_ins[entity], self._settings[entity] = controller.stand_in, controller[2:]
            self._cruise = self._cruise or self._new_cruise()
        if self._begun:
            self._update_authority(entity)

    def override(self, entity: int, inputs: Mapping[str, float]) -> None:
        """Hold pedals or the steering, or with NaN let go of them."""
        merged = {**self._overrides.get(entity, {}), **inputs}
        held = {name: value for name, value in merged.items() if not math.isnan(value)}
        if not self._controllers or not (held or entity in self._overrides):
            return
        self._overrides[entity] = held
        if self._begun and entity not in self._outside:
            brakes = [held[name] for name in ("brake", "parking_brake") if name in held]
            order = Order(
                steer_rad=held.get("steer_rad"),
                throttle=held.get("throttle"),
                brake=max(brakes, default=None),
            )
            self._hand_over(entity, order, "steer_rad" in held, order.pedals)

    # Control from outside.

    def control(self, entity: int, order: Order) -> None:
        self._outside.add(entity)
        self._hand_over(entity, order, steers=True, paces=True)

    def release(self, entity: int) -> None:
        self._outside.discard(entity)
        self._hand_over(entity, Order(), steers=False, paces=False)
        self.override(entity, {})

    # A tick.

    def govern(self) -> None:
        if self._cruise and self._begun:
            state = self._state
            state.call(cruise, state.world, state.entities, self._cruise, self._scouts)

    def drive(self, dt_s: float) -> None:
        if self.physics:
            self.physics.step(dt_s, self._caps_mps)

    def _hand_over(self, entity: int, order: Order, steers: bool, paces: bool) -> None:
        if steers or paces:
            self._give_plant(entity)
        if self.physics:
            self.physics.hand_over(entity, order, steers, paces)
            if not (steers or paces) and self._plants[entity] == SCRIPTED:
                self.physics.unbind(entity)
        self._update_authority(entity)

    def _give_plant(self, entity: int) -> None:
        if self.physics is None:
            from openscenario.playing.physics import Physics

            self.physics = Physics(self._state, self._ledgers)
        plant = "kinematic" if self._plants[entity] == SCRIPTED else self._plants[entity]
        vehicle = self._vehicles[entity]
        self.physics.bind(entity, vehicle or load_vehicle(_STAND_IN), plant, vehicle is not None)

    def _update_authority(self, entity: int) -> None:
        actor = self._state.actors[entity]
        actor["plant_driven"] = bool(self.physics and self.physics.drives(entity))
        actor["speed_controlled"] = actor["plant_driven"] or self._engaged[entity]
        if not actor["speed_controlled"]:
            self._state.longitudinal[entity]["wanted_mps"] = actor["speed_mps"]

    def _new_cruise(self) -> Cruise:
        road_manager, lights = self._state.context.road_manager, self._state.lights
        lines = StopLine.zeros((len(road_manager.tables.lanes), 2))
        lines["light"] = NOBODY
        for row, road in enumerate(road_manager.roads):
            for signal in (signal for signal in road.signals if signal.is_traffic_light):
                s_m = min(max(signal.s_m, 0.0), road.length_m)
                for lane in road.sections[road.section_holding(s_m)].lanes.values():
                    if signal.governs(lane, lane.with_s):
                        place = (road_manager.lane_row(row, lane.id, s_m) or 0, int(lane.with_s))
                        lines[place] = (s_m, lights.rows[signal.id])
        nearby = np.zeros(len(self._state.actors), np.int32)
        return Cruise(self._engaged, self._settings, self._caps_mps, lines, lights.stops, nearby)
