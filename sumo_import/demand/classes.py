"""What SUMO assumes of each vehicle class, and the vehicle that gives it power and energy."""

import math
from functools import cache
from typing import NamedTuple

from plant.vehicle import Vehicle, load_vehicle


class ClassDefaults(NamedTuple):
    """All but the last five are SUMO's figures. Those are estimates for the energy model."""

    length_m: float = 5.0
    width_m: float = 1.8
    height_m: float = 1.5
    min_gap_m: float = 2.5
    accel_mps2: float = 2.6
    decel_mps2: float = 4.5
    emergency_mps2: float = 9.0
    max_speed_mps: float = 200 / 3.6
    speed_deviation: float = 0.1
    dawdle: float = 0.5
    desired_speed_mps: float = math.inf
    mass_kg: float = 1500.0
    power_w: float = 100e3
    drag: float = 0.35
    rolling: float = 0.01
    electric: bool = False


_CAR = ClassDefaults()
_VAN = ClassDefaults(6.5, 2.16, 2.86, speed_deviation=0.05, mass_kg=3500, power_w=120e3)
_TRUCK = ClassDefaults(
    7.1, 2.4, 2.4, 2.5, 1.3, 4.0, 7.0, 130 / 3.6, 0.05,
    mass_kg=6590, power_w=212e3, drag=0.6, rolling=0.007,
)  # fmt: skip
_BUS = _TRUCK._replace(
    length_m=12.0, width_m=2.5, height_m=3.4, accel_mps2=1.2, max_speed_mps=100 / 3.6,
    speed_deviation=0.0, mass_kg=14000, power_w=220e3,
)  # fmt: skip
_BICYCLE = ClassDefaults(
    1.6, 0.65, 1.7, 0.5, 1.2, 3.0, 7.0, 50 / 3.6, desired_speed_mps=20 / 3.6,
    mass_kg=90, power_w=350, drag=0.6, rolling=0.005, electric=True,
)  # fmt: skip
_RAIL = ClassDefaults(
    135.0, 2.84, 3.75, 5.0, 0.25, 1.3, 5.0, 160 / 3.6, 0.0, 0.0,
    mass_kg=200e3, power_w=4e6, drag=1.2, rolling=0.002, electric=True,
)  # fmt: skip
_METRO = _RAIL._replace(
    length_m=109.5, width_m=3.0, height_m=3.6, accel_mps2=1.0, decel_mps2=3.0, emergency_mps2=7.0,
    max_speed_mps=100 / 3.6, mass_kg=177e3, power_w=2.4e6,
)  # fmt: skip
_EXPRESS = _RAIL._replace(
    length_m=200.0, width_m=2.95, height_m=3.89, accel_mps2=0.5, max_speed_mps=220 / 3.6
)
_STEADY = _CAR._replace(speed_deviation=0.0)

DEFAULTS = {
    **dict.fromkeys(("passenger", "private", "vip", "hov", "custom1", "custom2"), _CAR),
    "evehicle": _CAR._replace(electric=True),
    "taxi": _CAR._replace(speed_deviation=0.05),
    "delivery": _VAN,
    "emergency": _VAN._replace(speed_deviation=0.0),
    "truck": _TRUCK,
    "trailer": _TRUCK._replace(
        length_m=16.5, width_m=2.55, height_m=4.0, accel_mps2=1.1, mass_kg=26000, power_w=330e3
    ),
    "bus": _BUS,
    "coach": _BUS._replace(
        length_m=14.0, width_m=2.6, height_m=4.0, accel_mps2=2.0, speed_deviation=0.05,
        mass_kg=18000, power_w=320e3,
    ),
    "motorcycle": ClassDefaults(
        2.2, 0.9, 1.5, 2.5, 6.0, 10.0, 10.0, mass_kg=280, power_w=40e3, drag=0.5
    ),
    "moped": ClassDefaults(
        2.1, 0.78, 1.7, 2.5, 1.1, 7.0, 10.0, 60 / 3.6, mass_kg=160, power_w=3e3, drag=0.6
    ),
    "bicycle": _BICYCLE,
    "scooter": _BICYCLE._replace(length_m=1.2, width_m=0.5, max_speed_mps=25 / 3.6),
    "wheelchair": _BICYCLE._replace(
        length_m=1.2, width_m=0.72, height_m=1.2, accel_mps2=1.5, decel_mps2=2.0,
        emergency_mps2=5.0, max_speed_mps=30 / 3.6, desired_speed_mps=5 / 3.6,
    ),
    "pedestrian": _BICYCLE._replace(
        length_m=0.215, width_m=0.478, min_gap_m=0.25, accel_mps2=1.5, decel_mps2=2.0,
        emergency_mps2=5.0, max_speed_mps=10.44, desired_speed_mps=5 / 3.6,
    ),
    "tram": _METRO._replace(
        length_m=22.0, width_m=2.4, height_m=3.2, min_gap_m=2.5, max_speed_mps=80 / 3.6,
        mass_kg=37900, power_w=480e3,
    ),
    "rail_urban": _METRO,
    "subway": _METRO._replace(accel_mps2=2.6, decel_mps2=4.5, emergency_mps2=9.0, dawdle=0.5),
    "rail": _RAIL,
    "rail_electric": _EXPRESS,
    "rail_fast": _EXPRESS._replace(max_speed_mps=330 / 3.6, power_w=8e6),
    "ship": ClassDefaults(
        17.0, 4.0, 4.0, 2.5, 0.1, 0.15, 1.0, 4.12, 0.1, 0.0,
        mass_kg=100e3, power_w=300e3, rolling=0.005,
    ),
}  # fmt: skip

_PRESET_MASSES = (0.6, 1.7)
"""The multiples of a preset's mass at which its suspension and gears still make sense."""
_FRONTAL_SHARE = 0.85
_ACCESSORY_SHARE = 0.005


def defaults_of(class_name: str) -> ClassDefaults:
    return DEFAULTS.get(class_name, _STEADY)


@cache
def vehicle_for(class_name: str, is_electric: bool, mass_kg: float | None) -> Vehicle:
    """A preset for cars and trucks, and for the rest a vehicle derived from mass and power."""
    usual = defaults_of(class_name)
    is_electric = is_electric or usual.electric
    presets = {(_CAR.mass_kg, False): "sedan", (_CAR.mass_kg, True): "ev-hatch"}
    presets |= {(_TRUCK.mass_kg, False): "truck", (_VAN.mass_kg, True): "ev-van"}
    if name := presets.get((usual.mass_kg, is_electric)):
        preset = load_vehicle(name)
        if mass_kg is None:
            return preset
        if _PRESET_MASSES[0] <= mass_kg / preset.curb_mass_kg <= _PRESET_MASSES[1]:
            return preset.with_values({"curb_mass_kg": mass_kg, "gross_mass_kg": None}, name)
    # A bicycle's mass is given without its rider.
    mass_kg = min(max(mass_kg or usual.mass_kg, min(usual.mass_kg, _BICYCLE.mass_kg)), 200e3)
    power_w = max(usual.power_w, mass_kg)
    description = {
        "name": class_name,
        "curb_mass_kg": mass_kg,
        "motor" if is_electric else "engine": {"power_w": power_w},
        "frontal_area_m2": _FRONTAL_SHARE * usual.width_m * usual.height_m,
        "drag_coefficient": usual.drag,
        "rolling_coefficient": usual.rolling,
        "accessories_w": _ACCESSORY_SHARE * power_w,
    }
    return Vehicle.checked(description, f"the class '{class_name}'")
