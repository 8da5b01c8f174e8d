"""Machine operations that kernels need and Numba does not offer."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from navcore.arrays import Bytes
from navcore.jit import inline


@intrinsic
def _load_flag(typing_context: Any, flag: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        value = builder.load_atomic(data, "monotonic", 1)
        return builder.icmp_unsigned("!=", value, value.type(0))

    return types.boolean(flag), generate


@inline
def is_cancelled(flag: Bytes) -> bool:
    """Read `Job.flag`. A plain `flag[0]` may be hoisted out of the loop that polls it."""
    return _load_flag(flag)
