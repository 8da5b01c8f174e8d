"""Keeps a command from writing over a file that it reads.

`input_path` notes every input here and `check_output` every output, so it does not matter which
of the two a command comes to first. Files are compared by device and inode, which sees through
links and through a file system that ignores letter case.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from navcore.errors import InputError

_Identity = tuple[int, int | Path]


@dataclass
class _Files:
    inputs: dict[_Identity, Path] = field(default_factory=dict)
    outputs: dict[_Identity, Path] = field(default_factory=dict)


_files: ContextVar[_Files | None] = ContextVar("files", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within the block, no file can be both an input and an output."""
    token = _files.set(_files.get() or _Files())
    try:
        yield
    finally:
        _files.reset(token)


def note_input(path: Path) -> None:
    if (files := _files.get()) and (identity := _identity(path)):
        files.inputs[identity] = path.absolute()
        if output := files.outputs.get(identity):
            _check_apart(output, path)


def note_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """`inputs` are for callers that may run outside `protecting_inputs`."""
    if not (identity := _identity(path)):
        return
    for other in inputs:
        _check_apart(path, other)
    if files := _files.get():
        files.outputs[identity] = path
        if other_name := files.inputs.get(identity):
            _check_apart(path, other_name)


def _check_apart(output: Path, source: Path) -> None:
    # Looked up again, as the inode of a file that has gone may have been given to another.
    if (identity := _identity(output)) and identity == _identity(source):
        alias = f" ({source})" * (os.path.abspath(output) != os.path.abspath(source))  # noqa: PTH100
        raise InputError(
            f"{output}: is also an input{alias}, and would be lost; choose another name"
        )


def _identity(path: Path) -> _Identity | None:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino or path.resolve()  # some network drives have none
    return None
