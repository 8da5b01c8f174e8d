"""Arithmetic on runs: consecutive rows of a table that belong to one row of another."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Ints
from navcore.jobs import current_job

Counts = NDArray[np.integer[Any]]
BATCH_ROWS = 1 << 16


def run_starts(counts: Counts) -> Ints:
    """The first row of each run, for runs laid end to end."""
    return counts.cumsum(dtype=np.int64) - counts


def run_rows(counts: Counts) -> tuple[Ints, Ints]:
    """For each row of runs laid end to end: its run, and its place in that run."""
    run = np.arange(len(counts)).repeat(counts)
    return run, np.arange(len(run)) - run_starts(counts)[run]


def gather_runs(first: Counts, counts: Counts) -> tuple[Ints, Ints]:
    """The rows of the runs that begin at `first`, with the run of each: (run, row)."""
    run, place = run_rows(counts)
    return run, first[run] + place


def distances_along(x_m: Floats, y_m: Floats, counts: Counts) -> Floats:
    """Each vertex's distance from the start of its polyline, for polylines laid end to end."""
    first = run_starts(counts)
    steps = np.zeros(len(x_m))
    steps[1:] = np.hypot(x_m[1:] - x_m[:-1], y_m[1:] - y_m[:-1])
    steps[first] = 0.0
    total = steps.cumsum()
    return total - total[first].repeat(counts)


def to_next(values: Floats) -> Floats:
    """The change from each value to the next; 0 for the last."""
    changes = np.zeros(len(values))
    changes[:-1] = values[1:] - values[:-1]
    return changes


def run_batches(counts: Counts) -> Iterator[tuple[slice, slice]]:
    """Whole runs in batches, so that NumPy's temporaries stay small: (the runs, their rows)."""
    ends, run, row = counts.cumsum(dtype=np.int64), 0, 0
    while run < len(counts):
        current_job().check()
        stop = max(int(np.searchsorted(ends, row + BATCH_ROWS, "right")), run + 1)
        yield slice(run, stop), slice(row, int(ends[stop - 1]))
        run, row = stop, int(ends[stop - 1])
