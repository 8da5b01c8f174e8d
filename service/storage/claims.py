"""Which paths of a data folder are in use, by this server or by another one on the same folder.

A claim is a locked file. The system drops the lock when its process ends, however it ends, so a
claim lasts exactly as long as its holder and needs no clock.
"""

import hashlib
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


class Claims:
    def __init__(self, root: Path, folder: Path) -> None:
        """Claims on paths under `root` are kept in `folder`."""
        self._root, self._folder = root, folder
        self._among_threads = threading.RLock()
        self._among_servers = FileLock(folder / "navsim.lock", thread_local=False)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Within the block, nobody else makes or tests a claim."""
        with self._among_threads, self._among_servers:
            yield

    @contextmanager
    def claim(self, path: Path) -> Iterator[None]:
        """Several holders may claim one path."""
        file = self._folder / f"navsim-{self._key(path)}-{secrets.token_hex(8)}.claim"
        lock = FileLock(file, thread_local=False)
        with self.frozen():
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
            with suppress(OSError):
                file.unlink()

    def is_claimed(self, path: Path) -> bool:
        return any(map(self._is_held, self._folder.glob(f"navsim-{self._key(path)}-*.claim")))

    def remove_stale(self) -> None:
        for file in self._folder.glob("navsim-*.claim"):
            self._is_held(file)

    def _key(self, path: Path) -> str:
        return hashlib.sha256(path.relative_to(self._root).as_posix().encode()).hexdigest()[:32]

    def _is_held(self, file: Path) -> bool:
        """Removes a claim that is not."""
        try:
            with self.frozen():
                with FileLock(file, timeout=0):
                    pass
                file.unlink(missing_ok=True)
        except Timeout:
            return True
        except OSError:  # a read-only disk, to which the holder cannot write either
            pass
        return False
