"""The one episode interface, behind which crowds, traffic and scenarios all run.

The public methods keep the clock, the hash and the journal of commands. A kind of episode fills
in the underscored ones; recordings, replay and the service then work on it as on any other.
"""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.errors import InputError, suggest
from navcore.io.output.files import PathLike
from navcore.io.output.json_values import json_ready
from navcore.io.tables.writer import Columns
from navcore.jobs import Job, current_job
from navcore.limits import Limit
from navsim.entities import Entity
from navsim.events import Event
from navsim.frames import LiveFrame
from navsim.hashing import hash_tick
from navsim.markings import Markings, MarkingSource
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from navsim.source import Source
    from plant.plants import Plants
    from roadnet.graph import LaneGraph
    from terrain.heights import Terrain
    from terrain.surfaces.surface import Surface

MAX_COMMANDS = Limit("commands", 10_000_000, "commands in one run of an episode")

Arrays = dict[str, np.ndarray]
Observer = Callable[["Episode"], None]


@dataclass(frozen=True)
class Command:
    """Something done to an episode from outside, before the step that leaves `tick`."""

    tick: int
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Scene:
    """What a picture of the episode shows besides its entities."""

    terrain: "Terrain | None" = None
    roads: "LaneGraph | None" = None
    routes: Mapping[int, Floats] = field(default_factory=dict)
    """By entity: [points, 3] in the world frame."""
    obstacles: Sequence[Floats] = ()
    """Outlines: [points, 2] in the world frame."""
    surface: "Surface | None" = None


@dataclass(frozen=True)
class Snapshot:
    """A moment of an episode, which one opened from the same inputs can go back to."""

    tick: int
    hash: str
    commands: tuple[Command, ...]
    arrays: Arrays | None
    """None where the moment is reached by running the commands again."""
    events: tuple[Event, ...] = ()


