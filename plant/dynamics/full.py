"""The `full` plant: a free body on four sprung wheels, with 14 degrees of freedom.

Each wheel slides along the body's z axis and touches the ground at its lowest point, or on a
fine raster as a ball does. With a suspension geometry that point also moves sideways with the
travel, so the links carry a part of the load transfer past the springs, as a roll centre does.
The mass matrix is that of the vehicle at rest height, about its centre of gravity there.
"""

import math

from navcore.kernels.jit import inline, kernel, stage
from plant.constants import GRAVITY_MPS2
from plant.contact import air_around, halt, patch_at, turn_to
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
from plant.dynamics.fine_ground import cell_size_m, is_grounded, under_round_tyre
from plant.dynamics.records import Body, Chassis, Corner, Dynamics, Wheel
from plant.dynamics.roughness import roughness_at
from plant.dynamics.vectors import (
    Rotation,
    Vector,
    cross,
    dot,
    load,
    plus,
    rotation,
    scaled,
    set_attitude,
    store,
    to_body,
    to_world,
    turn,
    unit,
)
from plant.dynamics.wheels.kinematics import follow_links
from plant.dynamics.wheels.spin import roll_wheels, set_load, steer_wheels
from plant.energy.model import Air, Ledger, drag_force_n
from plant.records import FULL, GROUNDED, OK, ROLLED_OVER, WHEELS, Fleet, PlantModel, State
from plant.trig import clamp
from terrain.records import Ground

ROLLED_COSINE = math.cos(math.radians(75))
"""Leaning this far from the ground's normal, no vehicle comes back."""
SETTLING_PASSES = 3
PROBE_INTERVAL_S = 0.04
"""Between two tests of the underside: a twentieth of a bounce on the springs."""


@kernel
def step_full(
    fleet: Fleet, dynamics: Dynamics, ground: Ground, dt_s: float, first: int, stop: int
) -> None:
    for slot in range(first, stop):
        state = fleet.states[slot]
        if not (state.kind == FULL and is_due(fleet, ground, slot)):
            continue
        model, chassis = fleet.models[state.vehicle], dynamics.chassis[state.vehicle, FULL]
        command, body, ledger = fleet.commands[slot], dynamics.bodies[slot], fleet.ledgers[slot]
        cell_m = math.inf if len(fleet.planes) else cell_size_m(ground, state.x_m, state.y_m)
        is_round = cell_m <= chassis.radius_m
        if state.placed:
            _settle(fleet, dynamics, ground, slot, is_round)
        dynamics.sound_ledgers[slot] = ledger
        count = substeps(chassis, dt_s)
        substep_s, direction = dt_s / count, -1.0 if command.reverse else 1.0
        mishap = OK
        air = air_around(model.energy, state)
        for _ in range(count):
            steer_wheels(model, chassis, body, command, substep_s)
            follow_links(dynamics.details, model, chassis, body)
            axes = rotation(body.attitude)
            if not _touch_ground(fleet, dynamics, ground, slot, axes, is_round):
                mishap = ROLLED_OVER
            elif cell_m < model.wheelbase_m and _probe_is_due(body, substep_s):
                mishap = GROUNDED if is_grounded(ground, model, chassis, body, axes, cell_m) else OK
            if mishap != OK:
                break
            ledger.damper_j += _load_wheels(model, chassis, body, axes) * substep_s
            drive(model, chassis, state, command, body, ledger, substep_s)
            powers_w = roll_wheels(dynamics.details, chassis, body, ledger, direction, substep_s)
            book_powertrain(model.energy, chassis, body, ledger, powers_w, substep_s)
            _move(model, chassis, body, ledger, axes, air, substep_s)
        if survived(fleet, dynamics, slot, _held_j(model, chassis, body)):
            _publish(model, chassis, body, ledger, state, dt_s)
            if mishap != OK:
                halt(state, mishap)


@inline
def _probe_is_due(body: Body, dt_s: float) -> bool:
    body.probe_in_s -= dt_s
    if body.probe_in_s > 0.0:
        return False
    body.probe_in_s += PROBE_INTERVAL_S
    return True


