"""Machine operations that kernels need and Numba does not offer."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from navcore.arrays import CACHE_LINE_BYTES, Bytes
from navcore.kernels.jit import inline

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
        offsets = range(0, _row_bytes(context, table), CACHE_LINE_BYTES)
        return _hint(context, builder, signature, arguments, offsets)

    return types.none(table, row), generate


@intrinsic(prefer_literal=True)
def prefetch_fields(typing_context: Any, table: Any, row: Any, first: Any, last: Any) -> Any:
    """Likewise for a part of a row of `aligned_zeros`, from one named field to another."""
    if not all(isinstance(name, types.StringLiteral) for name in (first, last)):
        return None
    start, end = (table.dtype.offset(name.literal_value) for name in (first, last))
    if table.dtype.size % CACHE_LINE_BYTES:  # the row may begin anywhere in a line
        offsets = [*range(start, end, CACHE_LINE_BYTES), end]
    else:
        offsets = [*range(start - start % CACHE_LINE_BYTES, end + 1, CACHE_LINE_BYTES)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _hint(context, builder, signature, arguments, offsets)

    return types.none(table, row, first, last), generate


def _row_bytes(context: Any, table: Any) -> int:
    return int(context.get_abi_sizeof(context.get_data_type(table.dtype)))


def _hint(
    context: Any, builder: Any, signature: Any, arguments: Any, offsets: Iterable[int]
) -> Any:
    table, row = signature.args[:2]
    data = context.make_array(table)(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], row, types.intp)
    skipped = builder.mul(index, index.type(_row_bytes(context, table)))
    start = cgutils.pointer_add(builder, data, skipped, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    flags = [cgutils.int32_t(flag) for flag in (_READ, _KEEP_CLOSE, _DATA)]
    for offset in offsets:
        builder.call(hint, [cgutils.pointer_add(builder, start, offset), *flags])
    return context.get_dummy_value()
