"""Nested dissection by METIS.

METIS holds the GIL, cannot be interrupted, and takes over SIGTERM while it runs. So a large graph
is ordered by a child process, which runs this file and needs nothing else of navsim.
"""

import sys

import numpy as np


def dissection_ranks(first: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Each node's place in the order of contraction, for a symmetric graph with no loops."""
    import pymetis

    graph = pymetis.CSRAdjacency(first.astype(np.int64), neighbours.astype(np.int64))
    return np.array(pymetis.nested_dissection(graph)[1], np.int32)


if __name__ == "__main__":
    with np.load(sys.stdin.buffer) as given:
        sys.stdout.buffer.write(dissection_ranks(**given).tobytes())
