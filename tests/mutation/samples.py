"""A sample for each parser, with a use of it that goes on into the kernels."""

import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openpyxl

from navsim import Recording, drive_trace, open_episode, plan_study, read_trace
from navsim.days.reading.tables import read_chargers, read_jobs
from navsim.maps.map import Query, split_queries
from openscenario import read_distribution
from planners import RoadRouter, Trip, read_trips
from plant import Plants, Tyre, load_vehicle
from sumo_import import open_network
from terrain import Planes, read_areas, read_terrain
from terrain.surfaces.landcover import read_classes
from tests.navsim.logs import devices
from tests.roadnet.opendrive import maps
from tests.roadnet.towns import osm_text

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/formats/version1"
LOGS = {
    "trip.tcx": devices.tcx,
    "trip.kml": devices.kml_track,
    "trip.nmea": devices.nmea,
    "trip.fit": devices.fit,
    "logger.csv": devices.qstarz,
    "portal.csv": devices.TABLES["a portal"],
}
LOADS = [
    [
        "name",
        "from_x",
        "from_y",
        "to_x",
        "to_y",
        "stop_x",
        "stop_y",
        "vehicle",
        "payload",
        "charge",
    ],
    ["", "deg", "deg", "deg", "deg", "deg", "deg", "", "t", "%"],
    ["#1", "84°23'42W", "36.6012", "-84.3702", "36.6105", "", "", "ev-van", "0.5", "80"],
    ["#2", "-84.3951", "36.6012", "-84.3702", "36.6105", "-84.38", "36.585", "", "2", ""],
]
JOBS = """name,lon,lat,delivery_kg,pickup_kg,Service (min),earliest,latest
Bakery,1.5212,42.5069,120,0,5,08:00,12:00
School,1.5347,42.5101,0,35.5,10,09:30,
"""
CHARGERS = "name,x,y,power_kw,plugs\nDepot,1.506,42.4975,22,4\nPass,1.7335,42.5425,150 kW,1\n"


def lay_out(folder):
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    shutil.copytree(STORED, folder, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/plant/data/courier_v1.yaml", folder)
    shutil.copy(ROOT / "tests/sumo_import/network/data/tee.net.xml", folder)
    (folder / "classes.csv").write_text("class,grip,risk\n10,0.5,0\n20,0.8,0.25\n")
    (folder / "crossroads.xodr").write_text(maps.crossroads().replace("><", ">\n<"))
    ways = {"ABC": {"lanes": "4", "maxspeed": "50"}, "BD": {"oneway": "yes", "tunnel": "yes"}}
    (folder / "streets.osm").write_text(osm_text("A B C\n  D", ways).replace("><", ">\n<"))
    point = '<trkpt lat="46.{0:04d}" lon="14.5"><ele>3{0:02d}</ele>'
    stamp = "<time>2024-05-01T10:00:{0:02d}Z</time></trkpt>\n"
    points = "".join((point + stamp).format(second) for second in range(30))
    (folder / "trip.gpx").write_text(f"<gpx>\n<trk><trkseg>\n{points}</trkseg></trk></gpx>\n")
    fixes = devices.drive(40)
    for name, write in LOGS.items():
        content = write(fixes)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "loads.csv").write_text("\n".join(map(",".join, LOADS)) + "\n")
    (folder / "jobs.csv").write_text(JOBS)
    (folder / "chargers.csv").write_text(CHARGERS)
    book = openpyxl.Workbook()
    for row in LOADS:
        book.active.append(row)
    book.save(folder / "loads.xlsx")
    with zipfile.ZipFile(folder / "ramp.zip", "w") as archive:
        archive.write(folder / "ramp.asc", "dtm/ramp.asc")


def loaded_trips(path):
    queries, trips = split_queries(Query("truck"), read_trips(path))
    loads = [(query.options.payload_kg or 0, query.options.charge or 0) for query in queries]
    return [[point for trip in trips for _, point in trip.stops()], loads]


