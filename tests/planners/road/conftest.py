"""Routes on small OpenStreetMap files, drawn as text."""

import pytest

from planners import RoadRouter, RouteOptions, Trip
from roadnet.osm.reader import read_osm
from tests.roadnet.towns import lonlat, nodes_of, osm_text


class Drawn:
    """Places are letters of the picture, or metres east and north of its south-west corner."""

    def __init__(self, path, picture, ways, nodes=None, relations=()):
        path.write_text(osm_text(picture, ways, nodes, relations), encoding="utf-8")
        self.path, self.graph, self.nodes = path, read_osm(path), nodes_of(picture)

    def point(self, place):
        return lonlat(self.nodes[place] if isinstance(place, str) else place)

    def router(self, vehicle="sedan", obstacles=(), **options):
        options = RouteOptions(**{"objective": "distance", **options})
        return RoadRouter(self.graph, vehicle, options, obstacles=obstacles)

    def trip(self, *places):
        start, *vias, goal = map(self.point, places)
        return Trip(start, goal, tuple(vias))

    def route(self, *places, **options):
        return self.router(**options).routes([self.trip(*places)])[0]

    def length_m(self, *places, **options):
        """To the nearest 10 m, or the status if there is no route."""
        route = self.route(*places, **options)
        return round(route.length_m, -1) if route.ok else route.status


@pytest.fixture
def draw(tmp_path):
    return lambda *parts, **more: Drawn(tmp_path / "map.osm", *parts, **more)
