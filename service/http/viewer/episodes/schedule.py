"""A fleet's day, from its events: what each vehicle does when, and who waits where."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints
from navsim.events import Event
from navsim.markings import Site
from service.http.viewer.episodes.timelines import Timeline, loads

MOST_LANES = 200
MOST_INCIDENTS = 2000
CHARGE_SAMPLES = 400
_BEGINS = {"departed": "driving", "queued": "queue", "arrived": "stop", "charging": "charging"}
_ENDS = ("finished", "rolled_over", "empty", "broken_down", "removed")
_ROUTINE = (*_BEGINS, "finished")


@dataclass
class ActivitySpan:
    activity: str
    place: str
    from_s: float
    until_s: float = math.inf


class Schedule:
    def __init__(self, events: Sequence[Event], sites: Sequence[Site], points: Floats) -> None:
        """`points` are those of the sites, as the page draws them."""
        self._sites, self._points = sites, points
        self._incidents = [event for event in events if event.kind not in _ROUTINE]
        self._spans = _spans(events)
        site_of = {(v, place): row for row, site in enumerate(sites) for v, place in site.calls}
        halts = [
            (
                2 * site_of[vehicle, span.place] + (span.activity == "queue"),
                span.from_s,
                span.until_s,
            )
            for vehicle, spans in self._spans.items()
            for span in spans
            if span.activity != "driving" and (vehicle, span.place) in site_of
        ]
        self._slot, self._from_s, self._until_s = np.reshape(halts, (-1, 3)).T

    def occupancy(self, time_s: float) -> Ints:
        """[sites, 2]: how many are being served, and how many queue."""
        now = (self._from_s <= time_s) & (time_s < self._until_s)
        return np.bincount(self._slot[now].astype(int), minlength=2 * len(self._sites)).reshape(
            -1, 2
        )

    def describe(self, timeline: Timeline) -> dict[str, Any]:
        ids = {entity.name: number for number, entity in enumerate(timeline.entities)}
        callers = {vehicle for site in self._sites for vehicle, _ in site.calls}
        names = [name for name in ids if name in callers]
        times_s, charges = _charges(timeline, [ids[name] for name in names[:MOST_LANES]])
        described = ("name", "kind", "bays", "power_kw")
        return {
            "sites": [
                {**{key: getattr(site, key) for key in described}, "position": point}
                for site, point in zip(self._sites, self._points.tolist(), strict=True)
            ],
            "incidents": [
                {**vars(event), "id": ids.get(event.vehicle)}
                for event in self._incidents[:MOST_INCIDENTS]
            ],
            "incidentCount": len(self._incidents),
            "times": tuple(times_s),
            "lanes": [
                {
                    "id": ids[name],
                    "charges": own,
                    "spans": list(map(vars, self._spans.get(name, ()))),
                }
                for name, own in zip(names, charges, strict=False)
            ],
            "laneCount": len(names),
        }


def _spans(events: Sequence[Event]) -> dict[str, list[ActivitySpan]]:
    spans: dict[str, list[ActivitySpan]] = {}
    for event in events:
        if event.kind in _BEGINS or event.kind in _ENDS:
            own = spans.setdefault(event.vehicle, [])
            if own:
                own[-1].until_s = min(own[-1].until_s, event.time_s)
            if event.kind in _BEGINS:
                own.append(ActivitySpan(_BEGINS[event.kind], event.place, event.time_s))
    return spans


def _charges(timeline: Timeline, entities: Sequence[int]) -> tuple[list[float], Floats]:
    """Times, and [entities, times]; NaN while one is not in the scene. `entities` must rise."""
    times_s, columns = [], []
    for frame in timeline.frames(CHARGE_SAMPLES) if entities else ():
        column, ids = np.full(len(entities), np.nan), frame.states["id"]
        rows = np.flatnonzero(np.isin(ids, entities))
        column[np.searchsorted(entities, ids[rows])] = loads(frame)[0, rows]
        times_s.append(frame.time_s)
        columns.append(column)
    return times_s, np.reshape(columns, (len(times_s), len(entities))).T
