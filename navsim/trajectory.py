"""Writes every entity's pose at every tick as CSV."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager

from navcore.io.output.files import PathLike, atomic_write
from navcore.io.tables.writer import csv_cell
from navsim.episode import Episode, Observer

HEADER = "t,entity,x,y,z,heading,speed\n"


@contextmanager
def trajectory_writer(path: PathLike) -> Iterator[Observer]:
    """An observer for `Episode.run`. Positions are in the map's coordinates."""
    names: list[str] = []

    def write(episode: Episode) -> None:
        states = episode.state()
        names.extend(_quoted(entity.name) for entity in episode.entities[len(names) :])
        place = "%.11f" if episode.frame.in_degrees else "%.6f"  # a micrometre either way
        line = f"{episode.time_s:.12g},%s,{place},{place},%.6f,%.6f,%.6f\n"
        x, y = episode.frame.to_map(states["x_m"], states["y_m"])
        columns = (x, y, states["z_m"], states["heading_rad"], states["speed_mps"])
        labels = [names[index] for index in states["id"].tolist()]
        rows = zip(labels, *(column.tolist() for column in columns), strict=True)
        file.write("".join([line % row for row in rows]))

    with atomic_write(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(HEADER)
        yield write


def _quoted(name: str) -> str:
    text = io.StringIO()
    csv.writer(text).writerow([csv_cell(name)])
    return text.getvalue().removesuffix("\r\n")
