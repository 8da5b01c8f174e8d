"""Recognises a full or read-only disk, however the code that met it put it."""

import errno

from navcore.errors import LimitError

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_READ_ONLY = (errno.EROFS, errno.EACCES)


def disk_error(error: BaseException) -> LimitError | None:
    """What to tell a client, if the disk is what led to `error`. It names no path."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, LimitError) and cause.reason in ("DISK_FULL", "DISK_READ_ONLY"):
            return LimitError(str(cause), cause.reason)
        number, reason = getattr(cause, "errno", None), getattr(cause, "reason", None)
        if number in _FULL or reason == "DISK_FULL":
            return LimitError("the disk is full; free some space on it", "DISK_FULL")
        if number in _READ_ONLY or reason == "DISK_READ_ONLY":
            return LimitError("the disk is read-only; make it writable", "DISK_READ_ONLY")
        cause = cause.__cause__ or cause.__context__
    return None
