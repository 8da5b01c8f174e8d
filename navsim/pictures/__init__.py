"""Pictures of recordings, and the shapes that they share with the viewer."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.pictures.options import RenderOptions
    from navsim.pictures.rendering import render

__all__ = ["RenderOptions", "render"]

__getattr__ = lazy_exports(__name__, {"options": ["RenderOptions"], "rendering": ["render"]})
