"""The sections of a vehicle description. `plant.vehicle.defaults` fills what a file leaves out."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from navcore.arrays import Floats
from navcore.knobs import Settings, knob
from plant.constants import RPM
from plant.tyres.coefficients import find_fault
from plant.vehicle.suspension.geometry import Geometry
from plant.vehicle.tyre_models import Aligning, Belt, LuGre, Switch

LEAST_EFFICIENCY = 0.02
MAX_GEARS = 18
MAX_CURVE_POINTS = 200
ENGINE_BRAKING_SHARE = 0.15
"""Of peak power, for an engine whose friction is not given apart: about the truck preset's."""

USUAL_CHARGE_CURVE = ((0.4, 1.0), (0.8, 0.5), (1.0, 0.1))
"""An estimate. A pack that peaks at 1.5 C then takes 34 minutes from 10% to 80%, as is usual."""

Points = tuple[tuple[float, float], ...]
Driver = Literal["calm", "normal", "brisk"]


def _check_curve(points: Points) -> Points:
    if not 1 <= len(points) <= MAX_CURVE_POINTS:
        raise ValueError(f"give from 1 to {MAX_CURVE_POINTS} pairs [x, y]")
    if any(after[0] <= before[0] for before, after in pairwise(points)):
        raise ValueError("the first numbers of the pairs must rise; sort them")
    if not all(0 <= value <= 1e6 for point in points for value in point):
        raise ValueError("its numbers must lie between 0 and a million")
    return points


def _check_efficiency(points: Points) -> Points:
    if points[-1][0] > 1 or not all(LEAST_EFFICIENCY <= value <= 1 for _, value in points):
        raise ValueError("give [share of rated power, efficiency] as fractions, not per cent")
    return points


def _check_taper(points: Points) -> Points:
    if points[-1][0] > 1 or not all(0 < share <= 1 for _, share in points):
        raise ValueError("give [charge, share of max_charge_w] as fractions above 0, not per cent")
    if any(after[1] > before[1] for before, after in pairwise(points)):
        raise ValueError("the power may not rise as the battery fills; begin at its peak")
    return points


Curve = Annotated[Points, AfterValidator(_check_curve)]
ChargeCurve = Annotated[Curve, AfterValidator(_check_taper)]
EfficiencyCurve = Annotated[Curve, AfterValidator(_check_efficiency)]
Ratio = Annotated[float, Field(ge=0.1, le=100)]


def curve_at(points: Points, x: float | Floats) -> Floats:
    """A curve's value: linear between its points and level beyond them."""
    xs, ys = np.array(points).T
    return np.asarray(np.interp(x, xs, ys))


class Driving(Settings):
    """How planners and the navigator drive the vehicle. Plants are limited by physics alone."""

    style: Driver = knob("normal", "", "The driver, who uses a share of the limits below.")
    cruise_speed_mps: float = knob(..., "m/s", "The default speed off road.", ge=0.05, le=120)
    max_accel_mps2: float = knob(2.0, "m/s²", "The most net acceleration.", ge=0.05, le=20)
    max_decel_mps2: float = knob(
        2.0, "m/s²", "The most net deceleration on the flat.", ge=0.05, le=20
    )
    max_lateral_mps2: float = knob(
        3.0, "m/s²", "The hardest cornering on the flat.", ge=0.05, le=20
    )


class Tyres(Settings):
    """A generic Magic Formula tyre, the one in a `.tir` file, or a LuGre tyre."""

    radius_m: float = knob(..., "m", "Rolling radius.", ge=0.01, le=2.5)
    spin_inertia_kgm2: float = knob(..., "kg m²", "Of one wheel about its axle.", gt=0, le=1e5)
    vertical_rate_npm: float = knob(..., "N/m", "Vertical stiffness of one tyre.", ge=10, le=1e9)
    relaxation_m: float = knob(..., "m", "Distance rolled to build up force.", ge=0.005, le=5)
    slip_stiffness: float = knob(20.0, "", "Force over load, per unit of slip.", ge=2, le=80)
    cornering_stiffness: float = knob(
        9.0,
        "1/rad",
        "The front axle's side force over its load, with the give of its links.",
        ge=2,
        le=80,
    )
    rear_stiffness_ratio: float = knob(
        2.0, "", "Rear cornering stiffness over the front's; above 1 understeers.", ge=0.3, le=3
    )
    rear_grip_ratio: float = knob(
        1.1,
        "",
        "Rear sideways grip over the front's; above 1 ploughs at the limit.",
        ge=0.5,
        le=1.5,
    )
    load_sensitivity: float = knob(
        0.08, "", "Share of grip lost when the load doubles.", ge=0, le=0.4
    )
    camber_stiffness: float | None = knob(
        None,
        "1/rad",
        "Side force over load from lean, on an axle with a geometry; by default the .tir file's, "
        "or 0.9.",
        ge=0,
        le=5,
    )
    lugre: Annotated[LuGre | None, Switch] = None
    belt: Annotated[Belt | None, Switch] = None
    aligning: Annotated[Aligning | None, Switch] = None
    file: str | None = knob(None, "", "A .tir file, relative to the vehicle's file.")
    coefficients: dict[str, float] | None = knob(
        None,
        "",
        "Magic Formula coefficients by their .tir names, in SI units; filled from `file`.",
    )

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.coefficients is not None and (fault := find_fault(self.coefficients)):
            raise ValueError("coefficients: {} {}".format(*fault))
        if self.lugre and (self.coefficients or self.file):
            raise ValueError("lugre and a .tir file are two laws for the same force; keep one")
        return self


