"""Runs a user's Python file."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from navcore.io.inputs import original_path

_MODULE_NAME = "<navsim controller>"


def run_python_file(path: Path) -> dict[str, Any]:
    """Its global names. `path` comes from `input_path`, so it may be a snapshot's copy.

    Unlike with `runpy`, `__file__` is then still the original, beside which its other files lie.
    """
    module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)  # dataclasses look it up
    module.__file__ = str(original_path(path))
    exec(compile(path.read_bytes(), module.__file__, "exec", dont_inherit=True), vars(module))
    return vars(module)
