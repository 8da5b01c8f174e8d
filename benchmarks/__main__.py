"""`python -m benchmarks [topic ...]` runs those benchmarks, or all, on one thread unless stated."""

import importlib
import sys
from pathlib import Path

from navcore.kernels.threads import set_threads


def main() -> None:
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    known = [file.stem.removeprefix("bench_") for file in files]
    for topic in sys.argv[1:] or known:
        if topic not in known:
            raise SystemExit(f"no benchmark '{topic}'; choose from {', '.join(known)}")
        print(f"## {topic}", flush=True)
        set_threads(1)
        for figure in importlib.import_module(f"benchmarks.bench_{topic}").run():
            print(figure, flush=True)


if __name__ == "__main__":
    main()
