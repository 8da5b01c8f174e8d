"""Python stubs for the `.proto` files, as a package of any name.

protoc takes the protocol's package, `navsim.v1`, for a Python one. An installed navsim hides
that, so the stubs are rewritten to import one another from the package that they are in.
"""

import tempfile
from pathlib import Path

from navcore.errors import NavsimError
from navcore.imports import require_extra
from service.shipped import shipped_folder

PROTO_FOLDER = shipped_folder("proto")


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
