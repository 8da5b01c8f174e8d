"""The folder of a planned day."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from navcore.io.output.files import PathLike, reserving, write_text
from navcore.io.output.json_values import json_ready
from navcore.io.output.own_files import own_files
from navsim.days.output.episode_file import write_episode
from navsim.days.output.exports import write_gpx, write_lines, write_stops, write_tours
from navsim.days.output.report import write_report
from navsim.days.plan import DayPlan
from navsim.maps.map import Map
from navsim.maps.opening import open_map

REPORT, GPX, EPISODE = "report.html", "tours.gpx", "episode.yaml"
FILES = (REPORT, "stops.csv", "tours.csv", "tours.geojson", GPX, "plan.json", EPISODE)


def save_plan(plan: DayPlan, folder: PathLike, map_: Map | None = None) -> list[str]:
    """Write the tables, the tours, the report and the episode, and return their names. The
    report's map is read from the day's files, unless it is given."""
    with day_folder(folder):
        return write_plan(plan, folder, map_)


@contextmanager
def day_folder(folder: PathLike) -> Iterator[None]:
    """Refuses a folder in which the user's own files would be lost, and keeps other runs out."""
    paths = [Path(folder, name) for name in FILES]
    with reserving(paths), own_files(Path(folder), FILES, "choose another folder"):
        yield


def write_plan(plan: DayPlan, folder: PathLike, map_: Map | None) -> list[str]:
    """Within `day_folder`. There is no GPX for a map without longitude and latitude."""
    folder = Path(folder)
    write_report(folder / REPORT, plan, map_ or open_map(plan.day.map_spec))
    write_stops(folder / "stops.csv", plan)
    write_tours(folder / "tours.csv", plan)
    write_lines(folder / "tours.geojson", plan)
    write_text(folder / "plan.json", json.dumps(json_ready(plan.summary()), indent=1) + "\n")
    if plan.frame.is_on_earth:
        write_gpx(folder / GPX, plan)
    else:
        (folder / GPX).unlink(missing_ok=True)  # an earlier day's
    if plan.tours:
        write_episode(folder / EPISODE, plan)
    else:
        (folder / EPISODE).unlink(missing_ok=True)
    return [name for name in FILES if (folder / name).exists()]
