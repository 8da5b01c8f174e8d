"""A car's fastest routes in Andorra against OSRM's, by their lengths."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, data_folder
from benchmarks.osrm_peer import Osrm
from navsim.maps.map import Query
from navsim.maps.opening import open_map
from planners import Trip
from roadnet.graph import LaneGraph
from roadnet.streets import middle_lanes, places_on_lanes
from roadnet.tables import Structure

TRIPS = 500
TOLERANCE = 0.05
CLOSED_BY_OSRM = "124674258"
"""A piece of the CG-2 with a leftover `construction` tag, beside `motor_vehicle=yes`."""


def random_pairs(graph: LaneGraph, count: int) -> list[list[list[float]]]:
    """Spread evenly along the roads on the ground, but for tracks, which OSRM's car lacks."""
    is_road = graph.edges["structure"] == Structure.GROUND
    lanes = middle_lanes(graph)[is_road & graph.edge_types.mapped("highway.track".__ne__)]
    length_m, random = graph.lanes["length_m"][lanes], np.random.default_rng(0)
    chosen = random.choice(lanes, 2 * count, p=length_m / length_m.sum())
    x_m, y_m, _ = places_on_lanes(graph, chosen, random.random(2 * count)).T
    return list(np.column_stack(graph.frame.to_map(x_m, y_m)).reshape(count, 2, 2).tolist())


def run() -> Iterator[Figure]:
    roads = data_folder() / "terrain" / "andorra.osm.pbf"
    site = open_map(roads, dem=roads.with_name("N42E001.hgt"))
    pairs = random_pairs(site.network(), TRIPS)
    with tempfile.TemporaryDirectory() as folder:
        osrm = Osrm(roads, Path(folder))
        osrm.prepare()
        theirs_m = np.array(osrm.routes(pairs)["length_m"], float)
    trips = [Trip((a, b), (c, d)) for (a, b), (c, d) in pairs]
    for roads_used, avoid in (("", ()), (", without the way that OSRM closes", CLOSED_BY_OSRM)):
        routes = site.routes(Query("sedan", objective="time", avoid=avoid), trips)
        excess = np.array([route.length_m for route in routes]) / theirs_m - 1
        yield Figure(
            f"Andorra: fastest routes within {TOLERANCE:.0%} of OSRM's length{roads_used}",
            100 * np.mean(abs(excess) <= TOLERANCE),
            "%",
            f"of {TRIPS}: {(excess > TOLERANCE).sum()} longer, {(excess < -TOLERANCE).sum()} "
            f"shorter, {np.isnan(excess).sum()} unrouted; median {np.nanmedian(abs(excess)):.2%}",
            at_least=90,
        )
