"""A log as it lies on the roads."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from navcore.arrays import Floats, Record, Records
from terrain.frames.frame import Frame
from terrain.frames.geojson import Feature, feature, line_string

Cause = Literal["off_road", "no_fixes", "no_road", "paused", "ferry"]
_IN_WORDS: dict[Cause, str] = {
    "off_road": "off the roads; the fixes are followed",
    "no_fixes": "no fixes; the likeliest roads are taken",
    "no_road": "no road joins two fixes; a straight line is taken",
    "paused": "paused; the way to the next fix is not driven",
    "ferry": "on a ferry",
}


class MatchedPoint(Record):
    x_m: float
    y_m: float
    z_m: float
    """NaN where the map has no height."""
    distance_m: float
    on_road: bool
    resumes: bool
    """It is the first after a pause."""


class MatchedEdge(Record):
    """A part of an edge that is driven."""

    edge: int
    from_m: float
    to_m: float
    """Along the edge."""
    start_m: float
    """Along the path."""


@dataclass(frozen=True)
class Interruption:
    """A part of a log that was not followed along the roads fix by fix."""

    cause: Cause
    start_s: float
    end_s: float
    start_m: float
    """Along the path."""
    length_m: float

    @property
    def in_words(self) -> str:
        return _IN_WORDS[self.cause]


@dataclass(frozen=True, eq=False)
class Match:
    path: Records = field(repr=False)
    """`MatchedPoint`s. Across a pause the distance does not grow."""
    fix_distances_m: Floats = field(repr=False)
    """Where along the path each fix was taken; NaN for one that was left out as an outlier."""
    ways: tuple[str, ...] = field(repr=False)
    """The ids of the edges driven, as `Route.ways`."""
    interruptions: tuple[Interruption, ...]
    noise_m: float
    """The fixes' error, as it was given or estimated."""
    frame: Frame = field(repr=False)
    edges: Records = field(default_factory=lambda: MatchedEdge.zeros(0), repr=False)
    """`MatchedEdge`s, in order. A server leaves them out."""

    @property
    def length_m(self) -> float:
        return float(self.path["distance_m"][-1])

    @property
    def climb_m(self) -> float:
        return float(self._rises_m().clip(0).sum())

    @property
    def descent_m(self) -> float:
        return float((-self._rises_m()).clip(0).sum())

    @property
    def has_heights(self) -> bool:
        return bool(np.isfinite(self.path["z_m"]).any())

    @property
    def gaps(self) -> list[Interruption]:
        return [each for each in self.interruptions if each.cause != "off_road"]

    @property
    def off_road(self) -> list[Interruption]:
        return [each for each in self.interruptions if each.cause == "off_road"]

    def map_points(self) -> Floats:
        """The path in map coordinates, with heights if all of it has them."""
        path = self.path
        points = np.column_stack([*self.frame.to_map(path["x_m"], path["y_m"]), path["z_m"]])
        return points if np.isfinite(path["z_m"]).all() else points[:, :2]

    def features(self) -> list[Feature]:
        """The whole path, as a line between every two pauses; then each interruption."""
        points, distance_m = self.map_points(), self.path["distance_m"]
        lines = np.split(points, np.flatnonzero(self.path["resumes"]))
        whole = {"type": "MultiLineString", "coordinates": [p for p in lines if len(p) > 1]}
        found: list[Feature] = [(whole if len(lines) > 1 else line_string(points), self.figures())]
        for each in self.interruptions:
            end_m = each.start_m + each.length_m * (each.cause != "paused")
            first = np.searchsorted(distance_m, each.start_m + 1e-6) - 1
            last = np.searchsorted(distance_m, end_m - 1e-6)
            found.append(
                (line_string(points[min(first, last) : max(first, last) + 1]), asdict(each))
            )
        return found

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        return feature(self.frame, *self.features()[0])

    def figures(self) -> dict[str, Any]:
        return {
            "length_m": self.length_m,
            "climb_m": self.climb_m if self.has_heights else None,
            "descent_m": self.descent_m if self.has_heights else None,
            "off_road_m": sum(each.length_m for each in self.off_road),
            "fixes": len(self.fix_distances_m),
            "outliers": int(np.isnan(self.fix_distances_m).sum()),
            "noise_m": self.noise_m,
        }

    def summary(self) -> dict[str, Any]:
        """Everything but the path, ready for JSON."""
        lists = {name: list(map(asdict, getattr(self, name))) for name in ("gaps", "off_road")}
        return {**self.figures(), **lists, "ways": list(self.ways)}

    def _rises_m(self) -> Floats:
        known = self.path[np.isfinite(self.path["z_m"])]
        return np.diff(known["z_m"])[np.diff(known["distance_m"]) > 0]
