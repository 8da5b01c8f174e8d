"""Writes results per trip in the form of SUMO's `--tripinfo-output`."""

from lxml import etree

from navcore.io.output.files import PathLike, atomic_write
from navcore.io.tables.writer import Columns

_ATTRIBUTES = {
    "id": "name",
    "depart": "depart_s",
    "departLane": "depart_lane",
    "departPos": "depart_pos_m",
    "departSpeed": "depart_speed_mps",
    "departDelay": "depart_delay_s",
    "arrival": "arrival_s",
    "arrivalLane": "arrival_lane",
    "arrivalPos": "arrival_pos_m",
    "arrivalSpeed": "arrival_speed_mps",
    "duration": "duration_s",
    "routeLength": "route_length_m",
    "waitingTime": "waiting_s",
    "waitingCount": "halts",
    "stopTime": "stop_s",
    "timeLoss": "time_loss_s",
    "rerouteNo": "reroutes",
    "vType": "type",
    "speedFactor": "speed_factor",
}
_ENERGY = {"energy_kj": "energy_kj", "recovered_kj": "recovered_kj"}


def write_tripinfo(path: PathLike, trips: Columns) -> None:
    """One element for each vehicle that arrived, in that order, with its energy as a child."""
    columns = {name: list(c.tolist() if hasattr(c, "tolist") else c) for name, c in trips.items()}
    rows = [row for row, status in enumerate(columns["status"]) if status == "arrived"]
    rows.sort(key=columns["arrival_s"].__getitem__)

    def attributes(names: dict[str, str], row: int) -> dict[str, str]:
        values = {key: columns[name][row] for key, name in names.items() if name in columns}
        return {k: f"{v:.2f}" if isinstance(v, float) else str(v) for k, v in values.items()}

    with atomic_write(path) as scratch, scratch.open("wb") as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<tripinfos>\n')
        for row in rows:
            element = etree.Element("tripinfo", attributes(_ATTRIBUTES, row))
            etree.SubElement(element, "energy", attributes(_ENERGY, row))
            file.write(b"    " + etree.tostring(element, encoding="utf-8") + b"\n")
        file.write(b"</tripinfos>\n")
