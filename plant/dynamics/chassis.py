"""Builds the dynamic plants' fixed numbers from a vehicle."""

import math

import numpy as np

from plant.constants import GRAVITY_MPS2
from plant.dynamics.records import Chassis, Corner
from plant.energy_setup import blank
from plant.records import BICYCLE, FULL, WHEELS
from plant.tyres.magic_formula import MagicFormula
from plant.tyres.tyre import Tyre
from plant.vehicle import Vehicle
from plant.vehicle.underside import sliding_lifts_m, underside

STOP_RATE = 12.0
"""A bump stop's rate over the stiffer spring's."""
TYRE_DAMPING_RATIO = 0.03
"""Of a wheel that hops on its tyre."""
CARCASS_DAMPING_RATIO = 0.5
"""Of a braked vehicle that rocks on its tyres."""
STABLE_PHASE_RAD = 1.0
"""How far the fastest explicit motion may go in a substep; twice this diverges."""
SHORTEST_SUBSTEP_S = 2e-5
PAYLOAD_SPREAD = 0.25
"""The payload's radius of gyration, as a share of the track or the wheelbase."""
SCRAPE_SHARE = 0.1
"""Of the ground clearance: ground that reaches no further into the body only scrapes it."""
LEAST_SPRUNG_INERTIA = 0.25
"""The share of a moment of inertia that is the body's, however heavy the wheels are."""


def measured_tyre(vehicle: Vehicle) -> MagicFormula | None:
    """The tyre from the vehicle's `.tir` file, as mounted; None for the generic one."""
    coefficients = vehicle.tyres.coefficients
    return Tyre(coefficients).mounted(vehicle.weight_n / WHEELS) if coefficients else None


