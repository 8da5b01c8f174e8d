"""The surface and the obstacles of an episode that has no files to read them from again."""

import numpy as np
from affine import Affine
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from navcore.arrays import Floats
from navsim.episode import Scene
from navsim.recording.blocks import Block
from terrain.frames.frame import Frame
from terrain.grid import Grid
from terrain.records import SurfaceClass
from terrain.surfaces.surface import Surface

TAG = b"SCEN"


def scenery_block(scene: Scene) -> Block:
    arrays = {
        "counts": np.array([len(outline) for outline in scene.obstacles], int),
        "points": np.concatenate([np.zeros((0, 2)), *scene.obstacles]),
    }
    if surface := scene.surface:
        arrays["transform"] = np.array(surface.grid.transform[:6])
        arrays["cell_classes"] = surface.cell_classes
        arrays["classes"] = structured_to_unstructured(surface.classes)
    return Block(TAG, {}, arrays)


def read_scenery(block: Block, frame: Frame) -> tuple[list[Floats], Surface | None]:
    arrays = block.arrays
    obstacles = np.split(arrays["points"].reshape(-1, 2), np.cumsum(arrays["counts"]))[:-1]
    if "classes" not in arrays:
        return obstacles, None
    cells, transform = arrays["cell_classes"].astype(np.uint8), Affine(*arrays["transform"])
    classes, (rows, cols) = (
        unstructured_to_structured(arrays["classes"], SurfaceClass.dtype),
        cells.shape,
    )
    if cells.max() >= len(classes) or not abs(transform.determinant) > 0:
        raise ValueError("the surface's cells have no class or no size")
    return obstacles, Surface(Grid((rows, cols), transform, frame), cells, classes)
