"""The priority queue of kernels: an indexed 4-ary min-heap, with decrease-key.

`heap` is an array of `Entry`, whose first `size` rows are in use; `heap[0]` is the least. The
caller keeps `size`, and each operation returns the new one. `nodes` is the caller's own record
array, with a `slot: Int32` field in which the heap notes each node's row. It lies there because a
search has just read that node, so it is in the processor's cache.
"""

from navcore.arrays import Record, Records
from navcore.kernels.jit import inline

NOT_QUEUED = -1
"""The `slot` of a node that is not in the heap."""
_FANOUT = 4
"""Half the depth of a binary heap, and four children take up one cache line's worth of memory."""


class Entry(Record):
    key: float
    node: int


@inline
def empty_size() -> int:
    """Zero, as a plain integer. A literal 0 would have Numba compile every operation twice."""
    return len(range(0))


@inline
def push(heap: Records, nodes: Records, size: int, node: int, key: float) -> int:
    """Add a node that is not in the heap, whatever its `slot` holds."""
    _sift_up(heap, nodes, size, node, key)
    return size + 1


@inline
def push_or_decrease(heap: Records, nodes: Records, size: int, node: int, key: float) -> int:
    """Add a node whose `slot` is NOT_QUEUED, or give a queued one a key that is no higher."""
    slot = nodes[node].slot + 0
    if slot == NOT_QUEUED:
        slot, size = size, size + 1
    _sift_up(heap, nodes, slot, node, key)
    return size


@inline
def pop(heap: Records, nodes: Records, size: int) -> tuple[int, int]:
    """Remove the node of least key from a heap that is not empty. Returns it and the new size."""
    first, size = heap[0].node, size - 1
    nodes[first].slot = NOT_QUEUED
    key, node, slot = heap[size].key, heap[size].node, empty_size()
    while slot * _FANOUT + 1 < size:
        least = slot * _FANOUT + 1
        for child in range(least + 1, min(least + _FANOUT, size)):
            least = child if heap[child].key < heap[least].key else least
        if heap[least].key >= key:
            break
        _put(heap, nodes, slot, heap[least].node, heap[least].key)
        slot = least
    if size > 0:
        _put(heap, nodes, slot, node, key)
    return first, size


@inline
def _sift_up(heap: Records, nodes: Records, slot: int, node: int, key: float) -> None:
    while slot > 0:
        parent = (slot - 1) // _FANOUT
        if heap[parent].key <= key:
            break
        _put(heap, nodes, slot, heap[parent].node, heap[parent].key)
        slot = parent
    _put(heap, nodes, slot, node, key)


@inline
def _put(heap: Records, nodes: Records, slot: int, node: int, key: float) -> None:
    heap[slot].key, heap[slot].node = key, node
    nodes[node].slot = slot
