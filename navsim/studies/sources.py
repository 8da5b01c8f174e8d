"""Tells one navsim from another by its sources, which differ between two commits of a version."""

import hashlib
from pathlib import Path

_ROOT = Path(__file__).parents[2]
PACKAGE_FOLDERS = [
    _ROOT / name
    for name in (
        *("navcore", "terrain", "plant", "roadnet", "planners"),
        *("navsim", "sumo_import", "openscenario"),
    )
]
"""All that a run's result can depend on, which leaves out `service`."""


def sources_digest() -> str:
    """Of the modules and the vehicle presets, wherever they lie and whatever their line endings."""
    digest = hashlib.sha256()
    for folder in PACKAGE_FOLDERS:
        files = [*folder.rglob("[!.]*.py"), *folder.rglob("[!.]*.yaml")]
        for name, file in sorted((f.relative_to(folder.parent).as_posix(), f) for f in files):
            digest.update(name.encode() + b"\0" + file.read_bytes().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()
