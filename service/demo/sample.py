"""The demo's terrain and trips."""

from typing import Any

from matplotlib.cbook import get_sample_data

from planners.requests.trips import Trip
from terrain.heights import Terrain

TRIPS = (
    Trip((-84.395, 36.705), (-84.235, 36.690), name="A"),
    Trip((-84.385, 36.600), (-84.190, 36.610), name="B"),
    Trip((-84.345, 36.540), (-84.150, 36.495), name="C"),
)


def jacksboro_terrain() -> Terrain:
    """Tennessee's Jacksboro fault: public-domain 3 arc-second heights that matplotlib ships."""
    sample: Any = get_sample_data("jacksboro_fault_dem.npz")
    with sample:
        south = min(float(sample["ymin"]), float(sample["ymax"]))  # the file has them swapped
        cell_size = float(sample["dx"]), float(sample["dy"])
        origin = float(sample["xmin"]), south
        return Terrain.from_array(sample["elevation"], cell_size, origin, crs="EPSG:4326")