def jobs(path):
    rows = [row for job in read_jobs(path, "map", 60) for row in job]
    times = [(row.service_s, row.earliest_s, min(row.latest_s, 1e9)) for row in rows]
    places = np.nan_to_num([row.site.point for row in rows])
    return [places, [(row.delivery_kg, row.pickup_kg) for row in rows], times]


def chargers(path):
    return [(*row.site.point, row.power_kw, row.plugs) for row in read_chargers(path, "map")]


def stepped(name, ticks, **options):
    def use(path):
        episode = open_episode(path.parent / name, **options)
        episode.step(ticks)
        states = episode.state()
        return [states["x_m"], states["y_m"], states["z_m"], states["speed_mps"]]

    return use


def routed(path):
    graph = open_network(path)
    ends = graph.frame.to_map(*np.reshape(graph.bounds_m, (2, 2)).T)
    routes = RoadRouter(graph).routes([Trip(*zip(*ends, strict=True))])
    return [graph.lanes["length_m"], [route.energy_kj for route in routes if route.status == "ok"]]


def driven(path):
    plants = Plants()
    plants.add(load_vehicle(path), "planar", 0, 0, 0, 10)
    plants.step(0.5)
    return [plants.states["x_m"], plants.ledgers["source_j"]]


def cycled(path):
    return [drive_trace(read_trace(path), "ev-van").energy_kj]


def areas(path):
    grid = read_terrain(ROOT / "examples/jacksboro.tif").grid
    return [area.geometry.bounds for area in read_areas(path, grid)]


def slopes(path):
    return [np.nan_to_num(Planes(read_terrain(path, crs="local")).slope)]


def recorded(path):
    recording = Recording(path)
    return [frame.states["x_m"] for frame in recording.frames()]


class Sample(NamedTuple):
    file: str
    use: Callable
    """From the file's path to arrays of numbers that depend on it."""


TRAFFIC = stepped("town.sumocfg", 40, values={"fleet": "fleet.yaml"})
CROWD = stepped("episode.yaml", 20)
BRAKING = stepped("braking.xosc", 200)
SAMPLES = [
    Sample("ramp.asc", slopes),
    Sample("routing/no_go.geojson", areas),
    Sample("classes.csv", lambda path: [[k, v[1] or 0] for k, v in read_classes(path).items()]),
    Sample("routing/trips.csv", lambda path: [(*t.start, *t.goal) for t in read_trips(path)]),
    Sample("courier_v1.yaml", driven),
    Sample("tyre.tir", lambda path: Tyre.read(path).forces(4000, 0.05, 0.03).values()),
    Sample("cycle.csv", cycled),
    Sample("trip.gpx", cycled),
    *(Sample(name, cycled) for name in LOGS),
    Sample("loads.csv", loaded_trips),
    Sample("loads.xlsx", loaded_trips),
    Sample("jobs.csv", jobs),
    Sample("chargers.csv", chargers),
    Sample("ramp.zip", slopes),
    Sample("episode.yaml", CROWD),
    Sample("net.yaml", CROWD),
    Sample("study/study.yaml", lambda path: [len(plan_study(path).cases)]),
    Sample("traffic.navrec", recorded),
    Sample("tee.net.xml", routed),
    Sample("streets.osm", routed),
    Sample("crossroads.xodr", routed),
    Sample("town/town.net.xml", TRAFFIC),
    Sample("town/town.sumocfg", TRAFFIC),
    Sample("town/town.rou.xml", TRAFFIC),
    Sample("town/town.add.xml", TRAFFIC),
    Sample("town/fleet.yaml", TRAFFIC),
    Sample("scenarios/hill.xodr", BRAKING),
    Sample("scenarios/braking.xosc", BRAKING),
    Sample("scenarios/red_light.xosc", stepped("red_light.xosc", 200)),
    Sample("scenarios/catalogs/Vehicles.xosc", stepped("../braking.xosc", 20)),
    Sample("scenarios/braking_runs.xosc", lambda path: [len(read_distribution(path))]),
]
