"""Asks the processor for the rows that a car will need, some cars before its turn.

Cars come in the order of their departure, so each reads tracks, legs and other cars from all over
memory, which in a large network does not fit the cache.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from navcore.jit import inline
from navsim.traffic.rules.records import Car, Sim

CARS_AHEAD = 6
_CACHE_LINE_BYTES = 64
_READ, _KEEP_CLOSE, _DATA = 0, 3, 1


@intrinsic
def prefetch(typing_context: Any, table: Any, row: Any) -> Any:
    """A hint only: any row is safe, even NONE."""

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


@inline
def upcoming_car(sim: Sim, row: int) -> Car:
    """A car whose turn comes soon after that of `row` in `active`. Its track is asked for."""
    last = sim.run[0].active_count - 1
    prefetch(sim.cars, sim.active[min(row + 2 * CARS_AHEAD, last)])
    car = sim.cars[sim.active[min(row + CARS_AHEAD, last)]]
    prefetch(sim.tracks, car.track)
    return car
