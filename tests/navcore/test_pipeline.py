"""Our shortened compiler gives what Python gives."""

import math
import os
import subprocess
import sys
from typing import Annotated

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.arrays import Floats, Int8, Record, aligned_zeros
from navcore.kernels import linked_jit
from navcore.kernels.intrinsics import prefetch_fields
from navcore.kernels.jit import formula, inline, kernel, stage

NUMBERS = st.floats() | st.integers(-(2**50), 2**50)


@kernel
def extremes(a, b, c):
    return min(a, b, c), max(a, b, c), max(a, 0), min((b, c))


@kernel
def swap(line, table, i, j):
    line[i], table[i, j] = table[i, j], line[i]
    table[j][i] += 1


@formula
def drag(speed):
    return 0.4 * speed**2 + speed // 3 - speed % 2


@inline
def scaled(value, factors):
    if factors is None:
        return value
    return value * factors[0]


@stage
def total(values, factors):
    result = 0
    for value in values:
        result += scaled(drag(value), factors)
    return result


@kernel
def totals(values):
    return total(values, None), total(values[1:], values)


@given(NUMBERS, st.floats(), st.floats())
def test_min_and_max_treat_nan_and_mixed_kinds_as_python_does(a, b, c):
    np.testing.assert_array_equal(extremes(a, b, c), extremes.py_func(a, b, c))


@pytest.mark.parametrize("view", [np.asarray, np.transpose])
@given(st.integers(-4, 3), st.integers(-4, 3))
def test_elements_are_those_that_numpy_finds(view, i, j):
    def arrays():
        return np.arange(4, dtype=np.int32), view(np.arange(16.0).reshape(4, 4) + 10.5)

    ours, theirs = arrays(), arrays()
    swap(*ours, i, j)
    swap.py_func(*theirs, i, j)
    np.testing.assert_equal(ours, theirs)


def test_a_narrow_unsigned_index_does_not_count_from_the_end():
    line, table = np.zeros(300, np.int32), np.full((300, 300), 7.0)
    swap(line, table, np.uint8(200), np.uint8(130))
    assert np.flatnonzero(line).tolist() == [200]
    assert (table[200, 130], table[130, 200]) == (0, 8)


def test_helpers_and_formulas_give_pythons_sums():
    values = np.array([2.5, -7.0, 11.0])
    expected = sum(map(drag, values)), 2.5 * sum(map(drag, values[1:]))
    assert all(map(math.isclose, totals(values), expected))


def test_a_helper_compiled_by_one_process_serves_another_kernel_in_the_next(tmp_path):
    (tmp_path / "shapes.py").write_text(
        "from navcore.kernels.jit import inline, kernel, stage\n"
        "@inline\ndef square(x):\n    return x * x\n"
        "@stage\ndef cube(x):\n    return square(x) * x\n"
        "@kernel\ndef one(x):\n    return cube(x) + 1\n"
        "@kernel\ndef two(x):\n    return cube(x) + 2\n"
    )

    def run(name):
        program = f"from shapes import *; print({name}(3), sum(cube.stats.cache_hits.values()))"
        env = {**os.environ, "NAVSIM_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=env)

    assert [run(name).split() for name in ("one", "two")] == [[b"28", b"0"], [b"29", b"1"]]


def test_a_kernel_from_the_cache_serves_one_that_is_compiled_later(tmp_path):
    (tmp_path / "shapes.py").write_text(
        "from navcore.kernels.jit import kernel\n"
        "@kernel\ndef cube(x):\n    if x < 0:\n        raise ValueError('negative')\n"
        "    return x**3, x\n"
        "@kernel\ndef more(x):\n    return cube(x)[0] + 1\n"
    )

    def run(call):
        program = (
            f"from shapes import *\ntry: print({call})\nexcept ValueError as error: print(error)\n"
            "print(sum(cube.stats.cache_hits.values()))"
        )
        env = {**os.environ, "NAVSIM_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-Bc", program]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).split()

    assert run("cube(3)[0]") == ["27", "0"]
    assert run("cube(2)[0], more(3)") == ["8", "28", "1"]
    assert run("more(-1)") == ["negative", "0"]


@inline
def element(values, row):
    return values[row]


@linked_jit.kernel
def linked_and_plain(values, row):
    return values[row], element(values, row)


@pytest.mark.skipif(numba.config.BOUNDSCHECK, reason="it would raise instead")
def test_only_a_linked_function_does_not_count_from_the_end():
    assert linked_and_plain(np.arange(5.0)[2:], -1) == (1, 4)


class Padded(Record, whole_lines=True):
    first: float
    middle: Annotated[Floats, 8]
    last: Int8


@kernel
def sum_ends(rows):
    total = 0.0
    for row in range(len(rows)):
        prefetch_fields(rows, row + 10**9, "first", "last")
        total += rows[row].first + rows[row].last
    return total


@pytest.mark.parametrize("count", [0, 3, 20_000])
def test_padded_rows_begin_on_cache_lines_and_any_row_may_be_prefetched(count):
    rows = aligned_zeros(count, Padded.dtype)
    assert (rows.ctypes.data % 64, rows.itemsize, len(rows)) == (0, 128, count)
    rows["first"], rows["last"] = 0.5, 2
    assert sum_ends(rows) == 2.5 * count
