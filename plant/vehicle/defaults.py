"""Completes a short description, from the preset that it extends or by rules of thumb.

This runs before validation, on whatever the user wrote. A value that cannot be used is left in
place for validation to name, and a harmless one stands in for it here.
"""

import math
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from navcore.errors import suggest
from plant.constants import AIR_DENSITY_KGPM3, GRAVITY_MPS2, RPM
from plant.energy.fuels import FUEL_J_PER_L
from plant.vehicle.files import PRESETS, preset_data
from plant.vehicle.parts import peak_power_w
from plant.vehicle.road_load import KG_PER_LB, RoadLoad

RIDE_FREQUENCY_HZ = 1.4
DAMPING_RATIO = 0.4
TYRE_DEFLECTION = 0.05
"""At rest, as a share of the radius."""
LAUNCH_G = 0.55
"""What first gear pulls, as a share of the weight."""
HEAVY_KG = 5000.0
CABIN_W_PER_K = 120.0
"""200 m³ of fresh air an hour take 67 W/K, and 10 m² of glass and trim at 5 W/m²K take 50."""
CABIN_J_PER_W = 300.0
"""Heat capacity over heat loss: a car's 36 kJ/K are its air, and some 25 kg of trim and seats."""
BUS_CABINS_PER_M = 0.5
LIGHTEST_WITH_CABIN_KG = 400.0

CLEARANCE_RADII = {False: 0.45, True: 0.7}
"""Ground clearance over the tyres' radius, by `off_road`: estimates that fit the presets."""
NOSE_CLEARANCES, TAIL_CLEARANCES, BELLY_CLEARANCES = 1.8, 2.2, 1.15
"""The heights of these over the ground clearance; likewise."""
STEP_RADII = {False: 0.48, True: 0.8}
"""A step that `full` mounts at any bearing, over the tyres' radius, by whether all wheels drive."""
_OF_ONE_CLEARANCE = (
    "approach_angle_deg", "departure_angle_deg", "breakover_angle_deg", "max_step_m", "max_ditch_m",
)  # fmt: skip
DITCH_SINKING = 0.85
"""Of the highest step: how far a wheel sinks into the widest ditch."""


class _EngineKind(NamedTuple):
    rated_rpm: float
    torque_shape: tuple[tuple[float, float], ...]
    """Shares of the rated speed and of the torque there."""
    indicated_efficiency: float
    idle_friction_share: float
    """Of peak torque; it doubles by the rated speed."""


_PETROL = _EngineKind(
    6000.0, ((0.125, 0.7), (0.3, 1.0), (0.65, 1.15), (1.0, 1.0), (1.08, 0.0)), 0.42, 0.08
)
# Turbodiesels: the shapes are those of brochures, and the best efficiency comes to about 41%.
_DIESEL = _EngineKind(
    3800.0, ((0.2, 0.6), (0.4, 1.25), (0.65, 1.25), (1.0, 1.0), (1.15, 0.0)), 0.45, 0.07
)
_HEAVY_DIESEL = _EngineKind(
    2200.0, ((0.28, 0.7), (0.5, 1.25), (0.72, 1.25), (1.0, 1.0), (1.12, 0.0)), 0.46, 0.06
)
_OF_ONE_FUEL = (
    "torque_curve", "friction_curve", "efficiency", "upshift_rpm", "stall_rpm", "fuel_j_per_l",
)  # fmt: skip
_MOTOR_BASE_RPS = 400.0

# One set for each kind of powertrain, chosen against the EPA's tests: see docs/validation.md.
_GEARS = (4.7, 2.9, 1.9, 1.4, 1.05, 0.8, 0.62, 0.5)
_LOCK_UP_RATIO = 0.97
_MOTOR_EFFICIENCY = ((0.0, 0.86), (0.02, 0.91), (0.1, 0.94), (0.5, 0.95), (1.0, 0.93))
_ACCESSORIES_W_PER_KG = {"engine": 0.3, "motor": 0.15}
_ELECTRONICS_W = 200.0  # inverter, converter and coolant pumps, whatever the car's size
_COPPER_LOSS_W_PER_KG = 4.0  # at peak torque: 5 to 10 kW, as in a car's motor
_MOST_LOSS_SHARE = 0.05  # of a weak motor's or battery's power, for each of those two
# The EPA's coast-downs of electric cars come to 0.0085 in town, on a track smoother than a road.
_ROLLING = {"engine": 0.012, "motor": 0.010}
_COASTED_DRIVELINE_EFFICIENCY = 0.96  # a coast-down has measured its spin losses already
_SPELLINGS = {
    "fwd": "front", "rwd": "rear", "awd": "all", "4wd": "all", "4x4": "all", "1": 1,
    "gasoline": "petrol", "heat pump": "heat_pump", "heat-pump": "heat_pump", "ptc": "resistor",
}  # fmt: skip


