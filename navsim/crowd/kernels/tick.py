"""One step of a crowd: command the plants, and after they have moved, count."""

import math
from typing import NamedTuple

from navcore.arrays import Int32s, Records
from navcore.kernels.intrinsics import prefetch
from navcore.kernels.jit import inline, kernel, stage
from navsim.crowd.avoidance.contacts import count_own_contacts, watches_below
from navsim.crowd.avoidance.records import Reservation, ReservationTable
from navsim.crowd.kernels.boxes import CORNER_SPEED, footprint
from navsim.crowd.kernels.prefetch import VEHICLES_AHEAD, prefetch_ground, prefetch_path
from navsim.crowd.kernels.records import (
    CONTROLLED,
    DRIVING,
    DWELLING,
    FIRST_GROUND_LAYER,
    GONE,
    KNOWN_OBSTACLES,
    LEAVING,
    NOBODY,
    OBSTACLES,
    PARKED,
    STRANDED,
    WAITING,
    Agent,
    Maps,
    Tuning,
    VehicleStats,
    World,
)
from navsim.crowd.maps.blocked import gap_within, open_m
from navsim.crowd.maps.steepness import faces_too_steep
from navsim.entities import EntityState
from plant.governors import modulation, scaled_by_grip, stopping_decel
from plant.kinematic import BLOCK, move_kinematic
from plant.records import OK, Command, Fleet, PlantModel, State
from plant.tracking.knots import STOP, next_halt
from plant.tracking.path_follower import (
    STANDING_MPS,
    SpeedControl,
    SpeedReference,
    begin_run,
    command_speed,
    command_steering,
    has_ended_run,
    left_in_run_m,
    line_along,
    locate,
    speed_along,
    stopping_cap,
)
from plant.trig import clamp

SETTING_OFF_MPS, SETTING_OFF_RAD = 0.3, 0.12
"""Below this speed a vehicle waits until its wheels are within this angle of their command."""
HARD_BRAKING = 2.5
"""One that would leave its reservation or hit a wall may brake this many times harder."""
LAG_RAD, SETTLING_WHEELBASES = 0.03, 2.0
LOST_COS = 0.7
"""Of the angle to its path beyond which a vehicle is lost."""


class StepOutput(NamedTuple):
    view: Records
    """`EntityState`, for every vehicle."""
    deferred: Int32s
    """From the first place of each range on: those whose contacts must wait for other ranges."""


Counts = tuple[int, int, int, int]
"""How many were under way in a step, are in the scene, have more to do, and are deferred."""


@kernel
def step_kinematic_crowd(
    world: World,
    fleet: Fleet,
    maps: Maps,
    table: ReservationTable,
    output: StepOutput,
    first: int,
    stop: int,
) -> Counts:
    """A whole step, if all plants are kinematic. A block's records are fetched only once."""
    counts = 0, 0, 0, 0
    for begin in range(first, stop, BLOCK):
        end = min(begin + BLOCK, stop)
        _command(world, fleet, maps, table.reservations, begin, end)
        move_kinematic(fleet, maps.ground, world.clock.step_s, begin, end)
        counts = _count_all(world, fleet, maps, table.watches, output, first, begin, end, counts)
    return counts


@kernel
def command_plants(
    world: World, fleet: Fleet, maps: Maps, reservations: Records, first: int, stop: int
) -> None:
    _command(world, fleet, maps, reservations, first, stop)


@kernel
def count_step(
    world: World,
    fleet: Fleet,
    maps: Maps,
    table: ReservationTable,
    output: StepOutput,
    first: int,
    stop: int,
) -> Counts:
    return _count_all(world, fleet, maps, table.watches, output, first, first, stop, (0, 0, 0, 0))


@stage
def _command(
    world: World, fleet: Fleet, maps: Maps, reservations: Records, first: int, stop: int
) -> None:
    for i in range(max(first, 0), stop):
        agent, state, command = world.agents[i], fleet.states[i], fleet.commands[i]
        prefetch_path(world.agents, world.knots, i)
        prefetch(fleet.states, i + VEHICLES_AHEAD)
        if agent.phase == DRIVING:
            prefetch_ground(maps.ground, fleet.models[state.vehicle], state)
            _drive(world, fleet, reservations[i], i)
        elif agent.phase == LEAVING:
            agent.phase, state.active = GONE, False
        elif agent.phase != CONTROLLED and state.active:
            command.accel_mps2 = -world.agent_types[state.vehicle].decel_mps2
            command.pedals = command.torques = False
            if agent.phase != DWELLING and abs(state.speed_mps) < 0.1 * STANDING_MPS:
                state.active, state.speed_mps = False, 0.0  # the engine is off


