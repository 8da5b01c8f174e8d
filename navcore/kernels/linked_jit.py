"""The decorators of `jit`, for tables whose rows name each other, with -1 for none.

In these functions a negative index does not count from the end. That spares each look-up three
instructions, and lets `NUMBA_BOUNDSCHECK=1` find one of a row that is not there.
"""

from navcore.kernels import jit
from navcore.kernels.jit import F


def kernel(function: F) -> F:
    return jit.kernel(_marked(function))


def stage(function: F) -> F:
    return jit.stage(_marked(function))


def inline(function: F) -> F:
    return jit.inline(_marked(function))


def _marked(function: F) -> F:
    vars(function)["indexes_from_end"] = False
    return function
