"""The plants that lie on the ground: `planar` on four wheels, and `bicycle` on two axles.

The body moves in the plane through its wheels' ground points. Load shifts at once with the
tyres' forces, as it would on a vehicle without springs.
"""

import math
from typing import NamedTuple

from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel, stage
from plant.constants import GRAVITY_MPS2
from plant.contact import air_around, patch_at, turn_to
from plant.dynamics.common import (
    feel_slope,
    is_due,
    publish,
    set_rolling,
    substeps,
    survived,
    touch,
    wheels_energy_j,
)
from plant.dynamics.driver import book_powertrain, drive
from plant.dynamics.records import Body, Chassis, Dynamics
from plant.dynamics.wheels.spin import roll_wheels, set_load, steer_wheels
from plant.energy.model import Air, Ledger, drag_force_n, ride_rolling, unevenness
from plant.records import BICYCLE, PLANAR, Fleet, PlantModel, State
from plant.trig import arctan, clamp, sincos
from terrain.records import Ground


class Axes(NamedTuple):
    """The body's x and y axes seen from above, along the heading and to its left."""

    cos: float
    sin: float
    x_along: float
    y_along: float
    y_left: float


@kernel
def step_planar(
    fleet: Fleet, dynamics: Dynamics, ground: Ground, dt_s: float, first: int, stop: int
) -> None:
    for slot in range(first, stop):
        state = fleet.states[slot]
        if not (BICYCLE <= state.kind <= PLANAR and is_due(fleet, ground, slot)):
            continue
        model, chassis = fleet.models[state.vehicle], dynamics.chassis[state.vehicle, state.kind]
        command, body, ledger = fleet.commands[slot], dynamics.bodies[slot], fleet.ledgers[slot]
        if state.placed:
            _settle(model, chassis, state, body)
        dynamics.sound_ledgers[slot] = ledger
        count = substeps(chassis, dt_s)
        substep_s, direction = dt_s / count, -1.0 if command.reverse else 1.0
        air = air_around(model.energy, state)
        for _ in range(count):
            steer_wheels(model, chassis, body, command, substep_s)
            axes = _axes(body)
            _touch_ground(fleet, ground, model, chassis, body, slot, axes)
            if not len(fleet.planes):
                _add_ride_loss(model, chassis, body, axes)
            _load_wheels(model, chassis, body)
            drive(model, chassis, state, command, body, ledger, substep_s)
            powers_w = roll_wheels(dynamics.details, chassis, body, ledger, direction, substep_s)
            book_powertrain(model.energy, chassis, body, ledger, powers_w, substep_s)
            _move(model, chassis, body, ledger, axes, air, substep_s)
        if survived(fleet, dynamics, slot, _held_j(model, chassis, body)):
            _publish(model, chassis, body, ledger, state, dt_s)


@inline
def _axes(body: Body) -> Axes:
    sin, cos = sincos(body.heading_rad)
    stretch = math.sqrt(1.0 + body.slope_along**2)
    x_along, upright = 1.0 / stretch, body.g_normal_mps2 * (1.0 / GRAVITY_MPS2)
    y_along = -body.slope_along * body.slope_left * x_along * upright
    return Axes(cos, sin, x_along, y_along, stretch * upright)


@inline
def _in_world(axes: Axes, x: float, y: float) -> tuple[float, float]:
    """The east and north parts of a vector in body axes."""
    along, left = x * axes.x_along + y * axes.y_along, y * axes.y_left
    return along * axes.cos - left * axes.sin, along * axes.sin + left * axes.cos


@stage
def _settle(model: PlantModel, chassis: Chassis, state: State, body: Body) -> None:
    set_rolling(model, chassis, state, body)
    body.heading_rad, body.velocity_mps[0] = state.heading_rad, state.speed_mps
    east_m, north_m = _in_world(_axes(body), model.cg_ahead_m, 0.0)
    body.position_m[0], body.position_m[1] = state.x_m + east_m, state.y_m + north_m
    body.position_m[2] = state.cg_z_m
    body.held_j = _held_j(model, chassis, body)
    state.placed = False


@inline
def _touch_ground(
    fleet: Fleet,
    ground: Ground,
    model: PlantModel,
    chassis: Chassis,
    body: Body,
    slot: int,
    axes: Axes,
) -> None:
    rise_ahead_m = rise_left_m = slope_left = 0.0
    for i in range(chassis.wheels):
        corner = chassis.corners[i]
        east_m, north_m = _in_world(axes, corner.x_m, corner.y_m)
        x_m, y_m = body.position_m[0] + east_m, body.position_m[1] + north_m
        patch = patch_at(fleet, ground, model, slot, corner.plane, x_m, y_m)
        touch(body.wheels[i], patch)
        body.wheels[i].slope = patch.slope_x * axes.cos + patch.slope_y * axes.sin
        rise_ahead_m += patch.z_m if corner.steered else -patch.z_m
        rise_left_m += patch.z_m if corner.y_m > 0.0 else -patch.z_m
        slope_left += patch.slope_y * axes.cos - patch.slope_x * axes.sin
    slope_along = rise_ahead_m * (2.0 / (chassis.wheels * model.wheelbase_m * axes.x_along))
    if chassis.wheels == 2:
        slope_left *= 0.5
    else:
        rise_left = rise_left_m * (0.5 / model.track_m)
        slope_left = (rise_left - slope_along * axes.y_along) * (1.0 / axes.y_left)
    feel_slope(body, slope_along, slope_left)


