"""A vehicle as SUMO's `<vType>`: its size, its driver, and what SUMO's energy models take of it."""

import math
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from navcore.io.xml_files import Element
from plant.constants import ROAD_GRIP
from plant.energy.model import EnergyModel, max_accel_mps2, spend
from plant.energy.setup import energy_model, new_ledger, warmed_up
from plant.tracking.styles import driving_style
from plant.vehicle import Vehicle
from sumo_import.network.output import element

SUMO_AIR_KGPM3 = 1.2041
TYPICAL_MPS = 15.0
"""SUMO's rolling resistance does not grow with speed, so it is that of this speed."""
TYPICAL_LATERAL_G = 0.15
"""SUMO's drag in a bend is a fixed share of the side force: the tyres' slip angle at this."""
_PROFILE_POINTS = 12
_LEAST_ACCEL_MPS2 = 0.05
_FITTED_MPS = (3.0, 6.0, 10.0, 14.0, 18.0, 22.0, 27.0)
_FITTED_MPS2 = {-1.0: 0.06, -0.6: 0.1, -0.3: 0.12, 0.0: 0.44, 0.3: 0.12, 0.6: 0.1, 1.0: 0.06}
"""With the share of the time at each: an estimate of driving in towns and hills."""
# The classes of HBEFA 4, by the most gross mass in kg.
_LORRIES = {
    7500: "RT_le7.5t", 12000: "RT_gt7_5-12t", 14000: "RT_gt12-14t", 20000: "RT_gt14-20t",
    26000: "RT_gt20-26t", 28000: "RT_gt26-28t", 32000: "RT_gt28-32t", math.inf: "RT_gt32t",
}  # fmt: skip
_HEAVY = {
    "bus": {15000: "UBus_Midi_le15t", 18000: "UBus_Std_gt15-18t", math.inf: "UBus_Artic_gt18t"},
    "coach": {15000: "Coach_Midi_le15t", 18000: "Coach_Std_le18t", math.inf: "Coach_3-Axes_gt18t"},
    "trailer": {
        28000: "TT_AT_gt20-28t", 34000: "TT_AT_gt28-34t", 40000: "TT_AT_gt34-40t",
        50000: "TT_AT_gt40-50t", 60000: "TT_AT_gt50-60t", math.inf: "TT_AT_gt60t",
    },
}  # fmt: skip
_VANS = {1305: "M+N1-I", 1760: "N1-II", math.inf: "N1-III"}
"""By the curb mass."""
_TWO_WHEELERS = {"motorcycle": "MC_4S_gt250cc_Euro-5", "moped": "Moped_le50cc_Euro-5"}
_LIGHT_KG = 3500.0


def vehicle_type(id: str, vehicle: Vehicle, cruise_mps: float = math.inf) -> Element:
    """With a steady driver, who keeps the limits as the plan does."""
    model = warmed_up(energy_model(vehicle))
    attributes = {
        "length": vehicle.length_m,
        "width": vehicle.width_m,
        "height": vehicle.height_m,
        "mass": vehicle.mass_kg,
        "maxSpeed": min(vehicle.max_speed_mps, cruise_mps),
        "accel": vehicle.driving.max_accel_mps2,
        "decel": vehicle.driving.max_decel_mps2,
        "sigma": 0,
        "speedDev": 0,
    }
    drag = 2 * model.drag_n_per_mps2 / SUMO_AIR_KGPM3 / vehicle.frontal_area_m2
    params = {
        "frontSurfaceArea": vehicle.frontal_area_m2,
        "airDragCoefficient": drag,
        "rollDragCoefficient": _rolling(model),
        "radialDragCoefficient": TYPICAL_LATERAL_G / model.cornering_stiffness,
        "rotatingMass": model.inertial_mass_kg - model.mass_kg,
        "maximumPower": vehicle.power_w,
        **(_electric(vehicle, model) if vehicle.is_electric else {}),
    }
    return element(
        "vType",
        {
            "id": id,
            "vClass": vehicle.road_class,
            **{key: _text(value) for key, value in attributes.items()},
            **_accel_profile(vehicle, model),
            "emissionClass": emission_class(vehicle),
        },
        *(element("param", {"key": key, "value": _text(value)}) for key, value in params.items()),
    )


