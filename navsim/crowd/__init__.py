"""Crowds: fleets that follow their routes over terrain without touching."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.crowd.episode import Crowd
    from navsim.crowd.setup.knobs import CrowdSettings
    from navsim.crowd.setup.missions import Mission, RandomTrips
    from navsim.fleet.solo_drive import Driven, drive_routes

__all__ = [
    "Crowd",
    "CrowdSettings",
    "Driven",
    "Mission",
    "RandomTrips",
    "drive_routes",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
