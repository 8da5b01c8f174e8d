"""A recording as a table, with a row for each entity in each frame."""

import fnmatch
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from navcore.arrays import Bools
from navcore.errors import InputError, suggest
from navcore.jobs import current_job
from navcore.limits import Limit
from navsim.entities import Entity
from navsim.episode import Arrays
from navsim.recording.blocks import Block
from navsim.recording.dynamics import DYNAMICS_UNITS, WHEEL_NAMES
from terrain.frames.frame import Frame

MAX_CELLS = Limit("recording_table_cells", 200_000_000, "values in the table of a recording")


class Contents(Protocol):
    """What opening a `Recording` has found."""

    path: Path
    header: dict[str, Any]
    channels: dict[str, str]
    entities: list[Entity]
    spans: dict[int, tuple[int, int]]
    frame: Frame
    begin_s: float
    dt_s: float


def channels_named(recording: Contents, name: str) -> list[str]:
    """`*` and `?` match any, and a wheel's channel without its wheel stands for all four."""
    patterns = name, *(f"{wheel}_{name}" for wheel in WHEEL_NAMES)
    for among in (recording.channels, DYNAMICS_UNITS):
        found = [name] if name in among else _matching(among, patterns)
        if found and among is recording.channels:
            return found
        if found:
            raise InputError(
                f"{recording.path}: has no channel '{name}'; record it with --record-dynamics"
            )
    remedy = suggest(name, {**recording.channels, **DYNAMICS_UNITS})
    raise InputError(f"{recording.path}: has no channel '{name[:60]}'; {remedy}")


def entities_named(recording: Contents, patterns: Sequence[str]) -> list[str]:
    return _matching([entity.name for entity in recording.entities], patterns)


def read_table(
    recording: Contents,
    blocks: Iterable[Block],
    entities: Sequence[str],
    channels: Sequence[str],
) -> Arrays:
    names = np.array([entity.name for entity in recording.entities], object)
    for pattern in entities:
        if not entities_named(recording, [pattern]):
            remedy = suggest(pattern, names) if len(names) else "it has none"
            raise InputError(f"{recording.path}: has no entity '{pattern[:60]}'; {remedy}")
    chosen = set(entities_named(recording, entities or ["*"]))
    is_chosen = np.array([name in chosen for name in names], bool)
    wanted = [each for name in channels or ["*"] for each in channels_named(recording, name)]
    wanted = list(dict.fromkeys(wanted))
    spans = (last + 1 - first for i, (first, last) in recording.spans.items() if is_chosen[i])
    MAX_CELLS.check(sum(spans) * len(wanted), recording.path, "name fewer entities or channels")
    parts = [_rows(recording, b.arrays, is_chosen, wanted) for b in blocks if "id" in b.arrays]
    table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    times_s = np.round(recording.begin_s + table.pop("tick") * recording.dt_s, 9)
    head = {"time_s": times_s, "entity": names[table.pop("id")]}
    if table.keys() >= {"x_m", "y_m"}:
        head["x"], head["y"] = map(np.asarray, recording.frame.to_map(table["x_m"], table["y_m"]))
    return head | table


def _matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    return [n for n in names if any(n == p or fnmatch.fnmatchcase(n, p) for p in patterns)]


def _rows(
    recording: Contents, block: Mapping[str, np.ndarray], is_chosen: Bools, wanted: list[str]
) -> Arrays:
    current_job().check()
    kept, ticks = is_chosen[block["id"]], block["frame_ticks"]
    rows = {"tick": np.repeat(ticks, block["frame_counts"])[kept], "id": block["id"][kept]}
    columns = list(recording.header.get("dynamics", ()))
    if set(wanted) & set(columns):
        own = np.repeat(ticks, block["dynamics_counts"]) * len(is_chosen) + block["dynamics_id"]
        keys = rows["tick"] * len(is_chosen) + rows["id"]
        _, places, sources = np.intersect1d(keys, own, True, return_indices=True)
    for name in wanted:
        if name in columns:
            rows[name] = np.full(len(keys), np.nan, np.float32)
            rows[name][places] = block["dynamics"][sources, columns.index(name)]
        else:
            rows[name] = block[name][kept]
    return rows
