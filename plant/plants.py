"""The one plant interface: a batch of vehicles of any types, each on any kind of plant."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats, Ints, Record, Records
from navcore.errors import InputError, suggest
from navcore.kernels.jit import kernel
from navcore.kernels.threads import run_ranges
from navcore.limits import Limit
from plant import contact
from plant.constants import OFF_ROAD_GRIP
from plant.dynamics.roughness import roughness_tile
from plant.energy.model import Ledger
from plant.energy.setup import blank, energy_model
from plant.kinematic import step_kinematic
from plant.readings import absent_wheels, as_axles, read_motion, read_wheels
from plant.records import (
    BICYCLE,
    KINEMATIC,
    PLANT_KINDS,
    STATUSES,
    WHEELS,
    Command,
    Fleet,
    Plane,
    PlantModel,
    State,
    grown,
)
from plant.vehicle import Vehicle, VehicleLike, load_vehicle
from terrain.heights import level_ground
from terrain.records import Ground

if TYPE_CHECKING:
    from plant.dynamics.batch import DynamicBatch
    from plant.dynamics.records import Dynamics

MAX_VEHICLES = Limit("plant_vehicles", 5_000_000, "vehicles in one batch of plants")
MAX_GRIP = 5.0
MAX_STEP_S = 60.0
SUBSTEP_S, SHORTEST_SUBSTEP_S = 0.005, 1e-5
KINEMATIC_GRAIN, DYNAMIC_GRAIN = 1024, 16
"""The fewest vehicles that are worth a thread."""


def plant_kind(name: str) -> int:
    """The index of a plant's name in `PLANT_KINDS`."""
    if name.lower() not in PLANT_KINDS:
        raise InputError(f"plant '{name}' is unknown; {suggest(name, PLANT_KINDS)}")
    return PLANT_KINDS.index(name.lower())


class OutsidePlant(Protocol):
    """A model that moves one slot's vehicle in place of its own plant: see `Plants.outside`."""

    def step(self, plants: "Plants", slot: int, dt_s: float) -> None:
        """Read the slot's command, and write its state and its ledger."""

    def wheels(self) -> Records:
        """Four `WheelReading`s."""

    def close(self) -> None: ...