class _Section:
    """One mapping of the description, which takes defaults for the keys that it lacks."""

    def __init__(self, values: dict[Any, Any]) -> None:
        self.values = values

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def part(self, key: str) -> "_Section":
        if self.values.get(key) is None:
            self.values[key] = {}
        found = self.values[key]
        return _Section(found if isinstance(found, dict) else {})

    def given(self, key: str, stand_in: float, low: float = 1e-6, high: float = 1e9) -> float:
        try:
            value = float(self.values[key])
        except (KeyError, TypeError, ValueError, OverflowError):
            return stand_in
        return value if low <= value <= high else stand_in

    def fill(self, key: str, default: float, low: float = 1e-6, high: float = 1e9) -> float:
        default = min(max(default, low), high)
        self.values.setdefault(key, default)
        return self.given(key, default, low, high)

    def pairs(self, key: str) -> tuple[tuple[float, float], ...]:
        try:
            points = tuple((float(x), float(y)) for x, y in self.values[key])
        except (KeyError, TypeError, ValueError, OverflowError):
            return ()
        return points if all(0 <= value <= 1e6 for point in points for value in point) else ()


def completed(data: dict[Any, Any]) -> dict[Any, Any]:
    """A copy of `data` with every derived number in place."""
    own = _lowered(data, depth=2)
    road_load = _take_road_load(own)
    _tidy_fuel(own)
    top = _Section(_extended(own))
    if ("engine" in top) == ("motor" in top):
        raise ValueError(
            "give one powertrain: 'engine: {power_w: ...}' or 'motor: {power_w: ...}', "
            "or start from a preset with 'extends: sedan'"
        )
    _tidy_words(top)
    mass = top.given("curb_mass_kg", 1500.0, 0.5, 2e5)
    _fill_body(top, mass)
    if road_load:
        top.values.update(road_load.resistances(mass, top.given("frontal_area_m2", 2.2)))
        top.part("driveline").fill("efficiency", _COASTED_DRIVELINE_EFFICIENCY)
    top.values.setdefault("rolling_coefficient", _ROLLING["engine" if "engine" in top else "motor"])
    radius = _fill_running_gear(top, mass)
    _fill_clearances(top, radius)
    fill_powertrain = _fill_engine if "engine" in top else _fill_motor
    _fill_speeds(top, mass, fill_powertrain(top, mass, radius))
    _fill_climate(top, mass)
    return top.values


def _take_road_load(data: dict[str, Any]) -> RoadLoad | None:
    """Like `extends`, it is spent in completing, so that the keys it sets can be changed later."""
    try:
        road_load = RoadLoad.model_validate(data.get("road_load"))
    except ValidationError:
        return None
    del data["road_load"]
    mass = (
        {"curb_mass_kg": road_load.test_weight_lb * KG_PER_LB} if road_load.test_weight_lb else {}
    )
    for key in (*mass, *road_load.resistances(1.0, 1.0)):
        if key in data:
            raise ValueError(f"road_load sets {key}, which is also given; keep one of them")
    data.update(mass)
    return road_load


def _lowered(data: Any, depth: int) -> Any:
    if isinstance(data, BaseModel):
        data = data.model_dump()
    if not isinstance(data, dict) or depth == 0:
        return data
    lowered = {
        str(key).lower(): value if str(key).lower() == "extends" else _lowered(value, depth - 1)
        for key, value in data.items()
    }
    if len(lowered) < len(data):
        raise ValueError("a key is given twice, in different letter case")
    return lowered


def _tidy_fuel(data: dict[str, Any]) -> None:
    """It may also be written among the engine's keys."""
    if isinstance(engine := data.get("engine"), dict) and "fuel" in engine:
        if data.get("fuel") is not None:
            raise ValueError("fuel is given twice, by itself and under engine; keep one")
        data["fuel"] = engine.pop("fuel")
    _tidy_word(_Section(data), "fuel")


