"""Opens an episode file of any kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from navcore.errors import InputError, collect_warnings
from navcore.io.files import PathLike
from navcore.io.inputs import bundle_name, confined_to, input_path, track_inputs, working_folder
from navsim.options import EpisodeOptions, naming_unused
from navsim.source import Recipe, Source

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
        with naming_unused(options, path) as tracked:
            episode = _find_loader(loader, path)(found, tracked)
    recipe = Recipe(
        entry=bundle_name(found), loader=loader, options=options, working_folder=working_folder()
    )
    episode.source = Source(recipe, files)
    return episode


def episode_source(
    path: PathLike, options: EpisodeOptions | None = None, loader: str | None = None
) -> Source:
    """The files behind an episode, to send elsewhere. Warnings are left to whoever opens it."""
    with collect_warnings(), open_episode(path, options, loader=loader) as episode:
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
