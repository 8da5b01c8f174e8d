"""Scrubbing through a large recording, against reading up to the same frame."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, cpu_seconds
from navsim import Recording, render
from service.http.viewer.packets import pack
from service.http.viewer.subjects import recording_subject
from service.http.viewer.view import View
from tests.navsim.pictures.parade import Parade, record

VEHICLES, FRAMES, SEEKS = 10_000, 600, 20


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        episode = Parade(list(map(str, range(VEHICLES))), dt_s=0.5, duration_s=FRAMES / 2)
        path = record(episode, Path(folder, "large.navrec"))
        states_mb = episode.state().nbytes * FRAMES / 1e6
        detail = f"{VEHICLES:,} vehicles, {FRAMES} frames, {states_mb:.0f} MB of states"
        view, recording = View(recording_subject(path)), Recording(path)
        times_s = np.random.default_rng(0).uniform(0, FRAMES / 2, SEEKS).tolist()

        def scrub() -> None:
            for time_s in times_s:
                pack(view.answer("frame", {"time_s": time_s}))

        seek_s = cpu_seconds(scrub) / SEEKS
        scan_s = cpu_seconds(lambda: next(islice(recording.frames(), FRAMES // 2, None)), 1)
        yield Figure("a jump of the time slider", seek_s * 1000, "ms", detail)
        yield Figure("against reading up to the middle", scan_s / seek_s, "times faster")

        tracemalloc.start()
        scrub()
        pack(view.answer("track", {"id": 7}))
        yield Figure("memory to scrub and chart", tracemalloc.get_traced_memory()[1] / 1e6, "MB")
        tracemalloc.stop()
        yield Figure("a PNG", cpu_seconds(lambda: render(path, Path(folder, "a.png")), 1), "s")
