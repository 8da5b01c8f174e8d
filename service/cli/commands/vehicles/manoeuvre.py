"""`navsim manoeuvre`."""

from typing import Annotated

from typer import Argument, Option

from navcore.io.output.files import check_distinct, check_output
from navsim.fleet.load import Load
from navsim.manoeuvres.options import DEFAULT_PLANT, DEFAULT_VEHICLE, OWN_KEYS, ManoeuvreOptions
from service.cli.command import Report
from service.cli.console import pairs


def manoeuvre(
    name: Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(OWN_KEYS)}.")],
    options: ManoeuvreOptions,
    load: Load,
    vehicle: Annotated[
        str | None,
        Option(metavar="V", help=f"A preset or a YAML file; {DEFAULT_VEHICLE}, or an FMU's own."),
    ] = None,
    plant: Annotated[
        str, Option(metavar="P", help="kinematic, bicycle, planar, full, or a FILE.fmu.")
    ] = DEFAULT_PLANT,
    out: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A .png plot, or a .csv or .parquet table; repeatable."),
    ] = None,
    record: Annotated[
        str | None, Option(metavar="FILE", help="A recording, to render beside others.")
    ] = None,
) -> Report:
    """Drive a standard handling or braking test, and give its figures."""
    from navsim.manoeuvres.running import OUT_SUFFIXES, ManoeuvreSetup, open_plant, usual_vehicle
    from plant.vehicle import load_vehicle

    opened = open_plant(plant)
    driven = load.loaded(load_vehicle(vehicle or usual_vehicle(opened)))
    setup = ManoeuvreSetup(name, driven, opened, options)
    check_distinct(filter(None, [*(out or ()), record]))
    for path in out or ():
        check_output(path, OUT_SUFFIXES)
    result = setup.run(record)
    for path in out or ():
        result.save(path)
    return Report(result.figures, pairs(result.figures))
