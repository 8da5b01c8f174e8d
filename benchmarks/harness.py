"""What the benchmarks share. Each `bench_<topic>.py` has a `run()` that yields `Figure`s."""

import os
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    """One measured figure, usually a ratio to a peer on the same work in the same run."""

    name: str
    value: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        verdict = ""
        if self.at_least is not None:
            verdict = f"target >= {self.at_least:g}" + " MISSED" * bool(self.value < self.at_least)
        elif self.at_most is not None:
            verdict = f"target <= {self.at_most:g}" + " MISSED" * bool(self.value > self.at_most)
        notes = "; ".join(filter(None, [verdict, self.detail]))
        value = f"{self.value:,.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        return f"{self.name}: {value} {self.unit}" + (f" ({notes})" if notes else "")


def data_folder() -> Path:
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("NAVSIM_TEST_DATA", default))
    if not folder.is_dir():
        raise SystemExit(f"no reference data in {folder}; set NAVSIM_TEST_DATA")
    return folder


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of `repeats` runs; other load on the machine hardly changes it."""
    return _least(cpu_clock_s, work, repeats)


def cpu_clock_s() -> float:
    """Of this process, and of its children that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + usage.ru_utime + usage.ru_stime


def peak_bytes() -> int:
    """Of this process. `getrusage` would count what its parent held when it was started."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))


def wall_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least elapsed time of `repeats` runs, for threads and for other processes."""
    return _least(time.perf_counter, work, repeats)


def _least(clock: Callable[[], float], work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)