@inline
def _drive(world: World, fleet: Fleet, reservation: Reservation, i: int) -> None:
    agent, state, command = world.agents[i], fleet.states[i], fleet.commands[i]
    model, agent_type = fleet.models[state.vehicle], world.agent_types[state.vehicle]
    follower, knots, tuning, dt_s = agent.follower, world.knots, world.tuning, world.clock.step_s

    line = line_along(follower, knots, model, state, tuning.look_ahead_s, agent.shift_m, dt_s)
    command_steering(line, model, state, command)

    free_m = min(reservation.held_m - follower.s_m, left_in_run_m(follower, knots))
    ceiling_mps2 = stopping_cap(state, free_m, reservation.brake_mps2, dt_s)
    if agent.wall_m < math.inf:
        decel = stopping_decel(
            scaled_by_grip(agent_type.decel_mps2, state.grip), state.g_along_mps2
        )
        wall_mps2 = stopping_cap(state, agent.wall_m - follower.s_m, decel, dt_s)
        ceiling_mps2 = min(ceiling_mps2, wall_mps2)
    limit_m = min(
        reservation.held_m + 0.5 * tuning.margin_m, agent.wall_m + 0.5 * tuning.wall_gap_m
    )
    overruns = state.speed_mps**2 > 2.0 * agent_type.decel_mps2 * (limit_m - follower.s_m)
    hardest = agent_type.decel_mps2 * (HARD_BRAKING if overruns else 1.0)
    past_manoeuvre_m = follower.s_m - agent.route_from_m
    if agent.route_from_m > 0.0 and past_manoeuvre_m < SETTLING_WHEELBASES * model.wheelbase_m:
        spare_mps = _steering_speed(model, state, command) - abs(state.speed_mps)
        ceiling_mps2 = min(ceiling_mps2, agent.goal_gain * spare_mps)
    if agent.lost or _is_turning_wheels(state, command, model.max_steer_rad):
        ceiling_mps2, hardest = -math.inf, agent_type.decel_mps2

    damping = agent.damping * modulation(state.tire_use, tuning.tire_onset, tuning.tire_gain)
    damping *= modulation(state.load_transfer, tuning.tip_onset, tuning.tip_gain)
    # Getting a wheel over a bump from rest may take all that the vehicle is allowed.
    is_rolling = abs(state.speed_mps) > SETTING_OFF_MPS
    most_mps2 = agent_type.catch_up_mps2 if is_rolling else agent_type.accel_mps2
    control = SpeedControl(most_mps2, hardest, agent.goal_gain, damping)
    speed_mps, accel_mps2, reverse = speed_along(follower, knots, state, dt_s)
    wanted = SpeedReference(speed_mps, accel_mps2 + agent.push_mps2, reverse)
    command_speed(wanted, control, ceiling_mps2, state, command, dt_s)


@inline
def _steering_speed(model: PlantModel, state: State, command: Command) -> float:
    """A manoeuvre's arcs meet without easing. At this speed, the heading errs by `LAG_RAD` while
    the wheels catch up with their command."""
    lock_rad = model.max_steer_rad
    behind_rad = clamp(command.steer_rad, -lock_rad, lock_rad) - state.steer_rad
    return 2.0 * LAG_RAD * model.wheelbase_m * model.max_steer_rate_rps / (behind_rad**2 + 1e-9)


@inline
def _is_turning_wheels(state: State, command: Command, lock_rad: float) -> bool:
    behind_rad = clamp(command.steer_rad, -lock_rad, lock_rad) - state.steer_rad
    return abs(state.speed_mps) < SETTING_OFF_MPS and abs(behind_rad) > SETTING_OFF_RAD


@stage
def _next_run(knots: Records, agent: Agent) -> None:
    end = agent.follower.last
    if end == agent.halt:
        agent.halt = next_halt(knots, end, agent.last)
    begin_run(agent.follower, knots, end, agent.last)


@stage
def _count_all(
    world: World,
    fleet: Fleet,
    maps: Maps,
    watches: Records,
    output: StepOutput,
    first: int,
    begin: int,
    end: int,
    counts: Counts,
) -> Counts:
    """For the vehicles from `begin` on, in a range that has got so far from `first`."""
    under_way, shown, unfinished, deferred = counts
    for i in range(max(begin, 0), end):
        agent, state, stats = world.agents[i], fleet.states[i], world.vehicle_stats[i]
        if agent.phase <= CONTROLLED:
            under_way += 1
            _progress(world, agent, stats, state)
            _count(stats, state)
            if state.distance_m >= stats.clear_until_m:
                _check_ground(world, fleet, maps, i)
        shown += agent.phase <= LEAVING
        unfinished += agent.phase <= CONTROLLED or agent.phase == WAITING
        _show(world, fleet, output.view[i], i)
        if watches_below(watches[i], first):
            output.deferred[first + deferred] = i
            deferred += 1
        elif watches[i].count + watches[i].touching:
            count_own_contacts(world, fleet, watches[i], i)
    return under_way, shown, unfinished, deferred


