"""Plans and drives the demo's trips through a server on loopback."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from navcore.io.output.files import write_text
from navsim.maps.map import Query
from planners.output.export import write_routes
from planners.route import Route
from service.demo.picture import draw_comparison
from service.demo.sample import TRIPS, jacksboro_terrain
from service.grpc.client.connection import Client
from service.grpc.server.app import Server
from terrain.raster.writer import write_terrain

VEHICLE = "hmmwv"
OBJECTIVES = {"shortest": "distance", "least-energy": "energy"}
TERRAIN_FILE = "jacksboro.tif"
CONVOY_SIZE = 2
CONVOY_INTERVAL_S = 30.0
RECORD_INTERVAL_S = 2.0


def run_demo(folder: Path) -> dict[str, Any]:
    """For each kind of route: the routes as planned, and the statistics of the fleet on them."""
    terrain = jacksboro_terrain()
    write_terrain(terrain, folder / TERRAIN_FILE)
    routes: dict[str, list[Route]] = {}
    results: dict[str, Any] = {}
    with Server() as server, Client(server.address) as client:
        map_ = client.open_map(folder / TERRAIN_FILE)
        for kind, objective in OBJECTIVES.items():
            routes[kind] = [
                r.check() for r in map_.routes(Query(VEHICLE, objective=objective), TRIPS)
            ]
            run = client.run_episode(
                _write_episode(folder / f"{kind}.yaml", objective),
                outputs={"recording": folder / f"{kind}.navrec"},
                record_interval_s=RECORD_INTERVAL_S,
            )
            results[kind] = {"routes": [r.summary() for r in routes[kind]], "fleet": run.result()}
    named = [replace(r, name=f"{r.name}, {kind}") for kind in routes for r in routes[kind]]
    write_routes(named, folder / "routes.geojson")
    draw_comparison(folder / "routes.png", terrain, routes["shortest"], routes["least-energy"])
    return results


def _write_episode(path: Path, objective: str) -> Path:
    trips = [
        {
            "name": f"{trip.name}{place + 1}",
            "from": list(trip.start),
            "to": list(trip.goal),
            "depart_s": place * CONVOY_INTERVAL_S,
        }
        for trip in TRIPS
        for place in range(CONVOY_SIZE)
    ]
    group = {"vehicle": VEHICLE, "route": {"objective": objective}, "trips": trips}
    episode = {"terrain": TERRAIN_FILE, "dt": 0.1, "fleet": [group]}
    write_text(path, yaml.safe_dump(episode, sort_keys=False, default_flow_style=None))
    return path
