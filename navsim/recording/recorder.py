"""Writes a recording as the episode runs, in bounded memory."""

import copy
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np

from navcore.errors import InputError, NavsimError
from navcore.io import bundles
from navcore.io.output.files import PathLike, check_output, explaining_write_errors, growing_file
from navcore.io.output.json_values import json_ready
from navcore.limits import Limit
from navsim.entities import CHANNEL_UNITS
from navsim.episode import Arrays, Episode
from navsim.markings import Markings
from navsim.recording.blocks import Block, write_block, write_start
from navsim.recording.dynamics import DYNAMICS_UNITS, dynamics_arrays
from navsim.recording.machine import describe_machine
from navsim.recording.scenery import scenery_block

MAX_BYTES = Limit("recording_bytes", 64 << 30, "bytes written to a recording")
FRAME_INTERVAL_S = 0.5
LONGEST_INTERVAL_S = 1e8
FLUSH_BYTES = 4 << 20
FLUSH_INTERVAL_S = 1.0
"""Of wall time: about the most work that a killed run loses."""
TERRAIN_FILE = "terrain.tif"
TICK_BYTES, ENTITY_BYTES = 24, 6
"""What is written for every tick, and for each entity in it."""


class _Tick(NamedTuple):
    tick: int
    hash: str
    ids: np.ndarray
    checks: np.ndarray


def ticks_between_frames(interval_s: float, dt_s: float) -> int:
    if not 0 <= interval_s <= LONGEST_INTERVAL_S:
        raise InputError(f"the frame interval is {interval_s} s; give 0 to {LONGEST_INTERVAL_S:g}")
    return max(1, round(interval_s / dt_s))


def _check_inputs_fit(episode: Episode, path: PathLike) -> None:
    """What could not be unpacked again is refused now, rather than at the replay."""
    files = list(episode.source.files.values()) if episode.source else []
    check_output(path, inputs=files)
    bundles.MAX_FILES.check(len(files), path)
    bundles.MAX_BYTES.check(sum(file.stat().st_size for file in files), path, "crop the map's file")


