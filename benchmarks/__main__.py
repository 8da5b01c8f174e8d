"""`python -m benchmarks [topic ...]` runs those benchmarks, or all, on one thread unless stated."""

import importlib
import subprocess
import sys
import time
from pathlib import Path

from navcore.kernels.threads import set_threads

FILES = sorted(Path(__file__).parent.glob("bench_*.py"))
TOPICS = [file.stem.removeprefix("bench_") for file in FILES]


def measure(topic: str) -> None:
    print(f"## {topic}", flush=True)
    set_threads(1)
    start_s = time.perf_counter()
    for figure in importlib.import_module(f"benchmarks.bench_{topic}").run():
        print(figure, flush=True)
    print(f"({topic} took {time.perf_counter() - start_s:.0f} s)", flush=True)


def main() -> None:
    topics = sys.argv[1:] or TOPICS
    if unknown := set(topics) - set(TOPICS):
        raise SystemExit(f"no benchmark '{min(unknown)}'; choose from {', '.join(TOPICS)}")
    if len(topics) == 1:
        return measure(topics[0])
    # A process for each, so that one's memory does not slow the next, nor its failure stop it.
    command = [sys.executable, "-m", "benchmarks"]
    if failed := [topic for topic in topics if subprocess.run([*command, topic]).returncode]:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
