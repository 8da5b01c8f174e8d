"""Lane centres against those that esmini computed for third-party maps."""

import csv

import numpy as np
import pytest

from roadnet.opendrive.reading.reader import read_road_map
from roadnet.opendrive.road_manager import RoadManager


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def largest_errors(folder, entry):
    road_manager = RoadManager(read_road_map(folder / entry["road_network"]))
    errors = []
    for row in rows(folder / entry["reference"]):
        road = road_manager.road_row(row["road_id"], "reference")
        pose = road_manager.on_lane(road, int(row["lane_id"]), float(row["s"]), 0.0, "reference")
        across = np.hypot(pose["x_m"] - float(row["x"]), pose["y_m"] - float(row["y"]))
        turned = np.angle(np.exp(1j * (pose["heading_rad"] - float(row["heading"]))))
        errors.append((across, abs(pose["z_m"] - float(row["z"])), abs(turned)))
    return np.max(errors, axis=0)


@pytest.mark.parametrize("step", [4, pytest.param(1, marks=pytest.mark.validate)])
def test_lane_centres_match(shared_data, step):
    folder = shared_data / "openscenario"
    for entry in rows(folder / "roads_manifest.csv")[::-step]:
        across, height, turned = largest_errors(folder, entry)
        name = entry["road_network"].rpartition("/")[2]
        print(f"{name}: {1000 * across:.2f} mm, height {1000 * height:.2f} mm, {turned:.4f} rad")
        assert across < (0.05 if "poly3" in entry["features"].split(";") else 0.01), name
        assert height < 0.05, name
        assert turned < (0.1 if "superelevation" in entry["features"] else 0.002), name
