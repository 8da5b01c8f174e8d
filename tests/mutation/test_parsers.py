"""A damaged file gives a finite result or one of our own errors, and junk is never a number."""

import random
import signal
import warnings
from contextlib import contextmanager

import numpy as np
import pytest

from navcore import NavsimError, NavsimWarning
from tests.mutation import damage
from tests.mutation.samples import SAMPLES, lay_out

HANG_S = 120
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.file)


@contextmanager
def hang_guard():
    def stop(*_):
        pytest.fail("the reader hangs")

    before = signal.signal(signal.SIGALRM, stop)
    signal.alarm(HANG_S)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def outcome(sample, path):
    """The numbers, and our own warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        numbers = [np.ravel(np.asarray(part, float)) for part in sample.use(path)]
    said = {str(each.message) for each in caught if each.category is NavsimWarning}
    return np.concatenate([[], *numbers]), said


def check_mutant(sample, path, harm, clean):
    try:
        with hang_guard():
            numbers, said = outcome(sample, path)
    except NavsimError as error:
        assert 15 < len(str(error)) < 2000  # noqa: PT017 (an error is only one right outcome)
        return
    assert np.isfinite(numbers).all()
    if harm is damage.not_a_number and said <= clean[1]:
        assert np.array_equal(numbers, clean[0]), "junk changed the result without a word"


def check_mutants(sample, folder, seeds):
    lay_out(folder)
    path = folder / sample.file
    original, clean = path.read_bytes(), outcome(sample, path)
    assert len(clean[0])
    kinds = damage.BINARY_DAMAGE if b"\0" in original else damage.TEXT_DAMAGE
    for seed in seeds:
        harm = kinds[seed % len(kinds)]
        path.write_bytes(harm(original, random.Random(seed)))
        try:
            check_mutant(sample, path, harm, clean)
        except BaseException as error:
            error.add_note(f"{harm.__name__}, seed {seed}; the file is {path}")
            raise


@each_sample
def test_a_few_mutants(sample, tmp_path):
    check_mutants(sample, tmp_path, range(30))


@pytest.mark.validate
@each_sample
def test_many_mutants(sample, tmp_path):
    check_mutants(sample, tmp_path, range(30, 600))
