"""Opens an `.xosc` file as an episode."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navcore.errors import InputError, collect_warnings, suggest
from navcore.io.inputs import locate, named_path
from navsim.options import EpisodeOptions
from openscenario.distributions import read_distribution
from openscenario.episode import ScenarioEpisode
from openscenario.options import PREFIX, ScenarioOptions
from openscenario.playing.drivers import SCRIPTED
from openscenario.playing.storyboard_runner import pack_triggers
from openscenario.playing.vehicles import has_four_wheels, vehicle_for
from openscenario.reading.context import Context
from openscenario.reading.documents.catalogs import Catalogs
from openscenario.reading.documents.document import Document
from openscenario.reading.documents.expressions import as_text
from openscenario.reading.documents.files import find_map
from openscenario.reading.documents.nodes import Node
from openscenario.reading.documents.parameters import Scope
from openscenario.reading.entities import EntityTable
from openscenario.reading.lint import warn_of_broken_constraints, warn_of_dead_edges
from openscenario.reading.networks import Network, read_road_network, tilted
from openscenario.reading.signals import read_signals
from openscenario.reading.storyboard import Storyboard
from openscenario.scenario import Scenario
from plant.environment import EnvironmentKeys
from plant.records import PLANT_KINDS
from plant.vehicle import Vehicle

if TYPE_CHECKING:
    from navsim.traffic.demand import Demand

DT_S = 0.05
CAP_WITHOUT_STOP_S = 120.0
"""Where a scenario with no stop trigger ends, unless a duration is given."""
CAP_S = 3600.0
"""Where one ends whose stop trigger does not fire."""


def load_scenario(path: Path, options: EpisodeOptions) -> ScenarioEpisode:
    """A parameter distribution file gives the one of its runs that `scenario.run` picks."""
    settings, overrides = _split_values(options.values, path)
    document = Document(path)
    if document.is_distribution:
        distribution = read_distribution(path, options.seed)
        overrides = {**distribution.run(settings.run), **overrides}
        path, document = distribution.scenario, Document(distribution.scenario)
    root = Node.top(document, document.root, Scope(), overrides)
    if document.root.find("Storyboard") is None:
        raise root.error("has no <Storyboard>; name a scenario, not a catalog")
    parameters = {name: each.text or "" for name, each in root.scope.declared().items()}
    # The environment's keys need no prefix, as in other episodes, unless a parameter has the name.
    weather = (overrides.keys() - parameters.keys()) & EnvironmentKeys.model_fields.keys()
    settings = settings.with_values({key: overrides.pop(key) for key in weather})
    for name in sorted(overrides.keys() - parameters.keys()):
        remedy = suggest(name, parameters) if parameters else "it declares none"
        raise InputError(f"{path}: there is no parameter '{name}' to set; {remedy}")

    network = read_road_network(_map_path(root, path.parent, settings), options, path)
    if settings.grade is not None:
        network = tilted(network, settings.grade, path)
    context, storyboard = _read_storyboard(root, path.parent, network)
    vehicles, plants = _vehicles_and_plants(context.entities, settings, options.plant, path)
    for each in (document, *context.catalogs.documents):
        each.check_unread(_without_effect(plants, options.controllers))
    warn_of_broken_constraints(root, context)
    dead_edges = warn_of_dead_edges(storyboard, context)

    dt_s, duration_s = options.dt_s or DT_S, options.duration_s
    if duration_s is None:
        duration_s = CAP_WITHOUT_STOP_S if storyboard.root.stop is None else CAP_S
    trigger_tables = pack_triggers(storyboard, dt_s, duration_s / dt_s)
    demand = _demand(network, settings, path)
    scenario = Scenario(
        path, network, context, storyboard, trigger_tables, parameters, dt_s, duration_s,
        options.controllers, vehicles, plants, demand, settings,
    )  # fmt: skip
    is_capped = options.duration_s is None
    return ScenarioEpisode(scenario, options.seed or 0, is_capped, dead_edges)


def _without_effect(plants: list[str], controllers: bool) -> str:
    """What cannot change a run with these options, as patterns for `Document.check_unread`."""
    axles = "<Axles>" if set(plants) <= {SCRIPTED} else ""
    return axles if controllers else f"{axles} <ControllerAction> <ActivateControllerAction>"


def _split_values(values: Mapping[str, Any], path: Path) -> tuple[ScenarioOptions, dict[str, str]]:
    own, overrides = {}, {}
    for key, value in values.items():
        if key.startswith(PREFIX):
            own[key.removeprefix(PREFIX)] = value
        elif isinstance(value, str | int | float):
            overrides[key.removeprefix("$")] = as_text(value)
        elif key == "wind" and isinstance(value, list | tuple):
            overrides[key] = ",".join(map(str, value))
        else:
            raise InputError(f"{path}: parameter '{key}' must be given a number or a text")
    return ScenarioOptions().with_values(own, PREFIX.rstrip(".")), overrides


def _map_path(root: Node, folder: Path, settings: ScenarioOptions) -> Path | None:
    logic = root.at("RoadNetwork/LogicFile")
    has_map = logic and logic.has("filepath")
    if settings.map:
        return locate(named_path(folder, settings.map))
    return find_map(logic, folder) if logic and has_map and logic.text("filepath") else None


def _read_storyboard(root: Node, folder: Path, network: Network) -> tuple[Context, Storyboard]:
    context = _script(root, folder, network)
    storyboard = Storyboard(root.one("Storyboard"), context)
    if generated := context.generated:
        # Conditions must see these vehicles too, and only reading the actions has shown them.
        with collect_warnings():
            context = _script(root, folder, network)
            context.entities.add_generated(generated)
            storyboard = Storyboard(root.one("Storyboard"), context)
    return context, storyboard


def _script(root: Node, folder: Path, network: Network) -> Context:
    header = root.one("FileHeader")
    version = (header.integer("revMajor", 1), header.integer("revMinor", 0))
    if version[0] > 1:
        raise header.error(f"is of version {version[0]}; give OpenSCENARIO XML 1.0 to 1.3")
    catalogs = Catalogs(root.find("CatalogLocations"), folder)
    entities = EntityTable(root.find("Entities"), catalogs)
    signals = read_signals(
        root.find("RoadNetwork"), network.road_manager.map, network.sumo, network.begin_s
    )
    left_handed = header.written("description").startswith("CARLA:")
    context = Context(network.road_manager, catalogs, entities, signals, version, left_handed)
    if any(spec.trailer is not None for spec in entities.specs):
        context.needs.add("trailers")
    values = context.values
    for name, parameter in root.scope.declared().items():
        values.named[name] = values.slot(parameter, values.encode(parameter.text or ""))
    for node in root.within("VariableDeclarations", "VariableDeclaration"):
        name = node.name()
        values.named[name] = values.slot(("variable", name), values.encode(node.text("value")))
    return context


def _vehicles_and_plants(
    entities: EntityTable, settings: ScenarioOptions, plant: str | None, path: Path
) -> tuple[list[Vehicle | None], list[str]]:
    names, kinds = [spec.name for spec in entities.specs], (SCRIPTED, *PLANT_KINDS)
    for name in sorted({*settings.vehicles, *settings.plants} - set(names)):
        raise InputError(f"{path}: there is no entity '{name}'; {suggest(name, names)}")
    for name in sorted({plant or SCRIPTED, *settings.plants.values()}):
        if name.lower() not in kinds:
            raise InputError(f"{path}: plant '{name}' is unknown; {suggest(name, kinds)}")
    vehicles, plants = [], []
    for spec in entities.specs:
        vehicle = vehicle_for(spec, settings.vehicles.get(spec.name), settings.car, path.parent)
        usual = plant if plant and has_four_wheels(spec) and not spec.generated else SCRIPTED
        vehicles.append(vehicle and vehicle.with_environment(settings))
        plants.append(settings.plants.get(spec.name, usual).lower() if vehicle else SCRIPTED)
    return vehicles, plants


def _demand(network: Network, settings: ScenarioOptions, path: Path) -> "Demand | None":
    named = (settings.traffic or "").split(",")
    files = [locate(named_path(path.parent, name.strip())) for name in named if name.strip()]
    if config := network.config:
        files = [*config.additional_files, *config.route_files, *files]
    if not files:
        return None
    if network.sumo is None:
        raise InputError(f"{path}: background traffic needs a SUMO network; name a .net.xml")
    from sumo_import.demand.reader import read_demand

    demand = read_demand(network.sumo, files, network.begin_s, config=config)
    if config:
        _ = config.options, config.end_s  # the traffic takes the options; the storyboard ends it
        config.warn_of_unused()
    return demand