@inline
def _progress(world: World, agent: Agent, stats: VehicleStats, state: State) -> None:
    follower, knots, tuning = agent.follower, world.knots, world.tuning
    now_s = world.clock.time_s + world.clock.step_s
    if state.status != OK:
        agent.phase, stats.end_s = STRANDED, now_s
        return
    ended = False
    if not agent.lost:
        locate(follower, knots, state)
    if agent.phase == DRIVING and not agent.lost:
        knot = knots[follower.piece]
        aligned = knot.cos * state.cos_heading + knot.sin * state.sin_heading > LOST_COS
        ended = has_ended_run(follower, knots, state)
        agent.lost = abs(follower.offset_m) > tuning.stray_m or not (aligned or ended)

    at_end = ended and follower.last == agent.last and not agent.lost
    if knots[agent.last].halt == STOP and at_end:
        agent.phase, agent.resume_s = DWELLING, math.inf
    elif at_end or (_is_at_goal(tuning, agent, state) and knots[agent.last].halt != STOP):
        agent.phase, stats.arrived, stats.end_s = PARKED if agent.stays else LEAVING, True, now_s
    elif ended and follower.last < agent.last:
        _next_run(knots, agent)


@inline
def _is_at_goal(tuning: Tuning, agent: Agent, state: State) -> bool:
    """A route that passes its goal on the way, such as a round trip, does not end there."""
    if agent.phase != CONTROLLED and agent.end_m - agent.follower.s_m > 2.0 * tuning.arrive_m:
        return False
    squared_m2 = (state.x_m - agent.goal_x_m) ** 2 + (state.y_m - agent.goal_y_m) ** 2
    return squared_m2 <= tuning.arrive_m**2 and agent.halt == agent.last and not agent.stays


@inline
def _count(stats: VehicleStats, state: State) -> None:
    stats.climb_m += max(state.z_m - stats.z_m, 0.0)
    stats.z_m = state.z_m
    # NaN, from a plant that does not model them, stays NaN.
    stats.tire_use = stats.tire_use if stats.tire_use > state.tire_use else state.tire_use
    if not stats.load_transfer > state.load_transfer:
        stats.load_transfer = state.load_transfer


@stage
def _check_ground(world: World, fleet: Fleet, maps: Maps, i: int) -> None:
    """Measure the footprint against the true map, and work out when that is next needed."""
    state, stats, tuning = fleet.states[i], world.vehicle_stats[i], world.tuning
    layer, cells = world.agent_types[state.vehicle].layer, maps.ground.cells
    body, within_m = footprint(fleet.models[state.vehicle], state), stats.least_clearance_m
    steep, obstacles = maps.room[FIRST_GROUND_LAYER + layer], maps.room[OBSTACLES]
    steep_m = gap_within(steep, cells, body, within_m).size_m
    obstacle_m = gap_within(obstacles, cells, body, within_m).size_m
    stats.least_clearance_m = max(min(steep_m, obstacle_m), 0.0)

    askew = faces_too_steep(maps.ground, maps.limits[layer], state)
    if (steep_m < 0.0 or askew) and stats.infeasible_at != world.clock.tick:
        stats.infeasible_at = world.clock.tick
        stats.infeasible_ticks += 1
    stats.obstacle_contacts += obstacle_m < 0.0 and not stats.on_obstacle
    stats.on_obstacle = obstacle_m < 0.0

    room_m = min(open_m(steep, cells, body), open_m(obstacles, cells, body))
    room_m = min(room_m, open_m(maps.room[KNOWN_OBSTACLES], cells, body))
    range_m = max(tuning.barrier_range_m, tuning.hard_range_m) + tuning.stray_m
    stats.unforced_until_m = state.distance_m + (room_m - range_m) / CORNER_SPEED
    if maps.limits.shape[1] == 0:
        stats.clear_until_m = state.distance_m + (room_m - max(within_m, range_m)) / CORNER_SPEED


@inline
def _show(world: World, fleet: Fleet, shown: EntityState, i: int) -> None:
    if world.agents[i].phase > LEAVING:
        shown.id = NOBODY
        return
    state = fleet.states[i]
    shown.id, shown.x_m, shown.y_m, shown.z_m = i, state.x_m, state.y_m, state.z_m
    shown.heading_rad, shown.speed_mps = state.heading_rad, state.speed_mps
    shown.energy_kj = fleet.ledgers[i].source_j * 1e-3
    shown.pitch_rad, shown.roll_rad = state.pitch_rad, state.roll_rad
    shown.steer_rad, shown.tire_use = state.steer_rad, state.tire_use
    shown.load_transfer = state.load_transfer


@kernel
def show_all(world: World, fleet: Fleet, view: Records) -> None:
    for i in range(len(view)):
        _show(world, fleet, view[i], i)


@kernel
def pack_shown(view: Records, packed: Records) -> int:
    count = 0
    for i in range(len(view)):
        if view[i].id != NOBODY:
            packed[count] = view[i]
            count += 1
    return count


@kernel
def has_unreported(vehicle_stats: Records) -> bool:
    """Whether a contact, or the end of a trip, has yet to become an event."""
    is_any = False
    for i in range(len(vehicle_stats)):
        stats = vehicle_stats[i]
        is_any |= stats.contacts + stats.obstacle_contacts != stats.reported_contacts
        is_any |= not (stats.reported_end or math.isnan(stats.end_s))
    return is_any
