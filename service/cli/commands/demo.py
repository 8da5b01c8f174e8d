"""`navsim demo`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from navcore.io.output.files import reserving
from navcore.io.output.own_files import own_files
from service.cli.command import Report
from service.cli.console import table, tell
from service.precompiling import Lookahead

FIGURES = ("km", "climb m", "kJ", "kJ/km", "L")
FILES = (
    *("jacksboro.tif", "shortest.yaml", "shortest.navrec"),
    *("least-energy.yaml", "least-energy.navrec", "routes.geojson", "routes.png"),
)
"""In the order in which they are written."""
LONGEST_DRAWING_S = 60.0


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where its files go.")] = Path("demo-output"),
) -> Report:
    """Plan and drive routes on a real terrain, over gRPC."""
    from service.demo.tour import run_demo

    tell("Planning shortest and least-energy routes, and driving a fleet along each.")
    with (
        own_files(out, FILES, "choose another folder with --out", _is_untouched_demo(out)),
        reserving(out / name for name in FILES),
        closing(Lookahead().expect("demo")),
    ):
        results = run_demo(out)
    planned = [
        _row(f"{route['name']}, {kind}", route["length_m"] / 1000, route)
        for kind, result in results.items()
        for route in result["routes"]
    ]
    fleets = {kind: result["fleet"] for kind, result in results.items()}
    driven = [
        [*_row(kind, fleet["distance_km"], fleet), f"{fleet['arrived']} of {fleet['vehicles']}"]
        for kind, fleet in fleets.items()
    ]
    saved = 1 - fleets["least-energy"]["energy_kj"] / fleets["shortest"]["energy_kj"]
    text = [
        table(("as planned", *FIGURES), sorted(planned, key=lambda row: str(row[0])[0])),
        table(("the fleet, as driven", *FIGURES, "arrived"), driven),
        f"The least-energy routes saved {saved:.0%} of the fuel. The map is {out / 'routes.png'}.\n"
        f"Watch the fleet with: navsim view {out / 'least-energy.navrec'}",
    ]
    return Report({**results, "folder": str(out)}, "\n\n".join(text))


def _is_untouched_demo(folder: Path) -> bool:
    """Version 0.1.0 left no listing. A file that was edited since is out of order in time."""
    from navsim.recording.blocks import SIGNATURE

    try:
        times_s = [(folder / name).stat().st_mtime for name in FILES]
        with (folder / "shortest.navrec").open("rb") as file:
            is_ours = file.read(len(SIGNATURE)) == SIGNATURE
    except OSError:
        return False
    return is_ours and times_s == sorted(times_s) and times_s[-1] - times_s[-2] < LONGEST_DRAWING_S


def _row(name: str, km: float, figures: dict[str, Any]) -> list[object]:
    return [
        name,
        km,
        figures["climb_m"],
        figures["energy_kj"],
        figures["energy_kj_per_km"],
        figures["fuel_l"],
    ]
