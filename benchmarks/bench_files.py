"""What users' files cost: past a limit, when small but vast in span, and at ten times the size."""

import gzip
import json
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, cpu_clock_s, peak_bytes
from tests.navsim.logs import devices

MOST_S, MOST_MB, MOST_GROWTH = 3.0, 500.0, 12.0
ROWS_PAST_LIMIT = 2_000_200
TRIPS = "from_x,from_y,to_x,to_y"


def workbook(path: Path, rows: int, last_column: int = 4) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(TRIPS.split(","))
    for row in range(2, rows + 2):
        book.active.append([row, 2.5, 3.5])
        book.active.cell(row, last_column, 4.5)
    book.save(path)


def packed(path: Path, members: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def tiles(path: Path, *places: tuple[float, float, int], side: int = 50) -> None:
    """Each place is an east, a north and a cell size."""
    from terrain import Terrain, write_terrain

    members, heights_m = {}, np.random.default_rng(1).random((side, side))
    for number, (east, north, cell) in enumerate(places):
        origin = 500_000 + east, 5_000_000 + north
        tile = Terrain.from_array(heights_m, cell, origin, crs="EPSG:32632")
        write_terrain(tile, path.with_suffix(".tif"))
        members[f"{number}.tif"] = path.with_suffix(".tif").read_bytes()
    packed(path, members)


def sparse(step_s: float, step_deg: float) -> str:
    first = devices.drive(2)[1]
    moved = [
        first._replace(at=first.at + timedelta(seconds=n * step_s), lon=n * step_deg % 180)
        for n in range(1000)
    ]
    return devices.kml_track(moved)


def wide(names: Callable[[int], str], start: str, row: Callable[[int], str]) -> str:
    header = ",".join([start, *map(names, range(16_000))])
    return "\n".join([header, *map(row, range(5000))])


Make = Callable[[Path], object]
PAST_LIMITS: dict[str, Make] = {
    "rows.trips": lambda p: p.write_text(f"{TRIPS}\n" + "1,2,3,4\n" * ROWS_PAST_LIMIT),
    "columns.trips": lambda p: p.write_text(TRIPS + "," * 5_000_000 + "\n1,2,3,4\n"),
    "vias.trips": lambda p: p.write_text(
        wide(lambda n: f"via{n // 2}_{'xy'[n % 2]}", TRIPS, lambda _: "1,2,3,4")
    ),
    "cells.trips": lambda p: workbook(p, 700, last_column=16_384),
    "unzipped.trips": lambda p: packed(p, {"xl/workbook.xml": bytes(129 << 20)}),
    "inflation.log": lambda p: p.write_bytes(gzip.compress(bytes(100 << 20), 6)),
    "points.log": lambda p: p.write_text(
        "<gpx>" + '<trkpt lat="1" lon="2"><time>2025-01-01T00:00:00Z</time></trkpt>' * 2_000_200
    ),
    "sentences.log": lambda p: p.write_text(
        devices.nmea(devices.drive(2)[:1], ("RMC",)) * ROWS_PAST_LIMIT
    ),
    "fit.log": lambda p: p.write_bytes(devices.fit(devices.drive(2)).ljust(33 << 20)),
    "apart.zip": lambda p: tiles(p, (0, 0, 1), (15_000, 15_000, 1)),
    "coarse.zip": lambda p: tiles(p, (0, 0, 1), (0, 0, 300)),
    "inflation.zip": lambda p: packed(p, {"a.tif": bytes(201 << 20)}),
}
SMALL_BUT_VAST: dict[str, Make] = {
    "parked.log": lambda p: p.write_text(sparse(3600, 0)),
    "hourly.log": lambda p: p.write_text(sparse(7000, 2)),
    "wide.log": lambda p: p.write_text(
        wide(lambda n: f"alt {n}", "time_s,speed_mps", lambda n: f"{n},1")
    ),
    "wide.trips": lambda p: p.write_text(wide(lambda n: f"c{n}", TRIPS, lambda _: "1,2,3,4")),
}
GROWING: dict[str, tuple[int, Callable[[Path, int], object]]] = {
    "gpx.log": (3600, lambda p, n: p.write_text(devices.gpx([devices.drive(n)]))),
    "tcx.log": (3600, lambda p, n: p.write_text(devices.tcx(devices.drive(n)))),
    "kml.log": (3600, lambda p, n: p.write_text(devices.kml_track(devices.drive(n)))),
    "fit.log": (3600, lambda p, n: p.write_bytes(devices.fit(devices.drive(n)))),
    "nmea.log": (3600, lambda p, n: p.write_text(devices.nmea(devices.drive(n)))),
    "logger.log": (3600, lambda p, n: p.write_text(devices.qstarz(devices.drive(n)))),
    "workbook.trips": (2000, workbook),
    "tiles.zip": (
        10,
        lambda p, n: tiles(p, *((i % 10 * 300, i // 10 * 300, 1) for i in range(n)), side=300),
    ),
}


def measure(path: str, repeats: int) -> None:
    from navcore import LimitError
    from navsim import read_trace, read_trips
    from terrain import read_terrain

    read = {".log": read_trace, ".trips": read_trips, ".zip": read_terrain}[Path(path).suffix]
    warnings.simplefilter("ignore")
    times_s, is_refused = [], False
    for _ in range(repeats):
        start_s = time.process_time()
        try:
            read(path)
        except LimitError:
            is_refused = True
        times_s.append(time.process_time() - start_s)
    print(json.dumps([is_refused, min(times_s), peak_bytes() / 1e6]))


def in_new_process(name: str, make: Make, repeats: int = 1) -> tuple[bool, float, float, float]:
    """Whether it was refused; CPU seconds of the reading and of the process; its peak in MB."""
    with tempfile.TemporaryDirectory() as folder:
        make(path := Path(folder, name))
        code = f"from benchmarks.bench_files import measure; measure({str(path)!r}, {repeats})"
        start_s = cpu_clock_s()
        is_refused, reading_s, mb = json.loads(
            subprocess.check_output([sys.executable, "-c", code])
        )
        return is_refused, reading_s, cpu_clock_s() - start_s, mb


def run() -> Iterator[Figure]:
    for name, make in {**PAST_LIMITS, **SMALL_BUT_VAST}.items():
        is_refused, _, process_s, mb = in_new_process(name, make)
        is_right = is_refused == (name in PAST_LIMITS) and mb <= MOST_MB
        detail = f"{'refused' if is_refused else 'read'}, {mb:.0f} MB" + " MISSED" * (not is_right)
        yield Figure(name, process_s, "s", detail, at_most=MOST_S)
    for name, (usual, write) in GROWING.items():
        (*_, usual_s, _, usual_mb), (*_, large_s, _, large_mb) = (
            in_new_process(name, lambda path, n=size, w=write: w(path, n), repeats)
            for size, repeats in ((usual, 2), (10 * usual, 1))
        )
        detail = (
            f"{usual:,}: {usual_s:.2f} s, {usual_mb:.0f} MB; {large_s:.2f} s, {large_mb:.0f} MB"
        )
        yield Figure(name, large_s / usual_s, "times as long", detail, at_most=MOST_GROWTH)
