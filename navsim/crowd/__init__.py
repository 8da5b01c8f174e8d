"""Crowds: fleets that follow their routes over terrain without touching."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.crowd.drive import drive_routes
    from navsim.crowd.episode import Crowd
    from navsim.crowd.missions import Mission, Obstacle, RandomTrips
    from navsim.crowd.net import read_net
    from navsim.crowd.spec import all_knobs

__all__ = ["Crowd", "Mission", "Obstacle", "RandomTrips", "all_knobs", "drive_routes", "read_net"]

__getattr__ = lazy_exports(
    __name__,
    {
        "drive": ["drive_routes"],
        "episode": ["Crowd"],
        "missions": ["Mission", "Obstacle", "RandomTrips"],
        "net": ["read_net"],
        "spec": ["all_knobs"],
    },
)
