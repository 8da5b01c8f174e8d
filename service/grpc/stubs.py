"""Writes the `.proto` files, and Python stubs for them, as a package of the user's own.

    python -m service.grpc.stubs FOLDER

protoc takes the protocol's package, `navsim.v1`, for a Python one. An installed navsim hides
that, so the stubs are rewritten to import one another from the package that they are in.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from navcore.errors import NavsimError
from navcore.imports import require_extra

_IN_WHEEL, _IN_CHECKOUT = Path(__file__).parent / "proto", Path(__file__).parents[2] / "proto"
PROTO_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT


def generate(package: str) -> dict[str, str]:
    """The code of each module, by file name."""
    protoc = require_extra("grpc_tools.protoc", "stubs", "generating stubs")
    sources = sorted(map(str, PROTO_FOLDER.rglob("*.proto")))
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
        if protoc.main(["protoc", f"-I{PROTO_FOLDER}", *outputs, *sources]):
            raise NavsimError("protoc failed; its message is above")
        files = {f.name: _relocated(f.read_text(), package) for f in Path(folder).rglob("*.py*")}
    del files["common_pb2_grpc.py"]  # it has no service
    return files


def _relocated(code: str, package: str) -> str:
    code = code.replace("from navsim.v1 import", f"from {package} import")
    return code.replace("(DESCRIPTOR, 'navsim.v1.", f"(DESCRIPTOR, '{package}.")


def write_package(folder: Path) -> None:
    if not folder.name.isidentifier() or folder.exists():
        raise NavsimError(f"{folder}: give a new folder with the name of a Python package")
    files = {"__init__.py": "", **generate(folder.name)}
    shutil.copytree(PROTO_FOLDER, folder / "proto")
    for name, code in files.items():
        (folder / name).write_text(code)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python -m service.grpc.stubs FOLDER")
    try:
        write_package(Path(sys.argv[1]))
    except NavsimError as error:
        sys.exit(f"error: {error}")