@inline
def _lowest_point(model: PlantModel, corner: Corner, wheel: Wheel) -> Vector:
    """Where the tyre meets the ground when it carries its load at rest, in body axes."""
    return corner.x_m, corner.y_m + wheel.scrub_m, wheel.travel_m - model.cg_height_m


@stage
def _settle(fleet: Fleet, dynamics: Dynamics, ground: Ground, slot: int, is_round: bool) -> None:
    """Stand the body on the plane through its wheels, leaning as the slope makes it lean. The
    springs take up any twist in the ground."""
    state, body = fleet.states[slot], dynamics.bodies[slot]
    model, chassis = fleet.models[state.vehicle], dynamics.chassis[state.vehicle, FULL]
    set_rolling(model, chassis, state, body)
    for _ in range(SETTLING_PASSES):
        pitch = -math.atan(body.slope_along)
        roll = math.atan(body.g_cross_mps2 / body.g_normal_mps2)
        for i in range(WHEELS):
            corner, sag_m = chassis.corners[i], _static_sag_m(model, chassis, body, i)[0]
            pitch += 0.5 * math.copysign(1.0, corner.x_m) * sag_m / model.wheelbase_m
            roll -= 0.5 * math.copysign(1.0, corner.y_m) * sag_m / model.track_m
        set_attitude(body.attitude, state.heading_rad, pitch, roll)
        axes = rotation(body.attitude)
        origin = to_world(axes, (model.cg_ahead_m, 0.0, model.cg_height_m))
        store(body.position_m, plus((state.x_m, state.y_m, state.z_m), origin, 1.0))
        _touch_ground(fleet, dynamics, ground, slot, axes, is_round)

    upright, lift_m = body.g_normal_mps2 / GRAVITY_MPS2, 0.0
    for i in range(WHEELS):
        sag_m = _static_sag_m(model, chassis, body, i)[0]
        lift_m += (body.wheels[i].squeeze_m * upright - sag_m) / WHEELS
    for i in range(WHEELS):
        wheel, tyre_m = body.wheels[i], _static_sag_m(model, chassis, body, i)[1]
        sunk_m = wheel.squeeze_m * upright - lift_m
        wheel.travel_m = clamp(sunk_m - tyre_m, -chassis.travel_m, chassis.travel_m)
        wheel.squeeze_m = (sunk_m - wheel.travel_m) / upright
    store(body.position_m, plus(load(body.position_m), axes[2], lift_m))
    along = unit((state.cos_heading, state.sin_heading, body.slope_along))
    store(body.velocity_mps, scaled(along, state.speed_mps))
    body.held_j, body.probe_in_s = _held_j(model, chassis, body), 0.0
    state.cg_z_m, state.placed = _cg_z_m(model, chassis, body, axes), False


@stage
def _static_sag_m(model: PlantModel, chassis: Chassis, body: Body, i: int) -> tuple[float, float]:
    """How much lower a corner stands on this slope than on level ground, and the tyre's part."""
    corner, mass_kg = chassis.corners[i], model.energy.mass_kg
    pitching_n = 0.5 * mass_kg * body.g_along_mps2 * model.cg_height_m / model.wheelbase_m
    pitching_n *= -math.copysign(1.0, corner.x_m)
    rolling_n = corner.transfer_share * mass_kg * body.g_cross_mps2
    lighter_n = corner.preload_n * (1.0 - body.g_normal_mps2 / GRAVITY_MPS2)
    travel_m = (pitching_n - lighter_n) / corner.spring_npm
    travel_m += rolling_n / (corner.spring_npm + 2.0 * corner.anti_roll_npm)
    tyre_m = (pitching_n + rolling_n) / chassis.tyre_npm
    return clamp(travel_m, -chassis.travel_m, chassis.travel_m) + tyre_m, tyre_m


