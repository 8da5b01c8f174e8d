"""Paths that stay on the server until they are read."""

import sys
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakKeyDictionary

from navcore.errors import InputError, NavsimError
from planners.route import Route
from service.grpc.client.calls import Caller

_UNFETCHED: "WeakKeyDictionary[LatePaths, Caller]" = WeakKeyDictionary()


class LatePaths:
    """A few routes with their paths, fetched together."""

    def __init__(self, fetch: Callable[[], list[Route]]) -> None:
        self._fetch = fetch
        self._routes: list[Route] = []

    def get(self, index: int) -> Route:
        try:
            self._routes = self._routes or self._fetch()
        except NavsimError:
            raise
        except ValueError:  # gRPC's error for a closed channel
            raise InputError(
                "the route's path was not fetched, and the client is closed; read it before "
                "closing, or ask with Query(paths=True)"
            ) from None
        return self._routes[index]

    def fetch_before_closing(self, caller: Caller) -> None:
        _UNFETCHED[self] = caller


def fetch_paths_in_use(caller: Caller) -> None:
    """Routes outlive their client, and often their server, so those still held are completed."""
    if isinstance(sys.exception(), KeyboardInterrupt):
        return
    with suppress(NavsimError):  # closing must not fail; reading a missing path says why
        for reference in _UNFETCHED.keyrefs():
            if (paths := reference()) and _UNFETCHED.get(paths) is caller:
                paths.get(0)
