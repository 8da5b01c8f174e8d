"""Makes a `Route` of any path, with the speeds, time and energy of the driver's speed profile."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Records
from planners.route import Route, StoredDetail
from plant.energy.model import Ledger
from plant.energy.setup import energy_model, ledger_kj, new_ledger
from plant.tracking.records import ClimbTotals, PathPoint
from plant.tracking.speed_profile import profile_path
from plant.tracking.styles import driving_style
from plant.vehicle import Vehicle
from terrain.frames.frame import Frame

_ENTRIES = list(ledger_kj(Ledger.zeros(1)))


class Profiler:
    """Turns waypoints into a `Route` for one vehicle. Threads may share it."""

    def __init__(self, vehicle: Vehicle, cruise_mps: float, grip: float) -> None:
        self.model = energy_model(vehicle)
        self._empty_ledger = np.array([new_ledger(self.model)], Ledger.dtype)
        self.cruise_mps = min(cruise_mps, vehicle.max_speed_mps)
        self.style: Any = driving_style(vehicle, self.model, cruise_mps, grip)

    def route(self, points: Records, frame: Frame, **details: Any) -> Route:
        """The route along `points`; `details` are further fields of `Route`, such as `cost`."""
        path, ledger, climb = (
            PathPoint.zeros(len(points)),
            self._empty_ledger.copy()[0],
            ClimbTotals.one(),
        )
        profile_path(self.model, self.style, points, path, ledger, climb)
        return finished_route(path, ledger, climb, frame, **details)


def finished_route(path: Records, ledger: Any, climb: Any, frame: Frame, **details: Any) -> Route:
    """The `Route` for what `profile_path` has filled in."""
    values = zip(_ENTRIES, ledger.item(), strict=True)
    entries = {name: joules / 1000 for name, joules in values if not math.isnan(joules)}
    climb_m, descent_m, max_grade = climb.item()
    steepest = {"max_grade": max_grade, "max_side_slope": float(abs(path["side_slope"]).max())}
    end = path[-1]
    return Route(
        length_m=float(end["distance_m"]),
        climb_m=climb_m,
        descent_m=descent_m,
        time_s=float(end["time_s"]),
        energy_kj=entries["source_kj"],
        recovered_kj=entries["recovered_kj"],
        lowest_charge=float(path["charge"].min()),
        final_charge=float(end["charge"]),
        frame=frame,
        detail=StoredDetail(path, entries),
        **{**steepest, "start_snap_m": 0.0, "goal_snap_m": 0.0, **details},
    )
