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

__all__ = [
    "CancelledError",
    "InputError",
    "LimitError",
    "MissingExtraError",
    "NavsimError",
    "NavsimWarning",
    "NoRouteError",
    "NotFoundError",
]
