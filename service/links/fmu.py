"""Exports a plant as an FMI 2.0 co-simulation FMU."""

import json
import tempfile
from pathlib import Path

from navcore.imports import require_extra
from navcore.io.files import PathLike, atomic_write, check_output
from plant.plants import plant_kind
from plant.vehicle import VehicleLike, load_vehicle
from terrain.heights import Terrain
from terrain.options import NO_CRS
from terrain.raster.writer import write_terrain

# The FMU holds only this, so that it always runs the plant of the navsim on its host.
SCRIPT = """\
from service.links import fmu_model


class NavsimPlant(fmu_model.PlantModel):
    pass
"""


def export_fmu(
    vehicle: VehicleLike, path: PathLike, plant: str = "planar", terrain: Terrain | None = None
) -> None:
    """Without a terrain the ground is level. With one, the vehicle starts in its middle."""
    builder = require_extra("pythonfmu.builder", "fmi", "Exporting an FMU")
    from service.links.fmu_model import SETUP_FILE, TERRAIN_FILE, VERSION

    check_output(path, (".fmu",))
    plant_kind(plant)
    setup = {"version": VERSION, "vehicle": load_vehicle(vehicle).model_dump(mode="json")}
    setup |= {"plant": plant, "start": {}}
    with tempfile.TemporaryDirectory() as name, atomic_write(path) as scratch:
        folder = Path(name)
        if terrain:
            write_terrain(terrain, folder / TERRAIN_FILE)
            x_m, y_m = terrain.grid.to_world(*((count - 1) / 2 for count in terrain.grid.shape))
            setup |= {
                "crs": terrain.frame.crs or NO_CRS,
                "start": {"x_m": float(x_m), "y_m": float(y_m)},
            }
        (folder / SETUP_FILE).write_text(json.dumps(setup), encoding="utf-8")
        resources = list(folder.iterdir())
        (script := folder / "navsim_plant.py").write_text(SCRIPT)
        builder.FmuBuilder.build_FMU(script, dest=scratch, project_files=resources)
