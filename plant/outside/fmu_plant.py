"""An outside FMU as a vehicle's plant."""

import cmath
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from plant.environment import Environment
from plant.outside import contact
from plant.outside import variables as names
from plant.outside.fmu import STAND_IN, FmuFile, FmuPlantSettings, Port
from plant.outside.pedals import PedalDriver
from plant.plants import Plants
from plant.readings import WheelReading
from plant.records import DIVERGED, EMPTY, EMPTY_DECEL_MPS2, OK, STATUSES, WHEELS, Plane
from plant.vehicle import Vehicle

if TYPE_CHECKING:
    from plant.outside.instance import Instance

SAME_SPEED_MPS, STOPPED_MPS = 0.1, 0.01
SAME_HEIGHT_M, SAME_GRIP = 0.5, 0.01
_INPUTS = (*names.COMMAND, *names.GROUND, *names.PLANES)
_OUTPUTS = (*names.STATE, "energy_kj", "status")
_PLACE = names.START[:3]
_PEDALS = ("command.throttle", "command.brake")


class FmuPlant:
    """An FMU that moves vehicles in place of their plants. Keywords are `FmuPlantSettings`."""

    def __init__(self, path: PathLike, **settings: Any) -> None:
        self.settings = FmuPlantSettings(**settings)
        known = (*names.START, *_INPUTS, *_OUTPUTS, *names.WHEEL_OUTPUTS)
        file = self.file = FmuFile(path, self.settings, known)
        self.starts = file.ports(names.START, "parameter", "input")
        self.inputs = file.ports(_INPUTS, "input")
        self.outputs = file.ports(_OUTPUTS, "output", "local")
        self.wheel_outputs = file.ports(names.WHEEL_OUTPUTS, "output", "local")
        self.takes_place = self.starts.keys() >= set(_PLACE)
        if not self.takes_place:
            self.starts = {name: port for name, port in self.starts.items() if name not in _PLACE}
        self._check()
        file.warn_of_loose_inputs([*self.starts.values(), *self.inputs.values()])
        setup = file.resource(names.SETUP_FILE)
        own = setup if isinstance(setup, dict) else {}
        self.vehicle = Vehicle.checked(own["vehicle"], file.name) if "vehicle" in own else None
        """What it holds, if navsim exported it."""
        self.kind = str(own.get("plant", STAND_IN))

    def unfelt(self, vehicle: Vehicle) -> str:
        """In words: this vehicle's load and weather, where the FMU has not got the same.
        The road's state reaches it through the ground."""
        held = self.vehicle
        theirs = {"payload_kg": 0.0, **dict(held.environment if held else Environment())}
        if held:
            theirs |= {"payload_kg": held.payload_kg, "wheelbase_m": held.wheelbase_m}
        ours = dict(vehicle) | dict(vehicle.environment)
        return ", ".join(key for key in theirs if key != "road_state" and ours[key] != theirs[key])

    def take_over(self, plants: Plants, slot: int) -> None:
        """From now on an instance of its own moves the vehicle in this slot."""
        plants.report(slot)  # which refuses a slot that does not exist
        if before := plants.outside.get(slot):
            before.close()
        plants.outside[int(slot)] = _Vehicle(self)

    def require(self, wanted: tuple[str, ...] | list[str], purpose: str = "") -> None:
        for name in wanted:
            if name not in self.inputs:
                raise self.file.lacks(name, "input", purpose)

    def _check(self) -> None:
        for name in names.POSE:
            if name not in self.outputs:
                raise self.file.lacks(name, "output")
        self.require(["command.steer_rad"])
        if "command.accel_mps2" not in self.inputs:
            self.require(_PEDALS, ", nor 'command.accel_mps2'")
        if "ground.x_m[1]" in self.inputs and not self.takes_place:
            raise self.file.lacks("start.x_m", "parameter", ", which places it on that ground")
        fed = {port.name for port in (self.starts | self.inputs).values()}
        for port, _ in self.file.parameters:
            if port.name in fed:
                raise InputError(
                    f"{self.file.name}: '{port.name}' comes from the vehicle and its ground; "
                    "take it out of 'parameters'"
                )


