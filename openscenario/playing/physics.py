"""Moves entities with plants, and notes where those could not follow the script."""

from dataclasses import dataclass

import numpy as np

from navcore.arrays import Floats, Records
from navsim.control.orders import Order
from openscenario.kernels.drivers.driving import PREVIEW_POINTS, Cause, PlantBinding, command_plants
from openscenario.kernels.drivers.grounding import adopt_states, lay_roads
from openscenario.kernels.records import NOBODY, LongitudinalKind
from openscenario.playing.state import ScenarioState
from plant.constants import ROAD_GRIP
from plant.plants import Plants
from plant.records import OK, STATUSES
from plant.tracking.preview import new_preview
from plant.vehicle import Vehicle
from roadnet.opendrive.kernels.coordinates import facing
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose

_CAUSES = {
    Cause.BRAKING: "could not slow down as fast as the script asks",
    Cause.POWER: "could not gain or hold the script's speed",
    Cause.CORNERING: "had to slow down for a curve",
    Cause.STEERING: "could not keep to the script's line",
}


@dataclass
class Shortfall:
    """A stretch of time in which an entity did not follow the script."""

    entity: int
    cause: str
    description: str
    from_s: float
    x_m: float
    y_m: float
    to_s: float | None = None
    speed_error_mps: float = 0.0
    offset_error_m: float = 0.0


