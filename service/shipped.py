"""The examples and the `.proto` files. A wheel has them inside this package."""

from pathlib import Path

from navcore.errors import InputError
from navcore.io.output.files import atomic_write

_PACKAGE = Path(__file__).parent


def shipped_files(name: str) -> dict[str, bytes]:
    """The content of each file of the project's folder `name`, by its path within that."""
    folder = shipped_folder(name)
    paths = (p for p in sorted(folder.rglob("*")) if p.is_file() and "__pycache__" not in p.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def shipped_folder(name: str) -> Path:
    in_wheel = _PACKAGE / "data" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / name


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    """Adds those that are not there. If one is there with other content, nothing is written."""
    paths = {folder / name: content for name, content in files.items()}
    for path, content in paths.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise InputError(f"{path}: differs from navsim's, and would be lost; name a new folder")
    for path, content in paths.items():
        if not path.exists():
            with atomic_write(path, durable=False) as scratch:
                scratch.write_bytes(content)
