"""`navsim matrix` and `navsim reach`."""

from typing import Annotated

from typer import Option

from navcore.errors import InputError
from navcore.io.output.files import check_output
from service.cli.command import Report
from service.cli.console import pairs, printable, table
from service.cli.groups import MapFlags, PointFlags, QueryFlags, parse_point

MOST_COLUMNS = 10


def matrix(
    source: MapFlags,
    origins: Annotated[
        str, Option("--origins", "--points", metavar="FILE", help="A table with x,y.")
    ],
    points: PointFlags,
    asked: QueryFlags,
    destinations: Annotated[
        str | None, Option(metavar="FILE", help="A table with x,y; by default the origins.")
    ] = None,
    metrics: Annotated[
        str | None,
        Option(metavar="LIST", help="What those paths take: any of time,energy,distance."),
    ] = None,
    payloads: Annotated[
        str | None,
        Option(metavar="KG,KG", help="Also the energy of those paths with each of these loads."),
    ] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Write .csv or .json.")] = None,
) -> Report:
    """The least cost from each of many points to each of many."""
    from planners.matrix import checked_metrics
    from planners.output.export import MATRIX_SUFFIXES, write_matrix
    from planners.requests.trips import read_points

    wanted = checked_metrics(() if metrics is None else metrics), _payloads_kg(payloads)
    starts = read_points(origins, points.coordinates)
    goals = read_points(destinations, points.coordinates) if destinations else starts
    if goals.coordinates != starts.coordinates:
        raise InputError(f"{destinations}: is in other coordinates than {origins}; use one kind")
    if out:
        check_output(out, MATRIX_SUFFIXES)
    with source.opened() as map_:
        found = map_.matrix(asked.query(), starts.points, goals.points, starts.coordinates, *wanted)
    if out:
        write_matrix(found, out, starts.names, goals.names)
    names = [*starts.names, *goals.names] if destinations else starts.names
    data = {"names": names, "origins": starts.names, "destinations": goals.names, **found.summary()}
    tables = {found.unit: data["cost"], **{name: data[name] for name in found.metrics}}
    if found.amounts:
        unit = "fuel_l" if "fuel_l" in data else "energy_kwh"
        tables[unit] = data[unit]
    tables |= {f"kJ at {p['payload_kg']:g} kg": p["energy_kj"] for p in data.get("payloads", ())}
    lines = [
        table(
            [title, *goals.names[:MOST_COLUMNS]],
            [[name, *row[:MOST_COLUMNS]] for name, row in zip(starts.names, rows, strict=True)],
        )
        for title, rows in tables.items()
    ]
    lines += map(printable, found.problems)
    if len(goals.names) > MOST_COLUMNS:
        lines.append(f"The first {MOST_COLUMNS} destinations; --json and --out have them all.")
    return Report(data, "\n".join(lines))


def _payloads_kg(text: str | None) -> list[float]:
    try:
        return [] if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--payloads is '{text}'; give kilograms, such as 0,800") from None


def reach(
    source: MapFlags,
    origin: Annotated[str, Option("--from", metavar="X,Y", help="Where the vehicle stands.")],
    points: PointFlags,
    asked: QueryFlags,
    budget: Annotated[
        float | None,
        Option(
            metavar="VALUE",
            help="In the objective's unit: kJ, s or m. By default the charge above the reserve.",
        ),
    ] = None,
    round_trip: Annotated[
        bool, Option("--round-trip", help="The budget must also cover the way back.")
    ] = False,
    out: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Polygons as .geojson, costs as .tif, or a .png; repeatable."),
    ] = None,
) -> Report:
    """All that can be reached on an energy or time budget."""
    from planners.output.export import REACH_SUFFIXES
    from service.exports import export_reach

    start = parse_point(origin, "--from")
    for path in out or ():
        check_output(path, REACH_SUFFIXES)
    with source.opened() as map_:
        found = map_.reach(asked.query(), start, budget, round_trip, points.coordinates)
    for path in out or ():
        export_reach(path, found, lambda: source.local(map_))
    summary = found.summary()
    return Report(summary, pairs(summary))
