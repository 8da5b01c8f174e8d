import mmap
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from navcore import InputError, NavsimWarning
from navcore.errors import warn
from navcore.io import mapped_cache
from navcore.io.mapped_cache import mapped
from roadnet.tables import Point


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVSIM_CACHE_DIR", str(tmp_path))
    return tmp_path / "maps"


class Builder:
    def __init__(self, rows=1000):
        self.calls, self.rows = 0, rows

    def __call__(self):
        self.calls += 1
        points = Point.zeros(self.rows)
        points["z_m"] = np.arange(self.rows)
        return {"points": points, "empty": np.zeros(0), "name": "Été"}

    def get(self, key="key", **options):
        value = mapped("test", key, self, **options)
        assert value["name"] == "Été"
        assert np.array_equal(value["points"]["z_m"], np.arange(self.rows))
        return value


def test_a_result_is_built_once_and_mapped(folder):
    builder = Builder()
    first = builder.get()["points"]
    first["z_m"] = -1  # which reaches neither the file nor another reader
    base = builder.get()["points"]
    assert base.flags.aligned
    while isinstance(base, np.ndarray):
        base = base.base
    assert isinstance(base.obj, mmap.mmap)
    assert builder.calls == 1
    (entry,) = folder.iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, entry)] == [0o700, 0o600]


def test_the_key_covers_the_source(tmp_path):
    builder, code = Builder(), tmp_path / "code"
    code.mkdir()
    for text, calls in (("a = 1", 1), ("a = 1", 1), ("a = 2", 2)):
        (code / "module.py").write_text(text)
        mapped_cache._source_digest.cache_clear()
        builder.get(code=[str(code)])
        assert builder.calls == calls


def test_warnings_are_given_again_and_also_before_an_error():
    for _ in range(2):
        with pytest.warns(NavsimWarning, match="mind"):
            mapped("test", "key", lambda: warn("mind this"))

    def fail():
        warn("mind that")
        raise InputError("no")

    with pytest.warns(NavsimWarning, match="that"), pytest.raises(InputError):
        mapped("test", "other", fail)


@pytest.mark.parametrize(
    ("damage", "calls"),
    [
        (lambda data: b"", 2),
        (lambda data: data[: len(data) // 2], 2),
        (lambda data: data[:9000] + b"\xff" * 8 + data[9008:], 2),
        (lambda data: data, 1),  # copied whole
    ],
)
def test_a_damaged_entry_is_built_again(folder, damage, calls):
    builder = Builder()
    builder.get()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    builder.get()
    builder.get()
    assert builder.calls == calls


def test_an_entry_that_others_could_write_is_not_opened(folder):
    builder = Builder()
    builder.get()
    next(folder.iterdir()).chmod(0o666)
    builder.get()
    assert builder.calls == 2


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("in the way")
    Builder().get()
    with pytest.warns(NavsimWarning, match="cannot keep 22 MB.*NAVSIM_CACHE_DIR"):
        Builder(400_000).get()


def test_the_least_recently_used_go_first(folder, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_MAP_CACHE_BYTES", "20e6")
    builder = Builder()
    for key in "abcad":
        builder.get(key)
        time.sleep(0.02)  # the file system's clock is coarse
    assert len(list(folder.iterdir())) == 3
    builder.get("a")
    assert builder.calls == 4
    builder.get("b")
    assert builder.calls == 5


def test_of_several_at_once_one_builds():
    builder, together = Builder(), threading.Barrier(4)

    def ask(_):
        together.wait()
        return mapped("test", "key", lambda: time.sleep(0.1) or builder())["name"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == ["Été"] * 4
    assert builder.calls == 1
