"""A crowd's routes, obstacles and stops, as they are now."""

import numpy as np

from navcore.arrays import Floats, Records
from navsim.crowd.kernels.records import UNROUTED
from navsim.crowd.run import CrowdRun
from navsim.crowd.setup.missions import Obstacle
from navsim.markings import MarkingSource
from terrain.frames.frame import Coordinates, Frame


class CrowdMarkings(MarkingSource):
    def __init__(self, frame: Frame, run: CrowdRun) -> None:
        super().__init__(frame, run.stops.keeper)
        self._run = run

    def route_keys(self) -> Floats:
        """A new leg, goal or plan counts, but not a manoeuvre round another vehicle."""
        world = self._run.sim.world
        ends = np.column_stack([world.knots[name][world.agents["last"]] for name in ("x_m", "y_m")])
        keys = np.pi + ends.round(1) @ (1, np.e) + np.sqrt(2) * world.vehicle_stats["replans"]
        return np.where(world.agents["phase"] == UNROUTED, 0.0, keys)

    def route(self, entity: int) -> Records:
        return self._run.sim.path(entity)

    def obstacles_key(self) -> float:
        # Never 0, as the scene has those that are yet to appear, and they must be taken off it.
        return 0.5 + hash(tuple(self._present())) % 2**40

    def obstacles(self) -> list[Floats]:
        return self.outlines(obstacle.geometry for obstacle in self._present().values())

    def coordinates(self, vehicle: int) -> Coordinates:
        return self._run.stops.coordinates(vehicle)

    def _present(self) -> dict[int, Obstacle]:
        now_s, listed = self._run.sim.time_s, enumerate(self._run.occupancy.obstacles)
        return {i: each for i, each in listed if each.from_s <= now_s < each.until_s}
