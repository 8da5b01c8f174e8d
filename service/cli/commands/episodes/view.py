"""`navsim view`."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from navcore.errors import InputError
from navcore.io.inputs import input_path, locate
from navsim.maps.spec import MapSpec
from service.cli.commands.episodes.run import RunFlags
from service.cli.console import tell
from service.cli.groups import MapFlags, QueryFlags

if TYPE_CHECKING:
    from service.grpc.client.connection import Client
    from service.grpc.client.maps import RemoteMap
    from service.http.viewer.subjects import Subject

EPISODE_SUFFIXES = (".yaml", ".yml", ".sumocfg", ".xosc")
RECORDING_SUFFIXES = (".navrec", ".rec")
CHOSEN_ON_THE_PAGE = (
    "--vehicle", "--objective", "--time-weight", "--payload", "--charge", "--alternatives",
)  # fmt: skip


@dataclass(frozen=True)
class SubjectFlags(MapFlags):
    paths: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="A recording; a map, as for `route`; or an episode .yaml, .sumocfg or .xosc.",
        ),
    ]
    live: Annotated[
        bool, Option("--live", help="FILE is the id of a live episode on the --server.")
    ] = False
    cosim: Annotated[bool, Option("--cosim", help="Run a .sumocfg in a real SUMO.")] = False


def view(
    source: SubjectFlags,
    asked: QueryFlags,
    run: RunFlags,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="On loopback; by default a free one.")
    ] = 0,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the page's address.")
    ] = False,
    as_json: bool = False,
) -> None:
    """Show a recording, a live episode or a map in the browser."""
    from service.http.viewer.server import ViewerServer

    with ExitStack() as stack:
        server = stack.enter_context(ViewerServer(_open(source, asked, run, stack), port))
        stopping = _stop_signal()
        print(json.dumps({"url": server.url}) if as_json else server.url, flush=True)
        tell("Open that address in a browser on this machine. Ctrl-C stops the viewer.")
        if not no_browser:
            _open_browser(server.url)
        stopping.wait()


def _open(source: SubjectFlags, asked: QueryFlags, run: RunFlags, stack: ExitStack) -> "Subject":
    from service.http.viewer import subjects

    path, kind = source.paths[0], _kind(source)
    _refuse_unused(kind, source, run)
    title = Path(path).name or path
    query = None if asked == QueryFlags(type(asked.options)()) else asked.query()
    if kind == "recording":
        return subjects.recording_subject(path, query)
    client = stack.enter_context(source.remote.connect()) if source.remote.server else None
    if kind == "map":
        subject = subjects.map_subject(title, source.local(), query)
        remote = _served_map(client, source.spec) if client else None
        arguments = route_arguments(sys.argv[2:])
        return replace(subject, remote=remote, arguments=arguments, vehicle_flag=asked.vehicle)
    if client and source.live:
        return stack.enter_context(subjects.served_subject(path, client.get_episode(path), query))
    options = run.options(source.dem[0] if source.dem else None, source.terrain, asked.options)
    loader = "cosim" if source.cosim else None
    if client:
        served = stack.enter_context(client.create_episode(path, options, loader=loader))
        return stack.enter_context(subjects.served_subject(title, served, query))
    from navsim.loading import open_episode

    episode = open_episode(path, options, loader=loader)
    return stack.enter_context(subjects.episode_subject(title, episode, query))


def _served_map(client: "Client", spec: MapSpec) -> "Callable[[Sequence[str]], RemoteMap]":
    plain = client.open_map(spec)
    return lambda no_go: client.open_map(spec, no_go=[*spec.no_go, *no_go]) if no_go else plain


def route_arguments(typed: list[str]) -> tuple[str, ...]:
    """What was typed after `view`, less its own flags and those that the page chooses."""
    kept, words = [], iter(typed)
    for word in words:
        flag, has_value, _ = word.partition("=")
        if flag in ("--port", *CHOSEN_ON_THE_PAGE):
            if not has_value:
                next(words)
        elif flag not in ("--no-browser", "--json"):
            kept.append(word)
    return tuple(kept)


def _kind(source: SubjectFlags) -> str:
    from navsim.recording.blocks import SIGNATURE

    path = source.paths[0]
    if source.live:
        if not source.remote.server:
            raise InputError("--live watches an episode on a server; add --server HOST:PORT")
        return "live episode"
    if locate(path).is_dir():
        return "map"
    with input_path(path).open("rb") as file:
        if file.read(len(SIGNATURE)) == SIGNATURE or path.lower().endswith(RECORDING_SUFFIXES):
            return "recording"
    return "episode file" if path.lower().endswith(EPISODE_SUFFIXES) else "map"


def _refuse_unused(kind: str, source: SubjectFlags, run: RunFlags) -> None:
    """A flag that would change nothing is a misunderstanding."""
    layers = source.landcover or source.landcover_table or source.surface or source.no_go
    heights = source.dem or source.terrain != type(source.terrain)()
    given = [
        (len(source.paths) > 1, "a second file", ["map"]),
        (len(source.dem or ()) > 1, "a second --dem", ["map"]),
        (layers, "--landcover, --surface or --no-go", ["map"]),
        (
            source.tracks or source.soil or source.sea != "auto",
            "--tracks, --soil or --sea",
            ["map"],
        ),
        (heights, "--dem or a raster's options", ["map", "episode file"]),
        (run != RunFlags() or source.cosim, "the options of a run", ["episode file"]),
        (source.remote.server, "--server", ["map", "episode file", "live episode"]),
    ]
    for is_given, what, kinds in given:
        if is_given and kind not in kinds:
            raise InputError(f"{source.paths[0]}: this {kind} does not take {what}; leave it out")


def _stop_signal() -> threading.Event:
    """Set by the first Ctrl-C or SIGTERM; a second one ends the process at once."""
    stopping = threading.Event()

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    return stopping


def _open_browser(url: str) -> None:
    """Without a screen, a text browser would take over the terminal."""
    import webbrowser

    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
