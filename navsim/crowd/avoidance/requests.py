"""The start of a round: each vehicle works out the reservation that it needs, and its way."""

import math

from navcore.arrays import Records
from navcore.kernels.geometry import Box, grown, reach_m
from navcore.kernels.jit import inline, stage
from navsim.crowd.avoidance.records import SPAN_SLACK_M, Reservation, ReservationTable
from navsim.crowd.avoidance.spatial_hash import clear_bounds, set_bounds
from navsim.crowd.avoidance.sweeps import enclosing, stretch_of
from navsim.crowd.kernels.boxes import along_m, shape_of, store_box, stored_box, swept
from navsim.crowd.kernels.prefetch import prefetch_path
from navsim.crowd.kernels.records import DRIVING, LEAVING, WAITING, Agent, AgentType, Maps, World
from plant.governors import stopping_decel, stopping_distance
from plant.records import RESPONSE_LAG_S, Fleet, PlantModel, State
from plant.tracking.knots import REFUGE, piece_at, position_at
from terrain.sampling import cell_at, nearest_cell

LAGGING_BRAKE_SHARE = 0.85
"""A plant that lags plans with this share of its braking, and keeps the rest for its errors."""
RESERVATION_SLACK_M = 0.3
FREE_ERROR_M = 0.1
"""A reservation widens by as much as the error in tracking exceeds this."""
HORIZON_STEP = 0.25
"""The horizon moves on in steps of this share of its length, which saves measuring the span."""
BEYOND_NARROWS = 0.75
"""The horizon reaches this share of its length past the end of a narrow passage."""
LONGEST_WAY_M = 600.0


@stage
def request_reservations(
    world: World, fleet: Fleet, maps: Maps, table: ReservationTable, first: int, stop: int
) -> None:
    for i in range(max(first, 0), stop):
        agent, reservation, state = world.agents[i], table.reservations[i], fleet.states[i]
        prefetch_path(world.agents, world.knots, i)
        reservation.present = agent.phase < LEAVING
        reservation.entering = agent.phase == WAITING and agent.resume_s <= world.clock.time_s
        if not (reservation.present or reservation.entering):
            clear_bounds(table.grid.bounds[i])
            continue
        model, agent_type = fleet.models[state.vehicle], world.agent_types[state.vehicle]
        shape, follower = shape_of(model), agent.follower
        reservation.centre_ahead_m = shape.centre_ahead_m
        reservation.half_length_m = shape.half_length_m
        reservation.half_width_m, reservation.speed_mps = shape.half_width_m, abs(state.speed_mps)
        reservation.from_piece, reservation.from_m = follower.piece, follower.s_m
        reservation.last = agent.last
        if agent.lost or not (agent.phase == DRIVING or reservation.entering):
            body = _stopping_box(world, agent_type, model, state)
            reservation.held_piece, reservation.has_horizon = follower.piece, False
            reservation.held_m = reservation.wanted_m = follower.s_m
            reservation.probe_m = reservation.horizon_m = follower.s_m
            store_box(reservation.body, body)
            store_box(reservation.reach, body)
            store_box(reservation.span, body)
            set_bounds(table.grid.bounds[i], body, 0.0)
            continue

        body = swept(shape, state.x_m, state.y_m, state.cos_heading, state.sin_heading, 0.0)
        store_box(reservation.body, body)
        reservation.half_width_m += max(abs(follower.offset_m) - FREE_ERROR_M, 0.0)
        _want(world, agent, reservation, agent_type, state)
        if world.tuning.avoid_unseen:
            _keep_to_seen(world.knots, maps, reservation)
        reach = enclosing(
            world.knots, stretch_of(reservation, reservation.from_m, reservation.probe_m), body
        )
        store_box(reservation.reach, reach)
        # A plant that slips may leave a span that was measured rounds ago.
        if (
            _look_ahead(world, agent, reservation, agent_type)
            or abs(follower.offset_m) > FREE_ERROR_M
        ):
            _measure_span(world.knots, reservation, body)
        elif reservation.is_onward:
            _trim_span(world.knots, reservation, body)
        set_bounds(table.grid.bounds[i], stored_box(reservation.span), 0.0)


@inline
def _measure_span(knots: Records, reservation: Reservation, body: Box) -> None:
    way = stretch_of(reservation, reservation.from_m, reservation.horizon_m)
    store_box(reservation.span, grown(enclosing(knots, way, body), SPAN_SLACK_M))
    piece, is_onward = max(reservation.from_piece, 0), True
    while piece < way.last and knots[piece].s_m <= way.to_m:
        knot = knots[piece]
        is_onward &= not knot.reverse and knot.cos * body.cos + knot.sin * body.sin > 0.0
        piece += 1
    reservation.is_onward = is_onward


