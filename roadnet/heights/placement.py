"""Lays a road network's world frame over a raster, whatever their coordinate systems."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Records
from navcore.errors import InputError, warn
from navcore.reuse import reusable
from roadnet.graph import LaneGraph
from terrain.frames.frame import Frame
from terrain.frames.geodesy import Pair
from terrain.heights import Terrain

_PROBES = 20_000
_FIT_MARGIN_M = 1000.0
_FIT_POINTS_A_SIDE = 7
_SAME_FRAME_M = 1e-3


@dataclass(frozen=True)
class Placement:
    frame: Frame
    """The network's."""
    terrain: Terrain
    shift: tuple[float, float] | None = None
    """If either has no coordinate system: the network's coordinates less the raster's."""

    @classmethod
    def find(cls, graph: LaneGraph, terrain: Terrain) -> "Placement":
        """Raises if no part of the network lies on the raster."""
        frame, raster_crs = graph.frame, terrain.frame.crs
        if frame.crs and raster_crs:
            choices = [cls(frame, terrain)]
        else:
            choices = [cls(frame, terrain, (0.0, 0.0)), cls(frame, terrain, frame.offset)]
        probes = _probes(graph)
        places = [choice.to_raster(probes["x_m"], probes["y_m"]) for choice in choices]
        covered = [terrain.grid.covers(*place).sum() for place in places]
        best = choices[int(np.argmax(covered))]
        lacking = terrain.name if frame.crs else graph.source
        if not max(covered):
            west, south, east, north = terrain.grid.bounds
            x, y = places[0]
            remedy = "give a raster of that area" if best.shift is None else (
                f"{lacking} has no coordinate system, so both must use the same coordinates"
            )  # fmt: skip
            raise InputError(
                f"{terrain.name}: covers no part of {graph.source}. The raster spans x {west:.8g} "
                f"to {east:.8g} and y {south:.8g} to {north:.8g}, and the roads x {x.min():.8g} to "
                f"{x.max():.8g} and y {y.min():.8g} to {y.max():.8g}; {remedy}"
            )
        if bool(frame.crs) != bool(raster_crs):
            warn(f"{lacking}: has no coordinate system; taking roads and raster to share one")
        return best

    def to_raster(self, x_m: ArrayLike, y_m: ArrayLike) -> Pair:
        """From the network's world frame to the raster's map coordinates."""
        x, y = self.frame.to_map(x_m, y_m)
        if self.shift is not None:
            return x - self.shift[0], y - self.shift[1]
        assert self.frame.crs
        offset = self.frame.offset
        return self.terrain.frame.crs_to_map(x - offset[0], y - offset[1], self.frame.crs)


@reusable
def in_road_frame(terrain: Terrain, graph: LaneGraph) -> Terrain:
    """The same cells and map coordinates, with the network's world frame in place of their own.

    The two are tied where roads and raster overlap, to centimetres across a town.
    """
    placement, grid = Placement.find(graph, terrain), terrain.grid
    probes = _probes(graph)
    probes = probes[grid.covers(*placement.to_raster(probes["x_m"], probes["y_m"]))]
    across_m, up_m = (
        np.linspace(axis.min() - _FIT_MARGIN_M, axis.max() + _FIT_MARGIN_M, _FIT_POINTS_A_SIDE)
        for axis in (probes["x_m"], probes["y_m"])
    )
    x_m, y_m = (axis.ravel() for axis in np.meshgrid(across_m, up_m))
    on_raster = placement.to_raster(x_m, y_m)
    with np.errstate(all="ignore"):
        if np.abs(np.subtract(grid.frame.to_world(*on_raster), (x_m, y_m))).max() < _SAME_FRAME_M:
            return terrain
    frame = grid.frame.through((x_m, y_m), on_raster)
    return replace(terrain, grid=replace(grid, frame=frame, own_frame=grid.own_frame or grid.frame))


def _probes(graph: LaneGraph) -> Records:
    return graph.points[:: 1 + len(graph.points) // _PROBES]
