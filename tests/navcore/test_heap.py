"""The kernels' priority queue against the standard library's."""

import heapq

import numpy as np
import pytest

from navcore.arrays import Int32, Record
from navcore.kernels.heap import NOT_QUEUED, Entry, empty_size, pop, push, push_or_decrease
from navcore.kernels.jit import kernel

POP = -1


class Node(Record):
    slot: Int32


@kernel
def _play(heap, nodes, moves, keys, popped):
    size, count = empty_size(), 0
    for step in range(len(moves)):
        if moves[step] == POP:
            popped[count], size = pop(heap, nodes, size)
            count += 1
        else:
            size = push_or_decrease(heap, nodes, size, moves[step], keys[step])
    return size


@kernel
def _sort(heap, nodes, keys, order):
    size = empty_size()
    for node in range(len(keys)):
        size = push(heap, nodes, size, node, keys[node])
    for row in range(len(keys)):
        order[row], size = pop(heap, nodes, size)


@pytest.mark.parametrize("count", [1, 2, 5, 6, 40, 500])
def test_pushes_decreases_and_pops_agree_with_heapq(count):
    random = np.random.default_rng(count)
    reference, queued, moves, expected = [], {}, [], []
    for _ in range(4000):
        if queued and random.random() < 0.3:
            key, node = heapq.heappop(reference)
            while queued.get(node) != key:  # heapq keeps what a decrease has replaced
                key, node = heapq.heappop(reference)
            del queued[node]
            moves.append((POP, 0.0))
            expected.append(node)
        else:
            node = int(random.integers(count))
            queued[node] = queued.get(node, 10.0) - 5.0 * random.random()
            heapq.heappush(reference, (queued[node], node))
            moves.append((node, queued[node]))

    nodes, popped = Node.zeros(count), np.zeros(len(expected), np.int64)
    nodes["slot"] = NOT_QUEUED
    size = _play(Entry.zeros(count), nodes, *map(np.array, zip(*moves, strict=True)), popped)
    assert popped.tolist() == expected
    assert size == len(queued)
    assert set(np.flatnonzero(nodes["slot"] != NOT_QUEUED)) == set(queued)


def test_equal_and_infinite_keys_all_come_out_in_order():
    keys = np.random.default_rng(0).choice([-np.inf, 0.0, 1.0, 2.0, np.inf], 200)
    order = np.zeros(len(keys), np.int64)
    _sort(Entry.zeros(len(keys)), Node.zeros(len(keys)), keys, order)
    assert sorted(order) == list(range(len(keys)))
    assert keys[order].tolist() == sorted(keys)
