"""The units that only logs have, beside those of `navcore.io.tables.units`."""

from navcore.io.tables.units import LENGTH, Units

GRADE = Units(
    {
        "ratio": "ratio fraction frac riserun riseoverrun",
        "percent": "percent percentage pct perc",
        "deg": "deg degree degrees",
        "rad": "rad radians",
    },
    {"ratio": 1.0, "percent": 0.01},
)
HEIGHT = Units({"m": "m meters metres masl mmsl", "ft": "ft feet ftmsl"}, LENGTH.sizes)
TEMPERATURE = Units(
    {"°C": "c degc celsius degreesc", "°F": "f degf fahrenheit degreesf", "K": "k kelvin"}
)
DEGREES = Units.sized(
    ("deg", 1.0, "deg degree degrees dd wgs84 ns ew decimaldegrees"),
    ("semicircles", 180 / 2**31, "semicircles"),  # FIT's
    ("e7", 1e-7, "e7"),
    ("e6", 1e-6, "e6 microdegrees"),
)
FLOW = Units({"L/h": "lh lph lhr lperh", "gal/h": "galh gph", "mL/s": "mls mlps ccs ccps"})
VOLUME = Units({"L": "l litres liters", "gal": "gal gallons"})
