"""From a command to the drive and brake force at each wheel, through the gearbox."""

import math

from navcore.kernels.jit import inline, stage
from plant.contact import air_around, wheel_demand_n
from plant.dynamics.records import Body, Chassis, Corner, Wheel
from plant.dynamics.wheels.anti_lock import limit_yaw
from plant.dynamics.wheels.generic_tyre import PEAK_SLIP
from plant.energy.model import (
    REGEN_GRIP_USE,
    EnergyModel,
    Ledger,
    available_force_n,
    book_wheel_work,
    drag_force_n,
    draw,
)
from plant.energy.powertrain import choose_gear, gear_force_n, internal_loss_w, regen_limit_n
from plant.records import EMPTY_DECEL_MPS2, OK, WHEELS, Command, PlantModel, State
from plant.trig import clamp

FORCE_LAG_S = 0.08
"""Of the engine, the motor and the brakes."""
SHIFT_INTERVAL_S = 0.25
SPEED_GAIN_PER_S = 3.0
MAX_SPEED_ERROR_MPS = 0.25
"""The driver makes up no more than this, so that it does not wind up at the vehicle's limits."""
STANDSTILL_MPS = 0.05
WRONG_WAY_MPS = 0.3
CRAWLING_MPS = 2.5
GOVERNOR_BAND_MPS = 0.3

USABLE_GRIP, USABLE_SLIP = 0.985, 0.7 * PEAK_SLIP
"""A share of the peak force, and about the slip at which the tyre gives it."""
LEAST_SPARE_BRAKING, LEAST_SPARE_DRIVING = 0.5, 0.25
"""Traction control and anti-lock brakes put steering first, but leave these shares of the peak."""
LEAST_SPARE_STALLED, STALLING_MPS = 0.9, 0.8
"""Below this speed, getting on matters more than a little sideways slip."""
SLIP_ALLOWANCE_MPS = 0.5
"""Both cut in at the peak's slip plus this much slip speed."""


@stage
def drive(
    model: PlantModel,
    chassis: Chassis,
    state: State,
    command: Command,
    body: Body,
    ledger: Ledger,
    dt_s: float,
) -> None:
    """Set each wheel's `drive_n`, `brake_n` and `regen_n`."""
    if command.torques and state.status == OK:
        _apply_torques(model, chassis, command, body, ledger, dt_s)
        return
    energy, direction = model.energy, -1.0 if command.reverse else 1.0
    pedals = command.pedals and state.status == OK
    speed = direction * body.speed_mps
    parked = False
    body.holding_n = 0.0
    if pedals:
        body.tracked_mps = body.speed_mps
        throttle = clamp(command.throttle, 0.0, 1.0) * _governed_share(energy, speed)
        wanted_n = throttle * available_force_n(energy, speed)
    else:
        accel = command.accel_mps2 if state.status == OK else -EMPTY_DECEL_MPS2
        wanted_n = _force_for(energy, state, body, accel, direction, dt_s)
        parked = accel <= 0.0 and abs(speed) < STANDSTILL_MPS
        if speed > -WRONG_WAY_MPS:
            body.holding_n = energy.brake_force_n / chassis.wheels
    if parked:
        wanted_n, body.tracked_mps = 0.0, 0.0
    wanted_n = clamp(wanted_n, -energy.brake_force_n, energy.pull_n[0])
    body.force_n += (wanted_n - body.force_n) * (dt_s / (FORCE_LAG_S + dt_s))

    shaft_mps = _driven_speed(chassis, body)
    _shift(energy, body, command.reverse, shaft_mps, wanted_n, dt_s)
    pull_n = 0.0
    if body.force_n > 0.0 and state.status == OK:
        pull_n = min(body.force_n, gear_force_n(energy.train, body.gear, shaft_mps))
    _share_drive(chassis, body, direction * pull_n, not pedals)

    braking_n = clamp(command.brake, 0.0, 1.0) * energy.brake_force_n if pedals else -body.force_n
    if parked:
        _park(energy, chassis, body)
    elif braking_n > 0.0:
        regen_n = min(braking_n, _most_regen_n(energy, ledger, shaft_mps, dt_s))
        _share_braking(energy, chassis, body, braking_n, regen_n, pedals, dt_s)
    else:
        body.split_share = 0.0


@inline
def _governed_share(energy: EnergyModel, speed_mps: float) -> float:
    return clamp((energy.max_speed_mps - speed_mps) * (1.0 / GOVERNOR_BAND_MPS), 0.0, 1.0)


@inline
def _most_regen_n(energy: EnergyModel, ledger: Ledger, shaft_mps: float, dt_s: float) -> float:
    if not energy.train.electric:
        return 0.0
    room_w = (energy.train.capacity_j - ledger.stored_j) / dt_s
    return regen_limit_n(energy.train, shaft_mps, room_w)


