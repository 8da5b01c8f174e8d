"""Opens an episode file of any kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from navcore.errors import InputError, collect_warnings
from navcore.io.bundles import Bundle
from navcore.io.inputs import (
    BUNDLE_ROOT,
    confined_to,
    current_confinement,
    input_path,
    track_inputs,
)
from navcore.io.output.files import PathLike
from navsim.options import EpisodeOptions, naming_unused
from navsim.source import Recipe, Source
from plant.outside.fmu import STAND_IN, names_fmu

if TYPE_CHECKING:
    from navsim.episode import Episode

Loader = Callable[[Path, EpisodeOptions], "Episode"]
LOADER_GROUP = "navsim.episodes"


def open_episode(
    path: PathLike,
    options: EpisodeOptions | None = None,
    *,
    loader: str | None = None,
    **changes: Any,
) -> "Episode":
    """Open an episode `.yaml`, a `.sumocfg` or an `.xosc`. Keywords are `EpisodeOptions`.

    The file's suffix picks the `loader`, unless one is named: "cosim" runs a real SUMO.
    """
    options = (options or EpisodeOptions()).with_values(changes, "open_episode")
    with track_inputs() as files:
        found = input_path(path, "episode file")
        loader = loader or found.suffix.lower().removeprefix(".")
        fmu = options.plant if names_fmu(options.plant) else None
        own = options.model_copy(update={"plant": STAND_IN}) if fmu else options
        with naming_unused(own, path) as tracked:
            episode = _find_loader(loader, path)(found, tracked)
        if fmu:
            from navsim.control.outside_plants import attach_plant

            attach_plant(episode, fmu)
    episode.source = _source(found, loader, options, Bundle(files))
    return episode


def _source(entry: Path, loader: str, options: EpisodeOptions, files: Bundle) -> Source:
    """With the options' paths as they are in the bundle."""
    relocation = files.relocation
    if confinement := current_confinement():
        working_folder = confinement.working_folder
    else:
        working_folder, plant = BUNDLE_ROOT, options.plant
        moved = {
            "dem": options.dem and relocation.name_of(options.dem),
            "plant": relocation.name_of(str(plant)) if names_fmu(plant) else plant,
            "values": relocation.rewritten_values(options.values, entry.parent),
        }
        options = options.model_copy(update=moved)
    name = relocation.name_of(entry)
    recipe = Recipe(entry=name, loader=loader, options=options, working_folder=working_folder)
    return Source(recipe, files)


def episode_source(
    path: PathLike, options: EpisodeOptions | None = None, loader: str | None = None, **changes: Any
) -> Source:
    """The files behind an episode, to send elsewhere. Warnings are left to whoever opens it."""
    with collect_warnings(), open_episode(path, options, loader=loader, **changes) as episode:
        return cast(Source, episode.source)


@contextmanager
def open_bundled(root: Path, recipe: Recipe) -> Iterator["Episode"]:
    """An episode from someone else's files, which can reach nothing outside `root`."""
    with (
        confined_to(root, recipe.working_folder),
        open_episode(
            root.resolve() / recipe.entry, recipe.options, loader=recipe.loader
        ) as episode,
    ):
        yield episode


def _find_loader(name: str, path: PathLike) -> Loader:
    for entry in entry_points(group=LOADER_GROUP, name=name):
        return entry.load()
    raise InputError(f"{path}: is not an episode file; give a .yaml, a .sumocfg or an .xosc")