def emission_class(vehicle: Vehicle) -> str:
    """For an engine, HBEFA's newest class of its kind, fuel and mass."""
    gross_kg, kind = vehicle.gross_mass_kg or vehicle.mass_kg, vehicle.road_class
    if vehicle.is_electric:
        return "Energy/unknown"
    if kind in _TWO_WHEELERS:
        return f"HBEFA4/{_TWO_WHEELERS[kind]}"
    if gross_kg > _LIGHT_KG:
        return f"HBEFA4/{_first_above(_HEAVY.get(kind, _LORRIES), gross_kg)}_Euro-VI_D-E"
    if kind in ("delivery", "truck"):
        return f"HBEFA4/LCV_{vehicle.fuel}_{_first_above(_VANS, vehicle.curb_mass_kg)}_Euro-6d"
    return f"HBEFA4/PC_{vehicle.fuel}_Euro-6d"


def _first_above(names: dict[float, str], mass_kg: float) -> str:
    return next(name for most_kg, name in names.items() if mass_kg <= most_kg)


def _text(value: float | str) -> str:
    return value if isinstance(value, str) else np.format_float_positional(value, 6, trim="-")


def _rolling(model: EnergyModel) -> float:
    return float(model.rolling + model.rolling_n_per_mps * TYPICAL_MPS / model.weight_n)


def _accel_profile(vehicle: Vehicle, model: EnergyModel) -> dict[str, str]:
    """What the driver asks for and the powertrain gives, on the level."""
    grip = vehicle.environment.grip(ROAD_GRIP)
    style: Any = driving_style(vehicle, model, math.inf, grip)
    speeds_mps = np.linspace(0, vehicle.max_speed_mps, _PROFILE_POINTS)
    asked = style["usual_accel_mps2"] / np.hypot(1, speeds_mps / style["fading_mps"])
    given = [max_accel_mps2(model, speed, 0.0, model.rolling, grip) for speed in speeds_mps]
    accels_mps2 = np.minimum(asked, given).clip(_LEAST_ACCEL_MPS2)
    columns = {"speedTable": speeds_mps, "maxAccelProfile": accels_mps2}
    return {key: " ".join(f"{v:.3f}" for v in values) for key, values in columns.items()}


def _electric(vehicle: Vehicle, model: EnergyModel) -> dict[str, float | str]:
    assert vehicle.battery is not None
    propulsion, recuperation, constant_w = _fitted_powertrain(model)
    return {
        "constantPowerIntake": constant_w,
        "propulsionEfficiency": propulsion,
        "recuperationEfficiency": recuperation,
        "has.battery.device": "true",
        "device.battery.capacity": vehicle.capacity_j / 3600,
        "device.battery.chargeLevel": vehicle.charge * vehicle.capacity_j / 3600,
        "device.battery.maximumChargeRate": vehicle.battery.max_charge_w,
    }


def _fitted_powertrain(model: EnergyModel) -> tuple[float, float, float]:
    """SUMO has an efficiency each way and a constant load. Least squares fit them to our model."""
    rows = []
    for speed_mps in np.array(_FITTED_MPS) * min(model.max_speed_mps / _FITTED_MPS[-1], 1.0):
        for accel_mps2, share in _FITTED_MPS2.items():
            if accel_mps2 <= max_accel_mps2(model, speed_mps, 0.0, model.rolling, ROAD_GRIP):
                ledger, change_mps = new_ledger(model), 0.5 * accel_mps2
                ledger.stored_j = 0.5 * model.train.capacity_j
                ends_mps = speed_mps - change_mps, speed_mps + change_mps
                spend(model, ledger, 1.0, speed_mps, 0.0, *ends_mps)
                wheel_w = ledger.wheel_positive_j + ledger.wheel_negative_j
                rows.append((wheel_w, ledger.source_j, math.sqrt(share)))
    wheel_w, source_w, weights = np.array(rows).T
    scale_w = abs(source_w).mean()

    def errors(x: np.ndarray) -> np.ndarray:
        load_w = wheel_w + x[2] * scale_w
        return weights * (np.where(load_w > 0, load_w / x[0], load_w * x[1]) - source_w) / scale_w

    fit = least_squares(errors, (0.8, 0.7, 0.05), bounds=((0.02, 0, 0), (1, 1, np.inf))).x
    return float(fit[0]), float(fit[1]), float(fit[2] * scale_w)
