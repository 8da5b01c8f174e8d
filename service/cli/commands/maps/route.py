"""`navsim route`."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from navcore.errors import InputError, NavsimError, errors_within
from plant.energy.fuels import in_words
from service.cli.command import Report
from service.cli.console import MOST_ROWS, printable, table, tell
from service.cli.groups import MapFlags, PointFlags, QueryFlags, parse_point

if TYPE_CHECKING:
    from navsim.maps.map import Map, Query
    from planners.requests.trips import Trip
    from planners.route import Route
    from service.grpc.client.maps import RemoteMap

_HEADING = "Counter-clockwise from the map's x axis."
_TRIPS_WITH_STEPS = 100
"""Directions take longer to make than routes, so a larger batch must ask for them."""


@dataclass(frozen=True)
class TripFlags:
    points: PointFlags
    start: Annotated[str | None, Option("--from", metavar="X,Y", help="The start.")] = None
    goal: Annotated[str | None, Option("--to", metavar="X,Y", help="The goal.")] = None
    via: Annotated[list[str] | None, Option(metavar="X,Y", help="A point to pass; repeatable.")] = (
        None
    )
    start_heading: Annotated[float | None, Option(metavar="rad", help=_HEADING)] = None
    goal_heading: Annotated[float | None, Option(metavar="rad", help=_HEADING)] = None
    trips: Annotated[
        str | None, Option(metavar="FILE", help="A table with from_x,from_y,to_x,to_y.")
    ] = None
    check: Annotated[
        str | None,
        Option(metavar="FILE", help="Check your own lines, from a GPX or GIS file or a table."),
    ] = None

    def read(self) -> "list[Trip]":
        from planners.requests.trips import Trip, read_trips

        headings = self.start_heading, self.goal_heading
        if self.check:
            if self != TripFlags(PointFlags(), check=self.check):
                raise InputError(
                    "--check gives the whole line, in its file's coordinates; leave out the "
                    "points, headings, --trips, --lonlat and --latlon"
                )
            return []
        if self.trips:
            if self.start or self.goal or self.via or headings != (None, None):
                raise InputError("--trips gives the points and headings; leave the others out")
            return read_trips(self.trips, self.points.coordinates)
        if not (self.start and self.goal):
            raise InputError("say where to go: --from X,Y and --to X,Y, or --trips FILE")
        start, goal = parse_point(self.start, "--from"), parse_point(self.goal, "--to")
        vias = tuple(parse_point(via, "--via") for via in self.via or ())
        return [Trip(start, goal, vias, *headings, coordinates=self.points.coordinates)]


def route(
    source: MapFlags,
    wanted: TripFlags,
    asked: QueryFlags,
    drive: Annotated[
        str | None,
        Option(metavar="PLANT", help="Also drive each route: kinematic, bicycle, planar or full."),
    ] = None,
    verify: Annotated[
        bool,
        Option(
            "--verify", help="Drive each route on the full model, and repair it until it arrives."
        ),
    ] = False,
    out: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Write .geojson, .gpkg, .gpx, .csv or .png, and on roads .rou.xml or the draped "
            ".net.xml; repeatable.",
        ),
    ] = None,
    stretches: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Write short stretches with grade, side slope, speed and charge: .geojson, .gpkg.",
        ),
    ] = None,
    steps: Annotated[
        bool,
        Option(
            "--steps",
            help=f"Print directions on roads. JSON has them for up to {_TRIPS_WITH_STEPS} trips.",
        ),
    ] = False,
    chargers: Annotated[
        str | None,
        Option(metavar="FILE", help="Stop to charge where needed; a table with x,y,power_kw."),
    ] = None,
) -> Report:
    """Plan routes off road or on roads."""
    from navsim.maps.map import split_queries
    from planners.output.export import write_stretches
    from service.exports import check_route_outputs, export_routes, query_for_outputs

    query, spec = query_for_outputs(asked.query(), out or ()), source.spec
    trips = wanted.read()
    with errors_within(wanted.trips) if wanted.trips else nullcontext():
        queries, _ = split_queries(query, trips)
    if steps and not spec.is_network:
        raise InputError("--steps gives directions on roads; leave it out on a raster")
    has_steps = spec.is_network and (steps or len(trips) <= _TRIPS_WITH_STEPS)
    query.paths, query.steps, query.verify = bool(out or stretches), has_steps, verify
    if chargers and (drive or wanted.check):
        raise InputError("--chargers plans stops, which --drive and --check have not; drop one")
    check_route_outputs(spec, out or (), stretches)
    with source.opened() as map_:
        routes = _planned(map_, query, trips, wanted, drive, chargers)
    data: dict[str, Any] = {"routes": [found.summary() for found in routes]}
    for summary, found in zip(data["routes"], routes, strict=True) if has_steps else ():
        _add_steps(summary, found)
    if query.payload_share is not None or any(each.key != query.key for each in set(queries)):
        for summary, found in zip(data["routes"], routes, strict=True):
            summary |= {"vehicle": found.request.vehicle, "payload_kg": found.request.payload_kg}
    if map_.road_report:
        data["heights"] = map_.road_report
    if not wanted.trips and len(routes) == 1 and not routes[0].problems:
        try:
            routes[0].check()
        except NavsimError as error:
            tell(f"error: {error}")
            return Report(data, "", error.exit_status)
    for path in out or ():
        export_routes(path, routes, queries or [query] * len(routes), lambda: source.local(map_))
    if stretches:
        write_stretches(routes, stretches)
    has_failed = bool(wanted.check) and not all(found.ok for found in routes)
    return Report(data, _text(routes, steps), int(has_failed))


def _planned(
    map_: "Map | RemoteMap",
    query: "Query",
    trips: "Sequence[Trip]",
    wanted: TripFlags,
    drive: str | None,
    chargers: str | None,
) -> "Sequence[Route]":
    if chargers:
        from navsim.days.long_trips import route_with_charging

        return route_with_charging(map_, query, trips, chargers, wanted.points.coordinates)
    lines = wanted.check
    return map_.check(query, lines, drive) if lines else map_.routes(query, trips, drive)


def _add_steps(summary: dict[str, Any], found: "Route") -> None:
    if found.ok:
        summary |= {"steps": found.steps, "ways": list(found.ways)}
    for other in zip(summary.get("alternatives", ()), found.alternatives, strict=False):
        _add_steps(*other)


def _text(routes: "Sequence[Route]", has_steps: bool) -> str:
    rows = [_row(number, found) for number, found in enumerate(routes, start=1)]
    header = list(dict.fromkeys(name for row in rows for name in row))
    lines = [table(header, [[row.get(name) for name in header] for row in rows])]
    for row, found in zip(rows[:MOST_ROWS], routes, strict=False):
        reasons = [problem["reason"] for problem in found.problems[1:MOST_ROWS]]
        remarks = filter(
            None,
            [
                found.reason,
                *reasons,
                found.driven.get("reason"),
                *found.notes,
                *_legs(found),
                *_charges(found),
                *_alternatives(found),
            ],
        )
        lines += [printable(f"trip {row['trip']}: {remark}") for remark in remarks]
        for step in found.steps if has_steps else ():
            lines.append(
                printable(
                    f"trip {row['trip']}: {step['from_m'] / 1000:7.2f} km  {step['instruction']}"
                )
            )
    return "\n".join(lines)


def _legs(found: "Route") -> list[str]:
    return [
        f"leg {number}: {leg['length_m'] / 1000:.2f} km, {leg['time_s']:.0f} s, {in_words(leg)}"
        for number, leg in enumerate(found.legs, start=1)
    ]


def _alternatives(found: "Route") -> list[str]:
    return [
        f"alternative {number}: {other.length_m / 1000:.2f} km, {other.time_s:.0f} s, "
        + in_words(other.figures())
        for number, other in enumerate(found.alternatives, start=1)
    ]


def _charges(found: "Route") -> list[str]:
    return [
        f"charge at {stop.name} for {(stop.depart_s - stop.arrive_s) / 60:.0f} min, from "
        f"{stop.arrive_charge:.0%} to {stop.depart_charge:.0%}"
        for stop in getattr(found, "stops", ())
        if stop.kind == "charge"
    ]


def _consumption(found: "Route") -> dict[str, float]:
    per_100km = 1e5 / found.length_m if found.length_m else 0.0
    if not found.request.carrier.fuel:
        return {"kWh": found.energy_kwh, "kWh/100 km": found.energy_kwh * per_100km}
    return {"L": found.fuel_l, "L/100 km": found.fuel_l * per_100km, "kg CO2": found.co2_kg}


def _row(number: int, found: "Route") -> dict[str, object]:
    row: dict[str, object] = {"trip": found.name or number, "status": found.status}
    if found.has_path:
        row |= {
            "km": found.length_m / 1000,
            "climb m": round(found.climb_m, 1),
            "max grade": f"{found.max_grade:.0%}",
            "time s": found.time_s,
            "kJ": found.energy_kj,
            **_consumption(found),
            "charge left": f"{found.final_charge:.1%}",
        }
    if found.shortest:
        objective = found.request.objective
        row["saves" if objective == "energy" else f"saves in {objective}"] = (
            f"{found.shortest['saved_share']:.1%}"
        )
    if found.verified is not None:
        row["verified"] = found.verified
    if driven := found.driven:
        row |= {
            "arrived": driven["arrived"],
            "driven s": driven["time_s"],
            "driven kJ": driven["energy_kj"],
        }
    return row
