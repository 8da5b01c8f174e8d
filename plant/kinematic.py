"""The kinematic bicycle: it goes where it is steered, within what power and grip allow."""

import math

from navcore.kernels.jit import inline, kernel, stage
from plant.contact import (
    air_around,
    feel_ground,
    halt,
    is_usable,
    lean_with_ground,
    stand,
    steered,
    turn_to,
    wheel_demand_n,
)
from plant.energy.model import (
    available_force_n,
    drag_force_n,
    spend_on_ground,
    traction_limit_n,
)
from plant.records import (
    DIVERGED,
    EMPTY,
    EMPTY_DECEL_MPS2,
    KINEMATIC,
    OK,
    WHEELS,
    Command,
    Fleet,
    PlantModel,
    State,
)
from plant.trig import clamp, cosine, sine
from terrain.records import Ground

BLOCK = 64
SMALL_TURN_RAD = 0.2


@kernel
def step_kinematic(fleet: Fleet, ground: Ground, dt_s: float, first: int, stop: int) -> None:
    move_kinematic(fleet, ground, dt_s, first, stop)


@stage
def move_kinematic(fleet: Fleet, ground: Ground, dt_s: float, first: int, stop: int) -> None:
    """For kernels, which would compile `step_kinematic` a second time."""
    # Each stage is one long chain of dependent arithmetic. In a loop of its own, the processor
    # overlaps the chains of neighbouring vehicles; blocks keep their records in the cache.
    states = fleet.states
    for begin in range(first, stop, BLOCK):
        block = range(begin, min(begin + BLOCK, stop))
        for slot in block:
            if _is_due(states[slot]):
                _obey(fleet, ground, slot, dt_s)
        for slot in block:
            if _is_due(states[slot]):
                _advance(fleet.models[states[slot].vehicle], states[slot], dt_s)
        for slot in block:
            if _is_due(states[slot]):
                feel_ground(fleet, ground, slot)
        for slot in block:
            if _is_due(states[slot]):
                lean_with_ground(states[slot])
        for slot in block:
            if _is_due(states[slot]):
                _book(fleet, slot, dt_s)


@inline
def _is_due(state: State) -> bool:
    if state.kind != KINEMATIC or not state.active:
        return False
    return state.status == OK or state.speed_mps != 0.0 or state.accel_mps2 != 0.0


@inline
def _obey(fleet: Fleet, ground: Ground, slot: int, dt_s: float) -> None:
    """Take up the commanded speed and steering, and find the step's horizontal length."""
    state, command = fleet.states[slot], fleet.commands[slot]
    model = fleet.models[state.vehicle]
    if len(fleet.planes):  # the caller may have changed them since the last step
        stand(fleet, ground, slot)
    if state.status == DIVERGED or not is_usable(command):
        halt(state, DIVERGED)
        return
    before_mps, after_mps = state.speed_mps, _next_speed(model, state, command, dt_s)
    state.speed_mps, state.accel_mps2 = after_mps, (after_mps - before_mps) * (1.0 / dt_s)
    state.steer_rad = steered(model, state.steer_rad, command, dt_s)
    level_s = dt_s / math.sqrt(1.0 + state.slope_along**2)
    state.run_m, state.placed = 0.5 * (before_mps + after_mps) * level_s, False


@inline
def _book(fleet: Fleet, slot: int, dt_s: float) -> None:
    state, ledger = fleet.states[slot], fleet.ledgers[slot]
    before_mps = state.speed_mps - state.accel_mps2 * dt_s
    state.side_accel_mps2 = state.speed_mps * state.yaw_rate_rps
    lateral_mps2 = state.side_accel_mps2 + state.g_cross_mps2
    energy = fleet.models[state.vehicle].energy
    spend_on_ground(
        energy, ledger, dt_s, state.run_m, state.rise_m, before_mps, state.speed_mps,
        state.rolling, state.grip, lateral_mps2, air_around(energy, state),
    )  # fmt: skip
    if ledger.stored_j <= 0.0:
        state.status = EMPTY


