"""The presets' files, as plain data."""

from functools import cache
from importlib import resources
from typing import Any

from navcore.io.yaml_files import parse_value

PRESETS = ("hmmwv", "sedan", "ev-hatch", "ev-van", "truck", "ugv", "haul-truck")


@cache
def preset_data(name: str) -> dict[str, Any]:
    """The keys and values of one of `PRESETS`. Shared, so not to be changed."""
    text = (resources.files("plant.vehicle") / "presets" / f"{name}.yaml").read_text("utf-8")
    return parse_value(text, name)
