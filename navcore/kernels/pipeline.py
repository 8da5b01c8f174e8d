"""Numba's compiler, cut down to what kernels need, as its own takes twice as long.

Numba optimises every helper with all that it calls and makes machine code of it, though only the
kernel at the top is ever run. Here a helper is tidied once and kept as LLVM IR, and the kernel is
optimised and made into machine code as a whole. The passes for closures, `with`, array expressions
and reference counts are left out, so kernels cannot use those. A whole number that is passed to
a helper is no constant in it.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from numba.core import ir, typed_passes, types, untyped_passes
from numba.core.cgutils import unpack_tuple
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir_utils import get_definition, guard
from numba.core.types.containers import StarArgTuple
from numba.core.types.misc import unliteral
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic

from navcore.kernels.lowering import KernelLower


class Library(JITCodeLibrary):
    """The LLVM module of one function, with a copy of all that it calls."""

    def _optimize_functions(self, module: Any) -> None:
        """Turn Numba's stack slots into values, which leaves less code to inline."""
        module.data_layout = self._codegen._data_layout
        builder = self._codegen._pass_builder()
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, builder)


class HelperLibrary(Library):
    """Only ever linked into kernels, so it is neither optimised as a whole nor run."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class KernelLibrary(Library):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                # A private helper loses the fields of a bundle that it does not read.
                function.linkage = "internal"
            elif function.name.startswith("_ZN7cpython"):
                # The wrapper for Python is long, and runs once a call.
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class LoadedLibrary(JITCodeLibrary):
    """A kernel's machine code from the cache.

    Its bitcode takes ten times as long to load, and waits until a kernel that calls it is compiled.
    """

    def __init__(self, codegen: Any, name: str, machine_code: bytes, bitcode: bytes) -> None:
        super().__init__(codegen, name)
        self._bitcode = bitcode
        self.enable_object_caching()
        self._set_compiled_object(machine_code)
        self._finalize_final_module()

    def _get_module_for_linking(self) -> Any:
        return llvm.parse_bitcode(self._bitcode)

    def get_pointer_to_function(self, name: str) -> int:
        return int(self._codegen._engine.get_function_address(name))


class _MemoisedTyping:
    """Numba resolves `a + b` afresh among hundreds of candidates each time that it meets it."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._resolved: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if isinstance(function, types.Dispatcher):  # or each constant would compile it again
            arguments = tuple(map(unliteral, arguments))
        key = (function, *arguments, *dict(keywords).items())
        if key not in self._resolved:
            self._resolved[key] = self._context.resolve_function_type(function, arguments, keywords)
        return self._resolved[key]


_memoised_typing = cache(_MemoisedTyping)


def _extreme(beats: Callable[[Any, Any], bool]) -> Any:
    def typed(typing_context: Any, *values: Any) -> Any:
        def generate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
            kinds = list(call.args[0])
            return do_minmax(context, builder, kinds, unpack_tuple(builder, arguments[0]), beats)

        kinds = [unliteral(value) for value in values]
        return typing_context.unify_types(*kinds)(StarArgTuple.from_types(kinds)), generate

    return intrinsic(typed)


_EXTREMES = {min: _extreme(operator.lt), max: _extreme(operator.gt)}


@register_pass(mutates_CFG=False, analysis_only=False)
class _InlineExtremes(FunctionPass):
    """`min` and `max` of numbers as a comparison. Numba compiles a function for each mix."""

    _name = "navsim_inline_extremes"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for call in block.find_exprs("call"):
                callee = guard(get_definition, state.func_ir, call.func)
                if isinstance(callee, ir.Global) and len(call.args) > 1:
                    callee.value = _EXTREMES.get(callee.value, callee.value)
        return False


@register_pass(mutates_CFG=False, analysis_only=False)
class _LinkHelper(FunctionPass):
    _name = "navsim_link_helper"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        state.library.finalize()
        state.targetctx.insert_user_function(state.library, state.cr.fndesc, [state.library])
        # Callers find a function by its entry point, and a helper has none but its library.
        state.cr = state.cr._replace(entry_point=state.library)
        return False


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name = "navsim_lowering"
    lowering_class = KernelLower


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    _InlineExtremes,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class KernelCompiler(CompilerBase):
    library_class: type[Library] = KernelLibrary
    passes: tuple[Any, ...] = _PASSES

    def define_pipelines(self) -> list[PassManager]:
        state = self.state
        state.typingctx = _memoised_typing(state.typingctx)
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        manager = PassManager("navsim")
        for each in self.passes:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class HelperCompiler(KernelCompiler):
    library_class = HelperLibrary
    passes = (*_PASSES, _LinkHelper)

    def define_pipelines(self) -> list[PassManager]:
        self.state.flags.no_compile = True
        return super().define_pipelines()
