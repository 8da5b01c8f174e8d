"""The outline of a vehicle's underside, from its ground clearance and its three angles."""

import math

import numpy as np

from navcore.arrays import Floats
from plant.vehicle.fields import VehicleFields

HANGING_TRAVELS = 1.9
"""An estimate: a body that is lifted on one side has the axle's other wheel on the ground for
about twice the suspension's travel."""
_BELLY = np.array([-6, -5, -3, 0, 3, 5, 6]) / 6
"""From the rear tyres to the front ones; closer beside them, which is where a step's edge hits."""


def underside(vehicle: VehicleFields) -> Floats:
    """[9, 2]: how far ahead of the rear axle, and how high above level ground.

    The points are the tail, seven along the belly, and the nose. The belly has the ground clearance
    where the tyres end, and in the middle the height that the breakover angle asks for.
    """
    wheelbase_m, radius_m = vehicle.wheelbase_m, vehicle.tyres.radius_m
    clearance_m, rear_m = vehicle.ground_clearance_m, vehicle.rear_overhang_m
    front_m = vehicle.length_m - wheelbase_m - rear_m
    middle_m = wheelbase_m / 2 * math.tan(math.radians(vehicle.breakover_angle_deg) / 2)

    def tip_m(overhang_m: float, angle_deg: float) -> float:
        """The angle is that of the tangent from the tyre to the tip."""
        angle_rad = math.radians(angle_deg)
        beyond_m = overhang_m - radius_m * math.tan(angle_rad / 2)
        return max(beyond_m * math.tan(angle_rad), clearance_m)

    ahead_m = wheelbase_m / 2 + _BELLY * (wheelbase_m / 2 - radius_m)
    heights_m = middle_m + abs(_BELLY) * (clearance_m - middle_m)
    tail = -rear_m, tip_m(rear_m, vehicle.departure_angle_deg)
    nose = wheelbase_m + front_m, tip_m(front_m, vehicle.approach_angle_deg)
    return np.vstack([tail, np.column_stack([ahead_m, heights_m]), nose])


def sliding_lifts_m(vehicle: VehicleFields) -> Floats:
    """For each point of `underside`: how far the ground lifts it before the vehicle hangs there."""
    share = underside(vehicle)[:, 0] / vehicle.wheelbase_m
    return (
        HANGING_TRAVELS
        * vehicle.suspension.travel_m
        * np.maximum(np.maximum(share, 1 - share), 1.0)
    )
