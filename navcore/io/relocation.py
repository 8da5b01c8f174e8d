"""Takes local paths out of what goes into a recording or an upload.

Files are named relative to their common folder. Where they lie in unrelated places, such as the
home folder and /data, that would be their whole path, so each place then has a common folder of
its own, which becomes a top-level folder of the bundle.

In text, such a folder's path is replaced by its place in the bundle, which starts with `/`. A path
that is spelt in a way that is not recognised stays as it is, and the reader of the bundle finds
the file by the path's ending; see `navcore.io.inputs.Confinement`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count, permutations
from pathlib import Path
from typing import Any, Self

from navcore.io.inputs import TrackedInputs, current_confinement, mirror_name, normalised
from navcore.io.output.files import PathLike

HOME = "home"
"""Stands for the home folder, whose own name is the user's."""

_PATH_START = rb"""(?<![^\s"'=,;:>(\[{])"""  # not within a longer path, nor XML's closing tag
_SEPARATOR = rb"[/\\]+"
_PATH_END = rb"""(?:[/\\]+|(?=["'\s<,;\]}])|$)"""


@dataclass(frozen=True)
class Relocation:
    places: Mapping[Path, str]
    """Local folders, and each one's name in the bundle: empty, or ending with a slash."""
    home: Path | None = None

    @classmethod
    def of(cls, tracked: TrackedInputs) -> Self:
        if confinement := current_confinement():  # they were named by whoever sent them
            return cls({confinement.root: ""})
        files = set(map(normalised, tracked.values()))
        home = normalised(os.path.expanduser("~"))  # noqa: PTH111 (`Path.home` may raise)
        holders = {folder for file in files for folder in file.parents}
        listed = (tracked.folders & holders) - set(home.parents)
        folders = _common_folders({file.parent for file in files} | listed, home)
        if len(folders) == 1:
            return cls({_unambiguous(folders[0], files): ""}, home)
        places: dict[Path, str] = {}
        for folder in folders:
            stem = HOME if folder == home else folder.name
            names = (f"{stem}-{number}/" if number > 1 else f"{stem}/" for number in count(1))
            places[folder] = next(name for name in names if name not in places.values())
        return cls(places, home)

    def name_of(self, path: PathLike) -> str:
        """Of one of the files, or of a folder that holds some of them."""
        whole = normalised(path)
        for folder, name in self.places.items():
            if whole.is_relative_to(folder):
                return Path(name, whole.relative_to(folder)).as_posix()
        return whole.name

    def rewritten(self, text: bytes, folder: Path) -> bytes:
        """`folder` is where the text's relative paths start from. Binary data stays as it is."""
        if b"\0" in text:
            return text
        spellings = {path: f"/{name}" for path, name in self._spellings(normalised(folder))}
        present = [path for path in spellings if _may_be_in(text, path)]
        if not present:
            return text
        present.sort(key=lambda path: -len(str(path)))
        choices = b"|".join(b"(%s)" % _pattern(path) for path in present)
        return re.sub(
            b"%s(?:%s)%s" % (_PATH_START, choices, _PATH_END),
            lambda match: os.fsencode(spellings[present[(match.lastindex or 1) - 1]]),
            text,
        )

    def rewritten_values(self, value: Any, folder: Path) -> Any:
        """The same for every text in JSON-like data."""
        if isinstance(value, dict):
            return {key: self.rewritten_values(item, folder) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.rewritten_values(item, folder) for item in value]
        if not isinstance(value, str):
            return value
        text = value.encode(errors="surrogatepass")
        return self.rewritten(text, folder).decode(errors="surrogatepass")

    def _spellings(self, start: Path) -> Iterable[tuple[Path, str]]:
        if self.home and not any(map(self.home.is_relative_to, self.places)):
            yield self.home, f"{HOME}/"  # as in the comment that a converter leaves in its output
        for folder, name in self.places.items():
            yield folder, name
            if start.anchor == folder.anchor and not start.is_relative_to(folder):
                yield Path(os.path.relpath(folder, start)), name


def _common_folders(folders: set[Path], home: Path) -> list[Path]:
    """One for those in the home folder, and one for those in each other top-level folder."""
    groups = defaultdict(list)
    for folder in folders:
        is_at_home = folder.is_relative_to(home) and bool(home.name)
        groups[() if is_at_home else folder.parts[:2]].append(folder)
    common = sorted(Path(os.path.commonpath(group)) for group in groups.values())
    if any(inner.is_relative_to(outer) for inner, outer in permutations(common, 2)):
        return [Path(os.path.commonpath(common))]
    return common


def _unambiguous(folder: Path, files: set[Path]) -> Path:
    """Go up while a file's path ends with another's name, as with `site/a` and `site/site/a`."""
    names = {file.relative_to(folder).as_posix() for file in files}
    outer = mirror_name(folder).split("/")
    tails = ["/".join(outer[start:]) for start in range(len(outer))]
    if folder.name and any(f"{tail}/{name}" in names for tail in tails for name in names):
        return _unambiguous(folder.parent, files)
    return folder


def _may_be_in(text: bytes, path: Path) -> bool:
    """Much quicker than the pattern, which large networks then seldom need."""
    name = os.fsencode(path.name)
    return bool(name) and (b"/" + name in text or b"\\" + name in text)


def _pattern(path: Path) -> bytes:
    """Matches the path with either kind of slash, also doubled as in a quoted string."""
    return _SEPARATOR.join(re.escape(os.fsencode(part)) for part in path.as_posix().split("/"))
