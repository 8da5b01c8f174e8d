"""What an option is called where people type it: as a flag, or in an address."""

import re

_UNIT_SUFFIX = re.compile(r"_(m|s|c|mps|kg|kw|kgpm3|px)$")


def short_name(key: str) -> str:
    """Without its unit: `payload` for `payload_kg`."""
    return _UNIT_SUFFIX.sub("", key)
