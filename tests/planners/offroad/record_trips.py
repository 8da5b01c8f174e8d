"""Draws the trips of `test_any_load.py`, and records what became of them in release 0.1.

Run it with that release's Python, once its kernels are compiled, outside this checkout:
    python record_trips.py DATA_FOLDER jacksboro.tif haul-truck.yaml trips-0.1.csv
"""

import csv
import itertools
import sys
import threading
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

from navcore.errors import CancelledError
from navcore.jobs import Job
from planners import RouteOptions, TerrainRouter, Trip
from plant import load_vehicle
from terrain import read_terrain

RASTERS = ("slovenia_lidar_1m.tif", "sagehen_10m.img", "bigtujunga_30m.tif")
TRIPS_EACH = 18
REACH_M = 60.0, 4000.0
"""The goal lies in a square round the start, whose half side is log-uniform between these."""
SLOW_S = 3.0
"""Of CPU time. A trip that takes longer to plan is recorded as "slow"."""
COLUMNS = "raster vehicle payload_kg limits from_x from_y to_x to_y outcome energy_kj"


def drawn(router, random):
    """Each start is on any feasible cell, and its goal on one that is joined to it. The first
    goal may be anywhere on the map. Every other trip is between centres, which lie on creases."""
    labels, grid = ndimage.label(~router.blocked)[0], router.terrain.grid
    cells, digits = np.argwhere(labels), 7 if grid.frame.in_degrees else 2
    for index in range(TRIPS_EACH):
        start = random.choice(cells)
        reach = np.exp(random.uniform(*np.log(REACH_M))) / min(grid.cell_size_m)
        reach = int(reach) + 1 if index else max(grid.shape)
        corner = np.maximum(start - reach, 0)
        window = labels[corner[0] : start[0] + reach + 1, corner[1] : start[1] + reach + 1]
        goal = corner + random.choice(np.argwhere(window == labels[tuple(start)]))
        ends = np.array([start, goal]) + index % 2 * random.uniform(-0.49, 0.49, (2, 2))
        yield Trip(*map(tuple, np.round(grid.cell_to_map(*ends.T), digits).T.tolist()))


def outcome(router, trip):
    """What became of it, and its planned energy."""
    from navsim.crowd.drive import drive_routes

    job, done, until_s = Job(), threading.Event(), time.process_time() + SLOW_S

    def watch():
        while not done.wait(0.5):
            if time.process_time() > until_s:
                job.cancel()

    threading.Thread(target=watch).start()
    try:
        with job.active():
            [route] = router.routes([trip])
    except CancelledError:
        return "slow", ""
    finally:
        done.set()
    if not route.ok:
        return route.status, ""
    [drive] = drive_routes(router, [route], "full")
    end = "arrived" if drive.arrived else "rolled" if drive.rollovers else "stuck"
    return end, f"{route.energy_kj:.1f}"


def main(data, jacksboro, haul_truck, out):
    random = np.random.default_rng(16)
    vehicles = ("hmmwv", "sedan", "ev-hatch", "ev-van", "truck", "ugv", haul_truck)
    with Path(out).open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(COLUMNS.split())
        for path in (*(Path(data, "terrain", name) for name in RASTERS), Path(jacksboro)):
            terrain = read_terrain(path)
            for name, full, limits in itertools.product(vehicles, (0, 1), ("slope", "heading")):
                vehicle = load_vehicle(name)
                payload_kg = full * (vehicle.gross_mass_kg - vehicle.curb_mass_kg)
                options = RouteOptions(payload_kg=payload_kg, limits=limits)
                router = TerrainRouter(terrain, vehicle, options)
                case = path.name, Path(name).stem, f"{payload_kg:g}", limits
                for trip in drawn(router, random):
                    table.writerow((*case, *trip.start, *trip.goal, *outcome(router, trip)))


if __name__ == "__main__":
    main(*sys.argv[1:])
