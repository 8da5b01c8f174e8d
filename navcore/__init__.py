"""What every package shares: errors, limits, the JIT decorators and careful file readers."""

from navcore.errors import (
    CancelledError,
    InputError,
    LimitError,
    MissingExtraError,
    NavsimError,
    NavsimWarning,
    NoRouteError,
    NotFoundError,
)
from navcore.kernels.threads import set_threads

__all__ = [
    "CancelledError",
    "InputError",
    "LimitError",
    "MissingExtraError",
    "NavsimError",
    "NavsimWarning",
    "NoRouteError",
    "NotFoundError",
    "set_threads",
]
