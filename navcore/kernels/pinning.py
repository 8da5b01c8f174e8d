"""Calls the kernels of a tick without Numba's dispatch.

To choose a kernel's compiled form, Numba works out the type of every array in its arguments at
each call. With bundles of records that takes 10 microseconds, and the call itself takes one.
"""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class PinnedCalls:
    """For one simulation, which gives each kernel arguments of the same types in every tick.

    Only the first call of a kernel is checked, so pass no array whose type a user could change.
    """

    def __init__(self) -> None:
        self._code: dict[int, Callable[..., Any]] = {}

    def call(self, kernel: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        if code := self._code.get(id(kernel)):
            return code(*arguments)
        result = kernel(*arguments)
        # If it has just one compiled form, that is the one which has been called.
        forms = list(getattr(kernel, "overloads", {}).values())
        self._code[id(kernel)] = forms[0].entry_point if len(forms) == 1 else kernel
        return result
