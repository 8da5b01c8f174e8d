"""What all commands share: `--json`, `--threads`, progress, and how errors end the program."""

import functools
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Signature
from typing import Annotated, Any

import typer

from navcore.errors import CancelledError, NavsimError
from navcore.io.output.json_values import json_ready
from navcore.io.output.protection import protecting_inputs
from navcore.kernels.threads import set_threads
from service.cli.console import reporting, tell
from service.cli.flags import expand, keyword


@dataclass(frozen=True)
class Report:
    """A command's result: `data` with `--json`, and otherwise `text`."""

    data: dict[str, Any]
    text: str
    exit_status: int = 0


_SHARED = [
    keyword(
        "as_json", Annotated[bool, typer.Option("--json", help="Print one JSON object.")], False
    ),
    keyword(
        "threads",
        Annotated[int | None, typer.Option(metavar="N", help="Use at most this many threads.")],
        None,
    ),
]


def as_command(function: Callable[..., Report | None]) -> Callable[..., None]:
    """A function for typer. Arguments that are groups of flags are spread out; see `expand`.

    A command that prints before it ends may declare `as_json`, to be told of `--json`.
    """
    parameters, gather = expand(function)

    @functools.wraps(function)
    def command(as_json: bool, threads: int | None, **flags: Any) -> None:
        try:
            set_threads(threads)
            with reporting(), protecting_inputs():
                report = function(**gather({**flags, "as_json": as_json}))
        except NavsimError as error:
            tell(f"error: {error}")
            raise typer.Exit(error.exit_status) from None
        except MemoryError:
            tell("error: out of memory; use a smaller map (--window, --cell-size) or fleet")
            raise typer.Exit(NavsimError.exit_status) from None
        except KeyboardInterrupt:
            tell("interrupted")
            raise typer.Exit(CancelledError.exit_status) from None
        if report:
            _print(json.dumps(json_ready(report.data)) if as_json else report.text)
            raise typer.Exit(report.exit_status)

    every = [*(parameter for parameter in parameters if parameter.name != "as_json"), *_SHARED]
    vars(command)["__signature__"] = Signature(every)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
    del command.__wrapped__
    return command


def _print(text: str) -> None:
    try:
        if text:
            typer.echo(text)
    except BrokenPipeError:  # as under `head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"navsim {version('navsim-fleet')}")
        raise typer.Exit


def show_version(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Only declares `--version`, which acts through its callback."""
