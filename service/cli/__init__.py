"""The `navsim` command. Its modules import lazily, so that `--help` loads no Numba or GDAL."""

import atexit
import gc
import signal
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from service.cli.command import as_command, show_version

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

COMMANDS = {
    "demo": "demo",
    "examples": "shipped",
    "terrain": "maps.terrain",
    "roads": "maps.roads",
    "route": "maps.route",
    "matrix": "maps.matrix",
    "reach": "maps.matrix",
    "dispatch": "maps.dispatch",
    "run": "episodes.run",
    "cosim": "episodes.run",
    "replay": "episodes.replay",
    "view": "episodes.view",
    "render": "episodes.render",
    "table": "episodes.table",
    "cycle": "vehicles.cycle",
    "match": "maps.match",
    "fit": "vehicles.fit",
    "study": "episodes.study",
    "manoeuvre": "vehicles.manoeuvre",
    "tyre": "vehicles.tyre",
    "knobs": "knobs",
    "serve": "serve",
    "warm": "warm",
    "proto": "shipped",
    "udp": "vehicles.links",
    "fmu": "vehicles.links",
}
"""The module in `commands` that has a function of that name."""
_STYLE: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


class _LazyGroup(TyperGroup):
    """Imports and builds only the command that is named."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # a slip is held against all
            module, alone = (
                import_module(f"service.cli.commands.{COMMANDS[name]}"),
                typer.Typer(**_STYLE),
            )
            alone.command()(as_command(getattr(module, name)))
            self.commands[name] = typer.main.get_command(alone)
        return self.commands.get(cmd_name)


app = typer.Typer(
    cls=_LazyGroup,
    help="Terrain-aware fleet navigation: least-energy routes, vehicle dynamics and traffic.",
    no_args_is_help=True,
    **_STYLE,
)
app.callback()(show_version)


def main() -> None:
    # Numba's imports make a great many lasting objects. Searching them for garbage again and
    # again, and once more at exit, is much of a short command's time.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Stopping as on Ctrl-C keeps what was recorded, and removes scratch files and locks.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app(prog_name="navsim")