def build_chassis(vehicle: Vehicle, kind: int, longest_substep_s: float, tyre_row: int) -> Chassis:
    chassis = blank(Chassis)
    chassis.wheels = 2 if kind == BICYCLE else WHEELS
    for index in range(chassis.wheels):
        corner = chassis.corners.view(np.recarray)[index]
        _set_corner(corner, vehicle, index * WHEELS // chassis.wheels, WHEELS // chassis.wheels)
    chassis.inertia_kgm2[:] = _laden_inertia_kgm2(vehicle)
    chassis.anti_lock, chassis.measured_tyre = vehicle.brakes.anti_lock, tyre_row
    chassis.relaxation_m = vehicle.tyres.relaxation_m

    corners = chassis.corners[: chassis.wheels]
    stiffest = max(corners["stiffness_x"].max(), corners["stiffness_y"].max())
    rocking_rps = math.sqrt(stiffest * GRAVITY_MPS2 / chassis.relaxation_m)
    chassis.tyre_damping_s = 2 * CARCASS_DAMPING_RATIO / rocking_rps
    # The tyres' forces also turn the body, which makes it lighter to them.
    lever = vehicle.mass_kg * (corners["x_m"] ** 2 + corners["y_m"] ** 2).mean()
    lightness = max(1.0, lever / chassis.inertia_kgm2[2])
    fastest_rps = rocking_rps * lightness
    if kind == FULL:
        _set_outline(chassis, vehicle)
        fastest_rps = max(fastest_rps, _set_suspension(chassis, vehicle, rocking_rps))
    chassis.substep_s = max(
        min(longest_substep_s, STABLE_PHASE_RAD / fastest_rps), SHORTEST_SUBSTEP_S
    )
    return chassis


def _set_corner(corner: Corner, vehicle: Vehicle, wheel: int, tyres: int) -> None:
    """`tyres` is 2 where the corner stands for a whole axle."""
    front, side = wheel < 2, 0 if tyres == 2 else (-1) ** wheel
    rear_share, springs, brakes = vehicle.rear_load_share, vehicle.suspension, vehicle.brakes
    radius_m = vehicle.tyres.radius_m
    corner.x_m = vehicle.wheelbase_m * (rear_share if front else rear_share - 1)
    corner.y_m = side * vehicle.track_m / 2
    corner.plane, corner.steered = wheel, front
    corner.driven = float(vehicle.driveline.drive != ("rear" if front else "front"))
    corner.brake_n = tyres * (brakes.front_torque_nm if front else brakes.rear_torque_nm) / radius_m
    corner.rim_mass_kg = tyres * vehicle.tyres.spin_inertia_kgm2 / radius_m**2
    corner.static_n = tyres * vehicle.weight_n * (1 - rear_share if front else rear_share) / 2
    _set_tyre(corner, vehicle, tyres)

    axles = (
        (springs.front_rate_npm, springs.front_damping_nspm, springs.front_anti_roll_npm),
        (springs.rear_rate_npm, springs.rear_damping_nspm, springs.rear_anti_roll_npm),
    )
    corner.spring_npm, corner.damper_nspm, corner.anti_roll_npm = axles[not front]
    corner.preload_n = corner.static_n - springs.unsprung_mass_kg * GRAVITY_MPS2
    in_roll = [1 / (1 / (k + 2 * bar) + 1 / vehicle.tyres.vertical_rate_npm) for k, _, bar in axles]
    roll_share = in_roll[not front] / sum(in_roll)
    corner.transfer_share = -side * roll_share * vehicle.laden_cg_height_m / vehicle.track_m


def _set_tyre(corner: Corner, vehicle: Vehicle, tyres: int) -> None:
    given = vehicle.tyres
    if given.coefficients:
        tyre = Tyre(given.coefficients)
        corner.stiffness_x, corner.stiffness_y = tyre.stiffnesses(corner.static_n / tyres)
        mounted = tyre.mounted(vehicle.weight_n / WHEELS)
        sign = math.copysign(1.0, mounted.pdx1)
        corner.peak_base = sign * (mounted.pdx1 - mounted.pdx2)
        corner.peak_fade_per_n = -sign * mounted.pdx2 / (mounted.nominal_n * tyres)
    else:
        corner.stiffness_x = given.slip_stiffness
        ratio = 1.0 if corner.steered else given.rear_stiffness_ratio
        corner.stiffness_y = given.cornering_stiffness * ratio
        corner.peak_base = 1 + given.load_sensitivity
        corner.peak_fade_per_n = given.load_sensitivity / corner.static_n


def _laden_inertia_kgm2(vehicle: Vehicle) -> tuple[float, float, float]:
    payload_kg = vehicle.payload_kg
    reduced_kg = payload_kg * vehicle.curb_mass_kg / vehicle.mass_kg
    along = reduced_kg * (vehicle.payload_to_front_axle_m - vehicle.cg_to_front_axle_m) ** 2
    along += payload_kg * (PAYLOAD_SPREAD * vehicle.wheelbase_m) ** 2
    across = payload_kg * (PAYLOAD_SPREAD * vehicle.track_m) ** 2
    up = reduced_kg * (vehicle.payload_height_m - vehicle.cg_height_m) ** 2
    return (
        vehicle.roll_inertia_kgm2 + across + up,
        vehicle.pitch_inertia_kgm2 + along + up,
        vehicle.yaw_inertia_kgm2 + along + across,
    )


def _set_outline(chassis: Chassis, vehicle: Vehicle) -> None:
    ahead_m, heights_m = underside(vehicle).T
    chassis.radius_m = vehicle.tyres.radius_m
    chassis.underside_x_m[:] = ahead_m - (1 - vehicle.rear_load_share) * vehicle.wheelbase_m
    scrape_m = SCRAPE_SHARE * vehicle.ground_clearance_m
    chassis.underside_z_m[:] = heights_m + scrape_m - vehicle.laden_cg_height_m
    chassis.sliding_lift_m[:] = sliding_lifts_m(vehicle)


def _set_suspension(chassis: Chassis, vehicle: Vehicle, rocking_rps: float) -> float:
    """Fill in what only `full` needs, and give the rate of its fastest motion."""
    corners, unsprung_kg = chassis.corners, vehicle.suspension.unsprung_mass_kg
    chassis.unsprung_kg, chassis.travel_m = unsprung_kg, vehicle.suspension.travel_m
    chassis.stop_npm = STOP_RATE * corners["spring_npm"].max()
    chassis.tyre_npm = vehicle.tyres.vertical_rate_npm
    chassis.tyre_nspm = 2 * TYRE_DAMPING_RATIO * math.sqrt(chassis.tyre_npm * unsprung_kg)

    # The wheels move up and down by themselves, so heave, pitch and roll leave their mass out.
    wheels_kgm2 = unsprung_kg * np.array([(corners[axis] ** 2).sum() for axis in ("y_m", "x_m")])
    whole_kgm2 = np.maximum(chassis.inertia_kgm2[:2], wheels_kgm2 / (1 - LEAST_SPRUNG_INERTIA))
    chassis.inertia_kgm2[:2] = whole_kgm2
    roll_kgm2, pitch_kgm2 = whole_kgm2 - wheels_kgm2
    sprung_kg = vehicle.mass_kg - WHEELS * unsprung_kg
    offset_kgm = unsprung_kg * corners["x_m"].sum()
    pitch_kgm2 = max(pitch_kgm2, 2 * offset_kgm**2 / sprung_kg)
    inverse = np.linalg.inv([[sprung_kg, offset_kgm], [offset_kgm, pitch_kgm2]])
    chassis.sprung_roll_kgm2 = roll_kgm2
    chassis.heave_pitch[:] = inverse[0, 0], inverse[0, 1], inverse[1, 1]

    per_kg = (1 + max(wheels_kgm2 / (roll_kgm2, pitch_kgm2))) / unsprung_kg
    springs_npm = (corners["spring_npm"] + 2 * corners["anti_roll_npm"]).max() + chassis.stop_npm
    hop_rps = math.sqrt(springs_npm * per_kg + chassis.tyre_npm / unsprung_kg)
    damped_rps = corners["damper_nspm"].max() * per_kg
    swaying = vehicle.mass_kg * vehicle.laden_cg_height_m**2 / min(roll_kgm2, pitch_kgm2)
    return max(hop_rps, damped_rps, rocking_rps * (1 + swaying))
