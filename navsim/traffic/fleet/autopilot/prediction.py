"""Drives a copy of a vehicle ahead, to find the ground that it will sweep."""

import math

from navcore.kernels.jit import stage
from navsim.traffic.fleet.autopilot.control import (
    shift_sideways,
    steering_line,
)
from navsim.traffic.fleet.autopilot.localization import (
    locate_on_route,
    locate_plant,
    planned_speed,
)
from navsim.traffic.fleet.autopilot.records import (
    COMMAND_PERIOD_S,
    CRAWL_MPS,
    Autopilots,
    Ghost,
)
from navsim.traffic.rules.driving import speed_limit
from navsim.traffic.rules.records import Sim
from plant.governors import cornering_speed
from plant.records import PlantModel
from plant.tracking.path_follower import (
    command_steering,
)
from plant.trig import clamp


@stage
def predict_step(sim: Sim, autos: Autopilots, slot: int, model: PlantModel, ghost: Ghost) -> None:
    """Move a copy of a vehicle one step on, as its autopilot would steer a kinematic plant.

    This changes the autopilot, which the caller must put back.
    """
    auto, state, command = autos.rows[slot], ghost.state, ghost.command
    car, step_m = sim.cars[auto.car], ghost.step_m
    top_mps = math.sqrt(state.speed_mps**2 + 2.0 * sim.drivers[car.driver].accel_mps2 * step_m)
    wanted_mps = speed_limit(sim, car, sim.tracks[car.track])
    if auto.on_route:
        locate_on_route(autos.plans.knots, auto)
        wanted_mps = planned_speed(autos.plans.knots, auto.follower, auto.follower.s_m)
    curvature = math.tan(state.steer_rad) / model.wheelbase_m
    if not auto.on_route:
        wanted_mps = min(wanted_mps, cornering_speed(curvature, auto.style.usual_lateral_mps2))
    state.speed_mps = max(min(top_mps, wanted_mps), CRAWL_MPS)
    dt_s = step_m / state.speed_mps
    shift_sideways(auto, state.speed_mps, max(dt_s - COMMAND_PERIOD_S, 0.0))
    command_steering(
        steering_line(sim, autos, auto, model, state, COMMAND_PERIOD_S), model, state, command
    )
    most_rad = model.max_steer_rate_rps * dt_s
    wanted_rad = clamp(command.steer_rad, -model.max_steer_rad, model.max_steer_rad)
    state.steer_rad += clamp(wanted_rad - state.steer_rad, -most_rad, most_rad)
    turn_rad = step_m * math.tan(state.steer_rad) / model.wheelbase_m
    state.x_m += step_m * math.cos(state.heading_rad + 0.5 * turn_rad)
    state.y_m += step_m * math.sin(state.heading_rad + 0.5 * turn_rad)
    state.heading_rad += turn_rad
    state.distance_m += step_m
    state.cos_heading, state.sin_heading = math.cos(state.heading_rad), math.sin(state.heading_rad)
    locate_plant(sim, autos, slot, state)
