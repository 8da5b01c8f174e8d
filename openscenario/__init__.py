"""Reads OpenSCENARIO XML and plays its storyboard, ideally or with vehicle dynamics."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from openscenario.distributions import Distribution, is_distribution, read_distribution
    from openscenario.episode import ScenarioEpisode
    from openscenario.options import ScenarioOptions
    from openscenario.report import write_junit

__all__ = [
    "Distribution",
    "ScenarioEpisode",
    "ScenarioOptions",
    "is_distribution",
    "read_distribution",
    "write_junit",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "distributions": ["Distribution", "is_distribution", "read_distribution"],
        "episode": ["ScenarioEpisode"],
        "options": ["ScenarioOptions"],
        "report": ["write_junit"],
    },
)
