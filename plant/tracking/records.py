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
    unevenness: float  # of the stretch, as `plant.energy.model` has it; roads count as even
    lift_m: float  # what the slope under the wheels adds to the height of the centre of gravity
    on_road: bool
    carried: bool  # over the stretch, as on a ferry: at its limit, and with the vehicle shut down

    # Written by `limit_speeds`.
    wanted_mps: float  # above this the driver coasts
    descent_mps: float  # what the retarder holds on the stretch


class DrivingStyle(Record):
    """A vehicle's limits on level ground, the usual grip, and the habits of its driver."""

    cruise_mps: float
    accel_mps2: float
    decel_mps2: float
    lateral_mps2: float
    grip: float

    usual_accel_mps2: float  # from rest
    fading_mps: float  # beyond this speed, the acceleration falls as at constant power
    usual_decel_mps2: float
    lift_off_mps2: float  # the driver lifts off where slowing at this rate meets what lies ahead
    usual_lateral_mps2: float
    wanted_share: float  # of the speed that a bend or descent allows: more is kept, but not sought
    wear_free_mps2: float  # the braking of the motor or the retarder, by force and by power
    wear_free_w_per_kg: float
    descent_w_per_kg: float  # what a long descent may put into the brakes
    rolling_mps2: float  # what the tyres take of a descent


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
