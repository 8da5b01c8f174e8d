"""Generates service/grpc/generated from proto/. With --check, fails if that changes it."""

import sys
from pathlib import Path

from service.grpc.stubs import generate

ROOT = Path(__file__).parent.parent
TARGET = ROOT / "service" / "grpc" / "generated"
INIT = '"""Generated from proto/ by `make generate`; do not edit."""\n'


def main() -> None:
    wanted = {"__init__.py": INIT, **generate("service.grpc.generated")}
    if "--check" in sys.argv:
        if wanted != {file.name: file.read_text() for file in TARGET.glob("*.py*")}:
            raise SystemExit("service/grpc/generated is out of date; run `make generate`")
        return
    TARGET.mkdir(exist_ok=True)
    for file in TARGET.glob("*.py*"):
        file.unlink()
    for name, code in wanted.items():
        (TARGET / name).write_text(code)


if __name__ == "__main__":
    main()