def _base(extends: Any) -> dict[str, Any]:
    """A preset's keys, or those of the vehicle that `load_vehicle` has found in a file."""
    if isinstance(extends, BaseModel):
        return extends.model_dump(exclude_none=True)
    if str(extends).lower() not in PRESETS:
        raise ValueError(f"extends: '{extends}' is not a preset; {suggest(str(extends), PRESETS)}")
    return _lowered(preset_data(str(extends).lower()), depth=2)


def _extended(data: dict[str, Any]) -> dict[str, Any]:
    if (extends := data.pop("extends", None)) is None:
        return data
    merged = _base(extends)
    own, other = ("engine", "motor") if "engine" in merged else ("motor", "engine")
    if data.get(other) is not None:
        drive = merged["driveline"]["drive"]
        merged.update({own: None, "battery": None, "fuel": None, "driveline": {"drive": drive}})
        merged.get("climate", {}).pop("heater", None)
    elif own == "engine" and data.get("fuel") not in (None, merged.get("fuel")):
        merged["engine"] = {k: v for k, v in merged["engine"].items() if k not in _OF_ONE_FUEL}
        merged["driveline"].pop("final_drive", None)
    elif own == "engine" and "torque_curve" in _Section(dict(data)).part("engine"):
        for key in ("power_w", "stall_rpm", "upshift_rpm"):
            merged["engine"].pop(key, None)
    if "ground_clearance_m" in data:
        merged = {key: value for key, value in merged.items() if key not in _OF_ONE_CLEARANCE}
    for key, value in data.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = {**merged[key], **value} if both else value
    return merged


def _tidy_words(top: _Section) -> None:
    for key in ("road_class", "version"):
        _tidy_word(top, key)
    _tidy_word(top.part("driveline"), "drive")
    _tidy_word(top.part("climate"), "heater")
    _tidy_word(top.part("driving"), "style")


def _tidy_word(section: _Section, key: str) -> None:
    if isinstance(word := section.values.get(key), str):
        section.values[key] = _SPELLINGS.get(word.lower(), word.lower())


def _fill_body(top: _Section, mass: float) -> None:
    typical_length = 4.5 * (mass / 1500) ** (1 / 3)
    wheelbase = top.fill("wheelbase_m", 0.6 * top.given("length_m", typical_length), 0.1, 15)
    length = top.fill("length_m", wheelbase / 0.6, 0.1, 30)
    typical_width = min(0.4 * length, 2.55)
    track = top.fill("track_m", 0.85 * top.given("width_m", typical_width), 0.05, 8)
    width = top.fill("width_m", track / 0.85, 0.05, 10)
    height = top.fill(
        "height_m", max(0.9 * width, 2 * top.given("cg_height_m", 0.0, high=5)), 0.02, 10
    )
    cg_height = top.fill("cg_height_m", 0.38 * height, 0.01, 5)
    to_front = top.fill("cg_to_front_axle_m", 0.47 * wheelbase, 0.01, 15)
    top.fill("rear_overhang_m", (length - wheelbase) / 2, 0, 15)
    top.fill("payload_height_m", 1.3 * cg_height, 0.01, 8)
    top.fill("payload_to_front_axle_m", 0.75 * wheelbase, 0, 30)
    top.fill("frontal_area_m2", 0.83 * width * height, 0.001, 60)
    yaw = top.fill("yaw_inertia_kgm2", mass * to_front * max(wheelbase - to_front, 0.1 * wheelbase))
    top.fill("pitch_inertia_kgm2", 0.9 * yaw)
    top.fill("roll_inertia_kgm2", mass * (width**2 + height**2) / 18)


def _fill_running_gear(top: _Section, mass: float) -> float:
    wheelbase = top.given("wheelbase_m", 2.7, 0.1, 15)
    rear_share = min(max(top.given("cg_to_front_axle_m", 1.3) / wheelbase, 0.1), 0.9)
    tyres, springs, brakes = top.part("tyres"), top.part("suspension"), top.part("brakes")
    radius = tyres.fill("radius_m", 0.2 * top.given("track_m", 1.5, 0.05, 8), 0.01, 2.5)
    unsprung = springs.fill("unsprung_mass_kg", 0.028 * mass, high=5e4)
    tyres.fill("spin_inertia_kgm2", 0.25 * unsprung * radius**2, high=1e5)
    tyres.fill("vertical_rate_npm", mass * GRAVITY_MPS2 / 4 / (TYRE_DEFLECTION * radius), 10)
    tyres.fill("relaxation_m", radius, 0.005, 5)
    travel = springs.fill("travel_m", 0.35 * radius, 0.002, 1)
    # A small vehicle has little travel, and must be sprung more stiffly to stay off its stops.
    frequency = max(math.tau * RIDE_FREQUENCY_HZ, math.sqrt(GRAVITY_MPS2 / (1.5 * travel)))
    for axle, share, braking in (("front", 1 - rear_share, 0.75), ("rear", rear_share, 0.45)):
        corner = share * mass / 2
        rate = springs.fill(f"{axle}_rate_npm", corner * frequency**2, 1)
        springs.fill(f"{axle}_damping_nspm", 2 * DAMPING_RATIO * math.sqrt(rate * corner), high=1e8)
        springs.fill(f"{axle}_anti_roll_npm", 0.5 * rate, 0)
        laden = top.given("gross_mass_kg", 1.3 * mass, mass, 4e5)
        brakes.fill(f"{axle}_torque_nm", braking * laden * GRAVITY_MPS2 * radius / 2, 0, 1e7)
    return radius


