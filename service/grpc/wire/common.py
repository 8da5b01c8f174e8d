"""Settings, frames and errors on the wire."""

from dataclasses import asdict
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from navcore import errors
from navcore.knobs import Settings
from service.grpc.generated import common_pb2
from terrain.frames.frame import Frame

M = TypeVar("M", bound=Message)

WARNING_KEY = "navsim-warning-bin"
ERROR_DOMAIN = "navsim"
MESSAGE_BYTES = 256 << 20

# The most specific first.
STATUS_CODES: dict[type[errors.NavsimError], grpc.StatusCode] = {
    errors.LimitError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.InputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NoRouteError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.MissingExtraError: grpc.StatusCode.UNIMPLEMENTED,
    errors.CancelledError: grpc.StatusCode.CANCELLED,
}


def settings_message(settings: Settings, kind: type[M]) -> M:
    """A message whose fields have the names of the settings."""
    return kind(**settings.model_dump(exclude_defaults=True))


def given_fields(message: Message) -> dict[str, Any]:
    """The fields that are set, as plain data."""
    return {field.name: _plain(value) for field, value in message.ListFields()}


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        return given_fields(value)
    return value if isinstance(value, str | bytes | int | float) else [*map(_plain, value)]


def frame_message(frame: Frame) -> common_pb2.Frame:
    return common_pb2.Frame(**asdict(frame))


def read_frame(message: common_pb2.Frame) -> Frame:
    return Frame(
        message.crs or None,
        (message.offset[0], message.offset[1]),
        tuple(message.map_x),
        tuple(message.map_y),
        message.nominal,
        message.distortion,
        (message.centre_m[0], message.centre_m[1]) if message.centre_m else (0.0, 0.0),
    )
