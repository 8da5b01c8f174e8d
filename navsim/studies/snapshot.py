"""Copies of a study's inputs, which its runs read, so that an edit meanwhile changes no row.

Files are copied before the first run. Which modules a controller imports shows only as it runs, so
each is copied when a run first imports it, and all runs get that copy.
"""

import os
import shutil
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

from navcore.errors import InputError
from navcore.io.inputs import mirror_name, normalised, reading_snapshot
from navcore.io.output.files import explaining_write_errors
from navsim.studies.sources import PACKAGE_FOLDERS

_FILES, _MODULES = "files", "modules"


@dataclass(frozen=True)
class InputSnapshot:
    folder: str
    taken_at_s: float

    def files(self) -> dict[str, Path]:
        """The copies by `mirror_name`."""
        return _listed(Path(self.folder, _FILES))

    def modules(self) -> dict[str, Path]:
        """Likewise, of those imported so far."""
        return _listed(Path(self.folder, _MODULES))

    def reading(self) -> AbstractContextManager[None]:
        return reading_snapshot(Path(self.folder, _FILES), self.taken_at_s)

    def keep_module(self, path: Path) -> Path:
        """The module's copy. Of several processes that make it at once, the first one's stays."""
        copy = Path(self.folder, _MODULES, mirror_name(path))
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            scratch = Path(shutil.copyfile(path, Path(self.folder, f"module-{os.getpid()}")))
            with suppress(FileExistsError):
                copy.hardlink_to(scratch)
            scratch.unlink()
        return copy

    def serve_imports(self) -> None:
        """From now on this process compiles the user's modules from their copies.

        A module keeps its own `__file__`, so it still finds what lies beside it.
        """
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if _is_installed(normalised(loader.path)):
                return usual(loader, name)
            source = self.keep_module(Path(loader.path)).read_bytes()
            return compile(source, loader.path, "exec", dont_inherit=True)

        # Every way of importing a source file ends here, whichever finder began it.
        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


@contextmanager
def snapshot_of(files: Iterable[Path]) -> Iterator[InputSnapshot]:
    with tempfile.TemporaryDirectory(prefix="navsim-study-") as folder:
        snapshot = InputSnapshot(os.path.realpath(folder), time.time())
        for file in files:
            copy = Path(folder, _FILES, mirror_name(file))
            try:
                with explaining_write_errors(folder):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, copy)
            except InputError as error:
                raise error.within(f"{file}: its copy for the study, under TMPDIR") from None
        yield snapshot


def _listed(root: Path) -> dict[str, Path]:
    return {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}


def _is_installed(module: Path) -> bool:
    if {"site-packages", "dist-packages"} & set(module.parts):
        return True
    return any(map(module.is_relative_to, [Path(sysconfig.get_path("stdlib")), *PACKAGE_FOLDERS]))
