"""What controllers and plants exchange: one record of each kind for every vehicle."""

from typing import Annotated, NamedTuple

import numpy as np

from navcore.arrays import Floats, Int8, Int32, Record, Records
from plant.energy.model import EnergyModel

PLANT_KINDS = ("kinematic", "bicycle", "planar", "full")
KINEMATIC, BICYCLE, PLANAR, FULL = range(4)

STATUSES = ("ok", "empty", "rolled_over", "diverged", "grounded")
OK, EMPTY, ROLLED_OVER, DIVERGED, GROUNDED = range(5)
EMPTY_DECEL_MPS2 = 2.0
"""How hard a vehicle brakes once its tank or battery is empty."""

WHEELS = 4
"""Front left, front right, rear left, rear right."""

RESPONSE_LAG_S = (0.0, 0.15, 0.15, 0.15)
"""By kind: how long acceleration trails its command, which a stopping governor must allow for."""


class State(Record):
    """Written by the plant. NaN marks a quantity that the plant does not model.

    The position is that of the ground under the rear axle's centre, in the world frame. Angles
    follow ISO 8855: pitch is positive nose down, and roll is positive with the left side up.
    """

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float  # counter-clockwise from east, within ±π
    cos_heading: float
    sin_heading: float
    speed_mps: float  # along the ground; negative in reverse
    steer_rad: float  # where the front wheels point; positive to the left
    yaw_rate_rps: float
    accel_mps2: float  # the change of `speed_mps` over the last step
    side_speed_mps: float  # of the rear axle, to the left
    side_accel_mps2: float  # of the centre of gravity, to the left along the ground
    pitch_rad: float
    roll_rad: float
    slope_along: float  # of the ground under the wheels, rising ahead
    slope_left: float
    g_along_mps2: float  # gravity's pull towards the tail: negative facing downhill
    g_cross_mps2: float  # its pull towards the right
    g_normal_mps2: float  # its pull into the ground
    grip: float  # of the ground under the vehicle
    rolling: float  # its C_rr; with what bumps add, on a plant without suspension
    cg_z_m: float  # the level whose rise is booked as climbing
    run_m: float  # of the last step, horizontally; negative in reverse
    rise_m: float  # of the last step
    distance_m: float  # horizontal, since the vehicle was started
    tire_use: float  # the most used tyre's slip over its slip at the peak; 0 below 2 m/s
    load_transfer: float  # |left - right| / total load
    vehicle: Int32  # an index into `Plants.vehicles` and `Fleet.models`
    kind: Int8  # an index into PLANT_KINDS
    status: Int8  # an index into STATUSES; any but OK stops the vehicle
    active: bool  # whether `step` moves it; the caller may change this at any time
    placed: bool  # put here from outside since its last step


class Command(Record):
    """Written by the controller, and held until it is changed.

    `accel_mps2` is the net acceleration wanted in the chosen direction, whatever the slope. A
    negative one brakes to a stop and holds there; only `reverse` drives backwards.
    """

    steer_rad: float
    accel_mps2: float
    throttle: float  # 0 to 1: the share of what the powertrain can pull; at 0 it coasts
    brake: float  # 0 to 1: the share of the brakes' torque
    pedals: bool  # use `throttle` and `brake` in place of `accel_mps2`
    reverse: bool
    torques: bool  # use the wheels' own torques in place of both
    drive_torque_nm: Annotated[Floats, WHEELS]  # in the chosen direction; negative holds back
    brake_torque_nm: Annotated[Floats, WHEELS]


class Plane(Record):
    """The ground near one wheel: a point on it, and its rise over run to the east and north."""

    x_m: float
    y_m: float
    z_m: float
    slope_x: float
    slope_y: float
    grip: float  # NaN for the fleet's default
    rolling: float  # NaN for the vehicle's own


class PlantModel(Record):
    """The fixed numbers of one vehicle type that every plant, and most controllers, need."""

    wheelbase_m: float
    track_m: float
    length_m: float
    width_m: float
    centre_ahead_m: float  # from the rear axle to the middle of the body
    cg_ahead_m: float  # from the rear axle to the laden centre of gravity
    cg_height_m: float
    max_steer_rad: float
    max_steer_rate_rps: float
    default_grip: float
    front_stiffness: float  # side force over load, for each radian of slip angle
    rear_stiffness: float
    radius_m: float  # of the tyres
    most_brake_nm: Annotated[Floats, WHEELS]
    energy: EnergyModel


class Fleet(NamedTuple):
    """The arrays of a `Plants`, for kernels. All but `models` have one row for each slot."""

    models: Records
    """`PlantModel`, by `State.vehicle`."""
    states: Records
    commands: Records
    ledgers: Records
    planes: Records
    """`Plane` [slots, WHEELS] where the caller gives the ground; otherwise it has no rows."""


def grown(array: Records, rows: int) -> Records:
    """A copy with zeroed rows added. `np.concatenate` would drop the records' alignment."""
    larger = np.zeros((rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
