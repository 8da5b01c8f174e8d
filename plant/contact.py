"""The ground under a vehicle, and putting a vehicle on it."""

import math
from typing import NamedTuple

from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel, stage
from plant.energy.model import Air, EnergyModel, air_at, ride_rolling, unevenness
from plant.governors import gravity_on_slope
from plant.records import (
    DIVERGED,
    FULL,
    KINEMATIC,
    OK,
    PLANAR,
    WHEELS,
    Command,
    Fleet,
    PlantModel,
    State,
)
from plant.trig import arctan, clamp, sincos
from terrain.records import Ground
from terrain.sampling import given_or, height_at, surface_at

FRONT_LEFT, REAR_LEFT = 0, 2


class Patch(NamedTuple):
    """The ground at one point."""

    z_m: float
    slope_x: float
    slope_y: float
    grip: float
    rolling: float


@inline
def patch_at(
    fleet: Fleet, ground: Ground, model: PlantModel, slot: int, wheel: int, x_m: float, y_m: float
) -> Patch:
    """The ground at a wheel: its plane if the caller gives planes, and otherwise the raster."""
    if len(fleet.planes):
        plane = fleet.planes[slot, wheel]
        slope_x, slope_y, grip, rolling = plane.slope_x, plane.slope_y, plane.grip, plane.rolling
        z_m = plane.z_m + slope_x * (x_m - plane.x_m) + slope_y * (y_m - plane.y_m)
    else:
        z_m, slope_x, slope_y = height_at(ground, x_m, y_m)
        surface = surface_at(ground, x_m, y_m)
        grip, rolling = surface.grip, surface.rolling_coefficient
    grip, rolling = given_or(grip, model.default_grip), given_or(rolling, model.energy.rolling)
    return Patch(z_m, slope_x, slope_y, min(grip, model.energy.most_grip), rolling)


@inline
def air_around(energy: EnergyModel, state: State) -> Air:
    way = math.copysign(1.0, state.speed_mps)
    return air_at(energy, state.z_m, way * state.cos_heading, way * state.sin_heading)


@inline
def mean_patch(a: Patch, b: Patch) -> Patch:
    return Patch(
        0.5 * (a.z_m + b.z_m),
        0.5 * (a.slope_x + b.slope_x),
        0.5 * (a.slope_y + b.slope_y),
        0.5 * (a.grip + b.grip),
        0.5 * (a.rolling + b.rolling),
    )


@inline
def axle_patch(
    fleet: Fleet, ground: Ground, model: PlantModel, slot: int, left: int, x_m: float, y_m: float
) -> Patch:
    """The ground at the centre of the axle whose left wheel is `left`."""
    patch = patch_at(fleet, ground, model, slot, left, x_m, y_m)
    if len(fleet.planes):
        return mean_patch(patch, patch_at(fleet, ground, model, slot, left + 1, x_m, y_m))
    return patch


@inline
def feel_ground(fleet: Fleet, ground: Ground, slot: int) -> None:
    """Take the height, slopes and surface under a vehicle's axles. NaN there stops it."""
    state = fleet.states[slot]
    model = fleet.models[state.vehicle]
    cos, sin, wheelbase = state.cos_heading, state.sin_heading, model.wheelbase_m
    rear = axle_patch(fleet, ground, model, slot, REAR_LEFT, state.x_m, state.y_m)
    front_x, front_y = state.x_m + wheelbase * cos, state.y_m + wheelbase * sin
    front = axle_patch(fleet, ground, model, slot, FRONT_LEFT, front_x, front_y)
    mean = mean_patch(front, rear)
    slope_along = (front.z_m - rear.z_m) * (1.0 / wheelbase)
    slope_left = mean.slope_y * cos - mean.slope_x * sin
    if not math.isfinite(slope_along + slope_left + mean.grip + mean.rolling):
        halt(state, DIVERGED)
        return
    cg_z_m = rear.z_m + slope_along * model.cg_ahead_m
    state.z_m, state.cg_z_m, state.rise_m = rear.z_m, cg_z_m, cg_z_m - state.cg_z_m
    state.slope_along, state.slope_left = slope_along, slope_left
    state.grip, state.rolling = mean.grip, mean.rolling
    if not len(fleet.planes):
        front_slope = front.slope_x * cos + front.slope_y * sin
        uneven = unevenness(rear.slope_x * cos + rear.slope_y * sin, front_slope, slope_along)
        state.rolling += ride_rolling(model.energy, state.speed_mps, uneven)


