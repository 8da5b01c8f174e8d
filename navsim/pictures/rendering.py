"""Draws recordings as a PNG or a GIF, with no display."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from PIL import Image

from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike, atomic_write, check_output
from navcore.jobs import current_job
from navcore.limits import Limit
from navsim.pictures.layers import FEW, RUN_COLOURS
from navsim.pictures.options import RenderOptions
from navsim.pictures.picture import Picture
from navsim.pictures.runs import RecordedRun
from navsim.recording.reader import Recording

SUFFIXES = (".png", ".gif")
MAX_GIF_PIXELS = Limit("gif_pixels", 1_000_000_000, "pixels in all frames of a GIF")
GIF_LENGTH_S = 10.0
GIF_TICK_MS = 10
"""The format counts a frame's time in these."""
LAST_FRAME_MS = 1000
TRAIL_S = 1.5
"""Of a GIF's own time: how long a track stays, where there are too many to keep."""
PALETTE_FRAMES = 3


@dataclass(frozen=True)
class Rendered:
    path: str
    width_px: int
    height_px: int
    frames: int
    start_s: float
    end_s: float


def render(
    recordings: PathLike | Sequence[PathLike],
    out: PathLike,
    options: RenderOptions | None = None,
    labels: Sequence[str] = (),
    **changes: Any,
) -> Rendered:
    """Overlay runs on the first one's map, and on one clock. Keywords are `RenderOptions`."""
    options = (options or RenderOptions()).with_values(changes, "render")
    paths = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
    check_output(out, SUFFIXES, paths)
    runs = _open_runs(paths, labels, options)
    start_s, end_s = _span(runs, options)
    is_gif = Path(out).suffix.lower() == ".gif"
    times_s = _frame_times(start_s, end_s, options, out) if is_gif else [end_s]
    with matplotlib.style.context("default"):  # whatever the user's own settings say
        picture = Picture(runs, runs[0].recording.scene(), (start_s, end_s), options)
        last = picture.at(end_s, start_s)
        with atomic_write(out) as scratch:
            if is_gif:
                _write_gif(scratch, picture, times_s, _trail_s(runs, times_s, options), options.fps)
            else:
                last.save(scratch, "PNG")
    return Rendered(os.fspath(out), *last.size, len(times_s), start_s, end_s)


def _open_runs(
    paths: Sequence[PathLike], labels: Sequence[str], options: RenderOptions
) -> list[RecordedRun]:
    if not 0 < len(paths) <= len(RUN_COLOURS):
        raise InputError(f"{len(paths)} recordings are named; give 1 to {len(RUN_COLOURS)}")
    if labels and len(labels) != len(paths):
        raise InputError(f"{len(labels)} labels for {len(paths)} recordings; give one for each")
    stems = [Path(path).stem for path in paths]
    labels = labels or (stems if len(set(stems)) == len(stems) else list(map(str, paths)))
    recordings = [Recording(path) for path in paths]
    return [
        RecordedRun(recording, label, recordings[0].frame, options.align == "start")
        for recording, label in zip(recordings, labels, strict=True)
    ]


def _span(runs: Sequence[RecordedRun], options: RenderOptions) -> tuple[float, float]:
    firsts, lasts = ([run.times_s[end] for run in runs] for end in (0, -1))
    if max(firsts) > min(lasts):
        warn("the runs never go on at the same time; --align start counts each from its start")
    start_s = max(min(firsts), -math.inf if options.start_s is None else options.start_s)
    end_s = min(max(lasts), math.inf if options.end_s is None else options.end_s)
    if start_s > end_s:
        raise InputError(
            f"nothing was recorded then; choose times from {min(firsts):g} to {max(lasts):g} s"
        )
    return start_s, end_s


def _frame_times(
    start_s: float, end_s: float, options: RenderOptions, out: PathLike
) -> list[float]:
    pace = options.pace or max(1.0, (end_s - start_s) / GIF_LENGTH_S)
    count = (end_s - start_s) / pace * 1000 / _frame_ms(options.fps) + 1
    MAX_GIF_PIXELS.check(
        count * options.width_px**2, out, "raise --pace, or lower --width or --fps"
    )
    return np.linspace(start_s, end_s, round(count)).tolist()


def _frame_ms(fps: float) -> int:
    return GIF_TICK_MS * round(1000 / fps / GIF_TICK_MS)


def _trail_s(
    runs: Sequence[RecordedRun], times_s: Sequence[float], options: RenderOptions
) -> float:
    if max(len(run.recording.entities) for run in runs) <= FEW:
        return math.inf
    return (times_s[-1] - times_s[0]) / len(times_s) * options.fps * TRAIL_S


def _write_gif(
    path: Path, picture: Picture, times_s: Sequence[float], trail_s: float, fps: float
) -> None:
    """All frames share one palette, undithered, so that what stands still is stored once."""
    moments = np.linspace(times_s[0], times_s[-1], PALETTE_FRAMES)
    samples = np.concatenate([np.asarray(picture.at(at, at - trail_s)) for at in moments])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE)

    def frames() -> Iterator[Image.Image]:
        job = current_job()
        for number, time_s in enumerate(times_s):
            job.check()
            job.progress("Drawing frames", number, len(times_s))
            image = picture.at(time_s, time_s - trail_s)
            yield image.quantize(palette=palette, dither=Image.Dither.NONE)

    images = frames()
    durations = [_frame_ms(fps)] * (len(times_s) - 1) + [LAST_FRAME_MS]
    next(images).save(path, "GIF", save_all=True, append_images=images, duration=durations, loop=0)
