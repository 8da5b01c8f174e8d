"""One lane graph for every road format, and its heights on the terrain."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from roadnet.graph import LaneGraph

__all__ = ["LaneGraph"]
__getattr__ = lazy_exports(__name__, {"graph": ["LaneGraph"]})
