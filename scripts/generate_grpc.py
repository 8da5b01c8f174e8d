"""Generates service/generated from proto/. With --check, fails if that would change it."""

import sys
import tempfile
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).parent.parent
TARGET = ROOT / "service" / "grpc" / "generated"
INIT = '"""Generated from proto/ by `make generate`; do not edit."""\n'


def generate() -> dict[str, str]:
    sources = sorted(map(str, (ROOT / "proto").rglob("*.proto")))
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
        if protoc.main(["protoc", f"-I{ROOT / 'proto'}", *outputs, *sources]):
            raise SystemExit("protoc failed")
        files = {file.name: relocated(file.read_text()) for file in Path(folder).rglob("*.py*")}
    del files["common_pb2_grpc.py"]  # it has no service
    return {"__init__.py": INIT, **files}


def relocated(code: str) -> str:
    """protoc takes the package `navsim.v1` for a Python one, which would be our `navsim`."""
    code = code.replace("from navsim.v1 import", "from service.grpc.generated import")
    return code.replace("(DESCRIPTOR, 'navsim.v1.", "(DESCRIPTOR, 'service.grpc.generated.")


def main() -> None:
    wanted = generate()
    if "--check" in sys.argv:
        if wanted != {file.name: file.read_text() for file in TARGET.glob("*.py*")}:
            raise SystemExit("service/generated is out of date; run `make generate`")
        return
    TARGET.mkdir(exist_ok=True)
    for file in TARGET.glob("*.py*"):
        file.unlink()
    for name, code in wanted.items():
        (TARGET / name).write_text(code)


if __name__ == "__main__":
    main()