class _Vehicle:
    """The `OutsidePlant` of one slot. Plane vectors are complex numbers."""

    def __init__(self, plant: FmuPlant) -> None:
        self._plant, self._planes = plant, Plane.zeros(WHEELS)
        self._instance: Instance | None = None
        self._told: set[str] = set()

    def step(self, plants: Plants, slot: int, dt_s: float) -> None:
        state = plants.states[slot]
        stands = state["status"] == EMPTY and state["speed_mps"] == 0
        if not state["active"] or state["status"] > EMPTY or stands:
            return
        contact.read_ground(plants.fleet, plants.ground, slot, self._planes)
        ground = {f"ground.{field}": float(state[field]) for field in names.GROUND_FIELDS}
        ground |= names.flattened("ground", self._planes, names.PLANE_FIELDS)
        if state["placed"] or self._instance is None:
            self._instance = self._started(plants, slot, ground)
        values = ground | self._command(plants, slot, dt_s)
        if math.isnan(sum(values.values())):
            return _halt(state, DIVERGED)
        self._instance.step(_fed(self._plant.inputs, values), dt_s)
        given = self._instance.read(self._plant.outputs)
        if not math.isfinite(sum(given.values())):
            return _halt(state, DIVERGED)
        self._move(plants, slot, given, dt_s)
        self._compare(plants, slot, given)
        self._set_status(plants, slot, given)

    def wheels(self) -> Records:
        given = self._instance.read(self._plant.wheel_outputs) if self._instance else {}
        values = np.array([given.get(name, math.nan) for name in names.WHEEL_OUTPUTS])
        return values.reshape(-1, WHEELS).T.copy().view(WheelReading.dtype)[:, 0]

    def close(self) -> None:
        if self._instance:
            self._instance.close()

    def _started(self, plants: Plants, slot: int, ground: dict[str, float]) -> "Instance":
        """An FMU that cannot be told where to start has its motion carried there."""
        from plant.outside.instance import Instance

        self.close()
        plant, state = self._plant, plants.states[slot]
        heading_rad, speed_mps = float(state["heading_rad"]), float(state["speed_mps"])
        place = complex(state["x_m"], state["y_m"])
        place += cmath.rect(plant.settings.position_ahead_m, heading_rad)
        start = place.real, place.imag, heading_rad, speed_mps, float(state["grip"])
        values = dict(zip(names.START, start, strict=True)) | ground
        instance = Instance(plant.file, 0.0, _fed(plant.starts | plant.inputs, values))
        given = instance.read(plant.outputs)
        is_off = abs(given["speed_mps"] - speed_mps) > SAME_SPEED_MPS
        if is_off and "start.speed_mps" not in plant.starts:
            purpose = f" with which to start at {speed_mps:.3g} m/s"
            raise plant.file.lacks("start.speed_mps", "parameter", purpose)
        self._turn_rad, self._shift_m = 0.0, 0j
        if not plant.takes_place:
            self._turn_rad = heading_rad - given["heading_rad"]
            self._shift_m = place - self._place(given)
        self._first = state.copy()
        self._first_z_m, self._energy_kj = given.get("z_m", 0.0), given.get("energy_kj", 0.0)
        self._driver, state["placed"] = PedalDriver(), False
        vehicle = plants.vehicles[state["vehicle"]]
        if keys := plant.unfelt(vehicle):
            self._tell(f"the {keys} of {vehicle.name}", "it moves by its own")
        return instance

    def _command(self, plants: Plants, slot: int, dt_s: float) -> dict[str, float]:
        plant, state, command = self._plant, plants.states[slot], plants.commands[slot].copy()
        if state["status"] == EMPTY:
            command["accel_mps2"], command["pedals"], command["torques"] = -EMPTY_DECEL_MPS2, 0, 0
        if command["reverse"]:
            plant.require(["command.reverse"], ", and the vehicle has to reverse")
        if command["torques"]:
            plant.require(names.TORQUES, ", and its controller gives wheel torques")
        elif command["pedals"]:
            plant.require(_PEDALS, ", and its driver works the pedals")
        elif "command.accel_mps2" not in plant.inputs:
            vehicle = plants.vehicles[state["vehicle"]]
            energy = plants.fleet.models[state["vehicle"]]["energy"]
            pedals = self._driver.pedals(vehicle, energy, state, command, dt_s)
            (command["throttle"], command["brake"]), command["pedals"] = pedals, True
        _clear_other_levels(command)
        fields = (*names.COMMAND_VALUES, *names.COMMAND_SWITCHES)
        values = {f"command.{field}": float(command[field]) for field in fields}
        return values | names.flattened("command", command, names.TORQUE_FIELDS)

    def _place(self, given: dict[str, float]) -> complex:
        return complex(given["x_m"], given["y_m"]) * cmath.rect(1, self._turn_rad) + self._shift_m

    def _move(self, plants: Plants, slot: int, given: dict[str, float], dt_s: float) -> None:
        """What the FMU leaves out follows from its poses, and from the ground."""
        state, ledger, ahead_m = plants.states[slot], plants.ledgers[slot], self._ahead_m
        heading_rad, before_mps = given["heading_rad"] + self._turn_rad, float(state["speed_mps"])
        place = self._place(given) - cmath.rect(ahead_m, heading_rad)
        moved = place - complex(state["x_m"], state["y_m"])
        turn_rad = math.remainder(heading_rad - state["heading_rad"], math.tau)
        yaw_rate_rps = given.get("yaw_rate_rps", turn_rad / dt_s)
        side_mps = (moved / cmath.rect(dt_s, heading_rad - turn_rad / 2)).imag
        if "side_speed_mps" in given:
            side_mps = given["side_speed_mps"] - ahead_m * yaw_rate_rps
        cg_ahead_m = plants.fleet.models["cg_ahead_m"][state["vehicle"]]
        gained_mps = side_mps - state["side_speed_mps"]
        gained_mps += cg_ahead_m * (yaw_rate_rps - state["yaw_rate_rps"])
        derived = {
            "accel_mps2": (given["speed_mps"] - before_mps) / dt_s,
            "side_accel_mps2": given["speed_mps"] * yaw_rate_rps + gained_mps / dt_s,
            "steer_rad": plants.commands["steer_rad"][slot],
            "tire_use": math.nan,
            "load_transfer": math.nan,
        }
        for field, value in derived.items():
            state[field] = given.get(field, value)
        state["x_m"], state["y_m"], state["heading_rad"] = place.real, place.imag, heading_rad
        state["speed_mps"], state["yaw_rate_rps"] = given["speed_mps"], yaw_rate_rps
        state["side_speed_mps"] = side_mps
        state["run_m"] = math.copysign(abs(moved), given["speed_mps"])
        state["distance_m"] += abs(moved)
        spent_j = float(ledger["source_j"])
        contact.follow(plants.fleet, plants.ground, slot, before_mps, dt_s)
        for field in given.keys() & {"pitch_rad", "roll_rad"}:
            state[field] = given[field]
        if "energy_kj" in given:
            more_j = 1000 * (given["energy_kj"] - self._energy_kj) - (ledger["source_j"] - spent_j)
            self._energy_kj = given["energy_kj"]
            for entry, sign in (("source_j", 1), ("powertrain_j", 1), ("stored_j", -1)):
                ledger[entry] += sign * more_j

    @property
    def _ahead_m(self) -> float:
        return self._plant.settings.position_ahead_m

    def _set_status(self, plants: Plants, slot: int, given: dict[str, float]) -> None:
        state, status = plants.states[slot], given.get("status", OK)
        if status not in range(len(STATUSES)):
            raise InputError(
                f"{self._plant.file.name}: its status is {status:g}; "
                f"give 0 to {len(STATUSES) - 1}, for {', '.join(STATUSES)}"
            )
        if status == OK and plants.ledgers["stored_j"][slot] <= 0:
            status = EMPTY
        state["status"] = status
        if status > EMPTY or (status == EMPTY and abs(state["speed_mps"]) < STOPPED_MPS):
            _halt(state, int(status))

    def _compare(self, plants: Plants, slot: int, given: dict[str, float]) -> None:
        """Say what has changed for the vehicle that the FMU cannot know of."""
        state, first, inputs = plants.states[slot], self._first, self._plant.inputs.keys()
        climbed_m = given.get("z_m", self._first_z_m) - self._first_z_m
        feels_slope = inputs & {"ground.slope_along", "ground.slope_x[1]"}
        if not feels_slope and abs(state["z_m"] - first["z_m"] - climbed_m) > SAME_HEIGHT_M:
            self._tell("the ground's slopes", "give it the input 'ground.slope_along'")
        feels_grip = inputs & {"ground.grip", "ground.grip[1]"}
        if not feels_grip and abs(state["grip"] - first["grip"]) > SAME_GRIP:
            self._tell("a change of grip", "give it the input 'ground.grip'")
        if state["vehicle"] != first["vehicle"]:
            self._tell("a change of the vehicle or its load", "it keeps its own mass")

    def _tell(self, what: str, remedy: str) -> None:
        if what not in self._told:
            self._told.add(what)
            warn(f"{self._plant.file.name}: does not feel {what}; {remedy}")


def _fed(ports: dict[str, Port], values: dict[str, float]) -> list[tuple[Port, float]]:
    return [(port, values[name]) for name, port in ports.items() if name in values]


def _clear_other_levels(command: Any) -> None:
    """An FMU without the switches would otherwise obey what is left of an earlier command."""
    if not command["torques"]:
        command["drive_torque_nm"] = command["brake_torque_nm"] = 0.0
    if command["torques"] or not command["pedals"]:
        command["throttle"] = command["brake"] = 0.0
    if command["torques"] or command["pedals"]:
        command["accel_mps2"] = 0.0


def _halt(state: Any, status: int) -> None:
    state["status"] = status
    for field in ("speed_mps", "side_speed_mps", "yaw_rate_rps", "accel_mps2", "side_accel_mps2"):
        state[field] = 0.0
