"""An isochrone, for a budget of time, energy or distance: all that is within reach."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from terrain.grid import Grid

SQUARE_METRES_PER_KM2 = 1e6


@dataclass(frozen=True, eq=False)
class Reach:
    """All that can be reached from a point, or reached and returned from, on a budget."""

    origin: tuple[float, float]
    """In map coordinates."""
    budget: float
    unit: str
    round_trip: bool
    frame: Frame = field(repr=False)
    area: Any = field(repr=False)
    """A shapely geometry in map coordinates."""
    cost: Floats | None = field(default=None, repr=False)
    """[rows, cols] of `grid`, NaN out of reach."""
    grid: "Grid | None" = field(default=None, repr=False)
    lines: Any = field(default=None, repr=False)
    """On roads, a shapely geometry of the pieces within reach, in map coordinates."""

    @property
    def area_km2(self) -> float:
        return float(self._on_ground(self.area).area) / SQUARE_METRES_PER_KM2

    def _on_ground(self, geometry: Any) -> Any:
        import shapely

        return shapely.transform(geometry, self.frame.to_world, interleaved=False)

    def summary(self) -> dict[str, Any]:
        return {
            "origin": list(self.origin),
            "budget": self.budget,
            "unit": self.unit,
            "round_trip": self.round_trip,
            "area_km2": self.area_km2,
            **({} if self.cost is None else {"cells": int(np.isfinite(self.cost).sum())}),
            **({"road_km": self._on_ground(self.lines).length / 1000} if self.lines else {}),
        }
