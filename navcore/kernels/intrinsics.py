"""Machine operations that kernels need and Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from navcore.arrays import Bytes
from navcore.kernels.jit import inline

_CACHE_LINE_BYTES = 64
_READ, _KEEP_CLOSE, _DATA = 0, 3, 1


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


@intrinsic
def prefetch(typing_context: Any, table: Any, row: Any) -> Any:
    """Ask the processor for a row ahead of its use. A hint only: any row is safe, even -1."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = context.get_abi_sizeof(context.get_data_type(table.dtype))
        data = context.make_array(table)(context, builder, arguments[0]).data
        index = context.cast(builder, arguments[1], row, types.intp)
        start = cgutils.pointer_add(
            builder, data, builder.mul(index, index.type(size)), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        flags = [cgutils.int32_t(flag) for flag in (_READ, _KEEP_CLOSE, _DATA)]
        for offset in range(0, size, _CACHE_LINE_BYTES):
            builder.call(hint, [cgutils.pointer_add(builder, start, offset), *flags])
        return context.get_dummy_value()

    return types.none(table, row), generate
