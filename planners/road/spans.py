"""Parts of edges, as closures and users' surfaces cover them. Their tables are sorted by edge and
then along it, and their rows do not overlap."""

from navcore.arrays import Record, Records
from navcore.kernels.jit import inline


class EdgeSpan(Record):
    edge: int
    start: float
    end: float
    """Shares of the edge's length."""


class Patch(Record):
    """An `EdgeSpan` with a surface of its own. NaN leaves a value to the road."""

    edge: int
    start: float
    end: float
    speed_mps: float
    rolling: float
    grip: float


@inline
def first_span(spans: Records, edge: int) -> int:
    """The row at which an edge's spans begin, or would."""
    low, high = 0, len(spans)
    while low < high:
        middle = (low + high) >> 1
        if spans[middle].edge < edge:
            low = middle + 1
        else:
            high = middle
    return low
