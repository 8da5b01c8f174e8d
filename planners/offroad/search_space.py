"""What one router searches with: its costs, graphs, ends and shaper, each built on first use."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from navcore.arrays import Records
from planners.caching.parts import Parts
from planners.offroad.ends import Ends
from planners.offroad.graphs import Pricing
from planners.offroad.passability.access import Access
from planners.offroad.search.coarse import CoarseToFine, is_worth_coarsening
from planners.offroad.search.graph import CellGraph, CellPath
from planners.offroad.shaping.envelope import easy_slope
from planners.offroad.shaping.open_ground import OpenGround
from planners.offroad.shaping.scene import PlanningScene
from planners.offroad.shaping.shaper import Shaper, scene_for, terms_for
from planners.offroad.shaping.smoothing.chords import Terms
from planners.profile import Profiler
from planners.requests.options import vehicle_key
from plant.tracking.waypoints import waypoints

T = TypeVar("T")


class SearchSpace:
    """The large things go into `shared`, where other routers on the map find them."""

    def __init__(self, access: Access, shared: Parts) -> None:
        self.access, self._options = access, access.options
        self._shared, self._own = shared, Parts()

    @property
    def profiler(self) -> Profiler:
        def build() -> Profiler:
            vehicle = self.access.vehicle
            return Profiler(vehicle, vehicle.driving.cruise_speed_mps, self.access.grip)

        return self._once("profiler", build)

    @property
    def pricing(self) -> Pricing:
        def shared() -> Pricing:
            access, options = self.access, self._options
            asked = options.objective, options.time_weight_kw, options.risk_weight
            limits = access.limits.tobytes()
            key = "pricing", vehicle_key(access.vehicle), access.grip, limits, *asked
            return self._shared.get(key, lambda: Pricing(access, self.profiler, options))

        return self._once("pricing", shared)

    @property
    def scene(self) -> PlanningScene:
        return self._once("scene", lambda: scene_for(self.access, self.pricing.by_class))

    @property
    def exact_graph(self) -> CellGraph:
        return self._once("exact graph", lambda: self.pricing.exact_graph(self.access))

    @property
    def graph(self) -> CellGraph:
        """The one that routes are searched on."""
        if self._options.grid_path:
            return self.exact_graph
        return self._once(
            "guide graph", lambda: self.pricing.guide_graph(self.access, self._terms.envelope)
        )

    @property
    def finder(self) -> CellGraph | CoarseToFine:
        graph = self.graph
        if self._options.coarse and is_worth_coarsening(self.access.terrain.grid.shape):
            return self._shared.get(("coarse", graph), lambda: CoarseToFine(graph))
        return graph

    @property
    def shaper(self) -> Shaper:
        def build() -> Shaper:
            return Shaper(self.access, self.graph, self.pricing.by_class, self.ends, self._terms)

        return self._once("shaper", build)

    @property
    def open_ground(self) -> OpenGround:
        def build() -> OpenGround:
            heights_m, easy = self.access.terrain.heights_m, easy_slope(self._terms.envelope)
            return OpenGround(self.scene, heights_m, self.pricing.by_class, easy)

        return self._once("open ground", build)

    @property
    def exact_ends(self) -> Ends:
        def build() -> Ends:
            snaps = not self._options.grid_path
            return Ends(self.access, self.access.free, self.exact_graph.regions, snaps)

        return self._once("exact ends", build)

    @property
    def ends(self) -> Ends:
        def build() -> Ends:
            return Ends(self.access, self.access.fitting, self.graph.regions, snaps=True)

        return self.exact_ends if self._options.grid_path else self._once("ends", build)

    def cost(self, paths: list[CellPath]) -> float:
        return sum(self.pricing.cost(self.access, self.graph, path) for path in paths)

    def cell_centres(self, paths: list[CellPath]) -> Records:
        """The `Waypoint`s of a grid path."""
        terrain = self.access.terrain
        rows, cols = (
            np.concatenate([legs[0][:1], *(leg[1:] for leg in legs)])
            for legs in zip(*paths, strict=True)
        )
        points = waypoints(*terrain.grid.to_world(rows, cols), terrain.heights_m[rows, cols])
        points["curvature_per_m"] = 0.0  # the zigzag is the grid's, and no vehicle would follow it
        if not terrain.frame.nominal:
            points["distance_m"][1:] = np.cumsum(self.graph.runs_m(CellPath(rows, cols)))
        if len(self.access.surface.classes) > 1 or self.access.soil:
            ground = self.pricing.classes[self.pricing.kinds(self.access)[rows, cols]]
            points["rolling"], points["grip"] = ground["rolling_coefficient"], ground["grip"]
            points["stretch_limit_mps"] = ground["speed_limit_mps"]
        return points

    @property
    def _terms(self) -> Terms:
        return self._once(
            "terms", lambda: terms_for(self.access, self.pricing.by_class, self.profiler)
        )

    def _once(self, name: str, build: Callable[[], T]) -> T:
        return self._own.get((name,), build)
