"""How full a data folder is, as a running total."""

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path

from navcore.limits import Limit
from service.storage.items import read_item

MAX_STORED_BYTES = Limit(
    "stored_bytes", 200 << 30, "bytes in the server's data folder", "STORAGE_FULL"
)
RECOUNT_S = 10.0
"""How long what other servers on the folder store can go unnoticed."""


class Usage:
    def __init__(self, item_folders: Callable[[], list[Path]]) -> None:
        self._item_folders = item_folders
        self._lock = threading.RLock()
        self._sizes: dict[Path, int] = {}
        self._total = 0
        self._seen: set[Path] = set()
        self._finished: set[Path] = set()
        """These never change, and so are read once."""
        self._counted_at = -math.inf

    def set(self, folder: Path, size_bytes: int) -> None:
        """Note the size of an item or a scratch folder; 0 once it has gone."""
        with self._lock:
            self._total += size_bytes - self._sizes.pop(folder, 0)
            if size_bytes:
                self._sizes[folder] = size_bytes

    def add_item(self, folder: Path, size_bytes: int) -> None:
        with self._lock:
            self.set(folder, size_bytes)
            self._seen.add(folder)

    def check(self) -> None:
        with self._lock:
            is_stale = time.monotonic() - self._counted_at > RECOUNT_S
            if is_stale or self._total > MAX_STORED_BYTES.value:
                self._recount()
            MAX_STORED_BYTES.check(self._total, "the server", "delete stored items")

    def _recount(self) -> None:
        present = set(self._item_folders())
        for folder in self._seen - present:
            self.set(folder, 0)
        self._seen = present
        self._finished &= present & self._sizes.keys()
        for folder in present - self._finished:
            if item := read_item(folder):
                self.set(folder, item.size_bytes)
                if not item.incomplete:
                    self._finished.add(folder)
        self._counted_at = time.monotonic()
