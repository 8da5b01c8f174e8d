"""The UDP protocol's packets. Every value is a little-endian double, as Simulink sends them.

docs/controllers.md has the layout.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from navcore.errors import InputError
from navsim.control.observations import SLOPE_DISTANCES_M, Observation
from navsim.control.orders import Order, Orders
from service.live.options import Feedback

VERSION = 1
MOST_VEHICLES = 64
NEIGHBOURS, RAYS = 4, 9
REQUEST_HEAD, ORDER_VALUES = 3, 6
_STATE = (
    *("x_m", "y_m", "z_m", "heading_rad", "pitch_rad", "roll_rad", "speed_mps"),
    *("accel_mps2", "yaw_rate_rps", "steer_rad", "energy_kj"),
)
_NEIGHBOUR = ("ahead_m", "left_m", "gap_m", "heading_rad", "speed_mps")
_LISTS = {
    "slope_ahead": len(SLOPE_DISTANCES_M),
    "gnss_m": 3,
    "imu_accel_mps2": 3,
    "imu_rate_rps": 3,
    "wheel_speeds_mps": 4,
    "ranges_m": RAYS,
}
OBSERVATION_VALUES = 1 + len(_STATE) + sum(_LISTS.values()) + NEIGHBOURS * len(_NEIGHBOUR)


class Action(IntEnum):
    STEP = 0
    OBSERVE = 1
    RESET = 2
    STOP = 3


class Level(IntEnum):
    RELEASE = 0
    ACCELERATION = 1
    PEDALS = 2


@dataclass(frozen=True)
class Request:
    sequence: int
    action: Action
    orders: Orders


def read_request(packet: bytes, names: Sequence[str]) -> Request:
    expected = 8 * (REQUEST_HEAD + ORDER_VALUES * len(names))
    if len(packet) != expected:
        raise InputError(f"it has {len(packet)} bytes; {len(names)} vehicles take {expected}")
    values = np.frombuffer(packet, "<f8")
    version, sequence, action = values[:REQUEST_HEAD].tolist()
    if version != VERSION:
        raise InputError(f"its version is {version:g}; send {VERSION}, as a little-endian double")
    if not (np.isfinite(values).all() and sequence.is_integer() and 0 <= sequence < 2**53):
        raise InputError("a value is not finite, or the sequence is not a whole number from 0")
    if action not in list(Action):
        raise InputError(f"its action is {action:g}; send 0 to {max(Action):d}")
    rows = values[REQUEST_HEAD:].reshape(-1, ORDER_VALUES).tolist()
    orders = {name: _order(*row) for name, row in zip(names, rows, strict=True)}
    return Request(int(sequence), Action(int(action)), orders)


def _order(
    level: float, steer_rad: float, accel_mps2: float, throttle: float, brake: float, reverse: float
) -> Order | None:
    if level == Level.RELEASE:
        return None
    if level == Level.ACCELERATION:
        return Order(steer_rad=steer_rad, accel_mps2=accel_mps2, reverse=bool(reverse))
    if level == Level.PEDALS:
        return Order(steer_rad=steer_rad, throttle=throttle, brake=brake, reverse=bool(reverse))
    raise InputError(f"a level is {level:g}; send 0 to {max(Level):d}")


def reply_packet(sequence: int, feedback: Feedback, names: Sequence[str]) -> bytes:
    values = [VERSION, sequence, feedback.tick, feedback.time_s, feedback.done, feedback.late_ticks]
    for name in names:
        seen = feedback.observations.get(name)
        values += _padded([1, *_flat(seen)] if seen else [0], OBSERVATION_VALUES)
    return np.array(values, "<f8").tobytes()


def _flat(seen: Observation) -> list[float]:
    values = [getattr(seen, name) for name in _STATE]
    for name, count in _LISTS.items():
        values += _padded(getattr(seen, name), count)
    return values + [getattr(other, name) for other in seen.neighbours for name in _NEIGHBOUR]


def _padded(values: Sequence[float], count: int) -> list[float]:
    return [*values[:count], *[math.nan] * (count - len(values))]
