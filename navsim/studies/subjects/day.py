"""A run that plans a fleet's day."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from navcore.reuse import reusable
from navsim.days.options import SearchOptions
from navsim.days.reading.day import read_day
from navsim.episode import Scene
from navsim.maps.opening import open_map
from navsim.studies.declaration import Base
from navsim.studies.outcome import MOST_TRACKS, Outcome, by_grade, track
from navsim.studies.subjects.subject import Subject, totals

DEFAULT_ITERATIONS = 30_000
"""In place of a time limit, with which a run's result would depend on its machine."""
_open_map = reusable(open_map)


class DaySubject(Subject):
    def __init__(self, base: Base, values: Mapping[str, Any], folder: Path, seed: int) -> None:
        super().__init__(base, values, folder)
        iterations = base.iterations or (None if base.time_limit_s else DEFAULT_ITERATIONS)
        search = {"iterations": iterations, "time_limit_s": base.time_limit_s, "seed": seed}
        self.search = SearchOptions.checked(search, "base")
        changes = {key: self.pinned(value) for key, value in values.items()}
        self.day = read_day(self.path(self.required("day")), changes)
        self.map = _open_map(self.day.map_spec)
        self.frame = self.map.frame

    def scene(self) -> Scene:
        return Scene(self.map.terrain, self.map.roads)

    def run(self) -> Outcome:
        """Its `trips` count jobs, and its table has a row for each tour and each job not served."""
        from navsim.days.planning import dispatch

        plan = dispatch(self.day, self.map, **self.search.model_dump())
        tours, left = plan.tours, plan.unassigned
        absent = [math.nan] * len(left)
        rows: dict[str, list[Any]] = {
            "name": [tour.name for tour in tours] + [job.name for job in left],
            "completed": [True] * len(tours) + [False] * len(left),
            "reason": [""] * len(tours) + [job.reason for job in left],
            "distance_km": [tour.length_m / 1000 for tour in tours] + absent,
            **{
                name: [tour.figures().get(name, math.nan) for tour in tours] + absent
                for name in ("energy_kj", "fuel_l", "time_s", "cost", "co2_kg", "lowest_charge")
            },
        }
        served, sums = sum(tour.jobs for tour in tours), plan.totals()
        figures = totals(rows) | {"trips": served + len(left), "completed": served}
        figures |= {name: sums.get(name, math.nan) for name in ("time_s", "cost", "co2_kg")}
        figures |= {
            "climb_m": sum(float(np.diff(t.track["z_m"]).clip(min=0).sum()) for t in tours),
            "vehicles": len(tours),
            "charging_stops": sum(stop.kind == "charge" for t in tours for stop in t.stops),
            "lowest_charge": min((tour.lowest_charge for tour in tours), default=math.nan),
        }
        outcome = Outcome(figures=figures, trips=rows, place=self.place(self.day.settings.map))
        moving = [tour for tour in tours if len(tour.track)]
        outcome.tracks = [track(t.track["x_m"], t.track["y_m"]) for t in moving[:MOST_TRACKS]]
        binned = [_by_grade(t.track, plan.group_of(t).vehicle.capacity_j / 1000) for t in moving]
        outcome.by_grade = np.sum(binned, axis=0).tolist() if binned else []
        return outcome


def _by_grade(points: np.ndarray, capacity_kj: float) -> np.ndarray:
    run_m = np.hypot(np.diff(points["x_m"]), np.diff(points["y_m"])) * (
        np.diff(points["stop"]) == 0
    )
    return by_grade(run_m, np.diff(points["z_m"]), -capacity_kj * np.diff(points["charge"]))
