"""The path of a vehicle that has no route, and is steered to its goal by forces alone.

It is worked out in advance, so that the vehicle can reserve it like any other.
"""

import math

from navcore.arrays import Floats
from navcore.kernels.geometry import Box
from navcore.kernels.jit import inline, kernel
from navsim.crowd.kernels.boxes import shape_of, swept
from navsim.crowd.kernels.records import AgentType, Maps, Tuning
from navsim.crowd.maps.forces import barrier_force, soft_force
from plant.records import PlantModel
from plant.trig import clamp
from terrain.sampling import cell_at, on_raster

STEP_RADII = 0.25
USED_LOCK = 0.85
MOST_SOFT_SHARE = 0.95
"""Soft forces stay below this share of the goal's pull, so that they cannot trap a vehicle."""
FADE_RADII = 3.0
"""Within this many turning radii of the goal the forces fade, so that it can be reached."""


@inline
def _side_force(maps: Maps, tuning: Tuning, agent_type: AgentType, body: Box, pull: float) -> float:
    east, north = soft_force(maps, agent_type, tuning, body)
    kept = min(1.0, MOST_SOFT_SHARE * pull / max(math.hypot(east, north), 1e-9))
    wall = barrier_force(maps, agent_type, tuning, body)
    return (kept * north + wall[1]) * body.cos - (kept * east + wall[0]) * body.sin


@kernel
def integrate_path(
    maps: Maps,
    tuning: Tuning,
    agent_type: AgentType,
    model: PlantModel,
    heading_rad: float,
    goal: tuple[float, float],
    x_m: Floats,
    y_m: Floats,
) -> int:
    """Fill in the points that follow the first, and count them all.

    The forces act in the first half of the room. If they have not led to the goal by then, the
    goal's pull goes on alone.
    """
    radius_m, pull = agent_type.turning_radius_m, tuning.goal_gain * agent_type.cruise_mps
    step_m, sharpest, shape = STEP_RADII * radius_m, USED_LOCK / radius_m, shape_of(model)
    for i in range(1, len(x_m)):
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        east_m, north_m = goal[0] - x_m[i - 1], goal[1] - y_m[i - 1]
        left_m, distance_m = north_m * cos - east_m * sin, math.hypot(east_m, north_m)
        ahead_m = east_m * cos + north_m * sin
        arc = 2.0 * left_m / max(distance_m**2, 1e-12)
        if (
            i + 1 == len(x_m)
            or distance_m < 1e-3
            or (distance_m < 1.5 * step_m and ahead_m > 0.0 and abs(arc) <= 1.0 / radius_m)
        ):
            x_m[i], y_m[i] = goal
            return i + 1
        side = pull * (left_m / distance_m if ahead_m > 0.0 else math.copysign(1.0, left_m))
        # Near the edge the forces are left out, as they may lead off the map.
        room_m = FADE_RADII * radius_m
        cell = cell_at(maps.ground.cells, x_m[i - 1] + room_m * cos, y_m[i - 1] + room_m * sin)
        if 2 * i < len(x_m) and on_raster(maps.room.shape[1:], *cell):
            fade = clamp(distance_m / (FADE_RADII * radius_m) - 1.0, 0.0, 1.0)
            body = swept(shape, x_m[i - 1], y_m[i - 1], cos, sin, 2.0 * radius_m)
            body = Box(body.x_m, body.y_m, cos, sin, shape.half_length_m, shape.half_width_m)
            side += fade * tuning.steer_share * _side_force(maps, tuning, agent_type, body, pull)
        curvature = clamp(
            side / (pull * step_m) * min(1.0, tuning.goal_gain * step_m / agent_type.cruise_mps),
            -sharpest,
            sharpest,
        )
        if abs(arc) > 1.0 / radius_m:  # the goal is inside the turning circle: make room first
            curvature = 0.0
        elif distance_m < FADE_RADII * radius_m and ahead_m > 0.0 and abs(arc) > abs(curvature):
            curvature = arc
        way_rad = heading_rad + 0.5 * curvature * step_m
        x_m[i] = x_m[i - 1] + step_m * math.cos(way_rad)
        y_m[i] = y_m[i - 1] + step_m * math.sin(way_rad)
        heading_rad += curvature * step_m
    return len(x_m)
