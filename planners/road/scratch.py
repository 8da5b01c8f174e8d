"""Scratch space that is kept between calls, and that one thread has at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def borrowed(idle: list[T], make: Callable[[], T]) -> Iterator[T]:
    try:
        item = idle.pop()
    except IndexError:
        item = make()
    try:
        yield item
    finally:
        idle.append(item)
