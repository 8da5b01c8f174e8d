"""Writes a recording as the episode runs, in bounded memory."""

import tempfile
import time
from collections import defaultdict
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Self

import numpy as np

from navcore.errors import InputError
from navcore.io import bundles
from navcore.io.files import PathLike, check_output
from navcore.limits import Limit
from navsim.entities import CHANNEL_UNITS
from navsim.episode import Episode
from navsim.recording.blocks import Block, write_block, write_start
from navsim.recording.machine import describe_machine

MAX_BYTES = Limit("recording_bytes", 64 << 30, "bytes written to a recording")
FRAME_INTERVAL_S = 0.5
LONGEST_INTERVAL_S = 1e8
FLUSH_BYTES = 4 << 20
FLUSH_INTERVAL_S = 1.0
"""Of wall time: about the most work that a killed run loses."""
TERRAIN_FILE = "terrain.tif"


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

    Leaving its `with` block by an exception keeps the file, marked as incomplete.
    """

    def __init__(
        self, episode: Episode, path: PathLike, frame_interval_s: float = FRAME_INTERVAL_S
    ) -> None:
        self._frame_ticks = ticks_between_frames(frame_interval_s, episode.dt_s)
        _check_inputs_fit(episode, path)
        episode.state()  # whatever is wrong with the inputs shows before the file is touched
        self._episode, self._path = episode, Path(path)
        self._last_tick = self._last_frame = -1
        self._entities_written = self._commands_written = self._pending_bytes = 0
        self._pending: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self._signals: list[list[str]] = []
        self._flushed_at = time.monotonic()
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("wb")
            write_start(self._file)
        except OSError as error:
            raise self._cannot_write(error) from None
        self._write_inputs()
        self(episode)
        self.flush()

    def __call__(self, episode: Episode) -> None:
        if episode.tick < self._last_tick:
            raise InputError(f"{self._path}: the episode went back in time; start a new recording")
        if episode.tick == self._last_tick:
            return
        self._last_tick = episode.tick
        ids = episode.state()["id"]
        self._keep(
            ticks=np.array([episode.tick]),
            hashes=np.array([int(episode.hash, 16)], np.uint64),
            counts=np.array([len(ids)]),
            id_steps=np.diff(ids, prepend=np.int32(0)),  # mostly ones, which compress to nothing
            checks=episode.checks().copy(),
        )
        if self._last_frame < 0 or episode.tick - self._last_frame >= self._frame_ticks:
            self._keep_frame()
        overdue = time.monotonic() - self._flushed_at > FLUSH_INTERVAL_S
        if overdue or self._pending_bytes > FLUSH_BYTES:
            self.flush()
            MAX_BYTES.check(self._file.tell(), self._path, "record frames less often")

    def close(self, complete: bool = True) -> None:
        if self._file.closed:
            return
        with self._file:
            if complete:
                self(self._episode)
                if self._last_frame != self._episode.tick:
                    self._keep_frame()
            self.flush()
            if complete:
                self._write(Block(b"DONE", self._episode.stats()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.close(complete=kind is None)

    def _write_inputs(self) -> None:
        episode, source = self._episode, self._episode.source
        header = {
            "navsim": version("navsim-fleet"),
            "machine": describe_machine(),
            "kind": episode.kind,
            "seed": episode.seed,
            "dt_s": episode.dt_s,
            "begin_s": episode.begin_s,
            "frame": asdict(episode.frame),
            "channels": CHANNEL_UNITS,
            "recipe": source.recipe.model_dump(mode="json") if source else None,
        }
        self._write(Block(b"HEAD", header))
        scene = episode.scene()
        if source:
            self._write_files(dict(source.files))
        elif scene.terrain:
            from terrain.raster.writer import write_terrain

            with tempfile.TemporaryDirectory() as folder:
                write_terrain(scene.terrain, Path(folder, TERRAIN_FILE))
                self._write_files({TERRAIN_FILE: Path(folder, TERRAIN_FILE)})
        if routes := scene.routes:
            arrays = {
                "ids": np.array(list(routes)),
                "counts": np.array([len(points) for points in routes.values()]),
                "points": np.concatenate(list(routes.values())),
            }
            self._write(Block(b"PATH", {}, arrays))

    def _write_files(self, files: dict[str, Path]) -> None:
        for name, data in bundles.pieces_of(files):
            self._write(Block(b"FILE", {"name": name}, {"data": np.frombuffer(data, np.uint8)}))

    def _keep_frame(self) -> None:
        states = self._episode.state()
        self._last_frame = self._episode.tick
        self._signals.append(list(self._episode.signals()))
        self._keep(
            frame_ticks=np.array([self._last_frame]),
            frame_counts=np.array([len(states)]),
            **{name: states[name].copy() for name in ("id", *CHANNEL_UNITS)},
        )

    def _keep(self, **arrays: np.ndarray) -> None:
        for name, array in arrays.items():
            self._pending[name].append(array)
            self._pending_bytes += array.nbytes

    def flush(self) -> None:
        """Write all that has been observed, so that a copy of the file holds it."""
        entities = self._episode.entities[self._entities_written :]
        commands = self._episode.commands[self._commands_written :]
        fields = {
            "entities": [vars(e) for e in entities],
            "commands": [vars(c) for c in commands],
            "signals": self._signals,
        }
        arrays = {name: np.concatenate(parts) for name, parts in self._pending.items()}
        self._write(Block(b"TICK", fields, arrays))
        self._entities_written += len(entities)
        self._commands_written += len(commands)
        self._pending.clear()
        self._signals.clear()
        self._pending_bytes, self._flushed_at = 0, time.monotonic()

    def _write(self, block: Block) -> None:
        try:
            write_block(self._file, block)
        except OSError as error:
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> InputError:
        return InputError(
            f"{self._path}: cannot be written ({error.strerror}); choose another place"
        )
