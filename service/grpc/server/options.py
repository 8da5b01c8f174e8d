"""How a server is set up."""

import os
import re
from typing import Any, Self

from pydantic import field_validator, model_validator

from navcore.knobs import Settings, knob

HTTP_TIMEOUT_S = 60.0


class ServerOptions(Settings):
    host: str = knob("127.0.0.1", "HOST", "The address to listen on.")
    port: int = knob(50051, "N", "The port; 0 takes a free one.", ge=0, le=65535)
    maps: str | None = knob(None, "FILE", "Maps to open and serve by name, as YAML.")
    http_port: int | None = knob(
        None, "N", "Also speak OSRM's HTTP protocol on this port, for --maps.", ge=0, le=65535
    )
    http_origin: tuple[str, ...] = knob(
        (), "", "A site whose pages may use the HTTP port, as https://HOST; * is any."
    )
    http_timeout_s: float = knob(
        HTTP_TIMEOUT_S, "s", "Give up an HTTP request that has taken this long.", ge=0.05, le=1e7
    )
    data_dir: str | None = knob(None, "DIR", "Where uploads and recordings are kept.")
    tls_cert: str | None = knob(None, "FILE", "The server's certificate chain, as PEM.")
    tls_key: str | None = knob(None, "FILE", "The certificate's private key, as PEM.")
    token_file: str | None = knob(
        None, "FILE", "Bearer tokens, which calls then need. A line is TOKEN or TOKEN owner=NAME."
    )
    insecure: bool = knob(False, "", "Allow an address other than loopback without TLS and tokens.")
    metrics_port: int | None = knob(
        None, "N", "Serve Prometheus metrics over plain HTTP on this port.", ge=0, le=65535
    )
    metrics_host: str = knob("127.0.0.1", "HOST", "The address of the metrics.")
    idle_timeout_s: float = knob(
        1800.0, "s", "Close a live episode that no call has named for this long.", ge=0.05, le=1e7
    )
    stall_timeout_s: float = knob(
        60.0,
        "s",
        "Cancel a stream whose client neither reads nor sends for this long.",
        ge=0.05,
        le=1e7,
    )
    drain_s: float = knob(30.0, "s", "How long calls may go on after SIGTERM.", ge=0, le=1e5)

    @field_validator("maps", "data_dir", "tls_cert", "tls_key", "token_file", mode="before")
    @classmethod
    def _path(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("http_origin")
    @classmethod
    def _origins(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        for origin in origins:
            if not re.fullmatch(r"\*|https?://[\w.:\[\]-]+/?", origin):
                raise ValueError(f"'{origin}' is not an origin; write https://HOST[:PORT], or *")
        return tuple(origin.lower().rstrip("/") for origin in origins)  # as browsers send them

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("--tls-cert and --tls-key go together; give both")
        if self.http_port is not None and self.maps is None:
            raise ValueError("--http-port serves named maps; list them with --maps")
        if self.http_port is None and (self.http_origin or self.http_timeout_s != HTTP_TIMEOUT_S):
            raise ValueError("--http-origin and --http-timeout are for HTTP; add --http-port")
        return self
