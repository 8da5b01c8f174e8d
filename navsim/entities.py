"""What every kind of episode shows of its vehicles."""

from dataclasses import dataclass

from navcore.arrays import Float32, Int32, Record, Records


class EntityState(Record):
    """One entity in the scene, in the world frame. What its plant does not model is NaN.

    The position is the rear axle's centre; for SUMO the front bumper, and for OpenSCENARIO the
    entity's reference point.
    """

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    """Counter-clockwise from x."""
    speed_mps: float
    """Negative when reversing."""
    energy_kj: float
    """What has left the battery or tank, net of recovery."""
    id: Int32
    """An index into `Episode.entities`."""
    pitch_rad: Float32
    """ISO 8855: positive with the nose down."""
    roll_rad: Float32
    """ISO 8855: positive with the right side down."""
    steer_rad: Float32
    tire_use: Float32
    load_transfer: Float32


CHANNEL_UNITS = {
    "x_m": "m",
    "y_m": "m",
    "z_m": "m",
    "heading_rad": "rad",
    "speed_mps": "m/s",
    "energy_kj": "kJ",
    "pitch_rad": "rad",
    "roll_rad": "rad",
    "steer_rad": "rad",
    "tire_use": "1",
    "load_transfer": "1",
}


@dataclass(frozen=True)
class Entity:
    """What stays the same about a vehicle, a pedestrian or an object."""

    name: str
    kind: str
    """The vehicle's preset or type, or a category such as "pedestrian"."""
    plant: str
    """What moves it: a plant's name, "scripted", "traffic" or "sumo"."""
    length_m: float
    width_m: float
    height_m: float
    centre_ahead_m: float
    """From the position in `EntityState` forward to the centre of the box."""
    absent: tuple[str, ...] = ()
    """The channels that its plant does not model."""


@dataclass(frozen=True)
class EpisodeFrame:
    """One tick as it was recorded or streamed."""

    tick: int
    time_s: float
    states: Records
    """`EntityState`."""
    signals: tuple[str, ...] = ()
    """See `Episode.signals`."""
