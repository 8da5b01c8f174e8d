"""The `navsim` command. Its modules import lazily, so that `--help` loads no Numba or GDAL."""

import atexit
import gc
import signal

import typer

from service.cli.command import as_command, show_version
from service.cli.commands import demo, knobs, serve, shipped, warm
from service.cli.commands.episodes import render, replay, run, study, table, view
from service.cli.commands.maps import dispatch, match, matrix, roads, route, terrain
from service.cli.commands.vehicles import cycle, fit, links, manoeuvre, tyre

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

COMMANDS = (
    demo.demo,
    shipped.examples,
    terrain.terrain,
    roads.roads,
    route.route,
    matrix.matrix,
    matrix.reach,
    dispatch.dispatch,
    run.run,
    run.cosim,
    replay.replay,
    view.view,
    render.render,
    table.table,
    cycle.cycle,
    match.match,
    fit.fit,
    study.study,
    manoeuvre.manoeuvre,
    tyre.tyre,
    knobs.knobs,
    serve.serve,
    warm.warm,
    shipped.proto,
    links.udp,
    links.fmu,
)

app = typer.Typer(
    help="Terrain-aware fleet navigation: least-energy routes, vehicle dynamics and traffic.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.callback()(show_version)
for _command in COMMANDS:
    app.command()(as_command(_command))


def main() -> None:
    # Numba's imports make a great many lasting objects. Searching them for garbage again and
    # again, and once more at exit, is much of a short command's time.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Stopping as on Ctrl-C keeps what was recorded, and removes scratch files and locks.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app(prog_name="navsim")
