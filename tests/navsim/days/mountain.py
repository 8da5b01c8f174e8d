"""One straight road, 30 km long, that climbs 600 m to a pass between km 10 and 26."""

import numpy as np
import rasterio
from affine import Affine

DEGREES_A_KM = 1 / 78.847
"""Of longitude, at 45° north."""
CELL = 0.001


def at(km):
    return [round(10 + km * DEGREES_A_KM, 7), 45.0]


def height_m(km):
    return np.interp(km, [10, 18, 26], [500, 1100, 500])


def write_map(folder):
    nodes = "".join(f'<node id="{n + 1}" lon="{at(n / 2)[0]}" lat="45"/>' for n in range(61))
    tags = '<tag k="highway" v="secondary"/><tag k="maxspeed" v="60"/>'
    refs = [f'<nd ref="{n + 1}"/>' for n in range(61)]
    ways = "".join(
        f'<way id="{n + 1}">{"".join(refs[n : n + 5])}{tags}</way>' for n in range(0, 60, 4)
    )
    (folder / "pass.osm").write_text(f'<osm version="0.6">{nodes}{ways}</osm>')
    km = (9.98 + CELL * (np.arange(420) + 0.5) - 10) / DEGREES_A_KM
    place = {"crs": "EPSG:4326", "transform": Affine(CELL, 0, 9.98, 0, -CELL, 45.01)}
    with rasterio.open(
        folder / "pass.tif", "w", "GTiff", 420, 20, 1, dtype="float32", **place
    ) as f:
        f.write(np.tile(height_m(km), (20, 1)).astype("float32"), 1)
    return {"map": str(folder / "pass.osm"), "dem": str(folder / "pass.tif")}


def table(rows):
    """From dicts that have `km` in place of x and y."""
    rows = [
        {"name": f"km {row['km']}", **dict(zip("xy", at(row["km"]), strict=True))}
        | {key: value for key, value in row.items() if key != "km"}
        for row in rows
    ]
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [header, *([row.get(key, "") for key in header] for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)
