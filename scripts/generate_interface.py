"""Writes docs/public-interface.txt, the list of what navsim promises to keep.

It refuses to drop or change a promise, unless it is given --break-promises.
"""

import ast
import importlib
import inspect
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import typer

from navcore.knobs import Settings
from service.cli import app

TARGET = Path(__file__).parent.parent / "docs" / "public-interface.txt"
INTRO = """\
# The Python names and the command's options that navsim keeps from release to release.
# Whatever is not listed may change. `make generate` adds to this file.
"""
MODULES = (
    "navcore", "terrain", "plant", "roadnet", "planners", "navsim", "navsim.crowd", "navsim.gym",
    "sumo_import", "openscenario", "service",
)  # fmt: skip

ONLY = {
    "terrain.Grid": "shape transform frame bounds cell_size_m",
    "terrain.Surface": "uniform",
    "plant.Plants": "states commands ledgers planes vehicles add place restart remove step wheels "
    "report save restore",
    "roadnet.LaneGraph": "source format frame left_hand has_heights height_report bounds_m "
    "junction_ids edge_ids lane_ids edge_index lane_index edge_lanes lane_shape pose nearest_lane",
    "planners.TerrainRouter": "terrain planes avoiding routes_to route_along cost_curve",
    "planners.RoadRouter": "graph edge_paths to_networkx",
    "navsim.Plan": "name path keys cases runs label",
    "navsim.Snapshot": "tick hash",
    "navsim.StudyResults": "plan folder skipped statuses tables summary",
    "navsim.crowd.CoefficientNet": "",
    "navsim.crowd.CrowdSettings": "with_values",
    "openscenario.ScenarioEpisode": "report",
    "service.MapSpec": "with_values",
    "service.Query": "vehicle options prepare",
}
"""The promised members of classes that are mostly for the project's own use. Knobs always count."""
EXCEPT = {
    "terrain.Frame": "offset map_x map_y nominal fitted is_identity map_to_crs crs_to_map locate",
    "terrain.Planes": "stride build",
    "terrain.Terrain": "digest filled_heights_m",
    "plant.Tyre": "formula mounted",
    "plant.Vehicle": "driven_load launch_force_n radius_m",
    "planners.Trip": "stops check",
    "navsim.Episode": "source controllers commands checks plant_of",
    "navsim.Order": "write",
    "navsim.Recording": "commands header recipe spans ticks",
    "navsim.CycleResult": "rows",
    "navsim.crowd.Mission": "dwells_s",
    "openscenario.Distribution": "axes",
    "service.LiveEpisode": "caller",
    "service.Map": "weight_bytes router_for",
}
"""The members of other classes that are for the project's own use."""
PROTOCOLS = {"__call__", "__enter__", "__getitem__", "__iter__", "__len__"}
NEVER = {"checked", "knobs", "model_config"}
RECEIVED = """
    terrain.Frame terrain.Grid terrain.Surface terrain.Terrain roadnet.HeightReport
    roadnet.LaneGraph roadnet.LanePlace roadnet.LanePose planners.EdgePath planners.Matrix
    planners.Reach planners.Route planners.Router navsim.CycleResult navsim.Entity navsim.Episode
    navsim.EpisodeFrame navsim.Neighbour navsim.Observation navsim.Plan navsim.Rendered
    navsim.Replay navsim.Scene navsim.Snapshot navsim.StudyResults navsim.Trace navsim.crowd.Driven
    openscenario.Distribution openscenario.ScenarioEpisode service.Feedback service.LiveEpisode
    service.LiveStatus service.Map service.RemoteControl service.RemoteMap service.RemoteRun
    service.StoredItem service.Watch
"""
"""Users get these from a call and do not construct them."""
RECORDS = {
    "plant.Plants.states": "plant.records.State",
    "plant.Plants.commands": "plant.records.Command",
    "plant.Plants.ledgers": "plant.energy.Ledger",
    "plant.Plants.planes": "plant.records.Plane",
    "planners.Route.path": "planners.route.PathPoint",
    "navsim.EpisodeFrame.states": "navsim.entities.EntityState",
}
"""Record arrays, whose fields are promised too."""


@cache
def public_objects() -> dict[str, Any]:
    modules = map(importlib.import_module, MODULES)
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


def public_members(name: str) -> dict[str, Any]:
    """A class's promised members, less those that a public base has. A field's value is None."""
    kind = public_objects()[name]
    members = _members(kind)
    chosen = set(ONLY[name].split()) & set(members) if name in ONLY else set(members)
    chosen -= NEVER.union(
        EXCEPT.get(name, "").split(), *map(_members, _public_bases(kind).values())
    )
    return {key: members[key] for key in sorted(chosen)}


def _public_bases(kind: type) -> dict[str, type]:
    return {name: base for name, base in public_objects().items() if base in kind.__mro__[1:]}


def _members(kind: type) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        if base.__module__.partition(".")[0] in MODULES:
            members |= dict.fromkeys(_fields(base))
            members |= {
                name: value
                for name, value in vars(base).items()
                if isinstance(value, property | cached_property | classmethod)
                or inspect.isfunction(value)
            }
    return {name: value for name, value in members.items() if name[0] != "_" or name in PROTOCOLS}


