"""Lays the road's surface under a plant's wheels."""

import math

from navcore.kernels.jit import inline, stage
from navsim.traffic.fleet.autopilot.records import (
    Autopilots,
)
from navsim.traffic.fleet.lane_path import path_pose
from navsim.traffic.rules.records import NONE, Sim
from plant.records import WHEELS, Fleet
from plant.tracking.ground import FRONT_AXLE, REAR_AXLE, RoadSurface, lay_ground
from roadnet.geometry import lane_pose
from roadnet.nearest import nearest_lane

OTHER_LEVEL_M = 1.5
"""A road that lies further than this above or below a steered vehicle is not under it."""
ROAD_SEARCH_M = 50.0


@stage
def lay_own_lane(
    sim: Sim, autos: Autopilots, fleet: Fleet, slot: int, rear: tuple[float, float, float, float]
) -> None:
    """The lane's height and slopes at each axle. `rear` is the rear one's place and direction."""
    auto, wheelbase_m = autos.rows[slot], fleet.models[fleet.states[slot].vehicle].wheelbase_m
    cos, sin = rear[2], rear[3]
    for wheels, ahead_m in ((FRONT_AXLE, wheelbase_m), (REAR_AXLE, 0.0)):
        odometer_m = auto.odometer_m - auto.front_m + ahead_m
        pose = path_pose(sim, autos.points, sim.cars[auto.car], odometer_m)
        x_m, y_m = rear[0] + ahead_m * cos, rear[1] + ahead_m * sin
        road = RoadSurface(x_m, y_m, pose.z_m, cos, sin, pose.grade, pose.bank, math.nan)
        lay_ground(fleet, slot, wheels, road)


@inline
def lay_nearest_lane(sim: Sim, autos: Autopilots, fleet: Fleet, slot: int) -> None:
    """Away from the roads, and under or over another, the ground keeps its last slope."""
    state, points = fleet.states[slot], autos.points
    place = nearest_lane(autos.grid, points, autos.usable, state.x_m, state.y_m, ROAD_SEARCH_M)
    if place.lane != NONE:
        pose = lane_pose(sim.tracks, points, place.lane, place.s_m)
        if abs(pose.z_m - state.z_m) < OTHER_LEVEL_M:
            cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
            x_m, y_m, z_m, _, grade, bank = pose
            road = RoadSurface(x_m, y_m, z_m, cos, sin, grade, bank, math.nan)
            lay_ground(fleet, slot, (0, WHEELS), road)
