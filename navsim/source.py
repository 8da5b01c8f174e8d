"""The files and options that an episode was opened from."""

from dataclasses import dataclass

from navcore.io.bundles import Bundle
from navcore.knobs import Settings
from navsim.options import EpisodeOptions


class Recipe(Settings):
    """How to open an episode from a bundle of its files."""

    entry: str
    """The episode file's name in the bundle."""
    loader: str | None = None
    options: EpisodeOptions = EpisodeOptions()
    working_folder: str | None = None
    """See `navcore.io.inputs.confined_to`."""


@dataclass(frozen=True)
class Source:
    """All that it takes to open an episode again."""

    recipe: Recipe
    files: Bundle
    """Every file that the loader read, by its name in a bundle."""
