"""The `nearest` service."""

from typing import Any

from service.http.osrm.errors import OsrmError
from service.http.osrm.queries import Queries, read_access
from service.http.osrm.request import Asked, whole
from service.http.osrm.waypoints import Waypoints


def nearest(asked: Asked, queries: Queries, profile: str) -> dict[str, Any]:
    waypoints, count = Waypoints(asked, queries, profile), asked.value("number", whole, 1)
    options = read_access(asked, queries.named)
    if len(asked.points) != 1 or count < 1:
        raise OsrmError("InvalidOptions", "give one coordinate, and a number of 1 or more")
    if (any(asked.bearings) or count > 1) and not queries.map.roads:
        raise asked.refuse("number" if count > 1 else "a bearing", "on a raster")
    if waypoints.are_skipped:
        raise asked.refuse("skip_waypoints", "where they are the whole answer")
    asked.check_all_used()
    found = [
        waypoints.describe(0, each) | {"nodes": list(map(_node, each.junctions))}
        for each in waypoints.nearest(options, 0, count)
    ]
    return {"waypoints": sorted(found, key=lambda each: each["distance"])}


def _node(junction: str) -> int:
    """0 is OSRM's for a node without an id."""
    return int(junction) if junction.isdecimal() else 0
