"""The costmaps and the routers for every type of vehicle in a crowd."""

from collections.abc import Hashable, Sequence

import numpy as np

from navcore.arrays import Bools, Bytes, Records
from navsim.crowd.kernels.records import FIRST_GROUND_LAYER, OPEN, AgentType, Maps
from navsim.crowd.maps.blocked import FARTHEST_CELLS, distance_transform
from navsim.crowd.setup.knobs import CrowdSettings, RouteKnobs
from planners.offroad.passability.limits import SlopeLimits
from planners.offroad.router import TerrainRouter
from planners.profile import Profiler
from planners.requests.options import RouteOptions
from plant.tracking.styles import catch_up_accel_mps2
from plant.vehicle import Vehicle
from terrain.heights import Terrain
from terrain.surfaces.surface import Surface


def distance_field(blocked: Bools) -> Bytes:
    room = np.where(blocked, np.uint8(0), np.uint8(FARTHEST_CELLS))
    if blocked.any():
        distance_transform(room)
    return room


def heading_limits(router: TerrainRouter) -> Records:
    """For `navsim.crowd.maps.steepness`."""
    return router.access.limits if router.options.limits == "heading" else SlopeLimits.zeros(0)


class Costmaps:
    """Vehicles with the same limits share a layer of each plane."""

    def __init__(self, terrain: Terrain, surface: Surface | None) -> None:
        self.terrain, self.surface = terrain, surface or Surface.uniform()
        shape = terrain.grid.shape
        self.maps = Maps(
            terrain.ground(surface),
            np.full((FIRST_GROUND_LAYER, *shape), FARTHEST_CELLS, np.uint8),
            np.zeros((0, *shape), np.float32),
            SlopeLimits.zeros((0, 0)),
            np.zeros((0, 0), np.uint8),
        )
        self.type_routers: list[TerrainRouter] = []
        """With the episode's own options, for each vehicle type."""
        self._routers: dict[tuple[str, RouteOptions], TerrainRouter] = {}
        self._layers: list[Hashable] = []

    def router(
        self, settings: CrowdSettings, vehicle: Vehicle, own: RouteKnobs | None = None
    ) -> TerrainRouter:
        key = vehicle.model_dump_json(), settings.route_options(own)
        if key not in self._routers:
            self._routers[key] = TerrainRouter(self.terrain, vehicle, key[1], self.surface)
        return self._routers[key]

    def forget_routers(self) -> None:
        self._routers.clear()

    def agent_types(self, settings: CrowdSettings, vehicles: Sequence[Vehicle]) -> Records:
        """One row for each vehicle type. The planes are rebuilt if their limits have changed."""
        agent_types = AgentType.zeros(len(vehicles))
        layers: dict[Hashable, tuple[int, TerrainRouter]] = {}
        self.type_routers = [self.router(settings, vehicle) for vehicle in vehicles]
        for agent_type, router in zip(agent_types, self.type_routers, strict=True):
            vehicle, driving = router.vehicle, router.vehicle.driving
            limits, planes = router.access.limits.tobytes(), router.planes
            key = limits, planes.slope_limit, planes.footprint_m, router.options.limits
            layer, _ = layers.setdefault(key, (len(layers), router))
            walls = FIRST_GROUND_LAYER + layer if settings.navigator.block_infeasible else OPEN
            agent_type["layer"], agent_type["wall_layer"] = layer, walls
            agent_type["cruise_mps"] = min(driving.cruise_speed_mps, vehicle.max_speed_mps)
            agent_type["accel_mps2"], agent_type["decel_mps2"] = (
                driving.max_accel_mps2,
                driving.max_decel_mps2,
            )
            agent_type["catch_up_mps2"] = catch_up_accel_mps2(driving)
            agent_type["style"] = Profiler(vehicle, driving.cruise_speed_mps, router.grip).style
            agent_type["turning_radius_m"] = vehicle.turning_radius_m
            agent_type["wheelbase_m"] = vehicle.wheelbase_m
        if layers and list(layers) != self._layers:
            self._layers = list(layers)
            self._stack([router for _, router in layers.values()])
        return agent_types

    def _stack(self, routers: list[TerrainRouter]) -> None:
        limits = np.stack([heading_limits(router) for router in routers], dtype=SlopeLimits.dtype)
        rooms = [distance_field(router.blocked) for router in routers]
        self.maps = self.maps._replace(
            room=np.stack([*self.maps.room[:FIRST_GROUND_LAYER], *rooms]),
            grade_cost=np.stack([router.planes.grade_cost for router in routers]),
            limits=limits,
        )

    def blocked(self, layer: int) -> Bools:
        return self.maps.room[layer] == 0

    def set_blocked(self, layer: int, blocked: Bools) -> bool:
        """Change one of the obstacles' layers, and say whether it differs now."""
        changed = blocked != self.blocked(layer)
        spans = [np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0)]
        if not len(spans[0]):
            return False
        near, far = (
            tuple(slice(max(span[0] - cells, 0), span[-1] + cells + 1) for span in spans)
            for cells in (FARTHEST_CELLS, 2 * FARTHEST_CELLS)
        )
        inner = tuple(
            slice(a.start - b.start, a.stop - b.start) for a, b in zip(near, far, strict=True)
        )
        self.maps.room[layer][near] = distance_field(blocked[far])[inner]
        return True
