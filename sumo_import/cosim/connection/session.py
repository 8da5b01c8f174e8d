"""A TraCI session that survives a crash of SUMO, by journal and replay.

SUMO's saved states do not resume exactly, but a new process that is told the same things gives the
same replies. So every message that changes something is journalled, with a running hash of the
replies, and a restart replays the journal and checks the hash.
"""

import hashlib
import re
import shlex
import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

import traci.constants as tc

from navcore.errors import InputError, NavsimError, warn
from sumo_import.cosim.connection import wire
from sumo_import.cosim.connection.link import LinkError, TraciLink, find_sumo
from sumo_import.cosim.connection.staging import StagedScenario
from sumo_import.cosim.options import SumoOptions

T = TypeVar("T")

OLDEST_VERSION = (1, 15)
# With validation on, SUMO may look for schemas on the web.
_QUIET = (
    "--xml-validation=never", "--xml-validation.net=never", "--xml-validation.routes=never",
    "--no-step-log", "--no-warnings",
)  # fmt: skip


class SumoLostError(NavsimError):
    """SUMO failed, and cannot be brought back. The episode keeps its last complete state."""


def parse_address(address: str) -> tuple[str, int]:
    host, _, port = address.strip().rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 1 << 16):
        raise InputError(f"sumo.attach: '{address[:80]}' is not an address; write HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def parse_arguments(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"sumo.arguments: {str(error).lower()}; correct the quotes") from None


def check_version(name: str) -> None:
    """A development build is named after the release before it, as in v1_20_0+0123."""
    found = re.search(r"(\d+)[._](\d+)", name)
    if found and (int(found[1]), int(found[2])) < OLDEST_VERSION:
        raise InputError(
            f"{name[:80]} is too old for co-simulation, which needs "
            f"{'.'.join(map(str, OLDEST_VERSION))} or later; the 'sumo' extra installs one"
        )


class Session:
    """With a staged scenario it starts SUMO, and without one it attaches to `options.attach`."""

    def __init__(self, options: SumoOptions, staged: StagedScenario | None, source: str) -> None:
        self.options, self._staged, self._source = options, staged, source
        self.link: TraciLink | None = None
        self.recoveries = 0
        self._journal: list[bytes] = []
        self._digest = b""
        self.has_connected = False
        self._outputs = ExitStack()

    def values(self, questions: Sequence[bytes], may_fail: bool = False) -> list[Any]:
        """Ask for values, which changes nothing. With `may_fail`, None is "not known"."""

        def read(reply: bytes) -> list[Any]:
            answers = wire.answers(reply)
            has_failed = not may_fail and any(answer.error for answer in answers)
            if len(answers) != len(questions) or has_failed:
                raise ValueError("it did not answer a question")
            return [answer.value for answer in answers]

        return self._exchange(b"".join(questions), read)[1] if questions else []

    def send(self, message: bytes, read: Callable[[bytes], T]) -> T:
        """Send commands. They count as done only once their reply has been read whole."""
        reply, result = self._exchange(message, read)
        if self._staged is not None:
            self._journal.append(message)
            self._digest = _chain(self._digest, reply)
        return result

    def close(self) -> None:
        link, self.link = self.link, None
        with self._outputs:
            if link is not None:
                link.close(wire.command(tc.CMD_CLOSE))

    def _exchange(self, message: bytes, read: Callable[[bytes], T]) -> tuple[bytes, T]:
        while True:
            is_new = self.link is None
            link, self.link = self.link or TraciLink(), None
            try:
                if is_new:
                    self._open(link)
                reply = link.exchange(message, self.options.timeout_s)
                result = read(reply)
            except (LinkError, ValueError, IndexError, struct.error) as error:
                exit_reason = link.exit_reason()
                link.close()
                if isinstance(error, NavsimError):
                    raise
                self._restart_or_raise(str(error), exit_reason)
                continue
            except BaseException:  # interrupted: the replies are out of step from here on
                link.close()
                raise
            self.link = link
            return reply, result

    def _open(self, link: TraciLink) -> None:
        options = self.options
        if self._staged is None:
            if self.has_connected:
                raise LinkError("the connection was closed")
            link.connect(*parse_address(str(options.attach)), options.timeout_s)
        else:
            self._outputs.close()
            self._staged.claim_outputs(self._outputs)
            program, environment = find_sumo(options.binary)
            arguments = [program, "-c", str(self._staged.config_path), *_QUIET]
            arguments += parse_arguments(options.arguments)
            link.start(arguments, environment, self._staged.folder, options.start_timeout_s)
        if options.order is not None:
            link.exchange(wire.set_order(options.order), options.start_timeout_s)
        # The first reply comes only once the scenario is loaded.
        reply = link.exchange(wire.command(tc.CMD_GETVERSION), options.start_timeout_s)
        check_version(wire.version(reply))
        self.has_connected, digest = True, b""
        for message in self._journal:
            digest = _chain(digest, link.exchange(message, options.timeout_s))
        if digest != self._digest:
            raise SumoLostError(
                f"{self._source}: the restarted SUMO did not repeat the run, so it cannot go on; "
                "leave out options that make SUMO random, such as --random and --threads"
            )

    def _restart_or_raise(self, cause: str, exit_reason: str | None) -> None:
        """Raise, unless it is worth starting SUMO again."""
        if self._staged is None:
            verb = "was lost" if self.has_connected else "cannot be reached"
            remedy = "start it with --remote-port and attach again"
            raise SumoLostError(f"the SUMO at {self.options.attach} {verb}: {cause}; {remedy}")
        if exit_reason is not None:
            raise InputError(
                f"{self._source}: SUMO stopped: {self._staged.with_original_paths(exit_reason)}"
            )
        if self.recoveries >= self.options.max_recoveries:
            raise SumoLostError(
                f"{self._source}: SUMO failed after {self.recoveries} restarts: {cause}; "
                "raise sumo.max_recoveries, or sumo.timeout_s if it is only slow"
            )
        self.recoveries += 1
        warn(f"{self._source}: SUMO failed ({cause}); restart {self.recoveries} replays the run")


def _chain(digest: bytes, reply: bytes) -> bytes:
    return hashlib.sha256(digest + reply).digest()
