"""What the classes of ESA WorldCover (2020 and 2021) are like to drive on.

The codes and their names are ESA's. The values are estimates, as the product tells what covers
the ground and not how firm it is. They lean on the usual ranges for tyres on each kind of ground.
"""

WORLDCOVER = "worldcover"

# Rolling coefficient, grip, speed limit in m/s and risk. None leaves the vehicle's own.
CLASSES: dict[float, tuple[float | None, ...]] = {
    10: (0.10, 0.50, 1.5, 0.7),  # tree cover: a last resort, as the gaps between trunks are unknown
    20: (0.08, 0.55, 3.0, 0.3),  # shrubland
    30: (0.06, 0.55, None, None),  # grassland
    40: (0.10, 0.55, 4.0, 0.2),  # cropland
    50: (None, None, 3.0, 0.8),  # built-up: roads and buildings alike
    60: (0.05, 0.60, None, None),  # bare or sparse vegetation
    70: (0.10, 0.20, 3.0, 0.6),  # snow and ice
    80: (None, None, 0.0, None),  # permanent water bodies
    90: (None, None, 0.0, None),  # herbaceous wetland
    95: (None, None, 0.0, None),  # mangroves
    100: (0.08, 0.45, 4.0, 0.2),  # moss and lichen
}
_ON_SOIL = (10, 20, 30, 40, 60, 100)


def worldcover_classes(has_soil: bool) -> dict[float, tuple[float | None, ...]]:
    """A soil that the user names knows rolling resistance and grip better than these estimates."""
    return {
        code: (None, None, *values[2:]) if has_soil and code in _ON_SOIL else values
        for code, values in CLASSES.items()
    }