@stage
def _apply_torques(
    model: PlantModel, chassis: Chassis, command: Command, body: Body, ledger: Ledger, dt_s: float
) -> None:
    """Each wheel gets what was asked for it, within its brake's size and the powertrain's pull."""
    energy, direction = model.energy, -1.0 if command.reverse else 1.0
    for i in range(chassis.wheels):
        body.wheels[i].drive_n = body.wheels[i].brake_n = body.wheels[i].regen_n = 0.0
    asked_n = asked_w = net_n = 0.0
    for i in range(WHEELS):
        wheel = body.wheels[i * chassis.wheels // WHEELS]
        drive_n, brake_n = wheel_demand_n(model, command, i)
        net_n += drive_n
        wheel.drive_n, wheel.brake_n = wheel.drive_n + direction * drive_n, wheel.brake_n + brake_n
        asked_n, asked_w = asked_n + abs(drive_n), asked_w + abs(drive_n * wheel.rim_mps)
    shaft_mps = asked_w / asked_n if asked_n > 0.0 else body.speed_mps
    wanted_n = min(asked_n, available_force_n(energy, shaft_mps))
    if net_n > 0.0:
        wanted_n *= _governed_share(energy, direction * body.speed_mps)
    _shift(energy, body, command.reverse, shaft_mps, wanted_n, dt_s)
    share = min(wanted_n, gear_force_n(energy.train, body.gear, shaft_mps)) / (asked_n + 1e-30)

    regen_left_n = _most_regen_n(energy, ledger, shaft_mps, dt_s)
    body.force_n = body.holding_n = body.split_share = 0.0
    body.tracked_mps = body.speed_mps
    for i in range(chassis.wheels):
        wheel = body.wheels[i]
        wheel.drive_n *= share
        body.force_n += direction * wheel.drive_n - wheel.brake_n
        if wheel.drive_n * wheel.rim_mps < 0.0 and abs(wheel.rim_mps) > WRONG_WAY_MPS:
            wheel.regen_n = min(abs(wheel.drive_n), regen_left_n)
            wheel.drive_n += math.copysign(wheel.regen_n, wheel.rim_mps)
            wheel.brake_n += wheel.regen_n
            regen_left_n -= wheel.regen_n


@inline
def _force_for(
    energy: EnergyModel, state: State, body: Body, accel: float, direction: float, dt_s: float
) -> float:
    """Gravity and the road load are fed forward; feedback on speed takes up the rest."""
    speed = direction * body.speed_mps
    # At speed, momentum carries the vehicle over what single wheels meet; at a crawl it must pull.
    crawling = clamp(1.0 - abs(speed) * (1.0 / CRAWLING_MPS), 0.0, 1.0)
    gravity_n = direction * (energy.mass_kg * body.g_along_mps2 + crawling * body.bumps_n)
    drag_n = drag_force_n(energy, speed, air_around(energy, state))
    resistance_n = drag_n + state.rolling * energy.mass_kg * body.g_normal_mps2
    if speed < -WRONG_WAY_MPS:
        body.tracked_mps = body.speed_mps
        return min(resistance_n - gravity_n - energy.inertial_mass_kg * abs(accel), 0.0)
    accel = min(accel, SPEED_GAIN_PER_S * (energy.max_speed_mps - speed))
    error = direction * body.tracked_mps + accel * dt_s - speed
    error = clamp(error, -MAX_SPEED_ERROR_MPS, MAX_SPEED_ERROR_MPS)
    body.tracked_mps = direction * max(speed + error, 0.0)
    return energy.inertial_mass_kg * (accel + SPEED_GAIN_PER_S * error) + gravity_n + resistance_n


@inline
def _driven_speed(chassis: Chassis, body: Body) -> float:
    total = count = 0.0
    for i in range(chassis.wheels):
        total += chassis.corners[i].driven * body.wheels[i].rim_mps
        count += chassis.corners[i].driven
    return total / count


@inline
def _shift(
    energy: EnergyModel, body: Body, reverse: bool, speed_mps: float, force_n: float, dt_s: float
) -> None:
    body.shift_in_s -= dt_s
    if reverse:
        body.gear, body.shift_in_s = energy.train.top_gear + 1, 0.0
    elif body.shift_in_s <= 0.0:
        body.gear = choose_gear(energy.train, speed_mps, max(force_n, 0.0))
        body.shift_in_s = SHIFT_INTERVAL_S


@inline
def _spare_n(corner: Corner, wheel: Wheel, least_share: float) -> float:
    """What a tyre can add along the wheel without sliding, cut back if it slides already."""
    # A tyre that is pushed along gives up side force, so the slip angle must have a say as well.
    sliding = abs(wheel.slip_y) * corner.stiffness_y / (USABLE_SLIP * wheel.grip)
    side_n = corner.side_weight * max(abs(wheel.force_y_n), sliding * wheel.peak_n)
    left = (USABLE_GRIP * wheel.peak_n) ** 2 - side_n**2
    spare_n = math.sqrt(max(left, (least_share * wheel.peak_n) ** 2))
    allowed = PEAK_SLIP * wheel.grip * abs(wheel.along_mps)
    allowed += SLIP_ALLOWANCE_MPS * corner.stiffness_x
    slipping = abs(wheel.slip_mps) * corner.stiffness_x
    return spare_n * allowed / slipping if slipping > allowed else spare_n


@inline
def _share_drive(chassis: Chassis, body: Body, pull_n: float, controlled: bool) -> None:
    """Limited-slip differentials send torque to the wheels that can use it."""
    total_n = 1e-9
    stalling = clamp(1.0 - abs(body.speed_mps) * (1.0 / STALLING_MPS), 0.0, 1.0)
    least_share = LEAST_SPARE_DRIVING + stalling * (LEAST_SPARE_STALLED - LEAST_SPARE_DRIVING)
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        wheel.spare_n = wheel.brake_n = wheel.regen_n = 0.0
        if pull_n != 0.0 and corner.driven > 0.0:
            wheel.spare_n = _spare_n(corner, wheel, least_share)
            total_n += wheel.spare_n
    share = pull_n / total_n
    if controlled:
        share = clamp(share, -1.0, 1.0)
    for i in range(chassis.wheels):
        body.wheels[i].drive_n = share * body.wheels[i].spare_n


@inline
def _park(energy: EnergyModel, chassis: Chassis, body: Body) -> None:
    total_n = 1e-9
    for i in range(chassis.wheels):
        total_n += body.wheels[i].load_n
    for i in range(chassis.wheels):
        body.wheels[i].brake_n = energy.brake_force_n * body.wheels[i].load_n / total_n


@stage
def _share_braking(
    energy: EnergyModel,
    chassis: Chassis,
    body: Body,
    braking_n: float,
    regen_n: float,
    pedals: bool,
    dt_s: float,
) -> None:
    """The motor brakes first. The pedal shares the rest by the brakes' sizes, and the
    acceleration driver by the grip that each wheel has left."""
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        wheel.spare_n = _spare_n(corner, wheel, 0.0)
        wheel.brake_n = _spare_n(corner, wheel, LEAST_SPARE_BRAKING)  # the most, for now
    if chassis.wheels == WHEELS and (chassis.anti_lock or not pedals):
        limit_yaw(chassis, body, dt_s)
    regen_room_n = spare_n = reserve_n = 1e-9
    for i in range(chassis.wheels):
        wheel = body.wheels[i]
        wheel.regen_n = chassis.corners[i].driven * REGEN_GRIP_USE * wheel.spare_n
        regen_room_n += wheel.regen_n
        spare_n += wheel.spare_n
        reserve_n += wheel.brake_n - wheel.spare_n
    regen_n = min(regen_n, regen_room_n)
    spare_used = min((braking_n - regen_n) / max(spare_n - regen_n, 1e-9), 1.0)
    # Only once no wheel has grip to spare does braking take any from steering.
    reserve_used = clamp((braking_n - spare_n) / reserve_n, 0.0, 1.0)
    for i in range(chassis.wheels):
        wheel = body.wheels[i]
        wheel.regen_n *= regen_n / regen_room_n
        if pedals:
            pressed = (braking_n - regen_n) / energy.brake_force_n
            wanted_n = wheel.regen_n + pressed * chassis.corners[i].brake_n
            wheel.brake_n = min(wanted_n, wheel.brake_n) if chassis.anti_lock else wanted_n
        else:
            friction_n = spare_used * (wheel.spare_n - wheel.regen_n)
            wheel.brake_n = (
                wheel.regen_n + friction_n + reserve_used * (wheel.brake_n - wheel.spare_n)
            )


@stage
def book_powertrain(
    energy: EnergyModel,
    chassis: Chassis,
    body: Body,
    ledger: Ledger,
    powers_w: tuple[float, float, float],
    dt_s: float,
) -> None:
    """Book what `roll_wheels` found that the drive and the brakes did."""
    drive_w, brake_w, regen_w = powers_w
    train = energy.train
    force_n = 0.0
    for i in range(chassis.wheels):
        force_n += abs(body.wheels[i].drive_n) - body.wheels[i].regen_n
    if train.electric:
        wheel_w = max(drive_w, 0.0) - regen_w
    else:  # braking cuts the fuel only once the throttle is closed
        wheel_w = drive_w if drive_w > 0.0 else -max(brake_w, 0.0)
    loss_w = internal_loss_w(train, body.gear, _driven_speed(chassis, body), force_n)
    draw(train, ledger, dt_s, wheel_w, loss_w)
    ledger.braking_j += (wheel_w - drive_w + brake_w) * dt_s
    book_wheel_work(ledger, (drive_w - brake_w) * dt_s)