class Physics:
    def __init__(self, state: ScenarioState, ledgers: Records) -> None:
        self._state, self._ledgers = state, ledgers
        self.plants = Plants(planes=True, grip=ROAD_GRIP)
        self._bindings = PlantBinding.zeros(0)
        self._slots: dict[int, int] = {}
        self._unbound: set[int] = set()
        """Entities whose plant served only while someone outside drove them."""
        self._metered = np.zeros(0, np.bool_)
        self._scouts = Pose.zeros(1)
        self._preview = new_preview(PREVIEW_POINTS)
        self._shortfalls: list[Shortfall] = []
        self._open: dict[int, Shortfall] = {}
        self._causes = self._statuses = np.zeros(0, np.int8)

    def bind(self, entity: int, vehicle: Vehicle, plant: str, metered: bool) -> None:
        """Give an entity a plant, unless it has one. Its energy counts if it is `metered`."""
        if entity in self._slots and entity not in self._unbound:
            return
        if entity not in self._slots:
            self._slots[entity] = int(self.plants.add(vehicle, plant)[0])
            binding = PlantBinding.one(
                entity=entity, static_stability=vehicle.static_stability_factor
            )
            self._bindings = np.append(self._bindings, binding).astype(PlantBinding.dtype)
            self._metered = np.append(self._metered, metered)
            self._causes, self._statuses = (np.append(a, 0) for a in (self._causes, self._statuses))
        self._unbound.discard(entity)
        if metered:
            self.plants.ledgers[self._slots[entity]] = self._ledgers[entity]
        self.restart(entity)

    def change_vehicle(self, entity: int, vehicle: Vehicle) -> None:
        """Its plant, if it has one, carries on as that vehicle and keeps its ledger."""
        if entity in self._slots:
            index = self.plants.vehicle_index(vehicle)
            self.plants.states[self._slots[entity]]["vehicle"] = index
            self.restart(entity)

    def drives(self, entity: int) -> bool:
        return entity in self._slots and bool(self.plants.states[self._slots[entity]]["active"])

    def restart(self, entity: int) -> None:
        """Put an entity's plant where the entity is."""
        if entity not in self._slots:
            return
        slot, actor = self._slots[entity], self._state.actors[entity]
        free = actor["present"] and actor["tow"] == NOBODY and entity not in self._unbound
        self.plants.states[slot]["active"] = free
        if free:
            self._lay_roads(slot, slot + 1)
            pose = actor["pose"]
            self.plants.place(
                slot, pose["x_m"], pose["y_m"], pose["heading_rad"], actor["speed_mps"]
            )

    def plant_of(self, entity: int) -> tuple[Plants, int] | None:
        return (self.plants, self._slots[entity]) if self.drives(entity) else None

    def unbind(self, entity: int) -> None:
        """Give an entity back to the script, which has it parallel to its lane."""
        if not self.drives(entity):
            return
        self._unbound.add(entity)
        self.restart(entity)
        pose = self._state.actors[entity]["pose"]
        if pose["road"] != NO_ROAD:
            pose["yaw_rad"] = 0.0 if facing(pose["yaw_rad"]) > 0 else np.pi

    def hand_over(self, entity: int, order: Order, steers: bool, paces: bool) -> None:
        """Let an order steer or pace an entity. What it gives up, the script takes on as it is."""
        if entity not in self._slots:
            return
        slot, actor = self._slots[entity], self._state.actors[entity]
        binding, pose, pace = self._bindings[slot], actor["pose"], self._state.longitudinal[entity]
        if binding["hand_steers"] and not steers and pose["road"] != NO_ROAD:
            self._state.lateral[entity]["left_m"] = facing(pose["yaw_rad"]) * pose["offset_m"]
        if binding["hand_paces"] and not paces and int(pace["kind"]) == LongitudinalKind.NONE:
            pace["wanted_mps"] = actor["speed_mps"]
        binding["hand_steers"], binding["hand_paces"] = steers, paces
        order.write(self.plants.commands[slot])

    def step(self, dt_s: float, caps_mps: Floats) -> None:
        state, fleet, bindings = self._state, self.plants.fleet, self._bindings
        self._lay_roads(0, len(bindings))
        command_plants(
            state.world, state.entities, fleet, bindings, caps_mps, self._scouts, self._preview
        )
        self.plants.step(dt_s)
        adopt_states(state.world, state.entities, fleet, bindings)
        booked = self._metered & fleet.states["active"]
        self._ledgers[bindings["entity"][booked]] = fleet.ledgers[booked]
        self._note_changes()

    def fill_channels(self, states: Records) -> None:
        """Add what only plants know to the `EntityState` of those in the scene."""
        active = self.plants.states["active"]
        rows = states["id"].searchsorted(self._bindings["entity"][active])
        for channel in ("steer_rad", "tire_use", "load_transfer"):
            states[channel][rows] = self.plants.states[channel][active]

    def shortfalls(self) -> list[Shortfall]:
        for slot in self._open:
            self._update(slot)
        return self._shortfalls

    def _lay_roads(self, first: int, stop: int) -> None:
        state, fleet = self._state, self.plants.fleet
        lay_roads(
            state.world, state.entities, fleet, self._bindings, first, stop, state.friction_scale,
            self._scouts,
        )  # fmt: skip

    def _note_changes(self) -> None:
        causes, statuses = self._bindings["cause"], self.plants.states["status"]
        for slot in np.flatnonzero(causes != self._causes).tolist():
            if slot in self._open:
                self._update(slot)
                self._open.pop(slot).to_s = self._state.time_s
            if cause := Cause(causes[slot]):
                self._open[slot] = self._begin(slot, cause.name.lower(), _CAUSES[cause])
        for slot in np.flatnonzero((statuses != self._statuses) & (statuses != OK)).tolist():
            status = STATUSES[statuses[slot]]
            self._begin(slot, status, f"stopped: {status.replace('_', ' ')}")
        self._causes, self._statuses = causes.copy(), statuses.copy()

    def _begin(self, slot: int, cause: str, description: str) -> Shortfall:
        state, entity = self.plants.states[slot], int(self._bindings[slot]["entity"])
        place = (float(state["x_m"]), float(state["y_m"]))
        self._shortfalls.append(Shortfall(entity, cause, description, self._state.time_s, *place))
        return self._shortfalls[-1]

    def _update(self, slot: int) -> None:
        shortfall, binding = self._open[slot], self._bindings[slot]
        shortfall.speed_error_mps = float(binding["speed_error_mps"])
        shortfall.offset_error_m = float(binding["offset_error_m"])