@inline
def lean_with_ground(state: State) -> None:
    """The attitude and gravity's pull that follow from the slopes."""
    slope_along, slope_left = state.slope_along, state.slope_left
    gravity = gravity_on_slope(slope_along, slope_left)
    state.g_along_mps2, state.g_cross_mps2, state.g_normal_mps2 = gravity
    state.pitch_rad = -arctan(slope_along)
    state.roll_rad = arctan(slope_left * (1.0 / math.sqrt(1.0 + slope_along**2)))


@stage
def stand(fleet: Fleet, ground: Ground, slot: int) -> None:
    feel_ground(fleet, ground, slot)
    lean_with_ground(fleet.states[slot])


@inline
def halt(state: State, status: int) -> None:
    state.status = status
    state.speed_mps = state.side_speed_mps = state.yaw_rate_rps = 0.0
    state.accel_mps2 = state.side_accel_mps2 = 0.0


@inline
def turn_to(state: State, heading_rad: float) -> None:
    state.heading_rad = wrapped(heading_rad)
    state.sin_heading, state.cos_heading = sincos(state.heading_rad)


@inline
def steered(model: PlantModel, steer_rad: float, command: Command, dt_s: float) -> float:
    """The front wheels' angle after a step, within their lock and rate."""
    wanted = clamp(command.steer_rad, -model.max_steer_rad, model.max_steer_rad)
    most = model.max_steer_rate_rps * dt_s
    return steer_rad + clamp(wanted - steer_rad, -most, most)


@inline
def is_usable(command: Command) -> bool:
    wanted = command.throttle + command.brake if command.pedals else command.accel_mps2
    if command.torques:
        wanted = 0.0
        for i in range(WHEELS):  # an infinite drive cannot be shared out, and gives NaN here
            wanted += 0.0 * command.drive_torque_nm[i] + abs(command.brake_torque_nm[i])
    return not math.isnan(wanted + command.steer_rad)


@inline
def wheel_demand_n(model: PlantModel, command: Command, wheel: int) -> tuple[float, float]:
    """The drive and the braking that a command's torques ask for, at one wheel's rim."""
    brake_nm = clamp(command.brake_torque_nm[wheel], 0.0, model.most_brake_nm[wheel])
    return command.drive_torque_nm[wheel] / model.radius_m, brake_nm / model.radius_m


@kernel
def place(
    fleet: Fleet,
    ground: Ground,
    slot: int,
    x_m: float,
    y_m: float,
    heading_rad: float,
    speed_mps: float,
) -> None:
    """Put a vehicle's rear axle somewhere, upright and running straight. Its ledger is kept."""
    state = fleet.states[slot]
    state.x_m, state.y_m, state.speed_mps = x_m, y_m, speed_mps
    turn_to(state, heading_rad)
    state.steer_rad = state.yaw_rate_rps = state.side_speed_mps = 0.0
    state.accel_mps2 = state.side_accel_mps2 = 0.0
    state.tire_use = math.nan if state.kind == KINEMATIC else 0.0
    state.load_transfer = 0.0 if state.kind >= PLANAR else math.nan
    state.status, state.placed = OK, True
    stand(fleet, ground, slot)
    state.run_m = state.rise_m = 0.0


@kernel
def start(
    fleet: Fleet,
    ground: Ground,
    slot: int,
    x_m: float,
    y_m: float,
    heading_rad: float,
    speed_mps: float,
) -> None:
    """Begin a new journey in a slot whose `vehicle` and `kind` are set: place the vehicle, clear
    its ledger and command, and make it active."""
    state, command, ledger = fleet.states[slot], fleet.commands[slot], fleet.ledgers[slot]
    command.steer_rad = command.accel_mps2 = command.throttle = command.brake = 0.0
    command.pedals, command.torques, command.reverse = False, False, speed_mps < 0.0
    for i in range(WHEELS):
        command.drive_torque_nm[i] = command.brake_torque_nm[i] = 0.0
    ledger.source_j = ledger.rolling_j = ledger.drag_j = ledger.climb_j = ledger.kinetic_j = 0.0
    ledger.braking_j = ledger.slip_j = ledger.powertrain_j = ledger.accessories_j = 0.0
    ledger.recovered_j = ledger.wheel_positive_j = ledger.wheel_negative_j = 0.0
    ledger.climate_j = ledger.warm_up_j = 0.0
    ledger.damper_j = 0.0 if state.kind == FULL else math.nan
    ledger.stored_j = fleet.models[state.vehicle].energy.start_j
    state.distance_m, state.active = 0.0, True
    place(fleet, ground, slot, x_m, y_m, heading_rad, speed_mps)
