"""Serves the page on loopback, and answers that page alone.

Any site in the same browser can send requests to a loopback port, and by rebinding its own name
even read the answers. So the Host must be loopback, the Origin must be this server, and every
question must carry the token from the address that was printed. The page's own files are public.
"""

import base64
import hashlib
import hmac
import json
import re
import secrets
import socketserver
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Self

from navcore.errors import InputError, NavsimError
from navcore.jobs import Job
from service.http.viewer.packets import pack
from service.http.viewer.view import Subject, View

HOST = "127.0.0.1"
STATIC = Path(__file__).parent / "static"
TOKEN_HEADER = "X-Navsim-Token"
API_PREFIX = "/api/"
MOST_REQUEST_BYTES = 4096
IDLE_S = 60
POLL_S = 0.05

# Any port, since a tunnel may forward another one here.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_TEXT = "text/plain; charset=utf-8"
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}


class ViewerServer(socketserver.ThreadingTCPServer):
    """Answers on threads of its own within a `with` block. Port 0 takes a free one."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # where it would share a port that is in use
    request_queue_size = 64

    def __init__(self, subject: Subject, port: int = 0) -> None:
        self.view, self.job = View(subject), Job()
        self.token = secrets.token_urlsafe(24)
        self.files = {
            f"/{path.relative_to(STATIC).as_posix()}": path
            for path in STATIC.rglob("*")
            if path.suffix in _TYPES
        }
        self.files["/"] = self.files["/index.html"]
        self.policy = _content_policy(self.files["/"].read_text(encoding="utf-8"))
        try:
            super().__init__((HOST, port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(
                f"port {port} cannot be used ({getattr(error, 'strerror', error)}); "
                "choose another with --port, or leave it out"
            ) from None

    @property
    def port(self) -> int:
        return int(self.server_address[1])

    @property
    def url(self) -> str:
        """The token is in the fragment, which a browser sends to nobody."""
        return f"http://{HOST}:{self.port}/#{self.token}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[POLL_S], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.job.cancel()
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):  # a tab was closed
            super().handle_error(request, client_address)


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class _Handler(BaseHTTPRequestHandler):
    server: ViewerServer
    protocol_version = "HTTP/1.1"
    timeout = IDLE_S
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        try:
            self._check_host()
            path = self.server.files.get(self.path.partition("?")[0])
            if path is None:
                raise _Refusal(HTTPStatus.NOT_FOUND, "there is no such page")
            self._send(HTTPStatus.OK, _TYPES[path.suffix], path.read_bytes())
        except _Refusal as refusal:
            self._refuse(refusal)

    def do_POST(self) -> None:
        try:
            self._check_host()
            self._check_sender()
            self._send(HTTPStatus.OK, "application/octet-stream", self._answer(self._read_json()))
        except _Refusal as refusal:
            self._refuse(refusal)

    def log_message(self, format: str, *arguments: Any) -> None:
        """A line for each frame would flood the terminal."""

    def _answer(self, request: dict[str, Any]) -> bytes:
        try:
            with self.server.job.active():
                return pack(self.server.view.answer(self.path.removeprefix(API_PREFIX), request))
        except NavsimError as error:
            raise _Refusal(HTTPStatus.BAD_REQUEST, str(error)) from None
        except Exception:  # without an answer, the page would take the viewer for stopped
            self.server.handle_error(self.request, self.client_address)
            reason = "an internal error; the viewer's terminal has the cause"
            raise _Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, reason) from None

    def _check_host(self) -> None:
        if not _LOOPBACK_HOST.fullmatch(self.headers.get("Host", "")):
            raise _Refusal(HTTPStatus.FORBIDDEN, f"the viewer answers only as {HOST} or localhost")

    def _check_sender(self) -> None:
        if self.headers.get("Origin") != f"http://{self.headers['Host']}":
            raise _Refusal(HTTPStatus.FORBIDDEN, "the viewer answers only its own page")
        given = self.headers.get(TOKEN_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(given, self.server.token.encode()):
            raise _Refusal(
                HTTPStatus.FORBIDDEN,
                "the address lacks this viewer's token; open the whole address that it printed",
            )

    def _read_json(self) -> dict[str, Any]:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > MOST_REQUEST_BYTES:
            raise _Refusal(
                HTTPStatus.BAD_REQUEST, f"state a length of at most {MOST_REQUEST_BYTES} bytes"
            )
        try:
            request = json.loads(self.rfile.read(int(length)))
        except (ValueError, RecursionError):
            request = None
        if not isinstance(request, dict):
            raise _Refusal(HTTPStatus.BAD_REQUEST, "the request must be a JSON object")
        return request

    def _refuse(self, refusal: _Refusal) -> None:
        # An unread body must not be taken for the next request.
        self._send(refusal.status, _TEXT, str(refusal).encode(errors="replace"), close=True)

    def _send(self, status: HTTPStatus, kind: str, body: bytes, close: bool = False) -> None:
        headers = {
            "Content-Type": kind,
            "Content-Length": str(len(body)),
            "Connection": "close" if close else "keep-alive",
            "Content-Security-Policy": self.server.policy,
            "X-Content-Type-Options": "nosniff",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cache-Control": "no-store",
        }
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _content_policy(page: str) -> str:
    """Nothing from elsewhere, no text as markup, and no inline script but the import map."""
    (import_map,) = re.findall(r'<script type="importmap">(.*?)</script>', page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'self' 'sha256-{digest}'; style-src 'self'; "
        "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    )
