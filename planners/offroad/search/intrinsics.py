"""Two machine operations that the search needs and Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from planners.offroad.search.records import LANDMARKS


@intrinsic
def lowest_bit(typing_context: Any, mask: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return mask(mask), generate


@intrinsic
def widest_gap(typing_context: Any, marks: Any, low: Any, high: Any) -> Any:
    """max(marks[high] - marks[low], 0) over all landmarks, as one vector operation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        lane = ir.IntType(16)
        vector = ir.VectorType(lane, LANDMARKS)
        rows = builder.bitcast(data, vector.as_pointer())
        low_row, high_row = (builder.load(builder.gep(rows, [i]), align=2) for i in arguments[1:])

        def call(name: str, result: Any, *operands: Any) -> Any:
            kind = ir.FunctionType(result, [vector] * len(operands))
            name = f"llvm.{name}.v{LANDMARKS}i16"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, name), operands
            )

        widest = call("vector.reduce.umax", lane, call("usub.sat", vector, high_row, low_row))
        return builder.zext(widest, ir.IntType(64))

    return types.int64(marks, types.int64, types.int64), generate
