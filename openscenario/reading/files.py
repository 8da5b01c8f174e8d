"""Finds the files that a scenario names, as written on any system."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from navcore.errors import InputError, NotFoundError, warn
from navcore.io.inputs import locate
from openscenario.reading.nodes import Node

_MAP_SUFFIXES = ("", ".xodr", ".net.xml")
_MAP_FOLDERS = ("", "xodr", "maps", "OpenDRIVE", "road_networks")
_LEVELS_UP = 2


def named_path(folder: Path, written: str) -> Path:
    """Where a path leads from `folder`, with either kind of slash and, failing an exact match,
    in any letter case. It need not exist."""
    path = locate(os.path.normpath(folder / written.replace("\\", "/")))
    return path if _exists(path) else _in_any_case(path)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a name that is too long, say
        return False


def _in_any_case(path: Path) -> Path:
    if _exists(path) or path.parent == path:
        return path
    parent = _in_any_case(path.parent)
    matches = (each for each in listing(parent) if each.name.lower() == path.name.lower())
    return next(matches, parent / path.name)


def listing(folder: Path) -> list[Path]:
    """A folder's content; nothing if it is absent or may not be read."""
    try:
        return sorted(locate(folder).iterdir())
    except (OSError, InputError):
        return []


def find_map(node: Node, folder: Path) -> Path:
    """The file that a <LogicFile> names, or else one of that name in a usual folder nearby."""
    written = node.text("filepath")
    try:
        stated = [named_path(folder, written + suffix) for suffix in _MAP_SUFFIXES]
    except InputError as error:
        raise node.error(str(error)) from None
    for path in chain(stated, _nearby(folder.absolute(), stated[0].name)):
        if _exists(path) and path.is_file():
            if path not in stated:
                warn(f"{node.where}: '{written}' is not where the file says; using {path}")
            return path
    raise NotFoundError(
        f"{node.where}: there is no road network at {stated[0]}; correct the path, or put the "
        "file beside the scenario"
    )


def _nearby(folder: Path, name: str) -> Iterator[Path]:
    names = [(name + suffix).lower() for suffix in _MAP_SUFFIXES]
    for base in (folder, *folder.parents[:_LEVELS_UP]):
        for inner in _MAP_FOLDERS:
            yield from (path for path in listing(base / inner) if path.name.lower() in names)
