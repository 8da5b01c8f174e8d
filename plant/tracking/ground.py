"""Lays the ground under the wheels of plants that are handed planes instead of a raster."""

from typing import NamedTuple

from navcore.kernels.jit import inline
from plant.records import Fleet, PlantModel

FRONT_AXLE, REAR_AXLE = (0, 2), (2, 4)
"""Ranges of wheels, the second end excluded."""


class RoadSurface(NamedTuple):
    """A point on the road, a direction there, and the slopes along it and to its left."""

    x_m: float
    y_m: float
    z_m: float
    cos: float
    sin: float
    grade: float
    bank: float
    grip: float
    """NaN for the plants' default."""


@inline
def wheel_place(model: PlantModel, wheel: int) -> tuple[float, float]:
    """How far a wheel is ahead of the rear axle's centre, and to its left."""
    return model.wheelbase_m if wheel < 2 else 0.0, model.track_m * (0.5 - wheel % 2)


@inline
def lay_ground(fleet: Fleet, slot: int, wheels: tuple[int, int], road: RoadSurface) -> None:
    """Put a range of a vehicle's wheels on the plane that touches the road at one point."""
    for wheel in range(wheels[0], wheels[1]):
        plane = fleet.planes[slot, wheel]
        plane.x_m, plane.y_m, plane.z_m, plane.grip = road.x_m, road.y_m, road.z_m, road.grip
        plane.slope_x = road.grade * road.cos - road.bank * road.sin
        plane.slope_y = road.grade * road.sin + road.bank * road.cos
