"""Results as values that strict JSON can hold."""

import math
from collections.abc import Mapping
from typing import Any


def json_ready(value: Any) -> Any:
    """NumPy values become Python's, and NaN and infinity become None."""
    if isinstance(value, Mapping):
        return {key: json_ready(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
