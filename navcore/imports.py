"""Imports that wait until they are needed: optional extras and packages' public names."""

import importlib
from collections.abc import Callable
from types import ModuleType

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


def lazy_exports(package: str, modules: dict[str, list[str]]) -> Callable[[str], object]:
    """A package's `__getattr__`, which loads each public name from its module on first use.

    Importing one module of a package then costs only that module.
    """
    home = {name: module for module, names in modules.items() for name in names}

    def load(name: str) -> object:
        if name not in home:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(importlib.import_module(f"{package}.{home[name]}"), name)

    return load
