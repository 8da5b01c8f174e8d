"""The settings of a co-simulation."""

from navcore.knobs import Settings, knob
from navsim.traffic.options import TrafficOptions


class SumoOptions(Settings):
    attach: str | None = knob(None, "", "HOST:PORT of a running SUMO, instead of starting one.")
    order: int | None = knob(
        None, "", "Our place among its clients, if it has several.", ge=0, lt=2**31
    )
    binary: str | None = knob(None, "", "The program to start; by default the `sumo` extra's.")
    arguments: str = knob("", "", "More of SUMO's options, as on its command line.")
    outputs: str | None = knob(None, "", "A folder for the scenario's outputs; none by default.")
    timeout_s: float = knob(30.0, "s", "The longest wait for a step.", gt=0, le=86400)
    start_timeout_s: float = knob(300.0, "s", "The longest wait for loading.", gt=0, le=86400)
    max_recoveries: int = knob(3, "", "How often a SUMO that failed is restarted.", ge=0, le=1000)


class CosimOptions(TrafficOptions):
    sumo: SumoOptions = SumoOptions()
