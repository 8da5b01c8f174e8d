import os

import numpy as np

from planners.caching.index_cache import cached_landmarks


def test_the_index_folder_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVSIM_CACHE_DIR", str(tmp_path))
    folder = tmp_path / "routes"

    def use(digest):
        cached_landmarks(digest, lambda: (np.arange(1000), 1.0))

    use("first")
    (oldest,) = folder.iterdir()
    use("second")
    (unused,) = set(folder.iterdir()) - {oldest}
    os.utime(oldest, (1, 1))
    os.utime(unused, (2, 2))
    monkeypatch.setenv("NAVSIM_MAX_INDEX_CACHE_BYTES", str(2.5 * oldest.stat().st_size))
    use("first")
    use("third")
    assert (oldest.exists(), unused.exists(), len(list(folder.iterdir()))) == (True, False, 2)
