"""The public API is what the manual shows, with the errors and the types that go with it."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = [path.parent.name for path in ROOT.glob("*/__init__.py")]
PACKAGES = sorted({*PACKAGES, "navsim.crowd"} - {"tests", "benchmarks", "scripts"})
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.py")]
SHOWN = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def test_what_the_manual_imports_is_public():
    imports = re.findall(r"^from ([\w.]+) import ([\w, ]+)", SHOWN, re.MULTILINE)
    ours = [(module, names) for module, names in imports if module.split(".")[0] in PACKAGES]
    assert len(ours) > 20
    for module, names in ours:
        assert set(names.split(", ")) <= set(getattr(import_module(module), "__all__", ())), module


@pytest.mark.parametrize("package", PACKAGES)
def test_the_manual_shows_every_public_function(package):
    functions = {name for name in import_module(package).__all__ if name.islower()}
    assert functions <= set(re.findall(r"\w+", SHOWN))
