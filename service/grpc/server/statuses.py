"""How a call's end reaches its client: a status, a `google.rpc.ErrorInfo` and warnings."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from navcore.errors import NavsimError, Reason
from service.grpc.wire.common import ERROR_DOMAIN, STATUS_CODES, WARNING_KEY
from service.storage.disk import disk_error

# Clients drop a call whose metadata passes 8 KiB. A message is in it twice, and once with three
# bytes for each that is not ASCII.
WARNING_BYTES = 3000
ASCII_MESSAGE_BYTES, MESSAGE_BYTES = 1500, 750

log = logging.getLogger("navsim.server")


class Outcome(NamedTuple):
    code: grpc.StatusCode
    reason: Reason | None = None
    message: str = ""

    @staticmethod
    def of(error: Exception) -> "Outcome":
        error = disk_error(error) or error
        if isinstance(error, NavsimError):
            codes = (code for kind, code in STATUS_CODES.items() if isinstance(error, kind))
            return Outcome(next(codes, grpc.StatusCode.ABORTED), error.reason, str(error))
        if isinstance(error, grpc.RpcError):
            return GONE
        if isinstance(error, MemoryError):
            message = "the server is out of memory"
            return Outcome(grpc.StatusCode.RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", message)
        log.error("a call failed", exc_info=error)
        message = "the server failed; its log has the cause"
        return Outcome(grpc.StatusCode.INTERNAL, "INTERNAL", message)

    def send(
        self,
        context: grpc.ServicerContext,
        warnings: Sequence[str] = (),
        redact: Callable[[str], str] = str,
    ) -> None:
        """Aborts the call, unless it went well."""
        metadata = tuple(_warning_metadata([*map(redact, warnings)]))
        if self.code == grpc.StatusCode.OK:
            context.set_trailing_metadata(metadata)
            return
        message = redact(self.message)
        message = _clipped(message, ASCII_MESSAGE_BYTES if message.isascii() else MESSAGE_BYTES)
        status = status_pb2.Status(code=self.code.value[0], message=message)
        info = error_details_pb2.ErrorInfo(reason=self.reason, domain=ERROR_DOMAIN)
        status.details.add().Pack(info)
        context.set_trailing_metadata((*metadata, *rpc_status.to_status(status).trailing_metadata))
        context.abort(self.code, message)


OK = Outcome(grpc.StatusCode.OK)
GONE = Outcome(grpc.StatusCode.CANCELLED, "CANCELLED", "the client went away")
DROPPED = Outcome(grpc.StatusCode.CANCELLED, "CANCELLED", "dropped while it waited for its client")


def _warning_metadata(warnings: list[str]) -> Iterator[tuple[str, bytes]]:
    room = WARNING_BYTES
    for index, warning in enumerate(warnings):
        if room <= 0:
            yield WARNING_KEY, f"{len(warnings) - index} more warnings were left out".encode()
            return
        text = _clipped(warning, MESSAGE_BYTES).encode()
        room -= len(text) + 2 * len(WARNING_KEY) + 32
        yield WARNING_KEY, text


def _clipped(text: str, most_bytes: int) -> str:
    return text.encode(errors="replace")[:most_bytes].decode(errors="ignore")