class Plants:
    """Vehicles in numbered slots. Write `commands`, call `step`, read `states` and `ledgers`.

    The ground is a raster (`Terrain.ground(surface)`), level by default. With `planes=True` the
    caller fills `planes[slot, wheel]` before each step instead. `grip` holds wherever the ground
    gives none. `add` may move the arrays, so read `fleet` again after it.

    Dynamic plants split a step into substeps of `substep_s`, or shorter ones where a vehicle
    needs them. `roughness` adds bumps of an ISO 8608 class, "a" to "h", which `full` feels.
    """

    def __init__(
        self,
        ground: Ground | None = None,
        *,
        planes: bool = False,
        grip: float = OFF_ROAD_GRIP,
        substep_s: float = SUBSTEP_S,
        roughness: str | None = None,
        seed: int = 0,
    ) -> None:
        if not 0 < grip <= MAX_GRIP:
            raise InputError(f"grip is {grip}; give a friction coefficient up to {MAX_GRIP:g}")
        if not substep_s >= SHORTEST_SUBSTEP_S:
            raise InputError(f"substep_s is {substep_s}; give {SHORTEST_SUBSTEP_S:g} s or more")
        self.ground = level_ground() if ground is None else ground
        self.vehicles: list[Vehicle] = []
        self.outside: dict[int, OutsidePlant] = {}
        """By slot: the models that `step` calls in place of those slots' own plants."""
        self._grip = grip
        self._has_planes = planes
        self._substep_s = substep_s
        self._roughness_m = None if roughness is None else roughness_tile(roughness, seed)
        self._dynamic: DynamicBatch | None = None
        self._indices: dict[str, int] = {}
        self._kinds: set[int] = set()
        self._free: list[int] = []
        self._count = 0
        self._models = PlantModel.zeros(0)
        self._stores: dict[str, Records] = {}
        for name, kind in (("states", State), ("commands", Command), ("ledgers", Ledger)):
            self._add_store(name, kind)
        if planes:
            self._add_store("planes", Plane, WHEELS)
        self._resize(0)

    def __len__(self) -> int:
        """The number of slots, in use or not."""
        return self._count

    @property
    def states(self) -> Records:
        return self.fleet.states

    @property
    def commands(self) -> Records:
        return self.fleet.commands

    @property
    def ledgers(self) -> Records:
        return self.fleet.ledgers

    @property
    def planes(self) -> Records:
        return self.fleet.planes

    def vehicle_index(self, vehicle: VehicleLike) -> int:
        """A vehicle type's row in `fleet.models`, which is added if it is new."""
        vehicle = load_vehicle(vehicle)
        for index, known in enumerate(self.vehicles):
            if known is vehicle:
                return index
        key = vehicle.model_dump_json()
        if key not in self._indices:
            self._indices[key] = len(self.vehicles)
            self.vehicles.append(vehicle)
            self._models = grown(self._models, len(self.vehicles))
            self._models[-1] = _plant_model(vehicle, self._grip)
            self._resize(self._count)
        return self._indices[key]

    def add(
        self,
        vehicle: VehicleLike,
        plant: str = "kinematic",
        x_m: ArrayLike = 0.0,
        y_m: ArrayLike = 0.0,
        heading_rad: ArrayLike = 0.0,
        speed_mps: ArrayLike = 0.0,
    ) -> Ints:
        """Start one vehicle for each pose (of the rear axle), and give their slots."""
        kind, index = plant_kind(plant), self.vehicle_index(vehicle)
        poses = _poses(x_m, y_m, heading_rad, speed_mps)
        self._use(kind)
        slots = self._take_slots(len(poses))
        self.states["kind"][slots], self.states["vehicle"][slots] = kind, index
        if self._has_planes:
            self.planes[slots] = Plane.one(grip=math.nan, rolling=math.nan)
        _start_all(self.fleet, self.ground, slots, poses)
        return slots

    def place(
        self, slot: int, x_m: float, y_m: float, heading_rad: float, speed_mps: float = 0.0
    ) -> None:
        """Move a vehicle by hand, keeping its ledger."""
        pose = _poses(x_m, y_m, heading_rad, speed_mps)[0]
        contact.place(self.fleet, self.ground, self._checked(slot), *pose)

    def restart(
        self,
        slot: ArrayLike,
        x_m: ArrayLike,
        y_m: ArrayLike,
        heading_rad: ArrayLike,
        speed_mps: ArrayLike = 0.0,
    ) -> None:
        """Begin a new journey in one slot or several, with a clear ledger and the first charge."""
        slots, poses = self._all_checked(slot).flatten(), _poses(x_m, y_m, heading_rad, speed_mps)
        if len(poses) != len(slots):
            raise InputError(f"there are {len(poses)} poses for {len(slots)} slots; give one each")
        _start_all(self.fleet, self.ground, slots, poses)

    def remove(self, slot: int) -> None:
        """Stop stepping a vehicle, and let `add` reuse its slot."""
        self.states["active"][self._checked(slot)] = False
        if slot in self.outside:
            self.outside.pop(slot).close()
        if slot not in self._free:
            self._free.append(int(slot))

    def step(self, dt_s: float) -> None:
        """Advance every active vehicle, on all threads."""
        if not 0 < dt_s <= MAX_STEP_S:
            raise InputError(f"the step is {dt_s} s; give one above 0 and up to {MAX_STEP_S:g} s")
        run_ranges(lambda first, stop: self.step_range(dt_s, first, stop), self._count, self.grain)

    def step_range(self, dt_s: float, first: int, stop: int) -> None:
        """Advance the slots from `first` up to `stop` on this thread. Threads may do so at once
        for ranges that do not overlap."""
        first, stop = max(first, 0), min(stop, self._count)
        for slot in sorted(slot for slot in self.outside if first <= slot < stop):
            self._step_own(dt_s, first, slot)
            self.outside[slot].step(self, slot, float(dt_s))
            first = slot + 1
        self._step_own(dt_s, first, stop)

    def _step_own(self, dt_s: float, first: int, stop: int) -> None:
        if KINEMATIC in self._kinds:
            step_kinematic(self.fleet, self.ground, float(dt_s), first, stop)
        if self._dynamic:
            self._dynamic.step(self.fleet, self.ground, self._kinds, float(dt_s), first, stop)

    @property
    def dynamics(self) -> "Dynamics":
        """What `step_planar` and `step_full` take beside `fleet`, for kernels that call them."""
        if self._dynamic is None:
            raise InputError("no vehicle is on a dynamic plant; use bicycle, planar or full")
        return self._dynamic.arrays

    def substep_s(self, slot: int) -> float:
        """The longest substep of a vehicle's plant; infinite for the kinematic one."""
        state = self.states[self._checked(slot)]
        if state["kind"] == KINEMATIC:
            return math.inf
        return float(self.dynamics.chassis["substep_s"][state["vehicle"], state["kind"]])

    def wheels(self, slot: int) -> Records:
        """A copy of a vehicle's `WheelReading`s: FL, FR, RL, RR, or the bicycle's two axles."""
        kind = self.states["kind"][self._checked(slot)]
        if slot in self.outside:
            return self.outside[slot].wheels().copy()
        if kind == KINEMATIC:
            raise InputError("the kinematic plant has no wheels; use bicycle, planar or full")
        wheels = read_wheels(self.fleet, self.dynamics, np.array([slot]))[0]
        return as_axles(wheels) if kind == BICYCLE else wheels

    def wheels_of(self, slots: ArrayLike) -> Records:
        """Four `WheelReading`s for each slot. A wheel of the bicycle has half of its axle's load,
        forces and torques, and those of the kinematic plant are NaN."""
        slots = self._all_checked(slots).ravel()
        wheels, has_own = absent_wheels(len(slots)), self.states["kind"][slots] != KINEMATIC
        if has_own.any():
            wheels[has_own] = read_wheels(self.fleet, self.dynamics, slots[has_own])
        for slot, model in self.outside.items():
            wheels[slots == slot] = model.wheels()
        return wheels

    def motion(self, slots: ArrayLike) -> Records:
        """A copy of the `Motion` of one slot or of several: yaw rate, accelerations, sideslip."""
        return read_motion(self.fleet, self._all_checked(slots))[()]

    @property
    def is_kinematic(self) -> bool:
        """Whether `step_kinematic` is all that a step does."""
        return self._dynamic is None and not self.outside

    @property
    def grain(self) -> int:
        """The fewest slots that are worth a thread."""
        return KINEMATIC_GRAIN if self._kinds <= {KINEMATIC} else DYNAMIC_GRAIN

    def report(self, slot: int) -> dict[str, Any]:
        """A vehicle's state as plain data, without the quantities that its plant lacks."""
        state = self.states[self._checked(slot)]
        values = dict(zip(State.dtype.names or (), state.item(), strict=True))
        values.update(
            vehicle=self.vehicles[values["vehicle"]].name,
            plant=PLANT_KINDS[values.pop("kind")],
            status=STATUSES[values["status"]],
        )
        return {name: value for name, value in values.items() if value == value}

    def save(self) -> dict[str, Any]:
        """Copies of all that changes, as arrays, for `restore`."""
        if self.outside:
            raise InputError("the state of an outside plant cannot be saved; use a built-in one")
        saved = {name: store[: self._count].copy() for name, store in self._stores.items()}
        return {**saved, "free": np.array(self._free, np.int64)}

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Go back to a `save` of this batch, or of one that was given the same vehicle types."""
        states = saved["states"]
        if len(states) and not 0 <= states["vehicle"].min() <= states["vehicle"].max() < len(
            self.vehicles
        ):
            raise InputError("the saved state has vehicle types that this batch lacks; add them")
        for kind in np.unique(states["kind"]):
            self._use(int(kind))
        self._resize(len(states))
        for name in self._stores.keys() & saved.keys():
            self._stores[name][: self._count] = saved[name]
        self._free = saved["free"].tolist()

    def _use(self, kind: int) -> None:
        self._kinds.add(kind)
        if kind != KINEMATIC and self._dynamic is None:
            from plant.dynamics.batch import DynamicBatch

            self._dynamic = DynamicBatch(self._substep_s, self._roughness_m)
            for name, record in DynamicBatch.STORES:
                self._add_store(name, record)
            self._resize(self._count)

    def _checked(self, slot: int) -> int:
        if not 0 <= slot < self._count:
            raise InputError(f"there is no slot {slot}; this batch has {self._count}")
        return int(slot)

    def _all_checked(self, slots: ArrayLike) -> Ints:
        slots = np.asarray(slots, np.int64)
        for slot in slots[(slots < 0) | (slots >= self._count)][:1]:
            self._checked(slot)
        return slots

    def _add_store(self, name: str, kind: type[Record], *shape: int) -> None:
        capacity = len(self._stores.get("states", ()))
        self._stores[name] = kind.zeros((capacity, *shape))

    def _take_slots(self, count: int) -> Ints:
        reused = [self._free.pop() for _ in range(min(count, len(self._free)))]
        before = self._count
        self._resize(before + count - len(reused))
        return np.r_[np.array(reused, np.int64), np.arange(before, self._count)]

    def _resize(self, count: int) -> None:
        MAX_VEHICLES.check(count, "plants")
        if count > len(self._stores["states"]):
            capacity = max(count, 2 * len(self._stores["states"]))
            self._stores = {name: grown(store, capacity) for name, store in self._stores.items()}
        self._count = count
        rows = {name: store[:count] for name, store in self._stores.items()}
        planes = rows.get("planes", Plane.zeros((0, WHEELS)))
        self.fleet = Fleet(self._models, rows["states"], rows["commands"], rows["ledgers"], planes)
        if self._dynamic:
            self._dynamic.attach(self.vehicles, rows)


def _poses(*columns: ArrayLike) -> Floats:
    try:
        arrays = np.broadcast_arrays(*(np.asarray(column, float) for column in columns))
    except (TypeError, ValueError):
        raise InputError(
            "x, y, heading and speed must be numbers, or lists of one length"
        ) from None
    poses = np.column_stack([array.ravel() for array in arrays])
    if not np.isfinite(poses).all():
        raise InputError("a vehicle's x, y, heading or speed is not a finite number; check them")
    return poses


def _plant_model(vehicle: Vehicle, grip: float) -> PlantModel:
    model = blank(PlantModel)
    for name in (
        "wheelbase_m", "track_m", "length_m", "width_m", "centre_ahead_m", "max_steer_rad",
        "max_steer_rate_rps",
    ):  # fmt: skip
        model[name] = getattr(vehicle, name)
    model.cg_ahead_m = (1 - vehicle.rear_load_share) * vehicle.wheelbase_m
    model.cg_height_m = vehicle.laden_cg_height_m
    model.default_grip = grip
    model.front_stiffness, model.rear_stiffness = vehicle.cornering_stiffnesses
    model.radius_m, brakes = vehicle.tyres.radius_m, vehicle.brakes
    model.most_brake_nm[:] = np.repeat([brakes.front_torque_nm, brakes.rear_torque_nm], 2)
    model.energy = energy_model(vehicle)
    return model


@kernel
def _start_all(fleet: Fleet, ground: Ground, slots: Ints, poses: Floats) -> None:
    for i, slot in enumerate(slots):
        contact.start(fleet, ground, slot, poses[i, 0], poses[i, 1], poses[i, 2], poses[i, 3])
