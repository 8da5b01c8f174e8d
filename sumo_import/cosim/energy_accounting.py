"""Keeps the heights, energy and per-lane totals of SUMO's vehicles."""

import math
from typing import NamedTuple

from navcore.arrays import Bytes, Floats, Int32, Int32s, Ints, Record, Records
from navcore.kernels.geometry import wrapped
from navcore.kernels.jit import inline, kernel
from navsim.traffic.rules.driving import is_red
from navsim.traffic.rules.records import HALTING_MPS, NONE, as_int
from plant.energy.model import air_towards, spend
from roadnet.geometry import lane_pose, project_on_lane

JUMP_M = 10.0
"""A vehicle that turns up this much further on than it drove was teleported."""


class MirroredVehicle(Record):
    """One of SUMO's vehicles, as it was last seen."""

    x_m: float
    y_m: float
    z_m: float
    speed_mps: float
    pos_m: float
    skipped_m: float
    """Driven unseen: by teleporting, in a straight line, and in the last step."""
    length_m: float
    width_m: float
    decel_mps2: float
    distance_m: float
    waiting_s: float
    departed_s: float
    depart_pos_m: float
    depart_speed_mps: float
    arrived_s: float
    """NaN until then."""
    depart_lane: Int32
    lane: Int32
    model: Int32
    teleports: Int32
    is_known: bool
    is_teleporting: bool
    """It has been lifted off the road, and not yet been seen back on it."""
    is_removed: bool
    """SUMO took it out before the end of its route, at `arrived_s`."""
    is_bicycle: bool


class MirrorTables(NamedTuple):
    vehicles: Records
    ledgers: Records
    """Both by entity."""
    models: Records
    lanes: Records
    points: Records
    tracks: Records
    lane_track: Int32s
    track_totals: Records
    lights: Bytes
    first_light: Int32s
    """By signal, in `lights`."""
    is_ballistic: bool
    is_mesoscopic: bool
    """Then positions move in leaps, and lights hold nobody back by themselves."""


@kernel
def mirror_step(
    tables: MirrorTables, ids: Ints, lanes: Ints, motions: Floats, dt_s: float, states: Records
) -> int:
    """Account for a step, write an `EntityState` for each row, and return how many ran a red light.

    A row of `motions` is x, y, angle and speed, as SUMO gives them.
    """
    violations = 0
    for row in range(len(ids)):
        vehicle, state, lane = tables.vehicles[ids[row]], states[row], lanes[row]
        x_m, y_m, angle_deg = motions[row, 0], motions[row, 1], motions[row, 2]
        speed_mps, pos_m, z_m, grade = motions[row, 3], 0.0, vehicle.z_m, 0.0
        heading_rad = wrapped(math.radians(90.0 - angle_deg))
        if lane != NONE:
            pos_m = project_on_lane(tables.lanes, tables.points, lane, x_m, y_m).s_m
            pose = lane_pose(tables.lanes, tables.points, lane, pos_m)
            z_m, grade = pose.z_m, pose.grade
        if not vehicle.is_known:
            vehicle.is_known, vehicle.lane, vehicle.depart_lane = True, NONE, lane
            vehicle.depart_pos_m, vehicle.depart_speed_mps = pos_m, speed_mps
        elif lane != NONE:
            run_m = _run_m(tables, vehicle, speed_mps, dt_s)
            jump_m = math.hypot(x_m - vehicle.x_m, y_m - vehicle.y_m) - run_m
            has_jumped = jump_m > JUMP_M or vehicle.is_teleporting or tables.is_mesoscopic
            if has_jumped and not tables.is_mesoscopic:
                vehicle.skipped_m += jump_m
            rise_m = grade * run_m if has_jumped else z_m - vehicle.z_m
            _account(tables, ids[row], lane, dt_s, speed_mps, rise_m, heading_rad)
            vehicle.is_teleporting = False
            if vehicle.lane != lane and vehicle.lane != NONE and not has_jumped:
                violations += _ran_red(tables, as_int(vehicle.lane), lane)
        if lane != NONE and tables.lane_track[lane] != NONE:
            is_new = (
                vehicle.lane == NONE or tables.lanes[vehicle.lane].edge != tables.lanes[lane].edge
            )
            tables.track_totals[tables.lane_track[lane]].entered += is_new
        vehicle.x_m, vehicle.y_m, vehicle.z_m, vehicle.speed_mps = x_m, y_m, z_m, speed_mps
        if lane != NONE:
            vehicle.lane, vehicle.pos_m = lane, pos_m

        state.id, state.x_m, state.y_m, state.z_m = ids[row], x_m, y_m, z_m
        state.heading_rad, state.speed_mps = heading_rad, speed_mps
        state.energy_kj = tables.ledgers[ids[row]].source_j / 1000.0
        state.pitch_rad = -math.atan(grade)
        state.roll_rad = state.steer_rad = state.tire_use = state.load_transfer = math.nan
    return violations


@inline
def _run_m(tables: MirrorTables, vehicle: MirroredVehicle, speed_mps: float, dt_s: float) -> float:
    return dt_s * (0.5 * (vehicle.speed_mps + speed_mps) if tables.is_ballistic else speed_mps)


@inline
def _account(
    tables: MirrorTables,
    entity: int,
    lane: int,
    dt_s: float,
    speed_mps: float,
    rise_m: float,
    heading_rad: float,
) -> None:
    vehicle, ledger = tables.vehicles[entity], tables.ledgers[entity]
    run_m, from_j = _run_m(tables, vehicle, speed_mps, dt_s), ledger.source_j
    model = tables.models[vehicle.model]
    # A teleport ends at full speed, which no engine has paid for.
    from_mps = speed_mps if vehicle.is_teleporting else vehicle.speed_mps
    air = air_towards(model, vehicle.z_m, heading_rad)
    spend(model, ledger, dt_s, run_m, rise_m, from_mps, speed_mps, air)
    waiting_s = dt_s if speed_mps < HALTING_MPS else 0.0
    vehicle.distance_m += run_m
    vehicle.waiting_s += waiting_s
    if tables.lane_track[lane] != NONE:
        totals = tables.track_totals[tables.lane_track[lane]]
        totals.seconds += dt_s
        totals.metres += run_m
        totals.waiting_s += waiting_s
        totals.energy_j += ledger.source_j - from_j


@inline
def _ran_red(tables: MirrorTables, from_lane: int, to_lane: int) -> bool:
    """Whether every way from one lane to the other's edge or passage shows red."""
    lane, reached, is_barred = tables.tracks[from_lane], tables.lane_track[to_lane], False
    for row in range(lane.first_exit, lane.first_exit + lane.exit_count):
        passage = tables.tracks[row]
        if row == reached or tables.lanes[passage.to_lane].edge == tables.lanes[to_lane].edge:
            if passage.signal == NONE:
                return False
            if not is_red(tables.lights[tables.first_light[passage.signal] + passage.signal_index]):
                return False
            is_barred = True
    return is_barred
