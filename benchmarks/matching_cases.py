"""Logs whose true paths are known, and how well a matched line agrees with one."""

import gzip
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from navcore.arrays import Floats
from navsim import Fixes, Map, Query, Route, Trip

SAMPLE_M, NEAR_M = 2.0, 7.0
"""A route keeps to its lane and a peer's line to the middle of the road, up to two lanes away."""
BEIJING_SETS = ("beijing_set60", "beijing_sparse", "heavyTraj_set60", "heavyTraj_sparse")
_KM_PER_DEGREE = np.array([85.3, 111.05])
_BEIJING = np.array([116.0, 38.8])


@dataclass(frozen=True)
class KnownLog:
    fixes: Fixes
    """In longitude and latitude."""
    truth_m: Floats
    """[points, 2], in the map's world frame."""


def agreement(truth_m: Floats, matched_m: list[Floats]) -> Floats:
    """Metres: of the truth that were found, of the truth, of the match that are true, of the match.

    A place counts only if it is passed in the same direction.
    """
    truth = _samples(truth_m)
    matched = np.concatenate([np.empty((0, 4)), *map(_samples, matched_m)])
    counts = _count_near(truth, matched), len(truth), _count_near(matched, truth), len(matched)
    return SAMPLE_M * np.array(counts)


def _samples(line_m: Floats) -> Floats:
    """Rows of x, y and a heading, scaled so that 60 degrees weigh as much as `NEAR_M`."""
    along_m = np.append(0.0, np.cumsum(np.hypot(*np.diff(line_m, axis=0).T)))
    at_m = np.arange(0.0, along_m[-1], SAMPLE_M)
    here, behind, ahead = (
        np.column_stack([np.interp(at_m + shift_m, along_m, axis) for axis in line_m.T])
        for shift_m in (0.0, -NEAR_M, NEAR_M)
    )
    heading = (ahead - behind) / np.hypot(*(ahead - behind).T).clip(1e-9)[:, None]
    return np.column_stack([here, NEAR_M * heading])


def _count_near(samples: Floats, others: Floats) -> int:
    return int((KDTree(others).query(samples)[0] <= NEAR_M).sum()) if len(others) else 0


def random_routes(roads: Map, count: int, seed: int) -> list[Route]:
    """A van's, for each objective in turn, between places on the roads at least 2 km apart."""
    random, points = np.random.default_rng(seed), roads.network().points
    ends = random.choice(points, (4 * count, 2))
    on_map = np.stack(roads.frame.to_map(ends["x_m"], ends["y_m"]), axis=-1)
    routes: list[Route] = []
    for start, goal in on_map.tolist():
        query = Query("ev-van", objective=("time", "energy", "distance")[len(routes) % 3])
        route = roads.routes(query, [Trip(tuple(start), tuple(goal))])[0]
        routes += [route] * (route.ok and route.length_m > 2000)
        if len(routes) == count:
            break
    return routes


def logged(route: Route, interval_s: float, noise_m: float, seed: int) -> KnownLog:
    """With that standard deviation both east and north."""
    path = route.path
    time_s = np.append(np.arange(0.0, path["time_s"][-1], interval_s), path["time_s"][-1])
    xy_m = np.array([np.interp(time_s, path["time_s"], path[axis]) for axis in ("x_m", "y_m")])
    xy_m += np.random.default_rng(seed).normal(0.0, noise_m, xy_m.shape)
    fixes = Fixes.from_arrays(np.column_stack(route.frame.to_lonlat(*xy_m)), time_s, "lonlat")
    return KnownLog(fixes, np.column_stack([path["x_m"], path["y_m"]]))


def write_beijing(folder: Path, path: Path) -> None:
    """The taxis' network as OpenStreetMap. It has no classes of road, so all are alike."""
    lines = (folder / "adjacentList.txt.gz").read_bytes()
    rows = (line.split() for line in gzip.decompress(lines).decode().splitlines()[1:])
    arcs = {(int(row[0]), int(row[1])) for row in rows if len(row) == 3}
    nodes = [
        f'<node id="{number + 1}" lon="{lon:.7f}" lat="{lat:.7f}"/>'
        for number, (lon, lat) in enumerate(_beijing_nodes(folder))
    ]
    ways = [
        f'<way id="{number + 1}"><nd ref="{a + 1}"/><nd ref="{b + 1}"/>'
        f'<tag k="highway" v="secondary"/>'
        f'<tag k="oneway" v="{"no" if (b, a) in arcs else "yes"}"/></way>'
        for number, (a, b) in enumerate(sorted(arcs))
        if a < b or (b, a) not in arcs
    ]
    path.write_text("\n".join(['<osm version="0.6">', *nodes, *ways, "</osm>"]))


def beijing_logs(folder: Path, name: str, roads: Map) -> list[KnownLog]:
    """One of `BEIJING_SETS`. A log's path is the one that passes nearest to its fixes."""
    source, trips = name.split("_")
    nodes = _beijing_nodes(folder)
    paths = [
        np.column_stack(roads.frame.to_world(*nodes[np.array(line.split(), int)].T))
        for line in (folder / f"beijing_{trips}.txt").read_text().splitlines()
        if len(line.split()) > 1
    ]
    trees = [KDTree(_samples(path)[:, :2]) for path in paths]
    rows = [line.split() for line in (folder / f"{name}.coor.txt").read_text().splitlines()[1:]]
    heads = [row for row, cells in enumerate(rows) if cells[2].isdigit()]  # some counts are wrong
    logs = []
    for head, stop in pairwise([*heads, len(rows)]):
        table = np.array(rows[head + 1 : stop], float)
        if len(table) < 2:
            continue
        time_s = table[:, 0] if source == "heavyTraj" else None  # the others only count their rows
        fixes = Fixes.from_arrays(_degrees(table[:, 1:]), time_s, "lonlat")
        xy_m = fixes.in_world(roads.frame)
        logs.append(KnownLog(fixes, paths[np.argmin([t.query(xy_m)[0].mean() for t in trees])]))
    return logs


def _beijing_nodes(folder: Path) -> Floats:
    return _degrees(np.loadtxt(folder / "vertexMap.txt.gz", usecols=(2, 3)))


def _degrees(km: Floats) -> Floats:
    """The files' projection is unnamed; its unit is taken as the kilometre."""
    return _BEIJING + km / _KM_PER_DEGREE
