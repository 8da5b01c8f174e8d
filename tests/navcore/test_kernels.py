import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore import CancelledError
from navcore.jobs import Job, current_job
from navcore.kernels.intrinsics import is_cancelled
from navcore.kernels.jit import kernel
from navcore.kernels.pinning import PinnedCalls
from navcore.kernels.threads import map_items, run_ranges, set_threads


@kernel
def spin(flag):
    while not is_cancelled(flag):
        pass


@kernel
def doubled(values):
    return 2 * values[0]


def test_the_cache_is_used_and_notices_a_constant_in_another_file(tmp_path):
    shutil.copytree(Path(navcore.__file__).parent, tmp_path / "navcore")
    (tmp_path / "navcore/user.py").write_text(
        "from navcore.constant import G\nfrom navcore.kernels.jit import kernel\n"
        "@kernel\ndef weight(mass):\n    return mass * G\n"
    )
    program = "from navcore.user import weight as w; print(w(2), sum(w.stats.cache_hits.values()))"

    def run(gravity):
        (tmp_path / "navcore/constant.py").write_text(f"G = {gravity}\n")
        env = {**os.environ, "NAVSIM_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": "."}
        return subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=env)

    assert [run(g).split() for g in (9, 9, 4)] == [[b"18", b"0"], [b"18", b"1"], [b"8", b"0"]]

    def kept():
        return set((tmp_path / "cache").rglob("*.bin"))

    before = kept()
    os.utime(old := min(before), (0, 0))
    run(5)
    assert len(kept()) == len(before) == 2
    assert before - kept() == {old}


def test_a_helper_refuses_a_call_from_python():
    with pytest.raises(TypeError, match="only be called from a kernel"):
        is_cancelled(Job().flag)


def test_pinned_calls_reach_the_form_compiled_for_their_own_types():
    first, second = PinnedCalls(), PinnedCalls()
    assert [first.call(doubled, np.full(1, n)) for n in (1, 2)] == [2, 4]
    assert [second.call(doubled, np.full(1, n)) for n in (0.25, 1.25)] == [0.5, 2.5]
    assert first.call(doubled, np.full(1, 3)) == 6


def test_cancelling_stops_a_running_kernel():
    with Job().active() as job:
        threading.Timer(0.05, job.cancel).start()
        with pytest.raises(CancelledError):
            map_items(lambda _: spin(current_job().flag), range(3))


def test_ctrl_c_stops_a_running_kernel():
    def interrupted(_):
        main = threading.main_thread().ident
        threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT)).start()
        spin(current_job().flag)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            map_items(interrupted, [0])
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("threads", [1, 3])
def test_work_is_done_once_and_in_order(threads):
    set_threads(threads)
    visits = np.zeros(1000)
    run_ranges(lambda start, stop: np.add.at(visits, slice(start, stop), 1), 1000, grain=10)
    assert (visits == 1).all()
    assert map_items(str, range(50)) == [str(n) for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        map_items(lambda n: 1 / n, range(-5, 5))
