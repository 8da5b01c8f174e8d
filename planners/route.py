"""A planned route, as plain data."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from navcore.arrays import Records
from navcore.errors import InputError, NoRouteError, Reason
from plant.tracking.records import PathPoint
from terrain.frame import Frame

Status = Literal["ok", "unreachable", "invalid"]


@dataclass(frozen=True, eq=False)
class Route:
    """Unless `status` is "ok", `reason` says why, the figures are NaN and the path is empty."""

    status: Status = "ok"
    reason: str = ""
    name: str = ""
    cost: float = math.nan
    """The search's optimum before shaping, in the objective's unit."""
    length_m: float = math.nan
    climb_m: float = math.nan
    descent_m: float = math.nan
    max_grade: float = math.nan
    """The steepest rise over run along the path, up or down."""
    time_s: float = math.nan
    energy_kj: float = math.nan
    """What leaves the battery or tank, net of recovery."""
    recovered_kj: float = math.nan
    lowest_charge: float = math.nan
    final_charge: float = math.nan
    start_snap_m: float = math.nan
    """How far the route's start lies from the one asked for."""
    goal_snap_m: float = math.nan
    approximate: bool = False
    """Whether `cost` may be above the optimum."""
    notes: tuple[str, ...] = ()
    """What was assumed or changed to find this route."""
    ledger_kj: dict[str, float] = field(default_factory=dict, repr=False)
    shortest: dict[str, float] = field(default_factory=dict, repr=False)
    """With the option `compare`: the shortest route's figures, and what this one saves."""
    driven: dict[str, Any] = field(default_factory=dict, repr=False)
    """What happened when a plant drove it, if one did."""
    ways: tuple[str, ...] = field(default=(), repr=False)
    """On roads, the ids of the edges driven."""
    frame: Frame = field(default=Frame(), repr=False)
    path: Records = field(default_factory=lambda: PathPoint.zeros(0), repr=False)
    """`PathPoint`; `frame.to_map` and `frame.to_lonlat` georeference it."""
    reason_code: Reason | Literal[""] = field(default="", repr=False)
    """`reason` for programs, such as "LOW_CHARGE"."""

    @staticmethod
    def refused(error: InputError | NoRouteError, name: str, frame: Frame) -> "Route":
        status: Status = "invalid" if isinstance(error, InputError) else "unreachable"
        return Route(status, str(error), name, frame=frame, reason_code=error.reason)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def energy_kj_per_km(self) -> float:
        return self.energy_kj * 1000 / self.length_m if self.length_m else 0.0

    def check(self) -> "Route":
        """The route itself, or the error that its status stands for."""
        if not self.ok:
            kind = InputError if self.status == "invalid" else NoRouteError
            raise kind(self.reason, self.reason_code or None)
        return self

    def figures(self) -> dict[str, float]:
        numbers = {
            item.name: getattr(self, item.name) for item in fields(self) if item.type is float
        }
        return {**numbers, "energy_kj_per_km": self.energy_kj_per_km}

    def summary(self) -> dict[str, Any]:
        """Everything but the path, ready for JSON."""
        figures = {k: v if math.isfinite(v) else None for k, v in self.figures().items()}
        optional = {
            "name": self.name,
            "reason": self.reason,
            "reason_code": self.reason_code,
            "approximate": self.approximate,
            "notes": list(self.notes),
            "ledger": self.ledger_kj,
            "shortest": self.shortest,
            "driven": self.driven,
        }
        return {"status": self.status, **figures, **{k: v for k, v in optional.items() if v}}
