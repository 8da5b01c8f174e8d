"""Steps, drops and ditches right across a map: the planner's verdict, and the plant's."""

import math
from typing import NamedTuple

import numpy as np

from navsim import Map, Query, Trip, load_vehicle
from terrain import Terrain

KINDS = ("step", "drop", "ditch")
BEARINGS_DEG = (0, 17, 45, 73, 118)
CELLS_M = (0.1, 0.25, 1.0)


class Verdicts(NamedTuple):
    routed: bool
    arrived: bool
    """On the planned route, or where there is none, on the straight line at the planned speeds."""
    words: str


def obstacle_map(vehicle, kind, size_m, bearing_deg, cell_m, skew_deg=0):
    """A map, and a trip over its middle. `size_m` is a step's height or a ditch's width."""
    half_m = 3 * vehicle.length_m
    centres_m = (np.arange(2 * round(half_m / cell_m)) + 0.5) * cell_m
    middle_m, bearing = centres_m.mean(), math.radians(bearing_deg)
    x_m, y_m = np.meshgrid(centres_m - middle_m, centres_m[::-1] - middle_m)
    across_m = x_m * math.cos(bearing) + y_m * math.sin(bearing) - 0.01
    # The ground falls from the centre of the last high cell, so the rims lie outside the floor.
    floor_m = max(size_m - cell_m / 2, cell_m)
    heights_m = {
        "step": size_m * (across_m > 0),
        "drop": size_m * (across_m < 0),
        "ditch": -1.5 * vehicle.tyres.radius_m * (abs(across_m) < floor_m / 2),
    }[kind]
    way = 2 * vehicle.length_m * np.exp(1j * (bearing + math.radians(skew_deg)))
    ends = [(middle_m + end.real, middle_m + end.imag) for end in (-way, way)]
    return Map(Terrain.from_array(heights_m + 300, cell_m)), Trip(*ends)


def verdicts(preset, kind, share, bearing_deg, cell_m, skew_deg=0):
    """For an obstacle of this share of the preset's limit."""
    vehicle = load_vehicle(preset)
    limit_m = vehicle.max_ditch_m if kind == "ditch" else vehicle.max_step_m
    map_, trip = obstacle_map(vehicle, kind, share * limit_m, bearing_deg, cell_m, skew_deg)
    [planned] = map_.routes(Query(vehicle, objective="distance", snap_m=0), [trip], "full")
    driven = planned.driven
    if not planned.ok:
        driven = map_.route(
            Query(vehicle, objective="distance", limits="none"), trip, "full"
        ).driven
    return Verdicts(planned.ok, driven["arrived"], f"{planned.reason} | {driven.get('reason')}")
