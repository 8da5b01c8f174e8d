"""`navsim replay`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

from service.cli.command import Report
from service.cli.console import printable

CHECK_FAILED = 1


def replay(
    recording: Annotated[str, Argument(metavar="REC", help="A file from `navsim run --record`.")],
) -> Report:
    """Run a recording again, and say where it first differs."""
    from navsim.recording import replaying

    result = replaying.replay(recording)
    if result.matches:
        return Report(asdict(result), f"matches over {result.ticks:,} ticks (hash {result.hash})")
    vehicle = printable(f", first for '{result.first_vehicle}'") if result.first_vehicle else ""
    text = f"differs from tick {result.first_tick} ({result.first_time_s:g} s){vehicle}"
    return Report(asdict(result), text, CHECK_FAILED)
