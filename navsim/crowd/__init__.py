"""Crowds: fleets that follow their routes over terrain without touching."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.crowd.drive import Driven, drive_routes
    from navsim.crowd.episode import Crowd
    from navsim.crowd.knobs import CrowdSettings
    from navsim.crowd.missions import Mission, Obstacle, RandomTrips
    from navsim.crowd.net import CoefficientNet, read_net

__all__ = [
    "CoefficientNet",
    "Crowd",
    "CrowdSettings",
    "Driven",
    "Mission",
    "Obstacle",
    "RandomTrips",
    "drive_routes",
    "read_net",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "drive": ["Driven", "drive_routes"],
        "episode": ["Crowd"],
        "knobs": ["CrowdSettings"],
        "missions": ["Mission", "Obstacle", "RandomTrips"],
        "net": ["CoefficientNet", "read_net"],
    },
)
