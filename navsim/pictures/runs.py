"""A recording as a picture sees it: on the picture's clock, and in the picture's world frame."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np

from navcore.arrays import Bools, Floats, Records
from navcore.errors import InputError
from navcore.jobs import current_job
from navcore.kernels.geometry import turn_between
from navsim.entities import EntityState, EpisodeFrame
from navsim.pictures.lines import Lines
from navsim.recording.reader import Recording
from terrain.frames.frame import Frame

MOST_TRACK_POINTS = 400_000
FEWEST_TRACKS = 100
"""To save points, whole tracks are left out down to this many; after that, frames are."""
JUMP_MARGIN_MPS = 20.0
"""A move that is faster than the speeds explain by this much is a jump, and is not drawn."""


@dataclass(frozen=True)
class Tracks:
    """Where entities have been, sorted by entity and then by time."""

    times_s: Floats
    xy_m: Floats
    joined: Bools
    """Whether a point continues the line of the one before."""

    def between(self, start_s: float, end_s: float) -> Lines:
        kept = np.flatnonzero((self.times_s >= start_s) & (self.times_s <= end_s))
        starts = np.flatnonzero(~self.joined[kept] | (np.diff(kept, prepend=-2) > 1))
        return Lines(self.xy_m[kept], np.diff(starts, append=len(kept)))


@dataclass(frozen=True)
class RunSeries:
    """A stretch of a run, with a value for each of its frames."""

    tracks: Tracks
    times_s: Floats
    energy_kj: Floats
    """Of all entities, also those that have left."""
    mean_speed_mps: Floats
    top_speed_mps: float
    extent_m: Floats
    """[2, 2]: the lowest and highest corner of all positions; infinite if there are none."""


class RecordedRun:
    def __init__(self, recording: Recording, label: str, frame: Frame, from_start: bool) -> None:
        if (recording.frame.crs is None) != (frame.crs is None):
            raise InputError(
                f"{recording.path}: only one of the runs has a coordinate system, so they cannot "
                "share a map; render them apart"
            )
        self.recording, self.label, self._frame = recording, label, frame
        shift_s = recording.begin_s if from_start else 0.0
        self.times_s = [round(time_s - shift_s, 9) for time_s in recording.frame_times_s]

    def frame_at(self, time_s: float) -> EpisodeFrame:
        """Blended between two frames. Before the run it is empty, and after it stays as it was."""
        number = bisect_right(self.times_s, time_s) - 1
        if number < 0:
            return EpisodeFrame(0, time_s, EntityState.zeros(0))
        frame, states = self.recording.frame_at(number), self._states(number)
        if number + 1 < len(self.times_s):
            early_s, late_s = self.times_s[number : number + 2]
            _blend(states, self._states(number + 1), time_s - early_s, late_s - early_s)
        return EpisodeFrame(frame.tick, time_s, states, frame.signals)

    def series(self, start_s: float, end_s: float) -> RunSeries:
        """One pass over the frames, in bounded memory."""
        numbers = range(bisect_left(self.times_s, start_s), bisect_right(self.times_s, end_s))
        used_kj = np.zeros(len(self.recording.entities))
        extent_m, top_mps = np.array([[np.inf] * 2, [-np.inf] * 2]), 0.0
        energies, speeds, job = [], [], current_job()
        sampler = _TrackSampler(len(used_kj))
        for number in range(numbers.stop):  # from the first, for those who left before the start
            job.check()
            job.progress("Reading frames", number, numbers.stop)
            states = self._states(number)
            used_kj[states["id"]] = np.nan_to_num(states["energy_kj"])
            if number not in numbers:
                continue
            speed = abs(np.nan_to_num(states["speed_mps"]))
            energies.append(used_kj.sum())
            speeds.append(speed.mean() if len(speed) else np.nan)
            if len(states):
                xy_m = np.column_stack([states["x_m"], states["y_m"]])
                extent_m[0] = np.fmin(extent_m[0], np.fmin.reduce(xy_m))
                extent_m[1] = np.fmax(extent_m[1], np.fmax.reduce(xy_m))
                top_mps = max(top_mps, speed.max())
                sampler.add(self.times_s[number], states)
        times_s = np.array(self.times_s[numbers.start : numbers.stop])
        return RunSeries(
            sampler.tracks(), times_s, np.array(energies), np.array(speeds), top_mps, extent_m
        )

    def _states(self, number: int) -> Records:
        states, own = self.recording.frame_at(number).states.copy(), self.recording.frame
        if own != self._frame:
            x, y = own.to_map(states["x_m"], states["y_m"])
            if own.crs and self._frame.crs:
                x, y = self._frame.crs_to_map(*own.map_to_crs(x, y))
            states["x_m"], states["y_m"] = self._frame.to_world(x, y)
        return states


class _TrackSampler:
    """Keeps every n-th entity in every m-th frame, and doubles n or m whenever it is full."""

    def __init__(self, entity_count: int) -> None:
        self._entity_count = entity_count
        self._id_step = self._frame_step = 1
        self._seen = self._points = 0
        self._frames: list[tuple[float, Records]] = []

    def add(self, time_s: float, states: Records) -> None:
        self._seen += 1
        if (self._seen - 1) % self._frame_step:
            return
        self._frames.append((time_s, self._chosen(states)))
        self._points += len(self._frames[-1][1])
        if self._points <= MOST_TRACK_POINTS:
            return
        if self._entity_count // self._id_step >= 2 * FEWEST_TRACKS:
            self._id_step *= 2
            self._frames = [(at_s, self._chosen(kept)) for at_s, kept in self._frames]
        else:
            self._frame_step *= 2
            self._frames = self._frames[::2]
        self._points = sum(len(kept) for _, kept in self._frames)

    def tracks(self) -> Tracks:
        states = np.concatenate([EntityState.zeros(0), *(kept for _, kept in self._frames)])
        counts = np.array([len(kept) for _, kept in self._frames], int)
        order = np.argsort(states["id"], kind="stable")
        states, times_s = states[order], np.repeat([at for at, _ in self._frames], counts)[order]
        joined = np.zeros(len(states), bool)
        joined[1:] = _continues(states[:-1], states[1:], np.diff(times_s))
        return Tracks(times_s, np.column_stack([states["x_m"], states["y_m"]]), joined)

    def _chosen(self, states: Records) -> Records:
        return states[states["id"] % self._id_step == 0]


def _continues(early: Records, late: Records, span_s: Floats | float) -> Bools:
    moved_m = np.hypot(late["x_m"] - early["x_m"], late["y_m"] - early["y_m"])
    fastest_mps = np.nan_to_num(np.fmax(abs(early["speed_mps"]), abs(late["speed_mps"])))
    return (early["id"] == late["id"]) & (moved_m <= (fastest_mps + JUMP_MARGIN_MPS) * span_s)


def _blend(states: Records, later: Records, elapsed_s: float, span_s: float) -> None:
    """Move `states` towards `later`. Whoever has left by then stays where it was."""
    _, rows, others = np.intersect1d(states["id"], later["id"], True, return_indices=True)
    smooth = _continues(states[rows], later[others], span_s)
    rows, later, share = rows[smooth], later[others[smooth]], elapsed_s / span_s
    for name in ("x_m", "y_m", "speed_mps"):
        states[name][rows] += share * (later[name] - states[name][rows])
    turn_rad = turn_between(states["heading_rad"][rows], later["heading_rad"])
    states["heading_rad"][rows] += share * turn_rad
