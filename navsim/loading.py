"""Opens an episode file of any kind."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navcore.errors import InputError
from navcore.files import PathLike
from navcore.inputs import input_path, track_inputs
from navsim.options import EpisodeOptions

if TYPE_CHECKING:
    from navsim.episode import Episode

Loader = Callable[[Path, EpisodeOptions], "Episode"]
LOADER_GROUP = "navsim.episodes"


@dataclass(frozen=True)
class Source:
    """All that it takes to open an episode again."""

    path: Path
    loader: str
    options: EpisodeOptions
    files: frozenset[Path]
    """Every file that the loader read."""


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
        episode = _find_loader(loader, path)(found, options)
    episode.source = Source(found.absolute(), loader, options, frozenset(files))
    return episode


def _find_loader(name: str, path: PathLike) -> Loader:
    for entry in entry_points(group=LOADER_GROUP, name=name):
        return entry.load()
    raise InputError(f"{path}: is not an episode file; give a .yaml, a .sumocfg or an .xosc")
