"""`navsim examples` and `navsim proto`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from navcore.errors import InputError
from service.cli.command import Report
from service.cli.console import printable
from service.shipped import shipped_files, write_files

Folder = Annotated[Path, Argument(metavar="DIR", help="Where the files go.")]


def examples(folder: Folder = Path("examples")) -> Report:
    """Write the example files that the manual uses."""
    return _written(folder, shipped_files("examples"))


def proto(
    folder: Folder = Path("navsim_api"),
    python: Annotated[
        bool, Option("--python", help="Also make DIR a package of Python stubs.")
    ] = False,
) -> Report:
    """Write the service's .proto files, for a client in any language."""
    files = {f"proto/{name}": content for name, content in shipped_files("proto").items()}
    if python:
        from service.grpc.stubs import generate

        if not folder.name.isidentifier():
            raise InputError(f"{folder}: Python cannot import that; name it like navsim_api")
        modules = {"__init__.py": "", **generate(folder.name)}
        files |= {name: code.encode() for name, code in modules.items()}
    return _written(folder, files)


def _written(folder: Path, files: dict[str, bytes]) -> Report:
    write_files(folder, files)
    data = {"folder": str(folder), "files": list(files)}
    return Report(data, printable(f"{len(files)} files are in {folder}"))
