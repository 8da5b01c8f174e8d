"""Every knob, gathered from where each is declared."""

from collections.abc import Iterable
from dataclasses import replace

from navcore.knobs import Knob


def knobs_by_topic() -> dict[str, list[Knob]]:
    from navsim.crowd.setup.episode_file import all_knobs
    from navsim.days.reading.schema import DayFile
    from navsim.fleet.schema import FleetFile
    from navsim.logs.options import Conditions, TraceOptions
    from navsim.manoeuvres.options import ManoeuvreOptions
    from navsim.studies.declaration import Study
    from navsim.traffic.options import TrafficOptions
    from navsim.traffic.road_episodes.schema import RoadEpisodeFile
    from openscenario.options import ScenarioOptions
    from planners.requests.options import RouteOptions
    from service.live.options import ControlOptions
    from sumo_import.cosim.options import SumoOptions

    episode = all_knobs()
    shared = {*TrafficOptions.model_fields, "stations", "controllers", "plants"}
    return {
        "Episode files": [knob for knob in episode if not knob.key.startswith("vehicle.")],
        "Vehicles": [_from_the_vehicle(k) for k in episode if k.key.startswith("vehicle.")],
        "Episode files on roads, which also take the keys of traffic": [
            k for k in RoadEpisodeFile.knobs() if k.key.partition(".")[0] not in shared
        ],
        "Traffic": list(TrafficOptions.knobs()),
        "Fleet files, whose groups are those of episode files": [
            k for k in FleetFile.knobs() if not k.key.startswith("fleet.")
        ],
        "Co-simulation": list(SumoOptions.knobs("sumo.")),
        "Scenarios": list(ScenarioOptions.knobs("scenario.")),
        "Controllers": list(ControlOptions.knobs()),
        "Routes": list(RouteOptions.knobs()),
        "Day files": [
            knob for knob in _without_vehicles(DayFile.knobs()) if "route." not in knob.key
        ],
        "Cycles": [*TraceOptions.knobs(), *Conditions.knobs()],
        "Manoeuvres": list(ManoeuvreOptions.knobs()),
        "Study files": [k for k in _without_vehicles(Study.knobs()) if "procedure." not in k.key],
    }


def _from_the_vehicle(knob: Knob) -> Knob:
    """A value without a default of its own comes from a preset, or is derived from others."""
    return replace(knob, default=None) if knob.default in ("required", "derived") else knob


def _without_vehicles(knobs: Iterable[Knob]) -> list[Knob]:
    """One row in place of all the keys of a nested vehicle, which have a table of their own."""
    rows = {}
    for knob in knobs:
        head, found, _ = knob.key.partition("vehicle.")
        whole = Knob(
            f"{head}vehicle", "A preset, a vehicle file, or a vehicle's keys.", "", "", None
        )
        row = whole if found else knob
        rows[row.key] = row
    return list(rows.values())
