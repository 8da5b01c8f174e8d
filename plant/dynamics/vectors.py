"""Three-vectors and rotations as tuples, which kernels keep in registers."""

import math

from navcore.arrays import Floats
from navcore.kernels.jit import inline

Vector = tuple[float, float, float]
Rotation = tuple[Vector, Vector, Vector]
"""The body's x, y and z axes, in the world."""


@inline
def load(array: Floats) -> Vector:
    return array[0], array[1], array[2]


@inline
def store(array: Floats, a: Vector) -> None:
    array[0], array[1], array[2] = a


@inline
def plus(a: Vector, b: Vector, times: float) -> Vector:
    """a + times · b"""
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def unit(a: Vector) -> Vector:
    return scaled(a, 1.0 / math.sqrt(dot(a, a) + 1e-30))


@inline
def to_world(axes: Rotation, a: Vector) -> Vector:
    return plus(plus(scaled(axes[0], a[0]), axes[1], a[1]), axes[2], a[2])


@inline
def to_body(axes: Rotation, a: Vector) -> Vector:
    return dot(axes[0], a), dot(axes[1], a), dot(axes[2], a)


@inline
def rotation(quaternion: Floats) -> Rotation:
    w, x, y, z = quaternion[0], quaternion[1], quaternion[2], quaternion[3]
    return (
        (1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)),
        (2.0 * (x * y - w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + w * x)),
        (2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y)),
    )


@inline
def turn(quaternion: Floats, angles: Vector) -> None:
    """Turn by small angles about the body's own axes."""
    w, axis = quaternion[0], (quaternion[1], quaternion[2], quaternion[3])
    half = scaled(angles, 0.5)
    turned_w = w - dot(axis, half)
    turned = plus(plus(axis, half, w), cross(axis, half), 1.0)
    scale = 1.0 / math.sqrt(turned_w**2 + dot(turned, turned))
    quaternion[0] = turned_w * scale
    quaternion[1], quaternion[2], quaternion[3] = scaled(turned, scale)


@inline
def set_attitude(quaternion: Floats, yaw: float, pitch: float, roll: float) -> None:
    cos_yaw, sin_yaw = math.cos(yaw / 2), math.sin(yaw / 2)
    cos_pitch, sin_pitch = math.cos(pitch / 2), math.sin(pitch / 2)
    cos_roll, sin_roll = math.cos(roll / 2), math.sin(roll / 2)
    quaternion[0] = cos_roll * cos_pitch * cos_yaw + sin_roll * sin_pitch * sin_yaw
    quaternion[1] = sin_roll * cos_pitch * cos_yaw - cos_roll * sin_pitch * sin_yaw
    quaternion[2] = cos_roll * sin_pitch * cos_yaw + sin_roll * cos_pitch * sin_yaw
    quaternion[3] = cos_roll * cos_pitch * sin_yaw - sin_roll * sin_pitch * cos_yaw
