"""Shorter LLVM IR for the commonest statements, since compile time follows its length.

Numba copies an array or a bundle to the stack at each use, and looks each operator up afresh.
"""

import operator
from collections import Counter
from functools import cache
from importlib import import_module
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.lowering import Lower
from numba.core.types.containers import BaseTuple


class KernelLower(Lower):
    def init(self) -> None:
        """What the entry block sets for good, such as an argument, needs no stack slot."""
        super().init()
        assigned = {
            label: [each.target.name for each in block.find_insts(ir.Assign)]
            for label, block in self.blocks.items()
        }
        counts = Counter(name for names in assigned.values() for name in names)
        self._singly_assigned_vars |= {n for n in assigned[min(assigned)] if counts[n] == 1}

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        return cgutils.alloca_once(self.builder, lltype, name=name)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        if op in (operator.pow, operator.ipow):  # a constant power becomes products
            return super().lower_binop(resty, expr, op)
        call = self.fndesc.calltypes[expr]
        operands = list(map(self._cast_var, (expr.lhs, expr.rhs), call.args))
        overload = _resolved(self.context.typing_context, op, call.args)
        result = self.context.get_function(*overload)(self.builder, operands)
        return self.context.cast(self.builder, result, call.return_type, resty)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        array, kind = signature.args
        if not _is_element(array, kind):
            return super().lower_getitem(resty, expr, value, index, signature)
        item = _arrays().load_item(
            self.context, self.builder, array, self._address(value, index, signature)
        )
        return self.context.cast(self.builder, item, signature.return_type, resty)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        array, kind, item = signature.args
        if not _is_element(array, kind) or item != array.dtype:
            return super().lower_setitem(target, index, value, signature)
        address = self._address(target, index, signature)
        return _arrays().store_item(
            self.context, self.builder, array, self._cast_var(value, item), address
        )

    def _address(self, variable: Any, index: Any, signature: Any) -> Any:
        context, builder, (array, kind) = self.context, self.builder, signature.args[:2]
        model, held = context.data_model_manager[array], self._cast_var(variable, array)
        shape = cgutils.unpack_tuple(builder, model.get(builder, held, "shape"), array.ndim)
        given = self._cast_var(index, kind)
        if isinstance(kind, types.Integer):
            parts = [(kind, given)]
        else:
            parts = list(zip(kind, cgutils.unpack_tuple(builder, given, len(kind)), strict=True))
        if getattr(self.func_ir.func_id.func, "indexes_from_end", True):
            sized = zip(parts, shape, strict=True)
            indices = [_arrays().fix_integer_index(context, builder, *p, size) for p, size in sized]
        else:
            indices = [context.cast(builder, value, of, types.intp) for of, value in parts]
        data = model.get(builder, held, "data")
        return cgutils.get_item_pointer2(
            context,
            builder,
            data,
            shape,
            None,
            "C",
            indices,
            boundscheck=context.enable_boundscheck,
        )


def _arrays() -> Any:
    """Slow to import, and not needed for kernels from the cache."""
    return import_module("numba.np.arrayobj")


@cache
def _resolved(typing_context: Any, op: Any, operands: Any) -> tuple[Any, Any]:
    function = typing_context.resolve_value_type(op)
    return function, function.get_call_type(typing_context, operands, {})


def _is_element(array: Any, index: Any) -> bool:
    """Whether this is one element of a contiguous array."""
    parts = list(index) if isinstance(index, BaseTuple) else [index]
    return (
        isinstance(array, types.Array)
        and array.layout == "C"
        and array.ndim == len(parts)
        and all(isinstance(part, types.Integer) for part in parts)
    )