@inline
def _add_ride_loss(model: PlantModel, chassis: Chassis, body: Body, axes: Axes) -> None:
    """Bumps cost as much as they would in the dampers that these plants lack."""
    per_run, pairs = 1.0 / (model.wheelbase_m * axes.x_along), chassis.wheels // 2
    for i in range(pairs):
        front, rear = body.wheels[i], body.wheels[i + pairs]
        uneven = unevenness(rear.slope, front.slope, (front.ground_z_m - rear.ground_z_m) * per_run)
        added = ride_rolling(model.energy, body.speed_mps, uneven)
        front.rolling += added
        rear.rolling += added


@inline
def _load_wheels(model: PlantModel, chassis: Chassis, body: Body) -> None:
    """A lifted wheel has no load, and the other wheel of its axle has all of it."""
    normal_n = model.energy.mass_kg * body.g_normal_mps2
    front_n = (normal_n * model.cg_ahead_m - body.tyre_x_n * model.cg_height_m) / model.wheelbase_m
    front_n = clamp(front_n, 0.0, normal_n)
    share = 2.0 / chassis.wheels
    u, v, r = body.velocity_mps[0], body.velocity_mps[1], body.spin_rps[2]
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        even_n = share * (front_n if corner.steered else normal_n - front_n)
        shifted_n = clamp(corner.transfer_share * body.tyre_y_n, -even_n, even_n)
        set_load(corner, wheel, even_n + shifted_n)
        ahead, left = u - r * corner.y_m, v + r * corner.x_m
        wheel.along_mps = ahead * wheel.cos_steer + left * wheel.sin_steer
        wheel.across_mps = left * wheel.cos_steer - ahead * wheel.sin_steer


@inline
def _move(
    model: PlantModel,
    chassis: Chassis,
    body: Body,
    ledger: Ledger,
    axes: Axes,
    air: Air,
    dt_s: float,
) -> None:
    ahead_n, left_n, yaw_nm = 0.0, 0.0, body.aligning_nm
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        x_n = wheel.force_x_n * wheel.cos_steer - wheel.force_y_n * wheel.sin_steer
        y_n = wheel.force_x_n * wheel.sin_steer + wheel.force_y_n * wheel.cos_steer
        ahead_n, left_n = ahead_n + x_n, left_n + y_n
        yaw_nm += corner.x_m * y_n - corner.y_m * x_n
    body.tyre_x_n, body.tyre_y_n = ahead_n, left_n

    energy = model.energy
    u, v, per_kg = body.velocity_mps[0], body.velocity_mps[1], 1.0 / energy.mass_kg
    drag_n = math.copysign(1.0, u) * drag_force_n(energy, u, air)
    u += ((ahead_n - drag_n) * per_kg - body.g_along_mps2) * dt_s
    v += (left_n * per_kg - body.g_cross_mps2) * dt_s
    body.spin_rps[2] += yaw_nm / chassis.inertia_kgm2[2] * dt_s
    turn = body.spin_rps[2] * dt_s
    east_mps, north_mps = _in_world(axes, u, v)
    rise_m = (u * body.g_along_mps2 + v * body.g_cross_mps2) * (dt_s / GRAVITY_MPS2)
    # The axes turn under the velocity. Doing so by a rotation keeps its energy.
    cos, sin = 1.0 - 0.5 * turn * turn, turn
    body.velocity_mps[0], body.velocity_mps[1] = u * cos + v * sin, v * cos - u * sin
    body.speed_mps = body.velocity_mps[0]
    body.position_m[0] += east_mps * dt_s
    body.position_m[1] += north_mps * dt_s
    body.position_m[2] += rise_m
    body.heading_rad = wrapped(body.heading_rad + turn * axes.y_left / axes.x_along)
    ledger.drag_j += drag_n * u * dt_s


@inline
def _held_j(model: PlantModel, chassis: Chassis, body: Body) -> float:
    moving = model.energy.mass_kg * (body.velocity_mps[0] ** 2 + body.velocity_mps[1] ** 2)
    turning = chassis.inertia_kgm2[2] * body.spin_rps[2] ** 2
    return 0.5 * (moving + turning) + wheels_energy_j(chassis, body)


@stage
def _publish(
    model: PlantModel, chassis: Chassis, body: Body, ledger: Ledger, state: State, dt_s: float
) -> None:
    turn_to(state, body.heading_rad)
    state.side_speed_mps = body.velocity_mps[1] - body.spin_rps[2] * model.cg_ahead_m
    state.side_accel_mps2 = body.tyre_y_n / model.energy.mass_kg - body.g_cross_mps2
    state.pitch_rad = -arctan(body.slope_along)
    state.roll_rad = arctan(body.g_cross_mps2 / body.g_normal_mps2)
    east_m, north_m = _in_world(_axes(body), -model.cg_ahead_m, 0.0)
    x_m, y_m = body.position_m[0] + east_m, body.position_m[1] + north_m
    publish(model, chassis, body, ledger, state, (x_m, y_m, body.position_m[2]), dt_s)
