"""One lane graph for every road format, and its heights on the terrain."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from roadnet.export import to_networkx
    from roadnet.geometry import LanePlace, LanePose
    from roadnet.graph import LaneGraph
    from roadnet.heights.report import HeightReport

__all__ = ["HeightReport", "LaneGraph", "LanePlace", "LanePose", "to_networkx"]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
