"""What the speed profile takes and gives."""

from navcore.arrays import Record


class Waypoint(Record):
    """One point of a path to be profiled. A stretch is the way from it to the next point."""

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    curvature_per_m: float
    distance_m: float  # horizontal, from the start
    point_limit_mps: float  # at the point itself; 0 is a stop
    stretch_limit_mps: float
    side_slope: float  # rise over run to the left
    rolling: float  # NaN for the vehicle's own
    grip: float  # NaN for the driving style's
    unevenness: float  # of the stretch, as `plant.energy` has it; roads count as even
    on_road: bool


class DrivingStyle(Record):
    """The limits that the driver keeps to on level ground, and the usual grip."""

    cruise_mps: float
    accel_mps2: float
    decel_mps2: float
    lateral_mps2: float
    grip: float


class ClimbTotals(Record):
    climb_m: float
    descent_m: float
    max_grade: float


class PathPoint(Record):
    """Where the rear axle's centre passes, in the world frame. Totals run from the start."""

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float  # counter-clockwise from east
    curvature_per_m: float  # positive to the left
    distance_m: float  # horizontal
    speed_mps: float  # along the ground
    time_s: float
    energy_kj: float
    charge: float  # how full the battery or tank is
    side_slope: float  # rise over run to the left
    on_road: bool  # then `z_m` is the road's height, also in a tunnel or on a bridge
