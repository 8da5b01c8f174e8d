"""`navsim run` and `navsim cosim`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from navcore.errors import InputError
from navcore.io.output.files import check_distinct, reserving
from navsim.options import EpisodeOptions
from plant.environment import EnvironmentKeys
from service.cli.command import Report
from service.cli.commands.episodes.distribution import has_many_runs, run_all
from service.cli.console import pairs
from service.cli.groups import ServerFlags
from terrain.options import TerrainOptions

if TYPE_CHECKING:
    from navsim.control.plugins import ControllerEntry

ControllerFlag = Annotated[
    list[str] | None,
    Option(
        "--controller",
        metavar="ENTITY=FILE.py:NAME",
        help="Drive an entity with a function or a class of your own, or a FILE.fmu; repeatable.",
    ),
]


def _file(description: str) -> Any:
    return Option(metavar="FILE", help=description)


@dataclass(frozen=True)
class RunFlags:
    seed: Annotated[int | None, Option(metavar="N", help="The seed of everything random.")] = None
    dt: Annotated[float | None, Option(metavar="s", help="The length of a tick.")] = None
    duration: Annotated[float | None, Option(metavar="s", help="Stop after this long.")] = None
    plant: Annotated[
        str | None,
        Option(metavar="P", help="kinematic, bicycle, planar, full, a FILE.fmu, or scripted."),
    ] = None
    values: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="A setting (see `navsim knobs`) or a scenario's parameter; repeatable.",
        ),
    ] = None
    no_controllers: Annotated[
        bool, Option("--no-controllers", help="Leave a scenario's controllers out.")
    ] = False

    def options(
        self, dem: str | None, dem_options: TerrainOptions, environment: EnvironmentKeys
    ) -> EpisodeOptions:
        given = environment.environment_values()
        weather = {key: list(v) if isinstance(v, tuple) else v for key, v in given.items()}
        fields = {
            "seed": self.seed,
            "dt_s": self.dt,
            "duration_s": self.duration,
            "plant": self.plant,
            "dem": dem,
            "dem_options": dem_options,
            "controllers": not self.no_controllers,
            "values": dict(map(assignment, self.values or ())) | weather,
        }
        return EpisodeOptions.checked(fields, "options")


@dataclass(frozen=True)
class EpisodeFlags:
    run: RunFlags
    environment: EnvironmentKeys
    dem_options: TerrainOptions
    dem: Annotated[str | None, _file("Heights to drape the roads on.")] = None

    def options(self) -> EpisodeOptions:
        return self.run.options(self.dem, self.dem_options, self.environment)


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"--set: '{text[:60]}' is not KEY=VALUE; write it without spaces")
    return key.strip(), value


@dataclass(frozen=True)
class OutputFlags:
    record: Annotated[str | None, _file("A recording, to replay, view or render.")] = None
    record_interval: Annotated[
        float | None,
        Option(metavar="s", help="Between the recording's frames: 0.5, and with dynamics a tick."),
    ] = None
    record_dynamics: Annotated[
        bool, Option("--record-dynamics", help="Also record accelerations, sideslip and wheels.")
    ] = False
    trajectory: Annotated[str | None, _file("Every pose at every tick, as CSV.")] = None
    stats: Annotated[str | None, _file("Each vehicle's figures: .csv, .parquet or .geojson.")] = (
        None
    )
    legs: Annotated[str | None, _file("A fleet's legs and stops: .csv or .parquet.")] = None
    tripinfo: Annotated[str | None, _file("For traffic, a SUMO-style tripinfo file.")] = None
    edges: Annotated[str | None, _file("For traffic, each edge's figures.")] = None
    report: Annotated[str | None, _file("For a scenario, the report as JSON.")] = None
    junit: Annotated[str | None, _file("For a scenario, the report as JUnit XML.")] = None

    def paths(self) -> dict[str, str]:
        if self.record_dynamics and not self.record:
            raise InputError("--record-dynamics adds to a recording; name one with --record")
        named = {"recording" if key == "record" else key: path for key, path in vars(self).items()}
        return {name: path for name, path in named.items() if isinstance(path, str)}


def run(
    file: Annotated[str, Argument(metavar="FILE", help="An episode .yaml, .sumocfg or .xosc.")],
    episode: EpisodeFlags,
    outputs: OutputFlags,
    remote: ServerFlags,
    controllers: ControllerFlag = None,
) -> Report:
    """Run a fleet, SUMO traffic or an OpenSCENARIO scenario."""
    options = episode.options()
    run_one = partial(_run, file, None, _controllers(controllers, remote), outputs, remote)
    if has_many_runs(file, options):
        return run_all(file, options, outputs.paths(), run_one)
    stats = run_one(options, outputs.paths())
    return Report(stats, pairs(stats))


def cosim(
    file: Annotated[str, Argument(metavar="FILE.sumocfg", help="The scenario that SUMO runs.")],
    episode: EpisodeFlags,
    outputs: OutputFlags,
    remote: ServerFlags,
    controllers: ControllerFlag = None,
) -> Report:
    """Run a real SUMO with our terrain, energy and vehicles."""
    own = _controllers(controllers, remote)
    stats = _run(file, "cosim", own, outputs, remote, episode.options(), outputs.paths())
    return Report(stats, pairs(stats))


def _controllers(texts: Sequence[str] | None, remote: ServerFlags) -> "list[ControllerEntry]":
    if texts and remote.server:
        raise InputError("a server runs no code of yours; leave out --controller or --server")
    return [_controller(text) for text in texts or ()]


def _controller(text: str) -> "ControllerEntry":
    from navsim.control.plugins import ControllerEntry
    from plant.outside.fmu import names_fmu

    entity, _, source = map(str.strip, text.partition("="))
    if not (entity and source):
        raise InputError(
            f"--controller: '{text[:60]}' does not say who drives what; write Ego=aeb.py:Brake"
        )
    kind = "fmu" if names_fmu(source) else "python"
    return ControllerEntry.checked({"entities": entity, kind: source}, "--controller")


def _run(
    file: str,
    loader: str | None,
    controllers: "Sequence[ControllerEntry]",
    outputs: OutputFlags,
    remote: ServerFlags,
    options: EpisodeOptions,
    paths: Mapping[str, str],
) -> dict[str, Any]:
    check_distinct(paths.values())
    interval_s, dynamics = outputs.record_interval, outputs.record_dynamics
    if remote.server:
        with reserving(paths.values()), remote.connect() as client:
            return client.run_episode(
                file,
                options,
                loader=loader,
                outputs=paths,
                record_interval_s=interval_s,
                record_dynamics=dynamics,
            ).result()
    from navsim.control.plugins import attach_named
    from navsim.loading import open_episode
    from navsim.outputs import writing_outputs

    with open_episode(file, options, loader=loader) as episode:
        for entry in controllers:
            attach_named(episode, entry, Path())
        with (
            reserving(paths.values()),
            writing_outputs(episode, paths, interval_s, dynamics) as observers,
        ):
            return episode.run(observers)
