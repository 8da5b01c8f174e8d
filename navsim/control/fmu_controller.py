"""An outside FMU as a controller: observations go to its inputs, and its outputs are the order."""

import math
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navsim.control.observations import (
    SLOPE_DISTANCES_M,
    Imu,
    Neighbour,
    Observation,
    RangeFinder,
    Sensor,
    Sensors,
)
from navsim.control.orders import Order
from plant.outside import variables as names
from plant.outside.fmu import FmuFile, FmuSettings, Port
from plant.records import WHEELS

if TYPE_CHECKING:
    from plant.outside.instance import Instance

_TRUE = [field.name for field in fields(Observation) if field.type is float]
_OF_A_NEIGHBOUR = [field.name for field in fields(Neighbour) if field.type is float]
_LEVELS = {
    "acceleration": ("command.accel_mps2",),
    "pedals": ("command.throttle", "command.brake"),
    "torques": tuple(names.TORQUES),
}
_EVERY_SENSOR = Sensors(
    neighbours=256, gnss=Sensor(), imu=Imu(), wheels=Sensor(), ranges=RangeFinder(rays=720)
)


class FmuController:
    """Calling it gives one vehicle's controller, with an instance of its own."""

    def __init__(
        self, path: PathLike, settings: FmuSettings, sensors: Sensors, dt_s: float
    ) -> None:
        known = dict(_observed(_EVERY_SENSOR))
        file = self.file = FmuFile(path, settings, [*known, *names.COMMAND])
        self.inputs, self.dt_s = file.ports(known, "input"), dt_s
        self.outputs = file.ports(names.COMMAND, "output")
        for name in sorted(self.inputs.keys() - dict(_observed(sensors))):
            raise InputError(
                f"{file.name}: its input '{self.inputs[name].name}' needs more of "
                f"'{known[name]}'; add that under 'sensors'"
            )
        self._check_levels()
        file.warn_of_loose_inputs(self.inputs.values())

    def __call__(self) -> "_Running":
        return _Running(self)

    def _check_levels(self) -> None:
        given = [level for level, own in _LEVELS.items() if self.outputs.keys() & own]
        if not given:
            raise self.file.lacks("command.accel_mps2", "output", ", nor pedals or wheel torques")
        for level in given[1:]:
            if f"command.{level}" not in self.outputs:
                purpose = f", which tells when its {level} count and not its {given[0]}"
                raise self.file.lacks(f"command.{level}", "output", purpose)
        self.usual_level = given[0]


class _Running:
    def __init__(self, controller: FmuController) -> None:
        self._controller = controller
        self._instance: Instance | None = None

    def __call__(self, seen: Observation) -> Order:
        """The FMU steps over the coming tick, and what it then gives holds for that tick."""
        from plant.outside.instance import Instance

        own = self._controller
        values = [(port, _value(seen, name, port)) for name, port in own.inputs.items()]
        self._instance = self._instance or Instance(own.file, seen.time_s, values)
        self._instance.step(values, own.dt_s)
        given = self._instance.read(own.outputs)
        return Order.checked(self._order(given), f"{own.file.name} at {seen.time_s:g} s")

    def _order(self, given: dict[str, float]) -> dict[str, Any]:
        order: dict[str, Any] = {"reverse": bool(given.get("command.reverse"))}
        chosen = (level for level in ("torques", "pedals") if given.get(f"command.{level}"))
        level = next(chosen, self._controller.usual_level)
        if level == "torques":
            for field in names.TORQUE_FIELDS:
                order[field] = [given.get(n, 0.0) for n in names.by_wheel([f"command.{field}"])]
        else:
            order |= {
                name.removeprefix("command."): given.get(name, 0.0) for name in _LEVELS[level]
            }
        return order | {"steer_rad": given.get("command.steer_rad")}


def _observed(sensors: Sensors) -> Iterator[tuple[str, str]]:
    """The variables that these sensors feed, each with the setting that it needs."""
    yield from ((name, "") for name in _TRUE)
    lists = (
        ("slope_ahead", "", len(SLOPE_DISTANCES_M)),
        ("gnss_m", "gnss", 3 * bool(sensors.gnss)),
        ("imu_accel_mps2", "imu", 3 * bool(sensors.imu)),
        ("imu_rate_rps", "imu", 3 * bool(sensors.imu)),
        ("wheel_speeds_mps", "wheels", WHEELS * bool(sensors.wheels)),
        ("ranges_m", "ranges", sensors.ranges.rays if sensors.ranges else 0),
    )
    for name, sensor, count in lists:
        yield from ((f"{name}[{number + 1}]", sensor) for number in range(count))
    for number in range(sensors.neighbours):
        for field in ("present", *_OF_A_NEIGHBOUR):
            yield f"neighbours[{number + 1}].{field}", "neighbours"


def _value(seen: Observation, name: str, port: Port) -> float:
    """What is absent, such as a delayed reading, is the input's own start value."""
    field, _, rest = name.partition("[")
    value = getattr(seen, field)
    if rest:
        number, _, part = rest.partition("]")
        is_there = int(number) <= len(value)
        if part == ".present":
            return float(is_there)
        value = value[int(number) - 1] if is_there else math.nan
        value = getattr(value, part[1:]) if part and is_there else value
    return port.start if math.isnan(value) else value
