"""What `route` and `match` both write of a line: its overview and its annotations."""

from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import warn
from service.http.osrm.geometry import Line, written
from service.http.osrm.request import Asked

WEIGHT_NAMES = {"time": "duration", "distance": "distance", "energy": "energy_kj"}
"""For each objective, the figure that `weight` repeats."""
_ANNOTATIONS = ("duration", "distance", "speed", "weight", "datasources")


def figures(totals: Floats, weight_name: str) -> dict[str, Any]:
    """From a length, a time, and perhaps an energy."""
    found = dict(zip(("distance", "duration", "energy_kj"), totals.round(3).tolist(), strict=False))
    return {**found, "weight": found[weight_name]}


class Drawing:
    def __init__(self, asked: Asked, more_annotations: tuple[str, ...] = ()) -> None:
        self.style = asked.choice("geometries", "polyline", "polyline6", "geojson")
        self._overview = asked.choice("overview", "simplified", "full", "false", "by_legs")
        known = (*_ANNOTATIONS, *more_annotations)
        names = asked.choices("annotations", ("true", "false", *known))
        if "true" in names:
            warn("annotations have no nodes, as a map keeps only the ids of its junctions")
        self.annotations = known if "true" in names else [n for n in names if n != "false"]

    def overview(self, line: Line) -> dict[str, Any]:
        if self._overview in ("false", "by_legs"):
            return {}
        points = line.lonlat if self._overview == "full" else line.simplified()
        return {"geometry": written(points, self.style)}

    def leg(
        self, line: Line, first: int, last: int, totals: Floats | None, weight_name: str
    ) -> dict[str, Any]:
        """Between two vertices. For annotations, `totals` has those of `figures` up to each."""
        leg: dict[str, Any] = {}
        if self._overview == "by_legs":
            leg["geometry"] = written(line.between(first, last), self.style)
        if totals is not None:
            # Rounded before they are parted, so that they sum to the whole.
            parts = np.diff(totals[:, first : last + 1].round(3))
            columns = dict(zip(("distance", "duration", "energy_kj"), parts, strict=False))
            columns["weight"] = columns[weight_name]
            columns["speed"] = (parts[0] / np.where(parts[1] > 0, parts[1], np.inf)).round(1)
            columns["datasources"] = np.zeros(last - first, int)
            leg["annotation"] = {name: columns[name].round(3).tolist() for name in self.annotations}
            if "datasources" in self.annotations:
                leg["annotation"]["metadata"] = {"datasource_names": ["navsim"]}
        return leg