def _fill_clearances(top: _Section, radius: float) -> None:
    wheelbase, rear = top.given("wheelbase_m", 2.7, 0.1, 15), top.given("rear_overhang_m", 0, 0)
    front = top.given("length_m", 4.5) - wheelbase - rear
    usual = CLEARANCE_RADII[top.values.get("off_road") is True] * radius
    clearance = top.fill("ground_clearance_m", usual, 0.002, 3)
    for key, overhang, height in (
        ("approach_angle_deg", front, NOSE_CLEARANCES * clearance),
        ("departure_angle_deg", rear, TAIL_CLEARANCES * clearance),
    ):
        top.fill(key, math.degrees(math.atan2(height, overhang - radius / 4)), 1, 90)
    half_angle = math.atan2(BELLY_CLEARANCES * clearance, wheelbase / 2)
    top.fill("breakover_angle_deg", 2 * math.degrees(half_angle), 1, 120)
    # With one axle on a step, its edge comes under the belly just beside the other's tyres.
    by_belly = clearance / max(1 - radius / wheelbase, 0.5)
    by_wheels = STEP_RADII[top.part("driveline").values.get("drive") == "all"] * radius
    step = top.fill("max_step_m", min(by_belly, by_wheels), 0.002, 3)
    sunk = min(DITCH_SINKING * step, radius / 2)
    top.fill("max_ditch_m", 2 * math.sqrt(sunk * (2 * radius - sunk)), 0.002, 5)


def _fill_gears(
    top: _Section, gears: tuple[float, ...], wanted_reduction: float
) -> tuple[float, float]:
    """Fill the driveline so that first gear has this overall reduction; gives first and top's."""
    driveline = top.part("driveline")
    try:
        given = [float(gear) for gear in driveline.values.setdefault("gears", gears)]
    except (TypeError, ValueError, OverflowError):
        given = []
    ratios = given if given and all(0.1 <= gear <= 100 for gear in given) else gears
    driveline.fill("reverse_gear", ratios[0], 0.1, 100)
    final = driveline.fill("final_drive", wanted_reduction / ratios[0], 0.1, 500)
    return ratios[0] * final, ratios[-1] * final


def _fill_fuel(top: _Section, mass: float) -> _EngineKind:
    """Without a `fuel`, the energy in a litre tells which it is, or else the vehicle's size."""
    engine = top.part("engine")
    if "fuel" not in top:
        usual_j_per_l = FUEL_J_PER_L["diesel" if mass > HEAVY_KG else "petrol"]
        j_per_l = engine.given("fuel_j_per_l", usual_j_per_l)
        top.values["fuel"] = min(FUEL_J_PER_L, key=lambda fuel: abs(FUEL_J_PER_L[fuel] - j_per_l))
    is_diesel = top.values["fuel"] == "diesel"
    engine.fill("fuel_j_per_l", FUEL_J_PER_L["diesel" if is_diesel else "petrol"])
    return (_HEAVY_DIESEL if mass > HEAVY_KG else _DIESEL) if is_diesel else _PETROL


