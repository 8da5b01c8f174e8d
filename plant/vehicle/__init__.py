"""Vehicle descriptions: the schema, the presets and the files that users write."""

from plant.vehicle.description import Vehicle
from plant.vehicle.files import PRESETS
from plant.vehicle.loading import VehicleLike, load_vehicle

__all__ = ["PRESETS", "Vehicle", "VehicleLike", "load_vehicle"]
