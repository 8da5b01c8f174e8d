"""Writes docs/reference.md from the code. With --check, fails if that would change it."""

import importlib
import sys
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from navcore.limits import Limit
from service.reference import knobs_by_topic

ROOT = Path(__file__).parent.parent
TARGET = ROOT / "docs" / "reference.md"

INTRO = """\
# Reference: settings and limits

This page lists every setting and every limit on the size of inputs. `navsim knobs WORD` searches
the settings, and `navsim COMMAND --help` lists a command's options. `make generate` writes the page
from the code.

A setting has one dotted key, which works in files, with `--set KEY=VALUE`, in a running simulation
and in studies. `N` stands for a position in a list, from 0. The `vehicle.` keys are also those of a
[vehicle file](vehicles.md). The route settings are options of `navsim route`, without their unit:
`speed_mps` is `--speed`. A share, such as a charge or a grade, may be written as `0.1` or `10%`.
"""
LIMITS_INTRO = """\
## Limits

An input past a limit is refused at once: exit status 2, or RESOURCE_EXHAUSTED. Each environment
variable overrides its default.
"""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([("" if c is None else str(c)).replace("|", "\\|") for c in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def all_limits() -> list[Limit]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    limits: set[Limit] = set()
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        for source in (ROOT / package).rglob("*.py"):
            if "= Limit(" in source.read_text(encoding="utf-8"):
                name = ".".join(source.relative_to(ROOT).with_suffix("").parts)
                values = vars(importlib.import_module(name)).values()
                limits.update(value for value in values if isinstance(value, Limit))
    if len({limit.name for limit in limits}) < len(limits):
        raise SystemExit("two different limits share a name")
    return sorted(limits, key=lambda limit: limit.name)


def page() -> str:
    parts = [INTRO]
    for topic, knobs in knobs_by_topic().items():
        rows = ((f"`{k.key}`", k.default, k.unit, k.range, k.description) for k in knobs)
        parts += [f"## {topic}\n", table(("key", "default", "unit", "range", "meaning"), rows)]
    limits = ((f"`{limit.variable}`", f"{limit.default:,}", limit.what) for limit in all_limits())
    return "\n".join([*parts, LIMITS_INTRO, table(("variable", "default", "counts"), limits)])


def main() -> None:
    if "--check" not in sys.argv:
        TARGET.write_text(page(), encoding="utf-8")
    elif TARGET.read_text(encoding="utf-8") != page():
        raise SystemExit("docs/reference.md is out of date; run `make generate`")


if __name__ == "__main__":
    main()
