"""What the page's questions have in common."""

from collections.abc import Callable
from typing import Any

from navcore.errors import InputError, suggest
from navcore.knobs import Settings, knob
from plant.vehicle import Vehicle, load_vehicle
from plant.vehicle.files import PRESETS

FARTHEST_M = 1e8

Answer = dict[str, Any]
Questions = dict[str, tuple[type[Settings], Callable[[Any], Answer]]]
"""By name: the model of the request, and what answers it."""


class ScenePoint(Settings):
    """Relative to the scene's origin."""

    x_m: float = knob(..., "m", "East.", ge=-FARTHEST_M, le=FARTHEST_M)
    y_m: float = knob(..., "m", "North.", ge=-FARTHEST_M, le=FARTHEST_M)


class Nearby(ScenePoint):
    radius_m: float = knob(..., "m", "How far from it to look.", gt=0, le=FARTHEST_M)


class Vehicles:
    """The page picks among these by name, so it can never have a file opened."""

    def __init__(self, own: Vehicle) -> None:
        self._own = own
        self.names = [own.name, *(name for name in PRESETS if name != own.name)]

    def __getitem__(self, name: str | None) -> Vehicle:
        if name is None or name == self._own.name:
            return self._own
        if name not in self.names:
            raise InputError(f"no vehicle '{name[:40]}'; {suggest(name, self.names)}")
        return load_vehicle(name)
