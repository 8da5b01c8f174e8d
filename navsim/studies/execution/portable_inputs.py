"""A study as it goes to a cluster: like any upload, without the local paths."""

import copy
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from navcore.io.bundles import Bundle, Piece
from navcore.io.inputs import TrackedInputs, mirror_name, normalised
from navsim.studies.execution.messages import PATH_START, portable


class PortableInputs:
    def __init__(self, study: Path, inputs: TrackedInputs, copies: Mapping[str, Path]) -> None:
        """`copies` are the snapshot's, and are what is sent."""
        self.copies, self._local_folder = copies, study.absolute().parent
        with_study = copy.copy(inputs)
        with_study[mirror_name(study)] = study.absolute()
        self._files = Bundle(with_study)
        self.folder = Path("/", self._files.relocation.name_of(study)).parent.as_posix()
        """The study file's, in the bundle."""
        self._top_level = {
            name.split("/")[0]: str([normalised(path), *normalised(path).parents][name.count("/")])
            for name, path in self._files.items()
        }
        names = "|".join(map(re.escape, sorted(self._top_level, key=len, reverse=True)))
        self._path_start = re.compile(rf"{PATH_START}/({names})(?![\w-])")

    def pieces(self) -> Iterator[Piece]:
        for name, path in self._files.items():
            if kept := self.copies.get(mirror_name(path)):
                yield name, self._files.relocation.rewritten(kept.read_bytes(), path.parent)

    def sent(self, values: dict[str, Any]) -> Any:
        return self._files.relocation.rewritten_values(values, self._local_folder)

    def received(self, message: str) -> str:
        """A worker's message, as a worker on this machine would have worded it."""
        local = self._path_start.sub(lambda match: self._top_level[match[1]], message)
        return portable(local, self._local_folder)
