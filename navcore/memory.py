"""Hands memory back to the system between the stages of a large job."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc keeps freed arrays of up to 32 MB: after importing a region, as much as the map."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
