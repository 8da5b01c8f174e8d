"""Who may call: TLS and bearer tokens."""

import hmac
import ssl
from collections.abc import Callable
from typing import Any, NoReturn

import grpc

from navcore.errors import InputError
from navcore.io.files import PathLike
from navcore.io.inputs import input_path
from navcore.io.text import read_text
from navcore.limits import Limit
from service.grpc.server.monitoring import Monitor

MAX_TOKEN_BYTES = Limit("token_file_bytes", 1 << 20, "bytes in a file of tokens")
LEAST_TOKEN_LENGTH = 16
_HEALTH = "/grpc.health.v1.Health/"


def read_tokens(path: PathLike) -> list[str]:
    """One token a line, so that a new one can be added before the old one goes."""
    lines = (line.strip() for line in read_text(path, MAX_TOKEN_BYTES, "token file").splitlines())
    tokens = [line for line in lines if line and not line.startswith("#")]
    if not tokens:
        raise InputError(f"{path}: has no token; write one a line")
    return tokens


def tls_credentials(certificate: PathLike, key: PathLike) -> grpc.ServerCredentials:
    chain, private = input_path(certificate, "certificate"), input_path(key, "key")
    try:  # gRPC would only say that it cannot bind
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(chain, private, password=b"")
    except ssl.SSLError:
        raise InputError(
            f"{certificate} and {key} are not a certificate and its key; give both as PEM, "
            "the key without a passphrase"
        ) from None
    return grpc.ssl_server_credentials([(private.read_bytes(), chain.read_bytes())])


class RequireToken(grpc.ServerInterceptor):
    """Refuses every call but health without a token, before its request is read."""

    def __init__(self, tokens: list[str], monitor: Monitor) -> None:
        for token in tokens:
            if len(token) < LEAST_TOKEN_LENGTH or not (token.isascii() and token.isprintable()):
                raise InputError(
                    f"a token must be at least {LEAST_TOKEN_LENGTH} plain ASCII characters; "
                    "make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"
                )
        self._tokens, self._monitor = [token.encode() for token in tokens], monitor

    def intercept_service(self, continuation: Callable[..., Any], details: Any) -> Any:
        header = dict(details.invocation_metadata).get("authorization", "")
        scheme, _, given = header.partition(" ")
        known = [hmac.compare_digest(given.strip().encode(), token) for token in self._tokens]
        if details.method.startswith(_HEALTH) or (scheme.lower() == "bearer" and any(known)):
            return continuation(details)
        return grpc.stream_stream_rpc_method_handler(self._refuse)

    def _refuse(self, requests: object, context: grpc.ServicerContext) -> NoReturn:
        code = grpc.StatusCode.UNAUTHENTICATED
        self._monitor.call_ended("any", code, 0.0, "")
        context.abort(code, "send the header 'authorization: Bearer TOKEN', or set NAVSIM_TOKEN")
