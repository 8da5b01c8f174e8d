"""One connection to one SUMO, and the process if we started it. Every wait has a timeout."""

import importlib.util
import os
import shutil
import socket
import struct
import subprocess
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from navcore.errors import InputError, MissingExtraError
from navcore.jobs import current_job
from navcore.limits import Limit

LOOPBACK = "127.0.0.1"
MAX_REPLY_BYTES = Limit("traci_reply_bytes", 1 << 30, "bytes in a reply from SUMO")
_LENGTH = struct.Struct("!I")
_POLL_S = 0.2
"""How often a wait looks whether it was cancelled."""
_RETRY_S = 0.005
"""SUMO listens on every address until its client comes, so connect at once."""
_EXIT_S = 5.0
_LOG_TAIL_BYTES = 4000


class LinkError(Exception):
    """SUMO has gone, hangs, or does not speak TraCI."""


def find_sumo(binary: str | None) -> tuple[str, dict[str, str]]:
    """The program and its environment. Importing `sumo` would repoint our own PROJ's data."""
    environment = dict(os.environ)
    if binary is not None:
        if found := shutil.which(binary):
            return os.path.abspath(found), environment  # noqa: PTH100 (links must stay)
        raise InputError(f"sumo.binary: '{binary}' is not a program; check the path")
    spec = importlib.util.find_spec("sumo")
    if spec and spec.origin:
        home = Path(spec.origin).parent
        proj = str(home / "data" / "proj")
        environment |= {"SUMO_HOME": str(home), "PROJ_LIB": proj, "PROJ_DATA": proj}
    folder = str(Path(environment["SUMO_HOME"], "bin")) if "SUMO_HOME" in environment else None
    if found := shutil.which("sumo", path=folder) or shutil.which("sumo"):
        return found, environment
    raise MissingExtraError(
        "Co-simulation needs the 'sumo' extra (SUMO was not found); "
        'install it from the navsim checkout with: pip install ".[sumo]"'
    )


class TraciLink:
    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None
        self._log: Path | None = None

    def start(
        self, arguments: Sequence[str], environment: dict[str, str], folder: Path, timeout_s: float
    ) -> None:
        with socket.create_server((LOOPBACK, 0)) as probe:
            port = probe.getsockname()[1]
        self._log = folder / "sumo.log"
        try:
            with self._log.open("wb") as log:
                self.process = subprocess.Popen(
                    [*arguments, "--remote-port", str(port)],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=folder,
                    env=environment,
                )
        except OSError as error:
            raise InputError(f"{arguments[0]}: cannot be run ({error.strerror})") from None
        weakref.finalize(self, _end, self.process)
        self.connect(LOOPBACK, port, timeout_s)

    def connect(self, host: str, port: int, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        while self._socket is None:
            try:
                self._socket = socket.create_connection((host, port), min(timeout_s, _EXIT_S))
            except OSError as error:
                has_ended = self.process is not None and self.process.poll() is not None
                if has_ended or time.monotonic() > deadline or isinstance(error, socket.gaierror):
                    raise LinkError(f"it took no connection ({error.strerror or error})") from None
                current_job().check()
                time.sleep(_RETRY_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        weakref.finalize(self, self._socket.close)

    def exchange(self, message: bytes, timeout_s: float) -> bytes:
        if self._socket is None:
            raise LinkError("the connection is closed")
        deadline = time.monotonic() + timeout_s
        try:
            self._socket.settimeout(timeout_s)
            self._socket.sendall(_LENGTH.pack(len(message) + _LENGTH.size) + message)
            self._socket.settimeout(min(_POLL_S, timeout_s))
            (length,) = _LENGTH.unpack(_receive(self._socket, _LENGTH.size, deadline))
            if not _LENGTH.size < length <= MAX_REPLY_BYTES.value:
                raise LinkError("its reply is not TraCI")
            return _receive(self._socket, length - _LENGTH.size, deadline)
        except TimeoutError:
            raise LinkError(f"it gave no reply within {timeout_s:g} s") from None
        except OSError as error:
            raise LinkError(f"the connection broke ({error.strerror or error})") from None

    def exit_reason(self) -> str | None:
        """Why the process gave up, if it ended by itself with an error."""
        if self.process is None or self._log is None:
            return None
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_POLL_S)
        if (self.process.returncode or 0) <= 0:
            return None
        log = self._log.read_bytes()[-_LOG_TAIL_BYTES:].decode(errors="replace")
        said = log[max(log.find("Error:"), 0) :].replace("Quitting (on error).", "")
        return " ".join(said.split())[:600] or f"exit status {self.process.returncode}"

    def close(self, close_command: bytes | None = None) -> None:
        """With a `close_command`, SUMO is given time to finish its outputs."""
        try:
            if close_command is not None and self._socket is not None:
                with suppress(LinkError, subprocess.TimeoutExpired):
                    self.exchange(close_command, _EXIT_S)
                    if self.process is not None:
                        self.process.wait(_EXIT_S)
        finally:
            if self._socket is not None:
                self._socket.close()
            if self.process is not None:
                _end(self.process)
            self._socket = None


def _receive(connection: socket.socket, count: int, deadline: float) -> bytes:
    chunks = []
    while count:
        if time.monotonic() > deadline:
            raise TimeoutError
        try:
            chunk = connection.recv(min(count, 1 << 20))
        except TimeoutError:
            current_job().check()
            continue
        if not chunk:
            raise LinkError("it closed the connection")
        chunks.append(chunk)
        count -= len(chunk)
    return b"".join(chunks)


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_S)