@stage
def _touch_ground(
    fleet: Fleet, dynamics: Dynamics, ground: Ground, slot: int, axes: Rotation, is_round: bool
) -> bool:
    """Find the ground under each wheel, and say whether the vehicle is still on its wheels."""
    state, body = fleet.states[slot], dynamics.bodies[slot]
    model, chassis = fleet.models[state.vehicle], dynamics.chassis[state.vehicle, FULL]
    ahead = left = (0.0, 0.0, 0.0)
    for i in range(WHEELS):
        corner, wheel = chassis.corners[i], body.wheels[i]
        offset = to_world(axes, _lowest_point(model, corner, wheel))
        x_m, y_m, z_m = plus(load(body.position_m), offset, 1.0)
        patch = patch_at(fleet, ground, model, slot, i, x_m, y_m)
        if is_round:
            patch = under_round_tyre(ground, chassis.radius_m, axes, x_m, y_m, patch)
        touch(wheel, patch)
        surface_m, slope_x, slope_y = patch.z_m, patch.slope_x, patch.slope_y
        if len(dynamics.roughness_m):
            bump_m, bump_x, bump_y = roughness_at(dynamics.roughness_m, x_m, y_m)
            surface_m, slope_x, slope_y = surface_m + bump_m, slope_x + bump_x, slope_y + bump_y
        wheel.squeeze_m = surface_m - z_m
        store(wheel.normal, to_body(axes, (-slope_x, -slope_y, 1.0)))
        point = (offset[0], offset[1], patch.z_m)
        ahead = plus(ahead, point, 1.0 if corner.steered else -1.0)
        left = plus(left, point, math.copysign(1.0, corner.y_m))
    normal = cross(ahead, left)
    if not (normal[2] > 0.0 and dot(unit(normal), axes[2]) > ROLLED_COSINE):
        return False
    scale = -1.0 / (normal[2] * math.sqrt(axes[0][0] ** 2 + axes[0][1] ** 2))
    slope_along = (normal[0] * axes[0][0] + normal[1] * axes[0][1]) * scale
    slope_left = (normal[1] * axes[0][0] - normal[0] * axes[0][1]) * scale
    feel_slope(body, slope_along, slope_left)
    return True


@inline
def _tyre_spring(chassis: Chassis, body: Body, i: int) -> tuple[float, float]:
    """A tyre's upward force and its rate, for a squeeze that is measured vertically."""
    upright = body.g_normal_mps2 * (1.0 / GRAVITY_MPS2)
    rate_npm = chassis.tyre_npm * upright**2
    resting_n = chassis.corners[i].static_n * upright**2
    return max(resting_n + rate_npm * body.wheels[i].squeeze_m, 0.0), rate_npm


@stage
def _load_wheels(model: PlantModel, chassis: Chassis, body: Body, axes: Rotation) -> float:
    """Set each wheel's load, axes and speeds, and give the power lost in the tyres' flexing."""
    velocity, spin = to_body(axes, load(body.velocity_mps)), load(body.spin_rps)
    level = 1.0 / math.sqrt(axes[0][0] ** 2 + axes[0][1] ** 2)
    onward = to_body(axes, unit((axes[0][0] * level, axes[0][1] * level, body.slope_along)))
    damped_w = body.bumps_n = 0.0
    for i in range(WHEELS):
        corner, wheel = chassis.corners[i], body.wheels[i]
        moving = plus(velocity, cross(spin, _lowest_point(model, corner, wheel)), 1.0)
        scrub_mps = wheel.scrub_slope * wheel.travel_mps
        moving = (moving[0], moving[1] + scrub_mps, moving[2] + wheel.travel_mps)
        normal = load(wheel.normal)
        tilt = math.sqrt(dot(normal, normal))
        normal = scaled(normal, 1.0 / tilt)
        left = unit(cross(normal, (wheel.cos_steer, wheel.sin_steer, 0.0)))
        ahead = cross(left, normal)
        store(wheel.normal, normal)
        store(wheel.left, left)
        store(wheel.ahead, ahead)
        wheel.along_mps, wheel.across_mps = dot(moving, ahead), dot(moving, left)

        spring_n, sinking_mps = _tyre_spring(chassis, body, i)[0] * tilt, -dot(moving, normal)
        damping_n = clamp(chassis.tyre_nspm * sinking_mps, -spring_n, spring_n)
        damped_w += damping_n * sinking_mps
        set_load(corner, wheel, spring_n + damping_n)
        facing = dot(normal, onward)
        # On a face, part of the tyre's own pull goes into lifting the wheel.
        lifting_n = wheel.force_x_n * (1.0 - math.sqrt(max(1.0 - facing**2, 0.0)))
        body.bumps_n += lifting_n - wheel.load_n * facing
    return damped_w


