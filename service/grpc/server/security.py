"""Who may call, and as which owner: TLS and bearer tokens."""

import hashlib
import re
import ssl
from collections.abc import Callable
from typing import Any

import grpc

from navcore.errors import InputError
from navcore.io.inputs import input_path
from navcore.io.output.files import PathLike
from navcore.io.text import read_text
from navcore.limits import Limit
from service.grpc.server.monitoring import Monitor
from service.grpc.server.statuses import Outcome

MAX_TOKEN_BYTES = Limit("token_file_bytes", 1 << 20, "bytes in a file of tokens")
LEAST_TOKEN_LENGTH = 16
OWNER_NAME = re.compile(r"\w([\w.@-]{0,62}\w)?", re.ASCII)
_HEALTH = "/grpc.health.v1.Health/"


class Tokens:
    """A file with a line for each: `TOKEN`, or `TOKEN owner=NAME`.

    An owner may have several, so that a new one can be added before the old one goes.
    """

    def __init__(self, path: PathLike) -> None:
        self._owners: dict[bytes, str] = {}
        spellings: dict[str, str] = {}
        lines = read_text(path, MAX_TOKEN_BYTES, "token file").splitlines()
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            where = f"{path}, line {number}"
            token, owner = _parse_line(line, where)
            if self._owners.setdefault(_digest(token), owner) != owner:
                raise InputError(f"{where}: the token already has another owner; make a new one")
            # On some disks the two would share a folder.
            if spellings.setdefault(owner.lower(), owner) != owner:
                raise InputError(f"{where}: '{owner}' is spelled in two ways; choose one")
        if not self._owners:
            raise InputError(f"{path}: has no token; write one a line")

    def owner(self, metadata: Any) -> str | None:
        """Of a call's token: "" if that has no name, and None if it is not known."""
        scheme, _, token = dict(metadata).get("authorization", "").partition(" ")
        return self._owners.get(_digest(token.strip())) if scheme.lower() == "bearer" else None


def _parse_line(line: str, where: str) -> tuple[str, str]:
    token, *names = re.split(r"\s+owner\s*=\s*", line, maxsplit=1, flags=re.IGNORECASE)
    if len(token) < LEAST_TOKEN_LENGTH or not (token.isascii() and token.isprintable()):
        raise InputError(
            f"{where}: a token must be at least {LEAST_TOKEN_LENGTH} plain ASCII characters; "
            "make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"
        )
    if names and not OWNER_NAME.fullmatch(names[0]):
        raise InputError(
            f"{where}: an owner's name has up to 64 letters, digits and any of . _ @ - between "
            "them; write TOKEN owner=NAME"
        )
    return token, "".join(names)


def _digest(token: str) -> bytes:
    """Tokens are looked up by their hash, so that the time taken tells nothing of them."""
    return hashlib.sha256(token.encode()).digest()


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

    def __init__(self, tokens: Tokens, monitor: Monitor) -> None:
        self._tokens, self._monitor = tokens, monitor

    def intercept_service(self, continuation: Callable[..., Any], details: Any) -> Any:
        is_known = self._tokens.owner(details.invocation_metadata) is not None
        if is_known or details.method.startswith(_HEALTH):
            return continuation(details)
        return grpc.stream_stream_rpc_method_handler(self._refuse)

    def _refuse(self, requests: object, context: grpc.ServicerContext) -> Any:
        code = grpc.StatusCode.UNAUTHENTICATED
        self._monitor.call_ended("any", code, 0.0, "")
        remedy = "send the header 'authorization: Bearer TOKEN', or set NAVSIM_TOKEN"
        Outcome(code, "UNAUTHENTICATED", remedy).send(context)
