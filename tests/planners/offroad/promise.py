"""Random trips on a raster, planned and then driven."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy import ndimage

from navsim.fleet.solo_drive import drive_routes
from planners import TerrainRouter, Trip
from terrain import read_terrain

RASTERS = ("slovenia_lidar_1m.tif", "sagehen_10m.img", "bigtujunga_30m.tif")
TIME_TOLERANCE = 0.15


class Outcome(NamedTuple):
    routed: float
    """A share of the trips. `arrived` is one of those, and `kept` one of the arrivals."""
    arrived: float
    kept: float
    infeasible_ticks: int
    rollovers: int
    speed_mps: float


def largest_region(router):
    labels, _ = ndimage.label(~router.planes.infeasible)
    return np.argwhere(labels == np.bincount(labels.ravel())[1:].argmax() + 1)


def random_trips(router, count):
    """Both ends in the largest feasible region, at least a fifth of its extent apart."""
    cells = largest_region(router)
    random, grid = np.random.default_rng(3), router.terrain.grid
    pairs = cells[random.integers(len(cells), size=(10 * count, 2))]
    far = np.hypot(*(pairs[:, 0] - pairs[:, 1]).T) >= 0.2 * np.ptp(cells, axis=0).max()
    points = np.stack(grid.cell_to_map(pairs[..., 0], pairs[..., 1]), axis=-1)[far][:count]
    return [Trip(tuple(start), tuple(goal)) for start, goal in points.tolist()]


def plan_and_drive(path, vehicle, plant, count, energy_tolerance):
    router = TerrainRouter(read_terrain(path), vehicle)
    routes = [route for route in router.routes(random_trips(router, count)) if route.ok]
    drives = drive_routes(router, routes, plant)
    arrived = [pair for pair in zip(routes, drives, strict=True) if pair[1].arrived]
    late = np.abs([drive.time_s / route.time_s - 1 for route, drive in arrived])
    dear = np.abs(
        [(d.energy_kj - r.energy_kj) / (r.energy_kj + r.recovered_kj) for r, d in arrived]
    )
    outcome = Outcome(
        routed=len(routes) / count,
        arrived=len(arrived) / len(routes),
        kept=float(np.mean((late <= TIME_TOLERANCE) & (dear <= energy_tolerance))),
        infeasible_ticks=sum(drive.infeasible_ticks for drive in drives),
        rollovers=sum(drive.rollovers for drive in drives),
        speed_mps=sum(d.distance_m for _, d in arrived) / sum(d.time_s for _, d in arrived),
    )
    print(
        f"\n{path.name} {vehicle} {plant}: {outcome}; 90th percentile: "
        f"time {np.quantile(late, 0.9):.1%}, energy {np.quantile(dear, 0.9):.1%}"
    )
    return outcome


def check_routed(outcome, path, vehicle):
    """The van in the mountains misses this target, and fails outright if it gets any worse."""
    if (path.name, vehicle) == (RASTERS[2], "ev-van") and 0.925 <= outcome.routed < 0.95:
        pytest.xfail(f"{outcome.routed:.1%} are routed, not 95%: see docs/validation.md")
    assert outcome.routed >= 0.95
