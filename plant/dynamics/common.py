"""What every dynamic plant does at the start and the end of a step."""

import math

from navcore.kernels.jit import inline, stage
from plant.contact import Patch, air_around, halt, is_usable, stand
from plant.dynamics.records import Body, Chassis, Dynamics, Wheel
from plant.dynamics.wheels.spin import LEAST_GRIP
from plant.energy.model import Ledger, drag_force_n
from plant.governors import gravity_on_slope
from plant.records import DIVERGED, EMPTY, OK, Fleet, PlantModel, State
from terrain.records import Ground

TIRE_USE_FROM_MPS = 2.0
DIVERGED_MPS = 500.0
STOPPED_MPS = 0.01


@inline
def is_due(fleet: Fleet, ground: Ground, slot: int) -> bool:
    """Whether a vehicle is to be stepped. One with an unusable command is stopped here."""
    state = fleet.states[slot]
    if not state.active or state.status > EMPTY or (state.status == EMPTY and state.speed_mps == 0):
        return False
    if state.placed:  # planes may have been given since
        stand(fleet, ground, slot)
    if not is_usable(fleet.commands[slot]):
        halt(state, DIVERGED)
    return state.status != DIVERGED


@inline
def substeps(chassis: Chassis, dt_s: float) -> int:
    return max(math.ceil(dt_s / chassis.substep_s - 1e-9), 1)


@inline
def touch(wheel: Wheel, patch: Patch) -> None:
    wheel.ground_z_m, wheel.rolling = patch.z_m, patch.rolling
    wheel.grip = max(patch.grip, LEAST_GRIP)


@inline
def feel_slope(body: Body, slope_along: float, slope_left: float) -> None:
    body.slope_along, body.slope_left = slope_along, slope_left
    gravity = gravity_on_slope(slope_along, slope_left)
    body.g_along_mps2, body.g_cross_mps2, body.g_normal_mps2 = gravity


@stage
def set_rolling(model: PlantModel, chassis: Chassis, state: State, body: Body) -> None:
    """Start the wheels and the driver as if the vehicle had been running steadily."""
    speed = state.speed_mps
    body.speed_mps = body.tracked_mps = speed
    body.steer_rad = 0.0
    body.gear, body.shift_in_s, body.bumps_n = 0, 0.0, 0.0
    body.aligning_nm = body.split_share = 0.0
    energy = model.energy
    ahead_n = energy.mass_kg * state.g_along_mps2
    body.tyre_x_n, body.tyre_y_n = ahead_n, energy.mass_kg * state.g_cross_mps2
    drag_n = drag_force_n(energy, speed, air_around(energy, state))
    resistance_n = drag_n + state.rolling * energy.weight_n
    body.force_n = 0.0 if speed == 0.0 else resistance_n + math.copysign(1.0, speed) * ahead_n
    feel_slope(body, state.slope_along, state.slope_left)
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        wheel.rim_mps, wheel.cos_steer, wheel.sin_steer = speed, 1.0, 0.0
        wheel.slip_x = state.g_along_mps2 / (state.g_normal_mps2 * corner.stiffness_x)
        wheel.slip_y = state.g_cross_mps2 / (state.g_normal_mps2 * corner.stiffness_y)
        wheel.slip_mps = wheel.force_x_n = wheel.force_y_n = 0.0
        wheel.travel_m = wheel.travel_mps = wheel.squeeze_m = 0.0
        wheel.scrub_m = wheel.scrub_slope = wheel.camber_slip = 0.0
        wheel.camber_rad = corner.camber_rad
    for axis in range(3):
        body.velocity_mps[axis] = body.spin_rps[axis] = body.accel_mps2[axis] = 0.0


@inline
def wheels_energy_j(chassis: Chassis, body: Body) -> float:
    total = 0.0
    for i in range(chassis.wheels):
        total += 0.5 * chassis.corners[i].rim_mass_kg * body.wheels[i].rim_mps ** 2
    return total


@inline
def survived(fleet: Fleet, dynamics: Dynamics, slot: int, held_j: float) -> bool:
    """Whether the step gave a sound state. If not, the vehicle stays as it was, and stops."""
    body, ledger = dynamics.bodies[slot], fleet.ledgers[slot]
    most_j = fleet.models[fleet.states[slot].vehicle].energy.mass_kg * DIVERGED_MPS**2 / 2
    checked = body.position_m[0] + body.position_m[1] + body.position_m[2] + _booked_j(ledger)
    if held_j < most_j and math.isfinite(checked):
        ledger.kinetic_j += held_j - body.held_j
        body.held_j = held_j
        return True
    fleet.ledgers[slot] = dynamics.sound_ledgers[slot]
    halt(fleet.states[slot], DIVERGED)
    return False


@inline
def _booked_j(ledger: Ledger) -> float:
    return ledger.source_j + ledger.rolling_j + ledger.slip_j + ledger.braking_j


@stage
def publish(
    model: PlantModel,
    chassis: Chassis,
    body: Body,
    ledger: Ledger,
    state: State,
    position_m: tuple[float, float, float],
    dt_s: float,
) -> None:
    """Write the parts of the state that all dynamic plants find in the same way.

    `position_m` is the rear axle's x and y, and the new `cg_z_m`.
    """
    x_m, y_m, cg_z_m = position_m
    run_m = math.sqrt((x_m - state.x_m) ** 2 + (y_m - state.y_m) ** 2)
    state.run_m = math.copysign(run_m, body.speed_mps)
    state.rise_m = cg_z_m - state.cg_z_m
    state.x_m, state.y_m, state.cg_z_m = x_m, y_m, cg_z_m
    state.distance_m += run_m
    ledger.climb_j += model.energy.weight_n * state.rise_m
    state.accel_mps2 = (body.speed_mps - state.speed_mps) / dt_s
    state.speed_mps, state.steer_rad = body.speed_mps, body.steer_rad
    state.yaw_rate_rps = body.spin_rps[2]
    state.g_along_mps2, state.g_cross_mps2 = body.g_along_mps2, body.g_cross_mps2
    state.slope_along, state.slope_left = body.slope_along, body.slope_left
    state.g_normal_mps2 = body.g_normal_mps2

    grip = rolling = use = rear_z_m = load_n = lean_n = 0.0
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        grip, rolling = grip + wheel.grip, rolling + wheel.rolling
        use = max(use, wheel.use if wheel.load_n > 0.0 else 0.0)
        rear_z_m += 0.0 if corner.steered else wheel.ground_z_m
        load_n += wheel.load_n
        lean_n += math.copysign(wheel.load_n, corner.y_m)
    share = 1.0 / chassis.wheels
    state.grip, state.rolling, state.z_m = grip * share, rolling * share, 2.0 * rear_z_m * share
    state.tire_use = use if abs(body.speed_mps) >= TIRE_USE_FROM_MPS else 0.0
    if chassis.wheels > 2:
        state.load_transfer = abs(lean_n) / load_n if load_n > 0.0 else 0.0

    if state.status == OK and ledger.stored_j <= 0.0:
        state.status = EMPTY
    if state.status == EMPTY and abs(body.speed_mps) < STOPPED_MPS:
        halt(state, EMPTY)
