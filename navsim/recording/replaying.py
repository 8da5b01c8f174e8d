"""Runs a recording again and finds the first tick and vehicle that differ."""

from collections import deque
from dataclasses import dataclass
from importlib.metadata import version

from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.jobs import current_job
from navsim.episode import Episode
from navsim.recording.machine import describe_machine
from navsim.recording.reader import RecordedTick, Recording
from plant.outside.fmu import RECEIVED


@dataclass(frozen=True)
class Replay:
    matches: bool
    complete: bool
    """Whether the recorded run reached its end."""
    ticks: int
    """How far the two runs were compared."""
    hash: str
    first_tick: int | None = None
    """The first tick whose state differs."""
    first_time_s: float | None = None
    first_vehicle: str | None = None


def replay(path: PathLike) -> Replay:
    recording, job = Recording(path), current_job()
    if recording.header.get("outside_plants"):
        raise InputError(
            f"{path}: can be drawn but not run again, as its plant is an FMU; {RECEIVED}"
        )
    if not recording.complete:
        warn(f"{path}: is incomplete; it is compared up to tick {recording.last_tick}")
    commands = deque(recording.commands)
    with recording.open_episode() as episode:
        for recorded in recording.ticks():
            while commands and commands[0].tick < recorded.tick:
                command = commands.popleft()
                episode.step(command.tick - episode.tick)
                episode.command(command.name, **command.arguments)
            episode.step(recorded.tick - episode.tick)
            if episode.hash != recorded.hash:
                return _difference(recording, recorded, episode)
            job.progress("Replaying", recorded.tick, recording.last_tick)
        return Replay(True, recording.complete, episode.tick, episode.hash)


def _difference(recording: Recording, recorded: RecordedTick, episode: Episode) -> Replay:
    _warn_of_other_setup(recording)
    then = set(zip(recorded.ids.tolist(), recorded.checks.tolist(), strict=True))
    now = set(zip(episode.state()["id"].tolist(), episode.checks().tolist(), strict=True))
    entities = max(recording.entities, episode.entities, key=len)
    name = entities[min(then ^ now)[0]].name if then != now else None
    time_s = recording.time_at(recorded.tick)
    return Replay(
        False, recording.complete, episode.tick, episode.hash, recorded.tick, time_s, name
    )


def _warn_of_other_setup(recording: Recording) -> None:
    then = {"navsim": recording.header.get("navsim"), **recording.header.get("machine", {})}
    now = {"navsim": version("navsim-fleet"), **describe_machine()}
    if changes := [f"{k} {then.get(k)}, now {now[k]}" for k in now if then.get(k) != now[k]]:
        warn(f"the recording was made with {'; '.join(changes)}, so its last bits may differ")