@inline
def _past_stop_m(chassis: Chassis, wheel: Wheel) -> float:
    return wheel.travel_m - clamp(wheel.travel_m, -chassis.travel_m, chassis.travel_m)


@inline
def _suspension_n(chassis: Chassis, body: Body, i: int) -> float:
    """Spring, bar, stop and damper: up on the body and down on the wheel."""
    corner, wheel = chassis.corners[i], body.wheels[i]
    twist_m = wheel.travel_m - body.wheels[i ^ 1].travel_m
    springs_n = corner.preload_n + corner.spring_npm * wheel.travel_m
    springs_n += corner.anti_roll_npm * twist_m + chassis.stop_npm * _past_stop_m(chassis, wheel)
    return springs_n + corner.damper_nspm * wheel.travel_mps


@inline
def _cg_rise_m(model: PlantModel, chassis: Chassis, body: Body) -> float:
    """How far the wheels' travel has moved the centre of gravity along the body's z axis."""
    travel_m = 0.0
    for wheel in body.wheels:
        travel_m += wheel.travel_m
    return travel_m * chassis.unsprung_kg / model.energy.mass_kg


@stage
def _move(
    model: PlantModel,
    chassis: Chassis,
    body: Body,
    ledger: Ledger,
    axes: Rotation,
    air: Air,
    dt_s: float,
) -> None:
    force, torque = (0.0, 0.0, 0.0), (0.0, 0.0, body.aligning_nm)
    cg_rise_m, per_unsprung = _cg_rise_m(model, chassis, body), dt_s / chassis.unsprung_kg
    for i in range(WHEELS):
        corner, wheel = chassis.corners[i], body.wheels[i]
        tyre = scaled(load(wheel.normal), wheel.load_n)
        tyre = plus(
            plus(tyre, load(wheel.ahead), wheel.force_x_n), load(wheel.left), wheel.force_y_n
        )
        suspension_n = _suspension_n(chassis, body, i) - wheel.scrub_slope * tyre[1]
        ledger.damper_j += corner.damper_nspm * wheel.travel_mps**2 * dt_s
        wheel.travel_mps += (tyre[2] - suspension_n) * per_unsprung
        # The links pass the tyre's force to the body, except along the wheel's travel.
        passed = (tyre[0], tyre[1], suspension_n)
        lever = (corner.x_m, corner.y_m, wheel.travel_m - model.cg_height_m - cg_rise_m)
        force, torque = plus(force, passed, 1.0), plus(torque, cross(lever, passed), 1.0)
        torque = plus(torque, (tyre[2], 0.0, -tyre[0]), wheel.scrub_m)

    energy, spin, inertia = model.energy, load(body.spin_rps), chassis.inertia_kgm2
    momentum = (inertia[0] * spin[0], inertia[1] * spin[1], inertia[2] * spin[2])
    torque = plus(torque, cross(spin, momentum), -1.0)
    drag_n = math.copysign(1.0, body.speed_mps) * drag_force_n(energy, body.speed_mps, air)
    heave = chassis.heave_pitch[0] * force[2] + chassis.heave_pitch[1] * torque[1]
    pitching = chassis.heave_pitch[1] * force[2] + chassis.heave_pitch[2] * torque[1]
    rolling = torque[0] / chassis.sprung_roll_kgm2
    for i in range(WHEELS):
        corner, wheel = chassis.corners[i], body.wheels[i]
        wheel.travel_mps -= (heave + rolling * corner.y_m - pitching * corner.x_m) * dt_s
        wheel.travel_m += wheel.travel_mps * dt_s

    felt = ((force[0] - drag_n) / energy.mass_kg, force[1] / energy.mass_kg, heave)
    accel = plus(to_world(axes, felt), (0.0, 0.0, -GRAVITY_MPS2), 1.0)
    velocity = plus(load(body.velocity_mps), accel, dt_s)
    spin = plus(spin, (rolling, pitching, torque[2] / inertia[2]), dt_s)
    store(body.accel_mps2, accel)
    store(body.velocity_mps, velocity)
    store(body.spin_rps, spin)
    store(body.position_m, plus(load(body.position_m), velocity, dt_s))
    turn(body.attitude, scaled(spin, dt_s))
    body.speed_mps = dot(velocity, axes[0])
    ledger.drag_j += drag_n * body.speed_mps * dt_s


