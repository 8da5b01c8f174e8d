"""Every knob, gathered from where each is declared."""

from navcore.knobs import Knob


def knobs_by_topic() -> dict[str, list[Knob]]:
    from navsim.crowd.spec import all_knobs
    from navsim.traffic.options import TrafficOptions
    from openscenario.options import ScenarioOptions
    from planners.options import RouteOptions
    from service.live.options import ControlOptions
    from sumo_import.cosim.options import SumoOptions

    return {
        "Episode files and vehicles": all_knobs(),
        "Traffic": list(TrafficOptions.knobs()),
        "Co-simulation": list(SumoOptions.knobs("sumo.")),
        "Scenarios": list(ScenarioOptions.knobs("scenario.")),
        "Controllers": list(ControlOptions.knobs()),
        "Routes": list(RouteOptions.knobs()),
    }
