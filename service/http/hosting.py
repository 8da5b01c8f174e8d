"""Runs an ASGI application under uvicorn, on a thread of its own."""

import asyncio
import json
import math
import socket
import threading
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_REQUEST_BYTES = 65_000
"""Of the address, the headers and the body together. The parser takes no longer address."""
MOST_CONNECTIONS = 900
"""Below the usual limit of 1,024 open files."""
_TOO_BIG = json.dumps(
    {"code": "TooBig", "message": f"a request has at most {MOST_REQUEST_BYTES:,} bytes; split it"}
).encode()


class HttpHost:
    """Listens from the moment that it is made, or raises `OSError`. Port 0 takes a free one."""

    def __init__(
        self,
        app: ASGIApp,
        host: str,
        port: int,
        stall_timeout_s: float,
        tls_cert: str | None = None,
        tls_key: str | None = None,
    ) -> None:
        protocol: Any = partial(_BoundedProtocol, stall_timeout_s)
        config = uvicorn.Config(
            app,
            http=protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="critical",  # the applications log their own failures
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_keep_alive=math.ceil(stall_timeout_s),
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
        )
        config.load()
        family, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
        # Inherited by each connection, whose body would else wait for its header's ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.address: tuple[str, int] = listener.getsockname()[:2]
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=[[listener]], name="navsim-http", daemon=True
        )
        self._thread.start()

    def drain(self, grace_s: float = 0.0) -> None:
        """Refuse new requests, and cancel those under way after `grace_s`."""
        if not self._server.should_exit:
            self._server.config.timeout_graceful_shutdown = grace_s  # type: ignore[assignment]
            self._server.should_exit = True

    def close(self) -> None:
        self.drain()
        self._thread.join()


class _BoundedProtocol(HttpToolsProtocol):
    """uvicorn itself takes a request of any size, and waits for any client for ever."""

    def __init__(self, stall_timeout_s: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._stall_timeout_s, self._request_bytes = stall_timeout_s, 0
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait_for("request")

    def connection_lost(self, exc: Exception | None) -> None:
        for what in list(self._timers):
            self._got(what)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._request_bytes > MOST_REQUEST_BYTES:
            return  # closing on what is unread would take the refusal with it
        self._request_bytes += len(data)
        self._wait_for("request")
        if self._request_bytes <= MOST_REQUEST_BYTES:
            super().data_received(data)
            return
        self.transport.write(
            b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n"
            b"content-length: %d\r\n\r\n%s" % (len(_TOO_BIG), _TOO_BIG)
        )
        if self.transport.can_write_eof():
            self.transport.write_eof()

    def on_message_complete(self) -> None:
        self._request_bytes = 0
        self._got("request")
        super().on_message_complete()

    def pause_writing(self) -> None:
        self._wait_for("reader")
        super().pause_writing()

    def resume_writing(self) -> None:
        self._got("reader")
        super().resume_writing()

    def _wait_for(self, what: str) -> None:
        if what not in self._timers:
            self._timers[what] = self.loop.call_later(self._stall_timeout_s, self.transport.abort)

    def _got(self, what: str) -> None:
        if timer := self._timers.pop(what, None):
            timer.cancel()
