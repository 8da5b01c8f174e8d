"""What a controller sees of one vehicle, and how its sensors are set up."""

from dataclasses import dataclass

from navcore.knobs import Settings, knob

SLOPE_DISTANCES_M = (0.0, 10.0, 25.0, 50.0, 100.0)


@dataclass(frozen=True)
class Neighbour:
    """Another entity, from the centre of the observer's box to the centre of its own."""

    name: str
    ahead_m: float
    left_m: float
    gap_m: float
    """Between the two boxes along the observer's heading; negative where they are abreast."""
    heading_rad: float
    """Less the observer's."""
    speed_mps: float


@dataclass(frozen=True)
class Observation:
    """The true state, as in `EntityState`, and the readings of the sensors that are fitted.

    A sensor's readings are empty until its delay has passed.
    """

    name: str
    time_s: float
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    pitch_rad: float
    roll_rad: float
    speed_mps: float
    accel_mps2: float
    yaw_rate_rps: float
    steer_rad: float
    energy_kj: float
    slope_ahead: tuple[float, ...]
    """Rise over run along the heading, at `SLOPE_DISTANCES_M`; NaN where there is no ground."""
    neighbours: tuple[Neighbour, ...]
    """The nearest first."""
    gnss_m: tuple[float, ...] = ()
    """x, y and z in the world frame."""
    imu_accel_mps2: tuple[float, ...] = ()
    """Specific force forwards, to the left and up: about (0, 0, 9.8) at rest."""
    imu_rate_rps: tuple[float, ...] = ()
    """Of roll, pitch and yaw."""
    wheel_speeds_mps: tuple[float, ...] = ()
    """At the rims: front left, front right, rear left, rear right."""
    ranges_m: tuple[float, ...] = ()
    """From right to left; the sensor's reach where a ray meets nothing."""


class Sensor(Settings):
    noise: float = knob(0.0, "", "The standard deviation, in the reading's unit.", ge=0, le=1e4)
    delay_s: float = knob(0.0, "s", "How old a reading is; rounded to whole ticks.", ge=0, le=60)


class Imu(Sensor):
    rate_noise_rps: float = knob(0.0, "rad/s", "The gyroscope's standard deviation.", ge=0, le=100)


class RangeFinder(Sensor):
    rays: int = knob(9, "", "Spread evenly over the field of view.", ge=1, le=720)
    field_of_view_rad: float = knob(1.5, "rad", "Centred on the heading.", ge=0, le=6.2832)
    reach_m: float = knob(80.0, "m", "From the middle of the front.", gt=0, le=500)


class Sensors(Settings):
    """A sensor that is left out is not fitted."""

    neighbours: int = knob(8, "", "How many of the nearest entities are reported.", ge=0, le=256)
    neighbour_range_m: float = knob(200.0, "m", "How far off they may be.", gt=0, le=1e4)
    seed: int | None = knob(None, "", "Of the noise; by default the episode's.", ge=0, lt=2**63)
    gnss: Sensor | None = None
    imu: Imu | None = None
    wheels: Sensor | None = None
    ranges: RangeFinder | None = None
