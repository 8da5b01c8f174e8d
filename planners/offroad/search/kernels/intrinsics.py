"""The search's two innermost steps as SIMD code, which Numba does not make by itself.

They use LLVM's portable vector types, so they run on any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from planners.offroad.search.records import (
    BINS_PER_GRADE,
    COL_STEP,
    GRADE_BINS,
    LANDMARKS,
    MOVES,
    ROW_STEP,
    Cell,
)

_DOUBLE, _WORD, _LONG = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
_FIELDS: Any = Cell.dtype.fields
_CELL_WORDS = Cell.dtype.itemsize // 4
_Z_WORD = _FIELDS["z_m"][1] // 4
_KIND_WORD, _KIND_BYTE = divmod(_FIELDS["kind"][1], 4)


class _Vectors:
    """Shorthand for building vector instructions."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def items(self, array_type: Any, array: Any, element: Any, count: int) -> Any:
        """A pointer to an array's data as vectors of `count` elements."""
        data = self.context.make_array(array_type)(self.context, self.builder, array).data
        return self.builder.bitcast(data, ir.VectorType(element, count).as_pointer())

    def load(self, items: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(items, [index]), align=1)

    def pick(self, first: Any, second: Any, lanes: Any) -> Any:
        order = ir.Constant(ir.VectorType(_WORD, len(lanes)), list(lanes))
        return self.builder.shuffle_vector(first, second, order)

    def joined(self, parts: list[Any]) -> Any:
        while len(parts) > 1:
            lanes = range(2 * parts[0].type.count)
            parts = [self.pick(a, b, lanes) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    def every(self, vector: Any, first: int, stride: int) -> Any:
        return self.pick(vector, vector, range(first, vector.type.count, stride))

    def as_lanes(self, vector: Any, element: Any, count: int = MOVES) -> Any:
        return self.builder.bitcast(vector, ir.VectorType(element, count))

    def spread(self, value: Any) -> Any:
        one = self.builder.insert_element(ir.VectorType(value.type, 1)(None), value, _WORD(0))
        return self.pick(one, one, [0] * MOVES)

    def bounded(self, compare: Any, keeps: str, vector: Any, limit: Any) -> Any:
        return self.builder.select(compare(keeps, vector, limit), vector, limit)

    def call(self, name: str, result: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, operands)


@intrinsic
def price_moves(
    typing_context: Any, cells: Any, place: Any, here: Any, moves: Any, rates: Any, prices: Any
) -> Any:
    """`records.move_cost` for all eight moves from a cell at once.

    `place` is the cell's index, its row, the width of `cells` and a row of `prices`; `here` is
    the cell's cost, height and kind. Writes what each neighbour would cost into that row of
    `prices`, and gives the mask of those for which that is less than they cost now.
    """

    def generate(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
        v, arrays = _Vectors(context, b), list(zip(signature.args, arguments, strict=True))
        index, row, width, slot = cgutils.unpack_tuple(b, arguments[1])
        cost, z_m, kind = cgutils.unpack_tuple(b, arguments[2])
        words = v.items(*arrays[0], _WORD, _CELL_WORDS)
        around = v.joined([
            v.load(words, b.add(b.add(index, b.mul(width, _LONG(down))), _LONG(right)))
            for down, right in zip(ROW_STEP, COL_STEP, strict=True)
        ])  # fmt: skip
        known = v.every(v.as_lanes(around, _DOUBLE, 2 * MOVES), 0, 2)
        heights = v.as_lanes(v.every(around, _Z_WORD, _CELL_WORDS), ir.FloatType())
        rise_m = b.fsub(b.fpext(heights, known.type), v.spread(z_m))
        kinds = b.lshr(v.every(around, _KIND_WORD, _CELL_WORDS), v.spread(_WORD(8 * _KIND_BYTE)))
        kinds = b.and_(kinds, v.spread(_WORD(0xFF)))
        kinds = v.bounded(b.icmp_signed, ">", kinds, v.spread(b.trunc(kind, _WORD)))

        lengths = v.load(v.items(*arrays[3], _DOUBLE, 2 * MOVES), row)
        run_m = v.pick(lengths, lengths, range(MOVES))
        bins = b.fmul(rise_m, v.pick(lengths, lengths, range(MOVES, 2 * MOVES)))
        bins = b.fadd(bins, v.spread(_DOUBLE(BINS_PER_GRADE)))
        bins = v.bounded(b.fcmp_ordered, ">", bins, v.spread(_DOUBLE(0)))
        bins = v.bounded(b.fcmp_ordered, "<", bins, v.spread(_DOUBLE(GRADE_BINS - 1)))
        bins = b.add(b.fptosi(bins, kinds.type), b.mul(kinds, v.spread(_WORD(GRADE_BINS))))
        table = v.items(*arrays[4], _DOUBLE, 2)
        found = [b.zext(b.extract_element(bins, _WORD(k)), _LONG) for k in range(MOVES)]
        rate = v.joined([v.load(table, position) for position in found])
        spent = b.fadd(b.fmul(v.every(rate, 0, 2), run_m), b.fmul(v.every(rate, 1, 2), rise_m))
        price = b.fadd(v.spread(cost), spent)
        b.store(price, b.gep(v.items(*arrays[5], _DOUBLE, MOVES), [slot]), align=8)
        return b.zext(b.bitcast(b.fcmp_ordered("<", price, known), ir.IntType(MOVES)), _LONG)

    numbers = types.Tuple([types.float64, types.float64, types.int64])
    return types.int64(
        cells, types.UniTuple(types.int64, 4), numbers, moves, rates, prices
    ), generate


@intrinsic
def alt_bound(typing_context: Any, table: Any, low: Any, high: Any) -> Any:
    """ALT's triangle inequality: max(table[high] - table[low], 0) over all landmarks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        v, lane = _Vectors(context, builder), ir.IntType(16)
        rows = v.items(signature.args[0], arguments[0], lane, LANDMARKS)
        below, above = (v.load(rows, index) for index in arguments[1:])
        gaps = v.call(f"llvm.usub.sat.v{LANDMARKS}i16", above.type, above, below)
        return builder.zext(v.call(f"llvm.vector.reduce.umax.v{LANDMARKS}i16", lane, gaps), _LONG)

    return types.int64(table, types.int64, types.int64), generate
