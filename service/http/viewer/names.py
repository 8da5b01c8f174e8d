"""The names of a map's places and streets: for labels, for a search, and for a point."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints
from planners.requests.trips import written
from roadnet.graph import LaneGraph
from roadnet.osm.places import KINDS, NamedPlace
from roadnet.streets import middle_lanes
from roadnet.tables import EdgeKind
from service.http.viewer.scenery import Scenery

MOST_LABELS = 60
MOST_FOUND = 8
STREETS_WITHIN_M = 2500.0
"""Streets are labelled in a view of this radius or less."""
_SHOWN_WITHIN_M = dict(zip(KINDS, [np.inf] * 3 + [12e3, 6e3, 12e3] + [3e3] * 5, strict=True))
"""The same, for each kind of place."""
_SETTLEMENTS = ("city", "town", "village", "hamlet")
_PAIR = re.compile(r"\(?\s*([-+]?\d+\.?\d*)\s*[,;\s]\s*([-+]?\d+\.?\d*)\s*\)?", re.ASCII)


@dataclass(frozen=True)
class _Streets:
    """The middle of each edge that has a name."""

    names: list[str]
    name: Ints
    edge: Ints
    poses: Floats
    """[edges, 4]: x, y, z and the heading."""
    lengths_m: Floats


class Gazetteer:
    def __init__(self, scenery: Scenery, places: Sequence[NamedPlace]) -> None:
        self._scenery, self._frame, self._roads = scenery, scenery.frame, scenery.scene.roads
        self._places = sorted(places, key=lambda place: KINDS.index(place.kind))
        self._places_m = np.zeros((0, 3))
        if places:
            lonlat = [(place.lon, place.lat) for place in self._places]
            xy_m = self._frame.to_world(*self._frame.from_written(lonlat, "lonlat"))
            self._places_m = scenery.grounded(np.column_stack(xy_m))

    @property
    def has_streets(self) -> bool:
        return bool(self._streets.names)

    def describe(self, x_m: float, y_m: float, radius_m: float) -> dict[str, Any]:
        """A point as it is written, with its height and the street within `radius_m` of it."""
        frame, at = self._frame, written(self._frame, x_m, y_m)
        road = self._roads.nearest_lane(x_m, y_m, within_m=radius_m) if self._roads else None
        (point,) = self._scenery.grounded(np.array([[x_m, y_m]]))
        has_lonlat = frame.is_on_earth and not frame.in_degrees
        return {
            "at": tuple(map(float, at.split(","))),
            "lonlat": tuple(map(float, frame.to_lonlat(x_m, y_m))) if has_lonlat else None,
            "position": (point - self._scenery.origin_m).tolist(),
            "name": self._street_name(road.lane) if road else "",
        }

    def place_labels(self, x_m: float, y_m: float, radius_m: float) -> list[dict[str, Any]]:
        """Those around a point, the most important first."""
        near = np.hypot(*(self._places_m[:, :2] - (x_m, y_m)).T) < 2 * radius_m
        return [
            self._label(place.name, place.kind, self._places_m[row])
            for row in np.flatnonzero(near).tolist()
            if radius_m <= _SHOWN_WITHIN_M[(place := self._places[row]).kind]
        ][:MOST_LABELS]

    def street_labels(self, x_m: float, y_m: float, radius_m: float) -> list[dict[str, Any]]:
        """Each street once, on a long stretch near the point."""
        if radius_m > STREETS_WITHIN_M and self._places:
            return []
        streets, labels = self._streets, []
        away = np.hypot(*(streets.poses[:, :2] - (x_m, y_m)).T) / radius_m
        rows = np.flatnonzero(away < 1.5)
        rows = rows[np.argsort(-streets.lengths_m[rows] / (0.2 + away[rows] ** 2))]
        for row in _first_of_each(rows, streets.name[rows])[:MOST_LABELS].tolist():
            label = self._label(streets.names[streets.name[row]], "street", streets.poses[row, :3])
            labels.append(label | {"heading": streets.poses[row, 3]})
        return labels

    def search(self, text: str) -> list[dict[str, Any]]:
        """Places before streets; in each, whole names before beginnings before other parts."""
        if pair := _PAIR.fullmatch(text.strip()):
            return self._coordinates(float(pair[1]), float(pair[2]))
        words, streets = _folded(text).split(), self._streets
        if not words:
            return []
        ranked = sorted(
            (not name.startswith(words[0]), name != " ".join(words), row)
            for row, name in enumerate(self._folded_names)
            if all(word in name for word in words)
        )
        found = []
        for *_, row in ranked[:MOST_FOUND]:
            if row < len(self._places):
                name, kind, *_ = self._places[row]
                found.append(self._found(name, kind.replace("_", " "), self._places_m[row]))
                continue
            # Many towns have a street of one name, so there is a result for each.
            rows = np.flatnonzero(streets.name == row - len(self._places))
            rows = rows[np.argsort(-streets.lengths_m[rows])]
            towns = self._towns(streets.poses[rows])
            for own in _first_of_each(np.arange(len(rows)), towns)[: MOST_FOUND // 2].tolist():
                about = self._places[towns[own]].name if towns[own] >= 0 else "street"
                name = streets.names[row - len(self._places)]
                found.append(self._found(name, about, streets.poses[rows[own]]))
        return found[:MOST_FOUND]

    def _coordinates(self, a: float, b: float) -> list[dict[str, Any]]:
        """Each reading that lies on the map: its own coordinates, or degrees in either order."""
        frame, (low_m, high_m) = self._frame, self._scenery.whole_m[:, :2]
        readings = {} if frame.in_degrees else {"x, y": (a, b)}
        if frame.is_on_earth:
            for about, point in (("longitude, latitude", (a, b)), ("latitude, longitude", (b, a))):
                if abs(point[0]) <= 360 and abs(point[1]) <= 90:
                    x, y = frame.crs_to_map(*point)
                    readings[about] = float(x), float(y)
        with np.errstate(all="ignore"):
            points_m = {about: np.array(frame.to_world(*at)) for about, at in readings.items()}
        margin_m = 0.1 * (high_m - low_m).max()
        return [
            self._found(f"{a:.10g}, {b:.10g}", about, point_m)
            for about, point_m in points_m.items()
            if (low_m - margin_m <= point_m).all() and (point_m <= high_m + margin_m).all()
        ]

    def _found(self, name: str, about: str, point_m: Floats) -> dict[str, Any]:
        x_m, y_m = point_m[:2].tolist()
        return self.describe(x_m, y_m, 0.0) | {"name": name, "about": about}

    def _label(self, text: str, kind: str, point_m: Floats) -> dict[str, Any]:
        return {"text": text, "kind": kind, "position": (point_m - self._scenery.origin_m).tolist()}

    def _towns(self, points_m: Floats) -> Ints:
        """For each point, the nearest settlement's row in the places; -1 if there are none."""
        from scipy.spatial import KDTree

        rows = np.flatnonzero([place.kind in _SETTLEMENTS for place in self._places])
        if not len(rows):
            return np.full(len(points_m), -1)
        return rows[KDTree(self._places_m[rows, :2]).query(points_m[:, :2])[1]]

    def _street_name(self, lane: int) -> str:
        assert self._roads
        return _edge_name(self._roads, int(self._roads.lanes["edge"][lane]))

    @cached_property
    def _folded_names(self) -> list[str]:
        return [_folded(name) for name in (*(p.name for p in self._places), *self._streets.names)]

    @cached_property
    def _streets(self) -> _Streets:
        graph, none = self._roads, np.zeros(0, int)
        if graph is None:
            return _Streets([], none, none, np.zeros((0, 4)), np.zeros(0))
        codes: dict[str, int] = {"": -1}
        edges = np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL)
        name = np.array(
            [codes.setdefault(_edge_name(graph, edge), len(codes) - 1) for edge in edges.tolist()],
            int,
        )
        edges, name = edges[name >= 0], name[name >= 0]
        lanes = middle_lanes(graph)[edges]
        lengths_m = graph.lanes["length_m"][lanes]
        poses = graph.poses(lanes, lengths_m / 2)[:, :4]
        return _Streets(list(codes)[1:], name, edges, poses, lengths_m)


def _edge_name(graph: LaneGraph, edge: int) -> str:
    """Outside OpenStreetMap, roads without a name are known by their ids."""
    name, ref = graph.edge_names[edge], graph.edge_refs[edge]
    return name or ref or ("" if graph.format == "osm" else graph.edge_ids[edge])


def _first_of_each(rows: Ints, groups: Ints) -> Ints:
    return rows[np.sort(np.unique(groups, return_index=True)[1])]


def _folded(text: str) -> str:
    """Without capitals and accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
