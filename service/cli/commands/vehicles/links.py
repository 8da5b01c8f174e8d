"""`navsim udp` and `navsim fmu`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from navcore.errors import InputError
from navcore.io.output.files import check_output
from navsim.fleet.load import Load
from plant.environment import EnvironmentKeys
from service.cli.command import Report
from service.cli.commands.episodes.run import EpisodeFlags
from service.cli.console import pairs, tell
from service.cli.groups import VehicleFlag
from terrain.options import TerrainOptions

UDP_PORT = 50052


def udp(
    file: Annotated[str, Argument(metavar="FILE", help="An episode .yaml, .sumocfg or .xosc.")],
    entity: Annotated[
        list[str], Option(metavar="NAME", help="A vehicle to control; repeatable, in packet order.")
    ],
    episode: EpisodeFlags,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")
    ] = UDP_PORT,
    insecure: Annotated[
        bool, Option("--insecure", help="Allow an address other than loopback.")
    ] = False,
    pace: Annotated[
        float, Option(metavar="VALUE", help="1 is real time; 0 waits for the controller.")
    ] = 0.0,
    control: Annotated[
        str | None, Option(metavar="FILE", help="YAML with the sensors, patience_s and the like.")
    ] = None,
    keep_open: Annotated[
        bool, Option("--keep-open", help="At the episode's end, wait for a reset or a stop.")
    ] = False,
    record: Annotated[str | None, Option(metavar="FILE", help="A recording of the run.")] = None,
    record_dynamics: Annotated[
        bool, Option("--record-dynamics", help="Also record accelerations, sideslip and wheels.")
    ] = False,
) -> Report:
    """Run an episode with a controller that speaks UDP."""
    from navcore.io.yaml_files import read_yaml
    from navsim.loading import open_episode
    from service.links.udp import UdpLink
    from service.live.coupling import Coupling
    from service.live.options import ControlOptions
    from service.live.recording import LiveRecorder
    from service.live.runner import Runner
    from service.storage.recordings import RecordingFile

    options = read_yaml(control, ControlOptions) if control else ControlOptions()
    options = options.with_values({"pace": pace} if pace else {}, "--pace")
    if record:
        check_output(record)
    elif record_dynamics:
        raise InputError("--record-dynamics adds to a recording; name one with --record")
    with UdpLink(entity, host, port, insecure) as link:
        recorder = (
            LiveRecorder(RecordingFile(Path(record)), None, record_dynamics) if record else None
        )
        runner = Runner(open_episode(file, episode.options()), recorder)
        try:
            with Coupling(runner, entity, options) as coupling:
                tell(f"Waiting for packets on {link.address}")
                link.serve(coupling, until_done=not keep_open)
            stats = {**runner.close(), "refused_packets": link.refused}
        finally:
            runner.abandon()
    return Report(stats, pairs(stats))


def fmu(
    out: Annotated[str, Argument(metavar="FILE.fmu", help="The FMU to write.")],
    reading: TerrainOptions,
    load: Load,
    weather: EnvironmentKeys,
    vehicle: VehicleFlag = "hmmwv",
    plant: Annotated[
        str, Option(metavar="P", help="kinematic, bicycle, planar or full.")
    ] = "planar",
    dem: Annotated[
        str | None,
        Option(metavar="FILE", help="The FMU's terrain. Without it, the ground is an input."),
    ] = None,
) -> Report:
    """Export a plant as an FMI 2.0 co-simulation FMU."""
    from plant.vehicle import load_vehicle
    from service.links.fmu import export_fmu
    from terrain.raster.reader import read_terrain

    held = load.loaded(load_vehicle(vehicle)).with_environment(weather)
    export_fmu(held, out, plant, read_terrain(dem, reading) if dem else None)
    return Report({"fmu": out}, f"Wrote {out}. The tool that runs it needs a Python with navsim.")
