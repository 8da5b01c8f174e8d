"""The courses of ISO 3888: three lanes of cones along the x axis, which begin at 0."""

from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Floats
from plant.vehicle import Vehicle

FAR_M = 1e4


class ConeLane(NamedTuple):
    from_m: float
    to_m: float
    right_m: float
    left_m: float


def lanes_of(part: int, width_m: float, side: int) -> list[ConeLane]:
    """Their widths follow from the vehicle's. The first and the last share their outer edge."""
    first_m, last_m = 1.1 * width_m + 0.25, 1.3 * width_m + 0.25
    edge_m = -first_m / 2
    if part == 1:
        middle = 45.0, 70.0, edge_m + 3.5, 1.2 * width_m + 0.25
        given = (0.0, 15.0, edge_m, first_m), middle, (95.0, 125.0, edge_m, last_m)
    else:
        middle = 25.5, 36.5, edge_m + first_m + 1.0, width_m + 1.0
        given = (0.0, 12.0, edge_m, first_m), middle, (49.0, 61.0, edge_m, max(last_m, 3.0))
    return [
        ConeLane(from_m, to_m, *sorted([side * near_m, side * (near_m + across_m)]))
        for from_m, to_m, near_m, across_m in given
    ]


def body_ends_m(vehicle: Vehicle) -> tuple[float, float]:
    """The tail and the nose, from the rear axle."""
    half_m = vehicle.length_m / 2
    return vehicle.centre_ahead_m - half_m, vehicle.centre_ahead_m + half_m


def clearance_m(
    lanes: list[ConeLane], vehicle: Vehicle, x_m: Floats, y_m: Floats, heading_rad: Floats
) -> float:
    """The least gap between the body and a line of cones; negative where it has crossed one."""
    tail_m, nose_m = body_ends_m(vehicle)
    half_m, least_m = vehicle.width_m / 2, np.inf
    outline = shapely.get_coordinates(shapely.box(tail_m, -half_m, nose_m, half_m)) @ [1, 1j]
    corners = (x_m + 1j * y_m)[:, None] + np.exp(1j * heading_rad)[:, None] * outline
    bodies = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
    for lane in lanes:
        inside = shapely.clip_by_rect(bodies, lane.from_m, -FAR_M, lane.to_m, FAR_M)
        _, right_m, _, left_m = shapely.bounds(inside).T
        least_m = np.fmin.reduce(np.r_[least_m, right_m - lane.right_m, lane.left_m - left_m])
    return float(least_m)
