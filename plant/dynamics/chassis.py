"""Builds the dynamic plants' fixed numbers from a vehicle."""

import math

import numpy as np

from plant.constants import GRAVITY_MPS2
from plant.dynamics.details import trail_m
from plant.dynamics.records import Chassis, Corner, Detail
from plant.energy.setup import blank
from plant.records import BICYCLE, FULL, WHEELS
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


def build_chassis(
    vehicle: Vehicle, kind: int, longest_substep_s: float, detail: Detail | None
) -> Chassis:
    chassis = blank(Chassis)
    chassis.wheels = 2 if kind == BICYCLE else WHEELS
    for index in range(chassis.wheels):
        corner = chassis.corners.view(np.recarray)[index]
        _set_corner(corner, vehicle, index * WHEELS // chassis.wheels, WHEELS // chassis.wheels)
    chassis.inertia_kgm2[:] = _laden_inertia_kgm2(vehicle)
    chassis.anti_lock, chassis.radius_m = vehicle.brakes.anti_lock, vehicle.tyres.radius_m
    chassis.relaxation_m = vehicle.tyres.relaxation_m
    bristles_rps = 0.0
    if detail is not None:
        own_m = detail.patch_m / 2 + min(detail.belt_x_m, detail.belt_y_m)
        chassis.relaxation_m = own_m or chassis.relaxation_m
        bristles_rps = GRAVITY_MPS2 * detail.damping_spm

    corners = chassis.corners[: chassis.wheels]
    stiffest = max(corners["stiffness_x"].max(), corners["stiffness_y"].max())
    rocking_rps = math.sqrt(stiffest * GRAVITY_MPS2 / chassis.relaxation_m)
    chassis.tyre_damping_s = 2 * CARCASS_DAMPING_RATIO / rocking_rps
    # The tyres' forces also turn the body, which makes it lighter to them.
    lever = vehicle.mass_kg * (corners["x_m"] ** 2 + corners["y_m"] ** 2).mean()
    lightness = max(1.0, lever / chassis.inertia_kgm2[2])
    rocking_rps += bristles_rps
    fastest_rps = rocking_rps * lightness
    if kind == FULL:
        _set_outline(chassis, vehicle)
        fastest_rps = max(fastest_rps, _set_suspension(chassis, vehicle, rocking_rps))
        if detail is not None:
            fastest_rps = max(fastest_rps, rocking_rps * _set_geometry(chassis, vehicle, detail))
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
    corner.trail_m, corner.camber_rad = trail_m(vehicle, corner.static_n / tyres), math.nan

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
    given, corner.side_weight = vehicle.tyres, 1.0
    if given.coefficients:
        tyre = Tyre(given.coefficients)
        corner.stiffness_x, corner.stiffness_y = tyre.stiffnesses(corner.static_n / tyres)
        mounted = tyre.mounted(vehicle.weight_n / WHEELS)
        sign = math.copysign(1.0, mounted.pdx1)
        corner.peak_base = sign * (mounted.pdx1 - mounted.pdx2)
        corner.peak_fade_per_n = -sign * mounted.pdx2 / (mounted.nominal_n * tyres)
    else:
        corner.stiffness_x = given.slip_stiffness
        corner.stiffness_y = vehicle.cornering_stiffnesses[not corner.steered]
        corner.side_weight = 1.0 if corner.steered else 1 / given.rear_grip_ratio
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
    chassis.underside_x_m[:] = ahead_m - (1 - vehicle.rear_load_share) * vehicle.wheelbase_m
    scrape_m = SCRAPE_SHARE * vehicle.ground_clearance_m
    chassis.underside_z_m[:] = heights_m + scrape_m - vehicle.laden_cg_height_m
    chassis.sliding_lift_m[:] = sliding_lifts_m(vehicle)


def _set_geometry(chassis: Chassis, vehicle: Vehicle, detail: Detail) -> float:
    """Give how many times lighter the vehicle is to a side force, which also lifts the wheel by
    its scrub and rolls the body about the roll centre."""
    lightness = 0.0
    for index, axle in enumerate(detail.axles):
        if axle["is_given"]:
            corners, slopes = chassis.corners[2 * index : 2 * index + 2], axle["scrub_slope"]
            corners["camber_rad"] = axle["camber_rad"][len(slopes) // 2]
            levers_m = vehicle.laden_cg_height_m - slopes * vehicle.track_m / 2
            by_roll = vehicle.mass_kg * levers_m**2 / chassis.sprung_roll_kgm2
            by_lift = corners["static_n"][0] / (GRAVITY_MPS2 * chassis.unsprung_kg) * slopes**2
            lightness = max(lightness, (1 + by_roll + by_lift).max())
    return lightness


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