def _fields(kind: type) -> Iterator[str]:
    if issubclass(kind, Settings):
        return
    yield from inspect.get_annotations(kind)
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kind)))):
        is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if is_stored and ast.unparse(node.value) == "self":
            yield node.attr


def _signature(function: Any) -> str:
    """Without annotations, and with `...` for a default that is not a plain value."""

    def bare(parameter: inspect.Parameter) -> inspect.Parameter:
        default = parameter.default
        if not isinstance(default, str | int | float | tuple | type | None):
            default = ...
        return parameter.replace(annotation=parameter.empty, default=default)

    given = inspect.signature(function).parameters.values()
    text = str(inspect.Signature([bare(p) for p in given if p.name != "self"]))
    return text.replace("Ellipsis", "...")


def _class_lines(name: str, kind: type) -> Iterator[str]:
    has_own_call = not issubclass(kind, Exception | Settings) and name not in RECEIVED.split()
    yield name + (_signature(kind) if has_own_call else "")
    yield from (f"{name} is a {base}" for base in _public_bases(kind))
    if issubclass(kind, Settings):
        yield from (f"{name}.{knob.key}" for knob in kind.knobs())
    for key, member in public_members(name).items():
        is_method = isinstance(member, classmethod) or inspect.isfunction(member)
        yield f"{name}.{key}" + (_signature(getattr(kind, key)) if is_method else "")
        if f"{name}.{key}" in RECORDS:
            fields = pkgutil.resolve_name(RECORDS[f"{name}.{key}"]).dtype.names
            yield from (f'{name}.{key}["{field}"]' for field in fields)


def _python_blocks() -> Iterator[list[str]]:
    for name, thing in public_objects().items():
        if inspect.isclass(thing):
            yield list(_class_lines(name, thing))
        elif callable(thing):
            yield [name + _signature(thing)]
        else:
            yield [name, *(f"{name} has {item}" for item in thing)]


def _command_lines(name: str, command: Any) -> Iterator[str]:
    """Arguments in their order, then a line for each spelling of an option."""
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    words = [p.name.upper() + "..." * (p.nargs != 1) for p in arguments]
    usage = [word if p.required else f"[{word}]" for word, p in zip(words, arguments, strict=True)]
    yield " ".join([f"$ {name}", *usage])
    for option in (p for p in command.params if p.param_type_name == "option"):
        details = " VALUE" * (not option.is_flag) + " ..." * option.multiple
        for flag in (*option.opts, *option.secondary_opts):
            yield f"$ {name} {flag}{details}" + ", required" * option.required


def _command_blocks() -> Iterator[list[str]]:
    group: Any = typer.main.get_command(app)
    yield list(_command_lines("navsim", group))
    for name, command in group.commands.items():
        yield list(_command_lines(f"navsim {name}", command))


def listing() -> str:
    blocks = ("".join(f"{line}\n" for line in b) for b in (*_python_blocks(), *_command_blocks()))
    return "\n".join([INTRO, *blocks])


def broken_promises(pinned: str, current: str) -> list[str]:
    """The pinned lines that no longer hold, and new demands on commands that were pinned."""
    old, new = (dict.fromkeys(re.findall(r"^[^#\n].*", t, re.MULTILINE)) for t in (pinned, current))
    added = [line for line in new if line not in old]
    broken = [line for line in old if line not in new and not any(_keeps(line, a) for a in added)]
    for line in added:
        command, _, option = line.partition(" --")
        is_known = any(known.startswith(f"{command} --") for known in old)
        if option.endswith(", required") and is_known:
            broken.append(line)
    return broken


def _keeps(old: str, new: str) -> bool:
    """Whether every use that the old line allows still works with the new one."""
    if old.startswith("$"):
        if " --" in old:
            return new in (old.removesuffix(", required"), f"{old} ...")
        return re.fullmatch(re.escape(old) + r"( \[\S+\])+", new) is not None
    name, bracket, _ = old.partition("(")
    if not (bracket and new.startswith(f"{name}(")):
        return False
    (old_order, old_defaults), (new_order, new_defaults) = _parameters(old), _parameters(new)
    return (
        new_order[: len(old_order)] == old_order
        and old_defaults.keys() <= new_defaults.keys()
        and all(old_defaults[key] in (None, new_defaults[key]) for key in old_defaults)
        and all(new_defaults[key] for key in new_defaults.keys() - old_defaults.keys())
    )


def _parameters(line: str) -> tuple[list[str], dict[str, str | None]]:
    """The positional names in order, and each name's default, which is None if it is required."""
    function: Any = ast.parse(f"def f{line[line.index('(') :]}: pass").body[0]
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    values = [None] * (len(positional) - len(given.defaults)) + given.defaults + given.kw_defaults
    pairs = zip([*positional, *given.kwonlyargs], values, strict=True)
    defaults = {argument.arg: value and ast.unparse(value) for argument, value in pairs}
    defaults |= {stars: "any" for stars, rest in (("*", given.vararg), ("**", given.kwarg)) if rest}
    return [argument.arg for argument in positional], defaults


def main() -> None:
    current = listing()
    broken = broken_promises(TARGET.read_text(encoding="utf-8"), current)
    if broken and "--break-promises" not in sys.argv:
        raise SystemExit("\n".join(["this would break promises to users:", *broken]))
    TARGET.write_text(current, encoding="utf-8")


if __name__ == "__main__":
    main()