@inline
def _cg_z_m(model: PlantModel, chassis: Chassis, body: Body, axes: Rotation) -> float:
    return body.position_m[2] + _cg_rise_m(model, chassis, body) * axes[2][2] - model.cg_height_m


@stage
def _held_j(model: PlantModel, chassis: Chassis, body: Body) -> float:
    """The energy of all motion, and that in the springs and the tyres."""
    velocity, spin = load(body.velocity_mps), load(body.spin_rps)
    doubled = model.energy.mass_kg * dot(velocity, velocity)
    for axis in range(3):
        doubled += chassis.inertia_kgm2[axis] * spin[axis] ** 2
    rising_mps = dot(velocity, rotation(body.attitude)[2])
    for i in range(WHEELS):
        corner, wheel = chassis.corners[i], body.wheels[i]
        carried_mps = rising_mps + spin[0] * corner.y_m - spin[1] * corner.x_m
        doubled += chassis.unsprung_kg * wheel.travel_mps * (wheel.travel_mps + 2.0 * carried_mps)
        doubled += (2.0 * corner.preload_n + corner.spring_npm * wheel.travel_m) * wheel.travel_m
        doubled += 0.5 * corner.anti_roll_npm * (wheel.travel_m - body.wheels[i ^ 1].travel_m) ** 2
        doubled += chassis.stop_npm * _past_stop_m(chassis, wheel) ** 2
        tyre_n, rate_npm = _tyre_spring(chassis, body, i)
        doubled += tyre_n**2 / rate_npm
    return 0.5 * doubled + wheels_energy_j(chassis, body)


@stage
def _publish(
    model: PlantModel, chassis: Chassis, body: Body, ledger: Ledger, state: State, dt_s: float
) -> None:
    axes = rotation(body.attitude)
    turn_to(state, math.atan2(axes[0][1], axes[0][0]))
    state.pitch_rad = -math.asin(clamp(axes[0][2], -1.0, 1.0))
    state.roll_rad = math.atan2(axes[1][2], axes[2][2])
    travel_m = 0.5 * (body.wheels[2].travel_m + body.wheels[3].travel_m)
    rear_axle = (-model.cg_ahead_m, 0.0, travel_m - model.cg_height_m)
    sideways_mps = cross(load(body.spin_rps), rear_axle)[1]
    state.side_speed_mps = dot(load(body.velocity_mps), axes[1]) + sideways_mps
    ahead = unit((state.cos_heading, state.sin_heading, body.slope_along))
    left = (-state.sin_heading, state.cos_heading, body.slope_left)
    state.side_accel_mps2 = dot(load(body.accel_mps2), unit(plus(left, ahead, -dot(left, ahead))))
    cg_z_m = _cg_z_m(model, chassis, body, axes)
    x_m, y_m, _ = plus(load(body.position_m), to_world(axes, rear_axle), 1.0)
    publish(model, chassis, body, ledger, state, (x_m, y_m, cg_z_m), dt_s)