@inline
def _trim_span(knots: Records, reservation: Reservation, body: Box) -> None:
    """Cut off what the vehicle has left behind, or those who follow would seem to be in its way."""
    span = stored_box(reservation.span)
    x_m, y_m = position_at(knots, reservation.from_piece, reservation.from_m)
    overhang_m = reservation.half_length_m - reservation.centre_ahead_m
    tail_swing_m = math.sqrt(overhang_m**2 + reservation.half_width_m**2)
    back_m = min(
        along_m(span, x_m, y_m) - tail_swing_m,
        along_m(span, body.x_m, body.y_m) - reach_m(body, span.cos, span.sin) - SPAN_SLACK_M,
    )
    cut_m = 0.5 * (back_m + span.half_length_m)
    x_m, y_m = span.x_m + cut_m * span.cos, span.y_m + cut_m * span.sin
    trimmed = Box(x_m, y_m, span.cos, span.sin, span.half_length_m - cut_m, span.half_width_m)
    store_box(reservation.span, trimmed)


@inline
def _stopping_box(world: World, agent_type: AgentType, model: PlantModel, state: State) -> Box:
    speed, decel = abs(state.speed_mps), stopping_decel(agent_type.decel_mps2, state.g_along_mps2)
    decel = max(decel, 0.5 * agent_type.decel_mps2)
    ahead_m = stopping_distance(speed, decel, world.clock.round_s + RESPONSE_LAG_S[state.kind])
    return swept(
        shape_of(model), state.x_m, state.y_m, state.cos_heading, state.sin_heading,
        math.copysign(ahead_m, state.speed_mps),
    )  # fmt: skip


@inline
def _allowed_m(agent: Agent) -> float:
    """Up to a wall, or its place in a queue. A manoeuvre is driven to its end first."""
    return min(agent.wall_m, max(agent.end_m - agent.hold_m, agent.route_from_m))


@inline
def _want(
    world: World, agent: Agent, reservation: Reservation, agent_type: AgentType, state: State
) -> None:
    """Enough to speed up for a round and then stop, on the worst ground up to there."""
    knots, clock, lag_s = world.knots, world.clock, RESPONSE_LAG_S[state.kind]
    gained = reservation.speed_mps + agent_type.accel_mps2 * (clock.round_s + lag_s)
    speed = max(min(gained, max(agent_type.cruise_mps, agent.top_mps)), reservation.speed_mps)
    delay_s, share = clock.round_s + clock.step_s + lag_s, LAGGING_BRAKE_SHARE if lag_s else 1.0
    piece, brake, wanted_m = reservation.from_piece, math.inf, 0.0
    reservation.held_piece = piece
    while True:
        if share * knots[piece].brake_mps2 < brake:
            brake = share * knots[piece].brake_mps2
            wanted_m = (
                reservation.from_m + stopping_distance(speed, brake, delay_s) + RESERVATION_SLACK_M
            )
        if piece + 1 >= agent.halt or knots[piece + 1].s_m > max(wanted_m, reservation.held_m):
            break
        piece += 1
        if knots[piece].s_m <= reservation.held_m:
            reservation.held_piece = piece
    end_m = min(knots[agent.halt].s_m, _allowed_m(agent))
    reservation.brake_mps2, reservation.held_m = brake, max(reservation.held_m, reservation.from_m)
    reservation.wanted_m = max(min(wanted_m, end_m), reservation.held_m)
    reservation.probe_m = max(min(wanted_m + world.tuning.gap_m, end_m), reservation.wanted_m)


@stage
def _keep_to_seen(knots: Records, maps: Maps, reservation: Reservation) -> None:
    """Want no more than has been seen under the leading end of the body."""
    s_m, piece = reservation.held_m, reservation.held_piece
    while s_m < reservation.wanted_m:
        next_m = min(s_m + reservation.half_width_m, reservation.wanted_m)
        piece = piece_at(knots, piece, piece, reservation.last, next_m)
        knot = knots[piece]
        x_m, y_m = position_at(knots, piece, next_m)
        end_m = (
            reservation.centre_ahead_m + (-1.0 if knot.reverse else 1.0) * reservation.half_length_m
        )
        row, col = cell_at(maps.ground.cells, x_m + end_m * knot.cos, y_m + end_m * knot.sin)
        if not maps.seen[nearest_cell(maps.seen.shape, row, col)]:
            reservation.wanted_m = s_m
        s_m = next_m


@inline
def _look_ahead(
    world: World, agent: Agent, reservation: Reservation, agent_type: AgentType
) -> bool:
    """Move the horizon on if that is due: through any narrow passage, but not past a halt."""
    knots, length_m = world.knots, world.tuning.horizon_s * agent_type.cruise_mps
    halt = knots[agent.halt]
    end_m = min(halt.s_m, _allowed_m(agent), reservation.from_m + LONGEST_WAY_M)
    due_m = reservation.probe_m + length_m
    if reservation.has_horizon and reservation.horizon_m >= max(
        min(due_m, end_m), reservation.probe_m
    ):
        return False
    reservation.has_horizon = True
    horizon_m = end_m if halt.halt == REFUGE else due_m + HORIZON_STEP * length_m
    piece = reservation.held_piece
    while piece < agent.halt and knots[piece].s_m < min(horizon_m, end_m):
        if knots[piece].narrow_m > 0.0:
            wide_m = knots[piece].s_m + knots[piece].narrow_m
            horizon_m = max(horizon_m, wide_m + BEYOND_NARROWS * length_m)
        piece += 1
    reservation.horizon_m = max(min(horizon_m, end_m), reservation.probe_m)
    return True
