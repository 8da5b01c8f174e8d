"""Exports a plant as an FMI 2.0 co-simulation FMU, around pythonfmu's binaries."""

import json
import tempfile
import zipfile
from importlib.metadata import files
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from navcore.imports import require_extra
from navcore.io.output.files import PathLike, atomic_write, check_output
from plant.outside.units import unit_of
from plant.outside.variables import SETUP_FILE
from plant.plants import plant_kind
from plant.records import PLANT_KINDS
from plant.vehicle import VehicleLike, load_vehicle
from terrain.heights import Terrain
from terrain.options import NO_CRS
from terrain.raster.writer import write_terrain

SCRIPT_NAME = "navsim_plant"
# The FMU holds only this, so that it always runs the plant of the navsim on its host.
SCRIPT = """\
from service.links import fmu_model


class NavsimPlant(fmu_model.PlantModel):
    pass
"""
EXPERIMENT = {"startTime": "0", "stopTime": "10", "stepSize": "0.01"}


def export_fmu(
    vehicle: VehicleLike, path: PathLike, plant: str = "planar", terrain: Terrain | None = None
) -> None:
    """Without a terrain the ground is an input. With one, the vehicle starts in its middle."""
    require_extra("pythonfmu", "fmi", "Exporting an FMU")
    from service.links.fmu_model import MODEL_NAME, TERRAIN_FILE, VERSION, PlantModel

    check_output(path, (".fmu",))
    setup = {"version": VERSION, "vehicle": load_vehicle(vehicle).model_dump(mode="json")}
    setup |= {"plant": PLANT_KINDS[plant_kind(plant)], "start": {}}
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
        description = _description(PlantModel(instance_name=MODEL_NAME, resources=name))
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as fmu:
            fmu.writestr("modelDescription.xml", description)
            fmu.writestr("resources/slavemodule.txt", SCRIPT_NAME)
            fmu.writestr(f"resources/{SCRIPT_NAME}.py", SCRIPT)
            for resource in folder.iterdir():
                fmu.write(resource, f"resources/{resource.name}")
            _add_pythonfmu(fmu, MODEL_NAME)


def _add_pythonfmu(fmu: zipfile.ZipFile, model_name: str) -> None:
    """From the installed files. Its own builder looks beside its module, which in a process that
    has run an FMU may be that FMU's copy, and then leaves the binaries out without a word."""
    for file in files("pythonfmu") or ():
        if file.suffix in (".so", ".dll"):
            fmu.write(str(file.locate()), f"binaries/{file.parent.name}/{model_name}{file.suffix}")
        elif file.suffix == ".py" and len(file.parts) == 2:
            fmu.write(str(file.locate()), f"resources/{file}")


def _description(model: Any) -> bytes:
    """pythonfmu's, with what the standard asks for beyond it."""
    root: Element = model.to_xml()
    (variables,), (structure,) = root.findall("ModelVariables"), root.findall("ModelStructure")
    root.insert(list(root).index(variables), Element("DefaultExperiment", EXPERIMENT))
    root.insert(1, _units(variables))
    initial = SubElement(structure, "InitialUnknowns")
    for output in structure.findall("Outputs/Unknown"):
        SubElement(initial, "Unknown", output.attrib)
        # No input reaches an output within the instant, so a closed loop is not an algebraic one.
        output.set("dependencies", "")
    ElementTree.indent(root)
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True)


def _units(variables: Element) -> Element:
    """Give each real variable its unit, and define those."""
    units = {}
    for variable in variables:
        for real in variable.findall("Real"):
            unit = unit_of(variable.attrib["name"])
            real.set("unit", unit.name)
            units[unit.name] = unit
    definitions = Element("UnitDefinitions")
    for name, exponents, factor in units.values():
        base = {key: f"{value:g}" for key, value in (exponents | {"factor": factor}).items()}
        SubElement(SubElement(definitions, "Unit", name=name), "BaseUnit", base)
    return definitions
