"""Answers to the page: JSON with arrays beside it, which static/api.js reads without copying.

A packet is the JSON's length as a uint32, the JSON, and then the arrays, all little-endian. In
the JSON an array stands as {"$array": [type, offset, count]}.
"""

import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from navcore.io.output.json_values import json_ready

ALIGNMENT = 8
_LENGTH = struct.Struct("<I")
_TYPES = {"f": "<f4", "i": "<i4", "u": "<u1", "b": "<u1"}


def pack(content: Mapping[str, Any]) -> bytes:
    """Arrays are flattened and narrowed: give positions relative to the scene's origin."""
    body = bytearray()

    def described(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            kind, offset = _TYPES[value.dtype.kind], len(body)
            body.extend(value.astype(kind).tobytes())
            body.extend(bytes(-len(body) % ALIGNMENT))
            return {"$array": [kind[1:], offset, value.size]}
        if isinstance(value, Mapping):
            return {key: described(item) for key, item in value.items()}
        return list(map(described, value)) if isinstance(value, list) else json_ready(value)

    head = json.dumps(described(content), allow_nan=False).encode()
    head += b" " * (-(_LENGTH.size + len(head)) % ALIGNMENT)
    return _LENGTH.pack(len(head)) + head + body
