"""Makes calls, turning statuses back into navsim's errors and metadata into its warnings."""

from collections.abc import Iterator
from typing import Any

import grpc

from navcore.errors import InputError, NavsimError, warn
from navcore.io.files import PathLike, atomic_write
from navcore.io.inputs import input_path
from service.addresses import is_loopback
from service.grpc.wire.common import MESSAGE_BYTES, STATUS_CODES, WARNING_KEY

_ERRORS = {code: kind for kind, code in STATUS_CODES.items()}


class ServerError(NavsimError):
    """The server could not be reached, ran out of time, or failed."""

    def __init__(self, message: str, code: grpc.StatusCode) -> None:
        super().__init__(message)
        self.code = code


class Caller:
    def __init__(
        self, address: str, timeout_s: float | None, token: str | None, tls: bool | PathLike
    ) -> None:
        is_local = is_loopback(address.rpartition(":")[0])
        if token and not (token.isascii() and token.isprintable()):
            raise InputError("the token has characters that no header can hold; check it")
        if token and not (tls or is_local):
            warn(f"the token goes to {address} unencrypted; use TLS")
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
        if code in _ERRORS:
            return _ERRORS[code](details)
        if code == grpc.StatusCode.ABORTED:
            return NavsimError(details)
        if code == grpc.StatusCode.UNAVAILABLE:
            cause = details.rpartition("last error: ")[2][:200]
            details = f"no server answers ({cause}); check the address and --tls, or start one"
        return ServerError(f"{self._address}: {details} ({code.name})", code)


def _open_channel(address: str, tls: bool | PathLike, is_local: bool) -> grpc.Channel:
    options = [
        ("grpc.max_receive_message_length", MESSAGE_BYTES),
        ("grpc.enable_http_proxy", int(not is_local)),
    ]
    if not tls:
        return grpc.insecure_channel(address, options)
    trusted = None if tls is True else input_path(tls, "certificate").read_bytes()
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(trusted), options)


def _pass_on_warnings(call: Any) -> None:
    for key, value in call.trailing_metadata() or ():
        if key == WARNING_KEY:
            warn(value.decode(errors="replace"))
