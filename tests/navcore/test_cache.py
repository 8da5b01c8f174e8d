"""The cache that threads share."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from navcore.cache import Cache
from navcore.errors import CancelledError
from navcore.jobs import Job


def test_the_cache_keeps_within_its_weight_and_drops_the_oldest():
    cache, built = Cache(10, weigh=len), []

    def get(key):
        return cache.get(key, lambda: built.append(key) or key)

    for key in ("aaaa", "bbbb", "aaaa", "cccc", "aaaa", "bbbb", "d" * 20, "d" * 20):
        assert get(key) == key
    assert built == ["aaaa", "bbbb", "cccc", "bbbb", "d" * 20]


def test_one_caller_builds_while_the_others_wait_or_give_up():
    cache, started, finish, cancelled = Cache(2), threading.Event(), threading.Event(), Job()
    cancelled.cancel()

    def build():
        started.set()
        finish.wait()
        return object()

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(cache.get, "slow", build) for _ in range(4)]
        try:
            started.wait()
            assert cache.get("other", lambda: 1) == 1
            with cancelled.active(), pytest.raises(CancelledError):
                cache.get("slow", object)
        finally:
            finish.set()
    assert len({caller.result() for caller in callers}) == 1


def test_a_failed_build_is_not_kept():
    cache = Cache(2)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: None) is cache.get("key", object) is None
