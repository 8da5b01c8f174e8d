"""Imports that wait until they are needed: optional extras and packages' public names."""

import ast
import importlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from navcore.errors import MissingExtraError


def require_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra ({error}); "
            f'install it from the navsim checkout with: pip install ".[{extra}]"'
        ) from None


def lazy_exports(
    package: dict[str, Any],
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, given its globals.

    Its public names are imported under `if TYPE_CHECKING:`, where editors see them, and each is
    loaded from there on first use. Importing one module of a package then costs only that module.
    """

    def load(name: str) -> object:
        if name not in package["__all__"]:
            raise AttributeError(f"module '{package['__name__']}' has no attribute '{name}'")
        tree = ast.parse(Path(package["__file__"]).read_bytes())
        home = next(
            str(node.module)
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names)
        )
        package[name] = getattr(importlib.import_module(home), name)
        return package[name]

    return load, lambda: list(package["__all__"])
