"""Map matching beside OSRM's, on our own routes in Andorra and on taxis in Beijing."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import matching_cases as cases
from benchmarks.harness import Figure, cpu_seconds, data_folder
from benchmarks.osrm_peer import Osrm
from navcore.errors import collect_warnings
from navsim import Map, open_map

ROUTES, NOISE_M = 60, 10.0


def run() -> Iterator[Figure]:
    data = data_folder()
    with tempfile.TemporaryDirectory() as name, collect_warnings():
        folder, path = Path(name), data / "terrain" / "andorra.osm.pbf"
        roads, peer = open_map(path, dem=data / "terrain" / "N42E001.hgt"), Osrm(path, folder)
        peer.prepare()
        routes = cases.random_routes(roads, ROUTES, seed=1)
        for every_s in (10, 30):
            logs = [cases.logged(each, every_s, NOISE_M, seed) for seed, each in enumerate(routes)]
            yield from _compared(f"Andorra, every {every_s} s", roads, peer, logs)

        (folder / "source").mkdir()
        cases.write_beijing(data / "matching", path := folder / "source" / "beijing.osm")
        roads, peer = open_map(path), Osrm(path, folder)
        peer.prepare()
        for name in cases.BEIJING_SETS:
            logs = cases.beijing_logs(data / "matching", name, roads)
            yield from _compared(name, roads, peer, logs)


def _compared(name: str, roads: Map, peer: Osrm, logs: list[cases.KnownLog]) -> Iterator[Figure]:
    paths = [roads.match(log.fixes).path for log in logs]
    seconds = cpu_seconds(lambda: [roads.match(log.fixes) for log in logs])
    answer = peer.matches([(log.fixes.points.tolist(), _times(log), NOISE_M) for log in logs])
    ours = _shares(logs, [[np.column_stack([path["x_m"], path["y_m"]])] for path in paths])
    theirs = _shares(
        logs,
        [
            [np.column_stack(roads.frame.to_world(*np.array(line).T)) for line in lines]
            for lines in answer["lines"]
        ],
    )
    detail = "found {:.1%} and right {:.1%}; OSRM {:.1%} and {:.1%}".format(*ours, *theirs)
    harmonic = [2 / (1 / found + 1 / right) for found, right in (ours, theirs)]
    yield Figure(f"{name}: F1 score", harmonic[0] / harmonic[1], "x OSRM's", detail, at_least=1)
    rate = f"{sum(len(log.fixes.points) for log in logs) / seconds:,.0f} fixes a second"
    yield Figure(f"{name}: speed", answer["seconds"] / seconds, "x OSRM", rate)


def _times(log: cases.KnownLog) -> list[int] | None:
    return None if log.fixes.time_s is None else np.ceil(log.fixes.time_s).astype(int).tolist()


def _shares(logs: list[cases.KnownLog], matched: list[list[np.ndarray]]) -> tuple[float, float]:
    """Of the true length that was found, and of the matched length that is right."""
    pairs = zip(logs, matched, strict=True)
    found_m, true_m, right_m, matched_m = sum(cases.agreement(a.truth_m, b) for a, b in pairs)
    return found_m / true_m, right_m / matched_m
