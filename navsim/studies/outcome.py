"""What a run hands back, as plain data that is the same on every kind of worker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from navcore.arrays import Floats

Status = Literal["ok", "invalid", "diverged", "crashed", "timeout"]
FINAL_STATUSES = ("ok", "diverged")
"""Any other may have had a passing cause, such as a full disk, so `--resume` runs it again."""

GRADE_STEP = 0.02
GRADES = GRADE_STEP * np.arange(-35, 36)
"""The middles of the bins in which energy is counted against grade."""
LEAST_RUN_M = 1e-3
MOST_TRACKS, MOST_TRACK_POINTS = 60, 200


@dataclass
class Outcome:
    """An absent figure is None."""

    status: Status = "ok"
    reason: str = ""
    figures: dict[str, Any] = field(default_factory=dict)
    ledger_kj: dict[str, float] = field(default_factory=dict)
    trips: dict[str, list[Any]] = field(default_factory=dict)
    """Columns with a row for each trip or vehicle: `name`, `completed`, `reason`, `distance_km`,
    `energy_kj`, `fuel_l` and `time_s`; where they are known, `climb_m` and the ledger too."""
    by_grade: list[list[float]] = field(default_factory=list)
    """Metres, then kJ, in each bin of `GRADES`."""
    tracks: list[list[list[float]]] = field(default_factory=list)
    """Some of the paths, each as its x and its y in the world frame."""
    place: str = ""
    """Equal for runs whose tracks lie on the same map."""
    warnings: list[str] = field(default_factory=list)

    def reword(self, reworded: Callable[[str], str]) -> None:
        """Change each text that may name a file."""
        self.reason, self.warnings = reworded(self.reason), list(map(reworded, self.warnings))
        if reasons := self.trips.get("reason"):
            self.trips["reason"] = [reason and reworded(reason) for reason in reasons]


def timed_out(limit_s: float) -> Outcome:
    return Outcome("timeout", f"it took over {limit_s:g} s and was stopped")


def spent(ledger_kj: Mapping[str, float]) -> dict[str, float]:
    """A ledger without its totals, which other columns hold."""
    totals = ("source_kj", "stored_kj")
    return {name: kj for name, kj in ledger_kj.items() if name not in totals and kj is not None}


def by_grade(run_m: Floats, rise_m: Floats, energy_kj: Floats) -> Floats:
    """The steps' metres and kJ in each bin of `GRADES`. Standing still is on no grade."""
    counted = (run_m > LEAST_RUN_M) & np.isfinite(run_m + rise_m + energy_kj)
    bins = np.rint((rise_m[counted] / run_m[counted] - GRADES[0]) / GRADE_STEP)
    inside = (bins >= 0) & (bins < len(GRADES))
    return np.array(
        [
            np.bincount(bins[inside].astype(int), amounts[counted][inside], len(GRADES))
            for amounts in (run_m, energy_kj)
        ],
        float,
    )


def track(x_m: Floats, y_m: Floats) -> list[list[float]]:
    kept = np.linspace(0, len(x_m) - 1, min(len(x_m), MOST_TRACK_POINTS)).round().astype(int)
    return [x_m[kept].round(1).tolist(), y_m[kept].round(1).tolist()]
