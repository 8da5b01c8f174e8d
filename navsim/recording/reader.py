"""Reads a recording, a block at a time."""

import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from navcore.arrays import Floats, Int32s
from navcore.errors import InputError, NavsimError
from navcore.io.bundles import unpack
from navcore.io.inputs import confined_to, input_path
from navcore.io.output.files import PathLike
from navcore.io.tables.writer import Columns
from navsim.entities import CHANNEL_UNITS, Entity, EntityState, EpisodeFrame
from navsim.episode import Arrays, Command, Episode, Scene
from navsim.events import Event
from navsim.frames import LiveFrame
from navsim.loading import open_bundled
from navsim.markings import Markings
from navsim.recording import scenery
from navsim.recording.blocks import Block, damaged, read_blocks
from navsim.recording.recorder import TERRAIN_FILE
from navsim.recording.table import read_table
from navsim.source import Recipe
from terrain.frames.frame import Frame

BLOCKS_KEPT = 4


@dataclass(frozen=True)
class RecordedTick:
    tick: int
    hash: str
    ids: Int32s
    checks: np.ndarray


class Recording:
    """Opening one checks the whole file for damage."""

    def __init__(self, path: PathLike) -> None:
        self.path = input_path(path, "recording")
        self.entities: list[Entity] = []
        self.commands: list[Command] = []
        self.routes: dict[int, Floats] = {}
        """As planned at the start, by entity: [points, 3] in the world frame."""
        self.events: list[Event] = []
        self.markings: list[Markings] = []
        """How the routes, obstacles and stops changed, in order."""
        self.stats: dict[str, Any] | None = None
        self.vehicle_stats: Columns | None = None
        """As `Episode.vehicle_stats` at the end, if the recording goes that far and has them."""
        self.last_tick = -1
        self.frame_times_s: list[float] = []
        self.spans: dict[int, tuple[int, int]] = {}
        """By entity: the numbers of the first and the last frame that it is in."""
        self._frame_places: list[tuple[int, int]] = []  # a block's offset, and a place in it
        self._block_frames = lru_cache(BLOCKS_KEPT)(self._read_block_frames)
        blocks = read_blocks(self.path, (b"HEAD", b"PATH", b"TICK", b"ROWS", b"DONE"))
        with self._well_formed():
            self._take_header(next(blocks, None))
            for block in blocks:
                self._take(block)
        if self.last_tick < 0:
            raise InputError(f"{path}: the recording ends before its first tick; record it again")

    @property
    def complete(self) -> bool:
        """False if the run was killed or failed; what it had recorded is still there."""
        return self.stats is not None

    def time_at(self, tick: int) -> float:
        return round(self.begin_s + tick * self.dt_s, 9)

    def frames(self) -> Iterator[EpisodeFrame]:
        with self._well_formed():
            for block in read_blocks(self.path, (b"TICK",)):
                yield from self._frames_of(block)

    def frame_at(self, number: int) -> EpisodeFrame:
        """The frame at `frame_times_s[number]`, at the cost of one block. Leave it unchanged."""
        offset, place = self._frame_places[number]
        return self._block_frames(offset)[place]

    def table(self, entities: Sequence[str] = (), channels: Sequence[str] = ()) -> Arrays:
        """Columns that `pandas.DataFrame` takes: `time_s`, `entity`, the map's `x` and `y`, and
        `channels`. By default it has all of both; `*` and `?` in a name match any."""
        entities, channels = ([n] if isinstance(n, str) else n for n in (entities, channels))
        with self._well_formed():
            return read_table(self, read_blocks(self.path, (b"TICK",)), entities, channels)

    def ticks(self) -> Iterator[RecordedTick]:
        with self._well_formed():
            for block in read_blocks(self.path, (b"TICK",)):
                arrays = block.arrays
                for index, (tick, part) in enumerate(_parts(block, "ticks", "counts")):
                    ids = np.cumsum(arrays["id_steps"][part], dtype=np.int32)
                    digest = f"{arrays['hashes'][index]:016x}"
                    yield RecordedTick(tick, digest, ids, arrays["checks"][part])

    @contextmanager
    def open_episode(self) -> Iterator[Episode]:
        """The episode at its start, from the inputs in the recording alone."""
        if self._recipe is None:
            raise InputError(
                f"{self.path}: its episode was built from Python objects, so it can be drawn but "
                "not run again; record an episode that `open_episode` read from a file"
            )
        with self._unpacked() as root, open_bundled(root, self._recipe) as episode:
            episode.controllers.clear()  # what they did is among the commands
            yield episode

    def scene(self) -> Scene:
        """The terrain, roads and routes to draw the frames on."""
        with self.open_scene() as scene:
            return scene

    @contextmanager
    def open_scene(self) -> Iterator[Scene]:
        """Within the block, the files that it was read from are there too."""
        from terrain.raster.reader import read_terrain

        if self._recipe:
            with self.open_episode() as episode:
                yield replace(episode.scene(), routes=self.routes)
            return
        with self._unpacked() as root, confined_to(root):
            has_terrain, crs = (root / TERRAIN_FILE).exists(), self.frame.crs or "local"
            terrain = read_terrain(TERRAIN_FILE, crs=crs) if has_terrain else None
            with self._well_formed(), closing(read_blocks(self.path, (scenery.TAG,))) as blocks:
                block = next(blocks, None)
                rest = scenery.read_scenery(block, self.frame) if block else ([], None)
            yield Scene(terrain, None, self.routes, *rest)

    @contextmanager
    def _unpacked(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="navsim-") as folder:
            blocks = read_blocks(self.path, (b"FILE",))
            pieces = ((block.fields["name"], block.arrays["data"].tobytes()) for block in blocks)
            with self._well_formed():
                deque(unpack(pieces, Path(folder)), maxlen=0)
            yield Path(folder)

    def _take_header(self, block: Block | None) -> None:
        if block is None or block.tag != b"HEAD":
            raise damaged(self.path, "its start")
        self.header = fields = block.fields
        self.kind: str = fields["kind"]
        self.seed: int = fields["seed"]
        self.dt_s, self.begin_s = float(fields["dt_s"]), float(fields["begin_s"])
        self.channels: dict[str, str] = fields["channels"] | fields.get("dynamics", {})
        """Units by name. `Entity.absent` says which ones an entity's plant did not model."""
        self.frame = Frame(**_with_tuples(fields["frame"]))
        self._recipe = fields["recipe"] and Recipe.checked(fields["recipe"], str(self.path))

    def _take(self, block: Block) -> None:
        if block.tag == b"DONE":
            self.stats = block.fields
        elif block.tag == b"ROWS":
            self.vehicle_stats = {**block.fields, **block.arrays}
        elif block.tag == b"PATH":
            points = block.arrays["points"]
            self.routes.update((i, points[part]) for i, part in _parts(block, "ids", "counts"))
        else:
            self.entities += [Entity(**_with_tuples(e)) for e in block.fields["entities"]]
            self.commands += [Command(**command) for command in block.fields["commands"]]
            self.last_tick = int(block.arrays.get("ticks", [self.last_tick])[-1])
            self.events += [Event(**event) for event in block.fields.get("events", ())]
            if described := block.fields.get("markings"):
                ends = np.cumsum(block.arrays["marking_counts"])
                lines = np.split(block.arrays["marking_points"], ends[:-1])
                self.markings += map(Markings.unpacked, described, lines)
            if "charge" in block.arrays:
                self.channels = self.channels | {"charge": "1", "payload_kg": "kg"}
            self._index(block)

    def _index(self, block: Block) -> None:
        for place, (tick, _) in enumerate(_parts(block, "frame_ticks", "frame_counts")):
            self.frame_times_s.append(self.time_at(tick))
            self._frame_places.append((block.offset, place))
        if len(counts := block.arrays.get("frame_counts", ())):
            frame_count, ids = len(self.frame_times_s), block.arrays["id"]
            numbers = np.repeat(np.arange(frame_count - len(counts), frame_count), counts)
            seen, firsts = np.unique(ids, return_index=True)
            lasts = len(ids) - 1 - np.unique(ids[::-1], return_index=True)[1]
            for entity, first, last in np.c_[seen, numbers[firsts], numbers[lasts]].tolist():
                self.spans[entity] = self.spans.get(entity, (first,))[0], last

    def _frames_of(self, block: Block) -> Iterator[EpisodeFrame]:
        parts = _parts(block, "frame_ticks", "frame_counts")
        for (tick, part), signals in zip(parts, block.fields["signals"], strict=True):
            states = EntityState.zeros(part.stop - part.start)
            for name in ("id", *CHANNEL_UNITS):
                states[name] = block.arrays[name][part]
            common = tick, self.time_at(tick), states, tuple(signals)
            if "charge" in block.arrays:
                charge, payload_kg = (block.arrays[name][part] for name in ("charge", "payload_kg"))
                yield LiveFrame(*common, charge=charge, payload_kg=payload_kg)
            else:
                yield EpisodeFrame(*common)

    def _read_block_frames(self, offset: int) -> list[EpisodeFrame]:
        input_path(self.path, "recording")  # it may have gone since it was opened
        with self._well_formed(), closing(read_blocks(self.path, (b"TICK",), offset)) as blocks:
            return list(self._frames_of(next(blocks)))

    @contextmanager
    def _well_formed(self) -> Iterator[None]:
        """Checksums catch accidents; this catches a file that another program wrote wrongly."""
        try:
            yield
        except NavsimError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise damaged(self.path, f"a block's content ({error!r})") from None


def _parts(block: Block, keys: str, counts: str) -> Iterator[tuple[int, slice]]:
    """Each key, with its share of the block's concatenated arrays."""
    if keys in block.arrays:
        start = 0
        for key, count in zip(block.arrays[keys], block.arrays[counts], strict=True):
            yield int(key), slice(start, start := start + int(count))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()
    }