def _fill_engine(top: _Section, mass: float, radius: float) -> float:
    engine, kind = top.part("engine"), _fill_fuel(top, mass)
    top.fill("accessories_w", _ACCESSORIES_W_PER_KG["engine"] * mass, 0, 1e6)
    curve = engine.pairs("torque_curve")
    if len(curve) > 1 and peak_power_w(curve) > 0:
        engine.fill("power_w", peak_power_w(curve), 50, 1e7)
    power = engine.given("power_w", 60 * mass, 50, 1e7)
    if len(curve) < 2 or peak_power_w(curve) == 0:
        rated_nm = power / (kind.rated_rpm * RPM)
        curve = tuple((rpm * kind.rated_rpm, nm * rated_nm) for rpm, nm in kind.torque_shape)
        engine.values.setdefault("torque_curve", curve)
    idle, limit = curve[0][0], curve[-1][0]
    peak_nm = max(torque for _, torque in curve) * power / peak_power_w(curve)
    engine.fill("upshift_rpm", idle + 0.1 * (limit - idle), 100, 2e4)
    engine.fill("stall_rpm", idle + 0.25 * (limit - idle), 100, 2e4)
    engine.fill("tank_l", mass / 30, high=1e5)
    # A measured efficiency curve has the friction in it already.
    friction_nm = 0.0 if "efficiency" in engine else kind.idle_friction_share * peak_nm
    friction = ((750.0, friction_nm), (kind.rated_rpm, 2 * friction_nm))
    engine.values.setdefault("friction_curve", friction)
    engine.values.setdefault("efficiency", ((0.0, kind.indicated_efficiency),))
    engine.fill("coupling_ratio", _LOCK_UP_RATIO)
    launch = LAUNCH_G * mass * GRAVITY_MPS2 * radius / peak_nm
    _, top_gear = _fill_gears(top, _GEARS, launch)
    return min(_drag_limited_mps(top, power), 0.9 * limit * RPM * radius / top_gear)


def _fill_motor(top: _Section, mass: float, radius: float) -> float:
    motor, battery = top.part("motor"), top.part("battery")
    power = motor.given("power_w", 60 * mass, 1, 1e7)
    torque = motor.fill("torque_nm", power / _MOTOR_BASE_RPS, high=1e6)
    most_loss_w = _MOST_LOSS_SHARE * min(power, battery.given("max_discharge_w", power))
    electronics_w = min(_ELECTRONICS_W, _ELECTRONICS_W * mass / 1000, most_loss_w)
    drawn_w = top.fill("accessories_w", _ACCESSORIES_W_PER_KG["motor"] * mass + electronics_w, 0)
    # Measured efficiencies have the copper's loss in them already.
    is_measured = "efficiency" in motor or "efficiency_map" in motor
    copper_w = 0.0 if is_measured else min(_COPPER_LOSS_W_PER_KG * mass, most_loss_w)
    drawn_w += motor.fill("stall_loss_w", copper_w, 0, 1e6)
    motor.values.setdefault("efficiency", _MOTOR_EFFICIENCY)
    battery.fill("capacity_kwh", mass / 30, high=1e4)
    battery.fill("max_discharge_w", 1.25 * power + drawn_w, 1, 1e8)
    battery.fill("max_charge_w", 0.7 * power, 0, 1e8)
    _fill_gears(top, (1.0,), LAUNCH_G * mass * GRAVITY_MPS2 * radius / torque)
    return _drag_limited_mps(top, power)


def _drag_limited_mps(top: _Section, power_w: float) -> float:
    area = top.given("drag_coefficient", 0.35) * top.given("frontal_area_m2", 2.2)
    return (0.7 * power_w / (AIR_DENSITY_KGPM3 * area / 2)) ** (1 / 3)


def _fill_speeds(top: _Section, mass: float, reachable_mps: float) -> None:
    fastest = top.fill("max_speed_mps", min(reachable_mps, 55.0), 0.1, 120)
    by_size = 4 * math.sqrt(top.given("wheelbase_m", 2.7, 0.1, 15))
    top.part("driving").fill("cruise_speed_mps", min(6.0, by_size, fastest), 0.05, 120)
    top.values.setdefault("road_class", "truck" if mass > HEAVY_KG else "passenger")


def _fill_climate(top: _Section, mass: float) -> None:
    """A van or a truck heats only its cab, which is about as large as a car's cabin."""
    road_class, climate, cabins = top.values["road_class"], top.part("climate"), 1.0
    if road_class in ("bus", "coach"):
        cabins = BUS_CABINS_PER_M * top.given("length_m", 12.0, 0.1, 30)
    elif road_class in ("motorcycle", "moped", "bicycle") or mass < LIGHTEST_WITH_CABIN_KG:
        cabins = 0.0
    loss_w_per_k = climate.fill("heat_loss_w_per_k", cabins * CABIN_W_PER_K, 0, 1e4)
    climate.fill("heat_capacity_j_per_k", CABIN_J_PER_W * loss_w_per_k, 0, 1e7)
