"""Finds the vehicle that each row of a jobs table is pinned to."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from navcore.errors import InputError, suggest
from navcore.io.tables.reader import column_key
from navsim.days.reading.tables import JobRows, label_key

Names = tuple[str, ...]


def with_pins(
    groups: Sequence[Names], jobs: Sequence[JobRows]
) -> tuple[list[Names], list[JobRows]]:
    """A pin is a vehicle's name or its number in the fleet. In a fleet of one group the pins may
    also be names of the user's own, such as number plates, which the vehicles then take."""
    names = list(itertools.chain(*groups))
    pinned = {_key(row.vehicle): row for row, *_ in jobs if row.vehicle}
    by_name = {_key(name): name for name in names}
    known = {str(number): name for number, name in enumerate(names, start=1)} | by_name
    strangers = [row for key, row in pinned.items() if key not in known]
    if strangers and (len(groups) > 1 or pinned.keys() & by_name.keys()):
        row = strangers[0]
        raise InputError(
            f"{row.where}: the fleet has no vehicle '{row.vehicle[:60]}'; "
            + suggest(row.vehicle, names)
        )
    if strangers and len(pinned) > len(names):
        raise InputError(
            f"{strangers[0].where}: jobs are pinned to {len(pinned)} vehicles, and the fleet has "
            f"{len(names)}; raise its count, or check their names"
        )
    if strangers:
        known = {key: row.vehicle for key, row in pinned.items()}
        groups = [(*known.values(), *names[len(known) :])]
    return list(groups), [
        (replace(row, vehicle=known[_key(row.vehicle)]) if row.vehicle else row, *rest)
        for row, *rest in jobs
    ]


def _key(name: str) -> str:
    """A column of numbers that has gaps is often saved as 1.0, 2.0."""
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return whole[1] if whole else column_key(label_key(name)) or name
