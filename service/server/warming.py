"""Uses every kernel once on tiny inputs, so that no client's call waits for the compiler."""

import numpy as np

from navcore.errors import collect_warnings
from planners.trips import Trip
from plant.records import PLANT_KINDS
from service.maps import Map, Query
from terrain.heights import Terrain


def warm_kernels() -> None:
    with collect_warnings():
        _warm_routing(Map(_hill()), Trip((10, 40), (70, 40)))


def _hill() -> Terrain:
    north_m, east_m = np.ogrid[-40:40, -40:40]
    heights_m = 3 * np.exp(-(east_m**2 + north_m**2) / 300)
    heights_m[0, 0] = np.nan
    return Terrain.from_array(heights_m)


def _warm_routing(chart: Map, trip: Trip) -> None:
    for objective in ("energy", "time", "distance", "climb"):
        query = Query(objective=objective)
        chart.route(query, trip)
        chart.matrix(query, [trip.start], [trip.goal])
        chart.reach(query, trip.start, 20.0, round_trip=True)
    for plant in PLANT_KINDS:
        chart.route(Query(), trip, plant)