class Episode(ABC):
    """A world that ticks. It starts itself on first use; `reset` starts it again."""

    kind: ClassVar[str]

    def __init__(
        self, frame: Frame, dt_s: float, duration_s: float, seed: int, begin_s: float = 0.0
    ) -> None:
        self.frame = frame
        self.dt_s = dt_s
        self.duration_s = duration_s
        """It ends then at the latest; may be infinite."""
        self.seed = seed
        self.begin_s = begin_s
        self.source: Source | None = None
        """The files and options that `open_episode` made it from."""
        self.tick = 0
        self.commands: list[Command] = []
        self.events: list[Event] = []
        """What has happened to the fleet's vehicles so far, in order. `reset` empties it."""
        self.controllers: list[Observer] = []
        """Called before each step. They act through commands, so a rerun does without them."""
        self.outside_plants: list[Observer] = []
        """Called before each step, also in a rerun. They put outside models in place of plants."""
        self._started = False
        self._vehicle_ticks = 0
        self._hash = np.uint64(0)
        self._checks = np.zeros(0, np.uint16)
        self._current: Records

    # What a kind of episode provides.

    @abstractmethod
    def _reset(self) -> None:
        """Build the state of tick 0 from the inputs and the seed, undoing every command."""

    @abstractmethod
    def _advance(self) -> int:
        """Move from `time_s` on by one tick, and return how many vehicles were under way."""

    @abstractmethod
    def _finished(self) -> bool:
        """Whether nothing is left to happen, whatever the duration."""

    @abstractmethod
    def _states(self) -> Records:
        """`EntityState` of those in the scene, contiguous. Called once a tick: reuse a buffer."""

    @abstractmethod
    def _entities(self) -> list[Entity]:
        """All that have been in the scene, by id. The list may grow, and is not copied."""

    @abstractmethod
    def _totals(self) -> dict[str, Any]:
        """`collisions`, `distance_km`, `energy_kj` and this kind's own figures, as JSON values."""

    @abstractmethod
    def _vehicles(self) -> Columns:
        """Statistics with a row for each vehicle, beginning with `name`."""

    def _legs(self) -> Columns | None:
        """`navsim.fleet.stops.stop_results.leg_table`, if this kind has fleets with stops."""
        return None

    def _loads(self, ids: Ints) -> Floats:
        """[2, ids]: the charge and the payload of these entities."""
        loads, entities = np.full((2, len(ids)), np.nan), self._entities()
        for row, i in enumerate(ids.tolist()):
            if entities[i].plant not in ("traffic", "sumo") and (found := self.plant_of(i)):
                plants, slot = found
                vehicle = plants.vehicles[plants.states["vehicle"][slot]]
                charge = plants.ledgers["stored_j"][slot] / vehicle.capacity_j
                loads[:, row] = charge, vehicle.payload_kg
        return loads

    def _markings(self) -> MarkingSource:
        """By default nothing of `scene()` changes."""
        return MarkingSource(self.frame)

    def _commands(self) -> Mapping[str, Callable[..., None]]:
        """Handlers by name; "set" takes `values`. One that raises must have changed nothing."""
        return {}

    def _reports(self) -> Mapping[str, Callable[[Path], None]]:
        """Writers of this kind's own output files, by name."""
        return {}

    def _save(self) -> Arrays | None:
        """Copies of all mutable state, for `_load`. With None, `restore` reruns instead."""
        return None

    def _load(self, arrays: Arrays) -> None:
        """The inverse of `_save`, called on a started episode."""
        raise InputError(f"the snapshot is not of a {self.kind} episode")

    def scene(self) -> Scene:
        return Scene()

    def plant_of(self, entity: int) -> "tuple[Plants, int] | None":
        """The batch and the slot that move an entity, if a plant does."""
        return None

    def signals(self) -> list[str]:
        """What each of the lane graph's signals shows now: SUMO's letter for each of its links."""
        return []

    def close(self) -> None:  # noqa: B027 (most kinds hold nothing to release)
        """Release whatever runs outside this process."""

    # The interface.

    def reset(self) -> None:
        self._started = False
        self.tick, self._vehicle_ticks, self.commands = 0, 0, []
        self._hash = np.uint64(0)
        self.events.clear()
        self._reset()
        self._started = True
        self._observe()

    def step(self, ticks: int = 1) -> None:
        """Advance by `ticks`, or until the episode is done."""
        self._step(ticks, self.controllers)

    def run(self, observers: Iterable[Observer] = ()) -> dict[str, Any]:
        """Step to the end and return `stats()`. Observers see this tick and every later one."""
        observers = list(observers)
        for _ in self.ticks():
            for observer in observers:
                observer(self)
        return self.stats()

    def ticks(self) -> Iterator[int]:
        """Step to the end, pausing at this tick and at every later one."""
        job = current_job()
        self._start()
        yield self.tick
        while not self.done:
            self._tick(job, self.controllers)
            job.progress("Simulated seconds", self.tick * self.dt_s, self.duration_s)
            yield self.tick

    @property
    def time_s(self) -> float:
        return round(self.begin_s + self.tick * self.dt_s, 9)

    @property
    def done(self) -> bool:
        self._start()
        return (self.tick + 1e-6) * self.dt_s >= self.duration_s or self._finished()

    @property
    def hash(self) -> str:
        """Of every state so far: equal hashes mean equal runs, bit for bit."""
        self._start()
        return f"{int(self._hash):016x}"

    @property
    def entities(self) -> list[Entity]:
        self._start()
        return self._entities()

    def state(self) -> Records:
        """`EntityState` of each entity in the scene. Copy it to keep it past the next step."""
        self._start()
        return self._current

    def current_frame(self) -> LiveFrame:
        """This tick, as a copy that later steps leave alone."""
        states, signals = self.state().copy(), tuple(self.signals())
        charge, payload_kg = np.asarray(self._loads(states["id"]), np.float32)
        return LiveFrame(
            self.tick, self.time_s, states, signals, charge=charge, payload_kg=payload_kg
        )

    def markings(self, keys: Floats | None = None) -> Markings:
        """The routes, obstacles and stops that have changed since the markings with these `keys`,
        or without them since `scene()`."""
        self._start()
        known = np.zeros(0) if keys is None else keys
        return self._markings().since(self.time_s, known, not (self.tick or self.commands))

    def checks(self) -> np.ndarray:
        """A short hash for each row of `state()`."""
        return self._checks[: len(self.state())]

    def stats(self) -> dict[str, Any]:
        """Figures for the whole episode so far."""
        self._start()
        totals = json_ready(self._totals())
        distance_km = totals["distance_km"]
        return {
            "kind": self.kind,
            "ticks": self.tick,
            "vehicle_ticks": self._vehicle_ticks,
            "end_time_s": self.time_s,
            **totals,
            "energy_kj_per_km": totals["energy_kj"] / distance_km if distance_km else None,
            "hash": self.hash,
        }

    def vehicle_stats(self) -> Columns:
        """A table with a row for each vehicle."""
        self._start()
        return self._vehicles()

    def leg_stats(self) -> Columns:
        """A table with a row for each leg of a vehicle that has stops, planned beside driven."""
        self._start()
        if (legs := self._legs()) is None:
            raise InputError(f"this {self.kind} episode has no fleet, so no legs; leave them out")
        return legs

    def command(self, name: str, /, **arguments: Any) -> None:
        """Act on the episode between ticks. The command is journalled, so arguments are JSON."""
        self._start()
        handlers = self._commands()
        if name not in handlers:
            remedy = suggest(name, handlers) if handlers else "it takes none"
            raise InputError(f"a {self.kind} episode has no command '{name}'; {remedy}")
        MAX_COMMANDS.check(len(self.commands) + 1, name, "reset the episode")
        plain = _as_json(name, handlers[name], arguments)
        handlers[name](**plain)
        self.commands.append(Command(self.tick, name, plain))

    def set(self, values: Mapping[str, Any]) -> None:
        """Change knobs by dotted key. An invalid value is refused and changes nothing."""
        self.command("set", values=dict(values))

    def report_names(self) -> list[str]:
        return list(self._reports())

    def write_report(self, name: str, path: PathLike) -> None:
        self._start()
        if name not in self._reports():
            raise InputError(f"a {self.kind} episode has no '{name}' report; leave it out")
        self._reports()[name](Path(path))

    def snapshot(self) -> Snapshot:
        self._start()
        arrays = None if self.outside_plants else self._save()
        if arrays is not None:
            arrays = {**arrays, _VEHICLE_TICKS: np.array(self._vehicle_ticks)}
        return Snapshot(self.tick, self.hash, tuple(self.commands), arrays, tuple(self.events))

    def restore(self, snapshot: Snapshot) -> None:
        if snapshot.arrays is None:
            self._rerun(snapshot)
            return
        self._start()
        arrays = {name: array.copy() for name, array in snapshot.arrays.items()}
        vehicle_ticks, tick = int(arrays.pop(_VEHICLE_TICKS)), self.tick
        try:
            self.tick = snapshot.tick
            self._load(arrays)
        except InputError:
            self.tick = tick
            raise
        self._vehicle_ticks, self.commands = vehicle_ticks, list(snapshot.commands)
        self.events[:] = snapshot.events
        self._observe()
        self._hash = np.uint64(int(snapshot.hash, 16))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self) -> None:
        if not self._started:
            self.reset()

    def _step(self, ticks: int, controllers: Sequence[Observer]) -> None:
        job = current_job()
        for _ in range(ticks):
            if self.done:
                return
            self._tick(job, controllers)

    def _tick(self, job: Job, controllers: Sequence[Observer]) -> None:
        job.check()
        for observer in (*self.outside_plants, *controllers):
            observer(self)
        self._vehicle_ticks += int(self._advance())
        self.tick += 1
        self._observe()

    def _observe(self) -> None:
        self._current = self._states()
        if len(self._checks) < len(self._current):
            self._checks = np.zeros(2 * len(self._current), np.uint16)
        self._hash = np.uint64(hash_tick(self._current, self._hash, self._checks))

    def _rerun(self, snapshot: Snapshot) -> None:
        self.reset()
        for command in snapshot.commands:
            self._step(command.tick - self.tick, ())
            self.command(command.name, **command.arguments)
        self._step(snapshot.tick - self.tick, ())
        if self.hash != snapshot.hash:
            raise InputError("the snapshot is of another episode; open the one it was taken from")


_VEHICLE_TICKS = "episode.vehicle_ticks"


def _as_json(name: str, handler: Callable[..., None], arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments as a replay will see them, so that the run and its replay cannot differ."""
    try:
        inspect.signature(handler).bind(**arguments)
        return json.loads(json.dumps(arguments, allow_nan=False, default=lambda a: a.tolist()))
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"command '{name}': {error}; give plain, finite values") from None
