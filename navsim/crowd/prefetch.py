"""Asks the processor for memory ahead of its use."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from navcore.arrays import Records
from navcore.jit import inline

VEHICLES_AHEAD = 6
"""Each vehicle's knots lie far from the last one's, where the processor cannot guess them."""


@intrinsic
def _prefetch(typing_context: Any, rows: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_in_all_caches, is_data = (cgutils.int32_t(n) for n in (0, 3, 1))
        builder.call(function, [address, for_reading, keep_in_all_caches, is_data])

    return types.void(rows, types.intp), generate


@inline
def prefetch_path(agents: Records, knots: Records, i: int) -> None:
    """Knots about the place of a vehicle whose turn comes soon after that of `i`."""
    follower = agents[min(i + VEHICLES_AHEAD, len(agents) - 1)].follower
    for index in range(follower.piece - 1, follower.piece + 4):  # past the ends does no harm
        _prefetch(knots, index)
