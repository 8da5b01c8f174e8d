"""Crowds: fleets that follow their routes over terrain without touching."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.crowd.episode import Crowd
    from navsim.crowd.setup.coefficient_net import CoefficientNet, read_net
    from navsim.crowd.setup.knobs import CrowdSettings
    from navsim.crowd.setup.missions import Mission, Obstacle, RandomTrips
    from navsim.fleet.solo_drive import Driven, drive_routes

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

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
