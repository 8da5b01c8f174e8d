"""Makes calls, turning statuses back into navsim's errors and metadata into its warnings."""

from collections.abc import Iterator
from typing import Any, cast

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from navcore.errors import InputError, NavsimError, Reason, warn
from navcore.io.inputs import input_path
from navcore.io.output.files import PathLike, atomic_write
from service.addresses import is_local_target
from service.grpc.wire.common import MESSAGE_BYTES, STATUS_CODES, WARNING_KEY

_ERRORS = {code: kind for kind, code in STATUS_CODES.items()}
# For the statuses that gRPC itself gives, which have no ErrorInfo.
_REASONS: dict[grpc.StatusCode, Reason] = {
    grpc.StatusCode.UNAVAILABLE: "UNAVAILABLE",
    grpc.StatusCode.DEADLINE_EXCEEDED: "DEADLINE_EXCEEDED",
}
KEEPALIVE_MS = 15_000
"""During a call, a link that is silent this long is pinged, and given as long again to answer."""


class ServerError(NavsimError):
    """The server could not be reached, ran out of time, or failed."""

    def __init__(self, message: str, code: grpc.StatusCode, reason: Reason | None = None) -> None:
        super().__init__(message, reason)
        self.code = code


class Caller:
    def __init__(
        self,
        address: str,
        timeout_s: float | None,
        token: str | None,
        tls: bool | PathLike,
        insecure: bool,
    ) -> None:
        is_local = is_local_target(address)
        if token and not (token.isascii() and token.isprintable()):
            raise InputError("the token has characters that no header can hold; check it")
        if token and not (tls or is_local or insecure):
            raise InputError(
                f"the token would go to {address} unencrypted; use --tls, or --insecure on a "
                "network that you trust (in Python: tls=True, insecure=True)"
            )
        self.channel = _open_channel(address, tls, is_local)
        self._address = address
        self._settings = {
            "timeout": timeout_s,
            "metadata": [("authorization", f"Bearer {token}")] if token else None,
        }

    def unary(self, method: Any, request: Any) -> Any:
        try:
            response, call = method.with_call(request, **self._settings)
        except grpc.RpcError as error:
            raise self._translated(error) from None
        _pass_on_warnings(call)
        return response

    def stream(self, method: Any, request: Any) -> Iterator[Any]:
        """Leaving the loop early cancels the call, and with it the server's work."""
        call = method(request, **self._settings)
        try:
            yield from call
        except grpc.RpcError as error:
            raise self._translated(error) from None
        finally:
            call.cancel()
        _pass_on_warnings(call)

    def download(self, method: Any, request: Any, path: PathLike) -> None:
        with atomic_write(path) as scratch, scratch.open("wb") as file:
            for piece in self.stream(method, request):
                file.write(piece.data)

    def _translated(self, error: Any) -> NavsimError:
        _pass_on_warnings(error)
        code, details = error.code(), error.details() or ""
        reason = _reason(error)
        if code == grpc.StatusCode.CANCELLED and reason is None:
            details = "the call was cancelled; a server does that to a stream that is not read"
        if code in _ERRORS:
            return _ERRORS[code](details, reason)
        if code == grpc.StatusCode.ABORTED:
            return NavsimError(details, reason)
        if code == grpc.StatusCode.UNAVAILABLE:
            cause = details.rpartition("last error: ")[2][:200]
            details = f"no server answers ({cause}); check the address and --tls, or start one"
        return ServerError(f"{self._address}: {details} ({code.name})", code, reason)


def _reason(error: Any) -> Reason | None:
    status, info = rpc_status.from_call(error), ErrorInfo()
    if status and any(detail.Unpack(info) for detail in status.details):
        return cast(Reason, info.reason)
    return _REASONS.get(error.code())


def _open_channel(address: str, tls: bool | PathLike, is_local: bool) -> grpc.Channel:
    options = [
        ("grpc.max_receive_message_length", MESSAGE_BYTES),
        ("grpc.enable_http_proxy", int(not is_local)),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        ("grpc.keepalive_timeout_ms", KEEPALIVE_MS),
        ("grpc.http2.ping_timeout_ms", KEEPALIVE_MS),
        ("grpc.http2.max_pings_without_data", 0),  # a long search sends nothing
    ]
    if not tls:
        return grpc.insecure_channel(address, options)
    trusted = None if tls is True else input_path(tls, "certificate").read_bytes()
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(trusted), options)


def _pass_on_warnings(call: Any) -> None:
    for key, value in call.trailing_metadata() or ():
        if key == WARNING_KEY:
            warn(value.decode(errors="replace"))
