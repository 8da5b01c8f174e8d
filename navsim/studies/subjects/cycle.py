"""A run that drives a speed trace or a logged trip."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from navcore.reuse import reusable
from navsim.episode import Scene
from navsim.logs.cycle.driving import drive_trace
from navsim.logs.reading import read_trace
from navsim.maps.map import Map
from navsim.maps.opening import open_map
from navsim.maps.spec import MapSpec
from navsim.studies.declaration import Base
from navsim.studies.outcome import Outcome, by_grade, track
from navsim.studies.subjects.subject import Subject, totals
from terrain.frames.frame import Frame
from terrain.frames.geodesy import WGS84

_OF_A_TRIP = ("distance_km", "energy_kj", "fuel_l", "time_s", "climb_m")
_open_map, _read_trace = reusable(open_map), reusable(read_trace)


class CycleSubject(Subject):
    def __init__(self, base: Base, values: Mapping[str, Any], folder: Path) -> None:
        super().__init__(base, values, folder)
        self.driven, self.map = self.vehicle(), Map()
        if base.map or base.dem:
            layers = {"terrain": base.terrain, "dem": base.dem if base.map else ()}
            self.map = _open_map(MapSpec.of(base.map or base.dem, **layers).relative_to(folder))
        ground = (None, self.map) if base.map else (self.map.terrain, None)
        self.trace = _read_trace(self.path(self.required("cycle")), base.trace, *ground)
        self.frame = Frame()
        if base.map or base.dem:
            self.frame = self.map.frame
        elif self.trace.in_degrees and (fixes := self.trace.position) is not None:
            self.frame = Frame.fitted(WGS84, (*fixes.min(axis=0), *fixes.max(axis=0)))

    def scene(self) -> Scene:
        return Scene(self.map.terrain, self.map.roads)

    def run(self) -> Outcome:
        result = drive_trace(self.trace, self.driven, self.base.conditions)
        figures, rows = result.figures(), result.rows
        trips: dict[str, list[Any]] = {
            "name": ["trace"],
            "completed": [True],
            "reason": [""],
            **{name: [figures[name]] for name in _OF_A_TRIP},
        }
        run_m = np.diff(rows["distance_m"]) / np.hypot(1, rows["grade"][1:])
        binned = by_grade(run_m, np.diff(rows["height_m"]), np.diff(rows["energy_j"]) / 1000)
        own = {name: value for name, value in figures.items() if name not in result.ledger_kj}
        outcome = Outcome(figures=totals(trips) | own, ledger_kj=result.ledger_kj, trips=trips)
        outcome.by_grade = binned.tolist()
        if result.misses:
            outcome.warnings = [
                f"{self.driven.name} cannot follow {self.base.cycle} everywhere (see missed_s); "
                "the energy is that of the trace as given"
            ]
        if self.trace.position is not None:
            x, y = self.trace.position.T
            if self.trace.in_degrees:
                x, y = self.frame.to_world(*self.frame.crs_to_map(x, y))
            outcome.tracks, outcome.place = [track(x, y)], self.place(self.base.map, self.base.dem)
        return outcome
