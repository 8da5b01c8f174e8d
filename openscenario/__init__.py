"""Reads OpenSCENARIO XML and plays its storyboard, ideally or with vehicle dynamics."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from openscenario.distributions import Distribution, read_distribution
    from openscenario.episode import ScenarioEpisode
    from openscenario.report import write_junit

__all__ = ["Distribution", "ScenarioEpisode", "read_distribution", "write_junit"]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
