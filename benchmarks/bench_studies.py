"""Studies: two jobs against one, and what a run costs beyond its own work."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, cpu_clock_s, cpu_seconds, wall_seconds
from navsim.logs.cycle.driving import drive_trace
from navsim.logs.trace import Trace
from navsim.studies.running import run_study

TERRAIN = Path(__file__).parents[1] / "examples" / "jacksboro.tif"
RUNS = 24
SHORT_RUNS = 2000
FLEET = f"""
terrain: {{file: {TERRAIN}, window: [-84.2, 36.56, -84.12, 36.62]}}
duration: 240
fleet: [{{vehicle: hmmwv, plant: planar, random: {{count: 45}}}}]
"""


def _study(folder: Path, text: str) -> Path:
    path = folder / "study.yaml"
    path.write_text(text)
    return path


def _two_jobs(folder: Path) -> Figure:
    """The whole study: checking, starting the workers, the runs, the tables and the report."""
    (folder / "fleet.yaml").write_text(FLEET)
    run_study(_study(folder, "base: fleet.yaml"), overwrite=True)  # compiles
    path = _study(folder, f"base: fleet.yaml\nrepeats: {RUNS}")
    before_s = cpu_clock_s()
    one_s = wall_seconds(lambda: run_study(path, jobs=1, overwrite=True), repeats=1)
    run_s = (cpu_clock_s() - before_s) / RUNS
    two_s = wall_seconds(lambda: run_study(path, jobs=2, overwrite=True), repeats=1)
    detail = f"{RUNS} runs of {run_s:.1f} CPU s: {one_s:.1f} s against {two_s:.1f} s"
    return Figure("study, two jobs over one", one_s / two_s, "x", detail, at_least=1.6)


def _overhead(folder: Path) -> Figure:
    (folder / "trace.csv").write_text("time_s,speed_mps\n0,0\n10,10\n")
    path = _study(folder, f"base: {{cycle: trace.csv, vehicle: sedan}}\nrepeats: {SHORT_RUNS}")
    before_s = cpu_clock_s()
    run_study(path, jobs=1, overwrite=True)
    spent_s = cpu_clock_s() - before_s
    detail = f"{SHORT_RUNS:,} runs of a two-row trace, start and report included"
    return Figure("study, cost of a run", 1000 * spent_s / SHORT_RUNS, "CPU ms", detail)


def _cycle_rate() -> Figure:
    rows = 1_000_000
    trace = Trace.from_arrays(range(rows), [10 + row % 20 / 10 for row in range(rows)])
    seconds = cpu_seconds(lambda: drive_trace(trace, "sedan"))
    return Figure("cycle, rows driven", rows / seconds, "a second")


def run() -> Iterator[Figure]:
    yield _cycle_rate()
    with tempfile.TemporaryDirectory() as folder:
        yield _overhead(Path(folder))
        yield _two_jobs(Path(folder))
