"""The kinematic bicycle: it goes where it is steered, within what power and grip allow."""

import math

from navcore.jit import inline, kernel
from plant.constants import GRAVITY_MPS2
from plant.contact import is_usable, rest_on_ground, steered, turn_to
from plant.energy import (
    EnergyModel,
    available_force_n,
    drag_force_n,
    spend_on_ground,
    traction_limit_n,
)
from plant.records import DIVERGED, EMPTY, KINEMATIC, OK, Command, Fleet, PlantModel, State
from plant.trig import clamp, cosine, sine
from terrain.records import Ground

EMPTY_DECEL_MPS2 = 2.0
"""How hard a vehicle brakes once its tank or battery is empty."""


@kernel
def step_kinematic(fleet: Fleet, ground: Ground, dt_s: float, first: int, stop: int) -> None:
    for slot in range(first, stop):
        state = fleet.states[slot]
        if state.kind != KINEMATIC or not state.active:
            continue
        if state.status == OK or state.speed_mps != 0.0:
            _step(fleet, ground, slot, dt_s)


@inline
def _step(fleet: Fleet, ground: Ground, slot: int, dt_s: float) -> None:
    state, command, ledger = fleet.states[slot], fleet.commands[slot], fleet.ledgers[slot]
    model = fleet.models[state.vehicle]
    if len(fleet.planes):  # the caller may have changed them since the last step
        rest_on_ground(fleet, ground, slot)
    before_mps, before_z_m = state.speed_mps, state.cg_z_m
    if not (is_usable(command) and math.isfinite(before_z_m + before_mps + state.grip)):
        state.status, state.speed_mps = DIVERGED, 0.0
        return

    after_mps = _next_speed(model.energy, state, command, dt_s)
    state.steer_rad = steered(model, state.steer_rad, command, dt_s)
    run_m = _advance(model, state, 0.5 * (before_mps + after_mps), dt_s)
    state.speed_mps, state.accel_mps2 = after_mps, (after_mps - before_mps) / dt_s
    state.placed = False
    lateral_mps2 = after_mps * state.yaw_rate_rps + state.g_cross_mps2
    rest_on_ground(fleet, ground, slot)

    rise_m = state.cg_z_m - before_z_m
    spend_on_ground(
        model.energy, ledger, dt_s, run_m, rise_m, before_mps, after_mps,
        state.rolling, state.grip, lateral_mps2,
    )  # fmt: skip
    if ledger.stored_j <= 0.0:
        state.status = EMPTY


@inline
def _next_speed(energy: EnergyModel, state: State, command: Command, dt_s: float) -> float:
    """Speeds and forces here count in the chosen direction."""
    direction = -1.0 if command.reverse else 1.0
    speed = direction * state.speed_mps
    gain = dt_s / energy.inertial_mass_kg
    normal_n = energy.mass_kg * state.g_normal_mps2
    drag_n = math.copysign(drag_force_n(energy, speed), speed)
    coasting = speed - gain * (direction * energy.mass_kg * state.g_along_mps2 + drag_n)
    rolling = gain * state.rolling * normal_n
    pull_n = available_force_n(energy, speed)
    traction_n = traction_limit_n(energy, normal_n, state.grip, direction)
    grip_n = state.grip * normal_n

    if command.pedals and state.status == OK:
        pulled = coasting + gain * min(clamp(command.throttle, 0.0, 1.0) * pull_n, traction_n)
        braking = gain * min(clamp(command.brake, 0.0, 1.0) * energy.brake_force_n, grip_n)
        governed = min(pulled, max(coasting, energy.max_speed_mps + rolling))
        return direction * _after_friction(governed, rolling + braking)

    accel = command.accel_mps2 if state.status == OK else -EMPTY_DECEL_MPS2
    if speed >= 0.0:
        wanted = clamp(speed + accel * dt_s, 0.0, energy.max_speed_mps)
    else:  # still rolling the other way
        wanted = min(speed + abs(accel) * dt_s, energy.max_speed_mps if accel > 0.0 else 0.0)
    pulling = _after_friction(coasting + gain * min(pull_n, traction_n), rolling)
    braked = _after_friction(coasting, rolling + gain * min(energy.brake_force_n, grip_n))
    return direction * clamp(wanted, min(pulling, braked), max(pulling, braked))


@inline
def _after_friction(speed: float, friction: float) -> float:
    """Friction slows a vehicle to a stop, and never past it."""
    return speed - clamp(speed, -friction, friction)


@inline
def _advance(model: PlantModel, state: State, speed_mps: float, dt_s: float) -> float:
    """Move along an arc, and give the horizontal distance."""
    level = math.sqrt(1.0 - (state.g_along_mps2 * (1.0 / GRAVITY_MPS2)) ** 2)
    run_m = speed_mps * dt_s * level
    turn = run_m * sine(state.steer_rad) / (cosine(state.steer_rad) * model.wheelbase_m)
    cos, sin = state.cos_heading, state.sin_heading
    turn_to(state, state.heading_rad + turn)
    # The two headings add up to the chord's direction; the series is tan(turn / 2) / turn.
    chord_m = run_m * (0.5 + turn * turn * (1 / 24 + turn * turn * (1 / 240)))
    state.x_m += chord_m * (cos + state.cos_heading)
    state.y_m += chord_m * (sin + state.sin_heading)
    state.yaw_rate_rps = turn / dt_s
    state.distance_m += abs(run_m)
    return abs(run_m)
