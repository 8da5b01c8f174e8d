"""Charts of recorded channels, with several runs on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, suggest
from navsim.pictures.options import RenderOptions
from navsim.pictures.runs import RecordedRun
from navsim.recording.table import channels_named, entities_named

DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (9, 3)), (0, (1, 3)), (0, (3, 4)))
"""A run has its colour, so these tell a chart's wheels and vehicles apart."""


@dataclass(frozen=True)
class TimeSeries:
    run: int
    times_s: Floats
    values: Floats
    label: str = ""
    """What tells it from the others of its run."""


@dataclass(frozen=True)
class Chart:
    title: str
    curves: list[TimeSeries]
    shows_zero: bool = False

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(curve.label for curve in self.curves))


def channel_charts(
    runs: Sequence[RecordedRun], options: RenderOptions, span_s: tuple[float, float]
) -> list[Chart]:
    patterns = options.entity or ((options.follow,) if options.follow else ())
    for pattern in patterns:
        if not any(entities_named(run.recording, [pattern]) for run in runs):
            known = (entity.name for run in runs for entity in run.recording.entities)
            raise InputError(f"entity: none is named '{pattern[:60]}'; {suggest(pattern, known)}")
    charts: dict[str, list[TimeSeries]] = {name: [] for name in options.channel}
    for number, run in enumerate(runs):
        recording = run.recording
        names = entities_named(recording, patterns) if patterns else _first_with_plant(run)
        if not names:
            continue
        table = recording.table(names, options.channel)
        times_s = table["time_s"] + run.times_s[0] - recording.frame_times_s[0]
        shown = (times_s >= span_s[0] - 1e-9) & (times_s <= span_s[1] + 1e-9)
        for asked, curves in charts.items():
            channels = channels_named(recording, asked)
            for name, channel in product(names, channels):
                rows = shown & (table["entity"] == name)
                own = channel.removesuffix(f"_{asked}")
                label = [name] * (len(names) > 1) + [own] * (len(channels) > 1)
                curves.append(
                    TimeSeries(number, times_s[rows], table[channel][rows], " ".join(label))
                )
    return [_chart(runs[0], asked, curves) for asked, curves in charts.items()]


def _first_with_plant(run: RecordedRun) -> list[str]:
    """The first of those whose plant models the most."""
    entities = [run.recording.entities[index] for index in sorted(run.recording.spans)]
    return [min(entities, key=lambda entity: len(entity.absent)).name] if entities else []


def _chart(first: RecordedRun, asked: str, curves: list[TimeSeries]) -> Chart:
    recording = first.recording
    units = {recording.channels[name] for name in channels_named(recording, asked)} - {"1"}
    chart = Chart(asked + f" ({', '.join(sorted(units))})" * bool(units), curves)
    if len(chart.labels) > len(DASHES):
        raise InputError(
            f"channel '{asked}' gives {len(chart.labels)} lines for a run, and a chart tells "
            f"{len(DASHES)} apart; name fewer channels or entities"
        )
    if not any(np.isfinite(curve.values).any() for curve in curves):
        raise InputError(
            f"channel '{asked}' has no values then; name an entity whose plant models it"
        )
    return chart
