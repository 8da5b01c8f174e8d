"""Draws trips across the ground that a vehicle can drive on."""

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navsim.crowd.setup.missions import RandomTrips
from navsim.fleet.schema import LEAST_SHARE_OF_EXTENT
from planners.offroad.router import TerrainRouter
from planners.requests.trips import Trip

MOST_DRAWS = 200


def draw_trips(
    asked: RandomTrips, router: TerrainRouter, random: np.random.Generator
) -> list[Trip]:
    grid, cells = router.terrain.grid, _largest_region(router, asked)

    def draw(fixed: tuple[float, float] | None, count: int) -> Floats:
        if fixed:
            return np.tile(np.array(fixed, float), (count, 1))
        return np.column_stack(
            grid.cell_to_map(*np.divmod(random.choice(cells, count), grid.shape[1]))
        )

    least_m = asked.least_distance_m
    if least_m is None:
        spans = np.ptp(np.divmod(cells, grid.shape[1]), axis=1) * grid.cell_size_m
        least_m = 0.0 if asked.start and asked.goal else LEAST_SHARE_OF_EXTENT * spans.max()
    trips: list[Trip] = []
    for _ in range(MOST_DRAWS):
        count = max(asked.count, 64)
        starts, goals = draw(asked.start, count), draw(asked.goal, count)
        apart_m = np.subtract(grid.frame.to_world(*starts.T), grid.frame.to_world(*goals.T))
        far = np.hypot(*apart_m) >= least_m
        pairs = zip(starts[far].tolist(), goals[far].tolist(), strict=True)
        trips += [Trip(tuple(start), tuple(goal)) for start, goal in pairs]
        if len(trips) >= asked.count:
            return trips[: asked.count]
    raise InputError(
        f"random trips: too few points of the drivable area are {least_m:g} m apart; "
        "lower least_distance_m or widen the area"
    )


def _largest_region(router: TerrainRouter, asked: RandomTrips) -> np.ndarray:
    """Flat indices of its cells within the area."""
    from scipy import ndimage

    grid = router.terrain.grid
    labels = ndimage.label(~router.blocked)[0].ravel()
    cells = np.flatnonzero(labels)
    if asked.area:
        west, south, east, north = asked.area
        x, y = grid.cell_to_map(*np.divmod(cells, grid.shape[1]))
        cells = cells[(west <= x) & (x <= east) & (south <= y) & (y <= north)]
    if not len(cells):
        raise InputError(
            f"random trips: no cell of the area is feasible for the {router.vehicle.name}; the map "
            "spans west, south, east, north {:.10g}, {:.10g}, {:.10g}, {:.10g}".format(*grid.bounds)
        )
    return cells[labels[cells] == np.bincount(labels[cells]).argmax()]
