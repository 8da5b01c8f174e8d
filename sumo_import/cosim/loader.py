"""Opens a `.sumocfg` as a co-simulation. SUMO starts with the first reset."""

from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import InputError, warn
from navcore.imports import require_extra
from navcore.io.inputs import is_confined
from navsim.options import EpisodeOptions
from sumo_import.config import KNOBS, read_config
from sumo_import.cosim.connection.staging import StagedScenario
from sumo_import.cosim.connection.sumo_options import sumo_options
from sumo_import.cosim.options import CosimOptions
from sumo_import.cosim.vehicle_types import VehicleTypes
from sumo_import.scenario import SumoScenario, read_scenario

if TYPE_CHECKING:
    from sumo_import.cosim.episode import Cosimulation

_REACHING_OUT = ("attach", "binary", "arguments", "outputs")
"""The knobs that connect, run or write, and so must be the user's own."""
_SUMO_TICK_S = 1e-3


def load_cosim(path: Path, options: EpisodeOptions) -> "Cosimulation":
    require_extra("traci", "sumo", "Co-simulation")
    from sumo_import.cosim.connection.session import parse_address, parse_arguments
    from sumo_import.cosim.episode import Cosimulation

    config = read_config(path)
    defaults = CosimOptions.checked(config.options.model_dump(), str(path))
    scenario = read_scenario(config, options, defaults)
    sumo = scenario.options.sumo
    for name in _REACHING_OUT:
        if is_confined() and getattr(sumo, name):
            raise InputError(f"sumo.{name} is refused for files from elsewhere; run them locally")
    types = VehicleTypes(config.values, scenario.vehicles)
    staged = None
    if sumo.attach:
        parse_address(sumo.attach)
        if changed := _changed_knobs(scenario.options, defaults):
            warn(f"an attached SUMO keeps its own options; start it with --{', --'.join(changed)}")
    else:
        known = sumo_options(sumo.binary)
        parse_arguments(sumo.arguments)
        changes = _changes(scenario, defaults)
        foreign = None if scenario.graph.format == "sumo" else scenario.graph
        outputs, forgives = _outputs(sumo.outputs), scenario.options.ignore_route_errors
        staged = StagedScenario(config, known, changes, outputs, types.note, foreign, forgives)
    return Cosimulation(path, scenario, staged, types, options.duration_s is None)


def _changes(scenario: SumoScenario[CosimOptions], defaults: CosimOptions) -> dict[str, str]:
    """SUMO's options for the seed, the tick and the knobs that differ from the file's."""
    dt_s = scenario.clock["dt_s"]
    if abs(dt_s / _SUMO_TICK_S - round(dt_s / _SUMO_TICK_S)) > 1e-6:
        raise InputError(f"the tick is {dt_s} s, but SUMO counts in milliseconds; round it")
    changes = {"seed": str(scenario.clock["seed"] % 2**31), "step-length": f"{dt_s:.3f}"}
    return changes | _changed_knobs(scenario.options, defaults)


def _changed_knobs(options: CosimOptions, defaults: CosimOptions) -> dict[str, str]:
    changes = {
        name: str(value).lower()
        for name, (knob, _) in KNOBS.items()
        if (value := attrgetter(knob)(options)) != attrgetter(knob)(defaults)
    }
    if options.rerouting.trip_share != defaults.rerouting.trip_share:
        raise InputError("SUMO has one share for trips and routes; set rerouting.share instead")
    if (memory_s := options.rerouting.memory_s) != defaults.rerouting.memory_s:
        changes["device.rerouting.adaptation-interval"] = "1" if memory_s else "0"
        changes["device.rerouting.adaptation-steps"] = str(max(round(memory_s), 1))
    return changes


def _outputs(name: str | None) -> Path | None:
    if name is None:
        return None
    try:
        Path(name).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"sumo.outputs: {name} cannot be made ({error.strerror})") from None
    return Path(name).absolute()
