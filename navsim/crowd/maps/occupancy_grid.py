"""The true obstacles, and a log-odds occupancy grid of those that the fleet has sensed."""

import math
from collections.abc import Sequence

import numpy as np

from navcore.arrays import Bools, Ints, Record, Records
from navcore.kernels.threads import run_ranges
from navsim.crowd.kernels.records import KNOWN_OBSTACLES, OBSTACLES, World
from navsim.crowd.maps.costmaps import Costmaps
from navsim.crowd.maps.rays import NO_CELL, Scan, cast_rays
from navsim.crowd.setup.knobs import Sensing
from navsim.crowd.setup.missions import Obstacle
from plant.records import Fleet
from terrain.surfaces.polygons import touched_cells

GOLDEN = (math.sqrt(5) - 1) / 2
"""Each scan is turned by this share of the angle between rays, so that gaps get looked into."""
RAYS_AT_ONCE = 1 << 16


class CellOdds(Record):
    """For a cell that has stopped a ray."""

    cell: int
    log_odds: float
    hit_s: float


class OccupancyGrid:
    """Keeps the costmaps' layers of true and of known obstacles. The fleet shares one grid."""

    def __init__(self, costmaps: Costmaps, obstacles: Sequence[Obstacle], sensing: Sensing) -> None:
        self.obstacles, self.sensing = list(obstacles), sensing
        self.evidence = CellOdds.zeros(0)
        """Sorted by cell."""
        self._costmaps = costmaps
        self.updated_s = 0.0
        self._due_s = -math.inf
        self._mapped: Bools

    def mapped_at(self, time_s: float) -> tuple[int, ...]:
        """The obstacles that are known at that time without being seen."""
        sensed = self.sensing.enabled
        return tuple(i for i in self._present(time_s) if self.obstacles[i].known or not sensed)

    def cells_of(self, obstacles: Sequence[int]) -> Bools:
        grid = self._costmaps.terrain.grid
        if not obstacles:
            return np.zeros(grid.shape, bool)
        return touched_cells(grid, [self.obstacles[i].geometry for i in obstacles])

    @property
    def may_clear(self) -> bool:
        """Whether a blocked cell may yet become free."""
        forgets = self.sensing.memory_s is not None and len(self.evidence) > 0
        return forgets or self._due_s < math.inf or not self._is_all_there()

    def invalidate(self) -> None:
        """After a change to `obstacles` or `sensing`."""
        self._due_s = -math.inf

    def restore(self, evidence: Records, updated_s: float) -> None:
        self.evidence = evidence
        self.invalidate()
        self.advance(updated_s)

    def advance(self, time_s: float) -> bool:
        """Let obstacles appear and expire, and say whether either layer changed."""
        if time_s < self._due_s:
            return False
        self.updated_s = time_s
        times_s = [s for item in self.obstacles for s in (item.from_s, item.until_s)]
        self._due_s = min((s for s in times_s if s > time_s), default=math.inf)
        self._mapped = self.cells_of(self.mapped_at(time_s))
        changed = self._costmaps.set_blocked(OBSTACLES, self.cells_of(self._present(time_s)))
        return self._publish() or changed

    def sense(self, world: World, fleet: Fleet, tick: int, time_s: float) -> bool:
        """Make a scan if one is due, and say whether the known obstacles changed."""
        sensing = self.sensing
        scans, late = divmod(tick, sensing.period_ticks)
        if late or not sensing.enabled:
            return False
        before = self._occupied()
        self._update_log_odds(*self._cast(world, fleet, scans), time_s)
        return not np.array_equal(before, self._occupied()) and self._publish()

    def _cast(self, world: World, fleet: Fleet, scans: int) -> tuple[Ints, Ints]:
        sensing, maps = self.sensing, self._costmaps.maps
        view_rad = math.radians(sensing.field_of_view_deg)
        step_rad = view_rad / sensing.rays
        first_rad = step_rad * (scans * GOLDEN % 1) - view_rad / 2
        scan = Scan.one(
            first_rad=first_rad, step_rad=step_rad, rays=sensing.rays, range_m=sensing.range_m
        )
        batch, found = max(RAYS_AT_ONCE // sensing.rays, 1), [np.zeros((2, 0), np.int64)]

        def cast(first: int, stop: int) -> None:
            cells = np.empty((2, min(batch, stop - first) * sensing.rays), np.int64)
            for start in range(first, stop, batch):
                end = min(start + batch, stop)
                count = cast_rays(world, fleet, maps, scan, cells[0], cells[1], start, end)
                found.append(cells[:, :count].copy())

        run_ranges(cast, len(world.agents))
        hits, misses = (np.unique(cells) for cells in np.concatenate(found, axis=1))
        return hits[hits != NO_CELL], misses[misses != NO_CELL]

    def _update_log_odds(self, hits: Ints, misses: Ints, time_s: float) -> None:
        """A cell counts once in a scan, however many rays meet it."""
        sensing, old = self.sensing, self.evidence
        cells = np.union1d(old["cell"], hits)
        new = CellOdds.zeros(len(cells))
        new[np.searchsorted(cells, old["cell"])] = old
        new["cell"], hit = cells, np.searchsorted(cells, hits)
        new["log_odds"][hit] = np.minimum(
            new["log_odds"][hit] + sensing.hit_odds, sensing.most_odds
        )
        new["hit_s"][hit] = time_s
        new["log_odds"][np.isin(cells, misses)] -= sensing.miss_odds
        remembered = time_s - new["hit_s"] <= (sensing.memory_s or math.inf)
        self.evidence = new[remembered & (new["log_odds"] > 0)]

    def _present(self, time_s: float) -> list[int]:
        return [i for i, item in enumerate(self.obstacles) if item.from_s <= time_s < item.until_s]

    def _occupied(self) -> Ints:
        sure = self.evidence["log_odds"] >= self.sensing.blocked_odds
        return self.evidence["cell"][sure & self.sensing.enabled]

    def _is_all_there(self) -> bool:
        return not self._costmaps.maps.room[OBSTACLES].ravel()[self._occupied()].any()

    def _publish(self) -> bool:
        known = self._mapped.copy()
        known.ravel()[self._occupied()] = True
        return self._costmaps.set_blocked(KNOWN_OBSTACLES, known)