class Suspension(Settings):
    """Rates are those of one wheel, measured at the wheel."""

    front_rate_npm: float = knob(..., "N/m", "Front spring.", ge=1, le=1e9)
    rear_rate_npm: float = knob(..., "N/m", "Rear spring.", ge=1, le=1e9)
    front_damping_nspm: float = knob(..., "N s/m", "Front damper.", gt=0, le=1e8)
    rear_damping_nspm: float = knob(..., "N s/m", "Rear damper.", gt=0, le=1e8)
    front_anti_roll_npm: float = knob(
        ..., "N/m", "Front bar, per metre between left and right travel.", ge=0, le=1e9
    )
    rear_anti_roll_npm: float = knob(..., "N/m", "Rear bar, likewise.", ge=0, le=1e9)
    travel_m: float = knob(..., "m", "From rest to either stop.", ge=0.002, le=1)
    unsprung_mass_kg: float = knob(..., "kg", "Of one corner.", gt=0, le=5e4)
    front_geometry: Geometry | None = None
    rear_geometry: Geometry | None = None


class Brakes(Settings):
    front_torque_nm: float = knob(..., "N m", "At each front wheel.", ge=0, le=1e7)
    rear_torque_nm: float = knob(..., "N m", "At each rear wheel.", ge=0, le=1e7)
    anti_lock: bool = knob(True, "", "Whether wheels are kept from locking under the pedal.")
    retarder_w: float | None = knob(
        None,
        "W",
        "Lasting braking at the wheels, beside the engine's friction; it sets the speed on "
        "descents. Left out, it is derived for a vehicle of over 5 t laden.",
        ge=0,
        le=1e8,
    )

    @model_validator(mode="after")
    def _some_brake(self) -> Self:
        if self.front_torque_nm + self.rear_torque_nm == 0:
            raise ValueError("front_torque_nm and rear_torque_nm are both 0; give one a torque")
        return self


class Driveline(Settings):
    drive: Literal["front", "rear", "all"] = knob("rear", "", "The driven wheels.")
    efficiency: float = knob(0.9, "", "From the gearbox's input to the wheels.", ge=0.3, le=1)
    gears: tuple[Ratio, ...] = knob(
        ..., "", "Forward reductions, first gear first.", min_length=1, max_length=MAX_GEARS
    )
    reverse_gear: float = knob(..., "", "The reverse reduction.", ge=0.1, le=100)
    final_drive: float = knob(..., "", "All other reductions, multiplied.", ge=0.1, le=500)

    @model_validator(mode="after")
    def _gears_fall(self) -> Self:
        if any(after >= before for before, after in pairwise(self.gears)):
            raise ValueError("gears must fall from first gear to top; sort them")
        return self


class Engine(Settings):
    """A combustion engine behind a torque converter, or a clutch (a stall ratio of 1)."""

    power_w: float = knob(..., "W", "Peak power; the torque curve is scaled to it.", ge=50, le=1e7)
    torque_curve: Curve = knob(..., "rpm, N m", "Full-load torque, from idle to the limiter.")
    friction_curve: Curve = knob(..., "rpm, N m", "Friction that `efficiency` leaves out.")
    efficiency: EfficiencyCurve = knob(
        ..., "", "Work over fuel energy, by share of peak power; friction counts as work."
    )
    upshift_rpm: float = knob(..., "rpm", "Least speed at which a gear is held.", ge=100, le=2e4)
    stall_ratio: float = knob(2.0, "", "The converter's torque ratio at rest.", ge=1, le=4)
    stall_rpm: float = knob(..., "rpm", "Engine speed at rest and full load.", ge=100, le=2e4)
    coupling_ratio: float = knob(
        ..., "", "Speed ratio at which the converter stops multiplying.", ge=0.6, le=0.995
    )
    tank_l: float = knob(..., "L", "Tank size.", gt=0, le=1e5)
    fuel_j_per_l: float = knob(..., "J/L", "Energy in the fuel.", ge=1e6, le=5e7)

    @model_validator(mode="after")
    def _speeds_fit(self) -> Self:
        idle, limit = self.torque_curve[0][0], self.torque_curve[-1][0]
        if idle < 50 or limit <= idle or min(nm for _, nm in self.torque_curve[:-1]) <= 0:
            raise ValueError(
                "torque_curve needs two or more [rpm, N m] pairs from idle speed up, "
                "with torque above 0 in all but the last"
            )
        for name in ("stall_rpm", "upshift_rpm"):
            if not idle <= getattr(self, name) < limit:
                raise ValueError(f"{name} must lie on the torque curve, {idle:g} to {limit:g} rpm")
        return self

    @property
    def braking_w(self) -> float:
        """What its friction takes on the overrun, in a gear that turns it at its rated speed."""
        rated_rpm = max(self.torque_curve, key=lambda point: point[0] * point[1])[0]
        friction_w = float(curve_at(self.friction_curve, rated_rpm)) * rated_rpm * RPM
        return friction_w or ENGINE_BRAKING_SHARE * self.power_w

    def torque_nm(self, speed_rps: float | Floats) -> Floats:
        """Full-load torque at an engine speed in rad/s."""
        scale = self.power_w / peak_power_w(self.torque_curve)
        return scale * curve_at(self.torque_curve, speed_rps / RPM)


