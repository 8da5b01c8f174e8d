"""The files that a run can leave behind."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from navcore.errors import InputError
from navcore.io.output.files import PathLike, check_distinct, check_output
from navcore.io.output.json_values import json_ready
from navcore.io.tables.writer import write_table
from navsim.episode import Episode, Observer
from navsim.trajectory import trajectory_writer
from terrain.frames.geojson import write_geojson

COMMON_OUTPUTS = ("recording", "trajectory", "stats", "legs")
STATS_SUFFIXES = (".csv", ".parquet", ".geojson")
_SUFFIXES = {"stats": STATS_SUFFIXES, "legs": (".csv", ".parquet")}


@contextmanager
def writing_outputs(
    episode: Episode,
    outputs: Mapping[str, PathLike],
    frame_interval_s: float | None = None,
    dynamics: bool = False,
) -> Iterator[list[Observer]]:
    """Observers for a run within the block, after which the files are complete.

    `outputs` maps `COMMON_OUTPUTS` and the episode's `report_names` to paths. They are checked
    first, so that a slip in one does not cost a long run.
    """
    check_distinct(outputs.values())
    for name, path in outputs.items():
        if name not in (*COMMON_OUTPUTS, *episode.report_names()):
            raise InputError(f"a {episode.kind} episode has no '{name}' output; leave it out")
        check_output(path, _SUFFIXES.get(name, ()), _inputs(episode))
    if "legs" in outputs:
        episode.leg_stats()
    with ExitStack() as stack:
        observers: list[Observer] = []
        if "recording" in outputs:
            from navsim.recording.recorder import Recorder

            recorder = Recorder(episode, outputs["recording"], frame_interval_s, dynamics)
            observers.append(stack.enter_context(recorder))
        if "trajectory" in outputs:
            observers.append(stack.enter_context(trajectory_writer(outputs["trajectory"])))
        yield observers
    for name, path in outputs.items():
        if name == "stats":
            write_stats(episode, path)
        elif name == "legs":
            write_table(path, episode.leg_stats())
        elif name not in COMMON_OUTPUTS:
            episode.write_report(name, path)


def write_stats(episode: Episode, path: PathLike) -> None:
    """Each vehicle's statistics as `.csv`, `.parquet`, or `.geojson` on its route or position."""
    check_output(path, STATS_SUFFIXES, _inputs(episode))
    columns = episode.vehicle_stats()
    if Path(path).suffix.lower() != ".geojson":
        write_table(path, columns)
        return
    entities, geometries = episode.entities, {}
    for state in episode.state():
        position = episode.frame.to_map(state["x_m"], state["y_m"])
        geometries[entities[state["id"]].name] = _point(*map(float, position))
    for index, points in episode.scene().routes.items():
        if len(points) > 1:
            line = list(zip(*episode.frame.to_map(points[:, 0], points[:, 1]), strict=True))
            geometries[entities[index].name] = {"type": "LineString", "coordinates": line}
    values = zip(*json_ready(columns).values(), strict=True)
    rows = [dict(zip(columns, row, strict=True)) for row in values]
    features = [(geometries.get(r["name"]) or _point(r.get("x"), r.get("y")), r) for r in rows]
    write_geojson(path, episode.frame, features)


def _inputs(episode: Episode) -> Iterable[Path]:
    return episode.source.files.values() if episode.source else ()


def _point(x: float | None, y: float | None) -> dict[str, object] | None:
    return None if x is None or y is None else {"type": "Point", "coordinates": (x, y)}