@inline
def _next_speed(model: PlantModel, state: State, command: Command, dt_s: float) -> float:
    """Speeds and forces here count in the chosen direction."""
    energy, direction = model.energy, -1.0 if command.reverse else 1.0
    speed = direction * state.speed_mps
    gain = dt_s / energy.inertial_mass_kg
    normal_n = energy.mass_kg * state.g_normal_mps2
    drag_n = math.copysign(drag_force_n(energy, speed, air_around(energy, state)), speed)
    coasting = speed - gain * (direction * energy.mass_kg * state.g_along_mps2 + drag_n)
    rolling = gain * state.rolling * normal_n
    pull_n = available_force_n(energy, speed)
    traction_n = traction_limit_n(energy, normal_n, state.grip, direction)
    grip_n = state.grip * normal_n

    if (command.pedals or command.torques) and state.status == OK:
        if command.torques:
            drive_n, brake_n = _total_demand_n(model, command)
            drive_n = clamp(drive_n, -min(pull_n, grip_n), min(pull_n, grip_n))
        else:
            drive_n = min(clamp(command.throttle, 0.0, 1.0) * pull_n, traction_n)
            brake_n = clamp(command.brake, 0.0, 1.0) * energy.brake_force_n
        pulled, braking = coasting + gain * drive_n, gain * min(brake_n, grip_n)
        governed = min(pulled, max(coasting, energy.max_speed_mps + rolling))
        return direction * _after_friction(governed, rolling + braking)

    accel = command.accel_mps2 if state.status == OK else -EMPTY_DECEL_MPS2
    if speed >= 0.0:
        wanted = clamp(speed + accel * dt_s, 0.0, energy.max_speed_mps)
    else:  # still rolling the other way
        wanted = min(speed + abs(accel) * dt_s, energy.max_speed_mps if accel > 0.0 else 0.0)
    pulling = _after_friction(coasting + gain * min(pull_n, traction_n), rolling)
    braked = _after_friction(coasting, rolling + gain * min(energy.brake_force_n, grip_n))
    slowest = min(braked, _after_friction(coasting, rolling))
    return direction * clamp(wanted, slowest, max(pulling, braked))


@inline
def _total_demand_n(model: PlantModel, command: Command) -> tuple[float, float]:
    drive_n = brake_n = 0.0
    for wheel in range(WHEELS):
        own_drive_n, own_brake_n = wheel_demand_n(model, command, wheel)
        drive_n, brake_n = drive_n + own_drive_n, brake_n + own_brake_n
    return drive_n, brake_n


@inline
def _after_friction(speed: float, friction: float) -> float:
    """Friction slows a vehicle to a stop, and never past it."""
    return speed - clamp(speed, -friction, friction)


@inline
def _advance(model: PlantModel, state: State, dt_s: float) -> None:
    """Move along an arc."""
    run_m = state.run_m
    turn = run_m * sine(state.steer_rad) / (cosine(state.steer_rad) * model.wheelbase_m)
    cos, sin = state.cos_heading, state.sin_heading
    turn_to(state, state.heading_rad + turn)
    # The two headings add up to the chord's direction.
    chord_m = run_m * _tan_half_over(turn)
    state.x_m += chord_m * (cos + state.cos_heading)
    state.y_m += chord_m * (sin + state.sin_heading)
    state.yaw_rate_rps = turn * (1.0 / dt_s)
    state.distance_m += abs(run_m)


@inline
def _tan_half_over(turn: float) -> float:
    """tan(turn / 2) / turn, by its series for the turns of an ordinary tick."""
    if abs(turn) > SMALL_TURN_RAD:
        return math.tan(0.5 * turn) / turn
    return 0.5 + turn * turn * (1 / 24 + turn * turn * (1 / 240))