def peak_power_w(torque_curve: Points) -> float:
    """The highest power at any of a torque curve's points."""
    return max(rpm * RPM * torque_nm for rpm, torque_nm in torque_curve)


class EfficiencyMap(Settings):
    """A motor's measured efficiency, which holds for braking too. Level beyond its edges."""

    rpm: tuple[float, ...] = knob(..., "rpm", "One for each row.", max_length=MAX_CURVE_POINTS)
    torque_nm: tuple[float, ...] = knob(
        ..., "N m", "One for each column.", max_length=MAX_CURVE_POINTS
    )
    values: tuple[tuple[float, ...], ...] = knob(..., "", "Efficiencies, as fractions.")

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        for name in ("rpm", "torque_nm"):
            axis = getattr(self, name)
            if not axis or any(after <= before for before, after in pairwise(axis)):
                raise ValueError(f"{name} must be a list of rising numbers; sort it")
        if [len(row) for row in self.values] != [len(self.torque_nm)] * len(self.rpm):
            raise ValueError("values needs a row for each rpm, with a number for each torque_nm")
        if not all(LEAST_EFFICIENCY <= value <= 1 for row in self.values for value in row):
            raise ValueError(f"values must be fractions from {LEAST_EFFICIENCY} to 1, not per cent")
        return self

    def at(self, rpm: Floats, torque_nm: Floats) -> Floats:
        """The table at other speeds (rows) and torques (columns)."""
        rows = np.array([np.interp(torque_nm, self.torque_nm, row) for row in self.values])
        return np.column_stack([np.interp(rpm, self.rpm, column) for column in rows.T])


class Motor(Settings):
    power_w: float = knob(..., "W", "Peak power.", ge=1, le=1e7)
    torque_nm: float = knob(..., "N m", "Peak torque.", gt=0, le=1e6)
    efficiency: EfficiencyCurve = knob(..., "", "Motor and inverter, by share of peak power.")
    efficiency_map: EfficiencyMap | None = knob(
        None, "", "By speed and torque; it replaces the two curves."
    )
    regen_efficiency: EfficiencyCurve | None = knob(None, "", "While braking, if it differs.")
    stall_loss_w: float = knob(
        ..., "W", "Further loss at peak torque, which goes with torque squared.", ge=0, le=1e6
    )
    regen_share: float = knob(1.0, "", "Braking torque over peak torque.", ge=0, le=1)


class Climate(Settings):
    """The cabin's heating and cooling, which run once a temperature is given."""

    heater: Literal["resistor", "heat_pump"] | None = knob(
        None, "", "Of an electric vehicle; by default a resistor. An engine's waste heat is free."
    )
    cabin_c: float = knob(21.0, "°C", "The temperature that heating holds.", ge=5, le=35)
    heat_loss_w_per_k: float = knob(
        ..., "W/K", "Through the walls and with the fresh air; 0 without a cabin.", ge=0, le=1e4
    )
    heat_capacity_j_per_k: float = knob(
        ..., "J/K", "Of what is warmed or cooled as a trip begins.", ge=0, le=1e7
    )
    cooling_cop: float = knob(2.5, "", "The heat removed, over the work for it.", ge=0.5, le=8)


class Battery(Settings):
    capacity_kwh: float = knob(..., "kWh", "Usable energy.", gt=0, le=1e4)
    efficiency: float = knob(0.985, "", "Each way.", ge=0.5, le=1)
    charger_efficiency: float = knob(0.9, "", "From the socket into the battery.", ge=0.5, le=1)
    max_discharge_w: float = knob(..., "W", "At the terminals.", ge=1, le=1e8)
    max_charge_w: float = knob(..., "W", "At the terminals.", ge=0, le=1e8)
    ac_charge_w: float = knob(
        11_000.0, "W", "The most that the on-board charger takes from an AC socket.", ge=0, le=1e6
    )
    charge_curve: ChargeCurve = knob(
        USUAL_CHARGE_CURVE, "", "The share of `max_charge_w` that a charger may give, by charge."
    )
