"""The decorators for compiled code.

Kernels are serial and release the GIL; `threads` spreads them over cores. They are built
without reference counting, which would otherwise cost two atomic operations per array each time
a bundle is passed to a helper. So a kernel cannot create or return arrays: Python hands it its
outputs and scratch space.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from navcore.kernels.jit_cache import HelperCache, KernelCache
from navcore.kernels.pipeline import HelperCompiler, KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])

# No fast-math: results must repeat exactly, and NaN marks voids.
_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_HELPER = {**_COMMON, "no_cpython_wrapper": True, "pipeline_class": HelperCompiler}
_formulas: list[Any] = []


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    compiled: Any = _compile(function, KernelCache, pipeline_class=KernelCompiler, **_COMMON)
    if compiled is function:
        return function
    unclaimed = compiled.compile

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock, compiled._cache.claim(signature, compiled.targetctx.codegen()):
            return unclaimed(signature)

    compiled.compile = compile_once
    compiled._compilation_chain_init_hook = lambda: None  # it searches all packages for plug-ins
    return cast(F, compiled)


def stage(function: F) -> F:
    """Compile a larger helper that only kernels call; the optimiser decides on inlining."""
    return _compile_helper(function)


def inline(function: F) -> F:
    """Compile a small helper that only kernels call, always inlined."""
    return _compile_helper(function, forceinline=True)


def formula(function: F) -> F:
    """Mark a scalar function that kernels inline and that Python runs as it is written."""
    helper: Any = inline(function)
    if helper is not function:
        helper.typingctx.insert_global(function, numba.typeof(helper))
        _formulas.append(helper)  # Numba refers to it only weakly
    return function


def _compile(function: F, cache: type[KernelCache], **options: Any) -> F:
    compiled = numba.njit(**options)(function)
    if compiled is not function:  # NUMBA_DISABLE_JIT hands the function back
        compiled._cache = cache(function)
    return cast(F, compiled)


def _compile_helper(function: F, **options: bool) -> F:
    """Leave out the Python wrapper, which takes longer to compile than most helpers do."""
    helper: Any = _compile(function, HelperCache, **_HELPER, **options)

    def refuse(*arguments: object) -> None:
        raise TypeError(f"{function.__name__} can only be called from a kernel")

    def keep_for_kernels(compiled: Any) -> None:
        helper.overloads[tuple(compiled.signature.args)] = compiled

    # Left alone, Numba would jump to the missing wrapper and crash.
    helper._compile_for_args, helper.add_overload = refuse, keep_for_kernels
    return cast(F, helper)