class Recorder:
    """An observer for `Episode.run`; or call it after each step of your own loop.

    If the run or the disk fails, what was written stays, and reads as an incomplete recording.
    A full or read-only disk raises an `InputError` whose `reason` says so.

    With `dynamics`, frames also hold `DYNAMICS_UNITS`, and by default every tick is one.
    """

    def __init__(
        self,
        episode: Episode,
        path: PathLike,
        frame_interval_s: float | None = None,
        dynamics: bool = False,
    ) -> None:
        if frame_interval_s is None:
            frame_interval_s = 0.0 if dynamics else FRAME_INTERVAL_S
        self._has_dynamics = dynamics
        self._frame_ticks = ticks_between_frames(frame_interval_s, episode.dt_s)
        _check_inputs_fit(episode, path)
        episode.state()  # whatever is wrong with the inputs shows before the file is touched
        self._episode, self._path = episode, Path(path)
        self.size_bytes = 0
        """Written so far."""
        self._last_tick = self._last_frame = -1
        self._entities_written = self._commands_written = self._pending_bytes = 0
        self._events_written = 0
        self._markings: list[Markings] = []
        self._marking_keys: np.ndarray | None = None
        self._pending: list[tuple[Arrays, list[str]]] = []  # frames, with their signals
        self._ticks: list[_Tick] = []
        self._flushed_at = time.monotonic()
        self._failure: BaseException | None = None
        self._is_closed, self._stack = False, ExitStack()
        self._file = self._stack.enter_context(growing_file(path, self._write_start))

    def __call__(self, episode: Episode) -> None:
        self._check_usable()
        if episode.tick < self._last_tick:
            raise InputError(f"{self._path}: the episode went back in time; start a new recording")
        if episode.tick == self._last_tick:
            return
        self._keep_tick()
        overdue = time.monotonic() - self._flushed_at > FLUSH_INTERVAL_S
        if overdue or self._pending_bytes > FLUSH_BYTES:
            self.flush()
            MAX_BYTES.check(self.size_bytes, self._path, "record frames less often")

    def flush(self) -> None:
        """Write all that has been observed, so that a copy of the file holds it."""
        with self._appending():
            self._write_ticks()

    def close(self, complete: bool = True) -> None:
        """With `complete=False` it keeps what it can and never raises, as after a failure."""
        if self._is_closed:
            return
        try:
            if complete:
                self(self._episode)
                if self._last_frame != self._episode.tick:
                    self._keep_frame()
                self.flush()
                stats = _without_local_paths(self._episode.stats(), self._episode)
                with self._appending():
                    self._write(_vehicles_block(self._episode))
                    self._write(Block(b"DONE", stats))
                self._stack.close()
        finally:
            with suppress(Exception), self._stack:
                if self._ticks or self._pending or not complete:
                    self.flush()
            self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.close(complete=kind is None)

    def _check_usable(self) -> None:
        if isinstance(self._failure, NavsimError):
            raise copy.copy(self._failure)
        if self._failure or self._is_closed:
            raise InputError(f"{self._path}: the recording has ended; start a new one")

    @contextmanager
    def _appending(self) -> Iterator[None]:
        """A failure ends the recording: a block that followed a torn one would read as damage."""
        self._check_usable()
        try:
            with explaining_write_errors(self._path):
                yield
        except BaseException as error:
            self._failure = copy.copy(error)  # without its traceback, which holds the episode
            with suppress(NavsimError):
                self._stack.close()
            raise

    def _write_start(self, file: BinaryIO) -> None:
        self._file = file
        self.size_bytes = write_start(file)
        more = {"dynamics": DYNAMICS_UNITS} if self._has_dynamics else {}
        self._write(Block(b"HEAD", _header(self._episode) | more))
        scene = self._episode.scene()
        if source := self._episode.source:
            self._write_files(source.files)
        elif scene.terrain:
            from terrain.raster.writer import write_terrain

            with tempfile.TemporaryDirectory() as folder:
                write_terrain(scene.terrain, Path(folder, TERRAIN_FILE))
                self._write_files({TERRAIN_FILE: Path(folder, TERRAIN_FILE)})
        if not source and (scene.surface or len(scene.obstacles)):
            self._write(scenery_block(scene))
        if routes := scene.routes:
            arrays = {
                "ids": np.array(list(routes)),
                "counts": np.array([len(points) for points in routes.values()]),
                "points": np.concatenate(list(routes.values())),
            }
            self._write(Block(b"PATH", {}, arrays))
        self._keep_tick()
        self._write_ticks()

    def _write_files(self, files: Mapping[str, Path]) -> None:
        for name, data in bundles.pieces_of(files):
            self._write(Block(b"FILE", {"name": name}, {"data": np.frombuffer(data, np.uint8)}))

    def _keep_tick(self) -> None:
        episode = self._episode
        ids, self._last_tick = episode.state()["id"].copy(), episode.tick
        self._ticks.append(_Tick(episode.tick, episode.hash, ids, episode.checks().copy()))
        self._pending_bytes += TICK_BYTES + ENTITY_BYTES * len(ids)
        if self._last_frame < 0 or episode.tick - self._last_frame >= self._frame_ticks:
            self._keep_frame()

    def _keep_frame(self) -> None:
        frame = self._episode.current_frame()
        states, self._last_frame = frame.states, frame.tick
        self._keep_markings()
        self._keep(
            list(frame.signals),
            charge=frame.charge,
            payload_kg=frame.payload_kg,
            frame_ticks=np.array([self._last_frame]),
            frame_counts=np.array([len(states)]),
            **{name: states[name].copy() for name in ("id", *CHANNEL_UNITS)},
            **(dynamics_arrays(self._episode) if self._has_dynamics else {}),
        )

    def _keep_markings(self) -> None:
        markings = self._episode.markings(self._marking_keys)
        self._marking_keys = markings.keys
        if markings:
            self._markings.append(markings)
            self._pending_bytes += sum(points.nbytes for points in markings.routes.values())

    def _keep(self, signals: list[str], **arrays: np.ndarray) -> None:
        # In one step, so that Ctrl-C cannot leave the arrays with different lengths.
        self._pending.append((arrays, signals))
        self._pending_bytes += sum(array.nbytes for array in arrays.values())

    def _write_ticks(self) -> None:
        entities = self._episode.entities[self._entities_written :]
        commands = self._episode.commands[self._commands_written :]
        events = self._episode.events[self._events_written :]
        markings = [each.packed() for each in self._markings]
        fields = {
            **_without_local_paths({"events": list(map(vars, events))}, self._episode),
            "markings": [described for described, _ in markings],
            "entities": [vars(entity) for entity in entities],
            "commands": [vars(command) for command in commands],
            "signals": [signals for _, signals in self._pending],
        }
        parts = defaultdict(list)
        for arrays in (_tick_arrays(self._ticks), *(arrays for arrays, _ in self._pending)):
            for name, array in arrays.items():
                parts[name].append(array)
        if markings:
            parts["marking_counts"] = [np.array([len(points) for _, points in markings])]
            parts["marking_points"] = [points for _, points in markings]
        self._write(Block(b"TICK", fields, {name: np.concatenate(parts[name]) for name in parts}))
        self._entities_written += len(entities)
        self._commands_written += len(commands)
        self._events_written += len(events)
        self._pending.clear()
        self._ticks.clear()
        self._markings.clear()
        self._pending_bytes, self._flushed_at = 0, time.monotonic()

    def _write(self, block: Block) -> None:
        self.size_bytes += write_block(self._file, block)


def _tick_arrays(ticks: list[_Tick]) -> Arrays:
    if not ticks:
        return {}
    ids, counts = np.concatenate([t.ids for t in ticks]), np.array([len(t.ids) for t in ticks])
    id_steps = np.diff(ids, prepend=np.int32(0))  # mostly ones, which compress to nothing
    firsts = (np.cumsum(counts) - counts)[counts > 0]
    id_steps[firsts] = ids[firsts]
    return {
        "ticks": np.array([t.tick for t in ticks]),
        "hashes": np.array([int(t.hash, 16) for t in ticks], np.uint64),
        "counts": counts,
        "id_steps": id_steps,
        "checks": np.concatenate([t.checks for t in ticks]),
    }


def _without_local_paths(stats: dict[str, Any], episode: Episode) -> dict[str, Any]:
    if not episode.source:
        return stats
    files = episode.source.files
    return files.relocation.rewritten_values(stats, files[episode.source.recipe.entry].parent)


def _vehicles_block(episode: Episode) -> Block:
    columns = episode.vehicle_stats()
    arrays = {
        name: column
        for name, column in columns.items()
        if isinstance(column, np.ndarray) and column.dtype.kind in "biuf"
    }
    texts = {name: json_ready(column) for name, column in columns.items() if name not in arrays}
    return Block(b"ROWS", _without_local_paths(texts, episode), arrays)


def _header(episode: Episode) -> dict[str, Any]:
    return {
        "navsim": version("navsim-fleet"),
        "machine": describe_machine(),
        "kind": episode.kind,
        "seed": episode.seed,
        "dt_s": episode.dt_s,
        "begin_s": episode.begin_s,
        "frame": asdict(episode.frame),
        "channels": CHANNEL_UNITS,
        "outside_plants": bool(episode.outside_plants),
        "recipe": episode.source.recipe.model_dump(mode="json") if episode.source else None,
    }
